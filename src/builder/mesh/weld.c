#include "weld.h"

#include "../geometry/simd.h"

// All threads fill one open-addressed table. A slot belongs to the first value that claims it and ends up holding the
// lowest vertex with that value, so the answer does not depend on who came first.

enum {
    ML_WELD_SPAN = 1 << 12,
    ML_WELD_LOOKAHEAD = 16
};

typedef struct ml_welder {
    const ml_source* source;
    bool whole_vertex;
    uint32_t* table;
    uint32_t table_size;
    uint32_t* firsts; // each vertex's slot, and in the end its answer
} ml_welder;

static inline uint64_t ml_hash_word(uint64_t hash, uint32_t word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
    return hash ^ hash >> 29;
}

// Both zeros give the same bits.
static inline uint32_t ml_float_identity(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits == 0x80000000u ? 0 : bits;
}

static inline uint32_t ml_home_slot(const ml_welder* welder, uint32_t vertex) {
    const ml_source* source = welder->source;
    ml_vec p = ml_source_position(source, vertex);
    uint64_t hash = ml_hash_word(0, ml_float_identity(p.x));
    hash = ml_hash_word(ml_hash_word(hash, ml_float_identity(p.y)), ml_float_identity(p.z));
    if (welder->whole_vertex) {
        float floats[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0};
        ml_read_attributes(floats, source, vertex);
        for (uint32_t f = 0; f < source->layout.floats; ++f)
            hash = ml_hash_word(hash, ml_float_identity(floats[f]));
        for (size_t i = 0; source->mesh.keys && i < source->mesh.key_size; ++i)
            hash = ml_hash_word(hash, (unsigned char)ml_source_key(source, vertex)[i]);
    }
    return (uint32_t)((hash >> 32) * welder->table_size >> 32);
}

static bool ml_welds(const ml_welder* welder, uint32_t a, uint32_t b) {
    const ml_source* source = welder->source;
    ml_vec p = ml_source_position(source, a), q = ml_source_position(source, b);
    if (ml_float_identity(p.x) != ml_float_identity(q.x) || ml_float_identity(p.y) != ml_float_identity(q.y) ||
        ml_float_identity(p.z) != ml_float_identity(q.z))
        return false;
    if (!welder->whole_vertex)
        return true;
    float of_a[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0}, of_b[MESHLOD_MAX_ATTRIBUTE_FLOATS] = {0};
    ml_read_attributes(of_a, source, a);
    ml_read_attributes(of_b, source, b);
    for (uint32_t f = 0; f < source->layout.floats; ++f)
        if (ml_float_identity(of_a[f]) != ml_float_identity(of_b[f]))
            return false;
    return ml_same_keys(source, a, b);
}

static uint32_t ml_claim_slot(const ml_welder* welder, uint32_t vertex, uint32_t slot) {
    for (;; slot = slot + 1 < welder->table_size ? slot + 1 : 0) {
        uint32_t holder = ml_atomic_load(&welder->table[slot]);
        if (holder == MESHLOD_NONE)
            holder = ml_atomic_swap_if(&welder->table[slot], MESHLOD_NONE, vertex);
        if (holder == MESHLOD_NONE)
            return slot;
        if (ml_welds(welder, holder, vertex)) {
            ml_atomic_min(&welder->table[slot], vertex);
            return slot;
        }
    }
}

static void ml_clear_slots(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    (void)scratch;
    memset(((ml_welder*)data)->table + begin, 0xff, (end - begin) * sizeof(uint32_t));
}

// On a large mesh both the slot and the vertex that it holds miss the cache, so each is fetched ahead.
static void ml_claim_slots(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_welder* welder = (const ml_welder*)data;
    const meshlod_mesh* mesh = &welder->source->mesh;
    uint32_t* slots = welder->firsts;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v)
        slots[v] = ml_home_slot(welder, v);
    for (uint32_t v = begin; v < end; ++v) {
        if (v + 2 * ML_WELD_LOOKAHEAD < end) {
            ml_prefetch(&welder->table[slots[v + 2 * ML_WELD_LOOKAHEAD]]);
            uint32_t holder = ml_atomic_load(&welder->table[slots[v + ML_WELD_LOOKAHEAD]]);
            ml_prefetch((const char*)mesh->positions + (holder == MESHLOD_NONE ? v : holder) * mesh->position_stride);
        }
        slots[v] = ml_claim_slot(welder, v, slots[v]);
    }
}

static void ml_read_slots(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_welder* welder = (const ml_welder*)data;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v)
        welder->firsts[v] = welder->table[welder->firsts[v]];
}

static uint32_t* ml_find_firsts(const ml_source* source, bool whole_vertex, ml_arena* arena, ml_call* call) {
    uint32_t count = source->vertex_count;
    ml_welder welder = {source, whole_vertex, NULL, count * 2 + 1, ML_PUSH(arena, uint32_t, count)};
    ml_mark mark = ml_get_mark(arena);
    welder.table = ML_PUSH(arena, uint32_t, welder.table_size);
    ml_check_memory(call, !arena->failed);
    ml_parallel_spans(call, ml_clear_slots, &welder, welder.table_size, ML_WELD_SPAN * 8);
    ml_parallel_spans(call, ml_claim_slots, &welder, count, ML_WELD_SPAN);
    ml_parallel_spans(call, ml_read_slots, &welder, count, ML_WELD_SPAN);
    ml_pop(arena, mark);
    return welder.firsts;
}

bool ml_weld_points(ml_weld* weld, const ml_source* source, ml_arena* arena, ml_call* call) {
    weld->points = weld->vertices = ml_find_firsts(source, false, arena, call);
    return ml_ok(call);
}

bool ml_weld_vertices(ml_weld* weld, const ml_source* source, ml_arena* arena, ml_call* call) {
    if (source->layout.floats || source->mesh.keys)
        weld->vertices = ml_find_firsts(source, true, arena, call);
    return ml_ok(call);
}

bool ml_weld_source(ml_weld* weld, const ml_source* source, ml_arena* arena, ml_call* call) {
    return ml_weld_points(weld, source, arena, call) && ml_weld_vertices(weld, source, arena, call);
}
