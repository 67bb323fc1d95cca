// Whole files in and out. A function that fails returns false and says why in `message`.
#pragma once

#include <stdbool.h>

#include "meshlod.h"
#include "platform.h"

// Writes the message and returns false.
PRINTF_LIKE(2, 3) bool set_message(meshlod_message* message, const char* format, ...);

// Zeroed memory, for free. With none left, the program ends with status 1.
NEW_MEMORY void* must_allocate(size_t count, size_t size);

// The same for realloc, with a count and a size above zero.
void* must_reallocate(void* memory, size_t count, size_t size);

// What printf would print, for free.
PRINTF_LIKE(1, 2) NEW_MEMORY char* format_text(const char* format, ...);

// Free `*data` with free.
bool read_file(void** data, size_t* size, const char* path, meshlod_message* message);

// All or nothing: after a failure there is no partial file, and one that was there is as it was.
bool write_file(const char* path, const void* data, size_t size, meshlod_message* message);

// Rows from the top, with `channels` bytes a pixel: 3 for RGB, 4 for RGBA.
bool write_png(const char* path, const void* pixels, uint32_t width, uint32_t height, uint32_t channels,
               meshlod_message* message);
