// All threads fill one hash table, where each entry ends as the lowest of a set of equal copies whatever the order.
#include "merge.h"

#include "../packed/layout.h"

enum {
    ML_MERGE_SPAN = 16384,
    ML_MERGE_BATCH = 64,
    // No honest file comes near this. It keeps one that was made to collide from taking quadratic time.
    ML_MERGE_MOST_PROBES = 128
};

typedef struct ml_merger {
    meshlod_vertices copies;
    uint32_t* table; // a copy's index and, in the bits that it leaves free, more of its hash
    uint32_t mask, copy_mask;
    uint32_t* indices; // each copy's entry, then its lowest equal, then its new index
} ml_merger;

static inline uint64_t ml_mix_floats(uint64_t hash, const float* floats, uint32_t count) {
    for (uint32_t i = 0; i < count; ++i) {
        uint32_t bits;
        memcpy(&bits, floats + i, sizeof(bits));
        hash = (hash ^ bits) * 0x9e3779b97f4a7c15ull;
        hash ^= hash >> 32;
    }
    return hash;
}

static uint64_t ml_hash_copy(const meshlod_vertices* copies, size_t copy) {
    uint64_t hash = ml_mix_floats(0, copies->positions + copy * 3, 3);
    return ml_mix_floats(hash, copies->attributes + copy * copies->attribute_floats, copies->attribute_floats);
}

static bool ml_are_equal_copies(const meshlod_vertices* copies, size_t a, size_t b) {
    size_t floats = copies->attribute_floats, words = ml_key_words(copies);
    if (words && memcmp(copies->keys + a * words, copies->keys + b * words, words * sizeof(uint32_t)) != 0)
        return false;
    return memcmp(copies->positions + a * 3, copies->positions + b * 3, 3 * sizeof(float)) == 0 &&
           memcmp(copies->attributes + a * floats, copies->attributes + b * floats, floats * sizeof(float)) == 0;
}

// The copy's entry, or MESHLOD_NONE.
static uint32_t ml_enter_copy(const ml_merger* merger, uint32_t copy, uint64_t hash) {
    uint32_t entry = (uint32_t)hash & merger->mask, word = ((uint32_t)(hash >> 32) & ~merger->copy_mask) | copy;
    for (uint32_t probe = 1; probe <= ML_MERGE_MOST_PROBES; entry = (entry + probe++) & merger->mask) {
        uint32_t held = ml_atomic_load(&merger->table[entry]);
        while (held == MESHLOD_NONE || ((held ^ word) <= merger->copy_mask &&
                                        ml_are_equal_copies(&merger->copies, held & merger->copy_mask, copy))) {
            uint32_t before = held < word ? held : ml_atomic_swap_if(&merger->table[entry], held, word);
            if (before == held)
                return entry;
            held = before;
        }
    }
    return MESHLOD_NONE;
}

static void ml_enter_copies(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_merger* merger = (const ml_merger*)data;
    uint64_t hashes[ML_MERGE_BATCH];
    (void)scratch;
    for (uint32_t first = begin, count; first < end; first += count) {
        count = ml_min(end - first, ML_MERGE_BATCH);
        for (uint32_t i = 0; i < count; ++i)
            hashes[i] = ml_hash_copy(&merger->copies, first + i);
        // These loads miss the cache together. Behind the swaps below they would miss one at a time.
        for (uint32_t i = 0; i < count; ++i)
            (void)ml_atomic_load(&merger->table[hashes[i] & merger->mask]);
        for (uint32_t i = 0; i < count; ++i)
            merger->indices[first + i] = ml_enter_copy(merger, first + i, hashes[i]);
    }
}

static void ml_find_lowest_copies(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_merger* merger = (const ml_merger*)data;
    (void)scratch;
    for (uint32_t copy = begin; copy < end; ++copy) {
        uint32_t entry = merger->indices[copy];
        merger->indices[copy] = entry == MESHLOD_NONE ? copy : merger->table[entry] & merger->copy_mask;
    }
}

bool ml_merge_copies(meshlod_vertices* vertices, uint32_t* indices, ml_arena* storage, ml_call* call) {
    uint32_t copy_count = vertices->count;
    ml_merger merger = {*vertices, NULL, 15, 1, indices};
    while (merger.copy_mask < copy_count)
        merger.copy_mask = merger.copy_mask * 2 + 1;
    while (merger.mask < 0x7fffffff && merger.mask / 3 * 2 < copy_count)
        merger.mask = merger.mask * 2 + 1;
    ml_mark mark = ml_get_mark(&call->scratch);
    merger.table = ML_PUSH_ONES(&call->scratch, uint32_t, (size_t)merger.mask + 1);
    ml_parallel_spans(call, ml_enter_copies, &merger, copy_count, ML_MERGE_SPAN);
    if (!ml_parallel_spans(call, ml_find_lowest_copies, &merger, copy_count, ML_MERGE_SPAN))
        return false;
    ml_pop(&call->scratch, mark);

    uint32_t count = 0;
    for (uint32_t copy = 0; copy < copy_count; ++copy)
        count += indices[copy] == copy;
    size_t floats = vertices->attribute_floats, words = ml_key_words(vertices);
    vertices->count = vertices->source_count = count;
    vertices->positions = (float*)ml_push(storage, count, 3 * sizeof(float));
    vertices->attributes = (float*)ml_push(storage, count, floats * sizeof(float));
    vertices->keys = words ? (uint32_t*)ml_push(storage, count, words * sizeof(uint32_t)) : NULL;
    if (!ml_check_memory(call, !storage->failed))
        return false;
    for (size_t copy = 0, next = 0; copy < copy_count; ++copy) {
        if (indices[copy] != copy) {
            indices[copy] = indices[indices[copy]];
            continue;
        }
        memcpy(vertices->positions + next * 3, merger.copies.positions + copy * 3, 3 * sizeof(float));
        if (floats)
            memcpy(vertices->attributes + next * floats, merger.copies.attributes + copy * floats,
                   floats * sizeof(float));
        if (words)
            memcpy(vertices->keys + next * words, merger.copies.keys + copy * words, words * sizeof(uint32_t));
        indices[copy] = (uint32_t)next++;
    }
    return true;
}
