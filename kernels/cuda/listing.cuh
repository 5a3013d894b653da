// Where lists of hits go. The twin of `Listing` in `src/cuda/crossings.rs`.
#pragma once
#include "collectors.cuh"

// A round's hits lie together. Their ordinals count on from the rounds before.
struct alignas(16) Pooled {
    Found found;
    u32 ray, ordinal;
};

template <class Work> struct Listing : Work {
    // Null, or gets how many hits each ray has. Those go to the pool, as far as it has room.
    u64* counts;
    Pooled* pool;
    u64 room;
    // Zero at the launch.
    u64* pooled;
    // The places that each ray has in the columns, for its first hits.
    u32 places, unused;
};
