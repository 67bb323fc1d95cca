// The builder's speed and memory, as ratios within one run. The arguments name parts, and then any models. Parts for
// the models: assets, grouping. For generated meshes: speed, threads, size, memory, many, cancel and huge. With no part
// it runs them all, which takes about an hour on two cores.
#include <meshoptimizer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../../examples/common/model.h"
#include "../support/awkward.h"
#include "../support/hosts.h"
#include "../support/meshes.h"
#include "../support/require.h"

enum {
    MEDIUM = 2000000,
    LARGE = 20000000,
    HUGE_MESH = 100000000,
    AWKWARD = 400000,
    MANY_MESHES = 1000,
    LARGEST_OF_MANY = 500000,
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
static double time_source(const meshlod_mesh* source, uint32_t preset, const meshlod_host* host, int runs) {
    meshlod_build_options options = {.preset = preset};
    double best = 1e30;
    while (runs-- > 0) {
        meshlod_hierarchy hierarchy;
        meshlod_message message;
        double start = wall_seconds();
        require_ok(meshlod_build(&hierarchy, source, &options, host, &message), &message);
        best = fmin(best, wall_seconds() - start);
        meshlod_release_hierarchy(&hierarchy);
    }
    return best;
}

static double time_build(test_mesh* mesh, uint32_t preset, const meshlod_host* host, int runs) {
    meshlod_mesh source = describe_mesh(mesh);
    return time_source(&source, preset, host, runs);
}

static void bench_assets(const char* name, const meshlod_mesh* mesh) {
    printf("%s, %zu triangles\n", name, mesh->triangle_count);
    for (uint32_t preset = 0; preset < 2; ++preset) {
        double all = time_source(mesh, preset, NULL, preset ? 9 : 3);
        double one = time_source(mesh, preset, &(meshlod_host){.thread_count = 1}, preset ? 5 : 1);
        test_allocator allocator = {0};
        meshlod_host host = {.thread_count = 2};
        use_test_allocator(&host, &allocator);
        meshlod_hierarchy hierarchy;
        require_ok(meshlod_build(&hierarchy, mesh, &(meshlod_build_options){.preset = preset}, &host, NULL), NULL);
        printf("  %-8s %.3f s on 1 thread, %.3f s on %u: %.1f times. On 2, a peak of %.0f bytes a triangle, %.1f times "
               "the result\n",
               preset_names[preset], one, all, core_count(), one / all,
               (double)allocator.peak_bytes / (double)mesh->triangle_count,
               (double)allocator.peak_bytes / (double)allocator.live_bytes);
        meshlod_release_hierarchy(&hierarchy);
    }
}

// The geometric mean of the triangles drawn at one pixel, from eyes on a spiral from 1.2 to 20 radii away.
static double mean_drawn(const meshlod_hierarchy* hierarchy, meshlod_sphere bounds) {
    const int count = 48;
    double sum = 0;
    for (int e = 0; e < count; ++e) {
        float y = ((float)(e * 29 % count) + 0.5f) * 2 / (float)count - 1, ring = sqrtf(1 - y * y);
        float distance = bounds.radius * 1.2f * powf(16, (float)e / (float)count), angle = 2.4f * (float)e;
        float eye[3] = {bounds.x + distance * ring * cosf(angle), bounds.y + distance * y,
                        bounds.z + distance * ring * sinf(angle)};
        meshlod_view view;
        meshlod_cut cut;
        meshlod_view_options options = {.flags = MESHLOD_VIEW_NO_CULLING};
        require_ok(meshlod_make_point_view(&view, eye, 60, 1080, &options, NULL), NULL);
        require_ok(meshlod_select(&cut, NULL, 0, hierarchy, &view, NULL, NULL, NULL), NULL);
        sum += log(cut.triangle_count);
    }
    return exp(sum / count);
}

static void bench_grouping(const char* name, const meshlod_mesh* mesh) {
    static const char* const names[] = {"built-in", "METIS", "meshoptimizer"};
    meshlod_sphere bounds = {0};
    double first_drawn = 1, first_seconds = 1;
    printf("%s: triangles drawn, and time on %u threads, over the built-in partitioner's\n", name, core_count());
    for (uint32_t partitioner = 0; partitioner < 3; ++partitioner) {
        meshlod_hierarchy hierarchy;
        meshlod_build_options options = {.grouping.partitioner = partitioner};
        double start = wall_seconds();
        require_ok(meshlod_build(&hierarchy, mesh, &options, NULL, NULL), NULL);
        double seconds = wall_seconds() - start;
        bounds = partitioner ? bounds : hierarchy.bounds;
        double drawn = mean_drawn(&hierarchy, bounds);
        first_drawn = partitioner ? first_drawn : drawn;
        first_seconds = partitioner ? first_seconds : seconds;
        if (partitioner)
            printf("  %-14s %.3f %.2f\n", names[partitioner], drawn / first_drawn, seconds / first_seconds);
        meshlod_release_hierarchy(&hierarchy);
    }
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
    printf("A ring of 20M triangles: one run on 1 thread, and the best of 2 on %u.\n", all.thread_count);
    for (uint32_t preset = 0; preset < 2; ++preset) {
        double parallel = time_build(&ring, preset, &all, 2), serial = time_build(&ring, preset, &one, 1);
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

static meshlod_result load_queued(void* meshes, size_t index, meshlod_mesh* mesh, meshlod_build_options* options,
                                  const meshlod_host* shared, meshlod_message* message) {
    (void)options;
    (void)shared;
    (void)message;
    *mesh = describe_mesh((test_mesh*)meshes + index);
    return MESHLOD_OK;
}

static int finish_queued(void* meshes, size_t index, meshlod_result result, meshlod_hierarchy* hierarchy,
                         const meshlod_host* shared, const meshlod_message* message) {
    (void)meshes;
    (void)index;
    (void)shared;
    require_ok(result, message);
    meshlod_release_hierarchy(hierarchy);
    return 0;
}

// Sizes fall as 1 over the rank, as in a game's assets: one mesh is large, and most are tiny.
static void bench_many(void) {
    test_mesh* meshes = allocate_zeroed(MANY_MESHES, sizeof(test_mesh));
    size_t counts[MANY_MESHES], total = 0;
    double one_by_one = 0;
    for (uint32_t m = 0; m < MANY_MESHES; ++m) {
        meshes[m] = make_ring(LARGEST_OF_MANY / (m + 1), m);
        total += counts[m] = meshes[m].triangle_count;
        one_by_one += time_build(&meshes[m], MESHLOD_PRESET_DEFAULT, NULL, 1);
    }
    meshlod_build_queue queue = {.mesh_count = MANY_MESHES,
                                 .triangle_counts = counts,
                                 .load = load_queued,
                                 .finish = finish_queued,
                                 .user = meshes};
    double start = wall_seconds(), cpu_start = cpu_seconds();
    require_ok(meshlod_build_many(&queue, NULL, NULL), NULL);
    double seconds = wall_seconds() - start;
    printf(
        "%d rings of %zu triangles in all, default preset: %.2f s one by one, %.2f s in one call, which keeps %.1f of "
        "%u cores busy.\n",
        MANY_MESHES, total, one_by_one, seconds, (cpu_seconds() - cpu_start) / seconds, core_count());
    for (uint32_t m = 0; m < MANY_MESHES; ++m)
        free_mesh(&meshes[m]);
    free(meshes);
}

static int cancel_when_due(void* due, float fraction) {
    (void)fraction;
    return wall_seconds() >= *(const double*)due;
}

// The longest time from a user's wish to the call's return, at moments spread over a build of up to `limit` seconds.
static double time_cancels(test_mesh* mesh, uint32_t preset, double limit) {
    meshlod_mesh source = describe_mesh(mesh);
    double longest = 0;
    for (int moment = 0; 0.004 * pow(1.7, moment) < limit; ++moment) {
        double due = wall_seconds() + 0.004 * pow(1.7, moment);
        meshlod_host host = {.progress = cancel_when_due, .progress_user = &due};
        meshlod_hierarchy hierarchy;
        meshlod_result result =
            meshlod_build(&hierarchy, &source, &(meshlod_build_options){.preset = preset}, &host, NULL);
        longest = fmax(longest, wall_seconds() - due);
        meshlod_release_hierarchy(&hierarchy);
        if (result != MESHLOD_ERROR_CANCELLED)
            break;
    }
    return longest;
}

static void bench_cancel(void) {
    printf("The longest wait for a cancel on %u threads, in seconds: default, fast.\n", core_count());
    for (const awkward_shape* shape = awkward_shapes;; ++shape) {
        test_mesh mesh = shape->name ? shape->make(AWKWARD) : make_ring(LARGE, 1);
        double limit = shape->name ? 0.5 : 10, slow = time_cancels(&mesh, MESHLOD_PRESET_DEFAULT, limit);
        printf("  %.3f %.3f %s\n", slow, time_cancels(&mesh, MESHLOD_PRESET_FAST, limit),
               shape->name ? shape->name : "a ring of 20M");
        free_mesh(&mesh);
        if (!shape->name)
            return;
    }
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

typedef struct bench_part {
    const char* name;
    void (*run)(void);
    void (*run_on)(const char* name, const meshlod_mesh* mesh);
} bench_part;

static const bench_part parts[] = {
    {"assets", NULL, bench_assets},   {"grouping", NULL, bench_grouping}, {"speed", bench_speed, NULL},
    {"threads", bench_threads, NULL}, {"size", bench_size, NULL},         {"memory", bench_memory, NULL},
    {"many", bench_many, NULL},       {"cancel", bench_cancel, NULL},     {"huge", bench_huge, NULL}};

static const bench_part* find_part(const char* name) {
    for (size_t p = 0; p < sizeof(parts) / sizeof(parts[0]); ++p)
        if (strcmp(name, parts[p].name) == 0)
            return &parts[p];
    return NULL;
}

static void run_part(const bench_part* part, char** paths) {
    if (part->run)
        part->run();
    for (; part->run_on && *paths; ++paths) {
        model loaded;
        meshlod_message message;
        require_ok(read_model(&loaded, *paths, 0, &message) ? MESHLOD_OK : MESHLOD_ERROR_FILE, &message);
        part->run_on(*paths, &loaded.mesh);
        free_model(&loaded);
    }
}

int main(int argc, char** argv) {
    int paths = 1;
    while (paths < argc && find_part(argv[paths]))
        ++paths;
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    for (size_t p = 0; paths == 1 && p < sizeof(parts) / sizeof(parts[0]); ++p)
        run_part(&parts[p], argv + paths);
    for (int a = 1; a < paths; ++a)
        run_part(find_part(argv[a]), argv + paths);
    return 0;
}
