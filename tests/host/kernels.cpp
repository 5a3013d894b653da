// The tracer's kernels, as functions of this machine.
#include "intrinsics.h"

#include "crossings.cu"
#include "sift.cu"
#include "trace.cu"

// The same choice as a tracer's. `places` is 0 for a count, and negative for the closest hit or any.
extern "C" void launch_on_host(const Bvh* bvh, const Sieve* sieve, const Batch* batch, bool is_plain,
                               int places) {
    u32 rays_taken = 0;
    Work work = {{*bvh, *sieve}, *batch, &rays_taken};
    Listing listing = {work, nullptr, nullptr, 0, nullptr, u32(places), 0};
    if (places >= 0) return (places > 0 ? first_hits : is_plain ? crossings : general_crossings)(listing);
    bool wants_any = batch->columns[OCCLUDED] || batch->columns[VISIBLE];
    if (!is_plain) return (wants_any ? general_occluded : general_closest_hits)(work);
    if (sieve->rules) return (wants_any ? sifted_occluded : sifted_closest_hits)(work);
    (wants_any ? occluded : closest_hits)(work);
}
