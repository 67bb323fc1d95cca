#include "draco.h"

#include <draco/compression/decode.h>

#include <algorithm>
#include <exception>

struct draco_mesh {
    draco::Mesh decoded;
};

draco_mesh* decode_draco(const uint8_t* data, size_t size, size_t* vertex_count, size_t* triangle_count) {
    try {
        std::unique_ptr<draco_mesh> mesh(new draco_mesh);
        draco::DecoderBuffer buffer;
        buffer.Init(reinterpret_cast<const char*>(data), size);
        if (!draco::Decoder().DecodeBufferToGeometry(&buffer, &mesh->decoded).ok())
            return nullptr;
        *vertex_count = mesh->decoded.num_points();
        *triangle_count = mesh->decoded.num_faces();
        return mesh.release();
    } catch (const std::exception&) { // a damaged count asks for more memory than there is
        return nullptr;
    }
}

void free_draco(draco_mesh* mesh) {
    delete mesh;
}

void read_draco_indices(const draco_mesh* mesh, uint32_t* indices) {
    for (draco::FaceIndex face(0); face < mesh->decoded.num_faces(); ++face)
        for (draco::PointIndex corner : mesh->decoded.face(face))
            *indices++ = corner.value();
}

bool read_draco_attribute(draco_mesh* mesh, uint32_t id, size_t components, bool normalized, float* values) {
    int32_t index = mesh->decoded.GetAttributeIdByUniqueId(id);
    draco::PointAttribute* attribute = index < 0 ? nullptr : mesh->decoded.attribute(index);
    if (!attribute || static_cast<size_t>(attribute->num_components()) != components)
        return false;
    attribute->set_normalized(normalized); // glTF's accessor decides, and some encoders leave Draco's own flag unset
    for (draco::PointIndex point(0); point < mesh->decoded.num_points(); ++point, values += components) {
        draco::AttributeValueIndex value = attribute->mapped_index(point);
        if (value.value() >= attribute->size() || !attribute->ConvertValue(value, values))
            return false;
        for (size_t k = 0; normalized && k < components; ++k)
            values[k] = std::max(values[k], -1.0f);
    }
    return true;
}
