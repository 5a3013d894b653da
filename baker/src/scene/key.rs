//! The key of a plain scene. What is not an array goes into it as text, whose every byte is fixed by released keys.

use bytemuck::cast_slice;
use raykiln_loader::{Camera, Key, Projection};

use super::{Instance, Look, Material, Mesh, Node, Primitive, Scene};

impl Scene {
    /// A hash of all that it holds.
    pub(crate) fn key(&self) -> Key {
        let Scene {
            meshes,
            instances,
            origin,
            cameras,
            nodes,
            node_names,
            materials,
            warnings,
            keeps_attributes,
            lacks_color_maps,
        } = self;
        let mut text = format!(
            "(DVec3({}), [{}], {{{}}}, [{}])",
            list(*origin, float),
            list(cameras, camera),
            list(node_names, |(node, name)| format!("{node}: {}", quoted(name))),
            list(warnings, |warning| quoted(warning)),
        );
        if !(nodes.is_empty() && materials.is_empty()) {
            text += &format!(" [{}] [{}]", list(nodes, node), list(materials, material));
        }
        let words = |&Instance { mesh, transform, source_node }| {
            let ids = [u64::from(mesh), source_node.map_or(u64::MAX, u64::from)];
            transform.to_cols_array().map(f64::to_bits).into_iter().chain(ids)
        };
        let words = Vec::from_iter(instances.iter().flat_map(words));
        let mut key = Key::builder("raykiln plain scene").input(text).input(cast_slice(&words));
        if *keeps_attributes || materials.iter().any(|material| material.look != Look::PLAIN) {
            let looks = materials.iter().flat_map(|it| [it.look.alpha_key(), it.look.color_key()]);
            let shadings = meshes.iter().map(|mesh| mesh.shading.key(&mesh.triangles));
            key = key
                .input([*keeps_attributes, *lacks_color_maps].map(u8::from))
                .input(cast_slice(&Vec::from_iter(looks.chain(shadings))));
        }
        for Mesh { name, vertices, centre, triangles, source_mesh, primitives, polygons, shading: _ } in
            meshes
        {
            if *centre != [0.0; 3] {
                key = key.input(cast_slice(centre));
            }
            if !polygons.is_empty() {
                key = key.input("polygons").input(cast_slice(polygons));
            }
            let text = format!("({}, {}, [{}])", quoted(name), id(*source_mesh), list(primitives, primitive));
            key = key.input(text).input(cast_slice(vertices)).input(cast_slice(triangles));
        }
        key.finish()
    }
}

fn camera(camera: &Camera) -> String {
    let [eye, forward, up] = [camera.eye, camera.forward, camera.up].map(|vector| list(vector, float));
    let projection = match camera.projection {
        Projection::Perspective { yfov } => format!("Perspective {{ yfov: {} }}", float(yfov)),
        Projection::Orthographic { half_height } => {
            format!("Orthographic {{ half_height: {} }}", float(half_height))
        }
    };
    let name = quoted(&camera.name);
    let frame = [camera.depths[0], camera.depths[1], camera.aspect.unwrap_or(0.0)];
    let frame = if camera.has_frame() { format!(", frame: [{}]", list(frame, float)) } else { String::new() };
    format!(
        "Camera {{ name: {name}, eye: [{eye}], forward: [{forward}], up: [{up}], projection: {projection}{frame} }}"
    )
}

fn primitive(&Primitive { first_triangle: first, source_primitive: index, material }: &Primitive) -> String {
    format!("Primitive {{ first_triangle: {first}, gltf_primitive: {index}, material: {} }}", id(material))
}

fn node(&Node { source_node, parent }: &Node) -> String {
    format!("({source_node}, {})", id(parent))
}

fn material(Material { name, double_sided, look: _ }: &Material) -> String {
    format!("({}, {double_sided})", quoted(name))
}

fn list<T>(items: impl IntoIterator<Item = T>, text: impl Fn(T) -> String) -> String {
    Vec::from_iter(items.into_iter().map(text)).join(", ")
}

fn id(id: Option<u32>) -> String {
    id.map_or("None".into(), |id| format!("Some({id})"))
}

fn float(x: f64) -> String {
    match x == 0.0 || (1e-4..1e16).contains(&x.abs()) {
        true => format!("{x}{}", if x.fract() == 0.0 { ".0" } else { "" }),
        false => format!("{x:e}"),
    }
}

/// Only controls are escaped: which other characters are printable changes with Unicode's version.
fn quoted(text: &str) -> String {
    let escaped = |character| match character {
        '"' | '\\' => format!("\\{character}"),
        '\0' => r"\0".into(),
        '\t' => r"\t".into(),
        '\r' => r"\r".into(),
        '\n' => r"\n".into(),
        _ if character.is_control() => format!("\\u{{{:x}}}", u32::from(character)),
        _ => character.into(),
    };
    format!("\"{}\"", String::from_iter(text.chars().map(escaped)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_those_of_the_first_release() {
        let key = |scene: &Scene| format!("{:.16}", scene.key());
        let mesh = Mesh::new(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], vec![[0, 1, 2]]);
        let rows = [[1.0, 0.5, 0.0, 7.0], [0.0, 1.0, 0.0, 8.0], [0.0, 0.0, -1.0, 9.0]];
        let mut scene = Scene::new(vec![mesh], vec![Instance::new(0, rows)]);
        assert_eq!(key(&scene), "e15380602796f466");

        scene.meshes[0].name = "Tür 窯 \"it's\" \\ \0\t\r\n\u{1b}\u{7f}\u{9b}".into();
        assert_eq!(key(&scene), "cfb0da1ad936e7a0");

        scene.meshes[0].source_mesh = Some(2);
        scene.meshes[0].primitives = vec![Primitive::new(0, 4, None), Primitive::new(1, 4, Some(5))];
        (scene.instances[0].source_node, scene.origin) = (Some(3), [-0.0, 6378137.25, 1e16]);
        scene.node_names.extend([(3, "a".into()), (10, "b".into())]);
        scene.warnings.extend(["one".into(), "two".into()]);
        let axes = [[1e-4, 9.5e-5, 1e15], [f64::NAN, f64::NEG_INFINITY, 0.1], [0.0, 1.0, -1.5e300]];
        let projections =
            [Projection::Perspective { yfov: 0.7 }, Projection::Orthographic { half_height: 2.0 }];
        scene.cameras.extend(projections.map(|projection| Camera::new("eye", axes, projection)));
        assert_eq!(key(&scene), "b4decb7a9c4151ce");
    }

    #[test]
    fn nodes_and_materials_are_in_the_key() {
        let with_nodes =
            |parent| Scene { nodes: vec![Node::new(0, None), Node::new(1, parent)], ..Scene::default() };
        let with_material =
            |name, sides| Scene { materials: vec![Material::new(name, sides)], ..Scene::default() };
        let scenes = [
            Scene::default(),
            with_nodes(None),
            with_nodes(Some(0)),
            with_material("", false),
            with_material("", true),
            with_material("glass", true),
        ];
        assert_eq!(std::collections::BTreeSet::from_iter(scenes.iter().map(Scene::key)).len(), scenes.len());
    }
}
