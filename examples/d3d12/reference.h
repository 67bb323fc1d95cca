// The picture that the sample should draw, made on the CPU from meshlod_select's cuts of the whole meshes.
#pragma once

#include "world.h"

enum {
    PIXELS = WIDTH * HEIGHT
};

// Rows from the top, with the bytes red, green, blue and alpha. Free it with free. The view's MESHLOD_VIEW_CULL_FRONT
// is honoured.
uint8_t* draw_reference(const sample_world* world, const meshlod_view* view);

typedef struct picture_verdict {
    uint32_t covered; // pixels of the reference that are not background
    uint32_t wrong;   // pixels that differ by more than rounding
    bool passed;
} picture_verdict;

// A picture passes if the reference shows something, and at most one of its pixels in 2,000 is wrong. Those few are
// where the GPU rounds a corner or a depth the other way, and shows the triangle beside or behind.
picture_verdict judge_picture(const uint8_t* picture, const uint8_t* reference);
