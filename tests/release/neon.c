// neon OUT: builds meshes with the default preset and writes their arrays, for simd.py to compare between processors.
// That preset calls neither meshoptimizer nor METIS, of which no build for AArch64 is at hand.
#include <stdbool.h>
#include <stdio.h>

#include "../support/meshes.h"

static bool write_hierarchy(FILE* out, test_mesh shape) {
    meshlod_mesh mesh = describe_mesh(&shape);
    meshlod_hierarchy h;
    meshlod_message message;
    if (meshlod_build(&h, &mesh, NULL, &(meshlod_host){.thread_count = 2}, &message) != MESHLOD_OK) {
        puts(message.text);
        return false;
    }
    fwrite(h.groups, sizeof(*h.groups), h.group_count, out);
    fwrite(h.meshlets, sizeof(*h.meshlets), h.meshlet_count, out);
    fwrite(h.meshlet_triangles, sizeof(uint32_t), h.meshlet_triangle_count, out);
    fwrite(h.vertices.positions, sizeof(float[3]), h.vertices.count, out);
    if (h.vertices.attribute_floats)
        fwrite(h.vertices.attributes, sizeof(float) * h.vertices.attribute_floats, h.vertices.count, out);
    printf("%u levels\n", h.level_count);
    meshlod_release_hierarchy(&h);
    free_mesh(&shape);
    return true;
}

int main(int argc, char** argv) {
    FILE* out = argc == 2 ? fopen(argv[1], "wb") : NULL;
    if (!out)
        return 2;
    bool built = write_hierarchy(out, make_sphere(3000)) && write_hierarchy(out, make_terrain(6000, 1)) &&
                 write_hierarchy(out, make_leaves(1000, 1));
    return fclose(out) != 0 || !built;
}
