"""What a bundle gives back of its scene."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

SAMPLE_IDS = ("instance", "triangle", "node", "mesh", "primitive", "material", "primitive_triangle")
# The loader's `Sample`.
SAMPLE = np.dtype(
    [("position", np.float64, 3), ("normal", np.float32, 3), *((name, np.int32) for name in SAMPLE_IDS)]
)


@dataclass(frozen=True)
class Node:
    """One node of the scene."""

    index: int
    """Its index in the source."""
    name: str
    """What patterns match: its name; else that of the mesh it places; else empty."""
    parent: int | None
    """Its parent's index."""
    depth: int
    """How many ancestors it has."""
    instances: int
    """How many instances it places itself."""


@dataclass(frozen=True)
class Material:
    """One material of the source."""

    index: int
    name: str
    double_sided: bool


@dataclass(frozen=True, eq=False)
class Mesh:
    """A mesh's triangles, by a hit's `triangle`. Their corners are exact, though vertices are numbered anew."""

    name: str
    vertices: NDArray[np.float32]
    triangles: NDArray[np.uint32]


@dataclass(frozen=True, eq=False)
class Placements:
    """Where the meshes are. The first axis of each array is a hit's `instance`."""

    mesh: NDArray[np.int32]
    """An index into `Bundle.meshes()`."""
    node: NDArray[np.int32]
    """The node that places it, or -1."""
    transform: NDArray[np.float64]
    """The 4x4 matrix from that mesh's vertices to the scene, less the bundle's origin."""


@dataclass(frozen=True, eq=False)
class Samples:
    """Points on triangles. The ids from `node` on are those of `Bundle.gltf_ids`, or -1."""

    position: NDArray[np.float64]
    """Less the bundle's origin, as rays are."""
    normal: NDArray[np.float32]
    """The unit normal of the triangle's front."""
    instance: NDArray[np.int32]
    triangle: NDArray[np.int32]
    node: NDArray[np.int32]
    mesh: NDArray[np.int32]
    primitive: NDArray[np.int32]
    material: NDArray[np.int32]
    primitive_triangle: NDArray[np.int32]
