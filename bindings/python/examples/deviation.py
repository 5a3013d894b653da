"""Scans the kiln yard as it was built, and draws how far each point is from the design.

It needs Matplotlib.

usage, from the repository's root: python bindings/python/examples/deviation.py OUTPUT.png
"""

import sys

import numpy as np
from numpy.typing import NDArray

import raykiln

SETTLED, BULGE = np.array([7.0, 0.0, 7.0]), np.array([-3.0, 0.0, 8.0])


def scan(design: raykiln.Bundle) -> NDArray[np.float64]:
    """The design from above and aside, with 2 mm of noise. One place has sunk by 3 cm, and one has risen."""
    random = np.random.default_rng(0)
    targets = random.uniform([-13, 0, -16], [13, 0, 13], (600_000, 3))
    hits = raykiln.Tracer(design).closest_hits(
        [18.0, 30.0, 36.0], targets - [18, 30, 36], fields=("t", "position")
    )
    points = np.array(hits.position[np.isfinite(hits.t)], np.float64)
    for place, rise, reach in [(SETTLED, -0.03, 4.0), (BULGE, 0.03, 2.5)]:
        points[:, 1] += rise * np.exp(-np.square((points - place) / reach).sum(axis=1))
    return points + random.normal(0, 0.002, points.shape)


def deviations(design: raykiln.Bundle, scanned: NDArray[np.float64]) -> NDArray[np.float64]:
    """Positive in front of the nearest surface."""
    near = raykiln.Tracer(design).closest_points(scanned, max_distance=0.2, fields=("position", "normal"))
    return np.array(((scanned - near.position) * near.normal).sum(axis=-1))


def draw(points: NDArray[np.float64], deviation: NDArray[np.float64], path: str) -> None:
    from matplotlib.figure import Figure

    x, height, z = points.T
    across, upwards = 0.9 * x - 0.44 * z, 0.8 * height - 0.27 * x - 0.54 * z
    figure = Figure(figsize=(8, 4.6), facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), aspect="equal")
    dots = axes.scatter(
        across, upwards, 0.3, deviation * 1e3, cmap="coolwarm", vmin=-30, vmax=30, linewidths=0
    )
    figure.colorbar(dots, shrink=0.7, label="mm from the design")
    axes.axis("off")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    yard = raykiln.bake("fixtures/kiln.glb")
    cloud = scan(yard)
    draw(cloud, deviations(yard, cloud), sys.argv[1])
