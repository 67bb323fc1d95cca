// Decodes all blocks of a file into one hierarchy. A page has its own copy of each vertex of each meshlet, so the
// copies must become vertices again: by the file's lists if it has them, and otherwise by welding.
#include "../hierarchy/check.h"
#include "../hierarchy/hierarchy.h"
#include "merge.h"
#include "page.h"
#include "page_parts.h"

enum {
    ML_LOAD_BATCH = 1024
}; // blocks between two reports of progress

typedef struct ml_loader {
    ml_call* call;
    const uint8_t* data;
    meshlod_file file;
    ml_arena storage;
    meshlod_hierarchy* hierarchy;

    uint32_t* first_triangles; // for each page
    uint32_t* first_copies;
    uint32_t* unused; // the list of that name, decoded

    // Where the copies go. With a numbering, only a vertex's first copy is written, so that no two tasks write one.
    meshlod_vertices target;
    uint8_t* first_copy_bits; // NULL with no numbering

    uint32_t attribute_handles[MESHLOD_MAX_ATTRIBUTES], key_handle;

    bool pages_pass;
    uint32_t batch_first;
} ml_loader;

static void ml_store_vertex(const meshlod_vertices* vertices, size_t index, const uint32_t* words) {
    memcpy(vertices->positions + index * 3, words, 3 * sizeof(float));
    if (vertices->attribute_floats)
        memcpy(vertices->attributes + index * vertices->attribute_floats, words + 3,
               vertices->attribute_floats * sizeof(float));
    if (vertices->key_size)
        memcpy(vertices->keys + index * ml_key_words(vertices), words + 3 + vertices->attribute_floats,
               ml_key_words(vertices) * sizeof(uint32_t));
}

// The vertex that a page's copy is written to, or MESHLOD_NONE if an earlier copy is.
static uint32_t ml_copy_target(const ml_loader* loader, uint32_t copy) {
    if (!loader->first_copy_bits)
        return copy;
    return loader->first_copy_bits[copy / 8] >> copy % 8 & 1 ? loader->hierarchy->meshlet_vertices[copy] : MESHLOD_NONE;
}

static void ml_unpack_vertex(uint32_t* words, const ml_loader* loader, meshlod_geometry geometry, uint32_t index) {
    const meshlod_vertices* vertices = &loader->target;
    meshlod_float3 position = meshlod_get_position(geometry, index);
    memcpy(words, &position, sizeof(position));
    for (uint32_t a = 0; a < vertices->attribute_count; ++a) {
        meshlod_float4 value = meshlod_get_attribute(geometry, index, loader->attribute_handles[a]);
        memcpy(words + 3 + vertices->slots[a].offset, &value, vertices->slots[a].components * sizeof(float));
    }
    for (uint32_t word = 0; word < ml_key_words(vertices); ++word)
        words[3 + vertices->attribute_floats + word] = meshlod_get_key(geometry, index, loader->key_handle, word);
}

static void ml_spread_packed_meshlet(const ml_loader* loader, const meshlod_meshlet* meshlet,
                                     meshlod_geometry geometry) {
    for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
        meshlod_corners corners = meshlod_get_corners(geometry, t);
        loader->hierarchy->meshlet_triangles[meshlet->first_triangle + t] =
            corners.x | corners.y << 8 | corners.z << 16;
    }
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
        uint32_t words[ML_MAX_VERTEX_WORDS], target = ml_copy_target(loader, meshlet->first_vertex + v);
        if (target == MESHLOD_NONE)
            continue;
        ml_unpack_vertex(words, loader, geometry, v);
        ml_store_vertex(&loader->target, target, words);
    }
}

static void ml_spread_float_meshlet(const ml_loader* loader, const meshlod_meshlet* meshlet,
                                    meshlod_page_meshlet* record) {
    memcpy(loader->hierarchy->meshlet_triangles + meshlet->first_triangle, ml_record_triangles(record),
           meshlet->triangle_count * sizeof(uint32_t));
    const uint32_t* words = (const uint32_t*)(const void*)record + record->meshlet.first_vertex;
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v, words += record->vertex_words) {
        uint32_t target = ml_copy_target(loader, meshlet->first_vertex + v);
        if (target != MESHLOD_NONE)
            ml_store_vertex(&loader->target, target, words);
    }
}

static void ml_spread_page(const ml_loader* loader, uint32_t page, uint32_t* words) {
    const meshlod_page* entry = &loader->file.pages[page];
    meshlod_page_meshlet* records = ml_split_page(words, entry->meshlet_count, 0).records;
    uint32_t triangle = loader->first_triangles[page], copy = loader->first_copies[page];
    for (uint32_t i = 0; i < entry->meshlet_count; ++i) {
        meshlod_meshlet* meshlet = &loader->hierarchy->meshlets[entry->first_meshlet + i];
        *meshlet = records[i].meshlet;
        meshlet->first_triangle = triangle;
        meshlet->first_vertex = copy;
        triangle += meshlet->triangle_count;
        copy += meshlet->vertex_count;
        if (ml_is_packed(loader->file.encoding))
            ml_spread_packed_meshlet(loader, meshlet,
                                     meshlod_get_page_geometry(words, meshlod_page_meshlet_address(0, i)));
        else
            ml_spread_float_meshlet(loader, meshlet, &records[i]);
    }
}

