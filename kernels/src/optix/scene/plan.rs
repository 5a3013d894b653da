//! A scene's instances as OptiX is given them: each whole, on the same GASes as our own BVH has. No GPU is involved.

use std::collections::HashMap;

use glam::Vec3;
use raykiln_cache_format::Section;
use raykiln_cache_format::parts::SceneView;
use raykiln_cache_format::parts::optix_accel::{
    INSTANCES, Instance, LONGEST_EDGE, PLACEMENTS, REMAINDERS, SURFACES, Surface,
};
use raykiln_cache_format::parts::scene::{self, Gas, NONE};
use raykiln_cache_format::parts::tree::{Bvh, Placement};

use super::limits;
use super::packs::Packs;
use crate::optix::PartError;

/// The sections of an accel part that come before any structure.
pub fn sections(view: &SceneView, bvh: &Bvh, packs: &Packs) -> Result<Vec<Section>, PartError> {
    let can_be_hit = |placement| {
        packs.gases.get(Gas::placed_by(placement, &view.gases)).is_some_and(|gas| gas.pieces.count > 0)
    };
    let id = |&index: &usize| bvh.instance(bvh.placements[index].instance);
    let mut order =
        Vec::from_iter((0..bvh.placements.len()).filter(|&index| can_be_hit(&bvh.placements[index])));
    order.sort_by_key(id);
    order.dedup_by_key(|index| id(index));
    if !order.is_empty() {
        limits::check_tree(bvh.ias)?;
    }

    let mut planner = Planner { view, bvh, packs, surfaces: Vec::new(), first_records: HashMap::new() };
    let instances: Option<Vec<_>> =
        order.iter().map(|&index| planner.instance(&bvh.placements[index])).collect();
    let instances =
        instances.ok_or_else(|| view.part.malformed("its placements do not fit its instances"))?;
    let longest_edges = |instance: &Instance| {
        let own = Vec3::from(packs.gases[instance.gas as usize].longest_edges);
        instance.transform.map(|row| Vec3::from_slice(&row).abs().dot(own))
    };
    let placement = |index: &usize| Placement { instance: id(index), ..bvh.placements[*index] };
    Ok(vec![
        Section::new(&LONGEST_EDGE, vec![instances.iter().flat_map(longest_edges).fold(0.0, f32::max)]),
        Section::new(&PLACEMENTS, order.iter().map(placement).collect()),
        Section::new(
            &REMAINDERS,
            order.iter().filter_map(|&index| bvh.remainders.get(index).copied()).collect(),
        ),
        Section::new(&SURFACES, planner.surfaces),
        Section::new(&INSTANCES, instances),
    ])
}

struct Planner<'a> {
    view: &'a SceneView,
    bvh: &'a Bvh<'a>,
    packs: &'a Packs,
    surfaces: Vec<Surface>,
    /// By a GAS, and the mesh of an instance that places it. Meshes with the same triangles may differ in their materials.
    first_records: HashMap<(u32, u32), u32>,
}

impl Planner<'_> {
    /// What is traced for a placement. Its hit records are added unless another has them.
    fn instance(&mut self, placement: &Placement) -> Option<Instance> {
        let (view, id) = (self.view, self.bvh.instance(placement.instance));
        let scene::Instance { translation, linear, mesh, flags, .. } = *view.instances.get(id as usize)?;
        let (linear, translation) = match view.substitutes.binary_search_by_key(&id, |it| it.instance) {
            Ok(index) if flags & scene::Instance::THICKENED != 0 => {
                let (_, linear) =
                    crate::thickened(glam::Mat3::from_cols_array_2d(&linear).transpose().as_dmat3())?;
                (linear.as_mat3().transpose().to_cols_array_2d(), view.substitutes[index].translation)
            }
            Ok(index) => {
                let scene::Substitute { translation, x_sign, .. } = view.substitutes[index];
                ([[x_sign, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]], translation)
            }
            Err(_) => (linear, translation.map(|x| x as f32)),
        };
        let (gas, next) = (Gas::placed_by(placement, &view.gases) as u32, self.surfaces.len() as u32);
        let first_record = *self.first_records.entry((gas, mesh)).or_insert(next);
        if first_record == next {
            for piece in self.packs.gases[gas as usize].pieces.range() {
                self.surfaces.push(self.surface(placement, gas, piece)?);
            }
        }
        let row = |axis: usize| [linear[axis][0], linear[axis][1], linear[axis][2], translation[axis]];
        Some(Instance { transform: [0, 1, 2].map(row), id, gas, first_record })
    }

    fn surface(&self, placement: &Placement, gas: u32, index: usize) -> Option<Surface> {
        let piece = &self.packs.pieces[index];
        let instance = self.bvh.instance(placement.instance.checked_add(piece.member)?);
        let mesh = self.view.instances.get(instance as usize)?.mesh;
        let primitive = self.view.primitive_at(&self.view.meshes[mesh as usize], piece.triangles.first);
        Some(Surface {
            piece: index as u32,
            instance_offset: instance.checked_sub(self.bvh.instance(placement.instance))?,
            mesh,
            primitive: primitive.map_or(NONE, |primitive| primitive.gltf_primitive),
            material: primitive.map_or(NONE, |primitive| primitive.material),
            first_triangle: primitive.map_or(0, |primitive| primitive.first_triangle),
            gas,
        })
    }
}
