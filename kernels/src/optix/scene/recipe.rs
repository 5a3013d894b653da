//! What OptiX's GASes of one pack depend on besides its triangles. That is little, so most edits elsewhere leave it as it is.

use std::collections::BTreeSet;

use bytemuck::cast_slice;
use glam::{Mat3, Vec3};
use raykiln_cache_format::parts::optix_options::Options;
use raykiln_cache_format::parts::packs::{self, PackRun};
use raykiln_cache_format::parts::scene::{Gas, PLACEMENTS};
use raykiln_cache_format::parts::{SceneView, optix_accel};
use raykiln_cache_format::{Error, Key};

use crate::optix::Machine;

/// All that one `optix-pack` part is planned from.
pub struct PackRecipe {
    pub(super) pack: PackRun,
    /// For each GAS that is placed: along each of its axes, a power of two that no placement lies further from zero than.
    pub(super) distances: Vec<Option<Vec3>>,
    /// For each geometry, where a glTF primitive of any of its meshes begins.
    pub(super) cuts: Vec<BTreeSet<u32>>,
    /// Whether the scene has only one instance of a GAS.
    pub(super) is_alone: bool,
}

impl PackRecipe {
    /// One for each pack of a scene. No triangle is read.
    pub fn all(view: &SceneView) -> Result<Vec<PackRecipe>, Error> {
        let placements = view.part.records(&PLACEMENTS)?;
        let mut distances = vec![None; view.gases.len()];
        for placement in placements.iter() {
            let rows = Mat3::from_cols_array_2d(&placement.to_object).transpose();
            let own = (rows.abs() * Vec3::from(placement.translation).abs()).map(power_of_two_from);
            if let Some(furthest) = distances.get_mut(Gas::placed_by(placement, &view.gases)) {
                *furthest = Some(own.max(furthest.unwrap_or_default()));
            }
        }
        let (is_alone, cuts) =
            (placements.iter().all(|it| it.instance == placements[0].instance), cuts(view));
        let recipe = |pack: PackRun| PackRecipe {
            pack,
            distances: distances[pack.gases.range()].to_vec(),
            cuts: cuts[view.geometries_in(pack.gases)].to_vec(),
            is_alone,
        };
        Ok(packs::runs(&view.part)?.into_iter().map(recipe).collect())
    }

    /// The part's key.
    pub fn key(&self, options: Options, machine: &Machine) -> Key {
        let distances = Vec::from_iter(self.distances.iter().map(|own| own.unwrap_or(Vec3::NEG_ONE)));
        let cuts = self.cuts.iter().flat_map(|own| [own.len() as u32].into_iter().chain(own.iter().copied()));
        let key = Key::builder("raykiln optix pack")
            .input(self.pack.key.as_bytes())
            .input(cast_slice(&distances))
            .input(cast_slice(&Vec::from_iter(cuts)))
            .input([u8::from(self.is_alone)]);
        optix_accel::key_on(key, options, &machine.0)
    }
}

fn power_of_two_from(length: f32) -> f32 {
    f32::from_bits(length.to_bits().wrapping_add(0x7f_ffff) & f32::INFINITY.to_bits())
}

fn cuts(view: &SceneView) -> Vec<BTreeSet<u32>> {
    let copies = view
        .substitutes
        .iter()
        .filter_map(|copy| Some((copy.geometry, view.instances.get(copy.instance as usize)?.mesh)));
    let own = view.meshes.iter().map(|mesh| mesh.geometry).zip(0..);
    let mut cuts = vec![BTreeSet::new(); view.geometries.len()];
    for (geometry, mesh) in BTreeSet::from_iter(own.chain(copies)) {
        let primitives = &view.primitives[view.primitives_of(&view.meshes[mesh as usize]).range()];
        let starts = primitives.iter().map(|primitive| primitive.first_triangle).filter(|&first| first > 0);
        cuts.get_mut(geometry as usize).into_iter().for_each(|own| own.extend(starts.clone()));
    }
    cuts
}
