// Loads and streams a spoilt file whose checksums are valid, and uses whatever is accepted. An input that begins as a
// file does is the file, so tests/pinned/ is a corpus; any other is a list of edits to a sample.
#include "../../src/api/stream.h"
#include "../../src/api/validate.h"
#include "../support/fuzz/samples.h"
#include "../support/fuzz/target.h"
#include "../support/hosts.h"

const uint32_t seeded_run_count = 4000;

enum {
    SLOT_COUNT = 4
};

static meshlod_view make_view(void) {
    meshlod_view view;
    meshlod_view_options options = {.threshold = 20};
    REQUIRE(meshlod_make_point_view(&view, (float[]){1, 1, 1}, 60, 1080, &options, NULL) == MESHLOD_OK);
    return view;
}

static void use_hierarchy(const meshlod_hierarchy* hierarchy) {
    meshlod_host host = {.thread_count = 1};
    meshlod_result result = meshlod_validate(hierarchy, &host, NULL);
    REQUIRE(result == MESHLOD_OK || result == MESHLOD_ERROR_INVALID);
    uint32_t* meshlets = allocate_zeroed(hierarchy->meshlet_count + 1, sizeof(uint32_t));
    uint32_t* indices = allocate_zeroed(hierarchy->meshlet_triangle_count + 1, 3 * sizeof(uint32_t));
    meshlod_view view = make_view();
    meshlod_cut cut;
    meshlod_select(&cut, meshlets, hierarchy->meshlet_count, hierarchy, &view, NULL, NULL, NULL);
    meshlod_cut_by_triangles(&cut, meshlets, hierarchy->meshlet_count, hierarchy, 100, NULL);
    meshlod_write_indices(indices, NULL, hierarchy->meshlet_triangle_count, hierarchy, meshlets, cut.meshlet_count,
                          NULL);
    free(indices);
    free(meshlets);

    // What loads must pass the checks of saving, and then load again.
    meshlod_bytes bytes;
    meshlod_hierarchy again;
    REQUIRE(meshlod_save(&bytes, hierarchy, NULL, &host, NULL) == MESHLOD_OK);
    REQUIRE(meshlod_load(&again, bytes.data, bytes.size, &host, NULL) == MESHLOD_OK);
    REQUIRE(again.vertices.count == hierarchy->vertices.count);
    REQUIRE(memcmp(again.vertices.positions, hierarchy->vertices.positions, again.vertices.count * sizeof(float) * 3) ==
            0);
    meshlod_release_hierarchy(&again);
    meshlod_release_bytes(&bytes);
}

static void stream_file(const meshlod_file* file, const uint8_t* data, size_t size) {
    size_t budget = (size_t)file->page_size * SLOT_COUNT;
    uint32_t* pool = allocate_zeroed(budget + file->header_pages_size, 1);
    memcpy(pool + budget / 4, file->header_pages, file->header_pages_size);
    meshlod_residency_options options = {
        .budget = budget, .page_size = file->page_size, .flags = MESHLOD_RESIDENCY_PACKED_PAGES};
    meshlod_residency* residency;
    meshlod_stream* stream;
    REQUIRE(meshlod_make_residency(&residency, &options, NULL, NULL) == MESHLOD_OK);
    REQUIRE(meshlod_add_stream(&stream, residency, file, (uint32_t)(budget / 4), NULL) == MESHLOD_OK);
    meshlod_view view = make_view();
    for (int frame = 0; frame < 3; ++frame) {
        meshlod_cut cut;
        meshlod_page_load loads[SLOT_COUNT];
        uint32_t count;
        REQUIRE(meshlod_request_groups(stream, &view, NULL, NULL) == MESHLOD_OK);
        REQUIRE(meshlod_select_resident(&cut, NULL, 0, stream, pool, &view, NULL, NULL, NULL) == MESHLOD_OK);
        REQUIRE(meshlod_update_residency(&count, loads, SLOT_COUNT, residency, 0, 0, NULL) == MESHLOD_OK);
        for (const meshlod_page_load* load = loads; load < loads + count; ++load) {
            size_t offset = file->pages[load->page].offset < size ? (size_t)file->pages[load->page].offset : size;
            meshlod_result result = meshlod_decode_page(pool + load->address, file->page_size, file, load->page,
                                                        data + offset, size - offset, NULL);
            REQUIRE(meshlod_end_load(residency, load, result == MESHLOD_OK, NULL) == MESHLOD_OK);
        }
    }
    meshlod_release_residency(residency);
    free(pool);
}

static void require_clean_end(meshlod_result result, const meshlod_message* message) {
    REQUIRE(result == MESHLOD_OK || result == MESHLOD_ERROR_FILE || result == MESHLOD_ERROR_VERSION);
    REQUIRE((result == MESHLOD_OK) == (message->text[0] == '\0'));
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    if (size == 0)
        return 0;
    const meshlod_bytes* sample = get_sample(data[0]);
    bool is_file = size >= 8 && memcmp(data, sample->data, 8) == 0;
    size_t file_size = is_file ? size : sample->size;
    uint8_t* bytes = memcpy(allocate_zeroed(file_size, 1), is_file ? data : sample->data, file_size);
    if (!is_file)
        apply_edits(bytes, file_size, data + 1, size - 1);
    reseal_file(bytes, file_size);

    test_allocator allocator = {.limit = 1000 * file_size + (256 << 10)};
    meshlod_host host = {.thread_count = 1};
    use_test_allocator(&host, &allocator);
    meshlod_message message;
    meshlod_hierarchy hierarchy;
    meshlod_result loaded = meshlod_load(&hierarchy, bytes, file_size, &host, &message);
    require_clean_end(loaded, &message);
    if (loaded == MESHLOD_OK)
        use_hierarchy(&hierarchy);
    meshlod_release_hierarchy(&hierarchy);

    meshlod_file file;
    meshlod_result opened = meshlod_open(&file, bytes, file_size, &host, &message);
    require_clean_end(opened, &message);
    REQUIRE(opened == MESHLOD_OK || loaded != MESHLOD_OK);
    if (opened == MESHLOD_OK)
        stream_file(&file, bytes, file_size);
    meshlod_release_file(&file);
    REQUIRE(allocator.live_bytes == 0);
    free(bytes);
    return 0;
}
