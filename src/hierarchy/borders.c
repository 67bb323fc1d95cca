// A group's outline is its directed edges, by position, less those that cancel. The meshlets made from a group mostly
// have the very same outline. Where they do not, the edges that were lost must have been open ones: no meshlet beside
// the group may run back along them. So only lost edges are stored, and a closed mesh stores none.
//
// Compression snaps positions to a grid, which can close a slit that the builder rightly took for open. There an edge
// counts as shared only if its very vertices are; and if the file did not keep its vertices apart, nothing can be told.
#include "borders.h"

#include "../core/disjoint_sets.h"
#include "../core/hash.h"

// An edge, as two of the hierarchy's vertices.
typedef struct ml_outline_edge {
    uint32_t hash, from, to;
    union {
        uint32_t group; // in the table of lost edges: the one that lost it
        int32_t runs;   // in a group's own table: how much more often it is run than its reverse
    } is;
} ml_outline_edge;

typedef struct ml_outline_table {
    ml_outline_edge* edges; // `from` is MESHLOD_NONE in a free slot
    size_t mask;
} ml_outline_table;

typedef struct ml_border_check {
    const meshlod_hierarchy* hierarchy;
    bool snapped;
    uint32_t *made_starts, *made; // the meshlets made from group g are made[made_starts[g]] up to the next start
    uint32_t* lost_counts;        // one a group
    ml_outline_table lost;        // of the groups from `first_group` to `last_group`
    uint32_t first_group, last_group;
} ml_border_check;

static ml_outline_table ml_make_outline_table(ml_arena* arena, size_t capacity) {
    size_t size = 16;
    while (size < capacity + capacity / 2)
        size *= 2;
    ml_outline_table table = {ML_PUSH_ONES(arena, ml_outline_edge, size), size - 1};
    return table;
}

static void ml_hash_meshlet(uint64_t* hashes, const meshlod_hierarchy* h, const meshlod_meshlet* meshlet) {
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        hashes[v] = ml_hash_position(1, ml_meshlet_position(h, meshlet, v));
}

// Both directions hash alike.
static ml_outline_edge ml_meshlet_edge(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet,
                                       const uint64_t* hashes, uint32_t corner) {
    uint32_t from = ml_meshlet_corner(h, meshlet, corner / 3, corner % 3);
    uint32_t to = ml_meshlet_corner(h, meshlet, corner / 3, (corner + 1) % 3);
    const uint32_t* vertices = h->meshlet_vertices + meshlet->first_vertex;
    ml_outline_edge edge = {(uint32_t)(hashes[from] + hashes[to]), vertices[from], vertices[to], {0}};
    return edge;
}

static ml_outline_edge ml_reverse_edge(ml_outline_edge edge) {
    ml_outline_edge reverse = {edge.hash, edge.to, edge.from, {edge.is.group}};
    return reverse;
}

static bool ml_same_place(const meshlod_hierarchy* h, uint32_t a, uint32_t b) {
    const float* positions = h->vertices.positions;
    return a == b || ml_equal(ml_load_vec(positions + (size_t)a * 3), ml_load_vec(positions + (size_t)b * 3));
}

static bool ml_same_edge(const meshlod_hierarchy* h, ml_outline_edge a, ml_outline_edge b) {
    return a.hash == b.hash && ml_same_place(h, a.from, b.from) && ml_same_place(h, a.to, b.to);
}

// A sum over the edges in which each cancels its reverse, so equal outlines have equal sums.
static uint64_t ml_outline_sum(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet) {
    uint64_t hashes[MESHLOD_MAX_MESHLET_VERTICES], sum = 0;
    ml_hash_meshlet(hashes, h, meshlet);
    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        for (uint32_t k = 0; k < 3; ++k) {
            uint64_t from = hashes[ml_meshlet_corner(h, meshlet, t, k)];
            uint64_t to = hashes[ml_meshlet_corner(h, meshlet, t, (k + 1) % 3)];
            sum += from * (to >> 32 | to << 32) - to * (from >> 32 | from << 32);
        }
    }
    return sum;
}

