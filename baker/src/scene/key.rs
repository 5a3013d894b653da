//! The key of a plain scene. Each struct is taken apart whole, so that a new field cannot be forgotten.

use bytemuck::cast_slice;
use raykiln_loader::{Camera, Key, Projection};
use serde_json::{Value, json};

use super::{Instance, Material, Mesh, Node, Primitive, Scene};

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
        let small = json!([
            origin.map(f64::to_bits),
            Value::from_iter(cameras.iter().map(camera)),
            Value::from_iter(materials.iter().map(material)),
            node_names,
            warnings,
            [keeps_attributes, lacks_color_maps],
        ]);
        let nodes = Vec::from_iter(
            nodes.iter().map(|&Node { source_node, parent }| [source_node.into(), id(parent)]),
        );
        let words = |&Instance { mesh, transform, source_node }| {
            transform.to_cols_array().map(f64::to_bits).into_iter().chain([mesh.into(), id(source_node)])
        };
        let instances = Vec::from_iter(instances.iter().flat_map(words));
        let mut key = Key::builder("raykiln plain scene").input(small.to_string());
        key = key.input(cast_slice(&nodes)).input(cast_slice(&instances));
        for Mesh { name, vertices, centre, triangles, source_mesh, primitives, polygons, shading } in meshes {
            let words = |&Primitive { first_triangle, source_primitive, material }| {
                [first_triangle.into(), source_primitive.into(), id(material)]
            };
            let ids = Vec::from_iter(primitives.iter().flat_map(words).chain([id(*source_mesh)]));
            key =
                key.input(name).input(cast_slice(&ids)).input(cast_slice(centre)).input(cast_slice(polygons));
            key = key
                .input(cast_slice(vertices))
                .input(cast_slice(triangles))
                .input(shading.key(triangles).as_bytes());
        }
        key.finish()
    }
}

fn id(id: Option<u32>) -> u64 {
    id.map_or(u64::MAX, u64::from)
}

fn camera(camera: &Camera) -> Value {
    let lens = match camera.projection {
        Projection::Perspective { yfov } => [yfov, 0.0, camera.aspect.unwrap_or(0.0)],
        Projection::Orthographic { half_height } => [0.0, half_height, camera.aspect.unwrap_or(0.0)],
    };
    let numbers = [camera.eye, camera.forward, camera.up, lens].into_iter().flatten().chain(camera.depths);
    json!([camera.name, Vec::from_iter(numbers.map(f64::to_bits))])
}

fn material(Material { name, double_sided, look }: &Material) -> Value {
    json!([name, double_sided, look.alpha_key().to_string(), look.color_key().to_string()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edit_gives_another_key() {
        let mesh = Mesh::new(vec![[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]], vec![[0, 1, 2]]);
        let mut scene = Scene::new(vec![mesh], vec![Instance::new(0, [[1.0; 4]; 3])]);
        let edits: [fn(&mut Scene); _] = [
            |_| {},
            |it| it.meshes[0].name = "Tür".into(),
            |it| it.meshes[0].vertices[0][0] = -0.0,
            |it| it.meshes[0].triangles[0] = [1, 2, 0],
            |it| it.meshes[0].centre[1] = 1e7,
            |it| it.meshes[0].polygons = vec![3],
            |it| it.meshes[0].source_mesh = Some(0),
            |it| it.meshes[0].primitives = vec![Primitive::new(0, 0, Some(0))],
            |it| it.meshes[0].shading.texcoords = vec![[0.5; 2]; 3],
            |it| it.instances[0].source_node = Some(0),
            |it| it.instances[0].transform.translation.x = 2.0,
            |it| it.origin[2] = f64::NAN,
            |it| it.origin[2] = f64::INFINITY,
            |it| it.nodes = vec![Node::new(0, None), Node::new(1, None)],
            |it| it.nodes[1].parent = Some(0),
            |it| it.node_names.extend([(0, "a".into())]),
            |it| it.materials.push(Material::new("", false)),
            |it| it.materials[0].double_sided = true,
            |it| it.materials[0].name = "glass".into(),
            |it| it.warnings.push("one".into()),
            |it| it.keeps_attributes = true,
            |it| it.cameras.push(Camera::new("", [[1.0; 3]; 3], Projection::Perspective { yfov: 1.0 })),
            |it| it.cameras[0].projection = Projection::Orthographic { half_height: 1.0 },
            |it| it.cameras[0].depths[0] = 0.25,
        ];
        let keys = edits.map(|edit| {
            edit(&mut scene);
            scene.key()
        });
        assert_eq!(std::collections::BTreeSet::from(keys).len(), keys.len());
    }
}
