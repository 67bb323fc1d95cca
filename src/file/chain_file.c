#include "chain_file.h"

#include "../hierarchy/check.h"

static bool ml_list_array(ml_file_chunk* chunk, const void* data, uint32_t count, size_t size) {
    uint64_t bytes = (uint64_t)count * size;
    chunk->data = data;
    chunk->size = (size_t)bytes;
    return bytes <= SIZE_MAX / 8;
}

bool ml_list_chain_arrays(ml_file_chunk* chunks, const meshlod_chain* chain) {
    const meshlod_vertices* v = &chain->vertices;
    return ml_list_array(&chunks[ML_CHUNK_CHAIN_LEVELS], chain->levels, chain->level_count, sizeof(*chain->levels)) &&
           ml_list_array(&chunks[ML_CHUNK_MATERIALS], chain->materials, chain->material_count,
                         sizeof(*chain->materials)) &&
           ml_list_array(&chunks[ML_CHUNK_INDICES], chain->indices, chain->triangle_count, 3 * sizeof(uint32_t)) &&
           ml_list_array(&chunks[ML_CHUNK_POSITIONS], v->positions, v->count, 3 * sizeof(float)) &&
           ml_list_array(&chunks[ML_CHUNK_ATTRIBUTES], v->attributes, v->count, v->attribute_floats * sizeof(float)) &&
           ml_list_array(&chunks[ML_CHUNK_SOURCES], v->sources, v->count - v->source_count, sizeof(uint32_t)) &&
           ml_list_array(&chunks[ML_CHUNK_KEYS], v->keys, v->count, ml_key_words(v) * sizeof(uint32_t));
}

meshlod_result ml_check_chain_counts(const meshlod_chain* chain, meshlod_message* message) {
    if (chain->level_count > MESHLOD_MAX_LEVELS)
        return ML_INVALID(message, "there are %u levels, past the limit of %u", chain->level_count, MESHLOD_MAX_LEVELS);
    meshlod_hierarchy empty;
    ML_ZERO(empty);
    empty.bounds = chain->bounds;
    empty.vertices = chain->vertices;
    return ml_check_outline(&empty, message);
}

static bool ml_is_range_inside(uint32_t first, uint32_t count, uint32_t total) {
    return first <= total && count <= total - first;
}

static uint32_t ml_first_at_least(const uint32_t* numbers, size_t count, uint32_t limit) {
    for (size_t i = 0; i < count; ++i)
        if (numbers[i] >= limit)
            return (uint32_t)(i < MESHLOD_NONE ? i : 0);
    return MESHLOD_NONE;
}

meshlod_result ml_check_chain_arrays(const meshlod_chain* chain, meshlod_message* message) {
    const meshlod_vertices* vertices = &chain->vertices;
    for (uint32_t l = 0; l < chain->level_count; ++l) {
        const meshlod_chain_level* level = &chain->levels[l];
        if (!ml_is_range_inside(level->first_triangle, level->triangle_count, chain->triangle_count) ||
            !ml_is_range_inside(level->first_material, level->material_count, chain->material_count))
            return ML_INVALID(message, "level %u has triangles or materials that the chain lacks", l);
    }
    for (uint32_t m = 0; m < chain->material_count; ++m)
        if (!ml_is_range_inside(chain->materials[m].first, chain->materials[m].count, chain->triangle_count) ||
            chain->materials[m].material >= MESHLOD_MAX_MATERIALS)
            return ML_INVALID(message, "material range %u has triangles that the chain lacks, or too high an id", m);
    uint32_t index = ml_first_at_least(chain->indices, (size_t)chain->triangle_count * 3, vertices->count);
    if (index != MESHLOD_NONE)
        return ML_INVALID(message, "triangle %u names a vertex past the %u that there are", index / 3, vertices->count);
    uint32_t made =
        ml_first_at_least(vertices->sources, vertices->count - vertices->source_count, vertices->source_count);
    if (made != MESHLOD_NONE)
        return ML_INVALID(message, "vertex %u comes from no source vertex", vertices->source_count + made);
    return MESHLOD_OK;
}

