// A scene's alpha and attributes, at a point of a triangle. It needs no other header, so a pipeline of your
// own can include it. `src/surfaces/` holds its twin, and the cache format's `parts/` its records.
#pragma once

#define RAYKILN_INLINE __device__ __forceinline__

namespace raykiln {
namespace detail {

constexpr unsigned NONE = 0xffffffff;

struct Run {
    unsigned first, count;

    // A number beyond it stands for its last.
    RAYKILN_INLINE unsigned at(unsigned own) const { return first + (own < count ? own : count - 1); }
};

struct InstanceIds {
    unsigned node, mesh;
    Run primitives;
};

struct PrimitiveIds {
    unsigned first_triangle, primitive, material, unused;
};

// Among `own`, of which there is one at least.
RAYKILN_INLINE unsigned primitive_at(const PrimitiveIds* all, Run own, unsigned triangle) {
#pragma unroll 1
    for (unsigned left = own.count; left > 1; left -= left / 2) {
        if (__ldg(&all[own.first + left / 2].first_triangle) <= triangle) own.first += left / 2;
    }
    return own.first;
}

// These are exact where their values are all the same.
RAYKILN_INLINE float between(float a, float b, float share) { return fmaf(share, b - a, a); }

RAYKILN_INLINE float among(float a, float b, float c, float u, float v) {
    return fmaf(v, c - a, fmaf(u, b - a, a));
}

// The two texels along one axis that a point lies between.
struct Taps {
    unsigned first, second;
    float share;
};

struct Texture {
    enum Wrap : unsigned char { REPEAT, CLAMP, MIRROR };
    unsigned first_word, size[2];
    Wrap wraps[2];
    unsigned char is_nearest, bits;

    RAYKILN_INLINE Taps taps(int axis, float coordinate) const {
        int side = size[axis], period = wraps[axis] == MIRROR ? 2 * side : side;
        float place = fminf(fmaxf(fmaf(coordinate, side, is_nearest ? 0.0f : -0.5f), -0x1p30f), 0x1p30f);
        int first = floorf(place), second = first + 1;
        float share = is_nearest ? 0.0f : place - first;
        if (first >= 0 && second < side) return {unsigned(first), unsigned(second), share};
        if (wraps[axis] != CLAMP) {
            first = (first % period + period) % period;
            second = first + 1 == period ? 0 : first + 1;
        }
        auto within = [&](int texel) -> unsigned {
            return texel < 0              ? 0
                   : texel < side         ? texel
                   : wraps[axis] == CLAMP ? side - 1
                                          : period - 1 - texel;
        };
        return {within(first), within(second), share};
    }

    // Blends what `value` makes of each texel's bits.
    template <class Value>
    RAYKILN_INLINE float sample(const unsigned* words, Taps across, Taps down, Value value) const {
        auto texel = [&](unsigned x, unsigned y) {
            unsigned long long bit = static_cast<unsigned long long>(y * size[0] + x) * bits;
            return value(__ldg(words + first_word + bit / 32) >> bit % 32);
        };
        auto row = [&](unsigned y) {
            return between(texel(across.first, y), texel(across.second, y), across.share);
        };
        return between(row(down.first), row(down.second), down.share);
    }
};

struct Layer {
    Run triangles;
    float factor;
    Texture texture;
};

struct Opacity {
    Layer alpha, transmission;
    float cutoff;
    unsigned is_blended;
    float range[2];
};

struct alignas(16) Corners {
    float texcoords[3][2];
    unsigned short factors[4];
};

struct Shading {
    Run triangles, vertices;
    unsigned first_wide, first_color;
    float low[2], step[2], factor[4];
    Texture texture;
    float transform[2][3];
};

RAYKILN_INLINE float3 unit(float x, float y, float z) {
    float length = sqrtf(fmaf(z, z, fmaf(y, y, x * x)));
    return length > 0.0f ? float3{x / length, y / length, z / length} : float3{};
}

// Zero for none.
RAYKILN_INLINE float3 unpacked_normal(unsigned long long vertex) {
    constexpr int NO_NORMAL = 0x3fff, ZERO = 0x1fff;
    if ((vertex & NO_NORMAL) == NO_NORMAL) return {};
    float x = int(vertex & NO_NORMAL) - ZERO, y = int(vertex >> 14 & NO_NORMAL) - ZERO;
    float z = ZERO - fabsf(x) - fabsf(y), folded = fminf(z, 0.0f);
    return unit(x - copysignf(folded, x), y - copysignf(folded, y), z);
}

} // namespace detail

// A point of a triangle, as a hit has it.
struct Point {
    unsigned instance, triangle;
    float u, v;
};

struct Attributes {
    // A unit vector in the scene's axes. It is zero where the mesh has none: take the triangle's.
    float3 shading_normal;
    float2 texcoord;
    // Linear.
    float4 color;
};

class Surfaces {
  public:
    static constexpr float HOLE = -1.0f;

    // False in a hole, where an any-hit program should ignore the intersection.
    RAYKILN_INLINE bool is_solid(Point point) const { return opacity(point) != HOLE; }

    // The part of the light that it stops, from 0 to 1; or `HOLE`.
    RAYKILN_INLINE float opacity(Point point) const {
        unsigned primitive = opacities ? find(point) : detail::NONE;
        if (primitive == detail::NONE) return 1.0f;
        const detail::Opacity& own = opacities[primitive];
        float opacity = 1.0f;
        // One loop for both layers keeps the code short.
#pragma unroll 1
        for (bool is_alpha = true;; is_alpha = false) {
            float value = value_of(is_alpha ? own.alpha : own.transmission, point);
            if (!is_alpha) return opacity * (1.0f - value);
            if (!(value >= own.cutoff)) return HOLE;
            opacity = own.is_blended ? value : 1.0f;
            if (own.transmission.factor == 0.0f) return opacity;
        }
    }

