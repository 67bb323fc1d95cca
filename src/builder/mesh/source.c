#include "source.h"

enum {
    ML_CHECK_SPAN = 1 << 14,
    ML_MAX_STRIDE = 1 << 16
};

typedef struct ml_kind_rules {
    const char* name;
    uint32_t least, most, usual; // components
    float weight;
} ml_kind_rules;

static const ml_kind_rules ml_kinds[] = {{"plain attribute", 1, 4, 1, 0.5f},
                                         {"normal", 3, 3, 3, 0.2f},
                                         {"tangent", 3, 4, 4, 0},
                                         {"UV", 2, 2, 2, 1},
                                         {"color", 3, 4, 4, 1}};

typedef struct ml_source_check {
    const ml_source* source;
    uint32_t bad_vertices; // nonzero if any may hold a value out of range, which is no fault unless a triangle uses it
    uint32_t first_bad;    // triangle
} ml_source_check;

float ml_default_weight(uint32_t kind) {
    return ml_kinds[kind].weight;
}

void ml_read_attributes(float* floats, const ml_source* source, uint32_t vertex) {
    for (uint32_t a = 0; a < source->layout.count; ++a) {
        const char* data = (const char*)source->mesh.attributes[a].data + vertex * source->attribute_strides[a];
        const meshlod_attribute_slot* slot = &source->layout.slots[a];
        // Two copies of a fixed size, which may overlap, need no loop.
        size_t last = slot->components - 1, half = last > 0 ? last - 1 : 0;
        if (last == 0) {
            memcpy(floats + slot->offset, data, sizeof(float));
        } else {
            memcpy(floats + slot->offset, data, 2 * sizeof(float));
            memcpy(floats + slot->offset + half, data + half * sizeof(float), 2 * sizeof(float));
        }
    }
}

bool ml_same_keys(const ml_source* source, uint32_t a, uint32_t b) {
    return !source->mesh.keys || memcmp(ml_source_key(source, a), ml_source_key(source, b), source->mesh.key_size) == 0;
}

static meshlod_result ml_resolve_stride(size_t* stride, size_t size, const char* name, meshlod_message* message) {
    if (*stride == 0)
        *stride = size;
    if (*stride < size || *stride > ML_MAX_STRIDE)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the %s stride of %.0f bytes is not from %u to %u", name,
                       (double)*stride, (unsigned)size, (unsigned)ML_MAX_STRIDE);
    return MESHLOD_OK;
}

static meshlod_result ml_add_attribute(ml_source* source, uint32_t index, meshlod_message* message) {
    const meshlod_attribute* attribute = &source->mesh.attributes[index];
    if (attribute->kind >= sizeof(ml_kinds) / sizeof(ml_kinds[0]))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "attribute %u has the unknown kind %u", index, attribute->kind);
    const ml_kind_rules* kind = &ml_kinds[attribute->kind];
    uint32_t components = attribute->components ? attribute->components : kind->usual;
    if (components < kind->least || components > kind->most)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "attribute %u has %u components, and a %s has at %s %u", index,
                       components, kind->name, components < kind->least ? "least" : "most",
                       components < kind->least ? kind->least : kind->most);
    if (!attribute->data && source->vertex_count)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the data of attribute %u is NULL", index);
    if (attribute->weight != MESHLOD_WEIGHT_NONE && !(attribute->weight >= 0 && attribute->weight <= 1e6f))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the weight %g of attribute %u is not from 0 to 1e6",
                       (double)attribute->weight, index);

    ml_layout* layout = &source->layout;
    meshlod_attribute_slot slot = {attribute->kind, components, layout->floats, 0};
    layout->slots[layout->count++] = slot;
    layout->weights[index] = attribute->weight == 0 ? kind->weight : ml_maxf(attribute->weight, 0);
    layout->floats += components;
    if (layout->floats > MESHLOD_MAX_ATTRIBUTE_FLOATS)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "attribute %u takes a vertex past the limit of %u floats", index,
                       MESHLOD_MAX_ATTRIBUTE_FLOATS);

    source->attribute_strides[index] = attribute->stride;
    meshlod_result result =
        ml_resolve_stride(&source->attribute_strides[index], components * sizeof(float), kind->name, message);
    if (result != MESHLOD_OK)
        return result;
    return ml_check_reserved(attribute->reserved, sizeof(attribute->reserved), "meshlod_attribute", message);
}

