// The triangles round one point, and what would become of them if it merged into a neighbour.
#pragma once

#include "../geometry/simd.h"
#include "fast_mesh.h"

enum {
    ML_USUAL_FAN = 64,           // a point with more triangles does not go, while other merges are left
    ML_MAX_FAN = 256,            // nor then, with more than this
    ML_FAN_ROOM = ML_MAX_FAN + 4 // lanes are read in fours
};

// Triangle i runs from the hub to `nexts[i]`, and on to `previouses[i]`.
typedef struct ml_fan {
    uint32_t hub, count;
    uint32_t corners[ML_FAN_ROOM], nexts[ML_FAN_ROOM], previouses[ML_FAN_ROOM]; // the first fills the last four
    float to_next[3 * ML_FAN_ROOM], to_previous[3 * ML_FAN_ROOM];               // from the hub, by axis

    // For the merge that is being tried.
    uint32_t target;
    uint32_t dying[ML_MAX_FAN], staying[ML_MAX_FAN + 1], dying_count, staying_count; // triangles of the fan
    uint32_t vertices[ML_MAX_FAN]; // for a triangle that stays, its vertex at the target

    uint32_t holder; // the triangle that stays and holds the hub's place best

    // Of each triangle after the merge.
    float sizes[ML_FAN_ROOM];      // twice its area, squared
    float heights[ML_FAN_ROOM];    // of the hub over its plane, squared
    float weights[2][ML_FAN_ROOM]; // barycentric, of the next and previous corners at the hub's place
    float insides[ML_FAN_ROOM];    // the least of all three weights
} ml_fan;

static inline ml_vec4 ml_load_spokes(const float* spokes, uint32_t first) {
    return ml_make_vec4(ml_load4(spokes + first), ml_load4(spokes + ML_FAN_ROOM + first),
                        ml_load4(spokes + 2 * (size_t)ML_FAN_ROOM + first));
}

static inline void ml_store_spokes(float* spokes, uint32_t first, ml_vec4 four) {
    ml_store4(spokes + first, four.x);
    ml_store4(spokes + ML_FAN_ROOM + first, four.y);
    ml_store4(spokes + 2 * (size_t)ML_FAN_ROOM + first, four.z);
}

// The vertex of the fan's triangle at the hub, or so many corners on from it.
static inline uint32_t ml_fan_vertex(const ml_fast_mesh* mesh, const ml_fan* fan, uint32_t i, uint32_t steps) {
    uint32_t k = fan->corners[i] % 4 + steps;
    return mesh->triangles[fan->corners[i] / 4].vertices[k < 3 ? k : k - 3];
}
