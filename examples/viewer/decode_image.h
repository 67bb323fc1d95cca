// PNG and JPEG, which are the two formats of glTF.
#pragma once

#include "../common/files.h"

typedef struct decoded_image {
    uint8_t* pixels; // RGBA, from the top row; for free, also after a failure
    uint32_t width, height;
} decoded_image;

// Refuses a side over `max_side`. As glTF asks, it ignores what the file says of its colour space.
bool decode_image(decoded_image* out, byte_span file, uint32_t max_side, meshlod_message* message);
