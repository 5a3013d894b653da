// The kernels that turn counts into running totals.
#pragma once
#include "launch.cuh"

// Each warp has a stretch of the counts, whose sum the first launch finds.
struct Summing {
    u64* counts;
    u64* sums;
    u32 length, stretch;
};

DEVICE u64 total_up_to_lane(u64 value) {
    for (u32 step = 1; step < WARP_SIZE; step *= 2) {
        u64 before = __shfl_up_sync(ALL_LANES, value, step);
        if (threadIdx.x % WARP_SIZE >= step) value += before;
    }
    return value;
}

DEVICE u64 sum_by_warp(const u64* values, u32 first, u32 end) {
    u64 sum = 0;
    for (u32 i = first + threadIdx.x % WARP_SIZE; i < end; i += WARP_SIZE) sum += values[i];
    return __shfl_sync(ALL_LANES, total_up_to_lane(sum), WARP_SIZE - 1);
}

DEVICE u32 warp_index() { return (blockIdx.x * BLOCK_SIZE + threadIdx.x) / WARP_SIZE; }

KERNEL(sum_stretches, 1, Summing) {
    u32 first = warp_index() * work.stretch;
    work.sums[warp_index()] = sum_by_warp(work.counts, first, min(first + work.stretch, work.length));
}

KERNEL(accumulate, 1, Summing) {
    u32 first = warp_index() * work.stretch, end = min(first + work.stretch, work.length);
    u64 total = sum_by_warp(work.sums, 0, warp_index());
    for (; first < end; first += WARP_SIZE) {
        u32 i = first + threadIdx.x % WARP_SIZE;
        total += total_up_to_lane(i < end ? work.counts[i] : 0);
        if (i < end) work.counts[i] = total;
        total = __shfl_sync(ALL_LANES, total, WARP_SIZE - 1);
    }
}
