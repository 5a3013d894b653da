"""Where rays meet the scene."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _native
from ._libraries import float_type, library_of, rows
from ._types import Array

SPAWN_FIELDS = ("position", "normal")


class Hits:
    """Where rays meet the scene: an array for each field that was asked for, in the rays' library.

    `shape` is the leading shape of them all, and a vector has one more axis. A miss has an infinite `t` and ids
    of -1. Indexing and masking apply to every field. `invalid_rays` counts the whole query's; on a GPU it is an
    array there, so only reading it waits.

    All hits are flat. Their `ray` is an index into the flattened rays, and `splits[i]:splits[i + 1]` are the hits
    of ray `i`. That stays so in a selection, unless it changes the rays' order.
    """

    # The fields, and nothing else, are in `__dict__`.
    __slots__ = ("__dict__", "_ray_count", "_splits", "invalid_rays", "shape")
    _of_points = False

    def __init__(
        self, fields: dict[str, Array], shape: tuple[int, ...], splits: Array, invalid_rays: Array
    ) -> None:
        self.__dict__ = fields
        self.shape, self.invalid_rays, self._splits = shape, invalid_rays, splits
        self._ray_count = None if splits is None else len(splits) - 1

    def spawn(self, directions: Array) -> Array:
        """Origins from which rays in these directions cannot meet their own surface, and skip no other.

        It takes the fields `position` and `normal`. Directions broadcast with the hits, and a miss gives NaNs.
        """
        if not {*SPAWN_FIELDS, "offset"} <= self._fields().keys():
            raise ValueError(f"spawn needs more fields; ask for {self._asking_for(*SPAWN_FIELDS)}")
        library, dtype = library_of(self.position), float_type(self.position)
        with library.on_device(), np.errstate(invalid="ignore"):
            ways = library.cast(rows("directions", library.floats("directions", directions, dtype), 3), dtype)
            try:
                np.broadcast_shapes(self.shape, tuple(ways.shape[:-1]))
            except ValueError:
                raise ValueError(
                    f"directions must broadcast with hits of the shape {self.shape}, and are "
                    f"{tuple(ways.shape)}; for several at each hit, use hits[..., None]"
                ) from None
            # The operations of the loader's `Surface::spawn`, in its order and widths, so that both round alike.
            along = self.normal * ways
            is_inward = along[..., 0] + along[..., 1] + along[..., 2] < 0
            step = library.module.where(is_inward, -self.offset, self.offset)
            return self.position + self.normal * step[..., None]

    def __getattr__(self, name: str) -> Array:
        if name == "splits":
            return self._splits_of_selection()
        if _native.is_field(name, self._of_points):
            raise AttributeError(f"these hits have no {name}; ask for {self._asking_for(name)}")
        raise AttributeError(f"hits have no field {name!r}; these have {', '.join(self._fields())}")

    def __getitem__(self, index: Any) -> "Hits":
        if isinstance(index, str):
            raise TypeError(f"an index selects hits; a field is an attribute, as in hits.{index}")
        leading = index if isinstance(index, tuple) else (index,)
        selection = type(self)(dict(vars(self)), self.shape, None, self.invalid_rays)
        selection._ray_count = self._ray_count
        for name, array in self._fields().items():
            is_vector = array.ndim > len(self.shape)
            taken = vars(selection)[name] = array[(*leading, slice(None)) if is_vector else leading]
            selection.shape = tuple(taken.shape[:-1] if is_vector else taken.shape)
        return selection

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a single hit has no length; its instance is -1 if it is a miss")
        return self.shape[0]

    def __iter__(self) -> Iterator["Hits"]:
        return map(self.__getitem__, range(len(self)))

    def __repr__(self) -> str:
        return f"Hits({', '.join(f'{name}={array!r}' for name, array in self._fields().items())})"

    def _fields(self) -> dict[str, Array]:
        return {name: array for name, array in vars(self).items() if array is not None}

    def _asking_for(self, *names: str) -> str:
        return f"fields={tuple(dict.fromkeys([*self._fields(), *names]))}"

    def _splits_of_selection(self) -> Array:
        if self._ray_count is None:
            raise AttributeError("only the result of all_hits has splits")
        if self._splits is None:
            library = library_of(self.ray)
            with library.on_device():
                if len(self.shape) != 1 or (self.ray[1:] < self.ray[:-1]).any():
                    raise AttributeError(
                        "these hits are no list in the rays' order, so have no splits; use ray"
                    )
                rays = library.packed(self.ray, self.shape)
                self._splits = library.module.searchsorted(rays, library.arange(self._ray_count + 1))
        return self._splits
