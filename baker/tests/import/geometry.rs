//! Topologies and accessors.

use raykiln_baker::import::ErrorKind::Invalid;
use raykiln_baker::scene::Primitive;
use serde_json::{Value, json};

use crate::support::*;

const MODE: &str = "meshes/0/primitives/0/mode";
const POINTS: [[f32; 3]; 6] =
    [[0., 0., 0.], [1., 0., 0.], [0., 1., 0.], [1., 1., 1.], [0., 2., 4.], [3., 2., 1.]];

#[test]
fn lists_strips_and_fans_keep_their_corner_order_with_any_indices() {
    let modes: [(u32, &[[usize; 3]]); 3] = [
        (4, &[[0, 1, 2], [3, 4, 5]]),
        (5, &[[0, 1, 2], [1, 3, 2], [2, 3, 4], [3, 5, 4]]),
        (6, &[[1, 2, 0], [2, 3, 0], [3, 4, 0], [4, 5, 0]]),
    ];
    let indices = [5u8, 3, 1, 0, 2, 4];
    for (mode, corners) in modes {
        let gltf = Gltf::of(&POINTS).with(MODE, mode.into());
        let wanted: Vec<_> = corners.iter().map(|corners| corners.map(|at| POINTS[at])).collect();
        assert_eq!(gltf.placed(), wanted);

        let wanted: Vec<_> =
            corners.iter().map(|corners| corners.map(|at| POINTS[indices[at] as usize])).collect();
        assert_eq!(gltf.clone().with_indices(&indices).placed(), wanted);
        assert_eq!(gltf.clone().with_indices(&indices.map(u16::from)).placed(), wanted);
        assert_eq!(gltf.with_indices(&indices.map(u32::from)).placed(), wanted);
    }
}

#[test]
fn an_unfinished_triangle_is_dropped() {
    let scene = Gltf::of(&QUAD).import().unwrap();
    assert_eq!(placed(&scene), [TRIANGLE]);
    assert_warns(&scene, &["1 triangle list with indices left over"]);
    for mode in [4, 5, 6] {
        assert!(Gltf::of(&QUAD[..2]).with(MODE, mode.into()).placed().is_empty());
        assert!(Gltf::of(&QUAD[..0]).with(MODE, mode.into()).placed().is_empty());
    }
}

#[test]
fn views_may_be_interleaved_and_unaligned() {
    let mut gltf = Gltf::triangle();
    gltf.view(&[0xEEu8]);
    // The last element has no padding after it.
    let padded: Vec<_> =
        TRIANGLE.iter().map(|vertex| [&[0xEE; 5], bytemuck::bytes_of(vertex)].concat()).collect();
    let view = gltf.view(&padded.concat());
    let gltf = gltf
        .with("bufferViews/2/byteStride", json!(17))
        .with("accessors/0/bufferView", view.into())
        .with("accessors/0/byteOffset", json!(5));
    assert_eq!(gltf.placed(), [TRIANGLE]);

    let strided_indices = Gltf::triangle().with_indices(&[2u16, 9, 1, 9, 0]);
    let strided_indices =
        strided_indices.with("bufferViews/1/byteStride", json!(4)).with("accessors/1/count", json!(3));
    assert_eq!(strided_indices.placed(), [[TRIANGLE[2], TRIANGLE[1], TRIANGLE[0]]]);
    assert_eq!(Gltf::triangle().with("bufferViews/0/byteStride", json!(0)).placed(), [TRIANGLE]);
}

#[test]
fn positions_may_be_quantised_to_any_type() {
    #[track_caller]
    fn check<T: Component + Into<f32>>(vertex: [T; 3], normalised: [f32; 3]) {
        let gltf = Gltf::of(&[vertex; 3]).with("extensionsRequired", json!(["KHR_mesh_quantization"]));
        assert_eq!(gltf.placed(), [[vertex.map(Into::into); 3]]);
        assert_eq!(gltf.with("accessors/0/normalized", json!(true)).placed(), [[normalised; 3]]);
    }
    check([-128i8, 127, -64], [-1.0, 1.0, -64.0 / 127.0]);
    check([0u8, 255, 51], [0.0, 1.0, 0.2]);
    check([-32768i16, 32767, 1000], [-1.0, 1.0, 1000.0 / 32767.0]);
    check([0u16, 65535, 13107], [0.0, 1.0, 0.2]);
    check([-2.0f32, 300.0, 0.5], [-2.0, 300.0, 0.5]);
}

