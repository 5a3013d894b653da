// The winding number of one body. It finds the same bits as `src/cpu/points/winding.rs`, and
// `src/windings.rs` documents its records.
//
// `LANES` is one, or a whole warp that shares a point. That takes four families, or four sets of pairs, at a
// time.
#pragma once
#include "../launch.cuh"
#include "angles.cuh"

constexpr float ROUGH = 4.0f, FINE = 48.0f, WINDING_ERROR = 1.5f, AIM = 2.0f, WINDING_STEPS = 0x1p32f;

struct alignas(16) Link {
    u32 family, first_leaf, placement;
    u16 kept, children;
};

struct Family {
    float rows[ROWS][WIDTH];
    Link links[WIDTH];
};

struct alignas(8) Opened {
    u32 family, placement;
};

struct alignas(16) Waiting {
    u32 first_leaf, placement, kept;
};

// Above this height only one family is opened at a time, which bounds the pile.
constexpr u32 CROWDED = 64;

template <u32 LANES> struct Piles {
    Opened opened[(LANES > 1) * CROWDED + LANES + (WIDTH - 1) * 2 * MAX_DEPTH + 2];
    Waiting waiting[LANES + WIDTH];
};

template <u32 LANES, class Item> struct Pile {
    Item* items;
    u32 height;

    DEVICE void push(bool is_there, Item item) {
        u32 pushers = LANES > 1 ? __ballot_sync(ALL_LANES, is_there) : is_there;
        if (is_there) items[height + __popc(pushers & ((1u << threadIdx.x % LANES) - 1))] = item;
        height += __popc(pushers);
    }

    // One for each eight lanes, as far as they go. The others get a copy, and false.
    DEVICE bool take(u32 most, Item& item) {
        u32 count = min(most, height), group = threadIdx.x % LANES / WIDTH;
        height -= count;
        if (LANES > 1) __syncwarp();
        item = items[height + min(group, count - 1)];
        if (LANES > 1) __syncwarp();
        return group < count;
    }
};

template <class Sum> DEVICE float winding_number(bool is_wanted, Sum sum) {
#pragma unroll 1
    for (float nearness = is_wanted ? FINE : ROUGH;;) {
        float number = float(sum(nearness)) / WINDING_STEPS, margin = fabsf(fabsf(number) - 0.5f);
        if (nearness == FINE || margin * nearness > WINDING_ERROR) return number;
        nearness = fminf(fmaxf(AIM / margin, 2.0f * nearness), FINE);
    }
}

DEVICE i64 in_steps(float angle) {
    return __double_as_longlong(angle + 0x1.8p20) - __double_as_longlong(0x1.8p20);
}

// How the point sees a placement, or with NO_ID the body.
struct Viewed {
    View view;
    u32 placement, first_pair, first_vertex;

    static DEVICE Viewed of(const InBody& body, u32 placement) {
        if (placement == NO_ID) return {View::of(Local::of(body)), NO_ID, 0, 0};
        Placement own = load(body.tree->placements + placement);
        return {View::of(Local::of(body, own, placement)), placement, own.first_pair, own.first_vertex};
    }
};

DEVICE float pair_angle(const InBody& body, const Viewed& viewed, u32 leaf, u32 kept) {
    const Bvh& tree = *body.tree;
    u32 index = viewed.first_pair + leaf;
    Pair pair = load(tree.pairs + index);
    auto corner = [&](u32 own) {
        return viewed.view.corner(load(tree.vertices + (viewed.first_vertex + own)).position);
    };
    Corner a = corner(pair.a), b = corner(pair.b), c = corner(pair.c), d = corner(pair.d);
    bool are_sure[2];
    float first = angle_of(a, b, c, are_sure[0]), second = angle_of(d, c, b, are_sure[1]);
    if (kept & 1 && !are_sure[0]) first = doubtful_angle(body, viewed.placement, 2 * index);
    if (kept & 2 && !are_sure[1]) second = doubtful_angle(body, viewed.placement, 2 * index + 1);
    return (kept & 1 ? first : 0.0f) + (kept & 2 ? second : 0.0f);
}

// In steps.
template <u32 LANES> DEVICE i64 sum_angles(const InBody& body, float nearness, Piles<LANES>& piles) {
    constexpr u32 GROUPS = (LANES + WIDTH - 1) / WIDTH;
    const Family* families = body.tree->sieve.windings();
    Pile<LANES, Opened> opened = {piles.opened, 0};
    Pile<LANES, Waiting> waiting = {piles.waiting, 0};
    opened.push(threadIdx.x % LANES == 0, {0, NO_ID});
    Viewed viewed = Viewed::of(body, NO_ID);
    i64 total = 0;
    while (opened.height + waiting.height > 0) {
        bool are_pairs = waiting.height >= GROUPS || opened.height == 0;
        Opened own = {};
        Waiting pairs = {};
        bool has_own =
            are_pairs ? waiting.take(GROUPS, pairs) : opened.take(opened.height > CROWDED ? 1 : GROUPS, own);
        if (u32 placement = are_pairs ? pairs.placement : own.placement; placement != viewed.placement)
            viewed = Viewed::of(body, placement);
#pragma unroll 1
        for (u32 slot = threadIdx.x % LANES % WIDTH, turn = 0; turn < WIDTH; turn += LANES, slot++) {
            if (are_pairs) {
                u32 kept = has_own ? pairs.kept >> 2 * slot & 3 : 0;
                if (kept) total += in_steps(pair_angle(body, viewed, pairs.first_leaf + slot, kept));
                continue;
            }
            const Family& family = families[own.family];
            bool is_opened;
            float angle = viewed.view.cluster([&](u32 row) { return __ldg(&family.rows[row][slot]); },
                                              nearness, is_opened);
            total += in_steps(has_own ? angle : 0.0f);
            Link link = load(family.links + slot);
            u32 placement = link.placement == NO_ID ? viewed.placement : link.placement;
            opened.push(has_own && is_opened && link.children > 0, Opened{link.family, placement});
            waiting.push(has_own && is_opened && link.kept != 0,
                         Waiting{link.first_leaf, placement, link.kept});
        }
    }
    for (u32 distance = 1; distance < LANES; distance *= 2)
        total += __shfl_xor_sync(ALL_LANES, total, distance);
    return total;
}
