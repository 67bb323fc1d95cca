// What the command line asks for. The window's keys change some of it.
#pragma once

#include "../common/command.h"

#define MAX_FIELD 10000000 // instances

typedef enum shadow_kind {
    SHADOWS_NONE,
    SHADOWS_MAPS,
    SHADOWS_RAYS
} shadow_kind;

typedef struct settings {
    const char* files[MESHLOD_MAX_LEVELS];
    uint32_t file_count;
    const char* output;
    uint32_t json;
    uint32_t frames;
    uint32_t in_flight; // always, in a window
    uint32_t no_panel;

    bool is_scene;     // the one file is a cooked scene or a model, and no .mlod file
    uint32_t fast;     // for cooking it
    const char* cache; // or NULL

    uint32_t width, height;
    float distance, azimuth, elevation;
    bool has_distance, has_azimuth, has_elevation;
    double eye[3], target[3], fly_to[3];
    bool has_eye, has_target, has_fly_to;
    bool flies;

    uint32_t color; // EXAMPLE_COLOR_
    uint32_t path;  // a draw_path
    bool has_path;
    meshlod_view_options view;
    uint32_t two_sided;
    uint32_t comparison; // EXAMPLE_COMPARE_
    float divide;        // of a split view, as a share of the width

    uint32_t instances; // 0 is each file once, where it stands
    uint32_t no_occlusion;
    uint32_t persistent;
    uint32_t split;   // the scene's `software_pixels`
    uint32_t shadows; // a shadow_kind

    float ray_pixels; // 0 is the view's threshold
    float ray_budget; // in MB; 0 is the planner's default

    float budget; // in MB
    bool streams;

    uint32_t chain;
    number_list distances;
    float fade;

    const char* shader_folder;
    uint32_t validate;
} settings;

// The words of --color, --path and --compare.
extern const char* const color_names[];
extern const char* const path_names[];
extern const char* const comparison_names[];

bool traces_rays(const settings* asked);
bool draws_whole_meshes(const settings* asked);
uint64_t get_budget(const settings* asked); // in bytes

// Ends the program after --help or wrong usage. `words` ends in NULL.
settings read_settings(char** words);
