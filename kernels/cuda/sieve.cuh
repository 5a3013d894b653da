// A filter, as a walk reads it. The twin of `src/sieve.rs`, which documents it.
#pragma once
#include "collectors.cuh"
#include "ids.cuh"

enum Rule : u32 {
    SKIP_BACK = 1,
    SKIP_FRONT = 2,
    BY_PRIMITIVE = 4,
    SIFT_GAS = 8,
    SKIP_GAS = 16,
    BY_POINT = 32
};

struct Rules {
    float min_alpha;
    // Of what it keeps, once they are wanted.
    const Family* windings;

    // For each instance, and then for each primitive.
    DEVICE u32 operator[](u32 index) const { return __ldg(reinterpret_cast<const u8*>(this + 1) + index); }
};

struct Sieve {
    // Null where everything is kept.
    const Rules* rules;
    Ids ids;

    DEVICE const Family* windings() const { return rules ? rules->windings : ids.own_tables().windings; }
};

struct SiftedBvh : Bvh {
    Sieve sieve;
};

// One of which no rule is by point.
struct SolidBvh : SiftedBvh {};

DEVICE u32 rule_of(const SiftedBvh& tree, u32 instance) {
    const auto& [rules, ids] = tree.sieve;
    return rules && instance < ids.instance_count ? (*rules)[instance] : 0;
}

DEVICE u32 rule_of(const SiftedBvh& tree, u32 instance, u32 leaf) {
    const auto& [rules, ids] = tree.sieve;
    u32 rule = rule_of(tree, instance);
    if (!(rule & BY_PRIMITIVE)) return rule;
    return (*rules)[ids.instance_count + ids.primitive_at(instance, tree.tags[leaf].triangle())];
}

DEVICE bool keeps(const SiftedBvh& tree, u32 instance, u32 leaf, Face face) {
    return !(rule_of(tree, instance, leaf) & (face == Face::Front ? SKIP_FRONT : SKIP_BACK));
}

DEVICE float opacity_of(const SiftedBvh& tree, const Found& found) {
    Hit hit = found.hit(tree);
    return opacity_at(tree.sieve.ids.surfaces, hit.instance, hit.triangle, hit.u, hit.v);
}

// Of a hit on a face that it keeps.
DEVICE bool is_solid(const SiftedBvh& tree, const Found& found) {
    return !(rule_of(tree, found.instance) & BY_POINT) ||
           opacity_of(tree, found) >= tree.sieve.rules->min_alpha;
}

// For points, which take a triangle as a whole: the faces that are skipped all over it.
DEVICE u32 skipped_faces(const SiftedBvh& tree, u32 instance, u32 leaf) {
    u32 rule = rule_of(tree, instance, leaf);
    Found corner = {{}, instance, 0, leaf};
    bool is_clear = rule & BY_POINT && tree.sieve.ids.surfaces->is_uniform(point_of(corner.hit(tree))) &&
                    !is_solid(tree, corner);
    return (is_clear ? ~0u : rule) & (SKIP_BACK | SKIP_FRONT);
}

// With these, a walk has no code for what its tree lacks.
DEVICE u32 rule_of(const Bvh&, u32) { return 0; }
DEVICE bool keeps(const Bvh&, u32, u32, Face) { return true; }
DEVICE bool is_solid(const Bvh&, const Found&) { return true; }
DEVICE bool is_solid(const SolidBvh&, const Found&) { return true; }
