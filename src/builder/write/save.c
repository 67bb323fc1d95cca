// Writes a file. Compressed blocks are made first and then copied; the others are written in place.
#include "../../core/checksum.h"
#include "../../file/container.h"
#include "../../hierarchy/check.h"
#include "compress.h"
#include "compress_packed.h"
#include "paginate.h"
#include "precision.h"
#include "snap.h"

enum {
    ML_SAVE_BATCH = 1024
}; // blocks between two reports of progress

typedef struct ml_saved_block {
    uint32_t kind, part;
    uint64_t offset;
    ml_coded_block coded; // `data` is NULL unless it is compressed
} ml_saved_block;

typedef struct ml_saver {
    ml_call* call;
    meshlod_hierarchy hierarchy;
    meshlod_save_options options;
    ml_vertex_format format;
    ml_packed_format packed_format;
    ml_packed_meshlet* packed; // NULL for float pages
    ml_file_info info;
    ml_pagination pagination;
    uint32_t* unused; // the indices of the vertices that no meshlet uses

    ml_saved_block* blocks;
    ml_block_entry* entries;
    uint32_t block_count;
    uint32_t batch_first;
    ml_kept_bytes kept;

    uint8_t* output;
} ml_saver;

static meshlod_result ml_check_save_options(const meshlod_save_options* options, meshlod_message* message) {
    if (options->encoding > MESHLOD_ENCODING_PACKED_COMPRESSED)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "encoding %u is no meshlod_encoding", options->encoding);
    if (options->page_size && !ml_is_page_size(options->page_size))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a page_size of %u is not a multiple of 64 up to %u",
                       options->page_size, MESHLOD_MAX_PAGE_SIZE);
    if (!(options->position_step >= 0 && options->position_step <= MESHLOD_MAX_COORDINATE))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a position_step of %g is not from 0 to %g",
                       (double)options->position_step, (double)MESHLOD_MAX_COORDINATE);
    for (uint32_t i = 0; i < MESHLOD_MAX_ATTRIBUTES; ++i)
        if (options->attribute_bits[i] && (options->attribute_bits[i] < 4 || options->attribute_bits[i] > 24))
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "attribute_bits[%u] is %d, not from 4 to 24", i,
                           options->attribute_bits[i]);
    if (options->encoding == MESHLOD_ENCODING_COMPRESSED && !ml_is_index_codec_usable())
        return ml_fail(message, MESHLOD_ERROR_UNSUPPORTED,
                       "meshoptimizer's index codec is too new for the format: call meshopt_encodeIndexVersion(1)");
    if (options->user_size && !options->user_data)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "user_data is NULL, and user_size is not 0");
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_save_options", message);
}

static bool ml_begin_save(ml_saver* saver, const meshlod_hierarchy* hierarchy, const meshlod_save_options* options) {
    ml_call* call = saver->call;
    if (!ml_ok(call))
        return false;
    if (!hierarchy)
        return ml_check(call, ml_fail(call->message, MESHLOD_ERROR_ARGUMENT, "hierarchy is NULL"));
    saver->hierarchy = *hierarchy;
    if (options)
        saver->options = *options;
    if (!ml_check(call, ml_check_byte_order(call->message)) ||
        !ml_check(call, ml_check_save_options(&saver->options, call->message)) || !ml_check_ranges(hierarchy, call))
        return false;
    if (hierarchy->vertices.key_size && hierarchy->vertices.count && !hierarchy->vertices.keys)
        return ml_check(call, ML_INVALID(call->message, "the vertices' keys are NULL, and key_size is not 0"));
    saver->packed_format = ml_make_packed_format(&hierarchy->vertices, saver->options.keep_sources != 0);
    saver->format = ml_make_vertex_format(&hierarchy->vertices, saver->options.keep_sources != 0);

    ml_file_info* info = &saver->info;
    info->encoding = saver->options.encoding;
    if (saver->options.keep_sources)
        info->flags = ML_FILE_HAS_SOURCES | ML_FILE_HAS_NUMBERING;
    else if (info->encoding == MESHLOD_ENCODING_EXACT)
        info->flags = ML_FILE_HAS_NUMBERING;
    info->page_size = saver->options.page_size ? saver->options.page_size : MESHLOD_DEFAULT_PAGE_SIZE;
    info->hierarchy_flags = hierarchy->flags;
    info->max_meshlet_vertices = hierarchy->max_meshlet_vertices;
    info->max_meshlet_triangles = hierarchy->max_meshlet_triangles;
    info->vertex_count = info->flags ? hierarchy->vertices.count : hierarchy->meshlet_vertex_count;
    info->source_count = info->flags ? hierarchy->vertices.source_count : hierarchy->meshlet_vertex_count;
    info->key_size = hierarchy->vertices.key_size;
    info->flags |= info->key_size ? (uint32_t)ML_FILE_HAS_KEYS : 0;
    return true;
}

