// What a file of tests/fuzz/ defines. It aborts on finding a fault.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

// How many random inputs, of up to 4,096 bytes, `make test` gives it.
extern const uint32_t seeded_run_count;

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))
