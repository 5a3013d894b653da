import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import raykiln


def from_cube(points):
    beyond = np.abs(points) - 1
    return np.linalg.norm(np.maximum(beyond, 0), axis=-1) + np.minimum(beyond.max(axis=-1), 0)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_distances_and_signs_are_a_cubes(tracer, dtype):
    points = np.random.default_rng(20).uniform(-2, 2, (7, 50, 3)).astype(dtype)
    near, exact = tracer.closest_points(points), from_cube(points)
    assert list(vars(near)) == ["distance", "position", "u", "v", "instance", "triangle"]
    assert near.shape == (7, 50) and near.position.dtype == dtype
    assert_allclose(near.distance, np.abs(exact), atol=1e-6)
    assert_allclose(from_cube(near.position), 0, atol=1e-6)
    assert_allclose(tracer.signed_distance(points), exact, atol=1e-6)
    assert_allclose(tracer.winding_number(points), exact < 0, atol=1e-4)
    assert_array_equal(tracer.contains(points), exact < 0)
    assert tracer.signed_distance([0, 3, 0]) == 2


def test_fields_limits_and_filters(tracer):
    points = [[0, 3, 0], [0, 0.5, 0]]
    near = tracer.closest_points(
        points, max_distance=[1.5, 0.5], fields=("position", "normal", "node", "inside")
    )
    assert (near.node.tolist(), near.inside.tolist()) == ([-1, 0], [False, True])
    assert near[1].normal.tolist() == [0, 1, 0]
    assert tracer.signed_distance(points, max_distance=0.25).tolist() == [np.inf, -np.inf]
    assert not tracer.contains(points, filter=tracer.filter(ignore_instances=0)).any()
    with pytest.raises(AttributeError, match="ask for"):
        _ = near.distance
    with pytest.raises(ValueError, match="a nearest point has no field t"):
        tracer.closest_points(points, fields="t")
    with pytest.raises(ValueError, match=r"points must have the shape \(..., 3\)"):
        tracer.contains(np.zeros((4, 6)))
    with pytest.warns(raykiln.InvalidRayWarning, match="invalid points .* has 1") as warnings:
        assert tracer.signed_distance([[np.nan, 0, 0], [0, 0, 0]]).tolist() == [np.inf, -1]
    assert warnings[0].filename == __file__


def test_a_grid_has_the_answers_of_its_points(tracer_with, cube, backend):
    tracer = tracer_with(cube, backend, few=0, cpu=50, gpu=50)
    grid = raykiln.Grid((-2, -1.5, 0.25), (0.5, 0.25, 0.125), (9, 5, 11))
    points = np.array(grid.corner) + np.moveaxis(np.indices(grid.size), 0, -1) * grid.step
    assert_array_equal(tracer.signed_distance(grid), tracer.signed_distance(points))
    assert tracer.contains(raykiln.Grid([-1.5] * 3, 1, 4)).sum() == 8
    assert tracer.contains(raykiln.Grid([0] * 3, 1, (2, 0, 3))).shape == (2, 0, 3)
    with pytest.raises(ValueError, match="size must be one number or three"):
        tracer.contains(raykiln.Grid([0] * 3, 1, (2, 3)))


def test_a_world_names_the_nearest_body(cube, backend):
    world = raykiln.World(backend=backend)
    left, right = (world.add(cube, [x, 0, 0, 0, 0, 0, 1]) for x in (-3, 3))
    near = world.closest_points([[-1, 0, 0], [2.5, 0, 0]])
    assert (near.body.tolist(), near.distance.tolist()) == ([left, right], [1, 0.5])
    assert world.signed_distance([[2.5, 0, 0]] * 2, ignore_body=[-1, right]).tolist() == [-0.5, 4.5]


@pytest.mark.gpu
def test_points_and_grids_stay_on_the_gpu(library, cube, on_cpu):
    tracer, points = (
        raykiln.Tracer(cube, "cuda"),
        np.random.default_rng(1).uniform(-2, 2, (999, 3)).astype("f4"),
    )
    sent = library.send(points)
    assert_array_equal(library.fetch(tracer.signed_distance(sent)), on_cpu.signed_distance(points))
    for name, array in vars(tracer.closest_points(sent)).items():
        assert_array_equal(library.fetch(array), getattr(on_cpu.closest_points(points), name))
    found = tracer.signed_distance(raykiln.Grid(sent[0], 0.25, 6))
    assert_array_equal(library.fetch(found), on_cpu.signed_distance(raykiln.Grid(points[0], 0.25, 6)))
