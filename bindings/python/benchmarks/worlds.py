"""Times worlds on a GPU from PyTorch, beside NVIDIA Warp. Each time is the host's, until the GPU is idle again."""

import argparse
import importlib
import statistics
from collections.abc import Callable
from functools import partial

import crowd
import numpy as np
import timing
import torch

import raykiln

ENVIRONMENTS, RUNS = 4096, 21


def report(name: str, work: Callable[[], object]) -> float:
    times = timing.milliseconds(work, RUNS)
    median = statistics.median(times)
    print(f"{name:58}{median:8.3f} ms ±{(max(times) - min(times)) / 2 / median:.0%}", flush=True)
    return median


def mover(world: raykiln.World, poses: torch.Tensor, bodies: list[int]) -> Callable[[], object]:
    """A world builds its trees when it next needs them, so one ray is part of moving its bodies."""
    ids, ray = np.array(bodies), torch.ones(6, device="cuda")
    first = torch.zeros((), dtype=torch.int32, device="cuda")

    def move() -> None:
        world.set_poses(ids, poses)
        world.occluded(ray, environment=first)

    return move


def many_environments(shapes: list[raykiln.Bundle], with_warp: bool) -> None:
    world, (eyes, poses) = raykiln.World(ENVIRONMENTS, "cuda"), crowd.scatter(ENVIRONMENTS)
    world.add(raykiln.bake([crowd.ground()]), shared=True)
    bodies = [world.add(shapes[index % len(shapes)]) for index in range(crowd.BODIES)]
    upright = np.hstack([eyes, np.broadcast_to(np.eye(4, dtype=np.float32)[3], (ENVIRONMENTS, 4))])
    sent, sensors, camera = (torch.from_numpy(array).cuda() for array in (poses, upright, crowd.camera()))

    def step() -> raykiln.Hits:
        world.set_poses(bodies, sent)
        return world.scan(sensors, camera)

    depths = step().t.cpu().numpy()
    report("new poses", mover(world, sent, bodies))
    report("a scan", lambda: world.scan(sensors, camera))
    ours = report("both", step)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        step()
    report("both, as a CUDA graph", graph.replay)
    if with_warp:
        peer = importlib.import_module("crowd_in_warp").Crowd(eyes, poses)
        peer.step()
        agreeing = np.isclose(np.minimum(depths.ravel(), 1e6), peer.depths.numpy().ravel(), rtol=1e-4).mean()
        assert agreeing > 0.9999, agreeing
        for name in ("refit", "rebuild", "scan"):
            report(f"Warp: {name}", getattr(peer, name))
        print(f"Warp's step ÷ ours: {report('Warp: refit and scan', peer.step) / ours:.2f}")


def one_environment(shape: raykiln.Bundle, count: int) -> None:
    world, random = raykiln.World(1, "cuda"), np.random.default_rng(2)
    poses = torch.from_numpy(crowd.tumbled(random.random((count, 3)) * count ** (1 / 3), random)).cuda()
    report(
        f"new poses for one environment of {count:,}",
        mover(world, poses, [world.add(shape) for _ in range(count)]),
    )


def one_body(scene: str) -> None:
    bundle, random = raykiln.bake(scene, opaque=True, backend="cuda"), np.random.default_rng(3)
    tracer, samples = raykiln.Tracer(bundle, "cuda"), bundle.sample_surface(1 << 22)
    worlds = {
        name: raykiln.World(1, "cuda") for name in ("that one body", "the same, moved", "it and a hidden one")
    }
    for world, step in zip(worlds.values(), (0, 1e-9, 0), strict=True):
        world.add(bundle, [step, 0, 0, 0, 0, 0, 1])
    world.set_visible(world.add(bundle), False)
    size = np.ptp(samples.position, axis=0).max()
    eye = samples.position.mean(axis=0) - (size, 0, 0)
    tiles = raykiln.Pattern.pinhole(2048, 2048, 60).directions.reshape(512, 4, 256, 8, 3).swapaxes(1, 2)
    kinds = {
        "camera": np.hstack([np.broadcast_to(eye, (1 << 22, 3)), tiles.reshape(-1, 3)]),
        "surface": np.hstack(
            [samples.position + samples.normal * size * 1e-4, random.normal(size=(1 << 22, 3))]
        ),
    }
    for kind, rays in kinds.items():
        sent = torch.from_numpy(rays.astype(np.float32)).cuda()
        alone = report(f"{kind} rays, by a tracer", partial(tracer.closest_hits, sent))
        for name, world in worlds.items():
            print(
                f"{alone / report(f'by a world of {name}', partial(world.closest_hits, sent)):.0%} of its rate"
            )


def refit(side: int, with_warp: bool) -> None:
    x, y = np.meshgrid(np.linspace(0, 1, side), np.linspace(0, 1, side), indexing="ij")
    (rest, triangles), (bent, _) = (crowd.sheet(x, y, 0.1 * np.sin(9 * x + phase) * y) for phase in (0, 2))
    world, sent, ray = raykiln.World(1, "cuda"), torch.from_numpy(bent).cuda(), torch.ones(6, device="cuda")
    cloth = world.add(raykiln.bake([(rest, triangles)], deformable=True))
    ours = report(f"new vertices for {len(triangles):,} triangles", partial(world.set_vertices, cloth, sent))

    def bend_and_trace() -> None:
        world.set_vertices(cloth, sent)
        world.occluded(ray)

    report("and then a ray", bend_and_trace)
    if with_warp:
        peers = importlib.import_module("crowd_in_warp").refits(rest, triangles, bent)
        print(
            f"Warp's best ÷ ours: {min(report(f'Warp: refit, {name}', work) for name, work in peers) / ours:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", help="a glTF file, for the world of one body")
    parser.add_argument("--without-warp", action="store_true")
    arguments, shapes = parser.parse_args(), [raykiln.bake([mesh]) for mesh in crowd.shapes()]
    print(f"{torch.cuda.get_device_name()}; medians of {RUNS}, ± half their range")
    many_environments(shapes, not arguments.without_warp)
    one_body(arguments.scene)
    for side in (257, 725, 1449):
        refit(side, not arguments.without_warp)
    for count in (100_000, 1_000_000):
        one_environment(shapes[0], count)


if __name__ == "__main__":
    main()
