#include "edge_collapse.h"

#include "../../core/disjoint_sets.h"
#include "../../hierarchy/borders.h"

#define ML_WIRE_ASPECT 10.0f    // length over width
#define ML_THIN_PART_LOSS 0.12f // of the area around an edge
#define ML_MAX_SEEDS 16.0f      // on one edge
#define ML_SEED_SPACING 1.2f    // of the error
#define ML_MAX_INHERITED_SAMPLES 24u
#define ML_MAX_OTHER_RUNS 128u    // where all boxes overlap, a search would visit every run of triangles
#define ML_SMOOTH_AGREEMENT 0.85f // faces that are about 20 degrees apart

bool ml_make_collapse(ml_collapse* collapse, ml_collapse_mesh* mesh, ml_arena* arena) {
    ML_ZERO(*collapse);
    collapse->mesh = mesh;
    collapse->samples = ML_PUSH(arena, uint32_t, mesh->sample_capacity);
    collapse->sample_owners = ML_PUSH(arena, uint32_t, mesh->sample_capacity);
    collapse->matches = ML_PUSH(arena, ml_sample_match, mesh->sample_capacity);
    collapse->edge.leaving = collapse->fan;
    collapse->edge.dying = collapse->dying;
    collapse->edge.dying_ends = collapse->dying_ends;
    return !arena->failed;
}

// Unlike ||, it takes no branch.
static inline bool ml_either(bool a, bool b) {
    return a | b;
}

// Both loops drop dead triangles from the list that they walk.
static void ml_gather_corners(ml_collapse* collapse) {
    ml_collapse_mesh* mesh = collapse->mesh;
    ml_edge_corners* edge = &collapse->edge;
    uint32_t from = collapse->move.from, into = collapse->move.into, leaving = 0, staying = 0, dying = 0;
    uint32_t* link = &mesh->points[from].first_corner;
    for (uint32_t c = *link; c != MESHLOD_NONE; c = mesh->next_corners[c]) {
        uint32_t next = ml_next_corner(c), previous = ml_previous_corner(c);
        bool is_live = !mesh->dead[c / 3],
             dies = ml_either(mesh->corners[next] == into, mesh->corners[previous] == into);
        *link = c;
        link = is_live ? &mesh->next_corners[c] : link;
        collapse->fan[leaving] = collapse->dying[dying] = c;
        collapse->dying_ends[dying] = mesh->corners[next] == into ? next : previous;
        leaving += is_live & !dies;
        dying += is_live & dies;
    }
    *link = MESHLOD_NONE;

    collapse->has_whole_fan = mesh->points[into].valence <= mesh->max_valence;
    edge->staying = collapse->fan + leaving;
    if (collapse->has_whole_fan && dying) {
        link = &mesh->points[into].first_corner;
        for (uint32_t c = *link; c != MESHLOD_NONE; c = mesh->next_corners[c]) {
            bool is_live = !mesh->dead[c / 3];
            bool dies =
                ml_either(mesh->corners[ml_next_corner(c)] == from, mesh->corners[ml_previous_corner(c)] == from);
            *link = c;
            link = is_live ? &mesh->next_corners[c] : link;
            edge->staying[staying] = c;
            staying += is_live & !dies;
        }
        *link = MESHLOD_NONE;
    }
    edge->leaving_count = leaving;
    edge->staying_count = staying;
    edge->dying_count = dying;
}

// How many more of the corners' triangles run from their corner to `point` than back; in `*count`, how many have it.
static int ml_net_edges(const ml_collapse_mesh* mesh, const uint32_t* corners, uint32_t corner_count, uint32_t point,
                        uint32_t* count) {
    int net = 0;
    for (uint32_t i = 0; i < corner_count; ++i) {
        bool leads = mesh->corners[ml_next_corner(corners[i])] == point;
        bool trails = mesh->corners[ml_previous_corner(corners[i])] == point;
        net += (int)leads - (int)trails;
        *count += leads || trails;
    }
    return net;
}