static bool ml_quantize_hierarchy(ml_saver* saver) {
    bool packed = ml_is_packed(saver->info.encoding);
    if (saver->info.encoding == MESHLOD_ENCODING_EXACT)
        return true;
    if (!ml_choose_grids(&saver->format, &saver->hierarchy, &saver->options, saver->call) ||
        !ml_snap_hierarchy(&saver->hierarchy, &saver->format, packed, packed ? 0.1f : 0.6f, saver->call))
        return false;
    if (packed)
        saver->packed =
            ml_pack_meshlets(&saver->hierarchy, &saver->format, &saver->packed_format, &saver->kept, saver->call);
    return ml_ok(saver->call);
}

static bool ml_cut_into_pages(ml_saver* saver) {
    ml_page_rules rules = {saver->info.page_size, saver->format.words, saver->packed};
    return ml_paginate(&saver->pagination, &saver->hierarchy, &rules, saver->call);
}

static bool ml_find_unused_vertices(ml_saver* saver) {
    const meshlod_hierarchy* hierarchy = &saver->hierarchy;
    ml_arena* scratch = &saver->call->scratch;
    if (!(saver->info.flags & ML_FILE_HAS_NUMBERING))
        return true;
    uint8_t* used = ML_PUSH_ZERO(scratch, uint8_t, hierarchy->vertices.count);
    if (!used)
        return false;
    for (uint32_t i = 0; i < hierarchy->meshlet_vertex_count; ++i)
        used[hierarchy->meshlet_vertices[i]] = 1;
    for (uint32_t v = 0; v < hierarchy->vertices.count; ++v)
        saver->info.unused_count += !used[v];
    saver->unused = ML_PUSH(scratch, uint32_t, saver->info.unused_count);
    for (uint32_t v = 0, count = 0; saver->unused && count < saver->info.unused_count; ++v)
        if (!used[v])
            saver->unused[count++] = v;
    return saver->unused != NULL;
}

static ml_stored_sizes ml_measure_page(const ml_saver* saver, const meshlod_page* page) {
    ml_stored_sizes sizes = {page->meshlet_count * sizeof(meshlod_page_meshlet),
                             page->triangle_count * sizeof(uint32_t),
                             page->vertex_count * sizeof(uint32_t) * saver->format.words};
    if (!saver->packed)
        return sizes;
    sizes.triangles = sizes.vertices = 0;
    for (uint32_t m = page->first_meshlet; m < page->first_meshlet + page->meshlet_count; ++m) {
        sizes.triangles += saver->packed[m].triangle_bytes;
        sizes.vertices +=
            saver->packed[m].word_count * 4 - sizeof(meshlod_page_meshlet) - saver->packed[m].triangle_bytes;
    }
    return sizes;
}

// The pages, coarsest first, then the lists, with the sizes that they decode to.
static bool ml_list_blocks(ml_saver* saver) {
    ml_list_shape shapes[ML_LIST_KINDS];
    saver->block_count = saver->pagination.page_count;
    for (uint32_t kind = 0; kind < ML_LIST_KINDS; ++kind) {
        shapes[kind] = ml_shape_of_list(kind, &saver->info, &saver->hierarchy);
        saver->block_count += ml_list_block_count(shapes[kind]);
    }
    ml_saved_block* block = saver->blocks = ML_PUSH_ZERO(&saver->call->scratch, ml_saved_block, saver->block_count);
    saver->entries = ML_PUSH_ZERO(&saver->call->scratch, ml_block_entry, saver->block_count);
    if (!block || !saver->entries)
        return false;
    for (uint32_t p = 0; p < saver->pagination.page_count; ++p, ++block) {
        const meshlod_page* page = &saver->pagination.pages[p];
        block->kind = ML_BLOCK_PAGE;
        block->part = p;
        block->coded.size = page->decoded_size;
        block->coded.parts = ml_measure_page(saver, page);
    }
    for (uint32_t kind = 0; kind < ML_LIST_KINDS; ++kind) {
        for (uint32_t part = 0; part < ml_list_block_count(shapes[kind]); ++part, ++block) {
            block->kind = kind;
            block->part = part;
            block->coded.size = ml_list_part_count(shapes[kind], part) * shapes[kind].words * 4;
        }
    }
    return true;
}

