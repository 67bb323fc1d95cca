// The half of the library that a game ships. Link meshoptimizer and drop the second switch to read compressed files.
#define MESHLOD_NO_BUILDER
#define MESHLOD_NO_COMPRESSION
#define MESHLOD_IMPLEMENTATION
#include "meshlod.h"
