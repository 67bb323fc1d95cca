// The half of the library that a game ships. It reads exact and packed files; for those of `--compress` without
// `--packed`, link meshoptimizer and drop the second switch.
#define MESHLOD_NO_BUILDER
#define MESHLOD_NO_COMPRESSION
#define MESHLOD_IMPLEMENTATION
#include "meshlod.h"
