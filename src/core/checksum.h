// The checksum of the file format.
#pragma once

#include "base.h"

// XXH64 with a seed of 0, on a little-endian host.
ML_PRIVATE uint64_t ml_checksum(const void* data, size_t size);
