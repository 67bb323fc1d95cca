// The list of a frame's passes, for one view or for several.
#include "../api/scene.h"
#include "../core/base.h"
#include "dispatch.h"

typedef struct ml_pass_list {
    meshlod_pass* passes;
    uint32_t count;
    const meshlod_scene* scenes;
    uint32_t view_count;

    // The most that any view needs.
    uint32_t flags, thread_groups, walk_passes, bins, tiles;
} ml_pass_list;

static void ml_find_needs(ml_pass_list* list) {
    for (uint32_t i = 0; i < list->view_count; ++i) {
        meshlod_scene scene = list->scenes[i];
        list->flags |= scene.flags;
        list->thread_groups = ml_max(list->thread_groups, scene.thread_groups);
        list->walk_passes = ml_max(list->walk_passes, ml_min(meshlod_walk_passes_(scene), MESHLOD_MAX_WALK_PASSES_));
        list->bins = ml_max(list->bins, meshlod_total_bins_(scene));
        if (scene.flags & MESHLOD_SCENE_OCCLUSION)
            list->tiles = ml_max(list->tiles, meshlod_pyramid_extent_(scene.width, MESHLOD_PYRAMID_LEVELS_ - 1) *
                                                  meshlod_pyramid_extent_(scene.height, MESHLOD_PYRAMID_LEVELS_ - 1));
    }
}

// Passes of one kind that follow one another count their steps.
static meshlod_pass* ml_add_pass(ml_pass_list* list, uint32_t kind, uint32_t phase, uint32_t groups) {
    meshlod_pass* pass = &list->passes[list->count];
    ML_ZERO(*pass);
    pass->kind = kind;
    pass->groups_x = groups;
    pass->groups_y = groups ? list->view_count : 0;
    pass->phase = phase;
    pass->step = list->count > 0 && pass[-1].kind == kind ? pass[-1].step + 1 : 0;
    ++list->count;
    return pass;
}

// `kind` is MESHLOD_PASS_RASTER or MESHLOD_PASS_DRAW.
static void ml_add_drawing(ml_pass_list* list, uint32_t kind, uint32_t phase) {
    bool software = kind == MESHLOD_PASS_RASTER;
    for (uint32_t view = 0; view < list->view_count; ++view) {
        meshlod_scene scene = list->scenes[view];
        if (phase >= meshlod_phase_count_(scene) || (software && meshlod_software_pixels_(scene) == 0))
            continue;
        meshlod_pass* pass = ml_add_pass(list, kind, phase, 0);
        pass->arguments = 4 * meshlod_bin_address_(scene, phase, software ? scene.bin_count : 0);
        pass->view = view;
    }
}

static void ml_add_phase(ml_pass_list* list, uint32_t phase) {
    ml_add_pass(list, MESHLOD_PASS_WALK, phase, list->thread_groups);
    if (list->flags & MESHLOD_SCENE_PERSISTENT) {
        ml_add_pass(list, MESHLOD_PASS_PERSISTENT, phase, list->thread_groups);
        ml_add_pass(list, MESHLOD_PASS_PERSISTENT, phase, 1);
    } else {
        for (uint32_t step = 1; step < list->walk_passes; ++step)
            ml_add_pass(list, MESHLOD_PASS_WALK, phase, list->thread_groups);
    }
    ml_add_pass(list, MESHLOD_PASS_TEST, phase, list->thread_groups);
    if (list->bins > MESHLOD_FEW_BINS_)
        ml_add_pass(list, MESHLOD_PASS_BIN, phase, ml_divide_up(list->bins, MESHLOD_THREADS_));
    ml_add_pass(list, MESHLOD_PASS_SORT, phase, ml_divide_up(list->thread_groups, 4)); // it does little for a meshlet
    ml_add_drawing(list, MESHLOD_PASS_RASTER, phase);
    ml_add_drawing(list, MESHLOD_PASS_DRAW, phase);
}

// Only persistent threads need more cleared than the counters and the bins.
static uint32_t ml_reset_groups(const ml_pass_list* list) {
    uint32_t words = (1 + 2 * MESHLOD_COUNTERS_) * MESHLOD_LINE_WORDS_ + 2 * list->bins * MESHLOD_BIN_WORDS_;
    uint32_t groups = ml_min(ml_divide_up(words, MESHLOD_THREADS_), list->thread_groups);
    return list->flags & MESHLOD_SCENE_PERSISTENT ? list->thread_groups : groups;
}

uint32_t meshlod_get_joined_passes(meshlod_pass* passes, const meshlod_scene* scenes, uint32_t view_count) {
    if (!passes || !scenes || view_count == 0 || view_count > MESHLOD_MAX_VIEWS)
        return 0;
    for (uint32_t i = 0; i < view_count; ++i)
        if (scenes[i].work_size == 0 || (i > 0 && scenes[i].work_address <= scenes[i - 1].work_address))
            return 0;
    ml_pass_list list;
    ML_ZERO(list);
    list.passes = passes;
    list.scenes = scenes;
    list.view_count = view_count;
    ml_find_needs(&list);

    ml_add_pass(&list, MESHLOD_PASS_RESET, 0, ml_reset_groups(&list));
    ml_add_phase(&list, 0);
    if (list.flags & MESHLOD_SCENE_OCCLUSION) {
        bool own = (list.flags & MESHLOD_SCENE_OWN_PYRAMID) != 0;
        ml_add_pass(&list, MESHLOD_PASS_PYRAMID, 1, own ? 0 : ml_min(list.tiles, ML_MAX_DISPATCH_SIDE));
        ml_add_phase(&list, 1);
    }
    return list.count;
}

uint32_t meshlod_get_passes(meshlod_pass* passes, const meshlod_scene* scene) {
    return meshlod_get_joined_passes(passes, scene, 1);
}
