#include "hausdorff.h"

#include "height_field_bound.h"

#define ML_GAUGE_TOLERANCE 0.03f

float ml_rounding_allowance(float extent) {
    return 16 * FLT_EPSILON * extent;
}

static inline void ml_bequeath(ml_gauge* gauge, const ml_polygon* polygon, uint32_t triangle, uint32_t keeper,
                               uint32_t share, ml_arena* arena) {
    if (gauge->bequest_count == gauge->bequest_capacity) {
        void* grown = ml_grow(arena, gauge->bequests, &gauge->bequest_capacity, sizeof(ml_bequest));
        if (!grown)
            return;
        gauge->bequests = (ml_bequest*)grown;
    }
    ml_bequest bequest = {*polygon, triangle, keeper, share};
    gauge->bequests[gauge->bequest_count++] = bequest;
}

// Records where the pieces of a polygon went. It stays in one piece unless they went to several meshlets.
ML_INLINE void ml_record_pieces(ml_gauge* gauge, const ml_cover* cover, const ml_polygon* polygon, uint32_t triangle,
                                uint32_t share) {
    uint32_t first = cover->pieces[0].triangle, count = cover->piece_count;
    bool is_split = false;
    for (uint32_t i = 0; i < count; ++i) {
        gauge->beneath[cover->pieces[i].triangle] = triangle;
        is_split |= gauge->meshlets && gauge->meshlets[cover->pieces[i].triangle] != gauge->meshlets[first];
    }
    if (!is_split && share == ML_WHOLE_SHARE)
        gauge->keepers[triangle] = first;
    else if (!is_split)
        ml_bequeath(gauge, polygon, triangle, first, share, cover->arena);
    for (uint32_t i = 0; is_split && i < count; ++i)
        ml_bequeath(gauge, &cover->pieces[i].polygon, triangle, cover->pieces[i].triangle,
                    share / count + (i < share % count), cover->arena);
}

bool ml_gauge_from_reference(ml_gauge* gauge, float floor, ml_arena* arena) {
    const ml_reference* reference = gauge->reference;
    const ml_surface* surface = &reference->surface;
    gauge->distance = 0;
    gauge->bequest_count = gauge->bequest_capacity = 0;
    gauge->keepers = ML_PUSH_ONES(arena, uint32_t, surface->triangle_count);
    gauge->beneath = ML_PUSH_ONES(arena, uint32_t, gauge->simplified->triangle_count);
    uint32_t* hints = ML_PUSH_ONES(arena, uint32_t, surface->point_count);
    ml_cover cover;
    if (!ml_begin_cover(&cover, gauge->simplified, ml_maxf(floor, ml_rounding_allowance(reference->extent)),
                        ML_GAUGE_TOLERANCE, arena))
        return false;

    for (uint32_t t = 0; t < surface->triangle_count && !arena->failed; ++t) {
        if (!reference->is_whole[t])
            continue;
        // Where a neighbour went is the best guess of all.
        const uint32_t* corners = surface->corners + (size_t)t * 3;
        uint32_t hint = hints[corners[0]] == hints[corners[1]] ? hints[corners[0]] : hints[corners[2]];
        ml_polygon polygon;
        ml_set_triangle(&polygon, surface, t);
        ml_cover_polygon(&cover, &polygon, hint != MESHLOD_NONE ? hint : gauge->numbers[reference->keepers[t]]);
        ml_record_pieces(gauge, &cover, &polygon, t, ML_WHOLE_SHARE);
        hints[corners[0]] = hints[corners[1]] = hints[corners[2]] = cover.pieces[0].triangle;
    }
    for (uint32_t i = 0; i < reference->part_count && !arena->failed; ++i) {
        const ml_part* part = &reference->parts[i];
        ml_cover_polygon(&cover, &part->polygon, gauge->numbers[part->keeper]);
        ml_record_pieces(gauge, &cover, &part->polygon, part->triangle, part->share);
    }
    gauge->distance = ml_maxf(gauge->distance, sqrtf(cover.worst));
    return !arena->failed;
}

// `holders` has, for each reference triangle, a meshlet that is known to get it.
static inline void ml_record_supports(ml_gauge* gauge, const ml_sheet_walker* walker, uint32_t* holders,
                                      uint32_t keeper, ml_arena* arena) {
    while (gauge->support_count + walker->face_count > gauge->support_capacity) {
        gauge->supports = (ml_support*)ml_grow(arena, gauge->supports, &gauge->support_capacity, sizeof(ml_support));
        if (!gauge->supports)
            return;
    }
    uint32_t meshlet = gauge->meshlets[keeper];
    for (uint32_t i = 0; i < walker->face_count; ++i) {
        ml_support support = {walker->faces[i], keeper};
        gauge->supports[gauge->support_count] = support;
        gauge->support_count += holders[support.triangle] != meshlet;
        holders[support.triangle] = meshlet;
    }
}

