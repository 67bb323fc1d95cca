// Proves that the accessors stay inside the page. It does not ask that fields lie end to end, as the writer's do.
#include "layout.h"

static bool ml_are_corners_safe(meshlod_geometry geometry, uint32_t bit_limit) {
    uint32_t first_bits = geometry.code_ & 15, other_bits = geometry.code_ >> 4 & 15;
    if (first_bits > 9 || other_bits > 8 || geometry.triangle_count * (first_bits + 2 * other_bits) > bit_limit)
        return false;
    uint32_t largest = 0;
    for (uint32_t t = 0; t < geometry.triangle_count; ++t) {
        meshlod_corners corners = meshlod_get_corners(geometry, t);
        largest = ml_max(ml_max(largest, corners.x), ml_max(corners.y, corners.z));
    }
    return largest < geometry.vertex_count;
}

// No entry is past 255 + 23, whatever the bits say. So only near the end of the page do they need to be read.
static uint32_t ml_last_entry(const ml_field_reader* field, uint32_t own_bits, uint32_t runs_at) {
    uint32_t lookup = field->widths >> 28, count = field->geometry.vertex_count, last = 0;
    if (lookup == MESHLOD_LOOKUP_DIRECT_)
        return count - 1;
    for (uint32_t v = 0; v < count; ++v) {
        bool in_runs = lookup == MESHLOD_LOOKUP_RUNS_;
        uint32_t at = in_runs ? runs_at + v / MESHLOD_RUN_BLOCK_ * 32 : (field->place >> 8) + v * own_bits;
        uint32_t bits = meshlod_read_bits_(field->geometry, at);
        last =
            ml_max(last, in_runs ? (bits >> 24) + meshlod_count_bits_(meshlod_low_bits_(bits, v % MESHLOD_RUN_BLOCK_))
                                 : meshlod_low_bits_(bits, lookup));
    }
    return last;
}

static bool ml_is_field_safe(const ml_field_reader* field, uint32_t components, uint32_t bit_limit) {
    uint32_t widths = field->widths, count = field->geometry.vertex_count;
    uint32_t low_x = widths >> 20 & 15, low_y = widths >> 24 & 15, lookup = widths >> 28;
    uint32_t entry_bits = (widths & 31) + (widths >> 5 & 31) + (widths >> 10 & 31) + (widths >> 15 & 31);
    if (low_x > ML_MAX_LOW_BITS || low_y > ML_MAX_LOW_BITS || (lookup > 8 && lookup < MESHLOD_LOOKUP_RUNS_) ||
        (lookup == MESHLOD_LOOKUP_DIRECT_ && low_x + low_y) || (widths & 0xfffff) >> 5 * components)
        return false;
    uint32_t own_bits = (lookup <= 8 ? lookup : 0) + low_x + low_y, runs_at = (field->place >> 8) + count * own_bits;
    uint32_t table = runs_at + (lookup == MESHLOD_LOOKUP_RUNS_ ? ml_divide_up(count, MESHLOD_RUN_BLOCK_) * 32 : 0);
    if (table + (256 + MESHLOD_RUN_BLOCK_) * entry_bits <= bit_limit)
        return true;
    return table <= bit_limit && table + (ml_last_entry(field, own_bits, runs_at) + 1) * entry_bits <= bit_limit;
}

// The accessors turn the centre into an integer.
static bool ml_is_center_safe(meshlod_geometry geometry) {
    uint32_t exponent = geometry.position_place_ & 0xff;
    if (exponent < 1 || exponent > 253)
        return false;
    meshlod_float3 center = geometry.center_;
    float farthest = meshlod_max_(fabsf(center.x), meshlod_max_(fabsf(center.y), fabsf(center.z)));
    return farthest * meshlod_grid_step_(254 - exponent) <= (float)(1 << ML_VALUE_RANGE_BITS);
}

const char* ml_packed_meshlet_fault(const uint32_t* page, uint32_t page_words, uint32_t address,
                                    const ml_packed_format* format) {
    meshlod_geometry geometry = meshlod_get_page_geometry(page, address);
    uint64_t descriptors = (uint64_t)address + page[address + MESHLOD_PACKED_DESCRIPTORS_];
    uint64_t bits = (uint64_t)address + page[address + MESHLOD_PACKED_BITS_];
    if (!meshlod_is_packed_(geometry) || descriptors + format->descriptor_words != bits ||
        bits + ML_SPARE_PAGE_WORDS > page_words)
        return "a meshlet is out of place";
    uint32_t bit_limit = (page_words - ML_SPARE_PAGE_WORDS - (uint32_t)bits) * 32;
    if (!ml_are_corners_safe(geometry, bit_limit))
        return "a triangle names a vertex that its meshlet does not have";
    if (!ml_is_center_safe(geometry) || geometry.position_widths_ & 0x0ff00000u)
        return "a meshlet's positions are off the grid";
    for (uint32_t f = 0; f < format->field_count; ++f) {
        ml_field_reader field = ml_open_field(geometry, format->fields[f]);
        if (!ml_is_field_safe(&field, format->fields[f].components, bit_limit))
            return "a meshlet's vertices run past the page";
    }
    return NULL;
}
