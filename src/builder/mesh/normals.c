#include "normals.h"

#include "../../core/hash.h"

// The most faces at one position that a corner is compared with, so that the cost stays linear at a fan's hub.
enum {
    ML_MAX_MERGED_FACES = 256
};

// Unit normals that lie this close are the same: faces at just the merge angle merge, and equal vertices are shared.
#define ML_SAME_NORMAL 1e-5f

typedef struct ml_shading {
    const meshlod_vertices* vertices;
    const uint32_t* indices;
    uint32_t normal_offset;
    float merge_chord, split_chord; // the angles, as distances between unit vectors
    ml_vec* faces;                  // a unit normal for each triangle; zero if it has no area
    float* angles;                  // at each corner
    uint32_t* next;                 // for each corner, the next in the ring of those at its position
    ml_vec* normals;                // for each corner, its new normal; zero if it keeps the stored one
} ml_shading;

static float ml_chord(float degrees, float usual) {
    return 2 * sinf((degrees == 0 ? usual : ml_maxf(degrees, 0)) * (3.14159265f / 360)) + ML_SAME_NORMAL;
}

static bool ml_within_chord(ml_vec a, ml_vec b, float chord) {
    return ml_distance_squared(a, b) <= chord * chord;
}

static bool ml_is_zero(ml_vec v) {
    return ml_equal(v, ml_make_vec(0, 0, 0));
}

meshlod_result ml_check_normal_options(const meshlod_normal_options* options, const meshlod_mesh* mesh,
                                       meshlod_message* message) {
    if (!(options->merge_angle <= 180) || !(options->split_angle <= 180))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "merge_angle is %g and split_angle %g: 180 degrees is the most",
                       (double)options->merge_angle, (double)options->split_angle);
    bool has_normal = false;
    for (size_t i = 0; mesh->attributes && i < mesh->attribute_count; ++i)
        has_normal = has_normal || mesh->attributes[i].kind == MESHLOD_ATTRIBUTE_NORMAL;
    if (options->recalculate && !has_normal)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "normals are to be recalculated, but the mesh has none");
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_normal_options", message);
}

static ml_vec ml_corner_position(const ml_shading* shading, uint32_t corner) {
    return ml_load_vec(shading->vertices->positions + (size_t)shading->indices[corner] * 3);
}

static const float* ml_corner_attributes(const ml_shading* shading, uint32_t corner) {
    return shading->vertices->attributes + (size_t)shading->indices[corner] * shading->vertices->attribute_floats;
}

static ml_vec ml_stored_normal(const ml_shading* shading, uint32_t corner) {
    return ml_normalize(ml_load_vec(ml_corner_attributes(shading, corner) + shading->normal_offset));
}

// Unlike ml_normalize, this holds for edges of any length.
static ml_vec ml_edge_direction(ml_vec from, ml_vec to) {
    ml_vec edge = ml_sub(to, from);
    float largest = ml_maxf(fabsf(edge.x), ml_maxf(fabsf(edge.y), fabsf(edge.z)));
    return ml_normalize(ml_scale(edge, largest > FLT_MIN ? 1 / largest : 0));
}

// Engines differ in which winding is the front, so the faces turn to the side that most stored normals are on.
static void ml_measure_faces(ml_shading* shading, uint32_t triangle_count) {
    double agreement = 0;
    for (uint32_t t = 0; t < triangle_count; ++t) {
        ml_vec edges[3];
        for (uint32_t k = 0; k < 3; ++k)
            edges[k] = ml_edge_direction(ml_corner_position(shading, t * 3 + k),
                                         ml_corner_position(shading, t * 3 + (k + 1) % 3));
        ml_vec normal = ml_cross(edges[0], edges[1]);
        shading->faces[t] = ml_length(normal) > 1e-6f ? ml_normalize(normal) : ml_make_vec(0, 0, 0);
        for (uint32_t k = 0; k < 3; ++k) {
            ml_vec out = edges[k], in = edges[(k + 2) % 3];
            shading->angles[t * 3 + k] = atan2f(ml_length(ml_cross(out, in)), -ml_dot(out, in));
            agreement += (double)ml_dot(shading->faces[t], ml_stored_normal(shading, t * 3 + k));
        }
    }
    for (uint32_t t = 0; agreement < 0 && t < triangle_count; ++t)
        shading->faces[t] = ml_scale(shading->faces[t], -1);
}

static void ml_link_corners(ml_shading* shading, uint32_t corner_count, uint32_t* table, size_t mask) {
    for (uint32_t corner = 0; corner < corner_count; ++corner) {
        ml_vec position = ml_corner_position(shading, corner);
        size_t slot = (size_t)(ml_hash_position(0, position) & mask);
        while (table[slot] != MESHLOD_NONE && !ml_equal(ml_corner_position(shading, table[slot]), position))
            slot = (slot + 1) & mask;
        shading->next[corner] = corner;
        if (table[slot] != MESHLOD_NONE) {
            shading->next[corner] = shading->next[table[slot]];
            shading->next[table[slot]] = corner;
        }
        table[slot] = corner;
    }
}

