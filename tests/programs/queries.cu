// Asks of each ray what takes a filter, and where its hit lies.
#include <raykiln.cuh>

RAYKILN_PROGRAM(sift, const raykiln::Ray* rays, raykiln::Filter keep, raykiln::Hit* hits, float3* normals,
                bool* occluded) {
    auto index = raykiln::linear_index();
    auto hit = raykiln::closest_hit(rays[index], keep);
    hits[index] = hit;
    normals[index] = raykiln::normal(hit);
    occluded[index] = raykiln::occluded(rays[index], keep);
}

// Each ray has room for `most` hits, and stops there.
RAYKILN_PROGRAM(list, const raykiln::Ray* rays, raykiln::Filter keep, unsigned most, raykiln::Hit* hits,
                float3* positions) {
    auto index = raykiln::linear_index(), place = index * most;
    raykiln::for_each_hit(rays[index], keep, [&](raykiln::SurfaceHit hit) {
        hits[place] = hit;
        positions[place] = raykiln::surface(rays[index], hit).position;
        return ++place < (index + 1) * most;
    });
}

// Goes on through each hit, and back from it. Neither ray may meet that triangle again.
RAYKILN_PROGRAM(bounce, const raykiln::Ray* rays, unsigned* hits_and_faults) {
    using namespace raykiln::math;
    raykiln::Ray ray = rays[raykiln::linear_index()];
    auto hit = raykiln::closest_hit(ray);
    if (!hit) return;
    atomicAdd(hits_and_faults, 1);
    for (int sign = -1; sign <= 1; sign += 2) {
        float3 direction = ray.direction * sign;
        auto next = raykiln::closest_hit({raykiln::surface(ray, hit).spawn(direction), direction});
        if (next.instance == hit.instance && next.triangle == hit.triangle) atomicAdd(hits_and_faults + 1, 1);
    }
}