// The slot of an edge in either direction, or the free one for it.
static ml_outline_edge* ml_find_outline_edge(const meshlod_hierarchy* h, ml_outline_table table, ml_outline_edge edge) {
    for (size_t slot = edge.hash & table.mask;; slot = (slot + 1) & table.mask) {
        ml_outline_edge* entry = &table.edges[slot];
        if (entry->from == MESHLOD_NONE || ml_same_edge(h, *entry, edge) ||
            ml_same_edge(h, *entry, ml_reverse_edge(edge)))
            return entry;
    }
}

// Counts a meshlet's edges into a table. `uses` counts them in either direction. With `known_only` it passes over those
// that are not there yet.
static void ml_run_edges(const meshlod_hierarchy* h, ml_outline_table table, uint32_t* uses, uint32_t m,
                         bool known_only) {
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    uint64_t hashes[MESHLOD_MAX_MESHLET_VERTICES];
    ml_hash_meshlet(hashes, h, meshlet);
    for (uint32_t corner = 0; corner < meshlet->triangle_count * 3; ++corner) {
        ml_outline_edge edge = ml_meshlet_edge(h, meshlet, hashes, corner);
        ml_outline_edge* entry = ml_find_outline_edge(h, table, edge);
        if (ml_same_place(h, edge.from, edge.to) || (known_only && entry->from == MESHLOD_NONE))
            continue;
        if (entry->from == MESHLOD_NONE)
            *entry = edge;
        entry->is.runs += ml_same_place(h, entry->from, edge.from) ? 1 : -1;
        ++uses[entry - table.edges];
    }
}

// Of the group's own meshlets or, with `made`, of those made from it. NULL if memory runs out.
static uint32_t* ml_count_group_edges(ml_outline_table* table, const ml_border_check* check, uint32_t g, bool made,
                                      ml_arena* scratch) {
    const meshlod_hierarchy* h = check->hierarchy;
    uint32_t first = made ? check->made_starts[g] : h->groups[g].first_meshlet;
    uint32_t end = made ? check->made_starts[g + 1] : first + h->groups[g].meshlet_count;
    size_t triangles = 0;
    for (uint32_t i = first; i < end; ++i)
        triangles += h->meshlets[made ? check->made[i] : i].triangle_count;
    *table = ml_make_outline_table(scratch, triangles * 3);
    uint32_t* uses = ML_PUSH_ZERO(scratch, uint32_t, table->mask + 1);
    for (uint32_t i = first; i < end && !scratch->failed; ++i)
        ml_run_edges(h, *table, uses, made ? check->made[i] : i, false);
    return scratch->failed ? NULL : uses;
}

// The edges of a group's outline that the meshlets made from it run less often. Crowded edges that are only thinned
// out are counted apart. NULL if memory runs out.
static ml_outline_edge* ml_find_lost_edges(uint32_t* count, uint32_t* thinned, const ml_border_check* check, uint32_t g,
                                           ml_arena* scratch) {
    const meshlod_hierarchy* h = check->hierarchy;
    ml_outline_table table;
    const uint32_t* uses_before = ml_count_group_edges(&table, check, g, false, scratch);
    int32_t* before = ML_PUSH(scratch, int32_t, table.mask + 1);
    uint32_t* uses = ML_PUSH_ZERO(scratch, uint32_t, table.mask + 1);
    *count = *thinned = 0;
    if (scratch->failed)
        return NULL;
    for (size_t slot = 0; slot <= table.mask; ++slot) {
        before[slot] = table.edges[slot].from != MESHLOD_NONE ? table.edges[slot].is.runs : 0;
        table.edges[slot].is.runs = 0;
    }
    for (uint32_t i = check->made_starts[g]; i < check->made_starts[g + 1]; ++i)
        ml_run_edges(h, table, uses, check->made[i], true);

    for (size_t slot = 0; slot <= table.mask; ++slot) {
        ml_outline_edge edge = table.edges[slot];
        int32_t sign = before[slot] < 0 ? -1 : 1;
        if (uses_before[slot] > ML_CROWDED_EDGE && uses[slot] > 0)
            *thinned += edge.is.runs != before[slot];
        else if (before[slot] != 0 && edge.is.runs * sign < (check->snapped ? 1 : before[slot] * sign))
            table.edges[(*count)++] = sign < 0 ? ml_reverse_edge(edge) : edge;
    }
    return table.edges;
}

