//! Sums a BVH's triangles into clusters, one for each of its nodes.

use std::collections::HashMap;

use arrayvec::ArrayVec;
use bytemuck::Zeroable;
use glam::{DAffine3, DMat3, Vec3};
use raykiln_cache_format::parts::scene::{Gas, NONE};
use raykiln_cache_format::parts::tree::{Bvh, LEAF, Placement, TriangleTag, WIDTH, pair_triangle};

use super::sum::Sum;
use crate::sieve::{SIFT_GAS, SKIP, SKIP_GAS, Sieve};
use crate::windings::{Family, Link, REACH, SCALE};

type Cluster = (Sum, Link);
type Clusters = ArrayVec<Cluster, WIDTH>;
/// A placement's first pair and root, and what is kept of it.
type Likeness = (u32, u32, Option<(u32, u8)>);

struct Gathering<'a> {
    bvh: &'a Bvh<'a>,
    sieve: Option<&'a Sieve>,
    is_deformable: bool,
    /// For each pair, whether a spatial split has listed it before.
    is_copy: Vec<bool>,
    known: HashMap<Likeness, Option<Cluster>>,
    families: Vec<Family>,
}

/// Of what the sieve keeps. The clusters of a deformable scene are always opened, as they do not follow its vertices.
pub fn families(bvh: &Bvh, (gases, is_deformable): (&[Gas], bool), sieve: Option<&Sieve>) -> Vec<Family> {
    let (is_copy, families) = (copies(bvh, gases), vec![EMPTY]);
    let mut gathering = Gathering { bvh, sieve, is_deformable, is_copy, known: HashMap::new(), families };
    let whole = if bvh.ias.is_empty() { None } else { gathering.of_ias(0) };
    gathering.families[0] = gathering.family(whole.as_slice());
    gathering.families
}

/// Its clusters are closed, and hold no point.
const EMPTY: Family = {
    let mut rows = [[0.0; 8]; 16];
    (rows[SCALE], rows[REACH]) = ([-1.0; 8], [-1.0; 8]);
    Family { rows, links: [Link { children: 0, ..Link::ROOT }; 8] }
};

fn copies(bvh: &Bvh, gases: &[Gas]) -> Vec<bool> {
    let mut is_copy = vec![false; bvh.pairs.len()];
    for gas in gases {
        let member = |pair: usize| bvh.vertices[(gas.vertices.first + bvh.pairs[pair][0]) as usize].member;
        let mut named =
            Vec::from_iter(gas.pairs.range().map(|pair| ((member(pair), bvh.tags[pair][0]), pair)));
        named.sort_unstable();
        named.array_windows().for_each(|[(earlier, _), (name, pair)]| is_copy[*pair] = earlier == name);
    }
    is_copy
}

impl Gathering<'_> {
    fn of_ias(&mut self, index: u32) -> Option<Cluster> {
        let node = &self.bvh.ias[index as usize];
        let child = |slot| match node.link(index, slot) {
            link if link & LEAF == 0 => self.of_ias(link),
            link => self.of_placement(link ^ LEAF),
        };
        let children: Clusters = node.slots().filter_map(child).collect();
        self.joined(&children, &[], Link::ROOT)
    }

    fn of_placement(&mut self, index: u32) -> Option<Cluster> {
        let placement = &self.bvh.placements[index as usize];
        let instance = self.bvh.instance(placement.instance);
        let sieve = self.sieve.filter(|sieve| sieve.rule_of(instance) & (SIFT_GAS | SKIP_GAS) != 0);
        let key = (placement.first_pair, placement.root, sieve.map(|sieve| sieve.likeness(instance)));
        if !self.known.contains_key(&key) {
            let own = self.of_gas(placement, placement.root);
            self.known.insert(key, own);
        }
        let (sum, link) = self.known[&key]?;
        let remainder = self.bvh.remainders.get(index as usize).map_or([0.0; 3], |own| own.translation);
        let translation = Vec3::from(placement.translation).as_dvec3() + Vec3::from(remainder).as_dvec3();
        let to_object =
            DMat3::from_cols_array_2d(&placement.to_object.map(|row| row.map(f64::from))).transpose();
        let transform = DAffine3 { matrix3: to_object.inverse(), translation };
        Some((sum.placed(&transform, instance), Link { placement: index, ..link }))
    }

    /// Of a node, or with [`LEAF`] of a pair.
    fn of_gas(&mut self, placement: &Placement, index: u32) -> Option<Cluster> {
        let (bvh, mut children) = (self.bvh, Clusters::new());
        let (mut first_leaf, mut leaves) = (index ^ LEAF, 1);
        if index & LEAF == 0 {
            let node = &bvh.nodes[index as usize];
            let inner = node.slots().map(|slot| node.link(index, slot)).filter(|link| link & LEAF == 0);
            children.extend(inner.filter_map(|link| self.of_gas(placement, link)));
            (first_leaf, leaves) = (node.first_leaf, node.leaf_mask.count_ones());
        }
        let (mut triangles, mut kept) = (ArrayVec::<Sum, { 2 * WIDTH }>::new(), 0);
        for bit in 0..2 * leaves as usize {
            let (pair, side) = ((placement.first_pair + first_leaf) as usize + bit / 2, bit % 2);
            let corners = pair_triangle(bvh.pairs[pair], side)
                .map(|own| bvh.vertices[(placement.first_vertex + own) as usize]);
            let (instance, tag) =
                (bvh.instance(placement.instance.wrapping_add(corners[0].member)), bvh.tags[pair][side]);
            let is_skipped = |sieve: &Sieve| sieve.skipped_faces(instance, tag.triangle()) == SKIP;
            if tag != TriangleTag::NONE && !self.is_copy[pair] && !self.sieve.is_some_and(is_skipped) {
                triangles.push(Sum::of_triangle(corners.map(|corner| corner.position)));
                kept |= 1 << bit;
            }
        }
        self.joined(&children, &triangles, Link { first_leaf, kept, placement: NONE, ..Link::zeroed() })
    }

    /// `link` has the triangles.
    fn joined(&mut self, children: &[Cluster], triangles: &[Sum], link: Link) -> Option<Cluster> {
        if triangles.is_empty() && children.len() < 2 {
            return children.first().copied();
        }
        let link = Link { family: self.families.len() as u32, children: children.len() as u16, ..link };
        if !children.is_empty() {
            self.families.push(self.family(children));
        }
        Some((Sum::of(children.iter().map(|&(sum, _)| sum).chain(triangles.iter().copied())), link))
    }

    fn family(&self, clusters: &[Cluster]) -> Family {
        let mut family = EMPTY;
        for (lane, (sum, link)) in clusters.iter().enumerate() {
            let column = if self.is_deformable { [0.0; 16] } else { sum.column() };
            family.rows.iter_mut().zip(column).for_each(|(row, number)| row[lane] = number);
            family.links[lane] = *link;
        }
        family
    }
}
