// Reads a file's header. Each step checks all that later steps, the page decoder and streaming take for granted.
#include "open.h"

#include "../hierarchy/check.h"
#include "container.h"
#include "decompress.h"

typedef struct ml_opener {
    ml_call* call;
    ml_container chunks;
    ml_arena storage;
    meshlod_file* file;
    meshlod_file_index* index;
    meshlod_page* pages;
} ml_opener;

static bool ml_refuse_chunk(ml_opener* opener, uint32_t kind, const char* fault) {
    if (ml_ok(opener->call))
        ml_check(opener->call, ml_fail(opener->call->message, MESHLOD_ERROR_FILE, "the file's %s chunk %s",
                                       ml_name_tag(ml_chunk_tag(kind)).text, fault));
    return false;
}

// An aligned copy of a chunk that is an array. NULL if the call has failed.
static void* ml_copy_chunk(ml_opener* opener, ml_arena* arena, uint32_t kind, size_t record_size, uint32_t* count) {
    ml_file_chunk chunk = opener->chunks.known[kind];
    *count = 0;
    if (!chunk.data || chunk.size % record_size || chunk.size / record_size >= UINT32_MAX) {
        ml_refuse_chunk(opener, kind, chunk.data ? "is not a whole number of records" : "is missing");
        return NULL;
    }
    void* copy = ml_push(arena, chunk.size, 1);
    if (!ml_check_memory(opener->call, copy != NULL) || !copy)
        return NULL;
    *count = (uint32_t)(chunk.size / record_size);
    return memcpy(copy, chunk.data, chunk.size);
}

#define ML_COPY_CHUNK(opener, arena, kind, type, count) ((type*)ml_copy_chunk(opener, arena, kind, sizeof(type), count))

static bool ml_read_info(ml_opener* opener) {
    ml_file_chunk chunk = opener->chunks.known[ML_CHUNK_INFO];
    ml_file_info* info = &opener->index->info;
    if (opener->chunks.known[ML_CHUNK_CHAIN].data)
        return ml_refuse_chunk(opener, ML_CHUNK_CHAIN, "says that it holds a chain: read it with meshlod_load_chain");
    if (chunk.size < sizeof(*info))
        return ml_refuse_chunk(opener, ML_CHUNK_INFO, "is missing or too short");
    memcpy(info, chunk.data, sizeof(*info));
    if (info->encoding > MESHLOD_ENCODING_PACKED_COMPRESSED || info->flags >= 2 * ML_FILE_HAS_KEYS)
        return ml_check(opener->call, ml_fail(opener->call->message, MESHLOD_ERROR_VERSION,
                                              "the file needs a release that knows encoding %u with flags %u",
                                              info->encoding, info->flags));
    if (!ml_is_page_size(info->page_size))
        return ml_refuse_chunk(opener, ML_CHUNK_INFO, "has a bad page size");
    if (info->source_count > info->vertex_count || info->unused_count > info->vertex_count ||
        (info->flags & ~(uint32_t)ML_FILE_HAS_KEYS) == ML_FILE_HAS_SOURCES)
        return ml_refuse_chunk(opener, ML_CHUNK_INFO, "has vertex counts or flags that disagree");
    if (info->flags & ML_FILE_HAS_KEYS && info->key_size - 1 >= MESHLOD_MAX_KEY_SIZE)
        return ml_refuse_chunk(opener, ML_CHUNK_INFO, "has a bad size of keys");

    meshlod_file* file = opener->file;
    file->version = opener->chunks.prefix.version;
    file->encoding = info->encoding;
    file->has_sources = info->flags & ML_FILE_HAS_SOURCES;
    file->page_size = info->page_size;
    file->outline.flags = info->hierarchy_flags;
    file->outline.max_meshlet_vertices = info->max_meshlet_vertices;
    file->outline.max_meshlet_triangles = info->max_meshlet_triangles;
    file->outline.bounds = info->bounds;
    file->outline.vertices.count = info->vertex_count;
    file->outline.vertices.source_count = info->source_count;
    file->outline.vertices.key_size = info->flags & ML_FILE_HAS_KEYS ? info->key_size : 0;
    return true;
}

