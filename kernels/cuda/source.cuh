// Where a batch's rays come from. The twin of `DeviceSource` in `src/source/device.rs`, which documents it.
#pragma once
#include "ambient.cuh"
#include "approach.cuh"
#include "layout.cuh"
#include "poses.cuh"

enum class Form : u32 { Rays, Rays64, Arrays, Posed, Ambient };

// A band is four rows of a picture. Its rays take their turns by columns, so that a warp has a tile of 8
// by 4.
DEVICE u32 index_in_band(u32 turn, u32 within, u32 band, u32 count) {
    u32 first = turn - within;
    return count - first < band ? turn : first + within % 4 * (band / 4) + within / 4;
}

struct RaySource {
    Series origins, directions, tmins, tmaxs, poses, environments, ignored_bodies;
    Form form;
    Grade grade;
    float tmin, tmax;
    u32 first_pixel;
    PoseForm pose_form;
    Divisor band;
    u32 unused;

    DEVICE bool is_stored_in_f32() const {
        return form < Form::Posed && grade == F32 &&
               !(origins.is_wide | directions.is_wide | tmins.is_wide | tmaxs.is_wide);
    }

    // Of the form `Rays`, or `Arrays` in f32.
    DEVICE Ray stored_ray(u32 index) const {
        if (form == Form::Rays) return load(reinterpret_cast<const Ray*>(origins.first) + index);
        return {origins.f32_vector(index), directions.f32_vector(index), tmins.f32_number(index, tmin),
                tmaxs.f32_number(index, tmax)};
    }

    // Of any source that is in f32.
    DEVICE Ray f32_ray(u32 index) const {
        return form < Form::Posed ? stored_ray(index) : rounded(made_ray(index));
    }

    // Of any source.
    DEVICE Ray rounded_ray(u32 index) const {
        return is_stored_in_f32() ? stored_ray(index) : rounded(wide_ray(index));
    }

    DEVICE Ray ray(u32 index, const Ball& scene, Detail& detail, float& skipped) const {
        return admit(scene, wide_ray(index), grade, detail, skipped);
    }

    DEVICE Ray64 wide_ray(u32 index) const {
        if (form >= Form::Posed) return made_ray(index);
        if (form == Form::Rays) return widened(load(reinterpret_cast<const Ray*>(origins.first) + index));
        if (form == Form::Rays64) return load(reinterpret_cast<const Ray64*>(origins.first) + index);
        DVec3 origin = origins.vector(index), direction = directions.vector(index);
        if (grade & TO_SURFACE) return segment(origin, direction);
        return {origin, direction, tmins.number(index, tmin), tmaxs.number(index, tmax)};
    }

    // False where the point, or its greatest distance, is not valid.
    DEVICE bool point(u32 index, DVec3& place, float& reach) const {
        bool is_bare = form == Form::Arrays && !directions.first;
        Ray64 own =
            is_bare ? Ray64{origins.vector(index), {}, 0.0, tmaxs.number(index, tmax)} : wide_ray(index);
        place = own.origin + own.direction;
        reach = own.tmax;
        return dot(rounded(place), splat(0.0f)) == 0.0f && own.tmax >= 0.0;
    }

  private:
    DEVICE Ray64 made_ray(u32 index) const {
        if (form == Form::Ambient) {
            u32 ordinal = origins.phase + index;
            return ambient_ray(first_pixel + origins.repeat.quotient(ordinal),
                               *origins.element<SeenSurface>(index), origins.repeat.remainder(ordinal), tmax);
        }
        Pose pose = pose_at(poses, pose_form, index);
        return {pose.point(origins.first ? origins.vector(index) : DVec3{}),
                pose.vector(directions.vector(index)), tmins.number(index, tmin), tmaxs.number(index, tmax)};
    }

    static DEVICE Ray64 segment(DVec3 from, DVec3 to) {
        Vec3 way = rounded(to - from);
        if (way.x == 0.0f && way.y == 0.0f && way.z == 0.0f) return {from, {1.0, 0.0, 0.0}, 0.0, 0.0};
        return {from, to - from, 0.0, 1.0};
    }
};

static_assert(sizeof(RaySource) == 376, "as in source/device.rs");