// Whether so many triangles have the edge that it stays when a few go. Drops dead triangles from the list that it
// walks.
static bool ml_is_crowded_edge(ml_collapse_mesh* mesh, uint32_t point, uint32_t other) {
    uint32_t count = 0, steps = 0;
    for (uint32_t* link = &mesh->points[point].first_corner; *link != MESHLOD_NONE && steps < ML_USUAL_VALENCE;) {
        uint32_t c = *link;
        if (mesh->dead[c / 3]) {
            *link = mesh->next_corners[c];
            continue;
        }
        count += mesh->corners[ml_next_corner(c)] == other || mesh->corners[ml_previous_corner(c)] == other;
        if (count > 2 * ML_CROWDED_EDGE)
            return true;
        link = &mesh->next_corners[c];
        ++steps;
    }
    return false;
}

// An open edge to a locked point must not land on an edge between two locked points: it would cancel a border that
// another group relies on.
static bool ml_cancels_border(const ml_collapse* collapse) {
    ml_collapse_mesh* mesh = collapse->mesh;
    const ml_edge_corners* edge = &collapse->edge;
    for (uint32_t i = 0; i < (edge->leaving_count + edge->dying_count) * 2; ++i) {
        uint32_t corner = i / 2 < edge->leaving_count ? edge->leaving[i / 2] : edge->dying[i / 2 - edge->leaving_count];
        uint32_t other = mesh->corners[i % 2 ? ml_next_corner(corner) : ml_previous_corner(corner)];
        if (other == collapse->move.into || !(mesh->points[other].flags & ML_POINT_LOCKED))
            continue;
        uint32_t at_from = 0, at_into = 0;
        int net = ml_net_edges(mesh, edge->leaving, edge->leaving_count, other, &at_from) +
                  ml_net_edges(mesh, edge->dying, edge->dying_count, other, &at_into);
        ml_net_edges(mesh, edge->staying, edge->staying_count, other, &at_into);
        if (net != 0 && (at_into || !collapse->has_whole_fan) &&
            !(edge->dying_count <= ML_CROWDED_EDGE && ml_is_crowded_edge(mesh, collapse->move.into, other)))
            return true;
    }
    return false;
}

static uint32_t ml_apex_of(const ml_collapse* collapse, uint32_t dying) {
    uint32_t corner = collapse->dying[dying];
    return collapse->mesh->corners[corner / 3 * 9 + 3 - corner - collapse->dying_ends[dying]];
}

static meshlod_stall ml_lock_stall(const ml_collapse_mesh* mesh, uint32_t point) {
    return mesh->patch->locks[point] == ML_LOCKED_BY_CALLER ? MESHLOD_STALL_LOCKS : MESHLOD_STALL_BORDERS;
}

// Every locked point keeps a triangle, and so does every material if that is asked for.
static meshlod_stall ml_check_losses(const ml_collapse* collapse) {
    const ml_collapse_mesh* mesh = collapse->mesh;
    uint32_t dying = collapse->edge.dying_count;
    for (uint32_t i = 0; i < dying; ++i) {
        uint32_t slot = mesh->material_slots[collapse->dying[i] / 3], apex = ml_apex_of(collapse, i);
        if (mesh->material_counts[slot] > dying && mesh->points[apex].valence > dying)
            continue;
        uint32_t of_material = 0, at_apex = 0;
        for (uint32_t j = 0; j < dying; ++j) {
            of_material += mesh->material_slots[collapse->dying[j] / 3] == slot;
            at_apex += ml_apex_of(collapse, j) == apex;
        }
        if (mesh->keeps_materials && of_material == mesh->material_counts[slot])
            return MESHLOD_STALL_MATERIALS;
        if (at_apex == mesh->points[apex].valence && mesh->points[apex].flags & ML_POINT_LOCKED)
            return ml_lock_stall(mesh, apex);
    }
    return MESHLOD_STALL_NONE;
}

