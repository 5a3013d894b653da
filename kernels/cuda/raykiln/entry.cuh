// How a launch reaches a program, and how the baker learns of its parameters.
//
// A bundle keeps a program's PTX, which the loader joins with the back end's. So the constant and the
// functions declared here must keep their form for good. `src/program.rs` holds the constant's twin.
#pragma once

namespace raykiln::detail {

struct Launch {
    // The part of the whole launch that runs now.
    Index first, extent;
    Index dimensions;
    unsigned long long back_end[23];
    alignas(16) char arguments[2048];
};

static_assert(sizeof(Launch) == 2304 && sizeof(Ray) == 32 && sizeof(Hit) == 20 && sizeof(SurfaceHit) == 32);
static_assert(sizeof(Triangle) == 36 && sizeof(GltfIds) == 20 && sizeof(Surface) == 28);
static_assert(sizeof(HitAttributes) == 48 && sizeof(ClosestPoint) == 48);

// The most hits that `raykiln_tree_next_hits` gives.
constexpr unsigned ROUND = 8;

// Those hits. Where the last is no miss, the next round goes on from there.
struct Round {
    SurfaceHit hits[ROUND];
    // The last one's, in its body's own space.
    float own_t;
};

} // namespace raykiln::detail

extern "C" {
__constant__ raykiln::detail::Launch raykiln_launch;
// These are compiled apart, so that no option of a program's changes how they round.
__device__ uint3 raykiln_thread();
__device__ raykiln::SurfaceHit raykiln_closest_hit(raykiln::Ray);
__device__ unsigned raykiln_occluded(raykiln::Ray);
__device__ float3 raykiln_normal(raykiln::SurfaceHit);
__device__ raykiln::Triangle raykiln_vertices(raykiln::SurfaceHit);
__device__ raykiln::GltfIds raykiln_gltf_ids(unsigned instance, unsigned triangle);
__device__ raykiln::Surface raykiln_surface(raykiln::Ray, raykiln::SurfaceHit);
__device__ raykiln::GltfIds raykiln_hit_ids(raykiln::SurfaceHit);
__device__ unsigned raykiln_hit_body(raykiln::SurfaceHit);
__device__ raykiln::HitAttributes raykiln_hit_attributes(raykiln::SurfaceHit);
__device__ float raykiln_hit_opacity(raykiln::SurfaceHit);
// These walk raykiln's own tree on both back ends.
__device__ raykiln::SurfaceHit raykiln_tree_closest_hit(raykiln::Ray, raykiln::Scope);
__device__ unsigned raykiln_tree_occluded(raykiln::Ray, raykiln::Scope);
__device__ unsigned raykiln_tree_next_hits(raykiln::Ray, raykiln::Scope, raykiln::detail::Round*);
__device__ raykiln::ClosestPoint raykiln_tree_closest_point(float3, float max_distance, raykiln::Scope);
__device__ float raykiln_tree_winding_number(float3, unsigned is_wanted, raykiln::Scope);
}

