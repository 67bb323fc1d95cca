#include "check.h"

#include <stdio.h>
#include <stdlib.h>

#define ANGLE 0.5f

enum {
    PIXELS = WIDTH * HEIGHT,
    CAMERAS = 3
};

typedef struct comparison {
    size_t drawn, missing, extra;
} comparison;

// Adds 1 for each meshlet of an instance that the CPU selects. A GPU may round a close test the other way, so the
// cameras a hair nearer and farther vote too: a meshlet with all votes must be drawn, and one with none must not.
static void vote_on_cpu(uint8_t* votes, const sample_world* world, uint32_t instance) {
    const meshlod_hierarchy* mesh = &world->hierarchy;
    uint32_t* selected = allocate(mesh->meshlet_count, sizeof(uint32_t));
    for (int camera = 0; camera < CAMERAS; ++camera) {
        meshlod_view view = look_at_world(world, ANGLE, 1 + 1e-4f * (float)(camera - 1));
        meshlod_cut cut;
        check_meshlod(meshlod_select(&cut, selected, mesh->meshlet_count, mesh, &view, &world->instances[instance],
                                     NULL, &message));
        for (uint32_t i = 0; i < cut.meshlet_count; ++i)
            ++votes[selected[i]];
    }
    free(selected);
}

static void compare_instance(comparison* sum, const uint32_t* marks, const sample_world* world, uint32_t instance) {
    uint8_t* votes = allocate(world->hierarchy.meshlet_count, 1);
    vote_on_cpu(votes, world, instance);
    for (uint32_t i = 0; i < world->hierarchy.meshlet_count; ++i) {
        bool drawn = marks[i / 32] >> (i % 32) & 1;
        sum->drawn += drawn;
        sum->missing += !drawn && votes[i] == CAMERAS;
        sum->extra += drawn && votes[i] == 0;
    }
    free(votes);
}

// Draws a frame in which each meshlet marks itself as its vertices are made.
static comparison draw_and_compare(sample_renderer* r, bool occlusion) {
    const sample_world* world = r->world;
    size_t words = world->hierarchy.meshlet_count / 32 + 1, size = sizeof(uint32_t) * words * world->instance_count;
    require(size <= 1u << 30, "too many instances to check");
    ID3D12Resource_Release(r->marks.handle);
    r->marks = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, size);
    r->frame.mark_words = (uint32_t)words;
    meshlod_view view = look_at_world(world, ANGLE, 1);
    draw_frame(r, &view, occlusion);
    r->frame.mark_words = 0;

    uint32_t* marks = allocate(size, 1);
    read_back(&r->gpu, marks, size, &r->marks);
    comparison sum = {0};
    for (uint32_t i = 0; i < world->instance_count; ++i)
        compare_instance(&sum, marks + i * words, world, i);
    free(marks);
    return sum;
}

static uint32_t* read_pixels(sample_renderer* r, gpu_resource* target) {
    uint32_t* pixels = allocate(PIXELS, sizeof(uint32_t));
    read_back(&r->gpu, pixels, PIXELS * sizeof(uint32_t), target);
    return pixels;
}

// Against the frame just drawn without occlusion. Depth, unlike colour, does not depend on the order of drawing. The
// frame between is from elsewhere, so the first phase guesses badly and the second has work to do.
static bool check_occlusion(sample_renderer* r) {
    uint32_t* expected = read_pixels(r, &r->depth);
    meshlod_view elsewhere = look_at_world(r->world, ANGLE + 1, 1);
    draw_frame(r, &elsewhere, true);
    comparison found = draw_and_compare(r, true);
    uint32_t* depths = read_pixels(r, &r->depth);
    size_t changed = 0;
    for (size_t i = 0; i < PIXELS; ++i)
        changed += depths[i] != expected[i];
    free(depths);
    free(expected);
    printf("with occlusion: %zu meshlets drawn, %zu extra, %zu pixels changed\n", found.drawn, found.extra, changed);
    return found.extra == 0 && changed == 0;
}

bool check_renderer(sample_renderer* renderer, const wchar_t* picture) {
    comparison found = draw_and_compare(renderer, false);
    printf("%zu meshlets drawn; against the CPU, %zu missing and %zu extra\n", found.drawn, found.missing, found.extra);
    bool passed = found.missing == 0 && found.extra == 0;
    if (renderer->path != PATH_SIMPLE)
        passed = check_occlusion(renderer) && passed;

    uint32_t* colors = read_pixels(renderer, &renderer->color);
    write_png(picture, colors, WIDTH, HEIGHT);
    free(colors);
    puts(passed ? "passed" : "FAILED");
    return passed;
}
