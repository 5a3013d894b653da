// The bodies that a ray may meet, roughly nearest first.
//
// Each box and ball is widened by a part of its distance,
// which covers what the walk within may make of the ray. So neither the tree nor the order of visits can
// change a hit.
#pragma once
#include "../layout.cuh"
#include "../local_ray.cuh"
#include "records.cuh"

constexpr float BOX_SLACK = 0x1p-18f;

// A ray whose direction is scaled to about one, by a power of two. It measures by reach: t times `speed`.
struct Line {
    Vec3 origin, way, slope;
    float speed;

    static DEVICE Line of(const Ray& ray) {
        u32 exponent = __float_as_uint(max_magnitude(ray.direction)) & 0x7f800000;
        exponent = min(max(exponent, 0x00800000u), 0x7e800000u);
        Vec3 way = ray.direction * __uint_as_float(0x7f000000 - exponent);
        auto slope = [](float x) {
            return copysignf(rough_reciprocal(fmaxf(fabsf(x), 1.0f / MAX_SLOPE)), x);
        };
        return {ray.origin, way, {slope(way.x), slope(way.y), slope(way.z)}, __uint_as_float(exponent)};
    }
};

// It lies in local memory, which competes with the trees for the cache. So it keeps nothing that it can work
// out again.
class Search {
  public:
    u32 environment;

    DEVICE void start(const World& world) {
        height = 0;
        // The shared bodies come last, as they tend to be the ground and the walls, which the others hide.
#pragma unroll
        for (u32 tier = 0; tier < 2; tier++) {
            u32 count = world.tiers[tier].count;
            if (count > 0) stack[height++] = {tier * OWN_TIER + count - 1, -infinity()};
        }
    }

    DEVICE void stop() { height = 0; }

    // The seat of the next, or NO_ID.
    DEVICE u32 next(const World& world, const Ray& whole) {
        u32 top = height, own_environment = environment;
        if (top == 0) return NO_ID;
        Line ray = Line::of(whole);
        float start = whole.tmin * ray.speed, end = whole.tmax * ray.speed;
        Stop stop = stack[--top];
        for (;;) {
            if (!(stop.entry <= end && stop.entry < infinity())) {
                if (top == 0) break;
                stop = stack[--top];
            } else if (stop.link & LEAF) {
                if (passes_by(world.posed_at(stop.link ^ LEAF, own_environment), ray)) {
                    stop.entry = infinity();
                    continue;
                }
                height = top;
                return stop.link ^ LEAF;
            } else {
                Fork fork = load(&world.fork_at(stop.link, own_environment));
                Stop a = entering(fork.sides[0], ray, start, end),
                     b = entering(fork.sides[1], ray, start, end);
                Stop further = b.entry < a.entry ? a : b;
                stop = b.entry < a.entry ? b : a;
                if (further.entry < infinity()) stack[top++] = further;
            }
        }
        height = 0;
        return NO_ID;
    }

  private:
    // A link, and the reach at which the ray enters it, or infinity.
    struct alignas(8) Stop {
        u32 link;
        float entry;
    };

    u32 height;
    Stop stack[MAX_TREE_DEPTH + 2];

    // Whether the ray misses the body's ball. Of those that meet a turned body's box, about half do.
    static DEVICE bool passes_by(const Posed& posed, const Line& ray) {
        struct alignas(16) Tail {
            Vec3 low;
            float radius;
            Vec3 high;
        } box = load(reinterpret_cast<const Tail*>(&posed.low));
        Vec3 to = box.low * 0.5f + box.high * 0.5f - ray.origin, way = ray.way;
        Vec3 moment = rough_cross(to, way);
        float reach = fmaf(BOX_SLACK, max_magnitude(to), box.radius);
        return dot(moment, moment) > fmaf(reach * reach, dot(way, way), 0x1p-120f);
    }

    static DEVICE Stop entering(const Branch& box, const Line& ray, float entry, float exit) {
        Vec3 low = box.low - ray.origin, high = box.high - ray.origin;
        float pad = BOX_SLACK * fmaxf(max_magnitude(low), max_magnitude(high));
#pragma unroll
        for (u32 axis = 0; axis < 3; axis++) {
            float a = (low[axis] - pad) * ray.slope[axis], b = (high[axis] + pad) * ray.slope[axis];
            entry = fmaxf(entry, fminf(a, b));
            exit = fminf(exit, fmaxf(a, b));
        }
        return {box.link, entry <= exit && !box.is_empty() ? entry : infinity()};
    }
};
