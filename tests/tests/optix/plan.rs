//! What OptiX is given, and the layout of the hit records. No GPU is needed.

use glam::{DAffine3, DVec3};
use raykiln_baker::scene::Scene;
use raykiln_cache_format::parts::optix_accel::{INSTANCES, SURFACES};
use raykiln_fixtures::{height_grid, sphere};
use raykiln_loader::Backend;
use raykiln_tests::scenes::{alone, placed, soup};
use raykiln_tests::{OptixPlan, bake};

use crate::{at, paint, yard};

fn plan_of(scene: &Scene) -> OptixPlan {
    OptixPlan::of(&bake(scene, Backend::Cpu)).unwrap()
}

/// For each record that each instance of the IAS uses: the hit's instance, its material, and its triangles.
fn records(plan: &OptixPlan) -> Vec<(u32, i32, std::ops::Range<usize>)> {
    let (gases, pieces) = (&plan.packs.gases, &plan.packs.pieces);
    let (surfaces, mut records) = (plan.accel.records(&SURFACES).unwrap(), Vec::new());
    for instance in plan.accel.records(&INSTANCES).unwrap().iter() {
        for (piece, surface) in
            gases[instance.gas as usize].pieces.range().zip(&surfaces[instance.first_record as usize..])
        {
            assert_eq!((surface.piece as usize, surface.gas), (piece, instance.gas));
            let id = instance.id + surface.instance_offset;
            records.push((id, surface.material as i32, pieces[piece].triangles.range()));
        }
    }
    records
}

#[test]
fn meshes_that_share_a_gas_keep_their_instances_and_each_primitive_has_a_record() {
    let plan = plan_of(&yard(3).0);
    assert_eq!(plan.accel.records(&INSTANCES).unwrap().len(), 3);
    let expected =
        [(0, -1, 0..18), (2, -1, 0..12), (1, 0, 0..50), (1, 1, 50..128), (3, 0, 0..50), (3, 1, 50..128)];
    assert_eq!(records(&plan), expected);
}

#[test]
fn meshes_with_the_same_triangles_share_a_gas_but_not_their_materials() {
    let mut scene = placed([sphere(0), sphere(0)], [(0, at(0.0, 0.0)), (1, at(3.0, 0.0))]);
    paint(&mut scene, 0, &[(0, 4), (2, 5)]);
    paint(&mut scene, 1, &[(0, 6), (5, 7)]);
    let plan = plan_of(&scene);
    assert_eq!(plan.packs.gases.len(), 1);
    assert_eq!(
        records(&plan),
        [(0, 4, 0..2), (0, 5, 2..5), (0, 5, 5..8), (1, 6, 0..2), (1, 6, 2..5), (1, 7, 5..8)]
    );
}

#[test]
fn a_triangle_that_cannot_be_hit_keeps_its_number_and_shrinks_to_a_finite_point() {
    let good = [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
    let plan =
        plan_of(&alone(soup([[[f32::INFINITY; 3], good[1], good[2]], good, [good[1], good[1], good[2]]])));
    let (vertices, indices) = (&plan.vertices, &plan.indices);
    let triangles =
        Vec::from_iter(indices.iter().map(|corners| corners.map(|index| vertices[index as usize])));
    assert_eq!(triangles, [[good[0]; 3], good, [good[0]; 3]]);
}

#[test]
fn an_instance_scaled_flat_is_a_flat_copy_and_one_scaled_to_nothing_is_left_out() {
    let scaled = |y| DAffine3::from_scale(DVec3::new(y, 0.0, y));
    let plan = plan_of(&placed([height_grid(2, 1)], [(0, scaled(0.0)), (0, at(5.0, 0.0) * scaled(1.0))]));
    assert_eq!(records(&plan), [(1, -1, 0..8)]);
    let expected = [[1.0, 0.0, 0.0, 5.0], [0.0, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0]];
    assert_eq!(plan.accel.records(&INSTANCES).unwrap()[0].transform, expected);
    assert!(plan.vertices.iter().all(|vertex| vertex[1] == 0.0));
}

fn refusal(scene: &Scene) -> Option<String> {
    OptixPlan::of(&bake(scene, Backend::Cpu)).err().map(|error| error.to_string())
}

#[test]
fn a_nest_that_would_hang_optix_is_refused_wherever_it_is() {
    let wall = |centre: f32, x: f32| {
        [[x, -x, -x], [x, 2.0 * x, -x], [x, -x, 2.0 * x]].map(|corner| corner.map(|it| it + centre))
    };
    let sizes = |octaves: i32| (0..octaves).map(|octave| 2f32.powi(octave - 20));
    for (octaves, is_refused) in [(20, false), (23, true), (76, true)] {
        let around = |centre| alone(soup(sizes(octaves).map(|size| wall(centre, size))));
        let scaled = |size: f32| (0, at(1.0, 0.0) * DAffine3::from_scale(DVec3::splat(size.into())));
        for scene in [around(0.0), around(1.0), placed([soup([wall(0.0, 1.0)])], sizes(octaves).map(scaled))]
        {
            let refusal = refusal(&scene);
            assert_eq!(
                refusal.as_ref().map(|it| it.contains("powers of two")),
                is_refused.then_some(true),
                "{octaves}: {refusal:?}"
            );
        }
    }
}

#[test]
fn sizes_at_which_optix_loses_triangles_are_refused() {
    for size in [1e-15, 1e15] {
        let scene = alone(soup([[[0.0; 3], [size, 0.0, 0.0], [0.0, size, 0.0]]]));
        assert!(refusal(&scene).unwrap().contains("2^-40 to 2^40"));
    }
}

#[test]
fn only_open_edges_are_widened() {
    let moved = |shape| {
        let plan = plan_of(&placed([shape], [(0, at(0.0, 0.0))]));
        let (exact, widened) = (&plan.vertices, plan.packs.widened.iter().flat_map(|own| own.iter()));
        exact.iter().zip(widened).filter(|(exact, widened)| exact != widened).count()
    };
    // The sphere has several patches, and the grid 32 vertices on its border.
    assert_eq!([moved(sphere(6)), moved(height_grid(8, 1))], [0, 32]);
}

#[test]
fn a_vertex_moves_no_further_for_having_many_open_edges() {
    let blade = |n: u16| {
        [[1.0, 0.0, 0.0], [0.0, 1.0, f32::from(n % 50) * 1e-3], [0.0, 0.0, f32::from(n % 50) * 1e-3]]
    };
    let plan = plan_of(&alone(soup((0..5000).map(blade))));
    let (exact, widened) = (&plan.vertices, plan.packs.widened.iter().flat_map(|own| own.iter()));
    let moves = exact.iter().zip(widened).map(|(&a, &b)| glam::Vec3::from(a).distance(b.into()));
    assert!((1e-6..1e-5).contains(&moves.fold(0.0, f32::max)));
}
