//! Points on the surface of baked scenes.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use raykiln_baker::Baker;
use raykiln_baker::scene::{Instance, Material, Mesh, Primitive, Scene};
use raykiln_fixtures::affine;
use raykiln_loader::{Backend, Bundle, Cache, Key, Sample};

fn baked(scene: &Scene) -> Bundle {
    let folder = tempfile::tempdir().unwrap();
    Baker::new(Cache::open(folder.path())).backend(Backend::Cpu).bake_scene(scene).unwrap().bundle
}

fn samples(bundle: &Bundle, count: usize) -> Vec<Sample> {
    bundle.sample_surface(count, 0, &[], &[]).unwrap()
}

/// Its faces differ in size and slope. The last two triangles have no area and no place.
fn tetrahedron() -> Mesh {
    let vertices = vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 2.0, 0.0], [0.0, 0.0, 3.0], [f32::NAN; 3]];
    Mesh::new(vertices, vec![[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3], [1, 1, 2], [0, 1, 4]])
}

fn placed(matrix: DMat3) -> Instance {
    let columns = DAffine3::from_mat3(matrix).to_cols_array_2d();
    Instance::new(0, [0, 1, 2].map(|row| columns.map(|column| column[row])))
}

fn scale(x: f64, y: f64, z: f64) -> DMat3 {
    DMat3::from_diagonal(DVec3::new(x, y, z))
}

#[test]
fn triangles_get_their_share_and_their_front_under_any_transform() {
    let turn = DMat3::from_axis_angle(DVec3::ONE.normalize(), 0.7);
    let stretches = [scale(1.0, 1.0, 1.0), scale(4.0, 0.5, 1.0), scale(-1.0, 1.0, 2.0), scale(2.0, 0.0, 2.0)];
    let matrices = Vec::from_iter(stretches.into_iter().chain([scale(3.0, 1.0, 0.1) * turn, DMat3::ZERO]));
    let mesh = tetrahedron();
    let found = samples(
        &baked(&Scene::new(vec![mesh.clone()], matrices.iter().copied().map(placed).collect())),
        200_000,
    );

    let corners = |matrix: DMat3, triangle: usize| {
        mesh.triangles[triangle].map(|index| matrix * Vec3::from(mesh.vertices[index as usize]).as_dvec3())
    };
    let area = |[a, b, c]: [DVec3; 3]| (b - a).cross(c - a);
    let all = || (0..matrices.len()).flat_map(|instance| (0..4).map(move |triangle| (instance, triangle)));
    let total: f64 =
        all().map(|(instance, triangle)| area(corners(matrices[instance], triangle)).length()).sum();
    assert!(found.iter().all(|sample| sample.triangle < 4));
    for (instance, triangle) in all() {
        let own = Vec::from_iter(
            found.iter().filter(|it| [it.instance, it.triangle] == [instance as u32, triangle as u32]),
        );
        let corners @ [a, b, c] = corners(matrices[instance], triangle);
        let expected = area(corners).length() / total * found.len() as f64;
        assert!(
            (own.len() as f64 - expected).abs() <= 4.0 * expected.sqrt(),
            "{instance}, {triangle}: {}",
            own.len()
        );

        let front =
            area(corners).normalize() * if matrices[instance].determinant() < 0.0 { -1.0 } else { 1.0 };
        assert!(own.iter().all(|sample| front.as_vec3().abs_diff_eq(sample.normal.into(), 1e-5)));
        // The part of a triangle that lies within half-way of a corner has a quarter of its area.
        for [a, b, c] in [[a, b, c], [b, c, a], [c, a, b]] {
            let weight = |sample: &Sample| {
                area([sample.position.into(), b, c]).dot(area([a, b, c])) / area([a, b, c]).length_squared()
            };
            assert!(own.iter().all(|sample| weight(sample) > -1e-5));
            let near = own.iter().filter(|sample| weight(sample) > 0.5).count() as f64;
            assert!((near - expected / 4.0).abs() <= 4.0 * (expected / 4.0).sqrt());
        }
    }
}

