// For the commands that simplify a model: their common options, the model, and a host with a progress bar.
#pragma once

#include "../common/command.h"
#include "../common/model.h"

typedef struct source {
    model model;
    meshlod_host host;
    meshlod_build_options options;

    uint32_t positions_only, lock_border, file_uvs, file_materials;
    double origin[3];
    float weights[MESHLOD_ATTRIBUTE_COLOR + 1]; // by kind
    int shown_percent;
} source;

// The second adds --positions-only to the first.
void add_simplify_options(command_line* line, source* input);
void add_source_options(command_line* line, source* input);

// For a command whose result is no glTF, so that it must say how its numbers relate to the file's.
void add_reading_options(command_line* line, source* input);

// After the line is parsed: turns the options into the library's terms, and sets up the host.
void settle_options(source* input, const command_line* line);

// Settles the options, reads the model at `line->input` with model_flags, and applies the options to it.
void open_source(source* input, const command_line* line, uint32_t flags);
void close_source(source* input);

// For the result of a call that was given the host. It clears the bar, and takes a bad option for wrong usage.
void require_built(meshlod_result result, const source* input, const command_line* line);
