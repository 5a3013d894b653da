// A world's bodies, as a point meets them.
#pragma once
#include "nearest.cuh"
#include "winding.cuh"

struct AmongBodies {
    const World& world;
    const SiftedBvh* assets;
    DVec3 point;
    i64 environment, ignored;

    DEVICE bool is_valid() const {
        return u64(environment) < world.environments() && (ignored == -1 || world.has_body(ignored));
    }

    DEVICE InBody in_seat(u32 seat) const {
        const Posed& posed = world.posed_at(seat, environment);
        const Seat& own = world.seat_at(seat);
        return {assets + own.asset, posed.standing == Standing::Moved ? &posed.frame : nullptr, point, own.id,
                seat};
    }

    DEVICE void search(Closest& closest) const {
        struct Stop {
            u32 link;
            float square;
        } stack[MAX_TREE_DEPTH + 3];
        u32 height = 0;
        for (u32 tier = 0; tier < 2; tier++) {
            if (u32 count = world.tiers[tier].count) stack[height++] = {tier * OWN_TIER + count - 1, 0.0f};
        }
        Vec3 place = rounded(point), slack = magnitudes(place) * SLACK;
        auto stop_at = [&](const Branch& box) -> Stop {
            Vec3 gap =
                greater(greater(box.low - place, place - box.high) * (1.0f - SLACK) - slack, splat(0.0f));
            return {box.is_empty() ? NO_ID : box.link, dot(gap, gap)};
        };
        for (;;) {
            u32 seat = NO_ID;
            while (height > 0 && seat == NO_ID) {
                auto [link, square] = stack[--height];
                if (link == NO_ID || square > closest.bound()) continue;
                if (link & LEAF) {
                    seat = world.is_part_of(world.seat_at(link ^ LEAF).id, ignored) ? NO_ID : link ^ LEAF;
                    continue;
                }
                Fork fork = load(&world.fork_at(link, environment));
                Stop a = stop_at(fork.sides[0]), b = stop_at(fork.sides[1]);
                stack[height++] = a.square < b.square ? b : a;
                stack[height++] = a.square < b.square ? a : b;
            }
            if (seat == NO_ID) return;
            ::search(in_seat(seat), closest);
        }
    }

    // In steps.
    template <u32 LANES> DEVICE i64 sum_angles(float nearness, Piles<LANES>& piles) const {
        i64 total = 0;
        u32 shared = world.tiers[0].count;
#pragma unroll 1
        for (u32 index = 0; index < shared + world.tiers[1].count; index++) {
            u32 seat = index < shared ? index : OWN_TIER + index - shared;
            if (world.posed_at(seat, environment).can_be_hit() &&
                !world.is_part_of(world.seat_at(seat).id, ignored))
                total += ::sum_angles(in_seat(seat), nearness, piles);
        }
        return total;
    }
};
