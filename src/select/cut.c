// Cuts that need no view. Each orders the groups so that coarser ones come later, and needs all from some point on.
#include "cut.h"

enum {
    ML_RANK_DIGIT_BITS = 8,
    ML_RANK_DIGITS = 1 << ML_RANK_DIGIT_BITS
};

meshlod_result ml_begin_cut_list(ml_cut_list* list, meshlod_cut* cut, uint32_t* entries, size_t capacity,
                                 const meshlod_hierarchy* hierarchy, meshlod_message* message) {
    ML_ZERO(*list);
    list->hierarchy = hierarchy;
    list->entries = entries;
    list->capacity = capacity;
    ml_clear_message(message);
    if (cut)
        ML_ZERO(*cut);
    if (cut && hierarchy)
        return MESHLOD_OK;
    (void)ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s is NULL", cut ? "hierarchy" : "cut");
    return MESHLOD_ERROR_ARGUMENT;
}

static meshlod_result ml_check_has_meshlets(const meshlod_hierarchy* hierarchy, meshlod_message* message) {
    if (hierarchy->meshlets || hierarchy->meshlet_count == 0)
        return MESHLOD_OK;
    return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                   "the hierarchy is only a file's outline: use meshlod_load, or meshlod_select_resident");
}

meshlod_result ml_begin_cut(ml_cut_list* list, meshlod_cut* cut, uint32_t* entries, size_t capacity,
                            const meshlod_hierarchy* hierarchy, meshlod_message* message) {
    meshlod_result result = ml_begin_cut_list(list, cut, entries, capacity, hierarchy, message);
    return result == MESHLOD_OK ? ml_check_has_meshlets(hierarchy, message) : result;
}

meshlod_result ml_end_cut(meshlod_cut* cut, const ml_cut_list* list, meshlod_message* message) {
    if (list->entries && list->cut.meshlet_count > list->capacity)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY, "the cut has %u meshlets, and there is room for %u",
                       list->cut.meshlet_count, (uint32_t)list->capacity);
    *cut = list->cut;
    if (cut->meshlet_count > 0) { // compression moves even the source triangles
        cut->error = ml_maxf(cut->error, list->hierarchy->levels[0].error);
        cut->geometric_error = ml_maxf(cut->geometric_error, list->hierarchy->levels[0].geometric_error);
    }
    return MESHLOD_OK;
}

static uint64_t ml_group_rank(const meshlod_hierarchy* hierarchy, uint32_t group) {
    return ml_rank(hierarchy->groups[group].error, group);
}

// The cut that needs the groups from `first_group` on whose rank is at least `least_rank`.
static meshlod_result ml_cut_from(meshlod_cut* cut, ml_cut_list* list, uint32_t first_group, uint64_t least_rank,
                                  meshlod_message* message) {
    const meshlod_hierarchy* hierarchy = list->hierarchy;
    for (uint32_t g = first_group; g < hierarchy->group_count; ++g) {
        const meshlod_group* group = &hierarchy->groups[g];
        if (ml_group_rank(hierarchy, g) < least_rank)
            continue;
        list->cut.meshlets_tested += group->meshlet_count;
        for (uint32_t m = group->first_meshlet; m < group->first_meshlet + group->meshlet_count; ++m) {
            uint32_t source = hierarchy->meshlets[m].source_group;
            if (source == MESHLOD_NONE || source < first_group || ml_group_rank(hierarchy, source) < least_rank)
                ml_add_to_cut(list, m, &hierarchy->meshlets[m]);
        }
    }
    return ml_end_cut(cut, list, message);
}

meshlod_result meshlod_cut_by_error(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                    const meshlod_hierarchy* hierarchy, float error, meshlod_message* message) {
    ml_cut_list list;
    meshlod_result result = ml_begin_cut(&list, cut, meshlets, capacity, hierarchy, message);
    if (result != MESHLOD_OK)
        return result;
    if (!(error >= 0))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the error is %g: it must be 0 or more", (double)error);
    uint64_t least = error < MESHLOD_ROOT_ERROR ? ml_rank(fabsf(error), MESHLOD_NONE) : ml_rank(MESHLOD_ROOT_ERROR, 0);
    return ml_cut_from(cut, &list, 0, least, message);
}

meshlod_result meshlod_cut_by_level(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                    const meshlod_hierarchy* hierarchy, uint32_t level, meshlod_message* message) {
    ml_cut_list list;
    meshlod_result result = ml_begin_cut(&list, cut, meshlets, capacity, hierarchy, message);
    if (result != MESHLOD_OK || hierarchy->level_count == 0)
        return result;
    return ml_cut_from(cut, &list, hierarchy->levels[ml_min(level, hierarchy->level_count - 1)].first_group, 0,
                       message);
}

