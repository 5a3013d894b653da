// usage: worlds BUNDLE BACKEND host|gpu
// BUNDLE is fixtures/cube.glb, baked with --deformable. BACKEND is the number of a RaykilnBackend.
#include "memory.h"

static const double UP[3] = {0, 1, 0};

// Straight down from a height of 20, in each of two environments.
static RaykilnQuery plumb_lines(RaykilnOutput outputs[2]) {
    float direction[3], origin[3];
    SUCCEEDS(raykiln_pattern_height_grid(1, 1, 1, UP, direction, origin));
    outputs[0] = (RaykilnOutput){"t", blank(8), 4};
    outputs[1] = (RaykilnOutput){"body", blank(8), 4};
    return (RaykilnQuery){.count = 2,
                          .poses = {PLACED(double, 0.5, 20, 0.25, 0, 0, 0, 1), .count = 1, .is_wide = 1},
                          .pose_form = RAYKILN_POSE_FORM_SCALAR_LAST,
                          .origins = {placed(origin, sizeof origin), .count = 1},
                          .directions = {placed(direction, sizeof direction), .count = 1},
                          .environment = {.data = PLACED(uint32_t, 0, 1)},
                          .outputs = outputs,
                          .output_count = 2};
}

static RaykilnStatus move(const RaykilnWorld* world, uint32_t body, RaykilnSeries poses, uint32_t form) {
    return is_on_gpu ? raykiln_world_set_poses_device(world, &body, 1, &poses, form, NULL)
                     : raykiln_world_set_poses(world, &body, 1, &poses, form);
}

static void bodies_move_in_their_environments(const RaykilnBundle* cube,
                                              const RaykilnTracerOptions* options) {
    RaykilnWorld* world;
    RaykilnTracer *tracer, *alone, *insides;
    uint32_t ground, crate, lid;
    uint64_t broken;
    REFUSES(raykiln_world_create(0, options, &world), "not 0");
    SUCCEEDS(raykiln_world_create(2, options, &world));
    SUCCEEDS(raykiln_world_tracer(world, &tracer));
    SUCCEEDS(raykiln_tracer_create(cube, options, &alone));
    SUCCEEDS(
        raykiln_tracer_filter(alone, &(RaykilnFilter){sizeof(RaykilnFilter), .cull = "front"}, &insides));
    SUCCEEDS(raykiln_world_add(world, cube,
                               &(RaykilnBody){sizeof(RaykilnBody), .shared = 1, .filter = insides}, &ground));
    SUCCEEDS(raykiln_world_add(world, cube, NULL, &crate));
    float raised[12] = {1, 0, 0, 0, 0, 1, 0, 6, 0, 0, 1, 0};
    SUCCEEDS(raykiln_world_add(
        world, cube, &(RaykilnBody){sizeof(RaykilnBody), {.data = raised}, .part_of = &crate}, &lid));
    RaykilnSeries poses = {.data = PLACED(float, 0, 3, 0, 1, 0, 0, 0, 0, 9, 0, 1, 0, 0, 0)};
    SUCCEEDS(move(world, crate, poses, RAYKILN_POSE_FORM_SCALAR_FIRST));
    REFUSES(move(world, ground, poses, RAYKILN_POSE_FORM_SCALAR_FIRST), "body 0 is shared");
    REFUSES(move(world, 7, poses, RAYKILN_POSE_FORM_SCALAR_FIRST), "no body 7");
    REFUSES(move(world, crate, poses, 4), "no form of pose 4");

    RaykilnOutput outputs[2];
    RaykilnQuery query = plumb_lines(outputs);
    SUCCEEDS(trace(tracer, query));
    HOLDS_NEARLY(outputs[0].array, 13, 10);
    HOLDS(outputs[1].array, uint32_t, 2, 1);
    REFUSES(trace(alone, query), "only a world");

    RaykilnSeries flags = {.data = PLACED(uint32_t, 0, 1)};
    SUCCEEDS(is_on_gpu ? raykiln_world_set_visible_device(world, &lid, 1, &flags, NULL)
                       : raykiln_world_set_visible(world, &lid, 1, &flags));
    query.ignore_body.data = PLACED(uint32_t, RAYKILN_NO_ID, 1);
    SUCCEEDS(trace(tracer, query));
    HOLDS_NEARLY(outputs[0].array, 16, 21);

    SUCCEEDS(move(world, lid, (RaykilnSeries){PLACED(float, 0, 0, 0, 0, 0, 0, 0), .count = 1},
                  RAYKILN_POSE_FORM_SCALAR_LAST));
    SUCCEEDS(raykiln_world_broken_poses(world, &broken));
    EXPECT(broken == 2);
    SUCCEEDS(raykiln_world_remove(world, crate));
    raykiln_world_free(world);
    SUCCEEDS(trace(tracer, plumb_lines(outputs)));
    HOLDS(outputs[1].array, uint32_t, 0, 0);
    raykiln_tracer_free(insides);
    raykiln_tracer_free(alone);
    raykiln_tracer_free(tracer);
}

