// For benchmarks and other code that runs outside a TEST.
#pragma once

#include "api.h"

// On failure it prints the result and the message, which may be NULL, and exits.
void require_ok(meshlod_result result, const meshlod_message* message);
