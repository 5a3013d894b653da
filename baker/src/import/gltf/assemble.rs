//! Walks a scene's nodes, and turns what they place into a [`Scene`].
//!
//! The walk only plans and pays, from the counts that the file declares. So a scene that is too large is
//! refused before any mesh or instance is made.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use glam::DAffine3;

use super::file::File;
use super::hierarchy::{Hierarchy, Visit};
use super::json::Whole;
use super::mesh::MeshPlan;
use super::pose::{self, Joints, Pose, Skinning};
use super::reader::Reader;
use super::{camera, extensions, transform};
use crate::import::digests::{self, Digest, Memory};
use crate::import::fault::{At, Result, refuse};
use crate::import::limits::{self, MAX_INSTANCES};
use crate::import::parallel::in_parallel;
use crate::import::warnings::Warnings;
use crate::scene::{Instance, MAX_COORDINATE, Mesh, Node, Outline, Scene};

/// A file's scene, where the meshes that `memory` knows have no vertices or triangles, and the outline of each mesh.
pub fn outlined(
    file: &File,
    memory: Option<&dyn Memory>,
    warnings: &mut Warnings,
) -> Result<(Scene, Vec<Outline>)> {
    let (reader, path) = (&file.reader()?, &file.paths[0]);
    let (mut scene, plan) = walk(reader, &file.hierarchy, warnings)?;
    scene.materials = file.looks.materials(reader.document, path, |index| reader.image(index))?;
    (scene.keeps_attributes, scene.lacks_color_maps) =
        (file.looks.keeps_attributes, file.looks.lack_color_maps());
    let has_memory = memory.is_some();
    let keys = in_parallel(&plan.meshes, |mesh| Ok(has_memory.then(|| mesh.stored_key(reader)).flatten()))?;
    let memory = memory.zip(keys.iter().flatten().min().copied());
    let known =
        digests::from_bytes(&memory.map_or(Vec::new(), |(memory, sample)| memory.recall(path, sample)));

    let meshes = Vec::from_iter(plan.meshes.iter().zip(&keys));
    let (meshes, digests): (_, Vec<Digest>) =
        in_parallel(&meshes, |(mesh, key)| match key.and_then(|key| known.get(&key)) {
            Some(digest) => Ok((mesh.described(reader, &digest.triangles), digest.clone())),
            None => Ok(mesh.decode(reader)?.with_digest()),
        })?
        .into_iter()
        .unzip();
    if let Some((memory, sample)) =
        memory.filter(|_| keys.iter().flatten().any(|key| !known.contains_key(key)))
    {
        let keyed = keys.iter().zip(&digests).filter_map(|(key, digest)| Some(((*key)?, digest)));
        memory.remember(path, sample, &digests::to_bytes(keyed));
    }
    scene.meshes = meshes;
    scene.instances = plan.instances(reader, &file.hierarchy, &digests, warnings)?;
    scene.translate(extensions::offset(&file.document)?);
    Ok((scene, digests.iter().map(|digest| digest.outline).collect()))
}

/// These meshes of that scene, whole.
pub fn decoded(file: &File, wanted: &[usize]) -> Result<Vec<Mesh>> {
    let reader = &file.reader()?;
    let (_, plan) = walk(reader, &file.hierarchy, &mut Warnings::default())?;
    in_parallel(wanted, |&index| Ok(plan.meshes[index].decode(reader)?.mesh))
}

/// The scene without its materials, meshes and instances, and the plan for the last two.
fn walk<'a>(reader: &'a Reader, hierarchy: &Hierarchy, warnings: &mut Warnings) -> Result<(Scene, Plan<'a>)> {
    let document = reader.document;
    let mut plan = Plan::default();
    let mut scene = Scene::default();
    for &Visit { node: index, parent, visible } in &hierarchy.visits {
        let node = &document.nodes[index];
        scene.nodes.push(Node::new(index as u32, parent.map(|parent| parent as u32)));
        scene.node_names.extend(node.name.as_deref().map(|name| (index as u32, name.to_owned())));
        warnings.non_unit_rotations += usize::from(transform::has_non_unit_rotation(node, index));
        if let Some(mesh) = node.mesh.filter(|_| visible) {
            plan.place(reader, index, mesh, hierarchy, warnings)?;
        }
        // Hiding a node does not hide its camera.
        if let Some(camera) = node.camera {
            let place = format_args!("nodes[{index}]");
            let camera = document.cameras.item("cameras", camera).at(place)?;
            reader.budget.spend_on_name(camera.name.as_deref()).at(place)?;
            match hierarchy.world(index).ok().and_then(|world| camera::place(camera, node, &world)) {
                Some(camera) => scene.cameras.push(camera),
                None => warnings.unusable_cameras += 1,
            }
        }
    }
    Ok((scene, plan))
}

