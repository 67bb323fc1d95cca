// Reads models from memory, and looks at their corners.
#pragma once

#include "../../examples/common/formats/formats.h"
#include "../support/test.h"

static inline bool try_reading(model* out, format_reader* reader, const void* data, size_t size, uint32_t flags) {
    model_file file = {.content = {data, size}, .flags = flags};
    return parse_model(out, reader, &file, NULL, &test_message);
}

static inline void check_read(bool succeeded) {
    CHECK_THAT(succeeded, "refused: %s", test_message.text);
}

static inline void check_refused(bool succeeded, const char* cause) {
    CHECK_THAT(!succeeded, "it was read, and not refused for \"%s\"", cause);
    CHECK_THAT(strstr(test_message.text, cause), "\"%s\" does not say \"%s\"", test_message.text, cause);
}

static inline const float* corner_position(const model* read, size_t corner) {
    return (const float*)((const char*)read->mesh.positions +
                          ((const uint32_t*)read->mesh.indices)[corner] * read->mesh.position_stride);
}

static inline const float* corner_attribute(const model* read, size_t corner, meshlod_attribute_kind kind) {
    for (size_t a = 0; a < read->mesh.attribute_count; ++a)
        if (read->attributes[a].kind == (uint32_t)kind)
            return corner_position(read, corner) +
                   ((const float*)read->attributes[a].data - (const float*)read->mesh.positions);
    FAIL("there is no attribute of kind %d", kind);
}

#define CHECK_FLOATS(floats, ...)                                         \
    do {                                                                  \
        const double expected[] = {__VA_ARGS__};                          \
        for (size_t at = 0; at < sizeof(expected) / sizeof(double); ++at) \
            CHECK_NEAR((floats)[at], expected[at], 1e-4);                 \
    } while (0)
