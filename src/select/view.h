// Views and instances, from an engine's matrices and options.
#pragma once

#include "../api/view.h"
#include "../core/base.h"

// The mesh where it stands, with every default.
ML_PRIVATE meshlod_instance ml_identity_instance(void);

// Fails for a view that is NULL, or that no meshlod_make_ function could have filled, as a zeroed one.
ML_PRIVATE meshlod_result ml_check_detail_view(const meshlod_view* view, meshlod_message* message);
