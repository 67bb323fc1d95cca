#include "decode_image.h"

#include <png.h>
#include <setjmp.h>
#include <string.h>
#include <turbojpeg.h>

#define PNG_SIGNATURE_SIZE 8

static bool make_room(decoded_image* out, uint32_t width, uint32_t height, uint32_t max_side,
                      meshlod_message* message) {
    if (width > max_side || height > max_side)
        return set_message(message, "it is %u by %u pixels, and the device takes %u a side", width, height, max_side);
    *out = (decoded_image){must_allocate((size_t)width * height, 4), width, height};
    return true;
}

static void read_png_bytes(png_structp png, png_bytep bytes, size_t size) {
    byte_span* rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_error(png, "it is cut short");
    memcpy(bytes, rest->data, size);
    *rest = (byte_span){rest->data + size, rest->size - size};
}

static void fail_png(png_structp png, png_const_charp text) {
    set_message(png_get_error_ptr(png), "%s", text);
    png_longjmp(png, 1);
}

static void ignore_png_warning(png_structp png, png_const_charp text) {
    (void)png;
    (void)text;
}

// libpng's one-call reader would apply the file's gamma, and so bend normal maps.
static bool read_png(decoded_image* out, png_structp png, png_infop info, uint32_t max_side, meshlod_message* message) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_read_info(png, info);
    png_set_expand(png);
    png_set_scale_16(png);
    png_set_gray_to_rgb(png);
    png_set_add_alpha(png, 0xff, PNG_FILLER_AFTER);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!make_room(out, png_get_image_width(png, info), png_get_image_height(png, info), max_side, message))
        return false;
    for (size_t row = 0; row < (size_t)passes * out->height; ++row)
        png_read_row(png, out->pixels + row % out->height * out->width * 4, NULL);
    return true;
}

static bool decode_png(decoded_image* out, byte_span file, uint32_t max_side, meshlod_message* message) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, message, fail_png, ignore_png_warning);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, read_png_bytes);
    bool ok = info ? read_png(out, png, info, max_side, message) : set_message(message, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}

static bool decode_jpeg(decoded_image* out, byte_span file, uint32_t max_side, meshlod_message* message) {
    tjhandle jpeg = tjInitDecompress();
    unsigned long size = (unsigned long)file.size;
    int width = 0, height = 0, subsampling = 0, space = 0;
    bool ok = (tjDecompressHeader3(jpeg, file.data, size, &width, &height, &subsampling, &space) == 0 ||
               set_message(message, "%s", tjGetErrorStr2(jpeg))) &&
              make_room(out, (uint32_t)width, (uint32_t)height, max_side, message) &&
              (tjDecompress2(jpeg, file.data, size, out->pixels, width, 0, height, TJPF_RGBA, 0) == 0 ||
               set_message(message, "%s", tjGetErrorStr2(jpeg)));
    tjDestroy(jpeg);
    return ok;
}

bool decode_image(decoded_image* out, byte_span file, uint32_t max_side, meshlod_message* message) {
    *out = (decoded_image){0};
    if (file.size >= PNG_SIGNATURE_SIZE && png_sig_cmp(file.data, 0, PNG_SIGNATURE_SIZE) == 0)
        return decode_png(out, file, max_side, message);
    if (file.size >= 2 && file.data[0] == 0xff && file.data[1] == 0xd8)
        return decode_jpeg(out, file, max_side, message);
    return set_message(message, "it is neither PNG nor JPEG");
}
