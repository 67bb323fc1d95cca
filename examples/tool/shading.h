// Turns a cut into a picture.
#pragma once

#include "raster.h"
#include "selection.h"

#define COLORING_NAMES "shaded|meshlet|group|level|material|checker"

typedef enum coloring {
    BY_LIGHT,
    BY_MESHLET,
    BY_GROUP,
    BY_LEVEL,
    BY_MATERIAL,
    BY_CHECKER
} coloring;

enum {
    SAMPLES_ACROSS = 2
}; // a pixel

// RGB pixels, rows from the top. BY_CHECKER needs UVs. Free the result with free.
uint8_t* draw_cut(const meshlod_hierarchy* hierarchy, const selection* chosen, const camera* view, coloring colors,
                  bool wireframe);
