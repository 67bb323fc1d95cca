// The implementation of meshlod.h, which includes it where MESHLOD_IMPLEMENTATION is defined.
// Generated from src/ by scripts/pack.py: edit it there. Names that begin with meshlod_i_ or MESHLOD_I_ are private.
#ifndef MESHLOD_IMPL_H
#define MESHLOD_IMPL_H

#ifndef MESHLOD_H
#error "define MESHLOD_IMPLEMENTATION and include meshlod.h, not meshlod_impl.h"
#endif

// The MESHLOD_NO_ switches leave some private functions unused.
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#define MESHLOD_I_PRIVATE static
#else
#define MESHLOD_I_PRIVATE static inline
#endif

// ---- src/base.h ----

// What every file of the implementation needs: linkage, small integer helpers and failure messages.

#include <stdbool.h>
#include <string.h>

// Functions shared between the files of src/. The packed header makes them static.
#ifndef MESHLOD_I_PRIVATE
#define MESHLOD_I_PRIVATE
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define MESHLOD_I_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#else
#define MESHLOD_I_PRINTF(format_index)
#endif

#define MESHLOD_I_ZERO(object) memset(&(object), 0, sizeof(object))

static inline uint32_t meshlod_i_min(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static inline uint32_t meshlod_i_max(uint32_t a, uint32_t b) {
    return a > b ? a : b;
}

static inline uint32_t meshlod_i_divide_up(uint32_t a, uint32_t b) {
    return a / b + (a % b != 0);
}

// Writes the message, if the caller gave one, and returns `result`.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_fail(meshlod_message* message, meshlod_result result, const char* format, ...)
    MESHLOD_I_PRINTF(3);

MESHLOD_I_PRIVATE void meshlod_i_clear_message(meshlod_message* message);

// Fails unless all `size` bytes are zero. `owner` names the struct in the message.
MESHLOD_I_PRIVATE meshlod_result meshlod_i_check_reserved(const void* words, size_t size, const char* owner,
                                            meshlod_message* message);

// ---- src/arena.h ----

// Memory: the host's allocator, arenas over it, and the storage behind results.

typedef struct meshlod_i_allocator {
    void* (*allocate)(void* user, size_t size);
    void (*release)(void* user, void* memory, size_t size);
    void* user;
} meshlod_i_allocator;

// The host's allocator or, where `host` is NULL or has none, malloc.
MESHLOD_I_PRIVATE meshlod_i_allocator meshlod_i_host_allocator(const meshlod_host* host);

typedef struct meshlod_i_block meshlod_i_block;

// A stack of allocations for one thread. A failure returns NULL and stays in `failed`, so a function takes all that it
// needs and checks once.
typedef struct meshlod_i_arena {
    meshlod_i_allocator allocator;
    meshlod_i_block* top;
    meshlod_i_block* spare; // small blocks that were popped, kept for the next push
    size_t used;     // of `top`
    bool failed;
} meshlod_i_arena;

typedef struct meshlod_i_mark {
    meshlod_i_block* top;
    size_t used;
} meshlod_i_mark;

MESHLOD_I_PRIVATE meshlod_i_arena meshlod_i_make_arena(meshlod_i_allocator allocator);
MESHLOD_I_PRIVATE void meshlod_i_release_arena(meshlod_i_arena* arena);

// Room for `count` elements, aligned as the allocator aligns. Never NULL on success, even for no elements.
MESHLOD_I_PRIVATE void* meshlod_i_push(meshlod_i_arena* arena, size_t count, size_t size);
MESHLOD_I_PRIVATE void* meshlod_i_push_filled(meshlod_i_arena* arena, size_t count, size_t size, int byte);

#define MESHLOD_I_PUSH(arena, type, count) ((type*)meshlod_i_push(arena, count, sizeof(type)))
#define MESHLOD_I_PUSH_ZERO(arena, type, count) ((type*)meshlod_i_push_filled(arena, count, sizeof(type), 0))
#define MESHLOD_I_PUSH_ONES(arena, type, count) ((type*)meshlod_i_push_filled(arena, count, sizeof(type), 0xff))

// For an array of `*capacity` elements that is full: a copy with twice the room, or NULL.
MESHLOD_I_PRIVATE void* meshlod_i_grow(meshlod_i_arena* arena, const void* array, uint32_t* capacity, size_t size);

// meshlod_i_pop frees all that was pushed since meshlod_i_get_mark.
MESHLOD_I_PRIVATE meshlod_i_mark meshlod_i_get_mark(const meshlod_i_arena* arena);
MESHLOD_I_PRIVATE void meshlod_i_pop(meshlod_i_arena* arena, meshlod_i_mark mark);

// Hands an arena's memory to a result, and leaves the arena empty. NULL, with the arena released, if it has failed.
MESHLOD_I_PRIVATE meshlod_storage* meshlod_i_keep_arena(meshlod_i_arena* arena);
MESHLOD_I_PRIVATE void meshlod_i_release_storage(meshlod_storage* storage);

// ---- src/arena.c ----

#include <stdlib.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define MESHLOD_I_ADDRESS_SANITIZER
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define MESHLOD_I_ADDRESS_SANITIZER
#endif

enum {
    MESHLOD_I_ALIGNMENT = 16,
    MESHLOD_I_BLOCK_HEADER = 16,
#ifdef MESHLOD_I_ADDRESS_SANITIZER
    MESHLOD_I_FIRST_BLOCK = 0, // a block to each allocation, so that the sanitizer sees every overrun
    MESHLOD_I_LARGEST_SHARED_BLOCK = 0
#else
    MESHLOD_I_FIRST_BLOCK = 16 << 10,
    MESHLOD_I_LARGEST_SHARED_BLOCK = 1 << 20
#endif
};

struct meshlod_i_block {
    meshlod_i_block* below;
    size_t size; // without the header
};

struct meshlod_storage {
    meshlod_i_arena arena;
};

static void* meshlod_i_default_allocate(void* user, size_t size) {
    (void)user;
    return malloc(size);
}

static void meshlod_i_default_release(void* user, void* memory, size_t size) {
    (void)user;
    (void)size;
    free(memory);
}

meshlod_i_allocator meshlod_i_host_allocator(const meshlod_host* host) {
    meshlod_i_allocator allocator = {meshlod_i_default_allocate, meshlod_i_default_release, NULL};
    if (host && host->allocate && host->release) {
        allocator.allocate = host->allocate;
        allocator.release = host->release;
        allocator.user = host->allocator_user;
    }
    return allocator;
}

meshlod_i_arena meshlod_i_make_arena(meshlod_i_allocator allocator) {
    meshlod_i_arena arena = {allocator, NULL, NULL, 0, false};
    return arena;
}

static void meshlod_i_release_block(const meshlod_i_arena* arena, meshlod_i_block* block) {
    arena->allocator.release(arena->allocator.user, block, MESHLOD_I_BLOCK_HEADER + block->size);
}

static void meshlod_i_release_blocks(const meshlod_i_arena* arena, meshlod_i_block* block) {
    while (block) {
        meshlod_i_block* below = block->below;
        meshlod_i_release_block(arena, block);
        block = below;
    }
}

void meshlod_i_release_arena(meshlod_i_arena* arena) {
    meshlod_i_release_blocks(arena, arena->top);
    meshlod_i_release_blocks(arena, arena->spare);
    *arena = meshlod_i_make_arena(arena->allocator);
}

static meshlod_i_block* meshlod_i_take_block(meshlod_i_arena* arena, size_t size) {
    for (meshlod_i_block** link = &arena->spare; *link; link = &(*link)->below) {
        meshlod_i_block* spare = *link;
        if (spare->size >= size) {
            *link = spare->below;
            return spare;
        }
    }
    size_t usual = arena->top ? arena->top->size * 2 : (size_t)MESHLOD_I_FIRST_BLOCK;
    if (usual > MESHLOD_I_LARGEST_SHARED_BLOCK)
        usual = MESHLOD_I_LARGEST_SHARED_BLOCK;
    if (size < usual)
        size = usual;
    meshlod_i_block* block = (meshlod_i_block*)arena->allocator.allocate(arena->allocator.user, MESHLOD_I_BLOCK_HEADER + size);
    if (block)
        block->size = size;
    return block;
}

void* meshlod_i_push(meshlod_i_arena* arena, size_t count, size_t size) {
    if (arena->failed || (size && count > SIZE_MAX / 4 / size)) {
        arena->failed = true;
        return NULL;
    }
    size_t bytes = count * size;
    size_t start = (arena->used + MESHLOD_I_ALIGNMENT - 1) / MESHLOD_I_ALIGNMENT * MESHLOD_I_ALIGNMENT;
    if (!arena->top || start + bytes > arena->top->size) {
        meshlod_i_block* block = meshlod_i_take_block(arena, bytes);
        if (!block) {
            arena->failed = true;
            return NULL;
        }
        block->below = arena->top;
        arena->top = block;
        start = 0;
    }
    arena->used = start + bytes;
    return (char*)arena->top + MESHLOD_I_BLOCK_HEADER + start;
}

void* meshlod_i_push_filled(meshlod_i_arena* arena, size_t count, size_t size, int byte) {
    void* memory = meshlod_i_push(arena, count, size);
    return memory ? memset(memory, byte, count * size) : NULL;
}

void* meshlod_i_grow(meshlod_i_arena* arena, const void* array, uint32_t* capacity, size_t size) {
    size_t larger = *capacity ? (size_t)*capacity * 2 : 64;
    if (*capacity > UINT32_MAX / 2)
        arena->failed = true;
    void* copy = meshlod_i_push(arena, larger, size);
    if (!copy)
        return NULL;
    if (*capacity)
        memcpy(copy, array, *capacity * size);
    *capacity = (uint32_t)larger;
    return copy;
}

meshlod_i_mark meshlod_i_get_mark(const meshlod_i_arena* arena) {
    meshlod_i_mark mark = {arena->top, arena->used};
    return mark;
}

void meshlod_i_pop(meshlod_i_arena* arena, meshlod_i_mark mark) {
    while (arena->top && arena->top != mark.top) {
        meshlod_i_block* block = arena->top;
        arena->top = block->below;
        if (block->size && block->size <= MESHLOD_I_LARGEST_SHARED_BLOCK) {
            block->below = arena->spare;
            arena->spare = block;
        } else {
            meshlod_i_release_block(arena, block);
        }
    }
    arena->used = mark.used;
}

meshlod_storage* meshlod_i_keep_arena(meshlod_i_arena* arena) {
    meshlod_storage* storage = MESHLOD_I_PUSH(arena, meshlod_storage, 1);
    if (!storage) {
        meshlod_i_release_arena(arena);
        return NULL;
    }
    meshlod_i_release_blocks(arena, arena->spare);
    arena->spare = NULL;
    storage->arena = *arena;
    *arena = meshlod_i_make_arena(arena->allocator);
    return storage;
}

void meshlod_i_release_storage(meshlod_storage* storage) {
    if (storage) {
        meshlod_i_arena arena = storage->arena; // the storage lies inside what it frees
        meshlod_i_release_arena(&arena);
    }
}

// ---- src/base.c ----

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

meshlod_result meshlod_i_fail(meshlod_message* message, meshlod_result result, const char* format, ...) {
    if (message) {
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(message->text, sizeof(message->text), format, arguments);
        va_end(arguments);
    }
    return result;
}

void meshlod_i_clear_message(meshlod_message* message) {
    if (message)
        message->text[0] = '\0';
}

meshlod_result meshlod_i_check_reserved(const void* words, size_t size, const char* owner, meshlod_message* message) {
    for (size_t i = 0; i < size; ++i)
        if (((const unsigned char*)words)[i])
            return meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT,
                           "the reserved words of %s are not zero: zero the struct before filling it", owner);
    return MESHLOD_OK;
}

