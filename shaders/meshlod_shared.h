// Buffer layouts and the maths of selection. This file is both C and HLSL, and the library is built from it.
#ifndef MESHLOD_SHARED_H
#define MESHLOD_SHARED_H

// These four macros only bridge the two languages, and are private.
#if defined(__HLSL_VERSION) || defined(__SLANG__)
#define MESHLOD_FUNCTION
#define MESHLOD_PRECISE precise
#define MESHLOD_STRUCT(name) struct name
#define MESHLOD_SQRT sqrt
typedef uint meshlod_uint;
typedef float3 meshlod_float3;
typedef float4 meshlod_float4;
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
// clang-format off
#define MESHLOD_FUNCTION static inline
#define MESHLOD_PRECISE
#define MESHLOD_STRUCT(name) typedef struct name name; struct name
#define MESHLOD_SQRT sqrtf
typedef uint32_t meshlod_uint;
MESHLOD_STRUCT(meshlod_float3) { float x, y, z; };
MESHLOD_STRUCT(meshlod_float4) { float x, y, z, w; };
// clang-format on
#endif

// ---------------------------------------------------------------------------------------------------------------------
// Records. Each is 32-bit scalars in 16-byte rows, so C, constant buffers, D3D's tight packing and std430 agree.
// ---------------------------------------------------------------------------------------------------------------------

#define MESHLOD_NONE 0xffffffffu           // no group, or no level
#define MESHLOD_ROOT_ERROR 3.402823466e38f // the error of a group that nothing coarser replaces
#define MESHLOD_MAX_NODE_WIDTH 8u          // the most nodes directly under a node
#define MESHLOD_MAX_TREE_HEIGHT 16u        // the most nodes on the way from the root to a leaf, both included

MESHLOD_STRUCT(meshlod_sphere) {
    float x, y, z, radius;
};

// Up to 256 triangles of one material over up to 256 vertices.
MESHLOD_STRUCT(meshlod_meshlet) {
    meshlod_sphere bounds; // holds every vertex

    meshlod_uint first_vertex; // into meshlet_vertices
    meshlod_uint vertex_count;
    meshlod_uint first_triangle; // into meshlet_triangles
    meshlod_uint triangle_count;

    meshlod_uint group;          // the group that it is in
    meshlod_uint source_group;   // the finer group that it was made from; MESHLOD_NONE for source triangles
    meshlod_uint cone;           // signed bytes over 127, lowest first: axis x, y, z, and the sine of the half-spread
    meshlod_uint material_level; // the material in the low 16 bits; above them, the level that it was made for
};

// Meshlets that were simplified together.
MESHLOD_STRUCT(meshlod_group) {
    meshlod_sphere bounds; // holds the finer groups' spheres, and the surface before and after simplifying

    float error;           // in mesh units, of what replaces these meshlets; above 0, and no less than a finer group's
    float geometric_error; // the part of `error` that is distance alone
    meshlod_uint first_meshlet;
    meshlod_uint meshlet_count;

    meshlod_uint level;
    meshlod_uint reserved0, reserved1, reserved2;
};

// A node of the bounding tree over the groups. Node 0 is the root, and each group has one leaf.
MESHLOD_STRUCT(meshlod_node) {
    meshlod_sphere bounds;      // holds the spheres of all groups under it
    meshlod_sphere cull_bounds; // holds the spheres of all meshlets under it

    float error;        // the largest under it
    meshlod_uint first; // its first node, which comes after it, or, for a leaf, its group
    meshlod_uint count; // of nodes; 0 for a leaf
    meshlod_uint level; // the coarsest under it

    // Of the groups that the meshlets under it were made from. All three are 0 where some are source triangles.
    float source_error;        // the least
    float source_reach;        // the farthest that one's sphere starts from the centre of `bounds`; may be negative
    meshlod_uint source_level; // the finest level that a meshlet was made for
    meshlod_uint height;       // nodes on the longest way from it to a leaf, both included
};

