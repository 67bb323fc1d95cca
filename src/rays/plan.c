// One frame's plan: from the cut that each instance wants to the one that it gets.
#include "../select/select.h"
#include "planner.h"

static void ml_forget_wishes(ml_ray_mesh* mesh) {
    mesh->finest_wanted = MESHLOD_NONE;
    mesh->least_allowed = FLT_MAX;
    for (uint32_t i = 0; i < mesh->cut_count; ++i)
        mesh->cuts[i].is_wanted = mesh->cuts[i].is_chosen = false;
}

// The coarsest cut that is good enough at the instance's nearest point. None has less error than the finest.
static uint32_t ml_want_cut(ml_ray_mesh* mesh, meshlod_detail detail) {
    uint32_t wanted = ml_min(detail.level, mesh->cut_count - 1);
    float allowed = mesh->cuts[wanted].error;
    if (detail.level == MESHLOD_NONE) {
        float pixels = meshlod_projected_error(mesh->hierarchy->bounds, 1, detail);
        allowed = ml_maxf(detail.threshold / ml_maxf(pixels, FLT_MIN), mesh->cuts[0].error);
        while (wanted > 0 && !(mesh->cuts[wanted].error <= allowed))
            --wanted;
    }
    float least = ml_maxf(FLT_EPSILON * mesh->hierarchy->bounds.radius, FLT_MIN);
    mesh->least_allowed = ml_minf(ml_maxf(allowed, least), mesh->least_allowed);
    mesh->finest_wanted = ml_min(mesh->finest_wanted, wanted);
    mesh->cuts[wanted].is_wanted = true;
    return wanted;
}

// Leaves in each instance's `cut` which of its mesh's cuts it wants.
static void ml_gather_wishes(meshlod_traced* traced, ml_ray_planner* planner, const meshlod_instance* instances,
                             size_t count, meshlod_detail_view view) {
    for (uint32_t m = 0; m < planner->mesh_count; ++m)
        ml_forget_wishes(planner->meshes[m]);
    for (size_t i = 0; i < count; ++i) {
        ml_ray_mesh* mesh = ml_find_ray_mesh(planner, instances[i].mesh);
        if (mesh && meshlod_instance_fade(mesh->hierarchy->nodes[0].cull_bounds, instances[i], view) > 0)
            traced[i].cut = ml_want_cut(mesh, meshlod_get_detail(view, instances[i]));
    }
}

// Between cuts by error and whole levels, all are made anew.
static void ml_change_kind_of_cuts(ml_ray_planner* planner, bool by_level) {
    planner->by_level = by_level;
    for (uint32_t m = 0; m < planner->mesh_count; ++m) {
        ml_ray_mesh* mesh = planner->meshes[m];
        for (uint32_t i = 0; i < mesh->cut_count; ++i)
            ml_drop_cut(planner, &mesh->cuts[i]);
        ml_make_shared_cuts(mesh, mesh->reduction, by_level);
    }
}

// A hit is read from the pages, so a cut goes once one of them has left the place where it was.
static meshlod_result ml_drop_stale_cuts(ml_ray_planner* planner, ml_ray_mesh* mesh, meshlod_message* message) {
    uint32_t finest = 0;
    while (finest < mesh->cut_count && finest < mesh->finest_wanted && !ml_is_cut_built(&mesh->cuts[finest]))
        ++finest;
    meshlod_result result = ml_find_resident_cuts(mesh, finest, message);
    for (uint32_t i = finest; result == MESHLOD_OK && i + 1 < mesh->cut_count; ++i) {
        ml_shared_cut* cut = &mesh->cuts[i];
        bool is_unused = !cut->is_wanted && planner->frame - cut->last_used > planner->options.keep_frames;
        if (!cut->is_resident || cut->pages != cut->built_pages || is_unused)
            ml_drop_cut(planner, cut);
    }
    return result;
}

// For each cut: itself if it is built, or else the nearest finer one that is, or else the nearest coarser one.
static void ml_find_stand_ins(ml_ray_mesh* mesh) {
    uint32_t built = 0;
    while (built + 1 < mesh->cut_count && !ml_is_cut_built(&mesh->cuts[built]))
        ++built;
    for (uint32_t i = 0; i < mesh->cut_count; ++i) {
        built = ml_is_cut_built(&mesh->cuts[i]) ? i : built;
        mesh->cuts[i].stand_in = built;
    }
}

static void ml_hand_out_cuts(meshlod_traced* traced, ml_ray_planner* planner, const meshlod_instance* instances,
                             size_t count) {
    for (uint32_t m = 0; m < planner->mesh_count; ++m)
        ml_find_stand_ins(planner->meshes[m]);
    for (size_t i = 0; i < count; ++i) {
        if (traced[i].cut == MESHLOD_NONE)
            continue;
        ml_shared_cut* cuts = planner->numbered[instances[i].mesh]->cuts;
        uint32_t wanted = traced[i].cut;
        ml_shared_cut* cut = &cuts[cuts[wanted].stand_in];
        planner->shown.coarse_instances += cuts[wanted].stand_in > wanted;
        cut->last_used = planner->frame;
        meshlod_traced given = {
            cut->number, cut->table.first, cut->geometric_error, cuts[0].geometric_error, 0, 0, 0, 0};
        traced[i] = given;
    }
}

static void ml_list_releases(ml_ray_planner* planner) {
    memcpy(planner->releases, planner->dropped, planner->dropped_count * sizeof(uint32_t));
    planner->shown.release_count = planner->dropped_count;
    planner->dropped_count = 0;
}

static void ml_trace_nothing(meshlod_traced* traced, size_t count) {
    meshlod_traced nothing = {MESHLOD_NONE, 0, 0, 0, 0, 0, 0, 0};
    for (size_t i = 0; i < count; ++i)
        traced[i] = nothing;
}

meshlod_result meshlod_plan_rays(meshlod_traced* traced, meshlod_ray_planner* planner,
                                 const meshlod_instance* instances, size_t instance_count, const meshlod_view* view,
                                 const meshlod_ray_plan_options* options, meshlod_message* message) {
    ml_ray_planner* state = (ml_ray_planner*)(void*)planner;
    ml_clear_message(message);
    if (state)
        planner->release_count = planner->build_count = planner->coarse_instances = 0;
    if (traced)
        ml_trace_nothing(traced, instance_count);
    if (!state || !view || (instance_count > 0 && (!traced || !instances)))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the planner, the view, the instances or `traced` is NULL");
    if (!(view->detail.pixels > 0))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the view was not filled by meshlod_make_view");
    if (options && ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_ray_plan_options", message))
        return MESHLOD_ERROR_ARGUMENT;

    ++state->frame;
    if (state->by_level != (view->detail.level != MESHLOD_NONE))
        ml_change_kind_of_cuts(state, !state->by_level);
    ml_gather_wishes(traced, state, instances, instance_count, view->detail);
    for (uint32_t m = 0; m < state->mesh_count; ++m) {
        meshlod_result result = ml_drop_stale_cuts(state, state->meshes[m], message);
        if (result != MESHLOD_OK) {
            ml_trace_nothing(traced, instance_count);
            return result;
        }
    }
    ml_choose_cuts(state);
    ml_build_chosen_cuts(state, options && options->build_triangles ? options->build_triangles
                                                                    : state->options.build_triangles);
    ml_hand_out_cuts(traced, state, instances, instance_count);
    ml_list_releases(state);
    return MESHLOD_OK;
}
