// Many meshes in one buffer: their records, then what each keeps resident, then the residency manager's slots.
#include "../api/pool.h"

#include "pinned_heap.h"
#include "residency.h"

enum {
    ML_DEFAULT_POOL_BUDGET = 256 << 20,
    ML_DEFAULT_PINNED_SIZE = 32 << 20,
    ML_DEFAULT_POOL_COUNT = 16384, // of meshes and of requests
    ML_MAX_POOL_COUNT = 1 << 22,
    ML_NEW_MESH_UPLOADS = 5
};

typedef struct ml_pool_entry {
    meshlod_pool_mesh record;
    meshlod_stream* stream; // NULL if the number is not in use
    ml_word_range range;    // the header's pages, the nodes, the groups and the table
    ml_link queued;         // among the free, new, removed or retiring entries
    uint64_t retired_at;
} ml_pool_entry;

typedef struct ml_mesh_pool {
    meshlod_pool pool; // first, so that a pointer to it is one to this
    meshlod_storage* storage;
    meshlod_pool_options options;
    meshlod_residency* residency;
    ml_pinned_heap heap;
    uint32_t request_entries;

    ml_pool_entry* entries;
    ml_link free_entries, new_entries, removed_entries, retiring_entries;

    meshlod_upload* uploads;
    size_t upload_capacity, uploads_needed;
} ml_mesh_pool;

static uint64_t ml_first_slot_byte(const meshlod_pool_options* options) {
    return (uint64_t)options->max_meshes * ML_POOL_MESH_BYTES + ml_align_size(options->pinned_size, ML_PAGE_ALIGNMENT);
}

static meshlod_result ml_fill_pool_options(meshlod_pool_options* options, meshlod_message* message) {
    const uint64_t most_bytes = (uint64_t)UINT32_MAX * 4;
    options->budget = options->budget ? options->budget : (uint64_t)ML_DEFAULT_POOL_BUDGET;
    options->pinned_size = options->pinned_size ? options->pinned_size : (uint64_t)ML_DEFAULT_PINNED_SIZE;
    options->max_meshes = options->max_meshes ? options->max_meshes : (uint32_t)ML_DEFAULT_POOL_COUNT;
    options->max_requests = options->max_requests ? options->max_requests : (uint32_t)ML_DEFAULT_POOL_COUNT;
    if (options->max_meshes > ML_MAX_POOL_COUNT || options->max_requests > ML_MAX_POOL_COUNT)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "max_meshes of %u or max_requests of %u is past 2^22",
                       options->max_meshes, options->max_requests);
    if (options->budget > most_bytes || options->pinned_size > most_bytes ||
        ml_first_slot_byte(options) + options->budget > most_bytes)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "a budget of %.0f bytes and a pinned_size of %.0f pass 2^32 words",
                       (double)options->budget, (double)options->pinned_size);
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_pool_options", message);
}

static ml_mesh_pool* ml_allocate_pool(const meshlod_pool_options* options, meshlod_residency* residency) {
    ml_arena arena = ml_make_arena(residency->allocator);
    ml_mesh_pool* state = ML_PUSH_ZERO(&arena, ml_mesh_pool, 1);
    ml_pool_entry* entries = ML_PUSH_ZERO(&arena, ml_pool_entry, options->max_meshes);
    ml_word_range* gaps = ML_PUSH(&arena, ml_word_range, options->max_meshes + 1);
    meshlod_storage* storage = ml_keep_arena(&arena);
    if (!storage || !state || !entries)
        return NULL;
    state->storage = storage;
    state->options = *options;
    state->residency = residency;
    state->entries = entries;
    state->heap.gaps = gaps;
    ml_clear_ring(&state->free_entries);
    ml_clear_ring(&state->new_entries);
    ml_clear_ring(&state->removed_entries);
    ml_clear_ring(&state->retiring_entries);
    for (uint32_t mesh = 0; mesh < options->max_meshes; ++mesh)
        ml_link_before(&entries[mesh].queued, &state->free_entries);
    return state;
}

// The table of requests is never more than half full.
static void ml_lay_out_pool(ml_mesh_pool* state) {
    ml_slots* slots = &state->residency->slots;
    slots->first_address = (uint32_t)(ml_first_slot_byte(&state->options) / 4);
    ml_word_range pinned = {state->options.max_meshes * MESHLOD_POOL_MESH_WORDS, 0};
    pinned.count = slots->first_address - pinned.first;
    ml_return_range(&state->heap, pinned);
    state->request_entries = 2u << ml_bit_width(state->options.max_requests - 1);
    state->pool.size = (uint64_t)slots->first_address * 4 + (uint64_t)slots->count * slots->size;
    state->pool.request_size = (uint64_t)state->request_entries * MESHLOD_REQUEST_WORDS_ * 4;
}

