"""Exports, bundles that are written over, and who may read the cache."""

import json
import shutil
import stat

import numpy as np
import pytest

import raykiln


def test_an_export_replaces_neither_a_scene_nor_its_buffer(tmp_path):
    scene, buffer = tmp_path / "scene.gltf", tmp_path / "vertices.rkb"
    np.eye(3, dtype=np.float32).tofile(buffer)
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": buffer.name, "byteLength": 36}],
    }
    scene.write_text(json.dumps(document))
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