// ---- src/vector.h ----

// Three-float vectors.

#include <float.h>
#include <math.h>

typedef meshlod_float3 meshlod_i_vec;

static inline float meshlod_i_minf(float a, float b) {
    return a < b ? a : b;
}

static inline float meshlod_i_maxf(float a, float b) {
    return a > b ? a : b;
}

// NaN gives `low`.
static inline float meshlod_i_clampf(float value, float low, float high) {
    return meshlod_i_minf(meshlod_i_maxf(value, low), high);
}

static inline meshlod_i_vec meshlod_i_make_vec(float x, float y, float z) {
    meshlod_i_vec v = {x, y, z};
    return v;
}

static inline meshlod_i_vec meshlod_i_load_vec(const void* floats) {
    meshlod_i_vec v;
    memcpy(&v, floats, sizeof(v));
    return v;
}

static inline meshlod_i_vec meshlod_i_center(meshlod_sphere sphere) {
    return meshlod_i_make_vec(sphere.x, sphere.y, sphere.z);
}

static inline float meshlod_i_component(meshlod_i_vec v, uint32_t axis) {
    return axis == 0 ? v.x : axis == 1 ? v.y : v.z;
}

static inline bool meshlod_i_equal(meshlod_i_vec a, meshlod_i_vec b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline meshlod_i_vec meshlod_i_add(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline meshlod_i_vec meshlod_i_sub(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline meshlod_i_vec meshlod_i_scale(meshlod_i_vec v, float factor) {
    return meshlod_i_make_vec(v.x * factor, v.y * factor, v.z * factor);
}

static inline meshlod_i_vec meshlod_i_add_scaled(meshlod_i_vec a, meshlod_i_vec b, float factor) {
    return meshlod_i_add(a, meshlod_i_scale(b, factor));
}

static inline meshlod_i_vec meshlod_i_lerp(meshlod_i_vec a, meshlod_i_vec b, float t) {
    return meshlod_i_add_scaled(a, meshlod_i_sub(b, a), t);
}

static inline meshlod_i_vec meshlod_i_lower(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(meshlod_i_minf(a.x, b.x), meshlod_i_minf(a.y, b.y), meshlod_i_minf(a.z, b.z));
}

static inline meshlod_i_vec meshlod_i_upper(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(meshlod_i_maxf(a.x, b.x), meshlod_i_maxf(a.y, b.y), meshlod_i_maxf(a.z, b.z));
}

static inline float meshlod_i_dot(meshlod_i_vec a, meshlod_i_vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline meshlod_i_vec meshlod_i_cross(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_make_vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

static inline float meshlod_i_length(meshlod_i_vec v) {
    return sqrtf(meshlod_i_dot(v, v));
}

static inline float meshlod_i_distance_squared(meshlod_i_vec a, meshlod_i_vec b) {
    return meshlod_i_dot(meshlod_i_sub(a, b), meshlod_i_sub(a, b));
}

// Zero for a vector too short to have a direction.
static inline meshlod_i_vec meshlod_i_normalize(meshlod_i_vec v) {
    float squared = meshlod_i_dot(v, v);
    return meshlod_i_scale(v, squared > FLT_MIN ? 1 / sqrtf(squared) : 0);
}

// As long as twice the area.
static inline meshlod_i_vec meshlod_i_face_normal(meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c) {
    return meshlod_i_cross(meshlod_i_sub(b, a), meshlod_i_sub(c, a));
}

static inline meshlod_i_vec meshlod_i_centroid(meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c) {
    return meshlod_i_scale(meshlod_i_add(meshlod_i_add(a, b), c), 1.0f / 3);
}

// ---- src/bounds.h ----

// Spheres and normal cones that hold after rounding, at any scale and distance from the origin.

#define MESHLOD_I_CONE_NEVER_CULLS 0x7f000000u

// Each of these needs a count of at least 1. Containment holds in exact arithmetic on the stored floats.
MESHLOD_I_PRIVATE meshlod_sphere meshlod_i_bound_points(const meshlod_i_vec* points, uint32_t count);
MESHLOD_I_PRIVATE meshlod_sphere meshlod_i_bound_spheres(const meshlod_sphere* spheres, uint32_t count);

// The same centre, with the radius raised as far as it takes to hold `inner`.
MESHLOD_I_PRIVATE meshlod_sphere meshlod_i_hold_sphere(meshlod_sphere sphere, meshlod_sphere inner);

// The packed cone of up to 256 triangles, packed as in meshlet_triangles, over `points`.
MESHLOD_I_PRIVATE uint32_t meshlod_i_bound_normals(const meshlod_i_vec* points, const uint32_t* triangles, uint32_t triangle_count);

// The least float that is no less than `value`.
MESHLOD_I_PRIVATE float meshlod_i_round_up(double value);

// ---- src/bounds.c ----

// Doubles hold the difference of two nearby floats exactly, and its square at any scale that a float reaches.
typedef struct meshlod_i_ball {
    double x, y, z, radius;
} meshlod_i_ball;

// Points or spheres.
typedef struct meshlod_i_balls {
    const float* floats;
    size_t stride; // 3 or 4 floats
    uint32_t count;
} meshlod_i_balls;

float meshlod_i_round_up(double value) {
    float rounded = (float)value;
    return (double)rounded < value ? nextafterf(rounded, FLT_MAX) : rounded;
}

static inline meshlod_i_ball meshlod_i_ball_at(meshlod_i_balls balls, uint32_t index) {
    float floats[4] = {0, 0, 0, 0};
    if (balls.stride == 4)
        memcpy(floats, balls.floats + (size_t)index * 4, 4 * sizeof(float));
    else
        memcpy(floats, balls.floats + (size_t)index * 3, 3 * sizeof(float));
    meshlod_i_ball ball = {(double)floats[0], (double)floats[1], (double)floats[2], (double)floats[3]};
    return ball;
}

static inline double meshlod_i_ball_gap_squared(meshlod_i_ball a, meshlod_i_ball b) {
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

// The ball that reaches farthest from `from`, and in `*reach` how far.
static inline meshlod_i_ball meshlod_i_farthest_ball(meshlod_i_balls balls, meshlod_i_ball from, double* reach) {
    uint32_t farthest = 0;
    double most = -1;
    for (uint32_t i = 0; i < balls.count; ++i) {
        meshlod_i_ball ball = meshlod_i_ball_at(balls, i);
        double gap = meshlod_i_ball_gap_squared(ball, from);
        double measure = balls.stride == 4 ? sqrt(gap) + ball.radius : gap;
        farthest = measure > most ? i : farthest;
        most = measure > most ? measure : most;
    }
    *reach = balls.stride == 4 ? most : sqrt(most);
    return meshlod_i_ball_at(balls, farthest);
}

// Grows a ball that is too small towards whatever sticks out most, by the step that is best for the dual problem
// (Yildirim, "Two algorithms for the minimum enclosing ball problem", 2008), and keeps the best centre seen.
static inline meshlod_sphere meshlod_i_bound_balls(meshlod_i_balls balls, uint32_t steps) {
    double reach;
    meshlod_i_ball inner = meshlod_i_farthest_ball(balls, meshlod_i_ball_at(balls, 0), &reach);
    meshlod_i_ball best = inner;
    best.radius = DBL_MAX;
    for (uint32_t step = 0; step < steps; ++step) {
        meshlod_i_ball outlier = meshlod_i_farthest_ball(balls, inner, &reach);
        if (reach < best.radius) {
            best = inner;
            best.radius = reach;
        }
        double gap = reach - outlier.radius;
        if (reach <= inner.radius * 1.001 || gap <= 0)
            break;
        double share = (1 - inner.radius * inner.radius / (reach * reach)) / 2;
        double move = share * reach / gap;
        inner.x += (outlier.x - inner.x) * move;
        inner.y += (outlier.y - inner.y) * move;
        inner.z += (outlier.z - inner.z) * move;
        inner.radius = sqrt((1 - share) * (inner.radius * inner.radius + share * reach * reach));
    }
    meshlod_sphere sphere = {(float)best.x, (float)best.y, (float)best.z, 0};
    meshlod_i_ball stored = {(double)sphere.x, (double)sphere.y, (double)sphere.z, 0};
    meshlod_i_farthest_ball(balls, stored, &reach);
    sphere.radius = meshlod_i_round_up(reach * (1 + 1e-12));
    return sphere;
}

meshlod_sphere meshlod_i_bound_points(const meshlod_i_vec* points, uint32_t count) {
    meshlod_i_balls balls = {(const float*)(const void*)points, 3, count};
    return meshlod_i_bound_balls(balls, 5);
}

meshlod_sphere meshlod_i_bound_spheres(const meshlod_sphere* spheres, uint32_t count) {
    // Slack here compounds from level to level, so it is worth more steps.
    meshlod_i_balls balls = {(const float*)(const void*)spheres, 4, count};
    return meshlod_i_bound_balls(balls, 32);
}

meshlod_sphere meshlod_i_hold_sphere(meshlod_sphere sphere, meshlod_sphere inner) {
    meshlod_i_ball a = {(double)sphere.x, (double)sphere.y, (double)sphere.z, 0};
    meshlod_i_ball b = {(double)inner.x, (double)inner.y, (double)inner.z, (double)inner.radius};
    sphere.radius = meshlod_i_maxf(sphere.radius, meshlod_i_round_up((sqrt(meshlod_i_ball_gap_squared(a, b)) + b.radius) * (1 + 1e-12)));
    return sphere;
}

// False for a triangle of no area, which draws nothing and faces nowhere.
static bool meshlod_i_exact_unit_normal(meshlod_i_vec* normal, meshlod_i_vec a, meshlod_i_vec b, meshlod_i_vec c) {
    double ux = (double)b.x - (double)a.x, uy = (double)b.y - (double)a.y, uz = (double)b.z - (double)a.z;
    double vx = (double)c.x - (double)a.x, vy = (double)c.y - (double)a.y, vz = (double)c.z - (double)a.z;
    double x = uy * vz - uz * vy, y = uz * vx - ux * vz, z = ux * vy - uy * vx;
    double squared = x * x + y * y + z * z;
    if (squared == 0)
        return false;
    double inverse = 1 / sqrt(squared);
    *normal = meshlod_i_make_vec((float)(x * inverse), (float)(y * inverse), (float)(z * inverse));
    return true;
}

uint32_t meshlod_i_bound_normals(const meshlod_i_vec* points, const uint32_t* triangles, uint32_t triangle_count) {
    meshlod_i_vec normals[MESHLOD_MAX_MESHLET_TRIANGLES];
    uint32_t count = 0;
    for (uint32_t t = 0; t < triangle_count; ++t)
        count += meshlod_i_exact_unit_normal(&normals[count], points[triangles[t] & 0xff], points[triangles[t] >> 8 & 0xff],
                                      points[triangles[t] >> 16 & 0xff]);
    if (count == 0)
        return MESHLOD_I_CONE_NEVER_CULLS;

    meshlod_i_vec axis = meshlod_i_scale(meshlod_i_normalize(meshlod_i_center(meshlod_i_bound_points(normals, count))), 127);
    meshlod_i_vec bytes = meshlod_i_make_vec(floorf(axis.x + 0.5f), floorf(axis.y + 0.5f), floorf(axis.z + 0.5f));

    // The spread is taken about the rounded axis. That axis is not quite of unit length, and the test does not
    // normalise it, so the cutoff carries the same length.
    meshlod_i_vec direction = meshlod_i_normalize(bytes);
    float cosine = 1;
    for (uint32_t i = 0; i < count; ++i)
        cosine = meshlod_i_minf(cosine, meshlod_i_dot(normals[i], direction));
    cosine -= 1e-6f;
    float cutoff = ceilf(sqrtf(1 - cosine * cosine) * meshlod_i_length(bytes) + 0.01f);
    if (cosine <= 0 || cutoff >= 127)
        return MESHLOD_I_CONE_NEVER_CULLS;
    return ((uint32_t)(int)bytes.x & 0xff) | ((uint32_t)(int)bytes.y & 0xff) << 8 |
           ((uint32_t)(int)bytes.z & 0xff) << 16 | (uint32_t)cutoff << 24;
}

// ---- src/threads.h ----

// Atomics, a lock and the built-in thread pool: all that differs between POSIX and Win32.

// The atomics order nothing but their own word; a parallel-for's return or a lock orders the rest.
#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>

static inline uint32_t meshlod_i_atomic_load(const uint32_t* word) {
    return *(const volatile uint32_t*)word;
}

static inline uint32_t meshlod_i_atomic_add(uint32_t* word, uint32_t amount) {
    return (uint32_t)_InterlockedExchangeAdd((volatile long*)word, (long)amount);
}

static inline uint32_t meshlod_i_atomic_swap_if(uint32_t* word, uint32_t expected, uint32_t value) {
    return (uint32_t)_InterlockedCompareExchange((volatile long*)word, (long)value, (long)expected);
}
#else
static inline uint32_t meshlod_i_atomic_load(const uint32_t* word) {
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

// Returns the value before.
static inline uint32_t meshlod_i_atomic_add(uint32_t* word, uint32_t amount) { // NOLINT(readability-non-const-parameter)
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}

// Returns the value before. It acquires and releases, so a lock can be made of it.
// NOLINTNEXTLINE(readability-non-const-parameter)
static inline uint32_t meshlod_i_atomic_swap_if(uint32_t* word, uint32_t expected, uint32_t value) {
    __atomic_compare_exchange_n(word, &expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    return expected;
}
#endif

// A lock in one word, free when zero. A waiter spins, then yields its core.
MESHLOD_I_PRIVATE void meshlod_i_lock(uint32_t* lock);
MESHLOD_I_PRIVATE void meshlod_i_unlock(uint32_t* lock);

typedef struct meshlod_i_pool meshlod_i_pool;

// A pool of `thread_count` threads, the caller's included; 0 is one for each core. Threads start when work needs them.
// NULL if the arena fails.
MESHLOD_I_PRIVATE meshlod_i_pool* meshlod_i_make_pool(meshlod_i_arena* arena, uint32_t thread_count);

// If the system refuses a thread, the others do its share.
MESHLOD_I_PRIVATE void meshlod_i_run_pool(meshlod_i_pool* pool, meshlod_task* task, void* data, uint32_t count);

MESHLOD_I_PRIVATE void meshlod_i_stop_pool(meshlod_i_pool* pool);

// ---- src/call.h ----

// One call of the library: its memory, its threads, its progress and how it ends.

typedef struct meshlod_i_worker_arena meshlod_i_worker_arena;

// The first failure stays in `result`. Later steps see it and do nothing, so a pipeline checks where it must and no
// more. Only the calling thread uses this struct.
typedef struct meshlod_i_call {
    meshlod_host host;
    meshlod_message* message;
    meshlod_result result;
    meshlod_i_allocator allocator;
    meshlod_i_arena scratch; // freed when the call ends

    meshlod_i_arena own; // holds the pool
    meshlod_i_pool* pool;
    meshlod_i_worker_arena* idle_arenas;
    uint32_t idle_lock;
    uint32_t task_failures;
} meshlod_i_call;

// Checks the host, which may be NULL, and clears the message. meshlod_i_end_call must follow, whatever `result` holds.
MESHLOD_I_PRIVATE void meshlod_i_begin_call(meshlod_i_call* call, const meshlod_host* host, meshlod_message* message);
MESHLOD_I_PRIVATE meshlod_result meshlod_i_end_call(meshlod_i_call* call);

// Whether nothing has failed so far, the scratch arena included.
MESHLOD_I_PRIVATE bool meshlod_i_ok(meshlod_i_call* call);

// Keeps `result` if it is the first failure, and returns meshlod_i_ok. For a result whose message is already written.
MESHLOD_I_PRIVATE bool meshlod_i_check(meshlod_i_call* call, meshlod_result result);

// Records that memory ran out, unless `succeeded`, and returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_check_memory(meshlod_i_call* call, bool succeeded);

// Reports progress and returns meshlod_i_ok, which is false once the host cancels.
MESHLOD_I_PRIVATE bool meshlod_i_progress(meshlod_i_call* call, float fraction);

// A task's scratch arena is empty when it starts. To report that memory ran out, a task leaves `scratch->failed` set.
typedef void meshlod_i_task(void* data, uint32_t index, meshlod_i_arena* scratch);

// Runs tasks 0 to count - 1 on the host's threads, and returns meshlod_i_ok.
MESHLOD_I_PRIVATE bool meshlod_i_parallel(meshlod_i_call* call, meshlod_i_task* task, void* data, uint32_t count);

// The same over a long array, a span of `span` elements to a task.
typedef void meshlod_i_span_task(void* data, uint32_t begin, uint32_t end, meshlod_i_arena* scratch);
MESHLOD_I_PRIVATE bool meshlod_i_parallel_spans(meshlod_i_call* call, meshlod_i_span_task* task, void* data, uint32_t count, uint32_t span);

// ---- src/call.c ----

// The parallel-for gives no worker index, so each task borrows an arena from a list and puts it back.
struct meshlod_i_worker_arena {
    meshlod_i_arena arena;
    meshlod_i_worker_arena* next;
};

typedef struct meshlod_i_dispatch {
    meshlod_i_call* call;
    meshlod_i_task* task;
    void* data;
} meshlod_i_dispatch;

typedef struct meshlod_i_spans {
    meshlod_i_span_task* task;
    void* data;
    uint32_t count, span;
} meshlod_i_spans;

void meshlod_i_begin_call(meshlod_i_call* call, const meshlod_host* host, meshlod_message* message) {
    MESHLOD_I_ZERO(*call);
    meshlod_i_clear_message(message);
    call->message = message;
    call->allocator = meshlod_i_host_allocator(host);
    call->scratch = meshlod_i_make_arena(call->allocator);
    call->own = meshlod_i_make_arena(call->allocator);
    if (!host)
        return;
    call->host = *host;
    call->result = meshlod_i_check_reserved(host->reserved, sizeof(host->reserved), "meshlod_host", message);
    if (call->result == MESHLOD_OK && !host->allocate != !host->release)
        call->result = meshlod_i_fail(message, MESHLOD_ERROR_ARGUMENT, "the host has only one of allocate and release");
}

meshlod_result meshlod_i_end_call(meshlod_i_call* call) {
    meshlod_i_ok(call);
    if (call->pool)
        meshlod_i_stop_pool(call->pool);
    while (call->idle_arenas) {
        meshlod_i_worker_arena* worker = call->idle_arenas;
        call->idle_arenas = worker->next;
        meshlod_i_release_arena(&worker->arena);
        call->allocator.release(call->allocator.user, worker, sizeof(*worker));
    }
    meshlod_i_release_arena(&call->own);
    meshlod_i_release_arena(&call->scratch);
    return call->result;
}

bool meshlod_i_check_memory(meshlod_i_call* call, bool succeeded) {
    if (call->result == MESHLOD_OK && (!succeeded || call->scratch.failed))
        call->result = meshlod_i_fail(call->message, MESHLOD_ERROR_MEMORY, "out of memory");
    return call->result == MESHLOD_OK;
}

bool meshlod_i_ok(meshlod_i_call* call) {
    return meshlod_i_check_memory(call, true);
}

bool meshlod_i_check(meshlod_i_call* call, meshlod_result result) {
    if (call->result == MESHLOD_OK)
        call->result = result;
    return meshlod_i_ok(call);
}

bool meshlod_i_progress(meshlod_i_call* call, float fraction) {
    if (meshlod_i_ok(call) && call->host.progress && call->host.progress(call->host.progress_user, fraction))
        call->result = meshlod_i_fail(call->message, MESHLOD_ERROR_CANCELLED, "cancelled at %d%%", (int)(fraction * 100));
    return meshlod_i_ok(call);
}

static meshlod_i_worker_arena* meshlod_i_borrow_arena(meshlod_i_call* call) {
    meshlod_i_lock(&call->idle_lock);
    meshlod_i_worker_arena* worker = call->idle_arenas;
    if (worker)
        call->idle_arenas = worker->next;
    meshlod_i_unlock(&call->idle_lock);
    if (!worker) {
        worker = (meshlod_i_worker_arena*)call->allocator.allocate(call->allocator.user, sizeof(*worker));
        if (worker)
            worker->arena = meshlod_i_make_arena(call->allocator);
    }
    return worker;
}

static void meshlod_i_return_arena(meshlod_i_call* call, meshlod_i_worker_arena* worker) {
    meshlod_i_mark empty = {NULL, 0};
    meshlod_i_pop(&worker->arena, empty);
    meshlod_i_lock(&call->idle_lock);
    worker->next = call->idle_arenas;
    call->idle_arenas = worker;
    meshlod_i_unlock(&call->idle_lock);
}

static void meshlod_i_run_task(void* data, uint32_t index) {
    const meshlod_i_dispatch* dispatch = (const meshlod_i_dispatch*)data;
    meshlod_i_call* call = dispatch->call;
    if (meshlod_i_atomic_load(&call->task_failures))
        return;
    meshlod_i_worker_arena* worker = meshlod_i_borrow_arena(call);
    if (worker && !worker->arena.failed)
        dispatch->task(dispatch->data, index, &worker->arena);
    if (!worker || worker->arena.failed)
        meshlod_i_atomic_add(&call->task_failures, 1);
    if (worker)
        meshlod_i_return_arena(call, worker);
}

bool meshlod_i_parallel(meshlod_i_call* call, meshlod_i_task* task, void* data, uint32_t count) {
    if (!meshlod_i_ok(call) || count == 0)
        return meshlod_i_ok(call);
    meshlod_i_dispatch dispatch = {call, task, data};
    if (count == 1) {
        meshlod_i_run_task(&dispatch, 0);
    } else if (call->host.parallel_for) {
        call->host.parallel_for(call->host.parallel_user, meshlod_i_run_task, &dispatch, count);
    } else {
        if (!call->pool)
            call->pool = meshlod_i_make_pool(&call->own, call->host.thread_count);
        if (!call->pool)
            return meshlod_i_check_memory(call, false);
        meshlod_i_run_pool(call->pool, meshlod_i_run_task, &dispatch, count);
    }
    return meshlod_i_check_memory(call, call->task_failures == 0);
}

static void meshlod_i_run_span(void* data, uint32_t index, meshlod_i_arena* scratch) {
    const meshlod_i_spans* spans = (const meshlod_i_spans*)data;
    uint32_t begin = index * spans->span;
    spans->task(spans->data, begin, begin + meshlod_i_min(spans->span, spans->count - begin), scratch);
}

bool meshlod_i_parallel_spans(meshlod_i_call* call, meshlod_i_span_task* task, void* data, uint32_t count, uint32_t span) {
    meshlod_i_spans spans = {task, data, count, span};
    return meshlod_i_parallel(call, meshlod_i_run_span, &spans, meshlod_i_divide_up(count, span));
}

// ---- src/hierarchy.h ----

// The arrays of a hierarchy that follow from its meshlets.

// Fills `materials`, `material_count` and `material_meshlets`. On failure one of the two arenas has failed.
MESHLOD_I_PRIVATE void meshlod_i_index_materials(meshlod_hierarchy* hierarchy, meshlod_i_arena* storage, meshlod_i_arena* scratch);

// ---- src/hierarchy.c ----

void meshlod_release_hierarchy(meshlod_hierarchy* hierarchy) {
    if (hierarchy) {
        meshlod_i_release_storage(hierarchy->storage);
        MESHLOD_I_ZERO(*hierarchy);
    }
}

static uint32_t meshlod_i_material_of(const meshlod_hierarchy* hierarchy, uint32_t meshlet) {
    return hierarchy->meshlets[meshlet].material_level & 0xffff;
}

void meshlod_i_index_materials(meshlod_hierarchy* hierarchy, meshlod_i_arena* storage, meshlod_i_arena* scratch) {
    uint32_t id_count = 0;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m)
        id_count = meshlod_i_max(id_count, meshlod_i_material_of(hierarchy, m) + 1);
    uint32_t* cursors = MESHLOD_I_PUSH_ZERO(scratch, uint32_t, id_count);
    if (!cursors)
        return;
    uint32_t used = 0;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m)
        used += cursors[meshlod_i_material_of(hierarchy, m)]++ == 0;

    hierarchy->materials = MESHLOD_I_PUSH(storage, meshlod_material_range, used);
    hierarchy->material_meshlets = MESHLOD_I_PUSH(storage, uint32_t, hierarchy->meshlet_count);
    if (storage->failed)
        return;
    hierarchy->material_count = 0;
    for (uint32_t id = 0, first = 0; id < id_count; ++id) {
        meshlod_material_range range = {id, first, cursors[id], 0};
        if (range.count)
            hierarchy->materials[hierarchy->material_count++] = range;
        cursors[id] = first;
        first += range.count;
    }
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m)
        hierarchy->material_meshlets[cursors[meshlod_i_material_of(hierarchy, m)]++] = m;
}

// ---- src/threads.c ----

#if defined(MESHLOD_NO_THREADS)
#elif defined(_WIN32)
#include <process.h>
#include <windows.h>
#else
#include <pthread.h>
#include <sched.h>
#include <unistd.h>
#endif

static void meshlod_i_yield(void) {
#if defined(MESHLOD_NO_THREADS)
#elif defined(_WIN32)
    SwitchToThread();
#else
    sched_yield();
#endif
}

void meshlod_i_lock(uint32_t* lock) {
    for (uint32_t tries = 0; meshlod_i_atomic_load(lock) != 0 || meshlod_i_atomic_swap_if(lock, 0, 1) != 0; ++tries)
        if (tries > 200)
            meshlod_i_yield();
}

void meshlod_i_unlock(uint32_t* lock) {
    meshlod_i_atomic_swap_if(lock, 1, 0);
}

#ifdef MESHLOD_NO_THREADS

struct meshlod_i_pool {
    char unused;
};

meshlod_i_pool* meshlod_i_make_pool(meshlod_i_arena* arena, uint32_t thread_count) {
    (void)thread_count;
    return MESHLOD_I_PUSH(arena, meshlod_i_pool, 1);
}

void meshlod_i_run_pool(meshlod_i_pool* pool, meshlod_task* task, void* data, uint32_t count) {
    (void)pool;
    for (uint32_t i = 0; i < count; ++i)
        task(data, i);
}

void meshlod_i_stop_pool(meshlod_i_pool* pool) {
    (void)pool;
}

#else

#ifdef _WIN32
typedef HANDLE meshlod_i_thread;
typedef SRWLOCK meshlod_i_mutex;
typedef CONDITION_VARIABLE meshlod_i_condition;
#define MESHLOD_I_MUTEX_INIT InitializeSRWLock
#define MESHLOD_I_MUTEX_DESTROY (void)
#define MESHLOD_I_MUTEX_LOCK AcquireSRWLockExclusive
#define MESHLOD_I_MUTEX_UNLOCK ReleaseSRWLockExclusive
#define MESHLOD_I_CONDITION_INIT InitializeConditionVariable
#define MESHLOD_I_CONDITION_DESTROY (void)
#define MESHLOD_I_CONDITION_WAIT(condition, mutex) SleepConditionVariableSRW(condition, mutex, INFINITE, 0)
#define MESHLOD_I_CONDITION_WAKE_ALL WakeAllConditionVariable
#else
typedef pthread_t meshlod_i_thread;
typedef pthread_mutex_t meshlod_i_mutex;
typedef pthread_cond_t meshlod_i_condition;
#define MESHLOD_I_MUTEX_INIT(mutex) pthread_mutex_init(mutex, NULL)
#define MESHLOD_I_MUTEX_DESTROY pthread_mutex_destroy
#define MESHLOD_I_MUTEX_LOCK pthread_mutex_lock
#define MESHLOD_I_MUTEX_UNLOCK pthread_mutex_unlock
#define MESHLOD_I_CONDITION_INIT(condition) pthread_cond_init(condition, NULL)
#define MESHLOD_I_CONDITION_DESTROY pthread_cond_destroy
#define MESHLOD_I_CONDITION_WAIT pthread_cond_wait
#define MESHLOD_I_CONDITION_WAKE_ALL pthread_cond_broadcast
#endif

enum {
    MESHLOD_I_MAX_THREADS = 1024
};

struct meshlod_i_pool {
    meshlod_i_thread* workers;
    uint32_t worker_count, max_workers;

    meshlod_i_mutex mutex; // guards all below but `next`
    meshlod_i_condition work_ready, work_done;
    meshlod_task* task;
    void* data;
    uint32_t count;
    uint32_t next;     // the next index to hand out
    uint32_t openings; // how many more workers may join the present run
    uint32_t busy;
    bool stopping;
};

static void meshlod_i_take_tasks(meshlod_i_pool* pool) {
    for (uint32_t i; (i = meshlod_i_atomic_add(&pool->next, 1)) < pool->count;)
        pool->task(pool->data, i);
}

static void meshlod_i_work(meshlod_i_pool* pool) {
    MESHLOD_I_MUTEX_LOCK(&pool->mutex);
    while (!pool->stopping) {
        if (!pool->openings) {
            MESHLOD_I_CONDITION_WAIT(&pool->work_ready, &pool->mutex);
            continue;
        }
        --pool->openings;
        ++pool->busy;
        MESHLOD_I_MUTEX_UNLOCK(&pool->mutex);
        meshlod_i_take_tasks(pool);
        MESHLOD_I_MUTEX_LOCK(&pool->mutex);
        if (--pool->busy == 0)
            MESHLOD_I_CONDITION_WAKE_ALL(&pool->work_done);
    }
    MESHLOD_I_MUTEX_UNLOCK(&pool->mutex);
}

#ifdef _WIN32
static unsigned __stdcall meshlod_i_worker_main(void* pool) {
    meshlod_i_work((meshlod_i_pool*)pool);
    return 0;
}

static bool meshlod_i_start_thread(meshlod_i_thread* thread, meshlod_i_pool* pool) {
    *thread = (HANDLE)_beginthreadex(NULL, 0, meshlod_i_worker_main, pool, 0, NULL);
    return *thread != NULL;
}

static void meshlod_i_join_thread(meshlod_i_thread thread) {
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

static uint32_t meshlod_i_core_count(void) {
    return meshlod_i_max(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), 1);
}
#else
static void* meshlod_i_worker_main(void* pool) {
    meshlod_i_work((meshlod_i_pool*)pool);
    return NULL;
}

static bool meshlod_i_start_thread(meshlod_i_thread* thread, meshlod_i_pool* pool) {
    return pthread_create(thread, NULL, meshlod_i_worker_main, pool) == 0;
}

static void meshlod_i_join_thread(meshlod_i_thread thread) {
    pthread_join(thread, NULL);
}

static uint32_t meshlod_i_core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (uint32_t)count : 1;
}
#endif

meshlod_i_pool* meshlod_i_make_pool(meshlod_i_arena* arena, uint32_t thread_count) {
    uint32_t max_workers = meshlod_i_min(thread_count ? thread_count : meshlod_i_core_count(), MESHLOD_I_MAX_THREADS) - 1;
    meshlod_i_pool* pool = MESHLOD_I_PUSH_ZERO(arena, meshlod_i_pool, 1);
    meshlod_i_thread* workers = MESHLOD_I_PUSH(arena, meshlod_i_thread, max_workers);
    if (arena->failed)
        return NULL;
    pool->workers = workers;
    pool->max_workers = max_workers;
    MESHLOD_I_MUTEX_INIT(&pool->mutex);
    MESHLOD_I_CONDITION_INIT(&pool->work_ready);
    MESHLOD_I_CONDITION_INIT(&pool->work_done);
    return pool;
}

void meshlod_i_run_pool(meshlod_i_pool* pool, meshlod_task* task, void* data, uint32_t count) {
    uint32_t wanted = meshlod_i_min(pool->max_workers, count ? count - 1 : 0);
    while (pool->worker_count < wanted && meshlod_i_start_thread(&pool->workers[pool->worker_count], pool))
        ++pool->worker_count;

    MESHLOD_I_MUTEX_LOCK(&pool->mutex);
    pool->task = task;
    pool->data = data;
    pool->count = count;
    pool->next = 0;
    pool->openings = wanted;
    MESHLOD_I_CONDITION_WAKE_ALL(&pool->work_ready);
    MESHLOD_I_MUTEX_UNLOCK(&pool->mutex);

    meshlod_i_take_tasks(pool);

    MESHLOD_I_MUTEX_LOCK(&pool->mutex);
    pool->openings = 0; // a worker that wakes late finds nothing to join
    while (pool->busy)
        MESHLOD_I_CONDITION_WAIT(&pool->work_done, &pool->mutex);
    MESHLOD_I_MUTEX_UNLOCK(&pool->mutex);
}

void meshlod_i_stop_pool(meshlod_i_pool* pool) {
    MESHLOD_I_MUTEX_LOCK(&pool->mutex);
    pool->stopping = true;
    MESHLOD_I_CONDITION_WAKE_ALL(&pool->work_ready);
    MESHLOD_I_MUTEX_UNLOCK(&pool->mutex);
    for (uint32_t i = 0; i < pool->worker_count; ++i)
        meshlod_i_join_thread(pool->workers[i]);
    MESHLOD_I_CONDITION_DESTROY(&pool->work_done);
    MESHLOD_I_CONDITION_DESTROY(&pool->work_ready);
    MESHLOD_I_MUTEX_DESTROY(&pool->mutex);
}

#endif

#ifndef MESHLOD_NO_BUILDER

#endif // MESHLOD_NO_BUILDER

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

#endif // MESHLOD_IMPL_H
