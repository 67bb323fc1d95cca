// The compute rasterizer, against the hardware's and against what a picture must be.
#include "judge.h"

#include "../../examples/renderer/field.h"

// As in hooks.hlsl.
#define STRIPED 1
#define LIFTED 2

static const float identity[12] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};

static frame_options split_at(uint32_t pixels) {
    frame_options options = frame_for(PATH_RASTER, 0);
    options.scene.software_pixels = pixels;
    return options;
}

GPU_TEST(the_raster_path_draws_the_mesh_shaders_picture_at_any_split) {
    const uint32_t splits[] = {MESHLOD_HARDWARE_ONLY, 12, 40, MESHLOD_MAX_SOFTWARE_PIXELS};
    meshlod_instance* instances = show_field(show_mixed_stage(), 60);
    orbit camera = frame_field(60, 301, 167);
    camera.distance = 1.5f;
    meshlod_view view = view_from(camera, (meshlod_view_options){0});
    for (uint32_t color = 0; color < EXAMPLE_COLOR_COUNT; color += EXAMPLE_COLOR_TRIANGLE) {
        frame_options options = frame_for(PATH_SCENE, 0);
        options.color = color;
        picture expected = render_picture(&view, &options);
        CHECK_AT_LEAST(count_covered(&expected), 10000);
        for (uint32_t i = 0, before = 0; i < COUNT_OF(splits); ++i) {
            describe_case("colour %u, split %u", color, splits[i]);
            options = split_at(splits[i]);
            options.color = color;
            options.scene.flags = color ? MESHLOD_SCENE_OCCLUSION : 0;
            meshlod_scene_report report = render_frame(the_renderer(), &view, &options).report;
            CHECK(i == 0 ? report.software_meshlets == 0 : report.software_meshlets > before);
            before = report.software_meshlets;
            check_raster_picture(&expected, take_picture());
        }
        free_picture(&expected);
    }
    free(instances);
}

static bool is_inside(const picture* shot, uint32_t x, uint32_t y) {
    for (uint32_t j = y > 0 ? y - 1 : 0; j <= y + 1 && j < shot->height; ++j)
        for (uint32_t i = x > 0 ? x - 1 : 0; i <= x + 1 && i < shot->width; ++i)
            if (!is_covered(shot, i, j))
                return false;
    return true;
}

// The mesh is convex, so a pixel that both rasterizers miss shows the background. It ends up filling the picture.
GPU_TEST(no_background_shows_between_the_two_rasterizers_on_a_fly_in_at_any_split) {
    stage set = {0};
    add_mesh(&set, make_sphere(3000), 16, 16);
    show_stage(&set);
    meshlod_instance instance = instance_from(identity, 0);
    set_instances(the_renderer(), &instance, 1);
    orbit camera = {.pitch = 0.4f, .distance = 3, .near_plane = 0.01f, .width = 250, .height = 190};
    uint32_t mixed = 0, steps = 16;
    for (uint32_t step = 0; step < steps; ++step) {
        camera.yaw += 0.13f;
        camera.distance = 1 + 2 * powf(0.05f, (float)step / (float)steps);
        meshlod_view view = view_from(camera, (meshlod_view_options){.threshold = 0.2f});
        frame_options options = split_at(MESHLOD_HARDWARE_ONLY);
        picture hardware = render_picture(&view, &options);
        for (uint32_t size = 20; size < 90; size += size / 2) {
            options = split_at((uint32_t)((float)size / (camera.distance - 0.95f)));
            describe_case("step %u, split %u", step, options.scene.software_pixels);
            meshlod_scene_report report = render_frame(the_renderer(), &view, &options).report;
            mixed += report.software_meshlets > 1 && report.software_meshlets + 1 < report.meshlets_drawn;
            picture both = take_picture();
            for (uint32_t i = 0; i < both.width * both.height; ++i)
                CHECK_THAT(is_covered(&both, i % both.width, i / both.width) ||
                               !is_inside(&hardware, i % both.width, i / both.width),
                           "pixel (%u, %u) is lost", i % both.width, i / both.width);
            free_picture(&both);
        }
        free_picture(&hardware);
    }
    CHECK_AT_LEAST(mixed, steps);
    release_stage(&set);
}

