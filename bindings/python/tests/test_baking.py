"""Baking, bundles and the cache."""

import pickle
from datetime import timedelta

import numpy as np
import pytest

import raykiln

VERTICES, TRIANGLES = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0]], float), np.array([[0, 1, 2]])
MESH = (VERTICES, TRIANGLES)


def lowered(depth):
    matrix = np.eye(4)
    matrix[2, 3] = -depth
    return matrix


def test_arrays_are_placed_by_their_instances():
    bundle = raykiln.bake([MESH, (VERTICES * 4, TRIANGLES)], [(1, lowered(3)), (0, lowered(2)[:3])])
    hits = raykiln.Tracer(bundle, "cpu").closest_hits([[0.25, 0.5, 1], [2, 1, 1]], [0, 0, -1])
    assert (hits.t.tolist(), hits.instance.tolist(), hits.u.tolist()) == ([3, 4], [1, 0], [0.25, 0.5])
    assert (bundle.triangles, bundle.instances, bundle.bounds.tolist()) == (2, 2, [[0, 0, -3], [4, 4, -2]])
    assert bundle.gltf_ids(hits)["node"].tolist() == [-1, -1]


def test_arrays_are_keyed_by_their_content():
    same = (np.asfortranarray(VERTICES, np.float32), TRIANGLES.astype(np.uint8))
    assert raykiln.bake([MESH]) == raykiln.bake([same], [(0, np.eye(4))])
    assert raykiln.bake([MESH]) != raykiln.bake([(VERTICES * 2, TRIANGLES)])


def test_float64_vertices_rays_and_observers_keep_their_precision_far_from_zero():
    site = np.array([5e5, 5e6, 0])
    wall = np.array([[0, 0.24, 0], [3000, 0.24, 0], [3000, 0.24, 30], [0, 0.24, 30]])
    quad = [[0, 1, 2], [0, 2, 3]]
    tracer = raykiln.Tracer(raykiln.bake([(wall + site, quad), (wall, quad)]), "cpu")
    eyes = np.array([site, 0 * site]) + (5, -2.24, 1)
    assert tracer.closest_hits(eyes, [0, 1, 0]).t == pytest.approx([2.48, 2.48], abs=1e-4)
    assert tracer.occluded(eyes[0].tolist(), [0, 1, 0], tmax=[2.4799, 2.4801]).tolist() == [False, True]
    assert tracer.sight(eyes, 4, up=(0, 0, 1)).distance[:, 1] == pytest.approx([2.48, 2.48], abs=1e-4)


def test_what_float32_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="too wide for f32"):
        raykiln.bake([(np.vstack([np.eye(3), np.eye(3) * 1.1 + 5e6]), [[0, 1, 2], [3, 4, 5]])])
    with pytest.raises(ValueError, match="1e34"):
        raykiln.bake([(VERTICES, TRIANGLES)], [(0, np.eye(4) * [1e300, 1, 1, 1])])


def test_an_empty_scene_is_missed():
    bundle = raykiln.bake([])
    assert bundle.bounds is None
    assert not raykiln.Tracer(bundle, "cpu").occluded([0, 0, 0], [1, 0, 0])


def test_the_origin_moves_to_zero(root):
    bundle = raykiln.bake(root / "fixtures/cube.glb", scene=0, origin=(0, 0, 10))
    assert bundle.origin.tolist() == [0, 0, 10]
    assert raykiln.Tracer(bundle, "cpu").closest_hits([0, 0, 0], [0, 0, -1]).t == 9


def test_a_file_reads_only_its_own_folder_or_the_root(tmp_path, monkeypatch, write_triangle):
    scene = tmp_path / "inner/scene.gltf"
    write_triangle(scene, "../data.bin")

    monkeypatch.delenv("RAYKILN_ROOT", raising=False)
    assert raykiln.bake(scene, root=tmp_path).triangles == 1
    with pytest.raises(raykiln.Error, match="leaves the scene's folder.*--root"):
        raykiln.bake(scene)
    monkeypatch.setenv("RAYKILN_ROOT", str(tmp_path))
    assert raykiln.bake(scene).triangles == 1
    with pytest.raises(ValueError, match="for a glTF file"):
        raykiln.bake([MESH], root=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ([[(VERTICES, [[0, 1, 3]])]], ValueError, "uses vertex 3"),
        ([[(VERTICES, [[0, 1, -1]])]], ValueError, "from 0 to"),
        ([[(VERTICES, [[0, 1, 2**32]])]], ValueError, "from 0 to"),
        ([[(VERTICES, [[0, 1, 1.5]])]], TypeError, "integers"),
        ([[(VERTICES[:, :2], TRIANGLES)]], ValueError, "vertices must have the shape"),
        ([MESH], TypeError, "a list of pairs"),
        ([[MESH], [(1, np.eye(4))]], ValueError, "a mesh that the scene does not have"),
        ([[MESH], [(0, lowered(1).T)]], ValueError, "last row"),
        ([[MESH], [(0, lowered(np.nan))]], ValueError, "finite"),
        (["absent.glb"], raykiln.Error, "absent.glb"),
    ],
)
def test_a_mistake_is_explained(arguments, error, words):
    with pytest.raises(error, match=words):
        raykiln.bake(*arguments)


