// Checks that each group keeps its border, which is what makes every cut watertight.
#pragma once

#include "check.h"

// A group runs each edge of its border as often as the meshlets made from it do. The exception is an edge that more
// than this many of its triangles have, such as one of a face that is repeated: of those, it is enough that one stays.
#define ML_CROWDED_EDGE 4u

// For a hierarchy that has passed ml_check_ranges, and whose positions are finite. Returns ml_ok.
ML_PRIVATE bool ml_validate_borders(const meshlod_hierarchy* hierarchy, ml_call* call);
