#include "streamer.h"

#include <stdlib.h>

#include "../vulkan/support.h"

#define MOST_REQUESTS 131072u

// As much of the part as the file has. The library names a part that is too short.
static byte_span get_part(const streamed_file* source, uint64_t offset, size_t size) {
    size_t start = offset < source->bytes.size ? (size_t)offset : source->bytes.size, rest = source->bytes.size - start;
    return (byte_span){source->bytes.data + start, size < rest ? size : rest};
}

static void open_header(streamed_file* source) {
    meshlod_message message;
    size_t header_size = 0;
    byte_span prefix = get_part(source, 0, MESHLOD_PREFIX_SIZE);
    must_succeed(meshlod_get_header_size(&header_size, prefix.data, prefix.size, &message), source->name, &message);
    byte_span header = get_part(source, 0, header_size);
    must_succeed(meshlod_open(&source->file, header.data, header.size, NULL, &message), source->name, &message);
}

// No larger than these files can use.
static meshlod_pool_options size_pool(const streamed_file* files, uint32_t count, uint64_t budget) {
    meshlod_pool_options options = {.max_meshes = count};
    uint64_t slots = 0, groups = 0;
    for (const streamed_file* source = files; source < files + count; ++source) {
        options.page_size = source->file.page_size > options.page_size ? source->file.page_size : options.page_size;
        options.pinned_size += source->file.sizes.pinned;
        slots += source->file.page_count - source->file.header_page_count;
        groups += source->file.outline.group_count;
    }
    options.budget = budget < slots * options.page_size ? budget : slots * options.page_size;
    options.budget += options.budget == 0; // which would be the default
    options.max_requests = groups < MOST_REQUESTS ? (uint32_t)groups : MOST_REQUESTS;
    return options;
}

void open_streamer(streamer* out, streamed_file* files, uint32_t count, uint64_t budget, geometry* meshes) {
    *out = (streamer){.files = files, .file_count = count};
    for (uint32_t i = 0; i < count; ++i)
        open_header(&files[i]);
    meshlod_message message;
    meshlod_pool_options options = size_pool(files, count, budget);
    must_succeed(meshlod_make_pool(&out->pool, &options, NULL, &message), "the budget", &message);
    meshes->pool = out->pool;
    for (uint32_t i = 0; i < count; ++i) {
        must_succeed(meshlod_add_pool_mesh(&files[i].mesh, out->pool, &files[i].file, &files[i], &message),
                     files[i].name, &message);
        if (!add_outline(meshes, &files[i].file.outline))
            die("out of memory");
    }
}

void close_streamer(streamer* pages) {
    meshlod_release_pool(pages->pool);
    for (uint32_t i = 0; i < pages->file_count; ++i)
        meshlod_release_file(&pages->files[i].file);
}

meshlod_result decode_streamed_page(void* decoded, const streamed_file* source, uint32_t page,
                                    meshlod_message* message) {
    const meshlod_page* place = &source->file.pages[page];
    byte_span stored = get_part(source, place->offset, place->stored_size);
    return meshlod_decode_page(decoded, place->decoded_size, &source->file, page, stored.data, stored.size, message);
}

void end_streamed_load(streamer* pages, const meshlod_page_load* load, const void* decoded) {
    const streamed_file* source = load->stream->user;
    meshlod_message message;
    if (pages->rays)
        must_succeed(meshlod_note_ray_page(pages->rays, source->mesh, load->page, decoded,
                                           source->file.pages[load->page].decoded_size, &message),
                     source->name, &message);
    must_succeed(meshlod_end_pool_load(pages->pool, load, 1, &message), source->name, &message);
    ++pages->pages_loaded;
}

static void load_page(streamer* pages, renderer* drawer, const meshlod_page_load* load) {
    const streamed_file* source = load->stream->user;
    size_t size = source->file.pages[load->page].decoded_size;
    void* decoded = must_allocate(size, 1);
    meshlod_message message;
    must_succeed(decode_streamed_page(decoded, source, load->page, &message), source->name, &message);
    gpu_write_buffer(drawer->gpu, &drawer->pool, load->address * sizeof(uint32_t), decoded, size);
    end_streamed_load(pages, load, decoded);
    free(decoded);
}

static void update_pool(streamer* pages, renderer* drawer, uint32_t max_loads) {
    meshlod_page_load* loads = must_allocate(max_loads, sizeof(*loads));
    uint32_t load_count = 0;
    meshlod_message message;
    must_succeed(meshlod_update_pool(&load_count, loads, max_loads, pages->pool, 0, 0, &message), "streaming",
                 &message);
    for (const meshlod_upload* upload = pages->pool->uploads; upload < pages->pool->uploads + pages->pool->upload_count;
         ++upload)
        gpu_write_buffer(drawer->gpu, &drawer->pool, upload->offset, upload->data, upload->size);
    for (uint32_t i = 0; i < load_count; ++i)
        load_page(pages, drawer, &loads[i]);
    free(loads);
}

void attach_streamer(streamer* pages, renderer* drawer) {
    gpu_reserve_buffer(drawer->gpu, &drawer->pool, pages->pool->size);
    gpu_reserve_buffer(drawer->gpu, &drawer->requests, pages->pool->request_size);
    update_pool(pages, drawer, 0);
}

streaming_state update_streamer(streamer* pages, renderer* drawer, uint32_t max_loads) {
    meshlod_message message;
    void* requests = must_allocate(pages->pool->request_size, 1);
    gpu_read_buffer(drawer->gpu, requests, &drawer->requests, 0, pages->pool->request_size);
    must_succeed(meshlod_take_pool_requests(pages->pool, requests, &message), "streaming", &message);
    free(requests);
    update_pool(pages, drawer, max_loads);
    return (streaming_state){pages->pool->resident_pages, pages->pool->missing_pages};
}
