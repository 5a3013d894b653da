//! A world, put to a subject.

use fastrand::Rng;
use glam::DAffine3;
use raykiln_baker::scene::Scene;
use raykiln_loader::{Backend, Bundle, Field, Kind, RaySource, World};
use raykiln_tests::plan::Plan;
use raykiln_tests::{Emulated, EmulatedWorld, Table};

use crate::asking::may_be_optix;
use crate::subject::Subject;

pub struct Touring {
    subject: Subject,
    pub bundles: Vec<Bundle>,
    pub plan: Plan,
    /// The subject's, and the CPU's.
    pub worlds: [World; 2],
}

impl Touring {
    pub fn new(subject: Subject, scenes: &[Scene], environments: usize) -> Touring {
        let builder = subject.builder();
        let builder = if subject == Subject::PortableCpu { builder.portable_instructions() } else { builder };
        let builders = [builder, Subject::Backend(Backend::Cpu).builder()];
        Touring {
            subject,
            bundles: scenes.iter().map(|scene| subject.bake(scene)).collect(),
            plan: Plan { environments, bodies: Vec::new() },
            worlds: builders.map(|builder| builder.build_world(environments as u32).unwrap()),
        }
    }

    /// With one environment, and a body of each scene under each pose.
    pub fn of(
        subject: Subject,
        scenes: &[Scene],
        bodies: impl IntoIterator<Item = (usize, DAffine3)>,
    ) -> Touring {
        let mut touring = Touring::new(subject, scenes, 1);
        for (scene, pose) in bodies {
            touring.add(scene, pose);
        }
        touring
    }

    /// With deformable bundles of the same scenes, after those.
    pub fn also_deformable(mut self, scenes: &[Scene]) -> Touring {
        self.bundles.extend(scenes.iter().map(|scene| self.subject.bake_as(scene, true)));
        self
    }

    pub fn add(&mut self, scene: usize, pose: DAffine3) -> u32 {
        self.plan.add(&self.worlds.each_ref(), &self.bundles, (scene, pose), false, None)
    }

    pub fn reshape(&mut self, id: u32, vertices: Vec<[f64; 3]>) {
        self.plan.reshape(&self.worlds.each_ref(), id, vertices);
    }

    pub fn change_at_random(&mut self, random: &mut Rng) {
        self.plan.change_at_random(&self.worlds.each_ref(), &self.bundles, random);
    }

    /// The answers have the CPU's bits, unless OptiX itself found them.
    pub fn ask<'a>(&self, kind: Kind, rays: impl Into<RaySource<'a>>, fields: &[Field]) -> Table {
        let (rays, [world, cpu]) = (rays.into(), &self.worlds);
        let table = if self.subject == Subject::DeviceSource {
            let fit = |own: Emulated| if kind.is_of_points() { own.with_windings() } else { own };
            let bundles =
                self.bundles.iter().map(|bundle| (fit(Emulated::new(bundle).unwrap()), bundle.origin()));
            EmulatedWorld::new(&self.plan, bundles.collect()).ask(kind, rays, fields)
        } else {
            Table::of(world, kind, rays, fields)
        };
        if self.subject.is_exact() || !may_be_optix(kind, rays) {
            table.assert_identical(&Table::of(cpu, kind, rays, fields));
        }
        table
    }
}