meshlod_stall ml_prepare_collapse(ml_collapse* collapse, const ml_collapse_move* move) {
    ml_collapse_mesh* mesh = collapse->mesh;
    collapse->move = *move;
    ml_gather_corners(collapse);
    if (collapse->edge.dying_count == 0)
        return MESHLOD_STALL_SHAPE;
    if (mesh->points[move->into].flags & ML_POINT_LOCKED) {
        bool loses_all = ml_fan_size(collapse) == 0 && collapse->has_whole_fan;
        if (loses_all || (mesh->points[move->from].flags & ML_POINT_RIM && ml_cancels_border(collapse)))
            return ml_lock_stall(mesh, move->into);
    }
    meshlod_stall stall = ml_check_losses(collapse);
    if (stall != MESHLOD_STALL_NONE || !mesh->has_wedges)
        return stall;
    if (mesh->wedges.may_make_vertices)
        ml_pair_wedges(&collapse->wedges, &mesh->wedges, &collapse->edge);
    else if (!ml_pair_kept_vertices(&collapse->wedges, &mesh->wedges, &collapse->edge))
        return MESHLOD_STALL_SEAMS;
    return MESHLOD_STALL_NONE;
}

bool ml_pinches(ml_collapse* collapse) {
    ml_collapse_mesh* mesh = collapse->mesh;
    const ml_edge_corners* edge = &collapse->edge;
    uint32_t mark = ++collapse->mark;
    for (uint32_t i = 0; i < edge->leaving_count; ++i)
        mesh->points[mesh->corners[ml_next_corner(edge->leaving[i])]].mark = mark;
    for (uint32_t i = 0; i < edge->staying_count && edge->dying_count <= 2; ++i) {
        uint32_t other = mesh->corners[ml_next_corner(edge->staying[i])], at_from = 0, at_into = 0;
        if (mesh->points[other].mark != mark)
            continue;
        ml_net_edges(mesh, edge->leaving, edge->leaving_count, other, &at_from);
        ml_net_edges(mesh, edge->staying, edge->staying_count, other, &at_into);
        if (at_from <= 2 && at_into <= 2 && at_from + at_into > 2)
            return true;
    }
    return false;
}

static inline void ml_gather_samples(ml_collapse* collapse, const uint32_t* corners, uint32_t count) {
    const ml_collapse_mesh* mesh = collapse->mesh;
    uint32_t total = collapse->sample_count;
    for (uint32_t i = 0; i < count; ++i)
        for (uint32_t s = mesh->first_samples[corners[i] / 3]; s != MESHLOD_NONE; s = mesh->next_samples[s])
            collapse->samples[total++] = s;
    collapse->sample_count = total;
}

float ml_longest_new_edge(const ml_collapse* collapse) {
    float squared = 0;
    for (uint32_t i = 0; i < ml_changing_count(collapse) * 2; ++i) {
        uint32_t corner = i % 2 ? ml_next_corner(collapse->fan[i / 2]) : ml_previous_corner(collapse->fan[i / 2]);
        squared =
            ml_maxf(squared, ml_distance_squared(collapse->move.position, ml_current_corner(collapse->mesh, corner)));
    }
    return sqrtf(squared);
}

// On a smooth stretch, away from any outline, the quadrics foresee what probes would find.
static bool ml_is_irregular(const ml_collapse* collapse) {
    const ml_collapse_mesh* mesh = collapse->mesh;
    const ml_collapse_point *from = &mesh->points[collapse->move.from], *into = &mesh->points[collapse->move.into];
    if ((from->flags | into->flags) & (ML_POINT_OUTLINE | ML_POINT_LOCKED) || collapse->edge.dying_count != 2)
        return true;
    ml_quadric q = from->faces;
    ml_add_quadric_in_place(&q, &into->faces);
    // The mean of the squared cosines between all pairs of its faces.
    float agreement = q.xx * q.xx + q.yy * q.yy + q.zz * q.zz + 2 * (q.xy * q.xy + q.xz * q.xz + q.yz * q.yz);
    return !(agreement > ML_SMOOTH_AGREEMENT * q.weight * q.weight);
}

