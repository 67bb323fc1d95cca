// What the fuzzers of the model readers share.
#pragma once

#include <ctype.h>

#include "../../../examples/common/formats/formats.h"
#include "target.h"

static inline size_t find_token_end(const uint8_t* text, size_t size, size_t at) {
    while (at < size && (isalnum(text[at]) || text[at] == '.' || text[at] == '_'))
        ++at;
    return at;
}

// Random bytes never get past a header, so an input whose first byte is odd is a script of edits to a sound file: each
// 4 bytes swap a word for a number or for another of its words, change a byte, or cut the file. Free the result.
static inline byte_span make_model_input(const uint8_t* data, size_t size, const char* sample) {
    static const char* const numbers[] = {"0",  "1",    "2",    "3",    "4",          "5", "-1",
                                          "16", "5121", "5123", "1e38", "4294967295", ""};
    if (!size || data[0] % 2 == 0)
        return (byte_span){memcpy(must_allocate(size, 1), size ? (const void*)data : "", size), size};
    uint8_t text[8192];
    size_t sample_size = strlen(sample), length = sample_size, count = data[0] / 2 % 6;
    memcpy(text, sample, length + 1);
    for (const uint8_t* edit = data + 1; count-- > 0 && length && size >= (size_t)(edit - data) + 4; edit += 4) {
        size_t at = (edit[1] | (size_t)edit[2] << 8) % length;
        if (edit[0] % 16 == 0) {
            length = at;
        } else if (edit[0] % 16 == 1) {
            text[at] = edit[3];
        } else {
            bool is_number = edit[0] % 16 > 4;
            while (at < length && (is_number ? !isdigit(text[at]) : !isalpha(text[at])))
                ++at;
            const char* put = is_number ? numbers[edit[3] % (sizeof(numbers) / sizeof(numbers[0]))]
                                        : sample + sample_size * edit[3] / 256;
            size_t put_size = is_number ? strlen(put) : find_token_end((const uint8_t*)put, strlen(put), 0);
            size_t end = find_token_end(text, length, at);
            memmove(text + at + put_size, text + end, length - end);
            memcpy(text + at, put, put_size); // NOLINT(bugprone-not-null-terminated-result): within the text
            length += put_size - (end - at);
        }
    }
    return (byte_span){memcpy(must_allocate(length, 1), text, length), length};
}

// A file is refused with a message, or gives triangles whose indices and materials are in range.
static inline int fuzz_reader(format_reader* reader, const uint8_t* data, size_t size, const char* sample) {
    model_file file = {.content = make_model_input(data, size, sample)};
    meshlod_message message = {""};
    model read;
    if (parse_model(&read, reader, &file, NULL, &message)) {
        REQUIRE(read.mesh.triangle_count > 0);
        for (size_t i = 0; i < 3 * read.mesh.triangle_count; ++i) {
            REQUIRE(((const uint32_t*)read.mesh.indices)[i] < read.mesh.vertex_count);
            uint32_t id = read.mesh.materials ? read.mesh.materials[i / 3] : 0;
            REQUIRE(id < read.material_count && read.materials[id].name);
        }
        free_model(&read);
    } else {
        REQUIRE(message.text[0] && !read.mesh.positions);
        REQUIRE(file.content.size != strlen(sample) || memcmp(file.content.data, sample, file.content.size) != 0);
    }
    free((void*)file.content.data);
    return 0;
}
