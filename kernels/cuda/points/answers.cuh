// From a batch of points to their fields.
#pragma once
#include "../batch.cuh"
#include "../launch.cuh"
#include "nearest.cuh"
#include "winding.cuh"

// A nearest point, as `resolve` takes it.
struct NearPoint {
    static constexpr bool IS_ON_BODY = true;
    FoundIn own;
    // Null for a tracer's.
    const Posed* posed;
    DVec3 position;
    u32 id;

    DEVICE Hit hit() const { return own.hit(); }
    DEVICE Vec3 normal_to_world(Vec3 in_body) const {
        return posed ? ::normal_to_world(*posed, in_body) : in_body;
    }
    DEVICE Vec3 normal() const { return normal_to_world(scene_normal(own.triangle())); }
    DEVICE Spot spot(u32, bool) const { return {position, 0.0f, {}}; }
};

DEVICE bool counted(const Batch& batch, bool is_valid) {
    if (!is_valid && batch.invalid_rays) atomicAdd(batch.invalid_rays, 1ull);
    return is_valid;
}

// A signed distance gets its sign later.
DEVICE void store_nearest(const Batch& batch, u32 index, const NearPoint& near, const Ids& ids) {
    float distance = near.own.found.instance == NO_ID ? infinity() : near.own.found.crossing.t;
    batch.store(DISTANCE, index, distance);
    batch.store(SIGNED_DISTANCE, index, distance);
    batch.resolve(index, index, near, ids);
}

DEVICE void store_winding(const Batch& batch, u32 index, float number) {
    bool is_inside = fabsf(number) > 0.5f;
    batch.store(WINDING_NUMBER, index, number);
    batch.store<u8>(IS_INSIDE, index, is_inside);
    if (float* distances = static_cast<float*>(batch.columns[SIGNED_DISTANCE]); distances && is_inside)
        distances[index] = -distances[index];
}

// `around(index, is_valid)` gives what has a point's `sum_angles`.
template <u32 LANES, class Around> DEVICE void wind_each(const Batch& batch, Around around) {
    __shared__ Piles<LANES> piles[BLOCK_SIZE / WARP_SIZE];
    u32 thread = blockIdx.x * blockDim.x + threadIdx.x, threads = gridDim.x * blockDim.x;
    for (u32 index = thread / LANES; index < batch.ray_count; index += threads / LANES) {
        bool is_valid;
        auto surfaces = around(index, is_valid);
        auto sum = [&](float nearness) {
            return surfaces.sum_angles(nearness, piles[threadIdx.x / WARP_SIZE]);
        };
        float number = is_valid ? winding_number(batch.columns[WINDING_NUMBER], sum) : 0.0f;
        if (thread % LANES == 0) counted(batch, is_valid), store_winding(batch, index, number);
    }
}