    // Whether that is the same all over the point's triangle.
    RAYKILN_INLINE bool is_uniform(Point point) const {
        unsigned primitive = opacities ? find(point) : detail::NONE;
        auto is_so = [&](detail::Run run) {
            return run.count == 0 || values[run.at(point.triangle)] < MIXED;
        };
        return primitive == detail::NONE || (is_so(opacities[primitive].alpha.triangles) &&
                                             is_so(opacities[primitive].transmission.triangles));
    }

    // A bundle that was baked with none gives no normal, zeros and white.
    RAYKILN_INLINE Attributes attributes(Point point) const {
        unsigned primitive = shadings ? find(point) : detail::NONE;
        if (primitive == detail::NONE) return {{}, {}, {1.0f, 1.0f, 1.0f, 1.0f}};
        const detail::Shading& own = shadings[primitive];
        uint3 corners = indices[own.triangles.at(point.triangle)];
        auto mixed = [&](unsigned first, auto value) {
            auto at = [&](unsigned corner) {
                return value(vertices[detail::Run{first, own.vertices.count}.at(corner)]);
            };
            return detail::among(at(corners.x), at(corners.y), at(corners.z), point.u, point.v);
        };
        using Bits = unsigned long long;

        auto normal = [&](unsigned corner) {
            return detail::unpacked_normal(vertices[own.vertices.at(corner)]);
        };
        float3 a = normal(corners.x), b = normal(corners.y), c = normal(corners.z);
        float x = detail::among(a.x, b.x, c.x, point.u, point.v),
              y = detail::among(a.y, b.y, c.y, point.u, point.v),
              z = detail::among(a.z, b.z, c.z, point.u, point.v);
        const float3* rows = normal_matrices + 3ull * point.instance;
        auto placed = [&](float3 row) { return fmaf(row.z, z, fmaf(row.y, y, row.x * x)); };

        auto coordinate = [&](int axis) {
            if (own.first_wide != detail::NONE)
                return mixed(own.first_wide, [&](Bits bits) { return __uint_as_float(bits >> 32 * axis); });
            return mixed(own.vertices.first, [&](Bits bits) {
                return fmaf(bits >> (28 + 18 * axis) & 0x3ffff, own.step[axis], own.low[axis]);
            });
        };
        float2 texcoord = {coordinate(0), coordinate(1)};

        auto taps = [&](int axis) {
            const float* row = own.transform[axis];
            if (own.texture.size[0] == 0) return detail::Taps{};
            return own.texture.taps(axis, fmaf(row[0], texcoord.x, fmaf(row[1], texcoord.y, row[2])));
        };
        detail::Taps across = taps(0), down = taps(1);
        auto channel = [&](int index) {
            float value = own.factor[index];
            if (own.first_color != detail::NONE)
                value *=
                    mixed(own.first_color, [&](Bits bits) { return float(bits >> 16 * index & 0xffff); }) /
                    65535.0f;
            if (own.texture.size[0] == 0) return value;
            return value * own.texture.sample(color_texels, across, down, [&](unsigned bits) {
                return index == 3 ? float(bits >> 24) / 255.0f : linear[bits >> 8 * index & 0xff];
            });
        };
        return {detail::unit(placed(rows[0]), placed(rows[1]), placed(rows[2])),
                texcoord,
                {channel(0), channel(1), channel(2), channel(3)}};
    }

  private:
    static constexpr unsigned MIXED = 1u << 31;
    const detail::InstanceIds* instances;
    const detail::PrimitiveIds* primitives;
    unsigned long long instance_count;
    // Null where all is opaque.
    const detail::Opacity* opacities;
    const unsigned* values;
    const detail::Corners* corners;
    const unsigned* alpha_texels;
    // Null where there are no attributes.
    const detail::Shading* shadings;
    const uint3* indices;
    const unsigned long long* vertices;
    const unsigned* color_texels;
    const float* linear;
    const float3* normal_matrices;

    // The point's primitive, from whose start its triangle then counts.
    RAYKILN_INLINE unsigned find(Point& point) const {
        if (point.instance >= instance_count) return detail::NONE;
        detail::Run own = instances[point.instance].primitives;
        if (own.count == 0) return detail::NONE;
        unsigned primitive = detail::primitive_at(primitives, own, point.triangle);
        point.triangle -= primitives[primitive].first_triangle;
        return primitive;
    }

    RAYKILN_INLINE float value_of(const detail::Layer& layer, Point point) const {
        if (layer.triangles.count == 0) return layer.factor;
        unsigned word = __ldg(values + layer.triangles.at(point.triangle));
        if (word < MIXED) return __uint_as_float(word);
        auto [at, factors] = corners[word ^ MIXED];
        float value =
            layer.factor * (detail::among(factors[0], factors[1], factors[2], point.u, point.v) / 65535.0f);
        detail::Texture texture = layer.texture;
        if (texture.size[0] == 0) return value;
        detail::Taps across = texture.taps(0, detail::among(at[0][0], at[1][0], at[2][0], point.u, point.v)),
                     down = texture.taps(1, detail::among(at[0][1], at[1][1], at[2][1], point.u, point.v));
        unsigned most = texture.bits == 1 ? 1 : 0xff;
        return value * (texture.sample(alpha_texels, across, down, [&](unsigned bits) {
                   return float(bits & most);
               }) / most);
    }
};

} // namespace raykiln

#undef RAYKILN_INLINE
