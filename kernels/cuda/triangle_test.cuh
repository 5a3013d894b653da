// The f32 test of a ray against a pair of triangles. The twin of `src/cpu/triangle_test.rs`, which explains
// it.
#pragma once
#include "layout.cuh"
#include "local_ray.cuh"

constexpr float LEAST_AREA = 0x1p-100f;
constexpr float GREATEST_AREA = 0x1p100f;
constexpr float NEAR_MISS = 0x1p-12f;
constexpr float MAX_DEPTH_RATIO = 64.0f;
constexpr float DEPTH_ERROR = 0x1p-21f;
constexpr float PROJECTION_ERROR = 0x1p-22f;

DEVICE bool is_in_range(float x) { return (fabsf(x) >= LEAST_AREA) & (fabsf(x) <= GREATEST_AREA); }

DEVICE float edge_function(Vec3 p, Vec3 q) { return difference_of_products(p.x, q.y, p.y, q.x); }

DEVICE bool is_far_outside(Vec3 areas) {
    float least = min_element(areas), greatest = max_element(areas);
    return fminf(-fmaf(greatest, NEAR_MISS, least), fmaf(least, NEAR_MISS, greatest)) > 0.0f;
}

struct Crossing {
    float t, second_weight, third_weight;

    static DEVICE Crossing none() { return {0.0f * infinity(), 0.0f, 0.0f}; }
};

enum class Face { None, Back, Front, Unsure };

// Shifted left by a triangle's side.
enum Doubt : u32 { IN_DOUBT = 1, INSIDE = 4, MAY_PIERCE = 16 };

DEVICE Face face_of(const LocalRay& ray, float area) {
    bool is_mirrored = ray.bearing & (LocalRay::MAINLY_X | LocalRay::MAINLY_Y);
    return (area < 0.0f) ^ (ray.speed < 0.0f) ^ is_mirrored ? Face::Front : Face::Back;
}

// A pair of triangles in the space where the ray is the z axis.
struct ProjectedPair {
    Vec3 a, b, c, d;
    // Each triangle's three edge functions.
    Vec3 first, second;

    static DEVICE ProjectedPair make(const LocalRay& ray, const Vec3 (&corners)[4]) {
        Vec3 a = ray.project(corners[0]), b = ray.project(corners[1]);
        Vec3 c = ray.project(corners[2]), d = ray.project(corners[3]);
        float shared = edge_function(b, c);
        return {a,
                b,
                c,
                d,
                Vec3{shared, edge_function(c, a), edge_function(a, b)},
                Vec3{-shared, edge_function(b, d), edge_function(d, c)}};
    }

    DEVICE float edge_error() const {
        Vec3 size = greater(greater(magnitudes(a), magnitudes(b)), greater(magnitudes(c), magnitudes(d)));
        float width = fmaxf(size.x, size.y), shift = PROJECTION_ERROR * (width + size.z);
        float error = 4.0f * shift * (width + shift);
        return is_in_range(error) ? error : infinity();
    }

    DEVICE Face pierced_face(const LocalRay& ray, u32 side, float error) const {
        Vec3 areas = side ? second : first;
        float least = min_element(areas), greatest = max_element(areas);
        if ((least > error) | (greatest < -error)) return face_of(ray, least);
        return (least < -error) & (greatest > error) ? Face::None : Face::Unsure;
    }

    // Judges the triangles that the ray is near, but for those that it meets on a face which keeps(side,
    // face) refuses. Calls found(side, crossing) where f32 is enough to tell that, unless `may_decide` is
    // false. Returns the doubts that are left for the exact test, after calling blurred(side, crossing,
    // leeway) for those that are inside.
    template <class Keeps, class Found, class Blurred>
    DEVICE u32 judge(const LocalRay& ray, bool near_first, bool near_second, bool may_decide, float tmin,
                     Keeps keeps, Found found, Blurred blurred) const {
        u32 doubts = 0;
        // One loop for both, so that a warp's lanes stay together whichever they hit.
#pragma unroll 1
        while (near_first || near_second) {
            bool side = !near_first;
            Vec3 areas = side ? second : first, depths = side ? Vec3{d.z, c.z, b.z} : Vec3{a.z, b.z, c.z};
            float total = areas.x + areas.y + areas.z, share = reciprocal(total);
            Vec3 weights = areas * share;
            float to_second = depths.y - depths.x, to_third = depths.z - depths.x;
            float depth = fmaf(weights.z, to_third, fmaf(weights.y, to_second, depths.x));
            float t = depth / ray.speed + 0.0f, length = fmaxf(fabsf(to_second), fabsf(to_third));
            float error = DEPTH_ERROR * length * fmaf(length * fabsf(share), length, 2.0f);

            // No short circuits, which would become branches.
            bool has_area = is_in_range(total), is_inside = has_area & (min_element(weights) >= 0.0f);
            if (!is_inside || keeps(side, face_of(ray, total))) {
                if (may_decide & is_inside & (length <= MAX_DEPTH_RATIO * fabsf(depth))) {
                    found(side, {t, weights.y, weights.z});
                } else if (!(may_decide & has_area & (ray.reach(tmin - t) > error))) {
                    if (is_inside) blurred(side, {t, weights.y, weights.z}, min_element(weights) * length);
                    doubts |= (is_inside ? IN_DOUBT | INSIDE : IN_DOUBT) << side;
                }
            }
            near_second = near_second && near_first;
            near_first = false;
        }
        return doubts;
    }
};

// The unit normal in the scene of the triangle's front.
DEVICE Vec3 scene_normal(const PlacedTriangle& triangle) {
    Vec3 n = rescaled(cross(rescaled(triangle.b - triangle.a), rescaled(triangle.c - triangle.a)));
    return normalized(triangle.placement.normal_to_scene(n));
}

DEVICE Face face_towards(Vec3 scene_direction, const PlacedTriangle& triangle) {
    return dot(scene_normal(triangle), scene_direction) < 0.0f ? Face::Front : Face::Back;
}
