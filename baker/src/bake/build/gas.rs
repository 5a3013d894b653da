//! Gathers the pairs and vertices of GASes into the arrays that the builders read.

use glam::{Vec3, Vec3A};
use raykiln_cache_format::pages;
use raykiln_cache_format::parts::scene::{Geometry, Run};
use raykiln_cache_format::parts::tree::{Pair, TriangleTag, Vertex};
use raykiln_kernels::build::{Bounds, Forest, Tree};
use rayon::prelude::*;

use super::arrangement::Arrangement;
use super::geometry::{FAR_COORDINATE, Group, Style};
use super::patches::{Patch, patches};
use super::pricing;
use crate::Error;
use crate::scene::Scene;

/// A GAS gets a pivot where it lies this many times its own size from zero, or less if that is far in itself.
const FAR: f32 = 1024.0;

/// Fails unless every index of the builders and of traversal stays within 31 bits.
pub fn check_pair_count(count: usize) -> Result<(), Error> {
    const LIMIT: usize = 1 << 29;
    (count <= LIMIT)
        .then_some(())
        .ok_or(Error::TooLarge { what: "pairs of distinct triangles and instances", limit: LIMIT })
}

/// One GAS before its tree is built.
pub struct GasInput {
    /// Of [`Primitives::pairs`].
    pub traced: Run,
    pub untraced: Vec<(Pair, [TriangleTag; 2])>,
    pub vertices: Run,
    pub pivot: Vec3,
    /// Their GAS is still to be numbered.
    pub geometries: Vec<Geometry>,
}

impl GasInput {
    /// Counts a patch in, and keeps what is not traced of it.
    fn add(&mut self, patch: &Patch) {
        let moved = |pair: Pair| pair.map(|index| self.vertices.count + index);
        self.untraced.extend(patch.untraced.iter().map(|&(pair, tags)| (moved(pair), tags)));
        self.traced.count += patch.traced.len() as u32;
        self.vertices.count += patch.vertices.len() as u32;
    }
}

#[derive(Default)]
pub struct Primitives {
    pub pairs: Vec<Pair>,
    pub tags: Vec<[TriangleTag; 2]>,
    pub vertices: Vec<Vertex>,
    pub gases: Vec<GasInput>,
}

impl Primitives {
    /// Of some of the arrangement's groups, whose meshes have been decoded.
    pub fn gather(groups: &[&Group], arrangement: &Arrangement, scene: &Scene) -> Result<Primitives, Error> {
        let of_member = |&member: &u32| {
            let geometry = &arrangement.geometries[member as usize];
            let triangles = &scene.meshes[geometry.mesh].triangles;
            patches(&geometry.vertices(scene), triangles, arrangement.style == Style::Deformable)
        };
        let patches: Vec<Vec<Vec<Patch>>> =
            groups.par_iter().map(|group| group.members.par_iter().map(of_member).collect()).collect();
        let total = |count: fn(&Patch) -> usize| patches.iter().flatten().flatten().map(count).sum::<usize>();
        let (pair_count, vertex_count) =
            (total(|patch| patch.traced.len()), total(|patch| patch.vertices.len()));
        check_pair_count(pair_count + total(|patch| patch.untraced.len()))?;

        let mut all = Primitives {
            pairs: pages::zeroed(pair_count),
            tags: pages::zeroed(pair_count),
            vertices: pages::zeroed(vertex_count),
            gases: Vec::new(),
        };
        let mut room = Room { pairs: &mut all.pairs, tags: &mut all.tags, vertices: &mut all.vertices };
        let mut moves = Vec::new();
        for (group, patches) in groups.iter().zip(patches) {
            let mut gas = GasInput {
                traced: Run { first: (pair_count - room.pairs.len()) as u32, count: 0 },
                untraced: Vec::new(),
                vertices: Run { first: (vertex_count - room.vertices.len()) as u32, count: 0 },
                pivot: pivot(
                    patches.iter().flatten().fold(Bounds::EMPTY, |bounds, patch| bounds.union(patch.bounds)),
                ),
                geometries: Vec::new(),
            };
            for (member, (&geometry, patches)) in (0..).zip(group.members.iter().zip(patches)) {
                let first = gas.vertices.count;
                for patch in patches {
                    let (to, first_vertex, pivot) = (room.take_for(&patch), gas.vertices.count, gas.pivot);
                    gas.add(&patch);
                    moves.push(move || to.fill(patch, first_vertex, pivot, member));
                }
                let triangles = arrangement.geometries[geometry as usize].outline.triangles;
                gas.geometries.push(Geometry {
                    gas: 0,
                    triangles,
                    vertices: Run { first, count: gas.vertices.count - first },
                });
            }
            all.gases.push(gas);
        }
        moves.into_par_iter().for_each(|run| run());
        Ok(all)
    }

