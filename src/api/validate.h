#pragma once

#include "hierarchy.h"

// ---------------------------------------------------------------------------------------------------------------------
// Validation
// ---------------------------------------------------------------------------------------------------------------------

// Checks all that selection and the shaders rely on: ranges and limits, that spheres nest and errors rise, that spheres
// and cones hold their triangles, the tree, and that each group keeps its border, so that no cut has a crack. The
// arrays may hold anything, so long as each is as long as its count says. Fails with MESHLOD_ERROR_INVALID and names
// the first fault, which is the same on any number of threads.
//
// Compression can make open edges look like borders, so of a compressed file only some borders are checked, and none
// if it has no new vertices or was saved without `keep_sources`. Validate before compressing.
MESHLOD_API meshlod_result meshlod_validate(const meshlod_hierarchy* hierarchy, const meshlod_host* host,
                                            meshlod_message* message);
