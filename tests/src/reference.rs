//! A brute-force tracer in `f64`, which judges what a back end answers.
//!
//! Within rounding of an edge or of another surface, more than one answer is right. So the judge asks two
//! things: that a reported hit really lies on the ray and on its triangle, and that no nearer hit is beyond doubt.

use std::collections::BTreeSet;

use glam::{DVec3, Vec3};
use raykiln_baker::scene::Scene;
use raykiln_fixtures::affine;
use raykiln_loader::{Hit, Ray};
use rayon::prelude::*;

use crate::Answers;

/// How far a point may be off, for the size of the coordinates that it was computed from: about 80 `f32` ulps.
const TOLERANCE: f64 = 1e-5;

/// A triangle where the scene places it.
pub struct Placed {
    /// Its corners in the source's order.
    pub corners: [DVec3; 3],
    /// The unit normal of its front.
    pub normal: DVec3,
    /// The largest coordinate that went into placing it.
    pub magnitude: f64,
    /// Its instance and triangle.
    pub ids: (u32, u32),
    /// Whether a filter lets rays through its back, and its front.
    pub is_skipped: [bool; 2],
}

/// Every triangle of a scene that has an area and a finite place.
pub struct Reference {
    /// In the order of their ids.
    pub triangles: Vec<Placed>,
}

fn wide(vector: [f32; 3]) -> DVec3 {
    Vec3::from(vector).as_dvec3()
}

impl Reference {
    /// Places every triangle.
    pub fn new(scene: &Scene) -> Reference {
        let mut triangles = Vec::new();
        for (number, instance) in (0..).zip(&scene.instances) {
            let mesh = &scene.meshes[instance.mesh as usize];
            let transform = affine(instance.rows()) * glam::DAffine3::from_translation(mesh.centre.into());
            for (triangle, indices) in (0..).zip(&mesh.triangles) {
                let corners @ [a, b, c] =
                    indices.map(|index| transform.transform_point3(wide(mesh.vertices[index as usize])));
                let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
                let normal = if transform.matrix3.determinant() < 0.0 { -normal } else { normal };
                let magnitude =
                    a.abs().max(b.abs()).max(c.abs()).max(transform.translation.abs()).max_element();
                triangles.push(Placed {
                    corners,
                    normal,
                    magnitude,
                    ids: (number, triangle),
                    is_skipped: [false; 2],
                });
            }
        }
        Reference { triangles }
    }

    /// Panics on the first wrong answer.
    pub fn judge(&self, rays: &[Ray], answers: &Answers) {
        assert_eq!(answers.hits.len(), rays.len());
        let fault = |(index, ray): (usize, &Ray)| {
            let (hit, normal) = (answers.hits[index], answers.normals[index]);
            let fault = self.fault(ray, &hit, wide(normal), answers.occluded[index])?;
            Some(format!("ray {index}, {ray:?}, got {hit:?} with normal {normal:?}: {fault}"))
        };
        if let Some(fault) = rays.par_iter().enumerate().find_map_first(fault) {
            panic!("{fault}");
        }
    }

    /// Panics unless each ray has all of its hits, once and in order.
    pub fn judge_all(&self, rays: &[Ray], hits: &[Vec<Hit>], normals: &[Vec<[f32; 3]>]) {
        assert_eq!(hits.len(), rays.len());
        (rays, hits, normals).into_par_iter().for_each(|(ray, hits, normals)| {
            let ids = BTreeSet::from_iter(hits.iter().map(|hit| (hit.instance, hit.triangle)));
            let is_ordered = hits.is_sorted_by_key(|hit| (hit.t, hit.instance, hit.triangle));
            assert!(is_ordered && ids.len() == hits.len(), "{ray:?} has {hits:?}");
            for (hit, &normal) in hits.iter().zip(normals) {
                assert_eq!(
                    self.placed(hit).unwrap().fault(ray, hit, wide(normal)),
                    None,
                    "{ray:?} has {hit:?}"
                );
            }
            let is_missed = |it: &&Placed| it.is_surely_hit(ray, ray.tmax.into()) && !ids.contains(&it.ids);
            assert_eq!(self.triangles.iter().find(is_missed).map(|it| it.ids), None, "{ray:?} has {hits:?}");
        });
    }

