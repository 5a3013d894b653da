//! Everything that a back end says about a batch of rays.

use std::ffi::c_void;

use raykiln_cache_format::parts::MappedBvh;
use raykiln_kernels::Detail;
use raykiln_loader::{Bundle, Field, Hit, Query, Ray, RaySource, Tracer};
use rayon::prelude::*;

/// The results of every kind of query.
#[derive(Debug)]
pub struct Answers {
    /// For each ray.
    pub hits: Vec<Hit>,
    /// For each ray.
    pub normals: Vec<[f32; 3]>,
    /// For each ray.
    pub occluded: Vec<bool>,
    /// How many rays were counted as invalid.
    pub invalid_rays: u64,
}

impl Answers {
    /// Outputs filled with what no back end writes, so that one left unwritten shows.
    fn unwritten(count: usize) -> Answers {
        let hit = Hit { t: f32::NAN, instance: 0xdead_beef, ..Hit::MISS };
        Answers {
            hits: vec![hit; count],
            normals: vec![[f32::NAN; 3]; count],
            occluded: vec![true; count],
            invalid_rays: 0,
        }
    }

    /// Asks a tracer.
    pub fn of(tracer: &Tracer, rays: &[Ray]) -> Answers {
        Answers::of_source(tracer, rays.into())
    }

    /// The same for any rays.
    pub fn of_source(tracer: &Tracer, rays: RaySource) -> Answers {
        let mut answers = Answers::unwritten(rays.count());
        let closest = Query::closest(rays).field(Field::Hit, &mut answers.hits).normals(&mut answers.normals);
        let closest = tracer.trace(closest).unwrap();
        assert_eq!(tracer.trace(Query::any(rays, &mut answers.occluded)).unwrap(), closest);
        Answers { invalid_rays: closest.invalid_rays, ..answers }
    }

    /// Panics unless `other` has the same bits.
    pub fn assert_identical(&self, other: &Answers) {
        assert_eq!((self.hits.len(), self.invalid_rays), (other.hits.len(), other.invalid_rays));
        for index in 0..self.hits.len() {
            let [ours, theirs] = [self, other]
                .map(|answers| (answers.hits[index], answers.normals[index], answers.occluded[index]));
            let bits = |(hit, normal, occluded): (Hit, [f32; 3], bool)| {
                (bytemuck::cast::<_, [u32; 5]>(hit), normal.map(f32::to_bits), occluded)
            };
            assert!(bits(ours) == bits(theirs), "ray {index}: {ours:?} against {theirs:?}");
        }
    }
}

/// `Bvh` in `cuda/layout.cuh`.
#[repr(C)]
struct RawBvh {
    arrays: [*const c_void; 7],
    placement_count: u64,
}

unsafe extern "C" {
    fn walk_on_host(
        bvh: &RawBvh,
        ray: &Ray,
        detail: &Detail,
        hit: &mut Hit,
        normal: &mut [f32; 3],
        occluded: &mut bool,
    ) -> bool;
}

/// Asks the CUDA traversal's source, compiled for this machine.
pub fn answers_of_device_source(bundle: &Bundle, rays: RaySource) -> Answers {
    let mapped = MappedBvh::verified(bundle.scene()).unwrap();
    let bvh = mapped.bvh();
    let mut answers = Answers::unwritten(rays.count());
    let is_invalid = |(index, hit, normal, occluded)| {
        let (ray, detail) = rays.ray(index);
        let raw = RawBvh {
            arrays: bvh
                .arrays()
                .map(|bytes| if bytes.is_empty() { std::ptr::null() } else { bytes.as_ptr().cast() }),
            placement_count: bvh.placements.len() as u64,
        };
        // SAFETY: the BVH is sound and mapped, and the function writes one of each output.
        u64::from(!unsafe { walk_on_host(&raw, &ray, &detail, hit, normal, occluded) })
    };
    answers.invalid_rays = (0..rays.count(), &mut answers.hits, &mut answers.normals, &mut answers.occluded)
        .into_par_iter()
        .map(is_invalid)
        .sum();
    answers
}
