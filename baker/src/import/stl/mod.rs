//! STL. Each solid is a node, whose triangles share no vertices.

pub mod binary;
mod text;

use rayon::prelude::*;

use super::fault::{At, Result};
use super::model::{Hidden, Model};
use super::polygons::centred;
use super::selection::Listed;
use crate::scene::{Mesh, Primitive};

pub fn of_binary(bytes: &[u8], hidden: &Hidden) -> Result<Model> {
    let solids = binary::solids(bytes)?.into_iter().map(|facets| (String::new(), binary::vertices(facets)));
    model(solids, hidden, |vertices, triangles| Ok(Mesh::new(vertices, triangles)))
}

pub fn of_text(text: &[u8], hidden: &Hidden) -> Result<Model> {
    let solids = text::solids(text)?.into_iter().map(|solid| (solid.name, solid.vertices));
    model(solids, hidden, |vertices, triangles| centred(&vertices, triangles))
}

fn model<Vertex>(
    solids: impl Iterator<Item = (String, Vec<Vertex>)>,
    hidden: &Hidden,
    mesh: fn(Vec<Vertex>, Vec<[u32; 3]>) -> Result<Mesh>,
) -> Result<Model> {
    let (mut model, mut first_facet) = (Model { nodes: Vec::new(), meshes: Vec::new() }, 0u32);
    for (node, (name, vertices)) in solids.enumerate() {
        let count = (vertices.len() / 3) as u32;
        let own = (!hidden.has(node)).then(|| {
            let triangles =
                (0..count).into_par_iter().map(|facet| [0, 1, 2].map(|corner| 3 * facet + corner));
            let mut mesh = mesh(vertices, triangles.collect()).at(format_args!("solid {node}"))?;
            mesh.primitives.extend((count > 0).then(|| Primitive::new(0, 0, None)));
            mesh.polygons
                .extend((0..count).filter(|_| first_facet > 0).map(|facet| first_facet.wrapping_add(facet)));
            Ok(mesh)
        });
        model.meshes.push((node, own.transpose()?));
        model.nodes.push(Listed { node, parent: None, name });
        first_facet = first_facet.wrapping_add(count);
    }
    Ok(model)
}
