// The kernels that a tracer launches. `src/cuda/trace.rs` holds the twin of their parameter.
//
// The plain ones take an array of f32 rays. The general ones take any source, and can count steps.
#include "batch.cuh"
#include "persistent.cuh"

struct Work {
    Bvh bvh;
    Batch batch;
    // Zero at the launch.
    u32* rays_taken;
};

DEVICE Ray ray_at(const RaySource& source, u32 index, WalkNotes&) { return source.stored_ray(index); }

DEVICE Ray ray_at(const RaySource& source, u32 index, DetailedNotes& notes) {
    return source.ray(index, notes.of_ray);
}

template <Kind kind, class Notes> DEVICE void trace(const Work& work) {
    const Batch& batch = work.batch;
    auto start = [&](u32 index, Notes& notes) { return batch.counted(ray_at(batch.source, index, notes)); };
    auto finish = [&](u32 index, const Walk<kind, Notes>& walk) {
        if (kind == Kind::Any) return batch.store<u8>(OCCLUDED, index, walk.has_hit());
        batch.resolve(index, walk);
        if (sizeof(Notes) > sizeof(WalkNotes)) batch.store(STEPS, index, walk.steps);
    };
    trace_each<kind, Notes>(work.bvh, batch.ray_count, work.rays_taken, start, finish);
}

#define KERNEL(name, kind, Notes)                                                                            \
    extern "C" __global__ void __launch_bounds__(BLOCK_SIZE, RESIDENT_BLOCKS)                                \
        name(const __grid_constant__ Work work) {                                                            \
        trace<kind, Notes>(work);                                                                            \
    }

KERNEL(closest_hits, Kind::Closest, WalkNotes)
KERNEL(occluded, Kind::Any, WalkNotes)
KERNEL(general_closest_hits, Kind::Closest, DetailedNotes)
KERNEL(general_occluded, Kind::Any, DetailedNotes)