static void a_body_takes_new_vertices(const RaykilnBundle* cube, const RaykilnTracerOptions* options) {
    RaykilnWorld* world;
    RaykilnTracer* tracer;
    uint32_t body;
    size_t count;
    double vertices[24][3];
    SUCCEEDS(raykiln_bundle_vertices(cube, NULL, 0, &count));
    EXPECT(count >= 8 && count <= 24);
    SUCCEEDS(raykiln_bundle_vertices(cube, vertices[0], count, &count));
    for (size_t i = 0; i < count; i++) vertices[i][1] *= 5;
    SUCCEEDS(raykiln_world_create(2, options, &world));
    SUCCEEDS(raykiln_world_tracer(world, &tracer));
    SUCCEEDS(raykiln_world_add(world, cube, NULL, &body));
    RaykilnSeries taller = {placed(vertices, count * sizeof *vertices), .count = count, .is_wide = 1};
    SUCCEEDS(is_on_gpu ? raykiln_world_set_vertices_device(world, body, &taller, NULL)
                       : raykiln_world_set_vertices(world, body, &taller));
    REFUSES(raykiln_world_set_vertices(world, body, &(RaykilnSeries){vertices, .count = 2}), "was given 2");

    RaykilnOutput outputs[2];
    SUCCEEDS(trace(tracer, plumb_lines(outputs)));
    HOLDS_NEARLY(outputs[0].array, 15, 15);
    raykiln_tracer_free(tracer);
    raykiln_world_free(world);
}

static void a_tracer_scans(const RaykilnBundle* cube, const RaykilnTracerOptions* options) {
    RaykilnTracer* tracer;
    float lidar[4][3], camera[2][3];
    SUCCEEDS(raykiln_tracer_create(cube, options, &tracer));
    SUCCEEDS(raykiln_pattern_lidar((double[]){0}, 1, 4, UP, lidar[0]));
    SUCCEEDS(raykiln_pattern_pinhole(2, 1, 90, UP, camera[0]));
    EXPECT(floats_are_near(camera[1], (float[]){1, 0, 1}, sizeof camera[1]));
    REFUSES(raykiln_pattern_pinhole(2, 1, 0, UP, camera[0]), "field of view");

    RaykilnOutput t = {"t", blank(32), 4};
    RaykilnQuery query = {.count = 8,
                          .directions = {placed(lidar, sizeof lidar), .count = 4},
                          .outputs = &t,
                          .output_count = 1};
    query.poses = (RaykilnSeries){PLACED(float, 0.5f, 0, 0, 0, 0, 0, 1, 0.5f, 0, 0, 0, 1, 0, 1), .repeat = 4};
    query.pose_form = RAYKILN_POSE_FORM_SCALAR_LAST;
    SUCCEEDS(trace(tracer, query));
    HOLDS_NEARLY(t.array, 0.5f, 1, 1.5f, 1, 1, 1.5f, 1, 0.5f);
    raykiln_tracer_free(tracer);
}

int main(int count, char** arguments) {
    EXPECT(count == 4);
    if (!strcmp(arguments[3], "gpu")) use_gpu_memory();
    RaykilnBundle* cube;
    RaykilnTracerOptions options = {sizeof options, .backend = atoi(arguments[2])};
    SUCCEEDS(raykiln_bundle_open(arguments[1], &cube));
    bodies_move_in_their_environments(cube, &options);
    a_body_takes_new_vertices(cube, &options);
    a_tracer_scans(cube, &options);
    raykiln_bundle_free(cube);
    puts("the worlds' answers hold");
}
