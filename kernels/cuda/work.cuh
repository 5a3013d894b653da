// What the tracer's kernels are launched with. The twin of `Work` in `src/cuda/trace.rs`.
#pragma once
#include "persistent.cuh"

struct Work {
    // Kernels for a scene with alpha take it as a `SiftedBvh`.
    SolidBvh tree;
    Batch batch;
    // Zero at the launch.
    u32* rays_taken;
};

template <class Notes> DEVICE Ray ray_at(const Batch& batch, u32 index, Notes& notes) {
    if constexpr (Notes::IS_DETAILED) {
        return batch.source.ray(index, batch.ball, notes.of_ray, notes.skipped_t);
    } else {
        return batch.source.stored_ray(index);
    }
}

template <class Tree, class Notes> DEVICE void find_nearest(const Work& work) {
    const Batch& batch = work.batch;
    auto start = [&](u32 index, Notes& notes) { return batch.counted(ray_at(batch, index, notes)); };
    auto finish = [&](u32 index, const Notes& notes, Walk<Tree, Notes>& walk) {
        if (!Notes::IS_DETAILED) return void(batch.resolve_plainly(index, walk.nearest()));
        batch.store(STEPS, index, walk.steps);
        batch.resolve(index, index, walk.nearest().after(notes.skipped()), work.tree.sieve.ids);
        walk.forget();
    };
    trace_each<Notes, Tree>(work.tree, batch, work.rays_taken, start, finish);
}

template <class Tree, class Notes> DEVICE void find_anything(const Work& work) {
    const Batch& batch = work.batch;
    auto start = [&](u32 index, Notes& notes) {
        Ray ray = batch.counted(ray_at(batch, index, notes));
        if (Notes::IS_DETAILED) batch.store<u8>(VISIBLE, index, ray.is_valid());
        return ray;
    };
    auto finish = [&](u32 index, const Notes& notes, const Walk<Tree, Notes>&) {
        batch.store<u8>(OCCLUDED, index, notes.collector.has_hit);
        if (Notes::IS_DETAILED && notes.collector.has_hit) batch.store<u8>(VISIBLE, index, false);
    };
    trace_each<Notes, Tree>(work.tree, batch, work.rays_taken, start, finish);
}
