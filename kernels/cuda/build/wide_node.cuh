// One wide node: which slot each child takes, and their boxes on its grid.
#pragma once
#include "collapse.cuh"

constexpr float LEAST_STEP = 1e-36f;
constexpr float GRID_SLACK = 0x1p-12f;
constexpr u32 VACANT = 0xffffffff;

DEVICE void assign_slots(const BinaryNode* nodes, u32 root, u32 (&slots)[WIDTH]) {
    u32 waiting[WIDTH];
    u32 count = wide_children(nodes, root, waiting);
    Vec3 offsets[WIDTH];
    for (u32 child = 0; child < count; child++) {
        offsets[child] = nodes[waiting[child]].bounds.centre_doubled() - nodes[root].bounds.centre_doubled();
    }
    for (u32& slot : slots) slot = VACANT;

    for (u32 round = 0; round < count; round++) {
        float furthest = -infinity();
        u32 chosen_child = 0, chosen_slot = 0;
        for (u32 child = 0; child < count; child++) {
            if (waiting[child] == VACANT) continue;
            for (u32 slot = 0; slot < WIDTH; slot++) {
                auto along = [&](u32 axis) {
                    return slot >> axis & 1 ? offsets[child][axis] : -offsets[child][axis];
                };
                float distance = along(0) + along(1) + along(2);
                if (slots[slot] == VACANT && distance > furthest)
                    furthest = distance, chosen_child = child, chosen_slot = slot;
            }
        }
        slots[chosen_slot] = waiting[chosen_child];
        waiting[chosen_child] = VACANT;
    }
}

DEVICE Node quantise(const BinaryNode* nodes, Bounds bounds, const u32 (&slots)[WIDTH]) {
    Node node = {bounds.low + splat(0.0f)};
    auto step_bits = [&](u32 axis) {
        return (__float_as_uint(fmaxf(bounds.extent()[axis] / 255.0f, LEAST_STEP)) + 0x10004) >> 16;
    };
    node.step_x_and_y = step_bits(0) | step_bits(1) << 16;
    node.step_z_and_masks = step_bits(2);
    for (u32 slot = 0; slot < WIDTH; slot++) {
        if (slots[slot] == VACANT) continue;
        const BinaryNode& child = nodes[slots[slot]];
        node.step_z_and_masks |= 1 << (child.is_leaf() ? 24 : 16) << slot;
        for (u32 axis = 0; axis < 3; axis++) {
            float step = __uint_as_float(step_bits(axis) << 16);
            auto set_plane = [&](u32 side, float position) {
                node.planes[axis][slot / 2] |= min(__float2uint_rz(position), 255u)
                                               << (slot % 2 * 2 + side) * 8;
            };
            set_plane(0, (child.bounds.low[axis] - bounds.low[axis]) / step - GRID_SLACK);
            set_plane(1, (child.bounds.high[axis] - bounds.low[axis]) / step + (1.0f + GRID_SLACK));
        }
    }
    return node;
}
