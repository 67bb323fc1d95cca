#include "parts.h"

#include <stdlib.h>

size_t add_part(model_parts* parts, const mesh_part* part) {
    APPEND(parts->parts, mesh_part) = *part;
    return parts->parts.count - 1;
}

void place_part(model_parts* parts, size_t part, const affine* transform) {
    if (((const mesh_part*)parts->parts.items)[part].triangle_count)
        APPEND(parts->placements, placement) = (placement){part, *transform};
}

void free_part(mesh_part* part) {
    free(part->positions);
    for (int a = 0; a < PART_ATTRIBUTES; ++a)
        free(part->attributes[a]);
    free(part->keys);
    free(part->indices);
    free(part->materials);
    memset(part, 0, sizeof(*part));
}

void free_parts(model_parts* parts) {
    for (size_t i = 0; i < parts->parts.count; ++i)
        free_part((mesh_part*)parts->parts.items + i);
    free(parts->parts.items);
    free(parts->placements.items);
    free(parts->material_ids);
    if (parts->document)
        close_gltf(parts->document);
    free(parts->document);
    memset(parts, 0, sizeof(*parts));
}
