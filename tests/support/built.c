#include "built.h"

#include "hosts.h"
#include "surface.h"
#include "test.h"

int begin_preset(const meshlod_build_options* options) {
    if (options->preset > MESHLOD_PRESET_FAST)
        return 0;
    describe_case("%s preset", options->preset == MESHLOD_PRESET_FAST ? "fast" : "default");
    return 1;
}

meshlod_hierarchy build_valid(const meshlod_mesh* mesh, const meshlod_build_options* options) {
    meshlod_hierarchy hierarchy;
    CHECK_OK(meshlod_build(&hierarchy, mesh, options, NULL, &test_message));
    CHECK_OK(meshlod_validate(&hierarchy, NULL, &test_message));
    return hierarchy;
}

meshlod_hierarchy build_test_mesh(test_mesh* mesh, const meshlod_build_options* options) {
    meshlod_mesh description = describe_mesh(mesh);
    return build_valid(&description, options);
}

uint32_t root_triangles(const meshlod_hierarchy* hierarchy) {
    return hierarchy->level_count ? hierarchy->levels[hierarchy->level_count - 1].triangle_count : 0;
}

// FNV-1a.
static uint64_t hash_array(uint64_t hash, const void* array, size_t count, size_t size) {
    hash += count;
    for (size_t i = 0; i < count * size; ++i)
        hash = (hash ^ ((const uint8_t*)array)[i]) * 0x100000001b3u;
    return hash;
}

uint64_t hash_hierarchy(const meshlod_hierarchy* h) {
    const meshlod_vertices* v = &h->vertices;
    uint64_t hash = hash_array(h->flags, &h->bounds, 1, sizeof(h->bounds));
    hash = hash_array(hash, h->meshlets, h->meshlet_count, sizeof(*h->meshlets));
    hash = hash_array(hash, h->groups, h->group_count, sizeof(*h->groups));
    hash = hash_array(hash, h->nodes, h->node_count, sizeof(*h->nodes));
    hash = hash_array(hash, h->meshlet_vertices, h->meshlet_vertex_count, sizeof(uint32_t));
    hash = hash_array(hash, h->meshlet_triangles, h->meshlet_triangle_count, sizeof(uint32_t));
    hash = hash_array(hash, h->levels, h->level_count, sizeof(*h->levels));
    hash = hash_array(hash, h->materials, h->material_count, sizeof(*h->materials));
    hash = hash_array(hash, h->material_meshlets, h->meshlet_count, sizeof(uint32_t));
    hash = hash_array(hash, v->positions, v->count, 3 * sizeof(float));
    hash = hash_array(hash, v->attributes, v->count, v->attribute_floats * sizeof(float));
    return hash_array(hash, v->sources, v->count - v->source_count, sizeof(uint32_t));
}

plain_cut cut_within(const meshlod_hierarchy* hierarchy, uint32_t triangles) {
    uint32_t* meshlets = allocate_zeroed(hierarchy->meshlet_count, sizeof(uint32_t));
    uint32_t budget = triangles > root_triangles(hierarchy) ? triangles : root_triangles(hierarchy);
    meshlod_cut chosen;
    CHECK_OK(meshlod_cut_by_triangles(&chosen, meshlets, hierarchy->meshlet_count, hierarchy, budget, &test_message));
    plain_cut cut = {allocate_zeroed(chosen.triangle_count, 3 * sizeof(uint32_t)),
                     allocate_zeroed(chosen.triangle_count, sizeof(uint32_t)), chosen.triangle_count, chosen.error,
                     chosen.geometric_error};
    CHECK_OK(meshlod_write_indices(cut.indices, cut.materials, cut.triangle_count, hierarchy, meshlets,
                                   chosen.meshlet_count, &test_message));
    free(meshlets);
    return cut;
}

void free_cut(plain_cut* cut) {
    free(cut->indices);
    free(cut->materials);
    memset(cut, 0, sizeof(*cut));
}

int next_cut(plain_cut* cut, const meshlod_hierarchy* hierarchy) {
    bool more = !cut->indices || cut->triangle_count > root_triangles(hierarchy);
    uint32_t budget = cut->indices ? (uint32_t)(cut->triangle_count * 0.6) : UINT32_MAX;
    free_cut(cut);
    if (more)
        *cut = cut_within(hierarchy, budget);
    return more;
}

meshlod_cut random_cut(uint32_t* meshlets, const meshlod_hierarchy* hierarchy, rng* random, uint32_t odds) {
    const meshlod_group* groups = hierarchy->groups;
    bool* needed = allocate_zeroed(hierarchy->group_count, sizeof(bool));
    meshlod_cut cut = {0};
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        const meshlod_meshlet* first = hierarchy->meshlets + groups[g].first_meshlet;
        const meshlod_meshlet* end = first + groups[g].meshlet_count;
        needed[g] = groups[g].error == MESHLOD_ROOT_ERROR || random_below(random, odds) == 0;
        for (const meshlod_meshlet* m = first; m < end; ++m)
            needed[g] = needed[g] || (m->source_group != MESHLOD_NONE && needed[m->source_group]);
        for (const meshlod_meshlet* m = first; m < end && needed[g]; ++m) {
            if (m->source_group != MESHLOD_NONE && needed[m->source_group])
                continue;
            meshlets[cut.meshlet_count++] = (uint32_t)(m - hierarchy->meshlets);
            cut.triangle_count += m->triangle_count;
            if (m->source_group != MESHLOD_NONE)
                cut.geometric_error = fmaxf(cut.geometric_error, groups[m->source_group].geometric_error);
        }
    }
    free(needed);
    return cut;
}

void check_closed(const meshlod_hierarchy* hierarchy) {
    FOR_EACH_CUT (cut, hierarchy) {
        size_t open = count_open_edges(hierarchy->vertices.positions, cut.indices, cut.triangle_count);
        CHECK_THAT(open == 0, "the cut of %u triangles has %zu open edges", cut.triangle_count, open);
    }
}

float distance_to_source(const plain_cut* cut, const void* positions, uint32_t vertex_count,
                         const meshlod_mesh* source) {
    meshlod_mesh mesh = {.positions = positions,
                         .vertex_count = vertex_count,
                         .indices = cut->indices,
                         .triangle_count = cut->triangle_count};
    meshlod_distance distance;
    CHECK_OK(meshlod_measure(&distance, &mesh, source, NULL, &test_message));
    return fmaxf(distance.source_to_cut, distance.cut_to_source);
}
