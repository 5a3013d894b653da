// The kernels that count, list and weigh a ray's crossings. `src/cuda/crossings.rs` holds the twins of their
// parameters, and says how they work together.
#include "listing.cuh"
#include "summing.cuh"
#include "work.cuh"

// A ray with more crossings than this takes several rounds.
constexpr u32 ROUND = 32;
constexpr u32 LISTING_BLOCKS = 6;

// A round, with how many crossings the rounds before it found.
struct Rounds : Crossings<ROUND> {
    u32 earlier;
};

// A kernel that has no places for hits has no code for their fields, which would cost its walk registers.
template <class Notes, bool has_places> DEVICE void list_crossings(const Listing<Work>& work) {
    const Batch& batch = work.batch;
    u32 places = has_places ? work.places : 0, most = has_places ? places : NO_ID;
    auto start = [&](u32 index, Notes& notes) {
        notes.collector.begin(most, Found::none());
        notes.collector.earlier = 0;
        return batch.counted(ray_at(batch, index, notes));
    };
    auto finish = [&](u32 index, Notes& notes, Walk<SiftedBvh, Notes>& walk) {
        Rounds& round = notes.collector;
        const auto& list = walk.list();
        u32 count = round.count, earlier = round.earlier;
        bool is_over = count < round.room || earlier + count == most;
        if (!has_places && work.counts) {
            u64 first = count > 0 ? atomicAdd(work.pooled, u64(count)) : 0;
#pragma unroll 1
            for (u32 i = 0; i < count && first + i < work.room; i++)
                work.pool[first + i] = {list[i], index, earlier + i};
            work.counts[index] = earlier + count;
        }
#pragma unroll 1
        for (u32 i = 0; has_places && earlier + i < places && (is_over || i < count); i++) {
            FoundIn hit = {work.tree, i < count ? list[i] : Found::none()};
            u32 ordinal = earlier + (i < count ? list.rank(work.tree, hit.found, count) : i);
            batch.resolve(u64(index) * places + ordinal, index, hit.after(notes.skipped()),
                          work.tree.sieve.ids);
        }
        if (has_places) walk.forget();
        if (is_over) return batch.store(COUNT, index, earlier + count);

        // This round's walk found something, so the next cannot be finished at its start.
        Ray ray = ray_at(batch, index, notes);
        ray.tmin = list.ts[round.furthest];
        round.begin(most - earlier - count, list[round.furthest]);
        round.earlier = earlier + count;
        walk.start(ray);
    };
    trace_each<Notes, SiftedBvh>(work.tree, batch, work.rays_taken, start, finish);
}

// The crossings that let light through, until one is met that does not.
struct Dimming : Crossings<ROUND> {
    // What the rounds before have let through.
    float share;

    DEVICE bool offer(const SiftedBvh& tree, List& list, const Found& found, float& tmax) {
        if (opacity_of(tree, found) < 1.0f) return Crossings::offer(tree, list, found, tmax);
        share = 0.0f;
        return true;
    }
};

KERNEL(transmittance, LISTING_BLOCKS - 1, Listing<Work>) {
    using Notes = DetailedNotes<Dimming>;
    auto start = [&](u32 index, Notes& notes) {
        Ray ray = work.batch.counted(ray_at(work.batch, index, notes));
        notes.collector.begin(ROUND, Found::none());
        notes.collector.share = ray.is_valid();
        return ray;
    };
    auto finish = [&](u32 index, Notes& notes, Walk<SiftedBvh, Notes>& walk) {
        Dimming& round = notes.collector;
        const auto& list = walk.list();
        // A product rounds by its order.
        float shares[ROUND];
        u32 count = round.share > 0.0f ? round.count : 0;
#pragma unroll 1
        for (u32 i = 0; i < count; i++)
            shares[list.rank(work.tree, list[i], count)] = 1.0f - opacity_of(work.tree, list[i]);
#pragma unroll 1
        for (u32 i = 0; i < count; i++) round.share *= shares[i];
        if (count < ROUND) return work.batch.store(TRANSMITTANCE, index, round.share);
        Ray ray = ray_at(work.batch, index, notes);
        ray.tmin = list.ts[round.furthest];
        round.begin(ROUND, list[round.furthest]);
        walk.start(ray);
    };
    trace_each<Notes, SiftedBvh>(work.tree, work.batch, work.rays_taken, start, finish);
}

KERNEL(crossings, LISTING_BLOCKS, Listing<Work>) { list_crossings<WalkNotes<Rounds>, false>(work); }
KERNEL(general_crossings, LISTING_BLOCKS, Listing<Work>) {
    list_crossings<DetailedNotes<Rounds>, false>(work);
}
KERNEL(first_hits, LISTING_BLOCKS - 1, Listing<Work>) { list_crossings<DetailedNotes<Rounds>, true>(work); }

// A round's hits are in no order. `counts` has become where each ray's hits end, and `room` is how many the
// pool holds.
KERNEL(resolve_pool, RESIDENT_BLOCKS, Listing<Work>) {
    for (u64 i = blockIdx.x * BLOCK_SIZE + threadIdx.x; i < work.room; i += gridDim.x * BLOCK_SIZE) {
        auto [found, ray, ordinal] = load(work.pool + i);
        u64 round_place = (work.counts - 1)[ray] + (ordinal - ordinal % ROUND);
        u32 count = min(work.counts[ray] - round_place, u64(ROUND)), before = 0;
        const Pooled* others = work.pool + (i - ordinal % ROUND);
#pragma unroll 1
        for (u32 j = 0; j < count; j++) {
            const Found& other = others[j].found;
            float t = __ldg(&other.crossing.t);
            before += t < found.crossing.t || (t == found.crossing.t && j != ordinal % ROUND &&
                                               found.compare_ids(work.tree, other.instance, other.leaf) > 0);
        }
        Detail detail;
        float skipped = 0.0f;
        if (work.batch.source.grade != F32) work.batch.source.ray(ray, work.batch.ball, detail, skipped);
        work.batch.resolve(round_place + before, ray, FoundIn{work.tree, found}.after(skipped),
                           work.tree.sieve.ids);
    }
}
