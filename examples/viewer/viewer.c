#include "viewer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../renderer/field.h"
#include "../vulkan/support.h"

#define RADIANS_PER_DEGREE 0.017453293f
#define MAX_CASCADE_SIDE 2048
#define LOADS_PER_FRAME 64
#define SOFTWARE_THREAD_GROUPS 256 // a CPU pays for each group, even one that finds no work

bool draws_whole_meshes(const settings* asked) {
    return asked->chain || asked->distances.count > 0;
}

static const meshlod_hierarchy* get_outline(const viewer* shown, uint32_t file) {
    return shown->asked->streams ? &shown->streamed_files[file].file.outline : &shown->hierarchies[file];
}

static void load_file(viewer* shown, uint32_t index) {
    const char* path = shown->asked->files[index];
    meshlod_hierarchy* hierarchy = &shown->hierarchies[index];
    meshlod_message message;
    size_t size = 0;
    void* bytes = must_read_file(path, &size);
    must_succeed(meshlod_load(hierarchy, bytes, size, NULL, &message), path, &message);
    free(bytes);

    bool whole = draws_whole_meshes(shown->asked);
    if (whole)
        make_chain(&shown->chains[index], hierarchy, &(meshlod_chain_options){.max_levels = !shown->asked->chain});
    if (!(whole ? add_chain(&shown->meshes, &shown->chains[index]) : add_hierarchy(&shown->meshes, hierarchy)))
        die("%s: out of memory", path);
}

static void open_files(viewer* shown) {
    const settings* asked = shown->asked;
    for (uint32_t i = 0; i < asked->file_count; ++i) {
        shown->streamed_files[i] = (streamed_file){.name = asked->files[i], .handle = fopen(asked->files[i], "rb")};
        if (!shown->streamed_files[i].handle)
            die("%s: %s", asked->files[i], strerror(errno));
    }
    open_streamer(&shown->pages, shown->streamed_files, asked->file_count,
                  (uint64_t)((double)asked->budget * (1 << 20)), &shown->meshes);
}

// Explicit levels are all one object, which stands where the first does.
static void place_instances(viewer* shown) {
    const settings* asked = shown->asked;
    uint32_t mesh_count = asked->distances.count > 0 ? 1 : asked->file_count;
    shown->instance_count = asked->instances > 0 ? asked->instances : mesh_count;
    shown->instances = must_allocate(shown->instance_count, sizeof(meshlod_instance));
    for (uint32_t i = 0, mesh = 0; i < shown->instance_count; ++i) {
        meshlod_message message;
        meshlod_result result = asked->instances > 0
                                    ? place_in_field(&shown->instances[i], i, asked->instances, mesh,
                                                     get_outline(shown, mesh)->bounds, &message)
                                    : meshlod_make_instance(&shown->instances[i], NULL,
                                                            &(meshlod_instance_options){.mesh = mesh}, &message);
        must_succeed(result, asked->files[mesh], &message);
        mesh = mesh + 1 < mesh_count ? mesh + 1 : 0;
    }
}

static meshlod_sphere bound_world(const viewer* shown) {
    meshlod_sphere bounds[MESHLOD_MAX_LEVELS];
    for (uint32_t i = 0; i < shown->asked->file_count; ++i)
        bounds[i] = get_outline(shown, i)->bounds;
    return bound_instances(shown->instances, shown->instance_count, bounds);
}

// About the first file's centre.
static meshlod_sphere get_bounds(const viewer* shown) {
    meshlod_sphere all = get_outline(shown, 0)->bounds;
    for (uint32_t i = 1; i < shown->instance_count; ++i) {
        meshlod_sphere one = get_outline(shown, i)->bounds;
        all.radius = fmaxf(all.radius, hypotf(hypotf(one.x - all.x, one.y - all.y), one.z - all.z) + one.radius);
    }
    return all;
}