// The points of a group and of the meshlets made from it, each in the table as an edge from itself to itself.
typedef struct ml_outline_points {
    ml_outline_table table;
    uint8_t* is_on_outline; // of the group
    uint32_t* pieces;       // disjoint sets: the connected pieces of the made meshlets
    uint8_t* piece_marks;   // at each set's leader: ML_KEEPS_OUTLINE and ML_LEAVES_OUTLINE
} ml_outline_points;

enum {
    ML_KEEPS_OUTLINE = 1,
    ML_LEAVES_OUTLINE = 2
};

static uint32_t ml_point_slot(const meshlod_hierarchy* h, ml_outline_table table, uint32_t vertex) {
    ml_vec position = ml_load_vec(h->vertices.positions + (size_t)vertex * 3);
    ml_outline_edge point = {(uint32_t)ml_hash_position(1, position), vertex, vertex, {0}};
    ml_outline_edge* entry = ml_find_outline_edge(h, table, point);
    *entry = point;
    return (uint32_t)(entry - table.edges);
}

// Open edges simplify among their own points. So a piece with an open edge that ends anywhere else has a hole, unless
// the whole piece has moved, as a leaf does when it grows. Nothing can be told where faces are repeated or wound
// against each other: those leave open edges that a simplifier need not see as such.
static bool ml_has_new_hole(const ml_border_check* check, uint32_t g, ml_arena* scratch) {
    const meshlod_hierarchy* h = check->hierarchy;
    ml_outline_table before, after;
    const uint32_t* uses_before = ml_count_group_edges(&before, check, g, false, scratch);
    const uint32_t* uses = ml_count_group_edges(&after, check, g, true, scratch);
    ml_outline_points points;
    points.table = ml_make_outline_table(scratch, (before.mask + after.mask + 2) / 3 * 2 + 2);
    points.is_on_outline = ML_PUSH_ZERO(scratch, uint8_t, points.table.mask + 1);
    points.piece_marks = ML_PUSH_ZERO(scratch, uint8_t, points.table.mask + 1);
    points.pieces = ml_make_sets(scratch, (uint32_t)points.table.mask + 1);
    if (scratch->failed)
        return false;
    for (size_t slot = 0; slot <= before.mask; ++slot) {
        ml_outline_edge edge = before.edges[slot];
        if (uses_before[slot] > 1 && edge.is.runs != 0)
            return false;
        if (uses_before[slot] > 0 && (uses_before[slot] != 2 || edge.is.runs != 0))
            points.is_on_outline[ml_point_slot(h, points.table, edge.from)] =
                points.is_on_outline[ml_point_slot(h, points.table, edge.to)] = 1;
    }
    for (size_t slot = 0; slot <= after.mask; ++slot) {
        if (uses[slot] == 0)
            continue;
        uint32_t from = ml_point_slot(h, points.table, after.edges[slot].from);
        uint32_t to = ml_point_slot(h, points.table, after.edges[slot].to);
        uint8_t marks = points.piece_marks[ml_leader(points.pieces, from)];
        if (uses[slot] == 1)
            marks |= points.is_on_outline[from] && points.is_on_outline[to] ? ML_KEEPS_OUTLINE : ML_LEAVES_OUTLINE;
        ml_unite(points.pieces, from, to);
        if ((points.piece_marks[ml_leader(points.pieces, to)] |= marks) == (ML_KEEPS_OUTLINE | ML_LEAVES_OUTLINE))
            return true;
    }
    return false;
}