ml_area_loss ml_find_area_loss(const ml_collapse* collapse) {
    const ml_collapse_mesh* mesh = collapse->mesh;
    ml_area_loss loss = {0, false};
    float before = 0, after = 0, longest = 0, dying = 0;
    if (!ml_is_irregular(collapse))
        return loss;
    for (uint32_t i = 0; i < collapse->edge.dying_count; ++i) {
        float area = ml_length(ml_current_normal(mesh, collapse->dying[i] / 3));
        before += area;
        dying = ml_maxf(dying, area);
        longest =
            ml_maxf(longest, ml_distance_squared(mesh->positions[ml_apex_of(collapse, i)], collapse->move.position));
    }
    for (uint32_t i = 0; i < ml_changing_count(collapse); ++i) {
        uint32_t corner = collapse->fan[i];
        ml_vec b = ml_current_corner(mesh, ml_next_corner(corner)),
               c = ml_current_corner(mesh, ml_previous_corner(corner));
        before += ml_length(ml_face_normal(ml_current_corner(mesh, corner), b, c));
        after += ml_length(ml_face_normal(collapse->move.position, b, c));
    }
    loss.area = before - after > before * ML_THIN_PART_LOSS ? (before - after) / 2 : 0;
    loss.is_wire = longest > dying * ML_WIRE_ASPECT;
    return loss;
}

static void ml_seed_segment(ml_collapse_mesh* mesh, uint32_t triangle, ml_vec start, ml_vec end, float spacing) {
    uint32_t count = (uint32_t)ml_minf(ml_length(ml_sub(end, start)) / spacing, ML_MAX_SEEDS);
    for (uint32_t k = 1; k <= count && mesh->sample_count < mesh->sample_capacity; ++k) {
        ml_sample seed = {ml_lerp(start, end, (float)k / (float)(count + 1)), triangle,
                          mesh->patch->materials[triangle], mesh->piece_widths ? mesh->piece_widths[triangle] : 0};
        mesh->samples[mesh->sample_count] = seed;
        ml_attach_sample(mesh, mesh->sample_count++, triangle);
    }
}

// Along the edge from a corner to the far one and, if the triangle is wide, along its other edges and across it.
static void ml_seed_triangle(ml_collapse_mesh* mesh, uint32_t triangle, ml_vec from, ml_vec into, ml_vec apex,
                             float spacing) {
    mesh->is_seeded[triangle] = 1;
    ml_seed_segment(mesh, triangle, from, apex, spacing);
    if (ml_distance_squared(from, into) > spacing * spacing) {
        ml_seed_segment(mesh, triangle, into, apex, spacing);
        ml_seed_segment(mesh, triangle, from, into, spacing);
        ml_seed_segment(mesh, triangle, ml_lerp(from, into, 0.5f), apex, spacing);
    }
}

