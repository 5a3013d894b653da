// Whether a ray passes through a triangle, with no rounding and no tie. The twin of `src/cpu/piercing.rs`,
// which explains it.
#pragma once
#include "dvec3.cuh"
#include "triangle_test.cuh"

constexpr double VOLUME_ERROR = 0x1p-46;

DEVICE int sign_of(double x) { return (x > 0.0) - (x < 0.0); }

class ExactSum {
  public:
    DEVICE void add_product(float a, float b, float c) {
        double exact = double(a) * double(b), high = exact * c;
        add(fma(exact, double(c), -high));
        add(high);
    }

    DEVICE int sign() const { return count == 0 ? 0 : sign_of(parts[count - 1]); }

  private:
    double parts[36];
    u32 count = 0;

    DEVICE void add(double carry) {
        u32 kept = 0;
#pragma unroll 1
        for (u32 i = 0; i < count; i++) {
            double sum = carry + parts[i], taken = sum - carry;
            double lost = (carry - (sum - taken)) + (parts[i] - taken);
            if (lost != 0.0) parts[kept++] = lost;
            carry = sum;
        }
        if (carry != 0.0) parts[kept++] = carry;
        count = kept;
    }
};

// The sign of the sum of `along . (from x to)` over the first few edges of the triangle u, v, w.
__device__ __noinline__ inline int exact_sweep(Vec3 along, Vec3 u, Vec3 v, Vec3 w, u32 edges) {
    ExactSum sum;
#pragma unroll 1
    for (u32 term = 0; term < 6 * edges; term++) {
        u32 edge = term / 6, axis = term % 3, turn = term / 3 % 2;
        Vec3 from = edge == 0 ? u : edge == 1 ? v : w, to = edge == 0 ? v : edge == 1 ? w : u;
        sum.add_product(turn ? -along[axis] : along[axis], from[(axis + 1 + turn) % 3],
                        to[(axis + 2 - turn) % 3]);
    }
    return sum.sign();
}

DEVICE int side_of_edge(Vec3 origin, Vec3 direction, Vec3 from, Vec3 to) {
    DVec3 p = widened(from) - widened(origin), q = widened(to) - widened(origin);
    double volume = dot(widened(direction), cross(p, q));
    if (fabs(volume) > VOLUME_ERROR * max_magnitude(p) * max_magnitude(q) * max_magnitude(direction))
        return sign_of(volume);

    int side = exact_sweep(direction, from, to, origin, 3);
#pragma unroll 1
    for (u32 axis = 0; axis < 3 && side == 0; axis++)
        side = exact_sweep(splat(0.0f).with(axis, 1.0f), from, direction, to, 2);
    return side;
}

// `origin` is in the GAS, and `scene_direction` is not yet.
DEVICE Face pierced_face(Vec3 origin, Vec3 scene_direction, const PlacedTriangle& triangle) {
    auto [own, remainder, a, b, c] = triangle;
    Vec3 direction = own.vector_to_object(scene_direction);
    int sides = 0;
#pragma unroll 1
    for (u32 edge = 0; edge < 3; edge++) {
        sides += side_of_edge(origin, direction, a, b);
        Vec3 first = a;
        a = b, b = c, c = first;
    }
    return sides == -3 ? Face::Front : sides == 3 ? Face::Back : Face::None;
}
