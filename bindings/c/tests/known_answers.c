// usage: known_answers CACHE BACKEND
// The cache has fixtures/cube.glb pinned as "cube", and its export cube.rkb lies beside it.
// BACKEND is the number of a RaykilnBackend.
#include "expect.h"

enum { COUNT = 6 };
static const RaykilnRay RAYS[COUNT] = {
    {{0.5f, 0.25f, 5}, {0, 0, -1}, 0, INFINITY}, {{0.5f, 0.25f, 0}, {2, 0, 0}, 0, INFINITY},
    {{0.5f, 0.25f, 5}, {0, 0, -1}, 5, INFINITY}, {{0.5f, 0.25f, 5}, {0, 0, -1}, 0, 3},
    {{0.5f, 0.25f, 5}, {0, 0, 1}, 0, INFINITY},  {{NAN, 0, 5}, {0, 0, -1}, 0, INFINITY},
};

static void rays_get_their_answers(const RaykilnBundle* bundle, const RaykilnTracer* tracer) {
    RaykilnHit hits[COUNT];
    float normals[COUNT * 3];
    uint64_t invalid = 10;
    RaykilnQuery query = {
        sizeof query, COUNT, RAYS, .hits = hits, .normals = normals, .invalid_rays = &invalid};
    SUCCEEDS(raykiln_trace(tracer, &query));
    EXPECT(is_near(hits[0].t, 4) && is_near(hits[1].t, 0.25f) && is_near(hits[2].t, 6) && invalid == 11);
    EXPECT(hits[0].instance == 0 && hits[0].triangle == 10);
    EXPECT(is_near(hits[0].u, 0.125f) && is_near(hits[0].v, 0.625f));
    EXPECT(is_near(normals[2], 1) && is_near(normals[3], 1) && is_near(normals[8], -1));
    for (int i = 3; i < COUNT; i++) EXPECT(isinf(hits[i].t) && hits[i].instance == RAYKILN_NO_ID);

    RaykilnGltfIds ids[COUNT];
    SUCCEEDS(raykiln_bundle_gltf_ids(bundle, hits, COUNT, ids));
    EXPECT(!memcmp(&ids[0], &(RaykilnGltfIds){0, 0, 0, 0, 10}, sizeof ids[0]) &&
           ids[3].node == RAYKILN_NO_ID);

    uint8_t occluded[COUNT] = {7, 7, 7, 7, 7, 7};
    SUCCEEDS(raykiln_trace(tracer, &(RaykilnQuery){sizeof query, COUNT, RAYS, .occluded = occluded}));
    EXPECT(!memcmp(occluded, (uint8_t[]){1, 1, 1, 0, 0, 0}, COUNT));
    SUCCEEDS(raykiln_trace(tracer, &(RaykilnQuery){.size = sizeof query}));

    // In a float, this origin would lie on the cube.
    RaykilnRay64 near = {{0.5, 0.25, 1 + 1e-9}, {0, 0, -1}, 0, INFINITY};
    query = (RaykilnQuery){sizeof query, 1, .rays64 = &near, .hits = hits};
    SUCCEEDS(raykiln_trace(tracer, &query));
    EXPECT(is_near(hits[0].t * 1e9f, 1));
    query.rays = RAYS;
    REFUSES(raykiln_trace(tracer, &query), "only one of rays and rays64");
}