#[test]
fn a_material_is_sampled_apart_from_an_identical_mesh_of_another() {
    let with = |materials: [u32; 3]| {
        let primitives = (0..).zip(materials).map(|(index, it)| Primitive::new(index, index, Some(it)));
        let mut mesh = tetrahedron();
        mesh.primitives = primitives.collect();
        mesh
    };
    let instances = [0, 1].map(|mesh| Instance::new(mesh, placed(DMat3::IDENTITY).rows()));
    let mut scene = Scene::new(vec![with([1, 0, 1]), with([0, 1, 0])], instances.into());
    scene.materials = vec![Material::new("wall", false), Material::new("floor", false)];
    let found = baked(&scene).sample_surface(1000, 0, &[], &["floor".into()]).unwrap();
    let places = found.iter().map(|it| [it.instance, it.triangle, it.primitive, it.primitive_triangle]);
    let places = Vec::from_iter(std::collections::BTreeSet::from_iter(places));
    assert_eq!(places, [[0, 0, 0, 0], [0, 2, 2, 0], [0, 3, 2, 1], [1, 1, 1, 0]]);
}

#[test]
fn positions_keep_their_precision_far_from_zero() {
    let site = DVec3::new(5e5, 5e6, 1234.56789);
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y].map(|corner| (site + corner).into());
    let mesh = Mesh::from_f64(&corners, vec![[0, 1, 2]]).unwrap();
    let moved = Instance::new(0, [[0.0, -1.0, 0.0, 0.123], [1.0, 0.0, 0.0, 7e6], [0.0, 0.0, 1.0, 1e7]]);
    for sample in samples(&baked(&Scene::new(vec![mesh], vec![moved])), 1000) {
        let own = affine(moved.rows()).inverse().transform_point3(sample.position.into()) - site;
        assert!(own.min_element() > -1e-5 && own.x + own.y < 1.0 + 1e-5 && own.z < 1e-5, "{own}");
    }
}

#[test]
fn a_seed_gives_the_same_points_everywhere() {
    let bundle = Bundle::open("../tests/golden/0.1/sampler.rkb").unwrap();
    let on_threads = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| samples(&bundle, 5000))
    };
    let found = on_threads(1);
    assert!(found == on_threads(7) && found[..10] == samples(&bundle, 10));
    assert!(bundle.sample_surface(100, 1, &[], &[]).unwrap().iter().all(|other| !found.contains(other)));
    let hash = Key::builder("samples").input(bytemuck::cast_slice::<_, u8>(&found)).finish();
    assert_eq!(format!("{hash:.16}"), "775034c68931d372");
}

#[test]
fn ten_billion_placed_triangles_are_sampled() {
    let grid = raykiln_fixtures::height_grid(224, 1);
    let instances = (0..100_000).map(|index| placed(scale(1.0 + f64::from(index) / 1e5, 1.0, 1.0)));
    let bundle = baked(&Scene::new(vec![Mesh::new(grid.vertices, grid.triangles)], instances.collect()));
    assert!(bundle.triangle_count() > 10_000_000_000);
    assert!(samples(&bundle, 1000).iter().any(|sample| sample.instance > 99_000));
}

#[test]
fn a_scene_with_no_area_is_refused() {
    let wall = Mesh::new(vec![[0.0; 3], [1.0, 1.0, 0.0], [0.0, 0.0, 1.0]], vec![[0, 1, 2]]);
    let along_the_wall = DMat3::from_cols(DVec3::X, DVec3::NEG_X, DVec3::Z);
    let with = |matrix| Scene::new(vec![wall.clone()], vec![placed(matrix)]);
    for scene in [Scene::default(), with(scale(1.0, 1.0, 0.0)), with(along_the_wall)] {
        let message = baked(&scene).sample_surface(1000, 0, &[], &[]).unwrap_err().to_string();
        assert!(message.contains("nothing to sample"), "{message}");
    }
}
