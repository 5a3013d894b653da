// The solid angles of triangles and of clusters. The twin of `src/cpu/points/angles.rs`, which documents it.
#pragma once
#include "local.cuh"

constexpr float ANGLE_DOUBT = 0x1p-10f, VERY_FAR = 0x1p40f;

// The rows of a family.
enum Row : u32 { CENTRE = 0, SCALE = 3, AREA = 4, REACH = 4, MOMENTS = 7, ROWS = 16 };

DEVICE float inverse_root(float square) {
    auto refined = [&](float root) { return root * fmaf(-0.5f * square * root, root, 1.5f); };
    return refined(refined(__uint_as_float(0x5f375a86 - (__float_as_uint(square) >> 1))));
}

struct Corner {
    Vec3 way;
    float length;
};

struct View {
    Vec3 point, rest, columns[3];
    float volume;

    static DEVICE View of(const Local& local) {
        Vec3 point = rounded(local.point);
        double unit = local.handedness() / greatest_stretch(local.to_world);
        DVec3 x = local.to_world[0] * unit, y = local.to_world[1] * unit, z = local.to_world[2] * unit;
        return {point,
                rounded(local.point - widened(point)),
                {rounded(x), rounded(y), rounded(z)},
                float(dot(x, cross(y, z)))};
    }

    DEVICE Corner corner(Vec3 vertex) const {
        Vec3 way = combined(columns, vertex - point - rest);
        return {way, sqrtf(dot(way, way))};
    }

    template <class Rows> DEVICE float cluster(Rows row, float nearness, bool& is_opened) const {
        auto vector = [&](u32 first) { return Vec3{row(first), row(first + 1), row(first + 2)}; };
        Vec3 offset = (vector(CENTRE) - point - rest) * fabsf(row(SCALE)), way = combined(columns, offset);
        Vec3 back = {dot(columns[0], way), dot(columns[1], way), dot(columns[2], way)};
        float square = dot(way, way), inverse = inverse_root(square);
        float skew = dot(offset, {dot(vector(MOMENTS), back), dot(vector(MOMENTS + 3), back),
                                  dot(vector(MOMENTS + 6), back)});
        float even = dot(offset, vector(AREA)) + (row(MOMENTS) + row(MOMENTS + 4) + row(MOMENTS + 8));
        float angle = fmaf(-3.0f * inverse * inverse, skew, even) * (inverse * inverse * inverse * volume);
        bool is_closed = row(SCALE) < 0.0f;
        bool is_in_box = (fabsf(offset.x) <= row(REACH)) & (fabsf(offset.y) <= row(REACH + 1)) &
                         (fabsf(offset.z) <= row(REACH + 2));
        is_opened = is_closed ? is_in_box : square < nearness;
        return !is_closed && !is_opened && square < VERY_FAR ? angle : 0.0f;
    }
};

DEVICE float turns(float rise, float run) {
    constexpr float PI = 3.14159265f;
    bool is_steep = fabsf(rise) > fabsf(run);
    float slope = fabsf((is_steep ? run : rise) / (is_steep ? rise : run));
    auto term = [&](float sum, float factor) { return fmaf(sum, slope * slope, factor); };
    float sum =
        term(term(term(term(term(-0.0117212f, 0.05265332f), -0.11643287f), 0.19354346f), -0.33262347f),
             0.99997726f);
    float angle = is_steep ? 0.5f * PI - slope * sum : slope * sum;
    return copysignf((run < 0.0f ? PI - angle : angle) * (1.0f / (2.0f * PI)), rise);
}

DEVICE float angle_of(Corner a, Corner b, Corner c, bool& is_sure) {
    float rise = dot(a.way, rough_cross(b.way, c.way)), size = a.length * b.length * c.length;
    float run =
        dot(Vec3{dot(b.way, c.way), dot(c.way, a.way), dot(a.way, b.way)}, {a.length, b.length, c.length}) +
        size;
    is_sure = fmaxf(fabsf(rise), run) > ANGLE_DOUBT * size && size > 0x1p-100f && size < 0x1p100f;
    return turns(rise, run);
}

__device__ __noinline__ inline float doubtful_angle(const InBody& body, u32 placement, u32 leaf) {
    PlacedTriangle own = placed_triangle(*body.tree, placement, leaf);
    Local local = Local::of(body, own.placement, placement);
    DVec3 a = local.way_to(own.a), b = local.way_to(own.b), c = local.way_to(own.c);
    double i = sqrt(dot(a, a)), j = sqrt(dot(b, b)), k = sqrt(dot(c, c));
    double rise = dot(a, cross(b - a, c - a)) * local.handedness();
    double run = dot(b, c) * i + dot(c, a) * j + dot(a, b) * k + i * j * k,
           size = fmax(fabs(rise), fabs(run));
    return fabs(rise) > 0.0 ? turns(rise / size, run / size) : 0.0f;
}