meshlod_result meshlod_make_pool(meshlod_pool** pool, const meshlod_pool_options* options, const meshlod_host* host,
                                 meshlod_message* message) {
    if (!pool)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "pool is NULL");
    *pool = NULL;
    meshlod_pool_options filled;
    ML_ZERO(filled);
    if (options)
        filled = *options;
    meshlod_result result = ml_fill_pool_options(&filled, message);
    meshlod_residency_options paging = {
        filled.budget, filled.page_size, MESHLOD_RESIDENCY_SHARED_SLOTS | MESHLOD_RESIDENCY_RAISED_PRIORITIES, {0}};
    meshlod_residency* residency = NULL;
    if (result == MESHLOD_OK)
        result = meshlod_make_residency(&residency, &paging, host, message);
    if (result != MESHLOD_OK || !residency)
        return result;
    ml_mesh_pool* state = ml_allocate_pool(&filled, residency);
    if (!state) {
        meshlod_release_residency(residency);
        return ml_fail(message, MESHLOD_ERROR_MEMORY, "out of memory");
    }
    ml_lay_out_pool(state);
    *pool = &state->pool;
    return MESHLOD_OK;
}

static void ml_free_uploads(const ml_mesh_pool* state) {
    ml_allocator allocator = state->residency->allocator;
    if (state->uploads)
        allocator.release(allocator.user, state->uploads, state->upload_capacity * sizeof(meshlod_upload));
}

void meshlod_release_pool(meshlod_pool* pool) {
    ml_mesh_pool* state = (ml_mesh_pool*)(void*)pool;
    if (!state)
        return;
    ml_free_uploads(state);
    meshlod_release_residency(state->residency);
    ml_release_storage(state->storage);
}

static size_t ml_most_uploads(const meshlod_stream* stream) {
    return ML_NEW_MESH_UPLOADS + ml_table_block_count(stream);
}

// So that an update never allocates.
static bool ml_reserve_uploads(ml_mesh_pool* state, size_t count) {
    ml_allocator allocator = state->residency->allocator;
    state->pool.upload_count = 0;
    if (count <= state->upload_capacity)
        return true;
    void* grown = allocator.allocate(allocator.user, 2 * count * sizeof(meshlod_upload));
    if (!grown)
        return false;
    ml_free_uploads(state);
    state->pool.uploads = state->uploads = (meshlod_upload*)grown;
    state->upload_capacity = 2 * count;
    return true;
}

static meshlod_pool_mesh ml_make_pool_record(const ml_mesh_pool* state, const meshlod_file* file, uint32_t address) {
    const meshlod_hierarchy* outline = &file->outline;
    meshlod_pool_mesh record;
    ML_ZERO(record);
    record.nodes = address + (uint32_t)(file->header_pages_size / 4);
    record.groups = record.nodes + outline->node_count * (uint32_t)(sizeof(meshlod_node) / 4);
    record.table = record.groups + outline->group_count * (uint32_t)(sizeof(meshlod_group) / 4);
    record.request_mask_ = state->request_entries - 1;
    record.normal = meshlod_find_attribute(&outline->vertices, MESHLOD_ATTRIBUTE_NORMAL, 0);
    record.tangent = meshlod_find_attribute(&outline->vertices, MESHLOD_ATTRIBUTE_TANGENT, 0);
    record.uv = meshlod_find_attribute(&outline->vertices, MESHLOD_ATTRIBUTE_UV, 0);
    record.color = meshlod_find_attribute(&outline->vertices, MESHLOD_ATTRIBUTE_COLOR, 0);
    record.second_uv = meshlod_find_attribute(&outline->vertices, MESHLOD_ATTRIBUTE_UV, 1);
    record.keys = meshlod_find_keys(&outline->vertices);
    record.meshlet_count = outline->meshlet_count;
    record.group_count = outline->group_count;
    return record;
}

static meshlod_result ml_start_pool_stream(ml_mesh_pool* state, ml_pool_entry* entry, const meshlod_file* file,
                                           meshlod_message* message) {
    meshlod_result result = ml_add_stream(&entry->stream, state->residency, file, entry->range.first, message);
    if (result != MESHLOD_OK || ml_reserve_uploads(state, state->uploads_needed + ml_most_uploads(entry->stream)))
        return result;
    meshlod_remove_stream(state->residency, entry->stream);
    entry->stream = NULL;
    return ml_fail(message, MESHLOD_ERROR_MEMORY, "out of memory");
}

