// Builds the hierarchy of a hilly grid, and shows how many triangles a camera needs of it from further and further.
//     cc minimal.c -lmeshoptimizer -lmetis -lm -pthread
#include <math.h>
#include <stdio.h>

#define MESHLOD_IMPLEMENTATION
#include "meshlod.h"

enum {
    SIDE = 200,
    CELLS = (SIDE - 1) * (SIDE - 1)
};

static float positions[SIDE * SIDE][3];
static uint32_t indices[CELLS * 6];

static meshlod_mesh make_hills(void) {
    uint32_t* next = indices;
    for (uint32_t v = 0; v < SIDE * SIDE; ++v) {
        uint32_t column = v % SIDE, row = v / SIDE;
        positions[v][0] = (float)column;
        positions[v][1] = 8 * sinf((float)column / 9) * cosf((float)row / 14);
        positions[v][2] = (float)row;
        const uint32_t cell[6] = {v, v + SIDE, v + 1, v + 1, v + SIDE, v + SIDE + 1};
        for (int k = 0; k < 6 && column + 1 < SIDE && row + 1 < SIDE; ++k)
            *next++ = cell[k];
    }
    meshlod_mesh mesh = {0};
    mesh.positions = positions;
    mesh.vertex_count = SIDE * SIDE;
    mesh.indices = indices;
    mesh.triangle_count = CELLS * 2;
    return mesh;
}

int main(void) {
    meshlod_mesh mesh = make_hills();
    meshlod_hierarchy hierarchy;
    meshlod_message message;
    int ok = meshlod_build(&hierarchy, &mesh, NULL, NULL, &message) == MESHLOD_OK;

    for (int height = 20; ok && height < 10000; height *= 4) {
        const float eye[3] = {100, (float)height, 100};
        meshlod_view view; // 1080 pixels over 60 degrees; a renderer gives its matrices to meshlod_make_view
        meshlod_cut cut;
        ok = meshlod_make_point_view(&view, eye, 60, 1080, NULL, &message) == MESHLOD_OK &&
             meshlod_select(&cut, NULL, 0, &hierarchy, &view, NULL, NULL, &message) == MESHLOD_OK;
        if (ok)
            printf("from %4d up: %5u triangles in %3u meshlets\n", height, cut.triangle_count, cut.meshlet_count);
    }
    if (!ok)
        fprintf(stderr, "%s\n", message.text);
    meshlod_release_hierarchy(&hierarchy);
    return !ok;
}
