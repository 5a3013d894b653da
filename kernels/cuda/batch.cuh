// Rays on the GPU, and where their fields go. The twin of `src/batch.rs` and `src/field.rs`, which document
// them.
#pragma once
#include "source.cuh"

enum Field : u32 { HIT, T, U, V, INSTANCE, TRIANGLE, NORMAL, OCCLUDED, STEPS, FIELD_COUNT };

struct Batch {
    RaySource source;
    // Null for a field that is not wanted.
    void* columns[FIELD_COUNT];
    u64* invalid_rays;
    u32 ray_count;
    // A bit for each column.
    u32 wanted;

    DEVICE Ray counted(const Ray& ray) const {
        if (!ray.is_valid() && invalid_rays) atomicAdd(invalid_rays, 1ull);
        return ray;
    }

    template <class Value> DEVICE void store(Field field, u32 index, Value value) const {
        if (columns[field]) static_cast<Value*>(columns[field])[index] = value;
    }

    // Stores the fields of a closest hit. What is not wanted of `found` is not worked out.
    template <class Found> DEVICE void resolve(u32 index, const Found& found) const {
        Hit hit = found.hit();
        store(HIT, index, hit);
        if (wanted == 1 << HIT) return;
        store(T, index, hit.t);
        store(U, index, hit.u);
        store(V, index, hit.v);
        store(INSTANCE, index, hit.instance);
        store(TRIANGLE, index, hit.triangle);
        if (columns[NORMAL]) store(NORMAL, index, found.normal());
    }
};
