// The kernels of `crossings.cu`, for a world.
#include "listing.cuh"
#include "summing.cuh"
#include "world/tour.cuh"

// A ray with more crossings than this takes several tours.
constexpr u32 BODY_ROUND = 16;
constexpr u32 BODY_LISTING_BLOCKS = 4;

// The first few crossings after those of an earlier round, in order, through one body after another.
struct BodyCrossings {
    struct List {
        BodyHit hits[BODY_ROUND];
        // Of the round before, if there was one.
        BodyHit last;
    };
    static constexpr bool IS_ORDERED = true, COUNTS_ONCE = true;
    u32 room, count;
    // How many the rounds before have found.
    u32 earlier;
    // Of the body that the ray is in.
    u32 id, seat;
    float skipped;

    DEVICE void clear() {}

    DEVICE bool offer(const Bvh& bvh, List& list, const Found& found, float& tmax) {
        float own = found.crossing.t, t = own + skipped;
        auto order = [&](const BodyHit& other) -> i64 {
            if (t != other.t) return t < other.t ? -1 : 1;
            if (id != other.id) return i64(id) - other.id;
            if (own != other.found.crossing.t) return own < other.found.crossing.t ? -1 : 1;
            return found.compare_ids(bvh, other.found.instance, other.found.leaf);
        };
        u32 place = count;
#pragma unroll 1
        while (place > 0 && order(list.hits[place - 1]) < 0) place--;
        // Spatial splits list a triangle in several leaves.
        if (place == room ||
            ((place > 0 || earlier > 0) && order(place > 0 ? list.hits[place - 1] : list.last) <= 0))
            return false;
        count = min(count + 1, room);
#pragma unroll 1
        for (u32 i = count - 1; i > place; i--) list.hits[i] = list.hits[i - 1];
        list.hits[place] = {found, t, id, seat};
        if (count == room && list.hits[room - 1].id == id) tmax = list.hits[room - 1].found.crossing.t;
        return false;
    }
};

template <bool has_places> struct ListingTour : Tour {
    using Collector = BodyCrossings;
    using Notes = DetailedNotes<BodyCrossings>;

    DEVICE void begin(const Listing<WorldWork>& work, u32, Notes& notes) {
        notes.collector = {has_places ? min(work.places, BODY_ROUND) : BODY_ROUND, 0, 0, 0, 0, 0.0f};
    }

    DEVICE void prepare(const WorldWork& work, Notes& notes) {
        notes.collector.id = id(work);
        notes.collector.seat = seat;
        notes.collector.skipped = notes.skipped();
    }

    template <class Walking>
    DEVICE void gather(const WorldWork&, u32, const Walking& walk, const Notes& notes) {
        const BodyCrossings& round = notes.collector;
        if (round.count == round.room) ray.tmax = fminf(ray.tmax, walk.list().hits[round.room - 1].t);
    }

    DEVICE bool finish(const Listing<WorldWork>& work, u32 index, Notes& notes, BodyCrossings::List& list) {
        u32 count = notes.collector.count, earlier = notes.collector.earlier, total = earlier + count;
        bool is_over = count < notes.collector.room || (has_places && total == work.places);
        if (!has_places && work.counts) {
            u64 first = count > 0 ? atomicAdd(work.pooled, u64(count)) : 0;
#pragma unroll 1
            for (u32 i = 0; i < count && first + i < work.room; i++) {
                // The pool has no room for the seat but that of the instance, which can be found again.
                Found found = list.hits[i].found;
                found.instance = list.hits[i].seat;
                work.pool[first + i] = {found, index, earlier + i};
            }
            work.counts[index] = total;
        }
#pragma unroll 1
        for (u32 i = 0; has_places && earlier + i < work.places && (is_over || i < count); i++) {
            FoundOnBody hit = {work, i < count ? list.hits[i] : BodyHit::none(), search.environment};
            hit.resolve(u64(index) * work.places + earlier + i, index);
        }
        if (is_over) {
            work.batch.store(COUNT, index, total);
            return true;
        }
        list.last = list.hits[count - 1];
        notes.collector = {
            has_places ? min(work.places - total, BODY_ROUND) : BODY_ROUND, 0, total, 0, 0, 0.0f};
        start(work, index, list.last.t);
        return false;
    }
};

KERNEL(world_crossings, BODY_LISTING_BLOCKS, Listing<WorldWork>) { tour_each<ListingTour<false>>(work); }
KERNEL(world_first_hits, BODY_LISTING_BLOCKS, Listing<WorldWork>) { tour_each<ListingTour<true>>(work); }

// `counts` has become where each ray's hits end, and `room` is how many the pool holds.
KERNEL(world_resolve_pool, BODY_LISTING_BLOCKS, Listing<WorldWork>) {
    for_each_index(work.room, [&](u64 i) {
        auto [found, ray, ordinal] = load(work.pool + i);
        u32 seat = found.instance, environment = work.batch.source.environments.id(ray, 0);
        FoundOnBody hit = {work, {found, 0.0f, work.world.seat_at(seat).id, seat}, environment};
        const Bvh& bvh = hit.tree();
        const Placement& placement = bvh.placements[found.placement];
        hit.at.found.instance =
            placement.instance + bvh.vertices[placement.first_vertex + bvh.pairs[found.leaf / 2].a].member;
        Detail detail;
        float skipped;
        hit.ray_in_body(ray, detail, skipped);
        hit.at.t = found.crossing.t + skipped;
        hit.resolve((work.counts - 1)[ray] + ordinal, ray);
    });
}
