#include "arena.h"

#include <stdlib.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ML_ADDRESS_SANITIZER
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define ML_ADDRESS_SANITIZER
#endif

enum {
    ML_ALIGNMENT = 16,
    ML_BLOCK_HEADER = 16,
    ML_MOST_SPARE_BYTES = 2 << 20, // about what a group needs
#ifdef ML_ADDRESS_SANITIZER
    ML_FIRST_BLOCK = 0, // a block to each allocation, so that the sanitizer sees every overrun
    ML_LARGEST_SHARED_BLOCK = 0
#else
    ML_FIRST_BLOCK = 16 << 10,
    ML_LARGEST_SHARED_BLOCK = 256 << 10
#endif
};

struct ml_block {
    ml_block* below;
    size_t size; // without the header
};

struct meshlod_storage {
    ml_arena arena;
};

static void* ml_default_allocate(void* user, size_t size) {
    (void)user;
    return malloc(size);
}

static void ml_default_release(void* user, void* memory, size_t size) {
    (void)user;
    (void)size;
    free(memory);
}

ml_allocator ml_host_allocator(const meshlod_host* host) {
    ml_allocator allocator = {ml_default_allocate, ml_default_release, NULL};
    if (host && host->allocate && host->release) {
        allocator.allocate = host->allocate;
        allocator.release = host->release;
        allocator.user = host->allocator_user;
    }
    return allocator;
}

ml_arena ml_make_arena(ml_allocator allocator) {
    ml_arena arena = {allocator, NULL, NULL, 0, 0, false, NULL, NULL};
    return arena;
}

static void ml_release_block(const ml_arena* arena, ml_block* block) {
    arena->allocator.release(arena->allocator.user, block, ML_BLOCK_HEADER + block->size);
}

static void ml_release_blocks(const ml_arena* arena, ml_block* block) {
    while (block) {
        ml_block* below = block->below;
        ml_release_block(arena, block);
        block = below;
    }
}

void ml_release_arena(ml_arena* arena) {
    ml_release_blocks(arena, arena->top);
    ml_release_blocks(arena, arena->spare);
    *arena = ml_make_arena(arena->allocator);
}

void ml_release_spare_blocks(ml_arena* arena) {
    ml_release_blocks(arena, arena->spare);
    arena->spare = NULL;
    arena->spare_bytes = 0;
}

static ml_block* ml_take_block(ml_arena* arena, size_t size) {
    for (ml_block** link = &arena->spare; *link; link = &(*link)->below) {
        ml_block* spare = *link;
        if (spare->size >= size) {
            *link = spare->below;
            arena->spare_bytes -= spare->size;
            return spare;
        }
    }
    size_t usual = arena->top ? arena->top->size * 2 : (size_t)ML_FIRST_BLOCK;
    if (usual > ML_LARGEST_SHARED_BLOCK)
        usual = ML_LARGEST_SHARED_BLOCK;
    if (size < usual)
        size = usual;
    ml_block* block = (ml_block*)arena->allocator.allocate(arena->allocator.user, ML_BLOCK_HEADER + size);
    if (block)
        block->size = size;
    return block;
}

void* ml_push(ml_arena* arena, size_t count, size_t size) {
    if (ml_should_stop(arena) || (size && count > SIZE_MAX / 4 / size)) {
        arena->failed = true;
        return NULL;
    }
    size_t bytes = count * size;
    size_t start = (arena->used + ML_ALIGNMENT - 1) / ML_ALIGNMENT * ML_ALIGNMENT;
    if (!arena->top || start + bytes > arena->top->size) {
        ml_block* block = ml_take_block(arena, bytes);
        if (!block) {
            arena->failed = true;
            return NULL;
        }
        block->below = arena->top;
        arena->top = block;
        start = 0;
    }
    arena->used = start + bytes;
    return (char*)arena->top + ML_BLOCK_HEADER + start;
}

void* ml_push_filled(ml_arena* arena, size_t count, size_t size, int byte) {
    void* memory = ml_push(arena, count, size);
    return memory ? memset(memory, byte, count * size) : NULL;
}

void* ml_grow(ml_arena* arena, const void* array, uint32_t* capacity, size_t size) {
    size_t larger = *capacity ? (size_t)*capacity * 2 : 64;
    if (*capacity > UINT32_MAX / 2)
        arena->failed = true;
    void* copy = ml_push(arena, larger, size);
    if (!copy)
        return NULL;
    if (array)
        memcpy(copy, array, *capacity * size);
    *capacity = (uint32_t)larger;
    return copy;
}

ml_mark ml_get_mark(const ml_arena* arena) {
    ml_mark mark = {arena->top, arena->used};
    return mark;
}

void ml_pop(ml_arena* arena, ml_mark mark) {
    while (arena->top && arena->top != mark.top) {
        ml_block* block = arena->top;
        arena->top = block->below;
        if (block->size && block->size <= ML_LARGEST_SHARED_BLOCK && arena->spare_bytes < ML_MOST_SPARE_BYTES) {
            arena->spare_bytes += block->size;
            block->below = arena->spare;
            arena->spare = block;
        } else {
            ml_release_block(arena, block);
        }
    }
    arena->used = mark.used;
}

meshlod_storage* ml_keep_arena(ml_arena* arena) {
    meshlod_storage* storage = ML_PUSH(arena, meshlod_storage, 1);
    if (!storage) {
        ml_release_arena(arena);
        return NULL;
    }
    ml_release_spare_blocks(arena);
    storage->arena = *arena;
    *arena = ml_make_arena(arena->allocator);
    return storage;
}

void ml_release_storage(meshlod_storage* storage) {
    if (storage) {
        ml_arena arena = storage->arena; // the storage lies inside what it frees
        ml_release_arena(&arena);
    }
}
