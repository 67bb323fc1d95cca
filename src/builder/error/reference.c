#include "reference.h"

#include "../geometry/id_map.h"

// A row of entries for each finer cluster that the correspondences name, and an entry for each of its triangles.
typedef struct ml_table_entry {
    uint32_t owner; // MESHLOD_NONE if no correspondence has any of it
    uint32_t share; // later, its number in the reference
} ml_table_entry;

typedef struct ml_triangle_table {
    ml_map rows;
    const ml_cluster** clusters;
    uint32_t* starts;
    ml_table_entry* entries;
    uint32_t entry_count, vertex_count, fragment_count;
} ml_triangle_table;

static void ml_begin_reference(ml_reference* reference, const ml_reference_input* input) {
    ML_ZERO(*reference);
    reference->uv_densities = input->scales->uv_densities;
    reference->unit = input->space->unit;
    reference->extent = 1;
}

// `indices` names three rows of `attributes` for each triangle.
static bool ml_make_reference_textures(ml_reference* reference, const uint32_t* indices, const float* attributes,
                                       const ml_layout* layout, ml_arena* arena) {
    reference->textures = ML_PUSH(arena, ml_textured_surface, layout->count);
    for (uint32_t set = 0; set < layout->count && !arena->failed; ++set) {
        if (layout->slots[set].kind != MESHLOD_ATTRIBUTE_UV || layout->weights[set] == 0)
            continue;
        ml_textured_surface surface = {&reference->surface,
                                       reference->materials,
                                       indices,
                                       attributes + layout->slots[set].offset,
                                       layout->floats,
                                       reference->uv_densities + set,
                                       layout->count,
                                       reference->unit,
                                       NULL,
                                       0};
        ml_make_uv_facet_cache(&surface, arena);
        reference->textures[set] = surface;
    }
    return !arena->failed;
}

static bool ml_make_reference_surface(ml_reference* reference, const ml_vec* points, uint32_t point_count,
                                      const uint32_t* corners, uint32_t count, const uint32_t* twins, ml_arena* arena) {
    if (ml_make_bvh(&reference->surface, points, point_count, corners, count, twins, arena) && reference->piece_widths)
        reference->surface.twins = ml_cut_at_materials(reference->surface.twins, reference->materials, count, arena);
    reference->surface.materials = reference->materials;
    return !arena->failed;
}

bool ml_refer_to_patch(ml_reference* reference, const ml_reference_input* from, ml_arena* arena) {
    const ml_triangle_bvh* input = from->surface;
    ml_cluster* const* clusters = from->clusters;
    ml_begin_reference(reference, from);
    reference->materials = from->patch->materials;
    reference->piece_widths = ml_patch_piece_widths(from->patch, from->pool, from->scales, from->space, arena);
    ml_make_reference_surface(reference, input->points, input->point_count, input->corners, input->triangle_count,
                              input->twins, arena);
    ml_make_reference_textures(reference, from->patch->indices, from->patch->attributes, &from->pool->source->layout,
                               arena);
    reference->is_whole = (uint8_t*)ml_push_filled(arena, input->triangle_count, 1, 1);
    reference->owners = ML_PUSH(arena, uint32_t, input->triangle_count);
    reference->refs = clusters ? ML_PUSH(arena, ml_triangle_ref, input->triangle_count) : NULL;
    if (arena->failed)
        return false;
    for (uint32_t t = 0; t < input->triangle_count; ++t)
        reference->owners[t] = t;
    for (uint32_t d = 0, t = 0; d < from->cluster_count; ++d) {
        reference->error = ml_maxf(reference->error, clusters[d]->geometric_error);
        reference->total_error = ml_maxf(reference->total_error, clusters[d]->error);
        for (uint32_t i = 0; i < clusters[d]->meshlet.triangle_count; ++i) {
            ml_triangle_ref ref = {clusters[d]->index, (uint8_t)i, 0, false};
            reference->refs[t++] = ref;
        }
    }
    return true;
}

