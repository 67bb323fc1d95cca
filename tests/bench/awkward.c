// How time and memory grow on awkward shapes: each is built at two sizes, ten times apart, on one thread, with both
// presets, as a hierarchy and as a chain. The arguments are the smaller size, 5000 by default, and a part of a name.
// The exit status is 1 if any takes over 20 times the time or 15 times the memory.
#include "../support/awkward.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../src/api/chain.h"
#include "../support/hosts.h"
#include "../support/require.h"

#define MOST_TIME 20.0
#define MOST_MEMORY 15.0
#define LEAST_TIMED 0.05 // seconds; a quicker build is repeated

static const char* const kinds[] = {"default", "fast", "chain", "fast chain"};

typedef struct cost {
    double seconds, bytes;
} cost;

static void build(const meshlod_mesh* mesh, uint32_t kind, const meshlod_host* host) {
    meshlod_message message;
    if (kind < 2) {
        meshlod_hierarchy hierarchy;
        require_ok(meshlod_build(&hierarchy, mesh, &(meshlod_build_options){.preset = kind}, host, &message), &message);
        meshlod_release_hierarchy(&hierarchy);
    } else {
        meshlod_chain chain;
        require_ok(meshlod_build_chain(&chain, mesh, &(meshlod_chain_options){.preset = kind - 2}, host, &message),
                   &message);
        meshlod_release_chain(&chain);
    }
}

static cost measure_cost(test_mesh* shape, uint32_t kind) {
    meshlod_mesh mesh = describe_mesh(shape);
    meshlod_host host = {.thread_count = 1};
    test_allocator allocator = {0};
    use_test_allocator(&host, &allocator);
    double start = cpu_seconds(), runs = 0;
    do {
        build(&mesh, kind, &host);
        ++runs;
    } while (cpu_seconds() - start < LEAST_TIMED);
    return (cost){(cpu_seconds() - start) / runs, (double)allocator.peak_bytes};
}

int main(int argc, char** argv) {
    uint32_t size = argc > 1 ? (uint32_t)strtoul(argv[1], NULL, 10) : 5000, shape_count = 0;
    printf("CPU seconds for %u triangles, then time and memory over those for %u\n%-21s", size * 10, size, "");
    for (uint32_t kind = 0; kind < 4; ++kind)
        printf("%20s", kinds[kind]);
    cost worst = {0, 0};
    for (const awkward_shape* shape = awkward_shapes; shape->name; ++shape) {
        if (argc > 2 && !strstr(shape->name, argv[2]))
            continue;
        test_mesh small = shape->make(size), large = shape->make(size * 10);
        printf("\n%-21s", shape->name);
        for (uint32_t kind = 0; kind < 4; ++kind) {
            cost few = measure_cost(&small, kind), many = measure_cost(&large, kind);
            cost growth = {many.seconds / few.seconds, many.bytes / few.bytes};
            printf("%8.2f %5.1f %4.1f%c", many.seconds, growth.seconds, growth.bytes,
                   growth.seconds > MOST_TIME || growth.bytes > MOST_MEMORY ? '!' : ' ');
            fflush(stdout);
            worst = (cost){fmax(worst.seconds, growth.seconds), fmax(worst.bytes, growth.bytes)};
        }
        free_mesh(&small);
        free_mesh(&large);
        ++shape_count;
    }
    printf("\n%u shapes: at most %.1f times the time and %.1f times the memory\n", shape_count, worst.seconds,
           worst.bytes);
    return worst.seconds > MOST_TIME || worst.bytes > MOST_MEMORY;
}