static void place_camera(viewer* shown) {
    const settings* asked = shown->asked;
    meshlod_sphere bounds = {0, 0, 0, 0.5f};
    if (asked->instances > 0) {
        shown->camera = frame_field(asked->instances, asked->width, asked->height);
    } else {
        bounds = get_bounds(shown);
        shown->camera = frame_sphere(bounds, asked->width, asked->height);
    }
    if (asked->has_distance && bounds.radius > 0)
        shown->camera.distance = asked->distance * bounds.radius;
    if (asked->has_azimuth)
        shown->camera.yaw = asked->azimuth * RADIANS_PER_DEGREE;
    if (asked->has_elevation)
        shown->camera.pitch = asked->elevation * RADIANS_PER_DEGREE;
    shown->start = shown->camera;
}

void load_viewer(viewer* out, settings* asked) {
    memset(out, 0, sizeof(*out));
    out->asked = asked;
    if (asked->streams)
        open_files(out);
    for (uint32_t i = 0; i < asked->file_count; ++i) {
        if (!asked->streams)
            load_file(out, i);
        if (get_outline(out, i)->node_count == 0)
            die("%s: it has no triangle", asked->files[i]);
    }
    for (uint32_t i = 0; i < out->meshes.material_count; ++i)
        ((uint32_t*)out->meshes.arrays[GEOMETRY_TWO_SIDED_MATERIALS].data)[i] = asked->two_sided;
    out->scene = get_scene_options(&out->meshes);
    out->scene.software_pixels = asked->split;
    if (asked->shadows == SHADOWS_MAPS) // each of five views has queues of this size, so they start small and grow
        out->scene.max_nodes = out->scene.max_meshlets = out->scene.max_visible = 1 << 17;
    place_instances(out);
    out->world = bound_world(out);
    place_camera(out);
}

