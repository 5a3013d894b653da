// Where a batch's rays come from. The twin of `DeviceSource` in `src/source/device.rs`, which documents it.
#pragma once
#include "layout.cuh"
#include "lens.cuh"

enum class Form : u32 { Rays, Rays64, Arrays, Camera, Ambient };

constexpr double FAR = 8.0;

// Returns the t that the ray skips. `src/source/approach.rs` explains it.
DEVICE float approach(const Ball& scene, Ray64& ray, Grade grade) {
    double along = dot(widened(scene.centre) - ray.origin, ray.direction), radius = scene.radius;
    double squared_length = dot(ray.direction, ray.direction), far = FAR * radius;
    if (!(radius > 0.0 && along * fabs(along) > far * far * squared_length)) return 0.0f;
    float skipped =
              nextafterf(float((along - 2.0 * radius * sqrt(squared_length)) / squared_length), -infinity()),
          tmin = ray.tmin, tmax = ray.tmax;
    if (!(tmin <= tmax && skipped > 0.0f && skipped < tmax)) return 0.0f;
    ray.origin = ray.origin + ray.direction * double(skipped);
    if (grade & TO_SURFACE) {
        ray.direction = ray.direction * (1.0 - skipped);
        return 0.0f;
    }
    auto limit = [&](float end, float way) { return (double(end) + nextafterf(end, way)) * 0.5 - skipped; };
    ray.tmin = fmax(limit(tmin, -infinity()), 0.0);
    ray.tmax = limit(tmax, infinity());
    return skipped;
}

struct Series {
    const char* first;
    u32 stride, is_f64;
    u32 repeat, phase, period, start;

    template <class Number> DEVICE const Number* element(u32 index) const {
        if (repeat != 1) index = (phase + index) / repeat;
        index += start;
        if (index >= period) index %= period;
        return reinterpret_cast<const Number*>(first + u64(index) * stride);
    }

    DEVICE Vec3 f32_vector(u32 index) const {
        const float* parts = element<float>(index);
        return {__ldg(parts), __ldg(parts + 1), __ldg(parts + 2)};
    }

    DEVICE float f32_number(u32 index, float otherwise) const {
        return first ? __ldg(element<float>(index)) : otherwise;
    }

    DEVICE DVec3 vector(u32 index) const {
        return is_f64 ? *element<DVec3>(index) : widened(f32_vector(index));
    }

    DEVICE double number(u32 index, float otherwise) const {
        return is_f64 ? *element<double>(index) : f32_number(index, otherwise);
    }
};

struct RaySource {
    Series origins, directions, tmins, tmaxs;
    Form form;
    Grade grade;
    float tmin, tmax;
    u32 first_pixel, unused;
    Lens lens;

    // Of the form `Rays`, or `Arrays` in f32.
    DEVICE Ray stored_ray(u32 index) const {
        if (form == Form::Rays) return load(reinterpret_cast<const Ray*>(origins.first) + index);
        return {origins.f32_vector(index), directions.f32_vector(index), tmins.f32_number(index, tmin),
                tmaxs.f32_number(index, tmax)};
    }

    // Of any source that is in f32.
    DEVICE Ray f32_ray(u32 index) const {
        if (form == Form::Camera) return lens.camera_ray(first_pixel + index);
        if (form != Form::Ambient) return stored_ray(index);
        Ray64 ray = ambient_ray(index);
        return {rounded(ray.origin), rounded(ray.direction), 0.0f, tmax};
    }

    DEVICE Ray ray(u32 index, const Ball& scene, Detail& detail, float& skipped) const {
        Ray64 whole = wide_ray(index);
        skipped = grade == F32 ? 0.0f : approach(scene, whole, grade);
        Ray ray = {rounded(whole.origin), rounded(whole.direction), float(whole.tmin), float(whole.tmax)};
        detail = {rounded(whole.origin - widened(ray.origin)),
                  rounded(whole.direction - widened(ray.direction)), grade};
        if (grade == F32) detail = Detail::none();
        return ray;
    }

  private:
    DEVICE Ray64 ambient_ray(u32 index) const {
        u32 ordinal = origins.phase + index;
        return ::ambient_ray(first_pixel + ordinal / origins.repeat, *origins.element<SeenSurface>(index),
                             ordinal % origins.repeat, tmax);
    }

    DEVICE Ray64 wide_ray(u32 index) const {
        if (form == Form::Rays64) return load(reinterpret_cast<const Ray64*>(origins.first) + index);
        if (form == Form::Ambient) return ambient_ray(index);
        if (form == Form::Arrays) {
            DVec3 origin = origins.vector(index), direction = directions.vector(index);
            if (grade & TO_SURFACE) return segment(origin, direction);
            return {origin, direction, tmins.number(index, tmin), tmaxs.number(index, tmax)};
        }
        Ray ray = form == Form::Camera ? lens.camera_ray(first_pixel + index)
                                       : load(reinterpret_cast<const Ray*>(origins.first) + index);
        DVec3 origin = form == Form::Camera ? lens.anchor + widened(ray.origin) : widened(ray.origin);
        return {origin, widened(ray.direction), ray.tmin, ray.tmax};
    }

    static DEVICE Ray64 segment(DVec3 from, DVec3 to) {
        Vec3 way = rounded(to - from);
        if (way.x == 0.0f && way.y == 0.0f && way.z == 0.0f) return {from, {1.0, 0.0, 0.0}, 0.0, 0.0};
        return {from, to - from, 0.0, 1.0};
    }
};

static_assert(sizeof(RaySource) == 256, "as in source/device.rs");
