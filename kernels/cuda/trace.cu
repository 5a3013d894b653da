// The kernels that every tracer has.
//
// The plain ones take f32 rays from arrays, and have the fields up to `OCCLUDED`. The general ones take any
// source, filter and field, in a scene with no alpha.
#include "work.cuh"

KERNEL(closest_hits, RESIDENT_BLOCKS, Work) { find_nearest<Bvh, WalkNotes<Nearest>>(work); }
KERNEL(occluded, RESIDENT_BLOCKS, Work) { find_anything<Bvh, WalkNotes<Anything>>(work); }
// With 64 registers, this one spills in its steps.
KERNEL(general_closest_hits, RESIDENT_BLOCKS - 1, Work) {
    find_nearest<SolidBvh, DetailedNotes<Nearest>>(work);
}
KERNEL(general_occluded, RESIDENT_BLOCKS, Work) { find_anything<SolidBvh, DetailedNotes<Anything>>(work); }
