// A chain's levels against meshopt_simplify, at equal triangles, by measured distance to the source. The arguments are
// model files; with none it makes meshes of its own. Both simplifiers get positions alone.
#include <meshoptimizer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../examples/common/model.h"
#include "../support/hosts.h"
#include "../support/meshes.h"
#include "../support/require.h"

static meshlod_message message;

// Its error, or 0 if it could not get down to within a tenth of that many triangles, or left none.
static double plain_error(const meshlod_mesh* source, size_t triangle_count) {
    uint32_t* indices = allocate_zeroed(source->triangle_count, 3 * sizeof(uint32_t));
    meshlod_mesh plain = *source;
    plain.indices = indices;
    plain.triangle_count = meshopt_simplify(indices, source->indices, source->triangle_count * 3, source->positions,
                                            source->vertex_count, 12, triangle_count * 3, 1e30f, 0, NULL) /
                           3;
    meshlod_distance distance = {0};
    if (plain.triangle_count > 0 && plain.triangle_count * 10 <= triangle_count * 11)
        require_ok(meshlod_measure(&distance, &plain, source, NULL, &message), &message);
    free(indices);
    return fmaxf(distance.source_to_cut, distance.cut_to_source);
}

// The geometric mean, over the levels, of our error over the plain one.
static double compare(const char* name, const meshlod_mesh* mesh) {
    double start = cpu_seconds();
    meshlod_chain chain;
    require_ok(meshlod_build_chain(&chain, mesh, NULL, NULL, &message), &message);
    printf("%-14.14s %8zu %6.2f ", name, mesh->triangle_count, cpu_seconds() - start);

    // Level 0 is the source, welded. Errors under a float's precision at the mesh's size all count as that.
    meshlod_mesh source = {.positions = chain.vertices.positions, .vertex_count = chain.vertices.source_count};
    source.indices = chain.indices;
    source.triangle_count = chain.levels[0].triangle_count;
    double least = 1e-5 * chain.bounds.radius, product = 1, count = 0;
    for (uint32_t l = 1; l < chain.level_count; ++l) {
        double plain = plain_error(&source, chain.levels[l].triangle_count);
        double ratio = fmax(chain.levels[l].geometric_error, least) / fmax(plain, least);
        printf(plain > 0 ? " %5.2f" : "     -", ratio);
        product *= plain > 0 ? ratio : 1;
        count += plain > 0;
    }
    meshlod_release_chain(&chain);
    double mean = pow(product, 1 / fmax(count, 1));
    printf("   mean %.2f\n", mean);
    return mean;
}

int main(int argc, char** argv) {
    printf("%-14s %8s %6s   our error over meshopt_simplify's, level by level\n", "mesh", "tris", "cpu s");
    const char* names[] = {"ring", "terrain", "messy", "leaves"};
    test_mesh (*makers[])(uint32_t, uint32_t) = {make_ring, make_terrain, make_messy, make_leaves};
    int count = argc > 1 ? argc - 1 : 4;
    double product = 1;
    for (int i = 0; i < count; ++i) {
        if (argc > 1) {
            model loaded;
            require_ok(read_model(&loaded, argv[i + 1], MODEL_POSITIONS_ONLY, &message) ? MESHLOD_OK
                                                                                        : MESHLOD_ERROR_MESH,
                       &message);
            const char* slash = strrchr(argv[i + 1], '/');
            product *= compare(slash ? slash + 1 : argv[i + 1], &loaded.mesh);
            free_model(&loaded);
        } else {
            test_mesh mesh = makers[i](100000, 1);
            meshlod_mesh described = describe_mesh(&mesh);
            product *= compare(names[i], &described);
            free_mesh(&mesh);
        }
    }
    printf("our error is %.2f of meshopt_simplify's, in the geometric mean\n", pow(product, 1.0 / count));
    return 0;
}
