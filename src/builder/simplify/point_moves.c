#include "point_moves.h"

#include "../../core/disjoint_sets.h"

void ml_move_points(ml_patch* patch, const ml_vec* points, const bool* moves, uint32_t* parts, const ml_space* space,
                    ml_arena* arena) {
    bool* stays = ML_PUSH_ZERO(arena, bool, patch->point_count);
    if (!stays)
        return;
    for (uint32_t p = 0; p < patch->point_count; ++p)
        stays[ml_leader(parts, p)] |= !moves[p] || ml_equal(ml_to_mesh(space, points[p]), patch->positions[p]);
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        if (!stays[ml_leader(parts, p)]) {
            patch->positions[p] = ml_to_mesh(space, points[p]);
            patch->point_ids[p] = ML_NEW;
        }
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        patch->vertex_ids[v] |= patch->point_ids[patch->vertex_points[v]] & ML_NEW;
}
