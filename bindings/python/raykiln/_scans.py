"""Poses, and the patterns of rays that sensors send from them."""

import re
from collections.abc import Sequence
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from . import _native
from ._libraries import HOST, library_of, numbers
from ._selectors import unsigned
from ._types import Array

Up: TypeAlias = Sequence[float] | str
Y_UP = (0.0, 1.0, 0.0)
SIXTEEN_RINGS = range(-15, 16, 2)


def way_up(up: Up) -> Sequence[float]:
    """A vector, also for an axis such as "z" or "-Y"."""
    if not isinstance(up, str):
        return up
    if not re.fullmatch("[+-]?[xyz]", up.lower()):
        raise ValueError(f'up must be three numbers or an axis such as "z", not {up!r}')
    return [(-1.0 if up[0] == "-" else 1.0) if axis == up[-1].lower() else 0.0 for axis in "xyz"]


def as_array(name: str, value: Array) -> Array:
    """What is on a GPU stays there."""
    return numbers(name, value) if library_of(value) is HOST else value


def flat_poses(poses: Array, scalar_first: bool) -> Array:
    """With each one's numbers along one axis."""
    array = as_array("poses", poses)
    shape = tuple(array.shape)
    if shape[-1:] == (7,):
        return array
    if shape[-2:] not in ((3, 4), (4, 4)):
        raise ValueError(f"poses must have the shape (..., 7), (..., 3, 4) or (..., 4, 4), not {shape}")
    if scalar_first:
        raise ValueError("scalar_first is for poses of seven numbers, and these are matrices")
    return array.reshape(*shape[:-2], shape[-2] * 4)


def with_axes(array: Array, place: int, count: int) -> Array:
    """With new axes of length 1 after its first few."""
    return array[(slice(None),) * place + (None,) * count]


class Pattern(NamedTuple):
    """A sensor's rays in its own axes, for `scan(poses, pattern)`. It looks along +X, or along +Y if X is up."""

    directions: Array
    origins: Array = None
    """None where all start at the sensor."""

    @classmethod
    def lidar(cls, rings: Array = SIXTEEN_RINGS, columns: int = 1024, *, up: Up = Y_UP) -> Self:
        """A row for each elevation in `rings`, in degrees, counter-clockwise from straight ahead. `t` is distance."""
        if isinstance(rings, int | np.integer) and rings > 1:
            raise ValueError(
                f"rings are elevations, not a count: give np.linspace(-15, 15, {rings}), or [{rings}]"
            )
        elevations = numbers("rings", rings).ravel().tolist()
        return cls._of(_native.lidar(elevations, unsigned("columns", columns, 32), way_up(up)), columns)

    @classmethod
    def pinhole(cls, width: int, height: int, fov: float = 60.0, *, up: Up = Y_UP) -> Self:
        """A camera with square pixels, in rows from the top left. `t` is depth, and `fov` vertical degrees."""
        size = unsigned("width", width, 32), unsigned("height", height, 32)
        return cls._of(_native.pinhole(*size, fov, way_up(up)), width)

    @classmethod
    def height_grid(cls, columns: int, rows: int, spacing: float, *, up: Up = Y_UP) -> Self:
        """Rays straight down from a level grid around the sensor, in rows from the front left. `t` is its height."""
        size = unsigned("columns", columns, 32), unsigned("rows", rows, 32)
        return cls._of(_native.height_grid(*size, spacing, way_up(up)), columns)

    @classmethod
    def _of(cls, arrays: tuple[bytearray, bytearray | None], columns: int) -> Self:
        return cls(
            *(np.frombuffer(it, np.float32).reshape(-1, columns, 3) for it in arrays if it is not None)
        )
