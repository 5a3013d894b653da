// What the traversal uses of CUDA, for a host compiler.
#pragma once
#include <algorithm>
#include <cmath>
#include <cstring>

#define __device__
#define __forceinline__ inline
#define __noinline__

using std::max;
using std::min;

struct uint4 {
    unsigned x, y, z, w;
};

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

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline float rough_reciprocal(float x) { return 1.0f / x; }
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