static meshlod_result ml_check_counts(const meshlod_mesh* mesh, meshlod_message* message) {
    if (mesh->triangle_count > MESHLOD_MAX_TRIANGLES)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "%.0f triangles are past the limit of %u",
                       (double)mesh->triangle_count, MESHLOD_MAX_TRIANGLES);
    if (mesh->vertex_count > MESHLOD_MAX_VERTICES)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "%.0f vertices are past the limit of %u",
                       (double)mesh->vertex_count, MESHLOD_MAX_VERTICES);
    if (mesh->attribute_count > MESHLOD_MAX_ATTRIBUTES)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "%.0f attributes are past the limit of %u",
                       (double)mesh->attribute_count, MESHLOD_MAX_ATTRIBUTES);
    if (!mesh->positions && mesh->vertex_count)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the mesh's positions are NULL");
    if (!mesh->attributes && mesh->attribute_count)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the mesh's attributes are NULL");
    if (!mesh->indices && mesh->triangle_count * 3 > mesh->vertex_count)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "the indices are NULL, and %u vertices cannot make %u triangles", (unsigned)mesh->vertex_count,
                       (unsigned)mesh->triangle_count);
    if (mesh->index_size != 0 && mesh->index_size != 2 && mesh->index_size != 4)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the index size of %.0f bytes is neither 2 nor 4",
                       (double)mesh->index_size);
    if (mesh->keys && (mesh->key_size == 0 || mesh->key_size > ML_MAX_STRIDE))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the key size of %.0f bytes is not from 1 to %u",
                       (double)mesh->key_size, (unsigned)ML_MAX_STRIDE);
    if (!ml_in_range(mesh->seam_tolerance))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the seam tolerance of %g is no distance",
                       (double)mesh->seam_tolerance);
    if (mesh->keep_keys && mesh->keys && mesh->key_size > MESHLOD_MAX_KEY_SIZE)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "keys of %.0f bytes cannot be kept: the limit is %u",
                       (double)mesh->key_size, MESHLOD_MAX_KEY_SIZE);
    return ml_check_reserved(mesh->reserved, sizeof(mesh->reserved), "meshlod_mesh", message);
}

static meshlod_result ml_resolve_source(ml_source* source, const meshlod_mesh* mesh, meshlod_message* message) {
    if (!mesh)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the mesh is NULL");
    meshlod_result result = ml_check_counts(mesh, message);
    source->mesh = *mesh;
    source->vertex_count = (uint32_t)mesh->vertex_count;
    source->triangle_count = (uint32_t)mesh->triangle_count;
    if (result == MESHLOD_OK)
        result = ml_resolve_stride(&source->mesh.position_stride, sizeof(ml_vec), "position", message);
    if (result == MESHLOD_OK && mesh->keys)
        result = ml_resolve_stride(&source->mesh.key_stride, mesh->key_size, "key", message);
    for (uint32_t a = 0; result == MESHLOD_OK && a < mesh->attribute_count; ++a)
        result = ml_add_attribute(source, a, message);
    return result;
}

static meshlod_result ml_refuse_value(float value, const char* what, uint32_t vertex, meshlod_message* message) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    if ((bits & 0x7f800000) == 0x7f800000)
        return ml_fail(message, MESHLOD_ERROR_MESH, "the %s of vertex %u is %s", what, vertex,
                       bits & 0x7fffff ? "NaN" : "infinite");
    return ml_fail(message, MESHLOD_ERROR_LIMIT, "the %s of vertex %u holds %g, past the limit of %g", what, vertex,
                   (double)value, (double)MESHLOD_MAX_COORDINATE);
}

static meshlod_result ml_check_attributes(const ml_source* source, uint32_t vertex, meshlod_message* message) {
    float floats[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0};
    ml_read_attributes(floats, source, vertex);
    for (uint32_t a = 0; a < source->layout.count; ++a) {
        const meshlod_attribute_slot* slot = &source->layout.slots[a];
        for (uint32_t f = slot->offset; f < slot->offset + slot->components; ++f)
            if (!ml_in_range(floats[f]))
                return ml_refuse_value(floats[f], ml_kinds[slot->kind].name, vertex, message);
    }
    return MESHLOD_OK;
}