    /// The boxes of an IAS as primitives, and their tree if there are any.
    pub fn of_boxes(boxes: &[Bounds]) -> (Primitives, Vec<Tree>) {
        let corner = |position: Vec3A| Vertex { position: position.into(), member: 0 };
        let vertices = boxes.iter().flat_map(|bounds| [bounds.low, bounds.high].map(corner)).collect();
        let count = boxes.len() as u32;
        let pairs = (0..count).map(|index| [2 * index, 2 * index + 1, 2 * index, 2 * index + 1]).collect();
        let all = Primitives { pairs, vertices, ..Primitives::default() };
        let trees = Vec::from_iter((count > 0).then(|| all.tree(Run { first: 0, count }, 0, false)));
        (all, trees)
    }

    pub fn forest<'a>(&'a self, trees: &'a [Tree]) -> Forest<'a> {
        Forest { trees, primitives: &self.pairs, vertices: &self.vertices }
    }

    /// Describes the tree over a run of primitives.
    pub fn tree(&self, primitives: Run, first_vertex: u32, may_split: bool) -> Tree {
        pricing::tree((&self.pairs, &self.vertices), primitives, first_vertex, may_split)
    }
}

/// A part of the arrays of [`Primitives`].
struct Room<'a> {
    pairs: &'a mut [Pair],
    tags: &'a mut [[TriangleTag; 2]],
    vertices: &'a mut [Vertex],
}

impl<'a> Room<'a> {
    fn take_for(&mut self, patch: &Patch) -> Room<'a> {
        let counted = "the arrays have room for every patch";
        Room {
            pairs: self.pairs.split_off_mut(..patch.traced.len()).expect(counted),
            tags: self.tags.split_off_mut(..patch.traced.len()).expect(counted),
            vertices: self.vertices.split_off_mut(..patch.vertices.len()).expect(counted),
        }
    }

    /// Moves a patch into its GAS.
    fn fill(self, patch: Patch, first_vertex: u32, pivot: Vec3, member: u32) {
        for ((pair, tags), source) in self.pairs.iter_mut().zip(self.tags).zip(patch.traced) {
            (*pair, *tags) = (source.0.map(|index| first_vertex + index), source.1);
        }
        for (vertex, position) in self.vertices.iter_mut().zip(patch.vertices.into_iter().map(Vec3::from)) {
            // NaNs are left alone, as processors differ in what arithmetic makes of their bits.
            let position = Vec3::select(position.is_nan_mask(), position, position - pivot).into();
            *vertex = Vertex { position, member };
        }
    }
}

/// A point to measure a far-away GAS's vertices from, so that rays near them keep their precision.
///
/// Along each axis that it is used on, it is within a factor of two of every vertex, so subtracting it is exact
/// (Sterbenz's lemma).
fn pivot(bounds: Bounds) -> Vec3 {
    let least_distance = (bounds.extent() * 4.0)
        .max(Vec3A::splat(FAR_COORDINATE))
        .min(Vec3A::splat(FAR * bounds.extent().max_element()));
    let is_far = bounds.low.abs().cmpgt(least_distance) & bounds.low.cmple(bounds.high);
    Vec3A::select(is_far, bounds.low, Vec3A::ZERO).into()
}
