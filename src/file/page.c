// A checksum guards against accidents, not against a file made to do harm. So whatever a shader or a loop will use as
// an index is also checked, once the page is decoded and the same way whether it was compressed or not.
#include "page.h"

#include "../core/checksum.h"
#include "../hierarchy/check.h"
#include "../packed/page_codec.h"
#include "decompress.h"

static bool ml_is_linked(const meshlod_file* file, uint32_t finer, uint32_t coarser) {
    if (finer >= file->outline.group_count)
        return false;
    const meshlod_file_index* index = file->index;
    uint32_t low = index->first_coarser[finer], high = index->first_coarser[finer + 1];
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (index->coarser[middle] == coarser)
            return true;
        if (index->coarser[middle] < coarser)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

static bool ml_is_listed_material(const meshlod_hierarchy* outline, uint32_t material) {
    uint32_t low = 0;
    for (uint32_t count = outline->material_count; count > 1; count -= count / 2)
        low += outline->materials[low + count / 2].material <= material ? count / 2 : 0;
    return outline->material_count && outline->materials[low].material == material;
}

// These return what is wrong, or NULL.
static const char* ml_record_fault(const meshlod_file* file, const meshlod_page_meshlet* record) {
    const meshlod_hierarchy* outline = &file->outline;
    meshlod_meshlet meshlet = record->meshlet;
    if (meshlet.vertex_count - 1 >= outline->max_meshlet_vertices ||
        meshlet.triangle_count - 1 >= outline->max_meshlet_triangles)
        return "a meshlet is empty or past the limits";
    if (meshlet.group >= outline->group_count ||
        record->index - outline->groups[meshlet.group].first_meshlet >= outline->groups[meshlet.group].meshlet_count)
        return "a meshlet is not in its group";
    if (meshlet.source_group != MESHLOD_NONE && !ml_is_linked(file, meshlet.source_group, meshlet.group))
        return "a meshlet was made from a group that has no link to its own";
    if (!ml_is_sane_sphere(meshlet.bounds))
        return "a meshlet's bounds are no sphere";
    uint32_t level = meshlet.source_group == MESHLOD_NONE ? 0 : outline->groups[meshlet.source_group].level + 1;
    if (meshlod_meshlet_level(meshlet) != level || level > outline->groups[meshlet.group].level)
        return "a meshlet has the wrong level";
    return ml_is_listed_material(outline, meshlod_meshlet_material(meshlet)) ? NULL : "a material is not in the header";
}

static const char* ml_records_fault(const meshlod_file* file, const meshlod_page* page, ml_page_parts parts) {
    if (parts.header->first_meshlet != page->first_meshlet || parts.header->meshlet_count != page->meshlet_count ||
        parts.header->triangle_count != page->triangle_count || parts.header->vertex_count != page->vertex_count)
        return "its counts are not the header's";
    uint32_t triangles = 0, vertices = 0;
    for (uint32_t i = 0; i < page->meshlet_count; ++i) {
        const meshlod_page_meshlet* record = &parts.records[i];
        uint32_t to_triangles = (page->meshlet_count - i) * MESHLOD_PAGE_MESHLET_WORDS;
        bool placed =
            ml_is_packed(file->encoding) ||
            (record->vertex_words == file->vertex_words && record->meshlet.first_triangle == to_triangles + triangles &&
             record->meshlet.first_vertex == to_triangles + page->triangle_count + vertices * file->vertex_words);
        if (record->index != page->first_meshlet + i || !placed)
            return "a meshlet is out of place";
        const char* fault = ml_record_fault(file, record);
        if (fault)
            return fault;
        triangles += record->meshlet.triangle_count;
        vertices += record->meshlet.vertex_count;
    }
    return triangles == page->triangle_count && vertices == page->vertex_count ? NULL : "its meshlets do not add up";
}

// Adding 256 - count to a corner carries out of its byte just when the corner is out of range.
static const char* ml_triangles_fault(ml_page_parts parts) {
    uint32_t faults = 0;
    for (uint32_t i = 0; i < parts.header->meshlet_count; ++i) {
        const uint32_t* triangles = ml_record_triangles(&parts.records[i]);
        uint32_t room = (256 - parts.records[i].meshlet.vertex_count) * 0x010101u;
        for (uint32_t t = 0; t < parts.records[i].meshlet.triangle_count; ++t)
            faults |= (((triangles[t] + room) ^ triangles[t] ^ room) & 0x01010100u) | (triangles[t] >> 24);
    }
    return faults ? "a triangle names a vertex that its meshlet does not have" : NULL;
}

static const char* ml_sources_fault(const meshlod_file* file, ml_page_parts parts) {
    uint32_t largest = 0;
    if (!file->has_sources)
        return NULL;
    for (uint32_t v = 1; v <= parts.header->vertex_count; ++v)
        largest = ml_max(largest, parts.vertices[v * file->vertex_words - 1]);
    return largest < file->outline.vertices.source_count ? NULL : "a source vertex is out of range";
}

static void ml_copy_stored(void* decoded, const void* stored, size_t size) {
    if (decoded != stored)
        memcpy(decoded, stored, size);
}

static const char* ml_copy_page(const meshlod_file* file, const meshlod_page* page, ml_page_parts parts,
                                const uint8_t* stored) {
    ml_copy_stored(parts.header, stored, page->decoded_size);
    const char* fault = ml_records_fault(file, page, parts);
    return fault ? fault : ml_triangles_fault(parts);
}

static const char* ml_expand_page(const meshlod_file* file, const meshlod_page* page, ml_page_parts parts,
                                  const uint8_t* stored) {
    ml_coded_bytes coded = {stored, page->stored_size};
    uint32_t scratch[ML_SPAN_WORDS];
    if (!ml_decompress_records(parts, page, file->vertex_words, &coded))
        return "its meshlets do not decode";
    const char* fault = ml_records_fault(file, page, parts);
    if (fault)
        return fault;
    if (!ml_decompress_triangles(parts, &coded, scratch))
        return "its triangles do not decode";
    if (!ml_decompress_vertices(parts, &file->index->format, &coded, scratch))
        return "its vertices do not decode";
    uint32_t* end = parts.vertices + (size_t)page->vertex_count * file->vertex_words;
    memset(end, 0, page->decoded_size - (size_t)((char*)end - (char*)parts.header));
    return NULL;
}

static const char* ml_decode_float_page(uint32_t* words, const meshlod_file* file, const meshlod_page* page,
                                        const uint8_t* stored) {
    ml_page_parts parts = ml_split_page(words, page->meshlet_count, page->triangle_count);
    const char* fault = ml_is_compressed(file->encoding) ? ml_expand_page(file, page, parts, stored)
                                                         : ml_copy_page(file, page, parts, stored);
    return fault ? fault : ml_sources_fault(file, parts);
}

static const char* ml_packed_sources_fault(const meshlod_file* file, meshlod_geometry geometry) {
    for (uint32_t v = 0; file->has_sources && v < geometry.vertex_count; ++v)
        if (meshlod_get_source(geometry, v) >= file->outline.vertices.source_count)
            return "a source vertex is out of range";
    return NULL;
}

static const char* ml_decode_packed_page(uint32_t* words, const meshlod_file* file, const meshlod_page* page,
                                         const uint8_t* stored) {
    const ml_packed_format* format = &file->index->packed;
    ml_page_parts parts = ml_split_page(words, page->meshlet_count, 0);
    if (ml_is_compressed(file->encoding)) {
        memset(words, 0, page->decoded_size);
        ml_fill_page_header(parts.header, page);
        if (!ml_decompress_packed_page(words, page->decoded_size / 4, format, stored, page->stored_size))
            return "its meshlets do not decode";
    } else {
        ml_copy_stored(words, stored, page->decoded_size);
    }
    const char* fault = ml_records_fault(file, page, parts);
    for (uint32_t i = 0; i < page->meshlet_count && !fault; ++i) {
        uint32_t address = meshlod_page_meshlet_address(0, i);
        fault = ml_packed_meshlet_fault(words, page->decoded_size / 4, address, format);
        fault = fault ? fault : ml_packed_sources_fault(file, meshlod_get_page_geometry(words, address));
    }
    return fault;
}

meshlod_result meshlod_decode_page(void* decoded, size_t capacity, const meshlod_file* file, uint32_t page,
                                   const void* data, size_t size, meshlod_message* message) {
    ml_clear_message(message);
    if (!decoded || (uintptr_t)decoded % 4 || !file || !data)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a pointer is NULL, or the output is not aligned to 4 bytes");
    if (decoded == data && ml_is_compressed(file->encoding))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a compressed page cannot be decoded in place");
    if (page >= file->page_count)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "page %u is past the file's %u pages", page, file->page_count);
    const meshlod_page* entry = &file->pages[page];
    if (capacity < entry->decoded_size)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY, "page %u decodes to %u bytes, and there is room for %u", page,
                       entry->decoded_size, (unsigned)capacity);
    if (size < entry->stored_size)
        return ml_fail(message, MESHLOD_ERROR_FILE, "page %u is cut short: %u bytes of %u", page, (unsigned)size,
                       entry->stored_size);
    if (ml_checksum(data, entry->stored_size) != entry->checksum)
        return ml_fail(message, MESHLOD_ERROR_FILE,
                       "page %u is damaged or from another file: its checksum does not match", page);

    const char* fault = ml_is_packed(file->encoding)
                            ? ml_decode_packed_page((uint32_t*)decoded, file, entry, (const uint8_t*)data)
                            : ml_decode_float_page((uint32_t*)decoded, file, entry, (const uint8_t*)data);
    return fault ? ml_fail(message, MESHLOD_ERROR_FILE, "page %u is malformed: %s", page, fault) : MESHLOD_OK;
}

