// Arrays in host or in GPU memory, so that one test serves both. They last until the process ends.
#pragma once

#include "expect.h"

#include <dlfcn.h>

static int is_on_gpu;

// Calls the CUDA driver, which is found at run time.
#define CUDA(name, parameters, ...)                                                                          \
    do {                                                                                                     \
        int(*function) parameters;                                                                           \
        *(void**)&function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);                                  \
        EXPECT(function && !function(__VA_ARGS__));                                                          \
    } while (0)

// In the first GPU's primary context, which a tracer takes by default.
static void use_gpu_memory(void) {
    int device = 0;
    void* context = NULL;
    CUDA("cuInit", (unsigned), 0);
    CUDA("cuDeviceGet", (int*, int), &device, 0);
    CUDA("cuDevicePrimaryCtxRetain", (void**, int), &context, device);
    CUDA("cuCtxSetCurrent", (void*), context);
    is_on_gpu = 1;
}

static void* allocate_on_host(size_t bytes) {
    static void* all[256];
    static size_t count;
    EXPECT(count < sizeof all / sizeof *all);
    return all[count++] = malloc(bytes);
}

static void* placed(const void* data, size_t bytes) {
    if (!is_on_gpu) return memcpy(allocate_on_host(bytes), data, bytes);
    void* array = NULL;
    CUDA("cuMemAlloc_v2", (void**, size_t), &array, bytes);
    CUDA("cuMemcpyHtoD_v2", (void*, const void*, size_t), array, data, bytes);
    return array;
}

// Each of its bytes is 7, which no answer has.
static void* blank(size_t bytes) { return placed(memset(allocate_on_host(bytes), 7, bytes), bytes); }

// Once the default stream has done its work.
static void* fetched(const void* array, size_t bytes) {
    void* copy = allocate_on_host(bytes);
    if (!is_on_gpu) return memcpy(copy, array, bytes);
    CUDA("cuMemcpyDtoH_v2", (void*, const void*, size_t), copy, array, bytes);
    return copy;
}

static RaykilnStatus trace(const RaykilnTracer* tracer, RaykilnQuery query) {
    query.size = sizeof query;
    return is_on_gpu ? raykiln_trace_device(tracer, &query, NULL) : raykiln_trace(tracer, &query);
}

static int floats_are_near(const float* found, const float* expected, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(float); i++) {
        if (found[i] != expected[i] && !is_near(found[i], expected[i])) return 0;
    }
    return 1;
}

#define SIZE(type, ...) sizeof((type[]){__VA_ARGS__})
#define PLACED(type, ...) placed((type[]){__VA_ARGS__}, SIZE(type, __VA_ARGS__))
#define HOLDS(array, type, ...)                                                                              \
    EXPECT(!memcmp(fetched(array, SIZE(type, __VA_ARGS__)), (type[]){__VA_ARGS__}, SIZE(type, __VA_ARGS__)))
#define HOLDS_NEARLY(array, ...)                                                                             \
    EXPECT(floats_are_near(fetched(array, SIZE(float, __VA_ARGS__)), (float[]){__VA_ARGS__},                 \
                           SIZE(float, __VA_ARGS__)))
