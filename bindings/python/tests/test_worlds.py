"""Worlds and scans, of host arrays."""

import json
import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import raykiln

ABOVE, DOWN = [0.5, 20, 0.25], [0, -1, 0]
PLUMB = raykiln.Pattern.height_grid(1, 1, 1)


def raised(*heights):
    """Poses of seven numbers, of the heights' shape."""
    heights = np.squeeze(heights, 0) if len(heights) == 1 else np.array(heights)
    return np.array([0, 0, 0, 0, 0, 0, 1.0]) + np.multiply.outer(heights, np.eye(7)[1])


def test_bodies_are_added_moved_hidden_and_removed(cube, backend):
    world = raykiln.World(backend=backend)
    assert (world.backend, world.environments, world.closest_hits(ABOVE, DOWN).body) == (
        backend,
        1,
        -1,
    )
    ground, crate = world.add(cube), world.add(cube, raised(5))
    wheel = world.add(cube, raised(10), part_of=crate)

    def seen(**options):
        hits = world.all_hits(ABOVE, DOWN, fields=("t", "body"), **options)
        return list(zip(hits.body[::2].tolist(), hits.t[::2].tolist(), strict=True))

    assert seen() == [(2, 9), (1, 14), (0, 19)]
    assert (seen(ignore_body=crate), seen(ignore_body=wheel)) == ([(0, 19)], [(1, 14), (0, 19)])
    world.set_poses([wheel, ground], raised(-3, 8))
    world.set_visible(crate, False)
    assert seen() == [(0, 11), (2, 22)]
    world.set_visible([crate], [True])
    world.remove(ground)
    assert (seen(), world.bodies, world.add(cube)) == ([(1, 14), (2, 22)], [1, 2], 3)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_each_form_of_pose_places_alike(cube, backend, dtype):
    # A quarter turn about +Z, and a step along +X.
    matrix, half = np.array([[0, -1, 0, 3], [1, 0, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], dtype), 0.5**0.5
    forms = [(matrix, False), (matrix[:3], False), (np.asfortranarray(matrix), False)]
    forms += [
        (np.array([3, 0, 0, 0, 0, 2, 2], dtype), False),
        (np.array([3, 0, 0, half, 0, 0, half], dtype), True),
    ]
    world, tracer = raykiln.World(backend=backend), raykiln.Tracer(cube, backend)
    body = world.add(cube)
    for pose, scalar_first in forms:
        world.set_poses([body], pose, scalar_first=scalar_first)
        hits = world.closest_hits([3.5, 5, 0.25], DOWN, fields=("triangle", "position", "normal"))
        assert hits.triangle == tracer.closest_hits([5, -0.5, 0.25], [-1, 0, 0]).triangle
        assert_allclose([hits.position, hits.normal], [[3.5, 1, 0.25], [0, 1, 0]], atol=1e-6)
        scan = tracer.scan(
            pose, np.float32([[0, 1, 0], [1, 0, 0]]), scalar_first=scalar_first, fields="position"
        )
        assert scan.position.dtype == dtype
        assert_allclose(scan.position, [[1, 0, 0], [np.nan] * 3], atol=1e-6)


def test_environments_have_their_own_poses_and_scans(cube, backend, monkeypatch):
    monkeypatch.setattr("raykiln._world.BATCH_RAYS", {"few": 0, "cpu": 5, "gpu": 5})
    world = raykiln.World(3, backend)
    ground, crate = world.add(cube, shared=True), world.add(cube, raised(2, 4, 6))
    assert_array_equal(world.closest_hits(ABOVE, DOWN, environment=[2, 0, 1]).t, [13, 17, 15])
    world.set_visible([crate], [[True], [False], [True]])
    rays = np.float32([[*ABOVE, *DOWN, 0, 99]] * 3)
    assert_array_equal(world.count_hits(rays, environment=np.uint8([0, 1, 2])), [4, 2, 4])
    assert_array_equal(world.visible([0, 20, 0], [0, 1, 0], environment=range(3)), [False, True, False])

    sensors, grid = raised([[10, 20]] * 3), raykiln.Pattern.height_grid(4, 3, 0.1)
    heights = world.scan(sensors, grid).t
    assert heights.shape == (3, 2, 3, 4)
    assert_array_equal(
        heights, np.broadcast_to(np.reshape([7, 17, 9, 19, 3, 13], (3, 2, 1, 1)), heights.shape)
    )
    own = world.scan(sensors, *grid, ignore_body=[[crate], [ground], [-1]], tmax=15, fields=("t", "body"))
    assert_array_equal(own.body[..., 2, 3], [[ground, -1], [-1, -1], [crate, crate]])
    assert_array_equal(world.scan(sensors[:1, 0], *PLUMB).t.ravel(), [7, 9, 3])

    views = [
        world.sight([0, 4, 0], 1, elevation=-90, environment=index, ignore_body=body)
        for index, body in [(0, -1), (0, crate), (1, None)]
    ]
    assert [view.distance[0] for view in views] == [1, 3, 3]
    world.set_visible([ground, crate], np.zeros((3, 2), bool))
    assert not world.occluded(ABOVE, DOWN, environment=range(3)).any()


def test_tiles_with_other_origins_meet_at_the_identity(backend, tmp_path, write_triangle):
    site, world = np.array([4e6, 0, -6e6]), raykiln.World(backend=backend)
    for step, origin in enumerate(["center", tuple(site + 100)]):
        write_triangle(scene := tmp_path / f"{step}.gltf", "corners.bin")
        document = json.loads(scene.read_text())
        document["nodes"][0]["translation"] = (site + (step, 0, 0)).tolist()
        scene.write_text(json.dumps(document))
        world.add(raykiln.bake(scene, origin=origin, backend="cpu"))
    # The first ends where the second begins.
    points = site + np.array([[0.9998, 2, 0.0001], [1.0001, 2, 0.0001], [2.0001, 2, 0.0001]])
    hits = world.closest_hits(points, DOWN, fields=("body", "position"))
    assert_array_equal(hits.body, [0, 1, -1])
    assert_allclose(
        (hits.position - site)[:2], [[0.9998, 1e-4, 1e-4], [1.0001, 0.9998, 1e-4]], rtol=0, atol=1e-6
    )


def test_filters_are_a_bodys_own_or_the_worlds(cube, kiln, on_cpu, backend):
    world = raykiln.World(backend=backend)
    world.add(cube, raised(-50), filter=on_cpu.filter(cull="front"))
    world.add(kiln)
    no_yard = world.filter(ignore_nodes=[node.name for node in kiln.nodes() if node.parent is None])
    world.prepare(no_yard)
    assert_array_equal(world.all_hits(ABOVE, DOWN, filter=no_yard).t, [71])
    with pytest.raises(ValueError, match=r"no bundle of the world.*cobbles"):
        world.filter(ignore_nodes="cobles")
    with pytest.raises(ValueError, match="another bundle"):
        world.add(kiln, filter=on_cpu.filter())


def test_a_broken_pose_is_counted(cube, backend):
    world, moved = raykiln.World(2, backend), np.eye(4) + np.eye(4, k=3)
    bodies = [world.add(cube) for _ in range(2)]
    world.set_poses(bodies, [[moved.T, np.eye(4)], [np.diag([1, 0, 1, 1]), np.full((4, 4), np.nan)]])
    assert world.broken_poses == 3
    assert_array_equal(world.count_hits(ABOVE, DOWN, environment=[0, 1]), [2, 0])
    with pytest.warns(raykiln.InvalidRayWarning) as caught:
        assert world.scan([raised(9), np.zeros(7)], *PLUMB).invalid_rays == 1
    assert caught[0].filename == __file__


def test_each_mistake_is_named(cube, on_cpu):
    world = raykiln.World(4, "cpu")
    ground, crate = world.add(cube, shared=True), world.add(cube)
    mistakes = [
        (lambda: raykiln.World(0), "not 0"),
        (lambda: world.add(cube, np.eye(3)), r"not \(3, 3\)"),
        (lambda: world.add(cube, raised(1, 2)), r"4 environments.*\(2,\)"),
        (lambda: world.add(cube, raised(1, 2, 3, 4), shared=True), "takes one pose"),
        (lambda: world.add(cube, part_of=5), "no body 5"),
        (lambda: world.remove(9), "no body 9"),
        (lambda: world.set_poses([crate], raised(1, 2, 3, 4)), r"\(4,\) do not broadcast.*\(4, 1\)"),
        (lambda: world.set_poses(ground, raised(1, 2, 3, 4)), "body 0 is shared"),
        (lambda: world.set_poses([-1], raised(1)), "no body -1"),
        (lambda: world.set_poses([2**32 + 1], raised(1)), "no body 4294967297"),
        (lambda: world.set_poses([crate], np.eye(4), scalar_first=True), "are matrices"),
        (lambda: world.set_visible([crate, crate], True), "listed twice"),
        (lambda: world.occluded(ABOVE, DOWN), "has 4 environments"),
        (lambda: world.occluded(ABOVE, DOWN, environment=[0, 4]), "no environment 4"),
        (lambda: world.occluded(ABOVE, DOWN, environment=0, ignore_body=2), "no body 2"),
        (lambda: world.occluded([ABOVE] * 3, DOWN, environment=[0, 1]), r"environment \(2,\)"),
        (lambda: world.scan(raised(1, 2), *PLUMB), r"4 environments.*\(2,\)"),
        (lambda: on_cpu.scan(raised(1), [1, 0]), r"directions must have the shape"),
        (lambda: on_cpu.occluded(ABOVE, DOWN, ignore_body=0), "only a world"),
        (lambda: raykiln.Pattern.lidar([100], 8), "not 100"),
    ]
    for mistake, words in mistakes:
        with pytest.raises(ValueError, match=words):
            mistake()
    for mistake in [
        lambda: world.add("cube.glb"),
        lambda: world.occluded(ABOVE, DOWN, environment=0.5),
        lambda: world.set_visible([crate], 0.5),
        lambda: world.set_poses([True], raised(1)),
        lambda: on_cpu.scan(raised(1), None),
        lambda: pickle.dumps(world),
    ]:
        with pytest.raises(TypeError):
            mistake()
    world.set_poses([], np.zeros((0, 7)))
    assert (world.bodies, world.add(cube)) == ([ground, crate], 2)


def test_a_query_of_many_batches_sees_no_change_between_them(cube, monkeypatch):
    monkeypatch.setattr("raykiln._world.BATCH_RAYS", {"few": 0, "cpu": 10, "gpu": 10})
    world, is_over = raykiln.World(backend="cpu"), threading.Event()
    body = world.add(cube)

    def move():
        while not is_over.wait(1e-4):
            world.set_poses(body, raised(np.random.default_rng().random()))

    mover = threading.Thread(target=move)
    mover.start()
    try:
        assert all(np.ptp(world.closest_hits([ABOVE] * 300, DOWN).t) == 0 for _ in range(30))
        assert all(np.ptp(world.sight([ABOVE] * 300, 1, elevation=-90).distance) == 0 for _ in range(30))
    finally:
        is_over.set()
        mover.join()


def test_the_ready_patterns_measure_distance_depth_and_height(tracer):
    inside = [0.5, 0, 0, 0, 0, 0, 1]
    assert_allclose(
        tracer.scan(inside, *raykiln.Pattern.lidar([0, 90], 4)).t, [[0.5, 1, 1.5, 1], [1] * 4], rtol=1e-5
    )
    assert_allclose(
        tracer.scan(inside, *raykiln.Pattern.pinhole(4, 3, 60)).t, np.full((3, 4), 0.5), rtol=1e-5
    )
    grid = raykiln.Pattern.height_grid(1, 3, 1.0, up=(0, 0, 1))
    assert_allclose(tracer.scan([0.5, 0, 4, 0, 0, 0, 1], *grid).t, [[np.inf], [3], [3]], rtol=1e-5)


def cloth():
    """Two unit squares side by side, which share no vertex."""
    square, faces = np.array([[0, 0, 0], [0, 0, 1], [1, 0, 0], [1, 0, 1]], "f4"), [[0, 1, 2], [3, 2, 1]]
    return [(square, faces), (square + (1, 0, 0), faces)]


@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_a_deformable_body_takes_its_meshes_vertices_in_their_order(backend, dtype):
    meshes, world = cloth(), raykiln.World(2, backend)
    bundle = raykiln.bake(meshes, deformable=True, backend="cpu")
    assert (bundle.deformable, raykiln.bake(meshes, backend="cpu").deformable) == (True, False)
    assert_array_equal(rest := bundle.vertices(), np.vstack([vertices for vertices, _ in meshes]))
    body, _ = world.add(bundle, raised(0, 10)), world.add(bundle, raised(-5))

    def depths():
        return world.closest_hits([ABOVE, [1.5, 20, 0.5]], DOWN, environment=[[0], [1]]).t.tolist()

    # Every other row of a wider array.
    wide = np.repeat(rest + np.outer([2] * 4 + [3] * 4, [0, 1, 0]), 2, axis=0).astype(dtype)
    world.set_vertices(body, wide[::2])
    assert depths() == [[18, 17], [8, 7]]
    world.set_vertices(body, np.broadcast_to(wide[0], (8, 3)))
    assert depths() == [[25, 25], [25, 25]]


def test_wrong_vertices_are_named(cube):
    world, bundle = raykiln.World(2, "cpu"), raykiln.bake(cloth(), deformable=True, backend="cpu")
    rigid, soft = world.add(cube), world.add(bundle)
    for body, shape, words in [
        (rigid, (8, 3), "body 0 is rigid"),
        (soft, (7, 3), "body 1 has 8 vertices, and was given 7"),
        (soft, (0, 3), "was given 0"),
        (soft, (8, 2), r"shape \(\.\.\., 3\)"),
        (soft, (2, 8, 3), "the same in all environments"),
        (5, (8, 3), "no body 5"),
    ]:
        with pytest.raises(ValueError, match=words):
            world.set_vertices(body, np.zeros(shape))
    with pytest.raises(ValueError, match="needs the cuda or the optix"):
        world.launch("pinhole", 1)


def test_a_view_names_its_body(cube, backend):
    world = raykiln.World(backend=backend)
    for x in 5, -5:
        world.add(cube, [x, 0, 0, 0, 0, 0, 1])
    assert world.sight([0, 0, 0], 4).body.tolist() == [0, -1, 1, -1]
    assert raykiln.Tracer(cube, backend).sight([0, 0, 0], 4).body is None


def test_a_lidar_has_the_commands_rings_and_takes_no_count_for_an_elevation():
    usual = raykiln.Pattern.lidar(np.linspace(-15, 15, 16), 1024)
    assert np.array_equal(raykiln.Pattern.lidar().directions, usual.directions)
    with pytest.raises(ValueError, match="not a count"):
        raykiln.Pattern.lidar(16)
