#include "accessor.h"

#include <math.h>
#include <stdlib.h>

#include "../binary.h"

static const char* const type_names[] = {"SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"};
static const size_t type_components[] = {1, 2, 3, 4, 4, 9, 16};

// Items in a buffer view, checked to lie within it.
typedef struct strided {
    const uint8_t* data;
    size_t stride, component_type, components;
    bool normalized;
} strided;

size_t get_component_size(size_t component_type) {
    if (component_type == GLTF_FLOAT || component_type == GLTF_UNSIGNED_INT)
        return 4;
    return component_type >= GLTF_BYTE && component_type <= GLTF_UNSIGNED_SHORT ? 1 + (component_type >= GLTF_SHORT)
                                                                                : 0;
}

size_t count_components(const json_t* accessor) {
    for (size_t t = 0; t < sizeof(type_names) / sizeof(type_names[0]); ++t)
        if (strcmp(get_text(accessor, "type", ""), type_names[t]) == 0)
            return type_components[t];
    return 0;
}

static uint32_t load_unsigned(const uint8_t* item, size_t component_type) {
    if (component_type == GLTF_UNSIGNED_INT)
        return load_u32(item);
    return component_type == GLTF_UNSIGNED_BYTE ? item[0] : item[0] | (uint32_t)item[1] << 8;
}

static float load_component(const strided* items, const uint8_t* item, size_t k) {
    if (items->component_type == GLTF_FLOAT)
        return load_float(item + 4 * k);
    if (items->component_type == GLTF_UNSIGNED_INT)
        return (float)(load_u32(item + 4 * k) / (items->normalized ? (double)UINT32_MAX : 1));
    bool is_short = items->component_type >= GLTF_SHORT;
    int range = is_short ? 65536 : 256, value = is_short ? item[2 * k] | item[2 * k + 1] << 8 : item[k];
    if (items->component_type == GLTF_BYTE || items->component_type == GLTF_SHORT) {
        range /= 2;
        value -= value >= range ? 2 * range : 0;
    }
    return items->normalized ? fmaxf((float)value / (float)(range - 1), -1) : (float)value;
}

static bool is_unsigned(size_t component_type) {
    return component_type == GLTF_UNSIGNED_BYTE || component_type == GLTF_UNSIGNED_SHORT ||
           component_type == GLTF_UNSIGNED_INT;
}

// `place` has bufferView and byteOffset. `items` has its type.
static bool locate(strided* items, const gltf* document, const json_t* place, size_t count) {
    uint32_t index = get_index(place, "bufferView");
    byte_span view = get_view(document, index);
    size_t size = items->components * get_component_size(items->component_type);
    size_t offset = get_size(place, "byteOffset", 0);
    size_t stride = get_size(get_item(document->root, "bufferViews", index), "byteStride", 0);
    items->stride = stride ? stride : size;
    if (size == 0 || items->stride < size || offset > view.size)
        return false;
    items->data = view.data + offset;
    return count == 0 || (size <= view.size - offset && count - 1 <= (view.size - offset - size) / items->stride);
}

size_t get_item_size(const json_t* accessor) {
    return count_components(accessor) * get_component_size(get_size(accessor, "componentType", 0));
}

byte_span get_item_bytes(const gltf* document, const json_t* place, size_t count, size_t item_size) {
    strided items = {.component_type = GLTF_BYTE, .components = item_size};
    if (count == 0 || !json_object_get(place, "bufferView") || !locate(&items, document, place, count))
        return (byte_span){NULL, 0};
    return (byte_span){items.data, (count - 1) * items.stride + item_size};
}

static void copy_item(accessor_values* out, size_t to, const strided* items, size_t from, bool as_indices) {
    const uint8_t* item = items->data + from * items->stride;
    if (as_indices)
        ((uint32_t*)out->values)[to] = load_unsigned(item, items->component_type);
    else
        for (size_t k = 0; k < items->components; ++k)
            ((float*)out->values)[to * items->components + k] = load_component(items, item, k);
}

static bool apply_sparse(accessor_values* out, const gltf* document, const json_t* sparse, strided values,
                         bool as_indices) {
    size_t count = get_size(sparse, "count", 0);
    const json_t* places = json_object_get(sparse, "indices");
    strided indices = {.component_type = get_size(places, "componentType", 0), .components = 1};
    if (!is_unsigned(indices.component_type) || !locate(&indices, document, places, count) ||
        !locate(&values, document, json_object_get(sparse, "values"), count))
        return false;
    for (size_t i = 0; i < count; ++i) {
        size_t to = load_unsigned(indices.data + i * indices.stride, indices.component_type);
        if (to >= out->count)
            return false;
        copy_item(out, to, &values, i, as_indices);
    }
    return true;
}