#[test]
fn sparse_positions_replace_those_of_the_base_or_zeros() {
    let mut gltf = Gltf::of(&[[7.0f32; 3]; 3]);
    let sparse = gltf.sparse(&[1u8, 2], &TRIANGLE[1..]);
    let gltf = gltf.with("accessors/0/sparse", sparse);
    assert_eq!(gltf.placed(), [[[7.0; 3], TRIANGLE[1], TRIANGLE[2]]]);
    assert_eq!(gltf.with("accessors/0/bufferView", Value::Null).placed(), [TRIANGLE]);
}

#[test]
fn positions_with_no_data_are_zeros_with_a_warning() {
    let scene = Gltf::triangle().with("accessors/0/bufferView", Value::Null).import().unwrap();
    assert_eq!(placed(&scene), [[[0.0; 3]; 3]]);
    assert_warns(&scene, &["1 primitive with no data for POSITION"]);
}

#[test]
fn sparse_values_are_packed_even_over_a_strided_base() {
    let mut gltf = Gltf::of(&[[1i16, 2, 3], [0, 4, 5], [6, 0, 7], [8, 9, 0]]);
    let sparse = gltf.sparse(&[2u32, 0], &[[-3i16; 3], [-1; 3]]);
    let gltf = gltf
        .with("accessors/0/sparse", sparse)
        .with("accessors/0/count", json!(3))
        .with("bufferViews/0/byteStride", json!(8));
    assert_eq!(gltf.placed(), [[[-1.0; 3], [4.0, 5.0, 6.0], [-3.0; 3]]]);
}

#[test]
fn indices_may_be_sparse() {
    let mut gltf = Gltf::of(&QUAD).with_indices(&[3u16, 3, 3]);
    let sparse = gltf.sparse(&[1u16, 2], &[1u16, 2]);
    let gltf = gltf.with("accessors/1/sparse", sparse);
    assert_eq!(gltf.placed(), [[QUAD[3], QUAD[1], QUAD[2]]]);
    assert_eq!(gltf.with("accessors/1/bufferView", Value::Null).placed(), [TRIANGLE]);
}

#[test]
fn wrong_bounds_are_ignored() {
    for bounds in [json!([5, 5, 5]), json!([null, null]), json!("none")] {
        let gltf = Gltf::triangle().with("accessors/0/min", bounds.clone()).with("accessors/0/max", bounds);
        assert_eq!(gltf.placed(), [TRIANGLE]);
    }
}

#[test]
fn triangles_count_through_primitives_past_points_and_lines() {
    let mut gltf = Gltf::new()
        .with("materials", json!([{}, {"alphaMode": "BLEND"}]))
        .with("meshes/0/name", json!("hull"));
    let (points, degenerate) = (gltf.accessor(&POINTS), gltf.accessor(&[[1u8], [1], [1]]));
    for mode in 0..4 {
        gltf.add_primitive(json!({"attributes": {"POSITION": points}, "mode": mode}));
    }
    gltf.add_primitive(json!({"attributes": {"POSITION": points}, "indices": degenerate, "material": 1}));
    gltf.add_primitive(json!({"attributes": {"NORMAL": points}}));
    gltf.add_primitive(json!({"attributes": {"POSITION": points}}));

    let scene = gltf.import().unwrap();
    assert_eq!(placed(&scene).as_flattened(), [&[POINTS[1]; 3][..], &POINTS].concat());
    let primitives = [Primitive::new(0, 4, Some(1)), Primitive::new(1, 6, None)];
    assert_eq!(scene.meshes[0].primitives, primitives);
    assert_eq!((scene.meshes[0].name.as_str(), scene.meshes[0].source_mesh), ("hull", Some(0)));
    assert_warns(&scene, &["1 primitive of points", "3 primitives of lines", "1 primitive with no POSITION"]);
}