static uint32_t* ml_list_target(const ml_loader* loader, ml_file_block block) {
    if (block.kind == ML_BLOCK_UNKNOWN)
        return NULL;
    uint32_t* lists[ML_LIST_KINDS] = {loader->hierarchy->meshlet_vertices, loader->hierarchy->vertices.sources,
                                      loader->unused};
    ml_list_shape shape = ml_shape_of_list(block.kind, &loader->file.index->info, &loader->file.outline);
    return lists[block.kind] + (size_t)block.part * ML_LIST_BLOCK_ELEMENTS * shape.words;
}

static meshlod_result ml_load_block(const void* data, uint32_t index, ml_arena* scratch, meshlod_message* message) {
    const ml_loader* loader = (const ml_loader*)data;
    const meshlod_file* file = &loader->file;
    ml_file_block block = file->index->blocks[loader->batch_first + index];
    const uint8_t* stored = loader->data + block.offset;
    if (loader->pages_pass != (block.kind == ML_BLOCK_PAGE))
        return MESHLOD_OK;
    if (!loader->pages_pass)
        return ml_decode_list(ml_list_target(loader, block), file, block, stored, message);
    uint32_t size = file->pages[block.part].decoded_size;
    uint32_t* words = ML_PUSH(scratch, uint32_t, size / 4);
    meshlod_result result =
        words ? meshlod_decode_page(words, size, file, block.part, stored, block.size, message) : MESHLOD_OK;
    if (words && result == MESHLOD_OK)
        ml_spread_page(loader, block.part, words);
    return result;
}

static bool ml_load_blocks(ml_loader* loader, bool pages, float progress_from, float progress_to) {
    uint32_t count = loader->file.index->block_count;
    loader->pages_pass = pages;
    for (uint32_t first = 0, size; first < count; first += size) {
        size = ml_min(count - first, ML_LOAD_BATCH);
        loader->batch_first = first;
        ml_progress(loader->call, progress_from + (progress_to - progress_from) * (float)first / (float)count);
        ml_check_each(loader->call, ml_load_block, loader, size, 4);
    }
    return ml_ok(loader->call);
}

static void* ml_push_copy(ml_arena* arena, const void* array, size_t count, size_t size) {
    void* copy = ml_push(arena, count, size);
    return copy ? memcpy(copy, array, count * size) : NULL;
}

static bool ml_allocate_hierarchy(ml_loader* loader) {
    const meshlod_file* file = &loader->file;
    const ml_file_info* info = &file->index->info;
    ml_arena *storage = &loader->storage, *scratch = &loader->call->scratch;
    meshlod_hierarchy* h = loader->hierarchy;
    *h = file->outline;
    h->groups = (meshlod_group*)ml_push_copy(storage, h->groups, h->group_count, sizeof(meshlod_group));
    h->nodes = (meshlod_node*)ml_push_copy(storage, h->nodes, h->node_count, sizeof(meshlod_node));
    h->levels = (meshlod_level*)ml_push_copy(storage, h->levels, h->level_count, sizeof(meshlod_level));
    h->meshlets = ML_PUSH(storage, meshlod_meshlet, h->meshlet_count);
    h->meshlet_vertices = ML_PUSH(storage, uint32_t, h->meshlet_vertex_count);
    h->meshlet_triangles = ML_PUSH(storage, uint32_t, h->meshlet_triangle_count);
    h->vertices.sources = ML_PUSH(storage, uint32_t, info->vertex_count - info->source_count);

    bool numbered = (info->flags & ML_FILE_HAS_NUMBERING) != 0;
    meshlod_vertices* target = &loader->target;
    *target = h->vertices;
    target->count = numbered ? info->vertex_count : h->meshlet_vertex_count;
    target->positions = (float*)ml_push(numbered ? storage : scratch, target->count, 3 * sizeof(float));
    target->attributes =
        (float*)ml_push(numbered ? storage : scratch, target->count, target->attribute_floats * sizeof(float));
    if (target->key_size)
        target->keys =
            (uint32_t*)ml_push(numbered ? storage : scratch, target->count, ml_key_words(target) * sizeof(uint32_t));
    for (uint32_t a = 0; a < target->attribute_count; ++a)
        loader->attribute_handles[a] = meshlod_get_attribute_handle(target, a);
    loader->key_handle = meshlod_find_keys(target);
    loader->first_copy_bits = numbered ? ML_PUSH_ZERO(scratch, uint8_t, h->meshlet_vertex_count / 8 + 1) : NULL;
    loader->unused = (uint32_t*)ml_push(scratch, info->unused_count, ml_plain_vertex_words(target) * sizeof(float));
    loader->first_triangles = ML_PUSH(scratch, uint32_t, file->page_count);
    loader->first_copies = ML_PUSH(scratch, uint32_t, file->page_count);
    if (!ml_check_memory(loader->call, !storage->failed))
        return false;
    for (uint32_t p = file->page_count, triangle = 0, copy = 0; p-- > 0;) {
        loader->first_triangles[p] = triangle;
        loader->first_copies[p] = copy;
        triangle += file->pages[p].triangle_count;
        copy += file->pages[p].vertex_count;
    }
    return true;
}