void start_viewer(viewer* shown, gpu_device* gpu) {
    settings* asked = shown->asked;
    if (!asked->has_path && asked->shadows == SHADOWS_RAYS)
        asked->path = gpu->abilities.compute_raster ? PATH_RASTER : PATH_RAYS;
    else if (!asked->has_path && !gpu->abilities.mesh_shaders)
        asked->path = PATH_VERTEX;
    else if (!asked->has_path)
        asked->path = asked->instances > 0 || asked->streams ? PATH_SCENE : PATH_SIMPLE;
    if (gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        shown->scene.thread_groups = SOFTWARE_THREAD_GROUPS;
    make_renderer(&shown->drawer, gpu);
    set_meshes(&shown->drawer, &shown->meshes, shown->hierarchies);
    set_instances(&shown->drawer, shown->instances, shown->instance_count);
    if (asked->streams)
        attach_streamer(&shown->pages, &shown->drawer);
    if (traces_rays(asked)) {
        meshlod_ray_options options = {.budget = (uint64_t)ceil((double)asked->ray_budget * (1 << 20))};
        open_ray_scene(&shown->rays, &shown->drawer, options);
        shown->pages.rays = shown->rays.planner;
    }
    if (draws_whole_meshes(asked)) {
        shown->whole = (whole_meshes){.chains = shown->chains,
                                      .chain_count = asked->file_count,
                                      .distances = asked->distances.numbers,
                                      .distance_count = asked->distances.count,
                                      .fade = asked->fade};
        prepare_whole_meshes(&shown->whole, &shown->drawer);
    }
}

void release_viewer(viewer* shown) {
    release_whole_meshes(&shown->whole, shown->drawer.gpu);
    close_ray_scene(&shown->rays);
    release_renderer(&shown->drawer);
    close_streamer(&shown->pages);
    for (uint32_t i = 0; i < shown->asked->file_count; ++i) {
        if (shown->streamed_files[i].handle)
            fclose(shown->streamed_files[i].handle);
        meshlod_release_chain(&shown->chains[i]);
        meshlod_release_hierarchy(&shown->hierarchies[i]);
    }
    release_geometry(&shown->meshes);
    free(shown->instances);
}

void fly(viewer* shown, float progress) {
    float eased = progress * progress * (3 - 2 * progress);
    const orbit* start = &shown->start;
    if (shown->asked->instances > 0) {
        float way = eased * fminf(get_field_width(shown->asked->instances) / 2, 12);
        shown->camera.target =
            (meshlod_float3){start->target.x - way, start->target.y + way / 4, start->target.z - way};
    } else {
        shown->camera.yaw = start->yaw + 3 * eased;
        shown->camera.distance = start->distance * 4 * powf(0.125f, eased);
    }
}

// A power of two near the picture's size.
static uint32_t get_cascade_side(const orbit* camera) {
    uint32_t side = 256;
    while (side < MAX_CASCADE_SIDE && (side < camera->width || side < camera->height))
        side *= 2;
    return side;
}

// Fills `cascades` too, if there are shadows.
static meshlod_view make_view(const viewer* shown, meshlod_view* cascades) {
    orbit frozen_camera = shown->frozen_camera;
    frozen_camera.width = shown->camera.width;
    frozen_camera.height = shown->camera.height;
    camera_matrices matrices, frozen_matrices;
    meshlod_camera camera = describe_camera(&matrices, &shown->camera), frozen;
    meshlod_view_options options = shown->asked->view;
    if (shown->frozen) {
        frozen = describe_camera(&frozen_matrices, &frozen_camera);
        options.detail_camera = options.cull_camera = &frozen;
    }
    meshlod_view view;
    meshlod_message message;
    must_succeed(meshlod_make_view(&view, &camera, &options, &message), "the camera", &message);
    if (shown->asked->shadows == SHADOWS_MAPS)
        make_cascades(cascades, &shown->camera, options, shown->world, get_cascade_side(&shown->camera));
    return view;
}

// Returns whether there was room to grow.
static bool grow(uint32_t* capacity, uint32_t needed, uint32_t most) {
    uint32_t before = *capacity;
    *capacity = needed < most / 2 ? 2 * needed : most;
    return *capacity > before;
}

// An engine would see the report some frames late, and grow then. The viewer draws the frame again.
static void make_room(viewer* shown) {
    meshlod_scene_report report = shown->result.report;
    meshlod_scene_options* scene = &shown->scene;
    bool grew = false;
    if (report.overflow & MESHLOD_OVERFLOW_NODES)
        grew = grow(&scene->max_nodes, report.nodes_needed, MESHLOD_MAX_QUEUE);
    if (report.overflow & MESHLOD_OVERFLOW_MESHLETS)
        grew |= grow(&scene->max_meshlets, report.meshlets_needed, MESHLOD_MAX_QUEUE);
    if (report.overflow & MESHLOD_OVERFLOW_VISIBLE)
        grew |= grow(&scene->max_visible, report.visible_needed, MESHLOD_MAX_VISIBLE);
    if (!grew)
        die("the frame has more than %u meshlets to draw, or %u to test: raise --pixels", MESHLOD_MAX_VISIBLE,
            MESHLOD_MAX_QUEUE);
}

static void update_rays(viewer* shown, meshlod_view view) {
    if (shown->asked->ray_pixels > 0)
        view.detail.threshold = shown->asked->ray_pixels;
    update_ray_scene(&shown->rays, &view);
}

void draw_frame(viewer* shown) {
    const settings* asked = shown->asked;
    meshlod_view cascades[EXAMPLE_CASCADES], view = make_view(shown, cascades);
    if (draws_whole_meshes(asked)) {
        shown->result = render_whole_meshes(&shown->whole, &shown->drawer, &view, asked->color);
        return;
    }
    if (traces_rays(asked))
        update_rays(shown, view);
    // The depth buffer is not the frozen camera's, so it hides nothing from that camera.
    bool occlusion = !asked->no_occlusion && !shown->frozen;
    shown->scene.flags = (occlusion ? MESHLOD_SCENE_OCCLUSION : 0) | (asked->persistent ? MESHLOD_SCENE_PERSISTENT : 0);
    for (;; make_room(shown)) {
        frame_options options = {.path = (draw_path)asked->path, .color = asked->color, .scene = shown->scene};
        options.cascades = asked->shadows == SHADOWS_MAPS ? cascades : NULL;
        options.rays = &shown->rays;
        options.ray_shadows = asked->shadows == SHADOWS_RAYS;
        shown->result = render_frame(&shown->drawer, &view, &options);
        if (!shown->result.report.overflow)
            break;
    }
    if (asked->streams)
        shown->streaming = update_streamer(&shown->pages, &shown->drawer, LOADS_PER_FRAME);
}
