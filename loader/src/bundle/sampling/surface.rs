//! The selected part of a scene, ready to draw points from.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{DMat3, DVec3};
use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::scene::{Instance, Mesh, NONE};

use raykiln_kernels::ids::Ids;

use super::running_totals::RunningTotals;
use super::sample::Sample;
use super::shadows::{SelectedShadows, Shadows, area_vector};
use crate::bundle::{Catalog, Selector};
use crate::{Error, Hit};

/// Ends the search for a point where shear has left next to nothing of the area.
const MOST_DRAWS: usize = 1 << 20;

pub struct Surface<'a> {
    view: &'a SceneView,
    /// Where the scene has holes.
    ids: Option<&'a Ids>,
    /// `None` for a mesh that no selected instance places.
    meshes: Vec<Option<SelectedShadows>>,
    /// By the bound on each one's area.
    instances: RunningTotals,
}

impl<'a> Surface<'a> {
    pub fn new(
        (catalog, ids): (&'a Catalog, Option<&'a Ids>),
        nodes: &[Selector],
        materials: &[Selector],
    ) -> Result<Self, Error> {
        let view = catalog.view();
        let (is_under, material_indices) =
            (catalog.instances_under(nodes)?, catalog.materials_of(materials)?);
        let triangles = view.mesh_triangles()?;
        let mut by_geometry = HashMap::new();
        let mut shadows_of = |index: usize| {
            let mesh = &view.meshes[index];
            let of_geometry = || Arc::new(Shadows::new(triangles[index].clone()));
            let all = by_geometry.entry(mesh.geometry).or_insert_with(of_geometry).clone();
            SelectedShadows::new(all, runs_with(&material_indices, view, mesh))
        };

        let mut meshes = Vec::from_iter(view.meshes.iter().map(|_| None));
        let area_bound = |(instance, is_under): (&Instance, bool)| {
            if !(is_under || nodes.is_empty()) {
                return 0.0;
            }
            let index = instance.mesh as usize;
            let mesh = meshes[index].get_or_insert_with(|| shadows_of(index));
            growth(cofactors(linear(instance))).dot(mesh.totals())
        };
        let instances = RunningTotals::from_iter(view.instances.iter().zip(is_under).map(area_bound));
        match instances.total() > 0.0 {
            true => Ok(Surface { view, ids, meshes, instances }),
            false if nodes.is_empty() && materials.is_empty() => Err(Error::BadQuery(
                "there is nothing to sample: the scene has no triangle with an area".into(),
            )),
            false => Err(Error::BadFilter(
                "there is nothing to sample: the selection holds no triangle with an area; select more"
                    .into(),
            )),
        }
    }

    /// `random` gives numbers from 0 to below 1.
    pub fn sample(&self, random: &mut impl FnMut() -> f64) -> Result<Sample, Error> {
        (0..MOST_DRAWS).find_map(|_| self.draw(random)).ok_or_else(|| {
            Error::BadQuery(
                "there is nothing to sample: the triangles are all holes, or sheared transforms flatten them to next to no \
                 area; select other nodes, or apply the transforms to the vertices"
                    .into(),
            )
        })
    }

    fn draw(&self, random: &mut impl FnMut() -> f64) -> Option<Sample> {
        let index = self.instances.pick(random())?;
        let instance = &self.view.instances[index];
        let (mesh, cofactors) = (self.meshes[instance.mesh as usize].as_ref()?, cofactors(linear(instance)));
        let growth = growth(cofactors);
        let ([x, y, z], fraction) = ((growth * mesh.totals()).to_array(), random());
        let axis = [x, x + y].partition_point(|&total| total <= fraction * (x + y + z));
        let (triangle, corners) = mesh.pick(axis, random)?;

        let own_area = area_vector(corners);
        let placed_area = cofactors * own_area;
        (random() * growth.dot(own_area.abs()) < placed_area.length()).then_some(())?;
        let ([a, b, c], [u, v]) = (corners, weights(random));
        let hit = Hit { t: 0.0, u: u as f32, v: v as f32, instance: index as u32, triangle };
        self.ids.is_none_or(|ids| ids.opacity(&hit) >= 0.0).then(|| {
            let normal = placed_area.normalize() * self.view.handedness(index as u32);
            self.describe(index, triangle, a + (b - a) * u + (c - a) * v, normal)
        })
    }

    /// `point` is in the mesh's space.
    fn describe(&self, index: usize, triangle: u32, point: DVec3, normal: DVec3) -> Sample {
        let (view, instance) = (self.view, &self.view.instances[index]);
        let mesh = &view.meshes[instance.mesh as usize];
        let pivot = view.gases[view.geometries[mesh.geometry as usize].gas as usize].pivot.map(f64::from);
        let primitive = view.primitive_at(mesh, triangle);
        Sample {
            position: (linear(instance) * (point - DVec3::from(pivot)) + DVec3::from(instance.translation))
                .into(),
            normal: normal.as_vec3().into(),
            instance: index as u32,
            triangle,
            node: instance.gltf_node,
            mesh: mesh.gltf_mesh,
            primitive: primitive.map_or(NONE, |it| it.gltf_primitive),
            material: primitive.map_or(NONE, |it| it.material),
            primitive_triangle: primitive.map_or(NONE, |it| triangle.saturating_sub(it.first_triangle)),
        }
    }
}

/// The triangles of a mesh that have one of the sorted `materials`, or all if there are none.
fn runs_with(materials: &[u32], view: &SceneView, mesh: &Mesh) -> Vec<Range<usize>> {
    let count = view.geometries[mesh.geometry as usize].triangles;
    if materials.is_empty() {
        return Vec::from_iter(std::iter::once(0..count as usize));
    }
    let primitives = &view.primitives[view.primitives_of(mesh).range()];
    let ends = primitives.iter().skip(1).map(|next| next.first_triangle).chain([count]);
    let selected =
        primitives.iter().zip(ends).filter(|(it, _)| materials.binary_search(&it.material).is_ok());
    selected.map(|(primitive, end)| primitive.first_triangle as usize..end as usize).collect()
}

fn linear(instance: &Instance) -> DMat3 {
    DMat3::from_cols_array_2d(&instance.linear.map(|row| row.map(f64::from))).transpose()
}

fn cofactors(DMat3 { x_axis: x, y_axis: y, z_axis: z }: DMat3) -> DMat3 {
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}

/// The factor by which an area that faces each axis grows.
fn growth(cofactors: DMat3) -> DVec3 {
    [0, 1, 2].map(|axis| cofactors.col(axis).length()).into()
}

/// Those of a point of the parallelogram, folded into the triangle.
fn weights(random: &mut impl FnMut() -> f64) -> [f64; 2] {
    let (u, v) = (random(), random());
    if u + v > 1.0 { [1.0 - u, 1.0 - v] } else { [u, v] }
}
