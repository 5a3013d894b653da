// Persistent warps: each takes rays from a batch until none is left (Aila and Laine 2009).
#pragma once
#include "batch.cuh"
#include "convoy.cuh"
#include "tiles.cuh"

// With this many on a multiprocessor, a thread has 64 registers. Fewer would spill; more would hide less
// latency.
constexpr u32 RESIDENT_BLOCKS = 8;

// A warp fetches new rays once fewer lanes than this are busy. A list of hits takes longer to finish.
constexpr u32 REFILL_BELOW = 23, REFILL_LISTS_BELOW = 16;

// Whether the `lanes`' rays leave one point in nearly one direction, as a camera's do. Such rays are faster
// in step with each other than with new ones among them.
DEVICE bool are_coherent(u32 lanes, const Ray& ray) {
    constexpr float LEAST_SQUARED_COSINE = 0.99f;
    auto of_first = [&](float own) { return __shfl_sync(lanes, own, __ffs(lanes) - 1); };
    float place = ray.origin.x + ray.origin.y + ray.origin.z;
    if (!__all_sync(lanes, place == of_first(place))) return false;
    Vec3 own = ray.direction, first = {of_first(own.x), of_first(own.y), of_first(own.z)};
    float along = dot(own, first);
    return __all_sync(lanes, along * fabsf(along) > LEAST_SQUARED_COSINE * dot(own, own) * dot(first, first));
}

// What a thread keeps in shared memory.
template <class Notes> struct Lane {
    Notes notes;
    // Of its ray. An odd number of words puts each lane in its own bank.
    u32 index[1 + sizeof(Notes) / 4 % 2];
};

// Steps until fewer lanes than this are busy.
template <u32 unrolled = 2, class Walking> DEVICE void walk_together(Walking& walk, u32 least_busy) {
    bool runs_to_the_end = least_busy == 1;
    do {
        // Paused lanes wait to be settled together, unless the rest would leave them behind.
        do {
            walk.template step<unrolled>();
        } while ((__popc(__ballot_sync(ALL_LANES, walk.is_under_way())) >= least_busy) &
                 !__any_sync(ALL_LANES, walk.is_paused() & runs_to_the_end));
        if (walk.is_paused()) walk.settle();
    } while (runs_to_the_end && __any_sync(ALL_LANES, !walk.is_finished()));
}

// For each of a batch's rays, traces ray_at(index, notes) and calls finish(index, notes, walk). That may
// start the walk again, for another round. The counter is zero at the launch.
template <class Notes, class Tree, class RayAt, class Finish>
DEVICE void trace_each(const Tree& bvh, const Batch& batch, u32* counter, RayAt ray_at, Finish finish) {
    constexpr bool HAS_ROUNDS = Notes::Collector::COUNTS_ONCE;
    constexpr u32 REFILL = HAS_ROUNDS ? REFILL_LISTS_BELOW : REFILL_BELOW;
    __shared__ Lane<Notes> lanes[BLOCK_SIZE];
    Notes& notes = lanes[threadIdx.x].notes;
    u32& index = lanes[threadIdx.x].index[0];
    u32 lane = threadIdx.x % WARP_SIZE, count = batch.ray_count;
    WalkMemory<typename Notes::Collector> memory;
    Walk<Tree, Notes> walk(bvh, memory, notes);

    using Together = Convoy<Tree, Notes, Lane<Notes>>;
    constexpr bool HAS_CONVOYS = Notes::Collector::IS_ORDERED && !HAS_ROUNDS && !Notes::IS_DETAILED;
    __shared__ TileOrder order;
    if constexpr (HAS_CONVOYS) order = TileOrder::of(bvh, batch.source, count);

    index = NO_ID;
    for (bool has_more = true; has_more || (HAS_ROUNDS && __any_sync(ALL_LANES, index != NO_ID));) {
        // One atomic takes a run of rays for all the idle lanes.
        u32 idle = __ballot_sync(ALL_LANES, walk.is_finished());
        u32 first = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(counter, __popc(idle)) : 0, 0);
        has_more = first < count;

        bool is_taking = walk.is_finished() && first + rank(idle, lane) < count, is_coherent = false;
        u32 taking = __ballot_sync(ALL_LANES, is_taking);
        Ray ray = {};
        if (is_taking) {
            u32 turn = first + rank(idle, lane);
            index = Notes::IS_DETAILED ? batch.index_at(turn)
                    : HAS_CONVOYS      ? order.index_at(turn, count)
                                       : turn;
            ray = ray_at(index, notes);
            is_coherent = are_coherent(taking, ray);
            if (Notes::IS_DETAILED) walk.forget();
        }
        if constexpr (HAS_CONVOYS) {
            if (taking == ALL_LANES && order.may_have_tiles() && Screen(bvh).is_tile(ray) &&
                Together::trace(walk, lanes + (threadIdx.x - lane), ray)) {
                finish(index, notes, walk);
                index = NO_ID;
                walk.forget();
                continue;
            }
            if (taking == ALL_LANES) walk.forget();
        }
        if (is_taking) walk.start(ray);

        // A refill would put all later warps across the tiles' borders.
        is_coherent |= HAS_CONVOYS && order.has_tiles();
        walk_together(walk, has_more && !__any_sync(ALL_LANES, is_coherent) ? REFILL : 1);

        if (walk.is_finished() && index != NO_ID) {
            finish(index, notes, walk);
            if (!HAS_ROUNDS || walk.is_finished()) index = NO_ID;
        }
    }
}
