// The children of one node that are still to be visited: either its inner nodes or its leaves.
#pragma once
#include "vec3.cuh"

struct alignas(8) Group {
    u32 first;
    // Bits 0-7: the slots that are pending. Bits 8-15: the node's mask of such children.
    u32 bits;

    // Marks leaves of the IAS on the stack: all that lies above them is of a GAS.
    static constexpr u32 BORDER = 1 << 16;

    // As a literal, relocatable code would load it from memory.
    static DEVICE Group none() { return of(0, 0, 0); }
    static DEVICE Group only(u32 index) { return {index, 1}; }
    static DEVICE Group of(u32 first, u32 masks, u32 hits) { return {first, masks & (hits | ~0xff)}; }

    DEVICE bool is_empty() const { return (bits & 0xff) == 0; }

    // Removes the child that a ray with this bearing should meet first, and returns its index.
    DEVICE u32 take_nearest(u32 bearing) {
        u32 slots = bits & 0xff;
#pragma unroll
        for (int axis = 2; axis >= 0; axis--) {
            u32 nearer = slots & bearing >> 8 * axis;
            slots = nearer != 0 ? nearer : slots;
        }
        return take(slots);
    }

    // Quicker, where the order hardly matters.
    DEVICE u32 take_any() { return take(bits & -bits); }

  private:
    DEVICE u32 take(u32 slot_bit) {
        bits ^= slot_bit;
        return first + __popc(bits >> 8 & (slot_bit - 1));
    }
};
