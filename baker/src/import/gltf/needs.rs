//! Which buffers and images a scene needs: none of animations, of uncompressed fallbacks or of whatever is not placed.
//!
//! A reference that leads nowhere is left for the decoder, which knows the place to name.

use std::collections::{BTreeMap, BTreeSet};

use gltf::json::mesh::Semantic;

use super::blob::{Blob, Purpose};
use super::document::{Document, Node, Primitive};
use super::hierarchy::Hierarchy;
use super::json::Whole;
use super::looks::Looks;
use super::topology::Topology;

fn placing<'a>(document: &'a Document, hierarchy: &'a Hierarchy) -> impl Iterator<Item = &'a Node> + Clone {
    let visible = hierarchy.visits.iter().filter(|visit| visit.visible);
    visible.map(|visit| &document.nodes[visit.node]).filter(|node| node.mesh.is_some())
}

/// Those with triangles that are placed, each once.
pub fn primitives<'a>(document: &'a Document, hierarchy: &Hierarchy) -> Vec<&'a Primitive> {
    let meshes = BTreeSet::from_iter(placing(document, hierarchy).filter_map(|node| Some(node.mesh?.0)));
    let meshes = meshes.into_iter().filter_map(|mesh| document.meshes.get(Whole(mesh)));
    meshes.flat_map(|mesh| mesh.primitives.iter()).filter(|it| Topology::of(it).is_some()).collect()
}

pub fn blobs(document: &Document, hierarchy: &Hierarchy, looks: &Looks) -> BTreeMap<Blob, Purpose> {
    let (mut geometry, mut surfaces, mut needs) = (Stored::default(), Stored::default(), BTreeMap::new());
    for primitive in primitives(document, hierarchy) {
        match primitive.draco() {
            Some(draco) => geometry.views.push(draco.buffer_view),
            None => geometry.accessors.extend(primitive.indices),
        }
        geometry.add(primitive, primitive.attributes.placing());
        let own = if looks.keeps_attributes { &mut geometry } else { &mut surfaces };
        own.add(primitive, looks.wanted(primitive).semantics().into_iter().flatten());
    }
    let nodes = placing(document, hierarchy);
    geometry
        .accessors
        .extend(nodes.clone().filter_map(|it| document.skins.get(it.skin?)?.inverse_bind_matrices));
    geometry.accessors.extend(nodes.filter_map(Node::instancing).flat_map(|all| all.values()));
    for index in looks.images() {
        let image = &document.images.0[index];
        if image.buffer_view.is_none() && image.uri.as_deref().is_some_and(|uri| !uri.is_empty()) {
            needs.insert(Blob::Image(index), Purpose::Surfaces);
        }
        surfaces.views.extend(image.buffer_view);
    }
    needs.extend(surfaces.buffers(document).map(|blob| (blob, Purpose::Surfaces)));
    needs.extend(geometry.buffers(document).map(|blob| (blob, Purpose::Geometry)));
    needs
}

#[derive(Default)]
struct Stored {
    accessors: Vec<Whole>,
    views: Vec<Whole>,
}

impl Stored {
    fn add(&mut self, primitive: &Primitive, semantics: impl Iterator<Item = Semantic>) {
        for semantic in semantics {
            let is_plain = primitive.draco().is_none_or(|draco| draco.attributes.get(&semantic).is_none());
            self.accessors.extend(primitive.attributes.get(&semantic).filter(|_| is_plain));
            if !matches!(semantic, Semantic::Joints(_) | Semantic::Weights(_)) {
                self.accessors.extend(primitive.targets.iter().filter_map(|target| target.get(&semantic)));
            }
        }
    }

    fn buffers(mut self, document: &Document) -> impl Iterator<Item = Blob> {
        for accessor in self.accessors.iter().filter_map(|&index| document.accessors.get(index)) {
            self.views.extend(accessor.buffer_view);
            self.views.extend(
                accessor.sparse.iter().flat_map(|it| [it.indices.buffer_view, it.values.buffer_view]),
            );
        }
        self.views
            .into_iter()
            .filter_map(|index| document.buffer_views.get(index))
            .map(|view| view.meshopt().map_or(view.buffer, |meshopt| meshopt.buffer))
            .filter_map(|index| document.buffers.get(index).map(|_| Blob::Buffer(index.0)))
    }
}
