// Small valid files, and a way for a fuzzer's bytes to spoil them.
#pragma once

#include <string.h>

#include "../saved.h"

enum {
    SAMPLE_COUNT = 12
};

// Each encoding: with positions alone, with attributes and materials, and with keys and source indices too.
static inline const meshlod_bytes* get_sample(uint32_t index) {
    static meshlod_bytes samples[SAMPLE_COUNT];
    index %= SAMPLE_COUNT;
    if (!samples[index].data) {
        test_mesh mesh = index < 4 ? make_ring(250, 1) : make_sphere(110);
        add_materials(&mesh, 1 + index / 4, 1);
        mesh.triangle_count -= 8;
        meshlod_hierarchy hierarchy = build_and_free(mesh, MESHLOD_PRESET_DEFAULT, 16);
        if (index >= 8) { // any bytes will do
            hierarchy.vertices.keys = (uint32_t*)(void*)hierarchy.vertices.positions;
            hierarchy.vertices.key_size = 4;
        }
        samples[index] = save_as(&hierarchy, index % 4, 2048, index >= 8);
        meshlod_release_hierarchy(&hierarchy);
    }
    return &samples[index];
}

// The script is a count, then that many edits of 8 bytes: a kind, a place and a value.
static inline void apply_edits(uint8_t* bytes, size_t size, const uint8_t* script, size_t script_size) {
    size_t count = script_size ? 1 + (size_t)script[0] * script[0] * script[0] / (1 << 19) : 0;
    for (const uint8_t* edit = script + 1; count-- > 0 && script_size >= 9 && size >= 4; edit += 8, script_size -= 8) {
        size_t at = (read_u32(edit) >> 8) % size;
        uint8_t* word = bytes + (at / 4 % (size / 4)) * 4;
        uint32_t value = read_u32(edit + 4), other = read_u32(bytes + value % (size / 4) * 4);
        const uint32_t words[] = {value, value % 300, 0 - value % 4, read_u32(word) + value % 33 - 16, other};
        if (edit[0] % 8 < 5)
            write_u32(word, words[edit[0] % 8]);
        else
            bytes[at] = (uint8_t)(edit[0] % 8 == 5 ? value : bytes[at] ^ 1u << value % 8);
    }
}
