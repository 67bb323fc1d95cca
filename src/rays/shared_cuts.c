// The few cuts of a mesh that its instances share, and which of them are resident.
#include <stdlib.h>

#include "../core/hash.h"
#include "../file/open.h"
#include "../select/cut.h"
#include "planner.h"

static uint32_t ml_first_root_group(const meshlod_hierarchy* hierarchy) {
    return hierarchy->levels[hierarchy->level_count - 1].first_group;
}

// A coarser group has the higher rank, and those of the root the highest.
static uint64_t ml_shared_rank(const meshlod_hierarchy* hierarchy, uint32_t group, bool by_level) {
    if (by_level)
        return group;
    return ml_rank(group < ml_first_root_group(hierarchy) ? hierarchy->groups[group].error : MESHLOD_ROOT_ERROR, group);
}

bool ml_cut_needs_group(const ml_ray_mesh* mesh, const ml_shared_cut* cut, uint32_t group, bool by_level) {
    return group < mesh->hierarchy->group_count &&
           ml_shared_rank(mesh->hierarchy, group, by_level) >= mesh->ranks[cut->group_count - 1];
}

static int ml_compare_falling_ranks(const void* first, const void* second) {
    uint64_t a = *(const uint64_t*)first, b = *(const uint64_t*)second;
    return (a < b) - (a > b);
}

uint32_t ml_most_shared_cuts(const meshlod_hierarchy* hierarchy, float reduction) {
    uint32_t count = 2;
    for (uint32_t left = hierarchy->levels[0].triangle_count; left > 0; left = (uint32_t)((double)reduction * left))
        ++count;
    return ml_max(count, hierarchy->level_count);
}

// The triangles that simplifying a group saved. An outline has that only for each level, so the level's meshlets get
// equal shares.
static double ml_estimate_saving(const meshlod_hierarchy* hierarchy, const meshlod_group* group) {
    const meshlod_level* level = &hierarchy->levels[ml_min(group->level, hierarchy->level_count - 2)];
    return ((double)level[0].triangle_count - level[1].triangle_count) * group->meshlet_count /
           ml_max(level->meshlet_count, 1);
}

static bool ml_is_next_shared_cut(const ml_ray_mesh* mesh, const ml_shared_cut* cut, float reduction, bool by_level) {
    const meshlod_hierarchy* hierarchy = mesh->hierarchy;
    const ml_shared_cut* finer = &mesh->cuts[mesh->cut_count - 1];
    uint32_t simplified = hierarchy->group_count - cut->group_count;
    if (by_level)
        return mesh->cut_count < hierarchy->level_count && simplified >= hierarchy->levels[mesh->cut_count].first_group;
    return cut->group_count < finer->group_count && (simplified == ml_first_root_group(hierarchy) ||
                                                     cut->triangle_count <= (double)reduction * finer->triangle_count);
}

// Starts from the source, and simplifies one group after another from the lowest rank on.
void ml_make_shared_cuts(ml_ray_mesh* mesh, float reduction, bool by_level) {
    const meshlod_hierarchy* hierarchy = mesh->hierarchy;
    for (uint32_t g = 0; g < hierarchy->group_count; ++g)
        mesh->ranks[g] = ml_shared_rank(hierarchy, g, by_level);
    qsort(mesh->ranks, hierarchy->group_count, sizeof(*mesh->ranks), ml_compare_falling_ranks);

    ml_shared_cut cut;
    ML_ZERO(cut);
    cut.number = MESHLOD_NONE;
    cut.group_count = hierarchy->group_count;
    cut.triangle_count = hierarchy->levels[0].triangle_count;
    cut.error = hierarchy->levels[0].error;
    cut.geometric_error = hierarchy->levels[0].geometric_error;
    mesh->cuts[0] = cut;
    mesh->cut_count = 1;
    double triangles = cut.triangle_count;
    for (uint32_t i = 0; i < ml_first_root_group(hierarchy); ++i) {
        const meshlod_group* group = &hierarchy->groups[(uint32_t)mesh->ranks[--cut.group_count]];
        triangles -= ml_estimate_saving(hierarchy, group);
        cut.triangle_count = (uint32_t)fmin(fmax(triangles + 0.5, 1), UINT32_MAX);
        cut.error = ml_maxf(cut.error, group->error);
        cut.geometric_error = ml_maxf(cut.geometric_error, group->geometric_error);
        while (ml_is_next_shared_cut(mesh, &cut, reduction, by_level))
            mesh->cuts[mesh->cut_count++] = cut;
    }
}

// Adds the addresses of a resident group's pages to a hash.
static meshlod_result ml_hash_group_pages(uint64_t* hash, const ml_ray_mesh* mesh, uint32_t group,
                                          meshlod_message* message) {
    const meshlod_file* file = mesh->stream->file;
    for (uint32_t page = file->index->group_pages[group], end = ml_group_page_end(file, group); page < end; ++page) {
        if (!mesh->is_page_noted[page])
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "page %u of mesh %u is resident, and meshlod_note_ray_page has not seen it", page,
                           mesh->number);
        *hash = ml_scramble(*hash + 1 + mesh->stream->table[file->outline.group_count + page]);
    }
    return MESHLOD_OK;
}

meshlod_result ml_find_resident_cuts(ml_ray_mesh* mesh, uint32_t finest, meshlod_message* message) {
    uint64_t pages = 0;
    uint32_t resident = mesh->stream ? 0 : mesh->hierarchy->group_count;
    for (uint32_t i = mesh->cut_count; i-- > 0;) {
        ml_shared_cut* cut = &mesh->cuts[i];
        for (; mesh->stream && i >= finest && resident < cut->group_count; ++resident) {
            uint32_t group = (uint32_t)mesh->ranks[resident];
            if (mesh->stream->table[group] == MESHLOD_NONE)
                break;
            meshlod_result result = ml_hash_group_pages(&pages, mesh, group, message);
            if (result != MESHLOD_OK)
                return result;
        }
        cut->is_resident = resident >= cut->group_count;
        cut->pages = pages;
    }
    return MESHLOD_OK;
}
