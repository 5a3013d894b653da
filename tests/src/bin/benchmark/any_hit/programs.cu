// All hits of each ray by an any-hit program, nearest first.
#include "optix/hit_record.cuh"
#include "optix/intrinsics.cuh"

struct Listing {
    u64 scene;
    const Ray* rays;
    // Where each ray's hits begin. With no `hits`, this gets how many each has.
    u64* splits;
    Hit* hits;
};

extern "C" {
__constant__ Listing listing;
}

extern "C" __global__ void __raygen__list() {
    Ray ray = listing.rays[optix::launch_index()];
    ray.tmax = fminf(ray.tmax, optix::GREATEST_T);
    u32 count[optix::PAYLOAD_WORDS] = {};
    optix::trace<1>(listing.scene, ray, 0, 1, count);
    if (!listing.hits) listing.splits[optix::launch_index()] = count[0];
}

extern "C" __global__ void __anyhit__insert() {
    u32 place;
    asm volatile("call (%0), _optix_get_payload, (%1);" : "=r"(place) : "r"(0));
    optix::set_payload(0, place + 1);
    if (listing.hits) {
        auto record = reinterpret_cast<const HitRecord*>(optix::record_address());
        float2 weights = optix::hit_weights();
        Hit hit = {optix::hit_t(), weights.x, weights.y, optix::hit_instance_id() + record->instance_offset,
                   optix::hit_triangle()};
        Hit* own = listing.hits + listing.splits[optix::launch_index()];
        for (; place > 0 && own[place - 1].t > hit.t; place--) own[place] = own[place - 1];
        own[place] = hit;
    }
    asm volatile("call _optix_ignore_intersection, ();");
}

extern "C" __global__ void __closesthit__nothing() {}
extern "C" __global__ void __miss__nothing() {}