// Marks the first copy of each vertex, and fills the vertices that have none.
static bool ml_apply_numbering(ml_loader* loader) {
    const meshlod_hierarchy* hierarchy = loader->hierarchy;
    const meshlod_vertices* target = &loader->target;
    if (!loader->first_copy_bits)
        return true;
    uint8_t* seen = ML_PUSH_ZERO(&loader->call->scratch, uint8_t, target->count / 8 + 1);
    if (!seen)
        return false;
    uint32_t used = 0;
    for (uint32_t c = 0; c < hierarchy->meshlet_vertex_count; ++c) {
        uint32_t v = hierarchy->meshlet_vertices[c], first = (~(uint32_t)seen[v / 8] >> v % 8) & 1;
        seen[v / 8] |= (uint8_t)(1u << v % 8);
        loader->first_copy_bits[c / 8] |= (uint8_t)(first << c % 8);
        used += first;
    }
    if (target->count - used != loader->file.index->info.unused_count)
        return ml_check(loader->call, ml_fail(loader->call->message, MESHLOD_ERROR_FILE,
                                              "the file holds %u unused vertices, and its meshlets leave %u unused",
                                              loader->file.index->info.unused_count, target->count - used));
    const uint32_t* unused = loader->unused;
    for (uint32_t v = 0; v < target->count; ++v) {
        if (!(seen[v / 8] >> v % 8 & 1)) {
            ml_store_vertex(target, v, unused);
            unused += ml_plain_vertex_words(target);
        }
    }
    return true;
}

static bool ml_finish_vertices(ml_loader* loader) {
    meshlod_hierarchy* hierarchy = loader->hierarchy;
    hierarchy->vertices = loader->target;
    return loader->first_copy_bits ||
           ml_merge_copies(&hierarchy->vertices, hierarchy->meshlet_vertices, &loader->storage, loader->call);
}

static bool ml_finish_materials(ml_loader* loader) {
    meshlod_hierarchy* hierarchy = loader->hierarchy;
    const meshlod_hierarchy* outline = &loader->file.outline;
    ml_index_materials(hierarchy, &loader->storage, &loader->call->scratch);
    if (!ml_check_memory(loader->call, !loader->storage.failed))
        return false;
    if (hierarchy->material_count != outline->material_count ||
        memcmp(hierarchy->materials, outline->materials, outline->material_count * sizeof(*outline->materials)) != 0)
        ml_check(loader->call, ml_fail(loader->call->message, MESHLOD_ERROR_FILE,
                                       "the file's MATL chunk does not match its meshlets"));
    return ml_ok(loader->call);
}

static bool ml_check_file_size(ml_loader* loader, size_t size) {
    uint64_t expected = loader->file.sizes.total;
    if (ml_ok(loader->call) && size != expected)
        ml_check(loader->call,
                 ml_fail(loader->call->message, MESHLOD_ERROR_FILE, "the file %s: %.0f bytes of %.0f",
                         size < expected ? "is cut short" : "has bytes past its end", (double)size, (double)expected));
    return ml_ok(loader->call);
}

meshlod_result meshlod_load(meshlod_hierarchy* hierarchy, const void* data, size_t size, const meshlod_host* host,
                            meshlod_message* message) {
    if (!hierarchy)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "hierarchy is NULL");
    ml_call call;
    ml_begin_call(&call, host, message);
    ml_loader loader;
    ML_ZERO(loader);
    loader.call = &call;
    loader.data = (const uint8_t*)data;
    loader.storage = ml_make_arena(call.allocator);
    loader.hierarchy = hierarchy;

    ml_open_file(&call, &loader.file, data, size);
    if (ml_check_file_size(&loader, size) && ml_allocate_hierarchy(&loader) &&
        ml_load_blocks(&loader, false, 0, 0.1f) && ml_apply_numbering(&loader) &&
        ml_load_blocks(&loader, true, 0.1f, 0.8f) && ml_finish_vertices(&loader) && ml_finish_materials(&loader))
        ml_progress(&call, 1);

    meshlod_release_file(&loader.file);
    hierarchy->storage = ml_keep_arena(&loader.storage);
    if (!ml_check_memory(&call, hierarchy->storage != NULL))
        meshlod_release_hierarchy(hierarchy);
    return ml_end_call(&call);
}
