//! Any query, put to a subject.

use raykiln_baker::scene::Scene;
use raykiln_loader::{Backend, Bundle, Field, Kind, RaySource, Tracer};
use raykiln_tests::{Emulated, Ignored, Table};

use crate::subject::Subject;

pub fn may_be_optix(kind: Kind, rays: RaySource) -> bool {
    matches!(kind, Kind::Closest | Kind::Any) && !matches!(rays, RaySource::Rays64(_))
}

/// A subject with a scene.
pub struct Asking {
    subject: Subject,
    tracer: Tracer,
    emulated: Option<Emulated>,
    cpu: Tracer,
    is_filtered: bool,
}

impl Asking {
    pub fn new(subject: Subject, scene: &Scene) -> Asking {
        Asking::of(subject, &subject.bake(scene))
    }

    pub fn of(subject: Subject, bundle: &Bundle) -> Asking {
        let builder = subject.builder();
        let builder = if subject == Subject::PortableCpu { builder.portable_instructions() } else { builder };
        Asking {
            subject,
            tracer: builder.build(bundle).unwrap(),
            emulated: (subject == Subject::DeviceSource)
                .then(|| Emulated::new(bundle).unwrap().with_windings()),
            cpu: Subject::Backend(Backend::Cpu).builder().build(bundle).unwrap(),
            is_filtered: false,
        }
    }

    /// One tracer's filter serves both.
    pub fn ignoring(self, ignored: &Ignored) -> Asking {
        let filter = ignored.filter(&self.cpu);
        let [tracer, cpu] = [self.tracer, self.cpu].map(|tracer| tracer.filtered(&filter).unwrap());
        Asking {
            tracer,
            cpu,
            emulated: self.emulated.map(|it| ignored.sift(it).with_windings()),
            is_filtered: true,
            ..self
        }
    }

    /// The answers have the CPU's bits, unless OptiX itself found them.
    pub fn ask<'a>(&self, kind: Kind, rays: impl Into<RaySource<'a>>, fields: &[Field]) -> Table {
        let rays = rays.into();
        let table = match &self.emulated {
            Some(kernels) => kernels.ask(kind, rays, fields),
            None => Table::of(&self.tracer, kind, rays, fields),
        };
        if self.subject.is_exact() || self.is_filtered || !may_be_optix(kind, rays) {
            table.assert_identical(&Table::of(&self.cpu, kind, rays, fields));
        }
        table
    }

    pub fn counts<'a>(&self, rays: impl Into<RaySource<'a>>) -> Vec<u32> {
        self.ask(Kind::Count, rays, &[Field::Count]).get(Field::Count)
    }
}
