// Checks that each group keeps its border, which is what makes every cut watertight.
#pragma once

#include "check.h"

// For a hierarchy that has passed ml_check_ranges, and whose positions are finite. Returns ml_ok.
ML_PRIVATE bool ml_validate_borders(const meshlod_hierarchy* hierarchy, ml_call* call);
