// The search of one body for its nearest point. It finds the same bits as `src/cpu/points/nearest.rs`.
//
// It walks in f32, and sets aside the few triangles that may be the nearest. Those take the test in f64
// together.
#pragma once
#include "closest.cuh"
#include "gauge.cuh"

constexpr u32 SHORTLIST = 32;

// A leaf, or some of a node's children.
struct alignas(8) Visit {
    u32 link;
    // The square of their least distance, whose last byte is a mask of those children.
    u32 key;

    DEVICE bool is_within(float bound) const { return (key & ~0xffu) <= __float_as_uint(bound); }
};

struct Candidate {
    u32 placement, leaf;
    float least;
};

// Apart, so that its registers are not taken from the walk.
__device__ __noinline__ inline void settle(const InBody& body, const Candidate* list, u32 count, float reach,
                                           Closest& closest) {
#pragma unroll 1
    for (u32 i = 0; i < count; i++) {
        while (i < count && list[i].least > reach) i++;
        if (i < count) closest.offer(body, list[i].placement, list[i].leaf);
    }
}

// Drops those that are now out of reach, and returns how many are left.
DEVICE u32 thinned(Candidate* list, u32 count, float reach) {
    u32 left = 0;
#pragma unroll 1
    for (u32 i = 0; i < count; i++) {
        if (!(list[i].least > reach)) list[left++] = list[i];
    }
    return left;
}

DEVICE void search(const InBody& body, Closest& closest) {
    const SiftedBvh& tree = *body.tree;
    if (tree.placement_count == 0) return;
    // Each node leaves its second nearest child, and the rest as one.
    Visit stack[4 * MAX_DEPTH + 2], visit = {0, 0xff};
    Candidate list[SHORTLIST];
    u32 height = 0, listed = 0;
    // The height at which the GAS was entered, or NO_ID in the IAS.
    u32 floor = NO_ID, placement = 0, first_pair = 0, first_vertex = 0;
    bool is_sifted = false;
    // The distance is no more than `reach`, and none in the list is under `least_listed`.
    float reach = closest.found.crossing.t, least_listed = infinity();
    const Gauge outer = Gauge::of(Local::of(body));
    Gauge gauge = outer;
    for (;;) {
        if (!(visit.link & LEAF)) {
            Node node = load((floor == NO_ID ? tree.ias : tree.nodes) + visit.link);
            float squares[WIDTH];
            gauge.measure(node, squares);
            u32 inner = node.inner_masks() & 0xff, leaves = node.leaf_masks() & 0xff,
                mask = visit.key & (inner | leaves);
            u32 bound = __float_as_uint(Closest::bound_at(reach)) | 0xff, first = NO_ID, second = NO_ID,
                third = NO_ID;
#pragma unroll
            for (u32 slot = 0; slot < WIDTH; slot++) {
                u32 key = mask >> slot & 1 ? (__float_as_uint(squares[slot]) & ~0xffu) | slot : NO_ID;
                if (key > bound) mask &= ~(1 << slot);
                third = min(third, max(second, key));
                second = min(second, max(first, key));
                first = min(first, key);
            }
            auto child = [&](u32 key) -> Visit {
                u32 slot = key % WIDTH;
                return {inner >> slot & 1 ? visit.link + node.child_offset + rank(inner, slot)
                                          : LEAF | (node.first_leaf + rank(leaves, slot)),
                        key | 0xff};
            };
            mask &= ~(1 << first % WIDTH | 1 << second % WIDTH);
            if (third <= bound) stack[height++] = {visit.link, (third & ~0xffu) | mask};
            if (second <= bound) stack[height++] = child(second);
            visit = first <= bound ? child(first) : Visit{NO_ID, 0};
        }
        if (visit.link != NO_ID && visit.link & LEAF && floor == NO_ID) {
            placement = visit.link ^ LEAF;
            Placement own = load(tree.placements + placement);
            u32 rule = rule_of(tree, tree.instance(own.instance));
            gauge = Gauge::of(Local::of(body, own, placement));
            floor = height, first_pair = own.first_pair, first_vertex = own.first_vertex,
            is_sifted = rule & SIFT_GAS;
            visit = {rule & SKIP_GAS ? NO_ID : own.root, 0xff};
        }
        if (visit.link != NO_ID && visit.link & LEAF) {
            u32 index = first_pair + (visit.link ^ LEAF);
            Pair pair = load(tree.pairs + index);
            auto corner = [&](u32 own) { return load(tree.vertices + (first_vertex + own)); };
            Vertex a = corner(pair.a), b = corner(pair.b), c = corner(pair.c), d = corner(pair.d);
            if (listed > SHORTLIST - 2) listed = thinned(list, listed, reach);
            if (listed > SHORTLIST - 2) {
                settle(body, list, listed, reach, closest);
                listed = 0, reach = fminf(reach, closest.found.crossing.t);
            }
#pragma unroll
            for (u32 side = 0; side < 2; side++) {
                auto [least, most] = gauge.measure((side ? d : a).position, b.position, c.position);
                least *= 1.0f - SLACK;
                if (least > reach || (side && pair.c == pair.d)) continue;
                if (is_sifted) {
                    u32 instance = tree.instance(tree.placements[placement].instance + a.member);
                    u32 skipped = skipped_faces(tree, instance, 2 * index + side);
                    if (skipped == (SKIP_BACK | SKIP_FRONT)) continue;
                    if (skipped) most = infinity();
                }
                reach = fminf(reach, most);
                if (reach < least_listed) listed = 0, least_listed = infinity();
                list[listed++] = {placement, 2 * index + side, least};
                least_listed = least < least_listed ? least : least >= least_listed ? least_listed : 0.0f;
            }
            visit.link = NO_ID;
        }
        if (visit.link == NO_ID) {
            float bound = Closest::bound_at(reach);
            while (height > 0 && !stack[height - 1].is_within(bound)) height--;
            if (height > 0) visit = stack[--height];
            if (height < floor && floor != NO_ID) floor = NO_ID, gauge = outer;
        }
        if (visit.link == NO_ID) break;
    }
    settle(body, list, listed, reach, closest);
}
