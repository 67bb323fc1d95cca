#include "collapse_mesh.h"

#include "../../core/disjoint_sets.h"
#include "../geometry/id_map.h"
#include "../mesh/duplicate_triangles.h"

// How much a line that slides along the surface counts, beside a surface that moves as far.
#define ML_RIM_WEIGHT 1.0f
#define ML_SEAM_WEIGHT 1.2f

// How much a line shows as it moves: the chance that it is a silhouette, or the contrast across it.
#define ML_SEAM_CONTRAST 0.3f
#define ML_MATERIAL_CONTRAST 0.7f
#define ML_RIM_CONTRAST 0.5f
#define ML_CREASE_CONTRAST 0.25f // for each face, times the distance between the two normals

static void ml_link_triangle(ml_collapse_mesh* mesh, uint32_t triangle, ml_vec normal) {
    float area = ml_length(normal);
    ml_quadric plane;
    ML_ZERO(plane);
    ml_add_plane(&plane, ml_normalize(normal), area);
    for (uint32_t c = triangle * 3; c < triangle * 3 + 3; ++c) {
        ml_collapse_point* point = &mesh->points[mesh->corners[c]];
        mesh->next_corners[c] = point->first_corner;
        point->first_corner = c;
        ++point->valence;
        ml_add_quadric_in_place(&point->faces, &plane);
    }
}

// The live triangle at a dead one's first point that has most of its other points, or MESHLOD_NONE.
static uint32_t ml_find_twin_face(const ml_collapse_mesh* mesh, uint32_t triangle) {
    const uint32_t* corners = mesh->patch->corners + (size_t)triangle * 3;
    uint32_t best = MESHLOD_NONE, most = 0, steps = 0;
    for (uint32_t c = mesh->points[corners[0]].first_corner; c != MESHLOD_NONE && steps++ < ML_USUAL_VALENCE;
         c = mesh->next_corners[c]) {
        uint32_t next = mesh->corners[ml_next_corner(c)], previous = mesh->corners[ml_previous_corner(c)];
        uint32_t shared =
            1u + (next == corners[1] || next == corners[2]) + (previous == corners[1] || previous == corners[2]);
        best = shared > most ? c / 3 : best;
        most = ml_max(most, shared);
    }
    return best;
}

// One with no area is of use only as a joint between others, here or beyond a locked edge.
static bool ml_is_useless(const ml_collapse_mesh* mesh, uint32_t triangle) {
    const uint32_t *corner = mesh->corners + (size_t)triangle * 3, *twins = mesh->surface.twins + (size_t)triangle * 3;
    const uint8_t* locks = mesh->patch->locks;
    if (corner[0] == corner[1] || corner[1] == corner[2] || corner[2] == corner[0])
        return true;
    return (twins[0] & twins[1] & twins[2]) == MESHLOD_NONE && !locks[corner[0]] && !locks[corner[1]] &&
           !locks[corner[2]] && !ml_patch_has_area(mesh->patch, triangle);
}

static void ml_link_triangles(ml_collapse_mesh* mesh, ml_vec* normals, ml_map* materials) {
    const ml_patch* patch = mesh->patch;
    uint32_t some_live = MESHLOD_NONE;
    for (uint32_t t = 0; t < patch->triangle_count; ++t) {
        bool as_before = t > 0 && patch->materials[t] == patch->materials[t - 1];
        mesh->material_slots[t] = as_before ? mesh->material_slots[t - 1] : ml_map_add(materials, patch->materials[t]);
        mesh->dead[t] = ml_is_useless(mesh, t);
        normals[t] = ml_current_normal(mesh, t);
        if (!mesh->dead[t]) {
            ml_link_triangle(mesh, t, normals[t]);
            ++mesh->material_counts[mesh->material_slots[t]];
            ++mesh->live_count;
            some_live = t;
        }
    }
    for (uint32_t t = 0; mesh->live_count < patch->triangle_count && t < patch->triangle_count; ++t) {
        if (mesh->material_counts[mesh->material_slots[t]] == 0) {
            // It stays as it is, in no point's list.
            mesh->dead[t] = 0;
            ++mesh->material_counts[mesh->material_slots[t]];
            ++mesh->live_count;
            for (uint32_t k = 0; k < 3; ++k)
                mesh->points[mesh->corners[t * 3 + k]].flags |= ML_POINT_LOCKED;
        }
        uint32_t beside = ml_find_twin_face(mesh, t);
        some_live = !mesh->dead[t] ? t : beside != MESHLOD_NONE ? beside : some_live;
        mesh->replacements[t] = some_live;
    }
}

static void ml_add_outline(ml_collapse_mesh* mesh, uint32_t edge, ml_vec face_normal, float weight, uint32_t flags) {
    uint32_t ends[2] = {mesh->corners[edge], mesh->corners[ml_next_corner(edge)]};
    mesh->is_manifold &= flags != ML_POINT_RIM;
    ml_vec along = ml_sub(mesh->positions[ends[1]], mesh->positions[ends[0]]);
    ml_vec across = ml_scale(ml_normalize(ml_cross(along, face_normal)), weight);
    for (uint32_t i = 0; i < 2; ++i) {
        if (!(mesh->points[ends[i]].flags & ML_POINT_OUTLINE))
            ML_ZERO(mesh->outlines[ends[i]]);
        mesh->points[ends[i]].flags |= flags | ML_POINT_OUTLINE;
        ml_add_plane(&mesh->outlines[ends[i]], across,
                     1); // a short edge counts like a long one: its slide shows as much
    }
}

