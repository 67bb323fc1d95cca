#include "polygons.h"

#include <stdlib.h>

#include "triangulate.h"

void add_position(polygons* mesh, const double* position) {
    memcpy(array_append(&mesh->positions, 3 * sizeof(double)), position, 3 * sizeof(double));
}

void add_floats(array* list, const double* numbers, size_t count) {
    float* floats = array_append(list, count * sizeof(float));
    for (size_t k = 0; k < count; ++k)
        floats[k] = narrow(numbers[k]);
}

void add_face(polygons* mesh, size_t first_corner) {
    APPEND(mesh->sizes, uint32_t) = (uint32_t)(mesh->corner_positions.count - first_corner);
}

// The values of a list for each corner, with zeros for NO_INDEX. NULL if no corner has one.
static void* gather(const array* values, size_t size, const array* own_indices, const polygons* mesh) {
    const array* indices = own_indices->count ? own_indices : &mesh->corner_positions;
    char* gathered = NULL;
    for (size_t i = 0; values->count && i < indices->count; ++i) {
        size_t index = ((const uint32_t*)indices->items)[i];
        if (index == NO_INDEX)
            continue;
        gathered = gathered ? gathered : must_allocate(indices->count, size);
        memcpy(gathered + i * size, (const char*)values->items + index * size, size);
    }
    return gathered;
}

static void* take(array* list) {
    void* items = list->items;
    *list = (array){0};
    return items;
}

static void make_vertices(mesh_part* part, polygons* mesh, bool by_corner) {
    if (by_corner) {
        part->vertex_count = mesh->corner_positions.count;
        part->positions = gather(&mesh->positions, 3 * sizeof(double), &mesh->corner_positions, mesh);
        part->attributes[PART_COLOR] = gather(&mesh->colors, 4 * sizeof(float), &mesh->corner_positions, mesh);
        part->attributes[PART_NORMAL] = gather(&mesh->normals, 3 * sizeof(float), &mesh->corner_normals, mesh);
        part->attributes[PART_UV] = gather(&mesh->uvs, 2 * sizeof(float), &mesh->corner_uvs, mesh);
    } else {
        part->vertex_count = mesh->positions.count;
        part->positions = take(&mesh->positions);
        part->attributes[PART_COLOR] = take(&mesh->colors);
        part->attributes[PART_NORMAL] = take(&mesh->normals);
        part->attributes[PART_UV] = take(&mesh->uvs);
    }
}

static void make_triangles(mesh_part* part, const polygons* mesh, bool by_corner) {
    const uint32_t *sizes = mesh->sizes.items, *corners = mesh->corner_positions.items;
    for (size_t f = 0; f < mesh->sizes.count; ++f)
        part->triangle_count += sizes[f] < 3 ? 0 : sizes[f] - 2;
    part->indices = must_allocate(part->triangle_count, 3 * sizeof(uint32_t));
    part->materials = mesh->materials.count ? must_allocate(part->triangle_count, sizeof(uint32_t)) : NULL;

    for (size_t f = 0, first = 0, t = 0; f < mesh->sizes.count; first += sizes[f++]) {
        if (sizes[f] < 3)
            continue;
        triangulate(part->indices + 3 * t, corners + first, sizes[f], mesh->positions.items);
        for (size_t end = t + sizes[f] - 2; t < end; ++t) {
            for (uint32_t* index = part->indices + 3 * t; index != part->indices + 3 * t + 3; ++index)
                *index = by_corner ? (uint32_t)first + *index : corners[first + *index];
            if (part->materials)
                part->materials[t] = ((const uint32_t*)mesh->materials.items)[f];
        }
    }
}

bool finish_polygons(model_parts* out, polygons* mesh, bool ok, meshlod_message* message) {
    if (ok && mesh->corner_positions.count > MESHLOD_MAX_VERTICES)
        ok = set_message(message, "its faces have more than %u corners", MESHLOD_MAX_VERTICES);
    if (ok) {
        bool by_corner = mesh->corner_normals.count || mesh->corner_uvs.count;
        mesh_part part = {0};
        make_triangles(&part, mesh, by_corner);
        make_vertices(&part, mesh, by_corner);
        place_part(out, add_part(out, &part), &affine_identity);
    }
    array* lists[] = {&mesh->positions,        &mesh->colors,         &mesh->normals,    &mesh->uvs,
                      &mesh->corner_positions, &mesh->corner_normals, &mesh->corner_uvs, &mesh->sizes,
                      &mesh->materials};
    for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); ++i)
        free(take(lists[i]));
    return ok;
}
