// usage: queries BUNDLE BACKEND host|gpu
// BUNDLE is fixtures/cube.glb, baked for `gpu` with --program depth.cu. BACKEND is the number of a
// RaykilnBackend.
#include "memory.h"

enum { COUNT = 4 };

// Through the cube, past it, invalid, and from within it.
static const RaykilnRay* four_rays(void) {
    return PLACED(RaykilnRay, {{0.5f, 0.25f, 5}, {0, 0, -1}, 0, INFINITY},
                  {{3, 0, 5}, {0, 0, -1}, 0, INFINITY}, {{0, 0, 5}, {0, 0, 0}, 0, INFINITY},
                  {{0.5f, 0.25f, 0}, {2, 0, 0}, 0, INFINITY});
}

static RaykilnOutput output(const char* field, size_t element_size, size_t count) {
    return (RaykilnOutput){field, blank(element_size * count), element_size};
}

static void fields_are_found_by_name(const RaykilnTracer* tracer) {
    RaykilnOutput outputs[] = {output("position", 12, COUNT), output("material", 4, COUNT),
                               output("t", 4, COUNT)};
    RaykilnQuery query = {.count = COUNT, .rays = four_rays(), .outputs = outputs, .output_count = 3};
    SUCCEEDS(trace(tracer, query));
    HOLDS_NEARLY(outputs[0].array, 0.5f, 0.25f, 1);
    HOLDS(outputs[1].array, uint32_t, 0, RAYKILN_NO_ID, RAYKILN_NO_ID, 0);
    HOLDS_NEARLY(outputs[2].array, 4, INFINITY, INFINITY, 0.25f);

    outputs[2].field = "material";
    REFUSES(trace(tracer, query), "material has two outputs");
    outputs[2].field = "normals";
    REFUSES(trace(tracer, query), "\"normal\"");
    outputs[2].field = "count";
    REFUSES(trace(tracer, query), "has no field count");
    outputs[2] = (RaykilnOutput){"t", NULL, 4};
    REFUSES(trace(tracer, query), "t is null");
    outputs[0].element_size = 24;
    REFUSES(trace(tracer, query), "position takes 12 bytes");
}

static void crossings_are_counted_and_the_first_listed(const RaykilnTracer* tracer) {
    RaykilnOutput counts = output("count", 4, COUNT), t = output("t", 4, 2 * COUNT);
    RaykilnQuery query = {.count = COUNT, .rays = four_rays(), .outputs = &counts, .output_count = 1};
    query.kind = RAYKILN_KIND_COUNT;
    SUCCEEDS(trace(tracer, query));
    HOLDS(counts.array, uint32_t, 2, 0, 0, 1);

    RaykilnOutput shares = output("transmittance", 4, COUNT), colors = output("color", 16, COUNT);
    query.outputs = &shares;
    query.kind = RAYKILN_KIND_TRANSMITTANCE;
    SUCCEEDS(trace(tracer, query));
    HOLDS(shares.array, float, 0, 1, 0, 0);
    query.outputs = &colors;
    query.kind = RAYKILN_KIND_CLOSEST;
    REFUSES(trace(tracer, query), "bake it with --attributes");

    query.kind = RAYKILN_KIND_FIRST;
    query.outputs = &t;
    REFUSES(trace(tracer, query), "room is 0");
    query.room = 2;
    query.hits = blank(2 * COUNT * sizeof(RaykilnHit));
    SUCCEEDS(trace(tracer, query));
    HOLDS_NEARLY(t.array, 4, 6, INFINITY, INFINITY, INFINITY, INFINITY, 0.25f, INFINITY);
    const RaykilnHit* hits = fetched(query.hits, 2 * COUNT * sizeof(RaykilnHit));
    EXPECT(hits[0].triangle == 10 && hits[6].instance == 0 && hits[7].instance == RAYKILN_NO_ID);

    query.kind = RAYKILN_KIND_CLOSEST;
    REFUSES(trace(tracer, query), "set kind too");
    query.kind = 9;
    REFUSES(trace(tracer, query), "no kind of query 9");
}