// Inside a double-sided sheet an edge may be paired with its own back. Then two more triangles share it.
static bool ml_has_more_triangles(const ml_collapse_mesh* mesh, uint32_t edge) {
    uint32_t other = mesh->corners[ml_next_corner(edge)], count = 0, steps = 0;
    for (uint32_t c = mesh->points[mesh->corners[edge]].first_corner; c != MESHLOD_NONE && steps < ML_USUAL_VALENCE;
         c = mesh->next_corners[c], ++steps)
        count += mesh->corners[ml_next_corner(c)] == other || mesh->corners[ml_previous_corner(c)] == other;
    return count > 2;
}

// A line shows as it moves across its face, and as it rises with it.
static void ml_add_line(ml_collapse_mesh* mesh, uint32_t edge, ml_vec normal, float across, float rising) {
    uint32_t a = mesh->corners[edge], b = mesh->corners[ml_next_corner(edge)];
    ml_vec along = ml_sub(mesh->positions[b], mesh->positions[a]);
    float half = ml_length(along) / 2;
    if (mesh->appearance.points && across > 0)
        ml_add_visible_line(&mesh->appearance, a, b, ml_normalize(ml_cross(along, normal)), half * across);
    if (mesh->appearance.points)
        ml_add_visible_line(&mesh->appearance, a, b, normal, half * (rising + across / 2));
}

// `normals` are of unit length, or zero.
static void ml_classify_edge(ml_collapse_mesh* mesh, uint32_t edge, uint32_t twin, const ml_vec* normals) {
    const ml_patch* patch = mesh->patch;
    ml_vec normal = normals[edge / 3];
    if (twin == MESHLOD_NONE) {
        uint32_t from = mesh->corners[edge], to = mesh->corners[ml_next_corner(edge)];
        if (!mesh->dead[edge / 3] && from != to && !(patch->locks[from] && patch->locks[to])) {
            ml_add_outline(mesh, edge, normal, ML_RIM_WEIGHT, ML_POINT_RIM);
            ml_add_line(mesh, edge, normal, ML_RIM_CONTRAST, ML_RIM_CONTRAST / 2);
        }
        return;
    }
    ml_vec beyond = normals[twin / 3];
    float across = 0, crease = 0;
    mesh->is_border[edge] = true;
    if (ml_dot(normal, beyond) < -0.8944f) {
        if (ml_has_more_triangles(mesh, edge))
            return;
        ml_add_outline(mesh, edge, normal, ML_RIM_WEIGHT, 0);
        across = ML_RIM_CONTRAST / 2;
    } else if (patch->materials[edge / 3] != patch->materials[twin / 3]) {
        ml_add_outline(mesh, edge, normal, ML_MATERIAL_BORDER_WEIGHT, ML_POINT_SEAM | ML_POINT_MATERIAL_BORDER);
        across = ML_MATERIAL_CONTRAST / 2;
    } else if (mesh->has_wedges && ml_is_seam(&mesh->wedges, edge, twin)) {
        ml_add_outline(mesh, edge, normal, ML_SEAM_WEIGHT, ML_POINT_SEAM);
        across = ML_SEAM_CONTRAST / 2;
    } else {
        mesh->is_border[edge] = false;
    }
    if (mesh->appearance.points) {
        crease = sqrtf(ml_distance_squared(normal, beyond));
        ml_add_line(mesh, edge, normal, across, ML_CREASE_CONTRAST * crease);
    }
}

static void ml_classify_edges(ml_collapse_mesh* mesh, ml_vec* normals) {
    for (uint32_t t = 0; t < mesh->patch->triangle_count; ++t)
        normals[t] = ml_normalize(mesh->first_normals[t]);
    for (uint32_t edge = 0; edge < mesh->patch->triangle_count * 3; ++edge)
        ml_classify_edge(mesh, edge, mesh->surface.twins[edge], normals);
}

