// A filter, as a walk reads it. The twin of `src/sieve.rs`, which documents it.
#pragma once
#include "ids.cuh"
#include "triangle_test.cuh"

enum Rule : u32 { SKIP_BACK = 1, SKIP_FRONT = 2, BY_PRIMITIVE = 4, SIFT_GAS = 8, SKIP_GAS = 16 };

struct Sieve {
    // Null where everything is kept.
    const u8* rules;
    Ids ids;
};

struct SiftedBvh : Bvh {
    Sieve sieve;
};

DEVICE u32 rule_of(const SiftedBvh& tree, u32 instance) {
    const auto& [rules, ids] = tree.sieve;
    return rules && instance < ids.instance_count ? __ldg(rules + instance) : 0;
}

DEVICE bool keeps(const SiftedBvh& tree, u32 instance, u32 leaf, Face face) {
    const auto& [rules, ids] = tree.sieve;
    u32 rule = rule_of(tree, instance);
    if (rule & BY_PRIMITIVE)
        rule = rules[ids.instance_count + ids.primitive_at(instance, tree.tags[leaf].triangle())];
    return !(rule & (face == Face::Front ? SKIP_FRONT : SKIP_BACK));
}

// With these, a walk through a bare tree has no code for filters.
DEVICE u32 rule_of(const Bvh&, u32) { return 0; }
DEVICE bool keeps(const Bvh&, u32, u32, Face) { return true; }
