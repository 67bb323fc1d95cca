#include "base.h"

#include <stdarg.h>
#include <stdio.h>

const char* meshlod_result_name(meshlod_result result) {
    static const char* const names[] = {"ok",
                                        "bad argument",
                                        "bad mesh",
                                        "past a limit",
                                        "out of memory",
                                        "cancelled",
                                        "invalid hierarchy",
                                        "bad file",
                                        "newer version",
                                        "not supported",
                                        "too small a capacity"};
    return (size_t)result < sizeof(names) / sizeof(names[0]) ? names[result] : "unknown result";
}

meshlod_result ml_fail(meshlod_message* message, meshlod_result result, const char* format, ...) {
    if (message) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(message->text, sizeof(message->text), format, arguments);
        va_end(arguments);
    }
    return result;
}

void ml_clear_message(meshlod_message* message) {
    if (message)
        message->text[0] = '\0';
}

meshlod_result ml_check_reserved(const void* words, size_t size, const char* owner, meshlod_message* message) {
    for (size_t i = 0; i < size; ++i)
        if (((const unsigned char*)words)[i])
            return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "the reserved words of %s are not zero: zero the struct before filling it", owner);
    return MESHLOD_OK;
}