#[test]
fn non_finite_triangles_keep_their_numbers_and_are_counted() {
    let spoiled = [f32::NAN, f32::NEG_INFINITY, 2e34].map(|bad| [TRIANGLE[0], TRIANGLE[1], [0.0, bad, 0.0]]);
    let scene = Gltf::of(&[spoiled.as_flattened(), &TRIANGLE].concat()).import().unwrap();
    assert_eq!(placed(&scene)[3..], [TRIANGLE]);
    assert_warns(&scene, &["3 non-finite triangles"]);
}

#[test]
fn a_primitive_takes_only_its_own_vertices_from_a_shared_accessor() {
    let line: Vec<_> = (0..1000).map(|x| [x as f32, 0.0, 0.0]).collect();
    for indices in [[500u16, 502, 501], [999, 0, 500]] {
        let scene = Gltf::of(&line).with_indices(&indices).import().unwrap();
        assert_eq!(placed(&scene), [indices.map(|index| line[index as usize])]);
        assert_eq!(scene.meshes[0].vertices.len(), 3);
    }
}

#[test]
fn faults_in_a_primitive_are_refused_with_their_place() {
    let mut gltf = Gltf::triangle().with_indices(&[0u8, 1, 2]);
    let (sparse, too_high) = (gltf.sparse(&[3u8], &[[0.0f32; 3]]), gltf.accessor(&[[0u8], [1], [3]]));
    let faults = [
        ("meshes/0/primitives/0/indices", json!(too_high), "index 3 is out of range: POSITION has 3"),
        ("meshes/0/primitives/0/indices", json!(9), "indices: accessors[9] is out of range"),
        ("meshes/0/primitives/0/indices", json!(-1), "indices: invalid value: -1"),
        ("meshes/0/primitives/0/attributes/POSITION", json!(9), "POSITION: accessors[9] is out of range"),
        ("meshes/0/primitives/0/material", json!(0), "materials[0] is out of range"),
        (MODE, json!(7), "mode"),
        (MODE, json!((1u64 << 32) + 4), "mode"),
        ("accessors/0/bufferView", json!(9), "bufferViews[9] is out of range"),
        ("accessors/0/count", json!(4), "4 elements need 48 bytes"),
        ("accessors/0/byteOffset", json!(4), "from offset 4"),
        ("accessors/0/type", json!("VEC2"), "accessors[0]: the type must be VEC3"),
        ("accessors/0/componentType", json!(5130), "componentType"),
        ("accessors/1/componentType", json!(5120), "must be unsigned"),
        ("accessors/0/sparse", sparse, "sparse: index 3 is out of range"),
        ("bufferViews/0/buffer", json!(9), "buffers[9] is out of range"),
        ("bufferViews/0/byteStride", json!(8), "overlap"),
        ("bufferViews/0/byteStride", json!(1u64 << 52), "the buffer view has only 36"),
        ("bufferViews/0/byteLength", json!(999), "past the end of buffers[0]"),
    ];
    for (path, value, cause) in faults {
        assert_refused(gltf.clone().with(path, value).import(), Invalid, &["meshes[0].primitives[0]", cause]);
    }
}

#[test]
fn faults_in_what_geometry_does_not_use_are_passed_over() {
    let gltf = Gltf::triangle()
        .with("meshes/0/primitives/0/attributes/NORMAL", json!(99))
        .with("meshes/0/primitives/0/attributes/TEXCOORD_0", json!(-1))
        .with("meshes/0/primitives/0/targets", json!([{"NORMAL": -1}]))
        .with(
            "materials",
            json!([{"alphaMode": "blend", "normalTexture": {"index": -1}, "emissiveFactor": [null]}]),
        )
        .with("textures", json!([{"source": 7}]))
        .with("animations", json!([{"channels": [{"target": {}}]}]));
    assert_eq!(gltf.placed(), [TRIANGLE]);
}
