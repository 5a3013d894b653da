// The closest hits of a whole warp by one walk, where a narrow beam holds all its rays.
//
// Each lane tests the beam against one child, so the warp visits four nodes sooner than a lone ray does one.
// Each tests its own ray against the leaves, as its own walk would.
#pragma once
#include "beam.cuh"
#include "walk.cuh"

// `Lane` holds the `notes` of a walk.
template <class Walking, class Lane> class Convoy {
  public:
    // Finishes the walks of a tile of rays, or else returns false. Then they are yet to be started,
    // with `ray`.
    static DEVICE bool trace(Walking& walk, Lane* lanes, Ray& ray) {
        walk.take_up(ray);
        bool is_done = Convoy(walk, lanes).run();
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
        const LocalRay& ray = walk.ray;
        Vec3 direction = ray.main_axis_swapped({ray.shear_x, ray.shear_y, 1.0f}) * ray.speed;
        u32 floor = height;
        Beam::Share share;
        if (!set_out(true, walk.nodes.first, ray.origin, direction, share)) return false;
        while (find_leaf(true, floor, share, index)) {
            walk.nodes = Group::none();
            walk.leaves = Group::only(index);
            walk.height = 0;
            walk.visit_pair();
            if (walk.is_paused()) walk.settle();
        }
        return height == floor;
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