// A dying triangle's far corner usually stays joined to the point that stays. Where it does not, as when a rope has
// been flattened to a ribbon and goes, a whole edge is lost, and samples at its ends would not notice. It gets its own.
static bool ml_seed_lost_edges(ml_collapse* collapse, float limit) {
    ml_collapse_mesh* mesh = collapse->mesh;
    bool is_any_lost = false;
    uint32_t flags = mesh->points[collapse->move.from].flags & mesh->points[collapse->move.into].flags;
    if (collapse->edge.dying_count == 2 && !(flags & (ML_POINT_OUTLINE | ML_POINT_LOCKED)) &&
        ml_apex_of(collapse, 0) != ml_apex_of(collapse, 1))
        return false;
    for (uint32_t i = 0; i < collapse->edge.dying_count && collapse->has_whole_fan; ++i) {
        uint32_t apex = ml_apex_of(collapse, i), corner = collapse->dying[i], joined = 0;
        ml_net_edges(mesh, collapse->fan, ml_fan_size(collapse), apex, &joined);
        is_any_lost |= !joined;
        if (!joined && !mesh->is_seeded[corner / 3])
            ml_seed_triangle(mesh, corner / 3, ml_current_corner(mesh, corner), mesh->positions[collapse->move.into],
                             mesh->positions[apex], limit * ML_SEED_SPACING);
    }
    return is_any_lost;
}

// The nearest triangle that is neither dying nor changing, if it is nearer than `known`.
static ml_nearest ml_find_other_triangle(ml_collapse* collapse, const ml_sample* sample, ml_nearest known,
                                         float enough) {
    ml_collapse_mesh* mesh = collapse->mesh;
    if (mesh->live_count < collapse->live_at_fit - collapse->live_at_fit / 8 || !collapse->live_at_fit) {
        ml_fit_boxes(&mesh->surface);
        collapse->live_at_fit = mesh->live_count;
    }
    for (uint8_t absent = 1;; absent = 0) {
        for (uint32_t i = 0; i < collapse->edge.dying_count; ++i)
            mesh->dead[collapse->dying[i] / 3] = absent;
        for (uint32_t i = 0; i < ml_changing_count(collapse); ++i)
            mesh->dead[collapse->fan[i] / 3] = absent;
        if (!absent)
            return known;
        ml_search_cost cost = {{sample->material, sample->piece_width * sample->piece_width}, NULL, NULL};
        uint32_t runs = ML_MAX_OTHER_RUNS;
        known = ml_search_bvh(&mesh->surface, sample->position, &cost, known, enough, &runs);
    }
}

// Nothing is left around the edge, so the samples must make do with whatever else is near. Squared.
static float ml_try_vanishing(ml_collapse* collapse, float enough) {
    ml_collapse_mesh* mesh = collapse->mesh;
    ml_collapse_point *from = &mesh->points[collapse->move.from], *into = &mesh->points[collapse->move.into];
    if (ml_minf(from->vanish_cost, into->vanish_cost) > enough)
        return ml_minf(from->vanish_cost, into->vanish_cost);

    // Of thousands of triangles on one edge, each would hand all the samples so far to the next.
    if (!collapse->has_whole_fan && collapse->sample_count > ML_MAX_INHERITED_SAMPLES)
        return FLT_MAX;

    // After the samples comes the edge itself, in case there are none.
    float worst = 0;
    for (uint32_t i = 0; i <= collapse->sample_count && worst <= enough; ++i) {
        ml_sample edge = {collapse->move.position, 0, 0, 0};
        const ml_sample* at = i < collapse->sample_count ? &mesh->samples[collapse->samples[i]] : &edge;
        ml_nearest none = {MESHLOD_NONE, FLT_MAX}, nearest = ml_find_other_triangle(collapse, at, none, enough);
        worst = nearest.triangle == MESHLOD_NONE ? FLT_MAX : ml_maxf(worst, nearest.squared);
        *(i < collapse->sample_count ? &collapse->sample_owners[i] : &collapse->replacement) = nearest.triangle;
    }
    for (uint32_t i = 0; i < collapse->edge.dying_count; ++i)
        mesh->points[ml_apex_of(collapse, i)].vanish_cost = worst;
    return from->vanish_cost = into->vanish_cost = worst;
}