static void the_bundle_gives_back_its_scene(const RaykilnBundle* bundle) {
    const RaykilnNode* nodes;
    const RaykilnMaterial* materials;
    const RaykilnInstance* instances;
    const RaykilnMesh* meshes;
    size_t count;
    SUCCEEDS(raykiln_bundle_nodes(bundle, &nodes, &count));
    EXPECT(count == 1 && !strcmp(nodes->name, "cube") && nodes->parent == RAYKILN_NO_ID);
    SUCCEEDS(raykiln_bundle_materials(bundle, &materials, &count));
    EXPECT(count == 1 && !strcmp(materials->name, "clay") && materials->double_sided == 1);
    SUCCEEDS(raykiln_bundle_instances(bundle, &instances, &count));
    EXPECT(count == 1 && instances->node == 0 && instances->transform[2][2] == 1);
    SUCCEEDS(raykiln_bundle_meshes(bundle, &meshes, &count));
    EXPECT(count == 1 && meshes->triangle_count == 12 && meshes->vertex_count == 8);
    for (int corner = 30; corner < 33; corner++)
        EXPECT(meshes->vertices[meshes->triangles[corner] * 3 + 2] == 1);
    REFUSES(raykiln_bundle_nodes(bundle, NULL, &count), "nodes is null");

    RaykilnSample samples[COUNT];
    RaykilnSelector node = {"CU*", 0}, material = {NULL, 0};
    RaykilnSampling sampling = {sizeof sampling, COUNT, 7, &node, 1, &material, 1};
    SUCCEEDS(raykiln_bundle_sample_surface(bundle, &sampling, samples));
    for (int i = 0; i < COUNT; i++) {
        double height = 0;
        for (int axis = 0; axis < 3; axis++) height += samples[i].position[axis] * samples[i].normal[axis];
        EXPECT(height == 1 && samples[i].triangle < 12 && samples[i].material == 0);
    }
    node.pattern = "cub";
    REFUSES(raykiln_bundle_sample_surface(bundle, &sampling, samples), "\"cube\"");
}

static void structs_may_grow(const RaykilnBundle* bundle, const RaykilnTracer* tracer) {
    struct {
        RaykilnBundleInfo known;
        uint64_t later;
    } info = {{.size = sizeof info}, 7};
    SUCCEEDS(raykiln_bundle_describe(bundle, &info.known));
    EXPECT(info.known.size == sizeof info.known && info.later == 7);
    EXPECT(info.known.triangles == 12 && info.known.instances == 1);
    EXPECT(info.known.bounds[0][0] == -1 && info.known.bounds[1][2] == 1);

    struct {
        RaykilnQuery known;
        uint64_t later;
    } query = {{.size = sizeof query}, 0};
    SUCCEEDS(raykiln_trace(tracer, &query.known));
    query.later = 1;
    REFUSES(raykiln_trace(tracer, &query.known), "too old");
    REFUSES(raykiln_trace(tracer, &(RaykilnQuery){0}), "query->size is 0");
}

static void nulls_are_refused(RaykilnBundle* bundle, RaykilnTracer* tracer) {
    RaykilnBundle* opened = bundle;
    RaykilnOptixScene* scene;
    RaykilnOptixSeed* seed;
    RaykilnHit hit = {0};
    RaykilnQuery query = {sizeof query, 1, .hits = &hit};
    REFUSES(raykiln_bundle_open(NULL, &opened), "file is null");
    EXPECT(!opened);
    REFUSES(raykiln_bundle_open("cube.rkb", NULL), "bundle is null");
    REFUSES(raykiln_bundle_find("cache", NULL, &opened), "name is null");
    REFUSES(raykiln_bundle_describe(bundle, NULL), "info is null");
    REFUSES(raykiln_bundle_gltf_ids(bundle, &hit, 1, NULL), "ids is null");
    REFUSES(raykiln_tracer_backend(tracer, NULL), "backend is null");
    REFUSES(raykiln_trace(NULL, &query), "tracer is null");
    REFUSES(raykiln_trace(tracer, &query), "rays is null");
    REFUSES(raykiln_trace_device(tracer, NULL, NULL), "query is null");
    REFUSES(raykiln_launch(tracer, NULL, 1, 1, 1, NULL, 0, NULL), "program is null");
    REFUSES(raykiln_launch(tracer, "pinhole", 1, 1, 1, NULL, 8, NULL), "parameters is null");
    REFUSES(raykiln_optix_scene_restore(bundle, NULL, NULL, NULL, &scene), "cuda_context is null");
    REFUSES(raykiln_optix_scene_describe(NULL, NULL), "scene is null");
    REFUSES(raykiln_optix_seed_cache(bundle, &hit, NULL, &seed), "optix_context is null");
    REFUSES(raykiln_tracer_create(NULL, NULL, &tracer), "bundle is null");
    raykiln_bundle_free(NULL);
    raykiln_tracer_free(NULL);
    raykiln_optix_scene_free(NULL);
    raykiln_optix_seed_free(NULL);
}

