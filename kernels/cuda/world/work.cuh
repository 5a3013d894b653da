// What a world's kernels are launched with, and how its hits become fields.
#pragma once
#include "../batch.cuh"
#include "../sieve.cuh"
#include "tour.cuh"

// The twin of `WorldWork` in `src/cuda/world/trace.rs`.
struct WorldWork {
    World world;
    const SiftedBvh* assets;
    Batch batch;
    // Zero at the launch.
    u32* rays_taken;
};

// A ray that is rounded to its grade, as a tracer would take it.
DEVICE Ray64 given_ray(const RaySource& source, u32 index) {
    Ray64 ray = source.wide_ray(index);
    return source.grade == F32 ? widened(rounded(ray)) : ray;
}

// Starts the tour of a batch's ray, which takes no hit before `least`.
DEVICE Ray start_tour(Tour& tour, const WorldWork& work, u32 index, float least = -infinity()) {
    const RaySource& source = work.batch.source;
    Ray own = source.rounded_ray(index);
    if (least > own.tmin) own.tmin = least;
    return tour.start(work.world, own, source.environments.id(index, 0), source.ignored_bodies.id(index, -1));
}

// What a back end has `Found` in a body's own space, as `resolve` takes it.
template <class Found> struct OnBody {
    static constexpr bool IS_ON_BODY = true;
    const WorldWork& work;
    Found own;
    float t;
    u32 id, seat, environment;

    DEVICE const Posed& posed() const { return work.world.posed_at(seat, environment); }

    DEVICE Hit hit() const {
        Hit in_world = own.hit();
        in_world.t = t;
        return in_world;
    }

    DEVICE Ray ray_in_body(u32 index, Detail& detail, float& skipped) const {
        const RaySource& source = work.batch.source;
        return enter(posed(), work.world.seat_at(seat).extent.ball, given_ray(source, index), source.grade,
                     detail, skipped);
    }

    DEVICE Vec3 normal_to_world(Vec3 in_body) const { return ::normal_to_world(posed(), in_body); }
    DEVICE Vec3 normal() const { return normal_to_world(scene_normal(own.triangle())); }

    DEVICE Spot spot(u32 index, bool is_rounded) const {
        Detail detail;
        float skipped;
        Ray ray = ray_in_body(index, detail, skipped);
        return spot_in_world(posed(), ray, detail, own.triangle(), is_rounded);
    }

    DEVICE void resolve(u64 place, u32 index) const {
        bool needs_ids = id != NO_ID && work.batch.wanted >= 1 << NODE;
        work.batch.resolve(place, index, *this,
                           needs_ids ? work.assets[work.world.seat_at(seat).asset].sieve.ids : Ids{});
    }
};

DEVICE OnBody<FoundIn> on_body(const WorldWork& work, const BodyHit& at, u32 environment) {
    const Bvh& tree = work.assets[at.id == NO_ID ? 0 : work.world.seat_at(at.seat).asset];
    return {work, {tree, at.found}, at.t, at.id, at.seat, environment};
}
