#include "collapse_uvs.h"

#include "../error/texture_walk.h"

// A move that fails waits until its cost comes up, so an answer that is too low would have it tried again and again.
#define ML_LOOK_PAST_LIMIT 2.0f

bool ml_make_collapse_uvs(ml_collapse_uvs* uvs, const ml_collapse_mesh* mesh, ml_arena* arena) {
    const ml_layout* layout = mesh->wedges.layout;
    uvs->count = 0;
    uvs->trials = mesh->has_wedges ? ML_PUSH(arena, ml_uv_trial, layout->count) : NULL;
    for (uint32_t layer = 0; mesh->has_wedges && layer < layout->count && !arena->failed; ++layer) {
        if (layout->slots[layer].kind != MESHLOD_ATTRIBUTE_UV)
            continue;
        ml_uv_trial* trial = &uvs->trials[uvs->count++];
        trial->layer = layer;
        trial->reference = layout->weights[layer] > 0 ? &mesh->reference->textures[layer] : NULL;
        trial->facets = ML_PUSH_ONES(arena, uint32_t, (size_t)mesh->patch->triangle_count * 3);
        trial->fan_facets = ML_PUSH(arena, uint32_t, ML_MAX_VALENCE * 2);
        trial->placed = ML_PUSH(arena, ml_placed_uv, ML_MAX_VALENCE * 2);
    }
    return !arena->failed;
}

static inline float* ml_wedge_uv(const ml_collapse_mesh* mesh, uint32_t layer, uint32_t wedge) {
    const ml_layout* layout = mesh->wedges.layout;
    return mesh->attributes + (size_t)wedge * layout->floats + layout->slots[layer].offset;
}

static inline ml_uv ml_current_uv(const ml_collapse_mesh* mesh, uint32_t layer, uint32_t corner) {
    const float* uv = ml_wedge_uv(mesh, layer, ml_wedge_at(&mesh->wedges, layer, corner));
    return ml_make_uv(uv[0], uv[1]);
}

// The plan's join that a wedge is part of, or NULL.
static const ml_wedge_join* ml_find_join(const ml_wedge_plan* plan, uint32_t layer, uint32_t wedge) {
    for (const ml_wedge_join* join = plan->joins; join < plan->joins + plan->count; ++join)
        if (join->first_layer <= layer && layer < join->end_layer && (join->from == wedge || join->into == wedge))
            return join;
    return NULL;
}

// The UV of a corner's triangle that is nearest `wanted`, and in z how near, squared. It is worked out from that corner
// and at the triangle's own scale, since an island may be tiny and far from zero.
static ml_vec ml_nearest_uv(const ml_collapse_mesh* mesh, uint32_t layer, uint32_t corner, ml_uv wanted) {
    ml_uv a = ml_current_uv(mesh, layer, corner), to = ml_sub_uv(wanted, a);
    ml_uv b = ml_sub_uv(ml_current_uv(mesh, layer, ml_next_corner(corner)), a);
    ml_uv c = ml_sub_uv(ml_current_uv(mesh, layer, ml_previous_corner(corner)), a);
    float scale = 1 / (fabsf(b.u) + fabsf(b.v) + fabsf(c.u) + fabsf(c.v) + 1e-15f);
    ml_vec w = ml_nearest_weights(ml_make_vec(to.u * scale, to.v * scale, 0), ml_make_vec(0, 0, 0),
                                  ml_make_vec(b.u * scale, b.v * scale, 0), ml_make_vec(c.u * scale, c.v * scale, 0));
    ml_uv step = {b.u * w.y + c.u * w.z, b.v * w.y + c.v * w.z}, miss = ml_sub_uv(step, to);
    return ml_make_vec(a.u + step.u, a.v + step.v, ml_minf(miss.u * miss.u + miss.v * miss.v, FLT_MAX / 2));
}