static meshlod_result ml_read_chain_counts(meshlod_chain* chain, const ml_container* file, meshlod_message* message) {
    ml_file_chunk counts = file->known[ML_CHUNK_CHAIN], slots = file->known[ML_CHUNK_SLOTS];
    meshlod_vertices* vertices = &chain->vertices;
    ml_chain_info info;
    if (!counts.data)
        return ml_fail(message, MESHLOD_ERROR_FILE, "the file holds no chain: read a hierarchy with meshlod_load");
    if (counts.size < sizeof(info) || slots.size > sizeof(vertices->slots) || slots.size % sizeof(*vertices->slots))
        return ml_fail(message, MESHLOD_ERROR_FILE, "the file's CHAN or ATTR chunk has a bad size");
    memcpy(&info, counts.data, sizeof(info));
    if (slots.size)
        memcpy(vertices->slots, slots.data, slots.size);
    chain->level_count = info.level_count;
    chain->triangle_count = info.triangle_count;
    chain->material_count = info.material_count;
    chain->bounds = info.bounds;
    vertices->count = info.vertex_count;
    vertices->source_count = info.source_count;
    vertices->key_size = info.key_size;
    vertices->attribute_count = (uint32_t)(slots.size / sizeof(*vertices->slots));
    for (uint32_t a = 0; a < vertices->attribute_count; ++a)
        vertices->attribute_floats += vertices->slots[a].components;
    return ml_check_chain_counts(chain, message) ? MESHLOD_ERROR_FILE : MESHLOD_OK;
}

static meshlod_result ml_check_chain_chunks(const meshlod_chain* chain, const ml_container* file, size_t size,
                                            meshlod_message* message) {
    if (size != file->prefix.file_size || size != file->end)
        return ml_fail(message, MESHLOD_ERROR_FILE, "the file has %.0f bytes, and its chunks take %.0f", (double)size,
                       (double)file->end);
    ml_file_chunk expected[ML_CHUNK_KINDS];
    memcpy(expected, file->known, sizeof(expected));
    bool fits = ml_list_chain_arrays(expected, chain);
    for (uint32_t kind = 0; kind < ML_CHUNK_KINDS; ++kind)
        if (!fits || expected[kind].size != file->known[kind].size)
            return ml_fail(message, MESHLOD_ERROR_FILE, "the file's %s chunk does not match the counts",
                           ml_name_tag(ml_chunk_tag(kind)).text);
    return MESHLOD_OK;
}

static void* ml_keep_chunk(ml_arena* storage, ml_file_chunk chunk) {
    void* copy = ml_push(storage, chunk.size, 1);
    return copy && chunk.size ? memcpy(copy, chunk.data, chunk.size) : copy;
}

static void ml_keep_chain_arrays(meshlod_chain* chain, const ml_file_chunk* chunks, ml_arena* storage) {
    chain->levels = (meshlod_chain_level*)ml_keep_chunk(storage, chunks[ML_CHUNK_CHAIN_LEVELS]);
    chain->materials = (meshlod_material_range*)ml_keep_chunk(storage, chunks[ML_CHUNK_MATERIALS]);
    chain->indices = (uint32_t*)ml_keep_chunk(storage, chunks[ML_CHUNK_INDICES]);
    chain->vertices.positions = (float*)ml_keep_chunk(storage, chunks[ML_CHUNK_POSITIONS]);
    chain->vertices.attributes = (float*)ml_keep_chunk(storage, chunks[ML_CHUNK_ATTRIBUTES]);
    chain->vertices.sources = (uint32_t*)ml_keep_chunk(storage, chunks[ML_CHUNK_SOURCES]);
    chain->vertices.keys = chain->vertices.key_size ? (uint32_t*)ml_keep_chunk(storage, chunks[ML_CHUNK_KEYS]) : NULL;
    chain->user_size = chunks[ML_CHUNK_USER].size;
    chain->user_data = chain->user_size ? ml_keep_chunk(storage, chunks[ML_CHUNK_USER]) : NULL;
}

meshlod_result meshlod_load_chain(meshlod_chain* chain, const void* data, size_t size, const meshlod_host* host,
                                  meshlod_message* message) {
    if (!chain)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the chain is NULL");
    ML_ZERO(*chain);
    ml_call call;
    ml_container file;
    ml_begin_call(&call, host, message);
    ml_arena storage = ml_make_arena(call.allocator);
    if (ml_ok(&call) && ml_check(&call, ml_read_container(&file, data, size, message)) &&
        ml_check(&call, ml_read_chain_counts(chain, &file, message)) &&
        ml_check(&call, ml_check_chain_chunks(chain, &file, size, message)))
        ml_keep_chain_arrays(chain, file.known, &storage);
    chain->storage = ml_keep_arena(&storage);
    if (ml_check_memory(&call, chain->storage != NULL))
        ml_check(&call, ml_check_chain_arrays(chain, message) ? MESHLOD_ERROR_FILE : MESHLOD_OK);
    if (!ml_ok(&call))
        meshlod_release_chain(chain);
    return ml_end_call(&call);
}
