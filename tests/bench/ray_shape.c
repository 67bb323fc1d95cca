// Meshlets that are shaped for ray tracing against the default ones, on the models that the arguments name or else on a
// generated one. A first argument of --fast takes that preset.
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "../../examples/common/model.h"
#include "../support/area_cost.h"
#include "../support/hosts.h"
#include "../support/meshes.h"
#include "../support/require.h"

typedef struct measures {
    double source_cost, coarse_cost; // over that of one tree on the same triangles
    double meshlet_triangles, triangle_vertices;
    double drawn; // the geometric mean of the triangles of four cuts
    double seconds;
} measures;

static measures measure(const meshlod_mesh* mesh, uint32_t preset, uint32_t ray_tracing) {
    meshlod_build_options options = {.preset = preset, .meshlets.ray_tracing = ray_tracing};
    meshlod_hierarchy made;
    meshlod_message message;
    measures found = {.drawn = 1, .seconds = -cpu_seconds()};
    require_ok(meshlod_build(&made, mesh, &options, NULL, &message), &message);
    found.seconds += cpu_seconds();
    area_costs source = measure_area_costs(&made, 0), coarse = measure_area_costs(&made, made.bounds.radius / 256);
    found.source_cost = source.by_meshlet / source.unbound;
    found.coarse_cost = coarse.by_meshlet / coarse.unbound;
    found.meshlet_triangles = (double)made.meshlet_triangle_count / made.meshlet_count;
    found.triangle_vertices = (double)made.meshlet_vertex_count / made.meshlet_triangle_count;
    for (int k = 0; k < 4; ++k) {
        meshlod_cut cut;
        require_ok(meshlod_cut_by_error(&cut, NULL, 0, &made, ldexpf(made.bounds.radius, -6 - k), &message), &message);
        found.drawn *= pow(cut.triangle_count, 0.25);
    }
    meshlod_release_hierarchy(&made);
    return found;
}

static void compare(const char* name, const meshlod_mesh* mesh, uint32_t preset) {
    measures usual = measure(mesh, preset, 0), shaped = measure(mesh, preset, 1);
    printf("%5.3f %5.3f   %5.3f %5.3f   %5.1f %5.1f   %4.2f %4.2f   %9.2f %6.2f  %s\n", usual.source_cost,
           shaped.source_cost, usual.coarse_cost, shaped.coarse_cost, usual.meshlet_triangles, shaped.meshlet_triangles,
           usual.triangle_vertices, shaped.triangle_vertices, shaped.drawn / usual.drawn,
           shaped.seconds / usual.seconds, name);
    fflush(stdout);
}

int main(int argc, char** argv) {
    puts("The default shape and that for ray tracing, or the second over the first.\n"
         "area cost     area cost     triangles a   vertices a  triangles   time\n"
         "of source     of a cut      meshlet       triangle    of cuts");
    uint32_t preset = argc > 1 && strcmp(argv[1], "--fast") == 0 ? MESHLOD_PRESET_FAST : MESHLOD_PRESET_DEFAULT;
    int first = preset == MESHLOD_PRESET_FAST ? 2 : 1;
    for (int a = first; a < argc; ++a) {
        model loaded;
        meshlod_message message;
        require_ok(read_model(&loaded, argv[a], 0, &message) ? MESHLOD_OK : MESHLOD_ERROR_FILE, &message);
        compare(argv[a], &loaded.mesh, preset);
        free_model(&loaded);
    }
    if (first == argc) {
        test_mesh mesh = make_messy(100000, 1);
        meshlod_mesh described = describe_mesh(&mesh);
        compare("messy", &described, preset);
        free_mesh(&mesh);
    }
    return 0;
}
