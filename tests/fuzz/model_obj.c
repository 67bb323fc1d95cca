// The reader of OBJ.
#include "../support/fuzz/models.h"

const uint32_t seeded_run_count = 2000;

static const char sample[] = "v 0 0 0 1 0 0\n"
                             "v 2 0 0\n"
                             "v 1 1 0\n"
                             "v 2 2 1\n"
                             "v 0 2 0 2\n"
                             "vt 0 1\n"
                             "vn 0 0 1\n"
                             "usemtl a\n"
                             "f 1/1/1 2/1/1 3/1/1 \\\n"
                             "4/1/1 5/1/1\n"
                             "usemtl b\n"
                             "f -1//1 -2//1 -3//1\n"
                             "f 1 2 3 4\n";

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    return fuzz_reader(read_obj, data, size, sample);
}
