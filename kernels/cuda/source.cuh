// Where a batch's rays come from. The twin of `DeviceRays` in `src/source.rs`, which documents it.
#pragma once
#include "layout.cuh"
#include "lens.cuh"

enum class Form : u32 { Rays, Rays64, Fan, Camera, Ambient };

struct alignas(16) SeenSurface {
    Vec3 normal;
    float t;
};

struct RaySource {
    const void* items;
    const Vec3* directions;
    Form form;
    Grade grade;
    u32 rays_each, first_item, first_ray;
    float tmin, tmax;
    u32 unused;
    Lens lens;

    // Of the form `Rays`.
    DEVICE Ray stored_ray(u32 index) const { return load(static_cast<const Ray*>(items) + index); }

    // Of a form that is made in f32. A lens's anchor is left out.
    DEVICE Ray f32_ray(u32 index) const {
        if (form == Form::Rays) return stored_ray(index);
        if (form == Form::Camera) return lens.camera_ray(first_item + index);
        auto [item, sample] = place_of(index);
        SeenSurface seen = load(static_cast<const SeenSurface*>(items) + item);
        return lens.ambient_ray(first_item + item, seen.t, seen.normal, sample, tmax);
    }

    DEVICE Ray ray(u32 index, Detail& detail) const {
        if (form == Form::Rays64) return split(load(static_cast<const Ray64*>(items) + index), detail);
        if (form == Form::Fan) {
            auto [eye, direction] = place_of(index);
            return split({static_cast<const DVec3*>(items)[eye], widened(directions[direction]), tmin, tmax},
                         detail);
        }
        Ray near = f32_ray(index);
        detail = Detail::none();
        if (grade == Grade::F32) return near;
        return split({lens.anchor + widened(near.origin), widened(near.direction), near.tmin, near.tmax},
                     detail);
    }

  private:
    // A ray's item, and its number among that item's rays.
    DEVICE uint2 place_of(u32 index) const {
        return {(first_ray + index) / rays_each, (first_ray + index) % rays_each};
    }

    DEVICE Ray split(const Ray64& whole, Detail& detail) const {
        Ray ray = {rounded(whole.origin), rounded(whole.direction), float(whole.tmin), float(whole.tmax)};
        detail = {rounded(whole.origin - widened(ray.origin)),
                  rounded(whole.direction - widened(ray.direction)), grade};
        return ray;
    }
};

static_assert(sizeof(RaySource) == 152, "as in source.rs");
