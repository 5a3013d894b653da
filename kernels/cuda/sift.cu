// The plain kernels of `trace.cu`, with a filter.
#include "work.cuh"

KERNEL(sifted_closest_hits, RESIDENT_BLOCKS, Work) { find_nearest<SiftedBvh, WalkNotes<Nearest>>(work); }
KERNEL(sifted_occluded, RESIDENT_BLOCKS, Work) { find_anything<SiftedBvh, WalkNotes<Anything>>(work); }
