// Submits frames without waiting for them: their uploads before, and what is read back after.
#include "../vulkan/support.h"
#include "passes.h"

// The start of a slot's `readback`. The requests follow.
typedef struct frame_readback {
    meshlod_scene_report reports[EXAMPLE_MAX_VIEWS];
    uint32_t log[EXAMPLE_LOG_HEADER_WORDS];
} frame_readback;

void queue_pool_upload(renderer* drawer, uint64_t offset, const void* data, size_t size) {
    array* bytes = &drawer->pool_bytes;
    if (size == 0)
        return;
    if (bytes->count + size > bytes->capacity) {
        bytes->capacity = 2 * (bytes->count + size);
        bytes->items = must_reallocate(bytes->items, bytes->capacity, 1);
    }
    APPEND(drawer->pool_copies, VkBufferCopy) = (VkBufferCopy){bytes->count, offset, size};
    memcpy((char*)bytes->items + bytes->count, data, size);
    bytes->count += size;
}

static void record_uploads(renderer* drawer, const frame_slot* slot) {
    if (drawer->pool_copies.count == 0)
        return;
    memcpy(slot->staging.bytes, drawer->pool_bytes.items, drawer->pool_bytes.count);
    vkCmdCopyBuffer(drawer->gpu->commands, slot->staging.buffer, drawer->pool.buffer,
                    (uint32_t)drawer->pool_copies.count, drawer->pool_copies.items);
    drawer->pool_copies.count = drawer->pool_bytes.count = 0;
}

void flush_pool_uploads(renderer* drawer) {
    frame_slot* slot = &drawer->slots[drawer->submitted % FRAME_SLOTS];
    gpu_reserve_host_buffer(drawer->gpu, &slot->staging, drawer->pool_bytes.count);
    gpu_begin(drawer->gpu);
    record_uploads(drawer, slot);
    gpu_submit(drawer->gpu, VK_NULL_HANDLE);
}

static void read_back(const renderer* drawer, const frame_slot* slot, const gpu_buffer* from, VkBufferCopy part) {
    if (part.size > 0)
        vkCmdCopyBuffer(drawer->gpu->commands, from->buffer, slot->readback.buffer, 1, &part);
}

static bool has_report(const frame_slot* slot, uint32_t view) {
    return view != EXAMPLE_MAIN_VIEW || (slot->path != PATH_SIMPLE && slot->path != PATH_RAYS);
}

static void record_readback(const renderer* drawer, const frame_slot* slot) {
    const size_t word = sizeof(uint32_t), report = sizeof(meshlod_scene_report);
    gpu_barrier(drawer->gpu);
    for (uint32_t view = 0; view < slot->view_count; ++view)
        if (has_report(slot, view))
            read_back(drawer, slot, &drawer->work,
                      (VkBufferCopy){drawer->constants.scenes[view].work_address * word, view * report, report});
    read_back(drawer, slot, &drawer->log,
              (VkBufferCopy){0, offsetof(frame_readback, log), EXAMPLE_LOG_HEADER_WORDS * word});
    read_back(drawer, slot, &drawer->requests, (VkBufferCopy){0, sizeof(frame_readback), drawer->requests.size});
    gpu_host_barrier(drawer->gpu);
}

void submit_frame(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    gpu_device* gpu = drawer->gpu;
    frame_slot* slot = &drawer->slots[drawer->submitted++ % FRAME_SLOTS];
    prepare_frame(drawer, view, options);
    gpu_reserve_host_buffer(gpu, &slot->staging, drawer->pool_bytes.count);
    gpu_reserve_host_buffer(gpu, &slot->readback, sizeof(frame_readback) + drawer->requests.size);
    slot->path = options->path;
    slot->view_count = drawer->constants.view_count;
    slot->is_reference = options->is_reference;

    gpu_begin_batch(gpu, &slot->batch);
    record_uploads(drawer, slot);
    record_frame_start(drawer, options);
    slot->simple_tested = record_passes(drawer, options);
    record_readback(drawer, slot);
    slot->mark_count = gpu->timestamp_count;
    memcpy(slot->kinds_before_mark, drawer->kinds_before_mark, sizeof(slot->kinds_before_mark));
    gpu_submit_batch(gpu, VK_NULL_HANDLE);
}

static uint32_t larger(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static void add_cascade_report(frame_result* result, meshlod_scene_report cascade) {
    meshlod_scene_report* report = &result->report;
    report->overflow |= cascade.overflow;
    report->nodes_needed = larger(report->nodes_needed, cascade.nodes_needed);
    report->meshlets_needed = larger(report->meshlets_needed, cascade.meshlets_needed);
    report->visible_needed = larger(report->visible_needed, cascade.visible_needed);
    result->shadow_meshlets += cascade.meshlets_drawn;
}

frame_result collect_frame(renderer* drawer) {
    const frame_slot* slot = &drawer->slots[drawer->collected++ % FRAME_SLOTS];
    gpu_wait_for_batch(drawer->gpu, &slot->batch);
    frame_readback read;
    memcpy(&read, slot->readback.bytes, sizeof(read));

    frame_result result = read_times(drawer->gpu, &slot->batch, slot->kinds_before_mark, slot->mark_count);
    result.is_reference = slot->is_reference;
    result.requests = slot->readback.bytes + sizeof(read);
    if (slot->path == PATH_SIMPLE)
        result.report = (meshlod_scene_report){.meshlets_tested = saturate_count(slot->simple_tested),
                                               .meshlets_drawn = read.log[0],
                                               .triangles_drawn = read.log[1]};
    if (has_report(slot, EXAMPLE_MAIN_VIEW)) {
        result.report = read.reports[EXAMPLE_MAIN_VIEW];
        result.back_face_pixels = read.log[0];
    }
    for (uint32_t cascade = 1; cascade < slot->view_count; ++cascade)
        add_cascade_report(&result, read.reports[cascade]);
    return result;
}

frame_result render_frame(renderer* drawer, const meshlod_view* view, const frame_options* options) {
    submit_frame(drawer, view, options);
    return collect_frame(drawer);
}
