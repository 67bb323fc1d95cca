#include "lod.h"

#include "../geometry/id_map.h"
#include "../mesh/normals.h"
#include "../simplify/stage_simplify.h"

// Simplifying a cut as one piece frees the borders between its groups. Starting from 8 times the goal is as good as
// starting from the source. It takes one thread, so large levels start nearer, and the largest are plain cuts.
enum {
    ML_LOD_HEAD_START = 8,
    ML_LOD_LARGEST_START = 1 << 18
};

// Makes room for `count` more vertices, and returns the first.
static uint32_t ml_extend_lod(ml_lod* lod, uint32_t count) {
    meshlod_vertices old = lod->vertices, *vertices = &lod->vertices;
    size_t total = (size_t)old.count + count;
    vertices->positions = ML_PUSH(&lod->arena, float, total * 3);
    vertices->attributes = ML_PUSH(&lod->arena, float, total* old.attribute_floats);
    vertices->sources = ML_PUSH(&lod->arena, uint32_t, total);
    vertices->count += count;
    if (!lod->arena.failed && old.count > 0) {
        memcpy(vertices->positions, old.positions, old.count * sizeof(ml_vec));
        memcpy(vertices->attributes, old.attributes, old.count * sizeof(float) * old.attribute_floats);
        memcpy(vertices->sources, old.sources, old.count * sizeof(uint32_t));
    }
    return old.count;
}

static void ml_set_lod_vertex(ml_lod* lod, size_t vertex, const float* position, const float* attributes,
                              size_t attribute_vertex, uint32_t source) {
    size_t floats = lod->vertices.attribute_floats;
    memcpy(lod->vertices.positions + vertex * 3, position, sizeof(ml_vec));
    if (floats > 0)
        memcpy(lod->vertices.attributes + vertex * floats, attributes + attribute_vertex * floats,
               floats * sizeof(float));
    lod->vertices.sources[vertex] = source;
}

static void ml_count_attribute_error(ml_lod* lod, float error, float geometric_error) {
    lod->error.appearance = ml_larger_error(lod->error, ml_stored_error(error, geometric_error)).appearance;
}

static bool ml_copy_cut(ml_lod* lod, const meshlod_hierarchy* hierarchy, const uint32_t* meshlets,
                        const meshlod_cut* cut, ml_arena* scratch) {
    const meshlod_vertices* all = &hierarchy->vertices;
    uint32_t most_vertices = 0;
    for (uint32_t i = 0; i < cut->meshlet_count; ++i)
        most_vertices += hierarchy->meshlets[meshlets[i]].vertex_count;
    ml_map map = ml_make_map(scratch, most_vertices);
    lod->triangle_count = cut->triangle_count;
    lod->indices = ML_PUSH(&lod->arena, uint32_t, (size_t)cut->triangle_count * 3);
    lod->materials = ML_PUSH(&lod->arena, uint32_t, cut->triangle_count);
    if (scratch->failed || lod->arena.failed)
        return false;
    (void)meshlod_write_indices(lod->indices, lod->materials, cut->triangle_count, hierarchy, meshlets,
                                cut->meshlet_count, NULL);
    for (size_t i = 0; i < (size_t)cut->triangle_count * 3; ++i)
        lod->indices[i] = ml_map_add(&map, lod->indices[i]);

    lod->vertices = *all;
    lod->vertices.count = 0;
    ml_extend_lod(lod, map.count);
    for (size_t slot = 0; slot <= map.mask && !lod->arena.failed; ++slot) {
        uint32_t id = map.entries[slot].id;
        if (id != MESHLOD_NONE)
            ml_set_lod_vertex(lod, map.entries[slot].number, all->positions + (size_t)id * 3, all->attributes, id,
                              id < all->source_count ? id : all->sources[id - all->source_count] | ML_NEW);
    }
    ML_ZERO(lod->error);
    ml_count_attribute_error(lod, cut->error, cut->geometric_error);
    return !lod->arena.failed;
}

meshlod_mesh ml_lod_mesh(const ml_lod* lod) {
    meshlod_mesh mesh;
    ML_ZERO(mesh);
    mesh.positions = lod->vertices.positions;
    mesh.vertex_count = lod->vertices.count;
    mesh.indices = lod->indices;
    mesh.triangle_count = lod->triangle_count;
    mesh.materials = lod->materials;
    return mesh;
}

// The level with the source's attribute weights, and the locks and keys of the vertices that its own came from.
static meshlod_mesh ml_lod_as_source(const ml_lod* lod, const ml_chain_source* from, ml_arena* scratch) {
    const meshlod_vertices* vertices = &lod->vertices;
    const ml_source* source = from->source;
    meshlod_mesh mesh = ml_lod_mesh(lod);
    mesh.key_size = source->mesh.keys ? source->mesh.key_size : 0;
    meshlod_attribute* attributes = ML_PUSH(scratch, meshlod_attribute, vertices->attribute_count);
    uint8_t* locks = ML_PUSH(scratch, uint8_t, vertices->count);
    char* keys = (char*)ml_push(scratch, vertices->count, mesh.key_size);
    if (scratch->failed)
        return mesh;
    for (uint32_t a = 0; a < vertices->attribute_count; ++a) {
        attributes[a] = source->mesh.attributes[a];
        attributes[a].data = vertices->attributes + vertices->slots[a].offset;
        attributes[a].stride = vertices->attribute_floats * sizeof(float);
    }
    for (size_t v = 0; v < vertices->count; ++v) {
        uint32_t origin = vertices->sources[v] & ~ML_NEW;
        locks[v] = from->locks && from->locks[origin] &&
                   ml_equal(ml_load_vec(vertices->positions + v * 3), ml_source_position(source, origin));
        if (mesh.key_size > 0)
            memcpy(keys + v * mesh.key_size, ml_source_key(source, origin), mesh.key_size);
    }
    mesh.attributes = attributes;
    mesh.attribute_count = vertices->attribute_count;
    mesh.locks = from->locks ? locks : NULL;
    mesh.keys = mesh.key_size > 0 ? keys : NULL;
    return mesh;
}

