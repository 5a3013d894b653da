"""Worlds whose poses, ids and rays are on a GPU."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from test_gpu import DELAY_CYCLES, assert_same_hits

import raykiln

pytestmark = pytest.mark.gpu


def crowd(cube, backend, environments=50, bodies=7):
    world = raykiln.World(environments, backend)
    world.add(cube, np.diag([30, 0.1, 30, 1]), shared=True)
    return world, [world.add(cube) for _ in range(bodies)]


def any_poses(seed, *shape):
    return (np.random.default_rng(seed).normal(size=(*shape, 7)) * 3).astype("f4")


LIDAR = raykiln.Pattern.lidar(range(-40, 41, 10), 64).directions


def test_a_worlds_poses_and_ids_stay_on_the_gpu(library, cube):
    (world, bodies), (twin, _) = crowd(cube, "cuda"), crowd(cube, "cpu")
    poses, sensors, flags = any_poses(1, 50, 7), any_poses(2, 50, 2), any_poses(3, 50)[:, :7] > -3
    poses[3, 2] = np.nan
    for own, send in [(world, library.send), (twin, np.asarray)]:
        own.set_poses(bodies[::-1], send(poses))
        own.set_visible(bodies, send(flags))
        own.remove(bodies[1])
        own.add(cube, send(poses[:, 0].astype("f8")), part_of=bodies[0])
    fields, ignored = ("t", "body", "position", "normal"), np.int32([bodies[0], -1])
    found = world.scan(
        library.send(sensors), library.send(LIDAR), fields=fields, ignore_body=library.send(ignored)
    )
    assert_same_hits(library, found, twin.scan(sensors, LIDAR, fields=fields, ignore_body=ignored))
    assert world.broken_poses == twin.broken_poses == 1

    origins, ids = library.send(sensors[:4, 0, :3] * 0 + 0.01), library.send(np.array([0, 50, -1, 2**32]))
    assert_same_hits(
        library,
        world.all_hits(origins, [0, -1, 0], environment=7),
        twin.all_hits(library.fetch(origins), [0, -1, 0], environment=7),
    )
    for options in ({"environment": ids}, {"environment": 0, "ignore_body": ids + (ids == -1) * 3}):
        hits = world.closest_hits(origins, [0, -1, 0], **options)
        assert (np.isfinite(library.fetch(hits.t)).tolist()[1:], library.fetch(hits.invalid_rays)) == (
            [False] * 3,
            3,
        )
    for options, words in [
        ({"environment": 50}, "no environment 50"),
        ({"environment": 0, "ignore_body": [2]}, "no body 2"),
    ]:
        with pytest.raises(ValueError, match=words):
            world.occluded(origins, [0, -1, 0], **options)


@pytest.mark.parametrize("backend", ["cuda", "optix"])
def test_a_graph_captures_a_whole_step(torch, cube, backend):
    (world, bodies), (twin, _) = crowd(cube, backend), crowd(cube, "cpu")
    sensors, poses = any_poses(2, 50), torch.zeros(50, 7, 7, device="cuda")
    sent = [torch.from_numpy(array).cuda() for array in (sensors, LIDAR)]
    step, look = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(step):
        world.set_poses(bodies, poses)
        stepped = world.scan(*sent, ignore_body=1)
    with torch.cuda.graph(look):
        seen = world.scan(*sent)
        with pytest.raises(ValueError, match="flags in host memory"):
            world.set_visible(bodies, False)
    for seed in range(3):
        poses.copy_(torch.from_numpy(any_poses(seed, 50, 7)))
        twin.set_poses(bodies, any_poses(seed, 50, 7))
        torch.cuda._sleep(DELAY_CYCLES)
        step.replay()
        # A query from the host comes after the graph, though nothing has waited for that.
        assert_array_equal(world.scan(sensors, LIDAR).t, twin.scan(sensors, LIDAR).t)
        assert_array_equal(stepped.t.cpu().numpy(), twin.scan(sensors, LIDAR, ignore_body=1).t)
    for own in (world, twin):
        own.set_poses(bodies, any_poses(9, 50, 7))
    before = twin.scan(sensors, LIDAR).t
    for own in (world, twin):
        own.remove(bodies[0])
    look.replay()
    assert_array_equal(seen.t.cpu().numpy(), before)
    step.replay()
    assert_array_equal(world.scan(*sent).t.cpu().numpy(), twin.scan(sensors, LIDAR).t)


def test_a_worlds_calls_take_their_turns_on_any_streams(torch, cube):
    (world, bodies), (twin, _) = crowd(cube, "cuda"), crowd(cube, "cpu")
    sensors, streams = any_poses(2, 50), [torch.cuda.Stream() for _ in range(2)]
    sent = [
        torch.from_numpy(array).cuda() for array in (sensors, LIDAR, any_poses(0, 50, 7), any_poses(1, 50, 7))
    ]
    torch.cuda.synchronize()
    scans = []
    for poses in sent[2:]:
        with torch.cuda.stream(streams[0]):
            world.set_poses(bodies, poses)
        with torch.cuda.stream(streams[1]):
            torch.cuda._sleep(DELAY_CYCLES)
            scans.append(world.scan(*sent[:2]))
    torch.cuda.synchronize()
    for seed, scan in enumerate(scans):
        twin.set_poses(bodies, any_poses(seed, 50, 7))
        assert_array_equal(scan.t.cpu().numpy(), twin.scan(sensors, LIDAR).t)
