"""What `sight` returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Views:
    """What observers see. The last axis of each array is the direction."""

    distance: NDArray[np.float32]
    """Infinite where nothing is in sight."""
    instance: NDArray[np.int32]
    """What is seen, or -1."""
    azimuth: NDArray[np.float64]
    """In degrees from +X, counter-clockwise seen from above."""
    elevation: NDArray[np.float64]
    """In degrees above the level."""
    invalid_rays: int
    """How many rays saw nothing because their observer is not finite."""
    body: NDArray[np.int32] | None
    """In a world, the body that is seen, or -1."""
