"""From the ways to give rays to the one layout that is traced."""

import numpy as np

from ._libraries import Numpy, float_type, rows
from ._types import Array


def pack(library: Numpy, rays: Array, directions: Array, tmin: Array, tmax: Array) -> Array:
    """Contiguous floats of the shape (..., 8), as wide as the origins. Rays that are so already are not copied."""
    if directions is not None:
        origins = rows("origins", library.adopt("origins", rays), 3)
        parts = [origins, rows("directions", library.adopt("directions", directions), 3)]
    else:
        rays = rows("rays", library.adopt("rays", rays), 6, 8)
        if rays.shape[-1] == 8:
            if tmin is not None or tmax is not None:
                raise ValueError("rays of 8 columns have their own tmin and tmax")
            is_packed = rays.dtype == getattr(library.module, float_type(rays)) and library.is_contiguous(
                rays
            )
            if is_packed and library.is_aligned_for_rays(rays):
                return rays
        parts = [rays]

    limits = {"tmin": 0.0 if tmin is None else tmin, "tmax": np.inf if tmax is None else tmax}
    # A plain number stays one, since copying it to a GPU would wait for the stream.
    ends = [
        float(end) if isinstance(end, int | float) else library.adopt(name, end)
        for name, end in limits.items()
    ]
    shapes = [part.shape[:-1] for part in parts] + [getattr(end, "shape", ()) for end in ends]
    packed = library.new((*np.broadcast_shapes(*map(tuple, shapes)), 8), float_type(parts[0]))

    column = 0
    for part in parts:
        packed[..., column : column + part.shape[-1]] = part
        column += part.shape[-1]
    if column == 6:
        packed[..., 6], packed[..., 7] = ends
    return packed
