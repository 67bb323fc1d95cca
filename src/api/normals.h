#pragma once

#include "core.h"

// Recalculation of normals on simplified levels. A corner's new normal averages the faces at its position that lie
// within the merge angle of its own face. It replaces the stored one where the two differ by more than the split angle.
typedef struct meshlod_normal_options {
    uint32_t recalculate; // nonzero turns it on; it needs a normal attribute, and makes new vertices in any preset
    float merge_angle;    // degrees, up to 180; 0 is 60, so for 0 degrees pass a negative angle
    float split_angle;    // the same, but 0 is 25
    uint32_t reserved[5];
} meshlod_normal_options;
