// What a walk keeps of the hits that it finds. The twin of `src/cpu/collectors.rs`.
//
// A collector lies with the walk's notes, and its `List` with the stack. `offer` may shorten the ray, and
// returns whether the walk can stop.
#pragma once
#include "ray.cuh"
#include "triangle_test.cuh"

// A hit, and where its triangle is.
struct Found {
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

    // Its sign tells the order of two hits at the same t. OptiX fails to compile a comparison that gives -1,
    // 0 or 1.
    DEVICE i64 compare_ids(const Bvh& bvh, u32 other_instance, u32 other_leaf) const {
        if (instance != other_instance) return i64(instance) - other_instance;
        return i64(bvh.tags[leaf].bits) - bvh.tags[other_leaf].bits;
    }
};

// The same with its tree, as `resolve` takes it.
struct FoundIn {
    static constexpr bool IS_ON_BODY = false;
    const Bvh& bvh;
    Found found;

    // For a ray that has skipped this much of its way.
    DEVICE FoundIn after(float skipped) const {
        FoundIn whole = *this;
        whole.found.crossing.t += skipped;
        return whole;
    }

    DEVICE Hit hit() const { return found.hit(bvh); }
    DEVICE PlacedTriangle triangle() const { return placed_triangle(bvh, found.placement, found.leaf); }
};

// Its t is the walk's tmax.
struct Nearest {
    struct List {};
    static constexpr bool IS_ORDERED = true, COUNTS_ONCE = false;
    float second_weight, third_weight;
    u32 instance, placement, leaf;

    DEVICE void clear() { instance = NO_ID; }

    DEVICE bool offer(const Bvh& bvh, List&, const Found& found, float& tmax) {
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
    struct List {};
    static constexpr bool IS_ORDERED = false, COUNTS_ONCE = false;
    u32 has_hit;

    DEVICE void clear() { has_hit = false; }
    DEVICE bool offer(const Bvh&, List&, const Found&, float&) {
        has_hit = true;
        return true;
    }
};

// Hits in no order. Local memory is too slow to keep them sorted, where each lane moves its own; so only
// their ts are searched, which all lanes read in step.
template <u32 capacity> struct HitList {
    float ts[capacity];
    struct {
        float second_weight, third_weight;
        u32 instance, placement, leaf;
    } rest[capacity];

    DEVICE Found operator[](u32 i) const {
        return {{ts[i], rest[i].second_weight, rest[i].third_weight},
                rest[i].instance,
                rest[i].placement,
                rest[i].leaf};
    }

    DEVICE void set(u32 i, const Found& it) {
        ts[i] = it.crossing.t;
        rest[i] = {it.crossing.second_weight, it.crossing.third_weight, it.instance, it.placement, it.leaf};
    }

    DEVICE i64 compare_ids(const Bvh& bvh, const Found& found, u32 i) const {
        return found.compare_ids(bvh, rest[i].instance, rest[i].leaf);
    }

    // A bit for each of the first `count` that lies at `t`.
    DEVICE u32 those_at(float t, u32 count) const {
        u32 bits = 0;
#pragma unroll 1
        for (u32 first = 0; first < count; first += 4) {
#pragma unroll
            for (u32 i = 0; i < 4; i++) bits |= (ts[first + i] == t) << (first + i);
        }
        return count < 32 ? bits & ((1u << count) - 1) : bits;
    }

    // Which of the first `count` comes last.
    DEVICE u32 furthest(const Bvh& bvh, u32 count) const {
        float greatest = ts[0];
#pragma unroll 4
        for (u32 i = 1; i < count; i++) greatest = fmaxf(greatest, ts[i]);
        u32 ties = those_at(greatest, count), last = __ffs(ties) - 1;
#pragma unroll 1
        while (ties &= ties - 1)
            last = compare_ids(bvh, (*this)[last], __ffs(ties) - 1) < 0 ? __ffs(ties) - 1 : last;
        return last;
    }

    // How many of the first `count` come before this one.
    DEVICE u32 rank(const Bvh& bvh, const Found& found, u32 count) const {
        u32 before = 0;
#pragma unroll 1
        for (u32 i = 0; i < count; i++)
            before +=
                ts[i] < found.crossing.t || (ts[i] == found.crossing.t && compare_ids(bvh, found, i) > 0);
        return before;
    }
};

// The first few crossings after those of an earlier round, each once (Wald, Amstutz and Benthin 2018). The
// next round's tmin is the t of the last.
template <u32 capacity> struct Crossings {
    static_assert(capacity <= 32 && capacity % 4 == 0);
    using List = HitList<capacity>;
    static constexpr bool IS_ORDERED = true, COUNTS_ONCE = true;
    u8 room, count;
    // Once the list is full.
    u8 furthest;
    // Where the round before ended. Its t is a NaN in the first.
    float last_t;
    u32 last_instance, last_leaf;

    DEVICE void clear() { count = 0; }

    DEVICE void begin(u32 most, const Found& last) {
        *this = {u8(min(most, capacity)), 0, 0, last.crossing.t, last.instance, last.leaf};
    }

    DEVICE bool offer(const Bvh& bvh, List& list, const Found& found, float& tmax) {
        float t = found.crossing.t;
        if (t == last_t && found.compare_ids(bvh, last_instance, last_leaf) <= 0) return false;
        // Spatial splits list a triangle in several leaves.
#pragma unroll 1
        for (u32 ties = list.those_at(t, count); ties != 0; ties &= ties - 1) {
            i64 order = list.compare_ids(bvh, found, __ffs(ties) - 1);
            if (order == 0 || (order > 0 && count == room && __ffs(ties) - 1 == furthest)) return false;
        }
        list.set(count == room ? furthest : count++, found);
        if (count == room) {
            furthest = list.furthest(bvh, count);
            tmax = list.ts[furthest];
        }
        return false;
    }
};
