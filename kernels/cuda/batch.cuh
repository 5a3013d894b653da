// Rays on the GPU, and where their fields go. The twin of `src/batch.rs` and `src/field.rs`, which document
// them.
#pragma once
#include "ids.cuh"
#include "source.cuh"
#include "surface.cuh"

// clang-format off
enum Field : u32 {
    HIT, T, U, V, INSTANCE, TRIANGLE, NORMAL, OCCLUDED,
    VISIBLE, STEPS, BODY, NODE, MESH, PRIMITIVE, PRIMITIVE_TRIANGLE, MATERIAL, POLYGON, POSITION, POSITION64, OFFSET, RAY,
    COUNT, TRANSMITTANCE, DISTANCE, SIGNED_DISTANCE, WINDING_NUMBER, IS_INSIDE, SHADING_NORMAL, TEXCOORD, COLOR,
    FIELD_COUNT
};
// clang-format on

template <u32 count> struct Floats {
    float all[count];
};

struct Batch {
    RaySource source;
    // Null for a field that is not wanted.
    void* columns[FIELD_COUNT];
    u64* invalid_rays;
    u64 first_ray;
    u32 ray_count;
    // A bit for each column.
    u32 wanted;
    Ball ball;

    // The ray to trace at this turn. A scan knows its bands.
    DEVICE u32 index_at(u32 turn) const {
        u32 band = source.band.value;
        return band == 0 ? turn : index_in_band(turn, source.band.remainder(turn), band, ray_count);
    }

    DEVICE Ray counted(const Ray& ray) const {
        if (!ray.is_valid() && invalid_rays) atomicAdd(invalid_rays, 1ull);
        return ray;
    }

    template <class Value> DEVICE void store(Field field, u64 place, Value value) const {
        if (columns[field]) static_cast<Value*>(columns[field])[place] = value;
    }

    // A hit that `IS_ON_BODY` of a world has its own normal, body and spot.
    template <class Found> static DEVICE Vec3 normal_of(const Found& found) {
        if constexpr (Found::IS_ON_BODY) {
            return found.normal();
        } else {
            return scene_normal(found.triangle());
        }
    }

    template <class Found> static DEVICE u32 body_of(const Found& found) {
        if constexpr (Found::IS_ON_BODY) {
            return found.id;
        } else {
            return 0;
        }
    }

    // Stores the fields that a plain kernel has. What is not wanted of `found` is not worked out.
    template <class Found> DEVICE Hit resolve_plainly(u64 place, const Found& found) const {
        Hit hit = found.hit();
        store(HIT, place, hit);
        if (wanted == 1 << HIT) return hit;
        store(T, place, hit.t);
        store(U, place, hit.u);
        store(V, place, hit.v);
        store(INSTANCE, place, hit.instance);
        store(TRIANGLE, place, hit.triangle);
        if (columns[NORMAL]) store(NORMAL, place, hit.is_hit() ? normal_of(found) : splat(0.0f));
        return hit;
    }

    // Stores every field of a hit of the ray with this index.
    template <class Found>
    DEVICE void resolve(u64 place, u32 index, const Found& found, const Ids& ids) const {
        Hit hit = resolve_plainly(place, found);
        if (wanted < 1 << BODY) return;
        store(BODY, place, hit.is_hit() ? body_of(found) : NO_ID);
        store(RAY, place, first_ray + index);
        SourceIds own = ids.of(hit.instance, hit.triangle);
        store(NODE, place, own.node);
        store(MESH, place, own.mesh);
        store(PRIMITIVE, place, own.primitive);
        store(PRIMITIVE_TRIANGLE, place, own.primitive_triangle);
        store(MATERIAL, place, own.material);
        if (columns[POLYGON]) store(POLYGON, place, ids.polygon(hit.instance, hit.triangle));
        if (wanted & (1 << POSITION | 1 << POSITION64 | 1 << OFFSET))
            resolve_spot(place, index, found, hit.is_hit());
        if (wanted >= 1 << SHADING_NORMAL) resolve_attributes(place, found, ids.surfaces);
    }

  private:
    template <class Found> DEVICE Spot spot_at(u32 index, const Found& found) const {
        bool is_rounded = !(source.grade & F64) || columns[POSITION];
        if constexpr (Found::IS_ON_BODY) {
            return found.spot(index, is_rounded);
        } else {
            Detail detail;
            float skipped;
            Ray ray = source.ray(index, ball, detail, skipped);
            return spot_of(ray, detail, found.triangle(), is_rounded);
        }
    }

    template <class Found>
    __device__ __noinline__ void resolve_attributes(u64 place, Found found, const Surfaces* surfaces) const {
        Hit hit = found.hit();
        auto [smooth, texcoord, color] =
            hit.is_hit() ? surfaces->attributes(point_of(hit)) : raykiln::Attributes{};
        Vec3 normal = {smooth.x, smooth.y, smooth.z};
        if (hit.is_hit() && max_magnitude(normal) == 0.0f) {
            normal = normal_of(found);
        } else if constexpr (Found::IS_ON_BODY) {
            if (hit.is_hit()) normal = found.normal_to_world(normal);
        }
        store(SHADING_NORMAL, place, normal);
        // An array of these is aligned only as one of floats is.
        store(TEXCOORD, place, Floats<2>{texcoord.x, texcoord.y});
        store(COLOR, place, Floats<4>{color.x, color.y, color.z, color.w});
    }

    // Apart, so that its registers are not taken from the walk.
    template <class Found>
    __device__ __noinline__ void resolve_spot(u64 place, u32 index, Found found, bool is_hit) const {
        Spot spot = is_hit ? spot_at(index, found) : Spot::none();
        store(POSITION, place, rounded(spot.position));
        store(POSITION64, place, spot.position);
        store(OFFSET, place, spot.offset);
    }
};