static void all_hits_say_how_much_room_they_need(const RaykilnTracer* tracer) {
    size_t hit_count = 0;
    RaykilnOutput outputs[] = {{"t", NULL, 4}, {"ray", NULL, 8}};
    RaykilnQuery query = {
        .count = COUNT, .rays = four_rays(), .kind = RAYKILN_KIND_ALL, .hit_count = &hit_count};
    REFUSES(trace(tracer, query), "splits");
    query.splits = blank((COUNT + 1) * sizeof(uint64_t));
    SUCCEEDS(trace(tracer, query));
    HOLDS(query.splits, uint64_t, 0, 2, 2, 2, 3);

    query.outputs = outputs;
    query.output_count = 2;
    FAILS(trace(tracer, query), RAYKILN_STATUS_NO_ROOM, "3 hits");
    outputs[0] = output("t", 4, hit_count);
    outputs[1] = output("ray", 8, hit_count);
    query.room = hit_count - 1;
    FAILS(trace(tracer, query), RAYKILN_STATUS_NO_ROOM, "room for 2");
    HOLDS(outputs[0].array, uint8_t, 7, 7, 7, 7);

    query.room = hit_count;
    query.invalid_rays = PLACED(uint64_t, 10);
    SUCCEEDS(trace(tracer, query));
    HOLDS_NEARLY(outputs[0].array, 4, 6, 0.25f);
    HOLDS(outputs[1].array, uint64_t, 0, 0, 3);
    HOLDS(query.invalid_rays, uint64_t, 11);

    query.count = 0;
    SUCCEEDS(trace(tracer, query));
    EXPECT(hit_count == 0);
}

static void origins_and_directions_are_broadcast(const RaykilnTracer* tracer) {
    RaykilnOutput t = output("t", 4, COUNT);
    RaykilnQuery query = {.count = COUNT, .outputs = &t, .output_count = 1};
    // Each of two origins, which have a number between them, in each of two directions.
    query.origins =
        (RaykilnSeries){PLACED(float, 0.5f, 0.25f, 5, NAN, 0.5f, 0.25f, 3), .repeat = 2, .stride = 16};
    REFUSES(trace(tracer, query), "exactly one of directions and targets");
    query.directions = (RaykilnSeries){PLACED(double, 0, 0, -1, 0, 0, -2), .count = 2, .is_wide = 1};
    SUCCEEDS(trace(tracer, query));
    HOLDS_NEARLY(t.array, 4, 2, 2, 1);

    query.tmin = (RaykilnSeries){PLACED(float, 1.5f), .count = 1};
    query.tmax = (RaykilnSeries){.data = PLACED(float, 3, 9, 9, 9)};
    SUCCEEDS(trace(tracer, query));
    HOLDS_NEARLY(t.array, INFINITY, 2, 2, 2);

    query.tmax.count = 3;
    REFUSES(trace(tracer, query), "does not fit 4 rays");
    query.rays = four_rays();
    REFUSES(trace(tracer, query), "takes no origins");
}

static void points_on_surfaces_see_each_other(const RaykilnTracer* tracer) {
    RaykilnOutput visible = output("visible", 1, COUNT);
    RaykilnQuery query = {.count = COUNT, .kind = RAYKILN_KIND_ANY, .outputs = &visible, .output_count = 1};
    query.origins = (RaykilnSeries){PLACED(float, 0.5f, 0.25f, 1), .count = 1};
    query.targets.data = PLACED(float, 0.25f, 0.5f, -1, 0.25f, 0.5f, -3, 0.25f, 0.5f, 3, NAN, 0, 0);
    SUCCEEDS(trace(tracer, query));
    HOLDS(visible.array, uint8_t, 1, 0, 1, 0);
    query.tmax = query.origins;
    REFUSES(trace(tracer, query), "takes no tmin or tmax");
}

