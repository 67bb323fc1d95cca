// The time of an update with ten meshes in view and more and more idle ones, each of which has a page resident.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../src/api/pool.h"
#include "../support/hosts.h"
#include "../support/require.h"
#include "../support/saved.h"

enum {
    PAGE_SIZE = 8192,
    IN_VIEW = 10,
    MOST_LOADS = 64,
    UPDATES = 400,
    RUNS = 7
};

// One of the two is in use.
typedef struct manager {
    meshlod_pool* pool;
    meshlod_residency* residency;
} manager;

static uint32_t update(manager books) {
    meshlod_page_load loads[MOST_LOADS];
    uint32_t count;
    require_ok(books.pool ? meshlod_update_pool(&count, loads, MOST_LOADS, books.pool, 0, 0, NULL)
                          : meshlod_update_residency(&count, loads, MOST_LOADS, books.residency, 0, 0, NULL),
               NULL);
    for (const meshlod_page_load* load = loads; load < loads + count; ++load)
        require_ok(books.pool ? meshlod_end_pool_load(books.pool, load, 1, NULL)
                              : meshlod_end_load(books.residency, load, 1, NULL),
                   NULL);
    return count;
}

static meshlod_stream* add_stream(manager books, const meshlod_file* file) {
    meshlod_stream* stream = NULL;
    uint32_t mesh = 0;
    require_ok(books.pool ? meshlod_add_pool_mesh(&mesh, books.pool, file, NULL, NULL)
                          : meshlod_add_stream(&stream, books.residency, file, 1u << 30, NULL),
               NULL);
    return books.pool ? meshlod_get_pool_stream(books.pool, mesh) : stream;
}

// In microseconds.
static double time_updates(manager books, const meshlod_file* file, uint32_t idle, uint32_t in_view) {
    meshlod_stream* seen[IN_VIEW];
    for (uint32_t i = 0; i < idle; ++i) {
        meshlod_raise_priority(add_stream(books, file), file->outline.group_count - 3, 1);
        if (i % 16 == 0)
            update(books);
    }
    for (uint32_t i = 0; i < in_view; ++i)
        seen[i] = add_stream(books, file);
    double best = INFINITY;
    for (int run = 0; run < RUNS; ++run) {
        double start = cpu_seconds();
        for (uint32_t frame = 0; frame < UPDATES; ++frame) {
            for (uint32_t i = 0; i < in_view; ++i)
                meshlod_raise_priority(seen[i], (frame / 8 + i) % file->outline.group_count, 1);
            update(books);
        }
        best = fmin(best, cpu_seconds() - start);
    }
    meshlod_release_pool(books.pool);
    meshlod_release_residency(books.residency);
    return best / UPDATES * 1e6;
}

static manager make_manager(uint32_t kind) {
    manager books = {NULL, NULL};
    meshlod_pool_options pool = {.budget = 256 << 20, .pinned_size = 128 << 20, .page_size = PAGE_SIZE};
    meshlod_residency_options residency = {.budget = pool.budget,
                                           .page_size = PAGE_SIZE,
                                           .flags = MESHLOD_RESIDENCY_PACKED_PAGES |
                                                    (kind == 1 ? MESHLOD_RESIDENCY_RAISED_PRIORITIES : 0)};
    require_ok(kind == 0 ? meshlod_make_pool(&books.pool, &pool, NULL, NULL)
                         : meshlod_make_residency(&books.residency, &residency, NULL, NULL),
               NULL);
    return books;
}

int main(void) {
    static const char* const names[] = {"pool", "manager, raised priorities", "manager, written priorities"};
    meshlod_hierarchy hierarchy = build_and_free(make_ring(20000, 1), MESHLOD_PRESET_FAST, 0);
    meshlod_bytes bytes = save_as(&hierarchy, MESHLOD_ENCODING_PACKED, PAGE_SIZE, false);
    meshlod_file file;
    require_ok(meshlod_open(&file, bytes.data, bytes.size, NULL, NULL), NULL);
    printf("%-28s %8s %12s %12s %6s\n", "microseconds an update", "in view", "100 idle", "10,000 idle", "ratio");
    for (uint32_t kind = 0; kind < 3; ++kind) {
        for (uint32_t in_view = kind == 2 ? IN_VIEW : 0; in_view <= IN_VIEW; in_view += IN_VIEW) {
            double few = time_updates(make_manager(kind), &file, 100, in_view);
            double many = time_updates(make_manager(kind), &file, 10000, in_view);
            printf("%-28s %8u %12.3f %12.3f %6.2f\n", names[kind], in_view, few, many, many / few);
        }
    }
    meshlod_release_file(&file);
    meshlod_release_bytes(&bytes);
    meshlod_release_hierarchy(&hierarchy);
    return 0;
}
