"""Many environments over one ground, each with its own tumbling bodies before a depth camera. +Z is up."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Mesh: TypeAlias = tuple[NDArray[np.float32], NDArray[np.int32]]

BODIES, SIDE = 32, 64
# No body reaches further from its centre.
RADIUS = 0.3


def sheet(x: NDArray[Any], y: NDArray[Any], z: NDArray[Any]) -> Mesh:
    """Two triangles for each cell of a square lattice."""
    side = len(x)
    first = np.add.outer(np.arange(side - 1) * side, np.arange(side - 1)).reshape(-1, 1, 1)
    triangles = first + np.array([[0, side, 1], [1, side, side + 1]])
    return np.stack([x, y, z], -1).reshape(-1, 3).astype(np.float32), triangles.reshape(-1, 3).astype(
        np.int32
    )


def ground() -> Mesh:
    x, y = np.meshgrid(np.linspace(-20, 20, 257), np.linspace(-20, 20, 257), indexing="ij")
    return sheet(x, y, 0.3 * np.sin(x) * np.cos(1.3 * y))


def shapes() -> list[Mesh]:
    """Lumpy balls of 5,000 triangles. The bodies take them in turn."""
    polar, around = np.meshgrid(np.linspace(0, np.pi, 51), np.linspace(0, 2 * np.pi, 51), indexing="ij")
    ball = np.array([np.sin(polar) * np.cos(around), np.sin(polar) * np.sin(around), np.cos(polar)])
    return [
        sheet(*(ball * (0.25 + 0.05 * np.sin(lobes * polar) * np.cos(lobes * around))))
        for lobes in range(2, 6)
    ]


def camera() -> NDArray[np.float32]:
    """Unit directions, 90° wide around +X, and mostly downwards."""
    across = (np.arange(SIDE) + 0.5) / (SIDE / 2)
    ways = np.stack(np.broadcast_arrays(1.0, across - 1, 0.6 - across[:, None]), -1)
    units: NDArray[np.float32] = (ways / np.linalg.norm(ways, axis=-1, keepdims=True)).astype(np.float32)
    return units


def tumbled(places: NDArray[Any], random: np.random.Generator) -> NDArray[np.float32]:
    """Poses at these places, turned any way."""
    turns = random.normal(size=(*places.shape[:-1], 4))
    return np.concatenate(
        [places, turns / np.linalg.norm(turns, axis=-1, keepdims=True)], -1, dtype=np.float32
    )


def scatter(environments: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Each environment's eye, and the poses of its bodies."""
    random = np.random.default_rng(1)
    eyes = random.uniform([-15, -15, 1.5], [10, 15, 1.5], (environments, 3))
    offsets = random.uniform([1, -2, -1.2], [5, 2, 0], (environments, BODIES, 3))
    return eyes.astype(np.float32), tumbled(eyes[:, None] + offsets, random)
