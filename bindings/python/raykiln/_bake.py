"""Baking a file or arrays."""

import os
import warnings
from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from . import _native
from ._bundle import Bundle
from ._cache import Cache
from ._libraries import float_type, numbers, rows
from ._types import Array, Backend, StrPath


def bake(
    source: StrPath | Iterable[tuple[Array, Array]],
    instances: Iterable[tuple[int, Array]] | None = None,
    *,
    backend: Backend = "auto",
    programs: Sequence[StrPath] = (),
    scene: int | str | None = None,
    origin: Literal["center"] | Sequence[float] | None = None,
    root: StrPath | None = None,
    cache: StrPath | None = None,
) -> Bundle:
    """Bakes a glTF file, or a list of (vertices, triangles), unless the cache has the result.

    `instances` are pairs of a mesh's index and a 4x4 or 3x4 matrix; without them each mesh is placed once, as it is.
    `programs` are CUDA C++ files, compiled by the NVRTC in RAYKILN_NVRTC or on the library path. Of a glTF file,
    `scene` picks the scene, and `origin` the point that is moved to zero. It reads only its own folder, unless
    `root` or RAYKILN_ROOT names the one that it and its buffers lie in. `cache` is a `Cache` or its folder.
    """
    options = (backend, programs, os.environ.get("RAYKILN_NVRTC") or None, Cache(cache).folder)
    if isinstance(source, str | os.PathLike):
        if instances is not None:
            raise ValueError("a glTF file has its own instances")
        point = (
            origin if origin is None or isinstance(origin, str) else ",".join(str(float(x)) for x in origin)
        )
        gltf = (source, None if scene is None else str(scene), point, root)
        native, path, notes = _native.bake(gltf, *options)
    else:
        if scene is not None or origin is not None or root is not None:
            raise ValueError("scene, origin and root are for a glTF file")
        meshes = [mesh_arrays(mesh) for mesh in source]
        placed = (
            [(index, np.eye(4)) for index in range(len(meshes))] if instances is None else list(instances)
        )
        transforms = np.array([affine_rows(matrix) for _, matrix in placed], np.float64, order="C")
        arrays = (meshes, indices("instances' meshes", [index for index, _ in placed]), transforms)
        native, path, notes = _native.bake(arrays, *options)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return Bundle._opened(path, native)


def mesh_arrays(mesh: tuple[Array, Array]) -> tuple[Array, Array]:
    if not isinstance(mesh, tuple | list) or len(mesh) != 2:
        raise TypeError("meshes are a list of pairs: [(vertices, triangles), ...]")
    given = rows("vertices", numbers("vertices", mesh[0]), 3)
    vertices = np.require(given, float_type(given), ["C", "A"])
    return vertices, rows("triangles", indices("triangles", mesh[1]), 3)


def indices(name: str, value: Array) -> Array:
    array = np.asarray(value)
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
