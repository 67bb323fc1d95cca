#include "report.h"

#include <stdlib.h>

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

void record_frame(run_record* run, const viewer* shown, double wall_seconds) {
    const meshlod_pool* pool = shown->pages.pool;
    APPEND(run->gpu_times, double) = frame_milliseconds(&shown->result);
    APPEND(run->wall_times, double) = 1000 * wall_seconds;
    run->most_triangles = larger(run->most_triangles, shown->result.report.triangles_drawn);
    run->most_back_face_pixels = larger(run->most_back_face_pixels, shown->result.back_face_pixels);
    if (pool) {
        run->most_missing_pages = larger(run->most_missing_pages, pool->missing_pages);
        if (pool->budget_used > run->peak_resident_bytes)
            run->peak_resident_bytes = pool->budget_used;
    }
}

void release_run_record(run_record* run) {
    free(run->gpu_times.items);
    free(run->wall_times.items);
}

static int compare_times(const void* a, const void* b) {
    return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

static void print_spread(const char* name, array* times) {
    double* sorted = times->items;
    qsort(sorted, times->count, sizeof(double), compare_times);
    printf("\"%s\": {\"median\": %.4f, \"p99\": %.4f, \"worst\": %.4f}, ", name, sorted[times->count / 2],
           sorted[times->count * 99 / 100], sorted[times->count - 1]);
}

static void print_run(const viewer* shown, run_record* run) {
    printf("  \"run\": {");
    print_spread("gpu_milliseconds", &run->gpu_times);
    print_spread("wall_milliseconds", &run->wall_times);
    printf("\"peak_resident_bytes\": %llu, \"most_missing_pages\": %u, ", (unsigned long long)run->peak_resident_bytes,
           run->most_missing_pages);
    printf("\"most_triangles\": %u, \"most_back_face_pixels\": %u, \"incomplete_frames\": %u},\n", run->most_triangles,
           run->most_back_face_pixels, shown->incomplete_frames);
}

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

void print_json(const viewer* shown, run_record* run) {
    const settings* asked = shown->asked;
    const meshlod_scene_report* report = &shown->result.report;
    printf("{\n  \"device\": ");
    print_json_text(shown->drawer.gpu->properties.deviceName);
    printf(",\n  \"wave_size\": %u,\n  \"path\": \"%s\",\n", shown->drawer.gpu->abilities.wave_size,
           draws_whole_meshes(asked) ? "whole" : path_names[asked->path]);
    printf("  \"width\": %u,\n  \"height\": %u,\n  \"frames\": %u,\n  \"instances\": %u,\n", asked->width,
           asked->height, (uint32_t)run->gpu_times.count, shown->instance_count);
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
               (unsigned long long)shown->pages.pages_loaded, shown->pages.pool->resident_pages,
               shown->pages.pool->missing_pages, (unsigned long long)shown->pages.pool->budget_used);
    if (shown->cooked)
        printf("  \"meshes\": %u,\n  \"pinned_bytes\": %llu,\n  \"textures\": %u,\n  \"texture_bytes\": %llu,\n",
               shown->pages.pool->mesh_count, (unsigned long long)shown->pages.pool->pinned_used,
               shown->materials.texture_count, (unsigned long long)shown->materials.bytes);
    if (asked->comparison)
        printf("  \"full_detail_triangles\": %u,\n", shown->reference.report.triangles_drawn);
    print_run(shown, run);
    print_times(&shown->result);
    printf("}\n");
}
