// An engine's importer, with its own vertex layout, skin weights, allocator, job system and progress bar. It turns a
// skinned tube into the vertex buffer and the file that the engine would ship.
#include <math.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MESHLOD_IMPLEMENTATION
#include "meshlod.h"

// ---- The engine ----

#ifdef _WIN32
#include <windows.h>
typedef SRWLOCK mutex;
typedef HANDLE thread;
#define MUTEX_INIT SRWLOCK_INIT
#define THREAD_RESULT DWORD WINAPI
#define lock AcquireSRWLockExclusive
#define unlock ReleaseSRWLockExclusive
#define start_thread(out, run, data) ((*(out) = CreateThread(NULL, 0, run, data, 0, NULL)) != NULL)
#define join_thread(started) (WaitForSingleObject(started, INFINITE), CloseHandle(started))
#else
#include <pthread.h>
typedef pthread_mutex_t mutex;
typedef pthread_t thread;
#define MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#define THREAD_RESULT void*
#define lock pthread_mutex_lock
#define unlock pthread_mutex_unlock
#define start_thread(out, run, data) (pthread_create(out, NULL, run, data) == 0)
#define join_thread(started) pthread_join(started, NULL)
#endif

typedef struct skin {
    uint8_t joints[4], weights[4];
} skin;

typedef struct vertex {
    float position[3], normal[3], uv[2];
    skin skin;
} vertex;

enum {
    RINGS = 240,
    SPOKES = 97,
    VERTEX_COUNT = RINGS * SPOKES,
    TRIANGLE_COUNT = 2 * (RINGS - 1) * (SPOKES - 1)
};

// A limb along Y, with an elbow half way. The last spoke repeats the first, for the seam of its texture.
static void make_limb(vertex* vertices, uint16_t* indices) {
    for (int ring = 0; ring < RINGS; ++ring)
        for (int spoke = 0; spoke < SPOKES; ++spoke) {
            float u = (float)spoke / (SPOKES - 1), v = (float)ring / (RINGS - 1);
            float angle = 6.2831853f * (float)(spoke % (SPOKES - 1)) / (SPOKES - 1), x = cosf(angle), z = sinf(angle);
            uint8_t lower = (uint8_t)(255 * fminf(fmaxf(4 * v - 1.5f, 0), 1));
            int here = ring * SPOKES + spoke, cell[6] = {0, SPOKES, 1, 1, SPOKES, SPOKES + 1};
            vertices[here] =
                (vertex){{x / 4, 2 * v, z / 4}, {x, 0, z}, {u, v}, {{0, 1}, {(uint8_t)(255 - lower), lower}}};
            for (int k = 0; k < 6 && ring + 1 < RINGS && spoke + 1 < SPOKES; ++k)
                *indices++ = (uint16_t)(here + cell[k]);
        }
}

// Several threads allocate at once.
typedef struct heap {
    mutex guard;
    size_t used, peak;
} heap;

static void count_bytes(heap* memory, size_t taken, size_t returned) {
    lock(&memory->guard);
    memory->used = memory->used + taken - returned;
    memory->peak = memory->used > memory->peak ? memory->used : memory->peak;
    unlock(&memory->guard);
}

static void* allocate(void* memory, size_t size) {
    void* block = malloc(size);
    count_bytes(memory, block ? size : 0, 0);
    return block;
}

static void release(void* memory, void* block, size_t size) {
    count_bytes(memory, 0, size);
    free(block);
}

// A stand-in for a job system. All that meshlod asks is that every task has run once when this returns.
typedef struct batch {
    mutex guard;
    meshlod_task* task;
    void* data;
    uint32_t next, count;
} batch;

static THREAD_RESULT run_jobs(void* data) {
    for (batch* jobs = data;;) {
        lock(&jobs->guard);
        uint32_t index = jobs->next++;
        unlock(&jobs->guard);
        if (index >= jobs->count)
            return 0;
        jobs->task(jobs->data, index);
    }
}

static void parallel_for(void* user, meshlod_task* task, void* data, uint32_t count) {
    (void)user;
    batch jobs = {MUTEX_INIT, task, data, 0, count};
    thread workers[3];
    int started = 0;
    while (started < 3 && start_thread(&workers[started], run_jobs, &jobs))
        ++started;
    run_jobs(&jobs);
    for (int i = 0; i < started; ++i)
        join_thread(workers[i]);
}