    /// The triangle that a hit names.
    pub fn placed(&self, hit: &Hit) -> Option<&Placed> {
        let index = self.triangles.binary_search_by_key(&(hit.instance, hit.triangle), |placed| placed.ids);
        index.ok().map(|index| &self.triangles[index])
    }

    fn fault(&self, ray: &Ray, hit: &Hit, normal: DVec3, occluded: bool) -> Option<String> {
        if occluded != hit.is_hit() {
            return Some(format!("occlusion says {occluded}"));
        }
        if hit.is_hit() {
            let Some(placed) = self.placed(hit) else { return Some("no such triangle can be hit".into()) };
            if let Some(fault) = placed.fault(ray, hit, normal) {
                return Some(fault);
            }
        } else if *hit != Hit::MISS || normal != DVec3::ZERO {
            return Some("a miss has other values".into());
        }
        let limit = f64::from(hit.t.min(ray.tmax));
        let missed =
            self.triangles.iter().find(|placed| ray.is_valid() && placed.is_surely_hit(ray, limit))?;
        Some(format!("it passes through {:?} first", missed.ids))
    }
}

impl Placed {
    fn slack(&self, ray: &Ray) -> f64 {
        TOLERANCE * (self.magnitude + wide(ray.origin).abs().max_element())
    }

    /// Whether each face that the ray may meet is skipped. Seen edge on, that is both.
    fn skips(&self, ray: &Ray) -> impl Iterator<Item = bool> {
        let cosine = self.normal.dot(wide(ray.direction).normalize());
        [cosine > -1e-3, cosine < 1e-3]
            .into_iter()
            .zip(self.is_skipped)
            .filter_map(|(may, skips)| may.then_some(skips))
    }

    fn fault(&self, ray: &Ray, hit: &Hit, normal: DVec3) -> Option<String> {
        let ([a, b, c], [t, u, v]) = (self.corners, [hit.t, hit.u, hit.v].map(f64::from));
        if !(ray.is_valid() && (ray.tmin..=ray.tmax).contains(&hit.t)) {
            return Some("t is outside the ray".into());
        }
        if self.is_skipped != [false; 2] && self.skips(ray).all(|is_skipped| is_skipped) {
            return Some("the filter ignores that face".into());
        }
        if !(u >= 0.0 && v >= 0.0 && u + v <= 1.0 + 1e-6) {
            return Some("u and v are outside the triangle".into());
        }
        let gap = (a + (b - a) * u + (c - a) * v).distance(wide(ray.origin) + wide(ray.direction) * t);
        if gap.is_nan() || gap > self.slack(ray) {
            return Some(format!("the points that t and (u, v) name are {gap} apart"));
        }
        // Rounding a corner turns a thin triangle further.
        let width = (b - a).cross(c - a).length() / a.distance(b).max(b.distance(c)).max(c.distance(a));
        let is_close = normal.distance(self.normal) <= TOLERANCE * (1.0 + self.magnitude / width);
        (!(is_close && (normal.length() - 1.0).abs() < 1e-6))
            .then(|| format!("the normal is {}", self.normal))
    }

    /// Whether the ray passes well inside the triangle, well after its `tmin` and well before `limit`.
    fn is_surely_hit(&self, ray: &Ray, limit: f64) -> bool {
        let (origin, direction, slack) = (wide(ray.origin), wide(ray.direction), self.slack(ray));
        let approach = self.normal.dot(direction);
        let (t, doubt) = (self.normal.dot(self.corners[0] - origin) / approach, slack / approach.abs());
        let is_inside_edge = |edge: usize| {
            let [from, to, opposite] = [0, 1, 2].map(|step| self.corners[(edge + step) % 3]);
            let across = (to - from).cross(direction).normalize();
            across.dot(origin - from) * across.dot(opposite - from).signum() > slack
        };
        t - doubt > f64::from(ray.tmin)
            && t + doubt < limit
            && (0..3).all(is_inside_edge)
            && !self.skips(ray).any(|is_skipped| is_skipped)
    }
}
