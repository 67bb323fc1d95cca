#include "pose.h"

#include <stdlib.h>

static void apply_target(mesh_part* part, const vertex_stream* stream, double weight) {
    int attribute = find_part_attribute(stream->name);
    bool moves = strcmp(stream->name, "POSITION") == 0;
    float* values = attribute >= 0 ? part->attributes[attribute] : NULL;
    size_t floats = values ? attribute_floats(attribute) : 3;
    for (size_t v = 0; (moves || values) && v < part->vertex_count; ++v)
        for (size_t k = 0; k < floats && k < stream->components; ++k) {
            double offset = weight * stream->values[v * stream->components + k];
            if (values)
                values[v * floats + k] = narrow(values[v * floats + k] + offset);
            else
                part->positions[3 * v + k] += offset;
        }
}

void apply_morph_weights(gltf_primitive* primitive, const json_t* weights) {
    const vertex_stream* streams = primitive->streams.items;
    for (size_t s = 0; s < primitive->streams.count; ++s) {
        double weight = json_number_value(json_array_get(weights, streams[s].target));
        if (weight != 0)
            apply_target(&primitive->part, streams + s, weight);
    }
}

typedef struct influences {
    const float *joints, *weights; // four of each for every vertex
} influences;

// Quantized weights need not sum to one, so they are scaled until they do.
static bool blend_joints(affine* out, const array* sets, size_t v, const affine* joints, size_t joint_count) {
    affine sum = {{{0}}};
    double total = 0;
    for (size_t s = 0; s < sets->count; ++s)
        for (size_t i = 4 * v; i < 4 * v + 4; ++i) {
            const influences* set = (const influences*)sets->items + s;
            if (set->weights[i] == 0)
                continue;
            if (!(set->joints[i] >= 0 && set->joints[i] < (double)joint_count))
                return false;
            for (int k = 0; k < 12; ++k)
                sum.rows[k / 4][k % 4] += set->weights[i] * joints[(size_t)set->joints[i]].rows[k / 4][k % 4];
            total += set->weights[i];
        }
    for (int k = 0; total > 0 && k < 12; ++k)
        out->rows[k / 4][k % 4] = sum.rows[k / 4][k % 4] / total;
    return true;
}

// Returns whether the transform mirrors.
static bool move_vertex(mesh_part* part, size_t v, const affine* transform) {
    bool mirrors = affine_determinant(transform) < 0;
    affine_move_point(part->positions + 3 * v, transform, part->positions + 3 * v);
    if (part->attributes[PART_NORMAL]) {
        affine for_normals = affine_for_normals(transform);
        float* normal = part->attributes[PART_NORMAL] + 3 * v;
        affine_turn_direction(normal, &for_normals, normal);
    }
    if (part->attributes[PART_TANGENT]) {
        float* tangent = part->attributes[PART_TANGENT] + 4 * v;
        affine_turn_direction(tangent, transform, tangent);
        tangent[3] = mirrors ? -tangent[3] : tangent[3];
    }
    return mirrors;
}

static void reverse_winding(mesh_part* part) {
    for (uint32_t* corners = part->indices; corners != part->indices + 3 * part->triangle_count; corners += 3) {
        uint32_t first = corners[0];
        corners[0] = corners[2];
        corners[2] = first;
    }
}

bool apply_skin(gltf_primitive* primitive, const affine* joints, size_t joint_count, const affine* unskinned) {
    array sets = {0};
    for (size_t s = 0; s < primitive->streams.count; ++s) {
        const vertex_stream* stream = (const vertex_stream*)primitive->streams.items + s;
        const vertex_stream* weights = find_weights(primitive, stream);
        if (weights)
            APPEND(sets, influences) = (influences){stream->values, weights->values};
    }
    bool ok = true;
    size_t mirrored = 0;
    for (size_t v = 0; ok && v < primitive->part.vertex_count; ++v) {
        affine transform = *unskinned;
        ok = blend_joints(&transform, &sets, v, joints, joint_count);
        mirrored += move_vertex(&primitive->part, v, &transform);
    }
    if (2 * mirrored > primitive->part.vertex_count)
        reverse_winding(&primitive->part);
    free(sets.items);
    return ok;
}
