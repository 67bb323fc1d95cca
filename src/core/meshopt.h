// The one place that includes meshoptimizer, which the builder and the decoding of compressed files need.
#pragma once

#if !defined(MESHLOD_NO_BUILDER) || !defined(MESHLOD_NO_COMPRESSION)
#include <meshoptimizer.h>

#if MESHOPTIMIZER_VERSION < 1000
#error "meshlod needs meshoptimizer 1.0 or later"
#endif
#endif
