// Turns a cut into a picture.
#pragma once

#include "raster.h"
#include "selection.h"

#define COLORING_NAMES "shaded|meshlet|group|level|material|checker|normal"

typedef enum coloring {
    BY_LIGHT,
    BY_MESHLET,
    BY_GROUP,
    BY_LEVEL,
    BY_MATERIAL,
    BY_CHECKER,
    BY_NORMAL
} coloring;

enum {
    SAMPLES_ACROSS = 2
}; // a pixel

// RGB pixels, rows from the top. BY_CHECKER needs UVs. Free the result with free.
uint8_t* draw_cut(const meshlod_hierarchy* hierarchy, const selection* chosen, const camera* view, coloring colors,
                  bool wireframe);

enum {
    COMPARED_PANELS = 3,
    DIFFERENCE_GAIN = 4
};

// Two pictures of one size side by side, and then their difference times DIFFERENCE_GAIN. Free the result with free.
uint8_t* compare_pictures(const uint8_t* first, const uint8_t* second, uint32_t width, uint32_t height);
