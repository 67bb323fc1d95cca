// A square field of instances, most about a unit across, and a low camera that sees all of it. It knows no graphics
// API.
#pragma once

#include <stdbool.h>

#include "camera.h"

// Instance `index` of `count`: turned, tilted, stretched and now and then mirrored, the same way on every run. `bounds`
// are those of its mesh.
meshlod_result place_in_field(meshlod_instance* instance, uint32_t index, uint32_t count, uint32_t mesh,
                              meshlod_sphere bounds, meshlod_message* message);

// Its transform. In an `upright` field, as of trees, none is tilted and none is large.
void get_field_transform(float rows[3][4], uint32_t index, uint32_t count, meshlod_sphere bounds, bool upright);

// From the first instance, at the origin, to the last of its row; rows run along -x, and follow one another along -z.
float get_field_width(uint32_t count);

// From one corner, along the diagonal.
orbit frame_field(uint32_t count, uint32_t width, uint32_t height);