static void ml_write_list(uint32_t* words, const ml_saver* saver, const ml_saved_block* block) {
    const meshlod_hierarchy* hierarchy = &saver->hierarchy;
    size_t first = (size_t)block->part * ML_LIST_BLOCK_ELEMENTS;
    if (block->kind == ML_LIST_UNUSED) {
        for (const uint32_t* end = words + block->coded.size / 4; words < end;)
            words = ml_write_vertex(words, &hierarchy->vertices, saver->unused[first++]);
    } else {
        const uint32_t* list =
            block->kind == ML_LIST_INDICES ? hierarchy->meshlet_vertices : hierarchy->vertices.sources;
        memcpy(words, list + first, block->coded.size);
    }
}

static void ml_compress_block(void* data, uint32_t index, ml_arena* scratch) {
    ml_saver* saver = (ml_saver*)data;
    ml_saved_block* block = &saver->blocks[saver->batch_first + index];
    uint32_t* words = ML_PUSH(scratch, uint32_t, block->coded.size / 4);
    if (!words || (block->kind != ML_BLOCK_PAGE && !ml_are_lists_compressed(saver->info.encoding)))
        return;
    ml_coded_block coded;
    if (saver->packed) {
        ml_write_packed_page(words, saver->packed, &saver->pagination.pages[block->part]);
        coded = ml_compress_packed_page(words, block->coded.size, &saver->packed_format, saver->format.words, scratch);
    } else if (block->kind == ML_BLOCK_PAGE) {
        const meshlod_page* page = &saver->pagination.pages[block->part];
        coded = ml_compress_page(ml_write_page(words, &saver->hierarchy, page, saver->format.words), &saver->format,
                                 scratch);
    } else {
        ml_list_shape shape = ml_shape_of_list(block->kind, &saver->info, &saver->hierarchy);
        ml_write_list(words, saver, block);
        coded = ml_compress_list(words, ml_list_part_count(shape, block->part), shape.words, scratch);
    }
    if (!coded.data)
        return;
    block->coded = coded;
    block->coded.data = (uint8_t*)ml_keep_bytes(&saver->kept, coded.data, coded.size, scratch);
}

static void ml_place_saved_block(void* data, uint32_t index, ml_arena* scratch) {
    const ml_saver* saver = (const ml_saver*)data;
    const ml_saved_block* block = &saver->blocks[saver->batch_first + index];
    uint8_t* stored = saver->output + block->offset;
    // After a compressed block, the next may not start on a word.
    void* place = block->offset % 4 && !block->coded.data ? ml_push(scratch, block->coded.size, 1) : stored;
    if (!place)
        return;
    if (block->coded.data)
        memcpy(place, block->coded.data, block->coded.size);
    else if (block->kind == ML_BLOCK_PAGE && saver->packed)
        ml_write_packed_page((uint32_t*)place, saver->packed, &saver->pagination.pages[block->part]);
    else if (block->kind == ML_BLOCK_PAGE)
        ml_write_page((uint32_t*)place, &saver->hierarchy, &saver->pagination.pages[block->part], saver->format.words);
    else
        ml_write_list((uint32_t*)place, saver, block);
    if (place != stored)
        memcpy(stored, place, block->coded.size);
    ml_block_entry entry = {ml_block_tag(block->kind), block->coded.size, ml_checksum(place, block->coded.size)};
    saver->entries[saver->batch_first + index] = entry;
}

static bool ml_for_each_block(ml_saver* saver, ml_task* task, float progress_from, float progress_to) {
    for (uint32_t first = 0; first < saver->block_count; first += ML_SAVE_BATCH) {
        saver->batch_first = first;
        ml_progress(saver->call,
                    progress_from + (progress_to - progress_from) * (float)first / (float)saver->block_count);
        ml_parallel(saver->call, task, saver, ml_min(saver->block_count - first, ML_SAVE_BATCH));
    }
    return ml_ok(saver->call);
}

static bool ml_compress_blocks(ml_saver* saver) {
    return !ml_is_compressed(saver->info.encoding) || ml_for_each_block(saver, ml_compress_block, 0.6f, 0.95f);
}

