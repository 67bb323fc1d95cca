// write_png of files.h, on Windows' own encoder, so that the sample needs no library.
#include "support.h"

#include <objbase.h>
#include <stdlib.h>
#include <wincodec.h>

static void encode(IStream* stream, BYTE* blue_first, UINT width, UINT height) {
    IWICImagingFactory* factory;
    IWICBitmapEncoder* encoder;
    IWICBitmapFrameEncode* image;
    WICPixelFormatGUID format = GUID_WICPixelFormat24bppBGR;
    CHECK(CoInitializeEx(NULL, COINIT_APARTMENTTHREADED));
    CHECK(CoCreateInstance(&CLSID_WICImagingFactory, NULL, CLSCTX_INPROC_SERVER, &IID_IWICImagingFactory,
                           (void**)&factory));
    CHECK(IWICImagingFactory_CreateEncoder(factory, &GUID_ContainerFormatPng, NULL, &encoder));
    CHECK(IWICBitmapEncoder_Initialize(encoder, stream, WICBitmapEncoderNoCache));
    CHECK(IWICBitmapEncoder_CreateNewFrame(encoder, &image, NULL));
    CHECK(IWICBitmapFrameEncode_Initialize(image, NULL));
    CHECK(IWICBitmapFrameEncode_SetSize(image, width, height));
    CHECK(IWICBitmapFrameEncode_SetPixelFormat(image, &format));
    CHECK(IWICBitmapFrameEncode_WritePixels(image, height, width * 3, width * height * 3, blue_first));
    CHECK(IWICBitmapFrameEncode_Commit(image));
    CHECK(IWICBitmapEncoder_Commit(encoder));
    IWICBitmapFrameEncode_Release(image);
    IWICBitmapEncoder_Release(encoder);
    IWICImagingFactory_Release(factory);
}

// It leaves out any alpha.
bool write_png(const char* path, const void* pixels, uint32_t width, uint32_t height, uint32_t channels,
               meshlod_message* message) {
    BYTE* blue_first = must_allocate((size_t)width * height, 3);
    for (size_t i = 0; i < (size_t)width * height * 3; ++i)
        blue_first[i] = ((const BYTE*)pixels)[i / 3 * channels + 2 - i % 3];
    IStream* stream;
    CHECK(CreateStreamOnHGlobal(NULL, TRUE, &stream));
    encode(stream, blue_first, width, height);
    free(blue_first);

    STATSTG facts;
    HGLOBAL memory;
    CHECK(IStream_Stat(stream, &facts, STATFLAG_NONAME));
    CHECK(GetHGlobalFromStream(stream, &memory));
    bool written = write_file(path, GlobalLock(memory), facts.cbSize.LowPart, message);
    GlobalUnlock(memory);
    IStream_Release(stream);
    return written;
}