#define MESHLOD_INSTANCE_MIRRORED 1u  // the transform flips winding: swap two corners of each triangle
#define MESHLOD_INSTANCE_FLATTENED 2u // the transform is singular, or nearly: cones do not cull
#define MESHLOD_INSTANCE_TWO_SIDED 4u // all its materials are: cones do not cull

// A mesh placed in the world by any affine transform. meshlod_make_instance fills it.
MESHLOD_STRUCT(meshlod_instance) {
    meshlod_float4 world[3]; // rows: world x is dot(world[0], float4(position, 1))

    float scale; // no less than the transform's largest stretch
    float lod_bias;
    meshlod_uint flags; // MESHLOD_INSTANCE_
    meshlod_uint mesh;  // which of a scene's meshes

    meshlod_float4 previous_world[3]; // for motion vectors

    meshlod_uint user; // the engine's own
    meshlod_uint reserved0, reserved1, reserved2;
};

#define MESHLOD_VIEW_NO_FRUSTUM_TEST 1u
#define MESHLOD_VIEW_NO_SIZE_TEST 2u
#define MESHLOD_VIEW_NO_CONE_TEST 4u
#define MESHLOD_VIEW_NO_CULLING 7u // all three
// A triangle's front is the side that cross(b - a, c - a) points to: anticlockwise in a right-handed world, clockwise
// in a left-handed one. Set this if the pass drops those faces and draws the others.
#define MESHLOD_VIEW_CULL_FRONT 8u
#define MESHLOD_VIEW_REVERSED_DEPTH 16u // of the culling camera: nearer is larger. No option: the view sets it

// The camera that culls, in world space.
MESHLOD_STRUCT(meshlod_cull_view) {
    meshlod_float4 planes[6]; // unit normals, pointing in; one that is absent is (0, 0, 0, 1)
    meshlod_float4 eye;       // w is 1; or, if orthographic, the unit direction to the viewer and w is 0
    meshlod_float4 depth;     // the plane through the eye that faces forward; if orthographic, (0, 0, 0, 1)

    float pixels;       // that a unit of length covers at a depth of 1
    float min_pixels;   // what is smaller across than this is culled
    meshlod_uint flags; // MESHLOD_VIEW_
    meshlod_uint reserved;
};

// The camera that picks detail, in world space.
MESHLOD_STRUCT(meshlod_detail_view) {
    meshlod_float4 eye; // w is 1; if orthographic, all are 0

    float pixels;       // that a unit of length covers at a distance of 1
    float min_distance; // the near plane's; 1 if orthographic
    float threshold;    // in pixels
    float lod_bias;

    meshlod_uint level;         // the one level to draw, or MESHLOD_NONE
    float min_instance_pixels;  // an instance no larger across than this is dropped
    float instance_fade_pixels; // and it fades in over this many more
    meshlod_uint reserved2;
};

// How the camera that draws maps clip space to pixels and depths.
#define MESHLOD_DRAW_REVERSED_DEPTH 1u // nearer is larger
#define MESHLOD_DRAW_SIGNED_DEPTH 2u   // clip z runs from -w to w
#define MESHLOD_DRAW_CLAMPED_DEPTH 4u  // the near and far planes clip nothing
#define MESHLOD_DRAW_Y_DOWN 8u         // the first row of pixels is at clip y = -1
#define MESHLOD_DRAW_CLOCKWISE 16u     // a triangle seen from its front runs clockwise, with the first row on top

// The constants of a pass. meshlod_make_view fills them.
MESHLOD_STRUCT(meshlod_view) {
    meshlod_float4 clip[4];          // rows: clip x is dot(clip[0], float4(world position, 1))
    meshlod_float4 previous_clip[4]; // for motion vectors
    meshlod_float4 cull_clip[4];     // the culling camera's, for occlusion; always with y up and depth from 0 to 1
    meshlod_cull_view cull;
    meshlod_detail_view detail;

    float width, height;     // of the culling camera's viewport, in pixels
    meshlod_uint draw_size;  // the drawing camera's viewport: read it with meshlod_draw_width and meshlod_draw_height
    meshlod_uint draw_flags; // MESHLOD_DRAW_
};

