// An array that grows. Zeroed, it is empty; free `items` with free.
#pragma once

#include <string.h>

#include "files.h"

typedef struct array {
    void* items;
    size_t count, capacity;
} array;

// Adds a zeroed item of `size` bytes, which may move the others, and returns it.
static inline void* array_append(array* list, size_t size) {
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->items = must_reallocate(list->items, list->capacity, size);
    }
    return memset((char*)list->items + list->count++ * size, 0, size);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): a type
#define APPEND(list, type) (*(type*)array_append(&(list), sizeof(type)))
