// The cascades of the sun's shadow. It knows no graphics API.
#pragma once

#include "camera.h"

#include "../../shaders/example/records.h"

// Fills EXAMPLE_CASCADES square views, of `side` pixels, that together hold all that `camera` sees of `world`.
// `options` are the main view's: the cascades take their detail from its detail camera, and so draw the same triangles.
void make_cascades(meshlod_view* cascades, const orbit* camera, meshlod_view_options options, meshlod_sphere world,
                   uint32_t side);

// A sphere round all instances. `bounds` has one for each mesh.
meshlod_sphere bound_instances(const meshlod_instance* instances, uint32_t count, const meshlod_sphere* bounds);
