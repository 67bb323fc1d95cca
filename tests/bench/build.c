// The builder's speed and memory, as ratios within one run. The arguments name the parts to run: speed,
// threads, size, memory, batch and huge. With none it runs them all, which takes about half an hour on two cores.
#include <meshoptimizer.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../support/hosts.h"
#include "../support/meshes.h"
#include "../support/require.h"

enum {
    MEDIUM = 2000000,
    LARGE = 20000000,
    HUGE_MESH = 100000000,
    BATCH_MESHES = 2000,
    BATCH_TRIANGLES = 500,
    MAX_THREADS = 256
};

// What clusterlod.h took on the ring of 2M triangles, on the small machine of docs/performance.md.
static const double peer_yardsticks = 1.85;

static const char* const preset_names[] = {"default", "fast"};

static uint32_t core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count < 1 ? 1 : count > MAX_THREADS ? MAX_THREADS : (uint32_t)count;
}

// Wall seconds of the call alone: the best of `runs`.
static double time_build(test_mesh* mesh, uint32_t preset, const meshlod_host* host, int runs) {
    meshlod_mesh source = describe_mesh(mesh);
    meshlod_build_options options = {.preset = preset};
    double best = 1e30;
    while (runs-- > 0) {
        meshlod_hierarchy hierarchy;
        meshlod_message message;
        double start = wall_seconds();
        require_ok(meshlod_build(&hierarchy, &source, &options, host, &message), &message);
        best = fmin(best, wall_seconds() - start);
        meshlod_release_hierarchy(&hierarchy);
    }
    return best;
}

static double time_yardstick(const test_mesh* mesh) {
    size_t count = (size_t)mesh->triangle_count * 3;
    struct meshopt_Meshlet* meshlets = allocate_zeroed(meshopt_buildMeshletsBound(count, 128, 128), sizeof(*meshlets));
    uint32_t* words = allocate_zeroed(count, sizeof(uint32_t));
    uint8_t* bytes = allocate_zeroed(count, 1);
    const float* positions = &mesh->positions->x;
    double best = 1e30;
    for (int run = 0; run < 3; ++run) {
        double start = wall_seconds();
        meshopt_buildMeshlets(meshlets, words, bytes, mesh->indices, count, positions, mesh->vertex_count, 12, 128, 128,
                              0);
        meshopt_simplify(words, mesh->indices, count, positions, mesh->vertex_count, 12, count / 6 * 3, 1, 0, NULL);
        best = fmin(best, wall_seconds() - start);
    }
    free(meshlets);
    free(words);
    free(bytes);
    return best;
}

static void bench_speed(void) {
    test_mesh ring = make_ring(MEDIUM, 1);
    double yardstick = time_yardstick(&ring);
    printf("A ring of 2M triangles, best of 3. A yardstick is one meshopt_buildMeshlets and one halving\n"
           "meshopt_simplify: %.2f s. The peer is taken at %.2f yardsticks.\n",
           yardstick, peer_yardsticks);
    for (uint32_t preset = 0; preset < 2; ++preset) {
        for (uint32_t threads = 1; threads <= 2; ++threads) {
            meshlod_host host = {.thread_count = threads};
            double seconds = time_build(&ring, preset, &host, 3);
            printf("  %-8s %u thread(s): %5.2f M triangles/s, %.2f times the peer\n", preset_names[preset], threads,
                   ring.triangle_count / seconds * 1e-6, peer_yardsticks * yardstick / seconds);
        }
    }
    free_mesh(&ring);
}

static void bench_threads(void) {
    test_mesh ring = make_ring(LARGE, 1);
    meshlod_host one = {.thread_count = 1}, all = {.thread_count = core_count()};
    printf("A ring of 20M triangles: one run on 1 thread, and the best of 3 on %u.\n", all.thread_count);
    for (uint32_t preset = 0; preset < 2; ++preset) {
        double parallel = time_build(&ring, preset, &all, 3), serial = time_build(&ring, preset, &one, 1);
        printf("  %-8s %6.2f s and %5.2f s: %.1f times as fast, %.1f M triangles/s\n", preset_names[preset], serial,
               parallel, serial / parallel, ring.triangle_count / parallel * 1e-6);
    }
    free_mesh(&ring);
}

static const char* const shape_names[] = {"ring", "leaves", "soup"};

static test_mesh make_shape(uint32_t shape, uint32_t triangles) {
    test_mesh mesh = shape == 1 ? make_leaves(triangles, 1) : make_ring(triangles, 1);
    if (shape == 2)
        unweld_mesh(&mesh);
    return mesh;
}