static void ml_open_row(ml_triangle_table* table, const ml_cluster* cluster) {
    uint32_t count = table->rows.count;
    if (ml_map_add(&table->rows, cluster->index) == count) {
        table->clusters[count] = cluster;
        table->starts[count] = table->entry_count;
        table->entry_count += cluster->meshlet.triangle_count;
        table->vertex_count += cluster->meshlet.vertex_count;
    }
}

static bool ml_make_triangle_table(ml_triangle_table* table, ml_cluster* const* clusters, uint32_t cluster_count,
                                   ml_cluster* const* all_clusters, ml_arena* arena) {
    uint32_t most_rows = cluster_count;
    ML_ZERO(*table);
    for (uint32_t d = 0; d < cluster_count; ++d) {
        const ml_correspondence* correspondence = clusters[d]->correspondence;
        for (uint32_t i = 0; correspondence && i < correspondence->ref_count; ++i)
            most_rows += i == 0 || correspondence->refs[i].cluster != correspondence->refs[i - 1].cluster;
        table->fragment_count += correspondence ? correspondence->fragment_count : 0;
    }
    most_rows += table->fragment_count;
    table->rows = ml_make_map(arena, most_rows);
    table->clusters = ML_PUSH(arena, const ml_cluster*, most_rows);
    table->starts = ML_PUSH(arena, uint32_t, most_rows);
    for (uint32_t d = 0; d < cluster_count && !arena->failed; ++d) {
        const ml_correspondence* correspondence = clusters[d]->correspondence;
        if (!correspondence) {
            ml_open_row(table, clusters[d]);
            continue;
        }
        for (uint32_t i = 0; i < correspondence->ref_count; ++i)
            if (i == 0 || correspondence->refs[i].cluster != correspondence->refs[i - 1].cluster)
                ml_open_row(table, all_clusters[correspondence->refs[i].cluster]);
        for (uint32_t i = 0; i < correspondence->fragment_count; ++i)
            ml_open_row(table, all_clusters[correspondence->fragments[i].ref.cluster]);
    }
    table->entries = ML_PUSH_ONES(arena, ml_table_entry, table->entry_count);
    return !arena->failed;
}

static inline ml_table_entry* ml_table_row(const ml_triangle_table* table, uint32_t cluster) {
    return table->entries + table->starts[ml_map_find(&table->rows, cluster)];
}

static inline void ml_enter_share(ml_table_entry* entry, uint32_t owner, uint32_t share) {
    uint32_t before = entry->owner == MESHLOD_NONE ? 0 : entry->share;
    entry->share = before + ml_min(share, ML_WHOLE_SHARE - before);
    entry->owner = before && !share ? entry->owner : owner;
}

// `first` is the cluster's first triangle in the patch.
static void ml_enter_correspondence(const ml_triangle_table* table, const ml_cluster* cluster, const ml_patch* patch,
                                    uint32_t first) {
    const ml_correspondence* correspondence = cluster->correspondence;
    ml_table_entry* row = NULL;
    if (!correspondence) {
        row = ml_table_row(table, cluster->index);
        for (uint32_t i = 0; i < cluster->meshlet.triangle_count; ++i)
            ml_enter_share(&row[i], first + i, ml_patch_has_area(patch, first + i) ? ML_WHOLE_SHARE : 0);
        return;
    }
    for (uint32_t i = 0; i < correspondence->ref_count; ++i) {
        ml_triangle_ref ref = correspondence->refs[i];
        if (i == 0 || ref.cluster != correspondence->refs[i - 1].cluster)
            row = ml_table_row(table, ref.cluster);
        ml_enter_share(&row[ref.triangle], first + ref.owner, ref.is_support ? 0 : ML_WHOLE_SHARE);
    }
    for (const ml_fragment* fragment = correspondence->fragments;
         fragment < correspondence->fragments + correspondence->fragment_count; ++fragment)
        ml_enter_share(ml_table_row(table, fragment->ref.cluster) + fragment->ref.triangle, first + fragment->ref.owner,
                       fragment->share);
}

