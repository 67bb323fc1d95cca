// Errors, memory and files. Whatever fails ends the sample with a message and status 1.
#pragma once

#include <stdbool.h>

#define COBJMACROS
#include <windows.h>

#include "meshlod.h"

void require(bool condition, const char* format, ...);

#define CHECK(call) check_result(call, #call)
void check_result(HRESULT result, const char* call);

// For a call of the library that was given `&message`.
extern meshlod_message message;
void check_meshlod(meshlod_result result);

// Free both results with free. The first is zeroed.
void* allocate(size_t count, size_t size);
void* read_file(const wchar_t* path, size_t* size);

// Rows from the top, with the bytes of a pixel in the order blue, green, red, alpha.
void write_png(const wchar_t* path, void* pixels, UINT width, UINT height);
