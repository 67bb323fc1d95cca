// Constants and sizes for the shaders: draws of the simple path, and the passes of a scene.
#include "../api/scene.h"
#include "../core/base.h"

#define ML_MAX_DISPATCH_SIDE 65535u
#define ML_MAX_DISPATCH_GROUPS 4194303u
#define ML_MAX_VIEWPORT_SIDE 32768u
#define ML_SCENE_FLAGS (MESHLOD_SCENE_OCCLUSION | MESHLOD_SCENE_PERSISTENT | MESHLOD_SCENE_OWN_PYRAMID)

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

typedef struct ml_scene_limit {
    const char* name;
    uint32_t value, most;
    meshlod_result result;
} ml_scene_limit;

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
        {"thread_groups", options->thread_groups, ML_MAX_DISPATCH_SIDE, MESHLOD_ERROR_ARGUMENT}};
    for (size_t i = 0; i < sizeof(limits) / sizeof(limits[0]); ++i)
        if (limits[i].value > limits[i].most)
            return ml_fail(message, limits[i].result, "the scene's %s is %u, and at most %u", limits[i].name,
                           limits[i].value, limits[i].most);
    if (options->flags & ~ML_SCENE_FLAGS)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the scene's flags 0x%x have an unknown bit", options->flags);

    const float most = (float)ML_MAX_VIEWPORT_SIDE;
    bool has_viewport = view->width >= 1 && view->height >= 1 && view->width <= most && view->height <= most;
    if ((options->flags & MESHLOD_SCENE_OCCLUSION) && !has_viewport)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "occlusion needs a viewport of 1 to %u pixels a side, not %g by %g", ML_MAX_VIEWPORT_SIDE,
                       (double)view->width, (double)view->height);
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_scene_options", message);
}

static uint32_t ml_or_default(uint32_t option, uint32_t otherwise) {
    return option ? option : otherwise;
}

// As many as it takes for one test to span the whole viewport.
static uint32_t ml_count_pyramid_passes(const meshlod_scene* scene) {
    uint32_t side = ml_max(scene->width, scene->height);
    uint32_t passes = 1;
    while (meshlod_pyramid_extent_(side, passes * MESHLOD_PYRAMID_STEP_ - 1) > MESHLOD_PYRAMID_SPAN_)
        ++passes;
    return passes;
}

static void ml_add_occlusion(meshlod_scene* scene, const meshlod_view* view, const meshlod_view* previous) {
    scene->width = (uint32_t)view->width;
    scene->height = (uint32_t)view->height;
    if (!(scene->flags & MESHLOD_SCENE_OWN_PYRAMID))
        scene->pyramid_size =
            4 * meshlod_pyramid_address_(*scene, ml_count_pyramid_passes(scene) * MESHLOD_PYRAMID_STEP_);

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
    scene->work_size = 4 * meshlod_node_queue_address_(*scene, meshlod_phase_count_(*scene));
    if (scene->flags & MESHLOD_SCENE_OCCLUSION)
        ml_add_occlusion(scene, view, previous_view);
    return MESHLOD_OK;
}

// Passes of one kind that follow one another count their steps.
static meshlod_pass* ml_add_pass(meshlod_pass* passes, uint32_t* count, uint32_t kind, uint32_t phase,
                                 uint32_t groups) {
    meshlod_pass* pass = &passes[*count];
    ML_ZERO(*pass);
    pass->kind = kind;
    pass->groups_x = groups;
    pass->groups_y = groups ? 1 : 0;
    pass->phase = phase;
    pass->step = *count > 0 && pass[-1].kind == kind ? pass[-1].step + 1 : 0;
    ++*count;
    return pass;
}

static void ml_add_phase_passes(meshlod_pass* passes, uint32_t* count, const meshlod_scene* scene, uint32_t phase) {
    ml_add_pass(passes, count, MESHLOD_PASS_WALK, phase, scene->thread_groups);
    if (scene->flags & MESHLOD_SCENE_PERSISTENT) {
        ml_add_pass(passes, count, MESHLOD_PASS_PERSISTENT, phase, scene->thread_groups);
        ml_add_pass(passes, count, MESHLOD_PASS_PERSISTENT, phase, 1);
    } else {
        for (uint32_t step = 1; step < ml_min(scene->tree_height, MESHLOD_MAX_TREE_HEIGHT); ++step)
            ml_add_pass(passes, count, MESHLOD_PASS_WALK, phase, scene->thread_groups);
    }
    ml_add_pass(passes, count, MESHLOD_PASS_TEST, phase, scene->thread_groups);
    ml_add_pass(passes, count, MESHLOD_PASS_BIN, phase, ml_divide_up(scene->bin_count, MESHLOD_THREADS_));
    ml_add_pass(passes, count, MESHLOD_PASS_SORT, phase, scene->thread_groups);
    ml_add_pass(passes, count, MESHLOD_PASS_DRAW, phase, 0)->arguments = 4 * meshlod_bin_address_(*scene, phase, 0);
}

static void ml_add_pyramid_passes(meshlod_pass* passes, uint32_t* count, const meshlod_scene* scene) {
    if (scene->flags & MESHLOD_SCENE_OWN_PYRAMID) {
        ml_add_pass(passes, count, MESHLOD_PASS_PYRAMID, 1, 0);
        return;
    }
    // A group makes one texel of its pass's last level.
    for (uint32_t step = 0; step < ml_count_pyramid_passes(scene); ++step) {
        uint32_t last = (step + 1) * MESHLOD_PYRAMID_STEP_ - 1;
        ml_add_pass(passes, count, MESHLOD_PASS_PYRAMID, 1, meshlod_pyramid_extent_(scene->width, last))->groups_y =
            meshlod_pyramid_extent_(scene->height, last);
    }
}

uint32_t meshlod_get_passes(meshlod_pass* passes, const meshlod_scene* scene) {
    if (!passes || !scene || scene->work_size == 0)
        return 0;
    uint32_t count = 0;
    ml_add_pass(passes, &count, MESHLOD_PASS_RESET, 0, scene->thread_groups);
    ml_add_phase_passes(passes, &count, scene, 0);
    if (scene->flags & MESHLOD_SCENE_OCCLUSION) {
        ml_add_pyramid_passes(passes, &count, scene);
        ml_add_phase_passes(passes, &count, scene, 1);
    }
    return count;
}
