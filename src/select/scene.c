// Constants and sizes for the shaders: draws of the simple path, and the buffers of a scene.
#include "../api/scene.h"
#include "../core/base.h"
#include "dispatch.h"

#define ML_MAX_VIEWPORT_SIDE 32768u
#define ML_SCENE_FLAGS \
    (MESHLOD_SCENE_OCCLUSION | MESHLOD_SCENE_PERSISTENT | MESHLOD_SCENE_OWN_PYRAMID | MESHLOD_SCENE_RASTER)

// The draws tile a grid of thread groups that is the material's meshlets wide and the instances high.
int meshlod_get_draw(meshlod_draw* draw, uint32_t index, const meshlod_material_range* material,
                     uint32_t first_instance, uint32_t instance_count) {
    if (!draw)
        return 0;
    ML_ZERO(*draw);
    if (!material || material->count == 0)
        return 0;
    uint32_t groups = ml_divide_up(material->count, MESHLOD_THREADS_);
    uint32_t width = ml_min(groups, ML_MAX_DISPATCH_SIDE);
    uint32_t height = ml_min(ML_MAX_DISPATCH_GROUPS / width, ML_MAX_DISPATCH_SIDE);
    uint32_t columns = ml_divide_up(groups, width);
    if (index / columns >= ml_divide_up(instance_count, height))
        return 0;

    uint32_t meshlets_before = index % columns * width * MESHLOD_THREADS_;
    uint32_t instances_before = index / columns * height;
    draw->first = material->first + meshlets_before;
    draw->count = ml_min(material->count - meshlets_before, width * MESHLOD_THREADS_);
    draw->first_instance = first_instance + instances_before;
    draw->groups_x = ml_divide_up(draw->count, MESHLOD_THREADS_);
    draw->groups_y = ml_min(instance_count - instances_before, height);
    return 1;
}

int meshlod_get_page_draw(meshlod_draw* draw, uint32_t index, const meshlod_hierarchy* outline, uint32_t material,
                          uint32_t first_instance, uint32_t instance_count) {
    meshlod_material_range all = {material, 0, outline ? outline->meshlet_count : 0, 0};
    if (!meshlod_get_draw(draw, index, &all, first_instance, instance_count) || !outline)
        return 0;
    draw->material = material;
    draw->group_count = outline->group_count;
    return 1;
}

static uint32_t ml_or_default(uint32_t option, uint32_t otherwise) {
    return option ? option : otherwise;
}

static uint32_t ml_software_pixels(const meshlod_scene_options* options) {
    return options->software_pixels == MESHLOD_HARDWARE_ONLY ? 0 : ml_or_default(options->software_pixels, 256);
}

typedef struct ml_scene_limit {
    const char* name;
    uint32_t value, most;
    meshlod_result result;
} ml_scene_limit;

static meshlod_result ml_check_viewports(const meshlod_view* view, uint32_t flags, meshlod_message* message) {
    const float most = (float)ML_MAX_VIEWPORT_SIDE;
    bool has_viewport = view->width >= 1 && view->height >= 1 && view->width <= most && view->height <= most;
    if ((flags & MESHLOD_SCENE_OCCLUSION) && !has_viewport)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "occlusion needs a viewport of 1 to %u pixels a side, not %g by %g", ML_MAX_VIEWPORT_SIDE,
                       (double)view->width, (double)view->height);
    uint32_t width = meshlod_draw_width(*view), height = meshlod_draw_height(*view);
    if ((flags & MESHLOD_SCENE_RASTER) && (width == 0 || ml_max(width, height) > MESHLOD_MAX_RASTER_SIDE))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "the compute rasterizer needs a viewport of 1 to %u pixels a side, not %u by %u",
                       MESHLOD_MAX_RASTER_SIDE, width, height);
    return MESHLOD_OK;
}

static meshlod_result ml_check_scene(uint32_t instance_count, const meshlod_view* view,
                                     const meshlod_scene_options* options, meshlod_message* message) {
    const ml_scene_limit limits[] = {
        {"instance_count", instance_count, MESHLOD_MAX_INSTANCES, MESHLOD_ERROR_LIMIT},
        {"bin_count", options->bin_count, MESHLOD_MAX_BINS, MESHLOD_ERROR_LIMIT},
        {"tree_height", options->tree_height, MESHLOD_MAX_TREE_HEIGHT, MESHLOD_ERROR_LIMIT},
        {"max_meshlet_triangles", options->max_meshlet_triangles, MESHLOD_MAX_MESHLET_TRIANGLES, MESHLOD_ERROR_LIMIT},
        {"max_nodes", options->max_nodes, MESHLOD_MAX_QUEUE, MESHLOD_ERROR_LIMIT},
        {"max_meshlets", options->max_meshlets, MESHLOD_MAX_QUEUE, MESHLOD_ERROR_LIMIT},
        {"max_visible", options->max_visible, MESHLOD_MAX_VISIBLE, MESHLOD_ERROR_LIMIT},
        {"software_pixels", ml_software_pixels(options), MESHLOD_MAX_SOFTWARE_PIXELS, MESHLOD_ERROR_LIMIT},
        {"thread_groups", options->thread_groups, ML_MAX_DISPATCH_SIDE, MESHLOD_ERROR_ARGUMENT}};
    for (size_t i = 0; i < sizeof(limits) / sizeof(limits[0]); ++i)
        if (limits[i].value > limits[i].most)
            return ml_fail(message, limits[i].result, "the scene's %s is %u, and at most %u", limits[i].name,
                           limits[i].value, limits[i].most);
    if (options->flags & ~ML_SCENE_FLAGS)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the scene's flags 0x%x have an unknown bit", options->flags);
    if (ml_check_viewports(view, options->flags, message))
        return MESHLOD_ERROR_ARGUMENT;
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_scene_options", message);
}

