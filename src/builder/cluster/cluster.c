#include "cluster.h"

#include "../../core/meshopt.h"
#include "../geometry/bounds.h"
#include "../geometry/id_map.h"
#include "correspondence.h"

// One meshlet over its patch's vertices.
typedef struct ml_local_meshlet {
    uint32_t vertices[MESHLOD_MAX_MESHLET_VERTICES + 1];
    uint32_t triangles[MESHLOD_MAX_MESHLET_TRIANGLES];
    uint32_t vertex_count, triangle_count;
} ml_local_meshlet;

// `numbers` holds MESHLOD_NONE for every vertex, before and after.
static void ml_index_meshlet(ml_local_meshlet* local, uint32_t* numbers, const ml_patch* patch,
                             const uint32_t* triangles, uint32_t count) {
    uint32_t vertex_count = 0;
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t packed = 0;
        for (uint32_t k = 0; k < 3; ++k) {
            uint32_t v = patch->indices[triangles[i] * 3 + k], number = ml_min(numbers[v], vertex_count);
            numbers[v] = number;
            local->vertices[number] = v;
            vertex_count += number == vertex_count;
            packed |= number << (k * 8);
        }
        local->triangles[i] = packed;
    }
    for (uint32_t v = 0; v < vertex_count; ++v)
        numbers[local->vertices[v]] = MESHLOD_NONE;
    local->vertex_count = vertex_count;
    local->triangle_count = count;
}

// Reorders `triangles`, of which `local` was made.
static void ml_optimize_order(uint32_t* triangles, const ml_local_meshlet* local) {
    unsigned vertices[MESHLOD_MAX_MESHLET_VERTICES];
    unsigned char bytes[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint32_t before[MESHLOD_MAX_MESHLET_TRIANGLES], count = local->triangle_count;
    for (uint32_t v = 0; v < local->vertex_count; ++v)
        vertices[v] = v;
    for (uint32_t c = 0; c < count * 3; ++c)
        bytes[c] = (unsigned char)(local->triangles[c / 3] >> (c % 3 * 8));
    meshopt_optimizeMeshlet(vertices, bytes, count, local->vertex_count);

    // It does not say where each triangle went, and may have turned it, so find each by its least rotation.
    uint32_t keys[MESHLOD_MAX_MESHLET_TRIANGLES];
    uint16_t heads[256] = {0}, links[MESHLOD_MAX_MESHLET_TRIANGLES];
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t a = local->triangles[i] & 0xff, b = local->triangles[i] >> 8 & 0xff, c = local->triangles[i] >> 16;
        before[i] = triangles[i];
        keys[i] = ml_min(a | b << 8 | c << 16, ml_min(b | c << 8 | a << 16, c | a << 8 | b << 16));
        links[i] = heads[(a + b + c) & 0xff];
        heads[(a + b + c) & 0xff] = (uint16_t)(i + 1);
    }
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t a = vertices[bytes[(size_t)i * 3]], b = vertices[bytes[i * 3 + 1]], c = vertices[bytes[i * 3 + 2]];
        uint32_t key = ml_min(a | b << 8 | c << 16, ml_min(b | c << 8 | a << 16, c | a << 8 | b << 16));
        uint16_t* link = &heads[(a + b + c) & 0xff];
        while (keys[*link - 1] != key)
            link = &links[*link - 1];
        triangles[i] = before[*link - 1];
        *link = links[*link - 1];
    }
}

