// One ray's way through both levels of the BVH, a step at a time, so that a warp can swap finished rays for
// new ones between steps (Aila and Laine 2009; Ylitie, Karras and Laine 2017).
#pragma once
#include "box_test.cuh"
#include "collectors.cuh"
#include "exact_test.cuh"
#include "piercing.cuh"
#include "sieve.cuh"
#include "walk_state.cuh"

// The tree is a `Bvh`, a `SolidBvh` or a `SiftedBvh`.
template <class Tree, class Notes> class Walk : WalkState {
    using Collector = typename Notes::Collector;
    template <class, class, class> friend class Convoy;

  public:
    using WalkState::steps;

    // It is finished until it is started.
    DEVICE Walk(const Tree& bvh, WalkMemory<Collector>& memory, Notes& notes)
        : tree(&bvh), memory(memory), notes(notes) {
        stop();
    }

    // An invalid ray is finished at once.
    DEVICE void start(const Ray& query) {
        take_up(query);
        if (!query.is_valid() || tree->placement_count == 0) return;
        if (tmin < 0.0f) tmin = fmaxf(tmin, -longest_way_back(query));
        if (tmin > tmax) return;

        // With one placement, the IAS could tell nothing that the GAS's root does not.
        if (tree->placement_count == 1) return enter(0, query.origin, query.direction);
        ray = LocalRay::make(query.origin, query.direction);
        ray.bearing |= LocalRay::IN_IAS;
        notes.scene_slope = ray.slope;
        notes.scene_speed = ray.speed;
        notes.scene_bearing = ray.bearing;
        nodes = Group::only(0);
    }

    // Of a finished walk: the tree of its next start.
    DEVICE void aim(const Tree& bvh) { tree = &bvh; }

    // Of a finished walk. It tells the compiler that nothing need be saved across the calls before.
    DEVICE void forget() { static_cast<WalkState&>(*this) = {}; }

    DEVICE bool is_finished() const { return is_idle() && height == 0; }
    // It waits for `settle`.
    DEVICE bool is_paused() const { return height < 0; }
    DEVICE bool is_under_way() const { return !is_idle() || height > 0; }

    // A ray meets about two nodes for each leaf, so with this rhythm most lanes of a warp take part in each
    // visit.
    template <u32 unrolled = 2> DEVICE void step() {
#pragma unroll unrolled
        for (u32 round = 0; round < 2; round++) {
            if (leaves.is_empty() && !nodes.is_empty()) visit_node();
            if (round == 1 && !leaves.is_empty() && !is_in_ias()) visit_pair();
            if (is_idle() && height > 0) resume();
        }
        if (!leaves.is_empty() && is_in_ias()) visit_placement();
    }

    // Ends a pause, by the exact test. That takes every register, so it gets a copy of the walk in memory,
    // which keeps the spills out of the steps.
    DEVICE void settle() {
        Walk aside = *this;
        aside.test_exactly();
        static_cast<WalkState&>(*this) = aside;
    }

    // For a walk that is alone, whose notes are in registers too. They stay there only if the exact test gets
    // copies.
    DEVICE void finish() {
        while (!is_finished()) {
            while (is_under_way()) step();
            if (!is_paused()) continue;
            Notes own_notes = notes;
            Tree own_tree = *tree;
            Walk aside(own_tree, memory, own_notes);
            static_cast<WalkState&>(aside) = *this;
            aside.test_exactly();
            notes = own_notes;
            static_cast<WalkState&>(*this) = aside;
        }
    }

    DEVICE const typename Collector::List& list() const { return memory; }

    // Of a walk that collects the nearest hit.
    DEVICE FoundIn nearest() const { return {*tree, notes.collector.found(tmax)}; }

  private:
    const Tree* tree;
    WalkMemory<Collector>& memory;
    Notes& notes;

    DEVICE bool is_idle() const { return Group{0, nodes.bits | leaves.bits}.is_empty(); }
    DEVICE bool is_f32() const { return notes.detail().grade == F32; }
    DEVICE bool is_in_ias() const { return ray.bearing & LocalRay::IN_IAS; }

    DEVICE void take_up(const Ray& query) {
        // Adding zero turns -0 into 0.
        tmin = query.tmin + 0.0f;
        tmax = query.tmax + 0.0f;
        notes.scene_origin = query.origin;
        notes.scene_direction = query.direction;
        notes.collector.clear();
        steps = 0;
        stop();
    }

    DEVICE void stop() {
        nodes = leaves = Group::none();
        height = 0;
    }

    // More than the -t of any hit. It keeps the box test sharp where tmin is hugely negative.
    DEVICE float longest_way_back(const Ray& query) const {
        Node root = load(tree->ias);
        float scene = fmaxf(fmaxf(root.span(0), root.span(1)), root.span(2)) * 0x1p-8f;
        float distance = max_magnitude(root.origin - query.origin) + scene;
        return 2.0f * distance / max_magnitude(query.direction);
    }

    DEVICE void visit_node() {
        steps++;
        u32 index = Collector::IS_ORDERED ? nodes.take_nearest(ray.bearing) : nodes.take_any();
        if (!nodes.is_empty()) memory.stack[height++] = nodes;

        Node node = load((is_in_ias() ? tree->ias : tree->nodes) + index);
        u32 hits = boxes_hit(node, ray, tmin, tmax);
        nodes = Group::of(index + node.child_offset, node.inner_masks(), hits);
        leaves = Group::of(node.first_leaf, node.leaf_masks(), hits);
    }

    DEVICE void visit_placement() {
        u32 index = leaves.take_nearest(ray.bearing);
        if (!nodes.is_empty()) memory.stack[height++] = nodes;
        memory.stack[height++] = {leaves.first, leaves.bits | Group::BORDER};
        enter(index, ray.origin, notes.scene_direction);
    }

    DEVICE void enter(u32 index, Vec3 origin, Vec3 direction) {
        steps++;
        Placement placement = load(tree->placements + index);
        u32 rule = rule_of(*tree, tree->instance(placement.instance));
        Vec3 offset = origin - placement.translation;
        if (!is_f32()) {
            offset = offset + (notes.detail().origin - remainder_of(tree->remainders, index));
        } else if (tree->remainders) {
            offset = offset - remainder_of(tree->remainders, index);
        }
        ray = LocalRay::make(placement.vector_to_object(offset), placement.vector_to_object(direction));
        if (rule & SIFT_GAS) ray.bearing |= LocalRay::SIFTED;
        notes.placement = index;
        notes.first_pair = placement.first_pair;
        notes.first_vertex = placement.first_vertex;
        notes.instance = placement.instance;
        u32 is_met = ray.is_usable() && !(rule & SKIP_GAS), is_pair = placement.root / LEAF;
        nodes = {placement.root, is_met & ~is_pair};
        leaves = {placement.root ^ LEAF, is_met & is_pair};
    }

    DEVICE void visit_pair() {
        steps++;
        u32 index = notes.first_pair + leaves.take_any(), unsure = 0;
        auto is_near = [&](const ProjectedPair& projected, u32 side, bool exists, u32 member) {
            if (!Collector::COUNTS_ONCE)
                return bool(exists & !is_far_outside(side ? projected.second : projected.first));
            Face face = exists ? projected.pierced_face(ray, side, projected.edge_error()) : Face::None;
            if (face == Face::Unsure) unsure |= MAY_PIERCE << side;
            return (face == Face::Back || face == Face::Front) && is_kept(member, 2 * index + side, face);
        };
        u32 doubts = test_pair(index, is_near);
        if ((doubts | unsure) != 0) pause(index, doubts | unsure);
    }

    // Offers what f32 can tell of the triangles that the ray is near, and returns the doubts that are left.
    template <class IsNear> DEVICE u32 test_pair(u32 index, IsNear is_near) {
        u32 first_vertex = notes.first_vertex;
        Pair pair = load(tree->pairs + index);
        auto vertex = [&](u32 own) { return load(tree->vertices + (first_vertex + own)); };
        Vertex a = vertex(pair.a);
        Vec3 corners[4] = {a.position, vertex(pair.b).position, vertex(pair.c).position,
                           vertex(pair.d).position};
        ProjectedPair projected = ProjectedPair::make(ray, corners);
        bool near_first = is_near(projected, 0, true, a.member),
             near_second = is_near(projected, 1, pair.c != pair.d, a.member);
        auto is_wanted = [&](u32 side, Face face) {
            return Collector::COUNTS_ONCE || is_kept(a.member, 2 * index + side, face);
        };
        Grade grade = notes.detail().grade;
        u32 underfoot = 0;
        auto found = [&](u32 side, Crossing crossing) {
            u32 leaf = 2 * index + side;
            if (grade & FROM_SURFACE && crossing.t >= tmin &&
                !is_clear_of(notes.scene_origin, notes.detail().ends_in_world[0], triangle_at(leaf))) {
                underfoot |= (IN_DOUBT | INSIDE) << side;
            } else {
                offer(crossing, a.member, leaf);
            }
        };
        // Registers cannot be spared for what so few need.
        auto blurred = [&](u32 side, Crossing crossing, float leeway) {
            Group* aside = memory.stack + height + 2 * side;
            aside[0] = {__float_as_uint(crossing.t), __float_as_uint(leeway)};
            aside[1] = {__float_as_uint(crossing.second_weight), __float_as_uint(crossing.third_weight)};
        };
        // As `Collector::behind` on the CPU.
        float behind = !Collector::COUNTS_ONCE ? tmin : tmin < 0.0f ? -infinity() : 0.0f;
        u32 doubts =
            projected.judge(ray, near_first, near_second, !(grade & F64), behind, is_wanted, found, blurred);
        if ((doubts | underfoot) == 0) return 0;
#pragma unroll 1
        for (u32 inside = grade & ~MOVED ? 0 : doubts / INSIDE; inside != 0; inside &= inside - 1) {
            u32 side = inside == 2;
            if (sharpen(memory.stack + height + 2 * side, a.member, 2 * index + side))
                doubts ^= (IN_DOUBT | INSIDE) << side;
        }
        return doubts | underfoot;
    }

    DEVICE PlacedTriangle triangle_at(u32 leaf) const {
        return placed_triangle(*tree, notes.placement, leaf);
    }

    DEVICE u32 instance_of(u32 member) const { return tree->instance(notes.instance + member); }

    DEVICE bool is_kept(u32 member, u32 leaf, Face face) const {
        return !(ray.bearing & LocalRay::SIFTED) || keeps(*tree, instance_of(member), leaf, face);
    }

    // Offers a crossing that was set aside with the t of its plane, unless that leaves a doubt.
    DEVICE bool sharpen(const Group* aside, u32 member, u32 leaf) {
        float rough = __uint_as_float(aside[0].first), leeway = __uint_as_float(aside[0].bits);
        DVec3 origin = widened(notes.scene_origin), direction = widened(notes.scene_direction);
        if (!is_f32()) {
            origin = origin + widened(notes.detail().origin);
            direction = direction + widened(notes.detail().direction);
        }
        float t = plane_t(origin, direction, triangle_at(leaf));
        bool is_sharp =
            (ray.reach(fabsf(t - rough)) <= leeway) & (ray.reach(fabsf(t)) > NEAR_ORIGIN * leeway);
        if (is_sharp)
            offer({t, __uint_as_float(aside[1].first), __uint_as_float(aside[1].bits)}, member, leaf);
        return is_sharp;
    }

    DEVICE void pause(u32 pair, u32 doubts) {
        memory.stack[height] = nodes;
        memory.stack[height + 1] = leaves;
        memory.stack[height + 2] = {pair, doubts};
        height = ~height;
        nodes = leaves = Group::none();
    }

    __device__ __noinline__ void test_exactly() {
        height = ~height;
        nodes = memory.stack[height];
        leaves = memory.stack[height + 1];
        auto [pair, doubts] = memory.stack[height + 2];
        u32 member = tree->vertices[notes.first_vertex + tree->pairs[pair].a].member;
        if (Collector::COUNTS_ONCE && doubts >= MAY_PIERCE) {
            u32 sides = pierced_sides(pair, member, doubts / MAY_PIERCE);
            // Then as if f32 had been sure, so that a hit has the t that it has as the closest.
            doubts |= test_pair(
                pair, [&](const ProjectedPair&, u32 side, bool, u32) { return bool(sides >> side & 1); });
        }
#pragma unroll 1
        for (u32 side = 0; side < 2; side++) {
            if (!(doubts >> side & IN_DOUBT)) continue;
            Ray whole = {notes.scene_origin, notes.scene_direction, tmin, tmax};
            u32 leaf = 2 * pair + side;
            PlacedTriangle triangle = triangle_at(leaf);
            bool was_inside = doubts >> side & INSIDE;
            if (Collector::COUNTS_ONCE) {
                offer(pierced_crossing(whole, notes.detail(), triangle), member, leaf);
            } else if (was_inside || is_kept(member, leaf, face_towards(whole.direction, triangle))) {
                offer(exact_crossing(whole, notes.detail(), triangle, was_inside), member, leaf);
            }
        }
    }

    // Those of a pair's `sides` that the ray passes through, by a face that is kept.
    DEVICE u32 pierced_sides(u32 pair, u32 member, u32 sides) const {
#pragma unroll 1
        for (u32 side = 0; side < 2; side++) {
            if (!(sides >> side & 1)) continue;
            Face face = pierced_face(ray.origin, notes.scene_direction, triangle_at(2 * pair + side));
            if (face == Face::None || !is_kept(member, 2 * pair + side, face)) sides ^= 1 << side;
        }
        return sides;
    }

    DEVICE void offer(Crossing crossing, u32 member, u32 leaf) {
        if (!(crossing.t >= tmin && crossing.t <= tmax && fabsf(crossing.t) < infinity())) return;
        Found found = {crossing, instance_of(member), notes.placement, leaf};
        if (ray.bearing & LocalRay::SIFTED && !is_solid(*tree, found)) return;
        if (notes.collector.offer(*tree, memory, found, tmax)) stop();
    }

    // Takes up the work that was last set aside, leaving the GAS if none of it is left.
    DEVICE void resume() {
        nodes = memory.stack[--height];
        if (!(nodes.bits & Group::BORDER)) return;
        ray.origin = notes.scene_origin;
        ray.slope = notes.scene_slope;
        ray.speed = notes.scene_speed;
        ray.bearing = notes.scene_bearing;
        leaves = {nodes.first, nodes.bits ^ Group::BORDER};
        nodes = leaves.is_empty() && height > 0 ? memory.stack[--height] : Group::none();
    }
};
