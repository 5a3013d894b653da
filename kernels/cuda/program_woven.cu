// What a user's program runs in on the `cuda` back end, where `src/ptx/weave.rs` can weave it in.
//
// Warps are persistent, as the tracer's are. A lane leaves the program wherever that traces, takes its walk
// with the others, and comes back once enough lanes have finished theirs. At its end it takes another index.
#include "persistent.cuh"
#include "program_tracer.cuh"

// A warp goes back to the program once fewer lanes than this are walking.
constexpr u32 RESUME_BELOW = 15;

// Where a lane is in the program. Those after `START` are its traces.
enum Place : u32 { IDLE, START };

// The nearest hit, or the first that is found.
struct Asked : Nearest {
    u32 takes_any;

    DEVICE bool offer(const Bvh& bvh, List& list, const Found& found, float& tmax) {
        Nearest::offer(bvh, list, found, tmax);
        return takes_any;
    }
};

// What passes between a lane's program and its walk.
struct Errand {
    WalkNotes<Asked> notes;
    u32 x;
    u16 y, z;

    // Between walks, in words that only a walk needs. After one, tmax is the hit's t.
    DEVICE float& tmin() { return notes.scene_slope.x; }
    DEVICE float& tmax() { return notes.scene_slope.y; }
};

static_assert(sizeof(Errand) == 23 * 4,
              "an odd number gives each lane its own bank, and more would shrink the cache");

__shared__ Errand raykiln_errands[BLOCK_SIZE];
// How many runs have been taken. A launch's last ticket leaves it at zero.
__device__ u32 raykiln_tickets;

DEVICE Errand& errand() { return raykiln_errands[threadIdx.x]; }

extern "C" __device__ uint3 raykiln_thread() { return {errand().x, errand().y, errand().z}; }

// Whether a short ray lies wholly beside the scene's box, which is sooner told than a walk is started.
DEVICE bool stays_outside(const Bvh& bvh, const Ray& ray) {
    if (ray.tmax == infinity() || bvh.placement_count == 0) return false;
    Node root = load(bvh.ias);
    Vec3 low = root.origin - ray.origin, high = low + Vec3{root.step(0), root.step(1), root.step(2)} * 256.0f;
    Vec3 first = ray.direction * ray.tmin, last = ray.direction * ray.tmax;
    float gap = max_element(greater(low - greater(first, last), lesser(first, last) - high));
    return gap > 4.0f * DISTANCE_SLACK * fmaxf(max_magnitude(low), max_magnitude(high));
}

// Returns whether the ray needs a walk.
extern "C" __device__ u32 raykiln_ask(raykiln::Ray given, u32 takes_any) {
    Ray ray = counted(given);
    Errand& own = errand();
    own.notes.collector.clear();
    if (stays_outside(own_tree(), ray)) return false;
    own.notes.collector.takes_any = takes_any;
    own.notes.scene_origin = ray.origin;
    own.notes.scene_direction = ray.direction;
    own.tmin() = ray.tmin;
    own.tmax() = ray.tmax;
    return true;
}

extern "C" __device__ raykiln::SurfaceHit raykiln_found_hit() {
    return theirs(FoundIn{own_tree(), errand().notes.collector.found(errand().tmax())});
}

extern "C" __device__ u32 raykiln_found_any() { return errand().notes.collector.instance != NO_ID; }

// The indices of a launch, tile by tile. The twin of `Tiling` in `src/cuda/tiling.rs`.
struct Tiling {
    // Of a tile's width and height.
    u32 shifts[2];
    // Of tiles.
    Divisor columns, rows;
    // A warp takes a run of turns at a time.
    u32 turns, run, last_ticket;

    DEVICE uint3 thread(u32 turn) const {
        u32 tile = turn / WARP_SIZE, row = columns.quotient(tile), layer = rows.quotient(row);
        u32 lane = turn % WARP_SIZE, above = lane >> shifts[0], behind = above >> shifts[1];
        return {((tile - row * columns.value - above) << shifts[0]) + lane,
                ((row - layer * rows.value - behind) << shifts[1]) + above,
                (layer * WARP_SIZE >> (shifts[0] + shifts[1])) + behind};
    }
};

// The turns that a warp has taken and not yet begun.
struct Turns {
    u32 next = 0, end = 0;
    bool has_more = true;

    // Gives one to each of the `idle` lanes, as far as this run goes.
    DEVICE bool deal(const Tiling& tiling, u32 idle, u32& turn) {
        u32 lane = threadIdx.x % WARP_SIZE;
        if (next == end) {
            u32 ticket = lane == 0 ? atomicInc(&raykiln_tickets, tiling.last_ticket) : 0;
            next = min(u64(__shfl_sync(ALL_LANES, ticket, 0)) * tiling.run, u64(tiling.turns));
            end = next + min(tiling.run, tiling.turns - next);
            has_more = next < end;
        }
        turn = next + rank(idle, lane);
        next = min(next + __popc(idle), end);
        return turn < end;
    }
};

// Stands for the program, from this place to its next trace or its end.
DEVICE void run_program(u32& place) {
    asm volatile(
        "{ .reg .b32 %%raykiln_place; mov.u32 %%raykiln_place, %0; PROGRAM mov.u32 %0, %%raykiln_place; }"
        : "+r"(place)
        :
        : "memory");
}

extern "C" __global__ void raykiln_loom(const __grid_constant__ Tiling tiling) {
    Errand& own = errand();
    WalkMemory<Asked> memory;
    Walk<Unscoped, WalkNotes<Asked>> walk(own_tree(), memory, own.notes);
    Turns turns;
    u32 place = IDLE;
    for (bool in_step = true;;) {
        u32 idle = __ballot_sync(ALL_LANES, place == IDLE), turn;
        if (!turns.has_more && idle == ALL_LANES) return;
        if (turns.has_more && (in_step ? idle == ALL_LANES : idle != 0) && turns.deal(tiling, idle, turn) &&
            place == IDLE) {
            auto [x, y, z] = tiling.thread(turn);
            // No launch has the greatest y or z.
            own.x = x, own.y = min(y, 0xffffu), own.z = min(z, 0xffffu);
            place = START;
        }

        bool resumes = place != IDLE && walk.is_finished();
        bool walks_on = __any_sync(ALL_LANES, !walk.is_finished());
        if (resumes) {
            own.tmax() = walk.nearest().found.crossing.t;
            run_program(place);
            walk.forget();
        }
        bool asks = resumes && place != IDLE, is_coherent = true;
        u32 asking = __ballot_sync(ALL_LANES, asks);
        if (asks) {
            Ray ray = {own.notes.scene_origin, own.notes.scene_direction, own.tmin(), own.tmax()};
            is_coherent = !walks_on && are_coherent(asking, ray);
            walk.start(ray);
        }
        in_step = !walks_on && __all_sync(ALL_LANES, is_coherent);

        // Lanes that have ended take new indices before the others walk.
        u32 busy = __popc(__ballot_sync(ALL_LANES, !walk.is_finished()));
        u32 alive = turns.has_more ? WARP_SIZE : __popc(__ballot_sync(ALL_LANES, place != IDLE));
        u32 least_busy = in_step ? 1 : max(alive * RESUME_BELOW / WARP_SIZE, 1u);
        // Unrolled steps and the program would not fit the instruction cache together.
        if (busy >= least_busy) walk_together<1>(walk, least_busy);
    }
}
