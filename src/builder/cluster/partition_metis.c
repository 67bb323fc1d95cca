#include "partition.h"

#include "../../core/threads.h"

#ifndef MESHLOD_NO_METIS

#include <metis.h>
#include <signal.h>

// Every call of METIS reseeds libc's generator and draws from it, and replaces the handlers of two signals without
// keeping their flags. So calls take turns, and the host's state is put back after each.

static uint32_t ml_metis_lock;

#if defined(__linux__) && defined(__GNUC__)
// Strict C99 hides these, and the feature macros cannot be set from the middle of the host's file.
extern int ml_libc_sigaction(int number, const void* action, void* previous) __asm__("sigaction");
extern char* ml_libc_initstate(unsigned seed, char* state, size_t size) __asm__("initstate");
extern char* ml_libc_setstate(char* state) __asm__("setstate");

typedef struct ml_host_state {
    uint64_t actions[2][32]; // each has room for a struct sigaction
    uint32_t generator[32];
    char* host_generator;
} ml_host_state;

// In glibc, rand draws from the state that initstate chooses.
static void ml_save_host_state(ml_host_state* state) {
    ml_libc_sigaction(SIGABRT, NULL, state->actions[0]);
    ml_libc_sigaction(SIGTERM, NULL, state->actions[1]);
    state->host_generator = ml_libc_initstate(1, (char*)state->generator, sizeof(state->generator));
}

static void ml_restore_host_state(ml_host_state* state) {
    ml_libc_setstate(state->host_generator);
    ml_libc_sigaction(SIGABRT, state->actions[0], NULL);
    ml_libc_sigaction(SIGTERM, state->actions[1], NULL);
}
#elif defined(SA_SIGINFO)
typedef struct ml_host_state {
    struct sigaction actions[2];
} ml_host_state;

static void ml_save_host_state(ml_host_state* state) {
    sigaction(SIGABRT, NULL, &state->actions[0]);
    sigaction(SIGTERM, NULL, &state->actions[1]);
}

static void ml_restore_host_state(ml_host_state* state) {
    sigaction(SIGABRT, &state->actions[0], NULL);
    sigaction(SIGTERM, &state->actions[1], NULL);
}
#else
// Here a handler has no flags, so METIS itself puts it back whole.
typedef char ml_host_state;
#define ml_save_host_state (void)
#define ml_restore_host_state (void)
#endif

static idx_t* ml_to_metis(const uint32_t* values, uint32_t count, ml_arena* arena) {
    idx_t* copy = ML_PUSH(arena, idx_t, count);
    for (uint32_t i = 0; copy && i < count; ++i)
        copy[i] = (idx_t)values[i];
    return copy;
}

bool ml_partition_by_metis(uint32_t* labels, const meshlod_graph* graph, uint32_t parts, ml_arena* arena) {
    uint32_t count = graph->meshlet_count;
    idx_t* offsets = ml_to_metis(graph->offsets, count + 1, arena);
    idx_t* neighbors = ml_to_metis(graph->neighbors, graph->offsets[count], arena);
    idx_t* weights = ml_to_metis(graph->weights, graph->offsets[count], arena);
    idx_t* sizes = ml_to_metis(graph->triangle_counts, count, arena);
    idx_t* found = ML_PUSH_ZERO(arena, idx_t, count);
    if (arena->failed)
        return false;

    // METIS prints a complaint when a half that it must split further has no node, which uneven weights can cause.
    // With no node heavier than a third of a part, that does not happen.
    idx_t total = 0, heaviest = 0;
    for (uint32_t m = 0; m < count; ++m) {
        total += sizes[m];
        heaviest = sizes[m] > heaviest ? sizes[m] : heaviest;
    }
    for (uint32_t m = 0; heaviest * 3 > total / (idx_t)parts && m < count; ++m)
        sizes[m] = 1;
    idx_t node_count = (idx_t)count, constraints = 1, part_count = (idx_t)ml_max(ml_min(parts, count / 2), 2), cut = 0;
    idx_t options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_SEED] = 1;
    options[METIS_OPTION_UFACTOR] = 100; // parts may differ by a tenth, since whole meshlets cannot balance better

    ml_host_state state;
    ml_lock(&ml_metis_lock);
    ml_save_host_state(&state);
    int status = METIS_PartGraphRecursive(&node_count, &constraints, offsets, neighbors, sizes, NULL, weights,
                                          &part_count, NULL, NULL, options, &cut, found);
    ml_restore_host_state(&state);
    ml_unlock(&ml_metis_lock);

    for (uint32_t m = 0; m < count; ++m)
        labels[m] = ml_min((uint32_t)found[m], count - 1);
    return status == METIS_OK || ml_fail_arena(arena);
}

#endif
