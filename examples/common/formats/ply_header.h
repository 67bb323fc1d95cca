// The header of a PLY file: its elements, and the properties of each.
#pragma once

#include "../array.h"
#include "text.h"

typedef enum ply_encoding {
    PLY_TEXT,
    PLY_LITTLE_ENDIAN,
    PLY_BIG_ENDIAN
} ply_encoding;

typedef struct ply_type {
    const char *name, *other_name;
    size_t size;
    bool is_signed, is_real;
} ply_type;

typedef struct ply_property {
    word name;
    const ply_type* type;
    const ply_type* length_type; // NULL unless it is a list
} ply_property;

typedef struct ply_element {
    word name;
    uint32_t count;
    size_t first_property, property_count;
} ply_element;

typedef struct ply_header {
    ply_encoding encoding;
    array elements;   // of ply_element
    array properties; // of ply_property
    array textures;   // of word: the files that comments name, as MeshLab writes them
} ply_header;

// Leaves the reader just after the word end_header. Free the header whatever the result.
bool read_ply_header(ply_header* out, text_reader* text);
void free_ply_header(ply_header* header);
