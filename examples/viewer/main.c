// meshlod-view: draws built files with the shaders, in a window or into a file.
#include <stdlib.h>

#include "../vulkan/support.h"
#include "window.h"

static void print_json_text(const char* text) {
    putchar('"');
    for (const unsigned char* c = (const unsigned char*)text; *c; ++c)
        printf(*c < ' ' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

static void print_times(const frame_result* result) {
    static const char* const names[PASS_KINDS] = {"reset",   "walk", "persistent", "test",       "bin",   "sort",
                                                  "pyramid", "draw", "raster",     "bin_pixels", "shade", "trace"};
    printf("  \"gpu_milliseconds\": {");
    for (uint32_t kind = 0; kind < PASS_KINDS; ++kind)
        printf("\"%s\": %.4f, ", names[kind], result->milliseconds[kind]);
    printf("\"selection\": %.4f, \"frame\": %.4f}\n", selection_milliseconds(result), frame_milliseconds(result));
}

static void print_rays(const ray_scene* rays) {
    const meshlod_ray_planner* planner = rays->planner;
    printf("  \"rays\": {\"cuts\": %u, \"triangles\": %llu, \"coarse_instances\": %u, ", planner->cut_count,
           (unsigned long long)planner->triangle_count, planner->coarse_instances);
    printf("\"bytes\": %llu, \"peak_bytes\": %llu, ", (unsigned long long)rays->report.bytes,
           (unsigned long long)rays->report.peak_bytes);
    printf("\"builds\": %u, \"all_builds\": %llu, \"build_milliseconds\": %.4f},\n", rays->report.builds,
           (unsigned long long)rays->report.all_builds, rays->report.milliseconds);
}

static void print_json(const viewer* shown) {
    const settings* asked = shown->asked;
    const meshlod_scene_report* report = &shown->result.report;
    printf("{\n  \"device\": ");
    print_json_text(shown->drawer.gpu->properties.deviceName);
    printf(",\n  \"wave_size\": %u,\n  \"path\": \"%s\",\n", shown->drawer.gpu->abilities.wave_size,
           draws_whole_meshes(asked) ? "whole" : path_names[asked->path]);
    printf("  \"width\": %u,\n  \"height\": %u,\n  \"frames\": %u,\n  \"instances\": %u,\n", asked->width,
           asked->height, asked->frames, shown->instance_count);
    printf("  \"nodes_visited\": %u,\n  \"meshlets_tested\": %u,\n  \"meshlets_drawn\": %u,\n", report->nodes_visited,
           report->meshlets_tested, report->meshlets_drawn);
    printf("  \"meshlets_retested\": %u,\n", report->meshlets_retested);
    printf("  \"late_meshlets\": %u,\n  \"triangles_drawn\": %u,\n", report->late_meshlets, report->triangles_drawn);
    printf("  \"software_meshlets\": %u,\n", report->software_meshlets);
    if (traces_rays(asked))
        print_rays(&shown->rays);
    if (asked->shadows == SHADOWS_MAPS)
        printf("  \"shadow_meshlets\": %u,\n", shown->result.shadow_meshlets);
    if (asked->streams)
        printf("  \"pages_loaded\": %llu,\n  \"resident_pages\": %u,\n  \"missing_pages\": %u,\n"
               "  \"resident_bytes\": %llu,\n",
               (unsigned long long)shown->pages.pages_loaded, shown->streaming.resident_pages,
               shown->streaming.missing_pages, (unsigned long long)shown->pages.pool->budget_used);
    print_times(&shown->result);
    printf("}\n");
}

static void write_picture(viewer* shown) {
    const gpu_image* image = &shown->drawer.color;
    uint8_t* pixels = gpu_read_image(shown->drawer.gpu, image);
    for (size_t i = 0; i < (size_t)image->width * image->height * 3; ++i)
        pixels[i] = pixels[i / 3 * 4 + i % 3];
    meshlod_message message;
    if (!write_png(shown->asked->output, pixels, image->width, image->height, 3, &message))
        die("%s: %s", shown->asked->output, message.text);
    free(pixels);
}

// A flight holds still for its last fifth, so that the picture has the pages that it asked for.
static void run_headless(viewer* shown) {
    const settings* asked = shown->asked;
    for (uint32_t frame = 0; frame < asked->frames; ++frame) {
        float progress = 1.25f * (float)(frame + 1) / (float)asked->frames;
        if (asked->streams)
            fly(shown, progress < 1 ? progress : 1);
        draw_frame(shown);
    }
    if (asked->output)
        write_picture(shown);
    if (asked->json)
        print_json(shown);
}

int main(int argc, char** argv) {
    settings asked = read_settings(argv + (argc > 0));
    static viewer shown;
    load_viewer(&shown, &asked);

    bool headless = asked.output || asked.json;
    gpu_options options = {.shader_folder = asked.shader_folder, .validate = asked.validate};
    if (!headless)
        prepare_window(&options);
    gpu_device gpu;
    gpu_open(&gpu, &options);
    start_viewer(&shown, &gpu);
    (headless ? run_headless : run_window)(&shown);
    release_viewer(&shown);
    gpu_close(&gpu);

    if (gpu.validation_messages > 0)
        die("the validation layer had %u messages", gpu.validation_messages);
    if (fflush(stdout) != 0)
        die("standard output could not be written");
    return 0;
}
