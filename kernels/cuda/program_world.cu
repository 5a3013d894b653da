// What a user's program calls in a world.
#include "points/bodies.cuh"
#include "program_points.cuh"
#include "program_walk.cuh"
#include "world/crossings.cuh"

// The twin of `WorldScene` in `src/program.rs`. A filter is another such table of assets.
struct WorldScene {
    World world;
    const SiftedBvh* assets;
};

DEVICE const World& world() { return scene_as<WorldScene>().world; }

DEVICE const SiftedBvh* assets_under(raykiln::Filter filter) {
    return filter.rules ? reinterpret_cast<const SiftedBvh*>(filter.rules) : scene_as<WorldScene>().assets;
}

// Where a hit's triangle is. Above the leaf, a `SurfaceHit` has its tier, and its pose's index there.
struct Whereabouts {
    u32 seat;
    const Posed* posed;
    const SiftedBvh* tree;

    static DEVICE raykiln::SurfaceHit told(const BodyHit& at, u32 environment) {
        if (at.id == NO_ID) return {};
        Hit hit = at.found.hit(assets_under({})[world().seat_at(at.seat).asset]);
        hit.t = at.t;
        u64 pose = (at.seat & OWN_TIER) | world().pose_index(at.seat, environment);
        return theirs(hit, at.found.placement, pose << 32 | at.found.leaf);
    }

    static DEVICE Whereabouts of(raykiln::SurfaceHit hit) {
        u32 tier_bit = hit.leaf >> 32 & OWN_TIER, index = (hit.leaf >> 32) % OWN_TIER;
        const Tier& tier = world().tier_of(tier_bit);
        u32 slot = index / tier.environments;
        return {tier_bit | slot, tier.posed + index, assets_under({}) + tier.seats[slot].asset};
    }

    DEVICE PlacedTriangle triangle(raykiln::SurfaceHit hit) const {
        return placed_triangle(*tree, hit.placement, u32(hit.leaf));
    }
};

// One ray's tour, alone.
template <class Collector> struct Journey : Tour {
    DEVICE Ray start(const Ray& asked, raykiln::Scope scope) {
        bool takes_first = scope.environment == NO_ID && world().environments() == 1;
        return Tour::start(world(), asked, takes_first ? 0 : scope.environment, int(scope.ignore_body));
    }

    // Calls prepare(skipped) and gather(walk, skipped) around each body.
    template <class Prepare, class Gather>
    DEVICE void run(raykiln::Scope scope, Collector& collector, WalkMemory<Collector>& memory,
                    Prepare prepare, Gather gather) {
        while (move_on(world())) {
            DetailedNotes<Collector> notes = {};
            Ray own = enter_body(world(), widened(ray), F32, notes.of_ray, notes.skipped_t);
            prepare(notes.skipped_t);
            notes.collector = collector;
            Walk<SiftedBvh, DetailedNotes<Collector>> walk(assets_under(scope.filter)[asset(world())], memory,
                                                           notes);
            walk.start(own);
            walk.finish();
            collector = notes.collector;
            gather(walk, notes.skipped_t);
        }
    }
};

extern "C" __device__ uint3 raykiln_thread() { return thread_in_grid(); }

extern "C" __device__ __noinline__ raykiln::SurfaceHit raykiln_tree_closest_hit(raykiln::Ray ray,
                                                                                raykiln::Scope scope) {
    Journey<Nearest> journey;
    WalkMemory<Nearest> memory;
    Nearest nearest = {};
    BodyHit best = BodyHit::none();
    counted(ray, journey.start(ours(ray), scope));
    journey.run(
        scope, nearest, memory, [](float) {},
        [&](const auto& walk, float skipped) {
            journey.keep_nearer(world(), walk.nearest().found, skipped, best);
        });
    return Whereabouts::told(best, journey.search.environment);
}

extern "C" __device__ __noinline__ u32 raykiln_tree_occluded(raykiln::Ray ray, raykiln::Scope scope) {
    Journey<Anything> journey;
    WalkMemory<Anything> memory;
    Anything anything = {};
    counted(ray, journey.start(ours(ray), scope));
    journey.run(
        scope, anything, memory, [](float) {},
        [&](const auto&, float) {
            if (anything.has_hit) journey.search.stop();
        });
    return anything.has_hit;
}

extern "C" __device__ u32 raykiln_tree_next_hits(raykiln::Ray given, raykiln::Scope scope,
                                                 raykiln::detail::Round* round) {
    using raykiln::detail::ROUND;
    Journey<BodyCrossings> journey;
    WalkMemory<BodyCrossings> memory;
    raykiln::SurfaceHit last = round->hits[ROUND - 1];
    BodyCrossings crossings = {ROUND, 0, last ? ROUND : 0, 0, 0, 0.0f};
    Ray ray = ours(given);
    if (last) {
        ray.tmin = last.t;
        memory.last = {{{round->own_t, 0.0f, 0.0f}, last.instance, 0, u32(last.leaf)},
                       last.t,
                       world().seat_at(Whereabouts::of(last).seat).id,
                       0};
    }
    ray = journey.start(ray, scope);
    if (!last) counted(given, ray);
    journey.run(
        scope, crossings, memory, [&](float skipped) { crossings.enter(world(), journey, skipped); },
        [&](const auto&, float) { crossings.leave(journey, memory); });
#pragma unroll 1
    for (u32 i = 0; i < crossings.count; i++) {
        round->hits[i] = Whereabouts::told(memory.hits[i], journey.search.environment);
        round->own_t = memory.hits[i].found.crossing.t;
    }
    return crossings.count;
}