def test_an_exported_bundle_opens_and_a_damaged_one_is_refused(cube, tmp_path):
    cube.export(tmp_path / "cube.rkb")
    assert raykiln.Bundle(tmp_path / "cube.rkb") == cube
    (tmp_path / "cut.rkb").write_bytes((tmp_path / "cube.rkb").read_bytes()[:100])
    with pytest.raises(raykiln.Error, match="cut.rkb"):
        raykiln.Bundle(tmp_path / "cut.rkb")


def test_the_cache_lists_finds_and_evicts(root, tmp_path):
    cache, source = raykiln.Cache(tmp_path), root / "fixtures/cube.glb"
    cube, triangle = raykiln.bake(source, cache=cache), raykiln.bake([MESH], cache=cache)
    listed = {entry.key: (entry.path, entry.source) for entry in cache.entries()}
    assert listed == {cube.key: (cube.path, source), triangle.key: (triangle.path, None)}
    assert cache.get(cube.key[:12]) == cube

    assert cache.evict(older_than=timedelta(days=1), max_size=10**9) == []
    assert sorted(cache.evict(all=True, dry_run=True)) == sorted(listed)
    assert cache.evict(cube.key[:12]) == [cube.key]
    assert cache.evict(max_size=0) == [triangle.key]
    assert cache.entries() == []
    assert raykiln.Tracer(cube, "cpu").occluded([0, 0, 0], [1, 0, 0])
    with pytest.raises(raykiln.Error, match="no entry"):
        cache.get(cube.key)


def test_a_list_of_files_is_merged_and_nodes_are_selected(root):
    cube, kiln = root / "fixtures/cube.glb", root / "fixtures/kiln.glb"
    alone, merged = raykiln.bake(kiln), raykiln.bake([cube, str(kiln)])
    assert (merged.triangles, merged.instances) == (alone.triangles + 12, alone.instances + 1)
    assert raykiln.bake([cube, kiln], nodes=0).triangles == 12
    assert raykiln.bake([cube, kiln], ignore_nodes=[0]).triangles == alone.triangles
    with pytest.raises(ValueError, match="no node matches"):
        raykiln.bake(cube, nodes="sphere")
    with pytest.raises(ValueError, match="nodes is empty"):
        raykiln.bake(cube, nodes=[])
    with pytest.raises(ValueError, match="only scene files are merged"):
        raykiln.bake([cube, alone.path])


def test_a_flattened_bundle_keeps_its_instances():
    bundle = raykiln.bake([MESH], [(0, lowered(1)), (0, lowered(2))], flatten=True)
    hits = raykiln.Tracer(bundle, "cpu").all_hits([[0.25, 0.25, 0]], [[0, 0, -1]])
    assert (hits.t.tolist(), hits.instance.tolist()) == ([1, 2], [0, 1])


def test_a_bake_with_no_cache_leaves_nothing_on_disk(root, tmp_path, monkeypatch):
    for variable in ("RAYKILN_CACHE_DIR", "RAYKILN_REMOTE", "TMPDIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    bundle = raykiln.bake(root / "fixtures/kiln.glb", cache=False)
    assert raykiln.Tracer(bundle, "cpu").occluded([[0, 20, 0]], [[0, -1, 0]]).all()
    assert (bundle.path, list(tmp_path.iterdir())) == (None, [])
    with pytest.raises(TypeError, match="cache=False"):
        pickle.dumps(bundle)
    bundle.export(tmp_path / "kiln.rkb")
    assert raykiln.Bundle(tmp_path / "kiln.rkb") == raykiln.bake(root / "fixtures/kiln.glb", remote="")


def test_superseded_bakes_are_listed_and_evicted(root, tmp_path):
    cache, scene = raykiln.Cache(tmp_path / "cache"), tmp_path / "scene.glb"
    keys = []
    for name in ("cube.glb", "kiln.glb"):
        scene.write_bytes((root / "fixtures" / name).read_bytes())
        keys.append(raykiln.bake(scene, cache=cache).key)
    assert {it.key: it.superseded for it in cache.entries()} == {keys[0]: True, keys[1]: False}
    assert cache.evict(superseded=True) == keys[:1]


def test_a_bake_reports_what_it_built_and_why(tmp_path, write_triangle):
    write_triangle(scene := tmp_path / "scene.gltf", "data.bin")
    first, again = (raykiln.bake(scene, cache=tmp_path / "cache").report for _ in range(2))
    assert (first.cache, again.cache, again.reasons, again.reused_mesh_count) == ("miss", "hit", [], 1)
    (2 * np.eye(3, dtype="<f4")).tofile(tmp_path / "data.bin")
    edited = raykiln.bake(scene, cache=tmp_path / "cache")
    built = [raykiln.BuiltMesh(0, "", 1, "edited")]
    assert edited.report == raykiln.BakeReport("miss", ["file data.bin changed"], 1, built, 0)
    assert raykiln.Bundle(edited.path).report is None
    with pytest.raises(ValueError, match="is a folder"):
        raykiln.bake(tmp_path)


def test_a_pin_names_a_bundle_and_keeps_it(root, tmp_path):
    cache = raykiln.Cache(tmp_path)
    cache.pin("cube", cube := raykiln.bake(root / "fixtures/cube.glb", cache=cache))
    assert (cache.evict(all=True, stale=True), cache.get("cube")) == ([], cube)
    cache.unpin("cube")
    assert cache.evict(all=True) == [cube.key]