static void ml_push_collapse_mesh(ml_collapse_mesh* mesh, uint32_t sample_count, ml_arena* arena) {
    uint32_t triangles = mesh->patch->triangle_count, points = mesh->patch->point_count;
    mesh->positions = ML_PUSH(arena, ml_vec, points);
    mesh->points = ML_PUSH_ZERO(arena, ml_collapse_point, points);
    mesh->outlines = ML_PUSH(arena, ml_quadric, points);
    mesh->survivors = ml_make_sets(arena, points);
    mesh->corners = ML_PUSH(arena, uint32_t, (size_t)triangles * 3);
    mesh->next_corners = ML_PUSH(arena, uint32_t, (size_t)triangles * 3);
    mesh->dead = ML_PUSH(arena, uint8_t, triangles);
    mesh->is_border = ML_PUSH_ZERO(arena, uint8_t, (size_t)triangles * 3);
    mesh->first_normals = ML_PUSH(arena, ml_vec, triangles);
    mesh->reference_hint = ML_PUSH(arena, uint32_t, triangles);
    mesh->replacements = ml_make_sets(arena, triangles);
    mesh->material_slots = ML_PUSH(arena, uint32_t, triangles);
    mesh->material_counts = ML_PUSH_ZERO(arena, uint32_t, ml_min(triangles, MESHLOD_MAX_MATERIALS));
    mesh->samples = ML_PUSH(arena, ml_sample, sample_count);
    mesh->first_samples = ML_PUSH_ONES(arena, uint32_t, triangles);
    mesh->is_seeded = ML_PUSH_ZERO(arena, uint8_t, triangles);
    mesh->next_samples = ML_PUSH(arena, uint32_t, sample_count);
}

bool ml_make_collapse_mesh(ml_collapse_mesh* mesh, const ml_patch* patch, const ml_triangle_bvh* input,
                           const ml_error_samples* error_samples, const ml_vertex_pool* pool, bool may_make_vertices,
                           ml_arena* arena) {
    ML_ZERO(*mesh);
    mesh->patch = patch;
    mesh->input_points = input->points;
    mesh->reference = error_samples->reference;
    mesh->piece_widths = error_samples->piece_widths;
    uint32_t ratio =
        (uint32_t)((uint64_t)mesh->reference->surface.triangle_count * 2 / patch->triangle_count); // in halves
    mesh->probe_count = ratio < 3 ? 1 : ratio < 13 ? 3 : ratio < 40 ? 5 : (uint32_t)ML_MAX_PROBES;
    mesh->probes_all = ratio >= 7;
    mesh->is_manifold = true;
    mesh->max_valence = ML_USUAL_VALENCE;
    mesh->sample_capacity = error_samples->sample_count + patch->triangle_count * 6;
    ml_push_collapse_mesh(mesh, mesh->sample_capacity, arena);
    if (arena->failed)
        return false;
    memcpy(mesh->corners, patch->corners, (size_t)patch->triangle_count * 3 * sizeof(uint32_t));
    bool had_duplicates = ml_remove_duplicates(mesh->corners, patch, input->twins, arena);
    ml_make_bvh(&mesh->surface, mesh->positions, patch->point_count, mesh->corners, patch->triangle_count,
                had_duplicates ? NULL : input->twins, arena);
    mesh->surface.absent = mesh->dead;
    mesh->surface.materials = patch->materials;
    mesh->attributes = ML_PUSH(arena, float, (size_t)patch->vertex_count * pool->source->layout.floats);
    for (uint32_t i = 0; i < pool->source->layout.count; ++i)
        mesh->walks_textures |=
            pool->source->layout.slots[i].kind == MESHLOD_ATTRIBUTE_UV && pool->source->layout.weights[i] >= 1;
    mesh->has_wedges = pool->source->layout.floats || pool->source->mesh.keys;
    if (mesh->has_wedges && ml_make_wedges(&mesh->wedges, patch, pool, may_make_vertices, arena))
        ml_make_appearance(&mesh->appearance, &mesh->wedges, input->points, mesh->reference->uv_densities,
                           mesh->reference->unit, arena);

    ml_mark mark = ml_get_mark(arena);
    ml_vec* normals = ML_PUSH(arena, ml_vec, patch->triangle_count);
    ml_map materials = ml_make_map(arena, ml_min(patch->triangle_count, MESHLOD_MAX_MATERIALS));
    if (arena->failed)
        return false;
    ml_copy_floats(mesh->attributes, 0, patch->attributes, 0, patch->vertex_count * pool->source->layout.floats);
    memcpy(mesh->positions, input->points, patch->point_count * sizeof(ml_vec));
    for (uint32_t p = 0; p < patch->point_count; ++p) {
        mesh->points[p].first_corner = MESHLOD_NONE;
        mesh->points[p].flags = patch->locks[p] ? ML_POINT_LOCKED : 0;
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v) {
        ml_collapse_point* point = &mesh->points[patch->vertex_points[v]];
        point->flags |= point->mark ? (uint32_t)ML_POINT_SPLIT : 0;
        point->mark = MESHLOD_NONE; // it has a vertex
    }
    memcpy(mesh->reference_hint, error_samples->reference_hint, patch->triangle_count * sizeof(uint32_t));
    ml_link_triangles(mesh, mesh->first_normals, &materials);
    ml_classify_edges(mesh, normals);
    ml_pop(arena, mark);

    const ml_sample* samples = error_samples->samples;
    for (uint32_t s = 0; s < error_samples->sample_count; ++s) {
        mesh->samples[s] = samples[s];
        // One that is over another material already must not hold up every collapse around it.
        if (patch->materials[samples[s].triangle] != samples[s].material)
            mesh->samples[s].piece_width = 0;
        ml_attach_sample(mesh, mesh->sample_count++, mesh->replacements[samples[s].triangle]);
    }
    return true;
}
