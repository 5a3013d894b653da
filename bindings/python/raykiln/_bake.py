"""Baking a file, a bundle or meshes."""

import os
import warnings
from collections.abc import Sequence
from typing import Any, Literal

from . import _native
from ._bundle import Bundle
from ._cache import Cache
from ._meshes import Instances, scene_arrays
from ._report import BakeReport, BuiltMesh
from ._selectors import Selectors, listed, selectors
from ._types import Backend, StrPath

# What the command takes for "off" in a variable.
OFF = ("", "0", "f", "false", "n", "no", "off")


def bake(
    source: Any,
    instances: Instances | None = None,
    *,
    output: StrPath | None = None,
    backend: Backend = "auto",
    depfile: StrPath | None = None,
    force: bool = False,
    debug: bool = False,
    deformable: bool = False,
    flatten: bool = False,
    attributes: bool = False,
    opaque: bool = False,
    scene: int | str | None = None,
    nodes: Selectors | None = None,
    ignore_nodes: Selectors | None = None,
    origin: Literal["center"] | Sequence[float] | None = None,
    ignore_extensions: Sequence[str] = (),
    root: StrPath | None = None,
    programs: StrPath | Sequence[StrPath] = (),
    defines: Sequence[str] = (),
    include_folders: StrPath | Sequence[StrPath] = (),
    no_fast_math: bool = False,
    max_registers: int | None = None,
    arch: int | Sequence[int | str] = (),
    nvrtc: StrPath | None = None,
    ray_types: int | None = None,
    any_hit: bool = False,
    optix_cache: StrPath | None = None,
    cache: StrPath | bool | None = None,
    cache_limit: int | str | None = None,
    remote: StrPath | None = None,
    remote_read_only: bool | None = None,
) -> Bundle:
    """Bakes a scene, unless the cache or the remote has the result.

    `source` is a glTF, OBJ, PLY or STL file, or a list of them to merge; a `Bundle` or its file, to add this
    machine's target parts to; a trimesh scene; or one mesh of trimesh or Open3D, or a list of such meshes and of
    pairs (vertices, triangles). `instances` are pairs of a mesh's index and a 4x4 or 3x4 matrix; without them each
    mesh is placed once, as it is.

    The keywords are the options of `raykiln bake`, with `nodes` for --node, `programs` for --program, `defines` for
    -D, `include_folders` for -I, and `cache`, a `Cache` or its folder, for --cache-dir. With `cache=False` the bundle
    is built in memory, and no remote is used. `root`, `nvrtc`, `cache_limit`, `remote` and `remote_read_only` default
    to RAYKILN_ROOT and its like; `remote=""` uses none.
    """
    native_source: Any
    reading = {
        "scene": None if scene is None else str(scene),
        "origin": origin_words(origin),
        "nodes": selectors("nodes", nodes),
        "ignore_nodes": selectors("ignore_nodes", ignore_nodes),
        "ignore_extensions": listed(ignore_extensions),
        "opaque": opaque,
        "attributes": attributes,
        "root": root,
    }
    if nodes is not None and not reading["nodes"]:
        raise ValueError("nodes is empty, so nothing would be baked; leave it out to bake all")
    if cache is False and (remote or cache_limit or (depfile and not output)):
        raise ValueError("remote, cache_limit, and a depfile with no output need a cache")
    paths = paths_in(source)
    if folders := [os.fsdecode(path) for path in paths if os.path.isdir(path)]:
        raise ValueError(f"{folders[0]} is a folder; bake each of its files, or run `raykiln bake` on it")
    if not paths and not isinstance(source, Bundle):
        reading["opaque"] = False
    # Bare arrays have no attributes to lose.
    are_arrays = isinstance(source, list | tuple) and all(isinstance(one, list | tuple) for one in source)
    if are_arrays:
        reading["attributes"] = False
    if (paths or isinstance(source, Bundle)) and instances is not None:
        raise ValueError("a file has its own instances")
    if paths and not any(map(_native.is_baked, paths)):
        native_source = (paths, reading)
    elif len(paths) > 1:
        raise ValueError("only scene files are merged; a World takes bundles")
    elif given := [name for name, value in reading.items() if value not in (None, [], False)]:
        raise ValueError(
            f"{' and '.join(given)} {'are' if given[1:] else 'is'} for a glTF file, OBJ, PLY or STL"
        )
    elif paths:
        native_source = (Bundle(paths[0])._native, paths[0])
    elif isinstance(source, Bundle):
        native_source = (source._native, source.path)
    else:
        native_source = (*scene_arrays(source, instances, opaque), attributes)

    options = {
        "output": output,
        "backend": backend,
        "depfile": depfile,
        "force": force,
        "debug": debug,
        "deformable": deformable,
        "flatten": flatten,
        "programs": listed(programs),
        "defines": listed(defines),
        "include_folders": listed(include_folders),
        "no_fast_math": no_fast_math,
        "max_registers": max_registers,
        "arch": [one for several in listed(arch) for one in str(several).split(",")],
        "nvrtc": setting(nvrtc, "RAYKILN_NVRTC"),
        "ray_types": ray_types,
        "any_hit": any_hit,
        "optix_cache": optix_cache,
        "cache": None if cache is False else Cache(None if cache is True else cache).folder,
        "cache_limit": setting(cache_limit, "RAYKILN_CACHE_LIMIT") or "0",
        "remote": setting(remote, "RAYKILN_REMOTE") or None,
        "remote_read_only": setting(remote_read_only, "RAYKILN_REMOTE_READ_ONLY").lower() not in OFF,
    }
    native, path, notes, (outcome, reasons, triangles, meshes, reused) = _native.bake(native_source, options)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    bundle = Bundle._opened(None if cache is False else path, native)
    bundle.report = BakeReport(outcome, reasons, triangles, [BuiltMesh(*mesh) for mesh in meshes], reused)
    return bundle


def paths_in(source: Any) -> list[StrPath]:
    """A path, or a list of nothing else."""
    given = source if isinstance(source, list | tuple) else [source]
    return list(given) if all(isinstance(one, str | os.PathLike) for one in given) else []


def origin_words(origin: str | Sequence[float] | None) -> str | None:
    if origin is None or isinstance(origin, str):
        return origin
    return ",".join(str(float(x)) for x in listed(origin))


def setting(value: object, variable: str) -> str:
    """As the command would be given it."""
    if value is None:
        return os.environ.get(variable, "")
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
