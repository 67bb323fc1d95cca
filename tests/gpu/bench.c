// Times the selection of a field of instances on the GPU: both walks, with and without occlusion, and the flat test.
//
//     bench SPIRV_FOLDER [INSTANCES [TRIANGLES [THREAD_GROUPS...]]]
//
// Times are medians of GPU timestamps round the compute passes, their barriers included, and leave out drawing.
#include <stdio.h>
#include <stdlib.h>

#include "flat.h"

#include "../../examples/renderer/field.h"
#include "../../examples/vulkan/support.h"
#include "../support/meshes.h"

#define FRAMES 15

typedef frame_result selection(renderer* drawer, const meshlod_view* view, const frame_options* options);

static int compare_times(const void* a, const void* b) {
    double x = selection_milliseconds(a), y = selection_milliseconds(b);
    return (x > y) - (x < y);
}

// The first frames make the pipelines and the pyramid, and raise the GPU's clock.
static double measure(const char* name, selection* run, renderer* drawer, const meshlod_view* view,
                      const frame_options* options) {
    frame_result results[FRAMES];
    for (int i = -3; i < FRAMES; ++i)
        results[i < 0 ? 0 : i] = run(drawer, view, options);
    qsort(results, FRAMES, sizeof(*results), compare_times);
    const frame_result* median = &results[FRAMES / 2];
    if (median->report.overflow)
        die("%s overflowed, with flags %u", name, median->report.overflow);
    printf("%-22s %6u %9.3f ", name, drawer->constants.scenes->thread_groups, selection_milliseconds(median));
    for (uint32_t kind = 0; kind <= MESHLOD_PASS_DRAW; ++kind)
        printf(" %7.3f", median->milliseconds[kind]);
    printf(" %8u %8u %8u %8u %9u %5u\n", median->report.nodes_visited, median->report.meshlets_tested,
           median->report.meshlets_retested, median->report.meshlets_drawn, median->report.triangles_drawn,
           median->report.late_nodes);
    fflush(stdout);
    return selection_milliseconds(median);
}

static void compare_walks(renderer* drawer, const meshlod_view* view, uint32_t thread_groups) {
    static const char* const names[] = {"default", "default, occlusion", "persistent", "persistent, occlusion"};
    frame_options options = {.scene = get_scene_options(drawer->meshes)};
    options.scene.thread_groups = thread_groups;
    double flat = measure("flat", select_flat, drawer, view, &options), walks[COUNT_OF(names)];
    for (uint32_t flags = 0; flags < COUNT_OF(names); ++flags) {
        options.scene.flags = flags;
        options.select_only = !(flags & MESHLOD_SCENE_OCCLUSION);
        walks[flags] = measure(names[flags], render_frame, drawer, view, &options);
    }
    printf("the flat test takes %.0f times as long as the default walk\n\n", flat / walks[0]);
}

static uint32_t get_argument(int argc, char** argv, int index, uint32_t otherwise) {
    return index < argc ? (uint32_t)strtoul(argv[index], NULL, 10) : otherwise;
}

int main(int argc, char** argv) {
    if (argc < 2)
        die("usage: bench SPIRV_FOLDER [INSTANCES [TRIANGLES [THREAD_GROUPS...]]]");
    uint32_t count = get_argument(argc, argv, 2, 100000);
    test_mesh ring = make_ring(get_argument(argc, argv, 3, 1000000), 1);
    meshlod_mesh mesh = describe_mesh(&ring);
    meshlod_hierarchy hierarchy;
    meshlod_message message;
    must_succeed(meshlod_build(&hierarchy, &mesh, NULL, NULL, &message), "the ring", &message);
    geometry meshes = {0};
    if (!add_hierarchy(&meshes, &hierarchy))
        die("out of memory");
    meshlod_instance* instances = must_allocate(count, sizeof(*instances));
    for (uint32_t i = 0; i < count; ++i)
        must_succeed(place_in_field(&instances[i], i, count, 0, hierarchy.bounds, &message), "the field", &message);
    camera_matrices matrices;
    orbit low = frame_field(count, 1920, 1080);
    meshlod_camera camera = describe_camera(&matrices, &low);
    meshlod_view view;
    must_succeed(meshlod_make_view(&view, &camera, NULL, &message), "the camera", &message);

    gpu_device gpu;
    renderer drawer;
    gpu_open(&gpu, &(gpu_options){.shader_folder = argv[1]});
    make_renderer(&drawer, &gpu);
    set_meshes(&drawer, &meshes, &hierarchy);
    set_instances(&drawer, instances, count);
    printf("%s: %u instances of %u triangles (%u meshlets, a tree %u high), 1920 by 1080, 1 pixel; in ms\n\n",
           gpu.properties.deviceName, count, ring.triangle_count, hierarchy.meshlet_count, meshes.tree_height);
    printf("%-22s %6s %9s    reset    walk persist    test     bin    sort pyramid    draw %8s %8s %8s %8s %9s %5s\n",
           "", "groups", "selection", "nodes", "tested", "retested", "drawn", "triangles", "late");
    for (int i = 4; i == 4 || i < argc; ++i)
        compare_walks(&drawer, &view, get_argument(argc, argv, i, 0));

    release_renderer(&drawer);
    gpu_close(&gpu);
    free(instances);
    release_geometry(&meshes);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&ring);
    return 0;
}