static bool ml_write_file(ml_saver* saver, meshlod_bytes* bytes, ml_arena* storage) {
    const meshlod_hierarchy* h = &saver->hierarchy;
    const ml_pagination* pagination = &saver->pagination;
    ml_page_counts* counts = ML_PUSH_ZERO(&saver->call->scratch, ml_page_counts, pagination->page_count);
    if (!counts)
        return false;
    ml_stored_sizes sizes = {0, 0, 0};
    for (uint32_t p = 0; p < pagination->page_count; ++p) {
        counts[p].meshlets = pagination->pages[p].meshlet_count;
        counts[p].triangles = pagination->pages[p].triangle_count;
        counts[p].vertices = pagination->pages[p].vertex_count;
        counts[p].packed_size = saver->packed ? pagination->pages[p].decoded_size : 0;
        sizes.meshlets += saver->blocks[p].coded.parts.meshlets;
        sizes.triangles += saver->blocks[p].coded.parts.triangles;
        sizes.vertices += saver->blocks[p].coded.parts.vertices;
    }
    saver->info.bounds = h->bounds;
    bool quantized = saver->info.encoding != MESHLOD_ENCODING_EXACT;
    bool has_origin = h->origin[0] != 0 || h->origin[1] != 0 || h->origin[2] != 0;
    const ml_file_chunk chunks[ML_CHUNK_KINDS] = {
        {&saver->info, sizeof(saver->info)},
        {h->vertices.slots, h->vertices.attribute_count * sizeof(meshlod_attribute_slot)},
        {h->levels, h->level_count * sizeof(meshlod_level)},
        {h->materials, h->material_count * sizeof(meshlod_material_range)},
        {h->groups, h->group_count * sizeof(meshlod_group)},
        {h->nodes, h->node_count * sizeof(meshlod_node)},
        {pagination->links, pagination->link_count * sizeof(ml_group_link)},
        {counts, pagination->page_count * sizeof(ml_page_counts)},
        {saver->entries, saver->block_count * sizeof(ml_block_entry)},
        {saver->format.grids, quantized ? saver->format.field_count * sizeof(ml_value_grid) : 0},
        {&sizes, sizeof(sizes)},
        {h->origin, has_origin ? sizeof(h->origin) : 0},
        {saver->options.user_data, saver->options.user_size}};

    uint64_t size = ml_container_size(chunks), header_size = size;
    for (uint32_t b = 0; b < saver->block_count; ++b) {
        saver->blocks[b].offset = size;
        size += saver->blocks[b].coded.size;
        header_size = b < pagination->header_page_count ? size : header_size;
    }
    bytes->size = (size_t)size;
    bytes->data = saver->output = size == bytes->size ? ML_PUSH(storage, uint8_t, bytes->size) : NULL;
    if (!ml_check_memory(saver->call, bytes->data != NULL) ||
        !ml_for_each_block(saver, ml_place_saved_block, quantized ? 0.95f : 0, 1))
        return false;
    ml_write_container(bytes->data, chunks, header_size, size);
    return true;
}

meshlod_result meshlod_save(meshlod_bytes* bytes, const meshlod_hierarchy* hierarchy,
                            const meshlod_save_options* options, const meshlod_host* host, meshlod_message* message) {
    if (!bytes)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "bytes is NULL");
    ML_ZERO(*bytes);
    ml_call call;
    ml_begin_call(&call, host, message);
    ml_arena storage = ml_make_arena(call.allocator);
    ml_saver saver;
    ML_ZERO(saver);
    saver.call = &call;
    saver.kept.arena = ml_make_arena(call.allocator);
    if (ml_begin_save(&saver, hierarchy, options) && ml_quantize_hierarchy(&saver) && ml_cut_into_pages(&saver) &&
        ml_find_unused_vertices(&saver) && ml_list_blocks(&saver) && ml_compress_blocks(&saver) &&
        ml_write_file(&saver, bytes, &storage))
        ml_progress(&call, 1);
    ml_release_arena(&saver.kept.arena);
    bytes->storage = ml_keep_arena(&storage);
    if (!ml_check_memory(&call, bytes->storage != NULL))
        meshlod_release_bytes(bytes);
    return ml_end_call(&call);
}

void meshlod_release_bytes(meshlod_bytes* bytes) {
    if (bytes) {
        ml_release_storage(bytes->storage);
        ML_ZERO(*bytes);
    }
}