// These two are of one view, in words. Each view's part of the work buffer starts on a cache line.
static uint32_t ml_work_words(meshlod_scene scene) {
    scene.work_address = 0;
    uint32_t words = meshlod_node_queue_address_(scene, meshlod_phase_count_(scene));
    return ml_divide_up(words, MESHLOD_LINE_WORDS_) * MESHLOD_LINE_WORDS_;
}

static uint32_t ml_pyramid_words(meshlod_scene scene) {
    if (!(scene.flags & MESHLOD_SCENE_OCCLUSION) || (scene.flags & MESHLOD_SCENE_OWN_PYRAMID))
        return 0;
    scene.pyramid_address = 0;
    return meshlod_pyramid_address_(scene, MESHLOD_PYRAMID_LEVELS_);
}

static void ml_add_occlusion(meshlod_scene* scene, const meshlod_view* view, const meshlod_view* previous) {
    scene->width = (uint32_t)view->width;
    scene->height = (uint32_t)view->height;
    scene->pyramid_size = 4 * ml_pyramid_words(*scene);

    // A pyramid of another size, or with its depths the other way round, says nothing about this frame.
    if (previous && previous->width == view->width && previous->height == view->height &&
        !((previous->cull.flags ^ view->cull.flags) & MESHLOD_VIEW_REVERSED_DEPTH)) {
        memcpy(scene->previous_clip, previous->cull_clip, sizeof(scene->previous_clip));
        scene->flags |= MESHLOD_SCENE_HAS_HISTORY_;
    }
}

meshlod_result meshlod_make_scene(meshlod_scene* scene, uint32_t instance_count, const meshlod_view* view,
                                  const meshlod_view* previous_view, const meshlod_scene_options* options,
                                  meshlod_message* message) {
    ml_clear_message(message);
    if (scene)
        ML_ZERO(*scene);
    if (!scene || !view)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s is NULL", scene ? "view" : "scene");
    meshlod_scene_options defaults;
    ML_ZERO(defaults);
    options = options ? options : &defaults;
    meshlod_result result = ml_check_scene(instance_count, view, options, message);
    if (result != MESHLOD_OK)
        return result;

    scene->instance_count = instance_count;
    scene->flags = options->flags;
    scene->bin_count = ml_or_default(options->bin_count, 1);
    scene->tree_height = ml_or_default(options->tree_height, MESHLOD_MAX_TREE_HEIGHT);
    scene->max_meshlet_triangles = ml_or_default(options->max_meshlet_triangles, MESHLOD_MAX_MESHLET_TRIANGLES);
    scene->max_nodes = ml_or_default(options->max_nodes, 1u << 19);
    scene->max_meshlets = ml_or_default(options->max_meshlets, 1u << 20);
    scene->max_visible = ml_or_default(options->max_visible, 1u << 19);
    scene->thread_groups = ml_or_default(options->thread_groups, 2048);
    scene->max_wait = ml_or_default(options->max_wait, 4096);
    if (scene->flags & MESHLOD_SCENE_RASTER)
        scene->flags |= ml_software_pixels(options) << MESHLOD_SCENE_SPLIT_SHIFT_;
    scene->work_size = 4 * ml_work_words(*scene);
    if (scene->flags & MESHLOD_SCENE_OCCLUSION)
        ml_add_occlusion(scene, view, previous_view);
    return MESHLOD_OK;
}

static meshlod_result ml_check_joined(const meshlod_scene* scenes, uint32_t view_count, meshlod_message* message) {
    if (!scenes || view_count == 0)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "there is no scene to join");
    if (view_count > MESHLOD_MAX_VIEWS)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "there are %u scenes to join, and at most %u", view_count,
                       MESHLOD_MAX_VIEWS);
    for (uint32_t i = 0; i < view_count; ++i) {
        if (scenes[i].work_size == 0)
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "scene %u is empty: fill it with meshlod_make_scene", i);
        if ((scenes[i].flags ^ scenes[0].flags) & (MESHLOD_SCENE_PERSISTENT | MESHLOD_SCENE_OWN_PYRAMID))
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "scenes 0 and %u differ in MESHLOD_SCENE_PERSISTENT or MESHLOD_SCENE_OWN_PYRAMID", i);
    }
    return MESHLOD_OK;
}

meshlod_result meshlod_join_scenes(meshlod_scene* scenes, uint32_t view_count, meshlod_message* message) {
    ml_clear_message(message);
    meshlod_result result = ml_check_joined(scenes, view_count, message);
    if (result != MESHLOD_OK)
        return result;
    uint64_t work = 0, pyramid = 0;
    for (uint32_t i = 0; i < view_count; ++i) {
        work += ml_work_words(scenes[i]);
        pyramid += ml_pyramid_words(scenes[i]);
    }
    if (work > UINT32_MAX / 4 || pyramid > UINT32_MAX / 4)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "the joined scenes' %s buffer would be 4 GiB or more",
                       work > pyramid ? "work" : "pyramid");

    for (uint32_t i = 0; i < view_count; ++i) {
        scenes[i].work_address = i > 0 ? scenes[i - 1].work_address + ml_work_words(scenes[i - 1]) : 0;
        scenes[i].pyramid_address = i > 0 ? scenes[i - 1].pyramid_address + ml_pyramid_words(scenes[i - 1]) : 0;
        scenes[i].work_size = 4 * (uint32_t)work;
        scenes[i].pyramid_size = 4 * (uint32_t)pyramid;
    }
    return MESHLOD_OK;
}
