// Where to put the origin of a model, so that floats can hold its positions.
#pragma once

#include "parts.h"

// Zero, unless rounding to floats would visibly move a model that is far from zero, as survey coordinates are.
void choose_origin(double origin[3], const model_parts* parts);
