// The binary container: a header, a chunk of JSON, and a chunk for the first buffer.
#pragma once

enum {
    GLB_MAGIC = 0x46546c67, // "glTF"
    GLB_JSON = 0x4e4f534a,
    GLB_BIN = 0x004e4942,
    GLB_HEADER_SIZE = 12,
    GLB_CHUNK_HEADER_SIZE = 8
};
