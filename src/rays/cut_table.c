// A cut's words in the planner's table, as shaders/meshlod_rays.h lays them out, and the two things that are read from
// them: its geometry, and the meshlet of a hit.
#include "../api/geometry.h"
#include "planner.h"

// Visits the meshlets of a cut. Start it zeroed.
typedef struct ml_cut_walk {
    uint32_t next_rank;
    uint32_t group, left; // the group at hand, and how many of its meshlets are still to test
    uint32_t meshlet;
} ml_cut_walk;

static bool ml_next_cut_meshlet(ml_cut_walk* walk, const ml_ray_mesh* mesh, const ml_shared_cut* cut, bool by_level) {
    while (walk->left > 0 || walk->next_rank < cut->group_count) {
        if (walk->left == 0) {
            walk->group = (uint32_t)mesh->ranks[walk->next_rank++];
            walk->left = mesh->hierarchy->groups[walk->group].meshlet_count;
            continue;
        }
        walk->meshlet = mesh->hierarchy->groups[walk->group].first_meshlet + --walk->left;
        if (!ml_cut_needs_group(mesh, cut, mesh->meshlets[walk->meshlet].source_group, by_level))
            return true;
    }
    return false;
}

static uint32_t ml_get_meshlet_handle(const ml_ray_mesh* mesh, const ml_cut_walk* walk) {
    if (!mesh->stream)
        return walk->meshlet;
    const meshlod_page* pages = mesh->stream->file->pages;
    uint32_t group_count = mesh->hierarchy->group_count, page = mesh->stream->table[walk->group] - group_count;
    while (walk->meshlet < pages[page].first_meshlet)
        ++page;
    return meshlod_page_meshlet_address(mesh->stream->table[group_count + page],
                                        walk->meshlet - pages[page].first_meshlet);
}

static void ml_count_meshlet(ml_cut_counts* counts, const ml_ray_meshlet* meshlet) {
    counts->meshlets += 1;
    counts->vertices += meshlet->vertex_count;
    counts->triangles += meshlet->triangle_count;
}

ml_cut_counts ml_count_cut(ml_ray_mesh* mesh, const ml_shared_cut* cut, bool by_level) {
    memset(mesh->range_counts, 0, mesh->hierarchy->material_count * sizeof(*mesh->range_counts));
    ml_cut_counts counts = {0, 0, 0};
    for (ml_cut_walk walk = {0, 0, 0, 0}; ml_next_cut_meshlet(&walk, mesh, cut, by_level);) {
        const ml_ray_meshlet* meshlet = &mesh->meshlets[walk.meshlet];
        ml_count_meshlet(&counts, meshlet);
        ml_count_meshlet(&mesh->range_counts[meshlet->range], meshlet);
    }
    return counts;
}

uint64_t ml_cut_table_words(const ml_ray_mesh* mesh, ml_cut_counts counts) {
    return MESHLOD_RAY_HEADER_WORDS_ + (uint64_t)mesh->hierarchy->material_count * MESHLOD_RAY_RANGE_WORDS_ +
           ((uint64_t)counts.meshlets + 1) * MESHLOD_RAY_ENTRY_WORDS_ +
           ml_divide_up(counts.triangles, MESHLOD_RAY_BLOCK_TRIANGLES_);
}

// Also turns each material's counts into the place where its meshlets start.
static void ml_write_ranges(meshlod_ray_range* ranges, ml_ray_mesh* mesh) {
    ml_cut_counts start = {0, 0, 0};
    for (uint32_t i = 0; i < mesh->hierarchy->material_count; ++i) {
        ml_cut_counts own = mesh->range_counts[i];
        meshlod_ray_range range = {mesh->hierarchy->materials[i].material, start.triangles, own.triangles, 0};
        ranges[i] = range;
        mesh->range_counts[i] = start;
        start.meshlets += own.meshlets;
        start.vertices += own.vertices;
        start.triangles += own.triangles;
    }
}

static void ml_write_entry(uint32_t* entries, uint32_t handle, ml_cut_counts place) {
    uint32_t* entry = entries + (size_t)place.meshlets * MESHLOD_RAY_ENTRY_WORDS_;
    entry[0] = handle;
    entry[1] = place.triangles;
    entry[2] = place.vertices;
}

static void ml_write_entries(ml_ray_planner* planner, ml_ray_mesh* mesh, const ml_shared_cut* cut,
                             meshlod_ray_header header) {
    for (ml_cut_walk walk = {0, 0, 0, 0}; ml_next_cut_meshlet(&walk, mesh, cut, planner->by_level);) {
        const ml_ray_meshlet* meshlet = &mesh->meshlets[walk.meshlet];
        ml_cut_counts* place = &mesh->range_counts[meshlet->range];
        ml_write_entry(planner->table + header.entries, ml_get_meshlet_handle(mesh, &walk), *place);
        uint32_t end = ml_divide_up(place->triangles + meshlet->triangle_count, MESHLOD_RAY_BLOCK_TRIANGLES_);
        for (uint32_t block = ml_divide_up(place->triangles, MESHLOD_RAY_BLOCK_TRIANGLES_); block < end; ++block)
            planner->table[header.blocks + block] = place->meshlets;
        ml_count_meshlet(place, meshlet);
    }
}

