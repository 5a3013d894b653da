"""What a tracer and a world can be asked."""

import math
import os
import warnings
from contextlib import AbstractContextManager, nullcontext
from typing import Literal, TypeAlias

import numpy as np

from . import _native
from ._hits import Hits
from ._libraries import Gpu, Numpy, float_type, library_of, numbers, rows, widened
from ._native import Filter, Question
from ._questions import COUNT, OCCLUDED, TRANSMITTANCE, VISIBLE, Fields, about_hits
from ._scans import Y_UP, Pattern, Up, as_array, flat_poses, way_up, with_axes
from ._selectors import Indices, Selectors, indices, selectors, unsigned
from ._types import Array
from ._views import Views

# Rays or origins, directions, tmin, tmax, environment, ignore_body, and a scan's poses with its scalar_first.
Given: TypeAlias = tuple[Array, Array, Array, Array, Array, Array, tuple[Array, bool] | None]
# The arguments of a `Hits`.
Answer: TypeAlias = tuple[dict[str, Array], tuple[int, ...], Array, Array]

# A batch has up to so many rays, and fewer where they are slow; Ctrl-C is seen between them.
# A few rays take the calling thread less time than it takes to hand them to another, or to a GPU.
BATCH_RAYS = {"few": 16, "cpu": (os.cpu_count() or 1) << 17, "gpu": 1 << 25}


class InvalidRayWarning(RuntimeWarning):
    """Some rays were not traced, since they have a NaN, an infinite or no direction, or tmin > tmax. Or points."""


def warn_of_invalid(count: int, stacklevel: int, are_points: bool = False) -> None:
    message = (
        f"invalid points have no answer, and this call has {count}: look for NaNs, infinite coordinates "
        "and a negative max_distance"
        if are_points
        else f"invalid rays meet nothing, and this call has {count}: look for NaNs, infinite coordinates, zero "
        "directions and tmin > tmax, or mask out the misses that they were spawned from"
    )
    warnings.warn(message, InvalidRayWarning, stacklevel + 1)


