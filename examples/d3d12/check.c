#include "check.h"

#include <stdlib.h>

#include "reference.h"

#define ANGLE 0.5f

enum {
    CAMERAS = 3,
    STALLED_FRAMES = 3 // with no page loaded, after which none will be
};

typedef struct meshlet_verdict {
    size_t drawn, missing, extra;
} meshlet_verdict;

// Adds 1 for each meshlet of an instance that the CPU selects. A GPU may round a close test the other way, so the
// cameras a hair nearer and farther vote too: a meshlet with all votes must be drawn, and one with none must not.
static void vote_on_cpu(uint8_t* votes, const sample_world* world, const meshlod_instance* instance) {
    const meshlod_hierarchy* mesh = &world->meshes[instance->mesh].whole;
    uint32_t* selected = must_allocate(mesh->meshlet_count, sizeof(uint32_t));
    for (int camera = 0; camera < CAMERAS; ++camera) {
        meshlod_view view = look_at_world(world, ANGLE, 1 + 1e-4f * (float)(camera - 1));
        meshlod_cut cut;
        require_ok(meshlod_select(&cut, selected, mesh->meshlet_count, mesh, &view, instance, NULL, &last_message),
                   "the check");
        for (uint32_t i = 0; i < cut.meshlet_count; ++i)
            ++votes[selected[i]];
    }
    free(selected);
}

static void judge_instance(meshlet_verdict* sum, const uint32_t* marks, const sample_world* world,
                           const meshlod_instance* instance) {
    uint32_t meshlet_count = world->meshes[instance->mesh].whole.meshlet_count;
    uint8_t* votes = must_allocate(meshlet_count, 1);
    vote_on_cpu(votes, world, instance);
    for (uint32_t i = 0; i < meshlet_count; ++i) {
        bool drawn = marks[i / 32] >> (i % 32) & 1;
        sum->drawn += drawn;
        sum->missing += !drawn && votes[i] == CAMERAS;
        sum->extra += drawn && votes[i] == 0;
    }
    free(votes);
}

// Draws a frame in which each meshlet that is drawn sets a bit.
static meshlet_verdict draw_and_judge_meshlets(sample_renderer* r, const meshlod_view* view, bool occlusion) {
    const sample_world* world = r->world;
    uint32_t words = 0;
    for (uint32_t m = 0; m < world->mesh_count; ++m)
        words = max(words, world->meshes[m].whole.meshlet_count / 32 + 1);
    size_t size = sizeof(uint32_t) * words * world->instance_count;
    if (size > 1u << 30)
        fail_input("the check", "there are too many instances");
    ID3D12Resource_Release(r->marks.handle);
    r->marks = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, size);
    r->frame.mark_words = words;
    draw_frame(r, view, occlusion);
    r->frame.mark_words = 0;

    uint32_t* marks = must_allocate(size, 1);
    read_back(&r->gpu, marks, size, &r->marks);
    meshlet_verdict sum = {0};
    for (size_t i = 0; i < world->instance_count; ++i)
        judge_instance(&sum, marks + i * words, world, &world->instances[i]);
    free(marks);
    return sum;
}

// With occlusion, hidden meshlets are rightly missing, and the picture shows whether any other is.
static bool check_frame(sample_renderer* r, uint8_t* picture, const uint8_t* reference, bool occlusion) {
    meshlod_view view = look_at_world(r->world, ANGLE, 1);
    meshlet_verdict meshlets = draw_and_judge_meshlets(r, &view, occlusion);
    read_back(&r->gpu, picture, 4 * (size_t)PIXELS, &r->color);
    picture_verdict pixels = judge_picture(picture, reference);
    printf("%s occlusion: %zu meshlets drawn, %zu %s and %zu extra; %u of %u pixels wrong\n",
           occlusion ? "with" : "without", meshlets.drawn, meshlets.missing, occlusion ? "hidden" : "missing",
           meshlets.extra, pixels.wrong, pixels.covered);
    return (occlusion || meshlets.missing == 0) && meshlets.extra == 0 && pixels.passed;
}

// Draws until no more pages come, and returns whether those were all that the view needs.
static bool stream_view(sample_renderer* r, float angle, bool occlusion) {
    const sample_streamer* streamer = &r->scene.streamer;
    meshlod_view view = look_at_world(r->world, angle, 1);
    for (int stalled = 0; stalled < STALLED_FRAMES;) {
        uint64_t before = streamer->pages_loaded;
        draw_frame(r, &view, occlusion);
        stalled = streamer->pages_loaded == before ? stalled + 1 : 0;
    }
    return streamer->pool->missing_pages == 0;
}

// Another view's pages come first, so that a tight budget has to evict them. The frame before the last is from there
// too, so that the first phase of occlusion culling guesses badly and the second has work to do.
static bool check_scene_path(sample_renderer* r, uint8_t* picture, const uint8_t* reference) {
    const sample_streamer* streamer = &r->scene.streamer;
    stream_view(r, ANGLE + 3, true);
    if (!stream_view(r, ANGLE, false))
        fail_input("the check", "the view needs %u more pages than --budget holds", streamer->pool->missing_pages);
    printf("streaming: %llu pages loaded in %llu frames, %u resident\n", (unsigned long long)streamer->pages_loaded,
           (unsigned long long)streamer->frame, streamer->pool->resident_pages);
    if (!check_frame(r, picture, reference, false))
        return false;

    // This frame's own requests would take pages from the view that is checked, so they are dropped.
    meshlod_view elsewhere = look_at_world(r->world, ANGLE + 3, 1);
    draw_frame(r, &elsewhere, true);
    ID3D12Resource_Release(streamer->requests.handle);
    r->scene.streamer.requests = make_buffer(&r->gpu, D3D12_HEAP_TYPE_DEFAULT, streamer->pool->request_size);
    bool passed = check_frame(r, picture, reference, true);
    printf("of those, %u were drawn in the second phase and %u by the compute rasterizer\n",
           r->scene.report.late_meshlets, r->scene.report.software_meshlets);
    return passed;
}

bool check_renderer(sample_renderer* r, const char* path) {
    meshlod_view view = look_at_world(r->world, ANGLE, 1);
    uint8_t *reference = draw_reference(r->world, &view), *picture = must_allocate(PIXELS, 4);
    bool passed = r->options.path == PATH_SIMPLE ? check_frame(r, picture, reference, false)
                                                 : check_scene_path(r, picture, reference);
    require(write_png(path, picture, WIDTH, HEIGHT, 4, &last_message), path);
    free(picture);
    free(reference);

    if (r->gpu.debug_messages)
        printf("the debug layer had %llu messages\n", (unsigned long long)r->gpu.debug_message_count);
    else
        puts("the debug layer is not installed, so the use of the API was not checked");
    passed = passed && r->gpu.debug_message_count == 0;
    puts(passed ? "passed" : "FAILED");
    return passed;
}
