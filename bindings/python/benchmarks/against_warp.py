"""Asks about rays and points on a GPU from PyTorch, beside NVIDIA Warp with each scene as one mesh, by its best builder.

Each time is the host's, until the GPU is idle again.
"""

# mypy: disable-error-code="untyped-decorator"
import argparse
import statistics
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np
import timing
import torch
import warp as wp
from flat_scene import diagonal, flattened, points_about
from numpy.typing import NDArray

import raykiln

SIDE, POINTS, RUNS = 2048, 1 << 20, 5
RAYS = SIDE * SIDE


@wp.kernel
def cast(mesh: wp.uint64, rays: wp.array2d[float], distances: wp.array[float]) -> None:
    i = wp.tid()
    origin, way = wp.vec3(rays[i, 0], rays[i, 1], rays[i, 2]), wp.vec3(rays[i, 3], rays[i, 4], rays[i, 5])
    hit = wp.mesh_query_ray(mesh, origin, way, 1e30)
    distances[i] = wp.where(hit.result, hit.t, wp.inf)


@wp.kernel
def nearest(mesh: wp.uint64, points: wp.array[wp.vec3], distances: wp.array[float]) -> None:
    i = wp.tid()
    found = wp.mesh_query_point_no_sign(mesh, points[i], 1e15)
    distances[i] = wp.length(wp.mesh_eval_position(mesh, found.face, found.u, found.v) - points[i])


@wp.kernel
def signed(mesh: wp.uint64, points: wp.array[wp.vec3], distances: wp.array[float]) -> None:
    i = wp.tid()
    found = wp.mesh_query_point_sign_winding_number(mesh, points[i], 1e15)
    distances[i] = found.sign * wp.length(
        wp.mesh_eval_position(mesh, found.face, found.u, found.v) - points[i]
    )


def rate(work: Callable[[], object], count: int = RAYS) -> float:
    return count / statistics.median(timing.milliseconds(work, RUNS)) / 1e3


def in_warp(bundle: raykiln.Bundle, builders: tuple[str, ...], winds: bool = False) -> list[wp.Mesh]:
    vertices, triangles = flattened(bundle)
    arrays = wp.array(vertices, wp.vec3), wp.array(triangles.ravel(), int)
    return [wp.Mesh(*arrays, bvh_constructor=it, support_winding_number=winds) for it in builders]


def workloads(bundle: raykiln.Bundle, centre: NDArray[np.float64], size: float) -> dict[str, torch.Tensor]:
    def unit(vectors: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.normalize(vectors, dim=-1)

    def sent(array: object) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device="cuda")

    def packed(origins: torch.Tensor, directions: torch.Tensor) -> torch.Tensor:
        columns = [origins.expand(RAYS, 3), directions.expand(RAYS, 3), sent([0, np.inf]).expand(RAYS, 2)]
        return torch.cat(columns, 1)

    def tiled(rows: torch.Tensor) -> torch.Tensor:
        return rows.reshape(SIDE // 4, 4, SIDE // 8, 8, 8).transpose(1, 2).reshape(RAYS, 8)

    back = unit(sent([1, 0.6, 1.3]))
    right = unit(torch.linalg.cross(sent([0, 1, 0]), back))
    y, x = torch.meshgrid(*[torch.linspace(-0.3, 0.3, SIDE, device="cuda")] * 2, indexing="ij")
    aside = x.reshape(-1, 1) * right + y.reshape(-1, 1) * torch.linalg.cross(back, right)
    eye = sent(centre) + back * size * 1.1
    camera, ways = packed(eye, unit(aside - back)), unit(torch.randn(RAYS, 3, device="cuda"))
    return {
        "camera, in tiles": tiled(camera),
        "camera, in rows": camera,
        "parallel, in tiles": tiled(packed(eye + aside * size * 1.1, -back)),
        "surface": packed(sent(bundle.sample_surface(RAYS).position) + ways * size * 1e-4, ways),
    }


def compare_points(
    bundle: raykiln.Bundle, tracer: raykiln.Tracer, meshes: list[wp.Mesh]
) -> dict[str, tuple[float, float]]:
    wound, distances, rates = in_warp(bundle, ("lbvh", "sah"), winds=True), wp.zeros(POINTS), {}
    for place, array in points_about(bundle, POINTS).items():
        points = torch.tensor(array, device="cuda")
        shared, exact = (
            wp.from_torch(points, wp.vec3),
            tracer.closest_points(points, fields=("distance", "winding_number")),
        )
        for kind, kernel, own, ours in [
            ("nearest", nearest, meshes, tracer.closest_points),
            ("signed", signed, wound, tracer.signed_distance),
        ]:
            theirs = max(
                rate(partial(wp.launch, kernel, POINTS, [it.id, shared, distances]), POINTS) for it in own
            )
            # Warp calls nothing inside that is inside out.
            expected = torch.where(
                (exact.winding_number > 0.5) & (kind == "signed"), -exact.distance, exact.distance
            )
            agree = (
                torch.isclose(expected, wp.to_torch(distances), atol=diagonal(bundle) * 1e-4, rtol=0)
                .float()
                .mean()
            )
            print(f"  {kind}, {place}: {agree:.2%} agree")
            assert agree > 0.95
            rates[f"{kind}, {place}"] = rate(partial(ours, points), POINTS), theirs
    return rates


def compare(scene: str) -> dict[str, tuple[float, float]]:
    """For each kind of ray or point, our rate and Warp's."""
    bundle = raykiln.bake(scene, opaque=True, backend="cuda")
    tracer, meshes = raykiln.Tracer(bundle, "cuda"), in_warp(bundle, ("lbvh", "sah", "cubql"))
    assert bundle.bounds is not None
    size, distances, rates = diagonal(bundle), wp.zeros(RAYS), {}
    for kind, rays in workloads(bundle, bundle.bounds.mean(axis=0), size).items():
        shared = wp.from_torch(rays)
        theirs = max(rate(partial(wp.launch, cast, RAYS, [mesh.id, shared, distances])) for mesh in meshes)
        agree = torch.isclose(tracer.closest_hits(rays).t, wp.to_torch(distances), atol=size * 1e-4, rtol=0)
        assert agree.float().mean() > 0.999, (scene, kind, agree.float().mean())
        rates[kind] = rate(partial(tracer.closest_hits, rays)), theirs
    return rates | compare_points(bundle, tracer, meshes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="+", help="glTF files")
    scenes, ratios = parser.parse_args().scenes, defaultdict(list)
    wp.init()
    print(f"{torch.cuda.get_device_name()}; millions a second, as raykiln / Warp; medians of {RUNS}")
    for scene in scenes:
        print(scene)
        for kind, (ours, theirs) in compare(scene).items():
            print(f"  {kind:28}{ours:7.0f} /{theirs:6.0f} = {ours / theirs:.2f}", flush=True)
            ratios[kind].append(ours / theirs)
    for kind, own in ratios.items():
        print(f"{kind}: a mean of {statistics.geometric_mean(own):.2f}, and at least {min(own):.2f}")


if __name__ == "__main__":
    main()