// Its vertices and triangles go to `room`.
static void ml_make_cluster(ml_cluster* cluster, void* room, const ml_local_meshlet* local, const ml_patch* patch,
                            const ml_cluster_vertex* vertices, const ml_cluster_options* rules) {
    uint32_t count = local->vertex_count;
    ML_ZERO(*cluster);
    cluster->vertices = (ml_cluster_vertex*)room;
    cluster->triangles = (uint32_t*)(void*)(cluster->vertices + count);
    memcpy(cluster->triangles, local->triangles, local->triangle_count * sizeof(uint32_t));
    ml_vec positions[MESHLOD_MAX_MESHLET_VERTICES];
    for (uint32_t v = 0; v < count; ++v) {
        cluster->vertices[v] = vertices[local->vertices[v]];
        positions[v] = patch->positions[patch->vertex_points[local->vertices[v]]];
    }

    meshlod_meshlet* meshlet = &cluster->meshlet;
    meshlet->vertex_count = count;
    meshlet->triangle_count = local->triangle_count;
    meshlet->group = meshlet->source_group = MESHLOD_NONE;
    meshlet->bounds = ml_bound_points(positions, count);
    meshlet->bounds.radius = ml_round_up((double)meshlet->bounds.radius + (double)rules->padding);
    meshlet->cone =
        rules->has_cones ? ml_bound_normals(positions, cluster->triangles, local->triangle_count) : ML_CONE_NEVER_CULLS;
    cluster->finer_bounds = meshlet->bounds;
}

// A new point takes the number of the first new vertex that stands at it.
static void ml_number_vertices(ml_cluster_vertex* vertices, uint32_t* point_ids, ml_batch* batch, const ml_patch* patch,
                               const ml_layout* layout) {
    memcpy(point_ids, patch->point_ids, patch->point_count * sizeof(uint32_t));
    for (uint32_t v = patch->vertex_count, number = batch->new_vertex_count; v-- > 0;) {
        vertices[v].id = patch->vertex_ids[v];
        if (vertices[v].id & ML_NEW) {
            ml_made_vertex* made = ml_made_vertex_at(batch->made, --number, layout);
            made->position = patch->positions[patch->vertex_points[v]];
            made->source = vertices[v].id & ~ML_NEW;
            ml_copy_floats(ml_made_floats(made), 0, patch->attributes, v, layout->floats);
            vertices[v].id = number | ML_NEW;
        }
        if (point_ids[patch->vertex_points[v]] & ML_NEW)
            point_ids[patch->vertex_points[v]] = vertices[v].id;
    }
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        vertices[v].point_id = point_ids[patch->vertex_points[v]];
}

// All of a batch's clusters are one allocation, since many threads that each grow their heap by a page at a time wait
// for one another in the kernel.
static size_t ml_size_clusters(uint32_t* numbers, const ml_patch* patch, const ml_clustering* clustering) {
    size_t size = clustering->count * sizeof(ml_cluster);
    for (uint32_t m = 0; m < clustering->count; ++m) {
        ml_local_meshlet local;
        ml_index_meshlet(&local, numbers, patch, clustering->triangles + clustering->offsets[m],
                         clustering->offsets[m + 1] - clustering->offsets[m]);
        size += local.vertex_count * sizeof(ml_cluster_vertex) + local.triangle_count * sizeof(uint32_t);
    }
    return size;
}

bool ml_make_batch(ml_batch* batch, uint8_t* slots, const ml_patch* patch, const ml_clustering* clustering,
                   const ml_cluster_options* rules, ml_arena* arena) {
    ML_ZERO(*batch);
    for (uint32_t v = 0; v < patch->vertex_count; ++v)
        batch->new_vertex_count += patch->vertex_ids[v] / ML_NEW;
    ml_cluster_vertex* vertices = ML_PUSH(arena, ml_cluster_vertex, patch->vertex_count);
    uint32_t* point_ids = ML_PUSH(arena, uint32_t, patch->point_count);
    uint32_t* numbers = ML_PUSH_ONES(arena, uint32_t, patch->vertex_count);
    if (arena->failed)
        return false;
    batch->size = ml_size_clusters(numbers, patch, clustering);
    batch->made_size = batch->new_vertex_count * ml_made_vertex_size(rules->layout);
    batch->clusters = (ml_cluster*)rules->allocator.allocate(rules->allocator.user, batch->size);
    if (batch->clusters && batch->made_size)
        batch->made = (char*)rules->allocator.allocate(rules->allocator.user, batch->made_size);
    if (!batch->clusters || (batch->made_size && !batch->made))
        return ml_fail_arena(arena);
    ml_number_vertices(vertices, point_ids, batch, patch, rules->layout);

    void* room = batch->clusters + clustering->count;
    for (uint32_t m = 0; m < clustering->count; ++m) {
        uint32_t* triangles = clustering->triangles + clustering->offsets[m];
        uint32_t count = clustering->offsets[m + 1] - clustering->offsets[m];
        ml_local_meshlet local;
        ml_index_meshlet(&local, numbers, patch, triangles, count);
        if (rules->meshlets.optimize_order) {
            ml_optimize_order(triangles, &local);
            ml_index_meshlet(&local, numbers, patch, triangles, count);
        }
        for (uint32_t i = 0; slots && i < count; ++i)
            slots[triangles[i]] = (uint8_t)i;
        ml_cluster* cluster = &batch->clusters[batch->cluster_count++];
        ml_make_cluster(cluster, room, &local, patch, vertices, rules);
        cluster->meshlet.material_level = patch->materials[triangles[0]];
        room = cluster->triangles + count;
    }
    return true;
}

