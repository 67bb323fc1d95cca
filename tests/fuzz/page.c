// Decodes a spoilt page whose checksum is valid, between buffers of just the right size, and reads what is accepted as
// a shader would.
#include "../../src/api/geometry.h"
#include "../../src/core/checksum.h"
#include "../support/fuzz/samples.h"
#include "../support/fuzz/target.h"
#include "../support/hosts.h"

const uint32_t seeded_run_count = 20000;

enum {
    MOST_PAGES = 64
};

// A sanitizer reports any word that is outside the page.
static void read_vertices(meshlod_geometry geometry, const meshlod_file* file) {
    const meshlod_vertices* vertices = &file->outline.vertices;
    const uint32_t handles[] = {meshlod_get_attribute_handle(vertices, 0), meshlod_get_attribute_handle(vertices, 1),
                                meshlod_find_keys(vertices)};
    for (uint32_t v = 0; v < geometry.vertex_count; ++v) {
        volatile struct {
            meshlod_float3 position;
            meshlod_float4 normal, uv;
            uint32_t key;
        } vertex = {meshlod_get_position(geometry, v), meshlod_get_attribute(geometry, v, handles[0]),
                    meshlod_get_attribute(geometry, v, handles[1]), meshlod_get_key(geometry, v, handles[2], 0)};
        REQUIRE(handles[2] || vertex.key == 0);
        REQUIRE(!file->has_sources || meshlod_get_source(geometry, v) < vertices->source_count);
    }
}

static void read_as_a_shader(const uint32_t* words, const meshlod_file* file, const meshlod_page* page) {
    REQUIRE(words[MESHLOD_PAGE_FIRST_MESHLET] == page->first_meshlet);
    for (uint32_t i = 0; i < page->meshlet_count; ++i) {
        uint32_t address = meshlod_page_meshlet_address(0, i);
        meshlod_page_meshlet record;
        memcpy(&record, words + address, sizeof(record));
        meshlod_meshlet meshlet = record.meshlet;
        REQUIRE(meshlet.vertex_count <= file->outline.max_meshlet_vertices);
        REQUIRE(meshlet.triangle_count <= file->outline.max_meshlet_triangles);
        REQUIRE(meshlet.group < file->outline.group_count);
        REQUIRE(meshlet.source_group == MESHLOD_NONE || meshlet.source_group < meshlet.group);
        meshlod_geometry geometry = meshlod_get_page_geometry(words, address);
        for (uint32_t t = 0; t < meshlet.triangle_count; ++t) {
            meshlod_corners corners = meshlod_get_corners(geometry, t);
            REQUIRE(corners.x < meshlet.vertex_count && corners.y < meshlet.vertex_count &&
                    corners.z < meshlet.vertex_count);
        }
        read_vertices(geometry, file);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static meshlod_file files[SAMPLE_COUNT];
    if (size < 3)
        return 0;
    const meshlod_bytes* sample = get_sample(data[0]);
    meshlod_file* opened = &files[data[0] % SAMPLE_COUNT];
    if (!opened->storage)
        REQUIRE(meshlod_open(opened, sample->data, sample->size, NULL, NULL) == MESHLOD_OK);
    REQUIRE(opened->page_count <= MOST_PAGES);

    meshlod_page pages[MOST_PAGES];
    meshlod_file file = *opened;
    file.pages = memcpy(pages, opened->pages, opened->page_count * sizeof(meshlod_page));
    uint32_t index = data[1] % file.page_count;
    meshlod_page* page = &pages[index];
    if (file.encoding & MESHLOD_ENCODING_COMPRESSED && data[2] >= 224)
        page->stored_size = 1 + page->stored_size * (data[2] - 224u) / 32;
    uint8_t* stored = memcpy(allocate_zeroed(page->stored_size, 1), sample->data + page->offset, page->stored_size);
    apply_edits(stored, page->stored_size, data + 3, size - 3);
    page->checksum = ml_checksum(stored, page->stored_size);

    uint32_t* words = allocate_zeroed(page->decoded_size, 1);
    meshlod_result result =
        meshlod_decode_page(words, page->decoded_size, &file, index, stored, page->stored_size, NULL);
    REQUIRE(result == MESHLOD_OK || result == MESHLOD_ERROR_FILE);
    if (result == MESHLOD_OK)
        read_as_a_shader(words, &file, page);
    free(words);
    free(stored);
    return 0;
}