static bool ml_read_callers_data(ml_opener* opener) {
    meshlod_file* file = opener->file;
    ml_file_chunk origin = opener->chunks.known[ML_CHUNK_ORIGIN], user = opener->chunks.known[ML_CHUNK_USER];
    if (origin.data && origin.size < sizeof(file->outline.origin))
        return ml_refuse_chunk(opener, ML_CHUNK_ORIGIN, "is too short");
    if (origin.data)
        memcpy(file->outline.origin, origin.data, sizeof(file->outline.origin));
    void* copy = user.size ? ml_push(&opener->storage, user.size, 1) : NULL;
    file->user_data = copy ? memcpy(copy, user.data, user.size) : NULL;
    file->user_size = user.size;
    return ml_check_memory(opener->call, !opener->storage.failed);
}

static bool ml_read_attribute_slots(ml_opener* opener) {
    uint32_t count;
    const meshlod_attribute_slot* slots =
        ML_COPY_CHUNK(opener, &opener->call->scratch, ML_CHUNK_SLOTS, meshlod_attribute_slot, &count);
    if (!slots)
        return false;
    meshlod_vertices* vertices = &opener->file->outline.vertices;
    if (count > MESHLOD_MAX_ATTRIBUTES)
        return ml_refuse_chunk(opener, ML_CHUNK_SLOTS, "has too many attributes");
    for (uint32_t i = 0; i < count; ++i) {
        if (slots[i].kind > MESHLOD_ATTRIBUTE_COLOR)
            return ml_check(opener->call,
                            ml_fail(opener->call->message, MESHLOD_ERROR_VERSION,
                                    "the file needs a release that knows attribute kind %u", slots[i].kind));
        vertices->slots[vertices->attribute_count++] = slots[i];
        vertices->attribute_floats += slots[i].components;
    }
    opener->index->format = ml_make_vertex_format(vertices, opener->file->has_sources != 0);
    opener->index->packed = ml_make_packed_format(vertices, opener->file->has_sources != 0);
    opener->file->vertex_words = ml_is_packed(opener->file->encoding) ? 0 : opener->index->format.words;
    return true;
}

static bool ml_read_grids(ml_opener* opener) {
    if (opener->file->encoding == MESHLOD_ENCODING_EXACT)
        return true;
    if (!ML_CAN_DECOMPRESS && opener->file->encoding == MESHLOD_ENCODING_COMPRESSED)
        return ml_check(opener->call, ml_fail(opener->call->message, MESHLOD_ERROR_UNSUPPORTED,
                                              "the file is compressed, and MESHLOD_NO_COMPRESSION is defined"));
    ml_vertex_format* format = &opener->index->format;
    ml_file_chunk chunk = opener->chunks.known[ML_CHUNK_GRIDS];
    if (chunk.size != format->field_count * sizeof(ml_value_grid))
        return ml_refuse_chunk(opener, ML_CHUNK_GRIDS, "is missing or does not match the attributes");
    memcpy(format->grids, chunk.data, chunk.size);
    for (uint32_t f = 0; f < format->field_count; ++f)
        if (format->grids[f].wide > 1 ||
            (ml_is_direction(format->fields[f]) && format->grids[f].half_range - 1 >= ML_MAX_HALF_RANGE))
            return ml_refuse_chunk(opener, ML_CHUNK_GRIDS, "has a bad width or range");
    opener->file->position_step = format->grids[0].step;
    return true;
}

static bool ml_is_packed_size(ml_page_counts counts) {
    return counts.packed_size % ML_PAGE_ALIGNMENT == 0 &&
           counts.packed_size / ML_PAGE_ALIGNMENT > (uint64_t)counts.meshlets + 1;
}

