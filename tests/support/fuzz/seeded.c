// Makes a test of a fuzz target, with any compiler.
#include <glob.h>

#include "../hosts.h"
#include "../random.h"
#include "../test.h"
#include "target.h"

TEST(fuzz_target_finds_no_fault_in_seeded_inputs) {
    for (uint32_t seed = 0; seed < seeded_run_count; ++seed) {
        rng random = {seed};
        uint32_t size = random_below(&random, 2u << random_below(&random, 12));
        uint32_t zero_share = random_below(&random, 4); // zero tends to mean the default, which gets further
        uint8_t* data = allocate_zeroed(size, 1);
        for (uint32_t i = 0; i < size; ++i)
            data[i] = random_below(&random, 4) < zero_share ? 0 : (uint8_t)random_bits(&random);
        CHECK_EQUAL(LLVMFuzzerTestOneInput(data, size), 0);
        free(data);
    }
}

// Any bytes suit any target, so they share one folder. Run it from the project's root.
TEST(fuzz_target_finds_no_fault_in_inputs_that_once_failed) {
    static uint8_t data[1 << 20];
    glob_t found;
    CHECK_EQUAL(glob("tests/fuzz/found/*", 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; ++i) {
        FILE* file = fopen(found.gl_pathv[i], "rb");
        CHECK(file);
        size_t size = fread(data, 1, sizeof(data), file);
        fclose(file);
        CHECK_EQUAL(LLVMFuzzerTestOneInput(data, size), 0);
    }
    globfree(&found);
}