static inline meshlod_result ml_check_triangle(const ml_source* source, uint32_t triangle, meshlod_message* message) {
    for (uint32_t k = 0; k < 3; ++k) {
        uint32_t vertex = ml_source_index(source, (size_t)triangle * 3 + k);
        if (vertex >= source->vertex_count)
            return ml_fail(message, MESHLOD_ERROR_MESH, "index %u at triangle %u is past the %u vertices", vertex,
                           triangle, source->vertex_count);
        ml_vec p = ml_source_position(source, vertex);
        if (!ml_in_range(p.x) || !ml_in_range(p.y) || !ml_in_range(p.z))
            return ml_refuse_value(!ml_in_range(p.x)   ? p.x
                                   : !ml_in_range(p.y) ? p.y
                                                       : p.z,
                                   "position", vertex, message);
        meshlod_result result = source->layout.count ? ml_check_attributes(source, vertex, message) : MESHLOD_OK;
        if (result != MESHLOD_OK)
            return result;
    }
    if (ml_source_material(source, triangle) >= MESHLOD_MAX_MATERIALS)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "material %u at triangle %u is past the limit of %u",
                       ml_source_material(source, triangle), triangle, MESHLOD_MAX_MATERIALS - 1);
    return MESHLOD_OK;
}

static bool ml_all_in_range(const char* data, size_t stride, uint32_t components, uint32_t begin, uint32_t end) {
    bool all = true;
    for (uint32_t c = 0; c < components; ++c) {
        for (size_t v = begin; v < end; ++v) {
            float value;
            memcpy(&value, data + v * stride + c * sizeof(float), sizeof(value));
            all &= ml_in_range(value);
        }
    }
    return all;
}

static void ml_check_vertices(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    ml_source_check* check = (ml_source_check*)data;
    const ml_source* source = check->source;
    bool all = ml_all_in_range((const char*)source->mesh.positions, source->mesh.position_stride, 3, begin, end);
    (void)scratch;
    for (uint32_t a = 0; a < source->layout.count; ++a)
        all &= ml_all_in_range((const char*)source->mesh.attributes[a].data, source->attribute_strides[a],
                               source->layout.slots[a].components, begin, end);
    if (!all)
        ml_atomic_add(&check->bad_vertices, 1);
}

static bool ml_are_indices_in_range(const ml_source* source, uint32_t begin, uint32_t end) {
    bool all = true;
    for (size_t c = (size_t)begin * 3; c < (size_t)end * 3; ++c)
        all &= ml_source_index(source, c) < source->vertex_count;
    for (uint32_t t = begin; source->mesh.materials && t < end; ++t)
        all &= source->mesh.materials[t] < MESHLOD_MAX_MATERIALS;
    return all;
}

static void ml_check_triangles(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    ml_source_check* check = (ml_source_check*)data;
    (void)scratch;
    if (ml_atomic_load(&check->first_bad) < begin ||
        (!check->bad_vertices && ml_are_indices_in_range(check->source, begin, end)))
        return;
    for (uint32_t t = begin; t < end; ++t) {
        if (ml_check_triangle(check->source, t, NULL) != MESHLOD_OK) {
            ml_atomic_min(&check->first_bad, t);
            return;
        }
    }
}

void ml_describe_source(ml_source* source, const meshlod_mesh* mesh) {
    ML_ZERO(*source);
    (void)ml_resolve_source(source, mesh, NULL);
}

bool ml_open_source(ml_source* source, const meshlod_mesh* mesh, ml_call* call) {
    ML_ZERO(*source);
    if (!ml_ok(call) || !ml_check(call, ml_resolve_source(source, mesh, call->message)))
        return false;
    // Checking each vertex once is quicker than checking each corner, unless the triangles use only a few of them.
    ml_source_check check = {source, source->vertex_count / 3 > source->triangle_count, MESHLOD_NONE};
    if (!check.bad_vertices)
        ml_parallel_spans(call, ml_check_vertices, &check, source->vertex_count, ML_CHECK_SPAN / 16);
    if (ml_parallel_spans(call, ml_check_triangles, &check, source->triangle_count, ML_CHECK_SPAN) &&
        check.first_bad != MESHLOD_NONE)
        ml_check(call, ml_check_triangle(source, check.first_bad, call->message));
    return ml_ok(call);
}

bool ml_open_positions(ml_source* source, const meshlod_mesh* mesh, ml_call* call) {
    if (!mesh)
        return ml_open_source(source, NULL, call);
    meshlod_mesh bare = *mesh;
    bare.materials = NULL;
    bare.attribute_count = 0;
    bare.keys = NULL;
    return ml_open_source(source, &bare, call);
}
