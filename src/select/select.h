// Selection for one view and one instance, in the pieces that streaming shares.
#pragma once

#include "cut.h"

typedef struct ml_node_range {
    uint32_t next, end;
} ml_node_range;

// Of the hierarchy it reads only the groups and the tree.
typedef struct ml_selector {
    const meshlod_hierarchy* hierarchy;
    meshlod_select_options options;
    meshlod_instance instance;
    meshlod_cull_view cull;
    meshlod_detail detail;
    meshlod_facing facing;

    bool dropped;      // the instance is too small for the view, and has no group to draw
    bool all_resident; // true at first; with it false, the walk keeps the nodes that are wholly too coarse

    uint32_t nodes_tested;
    uint32_t next_group; // of a flat selection
    uint32_t depth;
    ml_node_range stack[MESHLOD_MAX_TREE_HEIGHT];
} ml_selector;

// Checks the view and the options. The instance and the options may be NULL; the hierarchy may not.
ML_PRIVATE meshlod_result ml_begin_selection(ml_selector* selector, const meshlod_hierarchy* hierarchy,
                                             const meshlod_view* view, const meshlod_instance* instance,
                                             const meshlod_select_options* options, meshlod_message* message);

// The next group that is needed and may hold a meshlet to draw, or MESHLOD_NONE. With `options.flat`, it is simply the
// next that is needed.
ML_PRIVATE uint32_t ml_next_group(ml_selector* selector);

// meshlod_is_group_needed, compiled once. MESHLOD_NONE is never needed.
ML_PRIVATE bool ml_is_group_needed(const ml_selector* selector, uint32_t group);

// The frustum, small-size and cone tests.
ML_PRIVATE bool ml_is_meshlet_culled(const ml_selector* selector, const meshlod_meshlet* meshlet);
