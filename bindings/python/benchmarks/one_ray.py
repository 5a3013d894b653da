"""Times a call with one ray, beside Open3D's `cast_rays`. Each call reads its distance."""

import argparse
import statistics
import timeit
from collections.abc import Callable

import numpy as np
import open3d

import raykiln

CALLS = 2000
ROUNDS = 25


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto")
    ball = open3d.geometry.TriangleMesh.create_sphere(resolution=100)
    tracer = raykiln.Tracer(raykiln.bake(ball), parser.parse_args().backend)
    scene = open3d.t.geometry.RaycastingScene()
    scene.add_triangles(open3d.t.geometry.TriangleMesh.from_legacy(ball))

    eight = np.array([[0.1, 0.2, 5, 0, 0, -1, 0, np.inf]], np.float32)
    six, origin, direction = eight[:, :6].copy(), eight[0, :3].copy(), eight[0, 3:6].copy()
    tensor, wide = open3d.core.Tensor.from_numpy(six), (origin.astype(float), direction.astype(float))
    calls: dict[str, Callable[[], object]] = {
        "Open3D, its own tensor": lambda: scene.cast_rays(tensor)["t_hit"],
        "Open3D, its own tensor, nthreads=1": lambda: scene.cast_rays(tensor, nthreads=1)["t_hit"],
        "raykiln, a row of 6": lambda: tracer.closest_hits(six).t,
        "raykiln, a row of 8": lambda: tracer.closest_hits(eight).t,
        "raykiln, an origin and a direction": lambda: tracer.closest_hits(origin, direction).t,
        "raykiln, the same in float64": lambda: tracer.closest_hits(*wide).t,
        "raykiln, the same as lists": lambda: tracer.closest_hits([0.1, 0.2, 5], [0, 0, -1]).t,
    }
    assert np.allclose(scene.cast_rays(tensor)["t_hit"].numpy(), tracer.closest_hits(six).t)

    # In turn, so that a drift touches all alike.
    rounds = [
        {name: timeit.timeit(call, number=CALLS) for name, call in calls.items()} for _ in range(ROUNDS)
    ]
    print(f"{len(ball.triangles)} triangles; Open3D {open3d.__version__}; raykiln on {tracer.backend}")
    for name in calls:
        times = [seconds[name] / CALLS * 1e6 for seconds in rounds]
        print(f"{name:36} median {statistics.median(times):5.1f} µs, least {min(times):5.1f}")


if __name__ == "__main__":
    main()