class Queries:
    """The calls that `Tracer` and `World` share."""

    _native: _native.Tracer
    # How many calls lie between the user's and `_ask`.
    _depth = 1
    # Keeps changes out of a call of several batches.
    _lock: AbstractContextManager[object] = nullcontext()
    _default_fields: Fields | None = None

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
        min_alpha: float = 0.0,
    ) -> Filter:
        """What rays pass through, for any call's `filter`. Make it once.

        Nodes and materials are globs or indices, one or several, and a node includes its descendants. `cull` names
        the faces to skip: all backs or fronts, or only those of materials that are not double-sided. `min_alpha`
        skips the points that stop less than that part of the light, such as those of glass.
        """
        return self._native.filter(
            selectors("ignore_nodes", ignore_nodes),
            selectors("ignore_materials", ignore_materials),
            indices("ignore_instances", ignore_instances),
            cull,
            min_alpha,
        )

    def prepare(self, filter: Filter | None = None) -> None:
        """Loads now what filters, counts, lists of hits and fields would load when first used, and this filter."""
        self._native.prepare(filter)

    def closest_hits(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
        fields: Fields | None = None,
        normals: bool = False,
    ) -> Hits:
        """Where each ray first meets the scene.

        `rays` has rows of origin and direction, and perhaps tmin and tmax. With `directions`, it has origins alone.
        All arguments broadcast. With PyTorch or CuPy arrays on the GPU, the work is queued on the current stream.
        In a world, a ray is in its `environment`, and passes through `ignore_body` unless that is -1.

        Only `fields` are computed: by default t, u, v, instance and triangle, and in a world body.
        `normals=True` adds `normal`.
        """
        question = about_hits("closest", self._or_default(fields), ("normal",) if normals else ())
        given = rays, directions, tmin, tmax, environment, ignore_body, None
        arrays, shape, splits, invalid_rays = self._ask(question, given, filter)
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
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
        fields: Fields | None = None,
    ) -> Hits:
        """Each ray's first `count` crossings along one more axis, nearest first, and then misses.

        The other arguments are as for `closest_hits`.
        """
        question = about_hits("first", self._or_default(fields), count=unsigned("count", count, 32))
        given = rays, directions, tmin, tmax, environment, ignore_body, None
        return Hits(*self._ask(question, given, filter))

    def all_hits(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
        fields: Fields | None = None,
    ) -> Hits:
        """Every crossing, in one list by ray and then by t, with `ray` and `splits`.

        The arguments are as for `closest_hits`. On a GPU this waits, since the length must be known.
        """
        given = rays, directions, tmin, tmax, environment, ignore_body, None
        return Hits(*self._ask(about_hits("all", self._or_default(fields), ("ray",)), given, filter))

    def occluded(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
        return_invalid: bool = False,
    ) -> Array:
        """Whether each ray meets anything, which is faster to find. The arguments are as for `closest_hits`.

        With `return_invalid`, it gives a pair of that and the number of invalid rays.
        """
        given = rays, directions, tmin, tmax, environment, ignore_body, None
        arrays, _, _, invalid = self._ask(OCCLUDED, given, filter, return_invalid)
        return (arrays["occluded"], invalid) if return_invalid else arrays["occluded"]

    def count_hits(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
        return_invalid: bool = False,
    ) -> Array:
        """How many surfaces each ray crosses. The arguments are as for `occluded`.

        An edge or a vertex that triangles of a mesh share counts once, and coincident faces each count.
        """
        given = rays, directions, tmin, tmax, environment, ignore_body, None
        arrays, _, _, invalid = self._ask(COUNT, given, filter, return_invalid)
        return (arrays["count"], invalid) if return_invalid else arrays["count"]

    def transmittance(
        self,
        rays: Array,
        directions: Array = None,
        *,
        tmin: Array = None,
        tmax: Array = None,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
        return_invalid: bool = False,
    ) -> Array:
        """The part of the light that passes along each ray, from 0 to 1. The arguments are as for `occluded`.

        It is the product of what each crossing lets through, by its alpha and its transmission.
        """
        given = rays, directions, tmin, tmax, environment, ignore_body, None
        arrays, _, _, invalid = self._ask(TRANSMITTANCE, given, filter, return_invalid)
        return (arrays["transmittance"], invalid) if return_invalid else arrays["transmittance"]

    def visible(
        self,
        points: Array,
        others: Array,
        *,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
        return_invalid: bool = False,
    ) -> Array:
        """Whether nothing lies between each point and the other. A surface under either end does not count.

        The two broadcast. A pair that is not finite is invalid, and not visible. The rest is as for `occluded`.
        """
        given = points, others, None, None, environment, ignore_body, None
        arrays, _, _, invalid = self._ask(VISIBLE, given, filter, return_invalid)
        return (arrays["visible"], invalid) if return_invalid else arrays["visible"]

    def scan(
        self,
        poses: Array,
        directions: Array,
        origins: Array = None,
        *,
        fields: Fields | None = ("t",),
        tmin: Array = None,
        tmax: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
        scalar_first: bool = False,
    ) -> Hits:
        """The closest hits of a sensor's rays from each of its poses: the poses' leading shape, then the rays'.

        A pose is a 4×4 or 3×4 matrix, or a position and a quaternion x, y, z, w; with `scalar_first`, w, x, y, z.
        `directions` and `origins` are in the sensor's axes, or are one `Pattern`. The rays are never stored.

        In a world of several environments, those are the poses' first axis. `ignore_body` broadcasts with the poses,
        or if it has more axes, with all the rays, as `tmin` and `tmax` do.
        """
        if isinstance(directions, Pattern) and origins is None:
            directions, origins = directions
        flat, directions = flat_poses(poses, scalar_first), as_array("directions", directions)
        origins = None if origins is None else as_array("origins", origins)
        leading, own = flat.ndim - 1, max(directions.ndim, 1 if origins is None else origins.ndim) - 1
        environment = self._environments_of(tuple(flat.shape[:-1]), library_of(flat, directions, origins))
        if environment is not None:
            environment = with_axes(environment, 1, leading - 1 + own)
        if ignore_body is not None and 0 < (ignored := as_array("ignore_body", ignore_body)).ndim <= leading:
            ignore_body = with_axes(ignored, ignored.ndim, own)
        posed = with_axes(flat, leading, own), scalar_first
        given = origins, directions, tmin, tmax, environment, ignore_body, posed
        return Hits(*self._ask(about_hits("closest", self._or_default(fields)), given, filter))

    def sight(
        self,
        observers: Array,
        directions: int,
        *,
        elevation: float | tuple[float, float] = 0.0,
        range: float = math.inf,
        height: float = 0.0,
        up: Up = Y_UP,
        tmin: float | None = None,
        environment: int | None = None,
        ignore_body: int | None = None,
        filter: Filter | None = None,
    ) -> Views:
        """How far observers, of the shape (..., 3) in host memory, see in a number of directions.

        One `elevation`, in degrees, makes a ring of directions; two make a spiral that covers the band between them.
        Each eye is `height` above its observer. With no `tmin`, it sees all but the surfaces that it lies on.
        In a world, all observers have one `environment`, and one `ignore_body`.
        """
        points = rows("observers", numbers("observers", observers), 3)
        if directions < 1:
            raise ValueError("there must be at least one direction")
        directions, up = unsigned("directions", directions, 31), way_up(up)
        place = None if environment is None else unsigned("environment", environment, 31)
        ignored = None if ignore_body in (None, -1) else unsigned("ignore_body", ignore_body, 31)
        fields = (directions, np.broadcast_to(elevation, 2).tolist(), range, height, up, tmin, place, ignored)
        shape = (*points.shape[:-1], directions)
        distance, instance = np.zeros(shape, np.float32), np.zeros(shape, np.int32)
        eyes = np.require(points, float_type(points), ["C", "A"]).reshape(-1, 3)
        body = np.zeros(shape, np.int32) if "body" in (self._default_fields or ()) else None
        results = distance.reshape(-1), instance.reshape(-1), None if body is None else body.reshape(-1)
        with self._lock:
            invalid_rays = self._native.sight(fields, eyes, results, filter)
        angles = np.zeros((directions, 2))
        self._native.angles(fields, angles)
        if invalid_rays:
            warn_of_invalid(invalid_rays, stacklevel=2)
        return Views(distance, instance, angles[:, 0], angles[:, 1], invalid_rays, body)

    def _or_default(self, fields: Fields | None) -> Fields | None:
        return self._default_fields if fields is None else fields

    def _environments_of(self, poses: tuple[int, ...], library: Numpy) -> Array:
        """Those along the first axis of a scan's poses of this leading shape, where there are several."""
        return None

    def _ask(
        self,
        question: Question,
        rays: Given,
        filter: Filter | None,
        counts_invalid: bool = True,
    ) -> Answer:
        """A GPU counts invalid rays only on request."""
        library = library_of(*rays[:6], rays[6] and rays[6][0])
        if not isinstance(library, Gpu):
            answer = self._native.ask(library, question, rays, filter)
            if answer[3]:
                warn_of_invalid(answer[3], stacklevel=2 + self._depth, are_points=question.is_of_points)
            return answer
        rays = widened(rays[0], rays[1]), widened(rays[1], rays[0]), *rays[2:]
        with library.on_device():
            stream = library.current_stream()
            counter, address = library.counter(stream) if counts_invalid else (None, 0)
            arrays, shape, splits, _ = self._native.enqueue(library, question, rays, filter, stream, address)
            if counts_invalid:
                library.prepare_counter(stream)
        return arrays, shape, splits, counter
