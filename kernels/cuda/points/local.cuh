// A point as a body or a GAS sees it. The twin of `src/cpu/points/local.rs`, which documents it.
#pragma once
#include "../sieve.cuh"
#include "../world/posed.cuh"

// A point, and a body that is asked about it.
struct InBody {
    const SiftedBvh* tree;
    // Null where its space is the world's.
    const Frame* frame;
    DVec3 point;
    u32 id, seat;

    static DEVICE InBody alone(const SiftedBvh& tree, DVec3 point) { return {&tree, nullptr, point, 0, 0}; }
};

struct Local {
    DVec3 point, to_world[3];

    static DEVICE Local of(const InBody& body) {
        if (!body.frame) return {body.point, {{1.0, 0.0, 0.0}, {0.0, 1.0, 0.0}, {0.0, 0.0, 1.0}}};
        return under(body.frame->to_body, point_in(body));
    }

    static DEVICE Local of(const InBody& body, const Placement& placement, u32 index) {
        const Vec3* given = placement.to_object;
        DVec3 rows[3] = {widened(given[0]), widened(given[1]), widened(given[2])};
        DVec3 remainder = widened(remainder_of(body.tree->remainders, index));
        DVec3 point = times(rows, point_in(body) - widened(placement.translation) - remainder);
        if (body.frame) {
#pragma unroll
            for (DVec3& row : rows) row = combined(body.frame->to_body, row);
        }
        return under(rows, point);
    }

    DEVICE DVec3 way_to(Vec3 vertex) const { return combined(to_world, widened(vertex) - point); }

    DEVICE double handedness() const {
        return copysign(1.0, dot(to_world[0], cross(to_world[1], to_world[2])));
    }

  private:
    static DEVICE DVec3 times(const DVec3* rows, DVec3 v) {
        return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
    }

    static DEVICE DVec3 point_in(const InBody& body) {
        return body.frame ? times(body.frame->to_body, body.point - body.frame->translation) : body.point;
    }

    static DEVICE Local under(const DVec3* rows, DVec3 point) {
        Inverse inverse = Inverse::of(rows);
        return {point, {inverse.columns[0], inverse.columns[1], inverse.columns[2]}};
    }
};

DEVICE Vec3 combined(const Vec3* columns, Vec3 weights) {
    auto along = [&](u32 axis) {
        return dot({columns[0][axis], columns[1][axis], columns[2][axis]}, weights);
    };
    return {along(0), along(1), along(2)};
}