namespace raykiln::detail {

// `lanes` numbers of `bytes` each. The kind is numpy's letter for them, F for a filter, or V for any other
// type.
struct Element {
    unsigned kind, bytes, lanes;
};

template <class T> constexpr Element element = {'V', sizeof(T), 1};
template <> constexpr Element element<void> = {'u', 1, 1};
template <> constexpr Element element<Filter> = {'F', sizeof(Filter), 1};
template <> constexpr Element element<bool> = {'b', 1, 1};
template <> constexpr Element element<char> = {char(-1) < 0 ? 'i' : 'u', 1, 1};
template <> constexpr Element element<long> = {'i', sizeof(long), 1};
template <> constexpr Element element<unsigned long> = {'u', sizeof(long), 1};
#define RAYKILN_NUMBER(kind, Number, Vector)                                                                 \
    template <> constexpr Element element<Number> = {kind, sizeof(Number), 1};                               \
    template <> constexpr Element element<Vector##2> = {kind, sizeof(Number), 2};                            \
    template <> constexpr Element element<Vector##3> = {kind, sizeof(Number), 3};
#define RAYKILN_NARROW_NUMBER(kind, Number, Vector)                                                          \
    RAYKILN_NUMBER(kind, Number, Vector)                                                                     \
    template <> constexpr Element element<Vector##4> = {kind, sizeof(Number), 4};
RAYKILN_NARROW_NUMBER('i', signed char, char)
RAYKILN_NARROW_NUMBER('u', unsigned char, uchar)
RAYKILN_NARROW_NUMBER('i', short, short)
RAYKILN_NARROW_NUMBER('u', unsigned short, ushort)
RAYKILN_NARROW_NUMBER('i', int, int)
RAYKILN_NARROW_NUMBER('u', unsigned, uint)
RAYKILN_NARROW_NUMBER('f', float, float)
RAYKILN_NUMBER('i', long long, longlong)
RAYKILN_NUMBER('u', unsigned long long, ulonglong)
RAYKILN_NUMBER('f', double, double)
#undef RAYKILN_NARROW_NUMBER
#undef RAYKILN_NUMBER

enum Role : unsigned { VALUE, INPUT, OUTPUT };

template <class T, class Pointee, Role given> struct Passed {
    using Stored = T;
    using Holds = Pointee;
    static constexpr Role role = given;
};
template <class T> struct Passing : Passed<T, T, VALUE> {};
template <class T> struct Passing<const T&> : Passed<T, T, VALUE> {};
template <class T> struct Passing<const T*> : Passed<const T*, T, INPUT> {};
template <class T> struct Passing<T*> : Passed<T*, T, OUTPUT> {};

// Lays parameters out as the members of a struct.
struct Layout {
    unsigned end = 0, alignment = 1;

    template <class Parameter> constexpr unsigned place() {
        using T = typename Passing<Parameter>::Stored;
        static_assert(alignof(T) <= 16, "a parameter may be aligned to at most 16 bytes");
        unsigned offset = (end + alignof(T) - 1) / alignof(T) * alignof(T);
        end = offset + sizeof(T);
        alignment = alignof(T) > alignment ? alignof(T) : alignment;
        return offset;
    }

    constexpr unsigned size() const { return (end + alignment - 1) / alignment * alignment; }
};

struct Description {
    unsigned offset, role;
    Element element;
};

// The baker reads it from the PTX. The last description only keeps the array from being empty.
template <unsigned count> struct Signature {
    unsigned size;
    Description parameters[count + 1];
};

template <class... P> constexpr Signature<sizeof...(P)> signature(void (*)(P...)) {
    Layout layout;
    Signature<sizeof...(P)> described = {
        0, {{layout.place<P>(), Passing<P>::role, element<typename Passing<P>::Holds>}...}};
    described.size = layout.size();
    return described;
}

// In braces, unlike in a call, arguments are made from left to right.
struct Call {
    template <class Program, class... Value> __forceinline__ Call(Program program, const Value&... values) {
        program(values...);
    }
};

template <auto program, class... P> __forceinline__ void run(void (*)(P...)) {
    uint3 thread = raykiln_thread();
    const Index& extent = raykiln_launch.extent;
    if (thread.x >= extent.x || thread.y >= extent.y || thread.z >= extent.z) return;
    [[maybe_unused]] Layout layout;
    Call{[](const auto&... values) { program(values...); },
         *reinterpret_cast<const typename Passing<P>::Stored*>(raykiln_launch.arguments +
                                                               layout.place<P>())...};
}

} // namespace raykiln::detail

// Begins a program: RAYKILN_PROGRAM(name, parameters...) { body }
#define RAYKILN_PROGRAM(name, ...)                                                                           \
    static __forceinline__ void raykiln_body_##name(__VA_ARGS__);                                            \
    static_assert(raykiln::detail::signature(raykiln_body_##name).size <= sizeof(raykiln_launch.arguments),  \
                  "the parameters take more than 2048 bytes: pass a pointer to them");                       \
    extern "C" {                                                                                             \
    __device__ auto raykiln_signature_##name = raykiln::detail::signature(raykiln_body_##name);              \
    __device__ char raykiln_parameters_##name[] = #__VA_ARGS__;                                              \
    __global__ void __raygen__##name() { raykiln::detail::run<raykiln_body_##name>(raykiln_body_##name); }   \
    }                                                                                                        \
    static __forceinline__ void raykiln_body_##name(__VA_ARGS__)
