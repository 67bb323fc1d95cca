// For the commands that take a cut of a file: their common options, the hierarchy and the cut's triangles.
#pragma once

#include "../common/command.h"

enum {
    STANDARD_HEIGHT = 1080,
    STANDARD_DEGREES = 60
};

typedef enum cut_kind {
    CUT_BY_EYE,
    CUT_BY_ERROR,
    CUT_BY_TRIANGLES,
    CUT_BY_LEVEL
} cut_kind;

typedef struct cut_request {
    cut_kind kind;
    float error;
    uint32_t triangles, level;
    float eye[3], pixels;
    uint32_t height; // pixels over STANDARD_DEGREES
} cut_request;

typedef struct selection {
    meshlod_cut cut;
    uint32_t* meshlets;
    uint32_t* indices;   // the meshlets' triangles, in their order
    uint32_t* materials; // one a triangle
} selection;

// Also sets the defaults.
void add_cut_options(command_line* line, cut_request* request);

// After parsing, sets the request's kind. Returns how many of --error, --triangles and --level were given: 0 or 1.
int read_cut_kind(const command_line* line, cut_request* request);

// These end the program if they fail; `path` is for the message.
meshlod_hierarchy load_hierarchy(const char* path, const meshlod_host* host);
selection select_cut(const meshlod_hierarchy* hierarchy, const cut_request* request, const char* path);

void free_selection(selection* chosen);

// The cut's counts and errors, as a line of text or a JSON object.
void print_cut(const meshlod_cut* cut, bool json);
