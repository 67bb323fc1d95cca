#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <wincodec.h>

meshlod_message message;

void require(bool condition, const char* format, ...) {
    if (condition)
        return;
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(1);
}

void check_result(HRESULT result, const char* call) {
    require(SUCCEEDED(result), "error 0x%08lx from %s", result, call);
}

void check_meshlod(meshlod_result result) {
    require(result == MESHLOD_OK, "%s: %s", meshlod_result_name(result), message.text);
}

void* allocate(size_t count, size_t size) {
    void* memory = calloc(count ? count : 1, size);
    require(memory, "out of memory");
    return memory;
}

void* read_file(const wchar_t* path, size_t* size) {
    FILE* file = _wfopen(path, L"rb");
    require(file && _fseeki64(file, 0, SEEK_END) == 0, "cannot open %ls", path);
    *size = (size_t)_ftelli64(file);
    void* data = allocate(*size, 1);
    rewind(file);
    require(fread(data, 1, *size, file) == *size, "cannot read %ls", path);
    fclose(file);
    return data;
}

void write_png(const wchar_t* path, void* pixels, UINT width, UINT height) {
    IWICImagingFactory* factory;
    IWICStream* stream;
    IWICBitmapEncoder* encoder;
    IWICBitmapFrameEncode* image;
    WICPixelFormatGUID format = GUID_WICPixelFormat32bppBGRA;
    CHECK(CoInitialize(NULL));
    CHECK(CoCreateInstance(&CLSID_WICImagingFactory, NULL, CLSCTX_INPROC_SERVER, &IID_IWICImagingFactory,
                           (void**)&factory));
    CHECK(IWICImagingFactory_CreateStream(factory, &stream));
    require(SUCCEEDED(IWICStream_InitializeFromFilename(stream, path, GENERIC_WRITE)), "cannot write %ls", path);
    CHECK(IWICImagingFactory_CreateEncoder(factory, &GUID_ContainerFormatPng, NULL, &encoder));
    CHECK(IWICBitmapEncoder_Initialize(encoder, (IStream*)stream, WICBitmapEncoderNoCache));
    CHECK(IWICBitmapEncoder_CreateNewFrame(encoder, &image, NULL));
    CHECK(IWICBitmapFrameEncode_Initialize(image, NULL));
    CHECK(IWICBitmapFrameEncode_SetSize(image, width, height));
    CHECK(IWICBitmapFrameEncode_SetPixelFormat(image, &format));
    CHECK(IWICBitmapFrameEncode_WritePixels(image, height, width * 4, width * height * 4, pixels));
    CHECK(IWICBitmapFrameEncode_Commit(image));
    CHECK(IWICBitmapEncoder_Commit(encoder));
    IWICBitmapFrameEncode_Release(image);
    IWICBitmapEncoder_Release(encoder);
    IWICStream_Release(stream);
    IWICImagingFactory_Release(factory);
}
