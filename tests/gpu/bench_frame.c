// Times whole frames at 1920 by 1080: the mesh-shader path against the raster path, selection's fixed cost, and five
// views joined against five apart.
//
//     bench-frame SPIRV_FOLDER [FILE.mlod INSTANCES]...
//
// With no file it draws 10,000 of a generated ring. Times are medians of GPU timestamps, barriers included.
#include <stdio.h>
#include <stdlib.h>

#include "../../examples/renderer/cascades.h"
#include "../../examples/renderer/field.h"
#include "../../examples/renderer/renderer.h"
#include "../../examples/vulkan/support.h"
#include "../support/meshes.h"

#define FRAMES 21
#define WARM_FRAMES 8 // make the pipelines and the pyramids, and raise the GPU's clock
#define WIDTH 1920
#define HEIGHT 1080
#define CASCADE_SIDE 2048

static int compare_frames(const void* a, const void* b) {
    double x = frame_milliseconds(a), y = frame_milliseconds(b);
    return (x > y) - (x < y);
}

static frame_result measure(const char* name, renderer* drawer, const meshlod_view* view, frame_options options) {
    frame_result results[FRAMES];
    for (int i = -WARM_FRAMES; i < FRAMES; ++i)
        results[i < 0 ? 0 : i] = render_frame(drawer, view, &options);
    qsort(results, FRAMES, sizeof(*results), compare_frames);
    frame_result median = results[FRAMES / 2];
    if (median.report.overflow)
        die("%s overflowed, with flags %u", name, median.report.overflow);
    printf("%-20s %6.3f %6.3f ", name, frame_milliseconds(&median), selection_milliseconds(&median));
    for (uint32_t kind = 0; kind < PASS_KINDS; ++kind)
        if (kind != MESHLOD_PASS_PERSISTENT && kind != MESHLOD_PASS_BIN)
            printf(" %6.3f", median.milliseconds[kind]);
    printf(" %8u %8u %9u\n", median.report.meshlets_drawn, median.report.software_meshlets,
           median.report.triangles_drawn);
    fflush(stdout);
    return median;
}

static meshlod_view view_of(const orbit* camera) {
    camera_matrices matrices;
    meshlod_camera described = describe_camera(&matrices, camera);
    meshlod_view view;
    meshlod_message message;
    must_succeed(meshlod_make_view(&view, &described, NULL, &message), "the camera", &message);
    return view;
}

static frame_options with_occlusion(const renderer* drawer, draw_path path) {
    frame_options options = {.path = path, .scene = get_scene_options(drawer->meshes)};
    options.scene.flags = MESHLOD_SCENE_OCCLUSION;
    return options;
}

static void compare_paths(renderer* drawer, const orbit* camera) {
    meshlod_view view = view_of(camera);
    frame_result mesh = measure("mesh shader", drawer, &view, with_occlusion(drawer, PATH_SCENE));
    frame_options options = with_occlusion(drawer, PATH_RASTER);
    frame_result raster = measure("raster", drawer, &view, options);
    for (uint32_t split = 16; split <= MESHLOD_MAX_SOFTWARE_PIXELS; split *= 2) {
        char name[32];
        snprintf(name, sizeof(name), "  split at %u", split > 16 ? split : 0);
        options.scene.software_pixels = split > 16 ? split : MESHLOD_HARDWARE_ONLY;
        measure(name, drawer, &view, options);
    }
    printf("the raster path takes %.2f of the mesh shader's frame\n",
           frame_milliseconds(&raster) / frame_milliseconds(&mesh));
}