extern "C" __device__ raykiln::SurfaceHit raykiln_closest_hit(raykiln::Ray ray) {
    return raykiln_tree_closest_hit(ray, {});
}

extern "C" __device__ u32 raykiln_occluded(raykiln::Ray ray) { return raykiln_tree_occluded(ray, {}); }

extern "C" __device__ float3 raykiln_normal(raykiln::SurfaceHit hit) {
    if (!hit) return {};
    Whereabouts where = Whereabouts::of(hit);
    return theirs(normal_to_world(*where.posed, scene_normal(where.triangle(hit))));
}

extern "C" __device__ raykiln::Triangle raykiln_vertices(raykiln::SurfaceHit hit) {
    if (!hit) return {};
    Whereabouts where = Whereabouts::of(hit);
    PlacedTriangle own = where.triangle(hit);
    auto in_world = [&](Vec3 corner) {
        if (where.posed->standing != Standing::Moved) return in_scene(own, corner);
        return theirs(rounded(
            pose_of(where.posed->frame).point(pose_of(own.placement, own.remainder).point(widened(corner)))));
    };
    return where.tree->tags[u32(hit.leaf)].in_source_order(
        raykiln::Triangle{in_world(own.a), in_world(own.b), in_world(own.c)});
}

extern "C" __device__ raykiln::Surface raykiln_surface(raykiln::Ray ray, raykiln::SurfaceHit hit) {
    if (!hit) return {theirs(rounded(Spot::none().position))};
    Whereabouts where = Whereabouts::of(hit);
    PlacedTriangle triangle = where.triangle(hit);
    Detail detail;
    float skipped;
    Ray own = enter(*where.posed, world().seat_at(where.seat).extent.ball, widened(ours(ray)), F32, detail,
                    skipped);
    Spot spot = spot_in_world(*where.posed, own, detail, triangle, true);
    return {theirs(rounded(spot.position)), theirs(normal_to_world(*where.posed, scene_normal(triangle))),
            spot.offset};
}

extern "C" __device__ raykiln::GltfIds raykiln_hit_ids(raykiln::SurfaceHit hit) {
    return theirs((hit ? Whereabouts::of(hit).tree->sieve.ids : Ids{}).of(hit.instance, hit.triangle));
}

extern "C" __device__ u32 raykiln_hit_body(raykiln::SurfaceHit hit) {
    return hit ? world().seat_at(Whereabouts::of(hit).seat).id : NO_ID;
}

extern "C" __device__ raykiln::HitAttributes raykiln_hit_attributes(raykiln::SurfaceHit hit) {
    if (!hit) return {};
    Whereabouts where = Whereabouts::of(hit);
    return attributes_of(where.tree->sieve.ids, hit, [&](Vec3 own) {
        return normal_to_world(*where.posed,
                               max_magnitude(own) > 0.0f ? own : scene_normal(where.triangle(hit)));
    });
}

extern "C" __device__ float raykiln_hit_opacity(raykiln::SurfaceHit hit) {
    return hit ? opacity_of(Whereabouts::of(hit).tree->sieve.ids, hit) : 0.0f;
}

DEVICE AmongBodies among_bodies(float3 point, raykiln::Scope scope) {
    bool takes_first = scope.environment == NO_ID && world().environments() == 1;
    return {world(), assets_under(scope.filter), widened(ours(point)), takes_first ? 0 : scope.environment,
            int(scope.ignore_body)};
}

extern "C" __device__ raykiln::ClosestPoint raykiln_tree_closest_point(float3 point, float reach,
                                                                       raykiln::Scope scope) {
    AmongBodies bodies = among_bodies(point, scope);
    Closest closest = Closest::within(reach);
    if (is_counted_as_valid(point, reach >= 0.0f && bodies.is_valid())) bodies.search(closest);
    BodyHit at = {closest.found, closest.found.crossing.t,
                  closest.found.instance == NO_ID ? NO_ID : closest.body, closest.seat};
    return theirs(Whereabouts::told(at, bodies.environment), point, closest);
}

extern "C" __device__ float raykiln_tree_winding_number(float3 point, u32 is_wanted, raykiln::Scope scope) {
    AmongBodies bodies = among_bodies(point, scope);
    Piles<1> piles;
    auto sum = [&](float nearness) { return bodies.sum_angles(nearness, piles); };
    return is_counted_as_valid(point, bodies.is_valid()) ? winding_number(is_wanted, sum) : 0.0f;
}