bool ml_gauge_to_reference(ml_gauge* gauge, float floor, ml_arena* arena) {
    ml_reference* reference = gauge->reference;
    ml_cover cover;
    ml_sheet_walker walker;
    uint32_t* holders = ML_PUSH(arena, uint32_t, reference->surface.triangle_count);
    floor = ml_maxf(ml_maxf(floor, gauge->distance), ml_rounding_allowance(reference->extent));
    if (!ml_begin_cover(&cover, &reference->surface, floor, ML_GAUGE_TOLERANCE, arena) ||
        !ml_make_sheet_walker(&walker, &reference->surface, arena))
        return false;
    gauge->support_count = gauge->support_capacity = 0;
    for (uint32_t t = 0; gauge->meshlets && t < reference->surface.triangle_count; ++t)
        holders[t] = gauge->keepers[t] == MESHLOD_NONE ? MESHLOD_NONE : gauge->meshlets[gauge->keepers[t]];

    for (uint32_t i = 0, hint = 0; i < gauge->simplified->triangle_count && !arena->failed; ++i) {
        uint32_t t = gauge->order ? gauge->order[i] : i;
        ml_polygon polygon;
        ml_set_triangle(&polygon, gauge->simplified, t);
        ml_cover_triangle(&cover, &walker, &polygon, gauge->beneath[t] != MESHLOD_NONE ? gauge->beneath[t] : hint);
        hint = walker.face_count ? walker.faces[0] : hint;
        if (gauge->meshlets)
            ml_record_supports(gauge, &walker, holders, t, arena);
    }
    gauge->distance = ml_maxf(gauge->distance, sqrtf(cover.worst));
    return !arena->failed;
}

bool ml_hand_on_duties(const ml_batch* batch, const ml_gauge* gauge, const uint8_t* slots, const ml_space* space,
                       ml_allocator allocator, ml_arena* arena) {
    const ml_reference* reference = gauge->reference;
    uint32_t* charge_counts = ML_PUSH_ZERO(arena, uint32_t, batch->draft_count);
    uint32_t* shard_counts = ML_PUSH_ZERO(arena, uint32_t, batch->draft_count);
    if (arena->failed)
        return false;
    for (uint32_t t = 0; t < reference->surface.triangle_count; ++t)
        if (gauge->keepers[t] != MESHLOD_NONE)
            ++charge_counts[gauge->meshlets[gauge->keepers[t]]];
    for (uint32_t i = 0; i < gauge->support_count; ++i)
        ++charge_counts[gauge->meshlets[gauge->supports[i].keeper]];
    for (uint32_t i = 0; i < gauge->bequest_count; ++i)
        ++shard_counts[gauge->meshlets[gauge->bequests[i].keeper]];
    for (uint32_t d = 0; d < batch->draft_count; ++d)
        if (!ml_make_duty(&batch->drafts[d], charge_counts[d], shard_counts[d], allocator))
            return ml_fail_arena(arena);

    for (uint32_t i = 0, whole = reference->surface.triangle_count; i < whole + gauge->support_count; ++i) {
        uint32_t triangle = i < whole ? i : gauge->supports[i - whole].triangle;
        uint32_t keeper = i < whole ? gauge->keepers[i] : gauge->supports[i - whole].keeper;
        if (keeper == MESHLOD_NONE)
            continue;
        ml_duty* duty = batch->drafts[gauge->meshlets[keeper]].duty;
        ml_charge charge = {reference->charges[triangle].draft, reference->charges[triangle].triangle, slots[keeper],
                            i >= whole};
        duty->charges[duty->charge_count++] = charge;
    }
    for (uint32_t i = 0; i < gauge->bequest_count; ++i) {
        const ml_bequest* bequest = &gauge->bequests[i];
        ml_duty* duty = batch->drafts[gauge->meshlets[bequest->keeper]].duty;
        ml_shard* shard = &duty->shards[duty->shard_count++];
        shard->charge = reference->charges[bequest->triangle];
        shard->charge.keeper = slots[bequest->keeper];
        shard->share = bequest->share;
        ml_vec origin = ml_surface_corner(&reference->surface, bequest->triangle, 0);
        for (uint32_t k = 0; k < 4; ++k)
            shard->corners[k] = ml_scale(ml_sub(ml_polygon_corner(&bequest->polygon, k), origin), space->unit);
    }
    return true;
}