MESHLOD_FUNCTION meshlod_uint meshlod_draw_width(meshlod_view view) {
    return view.draw_size & 0xffffu;
}

MESHLOD_FUNCTION meshlod_uint meshlod_draw_height(meshlod_view view) {
    return view.draw_size >> 16;
}

MESHLOD_FUNCTION meshlod_uint meshlod_meshlet_material(meshlod_meshlet meshlet) {
    return meshlet.material_level & 0xffffu;
}

MESHLOD_FUNCTION meshlod_uint meshlod_meshlet_level(meshlod_meshlet meshlet) {
    return meshlet.material_level >> 16;
}

// ---------------------------------------------------------------------------------------------------------------------
// Arithmetic. Names that end in an underscore are not part of the API.
// ---------------------------------------------------------------------------------------------------------------------

// 32 float roundings: more than can come between two runs of any one test below, on a CPU or a GPU.
#define MESHLOD_MARGIN_ (1.0f / 524288.0f)

MESHLOD_FUNCTION float meshlod_abs_(float a) {
    return a < 0.0f ? -a : a;
}

MESHLOD_FUNCTION float meshlod_max_(float a, float b) {
    return a > b ? a : b;
}

MESHLOD_FUNCTION float meshlod_dot_(meshlod_float3 a, meshlod_float3 b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

MESHLOD_FUNCTION meshlod_float3 meshlod_cross_(meshlod_float3 a, meshlod_float3 b) {
    meshlod_float3 product = {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
    return product;
}

// A matrix row or a plane, applied to a sphere's centre.
MESHLOD_FUNCTION float meshlod_apply_(meshlod_float4 row, meshlod_sphere sphere) {
    MESHLOD_PRECISE float value = row.x * sphere.x + row.y * sphere.y + row.z * sphere.z + row.w;
    return value;
}

// What rounding in a sphere's tests is in proportion to. It is no larger for a sphere inside this one.
MESHLOD_FUNCTION float meshlod_magnitude_(meshlod_sphere sphere) {
    MESHLOD_PRECISE float magnitude =
        meshlod_abs_(sphere.x) + meshlod_abs_(sphere.y) + meshlod_abs_(sphere.z) + 2.0f * sphere.radius;
    return magnitude;
}

// ---------------------------------------------------------------------------------------------------------------------
// Detail. Draw a meshlet when the group that it is in is needed, and the group that it was made from is not.
// ---------------------------------------------------------------------------------------------------------------------

// What the screen-error test needs of one view and one instance. Its members are private, and may change.
MESHLOD_STRUCT(meshlod_detail) {
    meshlod_float4 to_x, to_y, to_z; // from mesh space to world axes about the eye; 0 if orthographic
    float scale;                     // of a radius; 0 if orthographic
    float pixels;                    // that a mesh unit covers at a distance of 1
    float min_distance;
    float threshold;    // in pixels, with both biases
    meshlod_uint level; // the one level to draw, or MESHLOD_NONE
};

MESHLOD_FUNCTION meshlod_float4 meshlod_about_eye_(meshlod_float4 row, float eye, float perspective) {
    MESHLOD_PRECISE meshlod_float4 moved = {row.x * perspective, row.y * perspective, row.z * perspective,
                                            row.w * perspective - eye};
    return moved;
}

MESHLOD_FUNCTION meshlod_detail meshlod_get_detail(meshlod_detail_view view, meshlod_instance instance) {
    MESHLOD_PRECISE float pixels = view.pixels * instance.scale;
    MESHLOD_PRECISE float threshold = view.threshold * view.lod_bias * instance.lod_bias;
    meshlod_detail detail;
    detail.to_x = meshlod_about_eye_(instance.world[0], view.eye.x, view.eye.w);
    detail.to_y = meshlod_about_eye_(instance.world[1], view.eye.y, view.eye.w);
    detail.to_z = meshlod_about_eye_(instance.world[2], view.eye.z, view.eye.w);
    detail.scale = instance.scale * view.eye.w;
    detail.pixels = pixels;
    detail.min_distance = view.min_distance;
    detail.threshold = threshold;
    detail.level = threshold > 0.0f ? view.level : 0u;
    return detail;
}

// The distance from the eye to a sphere's centre, less `inset` mesh units, and no less than the near plane's.
MESHLOD_FUNCTION float meshlod_eye_distance_(meshlod_sphere sphere, float inset, meshlod_detail detail) {
    MESHLOD_PRECISE float x = meshlod_apply_(detail.to_x, sphere);
    MESHLOD_PRECISE float y = meshlod_apply_(detail.to_y, sphere);
    MESHLOD_PRECISE float z = meshlod_apply_(detail.to_z, sphere);
    MESHLOD_PRECISE float gap = MESHLOD_SQRT(x * x + y * y + z * z) - inset * detail.scale;
    return meshlod_max_(gap, detail.min_distance);
}

// The most pixels that an error in a sphere, in mesh units, covers when the camera looks at it. Off the view's axis, a
// flat screen stretches it by up to 1 / cos^2 of the angle. To pick a cut, use meshlod_is_group_needed.
MESHLOD_FUNCTION float meshlod_projected_error(meshlod_sphere bounds, float error, meshlod_detail detail) {
    return error * detail.pixels / meshlod_eye_distance_(bounds, bounds.radius, detail);
}

// Nested spheres and rising errors order the groups only in exact arithmetic: where two touch and tie, rounding could
// need the finer and not the coarser. One more margin for each level keeps the order in floats.
MESHLOD_FUNCTION bool meshlod_error_shows_(meshlod_sphere bounds, float error, meshlod_uint margins,
                                           meshlod_detail detail) {
    MESHLOD_PRECISE float margin = (float)margins * MESHLOD_MARGIN_;
    MESHLOD_PRECISE float radius = bounds.radius + margin * meshlod_magnitude_(bounds);
    MESHLOD_PRECISE float shown = error * detail.pixels * (1.0f + margin);
    MESHLOD_PRECISE float allowed = detail.threshold * meshlod_eye_distance_(bounds, radius, detail);
    return shown > allowed;
}

// The screen-error test, or the forced level: whether what replaces a group's meshlets is too coarse. Every run for one
// group must round alike, so C and C++ callers turn off fused multiply-adds, or keep to one call site.
MESHLOD_FUNCTION bool meshlod_is_group_needed(meshlod_group group, meshlod_detail detail) {
    if (group.error >= MESHLOD_ROOT_ERROR)
        return true;
    if (detail.level != MESHLOD_NONE)
        return group.level >= detail.level;
    return meshlod_error_shows_(group.bounds, group.error, group.level, detail);
}

// True only if no group under the node is needed.
MESHLOD_FUNCTION bool meshlod_is_node_too_fine(meshlod_node node, meshlod_detail detail) {
    if (node.error >= MESHLOD_ROOT_ERROR)
        return false;
    if (detail.level != MESHLOD_NONE)
        return node.level < detail.level;
    return !meshlod_error_shows_(node.bounds, node.error, node.level + 2u, detail);
}

// True only if every meshlet under the node was made from a group that is needed. Skip this test while finer groups
// may be absent, as in streaming.
MESHLOD_FUNCTION bool meshlod_is_node_too_coarse(meshlod_node node, meshlod_detail detail) {
    if (detail.level != MESHLOD_NONE)
        return node.source_level > detail.level;
    float reach = node.source_reach + 2.0f * MESHLOD_MARGIN_ * meshlod_magnitude_(node.bounds);
    float shown = node.source_error * detail.pixels * (1.0f - 2.0f * MESHLOD_MARGIN_);
    return shown > detail.threshold * meshlod_eye_distance_(node.bounds, -reach, detail);
}

// ---------------------------------------------------------------------------------------------------------------------
// Culling
// ---------------------------------------------------------------------------------------------------------------------

MESHLOD_FUNCTION meshlod_sphere meshlod_place_sphere_(meshlod_sphere sphere, meshlod_instance instance, float margin) {
    float shift =
        meshlod_abs_(instance.world[0].w) + meshlod_abs_(instance.world[1].w) + meshlod_abs_(instance.world[2].w);
    meshlod_sphere placed;
    placed.x = meshlod_apply_(instance.world[0], sphere);
    placed.y = meshlod_apply_(instance.world[1], sphere);
    placed.z = meshlod_apply_(instance.world[2], sphere);
    placed.radius = instance.scale * (sphere.radius + margin * meshlod_magnitude_(sphere)) + margin * shift;
    return placed;
}

// A sphere in world space that holds one in mesh space, after rounding.
MESHLOD_FUNCTION meshlod_sphere meshlod_world_sphere(meshlod_sphere sphere, meshlod_instance instance) {
    return meshlod_place_sphere_(sphere, instance, MESHLOD_MARGIN_);
}

// A sphere in world space that holds the world spheres of all meshlets under a node, after rounding.
MESHLOD_FUNCTION meshlod_sphere meshlod_node_world_sphere(meshlod_node node, meshlod_instance instance) {
    return meshlod_place_sphere_(node.cull_bounds, instance, 4.0f * MESHLOD_MARGIN_);
}

// The frustum test, of a sphere in world space.
MESHLOD_FUNCTION bool meshlod_is_outside_frustum(meshlod_sphere sphere, meshlod_cull_view view) {
    float outside = -meshlod_apply_(view.planes[0], sphere);
    for (int i = 1; i < 6; ++i)
        outside = meshlod_max_(outside, -meshlod_apply_(view.planes[i], sphere));
    return outside > sphere.radius;
}

// The small-size test, of a sphere in world space. At a point p, perspective stretches a length by at most
// |p| / depth^2, so this also holds at the edge of a wide view.
MESHLOD_FUNCTION bool meshlod_is_too_small(meshlod_sphere sphere, meshlod_cull_view view) {
    float across = 2.0f * sphere.radius * view.pixels;
    if (view.eye.w == 0.0f)
        return across < view.min_pixels;
    float depth = meshlod_apply_(view.depth, sphere) - sphere.radius;
    if (depth <= 0.0f || across >= view.min_pixels * depth)
        return false;
    meshlod_float3 offset = {sphere.x - view.eye.x, sphere.y - view.eye.y, sphere.z - view.eye.z};
    float farthest = MESHLOD_SQRT(meshlod_dot_(offset, offset)) + sphere.radius;
    return across * (farthest / depth) < view.min_pixels * depth;
}

// Both of those, as far as the view's flags allow.
MESHLOD_FUNCTION bool meshlod_is_sphere_culled(meshlod_sphere sphere, meshlod_cull_view view) {
    if ((view.flags & MESHLOD_VIEW_NO_FRUSTUM_TEST) == 0u && meshlod_is_outside_frustum(sphere, view))
        return true;
    return (view.flags & MESHLOD_VIEW_NO_SIZE_TEST) == 0u && meshlod_is_too_small(sphere, view);
}

// The culling eye in mesh space, where cones hold under any scale or shear. Its members are private, and may change.
MESHLOD_STRUCT(meshlod_facing) {
    meshlod_float4 eye; // as in meshlod_cull_view, but a direction has any length
    float side;         // 1 culls back faces, -1 front faces and 0 none
};

MESHLOD_FUNCTION meshlod_facing meshlod_get_facing(meshlod_cull_view view, meshlod_instance instance) {
    meshlod_facing facing;
    facing.eye = view.eye;
    facing.side = 0.0f;
    if ((view.flags & MESHLOD_VIEW_NO_CONE_TEST) != 0u ||
        (instance.flags & (MESHLOD_INSTANCE_FLATTENED | MESHLOD_INSTANCE_TWO_SIDED)) != 0u)
        return facing;

    // Cramer's rule, with the scale taken out so that the determinant stays in range.
    float unit = 1.0f / instance.scale;
    meshlod_float3 a = {instance.world[0].x * unit, instance.world[1].x * unit, instance.world[2].x * unit};
    meshlod_float3 b = {instance.world[0].y * unit, instance.world[1].y * unit, instance.world[2].y * unit};
    meshlod_float3 c = {instance.world[0].z * unit, instance.world[1].z * unit, instance.world[2].z * unit};
    meshlod_float3 eye = {view.eye.x - instance.world[0].w * view.eye.w, view.eye.y - instance.world[1].w * view.eye.w,
                          view.eye.z - instance.world[2].w * view.eye.w};
    float factor = (view.eye.w == 0.0f ? 1.0f : unit) / meshlod_dot_(a, meshlod_cross_(b, c));
    facing.eye.x = meshlod_dot_(eye, meshlod_cross_(b, c)) * factor;
    facing.eye.y = meshlod_dot_(eye, meshlod_cross_(c, a)) * factor;
    facing.eye.z = meshlod_dot_(eye, meshlod_cross_(a, b)) * factor;
    facing.side = (view.flags & MESHLOD_VIEW_CULL_FRONT) != 0u ? -1.0f : 1.0f;
    return facing;
}

MESHLOD_FUNCTION float meshlod_signed_byte_(meshlod_uint word) {
    return (float)((word & 0xffu) ^ 0x80u) - 128.0f;
}

// The normal-cone test: whether all of a meshlet's triangles face away. Do not ask for a two-sided material.
MESHLOD_FUNCTION bool meshlod_is_facing_away(meshlod_meshlet meshlet, meshlod_facing facing) {
    meshlod_float3 axis = {meshlod_signed_byte_(meshlet.cone), meshlod_signed_byte_(meshlet.cone >> 8),
                           meshlod_signed_byte_(meshlet.cone >> 16)};
    meshlod_float3 ray = {meshlet.bounds.x * facing.eye.w - facing.eye.x,
                          meshlet.bounds.y * facing.eye.w - facing.eye.y,
                          meshlet.bounds.z * facing.eye.w - facing.eye.z};
    // All is 127 times too large, and the rounded axis is up to 128 long.
    float spread = meshlod_signed_byte_(meshlet.cone >> 24) * MESHLOD_SQRT(meshlod_dot_(ray, ray));
    return facing.side * meshlod_dot_(ray, axis) > spread + 128.0f * meshlet.bounds.radius * facing.eye.w;
}

// ---------------------------------------------------------------------------------------------------------------------
// Discrete levels
// ---------------------------------------------------------------------------------------------------------------------

// One whole mesh of a chain.
MESHLOD_STRUCT(meshlod_chain_level) {
    meshlod_uint first_triangle; // its first index is three times this
    meshlod_uint triangle_count;
    meshlod_uint first_material; // into the chain's material ranges
    meshlod_uint material_count;

    float error;           // in mesh units, attributes counted; no less than a finer level's
    float geometric_error; // a bound on the distance to the source, both ways
    float distance;        // from the chain's sphere, at which `error` falls to the threshold that it was built for
    meshlod_uint reserved;
};

// Whether a chain's level, of this error, may be drawn. Take the coarsest that may; level 0 always may. To move to a
// coarser level than `previous`, the error must be under the threshold by the share `hysteresis`, so the threshold is
// never passed. With no previous level, pass MESHLOD_NONE.
MESHLOD_FUNCTION bool meshlod_is_level_allowed(meshlod_uint level, float error, meshlod_sphere bounds,
                                               meshlod_detail detail, meshlod_uint previous, float hysteresis) {
    if (detail.level != MESHLOD_NONE)
        return level <= detail.level;
    MESHLOD_PRECISE float counted = level > previous ? error / (1.0f - hysteresis) : error;
    return level == 0u || !meshlod_error_shows_(bounds, counted, 0u, detail);
}

// The explicit levels to draw. Outside a fade the two are the same, and the weights are 1 and 0.
MESHLOD_STRUCT(meshlod_blend) {
    meshlod_uint finer, coarser;
    float finer_weight, coarser_weight;
};

// Start from level 0 alone, and pass the blend through this for each of the rising distances; `limit` is the one
// between `level` and the next. The fade runs from `limit - fade` to `limit + fade`.
MESHLOD_FUNCTION meshlod_blend meshlod_step_blend(meshlod_blend blend, meshlod_uint level, float limit, float fade,
                                                  float eye_distance) {
    MESHLOD_PRECISE float past = eye_distance - limit;
    if (past >= fade) {
        meshlod_blend beyond = {level + 1u, level + 1u, 1.0f, 0.0f};
        return beyond;
    }
    if (past <= -fade)
        return blend;
    MESHLOD_PRECISE float weight = 0.5f + 0.5f * (past / fade);
    meshlod_blend within = {level, level + 1u, 1.0f - weight, weight};
    return within;
}

// The dithered cross-fade: whether pixel (x, y) is the coarser level's. Draw both levels with the same weight, and in
// each discard the other's pixels. The pattern is Bayer's, 16 by 16; shift x and y by the frame to let it average.
MESHLOD_FUNCTION bool meshlod_is_coarser_pixel(float coarser_weight, meshlod_uint x, meshlod_uint y) {
    meshlod_uint rank = 0u;
    for (meshlod_uint bit = 0u; bit < 4u; ++bit)
        rank = rank * 4u + (((x ^ y) >> bit) & 1u) * 2u + ((y >> bit) & 1u);
    return (float)rank + 0.5f < coarser_weight * 256.0f;
}

// ---------------------------------------------------------------------------------------------------------------------
// Small instances
// ---------------------------------------------------------------------------------------------------------------------

// How much of an instance shows: 0 if it is dropped for its size, rising to 1 over the view's `instance_fade_pixels`.
// `bounds` is the sphere of its mesh: `cull_bounds` of node 0, or a chain's `bounds`. The size is the sphere's diameter
// at its distance from the detail camera, so turning the camera changes nothing and a shadow fades with its caster.
MESHLOD_FUNCTION float meshlod_instance_fade(meshlod_sphere bounds, meshlod_instance instance,
                                             meshlod_detail_view view) {
    if (view.min_instance_pixels + view.instance_fade_pixels <= 0.0f)
        return 1.0f;
    meshlod_detail detail = meshlod_get_detail(view, instance);
    MESHLOD_PRECISE float across = 2.0f * bounds.radius * detail.pixels / meshlod_eye_distance_(bounds, 0.0f, detail);
    MESHLOD_PRECISE float above = across - view.min_instance_pixels;
    if (above <= 0.0f)
        return 0.0f;
    return above < view.instance_fade_pixels ? above / view.instance_fade_pixels : 1.0f;
}

// Whether to discard pixel (x, y) of an instance with this fade. The pattern is that of meshlod_is_coarser_pixel.
MESHLOD_FUNCTION bool meshlod_is_pixel_faded(float fade, meshlod_uint x, meshlod_uint y) {
    return fade < 1.0f && !meshlod_is_coarser_pixel(fade, x, y);
}

// ---------------------------------------------------------------------------------------------------------------------
// Dispatch sizes
// ---------------------------------------------------------------------------------------------------------------------

// The arguments of Dispatch or DispatchMesh. Thread group (x, y) is number `y * dispatch.x + x`; the last few may lie
// past the items.
MESHLOD_STRUCT(meshlod_dispatch) {
    meshlod_uint x, y, z;
    meshlod_uint item_count; // those covered: dispatch again for any that are left
};

// Keeps to D3D12's limits: 65,535 thread groups a dimension and 4,194,303 in all. `items_per_group` is 1 to 1024.
MESHLOD_FUNCTION meshlod_dispatch meshlod_get_dispatch(meshlod_uint item_count, meshlod_uint items_per_group) {
    meshlod_uint most = 65535u * 64u * items_per_group;
    meshlod_dispatch dispatch;
    dispatch.item_count = item_count < most ? item_count : most;
    meshlod_uint groups = (dispatch.item_count + items_per_group - 1u) / items_per_group;
    dispatch.y = groups > 65535u ? (groups + 65534u) / 65535u : 1u;
    dispatch.x = (groups + dispatch.y - 1u) / dispatch.y;
    dispatch.z = 1u;
    return dispatch;
}

#endif