// The longest move among four corners whose triangle turns over or is squashed flat by it, squared.
ML_INLINE float ml_find_flips(ml_vec4 before, ml_vec4 after, ml_vec4 b, ml_vec4 c, ml_vec4 first_normal) {
    ml_vec4 base = ml_sub_vec4(c, b), step = ml_sub_vec4(after, before);
    ml_vec4 old_normal = ml_cross4(base, ml_sub_vec4(before, b)), normal = ml_cross4(base, ml_sub_vec4(after, b));
    ml_f4 old_size = ml_dot4(old_normal, old_normal), size = ml_dot4(normal, normal);
    // The cosine must stay above 0.3, and the area above a thousandth of what it was.
    ml_f4 least = ml_mul4(ml_sqrt4(old_size),
                          ml_sqrt4(ml_max4(ml_mul4(size, ml_splat4(0.09f)), ml_mul4(old_size, ml_splat4(1e-6f)))));
    // Nor may it turn over by small steps.
    ml_f4 zero = ml_splat4(0), facing = ml_dot4(first_normal, normal);
    ml_f4 turned = ml_select4(ml_less4(zero, ml_dot4(first_normal, old_normal)), facing, zero);
    ml_mask4 flips = ml_less4(ml_min4(ml_sub4(ml_dot4(old_normal, normal), least), turned), zero);
    return ml_largest4(ml_select4(flips, ml_dot4(step, step), zero));
}

ML_INLINE ml_vec4 ml_gather_points(const ml_collapse_mesh* mesh, const uint32_t* corners) {
    return ml_set_vec4(ml_current_corner(mesh, corners[0]), ml_current_corner(mesh, corners[1]),
                       ml_current_corner(mesh, corners[2]), ml_current_corner(mesh, corners[3]));
}

// Holds every sample against four triangles of the fan, and returns ml_find_flips.
ML_INLINE float ml_match_samples(ml_collapse* collapse, uint32_t first) {
    const ml_collapse_mesh* mesh = collapse->mesh;
    const uint32_t* fan = collapse->fan + first;
    uint32_t next[4], previous[4];
    float fan_materials[4];
    for (uint32_t i = 0; i < 4; ++i) {
        uint32_t triangle = fan[i] / 3;
        fan_materials[i] = mesh->patch->materials[triangle];
        next[i] = ml_next_corner(fan[i]);
        previous[i] = ml_previous_corner(fan[i]);
    }
    ml_vec4 after = ml_splat_vec4(collapse->move.position);
    ml_vec4 b = ml_gather_points(mesh, next), c = ml_gather_points(mesh, previous);
    ml_frame4 frame;
    ml_make_frame4(&frame, after, b, c);

    ml_f4 materials = ml_load4(fan_materials);
    ml_f4 lanes = ml_add4(ml_splat4((float)first), ml_set4(0, 1, 2, 3));
    for (uint32_t i = 0; i < collapse->sample_count; ++i) {
        ml_sample_match* match = &collapse->matches[i];
        const ml_sample* sample = &mesh->samples[collapse->samples[i]];
        ml_f4 squared = ml_frame_distance4(&frame, ml_splat_vec4(sample->position));
        if (mesh->piece_widths) {
            ml_mask4 is_other = ml_less4(ml_splat4(0), ml_abs4(ml_sub4(materials, ml_splat4((float)sample->material))));
            squared =
                ml_select4(is_other, ml_max4(squared, ml_splat4(sample->piece_width * sample->piece_width)), squared);
        }
        ml_f4 best = first ? ml_load4(match->squared) : squared, best_lanes = first ? ml_load4(match->corners) : lanes;
        ml_store4(match->corners, ml_select4(ml_less4(squared, best), lanes, best_lanes));
        ml_store4(match->squared, ml_min4(squared, best));
    }
    const ml_vec* normals = mesh->first_normals;
    return ml_find_flips(
        ml_gather_points(mesh, fan), after, b, c,
        ml_set_vec4(normals[fan[0] / 3], normals[fan[1] / 3], normals[fan[2] / 3], normals[fan[3] / 3]));
}

