// The reader of STL.
#include "../support/fuzz/models.h"

const uint32_t seeded_run_count = 2000;

static const char sample[] = "solid a\n"
                             "facet normal 0 0 1\n"
                             "outer loop\n"
                             "vertex 0 0 0\n"
                             "vertex 1 0 0\n"
                             "vertex 1 1 0\n"
                             "vertex 0 1 0\n"
                             "end loop\n"
                             "endfacet\n"
                             "endsolid a\n"
                             "solid\n"
                             "endsolid\n";

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    return fuzz_reader(read_stl, data, size, sample);
}
