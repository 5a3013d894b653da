"""Baking other libraries' meshes."""

from types import SimpleNamespace

import numpy as np
import pytest
import trimesh

import raykiln

BOX = trimesh.creation.box()
VERTICES, FACES = np.array(BOX.vertices), np.array(BOX.faces)


def tensor(array):
    return SimpleNamespace(cpu=lambda: SimpleNamespace(numpy=lambda: array))


@pytest.mark.parametrize(
    "mesh",
    [
        BOX,
        SimpleNamespace(vertices=VERTICES, triangles=FACES),
        SimpleNamespace(vertex={"positions": tensor(VERTICES)}, triangle={"indices": tensor(FACES)}),
    ],
    ids=["trimesh", "like Open3D's legacy", "like Open3D's tensor"],
)
def test_a_mesh_bakes_as_its_arrays_do(mesh):
    pair = (VERTICES, FACES)
    assert raykiln.bake(mesh) == raykiln.bake([pair])
    assert raykiln.bake([mesh, pair]) == raykiln.bake([pair, pair])


def test_a_trimesh_scene_keeps_its_instances():
    scene, moved = trimesh.Scene(), trimesh.transformations.translation_matrix([5, 0, 0])
    scene.add_geometry(trimesh.PointCloud(VERTICES))
    scene.add_geometry(BOX, node_name="first", geom_name="box", transform=moved)
    scene.graph.update("second", "first", matrix=moved, geometry="box")
    bundle = raykiln.bake(scene)
    assert (len(bundle.meshes()), bundle.placements().transform[:, 0, 3].tolist()) == (1, [5, 10])
    with pytest.raises(ValueError, match="its own instances"):
        raykiln.bake(scene, [(0, moved)])


def test_what_has_no_triangles_is_refused():
    with pytest.raises(TypeError, match="this is a PointCloud"):
        raykiln.bake(trimesh.PointCloud(VERTICES))


@pytest.mark.parametrize("kind", ["obj", "ply", "stl"])
def test_what_trimesh_saves_has_the_hits_of_its_arrays(kind, tmp_path):
    BOX.export(tmp_path / f"box.{kind}")
    rays = np.array([[0.1, 0.2, 5, 0, 0, -1], [5, 0.3, -0.1, -1, 0, 0]], np.float32)
    bundles = raykiln.bake(tmp_path / f"box.{kind}"), raykiln.bake(BOX)
    read, given = (raykiln.Tracer(bundle, "cpu").closest_hits(rays) for bundle in bundles)
    assert (read.t.tolist(), read.triangle.tolist()) == ([4.5, 4.5], given.triangle.tolist())


def test_a_hit_names_its_polygon(tmp_path):
    corners = "".join(f"v {x} {y} 0\n" for x in (0, 1, 2) for y in (0, 1))
    (tmp_path / "quads.obj").write_text(corners + "f 1 3 4 2\nf 3 5 6 4\n")
    rays = np.array([[x, y, 1, 0, 0, -1] for x in (0.5, 1.5) for y in (0.1, 0.9)], np.float32)
    tracer = raykiln.Tracer(raykiln.bake(tmp_path / "quads.obj"), "cpu")
    hits = tracer.closest_hits(rays, fields=["polygon", "triangle"])
    assert (hits.polygon.tolist(), sorted(hits.triangle.tolist())) == ([0, 0, 1, 1], [0, 1, 2, 3])


def test_a_cut_out_is_not_baked_solid_unless_that_is_asked_for():
    leaf = BOX.copy()
    leaf.visual = trimesh.visual.TextureVisuals(
        material=trimesh.visual.material.PBRMaterial(alphaMode="MASK")
    )
    for source in leaf, [leaf], trimesh.Scene(leaf):
        with pytest.raises(ValueError, match="export it as .glb"):
            raykiln.bake(source)
        assert raykiln.bake(source, opaque=True) == raykiln.bake(BOX)
