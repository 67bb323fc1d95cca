#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void die(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("meshlod-view: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    exit(1);
}

void must_succeed(meshlod_result result, const char* subject, const meshlod_message* message) {
    if (result != MESHLOD_OK)
        die("%s: %s", subject, message->text);
}

void* must_read_file(const char* path, size_t* size) {
    void* data = NULL;
    meshlod_message message;
    if (!read_file(&data, size, path, &message))
        die("%s: %s", path, message.text);
    return data;
}
