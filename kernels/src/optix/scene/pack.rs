//! The GASes of a pack as OptiX is given them. No GPU is involved.
//!
//! A GAS is cut into pieces wherever a mesh or a glTF primitive begins. Each piece is one build input, and so has
//! hit records of its own.

use glam::Vec3;
use raykiln_cache_format::Section;
use raykiln_cache_format::parts::optix_accel::{GASES, Gas, INDICES, PIECES, Piece, VERTICES, WIDENED};
use raykiln_cache_format::parts::scene::Run;
use raykiln_cache_format::parts::tree::Bvh;
use raykiln_cache_format::parts::{SceneView, Traced, Triangles};
use rayon::prelude::*;

use super::recipe::PackRecipe;
use super::{limits, seams};
use crate::optix::PartError;

#[derive(Default)]
struct Plan {
    vertices: Vec<[f32; 3]>,
    indices: Vec<[u32; 3]>,
    pieces: Vec<Piece>,
}

impl PackRecipe {
    /// The sections of its part that come before any structure.
    pub fn sections(&self, view: &SceneView, bvh: &Bvh) -> Result<Vec<Section>, PartError> {
        let geometries = &view.geometries[view.geometries_in(self.pack.gases)];
        let (mut plan, mut gases) = (Plan::default(), vec![Run::default(); self.distances.len()]);
        for ((geometry, traced), cuts) in geometries.iter().zip(view.traced(geometries)?).zip(&self.cuts) {
            let gas = (geometry.gas - self.pack.gases.first) as usize;
            // A deformable mesh may rest with no area at all.
            let Some(traced) = traced.filter(|_| self.distances[gas].is_some()) else { continue };
            let (pieces, own) = (plan.add(traced, cuts.iter().copied()), &mut gases[gas]);
            *own = if own.count == 0 { pieces } else { Run { count: own.count + pieces.count, ..*own } };
        }
        let trees =
            gases.par_iter().zip(&view.gases[self.pack.gases.range()]).filter(|(own, _)| own.count > 0);
        trees.try_for_each(|(_, gas)| limits::check_tree(&bvh.nodes[gas.nodes.range()]))?;

        let is_alone = self.is_alone && plan.indices.iter().all(|[a, b, _]| a != b);
        let widen = |(&pieces, distance): (&Run, &Option<Vec3>)| {
            let (vertices, triangles) = plan.triangles_of(pieces);
            seams::widened(vertices, triangles, distance.unwrap_or_default(), is_alone)
        };
        let widened: Vec<_> = gases.par_iter().zip(&self.distances).flat_map_iter(widen).collect();
        let gas = |&pieces: &Run| Gas { pieces, longest_edges: plan.longest_edges(pieces).into() };
        Ok(vec![
            Section::new(&GASES, gases.par_iter().map(gas).collect()),
            Section::new(&WIDENED, if widened == plan.vertices { Vec::new() } else { widened }),
            Section::new(&PIECES, plan.pieces),
            Section::new(&VERTICES, plan.vertices),
            Section::new(&INDICES, plan.indices),
        ])
    }
}

impl Plan {
    /// Adds a geometry that is cut before these triangles, and gives its pieces.
    fn add(&mut self, Traced { triangles, member }: Traced, cuts: impl Iterator<Item = u32> + Clone) -> Run {
        let Triangles { vertices, indices, .. } = triangles;
        let (vertices, all) =
            (Run::append(&mut self.vertices, vertices), Run::append(&mut self.indices, indices));
        let cuts = cuts.filter(|&cut| cut < all.count);
        let piece = |(first, end): (u32, u32)| Piece {
            vertices,
            first_index: all.first,
            triangles: Run { first, count: end - first },
            member,
        };
        Run::append(
            &mut self.pieces,
            [0].into_iter().chain(cuts.clone()).zip(cuts.chain([all.count])).map(piece),
        )
    }

    /// A GAS's vertices, and its triangles as indices into those.
    fn triangles_of(&self, pieces: Run) -> (&[[f32; 3]], impl Iterator<Item = [usize; 3]> + Clone) {
        let pieces = &self.pieces[pieces.range()];
        let ends = pieces.first().zip(pieces.last());
        let vertices =
            ends.map_or(0..0, |(first, last)| first.vertices.first as usize..last.vertices.range().end);
        let start = vertices.start;
        let of_piece = move |piece: &Piece| {
            let first = piece.vertices.first as usize - start;
            let own = &self.indices[piece.first_index as usize..][piece.triangles.range()];
            own.iter().map(move |corners| corners.map(|corner| first + corner as usize))
        };
        (&self.vertices[vertices], pieces.iter().flat_map(of_piece))
    }

    fn longest_edges(&self, pieces: Run) -> Vec3 {
        let (vertices, triangles) = self.triangles_of(pieces);
        let corners = triangles.map(|corners| corners.map(|index| Vec3::from(vertices[index])));
        corners.fold(Vec3::ZERO, |longest, [a, b, c]| longest.max(a.max(b).max(c) - a.min(b).min(c)))
    }
}