static meshlod_result ml_compare_outlines(const void* data, uint32_t g, ml_arena* scratch, meshlod_message* message) {
    const ml_border_check* check = (const ml_border_check*)data;
    const meshlod_hierarchy* h = check->hierarchy;
    if (check->made_starts[g] == check->made_starts[g + 1])
        return ML_INVALID(message, "no meshlet was made from group %u, which is not in the root", g);
    uint64_t difference = 0;
    for (uint32_t i = 0; i < h->groups[g].meshlet_count; ++i)
        difference += ml_outline_sum(h, &h->meshlets[h->groups[g].first_meshlet + i]);
    for (uint32_t i = check->made_starts[g]; i < check->made_starts[g + 1]; ++i)
        difference -= ml_outline_sum(h, &h->meshlets[check->made[i]]);
    uint32_t thinned;
    if (difference == 0 || !ml_find_lost_edges(&check->lost_counts[g], &thinned, check, g, scratch))
        return MESHLOD_OK;
    if (check->lost_counts[g] == 0 && thinned == 0 && !check->snapped)
        return ML_INVALID(message, "the meshlets made from group %u have a hole or an overlap that it has not", g);
    return MESHLOD_OK;
}

static meshlod_result ml_check_for_holes(const void* data, uint32_t g, ml_arena* scratch, meshlod_message* message) {
    const ml_border_check* check = (const ml_border_check*)data;
    if (check->lost_counts[g] > 0 && ml_has_new_hole(check, g, scratch))
        return ML_INVALID(message, "the meshlets made from group %u have a hole that it has not", g);
    return MESHLOD_OK;
}

static void ml_store_lost_edges(void* data, uint32_t index, ml_arena* scratch) {
    const ml_border_check* check = (const ml_border_check*)data;
    uint32_t g = check->first_group + index, count = 0, thinned;
    const ml_outline_edge* edges =
        check->lost_counts[g] ? ml_find_lost_edges(&count, &thinned, check, g, scratch) : NULL;
    for (uint32_t i = 0; i < count; ++i) {
        size_t slot = edges[i].hash & check->lost.mask;
        while (ml_atomic_swap_if(&check->lost.edges[slot].from, MESHLOD_NONE, edges[i].from) != MESHLOD_NONE)
            slot = (slot + 1) & check->lost.mask;
        check->lost.edges[slot].hash = edges[i].hash;
        check->lost.edges[slot].to = edges[i].to;
        check->lost.edges[slot].is.group = g;
    }
}

// Whether a meshlet is part of the mesh, at some level from `finest` to `coarsest`.
static bool ml_is_in_levels(const meshlod_hierarchy* h, const meshlod_meshlet* meshlet, uint32_t finest,
                            uint32_t coarsest) {
    return meshlod_meshlet_level(*meshlet) <= coarsest && h->groups[meshlet->group].level >= finest;
}

// The first group beside a meshlet that lost this edge, or MESHLOD_NONE.
static uint32_t ml_find_loser(const ml_border_check* check, const meshlod_meshlet* meshlet, ml_outline_edge edge) {
    const meshlod_hierarchy* h = check->hierarchy;
    uint32_t loser = MESHLOD_NONE;
    for (size_t slot = edge.hash & check->lost.mask; check->lost.edges[slot].from != MESHLOD_NONE;
         slot = (slot + 1) & check->lost.mask) {
        ml_outline_edge lost = check->lost.edges[slot];
        bool same = check->snapped ? lost.from == edge.from && lost.to == edge.to : ml_same_edge(h, lost, edge);
        if (same && lost.is.group != meshlet->group &&
            ml_is_in_levels(h, meshlet, h->groups[lost.is.group].level, h->groups[lost.is.group].level))
            loser = ml_min(loser, lost.is.group);
    }
    return loser;
}

