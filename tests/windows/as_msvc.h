// Given to MinGW with -include, this makes the library take the branches that it has for MSVC. The system's headers
// come first, since they need to know the true compiler.
#include <windows.h>

#include <float.h>
#include <intrin.h>
#include <limits.h>
#include <math.h>
#include <process.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifndef MESHLOD_NO_BUILDER
#include <meshoptimizer.h>
#include <metis.h>
#endif

#undef __GNUC__
#undef __SSE2__
#define _MSC_VER 1930 // NOLINT(bugprone-reserved-identifier)
#define small char    // as Microsoft's windows.h does, beside near, far, min and max

// MinGW's is also extern, so it cannot follow static as MSVC's can.
#undef __forceinline
#define __forceinline inline // NOLINT(bugprone-reserved-identifier)
