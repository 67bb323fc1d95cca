// A file's header, as text or as JSON.
#pragma once

#include "meshlod.h"

void print_summary(const meshlod_file* file);
void print_levels(const meshlod_hierarchy* hierarchy);
void print_sizes(const meshlod_file* file);

// The members of one object, without its braces.
void print_json_members(const meshlod_file* file);

// If the root is large because the build stalled, says on standard error where, why and what to try.
void advise_on_stall(const meshlod_hierarchy* hierarchy);

// Says so if quantizing the UVs slides a texture by more than a thousandth of the mesh's diameter.
void advise_on_precision(const meshlod_hierarchy* hierarchy);
