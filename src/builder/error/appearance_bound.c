#include "appearance_bound.h"

#include "texture_bound.h"

#define ML_BORDER_TOLERANCE 0.03f
#define ML_APPEARANCE_MARGIN 1.005f // for pieces that stick out of a triangle by too little to be cut

typedef struct ml_uv_set_proof {
    const ml_layout* layout;
    uint32_t set;
    float floor;
} ml_uv_set_proof;

// The patch's UVs of one set, against the reference's.
static float ml_bound_uv_part(ml_hausdorff* hausdorff, const void* user, uint32_t begin, uint32_t end,
                              ml_arena* arena) {
    const ml_uv_set_proof* proof = (const ml_uv_set_proof*)user;
    const ml_patch* patch = hausdorff->patch;
    ml_textured_surface reference = hausdorff->reference->textures[proof->set];
    if (end - begin < patch->triangle_count && !ml_make_uv_facet_cache(&reference, arena))
        return 0;
    ml_textured_surface simplified = reference;
    simplified.bvh = hausdorff->simplified;
    simplified.materials = patch->materials;
    simplified.indices = patch->indices;
    simplified.uvs = patch->attributes + proof->layout->slots[proof->set].offset;
    ml_texture_bound bound;
    ml_begin_texture_bound(&bound, &reference, proof->floor, arena);
    for (uint32_t i = begin; i < end && !ml_should_stop(arena); ++i) {
        uint32_t t = hausdorff->order ? hausdorff->order[i] : i;
        if (!ml_patch_has_area(patch, t))
            continue;
        ml_textured_triangle triangle;
        ml_get_uv_corners(&triangle, &simplified, t);
        ml_bound_texture(&bound, &triangle, patch->materials[t], hausdorff->reference_hint[t]);
        ml_record_supports(hausdorff, t, bound.faces, bound.face_count, arena);
    }
    return bound.worst;
}

// Squared. Each side of each border must be near the source of its own material.
static float ml_bound_material_borders(ml_hausdorff* hausdorff, float floor, ml_arena* arena) {
    const ml_patch* patch = hausdorff->patch;
    const ml_vec* points = hausdorff->simplified->points;
    ml_directed_hausdorff bound;
    bool has_begun = false;
    for (uint32_t edge = 0; edge < patch->triangle_count * 3 && !arena->failed; ++edge) {
        uint32_t t = edge / 3, a = patch->corners[edge], b = patch->corners[ml_next_corner(edge)];
        if (hausdorff->twins[edge] == hausdorff->simplified->twins[edge])
            continue;
        if (!has_begun &&
            !ml_begin_directed_hausdorff(&bound, &hausdorff->reference->surface, floor, ML_BORDER_TOLERANCE, arena))
            return 0;
        has_begun = true;
        float width = hausdorff->piece_widths[t] / ML_MATERIAL_BORDER_WEIGHT;
        ml_wanted_material wanted = {hausdorff->reference->materials, patch->materials[t], width * width};
        ml_polygon segment;
        ml_set_polygon(&segment, points[a], points[b], points[b], points[b], 3);
        bound.wanted = wanted;
        ml_bound_polygon(&bound, &segment, hausdorff->reference_hint[t]);
    }
    return has_begun ? bound.worst : 0;
}

// `squared` is from the reference, in the patch's space, and counts `weight` times.
static float ml_weigh_bound(float squared, float weight, const ml_reference* reference) {
    float distance = sqrtf(squared) * ML_APPEARANCE_MARGIN + ml_rounding_allowance(reference->extent);
    return ml_add_bounds((double)distance * (double)weight * (double)reference->unit, (double)reference->total_error);
}

float ml_bound_appearance(ml_hausdorff* hausdorff, const ml_layout* layout, float known, ml_arena* arena) {
    const ml_reference* reference = hausdorff->reference;
    float floor = ml_maxf((known - reference->total_error) / reference->unit / ML_APPEARANCE_MARGIN,
                          ml_rounding_allowance(reference->extent));
    float error = 0;
    for (uint32_t set = 0; set < layout->count; ++set) {
        float weight = layout->weights[set];
        if (layout->slots[set].kind != MESHLOD_ATTRIBUTE_UV || weight == 0)
            continue;
        ml_uv_set_proof proof = {layout, set, floor / weight};
        float squared = ml_prove_in_parts(hausdorff, ml_bound_uv_part, &proof, arena);
        error = ml_maxf(error, ml_weigh_bound(squared, weight, reference));
    }
    float squared =
        hausdorff->piece_widths ? ml_bound_material_borders(hausdorff, floor / ML_MATERIAL_BORDER_WEIGHT, arena) : 0;
    return squared > 0 ? ml_maxf(error, ml_weigh_bound(squared, ML_MATERIAL_BORDER_WEIGHT, reference)) : error;
}
