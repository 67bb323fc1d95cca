// Writes one of the generated meshes as binary PLY, for the demo and for tests of the tool and the viewer.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/meshes.h"

static test_mesh make_shape(const char* name, uint32_t triangles, uint32_t seed) {
    if (strcmp(name, "ring") == 0)
        return make_ring(triangles, seed);
    if (strcmp(name, "terrain") == 0)
        return make_terrain(triangles, seed);
    if (strcmp(name, "leaves") == 0)
        return make_leaves(triangles, seed);
    if (strcmp(name, "messy") == 0)
        return make_messy(triangles, seed);
    if (strcmp(name, "plane") == 0)
        return make_plane(triangles);
    if (strcmp(name, "cube") == 0)
        return make_cube(triangles);
    if (strcmp(name, "sphere") == 0)
        return make_sphere(triangles);
    return (test_mesh){0};
}

static void write_ply(FILE* out, const test_mesh* mesh) {
    fprintf(out,
            "ply\nformat binary_little_endian 1.0\nelement vertex %u\nproperty float x\nproperty float y\n"
            "property float z\n%s%selement face %u\nproperty list uchar uint vertex_indices\nend_header\n",
            mesh->vertex_count, mesh->normals ? "property float nx\nproperty float ny\nproperty float nz\n" : "",
            mesh->uvs ? "property float s\nproperty float t\n" : "", mesh->triangle_count);
    for (size_t v = 0; v < mesh->vertex_count; ++v) {
        fwrite(mesh->positions + v, sizeof(float), 3, out);
        if (mesh->normals)
            fwrite(mesh->normals + v, sizeof(float), 3, out);
        if (mesh->uvs)
            fwrite(mesh->uvs + 2 * v, sizeof(float), 2, out);
    }
    for (size_t t = 0; t < mesh->triangle_count; ++t) {
        fputc(3, out);
        fwrite(mesh->indices + 3 * t, sizeof(uint32_t), 3, out);
    }
}

int main(int argc, char** argv) {
    test_mesh mesh = {0};
    if (argc == 3 || argc == 4)
        mesh = make_shape(argv[1], (uint32_t)strtoul(argv[2], NULL, 10),
                          argc == 4 ? (uint32_t)strtoul(argv[3], NULL, 10) : 1);
    if (!mesh.positions) {
        fputs("usage: generate ring|terrain|leaves|messy|plane|cube|sphere TRIANGLES [SEED] > OUT.ply\n", stderr);
        return 2;
    }
    write_ply(stdout, &mesh);
    free_mesh(&mesh);
    return fflush(stdout) != 0 || ferror(stdout);
}