static bool ml_read_pages(ml_opener* opener) {
    meshlod_file* file = opener->file;
    const ml_page_counts* counts =
        ML_COPY_CHUNK(opener, &opener->call->scratch, ML_CHUNK_PAGES, ml_page_counts, &file->page_count);
    file->pages = opener->pages = ML_PUSH_ZERO(&opener->storage, meshlod_page, file->page_count);
    if (!ml_check_memory(opener->call, opener->pages != NULL))
        return false;
    uint64_t meshlets = 0, triangles = 0, vertices = 0;
    for (uint32_t p = file->page_count; p-- > 0;) {
        uint64_t size = ml_decoded_page_size(counts[p], opener->index->format.words);
        if (ml_is_packed(file->encoding) && !ml_is_packed_size(counts[p]))
            return ml_refuse_chunk(opener, ML_CHUNK_PAGES, "has a page whose size does not suit its meshlets");
        size = ml_is_packed(file->encoding) ? counts[p].packed_size : size;
        if (counts[p].meshlets == 0 || size > file->page_size)
            return ml_refuse_chunk(opener, ML_CHUNK_PAGES, "has a page that is empty or past the page size");
        meshlod_page* page = &opener->pages[p];
        page->decoded_size = (uint32_t)size;
        page->first_meshlet = (uint32_t)meshlets;
        meshlets += page->meshlet_count = counts[p].meshlets;
        triangles += page->triangle_count = counts[p].triangles;
        vertices += page->vertex_count = counts[p].vertices;
        file->sizes.decoded += size;
    }
    if ((meshlets | triangles | vertices) > UINT32_MAX)
        return ml_refuse_chunk(opener, ML_CHUNK_PAGES, "has counts that add up past 32 bits");
    file->outline.meshlet_count = (uint32_t)meshlets;
    file->outline.meshlet_triangle_count = (uint32_t)triangles;
    file->outline.meshlet_vertex_count = (uint32_t)vertices;
    const ml_file_info* info = &opener->index->info;
    if (info->vertex_count - info->unused_count > vertices ||
        (!(info->flags & ML_FILE_HAS_NUMBERING) && info->unused_count))
        return ml_refuse_chunk(opener, ML_CHUNK_INFO, "has more vertices than the pages and the lists");
    return true;
}

static bool ml_read_outline(ml_opener* opener) {
    meshlod_hierarchy* outline = &opener->file->outline;
    ml_arena* storage = &opener->storage;
    outline->levels = ML_COPY_CHUNK(opener, storage, ML_CHUNK_LEVELS, meshlod_level, &outline->level_count);
    outline->materials =
        ML_COPY_CHUNK(opener, storage, ML_CHUNK_MATERIALS, meshlod_material_range, &outline->material_count);
    outline->groups = ML_COPY_CHUNK(opener, storage, ML_CHUNK_GROUPS, meshlod_group, &outline->group_count);
    outline->nodes = ML_COPY_CHUNK(opener, storage, ML_CHUNK_NODES, meshlod_node, &outline->node_count);
    if (!ml_ok(opener->call))
        return false;
    return ml_check(opener->call, ml_check_outline(outline, opener->call->message) ? MESHLOD_ERROR_FILE : MESHLOD_OK);
}

static bool ml_read_links(ml_opener* opener) {
    uint32_t count, group_count = opener->file->outline.group_count;
    const ml_group_link* links = ML_COPY_CHUNK(opener, &opener->call->scratch, ML_CHUNK_LINKS, ml_group_link, &count);
    uint32_t* first = opener->index->first_coarser = ML_PUSH_ZERO(&opener->storage, uint32_t, (size_t)group_count + 1);
    uint32_t* coarser = opener->index->coarser = ML_PUSH(&opener->storage, uint32_t, count);
    if (!ml_check_memory(opener->call, first && coarser) || !first)
        return false;
    uint64_t before = 0;
    for (uint32_t i = 0; i < count; ++i) {
        uint64_t key = (uint64_t)links[i].finer << 32 | links[i].coarser;
        if (key <= before || links[i].finer >= links[i].coarser || links[i].coarser >= group_count)
            return ml_refuse_chunk(opener, ML_CHUNK_LINKS, "has a link out of order or out of range");
        before = key;
        coarser[i] = links[i].coarser;
        ++first[links[i].finer + 1];
    }
    for (uint32_t g = 0; g < group_count; ++g)
        first[g + 1] += first[g];
    return true;
}

// What a block decodes to, or 0 if the file has no place for it.
static uint64_t ml_decoded_block_size(const ml_opener* opener, ml_file_block block) {
    if (block.kind == ML_BLOCK_PAGE)
        return block.part < opener->file->page_count ? opener->pages[block.part].decoded_size : 0;
    ml_list_shape shape = ml_shape_of_list(block.kind, &opener->index->info, &opener->file->outline);
    return block.part < ml_list_block_count(shape) ? (uint64_t)ml_list_part_count(shape, block.part) * shape.words * 4
                                                   : 0;
}

