// A skinned figure that streams from packed pages while it waves its limbs, far from where it stands at rest.
// With MESHLOD_PICTURES naming a folder, each frame is written there.
#include "judge.h"

#include "../../examples/common/files.h"
#include "../../examples/renderer/streamer.h"
#include "../support/saved.h"

#define LIMBS 5     // bones 1 to 5; bone 0 is the body
#define STRIDE 4.0f // how far the pose carries it from its place at rest

static float limb_angle(uint32_t limb) {
    return 1.5707963f + 1.2566371f * (float)limb;
}

// Draws a sphere out into a head, two arms and two legs. Each vertex gets its joints and weights.
static test_mesh make_figure(uint32_t (**keys)[4]) {
    test_mesh mesh = make_sphere(16000);
    *keys = must_allocate(mesh.vertex_count, sizeof(**keys));
    for (uint32_t v = 0; v < mesh.vertex_count; ++v) {
        meshlod_float3 at = mesh.positions[v];
        uint32_t limb = 0;
        float along = -1;
        for (uint32_t i = 0; i < LIMBS; ++i) {
            float cosine = at.x * cosf(limb_angle(i)) + at.y * sinf(limb_angle(i));
            limb = cosine > along ? i : limb;
            along = fmaxf(along, cosine);
        }
        float share = fmaxf(0, (along - 0.82f) / 0.18f),
              length = 0.45f + (limb ? 0.9f : 0.45f) * share * share * (3 - 2 * share);
        uint32_t weight = (uint32_t)(65535 * fminf(share, 1));
        mesh.positions[v] = (meshlod_float3){at.x * length, at.y * length, at.z * length * 0.7f};
        (*keys)[v][0] = weight ? (1 + limb) << 16 : 0;
        (*keys)[v][1] = (*keys)[v][3] = 0;
        (*keys)[v][2] = (65535 - weight) | weight << 16;
    }
    free(mesh.normals);
    mesh.normals = NULL;
    return mesh;
}

// From the built vertices, since the builder moves some.
static void measure_reaches(example_bone* bones, const meshlod_hierarchy* hierarchy) {
    for (uint32_t limb = 0; limb < LIMBS; ++limb)
        bones[1 + limb].reach = (meshlod_sphere){0.8f * cosf(limb_angle(limb)), 0.8f * sinf(limb_angle(limb)), 0, 0};
    for (uint32_t v = 0; v < hierarchy->vertices.count; ++v) {
        meshlod_float3 at = position_of(hierarchy, v);
        for (uint32_t shift = 0; shift <= 16; shift += 16) {
            meshlod_sphere* reach = &bones[hierarchy->vertices.keys[4 * v] >> shift & 0xffff].reach;
            reach->radius = fmaxf(reach->radius, hypotf(hypotf(at.x - reach->x, at.y - reach->y), at.z));
        }
    }
}

static void pose(example_bone* bones, float time) {
    for (uint32_t bone = 0; bone <= LIMBS; ++bone) {
        float turn = bone ? 0.5f * sinf(time + 2 * (float)bone) : 0, c = cosf(turn), s = sinf(turn);
        float x = bone ? 0.4f * cosf(limb_angle(bone - 1)) : 0, y = bone ? 0.4f * sinf(limb_angle(bone - 1)) : 0;
        bones[bone].pose[0] = (meshlod_float4){c, -s, 0, x - c * x + s * y + STRIDE};
        bones[bone].pose[1] = (meshlod_float4){s, c, 0, y - s * x - c * y};
        bones[bone].pose[2] = (meshlod_float4){0, 0, 1, 0};
        bones[bone].bone_count = 1 + LIMBS;
    }
    gpu_reserve_buffer(the_renderer()->gpu, &the_renderer()->bones, (1 + LIMBS) * sizeof(*bones));
    gpu_write_buffer(the_renderer()->gpu, &the_renderer()->bones, 0, bones, (1 + LIMBS) * sizeof(*bones));
}

