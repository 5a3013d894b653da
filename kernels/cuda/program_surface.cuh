// What a user's program can ask of a tracer's hit.
#pragma once
#include "program_services.cuh"
#include "surface.cuh"

// Each back end defines these.
DEVICE PlacedTriangle triangle_of(raykiln::SurfaceHit hit);
DEVICE TriangleTag tag_of(raykiln::SurfaceHit hit);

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
    return theirs(own_tree().sieve.ids.of(instance, triangle));
}

extern "C" __device__ raykiln::GltfIds raykiln_hit_ids(raykiln::SurfaceHit hit) {
    return raykiln_gltf_ids(hit.instance, hit.triangle);
}

extern "C" __device__ u32 raykiln_hit_body(raykiln::SurfaceHit hit) { return hit ? 0 : NO_ID; }

extern "C" __device__ raykiln::HitAttributes raykiln_hit_attributes(raykiln::SurfaceHit hit) {
    if (!hit) return {};
    return attributes_of(own_tree().sieve.ids, hit, [&](Vec3 own) {
        return max_magnitude(own) > 0.0f ? own : scene_normal(triangle_of(hit));
    });
}

extern "C" __device__ float raykiln_hit_opacity(raykiln::SurfaceHit hit) {
    return hit ? opacity_of(own_tree().sieve.ids, hit) : 0.0f;
}
