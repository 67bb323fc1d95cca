// Triangles against error for both presets: what each cut claims, and the distance that it really has. The argument is
// a model file, of which only positions count; with none it makes a mesh. docs/images/error.gnuplot plots the output.
#include <stdio.h>
#include <stdlib.h>

#include "../../examples/common/model.h"
#include "../support/hosts.h"
#include "../support/meshes.h"
#include "../support/require.h"

static meshlod_message message;

static void print_cuts(const meshlod_mesh* source, meshlod_preset preset) {
    meshlod_build_options options = {.preset = preset};
    meshlod_hierarchy h;
    require_ok(meshlod_build(&h, source, &options, NULL, &message), &message);
    uint32_t* meshlets = allocate_zeroed(h.meshlet_count, sizeof(uint32_t));
    uint32_t* indices = allocate_zeroed(source->triangle_count, 3 * sizeof(uint32_t));
    meshlod_mesh mesh = {.positions = h.vertices.positions, .vertex_count = h.vertices.count, .indices = indices};

    printf("# %s: triangles, stored error and measured distance, in radii of the mesh\n",
           preset == MESHLOD_PRESET_FAST ? "fast" : "default");
    size_t root = h.level_count ? h.levels[h.level_count - 1].triangle_count : 1;
    for (size_t budget = source->triangle_count / 2; budget >= root; budget = budget * 2 / 3) {
        meshlod_cut cut;
        meshlod_distance distance;
        require_ok(meshlod_cut_by_triangles(&cut, meshlets, h.meshlet_count, &h, budget, &message), &message);
        require_ok(meshlod_write_indices(indices, NULL, budget, &h, meshlets, cut.meshlet_count, &message), &message);
        mesh.triangle_count = cut.triangle_count;
        require_ok(meshlod_measure(&distance, &mesh, source, NULL, &message), &message);
        printf("%9u %10.3g %10.3g\n", cut.triangle_count, cut.geometric_error / h.bounds.radius,
               fmaxf(distance.source_to_cut, distance.cut_to_source) / h.bounds.radius);
    }
    printf("\n\n");
    free(meshlets);
    free(indices);
    meshlod_release_hierarchy(&h);
}

static void print_presets(const meshlod_mesh* source) {
    print_cuts(source, MESHLOD_PRESET_DEFAULT);
    print_cuts(source, MESHLOD_PRESET_FAST);
}

int main(int argc, char** argv) {
    if (argc > 1) {
        model loaded;
        require_ok(read_model(&loaded, argv[1], MODEL_POSITIONS_ONLY, &message) ? MESHLOD_OK : MESHLOD_ERROR_MESH,
                   &message);
        print_presets(&loaded.mesh);
        free_model(&loaded);
    } else {
        test_mesh ring = make_ring(300000, 1);
        meshlod_mesh described = describe_mesh(&ring);
        print_presets(&described);
        free_mesh(&ring);
    }
    return 0;
}
