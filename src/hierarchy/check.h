// The checks that make a hierarchy safe to read. They look at no position, and allocate nothing.
#pragma once

#include "../core/call.h"
#include "../core/vector.h"

#define ML_INVALID(message, ...) ml_fail(message, MESHLOD_ERROR_INVALID, __VA_ARGS__)

// Limits, attribute slots, levels, groups, material ranges and the shape of the tree. It reads no other array.
ML_PRIVATE meshlod_result ml_check_outline(const meshlod_hierarchy* hierarchy, meshlod_message* message);

// The outline, then every meshlet and index. Returns ml_ok.
ML_PRIVATE bool ml_check_ranges(const meshlod_hierarchy* hierarchy, ml_call* call);

// Checks element `index` of something. `message` may be NULL; it leaves `scratch` failed if memory runs out.
typedef meshlod_result ml_element_check(const void* data, uint32_t index, ml_arena* scratch, meshlod_message* message);

// Checks `count` elements, `span` to a task, and fails the call with the fault of the lowest. Returns ml_ok.
ML_PRIVATE bool ml_check_each(ml_call* call, ml_element_check* check, const void* data, uint32_t count, uint32_t span);

// Finite, and not negative. Nested spheres may grow well past the coordinates that they hold.
static inline bool ml_is_sane_sphere(meshlod_sphere sphere) {
    return sphere.radius >= 0 &&
           fabsf(sphere.x) + fabsf(sphere.y) + fabsf(sphere.z) + sphere.radius <= 1000 * MESHLOD_MAX_COORDINATE;
}

// Corner `k` of a meshlet's triangle, as one of the meshlet's own vertices.
static inline uint32_t ml_meshlet_corner(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                                         uint32_t triangle, uint32_t k) {
    return hierarchy->meshlet_triangles[meshlet->first_triangle + triangle] >> k * 8 & 0xff;
}

static inline ml_vec ml_meshlet_position(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet,
                                         uint32_t vertex) {
    return ml_load_vec(hierarchy->vertices.positions +
                       (size_t)hierarchy->meshlet_vertices[meshlet->first_vertex + vertex] * 3);
}
