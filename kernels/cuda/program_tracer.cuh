// What a user's program calls on the `cuda` back end, woven or not.
#pragma once
#include "program_surface.cuh"
#include "program_walk.cuh"

// What a ray with no scope is traced through.
#ifdef HAS_HOLES
using Unscoped = SiftedBvh;
#else
using Unscoped = Bvh;
#endif

extern "C" __device__ raykiln::SurfaceHit raykiln_closest_hit(raykiln::Ray ray) {
    return closest_hit<Unscoped>(own_tree(), ray);
}

extern "C" __device__ u32 raykiln_occluded(raykiln::Ray ray) { return occluded<Unscoped>(own_tree(), ray); }

DEVICE PlacedTriangle triangle_of(raykiln::SurfaceHit hit) {
    return placed_triangle(own_tree(), hit.placement, hit.leaf);
}

DEVICE TriangleTag tag_of(raykiln::SurfaceHit hit) { return own_tree().tags[hit.leaf]; }
