//! A filter, as a walk reads it. The twin of `cuda/sieve.cuh`.
//!
//! It is the least opacity that counts, the address of its windings, and then a byte of rules for each instance, and then for each primitive. A walk reads one as it enters a GAS. Only
//! where that asks for it does it read a hit's instance's, and only for a mixed instance the primitive's.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytemuck::{Pod, Zeroable};
use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::scene::{Gas, Primitive};
use raykiln_cache_format::parts::tree::Bvh;

use crate::Hit;
use crate::ids::{DeviceIds, Ids, InstanceIds};
use crate::windings::Windings;

/// A rule: rays pass through the backs of triangles.
pub const SKIP_BACK: u8 = 1;
/// A rule: rays pass through their fronts.
pub const SKIP_FRONT: u8 = 2;
/// Both.
pub const SKIP: u8 = SKIP_BACK | SKIP_FRONT;
/// An instance's primitives differ.
const BY_PRIMITIVE: u8 = 4;
/// Of a placement's instance: some of its GAS is skipped.
pub(crate) const SIFT_GAS: u8 = 8;
/// All of it is.
pub(crate) const SKIP_GAS: u8 = 16;

/// Only the opacity of a point tells whether it is kept.
pub(crate) const BY_POINT: u8 = 32;

/// Where the rules begin among a sieve's bytes.
const RULES: usize = 16;

/// The side of a triangle that a ray comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Face {
    Back,
    Front,
}

impl Face {
    #[inline(always)]
    pub fn front_if(is_front: bool) -> Face {
        if is_front { Face::Front } else { Face::Back }
    }
}

/// What rays pass through.
pub struct Sieve {
    min_alpha: f32,
    /// Whether it skips any as a whole, and not only points of them.
    pub(crate) skips_faces: bool,
    /// As a GPU has them.
    bytes: Vec<u8>,
    ids: Arc<Ids>,
    /// Of what it keeps, once they are wanted.
    pub windings: OnceLock<Windings>,
}

/// The same on a GPU.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct DeviceSieve {
    /// The address of its [rules](Sieve::rules), or null to keep everything.
    pub rules: u64,
    /// Fields may need these too.
    pub ids: DeviceIds,
}

impl Sieve {
    /// Where among its rules a GPU finds the address of its windings.
    pub const WINDINGS_OFFSET: usize = 8;

    /// Skips each instance that `is_ignored`, and of the rest what `rule_of` each primitive says. That is given `None`
    /// for a mesh that has no primitives. It also skips holes, and what is less opaque than `min_alpha`.
    pub fn new(
        (view, bvh, ids): (&SceneView, &Bvh, Arc<Ids>),
        (is_ignored, min_alpha): (&[bool], f32),
        rule_of: impl Fn(Option<&Primitive>) -> u8,
    ) -> Sieve {
        let of_primitive = |(index, primitive)| {
            let [least, most] =
                ids.alpha.as_ref().map_or([1.0; 2], |alpha| alpha.opacities[index as usize].range);
            match rule_of(Some(primitive)) {
                rule if rule == SKIP || most < min_alpha => SKIP,
                rule if least < min_alpha => rule | BY_POINT,
                rule => rule,
            }
        };
        let of_primitives = Vec::from_iter((0u32..).zip(ids.primitives.iter()).map(of_primitive));
        let mut by_point_before = vec![0];
        for rule in &of_primitives {
            by_point_before
                .push(by_point_before[by_point_before.len() - 1] + usize::from(rule & BY_POINT != 0));
        }
        // A mesh's primitives are all alike where they lie within one run of equal rules.
        let mut run_starts = Vec::from_iter(0..of_primitives.len());
        for index in
            (1..of_primitives.len()).filter(|&index| of_primitives[index] == of_primitives[index - 1])
        {
            run_starts[index] = run_starts[index - 1];
        }
        let of_instance = |(instance, &is_ignored): (&InstanceIds, &bool)| match instance.primitives.range() {
            _ if is_ignored => SKIP,
            own if own.is_empty() => rule_of(None),
            own if run_starts[own.end - 1] <= own.start => of_primitives[own.start],
            own if by_point_before[own.start] < by_point_before[own.end] => BY_PRIMITIVE | BY_POINT,
            _ => BY_PRIMITIVE,
        };
        let mut rules = Vec::from_iter(ids.instances.iter().zip(is_ignored).map(of_instance));
        mark_placements(&mut rules, view, bvh);
        let bytes = [bytemuck::bytes_of(&[min_alpha, 0.0, 0.0, 0.0]), &rules, &of_primitives].concat();
        let skips_faces = bytes[RULES..].iter().any(|rule| rule & SKIP != 0);
        Sieve { min_alpha, skips_faces, bytes, ids, windings: OnceLock::new() }
    }

