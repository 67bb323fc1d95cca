// The arguments of the accessors that shaders/meshlod_accessors.h shares with the shaders.
#include "layout.h"

meshlod_geometry meshlod_get_hierarchy_geometry(const meshlod_hierarchy* hierarchy, uint32_t meshlet) {
    const meshlod_meshlet* record = &hierarchy->meshlets[meshlet];
    meshlod_geometry geometry;
    ML_ZERO(geometry);
    geometry.vertex_count = record->vertex_count;
    geometry.triangle_count = record->triangle_count;
    geometry.vertices_ = record->first_vertex;
    geometry.triangles_ = record->first_triangle;
    geometry.words_ = hierarchy->meshlet_triangles;
    geometry.indices_ = hierarchy->meshlet_vertices;
    geometry.positions_ = hierarchy->vertices.positions;
    geometry.attributes_ = hierarchy->vertices.attributes;
    geometry.attribute_floats_ = hierarchy->vertices.attribute_floats;
    geometry.keys_ = hierarchy->vertices.keys;
    geometry.key_words_ = ml_key_words(&hierarchy->vertices);
    return geometry;
}

meshlod_geometry meshlod_get_page_geometry(const uint32_t* pool, uint32_t address) {
    meshlod_page_meshlet record;
    memcpy(&record, pool + address, sizeof(record));
    meshlod_geometry geometry;
    ML_ZERO(geometry);
    geometry.vertex_count = record.meshlet.vertex_count;
    geometry.triangle_count = record.meshlet.triangle_count;
    geometry.vertices_ = address + record.meshlet.first_vertex;
    geometry.triangles_ = address + record.meshlet.first_triangle;
    geometry.code_ = record.vertex_words;
    geometry.position_widths_ = pool[address + MESHLOD_PACKED_POSITIONS_];
    geometry.position_place_ = pool[address + MESHLOD_PACKED_POSITIONS_ + 1];
    memcpy(&geometry.center_, &record.meshlet.bounds, sizeof(geometry.center_));
    geometry.words_ = pool;
    return geometry;
}

static bool ml_is_within_limits(const meshlod_vertices* vertices) {
    return vertices && vertices->attribute_count <= MESHLOD_MAX_ATTRIBUTES &&
           vertices->key_size <= MESHLOD_MAX_KEY_SIZE;
}

uint32_t meshlod_get_attribute_handle(const meshlod_vertices* vertices, uint32_t attribute_index) {
    if (!ml_is_within_limits(vertices) || attribute_index >= vertices->attribute_count)
        return 0;
    uint32_t descriptor = ml_make_packed_format(vertices, false).fields[1 + attribute_index].descriptor;
    meshlod_attribute_slot slot = vertices->slots[attribute_index];
    return slot.components | (ml_is_direction(slot) ? MESHLOD_HANDLE_DIRECTION_ : 0) |
           slot.offset << MESHLOD_HANDLE_OFFSET_SHIFT_ | descriptor << MESHLOD_HANDLE_DESCRIPTOR_SHIFT_;
}

uint32_t meshlod_find_attribute(const meshlod_vertices* vertices, uint32_t kind, uint32_t set) {
    for (uint32_t a = 0; ml_is_within_limits(vertices) && a < vertices->attribute_count; ++a)
        if (vertices->slots[a].kind == kind && set-- == 0)
            return meshlod_get_attribute_handle(vertices, a);
    return 0;
}

uint32_t meshlod_find_keys(const meshlod_vertices* vertices) {
    if (!ml_is_within_limits(vertices) || vertices->key_size == 0)
        return 0;
    uint32_t descriptor = ml_make_packed_format(vertices, false).fields[1 + vertices->attribute_count].descriptor;
    return 1 | vertices->attribute_floats << MESHLOD_HANDLE_OFFSET_SHIFT_ |
           descriptor << MESHLOD_HANDLE_DESCRIPTOR_SHIFT_;
}
