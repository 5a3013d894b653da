"""Fail if a crate's modules use each other in a circle, and print each circle with the paths that make it.

At each level the members are a module's children, each with all that lies below it, and the module's own code. So
`mod.rs` may use a child, or the child may use what `mod.rs` defines, but not both. Declaring a module or re-exporting
an item is no use of it, and whoever names a re-export uses the module that defines it. Unit tests may use anything.

The source is read as rustfmt leaves it. A method call has no path, so it is not seen.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CRATES = ["*/src/**/lib.rs", "*/src/**/main.rs", "bindings/*/src/lib.rs"]

COMMENT_OR_LITERAL = re.compile(r"""//[^\n]*|/\*.*?\*/|\br(#*)".*?"\1|"(?:\\.|[^"\\])*"|'\\?"'""", re.DOTALL)
MODULE = re.compile(r"^(#\[cfg\(test\)\]\n)?(?:pub\S* )?mod (\w+)(?:;| \{(.*?)^\})", re.DOTALL | re.MULTILINE)
USE = re.compile(r"\b(pub\S* )?use ([\w\s:{},*]+);")
PATH = re.compile(r"(?<![\w.:])(?:[a-z_]\w*::)*\w+")

Name = tuple[str, ...]
# For each member, the members that it uses, and where.
Graph = dict[Name, dict[Name, list[str]]]


@dataclass
class Module:
    file: Path
    imports: dict[str, str] = field(default_factory=dict)
    paths: set[str] = field(default_factory=set)


def flattened(tree: str) -> list[str]:
    """`a::{b, c::{self, d}}` gives `a::b`, `a::c` and `a::c::d`."""

    def spread(group: re.Match[str]) -> str:
        return ",".join(group[1] + leaf.strip() for leaf in group[2].split(",") if leaf.strip())

    while "{" in tree:
        tree = re.sub(r"([\w:]*)\{([^{}]*)\}", spread, tree)
    return tree.replace("::self", "").split(",")


def read(name: Name, file: Path, folder: Path, text: str) -> Iterator[tuple[Name, Module]]:
    """A module and all below it. `folder` holds its children."""
    text = COMMENT_OR_LITERAL.sub("", text)
    for is_test, child, inline in MODULE.findall(text):
        files = [file] if inline else [folder / f"{child}.rs", folder / child / "mod.rs"]
        if not is_test:
            found = next(filter(Path.exists, files))
            yield from read((*name, child), found, folder / child, inline or found.read_text())

    module, text = Module(file), MODULE.sub("", text)
    for is_public, tree in USE.findall(text):
        for leaf in flattened(tree):
            path, _, alias = leaf.partition(" as ")
            module.imports[alias or path.split("::")[-1]] = path
            if not is_public:
                module.paths.add(path)
    for path in PATH.findall(USE.sub("", text)):
        if "::" in path or path in module.imports:
            module.paths.add(module.imports.get(path, path))
    yield name, module


def definer(modules: dict[Name, Module], at: Name, path: str) -> Name | None:
    """The module that defines what `path` means in the module `at`, unless that is another crate's."""
    words = path.split("::")
    for index, word in enumerate(words):
        imported = modules[at].imports.get(word, word)
        if word in ("crate", "self", "super"):
            at = {"crate": (), "self": at, "super": at[:-1]}[word]
        # A function may have the name of the module that it is from.
        elif (*at, word) in modules and (index + 1 < len(words) or imported == word):
            at = (*at, word)
        elif imported.split("::")[0] != word or (imported != word and (*at, word) in modules):
            return definer(modules, at, "::".join([imported, *words[index + 1 :]]))
        else:
            return at if index > 0 and imported == word else None
    return at


def uses(modules: dict[Name, Module]) -> Graph:
    graph: Graph = defaultdict(lambda: defaultdict(list))
    for user, module in modules.items():
        for path in sorted(module.paths):
            used = definer(modules, user, path)
            if used is not None and used != user:
                level = next(n for n in range(1, len(user) + 2) if user[:n] != used[:n])
                # An empty last word stands for a module's own code.
                members = graph[(*user, "")[:level]]
                members[(*used, "")[:level]].append(f"{module.file.relative_to(ROOT)}: {path}")
    return graph


def shortest_circle(graph: Graph) -> list[tuple[Name, Name]]:
    trails = [[member] for member in sorted(graph)]
    seen = set()
    for trail in trails:
        for used in graph[trail[-1]]:
            if used == trail[0]:
                return list(zip(trail, [*trail[1:], used]))
            if (trail[0], used) not in seen:
                seen.add((trail[0], used))
                trails.append([*trail, used])
    return []


def main() -> None:
    count = 0
    for root in sorted(root for pattern in CRATES for root in ROOT.glob(pattern)):
        graph = uses(dict(read((), root, root.parent, root.read_text())))
        while circle := shortest_circle(graph):
            count += 1
            names = ["::".join(word or "self" for word in user) for user, _ in circle]
            print(f"{root.relative_to(ROOT)}: {' -> '.join([*names, names[0]])}")
            for user, used in circle:
                print("".join(f"    {place}\n" for place in graph[user][used]))
            # Without its weakest link, what other circles there are show too.
            user, used = min(circle, key=lambda link: len(graph[link[0]][link[1]]))
            del graph[user][used]
    if count:
        sys.exit(f"circles between modules: {count}")


if __name__ == "__main__":
    main()
