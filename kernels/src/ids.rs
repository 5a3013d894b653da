//! From a hit back to its source's node, mesh, primitive and material. The twin of `cuda/ids.cuh`.

use std::sync::OnceLock;

use bytemuck::{Pod, Zeroable, cast_slice};
use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::alpha::Alpha;
use raykiln_cache_format::parts::polygons::{POLYGONS, PolygonRun};
use raykiln_cache_format::parts::scene::{Instance, NONE, Primitive, Run};
use raykiln_cache_format::{Error, Part, Records};

use crate::Hit;
use crate::surfaces::{Point, is_uniform, opacity_at};
use crate::windings::Windings;

/// What an instance has of its source.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct InstanceIds {
    node: u32,
    mesh: u32,
    /// Its mesh's.
    pub primitives: Run,
}

/// Where a hit lies in the source. What that lacks is [`NONE`].
#[derive(Clone, Copy)]
pub(crate) struct SourceIds {
    pub node: u32,
    pub mesh: u32,
    pub primitive: u32,
    pub material: u32,
    pub primitive_triangle: u32,
}

impl SourceIds {
    pub const NONE: SourceIds =
        SourceIds { node: NONE, mesh: NONE, primitive: NONE, material: NONE, primitive_triangle: NONE };
}

/// A scene's ids, in flat tables.
pub struct Ids {
    /// For each instance.
    pub instances: Vec<InstanceIds>,
    /// Those of one mesh after another.
    pub primitives: Records<Primitive>,
    polygons: Records<PolygonRun>,
    /// Of those, unless all are opaque.
    pub alpha: Option<Alpha>,
    /// Of the whole scene, once they are wanted.
    pub windings: OnceLock<Windings>,
}

/// The same on a GPU.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct DeviceIds {
    /// The address of [`Ids::instances`].
    pub instances: u64,
    /// The address of [`Ids::primitives`].
    pub primitives: u64,
    /// The address of their [`DeviceSurfaces`].
    pub surfaces: u64,
    /// Zero where there are no tables.
    pub instance_count: u32,
    /// Zero.
    pub unused: u32,
}

/// The twin of `Surfaces` in `cuda/raykiln/surfaces.cuh`, and then of `OwnTables` in `cuda/ids.cuh`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct DeviceSurfaces {
    ids: [u64; 2],
    instance_count: u64,
    alpha: [u64; 4],
    /// The addresses of [their arrays](crate::surfaces::Attributes::arrays), once they are wanted.
    pub attributes: [u64; 6],
    /// That of [its windings](Ids::windings), likewise.
    pub windings: u64,
    /// The address of the runs of polygons, and how many there are.
    polygons: [u64; 2],
}

impl DeviceSurfaces {
    /// `place` gives the address of a copy of some bytes.
    pub fn new<E>(ids: &Ids, mut place: impl FnMut(&[u8]) -> Result<u64, E>) -> Result<DeviceSurfaces, E> {
        let mut own = DeviceSurfaces { instance_count: ids.instances.len() as u64, ..Zeroable::zeroed() };
        own.ids = [place(cast_slice(&ids.instances))?, place(cast_slice(&ids.primitives))?];
        if !ids.polygons.is_empty() {
            own.polygons = [place(cast_slice(&ids.polygons))?, ids.polygons.len() as u64];
        }
        for (address, array) in own.alpha.iter_mut().zip(ids.alpha.iter().flat_map(Alpha::arrays)) {
            *address = place(array)?;
        }
        Ok(own)
    }

    /// The ids, where a copy of this lies at `address`.
    pub fn ids(&self, address: u64) -> DeviceIds {
        let ([instances, primitives], instance_count) = (self.ids, self.instance_count as u32);
        DeviceIds { instances, primitives, surfaces: address, instance_count, unused: 0 }
    }
}

impl Ids {
    /// Gathers them, and verifies the scene's alpha part.
    pub fn of(view: &SceneView, alpha: Option<&Part>) -> Result<Ids, Error> {
        let ids = |instance: &Instance| {
            let mesh = &view.meshes[instance.mesh as usize];
            InstanceIds {
                node: instance.gltf_node,
                mesh: mesh.gltf_mesh,
                primitives: view.primitives_of(mesh),
            }
        };
        Ok(Ids {
            instances: view.instances.iter().map(ids).collect(),
            primitives: view.primitives.clone(),
            polygons: view.part.records(&POLYGONS)?,
            alpha: alpha.map(|part| Alpha::open(part, view.primitives.len())).transpose()?,
            windings: OnceLock::new(),
        })
    }

    /// The part of the light that a hit's surface stops, from 0 to 1. It is negative in a hole.
    #[inline(always)]
    pub fn opacity(&self, hit: &Hit) -> f32 {
        let Some(alpha) = &self.alpha else { return 1.0 };
        let Some(point) = self.point(hit) else { return 1.0 };
        opacity_at(alpha, point)
    }

    /// Whether that is the same all over its triangle.
    pub(crate) fn is_uniform(&self, hit: &Hit) -> bool {
        self.alpha.as_ref().zip(self.point(hit)).is_none_or(|(alpha, point)| is_uniform(alpha, point))
    }

    /// `None` for a miss, and on a mesh with no primitives.
    #[inline]
    pub(crate) fn point(&self, &Hit { instance, triangle, u, v, .. }: &Hit) -> Option<Point> {
        self.instances.get(instance as usize).filter(|own| own.primitives.count > 0)?;
        let primitive = self.primitive_at(instance, triangle);
        Some(Point {
            primitive,
            triangle: triangle.wrapping_sub(self.primitives[primitive].first_triangle),
            u,
            v,
        })
    }

    /// The index of the primitive that holds one of an instance's triangles. The instance must have primitives.
    #[inline]
    pub(crate) fn primitive_at(&self, instance: u32, triangle: u32) -> usize {
        let own = self.instances[instance as usize].primitives.range();
        let begun = self.primitives[own.clone()].partition_point(|run| run.first_triangle <= triangle);
        own.start + begun.saturating_sub(1)
    }

    pub(crate) fn polygon(&self, instance: u32, triangle: u32) -> u32 {
        let own = self.instances.get(instance as usize).filter(|own| own.primitives.count > 0);
        own.map_or(triangle, |own| PolygonRun::find(&self.polygons, own.primitives.first, triangle))
    }

    pub(crate) fn of_hit(&self, instance: u32, triangle: u32) -> SourceIds {
        let Some(&InstanceIds { node, mesh, primitives }) = self.instances.get(instance as usize) else {
            return SourceIds::NONE;
        };
        if primitives.count == 0 {
            return SourceIds { node, mesh, ..SourceIds::NONE };
        }
        let Primitive { first_triangle, gltf_primitive: primitive, material, .. } =
            self.primitives[self.primitive_at(instance, triangle)];
        SourceIds {
            node,
            mesh,
            primitive,
            material,
            primitive_triangle: triangle.wrapping_sub(first_triangle),
        }
    }
}