// The materials, piece widths and attributes of the triangles that have been read.
static bool ml_read_appearance(ml_reference* reference, uint32_t count, const ml_triangle_table* table,
                               const ml_reference_input* input, ml_arena* arena) {
    uint32_t floats = input->scales->uv_densities ? input->pool->source->layout.floats : 0;
    uint16_t* materials = ML_PUSH(arena, uint16_t, count);
    float* widths = input->scales->piece_widths ? ML_PUSH(arena, float, count) : NULL;
    uint32_t* indices = floats ? ML_PUSH(arena, uint32_t, (size_t)count * 3) : NULL;
    float* attributes = ML_PUSH(arena, float, (size_t)table->vertex_count* floats);
    for (uint32_t row = 0, t = 0, first = 0; row < table->rows.count && !arena->failed; ++row) {
        const ml_cluster* cluster = table->clusters[row];
        float of_vertex[MESHLOD_MAX_MESHLET_VERTICES];
        for (uint32_t v = 0; v < cluster->meshlet.vertex_count && (floats || widths); ++v) {
            uint32_t id = cluster->vertices[v].id;
            if (floats)
                ml_read_pool_attributes(attributes + (size_t)(first + v) * floats, input->pool, id);
            of_vertex[v] =
                widths ? input->scales->piece_widths[ml_pool_source(input->pool, id)] * input->space->scale : 0;
        }
        for (; t < count && reference->refs[t].cluster == cluster->index; ++t) {
            materials[t] = (uint16_t)cluster->meshlet.material_level;
            for (uint32_t k = 0; k < 3 && (floats || widths); ++k) {
                uint32_t v = ml_cluster_corner(cluster, reference->refs[t].triangle, k);
                if (indices)
                    indices[t * 3 + k] = first + v;
                if (widths)
                    widths[t] = ml_minf(of_vertex[v], k ? widths[t] : ML_WIDEST_PIECE);
            }
        }
        first += cluster->meshlet.vertex_count;
    }
    reference->materials = materials;
    reference->piece_widths = widths;
    return !arena->failed &&
           ml_make_reference_textures(reference, indices, attributes, &input->pool->source->layout, arena);
}

static bool ml_read_triangle_table(ml_reference* reference, const ml_triangle_table* table,
                                   const ml_reference_input* input, ml_arena* arena) {
    ml_vec* points = ML_PUSH(arena, ml_vec, table->vertex_count);
    uint32_t* corners = ML_PUSH(arena, uint32_t, (size_t)table->entry_count * 3);
    reference->is_whole = ML_PUSH(arena, uint8_t, table->entry_count);
    reference->owners = ML_PUSH(arena, uint32_t, table->entry_count);
    reference->refs = ML_PUSH(arena, ml_triangle_ref, table->entry_count);
    ml_mark mark = ml_get_mark(arena);
    ml_map point_numbers = ml_make_map(arena, table->vertex_count);
    uint32_t* point_ids = ML_PUSH(arena, uint32_t, table->vertex_count);
    if (arena->failed)
        return false;

    uint32_t count = 0;
    for (uint32_t row = 0; row < table->rows.count; ++row) {
        const ml_cluster* cluster = table->clusters[row];
        ml_table_entry* entries = table->entries + table->starts[row];
        uint32_t numbers[MESHLOD_MAX_MESHLET_VERTICES];
        for (uint32_t v = 0; v < cluster->meshlet.vertex_count; ++v) {
            numbers[v] = ml_map_add(&point_numbers, cluster->vertices[v].point_id);
            point_ids[numbers[v]] = cluster->vertices[v].point_id;
        }
        for (uint32_t i = 0; i < cluster->meshlet.triangle_count; ++i) {
            if (entries[i].owner == MESHLOD_NONE)
                continue;
            for (uint32_t k = 0; k < 3; ++k)
                corners[count * 3 + k] = numbers[ml_cluster_corner(cluster, i, k)];
            ml_shrink_line(corners + (size_t)count * 3);
            ml_triangle_ref ref = {cluster->index, (uint8_t)i, 0, false};
            reference->refs[count] = ref;
            reference->owners[count] = entries[i].owner;
            reference->is_whole[count] = entries[i].share == ML_WHOLE_SHARE;
            entries[i].share = count++;
        }
        reference->error = ml_maxf(reference->error, cluster->geometric_error);
        reference->total_error = ml_maxf(reference->total_error, cluster->error);
    }
    for (uint32_t p = 0; p < point_numbers.count; ++p)
        points[p] = ml_to_local(input->space, ml_pool_position(input->pool, point_ids[p]));
    for (uint32_t t = 0; t < count; ++t)
        for (uint32_t k = 0; k < 3 && !reference->is_whole[t]; ++k)
            reference->extent = ml_maxf(reference->extent, ml_length(points[corners[t * 3 + k]]));
    ml_pop(arena, mark);
    reference->surface.triangle_count = count;
    return ml_read_appearance(reference, count, table, input, arena) &&
           ml_make_reference_surface(reference, points, point_numbers.count, corners, count, NULL, arena);
}

