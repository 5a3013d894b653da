//! What a filter ignores, for each way to make one.

use fastrand::Rng;
use raykiln_baker::scene::Scene;
use raykiln_kernels::sieve::{SKIP_BACK, SKIP_FRONT};
use raykiln_loader::{Cull, Filter, Tracer};

use crate::emulation::Emulated;
use crate::reference::Reference;

/// Parts of a scene [with ids](crate::scenes::with_ids).
#[derive(Clone, Debug, Default)]
pub struct Ignored {
    /// For each instance.
    pub instances: Vec<bool>,
    /// At most one.
    pub material: Option<u32>,
    /// Of all the rest.
    pub cull: Option<Cull>,
    /// The brute-force tracer knows nothing of this.
    pub min_alpha: f32,
}

impl Ignored {
    /// Some of each, or none.
    pub fn at_random(scene: &Scene, random: &mut Rng) -> Ignored {
        Ignored {
            instances: scene.instances.iter().map(|_| random.u8(0..4) == 0).collect(),
            material: Some(random.u32(0..5)).filter(|&material| material < 3),
            cull: Cull::ALL.get(random.usize(0..6)).copied(),
            min_alpha: 0.0,
        }
    }

    /// Whether rays pass through the back and the front of this material.
    fn skips(&self, material: Option<u32>) -> [bool; 2] {
        let is_single_sided = material != Some(2);
        match self.cull {
            _ if material.is_some() && material == self.material => [true; 2],
            Some(Cull::Back) => [true, false],
            Some(Cull::Front) => [false, true],
            Some(Cull::SingleSided) => [is_single_sided, false],
            Some(Cull::SingleSidedFront) => [false, is_single_sided],
            _ => [false; 2],
        }
    }

    /// As a tracer's filter, which names every other instance by its node.
    pub fn filter(&self, tracer: &Tracer) -> Filter {
        let ignored = |half| {
            (0..)
                .zip(&self.instances)
                .filter(move |&(index, &is)| is && index % 2 == half)
                .map(|(index, _)| index)
        };
        let filter =
            tracer.filter().ignore_instances(ignored(0)).ignore_nodes(ignored(1).map(|index: u32| 2 * index));
        filter
            .ignore_materials(self.material.map(|index| format!("PAINT*{index}")))
            .cull(self.cull)
            .min_alpha(self.min_alpha)
            .build()
            .unwrap()
    }

    /// As the kernels' own.
    pub fn sift(&self, kernels: Emulated) -> Emulated {
        kernels.sifted((&self.instances, self.min_alpha), |primitive| {
            let [back, front] = self.skips(primitive.map(|it| it.material)).map(u8::from);
            back * SKIP_BACK + front * SKIP_FRONT
        })
    }

    /// As the brute-force tracer's.
    pub fn reference(&self, scene: &Scene) -> Reference {
        let mut reference = Reference::new(scene);
        for placed in &mut reference.triangles {
            let (instance, triangle) = (placed.ids.0 as usize, placed.ids.1);
            let primitives = &scene.meshes[scene.instances[instance].mesh as usize].primitives;
            let material =
                primitives.iter().rfind(|it| it.first_triangle <= triangle).and_then(|it| it.material);
            placed.is_skipped = self.skips(material).map(|is_skipped| is_skipped || self.instances[instance]);
        }
        reference
    }
}
