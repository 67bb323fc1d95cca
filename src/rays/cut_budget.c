// Which of the wanted cuts fit the budgets for memory and for a frame's builds.
#include <stdlib.h>

#include "../api/geometry.h"
#include "../select/cut.h"
#include "planner.h"

// What is built counts for this much more, so that meshes of nearly equal need do not take turns.
#define ML_BUILT_CUT_BONUS 1.25

enum {
    ML_MAX_CUT_TRIANGLES = 1 << 29,  // DXR's limit for one structure
    ML_MAX_CUT_MESHLETS = 65535 * 64 // of one dispatch
};

// By what factor a mesh's most demanding instance passes its threshold without cut `i`, which is not the root.
static float ml_get_urgency(const ml_ray_mesh* mesh, uint32_t i) {
    double bonus = ml_is_cut_built(&mesh->cuts[i]) ? ML_BUILT_CUT_BONUS : 1;
    return (float)fmin(bonus * (double)mesh->cuts[i + 1].error / (double)mesh->least_allowed, 1e30);
}

// The finest cut that is wanted and at least this urgent, or else the root.
static uint32_t ml_finest_urgent_cut(const ml_ray_mesh* mesh, float least_urgency) {
    uint32_t finest = mesh->finest_wanted;
    while (finest + 1 < mesh->cut_count &&
           (mesh->cuts[finest].is_too_large || ml_get_urgency(mesh, finest) < least_urgency))
        ++finest;
    return finest;
}

// The instances that want a finer cut than `finest` take that one.
static bool ml_is_cut_kept(const ml_ray_mesh* mesh, uint32_t i, uint32_t finest) {
    return i == finest || (i > finest && (mesh->cuts[i].is_wanted || i + 1 == mesh->cut_count));
}

static bool ml_do_cuts_fit(const ml_ray_planner* planner, float least_urgency) {
    uint64_t triangles = 0, numbers = planner->options.max_meshes, words = planner->root_words;
    for (uint32_t m = 0; m < planner->mesh_count; ++m) {
        const ml_ray_mesh* mesh = planner->meshes[m];
        const ml_shared_cut* root = &mesh->cuts[mesh->cut_count - 1];
        bool is_traced = mesh->finest_wanted != MESHLOD_NONE;
        triangles += is_traced || ml_is_cut_built(root) ? root->triangle_count : 0;
        uint32_t finest = is_traced ? ml_finest_urgent_cut(mesh, least_urgency) : mesh->cut_count;
        for (uint32_t i = finest; i + 1 < mesh->cut_count; ++i) {
            if (!ml_is_cut_kept(mesh, i, finest))
                continue;
            triangles += mesh->cuts[i].triangle_count;
            words += mesh->cuts[i].table_words;
            ++numbers;
        }
    }
    return triangles <= planner->max_triangles && numbers <= planner->options.max_cuts &&
           words <= planner->options.table_size / 4;
}

// The least urgency from which on all cuts fit, so that every mesh is coarser by about the same factor. Floats that are
// not negative are in the order of their bits.
static float ml_find_least_urgency(const ml_ray_planner* planner) {
    if (ml_do_cuts_fit(planner, 0))
        return 0;
    uint32_t too_low = 0, enough = 0x7f000000u;
    while (enough - too_low > 1) {
        uint32_t middle = too_low + (enough - too_low) / 2;
        *(ml_do_cuts_fit(planner, meshlod_as_float_(middle)) ? &enough : &too_low) = middle;
    }
    return meshlod_as_float_(enough);
}

// The priorities are on the scale of meshlod_group_priority: the error over what is allowed.
static void ml_request_cut(const ml_ray_mesh* mesh, const ml_shared_cut* cut, float factor) {
    double scale = (double)factor / (double)mesh->least_allowed;
    for (uint32_t i = mesh->cuts[mesh->cut_count - 1].group_count; i < cut->group_count; ++i) {
        uint32_t group = (uint32_t)mesh->ranks[i];
        double priority = scale * (double)mesh->hierarchy->groups[group].error;
        meshlod_raise_priority(mesh->stream, group, (float)fmin(fmax(priority, 1e-30), 1e30));
    }
}

void ml_choose_cuts(ml_ray_planner* planner) {
    float least_urgency = ml_find_least_urgency(planner);
    for (uint32_t m = 0; m < planner->mesh_count; ++m) {
        ml_ray_mesh* mesh = planner->meshes[m];
        if (mesh->finest_wanted == MESHLOD_NONE)
            continue;
        uint32_t finest = ml_finest_urgent_cut(mesh, least_urgency);
        if (mesh->stream)
            ml_request_cut(mesh, &mesh->cuts[finest], planner->options.priority);
        while (!mesh->cuts[finest].is_resident)
            ++finest;
        for (uint32_t i = finest; i < mesh->cut_count; ++i) {
            mesh->cuts[i].is_chosen = ml_is_cut_kept(mesh, i, finest);
            if (mesh->cuts[i].is_chosen)
                mesh->cuts[i].last_used = planner->frame;
        }
    }
}