static float ml_probe_edge(ml_collapse_mesh* mesh, ml_vec from, ml_vec to, uint32_t* reference_hint, float enough) {
    ml_vec at = ml_lerp(from, to, ml_probe_share(mesh, 0));
    float worst = ml_distance_squared(ml_project_point(&mesh->reference->surface, at, reference_hint, enough), at);
    if (worst < enough * ML_CLOSE_PROBE)
        return worst;
    uint32_t sides[2] = {*reference_hint, *reference_hint};
    for (uint32_t i = 1; i < mesh->probe_count && worst <= enough; ++i) {
        at = ml_lerp(from, to, ml_probe_share(mesh, i));
        worst = ml_maxf(
            worst, ml_distance_squared(ml_project_point(&mesh->reference->surface, at, &sides[i % 2], enough), at));
    }
    return worst;
}

// The samples see the source from the new triangles only where the source has a vertex. The other extremes lie along
// the new edges, so those are probed from the other side. Squared.
static float ml_probe_edges(const ml_collapse* collapse, float enough) {
    ml_collapse_mesh* mesh = collapse->mesh;
    ml_vec position = collapse->move.position;
    uint32_t start = mesh->reference_hint[collapse->dying[0] / 3];
    float worst = 0;
    if (collapse->move.moves)
        worst = ml_distance_squared(ml_project_point(&mesh->reference->surface, position, &start, enough), position);
    for (uint32_t i = 0, count = ml_changing_count(collapse); i < count && worst <= enough; ++i) {
        uint32_t corner = collapse->fan[i], other = ml_previous_corner(corner),
                 *reference_hint = &mesh->reference_hint[corner / 3];
        worst = ml_maxf(worst, ml_probe_edge(mesh, position, ml_current_corner(mesh, ml_next_corner(corner)),
                                             reference_hint, enough));
        // An open edge is no triangle's next.
        if (mesh->points[mesh->corners[other]].flags & ML_POINT_RIM)
            worst =
                ml_maxf(worst, ml_probe_edge(mesh, position, ml_current_corner(mesh, other), reference_hint, enough));
    }
    return worst;
}

// Squared. Past `enough` it stops early, and leaves samples with no owner.
static float ml_reassign_samples(ml_collapse* collapse, bool loses_edge, float enough) {
    uint32_t fan_size = ml_fan_size(collapse);
    const ml_collapse_mesh* mesh = collapse->mesh;
    collapse->sample_count = 0;
    ml_gather_samples(collapse, collapse->dying, collapse->edge.dying_count);
    ml_gather_samples(collapse, collapse->fan, ml_changing_count(collapse));
    if (fan_size == 0)
        return ml_try_vanishing(collapse, enough);

    for (uint32_t i = fan_size; i % 4 != 0; ++i)
        collapse->fan[i] = collapse->fan[0];
    float worst = 0;
    for (uint32_t first = 0; first < fan_size; first += 4) {
        worst = ml_maxf(worst, ml_match_samples(collapse, first));
        if (worst > enough)
            return worst;
    }
    for (uint32_t i = 0; i < collapse->sample_count; ++i) {
        const ml_sample_match* match = &collapse->matches[i];
        float squared = ml_least4(ml_load4(match->squared));
        uint32_t lane = ml_first_lane(~ml_bits4(ml_less4(ml_splat4(squared), ml_load4(match->squared))) & 15);
        ml_nearest owner = {collapse->fan[(int)match->corners[lane]] / 3, squared};
        if (squared > enough && worst <= enough && loses_edge)
            owner = ml_find_other_triangle(collapse, &mesh->samples[collapse->samples[i]], owner, enough);
        collapse->sample_owners[i] = owner.triangle;
        worst = ml_maxf(worst, owner.squared);
    }
    collapse->replacement = collapse->fan[0] / 3;
    if (worst <= enough && !mesh->walks_textures && (mesh->probes_all || ml_is_irregular(collapse)))
        worst = ml_maxf(worst, ml_probe_edges(collapse, enough));
    return worst;
}

