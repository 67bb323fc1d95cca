#include "streaming.h"

#define LOADS_A_FRAME 64
#define MOST_POOL_BYTES (1ull << 32) // a shader's offset into a buffer has 32 bits

sample_streamer make_streamer(gpu_context* gpu, const sample_world* world, meshlod_instance* instances,
                              uint64_t budget) {
    meshlod_pool_options options = {.budget = max(budget, 1), .max_meshes = world->mesh_count};
    for (const sample_mesh* mesh = world->meshes; mesh != world->meshes + world->mesh_count; ++mesh) {
        options.pinned_size += mesh->file.sizes.pinned;
        options.page_size = max(options.page_size, mesh->file.page_size);
    }
    sample_streamer made = {.decoded = must_allocate(options.page_size, 1)};
    require_ok(meshlod_make_pool(&made.pool, &options, NULL, &last_message), "the pool");
    if (made.pool->size > MOST_POOL_BYTES)
        fail_input("the pool", "it is over 4 GiB, and the sample keeps it in one buffer");

    for (sample_mesh* mesh = world->meshes; mesh != world->meshes + world->mesh_count; ++mesh) {
        uint32_t number;
        require_ok(meshlod_add_pool_mesh(&number, made.pool, &mesh->file, mesh, &last_message), mesh->path);
        for (uint32_t i = 0; i < mesh->instance_count; ++i)
            instances[mesh->first_instance + i].mesh = number;
    }
    made.words = make_buffer(gpu, D3D12_HEAP_TYPE_DEFAULT, made.pool->size);
    made.requests = make_buffer(gpu, D3D12_HEAP_TYPE_DEFAULT, made.pool->request_size);
    made.request_copy = must_allocate(made.pool->request_size, 1);
    return made;
}

// An engine reads and decodes on other threads, and ends the load some frames later.
static void load_page(sample_streamer* streamer, gpu_context* gpu, const meshlod_page_load* load) {
    const sample_mesh* mesh = load->stream->user;
    meshlod_page page = mesh->file.pages[load->page];
    require_ok(meshlod_decode_page(streamer->decoded, mesh->file.page_size, &mesh->file, load->page,
                                   mesh->bytes.data + page.offset, page.stored_size, &last_message),
               mesh->path);
    copy_to_buffer(gpu, &streamer->words, 4 * (UINT64)load->address, streamer->decoded, page.decoded_size);
    require_ok(meshlod_end_pool_load(streamer->pool, load, true, &last_message), mesh->path);
    ++streamer->pages_loaded;
}

void stream_pages(sample_streamer* streamer, gpu_context* gpu) {
    meshlod_pool* pool = streamer->pool;
    read_back(gpu, streamer->request_copy, pool->request_size, &streamer->requests);
    meshlod_result taken = meshlod_take_pool_requests(pool, streamer->request_copy, &last_message);
    if (taken != MESHLOD_ERROR_CAPACITY) // then the requests that were lost only come later
        require_ok(taken, "the pool");

    // The sample waits for each frame, so all those before this one have ended.
    uint64_t frame = streamer->frame++;
    meshlod_page_load loads[LOADS_A_FRAME];
    uint32_t load_count;
    require_ok(meshlod_update_pool(&load_count, loads, LOADS_A_FRAME, pool, frame, frame, &last_message), "the pool");
    for (const meshlod_upload* part = pool->uploads; part != pool->uploads + pool->upload_count; ++part)
        copy_to_buffer(gpu, &streamer->words, part->offset, part->data, part->size);
    for (uint32_t i = 0; i < load_count; ++i)
        load_page(streamer, gpu, &loads[i]);
}
