// Three floats.
//
// Everything here is compiled without contraction, so that each operation rounds as its Rust twin does. A
// fused multiply-add is always written out.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

#define DEVICE __device__ __forceinline__

DEVICE float infinity() { return __uint_as_float(0x7f800000); }

#ifdef __CUDA_ARCH__
// To within one rounding, where that and `x` are normal numbers.
DEVICE float rough_reciprocal(float x) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}
#endif

// `1.0f / x` where both are normal numbers: the compiler's own steps, without its detour for the others.
DEVICE float reciprocal(float x) {
    float rough = rough_reciprocal(x);
    return fmaf(rough, -fmaf(x, rough, -1.0f), rough);
}

struct Vec3 {
    float x, y, z;

    // Selects rather than indexes, which would move the vector out of registers.
    DEVICE float operator[](u32 axis) const { return axis == 0 ? x : axis == 1 ? y : z; }

    DEVICE Vec3 with(u32 axis, float value) const {
        return {axis == 0 ? value : x, axis == 1 ? value : y, axis == 2 ? value : z};
    }
};

DEVICE Vec3 splat(float value) { return {value, value, value}; }
DEVICE Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
DEVICE Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
DEVICE Vec3 operator*(Vec3 a, float b) { return {a.x * b, a.y * b, a.z * b}; }
DEVICE Vec3 operator/(Vec3 a, float b) { return {a.x / b, a.y / b, a.z / b}; }
DEVICE Vec3 lesser(Vec3 a, Vec3 b) { return {fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z)}; }
DEVICE Vec3 greater(Vec3 a, Vec3 b) { return {fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z)}; }
DEVICE Vec3 magnitudes(Vec3 a) { return {fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }
DEVICE float min_element(Vec3 a) { return fminf(fminf(a.x, a.y), a.z); }
DEVICE float max_element(Vec3 a) { return fmaxf(fmaxf(a.x, a.y), a.z); }
DEVICE float max_magnitude(Vec3 a) { return max_element(magnitudes(a)); }
DEVICE float dot(Vec3 a, Vec3 b) { return fmaf(a.z, b.z, fmaf(a.y, b.y, a.x * b.x)); }

// a * b - c * d to within two roundings, so its sign is never wrong (Kahan).
DEVICE float difference_of_products(float a, float b, float c, float d) {
    float rounded = c * d;
    return fmaf(a, b, -rounded) + fmaf(-c, d, rounded);
}

DEVICE Vec3 cross(Vec3 a, Vec3 b) {
    return {difference_of_products(a.y, b.z, a.z, b.y), difference_of_products(a.z, b.x, a.x, b.z),
            difference_of_products(a.x, b.y, a.y, b.x)};
}

// The same direction at a size whose square neither overflows nor underflows.
DEVICE Vec3 rescaled(Vec3 a) {
    float largest = max_magnitude(a);
    u32 exponent = __float_as_uint(largest) & 0x7f800000;
    // A power of two, so that no bit is lost.
    return a * __uint_as_float(exponent < 0x7f000000 ? 0x7f000000 - exponent : 0x00800000);
}

// The unit vector along `a`, or zero.
DEVICE Vec3 normalized(Vec3 a) {
    a = rescaled(a);
    float length = sqrtf(dot(a, a));
    return length > 0.0f ? a / length : splat(0.0f);
}

// With one rounding fewer than `cross`, and no sure sign.
DEVICE Vec3 rough_cross(Vec3 a, Vec3 b) {
    return {fmaf(a.y, b.z, -a.z * b.y), fmaf(a.z, b.x, -a.x * b.z), fmaf(a.x, b.y, -a.y * b.x)};
}
