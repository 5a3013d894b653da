// A triangle's nearest point, in f64. The twin of `src/cpu/points/closest.rs`, which documents it.
#pragma once
#include "local.cuh"

constexpr u32 IGNORED_BITS = 20;
constexpr double NOTHING = 0x1p-90;

struct OnTriangle {
    DVec3 way;
    double second, third;
};

DEVICE OnTriangle nearest_of(DVec3 a, DVec3 b, DVec3 c) {
    DVec3 second = b - a, third = c - a, normal = cross(second, third);
    double size = dot(normal, normal), u = dot(cross(third, a), normal), v = dot(cross(a, second), normal);
    if (u >= 0.0 && v >= 0.0 && u + v < size)
        return {a + second * (u / size) + third * (v / size), u / size, v / size};
    auto share = [](DVec3 from, DVec3 along) {
        return fmin(fmax(-dot(from, along) / dot(along, along), 0.0), 1.0);
    };
    double s = share(a, second), t = share(a, third), w = share(b, c - b);
    DVec3 p = a + second * s, q = a + third * t, r = b + (c - b) * w;
    OnTriangle nearer = dot(q, q) < dot(p, p) ? OnTriangle{q, 0.0, t} : OnTriangle{p, s, 0.0};
    return dot(r, r) < dot(nearer.way, nearer.way) ? OnTriangle{r, 1.0 - w, w} : nearer;
}

struct Closest {
    Found found;
    DVec3 way;
    u32 body, seat;
    u64 rank;

    static DEVICE Closest within(float reach) {
        return {{{reach, 0.0f, 0.0f}, NO_ID, 0, 0}, {}, 0, 0, ~0ull};
    }

    static DEVICE float bound_at(float distance) {
        return distance * distance * (1.0f + 0x1p-20f) + 0x1p-120f;
    }
    DEVICE float bound() const { return bound_at(found.crossing.t); }

    // Takes a triangle if it has an area, the filter keeps it, and it is nearer.
    DEVICE void offer(const InBody& in, u32 placement, u32 leaf) {
        const SiftedBvh& tree = *in.tree;
        PlacedTriangle own = placed_triangle(tree, placement, leaf);
        u32 member = tree.vertices[own.placement.first_vertex + tree.pairs[leaf / 2].a].member;
        u32 instance = tree.instance(own.placement.instance + member);
        Local local = Local::of(in, own.placement, placement);
        DVec3 normal = cross(widened(own.b) - widened(own.a), widened(own.c) - widened(own.a));
        u32 seen = dot(normal, local.point - widened(own.a)) < 0.0 ? SKIP_BACK : SKIP_FRONT;
        if (!(dot(normal, normal) > 0.0) || skipped_faces(tree, instance, leaf) & seen) return;

        DVec3 a = local.way_to(own.a), b = local.way_to(own.b), c = local.way_to(own.c);
        auto [own_way, second, third] = nearest_of(a, b, c);
        double square = dot(own_way, own_way);
        if (square < NOTHING * (dot(a, a) + dot(b, b) + dot(c, c))) square = 0.0;
        u64 own_rank = u64(__double_as_longlong(square)) >> IGNORED_BITS;
        if (own_rank > rank) return;
        Found other = {{float(sqrt(square)), float(second), float(third)}, instance, placement, leaf};
        bool is_better = found.instance == NO_ID ? other.crossing.t <= found.crossing.t
                         : own_rank < rank       ? true
                         : in.id != body         ? in.id < body
                                                 : other.compare_ids(tree, found.instance, found.leaf) < 0;
        if (is_better) *this = {other, own_way, in.id, in.seat, own_rank};
    }
};
