"""The command's options, as keywords of `bake`."""

import json

import numpy as np
import pytest

import raykiln

MESH = (np.eye(3), [[0, 1, 2]])


def test_a_baked_file_is_brought_into_the_cache(root, tmp_path):
    file = root / "tests/golden/0.1/cube.rkb"
    bundle = raykiln.bake(file, backend="cpu", cache=tmp_path)
    assert bundle == raykiln.Bundle(file) == raykiln.bake(bundle) and bundle.path.is_relative_to(tmp_path)
    with pytest.raises(ValueError, match="for a glTF file"):
        raykiln.bake(file, scene=0)


def test_an_output_and_its_depfile_are_written(cube, root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cube.glb").write_bytes((root / "fixtures/cube.glb").read_bytes())
    raykiln.bake("cube.glb", output="cube.rkb", depfile="cube.d")
    assert raykiln.Bundle("cube.rkb") == cube
    assert (tmp_path / "cube.d").read_text().split() == ["cube.rkb:", "\\", "cube.glb"]
    with pytest.raises(raykiln.Error, match="is an input"):
        raykiln.bake("cube.glb", depfile="cube.glb")


def test_force_builds_again(tmp_path):
    def part(**options):
        raykiln.bake([MESH], backend="cpu", cache=tmp_path, **options)
        return [file.stat().st_ino for file in tmp_path.glob("parts/*.rkp")]

    assert part() == part() != part(force=True)


def test_a_required_extension_can_be_ignored(tmp_path):
    scene = tmp_path / "scene.gltf"
    scene.write_text(json.dumps({"asset": {"version": "2.0"}, "extensionsRequired": ["ACME_a"]}))
    with pytest.raises(raykiln.Error, match="ACME_a"):
        raykiln.bake(scene)
    with pytest.warns(UserWarning):
        assert raykiln.bake(scene, ignore_extensions="ACME_a").triangles == 0


@pytest.mark.filterwarnings("ignore:the cache is over its limit")
def test_the_cache_is_kept_within_its_limit(tmp_path, monkeypatch):
    def entries_after(count, **options):
        raykiln.bake([MESH] * count, cache=tmp_path, **options)
        return len(raykiln.Cache(tmp_path).entries())

    monkeypatch.setenv("RAYKILN_CACHE_LIMIT", "1kB")
    assert [entries_after(1), entries_after(2, cache_limit=0), entries_after(3)] == [1, 2, 1]


def test_the_remote_is_sent_to_unless_it_is_read_only_and_is_read_from(tmp_path, monkeypatch):
    remote = tmp_path / "remote"
    remote.mkdir()
    monkeypatch.setenv("RAYKILN_REMOTE", str(remote))
    raykiln.bake([MESH], backend="cpu", cache=tmp_path / "a", remote_read_only=True)
    raykiln.bake([MESH], backend="cpu", cache=tmp_path / "b", remote="")
    assert not list(remote.glob("parts/*.rkp"))
    raykiln.bake([MESH], backend="cpu", cache=tmp_path / "c")
    part, _, _ = remote.glob("parts/*.rkp")

    # Only a bake that reads the remote can notice this.
    part.write_bytes(b"damaged")
    monkeypatch.delenv("RAYKILN_REMOTE")
    with pytest.warns(UserWarning, match="remote"):
        raykiln.bake([MESH], backend="cpu", cache=tmp_path / "d", remote=remote)


def test_each_option_of_a_program_reaches_the_compiler(root, tmp_path):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers/needs.h").write_text("static_assert(ANSWER == 42);")
    program = tmp_path / "program.cu"
    program.write_text("#include <needs.h>\n" + (root / "examples/pinhole.cu").read_text())
    needed = {"programs": program, "defines": "ANSWER=42", "include_folders": tmp_path / "headers"}
    others = [{}, {"no_fast_math": True}, {"max_registers": 200}, {"debug": True}]
    assert len({raykiln.bake([MESH], backend="cpu", **needed, **options) for options in others}) == 4
    raykiln.bake([MESH], backend="cpu", arch="sm_80", cache=tmp_path / "cache")
    assert len(list(tmp_path.glob("cache/parts/*.rkp"))) > 3
    with pytest.raises(raykiln.Error, match="NVRTC"):
        raykiln.bake([MESH], backend="cpu", force=True, nvrtc=tmp_path / "absent", **needed)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"debug": True}, "would change nothing"),
        ({"defines": ["A"]}, "need --program"),
        ({"any_hit": True}, "need --backend optix"),
        ({"optix_cache": "modules"}, "need --backend optix"),
        ({"backend": "optix", "ray_types": 0}, "ray types"),
        ({"arch": "sm_80,sm_30"}, "a later architecture"),
        ({"cache_limit": "much"}, "cache_limit"),
        ({"remote": "ftp://localhost/cache"}, "bad remote"),
    ],
)
def test_a_mistake_is_explained(options, words):
    with pytest.raises(ValueError, match=words):
        raykiln.bake([MESH], **options)


def test_a_repeatable_option_may_be_none_or_a_numpy_integer():
    meshes = [(np.eye(3), [[0, 1, 2]])]
    assert raykiln.bake(meshes, programs=None, defines=None) == raykiln.bake(meshes)
    assert raykiln.bake(meshes, arch=np.int64(90)) == raykiln.bake(meshes, arch=90)