static void ml_take_fragment(ml_reference* reference, const ml_triangle_table* table, const ml_fragment* fragment,
                             uint32_t first, const ml_space* space) {
    uint32_t triangle = ml_table_row(table, fragment->ref.cluster)[fragment->ref.triangle].share;
    if (reference->is_whole[triangle])
        return;
    ml_vec corners[4];
    for (uint32_t k = 0; k < 4; ++k)
        corners[k] = ml_add_scaled(ml_bvh_corner(&reference->surface, triangle, 0), fragment->corners[k], space->scale);
    ml_reference_fragment* taken = &reference->fragments[reference->fragment_count++];
    ml_set_polygon(&taken->polygon, corners[0], corners[1], corners[2], corners[3],
                   ml_equal(corners[2], corners[3]) ? 3 : 4);
    taken->triangle = triangle;
    taken->owner = first + fragment->ref.owner;
    taken->share = fragment->share;
}

// Triangles of no area are no surface: the result need not come near them.
static bool ml_refer_to_source(ml_reference* reference, const ml_reference_input* from, ml_arena* arena) {
    const ml_triangle_bvh* input = from->surface;
    uint32_t* corners = ML_PUSH(arena, uint32_t, (size_t)input->triangle_count * 3);
    if (!ml_refer_to_patch(reference, from, arena))
        return false;
    memcpy(corners, input->corners, (size_t)input->triangle_count * 3 * sizeof(uint32_t));
    reference->surface.corners = corners;
    for (uint32_t t = 0; t < input->triangle_count; ++t) {
        reference->is_whole[t] = ml_patch_has_area(from->patch, t);
        ml_shrink_line(corners + (size_t)t * 3);
    }
    return true;
}

bool ml_gather_reference(ml_reference* reference, const ml_reference_input* input, ml_arena* arena) {
    ml_cluster* const* clusters = input->clusters;
    uint32_t cluster_count = input->cluster_count;
    uint32_t with_correspondence = 0;
    for (uint32_t d = 0; d < cluster_count; ++d)
        with_correspondence += clusters[d]->correspondence != NULL;
    if (with_correspondence == 0)
        return ml_refer_to_source(reference, input, arena);

    ml_begin_reference(reference, input);
    ml_triangle_table table;
    if (!ml_make_triangle_table(&table, clusters, cluster_count, input->all_clusters, arena))
        return false;
    for (uint32_t d = 0, first = 0; d < cluster_count; first += clusters[d++]->meshlet.triangle_count)
        ml_enter_correspondence(&table, clusters[d], input->patch, first);
    reference->fragments = ML_PUSH(arena, ml_reference_fragment, table.fragment_count);
    if (!ml_read_triangle_table(reference, &table, input, arena))
        return false;
    for (uint32_t d = 0, first = 0; d < cluster_count; first += clusters[d++]->meshlet.triangle_count) {
        const ml_correspondence* correspondence = clusters[d]->correspondence;
        for (uint32_t i = 0; correspondence && i < correspondence->fragment_count; ++i)
            ml_take_fragment(reference, &table, &correspondence->fragments[i], first, input->space);
        reference->least_error = ml_maxf(reference->least_error, correspondence ? correspondence->least_error : 0);
    }
    return true;
}