static void bench_size(void) {
    printf("Microseconds a triangle at 2M and at 20M triangles, on %u threads. The soup is the ring, unwelded.\n",
           core_count());
    for (uint32_t shape = 0; shape < 3; ++shape) {
        test_mesh medium = make_shape(shape, MEDIUM), large = make_shape(shape, LARGE);
        for (uint32_t preset = 0; preset < 2; ++preset) {
            double at_medium = time_build(&medium, preset, NULL, 2) / medium.triangle_count * 1e6;
            double at_large = time_build(&large, preset, NULL, 1) / large.triangle_count * 1e6;
            printf("  %-6s %-8s %.3f and %.3f: %.2f times\n", shape_names[shape], preset_names[preset], at_medium,
                   at_large, at_large / at_medium);
        }
        free_mesh(&medium);
        free_mesh(&large);
    }
}

static void bench_memory(void) {
    printf("Peak bytes a triangle through the host's allocator, output included: 2M triangles, 2 threads.\n");
    for (uint32_t shape = 0; shape < 3; ++shape) {
        test_mesh mesh = make_shape(shape, MEDIUM);
        for (uint32_t preset = 0; preset < 2; ++preset) {
            test_allocator allocator = {0};
            meshlod_host host = {.thread_count = 2};
            use_test_allocator(&host, &allocator);
            time_build(&mesh, preset, &host, 1);
            printf("  %-6s %-8s %.1f\n", shape_names[shape], preset_names[preset],
                   (double)allocator.peak_bytes / mesh.triangle_count);
        }
        free_mesh(&mesh);
    }
}

typedef struct batch_share {
    test_mesh* meshes;
    uint32_t first, preset;
} batch_share;

static void* build_share(void* data) {
    const batch_share* share = data;
    for (uint32_t m = share->first, step = core_count(); m < BATCH_MESHES; m += step)
        time_build(&share->meshes[m], share->preset, NULL, 1);
    return NULL;
}

static void bench_batch(void) {
    test_mesh large = make_ring(MEDIUM, 1), *meshes = allocate_zeroed(BATCH_MESHES, sizeof(test_mesh));
    uint32_t triangles = 0, threads = core_count();
    for (uint32_t m = 0; m < BATCH_MESHES; ++m) {
        meshes[m] = make_ring(BATCH_TRIANGLES, m);
        triangles += meshes[m].triangle_count;
    }
    printf("2,000 rings of 500 triangles, a call each from %u threads, against one ring of 2M.\n", threads);
    for (uint32_t preset = 0; preset < 2; ++preset) {
        pthread_t handles[MAX_THREADS];
        batch_share shares[MAX_THREADS];
        double start = wall_seconds();
        for (uint32_t t = 0; t < threads; ++t) {
            shares[t] = (batch_share){meshes, t, preset};
            if (pthread_create(&handles[t], NULL, build_share, &shares[t]) != 0)
                abort();
        }
        for (uint32_t t = 0; t < threads; ++t)
            pthread_join(handles[t], NULL);
        double each = (wall_seconds() - start) / triangles;
        printf("  %-8s %.2f times the time a triangle\n", preset_names[preset],
               each / (time_build(&large, preset, NULL, 2) / large.triangle_count));
    }
    for (uint32_t m = 0; m < BATCH_MESHES; ++m)
        free_mesh(&meshes[m]);
    free(meshes);
    free_mesh(&large);
}

static void bench_huge(void) {
    test_mesh ring = make_ring(HUGE_MESH, 1);
    meshlod_mesh source = describe_mesh(&ring);
    test_allocator allocator = {0};
    meshlod_host host = {0};
    use_test_allocator(&host, &allocator);
    meshlod_hierarchy hierarchy;
    meshlod_message message;
    double start = wall_seconds();
    require_ok(meshlod_build(&hierarchy, &source, NULL, &host, &message), &message);
    double built = wall_seconds(), peak = (double)allocator.peak_bytes;
    require_ok(meshlod_validate(&hierarchy, NULL, &message), &message);
    printf("A ring of 100M triangles, default preset, %u threads: built in %.1f s at %.1f bytes a triangle, and\n"
           "validated in %.1f s. It has %u levels and a root of %u triangles.\n",
           core_count(), built - start, peak / ring.triangle_count, wall_seconds() - built, hierarchy.level_count,
           hierarchy.levels[hierarchy.level_count - 1].triangle_count);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&ring);
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } parts[] = {{"speed", bench_speed},   {"threads", bench_threads}, {"size", bench_size},
                 {"memory", bench_memory}, {"batch", bench_batch},     {"huge", bench_huge}};
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t p = 0; p < sizeof(parts) / sizeof(parts[0]); ++p) {
        int is_wanted = argc == 1;
        for (int a = 1; a < argc; ++a)
            is_wanted |= strcmp(argv[a], parts[p].name) == 0;
        if (is_wanted)
            parts[p].run();
    }
    return 0;
}
