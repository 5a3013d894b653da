// The BVH's records. The twin of the cache format's `parts/tree.rs`, which documents them.
#pragma once
#include "vec3.cuh"

constexpr u32 WIDTH = 8;
constexpr u32 MAX_DEPTH = 48;
// Tells the index of a leaf from that of a node.
constexpr u32 LEAF = 1u << 31;
// Tells a place among a BVH's members from an instance.
constexpr u32 LISTED = 1u << 31;

struct alignas(16) Node {
    Vec3 origin;
    u32 child_offset;
    u32 first_leaf;
    // Three steps of 16 bits and two masks of 8, which are sooner taken from whole words.
    u32 step_x_and_y, step_z_and_masks;
    u32 depth;
    // For each axis, the low and the high byte of one slot after another.
    u32 planes[3][4];

    DEVICE float step(u32 axis) const {
        return __uint_as_float(axis == 1 ? step_x_and_y & 0xffff0000
                                         : (axis == 0 ? step_x_and_y : step_z_and_masks) << 16);
    }

    DEVICE float span(u32 axis) const {
        constexpr u32 TIMES_2_TO_16 = 16 << 23;
        if (axis == 1) return __uint_as_float((step_x_and_y + TIMES_2_TO_16) & 0xffff0000);
        return __uint_as_float(((axis == 0 ? step_x_and_y : step_z_and_masks) << 16) + TIMES_2_TO_16);
    }

    // Each has its mask in both of the lower bytes.
    DEVICE u32 inner_masks() const { return __byte_perm(step_z_and_masks, 0, 0x4422); }
    DEVICE u32 leaf_masks() const { return __byte_perm(step_z_and_masks, 0, 0x4433); }
};

struct alignas(16) Pair {
    u32 a, b, c, d;
};

struct TriangleTag {
    u32 bits;

    DEVICE u32 triangle() const { return bits >> 2; }

    template <class Three> DEVICE Three in_source_order(Three listed) const {
        auto [a, b, c] = listed;
        u32 first_corner = bits & 3;
        return first_corner == 0 ? listed : first_corner == 1 ? Three{c, a, b} : Three{b, c, a};
    }
};

struct alignas(16) Vertex {
    Vec3 position;
    u32 member;
};

struct alignas(16) Placement {
    Vec3 to_object[3];
    Vec3 translation;
    u32 root, first_pair, first_vertex, instance;

    DEVICE Vec3 vector_to_object(Vec3 v) const {
        return {dot(to_object[0], v), dot(to_object[1], v), dot(to_object[2], v)};
    }

    DEVICE Vec3 normal_to_scene(Vec3 n) const {
        return to_object[0] * n.x + to_object[1] * n.y + to_object[2] * n.z;
    }
};

struct alignas(16) Remainder {
    Vec3 translation;
    u32 reserved;
};

struct Bvh {
    const Node* ias;
    const Placement* placements;
    const Node* nodes;
    const Pair* pairs;
    const TriangleTag* tags;
    const Vertex* vertices;
    // Null where no placement has one.
    const Remainder* remainders;
    const u32* members;
    u32 placement_count, member_count;

    DEVICE u32 instance(u32 sum) const {
        return (sum ^ LISTED) < member_count ? __ldg(members + (sum ^ LISTED)) : sum;
    }
};

static_assert(sizeof(Node) == 80 && sizeof(Placement) == 64 && sizeof(Vertex) == 16, "as in tree.rs");

// How many of the children in `mask` come before `slot`.
DEVICE u32 rank(u32 mask, u32 slot) { return __popc(mask & ~(0xffffffff << slot)); }

// Reads a record in 16-byte words through the read-only cache. Left alone, the compiler reads field by field.
template <class Record> DEVICE Record load(const Record* from) {
    uint4 words[sizeof(Record) / 16];
#pragma unroll
    for (u32 i = 0; i < sizeof(Record) / 16; i++) words[i] = __ldg(reinterpret_cast<const uint4*>(from) + i);
    Record record;
    memcpy(&record, words, sizeof(Record));
    return record;
}

// The same for one that another thread of this launch may just have written.
template <class Record> DEVICE Record load_fresh(const Record* from) {
    uint4 words[sizeof(Record) / 16];
#pragma unroll
    for (u32 i = 0; i < sizeof(Record) / 16; i++) words[i] = __ldcg(reinterpret_cast<const uint4*>(from) + i);
    Record record;
    memcpy(&record, words, sizeof(Record));
    return record;
}

DEVICE Vec3 remainder_of(const Remainder* remainders, u32 placement) {
    return remainders ? load(remainders + placement).translation : splat(0.0f);
}

// A triangle of a GAS, with its corners as the back end lists them.
struct PlacedTriangle {
    Placement placement;
    Vec3 remainder;
    Vec3 a, b, c;
};

// `leaf` is twice a pair's index, and 1 more for its second triangle.
DEVICE PlacedTriangle placed_triangle(const Bvh& bvh, u32 placement_index, u32 leaf) {
    Placement placement = load(bvh.placements + placement_index);
    Pair pair = load(bvh.pairs + leaf / 2);
    if (leaf % 2) pair = {pair.d, pair.c, pair.b, pair.a};
    auto position = [&](u32 own) { return load(bvh.vertices + (placement.first_vertex + own)).position; };
    return {placement, remainder_of(bvh.remainders, placement_index), position(pair.a), position(pair.b),
            position(pair.c)};
}
