// The plain kernels of `trace.cu`, with a filter.
#include "work.cuh"

KERNEL(sifted_closest_hits, RESIDENT_BLOCKS, Work) { find_nearest<SolidBvh, WalkNotes<Nearest>>(work); }
KERNEL(sifted_occluded, RESIDENT_BLOCKS, Work) { find_anything<SolidBvh, WalkNotes<Anything>>(work); }
