"""What a tracer and a world can be asked about points."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ._hits import Hits
from ._libraries import library_of, numbers
from ._native import Filter
from ._queries import Given, Queries
from ._questions import INSIDE, SIGNED_DISTANCE, WINDING_NUMBER, Fields, about_hits
from ._selectors import unsigned
from ._types import Array

USUAL_FIELDS = ("distance", "position", "u", "v", "instance", "triangle")


class ClosestPoints(Hits):
    """Hits with the fields of nearest points."""

    __slots__ = ()
    _of_points = True


class Grid(NamedTuple):
    """The points `corner + (i, j, k) * step`, which are never stored. Answers have the shape `size`.

    `step` and `size` are one number or three. With a `corner` on a GPU, the answers stay there.
    """

    corner: Array
    step: float | Sequence[float]
    size: int | Sequence[int]


def of_each_axis(name: str, value: Array) -> Array:
    if np.shape(value) not in ((), (3,)):
        raise ValueError(f"{name} must be one number or three, not {value!r}")
    return np.broadcast_to(value, 3)


def summands(grid: Grid) -> tuple[Array, Array]:
    """Where each row begins, and the way from there to each of its points."""
    library, step = library_of(grid.corner), of_each_axis("step", numbers("step", grid.step))
    size = [unsigned("size", side, 31) for side in of_each_axis("size", grid.size).tolist()]
    corner = library.floats("corner", grid.corner, "float64")
    if tuple(corner.shape) != (3,):
        raise ValueError(f"corner must have the shape (3,), not {tuple(corner.shape)}")
    x, y, z = (
        np.arange(side)[:, None] * way for side, way in zip(size, np.diag(step.astype(float)), strict=True)
    )
    with library.on_device():
        rows, along = (library.floats("step", it, "float64") for it in (x[:, None, None] + y[:, None], z))
        return corner + rows, along


def given(points: Array, max_distance: Array, environment: Array, ignore_body: Array) -> Given:
    first, added = summands(points) if isinstance(points, Grid) else (points, None)
    return first, added, None, max_distance, environment, ignore_body, None


class PointQueries(Queries):
    """`points` is an array of the shape (..., 3) or a `Grid`. The other arguments are as for rays."""

    def closest_points(
        self,
        points: Array,
        *,
        max_distance: Array = None,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
        fields: Fields | None = None,
    ) -> Hits:
        """The nearest point of any surface, if one is within `max_distance`: else `inf`, and ids of -1.

        `fields` are by default distance, position, u, v, instance and triangle, and in a world body. There are also
        signed_distance, winding_number, inside, and the other fields of a hit but t and offset.
        """
        usual = USUAL_FIELDS if self._default_fields is None else (*USUAL_FIELDS, "body")
        question = about_hits("nearest", usual if fields is None else fields)
        return ClosestPoints(
            *self._ask(question, given(points, max_distance, environment, ignore_body), filter)
        )

    def signed_distance(
        self,
        points: Array,
        *,
        max_distance: Array = None,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
    ) -> Array:
        """How far the nearest surface is, and negative inside. Beyond `max_distance` it is infinite."""
        asked = given(points, max_distance, environment, ignore_body)
        return self._ask(SIGNED_DISTANCE, asked, filter, False)[0]["signed_distance"]

    def winding_number(
        self,
        points: Array,
        *,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
    ) -> Array:
        """It is 1 within a closed mesh and 0 outside, and changes smoothly across a hole."""
        asked = given(points, None, environment, ignore_body)
        return self._ask(WINDING_NUMBER, asked, filter, False)[0]["winding_number"]

    def contains(
        self,
        points: Array,
        *,
        environment: Array = None,
        ignore_body: Array = None,
        filter: Filter | None = None,
    ) -> Array:
        """Whether the winding number is further from 0 than a half, which is faster to find."""
        return self._ask(INSIDE, given(points, None, environment, ignore_body), filter, False)[0]["inside"]
