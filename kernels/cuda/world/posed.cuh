// Between a world's space and a body's. The twin of `src/world/posed.rs`, which explains it.
#pragma once
#include "../approach.cuh"
#include "../surface.cuh"
#include "records.cuh"

constexpr double SINGULAR = 0x1p-44, BOX_MARGIN = 0x1p-21;

// The columns of a matrix's inverse.
struct Inverse {
    DVec3 columns[3];

    static DEVICE Inverse of(const DVec3* rows) {
        DVec3 first = cross(rows[1], rows[2]);
        double scale = 1.0 / dot(rows[0], first);
        return {{first * scale, cross(rows[2], rows[0]) * scale, cross(rows[0], rows[1]) * scale}};
    }
};

DEVICE DVec3 combined(const DVec3* vectors, DVec3 weights) {
    return vectors[0] * weights.x + vectors[1] * weights.y + vectors[2] * weights.z;
}

DEVICE DVec3 sizes_times(const DVec3* rows, DVec3 sizes) {
    return {dot(magnitudes(rows[0]), sizes), dot(magnitudes(rows[1]), sizes),
            dot(magnitudes(rows[2]), sizes)};
}

DEVICE bool is_singular(const DVec3* rows) {
    DVec3 b = magnitudes(rows[1]), c = magnitudes(rows[2]);
    DVec3 terms = {b.y * c.z + b.z * c.y, b.z * c.x + b.x * c.z, b.x * c.y + b.y * c.x};
    return !(fabs(dot(rows[0], cross(rows[1], rows[2]))) > SINGULAR * dot(magnitudes(rows[0]), terms));
}

DEVICE Posed place(const Pose& pose, const Extent& extent, u32 is_hidden) {
    Inverse inverse = Inverse::of(pose.rows);
    auto [x, y, z] = inverse.columns;
    DVec3 translation = pose.point(extent.origin);
    Frame frame = {{{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}}, translation};
    Branch box = Branch::empty(0);
    double sum = dot(x + y + z + translation, DVec3{});
    if (extent.low.x <= extent.high.x) {
        DVec3 low = widened(extent.low), high = widened(extent.high);
        DVec3 centre = pose.vector((low + high) * 0.5) + translation,
              half = sizes_times(pose.rows, (high - low) * 0.5);
        auto within_ball = [&](double own, DVec3 row) {
            return fmin(own, extent.radius * sqrt(dot(row, row)));
        };
        half = {within_ball(half.x, pose.rows[0]), within_ball(half.y, pose.rows[1]),
                within_ball(half.z, pose.rows[2])};
        half = half + (half + magnitudes(centre)) * BOX_MARGIN;
        box = {rounded(centre - half), 0, rounded(centre + half), 0};
        sum += dot(widened(box.low) + widened(box.high), DVec3{});
    }
    if (sum != 0.0 || is_singular(pose.rows))
        return {{}, splat(infinity()), Standing::Broken, splat(-infinity()), is_hidden};
    DVec3 change = magnitudes(pose.rows[0] - DVec3{1, 0, 0}) + magnitudes(pose.rows[1] - DVec3{0, 1, 0}) +
                   magnitudes(pose.rows[2] - DVec3{0, 0, 1}) + magnitudes(translation);
    return {frame, box.low, max_magnitude(change) == 0.0 ? Standing::Unmoved : Standing::Moved, box.high,
            is_hidden};
}

DEVICE Ray enter(const Posed& posed, const Ball& ball, Ray64 ray, Grade grade, Detail& detail,
                 float& skipped) {
    float ends[2] = {};
    if (posed.standing == Standing::Moved) {
        Frame frame = load(&posed.frame);
        if (grade & FROM_SURFACE) {
            ends[0] = max_magnitude(sizes_times(frame.to_body, magnitudes(ray.origin)));
            ends[1] = max_magnitude(sizes_times(frame.to_body, magnitudes(ray.origin + ray.direction)));
        }
        Pose turn = {{frame.to_body[0], frame.to_body[1], frame.to_body[2]}, {}};
        ray.origin = turn.vector(ray.origin - frame.translation);
        ray.direction = turn.vector(ray.direction);
        grade = Grade(grade | MOVED);
    }
    Ray own = admit(ball, ray, grade, detail, skipped);
    detail.ends_in_world[0] = ends[0];
    detail.ends_in_world[1] = ends[1];
    return own;
}

DEVICE Vec3 normal_to_world(const Posed& posed, Vec3 own) {
    if (posed.standing != Standing::Moved) return own;
    DVec3 normal = combined(posed.frame.to_body, widened(own));
    double length = sqrt(dot(normal, normal));
    return length > 0.0 ? rounded(normal * (1.0 / length)) : splat(0.0f);
}

DEVICE Spot spot_in_world(const Posed& posed, const Ray& ray, const Detail& detail,
                          const PlacedTriangle& triangle, bool is_rounded) {
    bool is_moved = posed.standing == Standing::Moved;
    Spot own = spot_of(ray, detail, triangle, is_rounded && !is_moved);
    if (!is_moved) return own;
    Inverse to_world = Inverse::of(posed.frame.to_body);
    DVec3 position = combined(to_world.columns, own.position) + posed.frame.translation;
    DVec3 normal = combined(posed.frame.to_body, widened(scene_normal(triangle)));
    DVec3 gain = magnitudes(normal);
    double roundings = WALK_ROUNDINGS * dot(sizes_times(to_world.columns, gain), own.reach) +
                       ORIGIN_ROUNDINGS * (is_rounded ? 1.0 : ROUNDING) * dot(gain, magnitudes(position));
    return {position, float((own.offset + ROUNDING * roundings) / sqrt(dot(normal, normal))), own.reach};
}
