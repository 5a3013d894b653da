// The shape of the tracer's launches.
#pragma once
#include "vec3.cuh"

constexpr u32 BLOCK_SIZE = 128;
constexpr u32 WARP_SIZE = 32;
constexpr u32 ALL_LANES = 0xffffffff;

#define KERNEL(name, resident_blocks, Parameter)                                                             \
    extern "C" __global__ void __launch_bounds__(BLOCK_SIZE, resident_blocks)                                \
        name(const __grid_constant__ Parameter work)

// Spreads the indices below `count` over the launch's threads.
template <class Index, class Visit> DEVICE void for_each_index(Index count, Visit visit) {
    for (Index i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) visit(i);
}