static size_t get_plausible_count(const gltf* document) {
    size_t size = 65536;
    for (uint32_t v = 0; v < document->views.count; ++v)
        size += get_view(document, v).size;
    return size;
}

static bool read_values(accessor_values* out, const gltf* document, uint32_t index, size_t most, bool as_indices,
                        meshlod_message* message) {
    const json_t* accessor = get_item(document->root, "accessors", index);
    strided items = {.component_type = get_size(accessor, "componentType", 0),
                     .components = count_components(accessor),
                     .normalized = json_is_true(json_object_get(accessor, "normalized"))};
    *out = (accessor_values){NULL, get_size(accessor, "count", 0), items.components};
    if (!items.components || !get_component_size(items.component_type))
        return set_message(message, "accessors[%u] has a type or a componentType that glTF lacks", index);
    if (as_indices && (items.components != 1 || !is_unsigned(items.component_type)))
        return set_message(message, "accessors[%u] holds indices, so it must have unsigned scalars", index);
    bool has_view = json_object_get(accessor, "bufferView");
    if (has_view && !locate(&items, document, accessor, out->count))
        return set_message(message, "accessors[%u] does not fit in its buffer view", index);
    if (out->count > MESHLOD_MAX_VERTICES || (!has_view && out->count > (most ? most : get_plausible_count(document))))
        return set_message(message, "accessors[%u] counts more items than the file has data for", index);

    out->values = must_allocate(out->count, 4 * items.components);
    for (size_t i = 0; has_view && i < out->count; ++i)
        copy_item(out, i, &items, i, as_indices);
    const json_t* sparse = json_object_get(accessor, "sparse");
    if (!sparse || apply_sparse(out, document, sparse, items, as_indices))
        return true;
    free(out->values);
    out->values = NULL;
    return set_message(message, "the sparse values of accessors[%u] are out of range", index);
}

bool read_floats(accessor_values* out, const gltf* document, uint32_t index, size_t most, meshlod_message* message) {
    return read_values(out, document, index, most, false, message);
}

bool read_indices(accessor_values* out, const gltf* document, uint32_t index, meshlod_message* message) {
    return read_values(out, document, index, 0, true, message);
}

// Returns the bytes to fill.
static uint8_t* add_accessor(uint32_t* index, gltf* document, size_t count, size_t components, uint32_t component_type,
                             uint32_t target) {
    size_t size = count * components * get_component_size(component_type), type = 0;
    while (type_components[type] != components)
        ++type;
    uint8_t* data = keep_memory(document, must_allocate(size, 1));
    uint32_t view = add_view(document, (byte_span){data, size}, json_pack("{si}", "target", (int)target));
    *index = add_item(document->root, "accessors",
                      json_pack("{sisisIss}", "bufferView", (int)view, "componentType", (int)component_type, "count",
                                (json_int_t)count, "type", type_names[type]));
    return data;
}

static void add_bounds(json_t* accessor, const accessor_values* floats) {
    const float* values = floats->values;
    for (size_t k = 0; floats->count && k < floats->components; ++k) {
        float low = values[k], high = values[k];
        for (size_t i = k; i < floats->count * floats->components; i += floats->components) {
            low = values[i] < low ? values[i] : low;
            high = values[i] > high ? values[i] : high;
        }
        add_item(accessor, "min", json_real(low));
        add_item(accessor, "max", json_real(high));
    }
}

uint32_t add_floats_accessor(gltf* document, const accessor_values* floats, uint32_t component_type, bool with_bounds) {
    uint32_t index;
    uint8_t* data = add_accessor(&index, document, floats->count, floats->components, component_type, GLTF_VERTICES);
    size_t size = get_component_size(component_type);
    for (size_t i = 0; i < floats->count * floats->components; ++i) {
        float value = ((const float*)floats->values)[i];
        uint32_t bits;
        memcpy(&bits, &value, sizeof(bits));
        store_bytes(data + i * size, component_type == GLTF_FLOAT ? bits : (uint32_t)fminf(fmaxf(value, 0), 65535),
                    size);
    }
    if (with_bounds)
        add_bounds(get_item(document->root, "accessors", index), floats);
    return index;
}

// The largest value of a type is not an index: it restarts a strip.
uint32_t add_index_accessor(gltf* document, const uint32_t* indices, size_t count, size_t vertex_count) {
    uint32_t index, component_type = vertex_count <= UINT16_MAX ? GLTF_UNSIGNED_SHORT : GLTF_UNSIGNED_INT;
    uint8_t* data = add_accessor(&index, document, count, 1, component_type, GLTF_INDICES);
    size_t size = get_component_size(component_type);
    for (size_t i = 0; i < count; ++i)
        store_bytes(data + i * size, indices[i], size);
    return index;
}