static meshlod_result ml_check_for_cracks(const void* data, uint32_t m, ml_arena* scratch, meshlod_message* message) {
    const ml_border_check* check = (const ml_border_check*)data;
    const meshlod_hierarchy* h = check->hierarchy;
    const meshlod_meshlet* meshlet = &h->meshlets[m];
    (void)scratch;
    if (!ml_is_in_levels(h, meshlet, h->groups[check->first_group].level, h->groups[check->last_group].level))
        return MESHLOD_OK;
    uint64_t hashes[MESHLOD_MAX_MESHLET_VERTICES];
    ml_hash_meshlet(hashes, h, meshlet);
    for (uint32_t corner = 0; corner < meshlet->triangle_count * 3; ++corner) {
        ml_outline_edge edge = ml_reverse_edge(ml_meshlet_edge(h, meshlet, hashes, corner));
        uint32_t loser = ml_find_loser(check, meshlet, edge);
        if (loser != MESHLOD_NONE)
            return ML_INVALID(message, "group %u does not keep its border with meshlet %u, from vertex %u to %u", loser,
                              m, edge.from, edge.to);
    }
    return MESHLOD_OK;
}

static bool ml_index_made_meshlets(ml_border_check* check, ml_call* call) {
    const meshlod_hierarchy* h = check->hierarchy;
    uint32_t* starts = ML_PUSH_ZERO(&call->scratch, uint32_t, (size_t)h->group_count + 1);
    check->made_starts = starts;
    check->made = ML_PUSH(&call->scratch, uint32_t, h->meshlet_count);
    check->lost_counts = ML_PUSH_ZERO(&call->scratch, uint32_t, h->group_count);
    if (!ml_ok(call))
        return false;
    for (uint32_t m = 0; m < h->meshlet_count; ++m)
        if (h->meshlets[m].source_group != MESHLOD_NONE)
            ++starts[h->meshlets[m].source_group];
    for (uint32_t g = 0; g < h->group_count; ++g)
        starts[g + 1] += starts[g];
    for (uint32_t m = h->meshlet_count; m-- > 0;)
        if (h->meshlets[m].source_group != MESHLOD_NONE)
            check->made[--starts[h->meshlets[m].source_group]] = m;
    return true;
}

bool ml_validate_borders(const meshlod_hierarchy* hierarchy, ml_call* call) {
    if (hierarchy->level_count == 0)
        return ml_ok(call);
    ml_border_check check;
    ML_ZERO(check);
    check.hierarchy = hierarchy;
    check.snapped = hierarchy->levels[0].geometric_error > 0;
    uint32_t group_count = hierarchy->levels[hierarchy->level_count - 1].first_group;
    if (!ml_index_made_meshlets(&check, call) || !ml_check_each(call, ml_compare_outlines, &check, group_count, 16))
        return false;
    if (check.snapped && hierarchy->vertices.source_count == hierarchy->vertices.count)
        return true;

    // Foliage loses most of its edges, so groups take turns in a table of a few bytes a triangle.
    size_t batch_edges = ml_max(1u << 20, hierarchy->meshlet_triangle_count / 16);
    ml_mark mark = ml_get_mark(&call->scratch);
    for (uint32_t g = 0; g < group_count && ml_progress(call, 0.75f + 0.25f * (float)g / (float)group_count);) {
        size_t edges = 0;
        for (check.first_group = g; g < group_count && edges < batch_edges; ++g)
            edges += check.lost_counts[g];
        check.last_group = g - 1;
        check.lost = ml_make_outline_table(&call->scratch, edges);
        if (edges > 0 && ml_parallel(call, ml_store_lost_edges, &check, g - check.first_group))
            ml_check_each(call, ml_check_for_cracks, &check, hierarchy->meshlet_count, 512);
        ml_pop(&call->scratch, mark);
    }
    return check.snapped ? ml_ok(call) : ml_check_each(call, ml_check_for_holes, &check, group_count, 16);
}
