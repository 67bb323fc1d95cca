// Takes the source's geometry out of a document without renumbering an accessor or a buffer view that stays, since an
// extension that we do not know may refer to it. New ones take the places that were freed.
#pragma once

#include "../gltf/document.h"

typedef struct slot_list {
    bool* is_free;
    size_t count, next; // of those that the document had; none before `next` is free
} slot_list;

typedef struct gltf_slots {
    gltf* document;
    slot_list accessors, views;
} gltf_slots;

// Frees what the primitives in the array `removed` used, and nothing that is left in the document does.
gltf_slots free_slots(gltf* document, const json_t* removed);

// These take over the JSON, and return its index.
uint32_t put_accessor(gltf_slots* slots, json_t* accessor);
uint32_t put_view(gltf_slots* slots, byte_span bytes, json_t* view);

// Drops the free places at the end of each array, and fills the rest with the least that is valid.
void close_slots(gltf_slots* slots);
