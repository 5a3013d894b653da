"""Known answers on the cube from -1 to 1."""

import numpy as np
import pytest
from numpy import inf, nan
from numpy.testing import assert_allclose, assert_array_equal

import raykiln

RAYS = np.array(
    [
        [0.5, 0.25, 5, 0, 0, -1, 0, inf],
        [0.5, 0.25, 0, 2, 0, 0, 0, inf],
        [0.5, 0.25, 5, 0, 0, -1, 5, inf],
        [0.5, 0.25, 5, 0, 0, -1, 0, 3],
        [0.5, 0.25, 5, 0, 0, 1, 0, inf],
        [1.5, 0.25, 5, 0, 0, -1, 0, inf],
    ],
    np.float32,
)
ENDLESS = np.broadcast_to(RAYS[0, :3], (1 << 50, 3))
T = np.array([4, 0.25, 6, inf, inf, inf])


def test_hits_have_their_known_answers(tracer, cube):
    hits = tracer.closest_hits(RAYS, normals=True)
    assert_allclose(hits.t, T, rtol=1e-6)
    assert_allclose([hits.u[0], hits.v[0]], [0.125, 0.625], atol=1e-6)
    assert hits.instance.tolist() == [0, 0, 0, -1, -1, -1]
    assert hits.triangle.tolist() == [10, 2, 9, -1, -1, -1]
    assert_allclose(hits.normal[:4], [[0, 0, 1], [1, 0, 0], [0, 0, -1], [0, 0, 0]], atol=1e-6)
    assert cube.gltf_ids(hits)[[0, 3]].tolist() == [(0, 0, 0, 0, 10), (-1,) * 5]
    assert tracer.closest_hits(RAYS).normal is None


def test_occlusion_has_its_known_answers(tracer):
    flags = tracer.occluded(RAYS)
    assert flags.dtype == bool
    assert_array_equal(flags, np.isfinite(T))


def test_crossings_have_their_known_answers(tracer):
    assert_array_equal(tracer.count_hits(RAYS), np.int32([2, 1, 1, 0, 0, 0]), strict=True)
    first = tracer.first_hits(RAYS, count=3)
    assert first.t[:4].tolist() == [[4, 6, inf], [0.25, inf, inf], [6, inf, inf], [inf] * 3]
    assert first.triangle[0].tolist() == [10, 9, -1]
    every = tracer.all_hits(RAYS)
    assert (every.t.tolist(), every.triangle.tolist()) == ([4, 6, 0.25, 6], [10, 9, 2, 9])
    assert_array_equal(every.ray, np.int64([0, 0, 1, 2]), strict=True)
    assert_array_equal(every.splits, np.int64([0, 2, 3, 4, 4, 4, 4]), strict=True)


def test_points_on_surfaces_see_each_other_unless_something_is_between(tracer):
    faces, eyes = np.float32([[0.3, 0.1, 1], [0.3, 0.1, -1]]), [[0, 0, 5], [1, 0.2, 0.3], [0.3, 0.1, 1]]
    assert tracer.visible(faces[:, None], eyes).tolist() == [[True, True, True], [False, True, True]]


def test_every_query_counts_invalid_rays_and_warns_its_caller(tracer):
    origins, down = np.float32([[0, 0, 5], [nan, 0, 5], [0, inf, 5]]), [0, 0, -1]
    for count_invalid in (
        lambda: tracer.closest_hits(origins, down).invalid_rays,
        lambda: tracer.closest_hits(origins[0], [down, [0, 0, 0], down], tmax=[1, 1, -1]).invalid_rays,
        lambda: tracer.first_hits(origins, down, count=3).invalid_rays,
        lambda: tracer.all_hits(origins, down).invalid_rays,
        lambda: tracer.occluded(origins, down, return_invalid=True)[1],
        lambda: tracer.count_hits(origins, down, return_invalid=True)[1],
        lambda: tracer.visible(origins, [0, 0, 9], return_invalid=True)[1],
        lambda: tracer.sight(origins[:2], 2).invalid_rays,
    ):
        with pytest.warns(raykiln.InvalidRayWarning, match="this call has 2") as caught:
            assert count_invalid() == 2
        assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(raykiln.InvalidRayWarning):
        assert tracer.occluded(origins, down).tolist() == [True, False, False]
    with pytest.warns(raykiln.InvalidRayWarning):
        assert tracer.visible(origins, [0, 0, 9]).tolist() == [True, False, False]
    assert tracer.closest_hits(RAYS).invalid_rays == 0


def test_sight_has_its_known_answers(tracer):
    views = tracer.sight([[0.5, 0, 0.25], [5, 0.5, 0.25]], 4, height=0.125)
    assert_allclose(views.distance, [[0.5, 1.25, 1.5, 0.75], [inf, inf, 4, inf]], rtol=1e-6)
    assert views.instance[1].tolist() == [-1, -1, 0, -1]
    assert views.azimuth.tolist() == [0, 90, 180, 270]
    assert_allclose(tracer.sight([0.5, 0, 0.25], 1, elevation=90, up=(0, 0, 1)).distance, [0.75], rtol=1e-6)
    assert_allclose(tracer.sight([0.5, 0, 0.25], 2, range=1).distance, [0.5, inf], rtol=1e-6)
    assert_allclose(tracer.sight([0, 0, 0], 2, elevation=(-90, 90)).elevation, [-30, 30])


def misaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "change",
    [
        *(
            lambda rays, dtype=dtype: rays.astype(dtype)
            for dtype in (np.float16, float, np.longdouble, ">f4")
        ),
        np.asfortranarray,
        np.ndarray.tolist,
        misaligned,
        lambda rays: np.repeat(rays, 2, axis=0)[::2],
        lambda rays: np.broadcast_to(rays, rays.shape),
    ],
)
def test_any_type_and_order_is_taken(on_cpu, change):
    assert_array_equal(on_cpu.closest_hits(change(RAYS)).t, T)


