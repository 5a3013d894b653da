//! What OptiX is given of a bundle, with no GPU.

use raykiln_cache_format::Part;
use raykiln_kernels::optix::scene::AccelInputs;
use raykiln_kernels::optix::scene::packs::Packs;
use raykiln_kernels::optix::{Machine, PartError};
use raykiln_loader::Bundle;
use raykiln_loader::optix::Options;

/// A bundle's OptiX parts before they have structures.
pub struct OptixPlan {
    /// Its instances and hit records.
    pub accel: Part,
    /// Its GASes.
    pub packs: Packs,
    /// Those of all packs.
    pub vertices: Vec<[f32; 3]>,
    /// Likewise.
    pub indices: Vec<[u32; 3]>,
}

impl OptixPlan {
    /// Fails where OptiX would be refused the scene.
    pub fn of(bundle: &Bundle) -> Result<OptixPlan, PartError> {
        let (options, machine) = (Options::default(), Machine(String::new()));
        let (accel, packs) = AccelInputs { scene: bundle.scene(), options, machine: &machine }.plan(&[])?;
        let packs = Packs::join(&packs)?;
        let vertices = packs.vertices.iter().flat_map(|own| own.iter().copied()).collect();
        let indices = packs.indices.iter().flat_map(|own| own.iter().copied()).collect();
        Ok(OptixPlan { accel, packs, vertices, indices })
    }
}
