"""What rays pass through."""

import numpy as np
import pytest
from numpy import inf
from numpy.testing import assert_allclose, assert_array_equal

import raykiln

ORIGIN, DOWN = [0.5, 0.25, 5], [0, 0, -1]


def test_every_query_obeys_a_filter(tracer):
    backs = tracer.filter(cull="front")
    tracer.prepare(backs)
    assert tracer.closest_hits(ORIGIN, DOWN, filter=backs).t == pytest.approx(6)
    assert tracer.first_hits(ORIGIN, DOWN, count=2, filter=backs).t.tolist() == [6, inf]
    assert tracer.all_hits(ORIGIN, DOWN, filter=backs).t.tolist() == [6]
    assert tracer.count_hits(ORIGIN, DOWN, filter=backs) == 1
    assert tracer.occluded(ORIGIN, DOWN, tmax=[5, 7], filter=backs).tolist() == [False, True]
    assert tracer.visible(ORIGIN, [[0, 0, 0], [0, 0, -2]], filter=backs).tolist() == [True, False]
    assert_allclose(tracer.sight([5, 0.5, 0.25], 2, filter=backs).distance, [inf, 6], rtol=1e-6)
    assert tracer.closest_hits(ORIGIN, DOWN).t == pytest.approx(4)


@pytest.mark.parametrize(
    ("ignoring", "is_ignored"),
    [
        ({}, lambda hits: hits.instance < 0),
        ({"ignore_nodes": "CHEST*"}, lambda hits: np.isin(hits.instance, [2, 3])),
        ({"ignore_materials": ["iron"]}, lambda hits: hits.material == 1),
        (
            {"ignore_materials": 0, "ignore_instances": 1},
            lambda hits: (hits.material == 0) | (hits.instance == 1),
        ),
        ({"ignore_instances": np.array([0, 3])}, lambda hits: np.isin(hits.instance, [0, 3])),
    ],
)
def test_a_filter_takes_away_just_its_parts(sampler, backend, ignoring, is_ignored):
    tracer, samples = raykiln.Tracer(sampler, backend), sampler.sample_surface(2000)
    rays = samples.position + samples.normal, -samples.normal
    every = tracer.all_hits(*rays, fields=("t", "instance", "material"))
    kept = tracer.all_hits(*rays, filter=tracer.filter(**ignoring))
    assert is_ignored(every).any() == bool(ignoring)
    assert_array_equal(kept.t, every[~is_ignored(every)].t)
    assert_array_equal(kept.splits, every[~is_ignored(every)].splits)


def test_a_filter_serves_the_tracers_of_its_bundle_only(cube, kiln, on_cpu):
    nothing = on_cpu.filter(ignore_instances=[0])
    assert not raykiln.Tracer(cube, "cpu").occluded(ORIGIN, DOWN, filter=nothing)
    with pytest.raises(ValueError, match="another bundle"):
        raykiln.Tracer(kiln, "cpu").occluded(ORIGIN, DOWN, filter=nothing)
    with pytest.raises(TypeError, match="Filter"):
        on_cpu.occluded(ORIGIN, DOWN, filter="glass")


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"ignore_nodes": ["chets"]}, ValueError, 'nearest names are "chest'),
        ({"ignore_materials": "glass"}, ValueError, "wood"),
        ({"ignore_instances": [99]}, ValueError, "no instance #99"),
        ({"ignore_instances": [-1]}, ValueError, "ignore_instances must be from 0"),
        ({"ignore_instances": "balls"}, TypeError, "must be an integer, not str"),
        ({"cull": "both"}, ValueError, "single-sided-front"),
    ],
)
def test_a_mistake_is_explained(sampler, arguments, error, words):
    with pytest.raises(error, match=words):
        raykiln.Tracer(sampler, "cpu").filter(**arguments)
