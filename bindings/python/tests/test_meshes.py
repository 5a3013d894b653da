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
