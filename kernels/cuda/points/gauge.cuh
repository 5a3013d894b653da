// Bounds in f32 on how far a point is from boxes and from triangles. They only choose what the test in f64 is
// given.
#pragma once
#include "local.cuh"

// What is widened is so by this part of its size and of the coordinates.
constexpr float SLACK = 0x1p-19f;

// No less and no more than a distance. Both may be NaNs.
struct Bracket {
    float least, most;
};

struct Gauge {
    Vec3 point, columns[3];
    // Of the columns. And these less what their slant may take away, as in `src/cpu/points/nearby.rs`.
    Vec3 lengths, weights;

    static DEVICE Gauge of(const Local& local) {
        Vec3 x = rounded(local.to_world[0]), y = rounded(local.to_world[1]), z = rounded(local.to_world[2]);
        Vec3 squares = {dot(x, x), dot(y, y), dot(z, z)};
        Vec3 units = {rsqrtf(squares.x), rsqrtf(squares.y), rsqrtf(squares.z)};
        Vec3 lengths = {squares.x * units.x, squares.y * units.y, squares.z * units.z};
        Vec3 i = x * units.x, j = y * units.y, k = z * units.z;
        Vec3 slants = magnitudes(Vec3{dot(i, j), dot(j, k), dot(k, i)});
        float by_slants = sqrtf(fmaxf(1.0f - SLACK - dot(slants, splat(1.0f)) + min_element(slants), 0.0f));
        float share = fmaxf(by_slants, fabsf(dot(i, rough_cross(j, k))) * 0.666f - SLACK) * (1.0f - SLACK);
        bool is_usable = min_element(squares) > 0x1p-120f && max_element(squares) < 0x1p120f;
        return {rounded(local.point), {x, y, z}, lengths, is_usable ? lengths * share : splat(0.0f)};
    }

    // The square of the least distance to each child.
    DEVICE void measure(const Node& node, float (&squares)[WIDTH]) const {
#pragma unroll
        for (u32 axis = 0; axis < 3; axis++) {
            float start = node.origin[axis] - point[axis], step = node.step(axis), weight = weights[axis];
            // A plane is read as 2^15 more than it is, and the slack covers the rounding of that.
            float slack = fmaf(SLACK, fabsf(start) + fabsf(point[axis]), step * 0x1p-6f);
            float shifted = fmaf(-0x1p15f, step, start);
            float before = (shifted - slack) * weight, after = (-shifted - slack) * weight;
#pragma unroll
            for (u32 slot = 0; slot < WIDTH; slot++) {
                auto plane = [&](u32 side) {
                    u32 byte = slot % 2 * 2 + side;
                    return __uint_as_float(
                        __byte_perm(node.planes[axis][slot / 2], 0x47000000, 0x7404 | byte << 4));
                };
                float gap =
                    fmaxf(fmaxf(fmaf(plane(0), step * weight, before), fmaf(plane(1), -step * weight, after)),
                          0.0f);
                squares[slot] = axis == 0 ? gap * gap : fmaf(gap, gap, squares[slot]);
            }
        }
    }

    // Any point of the triangle bounds it from above, and the plane across the way there from below. One that
    // may have no area is not bounded from above.
    DEVICE Bracket measure(Vec3 first, Vec3 second, Vec3 third) const {
        Vec3 offsets[3] = {first - point, second - first, third - first};
        Vec3 sizes = magnitudes(offsets[0]) + magnitudes(offsets[1]) + magnitudes(offsets[2]) +
                     magnitudes(point) * 0.125f;
        float slack = 0.5f * SLACK * dot(sizes, lengths);
        Vec3 a = combined(columns, offsets[0]), e = combined(columns, offsets[1]),
             f = combined(columns, offsets[2]);
        float ee = dot(e, e), ef = dot(e, f), ff = dot(f, f), ae = -dot(a, e), af = -dot(a, f);
        float size = fmaf(ee, ff, -ef * ef), u = fmaf(ff, ae, -ef * af), v = fmaf(ee, af, -ef * ae);

        // Of the nearest point of each edge, and how much less the square of its distance is than that of
        // `a`.
        auto share = [](float along, float square) { return __saturatef(along * rough_reciprocal(square)); };
        auto gain = [](float s, float along, float square) { return s * fmaf(-s, square, 2.0f * along); };
        float gg = ee - 2.0f * ef + ff, bg = af - ae + ee - ef;
        float s = share(ae, ee), t = share(af, ff), w = share(bg, gg);
        float by_s = gain(s, ae, ee), by_t = gain(t, af, ff), by_w = gain(1.0f, ae, ee) + gain(w, bg, gg);
        bool is_inside = u >= 0.0f && v >= 0.0f && u + v<size, is_across = by_w> fmaxf(by_s, by_t);
        u = is_inside ? share(u, size) : is_across ? 1.0f - w : by_s > by_t ? s : 0.0f;
        v = is_inside ? share(v, size) : is_across ? w : by_s > by_t ? 0.0f : t;

        Vec3 way = {fmaf(f.x, v, fmaf(e.x, u, a.x)), fmaf(f.y, v, fmaf(e.y, u, a.y)),
                    fmaf(f.z, v, fmaf(e.z, u, a.z))};
        float square = dot(way, way) + 0x1p-100f, unit = rsqrtf(square);
        float least = (dot(way, a) + fminf(fminf(dot(way, e), dot(way, f)), 0.0f)) * unit;
        bool has_area = size > fmaf(0x1p-18f * ee, ff, 0x1p-100f);
        return {square < 0x1p100f ? least - slack : 0.0f, has_area ? fmaf(square, unit, slack) : infinity()};
    }
};