static void ml_count_pool_mesh(ml_mesh_pool* state, const meshlod_stream* stream) {
    const meshlod_hierarchy* outline = &stream->file->outline;
    meshlod_pool* pool = &state->pool;
    state->uploads_needed += ml_most_uploads(stream);
    ++pool->mesh_count;
    pool->pinned_used += stream->file->sizes.pinned;
    pool->tree_height = ml_max(pool->tree_height, outline->nodes[0].height);
    pool->max_meshlet_vertices = ml_max(pool->max_meshlet_vertices, outline->max_meshlet_vertices);
    pool->max_meshlet_triangles = ml_max(pool->max_meshlet_triangles, outline->max_meshlet_triangles);
}

meshlod_result meshlod_add_pool_mesh(uint32_t* mesh, meshlod_pool* pool, const meshlod_file* file, void* user,
                                     meshlod_message* message) {
    ml_mesh_pool* state = (ml_mesh_pool*)(void*)pool;
    ml_clear_message(message);
    if (mesh)
        *mesh = MESHLOD_NONE;
    if (!mesh || !state || !file || !file->index)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a pointer is NULL, or the file is not open");
    if (file->outline.node_count == 0)
        return MESHLOD_OK;
    if (ml_is_ring_empty(&state->free_entries))
        return ml_fail(message, MESHLOD_ERROR_CAPACITY, "the pool's max_meshes of %u are in use or still being drawn",
                       state->options.max_meshes);
    ml_pool_entry* entry = ML_LINK_OWNER(ml_pool_entry, queued, state->free_entries.next);
    entry->range = ml_take_range(&state->heap, file->sizes.pinned / 4);
    if (entry->range.count == 0)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY,
                       "the pool's pinned_size of %.0f bytes, with %.0f in use, has no room for %.0f more",
                       (double)state->options.pinned_size, (double)pool->pinned_used, (double)file->sizes.pinned);
    meshlod_result result = ml_start_pool_stream(state, entry, file, message);
    if (result != MESHLOD_OK || !entry->stream) {
        ml_return_range(&state->heap, entry->range);
        return result;
    }
    *mesh = (uint32_t)(entry - state->entries);
    ((ml_stream_state*)(void*)entry->stream)->pool_mesh = *mesh;
    entry->stream->user = user;
    entry->record = ml_make_pool_record(state, file, entry->range.first);
    ml_link_before(&entry->queued, &state->new_entries);
    ml_count_pool_mesh(state, entry->stream);
    return MESHLOD_OK;
}

meshlod_stream* meshlod_get_pool_stream(const meshlod_pool* pool, uint32_t mesh) {
    const ml_mesh_pool* state = (const ml_mesh_pool*)(const void*)pool;
    return state && mesh < state->options.max_meshes ? state->entries[mesh].stream : NULL;
}

void meshlod_remove_pool_mesh(meshlod_pool* pool, uint32_t mesh) {
    ml_mesh_pool* state = (ml_mesh_pool*)(void*)pool;
    meshlod_stream* stream = meshlod_get_pool_stream(pool, mesh);
    if (!stream)
        return;
    state->uploads_needed -= ml_most_uploads(stream);
    --pool->mesh_count;
    pool->upload_count = 0;
    meshlod_remove_stream(state->residency, stream);
    state->entries[mesh].stream = NULL;
    ml_link_before(&state->entries[mesh].queued, &state->removed_entries);
}

// A request for a mesh that has gone since is dropped. If another has its number and place, that loads a page too many.
meshlod_result meshlod_take_pool_requests(meshlod_pool* pool, const void* requests, meshlod_message* message) {
    const ml_mesh_pool* state = (const ml_mesh_pool*)(void*)pool;
    ml_clear_message(message);
    if (!state || (uintptr_t)requests % 4)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the pool is NULL, or the requests are not aligned to 4 bytes");
    const uint32_t* request = (const uint32_t*)requests;
    uint32_t count = 0;
    for (uint32_t i = 0; requests && i < state->request_entries; ++i, request += MESHLOD_REQUEST_WORDS_) {
        meshlod_stream* stream = request[0] ? meshlod_get_pool_stream(pool, request[1]) : NULL;
        count += request[0] != 0;
        if (stream)
            meshlod_raise_priority(stream, request[0] - state->entries[request[1]].record.table,
                                   meshlod_as_float_(request[2]));
    }
    if (count > state->options.max_requests)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY, "a frame asked for %u groups or more, and max_requests is %u",
                       count, state->options.max_requests);
    return MESHLOD_OK;
}

