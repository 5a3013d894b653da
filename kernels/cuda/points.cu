// The kernels for points: a thread for each nearest point, and a warp for each winding number.
#include "points/answers.cuh"
#include "points/sorting.cuh"

KERNEL(nearest_points, 5, SortedWork) {
    for_each_index(work.batch.ray_count, [&](u32 turn) {
        u32 index = work.order ? work.order[turn] : turn;
        DVec3 point;
        float reach;
        bool is_valid = counted(work.batch, work.batch.source.point(index, point, reach));
        Closest closest = Closest::within(reach);
        if (is_valid) search(InBody::alone(work.tree, point), closest);
        store_nearest(work.batch, index, {{work.tree, closest.found}, nullptr, point + closest.way, 0},
                      work.tree.sieve.ids);
    });
}

struct AroundPoint {
    InBody body;

    template <u32 LANES> DEVICE i64 sum_angles(float nearness, Piles<LANES>& piles) const {
        return ::sum_angles(body, nearness, piles);
    }
};

template <u32 LANES> DEVICE void wind(const Work& work) {
    wind_each<LANES>(work.batch, [&](u32 index, bool& is_valid) {
        DVec3 point;
        float reach;
        is_valid = work.batch.source.point(index, point, reach);
        return AroundPoint{InBody::alone(work.tree, point)};
    });
}

KERNEL(wind_points, 6, SortedWork) { wind<WARP_SIZE>(work); }
