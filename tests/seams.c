// A border between UV islands may slide only as far as the stored error owns up to.
#include <stdlib.h>

#include "../src/api/stages.h"
#include "../src/core/vector.h"
#include "support/hosts.h"
#include "support/meshes.h"
#include "support/test.h"

// A flat frame of eight long triangles round a small square, which is an island of its own. It has its own material
// too, so it cannot vanish.
static test_mesh make_framed_label(float half) {
    static const float xs[4] = {-1, 1, 1, -1}, zs[4] = {1, 1, -1, -1};
    test_mesh mesh = allocate_mesh(12, 10);
    mesh.uvs = allocate_zeroed(12, 2 * sizeof(float));
    for (size_t v = 0; v < 12; ++v) {
        float size = v < 4 ? 1 : half;
        mesh.positions[v] = ml_make_vec(xs[v % 4] * size, 0, zs[v % 4] * size);
        mesh.uvs[v * 2] = mesh.positions[v].x / 2 + (v < 8 ? 0.5f : 3);
        mesh.uvs[v * 2 + 1] = mesh.positions[v].z / 2;
    }
    mesh.materials = allocate_zeroed(10, sizeof(uint32_t));
    mesh.materials[8] = mesh.materials[9] = 1;
    uint32_t* index = mesh.indices;
    for (uint32_t side = 0; side < 4; ++side) {
        const uint32_t next = (side + 1) % 4, corners[6] = {side, next, 4 + next, side, 4 + next, 4 + side};
        for (uint32_t k = 0; k < 6; ++k)
            *index++ = corners[k];
    }
    const uint32_t label[6] = {8, 9, 10, 8, 10, 11};
    for (uint32_t k = 0; k < 6; ++k)
        *index++ = label[k];
    return mesh;
}

TEST(a_small_island_is_not_stretched_over_a_face_unless_the_error_says_so) {
    const float half = 0.02f;
    test_mesh frame = make_framed_label(half);
    meshlod_mesh mesh = describe_mesh(&frame);
    for (uint32_t count = 2; count < 10; ++count) {
        meshlod_simplified result;
        CHECK_OK(meshlod_simplify(&result, &mesh, &(meshlod_simplify_target){.triangle_count = count}, NULL, NULL,
                                  &test_message));
        CHECK_AT_MOST(result.triangle_count, count + 1);

        for (uint32_t c = 0; c < result.triangle_count * 3; ++c) {
            size_t v = result.indices[c];
            ml_vec p = v < 12 ? frame.positions[v] : ml_load_vec(result.new_positions + (v - 12) * 3);
            if ((v < 12 ? v : result.new_sources[v - 12]) >= 8)
                CHECK_AT_MOST(ml_length(p), 2 * half + 8 * result.error);
        }
        meshlod_release_simplified(&result);
    }
    free_mesh(&frame);
}
