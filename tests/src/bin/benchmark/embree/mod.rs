//! Embree 4 at high quality, robust, on as many threads as rayon has.

mod api;
mod calls;
mod holes;
mod input;
mod listing;

use std::ffi::{CString, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicIsize, Ordering};

use raykiln_baker::bench::{RayKind, Spread, Workload};
use raykiln_fixtures::Shape;
use raykiln_loader::{Hit, Phases};
use rayon::prelude::*;

pub use input::Input;

use self::api::{Api, Handle};
use self::calls::Call;
use self::holes::{Holes, refuse_holes};
use crate::child::Start;
use crate::scenes;

static BYTES_IN_USE: AtomicIsize = AtomicIsize::new(0);

extern "C" fn count_bytes(_: *mut c_void, change: isize, _: bool) -> bool {
    BYTES_IN_USE.fetch_add(change, Ordering::Relaxed);
    true
}

pub struct Embree {
    api: Api,
    device: Handle,
}

/// A committed scene.
pub struct Built<'a> {
    api: &'a Api,
    scene: Handle,
}

impl Embree {
    pub fn load() -> anyhow::Result<Embree> {
        let (api, options) =
            (Api::load()?, CString::new(format!("threads={}", rayon::current_num_threads()))?);
        // SAFETY: the options end in a zero, and the monitor reads nothing through its pointer.
        unsafe {
            let device = (api.new_device)(options.as_ptr());
            (api.monitor_memory)(device, count_bytes, null_mut());
            Ok(Embree { api, device })
        }
    }

    /// With its copy of the geometry.
    pub fn bytes_in_use(&self) -> isize {
        BYTES_IN_USE.load(Ordering::Relaxed)
    }

    pub fn build(&self, input: &Input) -> Built<'_> {
        let mut gases: Vec<Built> = input
            .gases
            .par_iter()
            .map(|shape| self.scene([self.triangles(&shape.vertices, &shape.triangles)]))
            .collect();
        if input.instances.is_empty() {
            return gases.remove(0);
        }
        // SAFETY: the handles are alive, and an instance keeps its scene so.
        self.scene(input.instances.iter().map(|(gas, rows)| unsafe {
            let geometry = (self.api.new_geometry)(self.device, api::INSTANCE);
            (self.api.set_instanced)(geometry, gases[*gas].scene);
            (self.api.set_transform)(geometry, 0, api::ROWS_OF_3_BY_4, rows);
            geometry
        }))
    }

    /// Only the first triangles, which `holes` lists, get the filter.
    pub fn build_with_holes<'a>(&'a self, shape: &Shape, holes: &'a Holes) -> Built<'a> {
        let both = <[_; 2]>::from(shape.triangles.split_at(holes.0.len()))
            .map(|own| self.triangles(&shape.vertices, own));
        // SAFETY: the geometry is alive, and the holes outlive its scene.
        unsafe {
            (self.api.set_data)(both[0], (&raw const *holes).cast());
            (self.api.set_filter)(both[0], refuse_holes);
            (self.api.set_occlusion_filter)(both[0], refuse_holes);
        }
        self.scene(both)
    }

    fn triangles(&self, vertices: &[[f32; 3]], triangles: &[[u32; 3]]) -> Handle {
        let buffers: [(_, &[[u32; 3]]); 2] =
            [(api::VERTICES, bytemuck::cast_slice(vertices)), (api::INDICES, triangles)];
        // SAFETY: each new buffer has room for the items that are copied into it.
        unsafe {
            let geometry = (self.api.new_geometry)(self.device, api::TRIANGLES);
            for ((kind, format), items) in buffers.into_iter().filter(|(_, items)| !items.is_empty()) {
                let buffer =
                    (self.api.new_buffer)(geometry, kind, 0, format, size_of::<[u32; 3]>(), items.len());
                buffer.cast::<[u32; 3]>().copy_from_nonoverlapping(items.as_ptr(), items.len());
            }
            geometry
        }
    }

    /// Takes the geometries over.
    fn scene(&self, geometries: impl IntoIterator<Item = Handle>) -> Built<'_> {
        let api = &self.api;
        // SAFETY: the handles are alive, and the scene keeps its geometries so.
        unsafe {
            let scene = (api.new_scene)(self.device);
            (api.set_flags)(scene, api::ROBUST);
            (api.set_quality)(scene, api::HIGH_QUALITY);
            for geometry in geometries {
                (api.commit_geometry)(geometry);
                (api.attach)(scene, geometry);
                (api.release_geometry)(geometry);
            }
            (api.commit_scene)(scene);
            Built { api, scene }
        }
    }
}

impl Built<'_> {
    /// Gives each instance a new transform, and builds the tree over them the quickest way.
    pub fn move_instances(&self, transforms: &[[[f32; 4]; 3]]) {
        let Built { api, scene } = *self;
        // SAFETY: the scene has these instances, and nothing traces it meanwhile.
        unsafe {
            (api.set_flags)(scene, api::ROBUST | api::DYNAMIC);
            (api.set_quality)(scene, api::LOW_QUALITY);
            for (index, rows) in (0..).zip(transforms) {
                let geometry = (api.geometry)(scene, index);
                (api.set_transform)(geometry, 0, api::ROWS_OF_3_BY_4, rows);
                (api.commit_geometry)(geometry);
            }
            (api.commit_scene)(scene);
        }
    }

    /// The rate of the call that suits a workload best, with that call and each ray's `t`.
    pub fn best_rate(&self, workload: &Workload, runs: usize) -> anyhow::Result<(Spread, Call, Vec<f32>)> {
        let mut distances = vec![0.0; workload.rays.len()];
        // In chunks, as our own tracer takes them.
        let mut rate = |call: Call, runs| {
            workload.time(runs, || {
                let chunks = workload.rays.par_chunks(512).zip(distances.par_chunks_mut(512)).with_max_len(8);
                chunks.for_each(|(rays, own)| {
                    call.trace((self.api, self.scene), workload.kind == RayKind::Occlusion, rays, own)
                });
                anyhow::Ok(())
            })
        };
        let mut best = (0.0, Call::LONE);
        for call in Call::ALL {
            best = std::cmp::max_by(best, (rate(call, 1)?.median, call), |a, b| a.0.total_cmp(&b.0));
        }
        Ok((rate(best.1, runs)?, best.1, distances))
    }

    /// For each chunk of rays, their counts, and their hits in order.
    pub fn list_all(&self, workload: &Workload) -> Vec<(Vec<u64>, Vec<Hit>)> {
        workload
            .rays
            .par_chunks(512)
            .with_max_len(8)
            .map(|rays| listing::list(self.api, self.scene, rays))
            .collect()
    }
}

impl Drop for Built<'_> {
    fn drop(&mut self) {
        // SAFETY: this holds one reference to the scene.
        unsafe { (self.api.release_scene)(self.scene) };
    }
}

/// What an Embree program does at each start.
pub fn first_hit(start: &Start) -> anyhow::Result<()> {
    let (embree, mut phases) = (Embree::load()?, Phases::default());
    let input = phases.time("import", || scenes::import(&start.file).map(Input::of))?;
    let built = phases.time("build", || embree.build(&input));
    let mut t = [0.0];
    phases.time("first ray", || Call::LONE.trace((built.api, built.scene), false, &[start.ray()], &mut t));
    start.finish(t[0], &phases)
}