static bool ml_place_block(ml_opener* opener, ml_file_block block) {
    meshlod_file* file = opener->file;
    uint64_t end = block.offset + block.size, header_size = opener->chunks.prefix.header_size;
    if (block.offset < header_size && end > header_size)
        return ml_refuse_chunk(opener, ML_CHUNK_BLOCKS, "has a block across the end of the header");
    if (block.kind == ML_BLOCK_UNKNOWN)
        return true;
    uint64_t decoded = ml_decoded_block_size(opener, block);
    bool is_page = block.kind == ML_BLOCK_PAGE;
    bool compressed = is_page ? ml_is_compressed(file->encoding) : ml_are_lists_compressed(file->encoding);
    bool fits = compressed ? decoded <= (uint64_t)block.size * ML_MAX_EXPANSION : decoded == block.size;
    if (is_page && decoded)
        fits &= ml_float_page_size(file, block.part) <= (uint64_t)block.size * ML_MAX_UNPACKED_EXPANSION;
    if (!decoded || !fits)
        return ml_refuse_chunk(opener, ML_CHUNK_BLOCKS, "has a block that does not match the counts");
    if (!is_page) {
        file->sizes.numbering += block.size;
        return true;
    }
    meshlod_page* page = &opener->pages[block.part];
    page->offset = block.offset;
    page->checksum = block.checksum;
    page->stored_size = block.size;
    file->header_page_count += end <= header_size;
    return true;
}

static bool ml_read_blocks(ml_opener* opener) {
    meshlod_file_index* index = opener->index;
    const ml_block_entry* entries =
        ML_COPY_CHUNK(opener, &opener->call->scratch, ML_CHUNK_BLOCKS, ml_block_entry, &index->block_count);
    index->blocks = ML_PUSH(&opener->storage, ml_file_block, index->block_count);
    if (!ml_check_memory(opener->call, index->blocks != NULL))
        return false;
    uint32_t parts[ML_BLOCK_UNKNOWN + 1] = {0};
    uint64_t offset = opener->chunks.end;
    for (uint32_t b = 0; b < index->block_count; ++b) {
        uint32_t kind = 0;
        while (kind < ML_BLOCK_UNKNOWN && entries[b].tag != ml_block_tag(kind))
            ++kind;
        ml_file_block block = {offset, entries[b].checksum, entries[b].size, kind, parts[kind]++};
        if (!ml_place_block(opener, block))
            return false;
        index->blocks[b] = block;
        offset += block.size;
    }
    bool whole = offset == opener->chunks.prefix.file_size && parts[ML_BLOCK_PAGE] == opener->file->page_count;
    for (uint32_t kind = 0; kind < ML_LIST_KINDS; ++kind)
        whole &= parts[kind] == ml_list_block_count(ml_shape_of_list(kind, &index->info, &opener->file->outline));
    return whole || ml_refuse_chunk(opener, ML_CHUNK_BLOCKS, "does not add up to the file");
}

static bool ml_match_groups_to_pages(ml_opener* opener) {
    const meshlod_file* file = opener->file;
    meshlod_file_index* index = opener->index;
    index->group_pages = ML_PUSH(&opener->storage, uint32_t, file->outline.group_count);
    index->page_groups = ML_PUSH(&opener->storage, uint32_t, file->page_count);
    if (!ml_check_memory(opener->call, !opener->storage.failed))
        return false;
    uint32_t next_page = 0;
    for (uint32_t g = file->outline.group_count; g-- > 0;) {
        const meshlod_group* group = &file->outline.groups[g];
        bool shares =
            next_page && file->pages[next_page - 1].first_meshlet < group->first_meshlet + group->meshlet_count;
        index->group_pages[g] = next_page - shares;
        for (uint32_t end = ml_group_page_end(file, g); next_page < end; ++next_page)
            index->page_groups[next_page] = g;
        if (index->first_coarser[g] == index->first_coarser[g + 1] && next_page > file->header_page_count)
            return ml_refuse_chunk(opener, ML_CHUNK_LINKS, "leaves a root group outside the header");
    }
    return true;
}