// The nearest UV that the triangles around one or two wedges have now, so that a vertex never leaves its island.
static ml_uv ml_clamp_to_wedges(const ml_collapse* collapse, uint32_t layer, uint32_t first, uint32_t second,
                                ml_uv wanted) {
    const ml_edge_corners* edge = &collapse->edge;
    ml_vec best = {0, 0, FLT_MAX};
    for (uint32_t i = 0; i < edge->dying_count + ml_fan_size(collapse) && best.z > 1e-14f; ++i) {
        uint32_t corner = i < edge->dying_count ? edge->dying[i] : collapse->fan[i - edge->dying_count];
        uint32_t wedge = ml_wedge_at(&collapse->mesh->wedges, layer, corner);
        if (wedge == first || wedge == second) {
            ml_vec nearest = ml_nearest_uv(collapse->mesh, layer, corner, wanted);
            best = nearest.z < best.z ? nearest : best;
        }
    }
    return ml_make_uv(best.x, best.y);
}

// What the functions of the wedges make of the new position.
static ml_uv ml_choose_uv(const ml_collapse* collapse, uint32_t layer, uint32_t wedge, const ml_wedge_join* join) {
    const ml_collapse_mesh* mesh = collapse->mesh;
    const ml_attribute_function* functions = mesh->appearance.functions[layer];
    uint32_t other = join ? join->from : wedge;
    ml_f4 own = ml_attribute_at(&functions[wedge], collapse->move.position);
    ml_f4 joining = ml_attribute_at(&functions[other], collapse->move.position);
    float share = functions[other].area / (functions[other].area + functions[wedge].area + FLT_MIN), mean[4];
    ml_store4(mean, ml_add4(own, ml_mul4(ml_sub4(joining, own), ml_splat4(share))));
    ml_uv wanted = {ml_clampf(mean[0], -MESHLOD_MAX_COORDINATE, MESHLOD_MAX_COORDINATE),
                    ml_clampf(mean[1], -MESHLOD_MAX_COORDINATE, MESHLOD_MAX_COORDINATE)};
    return ml_clamp_to_wedges(collapse, layer, wedge, other, wanted);
}

// The UV that a corner of the fan has after the move.
static ml_uv ml_place_uv(ml_uv_trial* trial, const ml_collapse* collapse, uint32_t corner) {
    uint32_t wedge = ml_wedge_at(&collapse->mesh->wedges, trial->layer, corner);
    const ml_wedge_join* join = ml_find_join(&collapse->wedges, trial->layer, wedge);
    wedge = join ? join->into : wedge;
    for (uint32_t i = 0; i < trial->placed_count; ++i)
        if (trial->placed[i].wedge == wedge)
            return trial->placed[i].uv;
    const float* kept = ml_wedge_uv(collapse->mesh, trial->layer, wedge);
    ml_placed_uv placed = {wedge, join && !collapse->move.moves ? ml_make_uv(kept[0], kept[1])
                                                                : ml_choose_uv(collapse, trial->layer, wedge, join)};
    trial->placed[trial->placed_count++] = placed;
    return placed.uv;
}

static inline ml_textured_point ml_corner_point(const ml_collapse_mesh* mesh, uint32_t layer, uint32_t corner) {
    ml_textured_point point = {ml_current_corner(mesh, corner), ml_current_uv(mesh, layer, corner)};
    return point;
}

