"""Fields, selections of hits, and spawning."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import raykiln

DOWN = [0, 0, -1]
# The third passes the cube by.
ORIGINS = np.float32([[0.5, 0.25, 5], [0.25, 0.5, 0], [3, 0, 5], [0, 0.5, 3]])
SURFACE = ("t", "position", "normal")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_fields_have_their_types_and_a_position_is_as_wide_as_the_origins(tracer, cube, dtype):
    ids = ("instance", "triangle", "body", "node", "mesh", "primitive", "primitive_triangle", "material")
    hits = tracer.closest_hits(ORIGINS.astype(dtype), np.float64(DOWN), fields=(*SURFACE, *ids))
    positions = np.array([[0.5, 0.25, 1], [0.25, 0.5, -1], [np.nan] * 3, [0, 0.5, 1]], dtype)
    assert_allclose(hits.position, positions, atol=1e-6, strict=True)
    assert {hits.t.dtype.name, hits.normal.dtype.name, hits.offset.dtype.name} == {"float32"}
    assert {(getattr(hits, name).dtype.name, getattr(hits, name)[2]) for name in ids} == {("int32", -1)}
    for name in cube.gltf_ids(hits).dtype.names:
        assert_array_equal(getattr(hits, name), cube.gltf_ids(hits)[name])


def test_a_field_that_was_not_asked_for_says_how_to_ask(on_cpu):
    hits = on_cpu.closest_hits(ORIGINS, DOWN, fields="t")
    assert list(vars(hits)) == ["t"]
    with pytest.raises(AttributeError, match=r"no normal; ask for fields=\('t', 'normal'\)"):
        _ = hits.normal
    with pytest.raises(AttributeError, match="no field 'distance'; these have t"):
        _ = hits.distance
    with pytest.raises(AttributeError, match="only the result of all_hits"):
        _ = hits.splits
    with pytest.raises(ValueError, match=r"fields=\('t', 'position', 'normal'\)"):
        hits.spawn(DOWN)
    assert list(vars(on_cpu.closest_hits(ORIGINS, DOWN, fields=["u", "u"], normals=True))) == ["u", "normal"]


@pytest.mark.parametrize(
    ("fields", "error", "words"),
    [
        (["normals"], ValueError, 'nearest names are "normal"'),
        (["count"], ValueError, "no field count"),
        ((), ValueError, "fields is empty"),
        ([["t"]], TypeError, "must be names"),
        (3, TypeError, "must be names"),
    ],
)
def test_a_wrong_field_is_explained(on_cpu, fields, error, words):
    with pytest.raises(error, match=words):
        on_cpu.closest_hits(ORIGINS, DOWN, fields=fields)


@pytest.mark.parametrize(
    "index", [3, -1, (0, 1), np.s_[1:], np.s_[..., 0], np.s_[..., None], [3, 0], np.eye(4, 3, dtype=bool)]
)
def test_an_index_applies_to_the_leading_axes_of_each_field(on_cpu, index):
    hits = on_cpu.first_hits(ORIGINS, DOWN, count=3, fields=SURFACE)
    taken = hits[index]
    assert taken.shape == hits.t[index].shape
    assert_array_equal(taken.t, hits.t[index])
    assert_array_equal(taken.normal[..., 2], hits.normal[..., 2][index])


def test_hits_are_a_sequence_that_pickles(on_cpu):
    hits = pickle.loads(pickle.dumps(on_cpu.closest_hits(ORIGINS, DOWN)))
    assert (len(hits), [hit.t for hit in hits], hits[0].normal) == (4, [4, 1, np.inf, 2], None)
    assert repr(hits[1]).startswith("Hits(t=")
    with pytest.raises(IndexError):
        hits[4]
    with pytest.raises(TypeError, match="single hit"):
        len(hits[0])
    with pytest.raises(TypeError, match="as in hits.t"):
        hits["t"]


def test_splits_follow_a_selection_that_keeps_the_order(on_cpu):
    hits = on_cpu.all_hits(ORIGINS, DOWN)
    assert hits.splits.tolist() == [0, 2, 3, 3, 5]
    assert_array_equal(hits[hits.t > 3].splits, np.int64([0, 2, 2, 2, 3]), strict=True)
    assert (hits[1:][:2].splits.tolist(), hits[:0].splits.tolist()) == ([0, 1, 2, 2, 2], [0] * 5)
    for unordered in (hits[::-1], hits[0]):
        with pytest.raises(AttributeError, match="no splits"):
            _ = unordered.splits


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_spawned_rays_miss_their_own_triangles(sampler, backend, dtype):
    tracer, samples = raykiln.Tracer(sampler, backend), sampler.sample_surface(300)
    origins = (samples.position + samples.normal).astype(dtype)
    hits = tracer.closest_hits(origins, -samples.normal, fields=(*SURFACE, "instance", "triangle"))
    hits, ways = hits[hits.instance >= 0][:, None], np.random.default_rng(1).normal(size=(20, 3))
    starts = hits.spawn(ways)
    assert (starts.shape, starts.dtype) == ((len(hits), 20, 3), dtype) and len(hits) > 250
    assert np.abs(starts - hits.position).max() < 1e-3
    again = tracer.closest_hits(starts, ways)
    assert not ((again.instance == hits.instance) & (again.triangle == hits.triangle)).any()


def test_spawn_steps_to_the_side_that_the_ray_leaves_by(on_cpu):
    hit = on_cpu.closest_hits(ORIGINS[0], DOWN, fields=SURFACE)
    assert hit.offset > 0
    assert hit.spawn([[0, 0, 1], [1, 0, 0], DOWN])[:, 2].tolist() == [*[1 + hit.offset] * 2, 1 - hit.offset]
    assert on_cpu.closest_hits(hit.spawn(DOWN), DOWN).t == pytest.approx(2, abs=1e-4)
    hits = on_cpu.closest_hits(ORIGINS, DOWN, fields=SURFACE)
    assert np.isnan(hits.spawn(DOWN)[:, 0]).tolist() == [False, False, True, False]
    with pytest.raises(ValueError, match=r"hits\[..., None\]"):
        hits.spawn(np.eye(3))
    with pytest.raises(ValueError, match="directions must have the shape"):
        hits.spawn([0, 1])
