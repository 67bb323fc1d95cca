#include "appearance_bound.h"

#include "../geometry/id_map.h"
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

// The edges of a patch that have no twin in it, listed by the id of the point that they leave.
typedef struct ml_rim {
    const ml_patch* patch;
    ml_map starts;
    uint32_t *heads, *links;
} ml_rim;

static bool ml_make_rim(ml_rim* rim, const ml_patch* patch, const uint32_t* twins, ml_arena* arena) {
    rim->patch = patch;
    rim->starts = ml_make_map(arena, patch->point_count);
    rim->heads = ML_PUSH_ONES(arena, uint32_t, patch->point_count);
    rim->links = ML_PUSH(arena, uint32_t, (size_t)patch->triangle_count * 3);
    for (uint32_t edge = 0; edge < patch->triangle_count * 3 && !arena->failed; ++edge) {
        if (twins[edge] != MESHLOD_NONE || !patch->locks[patch->corners[edge]])
            continue;
        uint32_t* head = &rim->heads[ml_map_add(&rim->starts, patch->point_ids[patch->corners[edge]])];
        rim->links[edge] = *head;
        *head = edge;
    }
    return !arena->failed;
}

// The rim's triangle that had an edge of the simplified patch, or MESHLOD_NONE.
static uint32_t ml_triangle_on_rim(const ml_rim* rim, const ml_patch* simplified, uint32_t edge) {
    uint32_t from = simplified->point_ids[simplified->corners[edge]];
    uint32_t to = simplified->point_ids[simplified->corners[ml_next_corner(edge)]];
    uint32_t start = from & ML_NEW ? MESHLOD_NONE : ml_map_find(&rim->starts, from);
    for (uint32_t e = start == MESHLOD_NONE ? start : rim->heads[start]; e != MESHLOD_NONE; e = rim->links[e])
        if (rim->patch->point_ids[rim->patch->corners[ml_next_corner(e)]] == to)
            return e / 3;
    return MESHLOD_NONE;
}

static void ml_bound_border(ml_directed_hausdorff* bound, const ml_hausdorff* hausdorff, uint32_t edge,
                            uint32_t material, float piece_width) {
    const ml_triangle_bvh* simplified = hausdorff->simplified;
    ml_vec a = simplified->points[simplified->corners[edge]];
    ml_vec b = simplified->points[simplified->corners[ml_next_corner(edge)]];
    float width = piece_width / ML_MATERIAL_BORDER_WEIGHT;
    ml_wanted_material wanted = {material, width * width};
    ml_polygon segment;
    ml_set_polygon(&segment, a, b, b, b, 3);
    bound->wanted = wanted;
    ml_bound_polygon(bound, &segment, hausdorff->reference_hint[edge / 3]);
}

// Squared. Each side of each border must be near the source of its own material. Where another material has taken over
// an edge that the patch shares with a neighbour, that is a new border, whose far side is the material that had it.
static float ml_bound_material_borders(const ml_hausdorff* hausdorff, const ml_reference_input* input, float floor,
                                       ml_arena* arena) {
    const ml_patch* patch = hausdorff->patch;
    const float* input_widths = ml_patch_piece_widths(input->patch, input->pool, input->scales, input->space, arena);
    ml_directed_hausdorff bound;
    ml_rim rim;
    if (!ml_make_rim(&rim, input->patch, input->surface->twins, arena) ||
        !ml_begin_directed_hausdorff(&bound, &hausdorff->reference->surface, floor, ML_BORDER_TOLERANCE, arena))
        return 0;
    for (uint32_t edge = 0; edge < patch->triangle_count * 3 && !arena->failed; ++edge) {
        uint32_t t = edge / 3, twin = hausdorff->twins[edge];
        uint32_t before = twin == MESHLOD_NONE ? ml_triangle_on_rim(&rim, patch, edge) : MESHLOD_NONE;
        bool is_taken_over = before != MESHLOD_NONE && input->patch->materials[before] != patch->materials[t];
        if (is_taken_over)
            ml_bound_border(&bound, hausdorff, edge, input->patch->materials[before], input_widths[before]);
        if (is_taken_over || twin != hausdorff->simplified->twins[edge])
            ml_bound_border(&bound, hausdorff, edge, patch->materials[t], hausdorff->piece_widths[t]);
    }
    return bound.worst;
}

// `squared` is from the reference, in the patch's space, and counts `weight` times.
static float ml_weigh_bound(float squared, float weight, const ml_reference* reference) {
    float distance = sqrtf(squared) * ML_APPEARANCE_MARGIN + ml_rounding_allowance(reference->extent);
    return ml_add_bounds((double)distance * (double)weight * (double)reference->unit, (double)reference->total_error);
}

float ml_bound_appearance(ml_hausdorff* hausdorff, const ml_reference_input* input, float known, ml_arena* arena) {
    const ml_layout* layout = &input->pool->source->layout;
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
    float squared = hausdorff->piece_widths
                        ? ml_bound_material_borders(hausdorff, input, floor / ML_MATERIAL_BORDER_WEIGHT, arena)
                        : 0;
    return squared > 0 ? ml_maxf(error, ml_weigh_bound(squared, ML_MATERIAL_BORDER_WEIGHT, reference)) : error;
}
