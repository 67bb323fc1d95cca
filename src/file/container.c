#include "container.h"

#include "../core/checksum.h"

ml_tag_name ml_name_tag(uint32_t tag) {
    ml_tag_name name = {"????"};
    for (uint32_t i = 0; i < 4; ++i) {
        uint32_t byte = tag >> (8 * i) & 0xff;
        if (byte >= ' ' && byte <= '~')
            name.text[i] = (char)byte;
    }
    return name;
}

static meshlod_result ml_read_prefix(ml_prefix* prefix, const void* data, size_t size, meshlod_message* message) {
    ML_ZERO(*prefix);
    if (!data && size)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the file's data is NULL");
    if (size >= 4 && memcmp(data, "glTF", 4) == 0)
        return ml_fail(
            message, MESHLOD_ERROR_FILE,
            "not a meshlod file but glTF: once cooked, it has them in the buffer views of MESHLOD_hierarchy");
    if (size && memcmp(data, ML_MAGIC, size < sizeof(prefix->magic) ? size : sizeof(prefix->magic)) != 0)
        return ml_fail(message, MESHLOD_ERROR_FILE, "not a meshlod file: it does not begin with the signature");
    if (size < sizeof(*prefix))
        return ml_fail(message, MESHLOD_ERROR_FILE, "the file is cut short: %u bytes of a %u-byte prefix",
                       (unsigned)size, MESHLOD_PREFIX_SIZE);
    meshlod_result result = ml_check_byte_order(message);
    if (result != MESHLOD_OK)
        return result;
    memcpy(prefix, data, sizeof(*prefix));
    if (prefix->prefix_checksum != ml_checksum(data, offsetof(ml_prefix, prefix_checksum)))
        return ml_fail(message, MESHLOD_ERROR_FILE, "the file's prefix is damaged: its checksum does not match");
    if (prefix->version > ML_FORMAT_VERSION)
        return ml_fail(message, MESHLOD_ERROR_VERSION,
                       "the file has format version %u, and this release reads up to %d", prefix->version,
                       ML_FORMAT_VERSION);
    if (prefix->version == 0 || prefix->header_size < sizeof(*prefix) || prefix->header_size > prefix->file_size)
        return ml_fail(message, MESHLOD_ERROR_FILE, "the file's prefix has a bad version or size");
    if (prefix->header_size != (size_t)prefix->header_size)
        return ml_fail(message, MESHLOD_ERROR_LIMIT, "the file's header does not fit in this address space");
    return MESHLOD_OK;
}

meshlod_result meshlod_get_header_size(size_t* header_size, const void* data, size_t size, meshlod_message* message) {
    ml_clear_message(message);
    if (!header_size)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "header_size is NULL");
    ml_prefix prefix;
    meshlod_result result = ml_read_prefix(&prefix, data, size, message);
    *header_size = result == MESHLOD_OK ? (size_t)prefix.header_size : 0;
    return result;
}

static meshlod_result ml_note_chunk(ml_container* chunks, ml_chunk_header header, const uint8_t* data,
                                    meshlod_message* message) {
    for (uint32_t kind = 0; kind < ML_CHUNK_KINDS; ++kind) {
        if (header.tag != ml_chunk_tag(kind))
            continue;
        if (chunks->known[kind].data)
            return ml_fail(message, MESHLOD_ERROR_FILE, "the file has two %s chunks", ml_name_tag(header.tag).text);
        chunks->known[kind].data = data;
        chunks->known[kind].size = (size_t)header.size;
        return MESHLOD_OK;
    }
    if (header.flags & ML_CHUNK_REQUIRED)
        return ml_fail(message, MESHLOD_ERROR_VERSION, "the file needs a release that knows its %s chunk",
                       ml_name_tag(header.tag).text);
    return MESHLOD_OK;
}

meshlod_result ml_read_container(ml_container* chunks, const void* data, size_t size, meshlod_message* message) {
    ML_ZERO(*chunks);
    meshlod_result result = ml_read_prefix(&chunks->prefix, data, size, message);
    if (result != MESHLOD_OK)
        return result;
    const uint8_t* bytes = (const uint8_t*)data;
    size_t at = sizeof(ml_prefix), end = (size_t)chunks->prefix.header_size;
    if (size < end)
        return ml_fail(message, MESHLOD_ERROR_FILE, "the file is cut short: %.0f bytes of a %.0f-byte header",
                       (double)size, (double)end);
    if (chunks->prefix.header_checksum != ml_checksum(bytes + at, end - at))
        return ml_fail(message, MESHLOD_ERROR_FILE, "the file's header is damaged: its checksum does not match");

    for (uint32_t i = 0; i < chunks->prefix.chunk_count && result == MESHLOD_OK; ++i) {
        ml_chunk_header header;
        if (end - at < sizeof(header))
            return ml_fail(message, MESHLOD_ERROR_FILE, "chunk %u starts past the end of the header", i);
        memcpy(&header, bytes + at, sizeof(header));
        at += sizeof(header);
        if (header.size > (end - at) / ML_CHUNK_ALIGNMENT * ML_CHUNK_ALIGNMENT)
            return ml_fail(message, MESHLOD_ERROR_FILE, "the %s chunk runs past the end of the header",
                           ml_name_tag(header.tag).text);
        result = ml_note_chunk(chunks, header, bytes + at, message);
        at += (size_t)ml_align_size(header.size, ML_CHUNK_ALIGNMENT);
    }
    chunks->end = at;
    return result;
}

static bool ml_is_chunk_written(const ml_file_chunk* chunks, uint32_t kind) {
    return (chunks[ML_CHUNK_INFO].size > 0 && kind < ML_CHUNK_ORIGIN) || chunks[kind].size > 0;
}

uint64_t ml_container_size(const ml_file_chunk* chunks) {
    uint64_t size = sizeof(ml_prefix);
    for (uint32_t kind = 0; kind < ML_CHUNK_KINDS; ++kind)
        if (ml_is_chunk_written(chunks, kind))
            size += sizeof(ml_chunk_header) + ml_align_size(chunks[kind].size, ML_CHUNK_ALIGNMENT);
    return size;
}

void ml_write_container(uint8_t* file, const ml_file_chunk* chunks, uint64_t header_size, uint64_t file_size) {
    uint8_t* at = file + sizeof(ml_prefix);
    uint32_t count = 0;
    for (uint32_t kind = 0; kind < ML_CHUNK_KINDS; ++kind) {
        if (!ml_is_chunk_written(chunks, kind))
            continue;
        ++count;
        size_t size = chunks[kind].size, padded = (size_t)ml_align_size(size, ML_CHUNK_ALIGNMENT);
        bool optional = kind >= ML_CHUNK_SIZES && kind <= ML_CHUNK_USER;
        ml_chunk_header header = {ml_chunk_tag(kind), optional ? 0 : (uint32_t)ML_CHUNK_REQUIRED, size};
        memcpy(at, &header, sizeof(header));
        at += sizeof(header);
        if (size)
            memcpy(at, chunks[kind].data, size);
        memset(at + size, 0, padded - size);
        at += padded;
    }
    ml_prefix prefix = {{0}, ML_FORMAT_VERSION, count, header_size, file_size, 0, 0};
    memcpy(prefix.magic, ML_MAGIC, sizeof(prefix.magic));
    prefix.header_checksum = ml_checksum(file + sizeof(prefix), (size_t)header_size - sizeof(prefix));
    prefix.prefix_checksum = ml_checksum(&prefix, offsetof(ml_prefix, prefix_checksum));
    memcpy(file, &prefix, sizeof(prefix));
}
