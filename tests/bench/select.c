// The walk of the tree against the flat test, for 1-pixel cuts of one large mesh. The argument is its triangle count.
#include <stdio.h>
#include <stdlib.h>

#include "../../src/builder/dag/group_bvh.h"
#include "../support/cameras.h"
#include "../support/hosts.h"
#include "../support/meshes.h"
#include "../support/require.h"

static meshlod_message message;

// The least of several runs, in seconds of CPU time.
static double time_selection(meshlod_cut* cut, uint32_t* meshlets, const meshlod_hierarchy* hierarchy,
                             const meshlod_view* view, uint32_t flat) {
    meshlod_select_options options = {.flat = flat};
    double best = INFINITY;
    for (int run = 0; run < 20; ++run) {
        double start = cpu_seconds();
        require_ok(meshlod_select(cut, meshlets, hierarchy->meshlet_count, hierarchy, view, NULL, &options, &message),
                   &message);
        best = fmin(best, cpu_seconds() - start);
    }
    return best;
}

// The eyes are those of the quality figures, 1 to 5.66 diagonals away, after two that are closer.
static void compare_selections(const meshlod_hierarchy* hierarchy, uint32_t* meshlets) {
    printf("%9s %8s %8s %8s %9s %9s %7s\n", "diagonals", "drawn", "tested", "nodes", "walk ms", "flat ms", "ratio");
    double diagonal = 2 * sqrt(2) * hierarchy->bounds.radius, product = 1;
    for (int i = 0; i < 8; ++i) {
        double diagonals = i < 2 ? 0.25 * (i + 1) : pow(2, (i - 2) / 2.0), distance = diagonals * diagonal;
        test_camera camera =
            look_at((point){0.8 * distance * cos(i), 0.6 * distance, 0.8 * distance * sin(i)}, (point){0, 0, 0});
        meshlod_camera described = describe_camera(&camera);
        meshlod_view view;
        require_ok(meshlod_make_view(&view, &described, NULL, &message), &message);
        meshlod_cut cut, flat_cut;
        double walk = time_selection(&cut, meshlets, hierarchy, &view, 0);
        double flat = time_selection(&flat_cut, meshlets, hierarchy, &view, 1);
        if (cut.triangle_count != flat_cut.triangle_count)
            exit(1);
        printf("%9.2f %8u %8u %8u %9.3f %9.3f %7.1f\n", diagonals, cut.meshlet_count, cut.meshlets_tested,
               cut.nodes_tested, walk * 1e3, flat * 1e3, flat / walk);
        product *= flat / walk;
    }
    printf("the walk is %.1f times as fast as the flat test, in the geometric mean\n", pow(product, 1.0 / 8));
}

static void time_the_rest(const meshlod_hierarchy* hierarchy, uint32_t* meshlets) {
    double start = cpu_seconds();
    meshlod_hierarchy copy = *hierarchy;
    ml_arena arena = ml_make_arena(ml_host_allocator(NULL));
    ml_build_tree(&copy, &arena, &arena);
    printf("building the tree over %u groups: %.1f ms\n", copy.group_count, (cpu_seconds() - start) * 1e3);
    ml_release_arena(&arena);

    start = cpu_seconds();
    meshlod_cut cut;
    require_ok(meshlod_cut_by_triangles(&cut, meshlets, copy.meshlet_count, hierarchy,
                                        copy.levels[0].triangle_count / 2, &message),
               &message);
    printf("a cut by triangle budget: %.1f ms\n", (cpu_seconds() - start) * 1e3);

    start = cpu_seconds();
    test_allocator allocator = {0};
    meshlod_host host = {0};
    use_test_allocator(&host, &allocator);
    require_ok(meshlod_validate(hierarchy, &host, &message), &message);
    printf("validation: %.2f s of CPU time, %.1f MB\n", cpu_seconds() - start, (double)allocator.peak_bytes / 1e6);
}

int main(int argc, char** argv) {
    test_mesh mesh = make_ring(argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 20000000, 1);
    meshlod_mesh described = describe_mesh(&mesh);
    meshlod_hierarchy hierarchy;
    require_ok(meshlod_build(&hierarchy, &described, NULL, NULL, &message), &message);
    printf("a ring of %u triangles: %u meshlets, %u nodes, %u deep\n", mesh.triangle_count, hierarchy.meshlet_count,
           hierarchy.node_count, hierarchy.nodes[0].height);
    free_mesh(&mesh);

    uint32_t* meshlets = allocate_zeroed(hierarchy.meshlet_count, sizeof(uint32_t));
    compare_selections(&hierarchy, meshlets);
    time_the_rest(&hierarchy, meshlets);
    free(meshlets);
    meshlod_release_hierarchy(&hierarchy);
    return 0;
}