@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (2, 3, 4)])
def test_results_have_the_leading_shape(on_cpu, cube, shape):
    rays = np.broadcast_to(RAYS[0, :6], (*shape, 6))
    hits = on_cpu.closest_hits(rays, normals=True)
    assert_array_equal(hits.t, np.full(shape, 4, np.float32), strict=True)
    assert hits.normal.shape == (*shape, 3)
    assert on_cpu.occluded(rays).shape == cube.gltf_ids(hits).shape == shape
    assert on_cpu.count_hits(rays).shape == on_cpu.visible(rays[..., :3], [0, 0, 0]).shape == shape
    assert on_cpu.first_hits(rays, count=4, fields="position").position.shape == (*shape, 4, 3)
    assert on_cpu.all_hits(rays).splits.tolist() == list(range(0, 2 * hits.t.size + 1, 2))
    assert on_cpu.sight(rays[..., :3], 5).distance.shape == (*shape, 5)


def test_origins_directions_and_limits_broadcast(on_cpu):
    hits = on_cpu.closest_hits([[[0, 0, 5]], [[0, 0, 3]]], [0, 0, -1], tmin=[0, 3, 5], tmax=5.5)
    assert hits.t.tolist() == [[4, 4, inf], [2, 4, inf]]


def test_a_long_sight_keeps_its_order(on_cpu, monkeypatch):
    monkeypatch.setitem(raykiln._tracer.BATCH_RAYS, "cpu", 7)
    observers = np.arange(2, 102)[:, None] * [1, 0, 0]
    assert_array_equal(on_cpu.sight(observers, 2).distance[:, 1], observers[:, 0] - 1)


class ForeignGpuArray:
    def __dlpack_device__(self):
        return 2, 0


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (
            lambda tracer: tracer.closest_hits(RAYS[:, :7]),
            ValueError,
            r"\(..., 6\) or \(..., 8\), not \(6, 7\)",
        ),
        (lambda tracer: tracer.closest_hits(RAYS, RAYS), ValueError, "origins must have the shape"),
        (lambda tracer: tracer.closest_hits(RAYS, tmax=1), ValueError, "their own tmin and tmax"),
        (lambda tracer: tracer.occluded(RAYS[:2, :3], RAYS[:3, :3]), ValueError, "broadcast"),
        (lambda tracer: tracer.occluded(RAYS.astype(complex)), TypeError, "real numbers"),
        (lambda tracer: tracer.occluded(ForeignGpuArray()), TypeError, "from_dlpack"),
        (
            lambda tracer: tracer.occluded(RAYS[:, :6], tmax=[1, 2]),
            ValueError,
            r"rays \(6, 6\) and tmax \(2,\)",
        ),
        (lambda tracer: tracer.occluded(None), TypeError, "rays must be real numbers"),
        (lambda tracer: tracer.visible(RAYS[:, :3], None), ValueError, "others must have the shape"),
        (lambda tracer: tracer.visible(RAYS, RAYS), ValueError, "points must have the shape"),
        (lambda tracer: tracer.first_hits(RAYS, count=0), ValueError, "at least one"),
        (lambda tracer: tracer.first_hits(RAYS, count=-1), ValueError, "count must be from"),
        (lambda tracer: tracer.first_hits(RAYS, count=2.0), TypeError, "count must be an integer"),
        (lambda tracer: tracer.occluded(ENDLESS[:, None], ENDLESS), ValueError, "more than 2"),
        (lambda tracer: tracer.all_hits(ENDLESS, [0, 0, 1]), MemoryError, "allocate"),
        (lambda tracer: tracer.sight([0, 0, 0], 0), ValueError, "at least one direction"),
        (lambda tracer: tracer.sight([0, 0, 0], 1, elevation=91), ValueError, "elevations"),
        (lambda tracer: tracer.launch("pinhole", 1), ValueError, "this is cpu"),
    ],
)
def test_a_mistake_is_explained(on_cpu, mistake, error, words):
    with pytest.raises(error, match=words):
        mistake(on_cpu)


def test_a_named_back_end_never_falls_back(cube):
    with pytest.raises(raykiln.Error, match="NVIDIA driver"):
        raykiln.Tracer(cube, "cuda", device=4096)
    with pytest.raises(ValueError, match="metal"):
        raykiln.Tracer(cube, "metal")
    fallen = raykiln.Tracer(cube, device=4096)
    assert fallen.backend == "cpu" and "NVIDIA driver" in fallen.notes[0]


def test_sight_takes_numpys_integers_and_an_axis_for_up(cube):
    tracer, observers = raykiln.Tracer(cube, "cpu"), np.full((200, 3), 0.25)
    expected = tracer.sight(observers, 360, up=(0, 0, -1)).distance
    assert np.array_equal(tracer.sight(observers, np.uint16(360), up="-Z").distance, expected)
    assert np.array_equal(raykiln.Pattern.lidar([0], 4, up="z").directions[0, 1], [0, 1, 0])
    with pytest.raises(ValueError, match="an axis"):
        tracer.sight(observers, 4, up="north")


def test_an_array_with_only_cudas_interface_is_not_copied_to_the_host(cube):
    class OnGpu:
        __cuda_array_interface__ = None

        def __array__(self, *_, **__):
            return np.zeros((1, 3))

    tracer = raykiln.Tracer(cube, "cpu")
    for ask in (lambda it: tracer.closest_hits(it, [0, 0, 1]), lambda it: tracer.sight(it, 4)):
        with pytest.raises(TypeError, match="on a GPU"):
            ask(OnGpu())
