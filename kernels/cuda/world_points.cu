// The kernels of `points.cu`, for a world.
#include "points/answers.cuh"
#include "points/bodies.cuh"
#include "world/work.cuh"

DEVICE AmongBodies bodies_around(const WorldWork& work, u32 index, float& reach, bool& is_valid) {
    const RaySource& source = work.batch.source;
    AmongBodies bodies = {
        work.world, work.assets, {}, source.environments.id(index, 0), source.ignored_bodies.id(index, -1)};
    is_valid = source.point(index, bodies.point, reach) && bodies.is_valid();
    return bodies;
}

KERNEL(world_nearest_points, 4, WorldWork) {
    for_each_index(work.batch.ray_count, [&](u32 index) {
        float reach;
        bool is_valid;
        AmongBodies bodies = bodies_around(work, index, reach, is_valid);
        Closest closest = Closest::within(reach);
        if (counted(work.batch, is_valid)) bodies.search(closest);
        bool is_hit = closest.found.instance != NO_ID;
        const SiftedBvh& tree = work.assets[is_hit ? work.world.seat_at(closest.seat).asset : 0];
        const Posed* posed = is_hit ? &work.world.posed_at(closest.seat, bodies.environment) : nullptr;
        store_nearest(work.batch, index,
                      {{tree, closest.found}, posed, bodies.point + closest.way, closest.body},
                      is_hit ? tree.sieve.ids : Ids{});
    });
}

template <u32 LANES> DEVICE void wind(const WorldWork& work) {
    float reach;
    wind_each<LANES>(work.batch,
                     [&](u32 index, bool& is_valid) { return bodies_around(work, index, reach, is_valid); });
}

KERNEL(world_wind_points, 4, WorldWork) { wind<WARP_SIZE>(work); }