/// The meshes to decode, and the nodes that place them.
#[derive(Default)]
struct Plan<'a> {
    meshes: Vec<MeshPlan<'a>>,
    /// Indices into `meshes`, by glTF mesh and the bits of the node's weights. Skinned meshes are not shared.
    shared: HashMap<(Whole, Vec<u64>), usize>,
    joints_by_skin: HashMap<Whole, Joints>,
    /// Each node, with its index into `meshes`.
    placements: Vec<(usize, usize)>,
    instance_count: usize,
}

impl<'a> Plan<'a> {
    fn place(
        &mut self,
        reader: &'a Reader,
        index: usize,
        gltf_mesh: Whole,
        hierarchy: &Hierarchy,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let (node, place) = (&reader.document.nodes[index], format_args!("nodes[{index}]"));
        let count =
            node.instancing().map_or(Ok(1), |attributes| transform::instance_count(reader, attributes));
        let count = count.at(place)?;
        self.instance_count += count;
        limits::check(self.instance_count, MAX_INSTANCES, "instances").at(place)?;
        reader.budget.spend(count, size_of::<Instance>()).at(place)?;

        let defaults = &reader.document.meshes.item("meshes", gltf_mesh).at(place)?.weights;
        let weights = if node.weights.is_empty() { defaults } else { &node.weights };
        let joints = node.skin.map(|skin| self.joints(reader, skin, hierarchy)).transpose().at(place)?;
        let world = hierarchy.world(index)?;
        let pose = Pose { weights, skin: joints.map(|joints| Skinning { joints, node: world }) };

        let mut mesh = self.meshes.len();
        if pose.skin.is_none() {
            let bits = node.weights.iter().map(|weight| weight.to_bits()).collect();
            mesh = *self.shared.entry((gltf_mesh, bits)).or_insert(mesh);
        }
        if mesh == self.meshes.len() {
            self.meshes.push(MeshPlan::new(reader, gltf_mesh.0, pose, warnings)?);
        }
        self.placements.push((index, mesh));
        Ok(())
    }

    fn joints(&mut self, reader: &Reader, skin: Whole, hierarchy: &Hierarchy) -> Result<Joints> {
        Ok(match self.joints_by_skin.entry(skin) {
            Entry::Occupied(entry) => entry.get().clone(),
            Entry::Vacant(entry) => entry.insert(pose::joints(reader, skin, hierarchy)?).clone(),
        })
    }

    fn instances(
        &self,
        reader: &Reader,
        hierarchy: &Hierarchy,
        digests: &[Digest],
        warnings: &mut Warnings,
    ) -> Result<Vec<Instance>> {
        let mut instances = Vec::with_capacity(self.instance_count);
        for &(node, mesh) in &self.placements {
            let mut add = |transform: DAffine3| {
                if !transform.to_cols_array().iter().all(|value| value.abs() <= MAX_COORDINATE.into()) {
                    refuse!(Invalid, "the transform is not finite, or is beyond {MAX_COORDINATE:e}");
                }
                instances.push(Instance { mesh: mesh as u32, transform, source_node: Some(node as u32) });
                Ok(())
            };
            let (world, skinned) = (hierarchy.world(node)?, self.meshes[mesh].skin_placement(&digests[mesh]));
            let Some(attributes) = reader.document.nodes[node].instancing() else {
                add(skinned.unwrap_or(world)).at(format_args!("nodes[{node}]"))?;
                continue;
            };
            let place = format_args!("nodes[{node}].extensions.EXT_mesh_gpu_instancing");
            for (number, local) in transform::instances(reader, attributes, warnings).at(place)?.enumerate() {
                let transform = skinned.map_or_else(|| world * local, |skinned| local * skinned);
                add(transform).at(format_args!("{place}: instance {number}"))?;
            }
        }
        Ok(instances)
    }
}
