// How one node's references are divided between its two children.
#pragma once
#include "bins.cuh"

constexpr float LEAST_OVERLAP = 0.25f;
constexpr float LEAST_DUPLICATES = 64.0f;
constexpr u32 MOST_HUDDLED = 6;
constexpr float HUDDLE_AREA = 2.0f;

DEVICE bool are_huddled(const Tree& tree, const Reference* references, u32 count) {
    if (count > MOST_HUDDLED) return false;
    Bounds bounds = Bounds::empty();
    for (u32 i = 0; i < count; i++) bounds = bounds.with(references[i].bounds);
    return bounds.area(tree.unit) <= HUDDLE_AREA * float(count) * tree.node_price;
}

DEVICE u32 left_half(u32 count) { return 1u << (31 - __clz(count - 1)); }

DEVICE bool must_halve(u32 count, u32 depth) { return depth + (32 - __clz(count - 1)) >= MAX_DEPTH; }

DEVICE bool is_worth_cutting(const Candidate& object, const Tree& tree, u32 count) {
    Bounds overlap = {greater(object.bounds[0].low, object.bounds[1].low),
                      lesser(object.bounds[0].high, object.bounds[1].high)};
    float area = overlap.area(tree.unit);
    return max_element(overlap.low - overlap.high) <= 0.0f &&
           area >= LEAST_OVERLAP * object.bounds[0].with(object.bounds[1]).area(tree.unit) &&
           area * float(count) > LEAST_DUPLICATES * tree.duplicate_price;
}

// What the two children get of one reference.
struct Placed {
    bool goes_left, goes_right;
    Pieces pieces;

    static DEVICE Placed whole(Bounds bounds, bool goes_left) {
        return {goes_left, !goes_left, {bounds, bounds}};
    }
};

struct Split {
    enum Kind { Halves, Object, Spatial } kind;
    Grid grid;
    // In shared memory; unused for Halves.
    const Candidate* sides;

    DEVICE u32 left_capacity(const Tree& tree, u32 count, u32 capacity) const {
        u32 left = left_half(count), right = count - left;
        float share = 0.5f;
        if (kind != Halves) {
            auto weight = [&](u32 side) { return sqrtf(area(tree, side) * float(sides->counts[side])); };
            left = sides->counts[0], right = sides->counts[1];
            share = weight(0) / (weight(0) + weight(1));
        }
        u32 spare = capacity - left - right;
        return left + min(spare, __float2uint_rz(float(spare) * share));
    }

    DEVICE Placed place(const Forest& forest, const Tree& tree, const Reference& reference, u32 index,
                        u32 count) const {
        Bounds bounds = reference.bounds;
        if (kind == Halves) return Placed::whole(bounds, index < left_half(count));
        u32 axis = sides->axis, bin = sides->bin;
        if (kind == Object) return Placed::whole(bounds, grid.bin(axis, bounds.centre_doubled()) < bin);

        Span span = grid.span(axis, bounds);
        if (span.last < bin || span.first >= bin) return Placed::whole(bounds, span.last < bin);
        float left = loss_from_whole(tree, bounds, 0, count), right = loss_from_whole(tree, bounds, 1, count);
        if (fminf(left, right) < tree.duplicate_price) return Placed::whole(bounds, !(right < left));
        return {true, true,
                clip(forest.corners(tree, reference.primitive), bounds, axis, grid.plane(axis, bin))};
    }

  private:
    DEVICE float area(const Tree& tree, u32 side) const { return sides->bounds[side].area(tree.unit); }

    DEVICE float loss_from_whole(const Tree& tree, Bounds bounds, u32 side, u32 count) const {
        if (sides->counts[side] == count) return infinity();
        float growth = sides->bounds[side].with(bounds).area(tree.unit) - area(tree, side);
        return growth * float(sides->counts[side]) - area(tree, 1 - side);
    }
};
