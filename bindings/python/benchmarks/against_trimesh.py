"""Compares numpy on the cpu back end with trimesh and embreex.

The scene is made here, as a plain .glb: trimesh passes over the instances of EXT_mesh_gpu_instancing.
"""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh.ray.ray_pyembree import RayMeshIntersector

import raykiln

RAYS = 1 << 20
RUNS = 5


def seconds(work: Callable[[], object]) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(RUNS))


def write_rocks(path: Path) -> None:
    """Fifty rough balls, each a mesh of its own."""
    random, ball = np.random.default_rng(0), trimesh.creation.icosphere(5)

    def rock() -> Any:
        radii = random.uniform(0.99, 1.01, (len(ball.vertices), 1))
        return trimesh.Trimesh(ball.vertices * radii + random.uniform(0, 10, 3), ball.faces, process=False)

    trimesh.Scene([rock() for _ in range(50)]).export(path)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "rocks.glb")
        write_rocks(scene)
        cache = raykiln.Cache(folder)
        bundle = raykiln.bake(scene, opaque=True, backend="cpu", cache=cache)
        assert bundle.bounds is not None
        random = np.random.default_rng(1)
        low, high = bundle.bounds
        origins, directions = random.uniform(low, high, (RAYS, 3)), random.normal(size=(RAYS, 3))

        def start_ours(cache: raykiln.Cache) -> raykiln.Tracer:
            tracer = raykiln.Tracer(raykiln.bake(scene, opaque=True, backend="cpu", cache=cache), "cpu")
            tracer.closest_hits(origins[:1], directions[:1])
            return tracer

        def start_theirs() -> Any:
            intersector = RayMeshIntersector(trimesh.load_mesh(scene, process=False))
            intersector.intersects_first(origins[:1], directions[:1])
            return intersector

        starts = {
            "raykiln, empty cache": seconds(lambda: start_ours(raykiln.Cache(tempfile.mkdtemp(dir=folder)))),
            "raykiln, baked before": seconds(lambda: start_ours(cache)),
            "trimesh": seconds(start_theirs),
        }
        ours, theirs = start_ours(cache), start_theirs()

    print(f"{scene.name}: {bundle.triangles} triangles, and {len(theirs.mesh.faces)} as trimesh reads it")
    for name, duration in starts.items():
        print(f"file to first hit, {name}: {duration * 1000:.1f} ms")
    for name, trace in {"raykiln": ours.closest_hits, "trimesh": theirs.intersects_first}.items():
        print(f"{name}: {RAYS / seconds(partial(trace, origins, directions)) / 1e6:.2f} Mrays/s")
    is_hit = ours.closest_hits(origins, directions).instance >= 0
    differing = np.count_nonzero(is_hit != (theirs.intersects_first(origins, directions) >= 0))
    print(f"{is_hit.mean():.0%} of {RAYS} rays hit; the two disagree on whether {differing} do")


if __name__ == "__main__":
    main()
