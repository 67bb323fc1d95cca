// The public API from its sources, unless the packed meshlod.h came first. The two cannot share a file.
#pragma once

#ifndef MESHLOD_H
#include "../../src/api/build.h"
#include "../../src/api/select.h"
#include "../../src/api/validate.h"
#endif
