// Runs the device's walk, one ray at a time.
#include "intrinsics.h"

#include "walk.cuh"

template <Kind kind>
static Walk<kind, DetailedNotes> finished_walk(const Bvh& bvh, Stack& stack, DetailedNotes& notes,
                                               const Ray& ray) {
    Walk<kind, DetailedNotes> walk(bvh, stack, notes);
    walk.start(ray);
    walk.finish();
    return walk;
}

// Returns whether the ray is valid. The host's rays need not be aligned as the device's are.
extern "C" bool walk_on_host(const Bvh* bvh, const void* unaligned_ray, const Detail* detail, Hit* hit,
                             Vec3* normal, bool* occluded) {
    Ray ray;
    memcpy(&ray, unaligned_ray, sizeof(ray));
    Stack stack;
    DetailedNotes notes = {{}, *detail};
    auto closest = finished_walk<Kind::Closest>(*bvh, stack, notes, ray);
    *hit = closest.hit();
    *normal = closest.normal();
    *occluded = finished_walk<Kind::Any>(*bvh, stack, notes, ray).has_hit();
    return ray.is_valid();
}
