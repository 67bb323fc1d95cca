#include "streamer.h"

#include <stdlib.h>

#include "../vulkan/support.h"

#define MOST_REQUESTS 131072u

// The caller frees the bytes.
static void* read_bytes(const streamed_file* source, uint64_t offset, size_t* size) {
    void* bytes = must_allocate(*size, 1);
    if (!seek_file(source->handle, offset))
        die("%s: cannot seek in it", source->name);
    *size = fread(bytes, 1, *size, source->handle);
    if (ferror(source->handle))
        die("%s: cannot read it", source->name);
    return bytes;
}

static void open_header(streamed_file* source) {
    meshlod_message message;
    size_t prefix_size = MESHLOD_PREFIX_SIZE, header_size = 0;
    void* prefix = read_bytes(source, 0, &prefix_size);
    must_succeed(meshlod_get_header_size(&header_size, prefix, prefix_size, &message), source->name, &message);
    free(prefix);
    void* header = read_bytes(source, 0, &header_size);
    must_succeed(meshlod_open(&source->file, header, header_size, NULL, &message), source->name, &message);
    free(header);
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
    for (uint32_t i = 0, mesh; i < count; ++i) {
        must_succeed(meshlod_add_pool_mesh(&mesh, out->pool, &files[i].file, &files[i], &message), files[i].name,
                     &message);
        if (!add_outline(meshes, &files[i].file.outline))
            die("out of memory");
    }
}

void close_streamer(streamer* pages) {
    meshlod_release_pool(pages->pool);
    for (uint32_t i = 0; i < pages->file_count; ++i)
        meshlod_release_file(&pages->files[i].file);
}

static void load_page(streamer* pages, renderer* drawer, const meshlod_page_load* load) {
    const streamed_file* source = load->stream->user;
    const meshlod_page* page = &source->file.pages[load->page];
    size_t size = page->stored_size;
    void* stored = read_bytes(source, page->offset, &size);
    void* decoded = must_allocate(page->decoded_size, 1);
    meshlod_message message;
    must_succeed(meshlod_decode_page(decoded, page->decoded_size, &source->file, load->page, stored, size, &message),
                 source->name, &message);
    if (pages->rays)
        must_succeed(meshlod_note_ray_page(pages->rays, (uint32_t)(source - pages->files), load->page, decoded,
                                           page->decoded_size, &message),
                     source->name, &message);
    gpu_write_buffer(drawer->gpu, &drawer->pool, load->address * sizeof(uint32_t), decoded, page->decoded_size);
    must_succeed(meshlod_end_pool_load(pages->pool, load, 1, &message), source->name, &message);
    ++pages->pages_loaded;
    free(decoded);
    free(stored);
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
