#include "geometry.h"

#include <stdlib.h>
#include <string.h>

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static uint32_t length_of(const geometry* all, geometry_register array, size_t element_size) {
    return (uint32_t)(all->arrays[array].size / element_size);
}

// With `data` NULL it appends zeros.
static bool append(geometry* all, geometry_register which, const void* data, size_t count, size_t element_size) {
    geometry_array* array = &all->arrays[which];
    size_t size = count * element_size;
    if (size == 0)
        return true;
    char* grown = realloc(array->data, array->size + size);
    if (!grown)
        return false;
    if (data)
        memcpy(grown + array->size, data, size);
    else
        memset(grown + array->size, 0, size);
    array->data = grown;
    array->size += size;
    return true;
}

// Among a vertex's floats, or 0.
static uint32_t find_normal(const meshlod_vertices* vertices) {
    for (uint32_t i = 0; i < vertices->attribute_count; ++i)
        if (vertices->slots[i].kind == MESHLOD_ATTRIBUTE_NORMAL)
            return 3 + vertices->slots[i].offset;
    return 0;
}

static bool append_mesh(geometry* all, const meshlod_vertices* vertices) {
    example_mesh mesh = {.first_node = length_of(all, GEOMETRY_NODES, sizeof(meshlod_node)),
                         .first_group = length_of(all, GEOMETRY_GROUPS, sizeof(meshlod_group)),
                         .first_meshlet = length_of(all, GEOMETRY_MESHLETS, sizeof(meshlod_meshlet)),
                         .first_triangle = length_of(all, GEOMETRY_MESHLET_TRIANGLES, sizeof(uint32_t)),
                         .first_meshlet_vertex = length_of(all, GEOMETRY_MESHLET_VERTICES, sizeof(uint32_t)),
                         .first_vertex_float = length_of(all, GEOMETRY_VERTICES, sizeof(float)),
                         .vertex_floats = 3 + vertices->attribute_floats,
                         .normal = meshlod_find_attribute(vertices, MESHLOD_ATTRIBUTE_NORMAL, 0),
                         .tangent = meshlod_find_attribute(vertices, MESHLOD_ATTRIBUTE_TANGENT, 0),
                         .uv = meshlod_find_attribute(vertices, MESHLOD_ATTRIBUTE_UV, 0),
                         .color = meshlod_find_attribute(vertices, MESHLOD_ATTRIBUTE_COLOR, 0),
                         .first_normal_float = find_normal(vertices)};
    ++all->mesh_count;
    return append(all, GEOMETRY_MESHES, &mesh, 1, sizeof(mesh));
}

static bool append_vertices(geometry* all, const meshlod_vertices* vertices) {
    size_t first = length_of(all, GEOMETRY_VERTICES, sizeof(float)), floats = vertices->attribute_floats;
    if (!append(all, GEOMETRY_VERTICES, NULL, vertices->count, (3 + floats) * sizeof(float)))
        return false;
    for (size_t i = 0; i < vertices->count; ++i) {
        float* vertex = (float*)all->arrays[GEOMETRY_VERTICES].data + first + i * (3 + floats);
        memcpy(vertex, vertices->positions + i * 3, 3 * sizeof(float));
        if (floats)
            memcpy(vertex + 3, vertices->attributes + i * floats, floats * sizeof(float));
    }
    return true;
}

static bool append_materials(geometry* all, const meshlod_material_range* ranges, uint32_t count) {
    uint32_t known = all->material_count;
    for (uint32_t i = 0; i < count; ++i)
        all->material_count = larger(all->material_count, ranges[i].material + 1);
    return append(all, GEOMETRY_TWO_SIDED_MATERIALS, NULL, all->material_count - known, sizeof(uint32_t));
}

bool add_outline(geometry* all, const meshlod_hierarchy* outline) {
    if (outline->node_count > 0)
        all->tree_height = larger(all->tree_height, outline->nodes[0].height);
    all->max_meshlet_vertices = larger(all->max_meshlet_vertices, outline->max_meshlet_vertices);
    all->max_meshlet_triangles = larger(all->max_meshlet_triangles, outline->max_meshlet_triangles);
    return append_materials(all, outline->materials, outline->material_count);
}

bool add_hierarchy(geometry* all, const meshlod_hierarchy* hierarchy) {
    const size_t word = sizeof(uint32_t);
    return add_outline(all, hierarchy) && append_mesh(all, &hierarchy->vertices) &&
           append(all, GEOMETRY_NODES, hierarchy->nodes, hierarchy->node_count, sizeof(meshlod_node)) &&
           append(all, GEOMETRY_GROUPS, hierarchy->groups, hierarchy->group_count, sizeof(meshlod_group)) &&
           append(all, GEOMETRY_MESHLETS, hierarchy->meshlets, hierarchy->meshlet_count, sizeof(meshlod_meshlet)) &&
           append(all, GEOMETRY_MATERIAL_MESHLETS, hierarchy->material_meshlets, hierarchy->meshlet_count, word) &&
           append(all, GEOMETRY_MESHLET_TRIANGLES, hierarchy->meshlet_triangles, hierarchy->meshlet_triangle_count,
                  word) &&
           append(all, GEOMETRY_MESHLET_VERTICES, hierarchy->meshlet_vertices, hierarchy->meshlet_vertex_count, word) &&
           append_vertices(all, &hierarchy->vertices);
}

bool add_chain(geometry* all, const meshlod_chain* chain) {
    return append_mesh(all, &chain->vertices) && append_materials(all, chain->materials, chain->material_count) &&
           append_vertices(all, &chain->vertices);
}

bool use_scene_materials(geometry* all, uint32_t count) {
    all->has_materials = true;
    all->material_count = count;
    all->arrays[GEOMETRY_TWO_SIDED_MATERIALS].size = 0;
    return append(all, GEOMETRY_TWO_SIDED_MATERIALS, NULL, count, sizeof(uint32_t));
}

void release_geometry(geometry* all) {
    for (int i = 0; i < GEOMETRY_REGISTER_COUNT; ++i)
        free(all->arrays[i].data);
    memset(all, 0, sizeof(*all));
}

meshlod_scene_options get_scene_options(const geometry* all) {
    meshlod_scene_options options = {.bin_count = all->material_count,
                                     .tree_height = all->tree_height,
                                     .max_meshlet_triangles = all->max_meshlet_triangles};
    return options;
}