// One ray goes on from the front to the back, and the other turns round.
static void spawned_rays_leave_their_surface(const RaykilnTracer* tracer) {
    RaykilnOutput at[] = {output("position", 12, 2), output("normal", 12, 2), output("offset", 4, 2)};
    RaykilnOutput t = output("t", 4, 2);
    RaykilnQuery query = {.count = 2, .outputs = at, .output_count = 3};
    query.origins = (RaykilnSeries){PLACED(float, 0.5f, 0.25f, 5), .count = 1};
    query.directions = (RaykilnSeries){PLACED(float, 0, 0, -1), .count = 1};
    SUCCEEDS(trace(tracer, query));
    float origins[6], ways[6] = {0, 0, -1, 0, 0, 1};
    SUCCEEDS(raykiln_spawn(2, fetched(at[0].array, 24), fetched(at[1].array, 24), fetched(at[2].array, 8),
                           ways, origins));
    RaykilnQuery next = {.count = 2, .outputs = &t, .output_count = 1};
    next.origins.data = placed(origins, sizeof origins);
    next.directions.data = placed(ways, sizeof ways);
    SUCCEEDS(trace(tracer, next));
    HOLDS_NEARLY(t.array, 2, INFINITY);

    at[0] = output("position", 24, 2);
    query.origins = (RaykilnSeries){PLACED(double, 0.1, 0.25, 5), .count = 1, .is_wide = 1};
    SUCCEEDS(trace(tracer, query));
    double wide[6], wide_ways[6] = {0, 0, -1, 0, 0, 1};
    SUCCEEDS(raykiln_spawn64(2, fetched(at[0].array, 48), fetched(at[1].array, 24), fetched(at[2].array, 8),
                             wide_ways, wide));
    EXPECT(fabs(wide[0] - 0.1) < 1e-12 && wide[2] < 1 && wide[5] > 1);
    next.origins = (RaykilnSeries){placed(wide, sizeof wide), .is_wide = 1};
    SUCCEEDS(trace(tracer, next));
    HOLDS_NEARLY(t.array, 2, INFINITY);
    REFUSES(raykiln_spawn(2, origins, NULL, NULL, ways, NULL), "normals is null");
}

static float depth_by_program(const RaykilnTracer* tracer) {
    struct {
        const void* filter;
        float* found;
    } parameters = {NULL, blank(sizeof(float))};
    SUCCEEDS(raykiln_launch(tracer, "depth", 1, 1, 1, &parameters, sizeof parameters, NULL));
    return *(float*)fetched(parameters.found, sizeof(float));
}

static void expect_depth(const RaykilnTracer* tracer, float depth) {
    RaykilnQuery query = {.count = 1, .rays = four_rays(), .hits = blank(sizeof(RaykilnHit))};
    SUCCEEDS(trace(tracer, query));
    HOLDS_NEARLY(query.hits, depth);
    if (is_on_gpu) EXPECT(floats_are_near((float[]){depth_by_program(tracer)}, &depth, sizeof depth));
}

static void a_filtered_tracer_passes_through(const RaykilnTracer* tracer) {
    RaykilnSelector node = {"CU*", 0}, material = {NULL, 0};
    const uint32_t instance = 0;
    RaykilnFilter filters[] = {
        {sizeof *filters, .ignore_nodes = &node, .node_count = 1},
        {sizeof *filters, .ignore_materials = &material, .material_count = 1},
        {sizeof *filters, .ignore_instances = &instance, .instance_count = 1},
        {sizeof *filters, .cull = "front"},
        {sizeof *filters, .cull = "single-sided-front"},
        {sizeof *filters, .min_alpha = 1},
    };
    const float depths[] = {INFINITY, INFINITY, INFINITY, 6, 4, 4};
    RaykilnTracer* filtered;
    for (size_t i = 0; i < sizeof depths / sizeof *depths; i++) {
        SUCCEEDS(raykiln_tracer_filter(tracer, &filters[i], &filtered));
        SUCCEEDS(raykiln_tracer_prepare(filtered));
        expect_depth(filtered, depths[i]);
        raykiln_tracer_free(filtered);
    }
    expect_depth(tracer, 4);

    node.pattern = "cub";
    REFUSES(raykiln_tracer_filter(tracer, &filters[0], &filtered), "\"cube\"");
    EXPECT(!filtered);
    filters[3].cull = "both";
    REFUSES(raykiln_tracer_filter(tracer, &filters[3], &filtered), "back, front");
    filters[5].min_alpha = 2;
    REFUSES(raykiln_tracer_filter(tracer, &filters[5], &filtered), "from 0 to 1");
    REFUSES(raykiln_tracer_filter(tracer, NULL, &filtered), "filter is null");
    REFUSES(raykiln_tracer_prepare(NULL), "tracer is null");
}

