// The closest hits of a whole warp by one walk, where a narrow beam holds all its rays.
//
// Each lane tests the beam against one child, so the warp visits four nodes sooner than a lone ray does one.
// Each tests its own ray against the leaves, as its own walk would.
#pragma once
#include "beam.cuh"
#include "walk.cuh"

// `Lane` holds the `notes` of a walk.
template <class Tree, class Notes, class Lane> class Convoy {
    using Walking = Walk<Tree, Notes>;

  public:
    // Finishes the walks of a tile of rays, or else returns false. Then they are yet to be started,
    // with `ray`.
    static DEVICE bool trace(Walking& walk, Lane* lanes, Ray& ray) {
        walk.take_up(ray);
        Convoy convoy(walk, lanes);
        bool is_done = is_sifted((const Tree*)nullptr) ? convoy.run_in_one_loop() : convoy.run();
        walk.stop();
        ray = {walk.notes.scene_origin, walk.notes.scene_direction, walk.tmin, walk.tmax};
        return is_done;
    }

  private:
    static constexpr u32 STACK_SIZE = WARP_SIZE;

    Walking& walk;
    // The warp's.
    Lane* lanes;
    u32 height = 0;

    DEVICE Convoy(Walking& walk, Lane* lanes) : walk(walk), lanes(lanes) {}

    static DEVICE constexpr bool is_sifted(const Bvh*) { return false; }
    static DEVICE constexpr bool is_sifted(const SiftedBvh*) { return true; }

    // The stack lies in words that only a lone walk needs.
    DEVICE u32& link_at(u32 place) const { return lanes[place].notes.scene_bearing; }
    DEVICE float& entry_at(u32 place) const { return lanes[place].notes.scene_speed; }

    static DEVICE Beam& beam_of(bool in_gas) {
        __shared__ Beam beams[BLOCK_SIZE / WARP_SIZE][2];
        return beams[threadIdx.x / WARP_SIZE][in_gas];
    }

    DEVICE bool run() {
        bool has_ias = walk.tree->placement_count > 1;
        Beam::Share share = {};
        if (has_ias && !set_out(false, 0, walk.notes.scene_origin, walk.notes.scene_direction, share))
            return false;
        // With one placement, the IAS could tell nothing that the GAS's root does not.
        for (u32 index = 0;;) {
            if (has_ias && !find_leaf(false, 0, share, index)) return height == 0;
            if (!visit_placement(index)) return false;
            if (!has_ias) return true;
        }
    }

    DEVICE bool visit_placement(u32 index) {
        walk.enter(index, walk.notes.scene_origin, walk.notes.scene_direction);
        if (__all_sync(ALL_LANES, walk.is_idle())) return true;
        u32 floor = height;
        Beam::Share share;
        if (!set_out(true, walk.nodes.first, walk.ray.origin, local_direction(), share)) return false;
        while (find_leaf(true, floor, share, index)) visit_pair(index);
        return height == floor;
    }

    // The same walk, with both levels in each part of the loop. It takes more steps, but leaves room in the
    // instruction cache for a filter's tests.
    DEVICE bool run_in_one_loop() {
        bool has_ias = walk.tree->placement_count > 1;
        Beam::Share share = {}, in_scene = {};
        u32 floor = 0, index = 0;
        for (bool in_gas = !has_ias;; in_gas = true) {
            Vec3 origin = walk.notes.scene_origin, direction = walk.notes.scene_direction;
            if (in_gas) {
                walk.enter(index, origin, direction);
                origin = walk.ray.origin, direction = local_direction();
                in_scene = share, floor = height;
            }
            bool is_passed_by = in_gas && __all_sync(ALL_LANES, walk.is_idle());
            if (!is_passed_by && !set_out(in_gas, in_gas ? walk.nodes.first : 0, origin, direction, share))
                return false;
            for (;;) {
                if (find_leaf(in_gas, floor, share, index)) {
                    if (!in_gas) break;
                    visit_pair(index);
                } else if (height == floor && in_gas && has_ias) {
                    in_gas = false, floor = 0, share = in_scene;
                } else {
                    return height == floor;
                }
            }
        }
    }

    DEVICE Vec3 local_direction() const {
        const LocalRay& ray = walk.ray;
        return ray.main_axis_swapped({ray.shear_x, ray.shear_y, 1.0f}) * ray.speed;
    }

    DEVICE void visit_pair(u32 index) {
        walk.nodes = Group::none();
        walk.leaves = Group::only(index);
        walk.height = 0;
        walk.visit_pair();
        if (walk.is_paused()) walk.settle();
    }

    // Aims the beam of one tree, and pushes its root.
    DEVICE bool set_out(bool in_gas, u32 root, Vec3 origin, Vec3 direction, Beam::Share& share) {
        __syncwarp();
        if (!beam_of(in_gas).surround(origin, direction, walk.tmin, share)) return false;
        link_at(height) = root;
        entry_at(height++) = 0.0f;
        __syncwarp();
        return true;
    }

    // Descends to the next leaf that a ray may meet. Where it gives up, the stack is left above the floor.
    DEVICE bool find_leaf(bool in_gas, u32 floor, Beam::Share share, u32& leaf) {
        float own_end = walk.tmax * share.pace;
        while (height > floor) {
            u32 link = link_at(height - 1);
            if (!__any_sync(ALL_LANES, entry_at(height - 1) <= own_end)) {
                height--;
            } else if (link & LEAF) {
                height--;
                leaf = link ^ LEAF;
                return true;
            } else if (!open_nodes(in_gas, floor, share.octant, greatest(own_end))) {
                break;
            }
        }
        return false;
    }

    static DEVICE float greatest(float own) {
        if (__any_sync(ALL_LANES, own == infinity())) return infinity();
#pragma unroll
        for (u32 distance = WARP_SIZE / 2; distance > 0; distance /= 2)
            own = fmaxf(own, __shfl_xor_sync(ALL_LANES, own, distance));
        return own;
    }

    // Replaces the nodes on top of the stack, up to four, by those of their children that the beam meets.
    DEVICE bool open_nodes(bool in_gas, u32 floor, u32 octant, float end) {
        u32 lane = threadIdx.x % WARP_SIZE, slot = lane % WIDTH ^ octant;
        int place = height - 1 - lane / WIDTH;
        u32 link = place >= int(floor) ? link_at(place) : LEAF;
        u32 others = __ballot_sync(ALL_LANES, link & LEAF), opening = ~others & (others - 1);
        bool is_met = false, is_too_wide = false;
        float entry;
        if (opening >> lane & 1) {
            Beam beam = beam_of(in_gas);
            const Node* where = (in_gas ? walk.tree->nodes : walk.tree->ias) + link;
            Node node = load(where);
            bool is_inner = node.inner_masks() >> slot & 1;
            u32 mask = is_inner ? node.inner_masks() : node.leaf_masks();
            link = (is_inner ? link + node.child_offset : LEAF | node.first_leaf) + rank(mask, slot);
            is_met = beam.meets(where, node, slot, end, entry) & mask >> slot;
            is_too_wide = is_met & beam.is_too_wide_for(node, entry);
        }
        u32 met = __ballot_sync(ALL_LANES, is_met), top = height - __popc(opening) / WIDTH + __popc(met);
        if (__any_sync(ALL_LANES, is_too_wide | (top > STACK_SIZE))) return false;
        height = top;
        __syncwarp();
        if (is_met) {
            link_at(top - 1 - rank(met, lane)) = link;
            entry_at(top - 1 - rank(met, lane)) = entry;
        }
        __syncwarp();
        return true;
    }
};
