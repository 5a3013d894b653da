"""What a bake did, under the names of `raykiln bake --json`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BuiltMesh:
    """A mesh whose tree was built. `cause` is "edited", "new", "moved", "repacked", "lost", "forced" or "first"."""

    index: int
    name: str
    triangles: int
    cause: str


@dataclass(frozen=True)
class BakeReport:
    """Where a bundle came from, and what had to be built for it."""

    cache: str
    """One of "hit", "miss" and "remote"."""
    reasons: list[str]
    """Why it was not a hit."""
    built_triangles: int
    built_meshes: list[BuiltMesh]
    reused_mesh_count: int
