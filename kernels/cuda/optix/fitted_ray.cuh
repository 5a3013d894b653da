// Fits one of our rays to what OptiX takes: it allows no negative or infinite t, leaves out both ends of the
// range, and finds t only to within the rounding of the scene's coordinates. So the range is widened by that
// much.
#pragma once
#include "intrinsics.cuh"

struct FittedRay {
    Ray ray;
    // A point at `t` on this ray lies at `(start + t) * scale` on the one that was asked for.
    float start, scale;
    // How far OptiX's t may be off, before the part that grows with it.
    float least_error;

    static DEVICE FittedRay make(const Ray& asked, const Ball& scene) {
        // A power of two loses no bit, and keeps OptiX's products of a huge or tiny direction in range.
        u32 exponent = __float_as_uint(max_magnitude(asked.direction)) & 0x7f800000;
        exponent = min(max(exponent, 0x00800000u), 0x7e800000u);
        float size = __uint_as_float(exponent), scale = __uint_as_float(0x7f000000 - exponent);
        // A step back that is longer than the origin's coordinates would cost their precision.
        float distance = max_magnitude(asked.origin);
        float rounding = (max_magnitude(scene.centre) + scene.radius) * 0x1p-22f;
        float error = distance > 0.0f ? fminf(rounding, distance) : rounding;
        // Up to a power of two, so that round numbers stay round.
        FittedRay fitted = {
            {}, 0.0f, scale, __uint_as_float((__float_as_uint(error) + 0x7fffff) & 0x7f800000)};

        float tmin = asked.tmin * size, tmax = asked.tmax * size;
        Ray ray = {asked.origin, asked.direction * scale, tmin - fitted.error_at(tmin),
                   tmax + fitted.error_at(tmax)};
        if (ray.tmin < 0.0f) {
            // Every step back costs precision, so go no further than the scene does.
            float length = sqrtf(dot(ray.direction, ray.direction));
            float entry = (dot(scene.centre - ray.origin, ray.direction) / length - scene.radius) / length;
            float start = fitted.start = fminf(fmaxf(ray.tmin, entry), 0.0f);
            ray = {ray.origin + ray.direction * start, ray.direction, fmaxf(ray.tmin - start, 0.0f),
                   ray.tmax - start};
        }
        if (ray.tmax > optix::GREATEST_T) ray.tmax = optix::GREATEST_T;
        fitted.ray = ray;
        return fitted;
    }

    DEVICE bool is_empty() const { return !(ray.tmin < ray.tmax); }

    DEVICE float asked_t(float t) const { return (start + t) * scale + 0.0f; }

    // Whether a hit at `t` lies within the asked range, however wrong OptiX is.
    DEVICE bool is_surely_within(float t, const Ray& asked) const {
        float error = error_at(start + t);
        return asked_t(t - error) > asked.tmin && asked_t(t + error) < asked.tmax;
    }

  private:
    DEVICE float error_at(float t) const { return fmaf(fabsf(t), 0x1p-20f, least_error); }
};
