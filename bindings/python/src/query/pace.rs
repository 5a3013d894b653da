//! Sizing batches so that Ctrl-C is seen about ten times a second, however slow the rays are.

use std::time::{Duration, Instant};

use pyo3::prelude::*;
use raykiln_loader::Backend;

const BATCH_TIME: Duration = Duration::from_millis(100);
/// Later rays may cost far more than earlier ones.
const MAX_GROWTH: f64 = 8.0;

/// The most rays of a batch.
#[derive(Clone, Copy, FromPyObject)]
#[pyo3(from_item_all)]
pub struct BatchRays {
    /// A query of no more is traced by the calling thread, whatever the back end.
    pub few: usize,
    cpu: usize,
    gpu: usize,
}

#[derive(Clone, Copy)]
pub struct Pace {
    /// How many rays the next batch may have.
    pub rays: usize,
    least: usize,
    most: usize,
    started: Instant,
}

impl Pace {
    /// For rays with so many `places` each in the results.
    pub fn new(limits: BatchRays, backend: Backend, places: usize) -> Pace {
        let most = (if backend == Backend::Cpu { limits.cpu } else { limits.gpu } / places).max(1);
        let least = most.min((most / 64).max(1024));
        Pace { rays: least, least, most, started: Instant::now() }
    }

    /// Call it between batches, with the rays of the last.
    pub fn pause(&mut self, py: Python, rays: usize) -> PyResult<()> {
        // A batch that ended with its row says little of how long a full one takes.
        if 2 * rays > self.rays {
            let growth = BATCH_TIME.div_duration_f64(self.started.elapsed()).min(MAX_GROWTH);
            self.rays = ((rays as f64 * growth) as usize).clamp(self.least, self.most);
        }
        self.started = Instant::now();
        py.check_signals()
    }
}