float ml_try_collapse(ml_collapse* collapse, float limit) {
    float enough = limit * limit, squared = ml_reassign_samples(collapse, ml_seed_lost_edges(collapse, limit), enough);
    // The root must not round back to the limit, or a move whose trial was cut short would be made.
    return squared > enough ? ml_maxf(sqrtf(squared), nextafterf(limit, FLT_MAX)) : sqrtf(squared);
}

static inline void ml_merge_quadrics(ml_collapse_mesh* mesh, const ml_collapse_move* move) {
    const ml_collapse_point* from = &mesh->points[move->from];
    ml_collapse_point* into = &mesh->points[move->into];
    ml_vec from_offset = ml_sub(move->position, mesh->positions[move->from]);
    ml_vec into_offset = ml_sub(move->position, mesh->positions[move->into]);
    ml_quadric sum;
    ML_ZERO(sum);
    ml_add_quadric(&sum, &from->faces, from_offset);
    ml_add_quadric(&sum, &into->faces, into_offset);
    into->faces = sum;
    if ((from->flags | into->flags) & ML_POINT_OUTLINE) {
        ML_ZERO(sum);
        if (from->flags & ML_POINT_OUTLINE)
            ml_add_quadric(&sum, &mesh->outlines[move->from], from_offset);
        if (into->flags & ML_POINT_OUTLINE)
            ml_add_quadric(&sum, &mesh->outlines[move->into], into_offset);
        mesh->outlines[move->into] = sum;
    }
    into->flags |= (from->flags & (ML_POINT_OUTLINE | ML_POINT_SEAM | ML_POINT_MATERIAL_BORDER)) |
                   (move->moves ? (uint32_t)ML_POINT_MOVED : 0);
}

void ml_apply_collapse(ml_collapse* collapse, const ml_edge_appearance* appearance) {
    ml_collapse_mesh* mesh = collapse->mesh;
    const ml_collapse_move* move = &collapse->move;
    ml_collapse_point* into = &mesh->points[move->into];
    ml_merge_quadrics(mesh, move);
    if (mesh->has_wedges) {
        ml_merge_appearance(&mesh->appearance, appearance, &collapse->wedges, move->into, move->position,
                            ml_join_rule_of(mesh, move));
        bool joins_all = ml_join_wedges(&mesh->wedges, &collapse->wedges) == mesh->wedges.layer_count;
        into->flags |= joins_all ? mesh->points[move->from].flags & ML_POINT_SPLIT : (uint32_t)ML_POINT_SPLIT;
    }
    mesh->positions[move->into] = move->position;
    mesh->survivors[move->from] = move->into;
    mesh->points[move->from].valence = 0;

    for (uint32_t i = 0; i < collapse->edge.dying_count; ++i) {
        uint32_t triangle = collapse->dying[i] / 3;
        mesh->dead[triangle] = 1;
        mesh->replacements[triangle] = collapse->replacement;
        --mesh->material_counts[mesh->material_slots[triangle]];
        --mesh->points[ml_apex_of(collapse, i)].valence;
    }
    mesh->live_count -= collapse->edge.dying_count;
    into->valence += collapse->edge.leaving_count - collapse->edge.dying_count;
    for (uint32_t i = 0; i < collapse->edge.leaving_count; ++i) {
        uint32_t corner = collapse->fan[i];
        mesh->corners[corner] = move->into;
        mesh->next_corners[corner] = into->first_corner;
        into->first_corner = corner;
    }
    for (uint32_t i = 0, changing = ml_changing_count(collapse); i < changing; ++i)
        mesh->first_samples[collapse->fan[i] / 3] = MESHLOD_NONE;
    for (uint32_t i = 0; i < collapse->sample_count; ++i)
        ml_attach_sample(mesh, collapse->samples[i], collapse->sample_owners[i]);
}
