// The records of ray tracing, and how far from a drawn surface a ray must start. This file is both C and HLSL.
//
// A ray planner's table is a buffer of 32-bit words. It has, for each cut that is traced:
//
//     meshlod_ray_header
//     meshlod_ray_range   for each material of the mesh
//     meshlet entries     for each meshlet, and one more: its handle, its first triangle and its first vertex
//     triangle blocks     a word for every 32 triangles: the entry of the meshlet that holds the first of them
#ifndef MESHLOD_RAYS_H
#define MESHLOD_RAYS_H

#include "meshlod_shared.h"

#define MESHLOD_RAY_HEADER_WORDS_ 4u
#define MESHLOD_RAY_RANGE_WORDS_ 4u
#define MESHLOD_RAY_ENTRY_WORDS_ 3u
#define MESHLOD_RAY_BLOCK_TRIANGLES_ 32u

// What one instance is traced with, in one frame.
MESHLOD_STRUCT(meshlod_traced) {
    meshlod_uint cut;      // the number of its bottom-level structure; MESHLOD_NONE if it is not traced
    meshlod_uint table;    // the address of that cut's words in the planner's table
    float geometric_error; // of that cut, in mesh units
    float source_error;    // of the mesh's finest meshlets: above 0 only if its positions were quantized

    meshlod_uint reserved0, reserved1, reserved2, reserved3;
};

// Its members are private, and may change.
MESHLOD_STRUCT(meshlod_ray_header) {
    meshlod_uint mesh, meshlet_count;
    meshlod_uint entries, blocks; // addresses
};

// The triangles of one material in a cut's index buffer: one geometry of its bottom-level structure.
MESHLOD_STRUCT(meshlod_ray_range) {
    meshlod_uint material;
    meshlod_uint first_triangle, triangle_count;
    meshlod_uint reserved;
};

// The constants of meshlod_ray_geometry_main. Dispatch(groups_x, groups_y, 1).
MESHLOD_STRUCT(meshlod_ray_pass) {
    meshlod_uint table;
    meshlod_uint groups_x, groups_y;
    meshlod_uint reserved0;

    // 0 from the planner. Set them to put several cuts into one pair of buffers. Indices still count from the cut's
    // first vertex.
    meshlod_uint first_vertex, first_triangle;
    meshlod_uint reserved1, reserved2;
};

// A triangle that a ray has hit.
MESHLOD_STRUCT(meshlod_hit) {
    meshlod_uint handle;         // the meshlet's index in its hierarchy or, if it is streamed, its address in the pool
    meshlod_uint triangle_index; // in the meshlet
    meshlod_uint material;
    meshlod_uint reserved;
};

// How far to move a ray's origin along the drawn triangle's unit normal, in world units, so that the traced cut of the
// same instance does not block it. The drawn meshlet is within one error of the source and the source within another
// of the traced cut, so this is their sum, and room for rounding. `drawn_error` is the `geometric_error` of the
// meshlet's source group, or 0 if it has none.
MESHLOD_FUNCTION float meshlod_ray_offset(meshlod_instance instance, meshlod_meshlet meshlet, float drawn_error,
                                          meshlod_traced traced) {
    float errors = meshlod_max_(drawn_error, traced.source_error) + traced.geometric_error;
    meshlod_sphere grown = {meshlet.bounds.x, meshlet.bounds.y, meshlet.bounds.z, errors};
    return meshlod_world_sphere(grown, instance).radius +
           MESHLOD_MARGIN_ * 2.0f * meshlet.bounds.radius * instance.scale;
}

// The same from a world position alone, for an engine that has only a G-buffer. `pixels` is the sum of the thresholds
// for drawing and for tracing, each with its biases. It holds while both cuts meet their thresholds: when no page is
// missing, and the planner has no `coarse_instances`.
MESHLOD_FUNCTION float meshlod_ray_offset_by_pixels(meshlod_detail_view view, meshlod_float3 position, float pixels) {
    meshlod_sphere at = {position.x, position.y, position.z, 0.0f};
    meshlod_float3 from_eye = {at.x - view.eye.x, at.y - view.eye.y, at.z - view.eye.z};
    float reach = meshlod_max_(view.eye.w * MESHLOD_SQRT(meshlod_dot_(from_eye, from_eye)), view.min_distance);
    return pixels * reach / view.pixels + MESHLOD_MARGIN_ * (meshlod_magnitude_(at) + reach);
}

#endif
