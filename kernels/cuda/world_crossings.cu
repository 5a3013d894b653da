// The kernels of `crossings.cu`, for a world.
#include "listing.cuh"
#include "summing.cuh"
#include "world/crossings.cuh"
#include "world/persistent.cuh"

constexpr u32 BODY_LISTING_BLOCKS = 4;

template <bool has_places> struct ListingTour : Tour {
    using Notes = DetailedNotes<BodyCrossings>;

    DEVICE void begin(const Listing<WorldWork>& work, u32, Notes& notes) {
        notes.collector = {has_places ? min(work.places, BODY_ROUND) : BODY_ROUND, 0, 0, 0, 0, 0.0f};
    }

    DEVICE void prepare(const WorldWork& work, Notes& notes) {
        notes.collector.enter(work.world, *this, notes.skipped());
    }

    template <class Walking>
    DEVICE void gather(const WorldWork&, u32, const Walking& walk, const Notes& notes) {
        notes.collector.leave(*this, walk.list());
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
            auto hit = on_body(work, i < count ? list.hits[i] : BodyHit::none(), search.environment);
            hit.resolve(u64(index) * work.places + earlier + i, index);
        }
        if (is_over) {
            work.batch.store(COUNT, index, total);
            return true;
        }
        list.last = list.hits[count - 1];
        notes.collector = {
            has_places ? min(work.places - total, BODY_ROUND) : BODY_ROUND, 0, total, 0, 0, 0.0f};
        start_tour(*this, work, index, list.last.t);
        return false;
    }
};

// As `Dimming` in a bundle.
struct BodyDimming : BodyCrossings {
    float share;

    DEVICE bool offer(const SiftedBvh& tree, List& list, const Found& found, float& tmax) {
        if (opacity_of(tree, found) < 1.0f) return BodyCrossings::offer(tree, list, found, tmax);
        share = 0.0f;
        return true;
    }
};

struct DimmingTour : Tour {
    using Notes = DetailedNotes<BodyDimming>;

    DEVICE void begin(const WorldWork&, u32, Notes& notes) {
        notes.collector = {{BODY_ROUND, 0, 0, 0, 0, 0.0f}, float(ray.is_valid())};
    }

    DEVICE void prepare(const WorldWork& work, Notes& notes) {
        notes.collector.enter(work.world, *this, notes.skipped());
    }

    template <class Walking>
    DEVICE void gather(const WorldWork&, u32, const Walking& walk, const Notes& notes) {
        notes.collector.share > 0.0f ? notes.collector.leave(*this, walk.list()) : search.stop();
    }

    DEVICE bool finish(const WorldWork& work, u32 index, Notes& notes, BodyCrossings::List& list) {
        float share = notes.collector.share;
        u32 count = share > 0.0f ? notes.collector.count : 0;
#pragma unroll 1
        for (u32 i = 0; i < count; i++)
            share *= 1.0f -
                     opacity_of(work.assets[work.world.seat_at(list.hits[i].seat).asset], list.hits[i].found);
        if (count < BODY_ROUND) {
            work.batch.store(TRANSMITTANCE, index, share);
            return true;
        }
        list.last = list.hits[count - 1];
        notes.collector = {{BODY_ROUND, 0, count, 0, 0, 0.0f}, share};
        start_tour(*this, work, index, list.last.t);
        return false;
    }
};

KERNEL(world_transmittance, BODY_LISTING_BLOCKS, Listing<WorldWork>) {
    tour_each<SiftedBvh, DimmingTour>(work);
}

KERNEL(world_crossings, BODY_LISTING_BLOCKS, Listing<WorldWork>) {
    tour_each<SiftedBvh, ListingTour<false>>(work);
}
KERNEL(world_first_hits, BODY_LISTING_BLOCKS, Listing<WorldWork>) {
    tour_each<SiftedBvh, ListingTour<true>>(work);
}

// `counts` has become where each ray's hits end, and `room` is how many the pool holds.
KERNEL(world_resolve_pool, BODY_LISTING_BLOCKS, Listing<WorldWork>) {
    for_each_index(work.room, [&](u64 i) {
        auto [found, ray, ordinal] = load(work.pool + i);
        u32 seat = found.instance, environment = work.batch.source.environments.id(ray, 0);
        auto hit = on_body(work, {found, 0.0f, work.world.seat_at(seat).id, seat}, environment);
        const Bvh& bvh = hit.own.bvh;
        const Placement& placement = bvh.placements[found.placement];
        hit.own.found.instance = bvh.instance(
            placement.instance + bvh.vertices[placement.first_vertex + bvh.pairs[found.leaf / 2].a].member);
        Detail detail;
        float skipped;
        hit.ray_in_body(ray, detail, skipped);
        hit.t = found.crossing.t + skipped;
        hit.resolve((work.counts - 1)[ray] + ordinal, ray);
    });
}
