// Whatever fails ends the sample with a message and status 1.
#pragma once

#define COBJMACROS
#include <windows.h>

#include "../common/command.h"

#define CHECK(call) check_result(call, #call)

static inline void check_result(HRESULT result, const char* call) {
    if (FAILED(result))
        fail_input(call, "error 0x%08lx", (unsigned long)result);
}