// Returning nonzero would cancel.
static int show_progress(void* user, float fraction) {
    for (int* shown = user; *shown < (int)(fraction * 50); ++*shown)
        fputs(*shown == 49 ? "#\n" : "#", stderr);
    return 0;
}

// ---- The importer ----

static meshlod_result build_limb(meshlod_hierarchy* hierarchy, const vertex* vertices, const uint16_t* indices,
                                 const meshlod_host* host, meshlod_message* message) {
    meshlod_attribute attributes[] = {
        {.data = vertices->normal, .stride = sizeof(vertex), .kind = MESHLOD_ATTRIBUTE_NORMAL},
        {.data = vertices->uv, .stride = sizeof(vertex), .kind = MESHLOD_ATTRIBUTE_UV}};
    meshlod_mesh mesh = {.positions = vertices->position,
                         .position_stride = sizeof(vertex),
                         .vertex_count = VERTEX_COUNT,
                         .indices = indices,
                         .index_size = sizeof(*indices),
                         .triangle_count = TRIANGLE_COUNT,
                         .attributes = attributes,
                         .attribute_count = 2,
                         .keys = &vertices->skin, // vertices that will move apart are never welded
                         .key_size = sizeof(skin),
                         .key_stride = sizeof(vertex)};
    meshlod_build_options options = {.deformable = 1, .bounds_padding = 1.5f}; // the farthest that the hand swings
    return meshlod_build(hierarchy, &mesh, &options, host, message);
}

// The source's vertices keep their indices. Each new one takes its skin from the source vertex that it came from.
static void fill_vertex_buffer(vertex* buffer, const vertex* source, const meshlod_vertices* built) {
    memcpy(buffer, source, built->source_count * sizeof(vertex));
    for (size_t v = built->source_count; v < built->count; ++v) {
        const float* attributes = built->attributes + v * built->attribute_floats;
        memcpy(buffer[v].position, built->positions + 3 * v, sizeof(buffer[v].position));
        memcpy(buffer[v].normal, attributes + built->slots[0].offset, sizeof(buffer[v].normal));
        memcpy(buffer[v].uv, attributes + built->slots[1].offset, sizeof(buffer[v].uv));
        buffer[v].skin = source[built->sources[v - built->source_count]].skin;
    }
}

int main(void) {
    static vertex vertices[VERTEX_COUNT];
    static uint16_t indices[3 * TRIANGLE_COUNT];
    make_limb(vertices, indices);

    heap memory = {MUTEX_INIT, 0, 0};
    int shown = 0;
    meshlod_host host = {.allocate = allocate,
                         .release = release,
                         .allocator_user = &memory,
                         .parallel_for = parallel_for,
                         .progress = show_progress,
                         .progress_user = &shown};
    meshlod_hierarchy hierarchy;
    meshlod_bytes file = {0};
    meshlod_message message;
    vertex* buffer = NULL;
    if (build_limb(&hierarchy, vertices, indices, &host, &message) == MESHLOD_OK &&
        meshlod_save(&file, &hierarchy, NULL, &host, &message) == MESHLOD_OK)
        buffer = malloc(hierarchy.vertices.count * sizeof(vertex));

    if (buffer) {
        fill_vertex_buffer(buffer, vertices, &hierarchy.vertices);
        for (uint32_t l = 0; l < hierarchy.level_count; ++l)
            printf("level %2u: %5u triangles, error %.5f\n", l, hierarchy.levels[l].triangle_count,
                   hierarchy.levels[l].error);
        printf("%u vertices to upload, and a file of %zu bytes\n", hierarchy.vertices.count, file.size);
    } else {
        fprintf(stderr, "import failed: %s\n", message.text[0] ? message.text : "out of memory");
    }
    int status = buffer ? EXIT_SUCCESS : EXIT_FAILURE;
    free(buffer);
    meshlod_release_bytes(&file);
    meshlod_release_hierarchy(&hierarchy);
    printf("the heap peaked at %zu bytes, and %zu are still in use\n", memory.peak, memory.used);
    return status;
}