meshlod_ray_build ml_write_cut_table(ml_ray_planner* planner, ml_ray_mesh* mesh, const ml_shared_cut* cut,
                                     ml_cut_counts counts) {
    uint32_t *words = planner->table + cut->table.first, range_count = mesh->hierarchy->material_count;
    uint32_t entries = cut->table.first + MESHLOD_RAY_HEADER_WORDS_ + range_count * MESHLOD_RAY_RANGE_WORDS_;
    meshlod_ray_header header = {mesh->number, counts.meshlets, entries,
                                 entries + (counts.meshlets + 1) * MESHLOD_RAY_ENTRY_WORDS_};
    meshlod_ray_range* ranges = (meshlod_ray_range*)(void*)(words + MESHLOD_RAY_HEADER_WORDS_);
    memcpy(words, &header, sizeof(header));
    ml_write_ranges(ranges, mesh);
    ml_write_entries(planner, mesh, cut, header);
    ml_write_entry(planner->table + entries, MESHLOD_NONE, counts);

    meshlod_dispatch dispatch = meshlod_get_dispatch(counts.meshlets, 1);
    meshlod_ray_build build = {cut->number,
                               mesh->number,
                               counts.meshlets,
                               counts.vertices,
                               counts.triangles,
                               cut->error,
                               cut->geometric_error,
                               range_count,
                               ranges,
                               {words, (uint64_t)cut->table.first * 4, ml_cut_table_words(mesh, counts) * 4, 0},
                               {cut->table.first, dispatch.x, dispatch.y, 0, 0, 0, 0, 0},
                               {0}};
    return build;
}

static meshlod_ray_header ml_read_ray_header(const meshlod_ray_planner* planner, uint32_t address) {
    meshlod_ray_header header;
    memcpy(&header, planner->table + address, sizeof(header));
    return header;
}

static void ml_write_meshlet_geometry(float* positions, uint32_t* indices, meshlod_geometry geometry,
                                      uint32_t first_triangle, uint32_t first_vertex) {
    for (uint32_t v = 0; v < geometry.vertex_count; ++v) {
        meshlod_float3 position = meshlod_get_position(geometry, v);
        memcpy(positions + 3 * ((size_t)first_vertex + v), &position, sizeof(position));
    }
    for (uint32_t t = 0; t < geometry.triangle_count; ++t) {
        meshlod_corners corners = meshlod_get_corners(geometry, t);
        uint32_t triangle[3] = {first_vertex + corners.x, first_vertex + corners.y, first_vertex + corners.z};
        memcpy(indices + 3 * ((size_t)first_triangle + t), triangle, sizeof(triangle));
    }
}

meshlod_result meshlod_write_ray_geometry(float* positions, size_t vertex_capacity, uint32_t* indices,
                                          size_t triangle_capacity, const meshlod_ray_planner* planner,
                                          const meshlod_ray_build* build, const uint32_t* pool,
                                          meshlod_message* message) {
    ml_clear_message(message);
    const ml_ray_mesh* mesh = build ? ml_find_ray_mesh((const ml_ray_planner*)(const void*)planner, build->mesh) : NULL;
    if (!positions || !indices || !mesh)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a pointer is NULL, or the build's mesh has been removed");
    if (mesh->stream && !pool)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "mesh %u is streamed, and the pool is NULL", build->mesh);
    if (vertex_capacity < build->vertex_count || triangle_capacity < build->triangle_count)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY,
                       "the build has %u vertices and %u triangles, and there is room for %.0f and %.0f",
                       build->vertex_count, build->triangle_count, (double)vertex_capacity, (double)triangle_capacity);
    meshlod_ray_header header = ml_read_ray_header(planner, build->pass.table);
    const uint32_t* entry = planner->table + header.entries;
    for (uint32_t i = 0; i < header.meshlet_count; ++i, entry += MESHLOD_RAY_ENTRY_WORDS_) {
        meshlod_geometry geometry = mesh->stream ? meshlod_get_page_geometry(pool, entry[0])
                                                 : meshlod_get_hierarchy_geometry(mesh->hierarchy, entry[0]);
        ml_write_meshlet_geometry(positions, indices, geometry, entry[1], entry[2]);
    }
    return MESHLOD_OK;
}

meshlod_hit meshlod_find_hit(const meshlod_ray_planner* planner, meshlod_traced traced, uint32_t geometry_index,
                             uint32_t primitive_index) {
    meshlod_ray_header header = ml_read_ray_header(planner, traced.table);
    const uint32_t* range =
        planner->table + traced.table + MESHLOD_RAY_HEADER_WORDS_ + (size_t)geometry_index * MESHLOD_RAY_RANGE_WORDS_;
    uint32_t triangle = range[1] + primitive_index;
    size_t first = planner->table[header.blocks + triangle / MESHLOD_RAY_BLOCK_TRIANGLES_];
    const uint32_t* entry = planner->table + header.entries + first * MESHLOD_RAY_ENTRY_WORDS_;
    while (entry[MESHLOD_RAY_ENTRY_WORDS_ + 1] <= triangle)
        entry += MESHLOD_RAY_ENTRY_WORDS_;
    meshlod_hit hit = {entry[0], triangle - entry[1], range[0], 0};
    return hit;
}
