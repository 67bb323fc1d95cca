#include "layout.h"

static void ml_add_packed_field(ml_packed_format* format, ml_field_kind kind, uint32_t components) {
    ml_packed_field field = {kind, components, format->descriptor_words};
    format->fields[format->field_count++] = field;
    if (kind != ML_FIELD_POSITION)
        format->descriptor_words += 2 + (kind == ML_FIELD_VALUES ? components : 0);
}

ml_packed_format ml_make_packed_format(const meshlod_vertices* vertices, bool has_sources) {
    ml_packed_format format;
    ML_ZERO(format);
    ml_add_packed_field(&format, ML_FIELD_POSITION, 3);
    for (uint32_t a = 0; a < vertices->attribute_count; ++a) {
        meshlod_attribute_slot slot = vertices->slots[a];
        if (ml_is_direction(slot))
            ml_add_packed_field(&format, ML_FIELD_DIRECTION, slot.components - 1);
        else
            ml_add_packed_field(&format, ML_FIELD_VALUES, slot.components);
    }
    for (uint32_t word = 0; word < ml_key_words(vertices) + has_sources; ++word)
        ml_add_packed_field(&format, ML_FIELD_BYTES, 4);
    return format;
}

ml_field_reader ml_open_field(meshlod_geometry geometry, ml_packed_field field) {
    ml_field_reader reader = {geometry, geometry.position_widths_, geometry.position_place_, {{0, 0, 0, 0}}};
    if (field.kind == ML_FIELD_POSITION) {
        reader.origin.of[0] = meshlod_position_origin_(geometry.center_.x, reader.place, reader.widths);
        reader.origin.of[1] = meshlod_position_origin_(geometry.center_.y, reader.place, reader.widths >> 5);
        reader.origin.of[2] = meshlod_position_origin_(geometry.center_.z, reader.place, reader.widths >> 10);
        return reader;
    }
    const uint32_t* descriptor = geometry.words_ + geometry.vertices_ + field.descriptor;
    reader.widths = descriptor[0];
    reader.place = descriptor[1];
    for (uint32_t c = 0; field.kind == ML_FIELD_VALUES && c < field.components; ++c)
        reader.origin.of[c] = descriptor[2 + c];
    return reader;
}
