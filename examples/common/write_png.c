// write_png of files.h, apart from the rest so that only its callers need libpng.
#include <png.h>
#include <stdlib.h>

#include "files.h"

bool write_png(const char* path, const void* pixels, uint32_t width, uint32_t height, uint32_t channels,
               meshlod_message* message) {
    png_image image = {.version = PNG_IMAGE_VERSION, .width = width, .height = height};
    image.format = channels == 4 ? PNG_FORMAT_RGBA : PNG_FORMAT_RGB;
    png_alloc_size_t size = 2 * (size_t)width * height * channels + 4096; // more than stored pixels and their framing
    void* bytes = must_allocate(size, 1);
    bool ok = png_image_write_to_memory(&image, bytes, &size, 0, pixels, 0, NULL)
                  ? write_file(path, bytes, size, message)
                  : set_message(message, "%s", image.message);
    free(bytes);
    return ok;
}