static int ml_compare_queued_cuts(const void* first, const void* second) {
    const ml_queued_cut *a = (const ml_queued_cut*)first, *b = (const ml_queued_cut*)second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    if (a->mesh != b->mesh)
        return a->mesh->number < b->mesh->number ? -1 : 1;
    return (a->cut < b->cut) - (a->cut > b->cut);
}

// Each is taken from its end: the most urgent of the cuts to build, and the longest unused of those that can be spared.
typedef struct ml_cut_queues {
    uint32_t to_build, spare;
} ml_cut_queues;

static ml_cut_queues ml_queue_cuts(ml_ray_planner* planner) {
    ml_cut_queues queues = {0, 0};
    for (uint32_t m = 0; m < planner->mesh_count; ++m) {
        ml_ray_mesh* mesh = planner->meshes[m];
        for (uint32_t i = 0; i + 1 < mesh->cut_count; ++i) {
            const ml_shared_cut* cut = &mesh->cuts[i];
            if (cut->is_chosen && !ml_is_cut_built(cut)) {
                ml_queued_cut queued = {ml_rank(ml_get_urgency(mesh, i), 0), mesh, i};
                planner->to_build[queues.to_build++] = queued;
            } else if (!cut->is_chosen && ml_is_cut_built(cut)) {
                ml_queued_cut queued = {planner->frame - cut->last_used, mesh, i};
                planner->spare[queues.spare++] = queued;
            }
        }
    }
    qsort(planner->to_build, queues.to_build, sizeof(ml_queued_cut), ml_compare_queued_cuts);
    qsort(planner->spare, queues.spare, sizeof(ml_queued_cut), ml_compare_queued_cuts);
    return queues;
}

static bool ml_drop_spare_cut(ml_ray_planner* planner, ml_cut_queues* queues) {
    if (queues->spare == 0)
        return false;
    const ml_queued_cut* spare = &planner->spare[--queues->spare];
    ml_drop_cut(planner, &spare->mesh->cuts[spare->cut]);
    return true;
}

// Gives the cut a number and a place in the table, unless there is no room even without the spare cuts.
static bool ml_place_cut(ml_ray_planner* planner, ml_cut_queues* queues, ml_shared_cut* cut) {
    do {
        if (planner->free_count == 0 || planner->shown.triangle_count + cut->triangle_count > planner->max_triangles)
            continue;
        cut->table = ml_take_range(&planner->heap, cut->table_words);
        if (cut->table.count > 0) {
            cut->number = planner->free_numbers[--planner->free_count];
            return true;
        }
    } while (ml_drop_spare_cut(planner, queues));
    return false;
}

static void ml_list_build(ml_ray_planner* planner, ml_ray_mesh* mesh, ml_shared_cut* cut, ml_cut_counts counts) {
    cut->triangle_count = counts.triangles;
    cut->built_pages = cut->pages;
    planner->builds[planner->shown.build_count++] = ml_write_cut_table(planner, mesh, cut, counts);
    planner->shown.triangle_count += counts.triangles;
    ++planner->shown.cut_count;
}

static void ml_build_roots(ml_ray_planner* planner) {
    for (uint32_t m = 0; m < planner->mesh_count; ++m) {
        ml_ray_mesh* mesh = planner->meshes[m];
        ml_shared_cut* root = &mesh->cuts[mesh->cut_count - 1];
        if (!root->is_chosen || ml_is_cut_built(root))
            continue;
        root->number = mesh->number;
        root->table = mesh->root_table;
        ml_list_build(planner, mesh, root, ml_count_cut(mesh, root, planner->by_level));
    }
}

// New roots, or a count above its estimate, can leave even the chosen cuts too large. The next plan chooses fewer.
void ml_build_chosen_cuts(ml_ray_planner* planner, uint32_t most_triangles) {
    ml_build_roots(planner);
    ml_cut_queues queues = ml_queue_cuts(planner);
    while (planner->shown.triangle_count > planner->max_triangles && ml_drop_spare_cut(planner, &queues))
        continue;
    for (uint64_t built = 0; queues.to_build > 0 && built < most_triangles;) {
        const ml_queued_cut* next = &planner->to_build[--queues.to_build];
        ml_shared_cut* cut = &next->mesh->cuts[next->cut];
        ml_cut_counts counts = ml_count_cut(next->mesh, cut, planner->by_level);
        cut->triangle_count = counts.triangles;
        cut->table_words = ml_cut_table_words(next->mesh, counts);
        cut->is_too_large = counts.triangles > ML_MAX_CUT_TRIANGLES || counts.meshlets > ML_MAX_CUT_MESHLETS;
        if (built > 0 && built + counts.triangles > most_triangles)
            return;
        if (cut->is_too_large || !ml_place_cut(planner, &queues, cut))
            continue;
        ml_list_build(planner, next->mesh, cut, counts);
        built += counts.triangles;
    }
}
