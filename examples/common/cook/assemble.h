// Puts the cooked meshes in place of the source's.
#pragma once

#include "job.h"

// Every job that is its own original has an entry, which the document must come to own. It fills the report's
// `instances` and `bytes`.
bool assemble(gltf* document, const array* jobs, cook_report* report, meshlod_message* message);
