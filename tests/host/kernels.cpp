// The tracer's kernels, as functions of this machine.
#include "intrinsics.h"

#include "alpha.cu"
#include "crossings.cu"
#include "points.cu"
#include "refit.cu"
#include "sift.cu"
#include "trace.cu"
#include "world.cu"
#include "world_crossings.cu"
#include "world_general.cu"
#include "world_lone.cu"
#include "world_points.cu"

// The same choice as a tracer's.
static void find(const Work& work, bool is_plain) {
    bool wants_any = work.batch.columns[OCCLUDED] || work.batch.columns[VISIBLE];
    const auto& [rules, ids] = work.tree.sieve;
    // The fourth word of `Surfaces` leads to the alpha.
    if (rules && reinterpret_cast<const u64*>(ids.surfaces)[3]) {
        if (is_plain) return (wants_any ? alpha_occluded : alpha_closest_hits)(work);
        return (wants_any ? general_alpha_occluded : general_alpha_closest_hits)(work);
    }
    if (!is_plain) return (wants_any ? general_occluded : general_closest_hits)(work);
    if (rules) return (wants_any ? sifted_occluded : sifted_closest_hits)(work);
    (wants_any ? occluded : closest_hits)(work);
}

// `places` is 0 for a count, and negative for the closest hit or any.
extern "C" void launch_on_host(const SolidBvh* tree, const Batch* batch, bool is_plain, int places) {
    u32 rays_taken = 0;
    Work work = {*tree, *batch, &rays_taken};
    Listing<Work> listing = {work, nullptr, nullptr, 0, nullptr, u32(places), 0};
    if (batch->columns[TRANSMITTANCE]) return transmittance(listing);
    if (places >= 0) return (places > 0 ? first_hits : is_plain ? crossings : general_crossings)(listing);
    find(work, is_plain);
}

// The same for the closest hit or any, with all the lanes of a warp.
extern "C" void launch_warp_on_host(const SolidBvh* tree, const Batch* batch, bool is_plain) {
    u32 rays_taken = 0;
    Warp([&] { find({*tree, *batch, &rays_taken}, is_plain); });
}

extern "C" void tour_on_host(const WorldWork* work, bool is_general, int places) {
    Listing<WorldWork> listing = {*work, nullptr, nullptr, 0, nullptr, u32(places), 0};
    if (work->batch.columns[TRANSMITTANCE]) return world_transmittance(listing);
    if (places >= 0) return (places > 0 ? world_first_hits : world_crossings)(listing);
    bool wants_any = work->batch.columns[OCCLUDED] || work->batch.columns[VISIBLE];
    if (is_general) return (wants_any ? general_world_occluded : general_world_closest_hits)(*work);
    (wants_any ? world_occluded : world_closest_hits)(*work);
}

extern "C" void points_on_host(const SolidBvh* tree, const Batch* batch, bool winds) {
    SortedWork work = {{*tree, *batch, nullptr}, nullptr, nullptr};
    winds ? wind<1>(work) : nearest_points(work);
}

extern "C" void world_points_on_host(const WorldWork* work, bool winds) {
    winds ? wind<1>(*work) : world_nearest_points(*work);
}

extern "C" void trace_lone_on_host(const LoneWork* work, bool is_plain) {
    bool wants_any = work->batch.columns[OCCLUDED] || work->batch.columns[VISIBLE];
    if (is_plain) (wants_any ? lone_occluded : lone_closest_hits)(*work);
    (wants_any ? posed_lone_occluded : posed_lone_closest_hits)(*work);
}

extern "C" void change_on_host(const Changing* work, bool is_of_poses) {
    (is_of_poses ? place_bodies : show_bodies)(*work);
}

extern "C" void plant_on_host(const Planting* work, size_t kernel) {
    void (*kernels[])(Planting) = {survey_bodies, key_bodies, merge_runs, join_bodies};
    kernels[kernel](*work);
}

extern "C" void refit_on_host(const Refitting* work) {
    for (auto kernel : {move_vertices, refit_gases, refit_ias, refit_poses}) Warp([&] { kernel(*work); });
}
