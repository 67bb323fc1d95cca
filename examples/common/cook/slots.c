#include "slots.h"

#include <stdlib.h>

#include "../gltf/accessor.h"

static void mark(slot_list* list, const json_t* index, bool is_free) {
    if (as_index(index) < list->count)
        list->is_free[as_index(index)] = is_free;
}

static void mark_members(slot_list* list, const json_t* object, bool is_free) {
    FOR_EACH_MEMBER (member, object)
        mark(list, json_object_iter_value(member), is_free);
}

static void mark_primitives(gltf_slots* slots, const json_t* primitives, bool is_free) {
    for (size_t p = 0; p < json_array_size(primitives); ++p) {
        const json_t* primitive = json_array_get(primitives, p);
        mark(&slots->accessors, json_object_get(primitive, "indices"), is_free);
        mark_members(&slots->accessors, json_object_get(primitive, "attributes"), is_free);
        for (size_t t = 0; t < get_length(primitive, "targets"); ++t)
            mark_members(&slots->accessors, get_item(primitive, "targets", t), is_free);
        mark(&slots->views, json_object_get(get_extension(primitive, "KHR_draco_mesh_compression"), "bufferView"),
             is_free);
    }
}

static void keep_members(slot_list* list, const json_t* items, const char* key) {
    for (size_t i = 0; i < json_array_size(items); ++i)
        mark(list, json_object_get(json_array_get(items, i), key), false);
}

static void keep_accessors_in_use(gltf_slots* slots) {
    const json_t* root = slots->document->root;
    for (size_t m = 0; m < get_length(root, "meshes"); ++m)
        mark_primitives(slots, json_object_get(get_item(root, "meshes", m), "primitives"), false);
    for (size_t n = 0; n < get_length(root, "nodes"); ++n) {
        const json_t* instancing = get_extension(get_item(root, "nodes", n), "EXT_mesh_gpu_instancing");
        mark_members(&slots->accessors, json_object_get(instancing, "attributes"), false);
    }
    for (size_t a = 0; a < get_length(root, "animations"); ++a) {
        keep_members(&slots->accessors, json_object_get(get_item(root, "animations", a), "samplers"), "input");
        keep_members(&slots->accessors, json_object_get(get_item(root, "animations", a), "samplers"), "output");
    }
    keep_members(&slots->accessors, json_object_get(root, "skins"), "inverseBindMatrices");
}

static void mark_sparse_views(gltf_slots* slots, const json_t* accessor, bool is_free) {
    const json_t* sparse = json_object_get(accessor, "sparse");
    mark(&slots->views, json_object_get(json_object_get(sparse, "indices"), "bufferView"), is_free);
    mark(&slots->views, json_object_get(json_object_get(sparse, "values"), "bufferView"), is_free);
}

// Many exporters put all vertices in one view, so an accessor that stays gets a view of just its own bytes.
static void move_out_of_free_view(gltf_slots* slots, json_t* accessor) {
    gltf* document = slots->document;
    uint32_t index = get_index(accessor, "bufferView");
    if (index >= slots->views.count || !slots->views.is_free[index])
        return;
    byte_span bytes = get_item_bytes(document, accessor, get_size(accessor, "count", 0), get_item_size(accessor));
    if (!bytes.size) {
        slots->views.is_free[index] = false;
        return;
    }
    json_t* view = json_deep_copy(get_item(document->root, "bufferViews", index));
    set_integer(accessor, "bufferView", add_view(document, bytes, view));
    json_object_del(accessor, "byteOffset");
}

static slot_list make_list(size_t count) {
    return (slot_list){must_allocate(count, sizeof(bool)), count, 0};
}

gltf_slots free_slots(gltf* document, const json_t* removed) {
    const json_t* accessors = json_object_get(document->root, "accessors");
    gltf_slots slots = {document, make_list(json_array_size(accessors)), make_list(document->views.count)};
    mark_primitives(&slots, removed, true);
    keep_accessors_in_use(&slots);
    for (size_t a = 0; a < slots.accessors.count; ++a)
        if (slots.accessors.is_free[a]) {
            mark(&slots.views, json_object_get(json_array_get(accessors, a), "bufferView"), true);
            mark_sparse_views(&slots, json_array_get(accessors, a), true);
        }
    keep_members(&slots.views, json_object_get(document->root, "images"), "bufferView");
    for (size_t a = 0; a < slots.accessors.count; ++a)
        if (!slots.accessors.is_free[a]) {
            mark_sparse_views(&slots, json_array_get(accessors, a), false);
            move_out_of_free_view(&slots, json_array_get(accessors, a));
        }
    return slots;
}

// NO_INDEX if none is left.
static uint32_t take_slot(slot_list* list) {
    while (list->next < list->count && !list->is_free[list->next])
        ++list->next;
    if (list->next == list->count)
        return NO_INDEX;
    list->is_free[list->next] = false;
    return (uint32_t)list->next;
}

uint32_t put_accessor(gltf_slots* slots, json_t* accessor) {
    uint32_t index = take_slot(&slots->accessors);
    if (index == NO_INDEX)
        return add_item(slots->document->root, "accessors", accessor);
    json_array_set_new(json_object_get(slots->document->root, "accessors"), index, accessor);
    return index;
}

uint32_t put_view(gltf_slots* slots, byte_span bytes, json_t* view) {
    uint32_t index = take_slot(&slots->views);
    if (index == NO_INDEX)
        return add_view(slots->document, bytes, view);
    json_array_set_new(json_object_get(slots->document->root, "bufferViews"), index, view);
    ((byte_span*)slots->document->views.items)[index] = bytes;
    return index;
}

// Returns how many places are still free.
static size_t trim(slot_list* list, json_t* items) {
    while (list->count && list->count == json_array_size(items) && list->is_free[list->count - 1])
        json_array_remove(items, --list->count);
    size_t left = 0;
    for (size_t i = 0; i < list->count; ++i)
        left += list->is_free[i];
    return left;
}

void close_slots(gltf_slots* slots) {
    static const uint8_t zeros[4] = {0};
    json_t* root = slots->document->root;
    for (size_t left = trim(&slots->accessors, json_object_get(root, "accessors")); left > 0; --left)
        put_accessor(slots, json_pack("{sisiss}", "componentType", GLTF_FLOAT, "count", 1, "type", "SCALAR"));
    for (size_t left = trim(&slots->views, json_object_get(root, "bufferViews")); left > 0; --left)
        put_view(slots, (byte_span){zeros, sizeof(zeros)}, json_object());
    slots->document->views.count = get_length(root, "bufferViews");
    free(slots->accessors.is_free);
    free(slots->views.is_free);
}
