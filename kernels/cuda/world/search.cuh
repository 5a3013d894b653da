// The bodies that a ray may meet, roughly nearest first. The twin of `src/world/search.rs`, which explains
// it.
#pragma once
#include "../layout.cuh"
#include "../local_ray.cuh"
#include "records.cuh"

constexpr float BOX_SLACK = 0x1p-18f;

class Search {
  public:
    u32 environment, steps;

    // For no bodies, where the ray is invalid.
    DEVICE void start(const World& world, const Ray& ray) {
        steps = height = 0;
        if (!ray.is_valid()) return;
        speed = max_magnitude(ray.direction);
        auto slope = [&](float part) { return copysignf(fminf(speed / fabsf(part), MAX_SLOPE), part); };
        Probe own = {ray.origin,
                     {slope(ray.direction.x), slope(ray.direction.y), slope(ray.direction.z)},
                     ray.tmin * speed};
        probe = own;
        auto root = [&](u32 tier) {
            u32 count = world.tiers[tier].count;
            return count > 0 ? load(world.fork_at(tier * OWN_TIER + count - 1, environment).sides)
                             : Branch::empty(0);
        };
        Stop nearer;
        if (fork({{root(0), root(1)}}, own, ray.tmax * speed, nearer)) stack[height++] = nearer;
    }

    // The seat of the next, or NO_ID.
    DEVICE u32 next(const World& world, float tmax) {
        if (height == 0) return NO_ID;
        Probe own = probe;
        float end = tmax * speed;
        for (Stop stop = {0, infinity()};;) {
            if (!(stop.entry <= end && stop.entry < infinity())) {
                if (height == 0) return NO_ID;
                stop = stack[--height];
            } else if (stop.link & LEAF) {
                return stop.link ^ LEAF;
            } else if (!fork(load(&world.fork_at(stop.link, environment)), own, end, stop)) {
                stop.entry = infinity();
            }
        }
    }

    DEVICE void stop() { height = 0; }

  private:
    struct Probe {
        Vec3 origin, slope;
        float start;

        // The reach at which it enters a box before `end`, or infinity.
        DEVICE float entry(const Branch& box, float end) const {
            Vec3 low = box.low - origin, high = box.high - origin;
            float pad = BOX_SLACK * fmaxf(max_magnitude(low), max_magnitude(high)), entry = start;
#pragma unroll
            for (u32 axis = 0; axis < 3; axis++) {
                float a = (low[axis] - pad) * slope[axis], b = (high[axis] + pad) * slope[axis];
                entry = fmaxf(entry, fminf(a, b));
                end = fminf(end, fmaxf(a, b));
            }
            return entry <= end && !box.is_empty() ? entry : infinity();
        }
    };

    struct alignas(8) Stop {
        u32 link;
        float entry;
    };

    Probe probe;
    float speed;
    u32 height;
    Stop stack[MAX_TREE_DEPTH + 2];

    // Sets the further side aside. False where the ray meets neither.
    DEVICE bool fork(const Fork& at, const Probe& own, float end, Stop& nearer) {
        steps++;
        Stop a = {at.sides[0].link, own.entry(at.sides[0], end)},
             b = {at.sides[1].link, own.entry(at.sides[1], end)};
        Stop further = b.entry < a.entry ? a : b;
        nearer = b.entry < a.entry ? b : a;
        if (further.entry < infinity()) stack[height++] = further;
        return nearer.entry < infinity();
    }
};
