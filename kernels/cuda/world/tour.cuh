// A ray's way through a world: an ordinary walk through each body that its search finds.
#pragma once
#include "../batch.cuh"
#include "../persistent.cuh"
#include "posed.cuh"
#include "search.cuh"

// Between two bodies a lane has much to do, so it waits longer for others to do that with.
constexpr u32 MOVE_ON_BELOW = 16;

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

// A hit in a body's own space, and its t in the world.
struct BodyHit {
    Found found;
    float t;
    u32 id, seat;

    static DEVICE BodyHit none() { return {Found::none(), infinity(), NO_ID, 0}; }
};

// The same with its world, as `resolve` takes it.
struct FoundOnBody {
    static constexpr bool IS_ON_BODY = true;
    const WorldWork& work;
    BodyHit at;
    u32 environment;

    DEVICE bool is_hit() const { return at.id != NO_ID; }
    DEVICE const SiftedBvh& tree() const { return work.assets[work.world.seat_at(at.seat).asset]; }
    DEVICE const Posed& posed() const { return work.world.posed_at(at.seat, environment); }
    DEVICE PlacedTriangle triangle() const { return FoundIn{tree(), at.found}.triangle(); }

    DEVICE Hit hit() const {
        Hit own = is_hit() ? at.found.hit(tree()) : Hit::miss();
        own.t = at.t;
        return own;
    }

    DEVICE Ray ray_in_body(u32 index, Detail& detail, float& skipped) const {
        const RaySource& source = work.batch.source;
        return enter(posed(), work.world.seat_at(at.seat).extent.ball, given_ray(source, index), source.grade,
                     detail, skipped);
    }

    DEVICE Vec3 normal() const { return normal_to_world(posed(), scene_normal(triangle())); }

    DEVICE Spot spot(u32 index, bool is_rounded) const {
        Detail detail;
        float skipped;
        Ray ray = ray_in_body(index, detail, skipped);
        return spot_in_world(posed(), ray, detail, triangle(), is_rounded);
    }

    DEVICE void resolve(u64 place, u32 index) const {
        bool needs_ids = is_hit() && work.batch.wanted >= 1 << NODE;
        work.batch.resolve(place, index, *this, needs_ids ? tree().sieve.ids : Ids{});
    }
};

// What a ray keeps between bodies, in local memory. A kind of query adds what it has gathered.
struct Tour {
    // What has been gathered may lower its tmax.
    Ray ray;
    // Of the body that the ray is in, or NO_ID until there is one.
    u32 seat;
    Search search;

    // Takes no hit before `least`. Gives the ray, which is invalid also where one of its ids is unknown.
    DEVICE Ray start(const WorldWork& work, u32 index, float least) {
        const RaySource& source = work.batch.source;
        Ray own = source.is_stored_in_f32() ? source.stored_ray(index) : rounded(source.wide_ray(index));
        i64 environment = source.environments.id(index, 0), whole = source.ignored_bodies.id(index, -1);
        bool is_known =
            u64(environment) < work.world.environments() && (whole == -1 || work.world.has_body(whole));
        if (!is_known) own.direction = splat(0.0f);
        if (least > own.tmin) own.tmin = least;
        ray = own;
        seat = NO_ID;
        search.environment = environment;
        own.is_valid() ? search.start(work.world) : search.stop();
        return own;
    }

    DEVICE u32 id(const WorldWork& work) const { return work.world.seat_at(seat).id; }

    // False where no body is left.
    DEVICE bool move_on(const WorldWork& work, u32 index) {
        u32 ignored = work.batch.source.ignored_bodies.id(index, -1);
        do {
            seat = search.next(work.world, ray);
        } while (seat != NO_ID && ignored != NO_ID && work.world.is_part_of(id(work), ignored));
        return seat != NO_ID;
    }

    template <class Notes> DEVICE Ray enter_body(const WorldWork& work, u32 index, Notes& notes) const {
        const RaySource& source = work.batch.source;
        Ray64 whole = source.grade == F32 ? widened(ray) : source.wide_ray(index);
        return enter(work.world.posed_at(seat, search.environment), work.world.seat_at(seat).extent.ball,
                     {whole.origin, whole.direction, ray.tmin, ray.tmax}, source.grade, notes.of_ray,
                     notes.skipped_t);
    }
};

// `Asking` is a tour with a `Collector` for each body's walk, and these calls: `begin` for a new ray,
// `prepare` and `gather` before and after a body, and `finish` after the last. That may start the tour again,
// and then returns false.
template <class Asking, class Work> DEVICE void tour_each(const Work& work) {
    using Notes = DetailedNotes<typename Asking::Collector>;
    __shared__ Lane<Notes> lanes[BLOCK_SIZE];
    Notes& notes = lanes[threadIdx.x].notes;
    u32& index = lanes[threadIdx.x].index[0];
    u32 lane = threadIdx.x % WARP_SIZE, count = work.batch.ray_count;
    Asking tour;
    WalkMemory<typename Asking::Collector> memory;
    Walk<SiftedBvh, Notes> walk(*work.assets, memory, notes);

    index = NO_ID;
    // A scan's rays and a camera's meet the same bodies, so they are faster in step than with new ones among
    // them.
    for (bool has_more = true, in_step = false; has_more || __any_sync(ALL_LANES, index != NO_ID);) {
        u32 idle = __ballot_sync(ALL_LANES, index == NO_ID);
        if (has_more && idle != 0 && (!in_step || __all_sync(ALL_LANES, index == NO_ID))) {
            u32 first = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(work.rays_taken, __popc(idle)) : 0, 0);
            has_more = first < count;
            bool is_taking = index == NO_ID && first + rank(idle, lane) < count, is_coherent = false;
            u32 taking = __ballot_sync(ALL_LANES, is_taking);
            if (is_taking) {
                index = first + rank(idle, lane);
                Ray ray = work.batch.counted(tour.start(work, index, -infinity()));
                is_coherent = work.batch.source.form == Form::Posed || are_coherent(taking, ray);
                tour.begin(work, index, notes);
                walk.forget();
            }
            in_step = __any_sync(ALL_LANES, is_coherent);
        }

        if (index != NO_ID && walk.is_finished()) {
            if (tour.seat != NO_ID) tour.gather(work, index, walk, notes);
            if (tour.move_on(work, index)) {
                Ray ray = tour.enter_body(work, index, notes);
                tour.prepare(work, notes);
                walk.forget();
                walk.aim(work.assets[work.world.seat_at(tour.seat).asset]);
                walk.start(ray);
            } else {
                if (tour.finish(work, index, notes, memory)) index = NO_ID;
                walk.forget();
                walk.aim(*work.assets);
            }
        }

        // Lanes that have found no body take new rays before the others walk.
        bool refills = has_more && !in_step;
        u32 done = __popc(__ballot_sync(ALL_LANES, index == NO_ID));
        if (__any_sync(ALL_LANES, !walk.is_finished()) && !(refills && done > WARP_SIZE - MOVE_ON_BELOW))
            walk_together(walk, refills ? MOVE_ON_BELOW : 1);
    }
}
