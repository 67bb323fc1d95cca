// Level 0: the source's own triangles, as clusters.
#pragma once

#include "builder.h"

// Welds the source, splits it into meshlets on every thread, and makes those the pending clusters. Returns ml_ok.
ML_PRIVATE bool ml_make_finest_level(ml_builder* builder, ml_source* source);
