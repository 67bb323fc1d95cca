#pragma once

#include "build.h"
#include "view.h"

// ---------------------------------------------------------------------------------------------------------------------
// Discrete levels
// ---------------------------------------------------------------------------------------------------------------------

// Whole meshes over one vertex buffer. Level 0 has the source's triangles; each later one has fewer.
typedef struct meshlod_chain {
    meshlod_chain_level* levels;
    uint32_t* indices; // level by level, then by material, each range ordered for the vertex cache
    // For each level, its materials by rising id. `first` and `count` are in triangles, from the start of `indices`.
    meshlod_material_range* materials;

    uint32_t level_count;
    uint32_t triangle_count; // of all levels
    uint32_t material_count; // of all levels

    meshlod_sphere bounds; // holds every level

    meshlod_vertices vertices;

    meshlod_storage* storage;

    const void* user_data; // of a loaded chain: a copy of what it was saved with
    size_t user_size;

    uint64_t reserved[8 - MESHLOD_POINTER_WORDS_];
} meshlod_chain;

// One level to make: it stops at whichever limit comes first. At least one must be set; 0 is no limit.
typedef struct meshlod_chain_target {
    float ratio;             // the share of the source's triangles to keep, below 1
    uint32_t triangle_count; // the most to keep, unless locks, materials or `error` stop it sooner
    float error;             // in mesh units; the level's `error` is never more
    uint32_t reserved[5];
} meshlod_chain_target;

typedef struct meshlod_chain_options {
    // The levels after the source, from finer to coarser; fewer than MESHLOD_MAX_LEVELS. One that comes out with no
    // fewer triangles than the one before is left out. With none, the three options below pick the levels.
    const meshlod_chain_target* targets;
    uint32_t target_count;

    float reduction;        // the share of triangles that each level keeps of the one before, up to 0.95; 0 is 0.5
    uint32_t max_levels;    // the source included; 0 is MESHLOD_MAX_LEVELS
    uint32_t min_triangles; // aim no level lower than this; 0 is 64

    // The camera that each level's `distance` is for. Selection uses the view's own.
    float threshold; // in pixels; 0 is 1
    float degrees;   // 0 is 60
    uint32_t height; // pixels over those degrees; 0 is 1080

    // These steer the simplifier as in meshlod_build_options. Each level's distance is measured whatever they say.
    uint32_t preset;
    meshlod_simplify_options simplify;
    meshlod_normal_options normals;

    uint32_t reserved[14];
} meshlod_chain_options;

// Builds a chain of a mesh. The result owns copies of all it needs; free it with meshlod_release_chain. Its bytes
// depend on the mesh and the options alone. A mesh with no triangle gives no level. Fails as meshlod_build does.
MESHLOD_API meshlod_result meshlod_build_chain(meshlod_chain* chain, const meshlod_mesh* mesh,
                                               const meshlod_chain_options* options, const meshlod_host* host,
                                               meshlod_message* message);

// Frees a chain and empties it. An empty one is fine.
MESHLOD_API void meshlod_release_chain(meshlod_chain* chain);

// Picks the coarsest level whose error projects within the view's threshold; biases and a forced level count as they do
// for meshlets. It reads only `levels`, `level_count` and `bounds`, so an engine can fill those from its own files.
//
// `previous` is the instance's level of the frame before, or MESHLOD_NONE. With a `hysteresis` above 0, and
// below 1, a coarser level than that is taken only once its error is under the threshold by that share. A NULL instance
// is the mesh where it stands. Fails with MESHLOD_ERROR_ARGUMENT, and sets the level to 0, for a chain with no level,
// an empty view or a hysteresis out of range.
MESHLOD_API meshlod_result meshlod_select_level(uint32_t* level, const meshlod_chain* chain, const meshlod_view* view,
                                                const meshlod_instance* instance, uint32_t previous, float hysteresis,
                                                meshlod_message* message);

// For `count + 1` models of the caller's own, with `count` rising `distances` between them: the one or two to draw at
// `eye_distance`, and their weights. Each fade runs from its distance less `fade` to its distance plus `fade`; with no
// fade, the coarser model starts at the distance. Fails with MESHLOD_ERROR_ARGUMENT, naming the distances, if they do
// not rise or their fades overlap. To draw a fade, see meshlod_is_coarser_pixel.
MESHLOD_API meshlod_result meshlod_select_explicit(meshlod_blend* blend, const float* distances, size_t count,
                                                   float fade, float eye_distance, meshlod_message* message);
