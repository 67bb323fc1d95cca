// The reader of OFF.
#include "../support/fuzz/models.h"

const uint32_t seeded_run_count = 2000;

static const char sample[] = "STCNOFF\n"
                             "4 2 0\n"
                             "0 0 0 0 0 1 9 9 9 0 0\n"
                             "1 0 0 0 0 1 9 9 9 9 1 0\n"
                             "1 1 0 0 0 1 9 9 9 1 1\n"
                             "0 1 1 0 0 1 9 9 9 0 1\n"
                             "4 0 1 2 3\n"
                             "3 0 1 2 1 1 1\n";

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    return fuzz_reader(read_off, data, size, sample);
}
