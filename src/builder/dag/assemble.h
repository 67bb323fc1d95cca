// Copies a finished build's clusters into the hierarchy's flat arrays.
#pragma once

#include "builder.h"

// The clusters are freed on the way. On failure the hierarchy stays empty. Returns ml_ok.
ML_PRIVATE bool ml_assemble_hierarchy(meshlod_hierarchy* hierarchy, ml_builder* builder);
