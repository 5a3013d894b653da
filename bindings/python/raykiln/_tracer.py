"""Queries and launches."""

import math
import operator
import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NoReturn

import numpy as np

from . import _native
from ._arguments import pointee, value_bytes
from ._bundle import Bundle
from ._libraries import Numpy, float_type, library_of, numbers, rows
from ._rays import pack
from ._results import Hits, Views
from ._types import Array, Backend, StrPath

# About a tenth of a second of work. Ctrl-C is seen between batches.
CPU_BATCH_RAYS = (os.cpu_count() or 1) << 17
GPU_BATCH_RAYS = 1 << 25


class Tracer:
    """Traces rays through one bundle. Any number of threads may use it at once.

    `backend="auto"` is the best that works here; any other fails rather than fall back. `device` is the GPU whose
    primary context is used. `cache` keeps the parts for that GPU which the bundle lacks.
    """

    def __init__(
        self, bundle: Bundle, backend: Backend = "auto", *, device: int = 0, cache: StrPath | None = None
    ) -> None:
        if not isinstance(bundle, Bundle):
            raise TypeError(f"a tracer needs a Bundle, not {bundle!r}; raykiln.bake makes one")
        self._bundle = bundle
        self._native = _native.Tracer(bundle._native, backend, device, cache)

    @property
    def backend(self) -> str:
        """The back end in use, which is never "auto"."""
        return self._native.backend()

    @property
    def notes(self) -> list[str]:
        """Why a better way to start was not taken, where one was tried."""
        return self._native.notes()

    def closest_hits(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        normals: bool = False,
    ) -> Hits:
        """Where each ray first meets the scene.

        `rays` has rows of origin and direction, and perhaps tmin and tmax. With `directions`, it has origins alone.
        All arguments broadcast. With PyTorch or CuPy arrays on the GPU, the work is queued on the current stream.
        """
        library = library_of(rays, directions, tmin, tmax)
        with library.on_device():
            packed = pack(library, rays, directions, tmin, tmax)
            shape = tuple(packed.shape[:-1])
            hits = library.new((*shape, 5), "float32")
            normal = library.new((*shape, 3), "float32") if normals else None
            self._trace(library, True, packed, hits, normal)
        ids = hits.view(library.module.int32)
        return Hits(hits[..., 0], hits[..., 1], hits[..., 2], ids[..., 3], ids[..., 4], normal)

    def occluded(
        self, rays: Array, directions: Array = None, *, tmin: Array = None, tmax: Array = None
    ) -> Array:
        """Whether each ray meets anything, which is faster to find. The arguments are as for `closest_hits`."""
        library = library_of(rays, directions, tmin, tmax)
        with library.on_device():
            packed = pack(library, rays, directions, tmin, tmax)
            flags = library.new(tuple(packed.shape[:-1]), "bool")
            self._trace(library, False, packed, flags, None)
        return flags

    def sight(
        self,
        observers: Array,
        directions: int,
        *,
        elevation: float | tuple[float, float] = 0.0,
        range: float = math.inf,
        height: float = 0.0,
        up: Sequence[float] = (0.0, 1.0, 0.0),
        tmin: float | None = None,
    ) -> Views:
        """How far observers, of the shape (..., 3) in host memory, see in a number of directions.

        One `elevation`, in degrees, makes a ring of directions; two make a spiral that covers the band between them.
        Each eye is `height` above its observer. With no `tmin`, it sees all but the surfaces that it lies on.
        """
        points = rows("observers", numbers("observers", observers), 3)
        if directions < 1:
            raise ValueError("there must be at least one direction")
        fields = (directions, np.broadcast_to(elevation, 2).tolist(), range, height, up, tmin)
        shape = (*points.shape[:-1], directions)
        distance, instance = np.zeros(shape, np.float32), np.zeros(shape, np.int32)
        eyes = np.require(points, float_type(points), ["C", "A"]).reshape(-1, 3)
        outputs = distance.reshape(-1, directions), instance.reshape(-1, directions)
        for batch in self._batches(len(eyes), directions):
            self._native.sight(fields, eyes[batch], outputs[0][batch], outputs[1][batch])
        angles = np.zeros((directions, 2))
        self._native.angles(fields, angles)
        return Views(distance, instance, angles[:, 0], angles[:, 1])

    def launch(self, program: str, dimensions: int | Sequence[int], /, **arguments: Any) -> None:
        """Runs a baked program once for each index of one, two or three `dimensions`, of which x comes first.

        Each argument is named for its parameter, and outputs are written in place. With numpy arrays, this waits.
        With PyTorch or CuPy arrays on the GPU, the launch is queued on the current stream.
        """
        lengths = [operator.index(length) for length in np.atleast_1d(dimensions)]
        signature = self._signatures.get(program, {})
        # The loader says what is wrong with a name that is not in the signature.
        given = [(name, value, *signature.get(name, ("", "", 0))) for name, value in arguments.items()]
        values = [
            (name, value_bytes(name, value, np.dtype(code)) if role else b"")
            for name, value, role, code, _ in given
            if role not in ("input", "output")
        ]
        library = library_of(*arguments.values())
        with library.on_device():
            arrays = []
            for name, value, role, code, size in given:
                if role in ("input", "output"):
                    array = pointee(library, name, value, role == "output", np.dtype(code), size)
                    arrays.append((name, role == "output", array))
            if (stream := library.current_stream()) is None:
                self._native.launch(program, lengths, values, arrays)
            else:
                capsules = [(name, library.capsule(array)) for name, _, array in arrays]
                self._native.enqueue_launch(stream, program, lengths, values, capsules)

    def __repr__(self) -> str:
        return f"Tracer({self._bundle!r}, {self.backend!r})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Tracer cannot be pickled; send its Bundle, and start a tracer in each process")

    @cached_property
    def _signatures(self) -> dict[str, dict[str, tuple[str, str, int]]]:
        return self._bundle._native.signatures()

    def _batches(self, count: int, rays_each: int = 1) -> Iterator[slice]:
        """At least one, so that the loader checks even an empty query."""
        step = max(1, (CPU_BATCH_RAYS if self.backend == "cpu" else GPU_BATCH_RAYS) // rays_each)
        return (slice(first, first + step) for first in range(0, max(count, 1), step))

    def _trace(self, library: Numpy, wants_hits: bool, rays: Array, results: Array, normals: Array) -> None:
        if (stream := library.current_stream()) is not None:
            capsules = library.capsule(rays), library.capsule(results)
            normals = None if normals is None else library.capsule(normals)
            return self._native.enqueue_trace(stream, wants_hits, *capsules, normals)
        rays, results = rays.reshape(-1, 8), results.reshape(-1, 5 if wants_hits else 1)
        for batch in self._batches(len(rays)):
            batch_normals = None if normals is None else normals.reshape(-1, 3)[batch]
            self._native.trace(wants_hits, rays[batch], results[batch], batch_normals)
