// What the tracer's kernels use of CUDA, for a host compiler. A launch is one warp.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>

#include "warp.h"

#define __device__
#define __forceinline__ inline
#define __noinline__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ static thread_local

using std::max;
using std::min;

struct float2 {
    float x, y;
};

struct float3 {
    float x, y, z;
};

struct float4 {
    float x, y, z, w;
};

struct uint3 {
    unsigned x, y, z;
};

struct uint4 {
    unsigned x, y, z, w;
};

#define threadIdx (uint4{Warp::running ? Warp::running->lane : 0, 0, 0, 0})
#define blockDim (uint4{Warp::running ? Warp::LANES : 1, 1, 1, 1})
constexpr uint4 blockIdx = {}, gridDim = {1, 1, 1, 1};

template <class To, class From> To same_bits(From from) {
    To to;
    memcpy(&to, &from, sizeof(to));
    return to;
}

// A GPU's arithmetic gives only this NaN.
inline unsigned __float_as_uint(float x) { return std::isnan(x) ? 0x7fffffff : same_bits<unsigned>(x); }
inline int __float_as_int(float x) { return __float_as_uint(x); }
inline float __uint_as_float(unsigned x) { return same_bits<float>(x); }
inline float __int_as_float(int x) { return same_bits<float>(x); }

inline unsigned __popc(unsigned x) { return __builtin_popcount(x); }
inline float rough_reciprocal(float x) { return 1.0f / x; }
template <class T> T __ldcg(const T* from) { return *from; }
template <class T> T __ldg(const T* from) { return *from; }

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return (static_cast<unsigned long long>(high) << 32 | low) << (shift & 31) >> 32;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
    unsigned long long bytes = static_cast<unsigned long long>(high) << 32 | low;
    unsigned picked = 0;
    for (int i = 0; i < 4; i++) picked |= (bytes >> 8 * (picks >> 4 * i & 7) & 0xff) << 8 * i;
    return picked;
}

inline unsigned add_weighted_bytes(unsigned sum, unsigned weights, unsigned bytes, bool upper) {
    if (upper) bytes >>= 16;
    return sum + (weights & 0xffff) * (bytes & 0xff) + (weights >> 16) * (bytes >> 8 & 0xff);
}

inline long long __double_as_longlong(double x) { return same_bits<long long>(x); }
inline float __saturatef(float x) { return fminf(fmaxf(x, 0.0f), 1.0f); }
inline float rsqrtf(float x) { return 1.0f / sqrtf(x); }
inline int __ffs(unsigned x) { return __builtin_ffs(x); }
inline float cospif(float x) { return cosf(x * 3.14159265f); }
inline float sinpif(float x) { return sinf(x * 3.14159265f); }

inline unsigned __ballot_sync(unsigned mask, bool vote) {
    return Warp::running ? Warp::running->meet(mask, vote, 0).votes : vote;
}
inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
inline bool __all_sync(unsigned mask, bool vote) { return !__any_sync(mask, !vote); }
inline void __syncwarp() { __ballot_sync(~0u, false); }

template <class T> T __shfl_sync(unsigned mask, T value, unsigned source) {
    if (!Warp::running) return value;
    unsigned long long bits = 0;
    memcpy(&bits, &value, sizeof(value));
    return same_bits<T>(Warp::running->meet(mask, bits, source).value);
}
template <class T> T __shfl_xor_sync(unsigned mask, T value, unsigned distance) {
    return __shfl_sync(mask, value, threadIdx.x ^ distance);
}
template <class T> T __shfl_up_sync(unsigned, T value, unsigned) { return value; }
template <class T, class U> T atomicAdd(T* total, U more) { return (*total += more) - more; }
inline unsigned arrive(unsigned* count) { return (*count)++; }
inline unsigned atomicExch(unsigned* place, unsigned value) { return std::exchange(*place, value); }
inline int atomicMin(int* place, int value) { return std::exchange(*place, min(*place, value)); }
inline int atomicMax(int* place, int value) { return std::exchange(*place, max(*place, value)); }
inline unsigned __float2uint_rz(float x) { return x >= 0x1p32f ? 0xffffffff : x > 0.0f ? unsigned(x) : 0; }
inline void __threadfence() {}
