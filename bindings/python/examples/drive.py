"""A lidar on a cart that follows another through the kiln yard. It draws the point cloud of the whole drive.

It needs Matplotlib.

usage, from the repository's root: python bindings/python/examples/drive.py OUTPUT.png
"""

import sys

import numpy as np
from numpy.typing import NDArray

import raykiln

STEPS, TRACK_RADIUS = 40, 14.5
# The cube is two units wide. This makes it a cart that stands on the ground.
CART = np.array([[0.9, 0, 0, 0], [0, 0.45, 0, 0.55], [0, 0, 0.5, 0], [0, 0, 0, 1]])
MAST = np.array([[1, 0, 0, 0], [0, 1, 0, 1.8], [0, 0, 1, 0], [0, 0, 0, 1]])


def on_track(angle: float) -> NDArray[np.float64]:
    """A pose on a circle around the yard, with +X along it."""
    sine, cosine = np.sin(angle), np.cos(angle)
    return np.array(
        [
            [cosine, 0, sine, TRACK_RADIUS * sine],
            [0, 1, 0, 0],
            [-sine, 0, cosine, TRACK_RADIUS * cosine],
            [0, 0, 0, 1],
        ]
    )


def drive() -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Every point that the lidar sees, and whether it lies on the cart ahead."""
    world, cube = raykiln.World(), raykiln.bake("fixtures/cube.glb")
    world.add(raykiln.bake("fixtures/kiln.glb"))
    own, ahead = world.add(cube), world.add(cube)
    lidar, scans = raykiln.Pattern.lidar(np.linspace(-25, 35, 32), 1024), []
    for angle in np.linspace(-0.7, 0.9, STEPS):
        world.set_poses([own, ahead], [on_track(angle) @ CART, on_track(angle + 0.35) @ CART])
        hits = world.scan(on_track(angle) @ MAST, lidar, ignore_body=own, fields=("position", "body"))
        scans.append(hits[hits.body >= 0])
    return np.concatenate([hits.position for hits in scans]), np.concatenate(
        [hits.body == ahead for hits in scans]
    )


def draw(points: NDArray[np.float64], is_cart: NDArray[np.bool_], path: str) -> None:
    """From the front and above, coloured by height."""
    from matplotlib.figure import Figure

    x, height, z = points.T
    across, upwards = 0.9 * x - 0.44 * z, 0.87 * height - 0.22 * x - 0.45 * z
    figure = Figure(figsize=(9, 5.5), facecolor="black")
    axes = figure.add_axes((0, 0, 1, 1), aspect="equal")
    axes.scatter(
        across[~is_cart], upwards[~is_cart], 0.08, height[~is_cart], cmap="turbo", vmin=-1.5, linewidths=0
    )
    axes.scatter(across[is_cart], upwards[is_cart], 0.08, "white", linewidths=0)
    axes.axis("off")
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    draw(*drive(), sys.argv[1])