static meshlod_bytes save_figure(example_bone* bones) {
    uint32_t(*keys)[4];
    test_mesh figure = make_figure(&keys);
    meshlod_mesh mesh = describe_mesh(&figure);
    mesh.keys = keys;
    mesh.key_size = sizeof(*keys);
    mesh.keep_keys = 1;
    meshlod_hierarchy hierarchy = build_valid(&mesh, &(meshlod_build_options){.deformable = 1});
    measure_reaches(bones, &hierarchy);
    meshlod_bytes bytes = save_as(&hierarchy, MESHLOD_ENCODING_PACKED, 8192, false);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&figure);
    free(keys);
    return bytes;
}

static void keep_picture(const picture* shot, uint32_t frame) {
    char path[1024];
    const char* folder = getenv("MESHLOD_PICTURES");
    if (folder && snprintf(path, sizeof(path), "%s/skinned-%02u.png", folder, frame) > 0)
        CHECK(write_png(path, (const uint8_t*)shot->colors, shot->width, shot->height, 4, &test_message));
}

// The front faces of a closed surface cover just the pixels that its back faces do, so a crack in either shows.
static void check_frame(orbit camera, const frame_options* options, uint32_t frame) {
    meshlod_view unculled =
        view_from(camera, (meshlod_view_options){.threshold = 0.3f, .flags = MESHLOD_VIEW_NO_CULLING});
    meshlod_view inside = unculled,
                 view =
                     view_from(camera, (meshlod_view_options){.threshold = 0.3f, .flags = MESHLOD_VIEW_NO_SIZE_TEST});
    inside.cull.flags |= MESHLOD_VIEW_CULL_FRONT;
    picture back = render_picture(&inside, options), front = render_picture(&unculled, options);
    CHECK_AT_LEAST(count_covered(&front), 3000);
    for (uint32_t pixel = 0; pixel < front.width * front.height; ++pixel)
        CHECK(is_covered(&front, pixel % front.width, pixel / front.width) ==
              is_covered(&back, pixel % front.width, pixel / front.width));
    keep_picture(&front, frame);
    check_same_picture(&front, render_picture(&view, options));
    free_picture(&front);
    free_picture(&back);
}

GPU_TEST(a_skinned_figure_streams_and_animates_with_no_crack_and_is_culled_by_its_pose) {
    example_bone bones[1 + LIMBS] = {0};
    meshlod_bytes bytes = save_figure(bones);
    streamed_file source = {.name = "the figure", .bytes = {bytes.data, bytes.size}};
    streamer pages;
    geometry meshes = {0};
    open_streamer(&pages, &source, 1, UINT32_MAX, &meshes);
    set_meshes(the_renderer(), &meshes, NULL);
    attach_streamer(&pages, the_renderer());
    meshlod_instance instance = instance_from((float[]){1, 0, 0, -STRIDE, 0, 1, 0, 0, 0, 0, 1, 0}, 0);
    set_instances(the_renderer(), &instance, 1);
    shader_names shaders = *get_shaders(the_renderer());
    shaders.select[MESHLOD_PASS_WALK] = "skinned_walk";
    shaders.select[MESHLOD_PASS_TEST] = "skinned_test";
    shaders.mesh = "skinned_mesh";
    frame_options options = frame_for(PATH_SCENE, 0);
    options.shaders = &shaders;
    options.color = EXAMPLE_COLOR_MESHLET;
    uint32_t partial_frames = 0;
    for (uint32_t frame = 0; frame < 10; ++frame) {
        describe_case("frame %u", frame);
        pose(bones, 0.7f * (float)frame);
        check_frame(
            (orbit){
                .yaw = 0.2f, .distance = frame % 3 == 2 ? 1.3f : 2.6f, .near_plane = 0.1f, .width = 256, .height = 256},
            &options, frame);
        partial_frames += update_streamer(&pages, the_renderer(), 2).missing_pages > 0;
    }
    CHECK(partial_frames >= 5 && pages.pages_loaded >= 10);
    close_streamer(&pages);
    release_geometry(&meshes);
    meshlod_release_bytes(&bytes);
}