static void ml_recycle_entries(ml_mesh_pool* state, uint64_t frame, uint64_t ended_frames) {
    while (!ml_is_ring_empty(&state->removed_entries)) {
        ML_LINK_OWNER(ml_pool_entry, queued, state->removed_entries.next)->retired_at = frame;
        ml_link_before(state->removed_entries.next, &state->retiring_entries);
    }
    while (!ml_is_ring_empty(&state->retiring_entries)) {
        ml_pool_entry* entry = ML_LINK_OWNER(ml_pool_entry, queued, state->retiring_entries.next);
        if (entry->retired_at > ended_frames)
            return;
        ml_return_range(&state->heap, entry->range);
        state->pool.pinned_used -= (uint64_t)entry->range.count * 4;
        ml_unlink(&entry->queued);
        ml_link_before(&entry->queued, state->free_entries.next);
    }
}

static void ml_list_upload(ml_mesh_pool* state, uint32_t address, const void* data, uint64_t size) {
    meshlod_upload upload = {data, (uint64_t)address * 4, size, 0};
    state->uploads[state->pool.upload_count++] = upload;
}

static void ml_upload_table_changes(ml_mesh_pool* state, const ml_stream_state* changed) {
    const meshlod_stream* stream = &changed->stream;
    uint32_t block_count = ml_table_block_count(stream), end_of_changes = stream->changed_first + stream->changed_count;
    ML_FOR_RISING (block, changed->changed_blocks, block_count) {
        uint32_t first = ml_max(block * ML_TABLE_BLOCK_WORDS, stream->changed_first);
        while (block + 1 < block_count && changed->changed_blocks[(block + 1) / 32] >> (block + 1) % 32 & 1)
            ++block;
        uint32_t end = ml_min((block + 1) * ML_TABLE_BLOCK_WORDS, end_of_changes);
        ml_list_upload(state, state->entries[changed->pool_mesh].record.table + first, stream->table + first,
                       (uint64_t)(end - first) * 4);
    }
}

static void ml_upload_new_mesh(ml_mesh_pool* state, const ml_pool_entry* entry) {
    const meshlod_file* file = entry->stream->file;
    const meshlod_pool_mesh* record = &entry->record;
    ml_list_upload(state, (uint32_t)(entry - state->entries) * MESHLOD_POOL_MESH_WORDS, record, sizeof(*record));
    ml_list_upload(state, entry->range.first, file->header_pages, file->header_pages_size);
    ml_list_upload(state, record->nodes, file->outline.nodes, (uint64_t)(record->groups - record->nodes) * 4);
    ml_list_upload(state, record->groups, file->outline.groups, (uint64_t)(record->table - record->groups) * 4);
    ml_list_upload(state, record->table, entry->stream->table, (uint64_t)entry->stream->table_count * 4);
}

meshlod_result meshlod_update_pool(uint32_t* load_count, meshlod_page_load* loads, size_t capacity, meshlod_pool* pool,
                                   uint64_t frame, uint64_t ended_frames, meshlod_message* message) {
    ml_mesh_pool* state = (ml_mesh_pool*)(void*)pool;
    if (state)
        pool->upload_count = 0;
    meshlod_result result = meshlod_update_residency(load_count, loads, capacity, state ? state->residency : NULL,
                                                     frame, ended_frames, message);
    if (result != MESHLOD_OK || !state)
        return result;
    ml_recycle_entries(state, frame, ended_frames);
    pool->wanted_pages = pool->missing_pages = 0;
    pool->resident_pages = state->residency->resident_pages;
    pool->budget_used = state->residency->resident_parts * state->residency->slots.part_size;
    ML_FOR_ACTIVE_STREAMS (active, state->residency) {
        pool->wanted_pages += active->stream.wanted_pages;
        pool->missing_pages += active->stream.missing_pages;
        ml_upload_table_changes(state, active);
    }
    for (; !ml_is_ring_empty(&state->new_entries); ml_unlink(state->new_entries.next))
        ml_upload_new_mesh(state, ML_LINK_OWNER(ml_pool_entry, queued, state->new_entries.next));
    return MESHLOD_OK;
}

meshlod_result meshlod_end_pool_load(meshlod_pool* pool, const meshlod_page_load* load, int succeeded,
                                     meshlod_message* message) {
    return meshlod_end_load(pool ? ((ml_mesh_pool*)(void*)pool)->residency : NULL, load, succeeded, message);
}
