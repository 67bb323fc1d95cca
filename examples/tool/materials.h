// Which material of a model's file each id stands for. Both print nothing for a file that has no material.
#pragma once

#include "../common/model.h"

void print_materials(const model* loaded);

// A comma, and the member "material_table".
void print_json_materials(const model* loaded);