// For the groups whose ranks start with `prefix`, by the digit at `shift`: the triangles that needing them adds. A
// meshlet comes with the group that it is in, and goes with the group that it was made from.
static void ml_count_gains(int64_t* gains, const meshlod_hierarchy* hierarchy, uint64_t prefix, uint32_t shift) {
    memset(gains, 0, ML_RANK_DIGITS * sizeof(*gains));
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
        uint64_t digit = (ml_group_rank(hierarchy, meshlet->group) ^ prefix) >> shift;
        if (digit < ML_RANK_DIGITS)
            gains[digit] += meshlet->triangle_count;
        if (meshlet->source_group == MESHLOD_NONE)
            continue;
        digit = (ml_group_rank(hierarchy, meshlet->source_group) ^ prefix) >> shift;
        if (digit < ML_RANK_DIGITS)
            gains[digit] -= meshlet->triangle_count;
    }
}

// The least rank whose cut fits. A radix selection finds it in eight passes, with no memory to sort in.
static uint64_t ml_rank_for_budget(const meshlod_hierarchy* hierarchy, int64_t budget) {
    uint64_t misfit = 0; // the leading digits of the rank of the first group that does not fit
    for (uint32_t shift = 64; shift > 0;) {
        shift -= ML_RANK_DIGIT_BITS;
        int64_t gains[ML_RANK_DIGITS];
        ml_count_gains(gains, hierarchy, misfit, shift);
        uint32_t digit = ML_RANK_DIGITS;
        while (digit > 0 && gains[digit - 1] <= budget)
            budget -= gains[--digit];
        if (digit == 0)
            return misfit;
        misfit |= (uint64_t)(digit - 1) << shift;
    }
    return misfit + 1;
}

meshlod_result meshlod_cut_by_triangles(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                        const meshlod_hierarchy* hierarchy, size_t triangle_count,
                                        meshlod_message* message) {
    ml_cut_list list;
    meshlod_result result = ml_begin_cut(&list, cut, meshlets, capacity, hierarchy, message);
    if (result != MESHLOD_OK || hierarchy->level_count == 0)
        return result;
    uint32_t budget = triangle_count < UINT32_MAX ? (uint32_t)triangle_count : UINT32_MAX;
    uint32_t root = hierarchy->levels[hierarchy->level_count - 1].triangle_count;
    if (budget < root)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY, "the coarsest cut has %u triangles, and the budget is %u", root,
                       budget);
    return ml_cut_from(cut, &list, 0, ml_rank_for_budget(hierarchy, budget), message);
}

meshlod_result meshlod_write_indices(uint32_t* indices, uint32_t* materials, size_t triangle_capacity,
                                     const meshlod_hierarchy* hierarchy, const uint32_t* meshlets, size_t meshlet_count,
                                     meshlod_message* message) {
    ml_clear_message(message);
    if (!hierarchy || (meshlet_count > 0 && (!indices || !meshlets)))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the indices, the hierarchy or the meshlets are NULL");
    if (ml_check_has_meshlets(hierarchy, message) != MESHLOD_OK)
        return MESHLOD_ERROR_ARGUMENT;
    uint64_t triangle_count = 0;
    for (size_t i = 0; i < meshlet_count; ++i) {
        if (meshlets[i] >= hierarchy->meshlet_count)
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "meshlet %u at entry %llu is past the %u meshlets",
                           meshlets[i], (unsigned long long)i, hierarchy->meshlet_count);
        triangle_count += hierarchy->meshlets[meshlets[i]].triangle_count;
    }
    if (triangle_count > triangle_capacity)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY, "the meshlets have %llu triangles, and there is room for %llu",
                       (unsigned long long)triangle_count, (unsigned long long)triangle_capacity);

    for (size_t i = 0; i < meshlet_count; ++i) {
        const meshlod_meshlet* meshlet = &hierarchy->meshlets[meshlets[i]];
        const uint32_t* vertices = hierarchy->meshlet_vertices + meshlet->first_vertex;
        const uint32_t* triangles = hierarchy->meshlet_triangles + meshlet->first_triangle;
        for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
            for (uint32_t shift = 0; shift < 24; shift += 8)
                *indices++ = vertices[triangles[t] >> shift & 0xff];
            if (materials)
                *materials++ = meshlod_meshlet_material(*meshlet);
        }
    }
    return MESHLOD_OK;
}
