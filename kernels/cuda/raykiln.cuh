// What a ray program has of raykiln. The same source runs on the cuda and the optix back end.
//
//     #include <raykiln.cuh>
//
//     RAYKILN_PROGRAM(heights, float* found, float spacing) {
//         raykiln::Index at = raykiln::launch_index();
//         auto hit = raykiln::closest_hit({{at.x * spacing, 100, at.y * spacing}, {0, -1, 0}});
//         found[raykiln::linear_index()] = 100 - hit.t;
//     }
#pragma once

namespace raykiln {

constexpr unsigned NO_ID = 0xffffffff;

// Both ends of its range count. The direction need not be a unit vector: t counts directions.
struct Ray {
    float3 origin, direction;
    float tmin = 0.0f, tmax = __int_as_float(0x7f800000);
};

// The host's hit. A miss has an infinite t, and NO_ID as its ids.
struct Hit {
    // u and v weight the triangle's second and third vertex.
    float t = __int_as_float(0x7f800000), u = 0.0f, v = 0.0f;
    unsigned instance = NO_ID, triangle = NO_ID;

    explicit operator bool() const { return instance != NO_ID; }
};

// A hit that also knows where the back end keeps its triangle. Only a trace can fill that in, and it
// holds for this tracer alone, or for this world as it is.
struct SurfaceHit : Hit {
    unsigned placement = 0;
    unsigned long long leaf = 0;
};

// The nearest point of any surface. Its t is the distance. Where there is none, the position is NaNs.
struct ClosestPoint : SurfaceHit {
    float3 position;
};

struct Triangle {
    float3 a, b, c;
};

// Where a hit lies. For a miss, the position is NaNs and the rest zeros.
struct Surface {
    float3 position, normal;
    // How far from the position, along the normal, rounding can no longer tell a ray to hit this surface.
    float offset;

    // The origin for a ray in this direction. With a tmin of 0, it cannot hit this surface, and skips no
    // other.
    float3 spawn(float3 direction) const {
        float along = normal.x * direction.x + normal.y * direction.y + normal.z * direction.z;
        float step = along < 0.0f ? -offset : offset;
        return {position.x + normal.x * step, position.y + normal.y * step, position.z + normal.z * step};
    }
};

// What a bundle that was baked with `--attributes` has at a hit. Zeros for a miss.
struct HitAttributes {
    // A unit vector in the scene's axes: the triangle's own, where the mesh has none.
    float3 shading_normal;
    float2 texcoord;
    // Linear.
    float4 color;
};

// What rays pass through. Take one as a parameter of the program. `Filter{}` ignores only holes.
struct Filter {
    const unsigned char* rules = nullptr;
};

// What a ray can meet: what a filter keeps, and in a world, one environment without one body and its parts.
// The environment may be left out where there is one. A tracer takes only the filter.
struct Scope {
    Filter filter;
    unsigned environment, ignore_body;

    Scope(Filter filter = {}, unsigned environment = NO_ID, unsigned ignore_body = NO_ID)
        : filter(filter), environment(environment), ignore_body(ignore_body) {}
};

// As the glTF file counts them. NO_ID where there is none.
struct GltfIds {
    unsigned node, mesh, primitive, material, primitive_triangle;
};

// In 64 bits, so that products of these do not overflow.
struct Index {
    unsigned long long x, y, z;
};

} // namespace raykiln

#include "raykiln/entry.cuh"

