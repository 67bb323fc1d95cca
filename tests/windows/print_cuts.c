// print_cuts IN.mlod: loads a file and prints a line for each of many seeded cuts, to compare across platforms.
#include <stdio.h>
#include <stdlib.h>

#include "meshlod.h"

#include "../support/random.h"

static meshlod_message message;

static void require(bool condition, const char* failure) {
    if (condition)
        return;
    fprintf(stderr, "print_cuts: %s\n", failure);
    exit(1);
}

static meshlod_hierarchy load(const char* path) {
    static char bytes[1 << 24];
    FILE* file = fopen(path, "rb");
    require(file, "cannot open the file");
    size_t size = fread(bytes, 1, sizeof(bytes), file);
    fclose(file);
    meshlod_hierarchy hierarchy;
    meshlod_host host = {.thread_count = 3};
    require(meshlod_load(&hierarchy, bytes, size, &host, &message) == MESHLOD_OK, message.text);
    return hierarchy;
}

// FNV-1a, over the position of each corner of each triangle.
static uint32_t hash_corners(const meshlod_hierarchy* hierarchy, const uint32_t* meshlets, meshlod_cut cut) {
    uint32_t* indices = calloc(cut.triangle_count + 1, 3 * sizeof(uint32_t));
    require(indices, "out of memory");
    require(meshlod_write_indices(indices, NULL, cut.triangle_count, hierarchy, meshlets, cut.meshlet_count,
                                  &message) == MESHLOD_OK,
            message.text);
    uint32_t hash = 2166136261u;
    for (uint32_t i = 0; i < 3 * cut.triangle_count; ++i) {
        const uint8_t* position = (const uint8_t*)&hierarchy->vertices.positions[3 * indices[i]];
        for (size_t k = 0; k < 3 * sizeof(float); ++k)
            hash = (hash ^ position[k]) * 16777619u;
    }
    free(indices);
    return hash;
}

// A sheared, and half the time mirrored, instance before a camera at the origin that looks along Z.
static meshlod_cut select_at_random(uint32_t* meshlets, const meshlod_hierarchy* hierarchy, rng* random) {
    float transform[16] = {[15] = 1};
    for (int i = 0; i < 15; ++i)
        if (i % 4 != 3)
            transform[i] = random_between(random, -1, 1);
    transform[14] = random_between(random, 0, 6);
    static const float projection[16] = {1, 0, 0, 0, 0, 2, 0, 0, 0, 0, 0, 1, 0, 0, 0.01f, 0};
    meshlod_camera camera = {.projection = projection, .width = 1000, .height = 500};

    meshlod_view view;
    meshlod_instance instance;
    meshlod_cut cut = {0};
    require(meshlod_make_view(&view, &camera, NULL, &message) == MESHLOD_OK &&
                meshlod_make_instance(&instance, transform, NULL, &message) == MESHLOD_OK &&
                meshlod_select(&cut, meshlets, hierarchy->meshlet_count, hierarchy, &view, &instance, NULL, &message) ==
                    MESHLOD_OK,
            message.text);
    return cut;
}

int main(int argc, char** argv) {
    require(argc == 2, "give it one file");
    meshlod_hierarchy hierarchy = load(argv[1]);
    uint32_t* meshlets = calloc(hierarchy.meshlet_count, sizeof(uint32_t));
    require(meshlets, "out of memory");
    rng random = {1};
    for (int i = 0; i < 200; ++i) {
        meshlod_cut cut = select_at_random(meshlets, &hierarchy, &random);
        printf("%u meshlets, %u triangles, hash %08x\n", cut.meshlet_count, cut.triangle_count,
               hash_corners(&hierarchy, meshlets, cut));
    }
    free(meshlets);
    meshlod_release_hierarchy(&hierarchy);
    return 0;
}
