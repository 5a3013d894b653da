// A counting sort of points along a Morton curve, so that a warp's searches go alike. It changes no answer.
#pragma once
#include "../work.cuh"

constexpr u32 SIDE_BITS = 7, CELLS = 1 << 3 * SIDE_BITS, CELLS_EACH = 8;

struct SortedWork : Work {
    // A zero for each cell, and one more. Both are null where the points are taken as they come.
    u32 *cells, *order;

    // The cells span the scene, and repeat beyond it.
    DEVICE u32& cell_of(u32 index) const {
        DVec3 point;
        float reach;
        if (!batch.source.point(index, point, reach)) return cells[0];
        Vec3 place = (rounded(point) - batch.ball.centre) * (float(1 << (SIDE_BITS - 1)) / batch.ball.radius);
        u32 code = 0;
#pragma unroll
        for (u32 bit = 0; bit < 3 * SIDE_BITS; bit++)
            code |= (int(floorf(place[bit % 3])) >> bit / 3 & 1) << bit;
        return cells[code];
    }
};

KERNEL(count_cells, 8, SortedWork) {
    for_each_index(work.batch.ray_count, [&](u32 index) { atomicAdd(&work.cell_of(index), 1u); });
}

// Turns counts into starts. Each warp takes its room when it comes, as only neighbours matter.
KERNEL(start_cells, 8, SortedWork) {
    for_each_index(CELLS / CELLS_EACH, [&](u32 run) {
        u32 *own = work.cells + run * CELLS_EACH, count = 0, lane = threadIdx.x % WARP_SIZE;
        for (u32 i = 0; i < CELLS_EACH; i++) count += own[i];
        u32 end = count;
        for (u32 distance = 1; distance < WARP_SIZE; distance *= 2) {
            u32 before = __shfl_up_sync(ALL_LANES, end, distance);
            if (lane >= distance) end += before;
        }
        u32 first = lane == WARP_SIZE - 1 && end > 0 ? atomicAdd(work.cells + CELLS, end) : 0;
        u32 start = __shfl_sync(ALL_LANES, first, WARP_SIZE - 1) + end - count;
        for (u32 i = 0; count > 0 && i < CELLS_EACH; i++) {
            u32 next = start + own[i];
            own[i] = start, start = next;
        }
    });
}

KERNEL(fill_cells, 8, SortedWork) {
    for_each_index(work.batch.ray_count,
                   [&](u32 index) { work.order[atomicAdd(&work.cell_of(index), 1u)] = index; });
}