// Clip x and y are world x and z, so that the plane fills the picture when it is scaled by 2.
static const float from_above[16] = {1, 0, 0, 0, 0, 0, -1, 0, 0, 0.25f, 0, 0.5f, 0, 0, 0, 1};

// Of the source mesh, with reversed depth.
static meshlod_view view_through(const float rows[16], uint32_t width, uint32_t height, uint32_t flags) {
    meshlod_camera camera = {.projection = rows,
                             .matrix_order = MESHLOD_TRANSLATION_AT_3,
                             .flags = MESHLOD_CAMERA_REVERSED_DEPTH | flags,
                             .width = width,
                             .height = height};
    meshlod_view view;
    CHECK_OK(meshlod_make_view(&view, &camera, &(meshlod_view_options){.force_level = 1}, &test_message));
    return view;
}

static uint32_t* render_triangle_indices(const meshlod_view* view, uint32_t split) {
    frame_options options = split_at(split);
    meshlod_scene_report report = render_frame(the_renderer(), view, &options).report;
    CHECK_EQUAL(report.software_meshlets, split == MESHLOD_HARDWARE_ONLY ? 0 : report.meshlets_drawn);
    uint32_t* words = read_raster_words(EXAMPLE_MAIN_VIEW);
    for (uint32_t i = 0; i < meshlod_draw_width(*view) * meshlod_draw_height(*view); ++i)
        words[i] = words[2 * i] ? words[2 * i] & 0xff : MESHLOD_NONE;
    return words;
}

// All corners, and many points of every edge, are on pixel centres. The triangles run from 2 to 512 pixels a side.
GPU_TEST(a_pixel_on_an_edge_goes_to_the_triangle_below_or_right_of_it_as_in_hardware) {
    const uint32_t cases[][2] = {{128, 16}, {128, 256}, {32, 128}, {2, 512}}; // triangles, and pixels across
    for (uint32_t i = 0; i < 2 * COUNT_OF(cases); ++i) {
        describe_case("case %u", i);
        stage set = {0};
        add_mesh(&set, make_plane(cases[i / 2][0]), 256, 256);
        show_stage(&set);
        uint32_t across = cases[i / 2][1], side = 2 * across;
        float first = -1 + 7.0f / (float)side; // the centre of pixel 3
        meshlod_instance instance =
            instance_from((float[]){i % 2 ? -1 : 1, 0, 0, first + (float)(i % 2), 0, 1, 0, 0, 0, 0, 1, first}, 0);
        set_instances(the_renderer(), &instance, 1);
        meshlod_view view = view_through(from_above, side, side, 0);
        uint32_t* hardware = render_triangle_indices(&view, MESHLOD_HARDWARE_ONLY);
        uint32_t* software = render_triangle_indices(&view, MESHLOD_MAX_SOFTWARE_PIXELS);
        for (uint32_t p = 0; p < side * side; ++p) {
            CHECK_EQUAL(software[p] != MESHLOD_NONE, p % side - 3 < across && p / side - 3 < across);
            CHECK_EQUAL(software[p], hardware[p]);
        }
        free(hardware);
        free(software);
        release_stage(&set);
    }
}

// Floats are coarse at the far end of so wide a picture, and in so low a one the viewport cuts many edges.
GPU_TEST(both_rasterizers_give_each_pixel_to_the_same_triangle_in_the_widest_viewport) {
    stage set = {0};
    add_mesh(&set, make_plane(20000), 8, 8);
    show_stage(&set);
    meshlod_instance instance = instance_from(identity, 0);
    set_instances(the_renderer(), &instance, 1);
    const float rows[16] = {2.4f, 0, 0.03f, -1.1f, 0.1f, 0, -31, 15, 0, 0, 0, 0.5f, 0.2f, -0.1f, 0.1f, 1};
    const uint32_t pixels = MESHLOD_MAX_RASTER_SIDE * 48;
    meshlod_view view = view_through(rows, MESHLOD_MAX_RASTER_SIDE, 48, 0);
    uint32_t* hardware = render_triangle_indices(&view, MESHLOD_HARDWARE_ONLY);
    uint32_t* software = render_triangle_indices(&view, MESHLOD_MAX_SOFTWARE_PIXELS);
    uint32_t others = 0, covered = 0;
    for (uint32_t p = 0; p < pixels; ++p) {
        others += software[p] != hardware[p];
        covered += software[p] != MESHLOD_NONE;
    }
    CHECK_EQUAL(others, 0);
    CHECK_EQUAL(covered, pixels);
    free(hardware);
    free(software);
    release_stage(&set);
}

