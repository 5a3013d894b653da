"""Exports, bundles that are written over, and who may read the cache."""

import shutil
import stat

import pytest

import raykiln


def test_an_export_replaces_neither_a_scene_nor_its_buffer(tmp_path, write_triangle):
    scene, buffer = tmp_path / "scene.gltf", tmp_path / "vertices.rkb"
    write_triangle(scene, buffer.name)
    bundle = raykiln.bake(scene, backend="cpu")
    for path, words in [(scene, "is not a bundle"), (buffer, "is an input")]:
        before = path.read_bytes()
        with pytest.raises(raykiln.Error, match=words):
            bundle.export(path)
        assert path.read_bytes() == before


def test_a_bundle_that_is_written_over_fails_its_queries(cube, kiln, tmp_path):
    cube.export(tmp_path / "used.rkb")
    kiln.export(tmp_path / "other.rkb")
    tracer = raykiln.Tracer(raykiln.Bundle(tmp_path / "used.rkb"), "cpu")
    assert tracer.occluded([0, 0, 0], [1, 0, 0])
    shutil.copyfile(tmp_path / "other.rkb", tmp_path / "used.rkb")
    with pytest.raises(raykiln.Error, match="used.rkb: it changed while in use"):
        tracer.occluded([0, 0, 0], [1, 0, 0])


def test_the_default_cache_is_private(root, tmp_path, monkeypatch):
    monkeypatch.delenv("RAYKILN_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    raykiln.bake(root / "fixtures/cube.glb", backend="cpu")
    folder = raykiln.Cache().folder
    assert folder.is_relative_to(tmp_path) and stat.S_IMODE(folder.stat().st_mode) == 0o700