// Faces count by their angle at the position, so that how a polygon was split into triangles does not matter
// (Thuermer and Wuethrich, "Computing vertex normals from polygonal facets", 1998).
static ml_vec ml_new_normal(const ml_shading* shading, uint32_t corner) {
    ml_vec face = shading->faces[corner / 3], sum = ml_make_vec(0, 0, 0);
    if (ml_is_zero(face))
        return sum;
    uint32_t other = corner, count = 0;
    do {
        if (ml_within_chord(shading->faces[other / 3], face, shading->merge_chord))
            sum = ml_add_scaled(sum, shading->faces[other / 3], shading->angles[other]);
        other = shading->next[other];
    } while (other != corner && ++count < ML_MAX_MERGED_FACES);
    // Faces that are back to back cancel.
    ml_vec normal = ml_length(sum) > 1e-3f * shading->angles[corner] ? ml_normalize(sum) : face;
    bool kept = ml_within_chord(normal, ml_stored_normal(shading, corner), shading->split_chord);
    return kept ? ml_make_vec(0, 0, 0) : normal;
}

// An earlier corner of the same vertex with the same new normal, or else this corner.
static uint32_t ml_first_equal_corner(const ml_shading* shading, uint32_t corner) {
    uint32_t other = shading->next[corner];
    for (uint32_t count = 0; other != corner && count < ML_MAX_MERGED_FACES; other = shading->next[other], ++count)
        if (other < corner && shading->indices[other] == shading->indices[corner] &&
            ml_within_chord(shading->normals[other], shading->normals[corner], ML_SAME_NORMAL))
            return other;
    return corner;
}

// Where the normal has turned onto the tangent, the tangent turns as far, onto the old normal's opposite.
static ml_vec ml_turn_tangent(ml_vec tangent, ml_vec old_normal, ml_vec normal) {
    ml_vec unit = ml_normalize(tangent);
    float along = ml_dot(unit, normal);
    if (fabsf(along) > 0.999f)
        unit = ml_scale(old_normal, -along);
    return ml_normalize(ml_add_scaled(unit, normal, -ml_dot(unit, normal)));
}

static void ml_write_split_vertex(float* attributes, const ml_shading* shading, uint32_t corner) {
    const meshlod_vertices* vertices = shading->vertices;
    ml_vec normal = shading->normals[corner];
    memcpy(attributes, ml_corner_attributes(shading, corner), vertices->attribute_floats * sizeof(float));
    memcpy(attributes + shading->normal_offset, &normal, sizeof(normal));
    for (uint32_t i = 0; i < vertices->attribute_count; ++i) {
        if (vertices->slots[i].kind != MESHLOD_ATTRIBUTE_TANGENT)
            continue;
        float* floats = attributes + vertices->slots[i].offset;
        ml_vec tangent = ml_turn_tangent(ml_load_vec(floats), ml_stored_normal(shading, corner), normal);
        memcpy(floats, &tangent, sizeof(tangent));
    }
}

// Gives each corner its split vertex, or MESHLOD_NONE, and returns how many there are.
static uint32_t ml_number_splits(uint32_t* splits, ml_shading* shading, uint32_t corner_count) {
    uint32_t count = 0;
    for (uint32_t corner = 0; corner < corner_count; ++corner) {
        shading->normals[corner] = ml_new_normal(shading, corner);
        splits[corner] = MESHLOD_NONE;
        if (!ml_is_zero(shading->normals[corner])) {
            uint32_t first = ml_first_equal_corner(shading, corner);
            splits[corner] = first == corner ? count++ : splits[first];
        }
    }
    return count;
}

ml_split_vertices ml_recalculate_normals(uint32_t* indices, uint32_t triangle_count, const meshlod_vertices* vertices,
                                         const meshlod_normal_options* options, ml_arena* arena) {
    ml_split_vertices split = {NULL, NULL, 0};
    uint32_t corner_count = triangle_count * 3, slot = 0;
    while (slot < vertices->attribute_count && vertices->slots[slot].kind != MESHLOD_ATTRIBUTE_NORMAL)
        ++slot;
    if (slot == vertices->attribute_count)
        return split;
    size_t table_size = 1;
    while (table_size <= corner_count)
        table_size *= 2;

    ml_shading shading;
    shading.vertices = vertices;
    shading.indices = indices;
    shading.normal_offset = vertices->slots[slot].offset;
    shading.merge_chord = ml_chord(options->merge_angle, 60);
    shading.split_chord = ml_chord(options->split_angle, 25);
    shading.faces = ML_PUSH(arena, ml_vec, triangle_count);
    shading.angles = ML_PUSH(arena, float, corner_count);
    shading.next = ML_PUSH(arena, uint32_t, corner_count);
    shading.normals = ML_PUSH(arena, ml_vec, corner_count);
    uint32_t* splits = ML_PUSH_ONES(arena, uint32_t, table_size); // first the table of positions
    if (arena->failed)
        return split;
    ml_measure_faces(&shading, triangle_count);
    ml_link_corners(&shading, corner_count, splits, table_size - 1);
    uint32_t count = ml_number_splits(splits, &shading, corner_count);

    split.attributes = ML_PUSH(arena, float, (size_t)count * vertices->attribute_floats);
    split.origins = ML_PUSH(arena, uint32_t, count);
    for (uint32_t corner = 0; !arena->failed && corner < corner_count; ++corner) {
        if (splits[corner] == split.count) {
            ml_write_split_vertex(split.attributes + (size_t)split.count * vertices->attribute_floats, &shading,
                                  corner);
            split.origins[split.count++] = indices[corner];
        }
        if (splits[corner] != MESHLOD_NONE)
            indices[corner] = vertices->count + splits[corner];
    }
    return split;
}
