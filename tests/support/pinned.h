// What a pinned file must go on decoding to.
#pragma once

#include "saved.h"

// Of all decoded pages. The file must have some outside its header.
uint64_t hash_pages(const uint8_t* data, size_t size);

uint64_t hash_chain(const meshlod_chain* chain);

#define FINGERPRINT_SIZE 160

// A line of a release's files.txt: the name, and hashes of the file, its hierarchy, its decoded pages, and its origin,
// keys and user data. With "chain" in its name, it is a chain's file.
void print_fingerprint(char line[FINGERPRINT_SIZE], const char* name, const uint8_t* data, size_t size);
