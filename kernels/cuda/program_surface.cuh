// What a user's program can ask of a hit.
#pragma once
#include "program_services.cuh"
#include "surface.cuh"

// Each back end defines these.
DEVICE PlacedTriangle triangle_of(raykiln::SurfaceHit hit);
DEVICE TriangleTag tag_of(raykiln::SurfaceHit hit);

// A placement holds only the inverse of its transform. That is inverted row by row at a size that cannot
// overflow.
DEVICE float3 in_scene(const PlacedTriangle& triangle, Vec3 point) {
    const Vec3* rows = triangle.placement.to_object;
    Vec3 sum = triangle.remainder;
#pragma unroll
    for (u32 axis = 0; axis < 3; axis++) {
        Vec3 column = cross(rescaled(rows[(axis + 1) % 3]), rescaled(rows[(axis + 2) % 3]));
        sum = sum + column * (point[axis] / dot(rows[axis], column));
    }
    return theirs(sum + triangle.placement.translation);
}

extern "C" __device__ float3 raykiln_normal(raykiln::SurfaceHit hit) {
    if (!hit) return {};
    return theirs(scene_normal(triangle_of(hit)));
}

extern "C" __device__ raykiln::Triangle raykiln_vertices(raykiln::SurfaceHit hit) {
    if (!hit) return {};
    PlacedTriangle own = triangle_of(hit);
    return tag_of(hit).in_source_order(
        raykiln::Triangle{in_scene(own, own.a), in_scene(own, own.b), in_scene(own, own.c)});
}

extern "C" __device__ raykiln::Surface raykiln_surface(raykiln::Ray ray, raykiln::SurfaceHit hit) {
    if (!hit) return {theirs(rounded(Spot::none().position))};
    PlacedTriangle own = triangle_of(hit);
    Spot spot = spot_of(ours(ray), Detail::none(), own, true);
    return {theirs(rounded(spot.position)), theirs(scene_normal(own)), spot.offset};
}

extern "C" __device__ raykiln::GltfIds raykiln_gltf_ids(u32 instance, u32 triangle) {
    SourceIds ids = services().ids.of(instance, triangle);
    return {ids.node, ids.mesh, ids.primitive, ids.material, ids.primitive_triangle};
}
