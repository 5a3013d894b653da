// Brings a ray up to the scene before it is rounded. The twin of `src/source/approach.rs`, which explains it.
#pragma once
#include "ray.cuh"

constexpr double FAR = 8.0;

// Returns the t that the ray skips.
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

DEVICE Ray admit(const Ball& scene, Ray64 whole, Grade grade, Detail& detail, float& skipped) {
    skipped = grade == F32 ? 0.0f : approach(scene, whole, grade);
    Ray ray = rounded(whole);
    detail = {rounded(whole.origin - widened(ray.origin)),
              rounded(whole.direction - widened(ray.direction)),
              grade,
              {}};
    if (grade == F32) detail = Detail::none();
    return ray;
}
