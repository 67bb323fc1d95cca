#pragma once

#include "../../core/disjoint_sets.h"