static void mistakes_are_explained(const char* cache, RaykilnBundle* bundle) {
    RaykilnTracer* tracer;
    RaykilnTracerOptions options = {sizeof options, .backend = 9};
    REFUSES(raykiln_tracer_create(bundle, &options, &tracer), "no back end 9");
    options = (RaykilnTracerOptions){sizeof options, RAYKILN_BACKEND_CUDA, .device = 4096, .cache = cache};
    FAILS(raykiln_tracer_create(bundle, &options, &tracer), RAYKILN_STATUS_UNAVAILABLE, "NVIDIA driver");
    options.backend = RAYKILN_BACKEND_CPU;
    SUCCEEDS(raykiln_tracer_create(bundle, &options, &tracer));

    RaykilnHit hit;
    RaykilnQuery query = {sizeof query, 1, .rays = RAYS};
    REFUSES(raykiln_trace(tracer, &query), "exactly one of hits and occluded");
    query.hits = &hit;
    REFUSES(raykiln_trace_device(tracer, &query, NULL), "GPU memory needs the cuda");
    query.count = SIZE_MAX;
    REFUSES(raykiln_trace(tracer, &query), "rays cannot have");
    REFUSES(raykiln_launch(tracer, "pinhole", 1, 1, 1, NULL, 0, NULL), "this is cpu");
    raykiln_tracer_free(tracer);

    FAILS(raykiln_bundle_open(cache, &bundle), RAYKILN_STATUS_BAD_FILE, "not a raykiln bundle");
    FAILS(raykiln_bundle_open("absent.rkb", &bundle), RAYKILN_STATUS_NOT_FOUND, "absent.rkb");
    FAILS(raykiln_bundle_find(cache, "absent", &bundle), RAYKILN_STATUS_NOT_FOUND, "no entry");
}

static void copy(const char* from, const char* to) {
    FILE* source = fopen(from, "rb");
    FILE* target = fopen(to, "wb");
    EXPECT(source && target);
    for (int byte; (byte = getc(source)) != EOF;) putc(byte, target);
    EXPECT(!fclose(source) && !fclose(target));
}

static void an_overwritten_bundle_fails(const char* cache, const RaykilnTracerOptions* options) {
    char exported[4096], path[4096];
    snprintf(exported, sizeof exported, "%s/../cube.rkb", cache);
    snprintf(path, sizeof path, "%s/../overwritten.rkb", cache);
    copy(exported, path);
    RaykilnBundle* bundle;
    RaykilnTracer* tracer;
    RaykilnHit hit;
    RaykilnQuery query = {sizeof query, 1, RAYS, .hits = &hit};
    SUCCEEDS(raykiln_bundle_open(path, &bundle));
    SUCCEEDS(raykiln_tracer_create(bundle, options, &tracer));
    SUCCEEDS(raykiln_trace(tracer, &query));
    copy("/dev/null", path);
    FAILS(raykiln_trace(tracer, &query), RAYKILN_STATUS_BAD_FILE, "changed while in use");
    raykiln_tracer_free(tracer);
    raykiln_bundle_free(bundle);
}

int main(int count, char** arguments) {
    EXPECT(count == 3 && !*raykiln_last_error());
    RaykilnBundle* bundle;
    RaykilnTracer* tracer;
    RaykilnBackend backend;
    RaykilnTracerOptions options = {sizeof options, atoi(arguments[2]), .cache = arguments[1]};
    SUCCEEDS(raykiln_bundle_find(arguments[1], "cube", &bundle));
    SUCCEEDS(raykiln_tracer_create(bundle, &options, &tracer));
    SUCCEEDS(raykiln_tracer_backend(tracer, &backend));
    EXPECT(backend == options.backend);

    // The tracer outlives its bundle.
    raykiln_bundle_free(bundle);
    SUCCEEDS(raykiln_bundle_find(arguments[1], "cube", &bundle));

    rays_get_their_answers(bundle, tracer);
    the_bundle_gives_back_its_scene(bundle);
    structs_may_grow(bundle, tracer);
    nulls_are_refused(bundle, tracer);
    mistakes_are_explained(arguments[1], bundle);
    an_overwritten_bundle_fails(arguments[1], &options);
    raykiln_tracer_free(tracer);
    raykiln_bundle_free(bundle);
    puts("the known answers hold");
}
