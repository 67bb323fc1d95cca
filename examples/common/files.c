#include "files.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool set_message(meshlod_message* message, const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message->text, sizeof(message->text), format, arguments);
    va_end(arguments);
    return false;
}

static void* must_have(void* memory) {
    if (!memory) {
        fputs("out of memory\n", stderr);
        exit(1);
    }
    return memory;
}

void* must_allocate(size_t count, size_t size) {
    return must_have(calloc(count ? count : 1, size ? size : 1));
}

void* must_reallocate(void* memory, size_t count, size_t size) {
    return must_have(count && count <= SIZE_MAX / size ? realloc(memory, count * size) : NULL);
}

char* format_text(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char* text = must_allocate(size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

bool read_file(void** data, size_t* size, const char* path, meshlod_message* message) {
    *data = NULL;
    *size = 0;
    FILE* file = fopen(path, "rb");
    if (!file)
        return set_message(message, "%s", strerror(errno));
    for (size_t capacity = 0; *size == capacity;) {
        capacity = 2 * capacity + 65536;
        *data = must_have(realloc(*data, capacity));
        *size += fread((char*)*data + *size, 1, capacity - *size, file);
    }
    bool ok = !ferror(file) || set_message(message, "%s", strerror(errno));
    fclose(file);
    if (!ok) {
        free(*data);
        *data = NULL;
    }
    return ok;
}

bool write_file(const char* path, const void* data, size_t size, meshlod_message* message) {
    new_file file;
    if (!begin_file(&file, path))
        return set_message(message, "%s", strerror(errno));
    fwrite(data, 1, size, file.stream);
    return finish_file(&file) || set_message(message, "%s", strerror(errno));
}
