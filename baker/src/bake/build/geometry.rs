//! What an arrangement is made of: geometries, the groups of them that share a GAS, and what stands for an instance.

use std::borrow::Cow;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use raykiln_cache_format::Key;

use crate::scene::{Instance, Outline, Scene};

/// From here on, an `f32` steps by more than a centimetre.
pub const FAR_COORDINATE: f32 = (1 << 17) as f32;
const SITE_SIZE: f32 = FAR_COORDINATE / 8.0;

/// What a scene is baked for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Plain,
    /// It has a geometry for each mesh and no other, and one pack.
    Deformable,
    /// Instances are traced as copies, in as few GASes as may be.
    Flat,
}

/// A list of triangles that is stored once, however many meshes have it.
#[derive(Clone)]
pub struct Geometry {
    /// One that has it...
    pub mesh: usize,
    /// ...or that it is a copy of, with this applied to its vertices.
    pub applied: Option<DAffine3>,
    pub outline: Outline,
    /// It shares a GAS and a pack only with those of the same.
    pub batch: usize,
}

impl Geometry {
    /// Its mesh must have been decoded.
    pub fn vertices<'a>(&self, scene: &'a Scene) -> Cow<'a, [[f32; 3]]> {
        let own = &scene.meshes[self.mesh].vertices;
        let Some(applied) = self.applied else { return own.into() };
        own.iter()
            .map(|&vertex| applied.transform_point3(Vec3::from(vertex).as_dvec3()).as_vec3().into())
            .collect()
    }

    /// Roughly where it lies, if that is far from zero. Each site's GAS then gets a pivot of its own.
    pub fn site(&self) -> [i64; 3] {
        self.outline.landmark.map(|x| if x.abs() < FAR_COORDINATE { 0 } else { (x / SITE_SIZE) as i64 })
    }
}

/// What rays meet in place of one instance. Its transform has an inverse.
#[derive(Clone, Copy)]
pub struct Traced {
    pub geometry: u32,
    pub transform: DAffine3,
}

impl Traced {
    /// An instance's own mesh, where the scene places it.
    pub fn of(instance: &Instance, scene: &Scene, geometry_of_mesh: &[u32]) -> Traced {
        Traced { geometry: geometry_of_mesh[instance.mesh as usize], transform: scene.placement(instance) }
    }

    /// The transform of vertices that have had `pivot` taken from them.
    pub fn pivoted(&self, pivot: [f32; 3]) -> DAffine3 {
        DAffine3 {
            translation: self.transform.transform_point3(Vec3::from(pivot).as_dvec3()),
            ..self.transform
        }
    }
}

/// Skeel's condition number, which uneven scaling along the mesh's own axes does not raise.
pub fn error_gain(linear: DMat3) -> f64 {
    (linear.abs() * (linear.inverse().abs() * DVec3::ONE)).max_element()
}

/// The largest that is no larger.
pub fn power_of_two_in(length: f64) -> f64 {
    f64::from_bits(length.to_bits() & f64::INFINITY.to_bits())
}

/// The geometries that make up one GAS.
pub struct Group {
    /// At least one.
    pub members: Vec<u32>,
    /// For each placement of the GAS, the instance of each member.
    pub instances: Vec<u32>,
}

impl Group {
    pub fn of(geometry: u32, instances: Vec<u32>) -> Group {
        Group { members: vec![geometry], instances }
    }

    /// Adds a geometry to a group that is placed once.
    pub fn add(&mut self, geometry: u32, instance: u32) {
        self.members.push(geometry);
        self.instances.push(instance);
    }

    pub fn outlines<'a>(&self, geometries: &'a [Geometry]) -> impl Iterator<Item = &'a Outline> {
        self.members.iter().map(|&member| &geometries[member as usize].outline)
    }

    pub fn triangles(&self, geometries: &[Geometry]) -> u64 {
        self.outlines(geometries).map(|outline| u64::from(outline.triangles)).sum()
    }

    /// A hash of all that its GAS is built from.
    pub fn key(&self, geometries: &[Geometry]) -> Key {
        let contents = Vec::from_iter(self.outlines(geometries).map(|own| own.content));
        Key::builder("raykiln GAS").input(bytemuck::cast_slice(&contents)).finish()
    }
}
