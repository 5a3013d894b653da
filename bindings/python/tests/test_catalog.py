"""What a bundle gives back."""

import numpy as np
import pytest

import raykiln


def test_nodes_and_materials_are_listed(sampler):
    nodes = {node.name: node for node in sampler.nodes()}
    group = nodes["chests"]
    assert (group.parent, group.depth, group.instances, nodes["balls"].instances) == (None, 0, 0, 2)
    assert (nodes["mirrored chest"].parent, nodes["mirrored chest"].depth) == (group.index, 1)
    assert sampler.materials() == [raykiln.Material(0, "wood", True), raykiln.Material(1, "iron", True)]


def test_meshes_and_placements_bake_into_the_same_surface(sampler):
    placed = sampler.placements()
    again = raykiln.bake(sampler.meshes(), zip(placed.mesh, placed.transform, strict=True))
    assert np.allclose(again.sample_surface(500).position, sampler.sample_surface(500).position)
    assert (again.nodes(), again.materials(), set(again.placements().node)) == ([], [], {-1})


def test_the_triangles_are_exact():
    corners = np.random.default_rng(0).random((5, 3, 3), np.float32)
    [mesh] = raykiln.bake([(corners.reshape(-1, 3), np.arange(15).reshape(5, 3))]).meshes()
    assert np.array_equal(mesh.vertices[mesh.triangles], corners)


def test_a_ray_at_a_sample_finds_its_normal_and_ids(sampler):
    samples = sampler.sample_surface(500, nodes=["balls", "mirr*", "WÜRFEL"])
    origins = samples.position + 1e-3 * samples.normal
    hits = raykiln.Tracer(sampler, "cpu").closest_hits(origins, -samples.normal, normals=True)
    assert np.array_equal([hits.instance, hits.triangle], [samples.instance, samples.triangle])
    assert np.allclose(hits.normal, samples.normal, atol=1e-5) and np.allclose(hits.t, 1e-3, atol=1e-5)
    ids = sampler.gltf_ids(hits)
    assert all(np.array_equal(ids[name], getattr(samples, name)) for name in ids.dtype.names)


def test_a_selector_is_a_pattern_or_an_index_alone_or_among_others(sampler):
    chests = next(node.index for node in sampler.nodes() if node.name == "chests")
    first = sampler.sample_surface(100, nodes="Chests", materials=1)
    second = sampler.sample_surface(100, 0, np.array([chests]), ["iron", np.int64(1)])
    assert np.array_equal(first.position, second.position)
    assert (set(first.instance), set(first.material)) == ({2, 3}, {1})
    assert sampler.sample_surface(0).position.shape == (0, 3)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"count": -1}, ValueError, "count must be from 0"),
        ({"count": 1.5}, TypeError, "count must be an integer"),
        ({"count": 2**60}, ValueError, "do not fit in memory"),
        ({"seed": -1}, ValueError, "seed must be from 0"),
        ({"nodes": "chets"}, ValueError, 'nearest names are "chest'),
        ({"nodes": []}, ValueError, "nodes is empty"),
        ({"nodes": [True]}, TypeError, "must be an integer, not bool"),
        ({"materials": 2}, ValueError, "no material #2"),
        ({"nodes": "balls", "materials": "wood"}, ValueError, "nothing to sample"),
    ],
)
def test_a_mistake_is_explained(sampler, arguments, error, words):
    with pytest.raises(error, match=words):
        sampler.sample_surface(**{"count": 1} | arguments)


def test_a_bundle_of_the_first_release_is_sampled_but_has_no_hierarchy(root):
    old = raykiln.Bundle(root / "tests/golden/0.1/sampler.rkb")
    assert set(old.sample_surface(20, materials=0).material) == {0}
    with pytest.raises(raykiln.Error, match="bake it again"):
        old.nodes()
