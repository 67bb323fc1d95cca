#pragma once

#include "mesh.h"

// ---------------------------------------------------------------------------------------------------------------------
// Building a hierarchy
// ---------------------------------------------------------------------------------------------------------------------

struct meshlod_hierarchy;     // see "The hierarchy"
struct meshlod_build_options; // see "Options of a build"; NULL is the default preset

// Builds the hierarchy of a mesh. The result owns copies of all it needs; free it with meshlod_release_hierarchy.
// Its bytes depend on the mesh and the options alone. A build that stalls before the root is small still succeeds,
// and its levels say where and why.
MESHLOD_API meshlod_result meshlod_build(struct meshlod_hierarchy* hierarchy, const meshlod_mesh* mesh,
                                         const struct meshlod_build_options* options, const meshlod_host* host,
                                         meshlod_message* message);
