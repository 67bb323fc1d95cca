// Holds what the GPU drew against the CPU, and one picture against another.
#pragma once

#include "stage.h"

// Sorted keys, each an instance in the high word and a meshlet in the low one. Free `keys`.
typedef struct drawn_set {
    uint64_t* keys;
    uint32_t count;
} drawn_set;

// Frees the pairs. Fails if one comes twice.
drawn_set make_set(uint32_t* pairs, uint32_t count);
// Renders a frame, which must not overflow.
drawn_set render_set(const meshlod_view* view, const frame_options* options);
// For the renderer's instances.
drawn_set select_on_cpu(const stage* set, const meshlod_view* view, bool flat);

bool set_has(drawn_set set, uint64_t key);
bool are_sets_equal(drawn_set a, drawn_set b);

// Fails if the GPU's set is not the CPU's, apart from meshlets within rounding of a threshold. Returns their number.
uint32_t check_against_cpu(drawn_set drawn, const stage* set, const meshlod_view* view);

// Fails unless one instance's meshlets in the set make a closed surface.
void check_watertight(drawn_set drawn, uint32_t instance, const meshlod_hierarchy* hierarchy);

typedef struct picture {
    uint32_t* colors; // RGBA from the lowest byte; the background has an alpha of 0
    float* depths;
    uint32_t width, height;
} picture;

// The renderer's targets.
picture take_picture(void);
picture render_picture(const meshlod_view* view, const frame_options* options);
void free_picture(picture* shot);

bool is_covered(const picture* shot, uint32_t x, uint32_t y);
uint32_t count_covered(const picture* shot);

// Every depth must be the same, bit for bit. So must every colour, but for a rare pixel where two surfaces tie in depth
// and the order of drawing decides. Frees `second`.
void check_same_picture(const picture* first, picture second);

// The same between a mesh shader and a vertex shader, after which a driver may round differently: colours may be one
// step apart and depths a few roundings, and one pixel in 5,000 may fall to the triangle beside it.
void check_similar_picture(const picture* first, picture second);

// The same between the raster path and another: under 0.2% of the pixels may be more than one step of colour apart.
void check_raster_picture(const picture* first, picture second);

// One view's part of what the rasterizers drew, for free: an id and a depth for each pixel, or for a cascade a depth.
uint32_t* read_raster_words(uint32_t slot);
