// Asks of each ray what takes a scene's surfaces.
#include <raykiln.cuh>

RAYKILN_PROGRAM(shade, const raykiln::Ray* rays, raykiln::Filter keep, raykiln::Hit* hits, float3* normals,
                float2* texcoords, float4* colors, float* shares) {
    auto index = raykiln::linear_index();
    auto hit = raykiln::closest_hit(rays[index], keep);
    auto [normal, texcoord, color] = raykiln::attributes(hit);
    hits[index] = hit;
    normals[index] = normal;
    texcoords[index] = texcoord;
    colors[index] = color;
    shares[index] = raykiln::transmittance(rays[index], keep);
}
