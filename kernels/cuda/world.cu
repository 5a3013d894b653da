// The kernels that every world has: those that change its bodies, and those for the closest hit and for any.
#include "world/tour.cuh"
#include "world/tree.cuh"

constexpr u32 TOURING_BLOCKS = 6;

// The twin of `Changing` in `src/cuda/world/stage.rs`.
struct Changing {
    World world;
    // For each environment, one for each of the ids.
    Series values;
    const u32* ids;
    u32 count;
    PoseForm form;
    // 1 where all the bodies are shared.
    u32 environments, are_new;

    template <class Visit> DEVICE void for_each_body(Visit visit) const {
        for_each_index(count * environments, [&](u32 i) {
            u32 seat = world.kins[ids[i % count]].seat, environment = i / count;
            if (environment < world.tier_of(seat).environments)
                visit(i, seat, world.posed_at(seat, environment));
        });
    }
};

KERNEL(place_bodies, 1, Changing) {
    work.for_each_body([&](u32 i, u32 seat, Posed& posed) {
        posed = place(pose_at(work.values, work.form, i), work.world.seat_at(seat).extent,
                      !work.are_new && posed.is_hidden);
    });
}

KERNEL(show_bodies, 1, Changing) {
    work.for_each_body([&](u32 i, u32, Posed& posed) { posed.is_hidden = work.values.id(i, 0) == 0; });
}

struct ClosestTour : Tour {
    using Collector = Nearest;
    BodyHit best;

    DEVICE void begin(const WorldWork&, const DetailedNotes<Nearest>&) { best = BodyHit::none(); }
    DEVICE void prepare(const DetailedNotes<Nearest>&) {}

    template <class Walking> DEVICE void gather(const Walking& walk, const DetailedNotes<Nearest>& notes) {
        search.steps += walk.steps;
        Found found = walk.nearest().found;
        float t = found.crossing.t + notes.skipped();
        if (found.instance == NO_ID || !(t < best.t || (t == best.t && id < best.id))) return;
        best = {found, t, id, seat};
        tmax = fminf(tmax, t);
    }

    DEVICE bool finish(const WorldWork& work, u32 index, const DetailedNotes<Nearest>&,
                       const Nearest::List&) {
        work.batch.store(STEPS, index, search.steps);
        FoundOnBody{work, best, search.environment}.resolve(index, index);
        return true;
    }
};

struct AnyTour : Tour {
    using Collector = Anything;

    DEVICE void begin(const WorldWork&, DetailedNotes<Anything>& notes) { notes.collector.clear(); }
    DEVICE void prepare(const DetailedNotes<Anything>&) {}

    template <class Walking> DEVICE void gather(const Walking&, const DetailedNotes<Anything>& notes) {
        if (notes.collector.has_hit) search.stop();
    }

    DEVICE bool finish(const WorldWork& work, u32 index, const DetailedNotes<Anything>& notes,
                       const Anything::List&) {
        work.batch.store<u8>(OCCLUDED, index, notes.collector.has_hit);
        work.batch.store<u8>(VISIBLE, index, is_valid && !notes.collector.has_hit);
        return true;
    }
};

KERNEL(world_closest_hits, TOURING_BLOCKS, WorldWork) { tour_each<ClosestTour>(work); }
KERNEL(world_occluded, TOURING_BLOCKS, WorldWork) { tour_each<AnyTour>(work); }
