// One of the arrays that rays are read from. The twin of `DeviceSeries` in `src/source/device.rs`.
#pragma once
#include "dvec3.cuh"

struct Series {
    const char* first;
    u32 stride, is_wide;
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
        return is_wide ? *element<DVec3>(index) : widened(f32_vector(index));
    }

    DEVICE double number(u32 index, float otherwise) const {
        return is_wide ? *element<double>(index) : f32_number(index, otherwise);
    }

    DEVICE i64 id(u32 index, i64 otherwise) const {
        return !first ? otherwise : is_wide ? *element<i64>(index) : *element<int>(index);
    }
};