// A corner may lie on a seam or a fold, with another island just as near. So it is reached from the triangle's middle.
static void ml_find_facets(ml_uv_trial* trial, const ml_collapse_mesh* mesh, uint32_t triangle, float enough) {
    uint32_t* facets = trial->facets + (size_t)triangle * 3;
    if (mesh->reference->surface.points == mesh->input_points) {
        facets[0] = facets[1] = facets[2] = triangle;
        return;
    }
    ml_textured_point at[3];
    for (uint32_t k = 0; k < 3; ++k)
        at[k] = ml_corner_point(mesh, trial->layer, triangle * 3 + k);
    ml_textured_triangle whole;
    whole.origin = at[0].position;
    whole.first = ml_sub(at[1].position, at[0].position);
    whole.second = ml_sub(at[2].position, at[0].position);
    whole.uv = at[0].uv;
    whole.first_uv = ml_sub_uv(at[1].uv, at[0].uv);
    whole.second_uv = ml_sub_uv(at[2].uv, at[0].uv);
    uint32_t start = ml_find_uv_start(trial->reference, &whole, mesh->patch->materials[triangle],
                                      mesh->reference_hint[triangle], enough);
    ml_textured_point middle = {
        ml_centroid(at[0].position, at[1].position, at[2].position),
        {(at[0].uv.u + at[1].uv.u + at[2].uv.u) / 3, (at[0].uv.v + at[1].uv.v + at[2].uv.v) / 3}};
    for (uint32_t k = 0; k < 3; ++k) {
        facets[k] = start != MESHLOD_NONE ? start : mesh->reference_hint[triangle];
        ml_walk_texture(trial->reference, &facets[k], middle, at[k], FLT_MAX);
    }
}

// Squared. The edge from the corner before is the next triangle's too, unless it is on an outline.
static float ml_try_new_edges(ml_uv_trial* trial, const ml_collapse* collapse, uint32_t i, ml_uv uv, float enough) {
    const ml_collapse_mesh* mesh = collapse->mesh;
    uint32_t corner = collapse->fan[i], next = ml_next_corner(corner), previous = ml_previous_corner(corner);
    if (trial->facets[corner] == MESHLOD_NONE)
        ml_find_facets(trial, mesh, corner / 3, enough);
    ml_textured_point moved = {collapse->move.position, uv}, start = ml_corner_point(mesh, trial->layer, next);
    trial->fan_facets[i] = trial->facets[next];
    float worst = ml_walk_texture(trial->reference, &trial->fan_facets[i], start, moved, enough);
    uint32_t facet = trial->facets[previous];
    if (worst <= enough && mesh->points[mesh->corners[previous]].flags & (ML_POINT_OUTLINE | ML_POINT_LOCKED))
        worst = ml_maxf(worst, ml_walk_texture(trial->reference, &facet, ml_corner_point(mesh, trial->layer, previous),
                                               moved, enough));
    return worst;
}

float ml_try_uvs(ml_collapse_uvs* uvs, const ml_collapse* collapse, float limit) {
    float worst = 0;
    limit *= ML_LOOK_PAST_LIMIT;
    for (uint32_t set = 0; set < uvs->count; ++set) {
        ml_uv_trial* trial = &uvs->trials[set];
        float weight = collapse->mesh->wedges.layout->weights[trial->layer];
        trial->placed_count = 0;
        for (uint32_t i = 0; i < ml_changing_count(collapse) && worst <= limit; ++i) {
            ml_uv uv = ml_place_uv(trial, collapse, collapse->fan[i]);
            if (trial->reference)
                worst = ml_maxf(worst, weight * sqrtf(ml_try_new_edges(trial, collapse, i, uv,
                                                                       limit * limit / (weight * weight) * 1.001f)));
        }
    }
    return worst;
}

void ml_apply_uvs(const ml_collapse_uvs* uvs, const ml_collapse* collapse) {
    for (uint32_t set = 0; set < uvs->count; ++set) {
        const ml_uv_trial* trial = &uvs->trials[set];
        for (const ml_placed_uv* placed = trial->placed; placed < trial->placed + trial->placed_count; ++placed)
            memcpy(ml_wedge_uv(collapse->mesh, trial->layer, placed->wedge), &placed->uv, sizeof(placed->uv));
        for (uint32_t i = 0; trial->reference && i < ml_changing_count(collapse); ++i)
            trial->facets[collapse->fan[i]] = trial->fan_facets[i];
    }
}