    /// What a GPU needs a copy of.
    pub fn rules(&self) -> &[u8] {
        &self.bytes
    }

    /// The runs of an instance's `count` triangles of which either face is kept.
    pub fn kept_triangles(&self, instance: u32, count: u32) -> Vec<Range<u32>> {
        let rule = self.rule_of(instance);
        if rule & BY_PRIMITIVE == 0 {
            return Vec::from_iter((rule & SKIP != SKIP).then_some(0..count));
        }
        let own = self.ids.instances[instance as usize].primitives.range();
        let starts = self.ids.primitives[own.clone()].iter().map(|it| it.first_triangle.min(count));
        let runs = starts.clone().zip(starts.skip(1).chain([count])).map(|(start, end)| start..end);
        let rules = &self.bytes[RULES + self.ids.instances.len()..][own];
        runs.zip(rules).filter(|&(_, &rule)| rule != SKIP).map(|(run, _)| run).collect()
    }

    #[inline]
    pub(crate) fn rule_of(&self, instance: u32) -> u8 {
        if (instance as usize) < self.ids.instances.len() { self.bytes[RULES + instance as usize] } else { 0 }
    }

    #[inline]
    pub(crate) fn rule_of_triangle(&self, instance: u32, triangle: impl FnOnce() -> u32) -> u8 {
        match self.rule_of(instance) {
            rule if rule & BY_PRIMITIVE == 0 => rule,
            _ => self.bytes[RULES + self.ids.instances.len() + self.ids.primitive_at(instance, triangle())],
        }
    }

    #[inline]
    pub(crate) fn keeps(&self, instance: u32, triangle: impl FnOnce() -> u32, face: Face) -> bool {
        self.rule_of_triangle(instance, triangle) & if face == Face::Front { SKIP_FRONT } else { SKIP_BACK }
            == 0
    }

    /// For points, which take a triangle as a whole: the faces that are skipped all over it.
    #[inline]
    pub(crate) fn skipped_faces(&self, instance: u32, triangle: u32) -> u8 {
        let (rule, hit) =
            (self.rule_of_triangle(instance, || triangle), Hit { instance, triangle, ..Hit::MISS });
        if rule & BY_POINT != 0 && self.ids.is_uniform(&hit) && !self.is_solid(&hit) {
            SKIP
        } else {
            rule & SKIP
        }
    }

    /// It is equal for instances of one mesh of which the same is kept.
    pub(crate) fn likeness(&self, instance: u32) -> (u32, u8) {
        (
            self.ids.instances.get(instance as usize).map_or(0, |own| own.primitives.first),
            self.rule_of(instance),
        )
    }

    /// Of a hit on a face that it keeps.
    #[inline(always)]
    pub(crate) fn is_solid(&self, hit: &Hit) -> bool {
        self.ids.opacity(hit) >= self.min_alpha
    }
}

/// Adds to the rule of each placement's instance what holds for all the instances that share its GAS.
fn mark_placements(rules: &mut [u8], view: &SceneView, bvh: &Bvh) {
    let mut members = vec![Vec::new(); view.gases.len()];
    for geometry in view.geometries.iter().filter(|geometry| geometry.vertices.count > 0) {
        let first =
            view.gases[geometry.gas as usize].vertices.first as usize + geometry.vertices.first as usize;
        members[geometry.gas as usize].extend(bvh.vertices.get(first).map(|vertex| vertex.member));
    }
    let mut is_marked = vec![false; rules.len()];
    for placement in bvh.placements {
        let instance = bvh.instance(placement.instance);
        if is_marked.get_mut(instance as usize).is_none_or(|own| std::mem::replace(own, true)) {
            continue;
        }
        let gas = Gas::placed_by(placement, &view.gases);
        let rule = |&member: &u32| {
            rules.get(bvh.instance(placement.instance.wrapping_add(member)) as usize).copied().unwrap_or(0)
        };
        let own = members.get(gas).into_iter().flatten().map(rule);
        let mark = if own.clone().all(|rule| rule == SKIP) {
            SKIP_GAS
        } else if own.clone().any(|rule| rule != 0) {
            SIFT_GAS
        } else {
            0
        };
        rules.get_mut(instance as usize).into_iter().for_each(|rule| *rule |= mark);
    }
}