static void compare_views(renderer* drawer, const orbit* camera, meshlod_sphere bounds) {
    meshlod_view cascades[EXAMPLE_CASCADES], view = view_of(camera);
    meshlod_sphere world = bound_instances(drawer->instances, drawer->instance_count, &bounds);
    make_cascades(cascades, camera, (meshlod_view_options){0}, world, CASCADE_SIDE);
    frame_options options = with_occlusion(drawer, PATH_RASTER);
    options.scene.max_nodes = options.scene.max_meshlets = options.scene.max_visible = 1 << 18;
    options.cascades = cascades;
    frame_result joined = measure("five views, joined", drawer, &view, options);
    options.views_apart = true;
    frame_result apart = measure("five views, apart", drawer, &view, options);
    printf("joined views select in %.2f of the time\n",
           selection_milliseconds(&joined) / selection_milliseconds(&apart));
}

static void bench_model(renderer* drawer, const char* name, const meshlod_hierarchy* hierarchy, uint32_t count) {
    geometry meshes = {0};
    if (!add_hierarchy(&meshes, hierarchy))
        die("out of memory");
    set_meshes(drawer, &meshes, hierarchy);
    printf("\n%s: %u meshlets, a tree %u high, %u materials\n", name, hierarchy->meshlet_count, meshes.tree_height,
           meshes.material_count);
    printf("%-20s  frame select   reset   walk   test   sort pyramid  draw raster pixels  shade meshlets software "
           "triangles\n",
           "");

    meshlod_instance* instances = must_allocate(count, sizeof(*instances));
    meshlod_message message;
    must_succeed(meshlod_make_instance(instances, NULL, NULL, &message), name, &message);
    set_instances(drawer, instances, 1);
    orbit camera = frame_sphere(hierarchy->bounds, WIDTH, HEIGHT);
    meshlod_view view = view_of(&camera);
    measure("one, mesh shader", drawer, &view, with_occlusion(drawer, PATH_SCENE));
    measure("one, raster", drawer, &view, with_occlusion(drawer, PATH_RASTER));

    for (uint32_t i = 0; i < count; ++i)
        must_succeed(place_in_field(&instances[i], i, count, 0, hierarchy->bounds, &message), name, &message);
    set_instances(drawer, instances, count);
    camera = frame_field(count, WIDTH, HEIGHT);
    printf("%u instances\n", count);
    compare_paths(drawer, &camera);
    compare_views(drawer, &camera, hierarchy->bounds);
    free(instances);
    release_geometry(&meshes);
}

static void bench_file(renderer* drawer, const char* path, uint32_t count) {
    size_t size = 0;
    void* bytes = must_read_file(path, &size);
    meshlod_hierarchy hierarchy;
    meshlod_message message;
    must_succeed(meshlod_load(&hierarchy, bytes, size, NULL, &message), path, &message);
    free(bytes);
    bench_model(drawer, path, &hierarchy, count);
    meshlod_release_hierarchy(&hierarchy);
}

static void bench_ring(renderer* drawer) {
    test_mesh ring = make_ring(1000000, 1);
    meshlod_mesh mesh = describe_mesh(&ring);
    meshlod_hierarchy hierarchy;
    meshlod_message message;
    must_succeed(meshlod_build(&hierarchy, &mesh, NULL, NULL, &message), "the ring", &message);
    bench_model(drawer, "a ring", &hierarchy, 10000);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&ring);
}

int main(int argc, char** argv) {
    bool usable = argc % 2 == 0;
    for (int i = 3; i < argc; i += 2)
        usable = usable && (uint32_t)strtoul(argv[i], NULL, 10) > 0;
    if (!usable)
        die("usage: bench-frame SPIRV_FOLDER [FILE.mlod INSTANCES]...");
    gpu_device gpu;
    renderer drawer;
    gpu_open(&gpu, &(gpu_options){.shader_folder = argv[1]});
    make_renderer(&drawer, &gpu);
    printf("%s, %d by %d, 1 pixel, with occlusion; in ms\n", gpu.properties.deviceName, WIDTH, HEIGHT);
    if (argc == 2)
        bench_ring(&drawer);
    for (int i = 2; i < argc; i += 2)
        bench_file(&drawer, argv[i], (uint32_t)strtoul(argv[i + 1], NULL, 10));
    release_renderer(&drawer);
    gpu_close(&gpu);
    return 0;
}
