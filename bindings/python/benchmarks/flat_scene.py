"""A bundle as the one mesh that peers take, and points to ask it about."""

import numpy as np
from numpy.typing import NDArray

import raykiln


def flattened(bundle: raykiln.Bundle) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    meshes, placements = bundle.meshes(), bundle.placements()
    vertices, triangles, first = [], [], 0
    for index, transform in zip(placements.mesh, placements.transform, strict=True):
        vertices.append(meshes[index].vertices @ transform[:3, :3].T + transform[:3, 3])
        # A mirror turns the order of the corners, but not the front.
        triangles.append(
            meshes[index].triangles[:, :: 1 if np.linalg.det(transform[:3, :3]) >= 0 else -1] + first
        )
        first += len(vertices[-1])
    points, corners = np.concatenate(vertices).astype(np.float32), np.concatenate(triangles).astype(np.int32)
    # Peers would find points on triangles of no area, which are no surface.
    a, b, c = points[corners.T].astype(np.float64)
    return points, corners[np.cross(b - a, c - a).any(axis=1)]


def diagonal(bundle: raykiln.Bundle) -> float:
    assert bundle.bounds is not None
    return float(np.linalg.norm(np.ptp(bundle.bounds, axis=0)))


def points_about(bundle: raykiln.Bundle, count: int) -> dict[str, NDArray[np.float32]]:
    """In no order."""
    assert bundle.bounds is not None
    random = np.random.default_rng(0)
    surface = random.permutation(bundle.sample_surface(count).position)
    return {
        "in the box": random.uniform(bundle.bounds[0], bundle.bounds[1], (count, 3)).astype(np.float32),
        "near the surface": (surface + random.normal(0, 0.005 * diagonal(bundle), (count, 3))).astype(
            np.float32
        ),
    }
