#include "reference.h"

#include "../geometry/id_map.h"

// A row of entries for each finer draft that the duties name, and an entry for each of its triangles.
typedef struct ml_ledger_entry {
    uint32_t keeper; // MESHLOD_NONE if no duty has any of it
    uint32_t share;  // later, its number in the reference
} ml_ledger_entry;

typedef struct ml_ledger {
    ml_map rows;
    const ml_draft** drafts;
    uint32_t* starts;
    ml_ledger_entry* entries;
    uint32_t entry_count, vertex_count, shard_count;
} ml_ledger;

bool ml_refer_to_patch(ml_reference* reference, const ml_surface* input, ml_draft* const* drafts, uint32_t draft_count,
                       ml_arena* arena) {
    ML_ZERO(*reference);
    ml_make_surface(&reference->surface, input->points, input->point_count, input->corners, input->triangle_count,
                    input->twins, arena);
    reference->extent = 1;
    reference->is_whole = (uint8_t*)ml_push_filled(arena, input->triangle_count, 1, 1);
    reference->keepers = ML_PUSH(arena, uint32_t, input->triangle_count);
    reference->charges = drafts ? ML_PUSH(arena, ml_charge, input->triangle_count) : NULL;
    if (arena->failed)
        return false;
    for (uint32_t t = 0; t < input->triangle_count; ++t)
        reference->keepers[t] = t;
    for (uint32_t d = 0, t = 0; d < draft_count; ++d) {
        reference->error = ml_maxf(reference->error, drafts[d]->geometric_error);
        for (uint32_t i = 0; i < drafts[d]->meshlet.triangle_count; ++i) {
            ml_charge charge = {drafts[d]->index, (uint8_t)i, 0, false};
            reference->charges[t++] = charge;
        }
    }
    return true;
}

static void ml_open_row(ml_ledger* ledger, const ml_draft* draft) {
    uint32_t count = ledger->rows.count;
    if (ml_map_add(&ledger->rows, draft->index) == count) {
        ledger->drafts[count] = draft;
        ledger->starts[count] = ledger->entry_count;
        ledger->entry_count += draft->meshlet.triangle_count;
        ledger->vertex_count += draft->meshlet.vertex_count;
    }
}

static bool ml_open_ledger(ml_ledger* ledger, ml_draft* const* drafts, uint32_t draft_count,
                           ml_draft* const* all_drafts, ml_arena* arena) {
    uint32_t most_rows = draft_count;
    ML_ZERO(*ledger);
    for (uint32_t d = 0; d < draft_count; ++d) {
        const ml_duty* duty = drafts[d]->duty;
        for (uint32_t i = 0; duty && i < duty->charge_count; ++i)
            most_rows += i == 0 || duty->charges[i].draft != duty->charges[i - 1].draft;
        ledger->shard_count += duty ? duty->shard_count : 0;
    }
    most_rows += ledger->shard_count;
    ledger->rows = ml_make_map(arena, most_rows);
    ledger->drafts = ML_PUSH(arena, const ml_draft*, most_rows);
    ledger->starts = ML_PUSH(arena, uint32_t, most_rows);
    for (uint32_t d = 0; d < draft_count && !arena->failed; ++d) {
        const ml_duty* duty = drafts[d]->duty;
        if (!duty) {
            ml_open_row(ledger, drafts[d]);
            continue;
        }
        for (uint32_t i = 0; i < duty->charge_count; ++i)
            if (i == 0 || duty->charges[i].draft != duty->charges[i - 1].draft)
                ml_open_row(ledger, all_drafts[duty->charges[i].draft]);
        for (uint32_t i = 0; i < duty->shard_count; ++i)
            ml_open_row(ledger, all_drafts[duty->shards[i].charge.draft]);
    }
    ledger->entries = ML_PUSH_ONES(arena, ml_ledger_entry, ledger->entry_count);
    return !arena->failed;
}

static inline ml_ledger_entry* ml_ledger_row(const ml_ledger* ledger, uint32_t draft) {
    return ledger->entries + ledger->starts[ml_map_find(&ledger->rows, draft)];
}

static inline void ml_enter_share(ml_ledger_entry* entry, uint32_t keeper, uint32_t share) {
    uint32_t before = entry->keeper == MESHLOD_NONE ? 0 : entry->share;
    entry->share = before + ml_min(share, ML_WHOLE_SHARE - before);
    entry->keeper = before && !share ? entry->keeper : keeper;
}

// `first` is the draft's first triangle in the patch.
static void ml_enter_duty(const ml_ledger* ledger, const ml_draft* draft, uint32_t first) {
    const ml_duty* duty = draft->duty;
    ml_ledger_entry* row = NULL;
    if (!duty) {
        row = ml_ledger_row(ledger, draft->index);
        for (uint32_t i = 0; i < draft->meshlet.triangle_count; ++i)
            ml_enter_share(&row[i], first + i, ML_WHOLE_SHARE);
        return;
    }
    for (uint32_t i = 0; i < duty->charge_count; ++i) {
        ml_charge charge = duty->charges[i];
        if (i == 0 || charge.draft != duty->charges[i - 1].draft)
            row = ml_ledger_row(ledger, charge.draft);
        ml_enter_share(&row[charge.triangle], first + charge.keeper, charge.is_support ? 0 : ML_WHOLE_SHARE);
    }
    for (const ml_shard* shard = duty->shards; shard < duty->shards + duty->shard_count; ++shard)
        ml_enter_share(ml_ledger_row(ledger, shard->charge.draft) + shard->charge.triangle,
                       first + shard->charge.keeper, shard->share);
}

