// Sorts a view's pixels into bins, so that each material's compute shader runs on its own pixels alone, with full waves.
// It knows nothing of meshlets.
//
// Entry point: meshlod_bin_pixels_main (cs_6_0), to be run as meshlod_make_pixel_passes lists it. The engine defines:
//
//     RWStructuredBuffer<uint> meshlod_pixels;   // buffer_size bytes, of any content
//
//     meshlod_pixel_pass meshlod_load_pixel_pass();
//     uint meshlod_get_pixel_bin(uint2 pixel);     // MESHLOD_NONE, or any past the last bin, leaves the pixel out
//     uint meshlod_load_pixel_word(uint address);  // a word of the same buffer, while shading
#ifndef MESHLOD_PIXEL_BINS_HLSLI
#define MESHLOD_PIXEL_BINS_HLSLI

#include "meshlod_pixels.h"

#define MESHLOD_TILE_PIXELS_ (MESHLOD_PIXEL_TILE_ * MESHLOD_PIXEL_TILE_)

// For the engine's shader, of MESHLOD_SHADING_THREADS threads a group: the pixel that a thread shades. False for the
// threads past the bin's end.
bool meshlod_get_binned_pixel(out uint2 pixel, uint3 group, uint thread) {
    meshlod_pixel_pass current = meshlod_load_pixel_pass();
    uint bin = current.bin * MESHLOD_PIXEL_BIN_WORDS_;
    uint index = (group.y * meshlod_load_pixel_word(bin) + group.x) * MESHLOD_SHADING_THREADS + thread;
    uint count = meshlod_load_pixel_word(bin + MESHLOD_PIXEL_BIN_COUNT_);
    uint first = meshlod_load_pixel_word(bin + MESHLOD_PIXEL_BIN_FIRST_);
    uint word = meshlod_load_pixel_word(meshlod_pixel_address_(current.bin_count, first + min(index, count - 1u)));
    pixel = uint2(word & 0xffffu, word >> 16);
    return index < count;
}

// A hash table of the bins in a tile, so that the group needs one atomic on the buffer for each.
groupshared uint meshlod_tile_bins_[MESHLOD_TILE_PIXELS_];
groupshared uint meshlod_tile_counts_[MESHLOD_TILE_PIXELS_];

// There is a slot for each pixel, so one is always found.
uint meshlod_find_tile_slot_(uint bin) {
    uint slot = bin % MESHLOD_TILE_PIXELS_;
    for (;;) {
        uint held = meshlod_tile_bins_[slot];
        if (held == MESHLOD_NONE)
            InterlockedCompareExchange(meshlod_tile_bins_[slot], MESHLOD_NONE, bin, held);
        if (held == MESHLOD_NONE || held == bin)
            break;
        slot = (slot + 1u) % MESHLOD_TILE_PIXELS_;
    }
    return slot;
}

// Adds the tile's pixels to their bins' counts or, if `lists`, to their lists.
void meshlod_bin_tile_(uint2 tile, uint thread, bool lists) {
    meshlod_pixel_pass current = meshlod_load_pixel_pass();
    meshlod_tile_bins_[thread] = MESHLOD_NONE;
    meshlod_tile_counts_[thread] = 0u;
    GroupMemoryBarrierWithGroupSync();

    uint2 pixel = tile * MESHLOD_PIXEL_TILE_ + uint2(thread % MESHLOD_PIXEL_TILE_, thread / MESHLOD_PIXEL_TILE_);
    uint bin = MESHLOD_NONE, slot = 0u, place = 0u;
    if (pixel.x < current.width && pixel.y < current.height)
        bin = meshlod_get_pixel_bin(pixel);
    if (bin < current.bin_count) {
        slot = meshlod_find_tile_slot_(bin);
        InterlockedAdd(meshlod_tile_counts_[slot], 1u, place);
    }
    GroupMemoryBarrierWithGroupSync();

    uint count = meshlod_tile_counts_[thread], address = meshlod_tile_bins_[thread] * MESHLOD_PIXEL_BIN_WORDS_;
    if (!lists) {
        if (count != 0u)
            InterlockedAdd(meshlod_pixels[address + MESHLOD_PIXEL_BIN_COUNT_], count);
        return;
    }
    uint first = 0u;
    if (count != 0u)
        InterlockedAdd(meshlod_pixels[address + MESHLOD_PIXEL_BIN_END_], count, first);
    meshlod_tile_counts_[thread] = first;
    GroupMemoryBarrierWithGroupSync();
    if (bin < current.bin_count)
        meshlod_pixels[meshlod_pixel_address_(current.bin_count, meshlod_tile_counts_[slot] + place)] =
            pixel.x | pixel.y << 16;
}

// The order of bins does not matter, so no scan is needed.
void meshlod_place_pixel_bin_(uint bin, uint bin_count) {
    uint address = bin * MESHLOD_PIXEL_BIN_WORDS_;
    uint count = meshlod_pixels[address + MESHLOD_PIXEL_BIN_COUNT_], first;
    InterlockedAdd(meshlod_pixels[bin_count * MESHLOD_PIXEL_BIN_WORDS_], count, first);
    meshlod_dispatch dispatch = meshlod_get_dispatch(count, MESHLOD_SHADING_THREADS);
    meshlod_pixels[address] = dispatch.x;
    meshlod_pixels[address + 1u] = dispatch.y;
    meshlod_pixels[address + 2u] = dispatch.z;
    meshlod_pixels[address + MESHLOD_PIXEL_BIN_FIRST_] = first;
    meshlod_pixels[address + MESHLOD_PIXEL_BIN_END_] = first;
}

[numthreads(MESHLOD_TILE_PIXELS_, 1, 1)]
void meshlod_bin_pixels_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    meshlod_pixel_pass current = meshlod_load_pixel_pass();
    uint index = group.x * MESHLOD_TILE_PIXELS_ + thread;
    if (current.step == MESHLOD_PIXELS_CLEAR_) {
        if (index < meshlod_pixel_address_(current.bin_count, 0u))
            meshlod_pixels[index] = 0u;
    } else if (current.step == MESHLOD_PIXELS_PLACE_) {
        if (index < current.bin_count)
            meshlod_place_pixel_bin_(index, current.bin_count);
    } else {
        meshlod_bin_tile_(group.xy, thread, current.step == MESHLOD_PIXELS_LIST_);
    }
}

#endif