static void points_have_a_nearest_surface_and_a_sign(const RaykilnTracer* tracer) {
    RaykilnOutput outputs[] = {output("signed_distance", 4, 3), output("position", 12, 3)};
    RaykilnQuery query = {.count = 3, .kind = RAYKILN_KIND_NEAREST, .outputs = outputs, .output_count = 2};
    query.origins.data = PLACED(float, 0.5f, 3, 0, 0, 0.75f, 0, 9, 0, 0);
    query.tmax = (RaykilnSeries){PLACED(float, 5), .count = 1};
    SUCCEEDS(trace(tracer, query));
    HOLDS(outputs[0].array, float, 2, -0.25f, INFINITY);
    HOLDS_NEARLY(outputs[1].array, 0.5f, 1, 0, 0, 1, 0);

    query.kind = RAYKILN_KIND_WINDING;
    REFUSES(trace(tracer, query), "has no field signed_distance");
    outputs[0] = output("inside", 1, 3);
    query.output_count = 1;
    SUCCEEDS(trace(tracer, query));
    HOLDS(outputs[0].array, uint8_t, 0, 1, 0);
}

static void observers_see_the_walls_around_them(const RaykilnTracer* tracer) {
    const float observers[] = {0.5f, -1, 0, NAN, 0, 0}, tmin = 0.75f;
    float distances[8];
    double angles[8];
    uint64_t invalid_rays = 0;
    RaykilnOutput output = {"t", distances, sizeof *distances};
    RaykilnSight sight = {sizeof sight,
                          2,
                          observers,
                          .directions = 4,
                          .height = 1,
                          .outputs = &output,
                          .output_count = 1,
                          .angles = angles,
                          .invalid_rays = &invalid_rays};
    SUCCEEDS(raykiln_sight(tracer, &sight));
    EXPECT(floats_are_near(distances, (float[]){0.5f, 1, 1.5f, 1}, 4 * sizeof *distances));
    EXPECT(isinf(distances[4]) && invalid_rays == 4 && angles[2] == 90 && angles[3] == 0);

    sight.observers64 = (double[]){0.5, -1, 0};
    REFUSES(raykiln_sight(tracer, &sight), "only one of");
    sight.observers = NULL, sight.count = 1, sight.tmin = &tmin, sight.range = 1.25f;
    SUCCEEDS(raykiln_sight(tracer, &sight));
    EXPECT(isinf(distances[0]) && is_near(distances[1], 1) && isinf(distances[2]));
}

static void a_query_of_the_first_release_ends_where_it_did(const RaykilnTracer* tracer) {
    RaykilnQuery query = {offsetof(RaykilnQuery, rays64), COUNT, four_rays(), .occluded = blank(COUNT)};
    memset((char*)&query + query.size, 7, sizeof query - query.size);
    SUCCEEDS(is_on_gpu ? raykiln_trace_device(tracer, &query, NULL) : raykiln_trace(tracer, &query));
    HOLDS(query.occluded, uint8_t, 1, 0, 0, 1);
    EXPECT(query.size == 56);
}

int main(int count, char** arguments) {
    EXPECT(count == 4);
    if (!strcmp(arguments[3], "gpu")) use_gpu_memory();
    RaykilnBundle* bundle;
    RaykilnTracer* tracer;
    RaykilnTracerOptions options = {sizeof options, .backend = atoi(arguments[2])};
    SUCCEEDS(raykiln_bundle_open(arguments[1], &bundle));
    SUCCEEDS(raykiln_tracer_create(bundle, &options, &tracer));

    fields_are_found_by_name(tracer);
    crossings_are_counted_and_the_first_listed(tracer);
    all_hits_say_how_much_room_they_need(tracer);
    origins_and_directions_are_broadcast(tracer);
    points_on_surfaces_see_each_other(tracer);
    spawned_rays_leave_their_surface(tracer);
    a_filtered_tracer_passes_through(tracer);
    points_have_a_nearest_surface_and_a_sign(tracer);
    observers_see_the_walls_around_them(tracer);
    a_query_of_the_first_release_ends_where_it_did(tracer);
    raykiln_tracer_free(tracer);
    raykiln_bundle_free(bundle);
    puts("the queries' answers hold");
}
