// The options of `build` and `cook` for the hierarchy and its file.
#pragma once

#include "../common/command.h"

typedef struct encoding {
    meshlod_save_options options;
    uint32_t packed;
    uint32_t bits[MESHLOD_ATTRIBUTE_COLOR + 1]; // by kind
} encoding;

void add_hierarchy_options(command_line* line, meshlod_build_options* options);
void add_encoding_options(command_line* line, encoding* file);

// After the line is parsed: sets the encoding, and ends the program if the options do not suit it.
void check_encoding(const command_line* line, encoding* file);
