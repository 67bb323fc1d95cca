#pragma once
#ifdef ML_TUNING
#include <stdlib.h>
#define TUNE(name, def) __extension__({ static float v_ = -1e9f; if (v_ == -1e9f) { const char* e_ = getenv(#name); v_ = e_ ? (float)atof(e_) : (float)(def); } v_; })
#else
#define TUNE(name, def) (def)
#endif
