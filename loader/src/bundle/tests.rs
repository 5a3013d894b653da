//! Selecting nodes and materials, in catalogs that are put together by hand and in 0.1's.

use bytemuck::Zeroable;
use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::scene::{self, Instance, Material, Mesh, NONE, NodeName, NodeParent, Run};
use raykiln_cache_format::{Key, Part, Section};

use super::{Bundle, Catalog, Selector};
use crate::Error;

/// Nodes are an index, a parent and a name. Each of the `placing` nodes has an instance of one mesh, "Pane".
fn catalog(nodes: &[(u32, u32, &str)], placing: &[u32], materials: &[(&str, u32)]) -> Catalog {
    let mut text = Vec::new();
    let mut store = |name: &str| Run::append(&mut text, name.bytes());
    let mut names =
        Vec::from_iter(nodes.iter().map(|node| NodeName { gltf_node: node.0, name: store(node.2) }));
    names.sort_by_key(|name| name.gltf_node);
    let parents = nodes.iter().map(|&(gltf_node, parent, _)| NodeParent { gltf_node, parent });
    let instances = placing.iter().map(|&gltf_node| Instance { gltf_node, ..Instance::zeroed() });
    let materials = materials.iter().map(|&(name, flags)| Material { name: store(name), flags }).collect();
    let sections = vec![
        Section::new(&scene::GASES, vec![Zeroable::zeroed()]),
        Section::new(&scene::GEOMETRIES, vec![Zeroable::zeroed()]),
        Section::new(&scene::MESHES, vec![Mesh { name: store("Pane"), ..Mesh::zeroed() }]),
        Section::new(&scene::INSTANCES, instances.collect()),
        Section::new(&scene::SUBSTITUTES, Vec::new()),
        Section::new(&scene::NODE_NAMES, names),
        Section::new(&scene::HIERARCHY, parents.collect()),
        Section::new(&scene::MATERIALS, materials),
        Section::new(&scene::TEXT, text),
    ];
    Catalog(SceneView::open(&Part::new(scene::SCENE, Key::builder("test").finish(), sections)).unwrap())
}

fn house() -> Catalog {
    let nodes = [(9, NONE, "House"), (4, 9, "Windows"), (1, 4, ""), (2, 9, "Door"), (0, NONE, "Ground")];
    catalog(&nodes, &[1, 1, 2, 0], &[("glass", Material::DOUBLE_SIDED), ("", 0), ("Glass, frosted", 0)])
}

#[track_caller]
fn assert_says<T: std::fmt::Debug>(result: Result<T, Error>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn a_node_brings_its_descendants() {
    let under = |selectors: &[Selector]| house().instances_under(selectors).unwrap();
    assert_eq!(under(&["house".into()]), [true, true, true, false]);
    assert_eq!(under(&["win*".into(), 0.into()]), [true, true, false, true]);
    assert_eq!(under(&[]), [false; 4]);
}

#[test]
fn only_a_nameless_node_goes_by_its_meshs_name() {
    assert_eq!(house().instances_under(&["pane".into()]).unwrap(), [true, true, false, false]);
}

#[test]
fn materials_come_sorted_and_once() {
    assert_eq!(house().materials_of(&[2.into(), "glass*".into()]).unwrap(), [0, 2]);
    assert_eq!(house().double_sided().unwrap(), [true, false, false]);
}

#[test]
fn each_selector_must_pick_something() {
    let misspelt = house().instances_under(&["Door".into(), "Windwos".into()]);
    assert!(matches!(misspelt, Err(Error::BadFilter(_))));
    assert_says(misspelt, r#"no node matches "Windwos": the nearest names are "Windows""#);
    assert_says(house().instances_under(&[3.into()]), "there is no node #3: the scene has 5, from #0 to #9");
    assert_says(house().materials_of(&[3.into()]), "there is no material #3");
}

#[test]
fn a_long_chain_needs_no_stack() {
    let chain = Vec::from_iter((0..200_000u32).map(|index| (index, index.wrapping_sub(1), "link")));
    let catalog = catalog(&chain, &[0, 199_999], &[]);
    assert_eq!(catalog.instances_under(&[1.into()]).unwrap(), [false, true]);
    assert_eq!(catalog.nodes().unwrap()[199_999].depth, 199_999);
}

#[test]
fn nodes_that_form_no_trees_are_refused() {
    for nodes in [&[(0, 1, ""), (1, 0, "")][..], &[(0, NONE, ""), (0, NONE, "")], &[(1, NONE, "")]] {
        assert_says(catalog(nodes, &[0], &[]).nodes(), "do not form trees");
    }
}

#[test]
fn a_scene_from_arrays_has_nothing_to_select_and_is_not_old() {
    let arrays = catalog(&[], &[NONE], &[]);
    assert_says(arrays.instances_under(&["*".into()]), "the scene has no nodes");
    assert_says(arrays.materials_of(&[0.into()]), "the scene has no materials");
    assert!(arrays.double_sided().unwrap().is_empty());
}

#[test]
fn a_bundle_of_the_first_release_has_only_materials_indices() {
    let old = Bundle::open("../tests/golden/0.1/sampler.rkb").unwrap().catalog().unwrap();
    assert_eq!(old.materials_of(&[1.into()]).unwrap(), [1]);
    assert_says(old.materials_of(&[2.into()]), "there is no material #2");
    assert_eq!((old.instances_under(&[]).unwrap(), old.materials_of(&[]).unwrap()), (vec![false; 8], vec![]));
    assert_says(old.instances_under(&[0.into()]), "bake it again");
    assert_says(old.materials_of(&["wood".into()]), "bake it again");
    assert_says(old.double_sided(), "bake it again");
}
