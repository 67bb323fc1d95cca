#include "viewer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../renderer/field.h"
#include "../vulkan/support.h"
#include "scene.h"

#define RADIANS_PER_DEGREE 0.017453293f
#define SCENE_NEAR_PLANE 1e-4f     // in radii
#define SOFTWARE_THREAD_GROUPS 256 // a CPU pays for each group, even one that finds no work

static const meshlod_hierarchy* get_outline(const viewer* shown, uint32_t file) {
    return shown->asked->streams ? &shown->files[file].file.outline : &shown->hierarchies[file];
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
    shown->file_count = asked->file_count;
    shown->files = must_allocate(asked->file_count, sizeof(streamed_file));
    for (uint32_t i = 0; i < asked->file_count; ++i) {
        shown->files[i].name = asked->files[i];
        if (!map_file(&shown->files[i].bytes, asked->files[i]))
            die("%s: %s", asked->files[i], errno == ENODEV ? "only a regular file can be streamed" : strerror(errno));
    }
    open_streamer(&shown->pages, shown->files, asked->file_count, get_budget(asked), &shown->meshes);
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

meshlod_sphere bound_world(const viewer* shown) {
    const meshlod_pool* pool = shown->pages.pool;
    uint32_t count = pool ? pool->mesh_count : shown->asked->file_count;
    meshlod_sphere* bounds = must_allocate(count, sizeof(*bounds));
    for (uint32_t i = 0; i < count; ++i)
        bounds[i] = pool ? meshlod_get_pool_stream(pool, i)->file->outline.bounds : shown->hierarchies[i].bounds;
    meshlod_sphere world = bound_instances(shown->instances, shown->instance_count, bounds);
    free(bounds);
    return world;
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

static meshlod_float3 from_file_space(const viewer* shown, const double place[3]) {
    const double* origin = shown->origin;
    return (meshlod_float3){(float)(place[0] - origin[0]), (float)(place[1] - origin[1]),
                            (float)(place[2] - origin[2])};
}

static void place_camera(viewer* shown) {
    const settings* asked = shown->asked;
    meshlod_sphere bounds = {0, 0, 0, 0.5f};
    if (asked->instances > 0) {
        shown->camera = frame_field(asked->instances, asked->width, asked->height);
    } else {
        bounds = asked->is_scene ? shown->world : get_bounds(shown);
        shown->camera = frame_sphere(bounds, asked->width, asked->height);
        if (asked->is_scene && bounds.radius > 0)
            shown->camera.near_plane = SCENE_NEAR_PLANE * bounds.radius;
    }
    if (asked->has_distance && bounds.radius > 0)
        shown->camera.distance = asked->distance * bounds.radius;
    if (asked->has_azimuth)
        shown->camera.yaw = asked->azimuth * RADIANS_PER_DEGREE;
    if (asked->has_elevation)
        shown->camera.pitch = asked->elevation * RADIANS_PER_DEGREE;
    if (asked->has_target)
        shown->camera.target = from_file_space(shown, asked->target);
    if (asked->has_eye)
        set_eye(&shown->camera, from_file_space(shown, asked->eye));
    shown->start = shown->camera;
}

static void load_files(viewer* shown) {
    const settings* asked = shown->asked;
    if (asked->streams)
        open_files(shown);
    for (uint32_t i = 0; i < asked->file_count; ++i) {
        if (!asked->streams)
            load_file(shown, i);
        if (get_outline(shown, i)->node_count == 0)
            die("%s: it has no triangle", asked->files[i]);
    }
    place_instances(shown);
}

void load_viewer(viewer* out, settings* asked) {
    memset(out, 0, sizeof(*out));
    out->asked = asked;
    (asked->is_scene ? load_scene : load_files)(out);
    for (uint32_t i = 0; i < out->meshes.material_count; ++i)
        ((uint32_t*)out->meshes.arrays[GEOMETRY_TWO_SIDED_MATERIALS].data)[i] |= asked->two_sided;
    out->scene = get_scene_options(&out->meshes);
    out->scene.software_pixels = asked->split;
    if (asked->shadows == SHADOWS_MAPS) // each of five views has queues of this size, so they start small and grow
        out->scene.max_nodes = out->scene.max_meshlets = out->scene.max_visible = 1 << 17;
    out->world = bound_world(out);
    place_camera(out);
}

static draw_path choose_path(const settings* asked, const gpu_abilities* can) {
    if (asked->shadows == SHADOWS_RAYS)
        return can->compute_raster ? PATH_RASTER : PATH_RAYS;
    if (!can->mesh_shaders)
        return PATH_VERTEX;
    if (asked->is_scene && can->compute_raster)
        return PATH_RASTER;
    return asked->instances > 0 || asked->streams ? PATH_SCENE : PATH_SIMPLE;
}

bool can_draw(const viewer* shown, uint32_t path) {
    const gpu_abilities* can = &shown->drawer.gpu->abilities;
    if (path == PATH_RASTER)
        return can->compute_raster;
    if (path == PATH_RAYS || shown->asked->shadows == SHADOWS_RAYS)
        return path == PATH_RAYS && shown->rays.planner;
    return path == PATH_VERTEX || (can->mesh_shaders && (path != PATH_SIMPLE || !shown->asked->streams));
}

bool can_compare(const viewer* shown) {
    return !draws_whole_meshes(shown->asked) && shown->asked->path != PATH_RAYS;
}

void start_viewer(viewer* shown, gpu_device* gpu) {
    settings* asked = shown->asked;
    if (!asked->has_path)
        asked->path = choose_path(asked, &gpu->abilities);
    if (gpu->properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        shown->scene.thread_groups = SOFTWARE_THREAD_GROUPS;
    make_renderer(&shown->drawer, gpu);
    set_meshes(&shown->drawer, &shown->meshes, shown->hierarchies);
    set_instances(&shown->drawer, shown->instances, shown->instance_count);
    if (asked->streams) {
        attach_streamer(&shown->pages, &shown->drawer);
        open_page_loader(&shown->loader, &shown->pages);
    }
    if (shown->cooked)
        start_scene(shown);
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
    gpu_wait_for_all(shown->drawer.gpu);
    close_page_loader(&shown->loader);
    close_ray_scene(&shown->rays);
    close_streamer(&shown->pages);
    if (shown->cooked)
        release_scene(shown);
    release_whole_meshes(&shown->whole, shown->drawer.gpu);
    release_renderer(&shown->drawer);
    for (uint32_t i = 0; i < shown->asked->file_count; ++i) {
        if (shown->files && !shown->asked->is_scene)
            unmap_file(shown->files[i].bytes);
        meshlod_release_chain(&shown->chains[i]);
        meshlod_release_hierarchy(&shown->hierarchies[i]);
    }
    release_geometry(&shown->meshes);
    free(shown->files);
    free(shown->instances);
}

void fly(viewer* shown, float progress) {
    float eased = progress * progress * (3 - 2 * progress);
    const orbit* start = &shown->start;
    if (shown->asked->has_fly_to) {
        meshlod_float3 from = get_eye(start), to = from_file_space(shown, shown->asked->fly_to);
        shown->camera.target =
            (meshlod_float3){start->target.x + eased * (to.x - from.x), start->target.y + eased * (to.y - from.y),
                             start->target.z + eased * (to.z - from.z)};
    } else if (shown->asked->instances > 0) {
        float way = eased * fminf(get_field_width(shown->asked->instances) / 2, 12);
        shown->camera.target =
            (meshlod_float3){start->target.x - way, start->target.y + way / 4, start->target.z - way};
    } else {
        shown->camera.yaw = start->yaw + 3 * eased;
        shown->camera.distance = start->distance * 4 * powf(0.125f, eased);
    }
}
