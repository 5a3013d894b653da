//! Morph targets and skins.

use glam::{Mat4, Vec3};
use raykiln_baker::import::ErrorKind::Invalid;
use raykiln_baker::import::Origin;
use raykiln_fixtures::affine;
use serde_json::json;

use crate::support::*;

const TARGETS: &str = "meshes/0/primitives/0/targets";
const JOINTS: &str = "meshes/0/primitives/0/attributes/JOINTS_0";
const WEIGHTS: &str = "meshes/0/primitives/0/attributes/WEIGHTS_0";

/// Target 0 moves along X, target 1 moves nothing, and target 2 moves along Z.
pub fn morphed() -> Gltf {
    Gltf::triangle()
        .with(TARGETS, json!([{}, {"NORMAL": 0}, {}]))
        .with_accessor(&format!("{TARGETS}/0/POSITION"), &[[4.0f32, 0.0, 0.0]; 3])
        .with_accessor(&format!("{TARGETS}/2/POSITION"), &[[0i8, 0, 8]; 3])
}

/// Node 3 holds the mesh and joints 1 and 2, which stand at Z = 2 and 6. The last vertex follows both.
pub fn skinned() -> Gltf {
    let nodes = json!([
        {"mesh": 0, "skin": 0, "translation": [100, 0, 0]},
        {"children": [2], "translation": [0, 0, 2]},
        {"translation": [0, 0, 4]},
        {"children": [0, 1]},
    ]);
    Gltf::triangle()
        .with("nodes", nodes)
        .with("scenes/0/nodes", json!([3]))
        .with("skins", json!([{"joints": [1, 2]}]))
        .with_accessor(JOINTS, &[[0u8, 255, 255, 255], [1, 0, 0, 0], [0, 0, 0, 1]])
        .with_accessor(WEIGHTS, &[[1.0f32, 0.0, 0.0, 0.0], [1.0, 0.0, 0.0, 0.0], [0.25, 0.0, 0.0, 0.75]])
}

const SKINNED: Triangle = [[0.0, 0.0, 2.0], [1.0, 0.0, 6.0], [0.0, 1.0, 5.0]];

#[test]
fn a_nodes_weights_win_over_its_meshs() {
    assert_eq!(morphed().placed(), [TRIANGLE]);

    let own = json!({"mesh": 0, "weights": [0, 1, -1]});
    let scene = morphed()
        .with("meshes/0/weights", json!([0.5, 1, 0.25]))
        .with("nodes", json!([{"mesh": 0, "children": [1, 2]}, own, own]))
        .import()
        .unwrap();
    assert_eq!(
        placed(&scene),
        [[2.0, 0.0, 2.0], [0.0, 0.0, -8.0], [0.0, 0.0, -8.0]].map(|by| moved(TRIANGLE, by))
    );
    assert_eq!(scene.meshes.len(), 2);
}

#[test]
fn a_morph_target_may_be_sparse_with_no_view() {
    let mut gltf = morphed().with("meshes/0/weights", json!([0.5]));
    let sparse = gltf.sparse(&[2u8], &[[0.0f32, 0.0, 6.0]]);
    let gltf = gltf
        .with("accessors/1", json!({"componentType": 5126, "type": "VEC3", "count": 3, "sparse": sparse}));
    assert_eq!(gltf.placed(), [[TRIANGLE[0], TRIANGLE[1], [0.0, 1.0, 3.0]]]);
}

#[test]
fn a_skin_follows_its_joints_and_not_its_node() {
    assert_eq!(skinned().placed(), [SKINNED]);
    assert_eq!(skinned().with("nodes/0", json!({"mesh": 0})).placed(), [TRIANGLE]);
    assert_eq!(
        skinned().with("nodes/3/children", json!([0])).placed(),
        [SKINNED],
        "joints outside the scene"
    );
}

#[test]
fn morphing_comes_first_then_the_inverse_bind_matrix_then_the_joint() {
    let inverse_binds = [Mat4::from_translation(Vec3::X).to_cols_array(); 2];
    let gltf = skinned()
        .with_accessor("skins/0/inverseBindMatrices", &inverse_binds)
        .with(TARGETS, json!([{"POSITION": 0}]))
        .with("nodes/0/weights", json!([1]))
        .with("nodes/1/scale", json!([10, 1, 1]));
    assert_eq!(gltf.placed(), [[[10.0, 0.0, 2.0], [30.0, 0.0, 6.0], [10.0, 2.0, 5.0]]]);
}

#[test]
fn weights_are_scaled_to_one_across_all_sets() {
    let gltf = skinned()
        .with_accessor(JOINTS, &[[0u16; 4]; 3])
        .with_accessor(WEIGHTS, &[[0u8; 4], [0; 4], [20, 0, 0, 0]])
        .with_accessor("meshes/0/primitives/0/attributes/JOINTS_1", &[[1u8; 4]; 3])
        .with_accessor(
            "meshes/0/primitives/0/attributes/WEIGHTS_1",
            &[[0u8; 4], [0, 9, 0, 0], [0, 30, 30, 0]],
        );
    assert_eq!(gltf.placed(), [SKINNED]);
}

#[test]
fn a_primitive_with_no_joints_follows_its_node() {
    let mut gltf = skinned();
    gltf.add_primitive(json!({"attributes": {"POSITION": 0}}));
    assert_eq!(gltf.placed(), [SKINNED, moved(TRIANGLE, [100.0, 0.0, 0.0])]);
}

#[test]
fn a_mirrored_skin_is_a_mirrored_instance() {
    let scene = skinned().with("nodes/3/scale", json!([1, -1, 1])).import().unwrap();
    assert_eq!(placed(&scene), [SKINNED.map(|[x, y, z]| [x, -y, z])]);
    assert!(affine(scene.instances[0].rows()).matrix3.determinant() < 0.0);
}

#[test]
fn a_skin_far_from_the_origin_keeps_its_precision() {
    let far = [528_980.85, 183_526.1, 6_378_137.3];
    let options = options(|it| it.origin = Origin::At(far));
    let far_nodes = skinned().with("nodes/3/translation", json!(far));
    // As rigs often are: the first joint stays at the origin, and moves nothing.
    let near_root = skinned()
        .with("nodes/1", json!({"children": [2]}))
        .with("nodes/2/translation", json!(far))
        .with_accessor(JOINTS, &[[1u8; 4]; 3]);
    assert_near(&placed(&far_nodes.import_with(&options).unwrap()), &[SKINNED], 1e-6);
    assert_near(&placed(&near_root.import_with(&options).unwrap()), &[TRIANGLE], 1e-6);
}

#[test]
fn faults_in_a_pose_are_refused() {
    let faults = [
        (skinned().with("skins/0/joints", json!([1])), "joint 1 of vertex 1 is out of range"),
        (skinned().with("skins/0/joints", json!([1, 9])), "skins[0]: joints: nodes[9] is out of range"),
        (skinned().with_accessor("skins/0/inverseBindMatrices", &[[0f32; 16]]), "2 joints have only 1"),
        (skinned().with("accessors/1/count", json!(2)), "JOINTS_0 has 2 vertices, and POSITION has 3"),
        (
            skinned().with("meshes/0/primitives/0/attributes/JOINTS_1", json!(1)),
            "WEIGHTS_1: the primitive lacks",
        ),
        (
            morphed().with("nodes/0/weights", json!([1])).with("accessors/1/count", json!(2)),
            "morph target has 2",
        ),
    ];
    for (gltf, cause) in faults {
        assert_refused(gltf.import(), Invalid, &[cause]);
    }
}
