// What a walk keeps of the hits that it finds. The twin of `src/cpu/collectors.rs`.
//
// `offer` may shorten the ray, and returns whether the walk can stop.
#pragma once
#include "ray.cuh"
#include "triangle_test.cuh"

// A hit, and where its triangle is.
struct alignas(8) Found {
    Crossing crossing;
    u32 instance, placement, leaf;

    static DEVICE Found none() { return {Crossing::none(), NO_ID, 0, 0}; }

    DEVICE Hit hit(const Bvh& bvh) const {
        if (instance == NO_ID) return Hit::miss();
        TriangleTag tag = bvh.tags[leaf];
        auto [t, second, third] = crossing;
        Vec3 weights = tag.in_source_order(Vec3{fmaxf(1.0f - second - third, 0.0f), second, third});
        return {t, weights.y + 0.0f, weights.z + 0.0f, instance, tag.triangle()};
    }

    // Its sign tells the order of two hits at the same t.
    DEVICE int compare_ids(const Bvh& bvh, u32 other_instance, u32 other_leaf) const {
        if (instance != other_instance) return instance < other_instance ? -1 : 1;
        u32 own = bvh.tags[leaf].bits, other = bvh.tags[other_leaf].bits;
        return (own > other) - (own < other);
    }
};

// The same with its tree, as `resolve` takes it.
struct FoundIn {
    const Bvh& bvh;
    Found found;

    DEVICE Hit hit() const { return found.hit(bvh); }
    DEVICE PlacedTriangle triangle() const { return placed_triangle(bvh, found.placement, found.leaf); }
};

// Its t is the walk's tmax.
struct Nearest {
    static constexpr bool IS_ORDERED = true, COUNTS_ONCE = false;
    float second_weight, third_weight;
    u32 instance, placement, leaf;

    DEVICE void clear() { instance = NO_ID; }

    DEVICE bool offer(const Bvh& bvh, const Found& found, float& tmax) {
        if (found.crossing.t == tmax && instance != NO_ID && found.compare_ids(bvh, instance, leaf) >= 0)
            return false;
        tmax = found.crossing.t;
        *this = {found.crossing.second_weight, found.crossing.third_weight, found.instance, found.placement,
                 found.leaf};
        return false;
    }

    DEVICE Found found(float tmax) const {
        return {{tmax, second_weight, third_weight}, instance, placement, leaf};
    }
};

struct Anything {
    static constexpr bool IS_ORDERED = false, COUNTS_ONCE = false;
    u32 has_hit;

    DEVICE void clear() { has_hit = false; }
    DEVICE bool offer(const Bvh&, const Found&, float&) {
        has_hit = true;
        return true;
    }
};

// The first few crossings after those of an earlier round, each once and in order (Wald, Amstutz and Benthin
// 2018). The next round's tmin is the t of the last.
struct Crossings {
    static constexpr bool IS_ORDERED = true, COUNTS_ONCE = true;
    Found* list;
    u32 room, count;
    // Where the round before ended. Its t is a NaN in the first.
    float last_t;
    u32 last_instance, last_leaf;

    DEVICE void clear() { count = 0; }

    DEVICE void begin(Found* own_list, u32 own_room, const Found& last) {
        *this = {own_list, own_room, 0, last.crossing.t, last.instance, last.leaf};
    }

    DEVICE bool offer(const Bvh& bvh, const Found& found, float& tmax) {
        float t = found.crossing.t;
        if (t == last_t && found.compare_ids(bvh, last_instance, last_leaf) <= 0) return false;
        u32 place = count;
#pragma unroll 1
        for (; place > 0 && t <= list[place - 1].crossing.t; place--) {
            const Found& other = list[place - 1];
            int order = t < other.crossing.t ? -1 : found.compare_ids(bvh, other.instance, other.leaf);
            // Spatial splits list a triangle in several leaves.
            if (order == 0) return false;
            if (order > 0) break;
        }
        if (place == room) return false;
        count = min(count + 1, room);
#pragma unroll 1
        for (u32 later = count - 1; later > place; later--) list[later] = list[later - 1];
        list[place] = found;
        if (count == room) tmax = list[room - 1].crossing.t;
        return false;
    }
};
