#include "streamer.h"

#include <stdlib.h>

#include "../vulkan/support.h"

#define WORD sizeof(uint32_t)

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

void open_streamer(streamer* out, streamed_file* files, uint32_t count, uint64_t budget, geometry* meshes) {
    *out = (streamer){.files = files, .file_count = count};
    uint64_t slots = 0;
    for (uint32_t i = 0; i < count; ++i) {
        open_header(&files[i]);
        out->page_size = files[i].file.page_size > out->page_size ? files[i].file.page_size : out->page_size;
        slots += files[i].file.page_count - files[i].file.header_page_count;
    }
    if (out->page_size > 0 && budget / out->page_size < slots)
        slots = budget / out->page_size;
    out->pool_size = slots * out->page_size;

    meshlod_message message;
    meshlod_residency_options options = {.budget = out->pool_size, .page_size = out->page_size};
    must_succeed(meshlod_make_residency(&out->residency, &options, NULL, &message), "the budget", &message);
    for (uint32_t i = 0; i < count; ++i) {
        streamed_file* source = &files[i];
        source->header_address = (uint32_t)(out->pool_size / WORD);
        out->pool_size += source->file.header_pages_size;
        must_succeed(
            meshlod_add_stream(&source->stream, out->residency, &source->file, source->header_address, &message),
            source->name, &message);
        source->stream->user = source;
        if (!add_streamed_file(meshes, &source->file, source->stream->table_count))
            die("out of memory");
    }
}

void close_streamer(streamer* pages) {
    meshlod_release_residency(pages->residency);
    for (uint32_t i = 0; i < pages->file_count; ++i)
        meshlod_release_file(&pages->files[i].file);
}

static const example_mesh* get_mesh(const renderer* drawer, uint32_t index) {
    return (const example_mesh*)drawer->meshes->arrays[GEOMETRY_MESHES].data + index;
}

static void upload_table(renderer* drawer, uint32_t mesh, const meshlod_stream* stream, uint32_t first,
                         uint32_t count) {
    gpu_write_buffer(drawer->gpu, &drawer->tables, (get_mesh(drawer, mesh)->first_table_word + first) * WORD,
                     stream->table + first, count * WORD);
}

void attach_streamer(const streamer* pages, renderer* drawer) {
    size_t group_count = drawer->meshes->arrays[GEOMETRY_GROUPS].size / sizeof(meshlod_group);
    gpu_reserve_buffer(drawer->gpu, &drawer->priorities, group_count * sizeof(float));
    gpu_reserve_buffer(drawer->gpu, &drawer->tables, drawer->meshes->table_words * WORD);
    gpu_reserve_buffer(drawer->gpu, &drawer->pool, pages->pool_size);
    for (uint32_t i = 0; i < pages->file_count; ++i) {
        const streamed_file* source = &pages->files[i];
        upload_table(drawer, i, source->stream, 0, source->stream->table_count);
        gpu_write_buffer(drawer->gpu, &drawer->pool, source->header_address * WORD, source->file.header_pages,
                         source->file.header_pages_size);
    }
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
    gpu_write_buffer(drawer->gpu, &drawer->pool, load->address * WORD, decoded, page->decoded_size);
    must_succeed(meshlod_end_load(pages->residency, load, 1, &message), source->name, &message);
    ++pages->pages_loaded;
    free(decoded);
    free(stored);
}

streaming_state update_streamer(streamer* pages, renderer* drawer, uint32_t max_loads) {
    for (uint32_t i = 0; i < pages->file_count; ++i)
        gpu_read_buffer(drawer->gpu, pages->files[i].stream->priorities, &drawer->priorities,
                        get_mesh(drawer, i)->first_group * sizeof(float),
                        pages->files[i].file.outline.group_count * sizeof(float));

    meshlod_page_load* loads = must_allocate(max_loads, sizeof(*loads));
    uint32_t load_count = 0;
    meshlod_message message;
    must_succeed(meshlod_update_residency(&load_count, loads, max_loads, pages->residency, 0, 0, &message), "streaming",
                 &message);
    streaming_state state = {0, 0};
    for (uint32_t i = 0; i < pages->file_count; ++i) {
        const meshlod_stream* stream = pages->files[i].stream;
        upload_table(drawer, i, stream, stream->changed_first, stream->changed_count);
        state.resident_pages += stream->resident_pages;
        state.missing_pages += stream->missing_pages;
    }
    for (uint32_t i = 0; i < load_count; ++i)
        load_page(pages, drawer, &loads[i]);
    free(loads);
    return state;
}
