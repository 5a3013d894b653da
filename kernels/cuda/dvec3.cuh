// Three doubles, which round as glam's `DVec3` does.
#pragma once
#include "vec3.cuh"

struct DVec3 {
    double x, y, z;
};

DEVICE DVec3 widened(Vec3 a) { return {a.x, a.y, a.z}; }
DEVICE Vec3 rounded(DVec3 a) { return {float(a.x), float(a.y), float(a.z)}; }
DEVICE DVec3 operator+(DVec3 a, DVec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
DEVICE DVec3 operator-(DVec3 a, DVec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
DEVICE DVec3 operator*(DVec3 a, double b) { return {a.x * b, a.y * b, a.z * b}; }
DEVICE DVec3 magnitudes(DVec3 a) { return {fabs(a.x), fabs(a.y), fabs(a.z)}; }
DEVICE DVec3 greater(DVec3 a, DVec3 b) { return {fmax(a.x, b.x), fmax(a.y, b.y), fmax(a.z, b.z)}; }
DEVICE double max_magnitude(DVec3 a) { return fmax(fmax(fabs(a.x), fabs(a.y)), fabs(a.z)); }
DEVICE double dot(DVec3 a, DVec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

DEVICE DVec3 cross(DVec3 a, DVec3 b) {
    return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
