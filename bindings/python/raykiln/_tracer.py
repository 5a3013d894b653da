"""Queries and launches."""

import math
import operator
import os
import warnings
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, NoReturn

import numpy as np

from . import _native
from ._arguments import pointee, value_bytes
from ._bundle import Bundle
from ._hits import Hits
from ._libraries import Gpu, float_type, library_of, numbers, rows, widened
from ._native import Filter, Question
from ._questions import COUNT, OCCLUDED, VISIBLE, Fields, about_hits
from ._selectors import Indices, Selectors, indices, selectors, unsigned
from ._types import Array, Backend, StrPath
from ._views import Views

# A batch is about a tenth of a second of work, and Ctrl-C is seen between them. A few rays take the calling thread
# less time than it takes to hand them to another, or to a GPU.
BATCH_RAYS = {"few": 16, "cpu": (os.cpu_count() or 1) << 17, "gpu": 1 << 25}


class InvalidRayWarning(RuntimeWarning):
    """Some rays were not traced, since they have a NaN, an infinite or no direction, or tmin > tmax."""


def warn_of_invalid(count: int, stacklevel: int) -> None:
    message = (
        f"invalid rays meet nothing, and this call has {count}: look for NaNs, infinite coordinates, zero "
        "directions and tmin > tmax, or mask out the misses that they were spawned from"
    )
    warnings.warn(message, InvalidRayWarning, stacklevel + 1)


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
        self._native = _native.Tracer(bundle._native, backend, device, cache, BATCH_RAYS)

    @property
    def backend(self) -> str:
        """The back end in use, which is never "auto"."""
        return self._native.backend()

    @property
    def notes(self) -> list[str]:
        """Why a better way to start was not taken, where one was tried."""
        return self._native.notes()

    def filter(
        self,
        *,
        ignore_nodes: Selectors | None = None,
        ignore_materials: Selectors | None = None,
        ignore_instances: Indices | None = None,
        cull: Literal["back", "front", "single-sided", "single-sided-front"] | None = None,
    ) -> Filter:
        """What rays pass through, for any call's `filter`. Make it once.

        Nodes and materials are globs or indices, one or several, and a node includes its descendants. `cull` names
        the faces to skip: all backs or fronts, or only those of materials that are not double-sided.
        """
        return self._native.filter(
            selectors("ignore_nodes", ignore_nodes),
            selectors("ignore_materials", ignore_materials),
            indices("ignore_instances", ignore_instances),
            cull,
        )

    def prepare(self, filter: Filter | None = None) -> None:
        """Loads now what filters, counts, lists of hits and ids would load when first used, and this filter."""
        self._native.prepare(filter)

    def closest_hits(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        filter: Filter | None = None,
        fields: Fields | None = None,
        normals: bool = False,
    ) -> Hits:
        """Where each ray first meets the scene.

        `rays` has rows of origin and direction, and perhaps tmin and tmax. With `directions`, it has origins alone.
        All arguments broadcast. With PyTorch or CuPy arrays on the GPU, the work is queued on the current stream.

        Only `fields` are computed: by default t, u, v, instance and triangle. `normals=True` adds `normal`.
        """
        question = about_hits("closest", fields, ("normal",) if normals else ())
        arrays, shape, splits, invalid_rays = self._ask(question, (rays, directions, tmin, tmax), filter)
        if fields is None:
            arrays.setdefault("normal")
        return Hits(arrays, shape, splits, invalid_rays)

    def first_hits(
        self,
        rays: Array,
        directions: Array = None,
        *,
        count: int,
        tmin: Array = None,
        tmax: Array = None,
        filter: Filter | None = None,
        fields: Fields | None = None,
    ) -> Hits:
        """Each ray's first `count` crossings along one more axis, nearest first, and then misses.

        The other arguments are as for `closest_hits`.
        """
        question = about_hits("first", fields, count=unsigned("count", count, 32))
        return Hits(*self._ask(question, (rays, directions, tmin, tmax), filter))

    def all_hits(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        filter: Filter | None = None,
        fields: Fields | None = None,
    ) -> Hits:
        """Every crossing, in one list by ray and then by t, with `ray` and `splits`.

        The arguments are as for `closest_hits`. On a GPU this waits, since the length must be known.
        """
        return Hits(*self._ask(about_hits("all", fields, ("ray",)), (rays, directions, tmin, tmax), filter))

    def occluded(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        filter: Filter | None = None,
        return_invalid: bool = False,
    ) -> Array:
        """Whether each ray meets anything, which is faster to find. The arguments are as for `closest_hits`.

        With `return_invalid`, it gives a pair of that and the number of invalid rays.
        """
        arrays, _, _, invalid = self._ask(OCCLUDED, (rays, directions, tmin, tmax), filter, return_invalid)
        return (arrays["occluded"], invalid) if return_invalid else arrays["occluded"]

    def count_hits(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        filter: Filter | None = None,
        return_invalid: bool = False,
    ) -> Array:
        """How many surfaces each ray crosses. The arguments are as for `occluded`.

        An edge or a vertex that triangles of a mesh share counts once, and coincident faces each count.
        """
        arrays, _, _, invalid = self._ask(COUNT, (rays, directions, tmin, tmax), filter, return_invalid)
        return (arrays["count"], invalid) if return_invalid else arrays["count"]

    def visible(
        self, points: Array, others: Array, *, filter: Filter | None = None, return_invalid: bool = False
    ) -> Array:
        """Whether nothing lies between each point and the other. A surface under either end does not count.

        The two broadcast. A pair that is not finite is invalid, and not visible. The rest is as for `occluded`.
        """
        arrays, _, _, invalid = self._ask(VISIBLE, (points, others, None, None), filter, return_invalid)
        return (arrays["visible"], invalid) if return_invalid else arrays["visible"]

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
        filter: Filter | None = None,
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
            self._native.sight(fields, eyes[batch], outputs[0][batch], outputs[1][batch], filter)
        angles = np.zeros((directions, 2))
        self._native.angles(fields, angles)
        is_valid = (np.abs(eyes) <= np.finfo(np.float32).max).all(axis=1)
        if invalid_rays := int((~is_valid).sum() * directions):
            warn_of_invalid(invalid_rays, stacklevel=2)
        return Views(distance, instance, angles[:, 0], angles[:, 1], invalid_rays)

    def launch(self, program: str, dimensions: int | Sequence[int], /, **arguments: Any) -> None:
        """Runs a baked program once for each index of one, two or three `dimensions`, of which x comes first.

        Each argument is named for its parameter, and outputs are written in place. With numpy arrays, this waits.
        With PyTorch or CuPy arrays on the GPU, the launch is queued on the current stream.

        `filter=` goes to each `raykiln::Filter` parameter that is given none by its name.
        """
        lengths = [operator.index(length) for length in np.atleast_1d(dimensions)]
        signature = self._signatures.get(program, {})
        # A program may have some other parameter of that name.
        is_taken = "filter" in signature and signature["filter"][0] != "filter"
        filter = None if is_taken else arguments.pop("filter", None)
        library = library_of(*arguments.values())
        values, filters, arrays = [], [], []
        with library.on_device():
            for name, value in arguments.items():
                role, code, size = signature.get(name, ("", "", 0))
                if isinstance(value, Filter):
                    filters.append((name, value))
                elif role in ("input", "output"):
                    array = pointee(library, name, value, role == "output", np.dtype(code), size)
                    arrays.append((name, role == "output", array))
                elif role == "value":
                    values.append((name, value_bytes(name, value, np.dtype(code))))
                elif role != "filter" or value is not None:
                    # The loader says what is wrong with it.
                    values.append((name, b""))
            call = program, lengths, values, filters
            if isinstance(library, Gpu):
                capsules = [(name, library.capsule(array)) for name, _, array in arrays]
                self._native.enqueue_launch(library.current_stream(), call, capsules, filter)
            elif invalid_rays := self._native.launch(call, arrays, filter):
                warn_of_invalid(invalid_rays, stacklevel=2)

    def __repr__(self) -> str:
        return f"Tracer({self._bundle!r}, {self.backend!r})"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a Tracer cannot be pickled; send its Bundle, and start a tracer in each process")

    @cached_property
    def _signatures(self) -> dict[str, dict[str, tuple[str, str, int]]]:
        return self._bundle._native.signatures()

    def _batches(self, count: int, rays_each: int = 1) -> Iterator[slice]:
        """At least one, so that the loader checks even an empty query."""
        step = max(1, BATCH_RAYS["cpu" if self.backend == "cpu" else "gpu"] // rays_each)
        return (slice(first, first + step) for first in range(0, max(count, 1), step))

    def _ask(
        self,
        question: Question,
        rays: tuple[Array, Array, Array, Array],
        filter: Filter | None,
        counts_invalid: bool = True,
    ) -> tuple[dict[str, Array], tuple[int, ...], Array, Array]:
        """The arguments of a `Hits`. A GPU counts invalid rays only on request."""
        library = library_of(*rays)
        if not isinstance(library, Gpu):
            answer = self._native.ask(library, question, rays, filter)
            if answer[3]:
                warn_of_invalid(answer[3], stacklevel=3)
            return answer
        first, second, tmin, tmax = rays
        rays = widened(first, second), widened(second, first), tmin, tmax
        with library.on_device():
            stream = library.current_stream()
            counter, address = library.counter(stream) if counts_invalid else (None, 0)
            arrays, shape, splits, _ = self._native.enqueue(library, question, rays, filter, stream, address)
            if counts_invalid:
                library.prepare_counter(stream)
        return arrays, shape, splits, counter
