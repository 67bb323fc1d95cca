// Sizes of each encoding, and the speed of saving, loading and decoding pages on one thread, beside memcpy.
// The argument is the triangle count of each mesh. Each time is the best of several runs, in CPU seconds.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/hosts.h"
#include "../support/require.h"
#include "../support/saved.h"

enum {
    RUNS = 7
};

static const char* const encodings[] = {"exact", "compressed", "packed", "both"};

// Fills a pool with every page: checksums and index checks included or, given `decoded`, by copying from there.
static double time_pages(uint8_t* pool, const meshlod_file* file, const uint8_t* stored, const uint8_t* decoded) {
    double best = INFINITY;
    for (int run = 0; run < RUNS; ++run) {
        double start = cpu_seconds();
        size_t at = 0;
        for (uint32_t p = 0; p < file->page_count; at += file->pages[p++].decoded_size) {
            meshlod_page page = file->pages[p];
            if (decoded)
                memcpy(pool + at, decoded + at, page.decoded_size);
            else
                require_ok(meshlod_decode_page(pool + at, page.decoded_size, file, p, stored + page.offset,
                                               page.stored_size, NULL),
                           NULL);
        }
        best = fmin(best, cpu_seconds() - start);
    }
    return best;
}

// Saves and loads once. The peaks are the library's own, results included.
static void time_whole(double* seconds, size_t* peaks, const meshlod_hierarchy* hierarchy, uint32_t encoding) {
    test_allocator allocators[2] = {{0}, {0}};
    meshlod_host hosts[2] = {{.thread_count = 1}, {.thread_count = 1}};
    use_test_allocator(&hosts[0], &allocators[0]);
    use_test_allocator(&hosts[1], &allocators[1]);
    meshlod_bytes bytes;
    meshlod_hierarchy loaded;
    double start = cpu_seconds();
    require_ok(meshlod_save(&bytes, hierarchy, &(meshlod_save_options){.encoding = encoding}, &hosts[0], NULL), NULL);
    double saved = cpu_seconds();
    require_ok(meshlod_load(&loaded, bytes.data, bytes.size, &hosts[1], NULL), NULL);
    seconds[0] = fmin(seconds[0], saved - start);
    seconds[1] = fmin(seconds[1], cpu_seconds() - saved);
    peaks[0] = allocators[0].peak_bytes;
    peaks[1] = allocators[1].peak_bytes;
    meshlod_release_hierarchy(&loaded);
    meshlod_release_bytes(&bytes);
}

static void measure(const char* name, const meshlod_hierarchy* hierarchy, uint32_t encoding) {
    double seconds[2] = {INFINITY, INFINITY};
    size_t peaks[2];
    for (int run = 0; run < 2; ++run)
        time_whole(seconds, peaks, hierarchy, encoding);
    meshlod_bytes bytes = save_as(hierarchy, encoding, 0, false);
    meshlod_file file;
    require_ok(meshlod_open(&file, bytes.data, bytes.size, NULL, NULL), NULL);
    uint8_t* pool = allocate_zeroed((size_t)file.sizes.decoded, 1);
    uint8_t* copy = allocate_zeroed((size_t)file.sizes.decoded, 1);
    double decode = time_pages(pool, &file, bytes.data, NULL), plain = time_pages(copy, &file, NULL, pool);
    require_ok(memcmp(pool, copy, (size_t)file.sizes.decoded) ? MESHLOD_ERROR_INVALID : MESHLOD_OK, NULL);
    double millions = hierarchy->meshlet_triangle_count / 1e6, sources = hierarchy->levels[0].triangle_count;
    printf("%-24s %-10s %6.1f %9.1f %9.1f | %6.0f %6.0f %6.0f %6.0f\n", name, encodings[encoding],
           (double)bytes.size / sources, (double)peaks[0] / sources, (double)peaks[1] / sources, millions / seconds[0],
           millions / seconds[1], millions / decode, millions / plain);
    free(copy);
    free(pool);
    meshlod_release_file(&file);
    meshlod_release_bytes(&bytes);
}

int main(int count, char** arguments) {
    uint32_t triangles = count > 1 ? (uint32_t)strtoul(arguments[1], NULL, 10) : 1000000;
    printf("%-35s %26s | %s\n", "", "bytes a source triangle", "M stored triangles a second");
    printf("%-24s %-10s %6s %9s %9s | %6s %6s %6s %6s\n", "mesh", "encoding", "file", "save peak", "load peak", "save",
           "load", "decode", "memcpy");
    for (int textured = 0; textured < 2; ++textured) {
        test_mesh mesh = textured ? make_sphere(triangles) : make_ring(triangles, 1);
        meshlod_hierarchy hierarchy = build_and_free(mesh, MESHLOD_PRESET_DEFAULT, 0);
        for (uint32_t encoding = MESHLOD_ENCODING_EXACT; encoding <= MESHLOD_ENCODING_PACKED_COMPRESSED; ++encoding)
            measure(textured ? "sphere, normals and UVs" : "ring, positions", &hierarchy, encoding);
        meshlod_release_hierarchy(&hierarchy);
    }
    return 0;
}
