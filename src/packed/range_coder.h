// An adaptive range coder over 16 symbols (Martin, "Range encoding", 1979).
//
// Each function takes a value and returns one: when encoding it writes the value and returns it, and when decoding it
// ignores it and returns what it reads. So one function says, for both directions, how a page is coded.
#pragma once

#include "layout.h"

enum {
    ML_SYMBOLS = 16,
    ML_ESCAPE = ML_SYMBOLS - 1,
    ML_ODDS_BITS = 15
};

// How likely each symbol has been of late.
typedef struct ml_odds {
    int16_t starts[ML_SYMBOLS]; // symbol s has the range from starts[s] to the next, out of 2^15
    uint16_t uses;
} ml_odds;

typedef struct ml_range_coder {
    uint8_t* output;      // NULL when decoding
    const uint8_t* input; // bytes past `capacity` read as 0
    size_t size;          // written or read so far. Past `capacity`, nothing more is written
    size_t capacity;
    uint32_t range;
    uint32_t low; // when decoding: how far the coded number is above the range's start
    ml_odds wide_numbers[2];
} ml_range_coder;

static inline void ml_reset_odds(ml_odds* odds, size_t count) {
    for (size_t i = 0; i < count; ++i) {
        for (int s = 0; s < ML_SYMBOLS; ++s)
            odds[i].starts[s] = (int16_t)(s << (ML_ODDS_BITS - 4));
        odds[i].uses = 0;
    }
}

ML_INLINE void ml_shift_byte(ml_range_coder* coder) {
    bool inside = coder->size < coder->capacity;
    if (coder->output && inside)
        coder->output[coder->size] = (uint8_t)(coder->low >> 24);
    coder->low = coder->low << 8 | (!coder->output && inside ? coder->input[coder->size] : 0u);
    ++coder->size;
}

// With `output` NULL it decodes `input`.
static inline void ml_begin_range_coder(ml_range_coder* coder, uint8_t* output, const uint8_t* input, size_t capacity) {
    ML_ZERO(*coder);
    coder->output = output;
    coder->input = input;
    coder->capacity = capacity;
    coder->range = UINT32_MAX;
    ml_reset_odds(coder->wide_numbers, 2);
    for (int i = 0; !output && i < 4; ++i)
        ml_shift_byte(coder);
}

static inline void ml_end_encoding(ml_range_coder* coder) {
    for (int i = 0; i < 4; ++i)
        ml_shift_byte(coder);
}

static inline void ml_carry(const ml_range_coder* coder) {
    for (size_t at = coder->size; at > 0 && at <= coder->capacity && ++coder->output[at - 1] == 0;)
        --at;
}

ML_INLINE void ml_narrow_range(ml_range_coder* coder, uint32_t start, uint32_t size) {
    coder->low += coder->output ? start : 0 - start;
    if (coder->output && coder->low < start)
        ml_carry(coder);
    for (coder->range = size; coder->range >> 24 == 0; coder->range <<= 8)
        ml_shift_byte(coder);
}

// The loops are of fixed length and have no branch, for compilers to vectorize. Adapting leaves each range at least 1.
ML_INLINE uint32_t ml_code_symbol(ml_range_coder* coder, ml_odds* odds, uint32_t symbol) {
    uint32_t unit = coder->range >> ML_ODDS_BITS;
    if (!coder->output) {
        // The starts above the point are counted by sign bits: at -O3, gcc 12 gives a sum of comparisons the wrong
        // sign.
        uint16_t point = (uint16_t)ml_min(coder->low / unit, (1 << ML_ODDS_BITS) - 1), above = 0;
        for (int s = 0; s < ML_SYMBOLS; ++s)
            above = (uint16_t)(above + ((uint16_t)(point - odds->starts[s]) >> 15));
        symbol = (uint32_t)ML_ESCAPE - above;
    }
    uint32_t start = (uint32_t)odds->starts[symbol];
    uint32_t end = symbol == ML_ESCAPE ? 1u << ML_ODDS_BITS : (uint32_t)odds->starts[symbol + 1];
    ml_narrow_range(coder, start * unit, (end - start) * unit);

    int rate = (int)ml_bit_width(odds->uses + 4u) & 15;
    odds->uses = (uint16_t)(odds->uses + (odds->uses < 60));
    for (int16_t s = 0; s < (int16_t)ML_SYMBOLS; ++s) {
        int16_t target = (int16_t)(s > (int16_t)symbol ? (1 << ML_ODDS_BITS) - ML_SYMBOLS + s : s);
        odds->starts[s] = (int16_t)(odds->starts[s] + ((int16_t)(target - odds->starts[s]) >> rate));
    }
    return symbol;
}

// The low `count` bits, up to 16, all values being as likely.
ML_INLINE uint32_t ml_code_bits(ml_range_coder* coder, uint32_t value, uint32_t count) {
    uint32_t unit = coder->range >> count, mask = (1u << count) - 1;
    value = coder->output ? value & mask : ml_min(coder->low / unit, mask);
    ml_narrow_range(coder, value * unit, unit);
    return value;
}

// A number's width as a symbol, and then its bits below the highest.
ML_INLINE uint32_t ml_code_number(ml_range_coder* coder, ml_odds* odds, uint32_t value) {
    uint32_t given = ml_bit_width(value), width = ml_code_symbol(coder, odds, ml_min(given, ML_ESCAPE));
    for (uint32_t i = 0; i < 2 && width == (i + 1) * ML_ESCAPE; ++i)
        width += ml_code_symbol(coder, &coder->wide_numbers[i], ml_min(given - width, ML_ESCAPE));
    if (width < 2)
        return width;
    uint32_t count = ml_min(width, 32) - 1, number = 1u << count | ml_code_bits(coder, value, ml_min(count, 16));
    return count > 16 ? number | ml_code_bits(coder, value >> 16, count - 16) << 16 : number;
}

// 0, -1, 1, -2 and so on become 0, 1, 2, 3.
static inline uint32_t ml_zigzag(uint32_t difference) {
    return difference << 1 ^ (0 - (difference >> 31));
}

ML_INLINE uint32_t ml_code_difference(ml_range_coder* coder, ml_odds* odds, uint32_t value, uint32_t from) {
    uint32_t number = ml_code_number(coder, odds, ml_zigzag(value - from));
    return from + (number >> 1 ^ (0 - (number & 1)));
}
