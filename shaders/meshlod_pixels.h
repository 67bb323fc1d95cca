// The constants of the passes that sort pixels by material, and the layout of their buffer. This file is both C and
// HLSL.
#ifndef MESHLOD_PIXELS_H
#define MESHLOD_PIXELS_H

#include "meshlod_shared.h"

#define MESHLOD_SHADING_THREADS 64u // in a group of the engine's shader for a bin
#define MESHLOD_PIXEL_TILE_ 16u     // a group that counts or lists pixels takes a square of this side

// The constants of a pass of meshlod_bin_pixels_main, or of shading one bin. meshlod_make_pixel_passes fills them.
MESHLOD_STRUCT(meshlod_pixel_pass) {
    meshlod_uint groups_x, groups_y;
    meshlod_uint step; // private
    meshlod_uint bin;  // the engine sets this for each bin that it shades

    meshlod_uint bin_count;
    meshlod_uint width, height;
    meshlod_uint reserved;
};

#define MESHLOD_PIXELS_CLEAR_ 0u
#define MESHLOD_PIXELS_COUNT_ 1u
#define MESHLOD_PIXELS_PLACE_ 2u
#define MESHLOD_PIXELS_LIST_ 3u

// The buffer starts with one of these for each bin.
MESHLOD_STRUCT(meshlod_pixel_bin) {
    meshlod_uint groups_x, groups_y, groups_z; // D3D12_DISPATCH_ARGUMENTS
    meshlod_uint first;                        // in the list of pixels

    meshlod_uint pixel_count;
    meshlod_uint reserved0, reserved1, reserved2;
};

#define MESHLOD_PIXEL_BIN_WORDS_ 8u
#define MESHLOD_PIXEL_BIN_FIRST_ 3u
#define MESHLOD_PIXEL_BIN_COUNT_ 4u
#define MESHLOD_PIXEL_BIN_END_ 5u // of the pixels listed so far

// After the bins come a counter of the pixels that have a place, and then the list: x in a word's low half, y above.
MESHLOD_FUNCTION meshlod_uint meshlod_pixel_address_(meshlod_uint bin_count, meshlod_uint index) {
    return (bin_count + 1u) * MESHLOD_PIXEL_BIN_WORDS_ + index;
}

#endif