static bool ml_read_ledger(ml_reference* reference, const ml_ledger* ledger, const ml_stock* stock,
                           const ml_space* space, ml_arena* arena) {
    ml_vec* points = ML_PUSH(arena, ml_vec, ledger->vertex_count);
    uint32_t* corners = ML_PUSH(arena, uint32_t, (size_t)ledger->entry_count * 3);
    reference->is_whole = ML_PUSH(arena, uint8_t, ledger->entry_count);
    reference->keepers = ML_PUSH(arena, uint32_t, ledger->entry_count);
    reference->charges = ML_PUSH(arena, ml_charge, ledger->entry_count);
    ml_mark mark = ml_get_mark(arena);
    ml_map point_numbers = ml_make_map(arena, ledger->vertex_count);
    uint32_t* point_ids = ML_PUSH(arena, uint32_t, ledger->vertex_count);
    if (arena->failed)
        return false;

    uint32_t count = 0;
    for (uint32_t row = 0; row < ledger->rows.count; ++row) {
        const ml_draft* draft = ledger->drafts[row];
        ml_ledger_entry* entries = ledger->entries + ledger->starts[row];
        uint32_t numbers[MESHLOD_MAX_MESHLET_VERTICES];
        for (uint32_t v = 0; v < draft->meshlet.vertex_count; ++v) {
            numbers[v] = ml_map_add(&point_numbers, draft->vertices[v].point_id);
            point_ids[numbers[v]] = draft->vertices[v].point_id;
        }
        for (uint32_t i = 0; i < draft->meshlet.triangle_count; ++i) {
            if (entries[i].keeper == MESHLOD_NONE)
                continue;
            for (uint32_t k = 0; k < 3; ++k)
                corners[count * 3 + k] = numbers[ml_draft_corner(draft, i, k)];
            ml_charge charge = {draft->index, (uint8_t)i, 0, false};
            reference->charges[count] = charge;
            reference->keepers[count] = entries[i].keeper;
            reference->is_whole[count] = entries[i].share == ML_WHOLE_SHARE;
            entries[i].share = count++;
        }
        reference->error = ml_maxf(reference->error, draft->geometric_error);
    }
    for (uint32_t p = 0; p < point_numbers.count; ++p)
        points[p] = ml_to_local(space, ml_stock_position(stock, point_ids[p]));
    for (uint32_t t = 0; t < count; ++t)
        for (uint32_t k = 0; k < 3 && !reference->is_whole[t]; ++k)
            reference->extent = ml_maxf(reference->extent, ml_length(points[corners[t * 3 + k]]));
    ml_pop(arena, mark);
    return ml_make_surface(&reference->surface, points, point_numbers.count, corners, count, NULL, arena);
}

static void ml_take_part(ml_reference* reference, const ml_ledger* ledger, const ml_shard* shard, uint32_t first,
                         const ml_space* space) {
    uint32_t triangle = ml_ledger_row(ledger, shard->charge.draft)[shard->charge.triangle].share;
    if (reference->is_whole[triangle])
        return;
    ml_vec corners[4];
    for (uint32_t k = 0; k < 4; ++k)
        corners[k] =
            ml_add_scaled(ml_surface_corner(&reference->surface, triangle, 0), shard->corners[k], space->scale);
    ml_part* part = &reference->parts[reference->part_count++];
    ml_set_polygon(&part->polygon, corners[0], corners[1], corners[2], corners[3],
                   ml_equal(corners[2], corners[3]) ? 3 : 4);
    part->triangle = triangle;
    part->keeper = first + shard->charge.keeper;
    part->share = shard->share;
}

bool ml_gather_reference(ml_reference* reference, const ml_surface* input, const ml_space* space,
                         ml_draft* const* drafts, uint32_t draft_count, ml_draft* const* all_drafts,
                         const ml_stock* stock, ml_arena* arena) {
    uint32_t with_duty = 0;
    for (uint32_t d = 0; d < draft_count; ++d)
        with_duty += drafts[d]->duty != NULL;
    if (with_duty == 0)
        return ml_refer_to_patch(reference, input, drafts, draft_count, arena);

    ML_ZERO(*reference);
    reference->extent = 1;
    ml_ledger ledger;
    if (!ml_open_ledger(&ledger, drafts, draft_count, all_drafts, arena))
        return false;
    for (uint32_t d = 0, first = 0; d < draft_count; first += drafts[d++]->meshlet.triangle_count)
        ml_enter_duty(&ledger, drafts[d], first);
    reference->parts = ML_PUSH(arena, ml_part, ledger.shard_count);
    if (!ml_read_ledger(reference, &ledger, stock, space, arena))
        return false;
    for (uint32_t d = 0, first = 0; d < draft_count; first += drafts[d++]->meshlet.triangle_count) {
        const ml_duty* duty = drafts[d]->duty;
        for (uint32_t i = 0; duty && i < duty->shard_count; ++i)
            ml_take_part(reference, &ledger, &duty->shards[i], first, space);
        reference->least_error = ml_maxf(reference->least_error, duty ? duty->least_error : 0);
    }
    return true;
}
