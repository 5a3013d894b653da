//! Instances that are traced as copies of their meshes: those that squash them, and those of a flattened scene.

use foldhash::{HashMap, HashSet};
use glam::{DAffine3, DMat3, DVec3};
use raykiln_kernels::build::Bounds;
use raykiln_kernels::thickened;

use super::geometry::{Geometry, Style, Traced, error_gain, power_of_two_in};
use crate::Error;
use crate::scene::{Draft, Instance, MAX_COORDINATE};

/// A transform that magnifies rounding errors more than this is applied to the vertices instead of the rays.
const MAX_ERROR_GAIN: f64 = 1e3;
/// A small scene could ask for any number of copies.
const MAX_COPIED_TRIANGLES: usize = 1 << 27;
/// Copies that nobody asked for also grow no faster than the scene.
const FREE_COPIED_TRIANGLES: usize = 1 << 22;
const COPIES_OF_EACH: usize = 8;
/// An instance is flattened only where rounding moves its vertices by no more than this part of a typical edge.
const MAX_BLUR: f64 = 1.0 / 1024.0;

pub struct Copier<'a> {
    draft: &'a Draft<'a>,
    geometries: &'a mut Vec<Geometry>,
    style: Style,
    known: HashMap<(u32, [u64; 12]), u32>,
    triangles: usize,
    limit: usize,
}

impl<'a> Copier<'a> {
    pub fn new(draft: &'a Draft, geometries: &'a mut Vec<Geometry>, style: Style) -> Self {
        let own: usize = geometries.iter().map(size_of_copy).sum();
        let unasked =
            if style == Style::Flat { usize::MAX } else { FREE_COPIED_TRIANGLES + COPIES_OF_EACH * own };
        Copier {
            draft,
            geometries,
            style,
            known: HashMap::default(),
            triangles: 0,
            limit: unasked.min(MAX_COPIED_TRIANGLES),
        }
    }

    /// What is traced for each instance. The copies are added to the geometries.
    pub fn targets(mut self, geometry_of_mesh: &[u32]) -> Result<Vec<Option<Traced>>, Error> {
        let scene = &*self.draft.scene;
        let own = |instance: &Instance| Traced::of(instance, scene, geometry_of_mesh);
        let is_flattened = self.style == Style::Flat && !is_flat(scene.instances.iter().map(own));
        let anchor = self.draft.bounds().filter(|_| is_flattened).map(anchor_of);
        let target = |(number, instance)| {
            let target = own(instance);
            let linear = target.transform.matrix3;
            match anchor.filter(|&anchor| self.stays_sharp(instance, anchor)) {
                _ if linear == DMat3::ZERO || !target.transform.is_finite() => Ok(None),
                Some(anchor) => self.copy(target, anchor).map(Some),
                None if is_safely_invertible(linear) => Ok(Some(target)),
                None if self.style == Style::Deformable => Err(Error::BadScene(format!(
                    "instance {number} scales its mesh flat, which a deformable bundle cannot; apply that to the vertices"
                ))),
                None => match thickened(linear).filter(|&(_, linear)| is_safely_invertible(linear)) {
                    Some(thickened) => self.squashed(target, thickened).map(Some),
                    None => self.copy(target, target.transform.translation).map(Some),
                },
            }
        };
        scene.instances.iter().enumerate().map(target).collect()
    }

    /// Whether `f32` resolves an instance's triangles where they are measured from `anchor`.
    fn stays_sharp(&self, instance: &Instance, anchor: DVec3) -> bool {
        let triangles = f64::from(self.draft.outlines[instance.mesh as usize].triangles);
        self.draft.bounds_of(instance).is_some_and(|bounds| {
            let distance = (bounds.low - anchor).abs().max((bounds.high - anchor).abs()).max_element();
            distance * f64::from(f32::EPSILON / 2.0)
                <= MAX_BLUR * bounds.extent().max_element() / triangles.sqrt()
                && distance <= MAX_COORDINATE.into()
        })
    }

    /// The same triangles in the scene, placed by no more than a mirroring and a move to `anchor`.
    fn copy(&mut self, target: Traced, anchor: DVec3) -> Result<Traced, Error> {
        // A mirroring stays in the placement, where it keeps the copy right side out.
        let mirrors = target.transform.matrix3.determinant() < 0.0;
        let mirror = DMat3::from_diagonal(DVec3::new(if mirrors { -1.0 } else { 1.0 }, 1.0, 1.0));
        let transform = DAffine3::from_mat3_translation(mirror, anchor);
        let applied = DAffine3::from_mat3_translation(
            mirror * target.transform.matrix3,
            mirror * (target.transform.translation - anchor),
        );
        if applied == DAffine3::IDENTITY {
            return Ok(Traced { transform, ..target });
        }
        Ok(Traced { geometry: self.geometry_of(target.geometry, applied)?, transform })
    }

    /// All instances that scale one axis of a mesh to nothing share a copy, whatever else they do.
    fn squashed(&mut self, target: Traced, (axis, matrix3): (usize, DMat3)) -> Result<Traced, Error> {
        let geometry =
            self.geometry_of(target.geometry, DAffine3::from_scale(DVec3::ONE - DVec3::AXES[axis]))?;
        Ok(Traced { geometry, transform: DAffine3 { matrix3, ..target.transform } })
    }

    fn geometry_of(&mut self, original: u32, applied: DAffine3) -> Result<u32, Error> {
        let next = self.geometries.len() as u32;
        let geometry =
            *self.known.entry((original, applied.to_cols_array().map(f64::to_bits))).or_insert(next);
        if geometry == next {
            let source = &self.geometries[original as usize];
            self.triangles += size_of_copy(source);
            if self.triangles > self.limit {
                let what = if self.style == Style::Flat {
                    "triangles to flatten"
                } else {
                    "triangles in instances that are scaled flat"
                };
                return Err(Error::TooLarge { what, limit: self.limit });
            }
            let outline = source.outline.transformed(&applied);
            self.geometries.push(Geometry { applied: Some(applied), outline, ..*source });
        }
        Ok(geometry)
    }
}

fn size_of_copy(geometry: &Geometry) -> usize {
    geometry.outline.triangles.max(geometry.outline.vertices) as usize
}

/// What a flattened scene's vertices are measured from: a round point near it, which is zero where that is near. A substitute
/// holds it in `f32`.
fn anchor_of(scene: Bounds<DVec3>) -> DVec3 {
    let step = 4.0 * power_of_two_in(scene.extent().max_element());
    let anchor = ((scene.centre() / step).round() * step + 0.0).as_vec3();
    if anchor.is_finite() { anchor.as_dvec3() } else { DVec3::ZERO }
}

/// Whether they would share one GAS as they are.
fn is_flat(mut targets: impl Iterator<Item = Traced>) -> bool {
    let (mut seen, mut first) = (HashSet::default(), None);
    targets.all(|target| {
        seen.insert(target.geometry) && *first.get_or_insert(target.transform) == target.transform
    })
}

fn is_safely_invertible(linear: DMat3) -> bool {
    let fits = |matrix: DMat3| matrix.as_mat3().is_finite();
    fits(linear) && linear.try_inverse().is_some_and(fits) && error_gain(linear) <= MAX_ERROR_GAIN
}
