"""Run the examples in pages of the manual, each page in an empty folder with the repository's scenes and programs.

A page's blocks of shell and Python run in their order, and what Python prints must be what its comments say. Its Rust, and
its C, are each joined into one program, which runs last. CUDA is compiled as a ray program, and Ninja and Make build.
A word after a block's language changes that:

- `gpu`: it runs only under --gpu, where no compiler is needed. Otherwise it is only compiled or parsed.
- `build`: it builds or installs raykiln, as other steps of `.ci/run` do.
"""

import argparse
import contextlib
import io
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```(\w*)(?: (gpu|build))?\n(.*?)^```$", re.DOTALL | re.MULTILINE)
C_HEADERS = "".join(f"#include <{name}.h>\n" for name in ("math", "raykiln", "stdio"))


def run(*line: str | Path, text: str | None = None) -> None:
    subprocess.run(line, input=text, text=True, check=True, stdout=subprocess.DEVNULL)


def run_python(code: str, names: dict[str, Any]) -> None:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, names)  # noqa: S102
    if printed.getvalue().splitlines() != re.findall(r"print\(.*  # (.*)", code):
        sys.exit(f"{code}printed:\n{printed.getvalue()}")


@cache
def crates() -> list[str]:
    """What `rustc` needs to link the libraries that the tests have built."""
    line = ["cargo", "test", "--workspace", "--test", "cli", "--no-run", "--message-format", "json"]
    flags = [f"-Ldependency={ROOT}/target/debug/deps"]
    for message in map(json.loads, subprocess.check_output(line, cwd=ROOT).splitlines()):
        flags += [f"-L{path}" for path in message.get("linked_paths", [])]
        if (name := message.get("target", {}).get("name")) in ("raykiln_loader", "raykiln_baker"):
            flags += [f"--extern={name}={file}" for file in message["filenames"] if file.endswith(".rlib")]
    return flags


def run_rust(code: str) -> None:
    program = f"fn main() -> Result<(), Box<dyn std::error::Error>> {{\n{code}Ok(())\n}}"
    run(
        "rustc",
        "--edition=2024",
        "-Dwarnings",
        "-Aunused-variables",
        "-o",
        "example",
        *crates(),
        "-",
        text=program,
    )
    run("./example")


def run_c(code: str) -> None:
    flags = shlex.split(subprocess.check_output(["pkg-config", "--cflags", "--libs", "raykiln"], text=True))
    for compiler, language, standard in ("cc", "c", "-std=c99"), ("c++", "c++", "-std=c++20"):
        program = f"{C_HEADERS}int main(void) {{\n{code}}}"
        run(
            compiler, "-x", language, standard, "-Wall", "-Werror", "-o", "example", "-", *flags, text=program
        )
        ran = subprocess.run("./example", capture_output=True, text=True, check=True)
        if ran.stderr or ran.stdout.splitlines() != re.findall(r"printf\(.*// (.*)", code):
            sys.exit(f"{code}printed:\n{ran.stdout}{ran.stderr}")


def run_page(page: str, has_gpu: bool) -> int:
    """Returns how many blocks it has."""
    names: dict[str, Any] = {}
    joined = {"rust": "", "c": ""}
    blocks = [
        block for block in BLOCK.findall(page) if block[1] != "build" and block[0] not in ("text", "toml")
    ]
    for language, needs, code in blocks:
        is_run = has_gpu or needs != "gpu"
        match language:
            case "sh":
                run("bash", "-euo", "pipefail", "-c" if is_run else "-nc", code)
            case "python":
                compile(code, "an example", "exec")
                run_python(code if is_run else "", names)
            case "rust" | "c":
                joined[language] += code if is_run else f"if false {{\n{code}}}\n"
            case "cuda":
                Path("example.cu").write_text(code)
                run("raykiln", "bake", "fixtures/cube.glb", "--program", "example.cu", "--arch", "sm_90")
            case "ninja" | "make":
                Path("rules").write_text(code)
                run(language, "-f", "rules")
            case _:
                sys.exit(f"nothing runs a block of {language!r}")
    for language, runner in ("rust", run_rust), ("c", run_c):
        if joined[language] and not has_gpu:
            runner(joined[language])
    return len(blocks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("--gpu", action="store_true")
    arguments = parser.parse_args()
    for page in arguments.pages:
        text = page.read_text()
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ["RAYKILN_CACHE_DIR"] = f"{folder}/cache"
            for name in "fixtures", "examples":
                Path(name).symlink_to(ROOT / name)
            print(f"{page}: {run_page(text, arguments.gpu)} examples", flush=True)


if __name__ == "__main__":
    main()