static bool ml_read_sizes(ml_opener* opener) {
    const ml_file_chunk* chunks = opener->chunks.known;
    meshlod_file_sizes* sizes = &opener->file->sizes;
    ml_stored_sizes stored = {0, 0, 0};
    if (chunks[ML_CHUNK_SIZES].size >= sizeof(stored))
        memcpy(&stored, chunks[ML_CHUNK_SIZES].data, sizeof(stored));
    sizes->total = opener->chunks.prefix.file_size;
    sizes->header = opener->chunks.prefix.header_size;
    sizes->groups = (uint64_t)chunks[ML_CHUNK_GROUPS].size + chunks[ML_CHUNK_NODES].size + chunks[ML_CHUNK_LINKS].size;
    uint64_t left = sizes->total - sizes->groups - sizes->numbering;
    if (stored.meshlets > left || stored.triangles > left - stored.meshlets ||
        stored.vertices > left - stored.meshlets - stored.triangles)
        return ml_refuse_chunk(opener, ML_CHUNK_SIZES, "adds up to more than the file");
    sizes->meshlets = stored.meshlets;
    sizes->triangles = stored.triangles;
    sizes->vertices = stored.vertices;
    sizes->other = left - stored.meshlets - stored.triangles - stored.vertices;
    return true;
}

// The writer fills every page but the first and the last, so no other page fits beside one.
static void ml_count_pool_bytes(meshlod_file* file) {
    const meshlod_hierarchy* outline = &file->outline;
    uint64_t arrays = (uint64_t)outline->node_count * sizeof(meshlod_node) +
                      (uint64_t)outline->group_count * sizeof(meshlod_group) +
                      ((uint64_t)outline->group_count + file->page_count) * sizeof(uint32_t);
    file->sizes.pinned = ml_align_size(file->header_pages_size + arrays, ML_PAGE_ALIGNMENT);
    if (!ml_is_packed(file->encoding))
        return;
    file->sizes.decoded = ML_POOL_MESH_BYTES + file->sizes.pinned;
    for (uint32_t p = file->header_page_count; p < file->page_count; ++p)
        file->sizes.decoded += p + 1 < file->page_count
                                   ? file->page_size
                                   : ml_align_size(file->pages[p].decoded_size, ml_slot_part_size(file->page_size));
}

static bool ml_decode_header_pages(ml_opener* opener, const uint8_t* data) {
    meshlod_file* file = opener->file;
    uint64_t size = 0;
    for (uint32_t p = 0; p < file->header_page_count; ++p)
        size += file->pages[p].decoded_size;
    uint8_t* decoded = size == (size_t)size ? ML_PUSH(&opener->storage, uint8_t, (size_t)size) : NULL;
    file->header_pages = decoded;
    file->header_pages_size = (size_t)size;
    ml_check_memory(opener->call, decoded != NULL);
    for (uint32_t p = 0; p < file->header_page_count && ml_ok(opener->call); ++p) {
        const meshlod_page* page = &file->pages[p];
        ml_check(opener->call, meshlod_decode_page(decoded, page->decoded_size, file, p, data + page->offset,
                                                   page->stored_size, opener->call->message));
        decoded += page->decoded_size;
    }
    return ml_ok(opener->call);
}

void ml_open_file(ml_call* call, meshlod_file* file, const void* data, size_t size) {
    ml_opener opener;
    ML_ZERO(opener);
    ML_ZERO(*file);
    if (!ml_ok(call) || !ml_check(call, ml_read_container(&opener.chunks, data, size, call->message)))
        return;
    ml_mark mark = ml_get_mark(&call->scratch);
    opener.call = call;
    opener.file = file;
    opener.storage = ml_make_arena(call->allocator);
    file->index = opener.index = ML_PUSH_ZERO(&opener.storage, meshlod_file_index, 1);
    if (opener.index && ml_read_info(&opener) && ml_read_attribute_slots(&opener) && ml_read_grids(&opener) &&
        ml_read_pages(&opener) && ml_read_outline(&opener) && ml_read_links(&opener) && ml_read_blocks(&opener) &&
        ml_match_groups_to_pages(&opener) && ml_read_sizes(&opener) && ml_read_callers_data(&opener) &&
        ml_decode_header_pages(&opener, (const uint8_t*)data))
        ml_count_pool_bytes(file);
    ml_pop(&call->scratch, mark);
    file->storage = ml_keep_arena(&opener.storage);
    if (!ml_check_memory(call, file->storage != NULL))
        meshlod_release_file(file);
}

meshlod_result meshlod_open(meshlod_file* file, const void* data, size_t size, const meshlod_host* host,
                            meshlod_message* message) {
    if (!file)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "file is NULL");
    ml_call call;
    ml_begin_call(&call, host, message);
    ml_open_file(&call, file, data, size);
    return ml_end_call(&call);
}

void meshlod_release_file(meshlod_file* file) {
    if (file) {
        ml_release_storage(file->storage);
        ML_ZERO(*file);
    }
}
