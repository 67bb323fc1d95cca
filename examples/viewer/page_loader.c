#include "page_loader.h"

#include <stdlib.h>

#include "../vulkan/support.h"

typedef struct page_job {
    job queued;
    meshlod_page_load load;
    const streamed_file* source; // a loading thread may not look into the pool
    size_t size;
    void* decoded;
    meshlod_result result;
    meshlod_message message;
} page_job;

static void decode_page(job* work) {
    page_job* page = (page_job*)work;
    page->size = page->source->file.pages[page->load.page].decoded_size;
    page->decoded = must_allocate(page->size, 1);
    page->result = decode_streamed_page(page->decoded, page->source, page->load.page, &page->message);
}

static void free_page(job* work) {
    free(((page_job*)work)->decoded);
    free(work);
}

void open_page_loader(page_loader* out, streamer* pages) {
    *out = (page_loader){.pages = pages, .requests = must_allocate(pages->pool->request_size, 1)};
    open_job_queue(&out->jobs, decode_page);
}

void close_page_loader(page_loader* loader) {
    close_job_queue(&loader->jobs, free_page);
    free(loader->requests);
}

void note_requests(page_loader* loader, const frame_result* result) {
    memcpy(loader->requests, result->requests, loader->pages->pool->request_size);
}

static void end_loads(page_loader* loader, renderer* drawer, bool wait) {
    for (job* work = take_job(&loader->jobs, wait); work; work = take_job(&loader->jobs, wait)) {
        const page_job* page = (page_job*)work;
        must_succeed(page->result, page->source->name, &page->message);
        queue_pool_upload(drawer, (uint64_t)page->load.address * sizeof(uint32_t), page->decoded, page->size);
        end_streamed_load(loader->pages, &page->load, page->decoded);
        free_page(work);
    }
}

void load_pages(page_loader* loader, renderer* drawer, uint32_t max_loads, bool wait) {
    meshlod_pool* pool = loader->pages->pool;
    meshlod_message message;
    end_loads(loader, drawer, wait);
    meshlod_result taken = meshlod_take_pool_requests(pool, loader->requests, &message);
    if (taken != MESHLOD_ERROR_CAPACITY) // what was lost is asked for again
        must_succeed(taken, "streaming", &message);

    uint32_t count = 0;
    meshlod_page_load* loads = must_allocate(max_loads, sizeof(*loads));
    must_succeed(meshlod_update_pool(&count, loads, max_loads - loader->jobs.count, pool, drawer->submitted,
                                     drawer->collected, &message),
                 "streaming", &message);
    for (const meshlod_upload* upload = pool->uploads; upload < pool->uploads + pool->upload_count; ++upload)
        queue_pool_upload(drawer, upload->offset, upload->data, upload->size);
    for (uint32_t i = 0; i < count; ++i) {
        page_job* page = must_allocate(1, sizeof(*page));
        *page = (page_job){.load = loads[i], .source = loads[i].stream->user};
        add_job(&loader->jobs, &page->queued);
    }
    free(loads);
}
