// The kernels of `sift.cu` and the general ones of `trace.cu`, for a scene with alpha.
#include "work.cuh"

KERNEL(alpha_closest_hits, RESIDENT_BLOCKS - 1, Work) { find_nearest<SiftedBvh, WalkNotes<Nearest>>(work); }
KERNEL(alpha_occluded, RESIDENT_BLOCKS - 1, Work) { find_anything<SiftedBvh, WalkNotes<Anything>>(work); }

KERNEL(general_alpha_closest_hits, RESIDENT_BLOCKS - 2, Work) {
    find_nearest<SiftedBvh, DetailedNotes<Nearest>>(work);
}
KERNEL(general_alpha_occluded, RESIDENT_BLOCKS - 1, Work) {
    find_anything<SiftedBvh, DetailedNotes<Anything>>(work);
}