GPU_TEST(under_clamped_depth_the_compute_rasterizer_flattens_what_lies_before_the_near_plane) {
    stage set = {0};
    add_mesh(&set, make_plane(2), 0, 0);
    show_stage(&set);
    meshlod_instance slope = instance_from((float[]){2, 0, 0, -1, 4, 1, 0, 0, 0, 0, 2, -1}, 0);
    set_instances(the_renderer(), &slope, 1);
    frame_options options = split_at(MESHLOD_MAX_SOFTWARE_PIXELS);
    for (uint32_t clamped = 0; clamped < 2; ++clamped) {
        meshlod_view view = view_through(from_above, 32, 32, clamped ? MESHLOD_CAMERA_CLAMPED_DEPTH : 0);
        CHECK_EQUAL(render_frame(the_renderer(), &view, &options).report.software_meshlets, clamped);
        picture shot = take_picture();
        for (uint32_t x = 0; x < 32; ++x)
            CHECK_NEAR(shot.depths[5 * 32 + x], x < 16 ? 0.5 + (x + 0.5) / 32 : clamped, 1e-5);
        free_picture(&shot);
    }
    release_stage(&set);
}

static picture render_with_hooks(meshlod_instance instance, uint32_t user, const meshlod_view* view, uint32_t split) {
    static meshlod_instance shown;
    shown = instance;
    shown.user = user;
    set_instances(the_renderer(), &shown, 1);
    shader_names shaders = *get_shaders(the_renderer());
    shaders.raster = "test_raster";
    shaders.raster_mesh = "test_raster_mesh";
    shaders.raster_pixel = "test_raster_pixel";
    frame_options options = split_at(split);
    options.shaders = &shaders;
    meshlod_scene_report report = render_frame(the_renderer(), view, &options).report;
    CHECK_EQUAL(report.software_meshlets > 0, split != MESHLOD_HARDWARE_ONLY);
    return take_picture();
}

static test_mesh make_mapped_plane(void) {
    test_mesh plane = make_plane(8);
    plane.uvs = must_allocate(plane.vertex_count, 2 * sizeof(float));
    for (uint32_t v = 0; v < plane.vertex_count; ++v) {
        plane.uvs[2 * v] = plane.positions[v].x;
        plane.uvs[2 * v + 1] = plane.positions[v].z;
    }
    return plane;
}

// The camera looks along -z, so a pixel's depth gives its z, which is its v.
GPU_TEST(both_rasterizers_move_vertices_and_test_alpha_through_the_hooks_when_they_draw_only_depth) {
    stage set = {0};
    add_mesh(&set, make_mapped_plane(), 0, 0);
    show_stage(&set);
    orbit camera = {.target = {0.5f, 0.5f, 0}, .distance = 1.6f, .near_plane = 0.1f, .width = 160, .height = 200};
    meshlod_view view = view_from(camera, (meshlod_view_options){.force_level = 1});
    meshlod_instance plane = instance_from(identity, 0), lifted = plane;
    lifted.world[1].w = 0.125f;
    for (uint32_t i = 0; i < 2; ++i) {
        uint32_t split = i ? MESHLOD_MAX_SOFTWARE_PIXELS : MESHLOD_HARDWARE_ONLY, kept = 0;
        describe_case("split %u", split);
        picture whole = render_with_hooks(lifted, 0, &view, split);
        picture striped = render_with_hooks(plane, LIFTED | STRIPED, &view, split);
        for (uint32_t p = 0; p < whole.width * whole.height; ++p) {
            double phase = whole.depths[p] > 0 ? fmod(4 * (1.6 - 0.1 / whole.depths[p]), 1) : 0.75;
            if (fabs(phase - 0.5) > 0.002 && fabs(phase - 0.5) < 0.498)
                CHECK_EQUAL(striped.depths[p], phase < 0.5 ? whole.depths[p] : 0);
            kept += striped.depths[p] > 0;
        }
        CHECK_AT_LEAST(kept, 2000);
        free_picture(&whole);
        free_picture(&striped);
    }
    release_stage(&set);
}
