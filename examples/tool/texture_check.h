// Measures how far the textures of a file's cuts are from their place in a model.
//
// A file does not say how its importer numbered materials, nor whether it turned V over. So materials are not compared,
// and the model's V runs whichever way fits the file's finest level better.
#pragma once

#include "selection.h"

typedef struct texture_check {
    const meshlod_hierarchy* hierarchy;
    const meshlod_host* host;
    const char* path;
    uint32_t set_count; // the UV sets that both have; 0 if the file claims nothing for them
    meshlod_mesh source;
    meshlod_attribute cut_sets[MESHLOD_MAX_ATTRIBUTES], source_sets[MESHLOD_MAX_ATTRIBUTES];
    float* turned[MESHLOD_MAX_ATTRIBUTES]; // each of the model's sets, with 1 - V
} texture_check;

// These end the program if they fail; `path` is for the message. The check points into itself, so do not copy it.
void begin_texture_check(texture_check* check, const meshlod_hierarchy* hierarchy, const meshlod_mesh* source,
                         const meshlod_host* host, const char* path);

// The largest over the sets, in mesh units.
float measure_slide(const texture_check* check, const selection* chosen);

void end_texture_check(texture_check* check);