// A task has no call of its own, so it opens one that shares the chain's threads and is cancelled with it.
static bool ml_simplify_in_task(meshlod_simplified* simple, const ml_source* source, meshlod_simplify_target target,
                                const meshlod_simplify_options* options, ml_arena* scratch) {
    meshlod_host host = ml_share_host(scratch->worker->scheduler);
    ml_call call;
    ML_ZERO(*simple);
    ml_begin_call(&call, &host, NULL);
    ml_simplify_source(simple, source, target, options, &call);
    if (!ml_ok(&call))
        meshlod_release_simplified(simple);
    return ml_end_call(&call) == MESHLOD_OK;
}

static bool ml_simplify_lod(ml_lod* lod, const ml_chain_source* from, meshlod_simplify_target target,
                            ml_arena* scratch) {
    meshlod_mesh mesh = ml_lod_as_source(lod, from, scratch);
    if (scratch->failed)
        return false;
    ml_source source;
    meshlod_simplified simple;
    ml_describe_source(&source, &mesh);
    if (!ml_simplify_in_task(&simple, &source, target, &from->simplify, scratch))
        return false;

    uint32_t first = ml_extend_lod(lod, simple.new_vertex_count);
    for (size_t i = 0; i < simple.new_vertex_count && !lod->arena.failed; ++i)
        ml_set_lod_vertex(lod, first + i, simple.new_positions + i * 3, simple.new_attributes, i,
                          lod->vertices.sources[simple.new_sources[i]] | ML_NEW);
    lod->triangle_count = simple.triangle_count;
    memcpy(lod->indices, simple.indices, simple.triangle_count * sizeof(uint32_t) * 3);
    memcpy(lod->materials, simple.materials, simple.triangle_count * sizeof(uint32_t));
    ml_count_attribute_error(lod, simple.error, simple.geometric_error);
    meshlod_release_simplified(&simple);
    return !lod->arena.failed;
}

meshlod_cut ml_cut_for_goal(uint32_t* meshlets, const meshlod_hierarchy* hierarchy, ml_lod_goal goal) {
    uint32_t budget = ml_max(goal.triangle_count, hierarchy->levels[hierarchy->level_count - 1].triangle_count);
    meshlod_cut cut;
    ML_ZERO(cut);
    if (goal.error > 0)
        (void)meshlod_cut_by_error(&cut, meshlets, hierarchy->meshlet_count, hierarchy, goal.error, NULL);
    if (cut.triangle_count < budget)
        (void)meshlod_cut_by_triangles(&cut, meshlets, hierarchy->meshlet_count, hierarchy, budget, NULL);
    return cut;
}

bool ml_make_lod(ml_lod* lod, const ml_chain_source* from, ml_lod_goal goal, ml_arena* scratch) {
    const meshlod_hierarchy* hierarchy = from->hierarchy;
    uint32_t* meshlets = ML_PUSH(scratch, uint32_t, hierarchy->meshlet_count);
    if (!meshlets)
        return false;
    meshlod_cut cut = ml_cut_for_goal(meshlets, hierarchy, goal);
    bool simplifies = !goal.is_plain_cut && cut.triangle_count <= ML_LOD_LARGEST_START / 2;
    if (simplifies) {
        ml_lod_goal start = {ml_min(cut.triangle_count * ML_LOD_HEAD_START, ML_LOD_LARGEST_START), 0, true};
        cut = ml_cut_for_goal(meshlets, hierarchy, start);
    }
    ml_release_arena(&lod->arena);
    if (!ml_copy_cut(lod, hierarchy, meshlets, &cut, scratch))
        return false;
    meshlod_simplify_target target = {goal.triangle_count, goal.error, {0, 0}};
    return !simplifies || ml_simplify_lod(lod, from, target, scratch);
}

bool ml_shade_lod(ml_lod* lod, const meshlod_normal_options* options, ml_arena* scratch) {
    ml_split_vertices split =
        ml_recalculate_normals(lod->indices, lod->triangle_count, &lod->vertices, options, scratch);
    uint32_t first = ml_extend_lod(lod, split.count);
    for (size_t i = 0; i < split.count && !lod->arena.failed; ++i)
        ml_set_lod_vertex(lod, first + i, lod->vertices.positions + (size_t)split.origins[i] * 3, split.attributes, i,
                          lod->vertices.sources[split.origins[i]] | ML_NEW);
    return !scratch->failed && !lod->arena.failed;
}