namespace raykiln {

// Which run of the program this is. Dimensions that the launch does not have are 0 here, and 1 below.
inline Index launch_index() {
    uint3 thread = raykiln_thread();
    return {raykiln_launch.first.x + thread.x, raykiln_launch.first.y + thread.y,
            raykiln_launch.first.z + thread.z};
}

inline Index launch_dimensions() { return raykiln_launch.dimensions; }

// The launch index as one number, in which x counts fastest.
inline unsigned long long linear_index() {
    Index at = launch_index(), size = launch_dimensions();
    return (at.z * size.y + at.y) * size.x + at.x;
}

// Where the ray first meets the scene.
inline SurfaceHit closest_hit(Ray ray) { return raykiln_closest_hit(ray); }
inline SurfaceHit closest_hit(Ray ray, Scope scope) { return raykiln_tree_closest_hit(ray, scope); }

// Whether the ray meets anything, which is faster to find.
inline bool occluded(Ray ray) { return raykiln_occluded(ray) != 0; }
inline bool occluded(Ray ray, Scope scope) { return raykiln_tree_occluded(ray, scope) != 0; }

// Calls visit(hit) for each crossing, nearest first, for as long as that returns true.
template <class Visit> void for_each_hit(Ray ray, Scope scope, Visit visit) {
    detail::Round round;
    for (unsigned count = detail::ROUND; count == detail::ROUND;) {
        count = raykiln_tree_next_hits(ray, scope, &round);
        for (unsigned i = 0; i < count; i++) {
            if (!visit(SurfaceHit{round.hits[i]})) return;
        }
    }
}

template <class Visit> void for_each_hit(Ray ray, Visit visit) { for_each_hit(ray, {}, visit); }

// Where this ray's hit lies, as exactly as the triangle itself, and how to leave from there.
inline Surface surface(Ray ray, SurfaceHit hit) { return raykiln_surface(ray, hit); }

// The unit normal of the triangle's front, in the scene's axes. Zero for a miss.
inline float3 normal(SurfaceHit hit) { return raykiln_normal(hit); }

inline HitAttributes attributes(SurfaceHit hit) { return raykiln_hit_attributes(hit); }

// The part of the light that the surface stops there, by its alpha and its transmission. Zero for a miss.
inline float opacity(SurfaceHit hit) { return raykiln_hit_opacity(hit); }

// The part that all of a ray's crossings let through.
inline float transmittance(Ray ray, Scope scope = {}) {
    float share = 1.0f;
    for_each_hit(ray, scope, [&](SurfaceHit hit) { return (share *= 1.0f - opacity(hit)) > 0.0f; });
    return share;
}

inline ClosestPoint closest_point(float3 point, Scope scope = {},
                                  float max_distance = __int_as_float(0x7f800000)) {
    return raykiln_tree_closest_point(point, max_distance, scope);
}

// It is 1 within a closed mesh, and 0 outside.
inline float winding_number(float3 point, Scope scope = {}) {
    return raykiln_tree_winding_number(point, true, scope);
}

// Whether that is further from 0 than a half, which is faster to find.
inline bool contains(float3 point, Scope scope = {}) {
    return fabsf(raykiln_tree_winding_number(point, false, scope)) > 0.5f;
}

// Negative inside.
inline float signed_distance(float3 point, Scope scope = {}) {
    float distance = closest_point(point, scope).t;
    return contains(point, scope) ? -distance : distance;
}

// The triangle's corners in the scene, in the source's order. Zero for a miss.
inline Triangle vertices(SurfaceHit hit) { return raykiln_vertices(hit); }

// The body of a world that was hit. A tracer has only the one, which is 0. NO_ID for a miss.
inline unsigned body(SurfaceHit hit) { return raykiln_hit_body(hit); }

inline GltfIds gltf_ids(SurfaceHit hit) { return raykiln_hit_ids(hit); }
// Not in a world, where a bare hit does not tell whose ids they are.
inline GltfIds gltf_ids(Hit hit) { return raykiln_gltf_ids(hit.instance, hit.triangle); }

// For a program that has no vector arithmetic of its own: `using namespace raykiln::math;`
namespace math {
inline float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline float3 operator-(float3 a, float3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline float3 operator*(float3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
inline float3 operator*(float a, float3 b) { return b * a; }
inline float3 operator/(float3 a, float b) { return {a.x / b, a.y / b, a.z / b}; }
inline float3 operator-(float3 a) { return {-a.x, -a.y, -a.z}; }
inline float3& operator+=(float3& a, float3 b) { return a = a + b; }
inline float3& operator-=(float3& a, float3 b) { return a = a - b; }
inline float3& operator*=(float3& a, float b) { return a = a * b; }
inline float3& operator/=(float3& a, float b) { return a = a / b; }
inline float dot(float3 a, float3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline float3 cross(float3 a, float3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
inline float length(float3 a) { return sqrtf(dot(a, a)); }
inline float3 normalize(float3 a) { return a * rsqrtf(dot(a, a)); }
} // namespace math

} // namespace raykiln