meshlod_result ml_decode_list(uint32_t* words, const meshlod_file* file, ml_file_block block, const uint8_t* stored,
                              meshlod_message* message) {
    if (ml_checksum(stored, block.size) != block.checksum)
        return ml_fail(message, MESHLOD_ERROR_FILE, "the block at byte %.0f is damaged: its checksum does not match",
                       (double)block.offset);
    if (block.kind == ML_BLOCK_UNKNOWN)
        return MESHLOD_OK;
    const ml_file_info* info = &file->index->info;
    ml_list_shape shape = ml_shape_of_list(block.kind, info, &file->outline);
    uint32_t count = ml_list_part_count(shape, block.part);
    ml_coded_bytes coded = {stored, block.size};
    if (!ml_are_lists_compressed(file->encoding))
        memcpy(words, stored, block.size);
    else if (!ml_decompress_words(words, count, shape.words, &coded))
        return ml_fail(message, MESHLOD_ERROR_FILE, "the block at byte %.0f does not decode", (double)block.offset);
    if (block.kind == ML_LIST_UNUSED)
        return MESHLOD_OK;
    uint32_t largest = 0, limit = block.kind == ML_LIST_INDICES ? info->vertex_count : info->source_count;
    for (uint32_t i = 0; i < count; ++i)
        largest = ml_max(largest, words[i]);
    return largest < limit ? MESHLOD_OK
                           : ml_fail(message, MESHLOD_ERROR_FILE, "the block at byte %.0f names vertex %u of %u",
                                     (double)block.offset, largest, limit);
}
