"""Nearest points and signed distance on all of a CPU's threads, beside Open3D and libigl with their trees built.

It first checks the answers against libigl's distances in `f64`, and its exact sums of solid angles.
"""

import argparse
import statistics
import timeit
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import igl
import numpy as np
import open3d
from flat_scene import diagonal, flattened, points_about

import raykiln

POINTS, EXACT_POINTS, RUNS = 100_000, 200, 3


def rate(work: Callable[[], object]) -> float:
    return POINTS / statistics.median(timeit.repeat(work, number=1, repeat=RUNS)) / 1e6


def compare(scene: str) -> dict[str, list[float]]:
    """For each kind of point, our rate, Open3D's and libigl's."""
    bundle = raykiln.bake(scene, opaque=True, backend="cpu")
    tracer, (vertices, triangles) = raykiln.Tracer(bundle, "cpu"), flattened(bundle)
    # Its stubs do not tell that it takes numpy's arrays.
    caster: Any = open3d.t.geometry.RaycastingScene()
    tree, windings = igl.AABB(), igl.FastWindingNumberBVH()
    caster.add_triangles(vertices, triangles.astype(np.uint32))
    mesh = vertices.astype(np.float64), triangles.astype(np.int64)
    tree.init(*mesh)
    windings.init(*mesh)

    def igl_nearest(points: Any) -> Any:
        return np.sqrt(tree.squared_distance(*mesh, points)[0])

    def igl_signed(points: Any) -> Any:
        return igl_nearest(points) * np.where(np.abs(windings.winding_number(points)) > 0.5, -1, 1)

    rates, tolerance = {}, diagonal(bundle) * 1e-4
    for place, points in points_about(bundle, POINTS).items():
        wide, ours = points.astype(np.float64), tracer.signed_distance(points)
        few, exact = points[:EXACT_POINTS], igl.winding_number(*mesh, wide[:EXACT_POINTS])
        errors = (
            np.abs(np.abs(ours) - igl_nearest(wide)).max() / diagonal(bundle),
            np.quantile(np.abs(tracer.winding_number(few) - exact), 0.99),
        )
        print(
            "  {}: distances are off by {:.1e} of the scene, winding numbers by {:.4f}".format(place, *errors)
        )
        assert errors[0] < 1e-6 and errors[1] < 0.02
        # Open3D's sign is one ray's parity, which holds only for closed meshes.
        agree = [
            np.isclose(np.abs(ours), caster.compute_distance(points).numpy(), atol=tolerance).mean(),
            np.isclose(ours, caster.compute_signed_distance(points).numpy(), atol=tolerance).mean(),
            np.isclose(ours, igl_signed(wide), atol=tolerance).mean(),
        ]
        print(
            "  {}: Open3D's distances agree on {:.2%}, its signs on {:.2%}, libigl on {:.2%}".format(
                place, *agree
            )
        )
        assert agree[0] > 0.99 and agree[2] > 0.99
        calls: dict[str, tuple[Callable[[Any], object], ...]] = {
            "nearest": (tracer.closest_points, caster.compute_closest_points, igl_nearest),
            "signed": (tracer.signed_distance, caster.compute_signed_distance, igl_signed),
        }
        for kind, each in calls.items():
            given = points, points, wide
            rates[f"{kind}, {place}"] = [
                rate(partial(call, it)) for call, it in zip(each, given, strict=True)
            ]
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="+", help="glTF files")
    ratios = defaultdict(list)
    print(f"millions a second, as raykiln / Open3D / libigl; medians of {RUNS}")
    for scene in parser.parse_args().scenes:
        print(scene)
        for kind, (ours, *peers) in compare(scene).items():
            print(f"  {kind:28}{ours:6.2f} /{peers[0]:6.2f} /{peers[1]:6.2f}", flush=True)
            for peer, theirs in zip(("Open3D", "libigl"), peers, strict=True):
                ratios[f"{kind} ÷ {peer}"].append(ours / theirs)
    for kind, own in ratios.items():
        print(f"{kind}: a mean of {statistics.geometric_mean(own):.2f}, and at least {min(own):.2f}")


if __name__ == "__main__":
    main()
