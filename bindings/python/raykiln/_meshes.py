"""From arrays, and from trimesh's and Open3D's objects, to what is baked. Neither library is imported."""

from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from ._libraries import float_type, numbers, on_host, rows
from ._types import Array

Instances: TypeAlias = Iterable[tuple[int, Array]]


def scene_arrays(
    source: Any, instances: Instances | None, is_opaque: bool
) -> tuple[list[tuple[Array, Array]], Array, Array]:
    """Vertices and triangles, then each instance's mesh and each one's transform."""
    if hasattr(source, "graph") and hasattr(source, "geometry"):
        if instances is not None:
            raise ValueError("a trimesh scene has its own instances")
        source, instances = trimesh_scene(source)
    elif arrays_of(source) is not None or not isinstance(source, Iterable):
        source = [source]
    meshes = [mesh_arrays(mesh, is_opaque) for mesh in source]
    placed = [(index, np.eye(4)) for index in range(len(meshes))] if instances is None else list(instances)
    transforms = np.array([affine_rows(matrix) for _, matrix in placed], np.float64, order="C")
    return meshes, indices("instances' meshes", [index for index, _ in placed]), transforms


def trimesh_scene(scene: Any) -> tuple[list[Any], Instances]:
    """Paths and point clouds are left out, as glTF's lines and points are."""
    meshes = {name: geometry for name, geometry in scene.geometry.items() if hasattr(geometry, "faces")}
    index_of = {name: index for index, name in enumerate(meshes)}
    placed = (scene.graph[node] for node in scene.graph.nodes_geometry)
    return list(meshes.values()), [(index_of[name], matrix) for matrix, name in placed if name in meshes]


def arrays_of(mesh: Any) -> tuple[Array, Array] | None:
    """The vertices and triangles of another library's mesh."""
    # First, as trimesh's `triangles` are corners and not indices.
    if hasattr(mesh, "vertices") and hasattr(mesh, "faces"):
        return mesh.vertices, mesh.faces
    if hasattr(mesh, "vertices") and hasattr(mesh, "triangles"):
        return mesh.vertices, mesh.triangles
    if hasattr(mesh, "vertex") and hasattr(mesh, "triangle"):
        return open3d_tensor(mesh.vertex, "positions"), open3d_tensor(mesh.triangle, "indices")
    return None


def open3d_tensor(attributes: Any, name: str) -> Array:
    return attributes[name].cpu().numpy() if name in attributes else np.empty((0, 3))


def mesh_arrays(mesh: Any, is_opaque: bool) -> tuple[Array, Array]:
    material = getattr(getattr(mesh, "visual", None), "material", None)
    if not is_opaque and (mode := getattr(material, "alphaMode", None)) in ("MASK", "BLEND"):
        raise ValueError(
            f"a mesh has a material whose alphaMode is {mode}, and only its triangles would be baked; "
            "export it as .glb and bake that file, or pass opaque=True"
        )
    pair = arrays_of(mesh) or mesh
    if not isinstance(pair, tuple | list) or len(pair) != 2:
        raise TypeError(
            "meshes are trimesh's or Open3D's, or a list of pairs: [(vertices, triangles), ...]; "
            f"this is a {type(mesh).__name__}"
        )
    given = rows("vertices", numbers("vertices", pair[0]), 3)
    vertices = np.require(given, float_type(given), ["C", "A"])
    return vertices, rows("triangles", indices("triangles", pair[1]), 3)


def indices(name: str, value: Array) -> Array:
    array = on_host(value)
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be integers, not {array.dtype}")
    if array.size and not 0 <= int(array.min()) <= int(array.max()) < 2**32:
        raise ValueError(f"{name} must be from 0 to 2**32 - 1")
    return np.require(array, np.uint32, ["C", "A"])


def affine_rows(value: Array) -> Array:
    matrix = numbers("a transform", value)
    if matrix.shape != (3, 4) and (matrix.shape != (4, 4) or not np.allclose(matrix[3], [0, 0, 0, 1])):
        raise ValueError("a transform is 3x4, or 4x4 with 0, 0, 0, 1 as its last row")
    if not (np.abs(matrix, dtype=np.float64) <= 1e34).all():
        raise ValueError("a transform must be finite, and within ±1e34")
    return matrix[:3]
