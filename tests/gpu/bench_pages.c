// Times drawing a field of instances from float pages and from packed ones, on each path.
//
//     bench SPIRV_FOLDER FILE.mlod INSTANCES [FILE.mlod INSTANCES...]
//
// Both sets of pages hold the same cut of the same vertices. Times are medians of GPU timestamps.
#include <stdlib.h>

#include "../../examples/renderer/field.h"
#include "../../examples/renderer/streamer.h"
#include "../../examples/vulkan/support.h"

#define FRAMES 15

static const draw_path paths[] = {PATH_SCENE, PATH_VERTEX, PATH_RASTER};
static const char* const path_names[] = {"mesh shader", "vertex shader", "visibility buffer"};

static double drawing_milliseconds(const frame_result* result) {
    return frame_milliseconds(result) - selection_milliseconds(result);
}

static int compare_times(const void* a, const void* b) {
    double x = drawing_milliseconds(a), y = drawing_milliseconds(b);
    return (x > y) - (x < y);
}

// The first frames make the pipelines, and raise the GPU's clock.
static frame_result measure(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    frame_result results[FRAMES];
    for (int i = -3; i < FRAMES; ++i)
        results[i < 0 ? 0 : i] = render_frame(drawer, view, options);
    qsort(results, FRAMES, sizeof(*results), compare_times);
    if (results[0].report.overflow)
        die("the frame overflowed, with flags %u", results[0].report.overflow);
    return results[FRAMES / 2];
}

static void measure_paths(frame_result* results, renderer* drawer, meshlod_bytes bytes, const meshlod_view* view) {
    streamed_file source = {.name = "the file", .bytes = {bytes.data, bytes.size}};
    streamer pages;
    geometry meshes = {0};
    open_streamer(&pages, &source, 1, UINT32_MAX, &meshes);
    set_meshes(drawer, &meshes, NULL);
    attach_streamer(&pages, drawer);
    frame_options options = {.path = PATH_VERTEX, .scene = get_scene_options(&meshes), .select_only = true};
    for (int quiet = 0; quiet < 2; quiet = update_streamer(&pages, drawer, 1024).missing_pages ? 0 : quiet + 1)
        render_frame(drawer, view, &options);
    for (size_t i = 0; i < COUNT_OF(paths); ++i) {
        options = (frame_options){.path = paths[i], .scene = get_scene_options(&meshes)};
        results[i] = measure(drawer, view, &options);
    }
    close_streamer(&pages);
    release_geometry(&meshes);
}

// The float pages are saved from the packed ones.
static meshlod_sphere save_both(meshlod_bytes* floats, meshlod_bytes* packed, const char* path) {
    meshlod_message message;
    meshlod_hierarchy given, snapped;
    size_t size;
    void* bytes = must_read_file(path, &size);
    must_succeed(meshlod_load(&given, bytes, size, NULL, &message), path, &message);
    meshlod_save_options options = {.encoding = MESHLOD_ENCODING_PACKED};
    must_succeed(meshlod_save(packed, &given, &options, NULL, &message), path, &message);
    must_succeed(meshlod_load(&snapped, packed->data, packed->size, NULL, &message), path, &message);
    must_succeed(meshlod_save(floats, &snapped, NULL, NULL, &message), path, &message);
    meshlod_sphere bounds = snapped.bounds;
    meshlod_release_hierarchy(&snapped);
    meshlod_release_hierarchy(&given);
    free(bytes);
    return bounds;
}

static void compare_pages(renderer* drawer, const char* path, uint32_t count) {
    meshlod_message message;
    meshlod_bytes files[2];
    meshlod_sphere bounds = save_both(&files[0], &files[1], path);
    meshlod_instance* instances = must_allocate(count, sizeof(*instances));
    for (uint32_t i = 0; i < count; ++i)
        must_succeed(place_in_field(&instances[i], i, count, 0, bounds, &message), "the field", &message);
    set_instances(drawer, instances, count);
    camera_matrices matrices;
    orbit low = frame_field(count, 1920, 1080);
    meshlod_camera camera = describe_camera(&matrices, &low);
    meshlod_view view;
    must_succeed(meshlod_make_view(&view, &camera, NULL, &message), "the camera", &message);

    frame_result results[2][COUNT_OF(paths)];
    for (int packed = 0; packed < 2; ++packed) {
        measure_paths(results[packed], drawer, files[packed], &view);
        meshlod_release_bytes(&files[packed]);
    }
    for (size_t i = 0; i < COUNT_OF(paths); ++i) {
        double floats = drawing_milliseconds(&results[0][i]), packed = drawing_milliseconds(&results[1][i]);
        printf("%-20s %-18s %10u %8.3f %8.3f %6.2f\n", path, path_names[i], results[1][i].report.triangles_drawn,
               floats, packed, packed / floats);
    }
    fflush(stdout);
    free(instances);
}

int main(int argc, char** argv) {
    if (argc < 4 || argc % 2)
        die("usage: bench SPIRV_FOLDER FILE.mlod INSTANCES [FILE.mlod INSTANCES...]");
    gpu_device gpu;
    renderer drawer;
    gpu_open(&gpu, &(gpu_options){.shader_folder = argv[1]});
    make_renderer(&drawer, &gpu);
    printf("%s, 1920 by 1080, 1 pixel; drawing in ms\n", gpu.properties.deviceName);
    printf("%-20s %-18s %10s %8s %8s %6s\n", "file", "path", "triangles", "floats", "packed", "ratio");
    for (int i = 2; i < argc; i += 2)
        compare_pages(&drawer, argv[i], (uint32_t)strtoul(argv[i + 1], NULL, 10));
    release_renderer(&drawer);
    gpu_close(&gpu);
    return 0;
}
