// The reader of PLY.
#include "../support/fuzz/models.h"

const uint32_t seeded_run_count = 2000;

static const char sample[] = "ply\n"
                             "format ascii 1.0\n"
                             "comment TextureFile a.png binary_big_endian binary_little_endian double\n"
                             "element vertex 4\n"
                             "property float x\n"
                             "property float y\n"
                             "property short z\n"
                             "property uchar red\n"
                             "property float nx\n"
                             "element face 2\n"
                             "property list uchar int vertex_indices\n"
                             "property list uchar float texcoord\n"
                             "property int texnumber\n"
                             "element tristrips 1\n"
                             "property list int int vertex_index\n"
                             "end_header\n"
                             "0 0 0 1 1\n"
                             "1 0 0 2 1\n"
                             "1 1 0 3 0\n"
                             "0 1 1 4 1\n"
                             "4 0 1 2 3 0 1\n"
                             "3 0 1 2 6 0 0 1 0 1 1 0\n"
                             "6 0 1 2 3 -1 1\n";

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    return fuzz_reader(read_ply, data, size, sample);
}