void ml_release_made_vertices(ml_batch* batch, ml_allocator allocator) {
    if (batch->made)
        allocator.release(allocator.user, batch->made, batch->made_size);
    batch->made = NULL;
}

void ml_release_batch(ml_batch* batch, ml_allocator allocator) {
    ml_release_made_vertices(batch, allocator);
    for (uint32_t d = 0; d < batch->cluster_count; ++d)
        ml_release_correspondence(&batch->clusters[d], allocator);
    if (batch->clusters)
        allocator.release(allocator.user, batch->clusters, batch->size);
    ML_ZERO(*batch);
}

bool ml_gather_clusters(ml_patch* patch, uint32_t** uses, ml_cluster* const* clusters, uint32_t count,
                        const ml_vertex_pool* pool, ml_arena* arena) {
    const ml_layout* layout = &pool->source->layout;
    uint32_t triangle_total = 0, vertex_total = 0;
    for (uint32_t d = 0; d < count; ++d) {
        triangle_total += clusters[d]->meshlet.triangle_count;
        vertex_total += clusters[d]->meshlet.vertex_count;
    }
    ml_make_patch(patch, triangle_total, vertex_total, layout, arena);
    *uses = ML_PUSH_ZERO(arena, uint32_t, vertex_total);
    ml_mark mark = ml_get_mark(arena);
    ml_map vertices = ml_make_map(arena, vertex_total), points = ml_make_map(arena, vertex_total);
    if (arena->failed)
        return false;

    for (uint32_t d = 0; d < count; ++d) {
        const ml_cluster* cluster = clusters[d];
        uint32_t numbers[MESHLOD_MAX_MESHLET_VERTICES];
        for (uint32_t i = 0; i < cluster->meshlet.vertex_count; ++i) {
            const ml_cluster_vertex* vertex = &cluster->vertices[i];
            uint32_t v = numbers[i] = ml_map_add(&vertices, vertex->id), p = ml_map_add(&points, vertex->point_id);
            patch->vertex_ids[v] = vertex->id;
            patch->vertex_points[v] = p;
            patch->point_ids[p] = vertex->point_id;
            ++(*uses)[p];
        }
        for (uint32_t i = 0; i < cluster->meshlet.triangle_count; ++i) {
            uint32_t t = patch->triangle_count++;
            patch->materials[t] = (uint16_t)cluster->meshlet.material_level;
            for (uint32_t k = 0; k < 3; ++k) {
                patch->indices[t * 3 + k] = numbers[ml_cluster_corner(cluster, i, k)];
                patch->corners[t * 3 + k] = patch->vertex_points[patch->indices[t * 3 + k]];
            }
        }
    }
    for (uint32_t p = 0; p < points.count; ++p)
        patch->positions[p] = ml_pool_position(pool, patch->point_ids[p]);
    for (uint32_t v = 0; layout->floats && v < vertices.count; ++v)
        ml_read_pool_attributes(patch->attributes + (size_t)v * layout->floats, pool, patch->vertex_ids[v]);
    patch->vertex_count = vertices.count;
    patch->point_count = points.count;
    ml_pop(arena, mark);
    return true;
}
