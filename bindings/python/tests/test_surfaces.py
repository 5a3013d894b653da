import json

import numpy as np
import pytest

import raykiln

DOWN = [0, 0, -1]
# Above the clear half of the leaf, and above its solid half.
ORIGINS = np.array([[0.125, 0.125, 5], [0.75, 0.125, 5]], np.float32)


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    """A leaf at a height of 2, which its vertices' alpha cuts in half, above glass at 1 and at 0."""
    folder = tmp_path_factory.mktemp("window")
    positions, normals = [[0, 0, 0], [1, 0, 0], [0, 1, 0]], [[0.6, 0, 0.8]] * 3
    arrays = [positions, normals, [[0, 0], [2, 0], [0, 4]], [[1, 1, 1, 0], [1, 1, 1, 1], [1, 1, 1, 0]]]
    arrays = [np.array(array, "<f4") for array in arrays]
    starts = np.cumsum([0] + [array.nbytes for array in arrays]).tolist()
    accessor = {"bufferView": 0, "componentType": 5126, "count": 3}
    leaf = {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2, "COLOR_0": 3}
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1, 2]}],
        "nodes": [{"mesh": min(index, 1), "translation": [0, 0, 2 - index]} for index in range(3)],
        "meshes": [
            {"primitives": [{"attributes": leaf, "material": 0}]},
            {"primitives": [{"attributes": {"POSITION": 0}, "material": 1}]},
        ],
        "materials": [
            {"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorFactor": [0.25, 0.5, 0, 1]}},
            {"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.25]}},
        ],
        "accessors": [
            accessor | {"byteOffset": start, "type": f"VEC{array.shape[1]}"}
            for start, array in zip(starts, arrays, strict=False)
        ],
        "bufferViews": [{"buffer": 0, "byteLength": starts[-1]}],
        "buffers": [{"uri": "window.bin", "byteLength": starts[-1]}],
    }
    (folder / "window.bin").write_bytes(b"".join(array.tobytes() for array in arrays))
    (folder / "window.gltf").write_text(json.dumps(document))
    return folder / "window.gltf"


def test_rays_pass_through_holes_and_are_dimmed_by_glass(window, tracer_with, backend):
    tracer = tracer_with(raykiln.bake(window, backend="cpu"), backend, few=0)
    assert tracer.closest_hits(ORIGINS, DOWN).t.tolist() == [4, 3]
    assert tracer.transmittance(ORIGINS, DOWN).tolist() == [0.75**2, 0]
    assert tracer.transmittance(ORIGINS, DOWN, tmin=4.5).tolist() == [0.75, 0.75]
    assert tracer.occluded(ORIGINS, DOWN, filter=tracer.filter(min_alpha=0.5)).tolist() == [False, True]
    with pytest.raises(ValueError, match="from 0 to 1"):
        tracer.filter(min_alpha=50)


def test_opaque_makes_every_surface_solid(window):
    tracer = raykiln.Tracer(raykiln.bake(window, opaque=True, backend="cpu"), "cpu")
    assert tracer.closest_hits(ORIGINS, DOWN).t.tolist() == [3, 3]
    assert tracer.transmittance(ORIGINS, DOWN).tolist() == [0, 0]


def test_attributes_are_asked_for(window, tracer_with, backend):
    fields = "shading_normal", "texcoord", "color"
    plain, shaded = (raykiln.bake(window, attributes=it, backend="cpu") for it in (False, True))
    assert (plain.attributes, shaded.attributes) == (False, True)
    hits = tracer_with(shaded, backend, few=0).closest_hits(ORIGINS, DOWN, fields=fields)
    np.testing.assert_allclose(hits.shading_normal, [[0, 0, 1], [0.6, 0, 0.8]], atol=2e-4)
    np.testing.assert_allclose(hits.texcoord, [[0, 0], [1.5, 0.5]], atol=1e-6)
    np.testing.assert_allclose(hits.color, [[1, 1, 1, 0.25], [0.25, 0.5, 0, 0.75]], atol=1e-6)
    with pytest.raises(ValueError, match="--attributes"):
        tracer_with(plain, backend, few=0).closest_hits(ORIGINS, DOWN, fields=fields)
    with pytest.raises(ValueError, match="attributes is for a glTF file"):
        raykiln.bake(plain, attributes=True)


def test_arrays_have_the_normals_of_their_triangles():
    bundle = raykiln.bake([(np.eye(3)[[2, 0, 1]] * [1, 1, 0], [[0, 1, 2]])], attributes=True, backend="cpu")
    hits = raykiln.Tracer(bundle, "cpu").closest_hits(ORIGINS, DOWN, fields="shading_normal")
    assert hits.shading_normal.tolist() == [[0, 0, 1]] * 2


def test_a_world_has_the_surfaces_of_its_bodies(window, backend):
    world = raykiln.World(backend=backend)
    world.add(raykiln.bake(window, attributes=True, backend="cpu"), [0, 0, -1, 0, 0, 0, 1])
    origins = np.tile(ORIGINS, (20, 1))
    hits = world.closest_hits(origins, DOWN, fields=("t", "color"))
    assert hits.t[:2].tolist() == [5, 4] and hits.color[0].tolist() == [1, 1, 1, 0.25]
    assert world.transmittance(origins, DOWN)[:2].tolist() == [0.75**2, 0]


@pytest.mark.gpu
def test_surfaces_are_asked_of_arrays_on_the_gpu(window, library):
    tracer = raykiln.Tracer(raykiln.bake(window, attributes=True, backend="cpu"), "cuda")
    origins = library.send(ORIGINS)
    assert library.fetch(tracer.transmittance(origins, DOWN)).tolist() == [0.75**2, 0]
    assert library.fetch(tracer.closest_hits(origins, DOWN, fields="color").color)[0, 3] == 0.25
