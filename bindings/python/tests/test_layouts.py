"""Strides, broadcasting and batches: every way to give the same rays has the same answer."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import raykiln
from raykiln._libraries import HOST

BLOCK = np.random.default_rng(0).uniform(-1, 1, (4, 5, 6, 8)).astype(np.float32)
BLOCK[..., 6:] = 0, np.inf


def some_view(random, shape, last_axis):
    """Random numbers that broadcast to `shape`, with gaps, and perhaps reversed or transposed."""
    own = [length if random.random() < 0.6 else 1 for length in shape[random.integers(len(shape) + 1) :]]
    own += last_axis
    steps = random.choice([1, 1, 1, 1, 2, -1], len(own))
    whole = random.uniform(-1.5, 1.5, np.abs(steps) * own if own else ()).astype(random.choice(["f4", "f8"]))
    whole = whole.copy("F") if random.random() < 0.2 else whole
    return whole[(..., *(slice(None, None, step) for step in steps))]


@pytest.mark.parametrize("batch", [1, 7, 1000])
def test_any_layout_in_any_batches_answers_as_eight_columns_do(tracer_with, cube, on_cpu, backend, batch):
    tracer, random = tracer_with(cube, backend, few=0, cpu=batch, gpu=batch), np.random.default_rng(batch)
    for _ in range(100 if backend == "cpu" else 10):
        shape = random.integers(1, 5, random.integers(5)).tolist()
        origins, directions, tmin, tmax = (some_view(random, shape, last) for last in ([3], [3], [], []))
        tmin -= 1.5
        tmax += 1.5
        shape = np.broadcast_shapes(origins.shape[:-1], directions.shape[:-1], tmin.shape, tmax.shape)
        rays = np.empty((*shape, 8), origins.dtype)
        rays[..., :3], rays[..., 3:6], rays[..., 6], rays[..., 7] = origins, directions, tmin, tmax

        apart = {"directions": directions, "tmin": tmin, "tmax": tmax}
        for given, more in [(origins, apart), (rays[..., :6], {"tmin": tmin, "tmax": tmax}), (rays, {})]:
            hits, twin = tracer.all_hits(given, **more), on_cpu.all_hits(rays)
            for name in ("t", "ray", "splits"):
                assert_array_equal(getattr(hits, name), getattr(twin, name), strict=True)
            hits = tracer.first_hits(given, count=2, fields=("position", "ray"), **more)
            twin = on_cpu.first_hits(rays, count=2, fields=("position", "ray"))
            assert_array_equal(hits.position, twin.position, strict=True)
            assert_array_equal(hits.ray, twin.ray, strict=True)


def test_invalid_rays_are_counted_through_batches(tracer_with, cube):
    tracer, directions = tracer_with(cube, "cpu", cpu=7), np.tile([[0, 0, 1], [0, 0, 0]], (50, 1))
    for query in (tracer.closest_hits, tracer.all_hits):
        with pytest.warns(raykiln.InvalidRayWarning, match="has 50"):
            assert query([0, 0, 0], directions).invalid_rays == 50


@pytest.mark.parametrize(
    ("arguments", "limits", "copies"),
    [
        ([BLOCK], {}, []),
        ([BLOCK[:, :, ::2]], {}, []),
        ([BLOCK[..., :6]], {"tmax": np.ones(6)}, []),
        ([BLOCK[..., :3], BLOCK[..., 3:6]], {"tmin": np.float32(0), "tmax": np.ones((4, 1, 1), "f4")}, []),
        ([BLOCK[:, :, :1, :3], BLOCK[0, 0, :, 3:6].astype("f8")], {}, []),
        ([BLOCK[0, :, :1, :3], np.broadcast_to(BLOCK[0, 0, :, 3:6], (4, 5, 6, 3))], {}, []),
        ([BLOCK[:, :1, :, :3], BLOCK[0, :, :1, 3:6]], {}, [(4, 5, 6, 3)]),
        ([BLOCK[..., :3], BLOCK[0, ::-1, :1, 3:6]], {}, [(5, 1, 3)]),
        ([BLOCK[..., :3], BLOCK[0, 0, :, :6:2]], {}, [(6, 3)]),
        ([BLOCK[..., :3], np.ones(3, int)], {}, ["directions"]),
    ],
)
def test_only_an_array_that_is_no_series_is_copied(on_cpu, monkeypatch, arguments, limits, copies):
    made, floats, packed = [], HOST.floats, HOST.packed
    monkeypatch.setattr(HOST, "floats", lambda name, *rest: made.append(name) or floats(name, *rest))
    monkeypatch.setattr(HOST, "packed", lambda array, shape: made.append(shape) or packed(array, shape))
    assert on_cpu.occluded(*arguments, **limits).any()
    assert made == copies
