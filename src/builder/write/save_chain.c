// Writes a chain's file.
#include "../../file/chain_file.h"
#include "../../hierarchy/check.h"

static meshlod_result ml_check_chain_to_save(ml_file_chunk* chunks, const meshlod_chain* chain,
                                             const meshlod_save_options* options, meshlod_message* message) {
    if (!chain)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the chain is NULL");
    if (options->encoding != MESHLOD_ENCODING_EXACT)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a chain is saved exactly, and has no encoding %u",
                       options->encoding);
    if (options->user_size && !options->user_data)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "user_data is NULL, and user_size is not 0");
    if (ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_save_options", message))
        return MESHLOD_ERROR_ARGUMENT;
    if (ml_check_chain_counts(chain, message))
        return MESHLOD_ERROR_INVALID;
    if (!ml_list_chain_arrays(chunks, chain))
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "the chain's file does not fit in this address space");
    for (uint32_t kind = 0; kind < ML_CHUNK_KINDS; ++kind)
        if (chunks[kind].size && !chunks[kind].data)
            return ML_INVALID(message, "one of the chain's arrays is NULL, but its count is not 0");
    return ml_check_chain_arrays(chain, message);
}

static void ml_write_chain(meshlod_bytes* bytes, const ml_file_chunk* arrays, const meshlod_chain* chain,
                           const meshlod_save_options* options, ml_arena* storage) {
    ml_file_chunk chunks[ML_CHUNK_KINDS];
    memcpy(chunks, arrays, sizeof(chunks));
    const meshlod_vertices* vertices = &chain->vertices;
    ml_chain_info info = {chain->level_count,
                          chain->triangle_count,
                          chain->material_count,
                          vertices->count,
                          vertices->source_count,
                          vertices->key_size,
                          {0, 0},
                          chain->bounds};
    ml_file_chunk counts = {&info, sizeof(info)}, user = {options->user_data, options->user_size};
    ml_file_chunk slots = {vertices->slots, vertices->attribute_count * sizeof(*vertices->slots)};
    chunks[ML_CHUNK_CHAIN] = counts;
    chunks[ML_CHUNK_SLOTS] = slots;
    chunks[ML_CHUNK_USER] = user;
    bytes->size = (size_t)ml_container_size(chunks);
    bytes->data = ML_PUSH(storage, uint8_t, bytes->size);
    if (bytes->data)
        ml_write_container(bytes->data, chunks, bytes->size, bytes->size);
}

meshlod_result meshlod_save_chain(meshlod_bytes* bytes, const meshlod_chain* chain, const meshlod_save_options* options,
                                  const meshlod_host* host, meshlod_message* message) {
    if (!bytes)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "bytes is NULL");
    ML_ZERO(*bytes);
    meshlod_save_options filled;
    ml_file_chunk chunks[ML_CHUNK_KINDS];
    ML_ZERO(filled);
    ML_ZERO(chunks);
    if (options)
        filled = *options;
    ml_call call;
    ml_begin_call(&call, host, message);
    ml_arena storage = ml_make_arena(call.allocator);
    if (ml_ok(&call) && ml_check(&call, ml_check_byte_order(message)) &&
        ml_check(&call, ml_check_chain_to_save(chunks, chain, &filled, message)) && chain)
        ml_write_chain(bytes, chunks, chain, &filled, &storage);
    bytes->storage = ml_keep_arena(&storage);
    if (!ml_check_memory(&call, bytes->storage != NULL))
        meshlod_release_bytes(bytes);
    return ml_end_call(&call);
}
