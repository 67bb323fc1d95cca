// meshlod turns a triangle mesh into a crack-free hierarchy of meshlets, and picks the detail of each for a view.
//
// Copy meshlod.h and meshlod_impl.h into your tree. In one C99 or C++ file, write
//
//     #define MESHLOD_IMPLEMENTATION
//     #include "meshlod.h"
//
// and compile it without fast maths. It includes meshoptimizer.h (1.0 or later) and metis.h (5.1 or 5.2); link those
// two, libm and threads. Then:
//
//     meshlod_mesh mesh = {0};
//     mesh.positions = positions;
//     mesh.vertex_count = vertex_count;
//     mesh.indices = indices;
//     mesh.triangle_count = triangle_count;
//
//     meshlod_hierarchy hierarchy;
//     meshlod_message message;
//     if (meshlod_build(&hierarchy, &mesh, NULL, NULL, &message) != MESHLOD_OK)
//         puts(message.text);
//     meshlod_release_hierarchy(&hierarchy);
//
// Every call follows the same rules:
// - Arguments come in the order outputs, inputs, options, host, message. The last three may be NULL.
// - Zero a struct before you fill it. Zero means the default, and reserved words must stay zero. An output needs no
//   zeroing, and what it held is overwritten, not freed.
// - A result with a `storage` owns its arrays. Its meshlod_release_ function frees them, and takes an empty one too.
// - A call that fails returns the kind of failure, writes its cause to the message, leaves its outputs empty and leaks
//   nothing. The library reads no files and prints nothing.
// - Names that end in an underscore, and what a comment calls private, are not part of the API.
//
// This file starts with the host, the mesh and meshlod_build. Then come the results, and what to do with them:
//     in an importer     meshlod_build or meshlod_build_chain, then meshlod_save
//     at load time       meshlod_load or, to stream, meshlod_open and meshlod_add_pool_mesh
//     in each frame      meshlod_make_view and meshlod_make_instance; then meshlod_select on the CPU, or
//                        meshlod_get_draw or meshlod_make_scene for the shaders
//     to trace rays      meshlod_make_ray_planner, and meshlod_plan_rays in each frame
// The records and the maths that C shares with the shaders stand before the first part that uses them.
//
// Switches for the file with the implementation. None changes a struct's layout.
//     MESHLOD_NO_BUILDER      for a shipped game: leaves out building, its stages, measuring and saving
//     MESHLOD_NO_COMPRESSION  leaves out compressed float pages; with the switch above, neither library is needed
//     MESHLOD_NO_METIS        leaves out MESHLOD_PARTITIONER_METIS, the only use of METIS
//     MESHLOD_NO_THREADS      removes the built-in thread pool; a host's parallel-for still works
//     MESHLOD_NO_SIMD         uses neither SSE2 nor NEON
//
// Switches for every file that includes this one. Or define MESHLOD_API yourself.
//     MESHLOD_STATIC          makes every function static, for use in one file
//     MESHLOD_DLL             exports the functions from the file with the implementation, and imports them elsewhere
//
// Generated from src/api/ by scripts/pack.py. MIT licence: see the end of this file.
#ifndef MESHLOD_H
#define MESHLOD_H

#if defined(MESHLOD_API)
#elif defined(MESHLOD_STATIC) && defined(__GNUC__)
#define MESHLOD_API static
#elif defined(MESHLOD_STATIC)
#define MESHLOD_API static inline
#elif defined(MESHLOD_DLL) && defined(_WIN32) && defined(MESHLOD_IMPLEMENTATION)
#define MESHLOD_API __declspec(dllexport)
#elif defined(MESHLOD_DLL) && defined(_WIN32)
#define MESHLOD_API __declspec(dllimport)
#elif defined(MESHLOD_DLL)
#define MESHLOD_API __attribute__((visibility("default")))
#endif

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(MESHLOD_STATIC) && defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

#ifdef __cplusplus
extern "C" {
#endif

// ---------------------------------------------------------------------------------------------------------------------
// Results and the host
// ---------------------------------------------------------------------------------------------------------------------

#define MESHLOD_VERSION 10100 // major * 10000 + minor * 100 + patch

// A pointer or a size_t that takes the place of reserved words takes this many of 32 bits, so a struct keeps its size.
#define MESHLOD_POINTER_WORDS_ (sizeof(size_t) / 4)

#ifndef MESHLOD_API
#define MESHLOD_API
#endif

typedef enum meshlod_result {
    MESHLOD_OK = 0,
    MESHLOD_ERROR_ARGUMENT = 1,    // a null pointer, a bad stride, an option out of range, a reserved word not zero
    MESHLOD_ERROR_MESH = 2,        // NaN, infinity, an index out of range
    MESHLOD_ERROR_LIMIT = 3,       // a mesh, a scene or a pool is larger than the library can hold
    MESHLOD_ERROR_MEMORY = 4,      // the allocator returned NULL
    MESHLOD_ERROR_CANCELLED = 5,   // the progress function asked to stop
    MESHLOD_ERROR_INVALID = 6,     // a hierarchy breaks one of its rules
    MESHLOD_ERROR_FILE = 7,        // damaged, cut short or not a meshlod file
    MESHLOD_ERROR_VERSION = 8,     // written by a later release
    MESHLOD_ERROR_UNSUPPORTED = 9, // needs a part that a MESHLOD_NO_ switch left out
    MESHLOD_ERROR_CAPACITY = 10    // the caller's array or budget is too small
} meshlod_result;

// The cause of a failure and its place, as one line of text. Empty after success.
typedef struct meshlod_message {
    char text[256];
} meshlod_message;

typedef void meshlod_task(void* data, uint32_t index);

// What a call borrows from the program around it. Every member is optional.
typedef struct meshlod_host {
    // Both or neither; the default is malloc and free. They are called from several threads at once. Memory must be
    // aligned as malloc's is. A result keeps both, and `allocator_user`, until it is released.
    void* (*allocate)(void* user, size_t size);
    void (*release)(void* user, void* memory, size_t size);
    void* allocator_user;

    // Calls task(data, i) once for each i below `count`, in any order and on any threads, and returns when all have
    // ended. It is called only from the thread that called the library, and tasks never wait for one another to start.
    // In a build, a task that has done its own work may stay to help those that are still running.
    void (*parallel_for)(void* user, meshlod_task* task, void* data, uint32_t count);
    void* parallel_user;

    // Called from the thread that called the library, about every 10 ms, with a fraction that rises to 1. Return
    // nonzero to cancel. With a `parallel_for`, it is called only between calls of that, unless `progress_in_tasks` is
    // set.
    int (*progress)(void* user, float fraction);
    void* progress_user;

    // With no `parallel_for`: how many threads the built-in pool uses, the caller's included. 0 is one for each core.
    uint32_t thread_count;

    // Nonzero lets `progress` also be called from inside a task that `parallel_for` runs on the calling thread, so that
    // a cancel need not wait for a long task. It must then be safe to call there.
    uint32_t progress_in_tasks;

    uint32_t reserved[8];
} meshlod_host;

// The memory behind a result. Only the result's release function uses it.
typedef struct meshlod_storage meshlod_storage;

// A short fixed name, such as "out of memory".
MESHLOD_API const char* meshlod_result_name(meshlod_result result);

// ---------------------------------------------------------------------------------------------------------------------
// Meshes
// ---------------------------------------------------------------------------------------------------------------------

#define MESHLOD_MAX_TRIANGLES 500000000u
#define MESHLOD_MAX_VERTICES 1500000000u
#define MESHLOD_MAX_COORDINATE 1e15f // its square, and sums of them, stay well inside a float
#define MESHLOD_MAX_MATERIALS 65536u // ids are below this
#define MESHLOD_MAX_ATTRIBUTES 16u
#define MESHLOD_MAX_ATTRIBUTE_FLOATS 32u // over all attributes of a vertex
#define MESHLOD_MAX_KEY_SIZE 64u         // bytes of a vertex's keys, where they are kept
#define MESHLOD_MAX_MESHLET_VERTICES 256u
#define MESHLOD_MAX_MESHLET_TRIANGLES 256u
#define MESHLOD_MAX_LEVELS 64u

typedef enum meshlod_attribute_kind {
    MESHLOD_ATTRIBUTE_OTHER = 0,   // 1 to 4 floats that interpolate linearly
    MESHLOD_ATTRIBUTE_NORMAL = 1,  // 3 floats, kept at unit length
    MESHLOD_ATTRIBUTE_TANGENT = 2, // 3 floats, kept orthogonal to the first normal; a fourth is a sign, kept exactly
    MESHLOD_ATTRIBUTE_UV = 3,      // 2 floats; no triangle spans two islands, unless they would stall the fast preset
    MESHLOD_ATTRIBUTE_COLOR = 4    // 3 or 4 floats
} meshlod_attribute_kind;

// As a weight: carry the attribute, but do not count its error.
#define MESHLOD_WEIGHT_NONE (-1.0f)

// One attribute of the caller's vertices, as floats.
typedef struct meshlod_attribute {
    const void* data;
    size_t stride;       // bytes from one vertex to the next; 0 is tightly packed
    uint32_t kind;       // a meshlod_attribute_kind
    uint32_t components; // 0 is the kind's usual count: 1, 3, 4, 2 and 4
    // How much the attribute's error counts beside distance. For UVs, 1 counts a texture that slides along the
    // surface like a surface that moves as far. For the others, 1 counts a difference of 1 over a square like a move by
    // about its side. 0 is the default: 1 for UVs and colours, 0.2 for normals, none for tangents, 0.5 for the rest.
    float weight;
    uint32_t reserved[3];
} meshlod_attribute;

// The caller's triangles, in the caller's own layout. The library only reads them, and needs no alignment.
// They need not be indexed, welded, manifold or clean.
typedef struct meshlod_mesh {
    const void* positions;  // three floats a vertex
    size_t position_stride; // bytes; 0 is 12. No stride may pass 65,536
    size_t vertex_count;

    const void* indices; // three a triangle; NULL makes each three vertices a triangle
    size_t index_size;   // 2 or 4 bytes; 0 is 4
    size_t triangle_count;

    const uint32_t* materials; // one id a triangle; NULL is all 0

    const meshlod_attribute* attributes;
    size_t attribute_count;

    // One byte a vertex. Where it is nonzero, that position stays at every level, and so does an open edge between
    // two such positions. Lock the rim of a terrain tile to keep it shut against its neighbours.
    const uint8_t* locks;

    // Opaque bytes a vertex, such as joints and weights. Vertices that agree in position, attributes and keys are
    // welded into one, so pass here whatever else must keep them apart: packed colours, say. They are copied only with
    // `keep_keys`; otherwise find them by `meshlod_vertices.sources`, and save with `keep_sources`.
    const void* keys;
    size_t key_size;
    size_t key_stride; // bytes; 0 is key_size

    // Builds and chains keep a seam shut whose two sides differ by rounding. A point of an open edge moves, at every
    // level, onto another such point within this distance, unless it is locked or that is over a sixteenth of its
    // shortest edge. Errors are from the mesh so moved. 0 is up to 4e-6 of the largest coordinate; below 0 is none.
    float seam_tolerance;

    // Carries the keys, of up to MESHLOD_MAX_KEY_SIZE bytes, into a build's or a chain's vertices, and from there into
    // files and pages, with every bit as it was. meshlod_get_key reads them.
    uint32_t keep_keys;

    uint64_t reserved[7];
} meshlod_mesh;

// Where an attribute lies among a vertex's attribute floats.
typedef struct meshlod_attribute_slot {
    uint32_t kind; // a meshlod_attribute_kind
    uint32_t components;
    uint32_t offset; // in floats
    uint32_t reserved;
} meshlod_attribute_slot;

// A result's vertices: the source's under their own indices, then those that the library moved or made.
typedef struct meshlod_vertices {
    float* positions;  // 3 floats a vertex
    float* attributes; // `attribute_floats` a vertex, in the order of the mesh's attributes
    uint32_t* sources; // vertex `source_count + i` came from source vertex `sources[i]`: copy skin weights from there
    uint32_t count;
    uint32_t source_count;
    uint32_t attribute_floats;
    uint32_t attribute_count;
    meshlod_attribute_slot slots[MESHLOD_MAX_ATTRIBUTES];

    // With the mesh's `keep_keys`: its `key_size` bytes for every vertex, each padded with zeros to whole words. A
    // vertex that the library made has those of its source vertex. Otherwise NULL and 0.
    uint32_t* keys;
    uint32_t key_size;

    uint32_t reserved0[3 - MESHLOD_POINTER_WORDS_];
    uint64_t reserved[2];
} meshlod_vertices;

// ---------------------------------------------------------------------------------------------------------------------
// Building a hierarchy
// ---------------------------------------------------------------------------------------------------------------------

struct meshlod_hierarchy;     // see "The hierarchy"
struct meshlod_build_options; // see "Options of a build"; NULL is the default preset

// Builds the hierarchy of a mesh. The result owns copies of all it needs; free it with meshlod_release_hierarchy.
// Its bytes depend on the mesh and the options alone. A build that stalls before the root is small still succeeds,
// and its levels say where and why.
MESHLOD_API meshlod_result meshlod_build(struct meshlod_hierarchy* hierarchy, const meshlod_mesh* mesh,
                                         const struct meshlod_build_options* options, const meshlod_host* host,
                                         meshlod_message* message);

// ---- shaders/meshlod_shared.h ----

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

// ---------------------------------------------------------------------------------------------------------------------
// The hierarchy
// ---------------------------------------------------------------------------------------------------------------------

// Why groups did not reduce.
typedef enum meshlod_stall {
    MESHLOD_STALL_NONE = 0,
    MESHLOD_STALL_LOCKS = 1,     // the caller's locks hold the vertices
    MESHLOD_STALL_BORDERS = 2,   // borders shared between groups hold them
    MESHLOD_STALL_SEAMS = 3,     // UV seams hold them, and new vertices are forbidden
    MESHLOD_STALL_MATERIALS = 4, // each material is down to its last triangles
    MESHLOD_STALL_SHAPE = 5      // every further step would fold the surface or leave nothing
} meshlod_stall;

// Level 0 is the source, and simplifying the groups of level L gives level L + 1. The last level's groups are the
// root. A meshlet may wait for some levels before it joins a group, so level L as a whole mesh is the meshlets made
// for level L or a finer one that are in a group of level L or a coarser one.
typedef struct meshlod_level {
    uint32_t first_group, group_count;
    uint32_t first_meshlet, meshlet_count; // those in the level's groups
    uint32_t triangle_count;               // of the level as a whole mesh
    float error, geometric_error;          // the largest in the level as a whole mesh, in mesh units
    uint32_t stalled_groups;               // groups that did not reduce, and were dissolved to try again
    uint32_t stall;                        // the commonest meshlod_stall among them
    meshlod_float3 stall_position;         // the centre of one of them
    uint32_t reserved[4];
} meshlod_level;

// The meshlets of one material, as a range of `material_meshlets`.
typedef struct meshlod_material_range {
    uint32_t material;
    uint32_t first, count;
    uint32_t reserved;
} meshlod_material_range;

typedef enum meshlod_hierarchy_flags {
    MESHLOD_HIERARCHY_MEASURED = 1,   // geometric errors bound the distance to the source, and are no estimates
    MESHLOD_HIERARCHY_DEFORMABLE = 2, // spheres are padded, and no cone culls
    // It has UVs, and errors bound how far the texture of every set slides: they are measured, with no weight below 1.
    MESHLOD_HIERARCHY_TEXTURES_MEASURED = 4
} meshlod_hierarchy_flags;

// Flat arrays that can be uploaded as they are. Groups are in order of level, meshlets in order of group, and meshlet
// vertices and triangles in order of meshlet. A mesh with no triangle gives no meshlet, group, node or level.
//
// Of source vertices whose position, attributes and key are all equal, the meshlets use only one. So pass as the mesh's
// `keys` whatever else sets your vertices apart, such as packed colours.
typedef struct meshlod_hierarchy {
    meshlod_meshlet* meshlets;
    meshlod_group* groups;
    meshlod_node* nodes;
    uint32_t* meshlet_vertices;  // indices into `vertices`
    uint32_t* meshlet_triangles; // three of the meshlet's own vertices, a byte each from the lowest
    meshlod_level* levels;
    meshlod_material_range* materials; // those in use, by rising id
    uint32_t* material_meshlets;       // every meshlet's index once: by material, then rising

    uint32_t meshlet_count;
    uint32_t group_count;
    uint32_t node_count;
    uint32_t meshlet_vertex_count;
    uint32_t meshlet_triangle_count;
    uint32_t level_count;
    uint32_t material_count;
    uint32_t max_meshlet_vertices; // the limits that it was built with
    uint32_t max_meshlet_triangles;
    uint32_t flags; // meshlod_hierarchy_flags

    meshlod_sphere bounds; // holds every meshlet

    meshlod_vertices vertices;

    meshlod_storage* storage;

    // Where mesh space has its origin, for a caller that recentres a mesh to fit floats. A build leaves it 0, and the
    // library only saves and loads it.
    double origin[3];

    uint64_t reserved[5];
} meshlod_hierarchy;

// Frees a hierarchy and empties it. An empty one is fine.
MESHLOD_API void meshlod_release_hierarchy(meshlod_hierarchy* hierarchy);

// Recalculation of normals on simplified levels. A corner's new normal averages the faces at its position that lie
// within the merge angle of its own face. It replaces the stored one where the two differ by more than the split angle.
typedef struct meshlod_normal_options {
    uint32_t recalculate; // nonzero turns it on; it needs a normal attribute, and makes new vertices in any preset
    float merge_angle;    // degrees, up to 180; 0 is 60, so for 0 degrees pass a negative angle
    float split_angle;    // the same, but 0 is 25
    uint32_t reserved[5];
} meshlod_normal_options;

// ---------------------------------------------------------------------------------------------------------------------
// The builder's stages, each usable alone
// ---------------------------------------------------------------------------------------------------------------------

// Each result is the caller's, to be freed by its own release function. A call fails on a bad mesh or option, when
// memory runs out, or when it is cancelled, and its result is then empty. Alone, a stage follows the default preset.

typedef struct meshlod_meshlet_options {
    uint32_t max_vertices;   // 3 to 256; 0 is 128
    uint32_t max_triangles;  // 1 to 256; 0 is 128
    float cone_weight;       // 0 to 1: how much to favour narrow normal cones over small spheres
    uint32_t optimize_order; // nonzero orders each meshlet's triangles and vertices for the most reuse
    // Nonzero splits by surface area cost, for cluster acceleration structures, and ignores `cone_weight`. An ordinary
    // bottom-level structure gains nothing by it.
    uint32_t ray_tracing;
    uint32_t reserved[3];
} meshlod_meshlet_options;

// Meshlets of one mesh, laid out as in a hierarchy. Their groups are MESHLOD_NONE.
typedef struct meshlod_meshlets {
    meshlod_meshlet* meshlets;
    uint32_t* meshlet_vertices; // indices of the mesh's vertices; equal vertices all appear as the first of them
    uint32_t* meshlet_triangles;
    uint32_t meshlet_count;
    uint32_t meshlet_vertex_count;
    uint32_t meshlet_triangle_count;
    uint32_t reserved[5];
    meshlod_storage* storage;
} meshlod_meshlets;

// Splits a mesh into meshlets, each with a sphere and a normal cone that hold after rounding. Every triangle is in
// exactly one, with its winding.
MESHLOD_API meshlod_result meshlod_make_meshlets(meshlod_meshlets* meshlets, const meshlod_mesh* mesh,
                                                 const meshlod_meshlet_options* options, const meshlod_host* host,
                                                 meshlod_message* message);
MESHLOD_API void meshlod_release_meshlets(meshlod_meshlets* meshlets);

// Which meshlets touch. Those of meshlet i are neighbors[offsets[i]] up to neighbors[offsets[i + 1]].
typedef struct meshlod_graph {
    uint32_t* offsets;
    uint32_t* neighbors;       // each link stands twice, once from each end
    uint32_t* weights;         // beside `neighbors`: how many positions the two share
    uint32_t* triangle_counts; // one a meshlet
    meshlod_sphere* bounds;    // one a meshlet
    uint32_t meshlet_count;
    uint32_t reserved[5];
    meshlod_storage* storage;
} meshlod_graph;

// Links meshlets by the positions that they share, so across seams too. Where more than 8 meet in one position, each is
// linked there to only some of the others.
MESHLOD_API meshlod_result meshlod_make_graph(meshlod_graph* graph, const meshlod_meshlets* meshlets,
                                              const meshlod_mesh* mesh, const meshlod_host* host,
                                              meshlod_message* message);
MESHLOD_API void meshlod_release_graph(meshlod_graph* graph);

typedef enum meshlod_partitioner {
    MESHLOD_PARTITIONER_DEFAULT = 0, // the built-in one
    MESHLOD_PARTITIONER_METIS = 1,   // takes a process-wide lock, and draws from libc's rand
    MESHLOD_PARTITIONER_MESHOPTIMIZER = 2,
    MESHLOD_PARTITIONER_BUILT_IN = 3
} meshlod_partitioner;

typedef struct meshlod_grouping_options {
    uint32_t partitioner;     // a meshlod_partitioner
    uint32_t group_triangles; // the size to aim for, up to 65,536; 0 is 12 full meshlets, and at least 256
    uint32_t reserved[6];
} meshlod_grouping_options;

// Group g is the meshlets from members[offsets[g]] up to members[offsets[g + 1]]. None is empty.
typedef struct meshlod_grouping {
    uint32_t* offsets;
    uint32_t* members;
    uint32_t group_count;
    uint32_t reserved[5];
    meshlod_storage* storage;
} meshlod_grouping;

// Groups meshlets so that the groups share few positions. Separate pieces are joined by proximity.
MESHLOD_API meshlod_result meshlod_make_grouping(meshlod_grouping* grouping, const meshlod_graph* graph,
                                                 const meshlod_grouping_options* options, const meshlod_host* host,
                                                 meshlod_message* message);
MESHLOD_API void meshlod_release_grouping(meshlod_grouping* grouping);

// Writes a byte for each vertex of the mesh: 1 where its position is in two groups or locked by the mesh, else 0.
MESHLOD_API meshlod_result meshlod_find_locks(uint8_t* locks, const meshlod_grouping* grouping,
                                              const meshlod_meshlets* meshlets, const meshlod_mesh* mesh,
                                              const meshlod_host* host, meshlod_message* message);

typedef enum meshlod_metric {
    MESHLOD_METRIC_DEFAULT = 0,  // the preset's
    MESHLOD_METRIC_MEASURED = 1, // a bound on the distance to the source surface, both ways
    MESHLOD_METRIC_QUADRIC = 2   // an estimate by quadrics, which the true distance may pass many times over
} meshlod_metric;

typedef enum meshlod_placement {
    MESHLOD_PLACEMENT_DEFAULT = 0, // the preset's
    MESHLOD_PLACEMENT_FITTED = 1,  // vertices move to fit the source, and are appended as new ones
    MESHLOD_PLACEMENT_KEPT = 2     // no new vertex: the engine's vertex buffer serves as it is
} meshlod_placement;

typedef struct meshlod_simplify_options {
    uint32_t metric;    // a meshlod_metric
    uint32_t placement; // a meshlod_placement
    // As leaves and wires go, the others grow to keep the coverage. A measured error with fitted vertices does that
    // unasked; this turns it on in the fast preset too, and fits vertices there. It is refused with
    // MESHLOD_PLACEMENT_KEPT.
    uint32_t preserve_area;
    // For skinned and morphed meshes: keeps triangles of even size, since what is flat now may bend later. No
    // vertex then moves, whatever the placement, so each stays where its weights belong.
    uint32_t even_density;
    uint32_t reserved[4];
} meshlod_simplify_options;

// Where to stop: at whichever comes first.
typedef struct meshlod_simplify_target {
    uint32_t triangle_count; // 0 is half of the mesh's or, if `error` is set, as few as can be
    float error;             // in mesh units; 0 is no limit. A few ever more careful tries are made to stay within it
    uint32_t reserved[2];
} meshlod_simplify_target;

// Indices below the mesh's vertex count name its vertices. Index `vertex_count + i` names new vertex i.
typedef struct meshlod_simplified {
    uint32_t* indices;
    uint32_t* materials;   // one a triangle
    float* new_positions;  // 3 floats a new vertex
    float* new_attributes; // all the floats of the mesh's attributes, in order, for each new vertex
    uint32_t* new_sources; // the mesh's vertex that each came from
    uint32_t triangle_count;
    uint32_t new_vertex_count;
    float error;           // in mesh units, attributes counted
    float geometric_error; // distance alone
    uint32_t stall;        // a meshlod_stall, if the target was out of reach
    uint32_t reserved[5];
    meshlod_storage* storage;
} meshlod_simplified;

// Simplifies a mesh as one piece, on one thread. To simplify a group, pass its triangles with the locks of
// meshlod_find_locks: the cost follows the triangles, however many vertices the mesh has. Every material keeps at least
// one triangle.
MESHLOD_API meshlod_result meshlod_simplify(meshlod_simplified* simplified, const meshlod_mesh* mesh,
                                            const meshlod_simplify_target* target,
                                            const meshlod_simplify_options* options, const meshlod_host* host,
                                            meshlod_message* message);
MESHLOD_API void meshlod_release_simplified(meshlod_simplified* simplified);

// Upper bounds, in mesh units, over every point of every triangle.
typedef struct meshlod_distance {
    float source_to_cut; // how far a point of the source may be from the cut
    float cut_to_source;
    uint32_t reserved[6];
} meshlod_distance;

// Measures the distance between two meshes, such as a cut and its source; only their positions and indices count. Each
// bound is within 1% of the true distance, plus rounding, except that it may be looser where triangles cross and all
// but coincide. Fails if just one of the two has no triangle.
MESHLOD_API meshlod_result meshlod_measure(meshlod_distance* distance, const meshlod_mesh* cut,
                                           const meshlod_mesh* source, const meshlod_host* host,
                                           meshlod_message* message);

typedef struct meshlod_measure_texture_options {
    uint32_t uv_set; // among each mesh's UV attributes; 0 is the first
    uint32_t steps;  // between samples along each edge of a triangle, up to 64; 0 is 3, which makes 10 samples
    // A larger deviation is reported as this one. Large ones are slow to find, so set it above the error that you
    // check. In mesh units; 0 is none.
    float limit;
    uint32_t reserved[5];
} meshlod_measure_texture_options;

typedef struct meshlod_texture_deviation {
    float distance;    // in mesh units
    uint32_t triangle; // of the cut, where it was found
    uint32_t reserved[6];
} meshlod_texture_deviation;

// Finds how far a cut's texture has slid: the largest distance from a sample of the cut to the source's point that has
// the same UV, as docs/error.md defines it. That point must have the same material too, if the cut has materials; one
// that the source lacks gives a distance far beyond both meshes. The true deviation is at least the one found, so a
// result above a cut's `error` shows a fault. `options` may be NULL. Fails if either mesh lacks the UV set, or if only
// the cut has triangles.
MESHLOD_API meshlod_result meshlod_measure_texture(meshlod_texture_deviation* deviation, const meshlod_mesh* cut,
                                                   const meshlod_mesh* source,
                                                   const meshlod_measure_texture_options* options,
                                                   const meshlod_host* host, meshlod_message* message);

// ---------------------------------------------------------------------------------------------------------------------
// Options of a build
// ---------------------------------------------------------------------------------------------------------------------

typedef enum meshlod_preset {
    MESHLOD_PRESET_DEFAULT = 0, // for shipping: measured error, fitted vertices
    MESHLOD_PRESET_FAST = 1     // for the editor: estimated error, kept vertices, fewer levels
} meshlod_preset;

typedef struct meshlod_build_options {
    uint32_t preset;     // a meshlod_preset: what the DEFAULT values of the options below mean
    uint32_t max_levels; // stop at this many levels, the source included; 0 is MESHLOD_MAX_LEVELS

    // Stop at a level with no more triangles than this. 0 is one meshlet's worth, in at most 4 meshlets or, where
    // every material must stay, 8 triangles for each if that is more.
    uint32_t root_triangles;

    // The share of a group's triangles to aim for, from 0.1 to 0.8. A group keeps more where its error would climb
    // steeply, and fewer where that costs no more error than its neighbours have. 0 is a half, and 0.35 in the fast
    // preset. Less builds faster and stores fewer triangles, but views draw more.
    float reduction;

    // For skinned and morphed meshes: turns on `simplify.even_density` and turns cone culling off.
    uint32_t deformable;
    // In mesh units: the farthest that any vertex moves from its stored position. Every sphere grows by it.
    float bounds_padding;

    meshlod_meshlet_options meshlets;
    meshlod_grouping_options grouping;
    meshlod_simplify_options simplify;
    meshlod_normal_options normals;

    // With a measured error, a material that covers less than the error may be left out of a coarse level, so that a
    // far object is a few meshlets. Nonzero keeps a triangle of every material at every level instead.
    uint32_t keep_materials;

    uint32_t reserved_word;
    uint64_t reserved[6];
} meshlod_build_options;

// ---------------------------------------------------------------------------------------------------------------------
// Building many meshes
// ---------------------------------------------------------------------------------------------------------------------

// Meshes that are fetched, built and handed over one by one, so that they need not all be in memory at once.
//
// Both functions are called from several threads at once, for different meshes. Each gets a host, `shared`, that is
// valid until it returns: pass it to other calls, such as meshlod_save, and they use the same allocator and threads.
typedef struct meshlod_build_queue {
    size_t mesh_count;
    const size_t* triangle_counts; // one a mesh. They only set the order and the memory to expect, so estimates will do

    // Describes mesh `index` and its options, which are both zero at first. Its arrays must stay until `finish`.
    // Any result but MESHLOD_OK fails this mesh alone; write the cause to `message`.
    meshlod_result (*load)(void* user, size_t index, meshlod_mesh* mesh, meshlod_build_options* options,
                           const meshlod_host* shared, meshlod_message* message);

    // Called once after each `load`, on the same thread, whatever the result. The hierarchy is yours to release, now or
    // through a copy of the struct; it is empty after a failure. Return nonzero to cancel all other meshes.
    int (*finish)(void* user, size_t index, meshlod_result result, meshlod_hierarchy* hierarchy,
                  const meshlod_host* shared, const meshlod_message* message);
    void* user;

    // In bytes; 0 is no limit. A mesh starts only if it is expected to fit beside those under way, or there are none.
    uint64_t memory_budget;
    // What to expect for each triangle, from `load` to `finish`. 0 is 500, which is usual for a small indexed mesh with
    // normals, tangents and UVs, its own arrays included.
    uint32_t bytes_per_triangle;

    uint32_t reserved[9];
} meshlod_build_queue;

// Builds every mesh of a queue on one set of threads, the largest first. While meshes are waiting each thread builds
// its own, and then the threads join in those that are left. Each hierarchy has the bytes that meshlod_build gives.
//
// A mesh that fails does not fail the call: `finish` hears of it. After a cancel, meshes under way finish as cancelled
// and the rest are not loaded. With a host's parallel-for, progress between the start and the end needs
// `progress_in_tasks`, and tasks that run on the calling thread too.
MESHLOD_API meshlod_result meshlod_build_many(const meshlod_build_queue* queue, const meshlod_host* host,
                                              meshlod_message* message);

// ---------------------------------------------------------------------------------------------------------------------
// Views and instances
// ---------------------------------------------------------------------------------------------------------------------

// How a matrix lies in memory, named by where its translation is: "row-major" means either, by who says it.
typedef enum meshlod_matrix_order {
    MESHLOD_TRANSLATION_AT_12 = 0, // floats 12, 13 and 14 of 16: DirectXMath, GLM, glTF, OpenGL
    MESHLOD_TRANSLATION_AT_3 = 1   // floats 3, 7 and 11: Assimp, ray-tracing instances. An instance's needs only 12
} meshlod_matrix_order;

typedef enum meshlod_camera_flags {
    MESHLOD_CAMERA_REVERSED_DEPTH = 1, // nearer is larger. Only an orthographic matrix cannot tell this itself
    MESHLOD_CAMERA_SIGNED_DEPTH = 2,   // depth runs from -1 to 1, as in OpenGL, and not from 0 to 1
    MESHLOD_CAMERA_CLAMPED_DEPTH = 4,  // the near and far planes clip nothing, as in many shadow passes
    // The first row of pixels is at clip y = -1, as in OpenGL and under a Vulkan viewport of positive height. Without
    // this it is at y = 1, as in Direct3D. Occlusion culling and the visibility buffer need to know.
    MESHLOD_CAMERA_Y_DOWN = 8
} meshlod_camera_flags;

// Perspective or orthographic, of either handedness; off-centre, jittered, oblique and infinite ones too.
typedef struct meshlod_camera {
    const float* view;       // 16 floats, from world to view space; NULL if `projection` already holds the product
    const float* projection; // 16 floats, from view to clip space
    uint32_t matrix_order;   // a meshlod_matrix_order
    uint32_t flags;          // meshlod_camera_flags
    uint32_t width, height;  // of the viewport, in pixels
    uint32_t reserved[4];
} meshlod_camera;

typedef struct meshlod_view_options {
    // NULL is the camera that draws. A shadow pass takes its detail from the main camera, so that both draw one
    // surface. To freeze selection and look at it from elsewhere, set the first two.
    const meshlod_camera* detail_camera;
    const meshlod_camera* cull_camera;
    const meshlod_camera* previous_camera; // for motion vectors

    float threshold;  // the error allowed, in pixels at the centre of the screen; 0 is 1
    float min_pixels; // cull meshlets that are smaller across than this, though they may cover a pixel; 0 culls none

    // The view's and the instance's biases multiply the threshold: larger is coarser, and a bias of 0 always gives
    // the source mesh. Since zero means the default of 1, a bias of 0 counts only with `has_lod_bias`.
    float lod_bias;
    uint32_t has_lod_bias;

    uint32_t force_level; // nonzero draws `level` as a whole mesh, or the last level if there are fewer
    uint32_t level;

    uint32_t flags; // MESHLOD_VIEW_NO_ flags, and MESHLOD_VIEW_CULL_FRONT

    // An instance whose bounding sphere is no more than `min_instance_pixels` across, to the detail camera, is not
    // drawn. Over `instance_fade_pixels` more, meshlod_instance_fade rises from 0 to 1. Both 0 keeps every instance.
    float min_instance_pixels;
    float instance_fade_pixels;

    uint32_t reserved[7];
} meshlod_view_options;

// Fills the constants of a pass, for the CPU and the shaders alike. Keeps no pointer. Fails with
// MESHLOD_ERROR_ARGUMENT for a matrix that is no camera, as most in the wrong order are, or an option out of range.
MESHLOD_API meshlod_result meshlod_make_view(meshlod_view* view, const meshlod_camera* camera,
                                             const meshlod_view_options* options, meshlod_message* message);

// A view that looks every way from `eye`, three floats, and culls nothing: for ray tracing, export and prefetching.
// Its detail is that of a camera with `height` pixels over `degrees`. It cannot draw, and takes no camera as an option.
MESHLOD_API meshlod_result meshlod_make_point_view(meshlod_view* view, const float* eye, float degrees, uint32_t height,
                                                   const meshlod_view_options* options, meshlod_message* message);

typedef struct meshlod_instance_options {
    const float* previous_transform; // for motion vectors; NULL is the present one
    uint32_t matrix_order;           // a meshlod_matrix_order, for both
    uint32_t two_sided;              // nonzero if all its materials are
    float lod_bias;                  // as the view's
    uint32_t has_lod_bias;
    uint32_t mesh, user; // copied to the instance
    uint32_t reserved[8];
} meshlod_instance_options;

// Fills an instance from its transform, from mesh to world space; NULL is the identity. It may mirror, shear and
// flatten. Fails with MESHLOD_ERROR_ARGUMENT if it is not finite or not affine.
MESHLOD_API meshlod_result meshlod_make_instance(meshlod_instance* instance, const float* transform,
                                                 const meshlod_instance_options* options, meshlod_message* message);

// ---------------------------------------------------------------------------------------------------------------------
// Cuts
// ---------------------------------------------------------------------------------------------------------------------

// A cut is a set of meshlets that covers the surface once, with no crack. These functions allocate nothing, and any
// number of threads may call them at once. They trust the hierarchy: pass one that you changed to meshlod_validate.
//
// Each writes meshlet indices to `meshlets`, which has room for `capacity`; the hierarchy's `meshlet_count` is always
// enough. With `meshlets` NULL it only counts. If there is too little room it fails with MESHLOD_ERROR_CAPACITY: `cut`
// is then empty, and what was written to `meshlets` is no cut.

typedef struct meshlod_cut {
    uint32_t meshlet_count;
    uint32_t triangle_count;
    float error, geometric_error; // the largest among the meshlets, in mesh units
    uint32_t nodes_tested;        // the work that it took
    uint32_t meshlets_tested;
    uint32_t reserved[6];
} meshlod_cut;

typedef struct meshlod_select_options {
    // A byte for each material id below `two_sided_count`: nonzero where back faces show, so that cones must not cull.
    const uint8_t* two_sided;
    uint32_t two_sided_count;
    // Nonzero tests every meshlet, as the amplification shader does, and lists them in rising order. The default walks
    // the tree, and finds the same meshlets in another order.
    uint32_t flat;
    uint32_t reserved[8];
} meshlod_select_options;

// The cut that a view needs of an instance, less what the view culls. A NULL instance is the mesh where it stands.
// Each test that this is made of can be called alone: see meshlod_is_group_needed and the functions after it.
MESHLOD_API meshlod_result meshlod_select(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                          const meshlod_hierarchy* hierarchy, const meshlod_view* view,
                                          const meshlod_instance* instance, const meshlod_select_options* options,
                                          meshlod_message* message);

// The coarsest cut whose error is at most `error`, in mesh units, or else the finest. That is the source mesh, whose
// error is above 0 only if it was compressed.
MESHLOD_API meshlod_result meshlod_cut_by_error(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                                const meshlod_hierarchy* hierarchy, float error,
                                                meshlod_message* message);

// One level as a whole mesh, or the last if there are fewer.
MESHLOD_API meshlod_result meshlod_cut_by_level(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                                const meshlod_hierarchy* hierarchy, uint32_t level,
                                                meshlod_message* message);

// The finest cut with at most `triangle_count` triangles: groups are refined from the largest error down, one by one
// even where errors tie, until the next would not fit. Fails with MESHLOD_ERROR_CAPACITY if the root has more.
MESHLOD_API meshlod_result meshlod_cut_by_triangles(meshlod_cut* cut, uint32_t* meshlets, size_t capacity,
                                                    const meshlod_hierarchy* hierarchy, size_t triangle_count,
                                                    meshlod_message* message);

// Writes the triangles of any meshlets, in their order, as a plain index buffer over the hierarchy's vertices: three
// `indices` and, unless that is NULL, one of `materials` for each. Both have room for `triangle_capacity` triangles.
// To draw by material, sort the meshlets by meshlod_meshlet_material first.
// Writes nothing if it fails, with MESHLOD_ERROR_CAPACITY or, for a meshlet out of range, MESHLOD_ERROR_ARGUMENT.
MESHLOD_API meshlod_result meshlod_write_indices(uint32_t* indices, uint32_t* materials, size_t triangle_capacity,
                                                 const meshlod_hierarchy* hierarchy, const uint32_t* meshlets,
                                                 size_t meshlet_count, meshlod_message* message);

// ---- shaders/meshlod_page.h ----

// The layout of a decoded page, and how to find a meshlet among the resident ones. This file is both C and HLSL.
//
// Decoded pages lie in one buffer of 32-bit words, the pool, and an address is the index of a word in it. A page holds
// consecutive meshlets of one hierarchy, and is either packed, as meshlod_geometry.h says, or of floats:
//
//     meshlod_page_header
//     meshlod_page_meshlet   for each meshlet
//     triangles              a word each: three of the meshlet's own vertices, a byte each from the lowest
//     vertices               `vertex_words` each: 3 floats of position, the attribute floats, any keys and, in a file
//                            saved with `keep_sources`, the index of the source vertex
//
// The residency table of a mesh has a word for each group, then one for each page. A group's word is MESHLOD_NONE
// unless the group is resident, which means that its pages are and so are all coarser groups made from it. Otherwise it
// is the index of a page's word, which is that page's address. A group may span pages. To find its meshlet `m`:
//
//     entry = table[group];
//     while (m < pool[table[entry] + MESHLOD_PAGE_FIRST_MESHLET])
//         ++entry;
//     address = meshlod_page_meshlet_address(table[entry], m - pool[table[entry] + MESHLOD_PAGE_FIRST_MESHLET]);
//
// The cut rule becomes: draw a meshlet when its group is resident and needed, and the group that it was made from is
// not needed or not resident. A walk asks for each needed group whose leaf it reaches, and for each needed group that
// an unculled meshlet was made from, resident or not: it raises that group's priority to meshlod_group_priority.
#ifndef MESHLOD_PAGE_H
#define MESHLOD_PAGE_H

#define MESHLOD_PAGE_HEADER_WORDS 16u
#define MESHLOD_PAGE_MESHLET_WORDS 16u
#define MESHLOD_PAGE_FIRST_MESHLET 0u // the word of a page that holds `first_meshlet`

MESHLOD_STRUCT(meshlod_page_header) {
    meshlod_uint first_meshlet; // in the hierarchy
    meshlod_uint meshlet_count;
    meshlod_uint triangle_count;
    meshlod_uint vertex_count;

    meshlod_uint reserved0, reserved1, reserved2, reserved3;
    meshlod_uint reserved4, reserved5, reserved6, reserved7;
    meshlod_uint reserved8, reserved9, reserved10, reserved11;
};

// The address of this record is all that it takes to draw the meshlet.
MESHLOD_STRUCT(meshlod_page_meshlet) {
    meshlod_meshlet meshlet; // `first_vertex` and `first_triangle` count words from the start of this record

    meshlod_uint index;        // of the meshlet in the hierarchy
    meshlod_uint vertex_words; // from one vertex to the next
    meshlod_uint reserved0, reserved1;
};

// `page` is the page's address, and `index` counts from its first meshlet.
MESHLOD_FUNCTION meshlod_uint meshlod_page_meshlet_address(meshlod_uint page, meshlod_uint index) {
    return page + MESHLOD_PAGE_HEADER_WORDS + index * MESHLOD_PAGE_MESHLET_WORDS;
}

// For float pages only; meshlod_accessors.h reads both kinds. `address` is that of `record`, and `index` counts within
// the meshlet.
MESHLOD_FUNCTION meshlod_uint meshlod_page_triangle_address(meshlod_uint address, meshlod_page_meshlet record,
                                                            meshlod_uint index) {
    return address + record.meshlet.first_triangle + index;
}

MESHLOD_FUNCTION meshlod_uint meshlod_page_vertex_address(meshlod_uint address, meshlod_page_meshlet record,
                                                          meshlod_uint index) {
    return address + record.meshlet.first_vertex + index * record.vertex_words;
}

// How much a needed group is needed: its error on screen over the threshold. It is above 0 and finite, so an integer
// maximum of its bits is the maximum of the floats.
MESHLOD_FUNCTION float meshlod_group_priority(meshlod_group group, meshlod_detail detail) {
    float ratio = meshlod_projected_error(group.bounds, group.error, detail) / meshlod_max_(detail.threshold, 1e-6f);
    return ratio < 1e30f ? meshlod_max_(ratio, 1e-30f) : 1e30f;
}

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Discrete levels
// ---------------------------------------------------------------------------------------------------------------------

// Whole meshes over one vertex buffer. Level 0 has the source's triangles; each later one has fewer.
typedef struct meshlod_chain {
    meshlod_chain_level* levels;
    uint32_t* indices; // level by level, then by material, each range ordered for the vertex cache
    // For each level, its materials by rising id. `first` and `count` are in triangles, from the start of `indices`.
    meshlod_material_range* materials;

    uint32_t level_count;
    uint32_t triangle_count; // of all levels
    uint32_t material_count; // of all levels

    meshlod_sphere bounds; // holds every level

    meshlod_vertices vertices;

    meshlod_storage* storage;

    const void* user_data; // of a loaded chain: a copy of what it was saved with
    size_t user_size;

    uint64_t reserved[8 - MESHLOD_POINTER_WORDS_];
} meshlod_chain;

// One level to make: it stops at whichever limit comes first. At least one must be set; 0 is no limit.
typedef struct meshlod_chain_target {
    float ratio;             // the share of the source's triangles to keep, below 1
    uint32_t triangle_count; // the most to keep, unless locks, materials or `error` stop it sooner
    float error;             // in mesh units; the level's `error` is never more
    uint32_t reserved[5];
} meshlod_chain_target;

typedef struct meshlod_chain_options {
    // The levels after the source, from finer to coarser; fewer than MESHLOD_MAX_LEVELS. One that comes out with no
    // fewer triangles than the one before is left out. With none, the three options below pick the levels.
    const meshlod_chain_target* targets;
    uint32_t target_count;

    float reduction;        // the share of triangles that each level keeps of the one before, up to 0.95; 0 is 0.5
    uint32_t max_levels;    // the source included; 0 is MESHLOD_MAX_LEVELS
    uint32_t min_triangles; // aim no level lower than this; 0 is 64

    // The camera that each level's `distance` is for. Selection uses the view's own.
    float threshold; // in pixels; 0 is 1
    float degrees;   // 0 is 60
    uint32_t height; // pixels over those degrees; 0 is 1080

    // These steer the simplifier as in meshlod_build_options. Each level's distance is measured whatever they say.
    uint32_t preset;
    meshlod_simplify_options simplify;
    meshlod_normal_options normals;

    uint32_t reserved[14];
} meshlod_chain_options;

// Builds a chain of a mesh. The result owns copies of all it needs; free it with meshlod_release_chain. Its bytes
// depend on the mesh and the options alone. A mesh with no triangle gives no level. Fails as meshlod_build does.
MESHLOD_API meshlod_result meshlod_build_chain(meshlod_chain* chain, const meshlod_mesh* mesh,
                                               const meshlod_chain_options* options, const meshlod_host* host,
                                               meshlod_message* message);

// Frees a chain and empties it. An empty one is fine.
MESHLOD_API void meshlod_release_chain(meshlod_chain* chain);

// Picks the coarsest level whose error projects within the view's threshold; biases and a forced level count as they do
// for meshlets. It reads only `levels`, `level_count` and `bounds`, so an engine can fill those from its own files.
//
// `previous` is the instance's level of the frame before, or MESHLOD_NONE. With a `hysteresis` above 0, and
// below 1, a coarser level than that is taken only once its error is under the threshold by that share. A NULL instance
// is the mesh where it stands. Fails with MESHLOD_ERROR_ARGUMENT, and sets the level to 0, for a chain with no level,
// an empty view or a hysteresis out of range.
MESHLOD_API meshlod_result meshlod_select_level(uint32_t* level, const meshlod_chain* chain, const meshlod_view* view,
                                                const meshlod_instance* instance, uint32_t previous, float hysteresis,
                                                meshlod_message* message);

// For `count + 1` models of the caller's own, with `count` rising `distances` between them: the one or two to draw at
// `eye_distance`, and their weights. Each fade runs from its distance less `fade` to its distance plus `fade`; with no
// fade, the coarser model starts at the distance. Fails with MESHLOD_ERROR_ARGUMENT, naming the distances, if they do
// not rise or their fades overlap. To draw a fade, see meshlod_is_coarser_pixel.
MESHLOD_API meshlod_result meshlod_select_explicit(meshlod_blend* blend, const float* distances, size_t count,
                                                   float fade, float eye_distance, meshlod_message* message);

// ---------------------------------------------------------------------------------------------------------------------
// Files
// ---------------------------------------------------------------------------------------------------------------------

// A file is a small header, with the groups, the tree and the coarsest meshlets, and then pages of finer meshlets.
// Load it whole with meshlod_load, or open the header and stream the pages. The library does no I/O: it reads from and
// writes to memory, which needs no alignment. Every byte is under a checksum, and every index is checked before use.
//
// A call that reads fails with MESHLOD_ERROR_FILE for bytes that are damaged, cut short or not a meshlod file, with
// MESHLOD_ERROR_VERSION for a file that needs a later release, and with MESHLOD_ERROR_UNSUPPORTED for compressed float
// pages under MESHLOD_NO_COMPRESSION. What it allocates is in proportion to the bytes that it is given.

#define MESHLOD_PREFIX_SIZE 48u // the first bytes of a file, which say how long its header is
#define MESHLOD_DEFAULT_PAGE_SIZE 65536u
#define MESHLOD_MAX_PAGE_SIZE 16777216u

typedef enum meshlod_encoding {
    // Gives back every bit of the hierarchy.
    MESHLOD_ENCODING_EXACT = 0,
    // Snaps positions to one grid, so that no crack opens, quantizes attributes, and reorders the triangles and the
    // vertices within each meshlet. Spheres and cones cover what the positions moved, and errors also how far
    // textures slid. The errors of level 0 are those two distances alone. Pages decode to floats.
    MESHLOD_ENCODING_COMPRESSED = 1,
    // Quantizes and reorders likewise, and keeps the integers, in as many bits as each meshlet needs. Such a page is
    // drawn as it is stored, through the accessors, and takes a quarter to a half of the GPU memory of floats.
    MESHLOD_ENCODING_PACKED = 2,
    // The smallest file. Its pages decode to those of the packed encoding, bit for bit, without meshoptimizer.
    MESHLOD_ENCODING_PACKED_COMPRESSED = 3
} meshlod_encoding;

typedef struct meshlod_save_options {
    uint32_t encoding; // a meshlod_encoding

    // The most bytes that a page decodes to: a multiple of 64 that holds the largest meshlet. 0 is the default size.
    uint32_t page_size;

    // For data of your own that is too large for `keep_keys`, such as morph targets. Each vertex of a page gets the
    // index of its source vertex, and the file keeps the numbering of the hierarchy's vertices, as an exact one always
    // does.
    uint32_t keep_sources;

    // The next two are for all encodings but the exact one.

    // The grid's spacing in mesh units, rounded down to a power of two. The grid passes through the origin, so give
    // neighbouring tiles the same step to keep them shut. 0 is 1/32768 of the mesh's extent or 1/32 of a typical edge,
    // whichever is less; for packed pages it is finer still where the mesh has thin parts, or no normals. A compressed
    // mesh can span 2^24 steps, and a packed one reach 2^29 from the origin.
    float position_step;

    // For each attribute, in the mesh's order, from 4 to 24; 0 is the default. Normals (9 by default; 8 if packed) and
    // tangents (7) get this many bits, or at most 16, for each of two octahedral coordinates. UVs (13; if packed, up to
    // 16 where a texture is stretched over much of the mesh) and colours (8) are rounded to multiples of 2^-bits, as
    // far as 2^30 of those from zero. Others (16) get this many bits over their span.
    uint8_t attribute_bits[MESHLOD_MAX_ATTRIBUTES];

    // Bytes of your own, such as the names of materials. They go into the header, and meshlod_open gives them back.
    const void* user_data;
    size_t user_size;

    uint32_t reserved[8 - 2 * MESHLOD_POINTER_WORDS_];
} meshlod_save_options;

// The bytes of a file.
typedef struct meshlod_bytes {
    uint8_t* data;
    size_t size;
    meshlod_storage* storage;
    uint64_t reserved[2];
} meshlod_bytes;

// Encodes a hierarchy; free the bytes with meshlod_release_bytes. They depend on it and the options alone, unless the
// program has called meshopt_encodeIndexVersion. Fails with MESHLOD_ERROR_INVALID if an index or a range of the
// hierarchy is wrong, and with MESHLOD_ERROR_LIMIT if `position_step` is too small for it. Part of the builder.
MESHLOD_API meshlod_result meshlod_save(meshlod_bytes* bytes, const meshlod_hierarchy* hierarchy,
                                        const meshlod_save_options* options, const meshlod_host* host,
                                        meshlod_message* message);

// Frees the bytes and empties the struct. An empty one is fine. Part of the builder.
MESHLOD_API void meshlod_release_bytes(meshlod_bytes* bytes);

// Decodes a whole file, of exactly `size` bytes. The result keeps no pointer into `data`; free it with
// meshlod_release_hierarchy. From a compressed file that was saved without `keep_sources`, the vertices are those in
// use, equal ones welded, in a new order, and all count as source vertices. The file's `user_data` is not part
// of a hierarchy: meshlod_open gives it, from the header alone.
MESHLOD_API meshlod_result meshlod_load(meshlod_hierarchy* hierarchy, const void* data, size_t size,
                                        const meshlod_host* host, meshlod_message* message);

// The same two for a chain, whose file gives back every bit, and whose `user_data` comes back in the chain. Of the
// options, only `user_data` applies, and the encoding must be the exact one. Free a loaded chain with
// meshlod_release_chain. Saving is part of the builder.
MESHLOD_API meshlod_result meshlod_save_chain(meshlod_bytes* bytes, const meshlod_chain* chain,
                                              const meshlod_save_options* options, const meshlod_host* host,
                                              meshlod_message* message);
MESHLOD_API meshlod_result meshlod_load_chain(meshlod_chain* chain, const void* data, size_t size,
                                              const meshlod_host* host, meshlod_message* message);

// Consecutive meshlets that decode alone. Page 0 has the coarsest, and each next page those before them.
typedef struct meshlod_page {
    uint64_t offset;       // from the start of the .mlod file, also where that lies inside a cooked scene
    uint64_t checksum;     // of the stored bytes, so a page of another file or version of it is refused
    uint32_t stored_size;  // bytes in the file
    uint32_t decoded_size; // bytes, a multiple of 64
    uint32_t first_meshlet, meshlet_count;
    uint32_t triangle_count, vertex_count;
    uint32_t reserved[2];
} meshlod_page;

// Where the bytes of a file go. The first six add up to `total`.
typedef struct meshlod_file_sizes {
    uint64_t groups;   // with the tree, and the links from finer to coarser groups
    uint64_t meshlets; // their bounds, cones and counts
    uint64_t triangles;
    uint64_t vertices;  // positions and attributes
    uint64_t numbering; // vertex indices, source indices and unused vertices
    uint64_t other;     // the table of pages, levels, materials and padding
    uint64_t total;
    uint64_t header; // the part of `total` that meshlod_open reads
    // All pages once decoded, those of the header included. For packed pages, all that the mesh takes in a meshlod_pool
    // when it is fully resident: its groups, tree and table too, and the unused ends of slots.
    uint64_t decoded;
    uint64_t pinned; // what the mesh takes of a meshlod_pool's `pinned_size`, whatever is resident
    uint64_t reserved[6];
} meshlod_file_sizes;

typedef struct meshlod_file_index meshlod_file_index;

// An open header. It is never written, so any threads may share it.
typedef struct meshlod_file {
    // The hierarchy without what the pages hold: all counts, `groups`, `nodes`, `levels`, `materials`, `bounds` and
    // `vertices.slots` are set, and the other arrays are NULL. It belongs to the file, and no cut can be taken of it.
    meshlod_hierarchy outline;

    const meshlod_page* pages;
    uint32_t page_count;
    uint32_t header_page_count; // the first pages, which hold the root and lie inside the header
    uint32_t page_size;         // no page decodes to more
    uint32_t vertex_words;      // of a vertex in a decoded page; 0 if pages are packed

    // The header's pages, decoded and end to end. Copy them into the pool.
    const void* header_pages;
    size_t header_pages_size;

    uint32_t version;     // of the format
    uint32_t encoding;    // a meshlod_encoding
    uint32_t has_sources; // it was saved with `keep_sources`
    float position_step;  // 0 in the exact encoding
    meshlod_file_sizes sizes;

    const meshlod_file_index* index; // private
    meshlod_storage* storage;

    const void* user_data; // a copy of what it was saved with
    size_t user_size;

    uint64_t reserved[8 - MESHLOD_POINTER_WORDS_];
} meshlod_file;

// From the first MESHLOD_PREFIX_SIZE bytes of a file, or more: how many of its first bytes meshlod_open needs.
MESHLOD_API meshlod_result meshlod_get_header_size(size_t* header_size, const void* data, size_t size,
                                                   meshlod_message* message);

// Reads a file's header, and ignores any bytes after it. The result keeps no pointer into `data`; free it with
// meshlod_release_file.
MESHLOD_API meshlod_result meshlod_open(meshlod_file* file, const void* data, size_t size, const meshlod_host* host,
                                        meshlod_message* message);

// Frees an open header and empties it. An empty one is fine.
MESHLOD_API void meshlod_release_file(meshlod_file* file);

// Checks the `stored_size` bytes of a page, and decodes them into `decoded_size` bytes laid out as meshlod_page.h says.
// It runs on any thread, allocates nothing and takes under 48 KB of stack, or 64 KB if the page is packed and
// compressed. `decoded` must be aligned to 4 bytes, and is read as well as written, so decode into ordinary memory and
// copy to upload memory. After a failure it holds nothing of use. MESHLOD_ERROR_CAPACITY if `capacity` bytes are too
// few.
//
// Exact and packed pages are stored as they are drawn. For those, `decoded` may be `data`, which is then only checked.
MESHLOD_API meshlod_result meshlod_decode_page(void* decoded, size_t capacity, const meshlod_file* file, uint32_t page,
                                               const void* data, size_t size, meshlod_message* message);

// ---- shaders/meshlod_pixels.h ----

// The constants of the passes that sort pixels by material, and the layout of their buffer. This file is both C and
// HLSL.
#ifndef MESHLOD_PIXELS_H
#define MESHLOD_PIXELS_H

#define MESHLOD_SHADING_THREADS 64u // in a group of the engine's shader for a bin
#define MESHLOD_PIXEL_TILE_ 16u     // a group that counts or lists pixels takes a square of this side

// The constants of a pass of meshlod_bin_pixels_main, or of shading one bin. meshlod_make_pixel_passes fills them.
MESHLOD_STRUCT(meshlod_pixel_pass) {
    meshlod_uint groups_x, groups_y;
    meshlod_uint step; // private
    meshlod_uint bin;  // the engine sets this for each bin that it shades

    meshlod_uint bin_count;
    meshlod_uint width, height;
    meshlod_uint reserved;
};

#define MESHLOD_PIXELS_CLEAR_ 0u
#define MESHLOD_PIXELS_COUNT_ 1u
#define MESHLOD_PIXELS_PLACE_ 2u
#define MESHLOD_PIXELS_LIST_ 3u

// The buffer starts with one of these for each bin.
MESHLOD_STRUCT(meshlod_pixel_bin) {
    meshlod_uint groups_x, groups_y, groups_z; // D3D12_DISPATCH_ARGUMENTS
    meshlod_uint first;                        // in the list of pixels

    meshlod_uint pixel_count;
    meshlod_uint reserved0, reserved1, reserved2;
};

#define MESHLOD_PIXEL_BIN_WORDS_ 8u
#define MESHLOD_PIXEL_BIN_FIRST_ 3u
#define MESHLOD_PIXEL_BIN_COUNT_ 4u
#define MESHLOD_PIXEL_BIN_END_ 5u // of the pixels listed so far

// After the bins come a counter of the pixels that have a place, and then the list: x in a word's low half, y above.
MESHLOD_FUNCTION meshlod_uint meshlod_pixel_address_(meshlod_uint bin_count, meshlod_uint index) {
    return (bin_count + 1u) * MESHLOD_PIXEL_BIN_WORDS_ + index;
}

#endif

// ---- shaders/meshlod_scene.h ----

// The constants of draws and passes, and the layout of a scene's work buffer. This file is both C and HLSL.
#ifndef MESHLOD_SCENE_H
#define MESHLOD_SCENE_H

#define MESHLOD_THREADS_ 64u // in a group of the amplification shader, and of each pass that selects

// The constants of one DispatchMesh(groups_x, groups_y, 1) of the amplification shader. meshlod_get_draw fills them.
MESHLOD_STRUCT(meshlod_draw) {
    meshlod_uint groups_x, groups_y;
    meshlod_uint first, count; // a range of material_meshlets

    meshlod_uint first_instance;
    meshlod_uint material, group_count; // from meshlod_get_page_draw, where the range is of the meshlets themselves
    meshlod_uint reserved2;
};

#define MESHLOD_SCENE_OCCLUSION 1u   // two phases, with the depth pyramid built between them
#define MESHLOD_SCENE_PERSISTENT 2u  // persistent threads walk the trees
#define MESHLOD_SCENE_OWN_PYRAMID 4u // the engine builds the pyramid, and answers for meshlod_farthest_depth
#define MESHLOD_SCENE_RASTER 8u      // meshlets that are small on screen go to the compute rasterizer
#define MESHLOD_SCENE_HAS_HISTORY_ 256u
#define MESHLOD_SCENE_SPLIT_SHIFT_ 16u // the flags' upper half is the option `software_pixels`

#define MESHLOD_MAX_SOFTWARE_PIXELS 1024u // across a meshlet that the compute rasterizer takes
#define MESHLOD_MAX_RASTER_SIDE 8192u     // of its viewport

// The constants of a frame's passes, for one view. meshlod_make_scene fills them.
MESHLOD_STRUCT(meshlod_scene) {
    meshlod_float4 previous_clip[4]; // the culling camera's, when the pyramid was last built

    meshlod_uint instance_count;
    meshlod_uint bin_count;
    meshlod_uint tree_height;
    meshlod_uint flags; // MESHLOD_SCENE_

    meshlod_uint max_nodes, max_meshlets, max_visible;
    meshlod_uint max_meshlet_triangles;

    meshlod_uint thread_groups;
    meshlod_uint max_wait;
    meshlod_uint width, height;

    meshlod_uint work_size, pyramid_size;       // in bytes: what the two buffers need
    meshlod_uint work_address, pyramid_address; // the words at which this view's parts of them start
};

// What a pass runs. The first seven are compute shaders.
#define MESHLOD_PASS_RESET 0u      // meshlod_reset_main
#define MESHLOD_PASS_WALK 1u       // meshlod_walk_main
#define MESHLOD_PASS_PERSISTENT 2u // meshlod_persistent_main
#define MESHLOD_PASS_TEST 3u       // meshlod_test_main
#define MESHLOD_PASS_BIN 4u        // meshlod_bin_main
#define MESHLOD_PASS_SORT 5u       // meshlod_sort_main
#define MESHLOD_PASS_PYRAMID 6u    // meshlod_pyramid_main, or the engine's own
#define MESHLOD_PASS_DRAW 7u       // meshlod_list_mesh_main, _list_vertex_main or _raster_mesh_main, for each bin
#define MESHLOD_PASS_RASTER 8u     // meshlod_raster_main, a compute shader, once for each bin

// The constants of one pass. meshlod_get_passes fills them.
MESHLOD_STRUCT(meshlod_pass) {
    meshlod_uint kind;               // MESHLOD_PASS_
    meshlod_uint groups_x, groups_y; // of a compute pass
    meshlod_uint phase;              // 0, or 1 for what the pyramid of the frame before hid and this frame's does not

    meshlod_uint step; // among the passes of its kind in its phase

    // These three are for MESHLOD_PASS_DRAW and MESHLOD_PASS_RASTER.
    meshlod_uint bin;       // the engine sets this for each draw or dispatch
    meshlod_uint arguments; // the byte of the work buffer at which the pass's array of meshlod_bin starts
    meshlod_uint view;      // which of the joined scenes it draws
};

// One bin's part of the visible list, as the arguments of an indirect draw or dispatch.
MESHLOD_STRUCT(meshlod_bin) {
    meshlod_uint groups_x, groups_y, groups_z; // D3D12_DISPATCH_MESH_ARGUMENTS, or D3D12_DISPATCH_ARGUMENTS
    meshlod_uint first;                        // in the visible list

    meshlod_uint vertex_count, meshlet_count, first_vertex, first_instance; // D3D12_DRAW_ARGUMENTS
};

// Which option of the scene was too small. Meshlets are then missing from the frame, and nothing else is harmed.
#define MESHLOD_OVERFLOW_NODES 1u
#define MESHLOD_OVERFLOW_MESHLETS 2u
#define MESHLOD_OVERFLOW_VISIBLE 4u
#define MESHLOD_OVERFLOW_TREE_HEIGHT 8u
#define MESHLOD_OVERFLOW_BINS 16u

// The first bytes of a view's part of the work buffer, once a frame's passes have run.
MESHLOD_STRUCT(meshlod_scene_report) {
    meshlod_uint overflow; // MESHLOD_OVERFLOW_
    // What max_nodes, max_meshlets and max_visible had to be. One that overflows hides some need from itself and the
    // ones after it.
    meshlod_uint nodes_needed, meshlets_needed, visible_needed;

    meshlod_uint nodes_visited;   // the root of each instance, and the nodes that the walk went on to
    meshlod_uint meshlets_tested; // by the cut rule and the culling tests, which no meshlet has twice in a frame
    meshlod_uint meshlets_drawn;  // the length of the visible list
    meshlod_uint triangles_drawn;

    meshlod_uint meshlets_retested; // those that seemed hidden in phase 0, and had the occlusion test again
    meshlod_uint late_meshlets;     // those drawn in phase 1
    meshlod_uint late_nodes;        // queued nodes that persistent threads gave up on, and one group then walked
    meshlod_uint software_meshlets; // of those drawn, the compute rasterizer's

    meshlod_uint reserved1, reserved2, reserved3, reserved4;
};

    // ---------------------------------------------------------------------------------------------------------------------
    // The work buffer. An address is the index of a 32-bit word. Only the report, the bins and the visible list are
    // part of the API: find them at the scene's `work_address`, at a draw's `arguments` and at meshlod_visible_address.
    // Each view has, in order:
    //
    //     the report
    //     counters, a cache line each      for each phase
    //     bins                             for each phase: those for hardware, then any for the compute rasterizer
    //     the visible list                 instance and meshlet, by phase and bin
    //     the same before sorting          instance, meshlet, bin and place in the bin
    //     a node queue, a meshlet queue    for each phase: instance and index
    // ---------------------------------------------------------------------------------------------------------------------

#define MESHLOD_WALK_STEPS_ 3u // down a tree, that one pass takes
#define MESHLOD_MAX_WALK_PASSES_ ((MESHLOD_MAX_TREE_HEIGHT + MESHLOD_WALK_STEPS_ - 1u) / MESHLOD_WALK_STEPS_)

// Counters 0 to MESHLOD_MAX_WALK_PASSES_ are the nodes queued for each pass of the walk.
#define MESHLOD_QUEUED_ (MESHLOD_MAX_WALK_PASSES_ + 1u)   // meshlets to test
#define MESHLOD_SELECTED_ (MESHLOD_MAX_WALK_PASSES_ + 2u) // meshlets to draw
#define MESHLOD_PLACED_ (MESHLOD_MAX_WALK_PASSES_ + 3u)   // of those, how many are in bins that have their place
#define MESHLOD_CLAIMED_ (MESHLOD_MAX_WALK_PASSES_ + 4u)  // slots of the node queue that persistent threads wait on
#define MESHLOD_WALKED_ (MESHLOD_MAX_WALK_PASSES_ + 5u)   // nodes that they have finished
#define MESHLOD_COUNTERS_ (MESHLOD_MAX_WALK_PASSES_ + 6u)
#define MESHLOD_LINE_WORDS_ 32u

#define MESHLOD_BIN_WORDS_ 8u
#define MESHLOD_BIN_FIRST_ 3u   // the word of a meshlod_bin that is `first`
#define MESHLOD_BIN_COUNT_ 5u   // and `meshlet_count`
#define MESHLOD_FEW_BINS_ 1024u // up to this many, the pass that sorts places the bins too

MESHLOD_FUNCTION meshlod_uint meshlod_walk_passes_(meshlod_scene scene) {
    return (scene.tree_height + MESHLOD_WALK_STEPS_ - 1u) / MESHLOD_WALK_STEPS_;
}

// 0 if the compute rasterizer takes nothing.
MESHLOD_FUNCTION meshlod_uint meshlod_software_pixels_(meshlod_scene scene) {
    return scene.flags >> MESHLOD_SCENE_SPLIT_SHIFT_;
}

// Of one phase. The compute rasterizer's bin for the engine's bin `b` is `bin_count + b`.
MESHLOD_FUNCTION meshlod_uint meshlod_total_bins_(meshlod_scene scene) {
    return meshlod_software_pixels_(scene) != 0u ? 2u * scene.bin_count : scene.bin_count;
}

MESHLOD_FUNCTION meshlod_uint meshlod_counter_address_(meshlod_scene scene, meshlod_uint phase, meshlod_uint counter) {
    return scene.work_address + (1u + phase * MESHLOD_COUNTERS_ + counter) * MESHLOD_LINE_WORDS_;
}

MESHLOD_FUNCTION meshlod_uint meshlod_bin_address_(meshlod_scene scene, meshlod_uint phase, meshlod_uint bin) {
    return meshlod_counter_address_(scene, 2u, 0u) + (phase * meshlod_total_bins_(scene) + bin) * MESHLOD_BIN_WORDS_;
}

// An entry of the visible list is two words: the instance, and the meshlet's index or, when streaming, the address of
// its meshlod_page_meshlet.
MESHLOD_FUNCTION meshlod_uint meshlod_visible_address(meshlod_scene scene, meshlod_uint index) {
    return meshlod_bin_address_(scene, 2u, 0u) + index * 2u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_unsorted_address_(meshlod_scene scene, meshlod_uint index) {
    return meshlod_visible_address(scene, scene.max_visible) + index * 4u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_node_queue_address_(meshlod_scene scene, meshlod_uint phase) {
    return meshlod_unsorted_address_(scene, scene.max_visible) + phase * (scene.max_nodes + scene.max_meshlets) * 2u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_meshlet_queue_address_(meshlod_scene scene, meshlod_uint phase) {
    return meshlod_node_queue_address_(scene, phase) + scene.max_nodes * 2u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_phase_count_(meshlod_scene scene) {
    return (scene.flags & MESHLOD_SCENE_OCCLUSION) != 0u ? 2u : 1u;
}

// ---------------------------------------------------------------------------------------------------------------------
// The depth pyramid: one level after another, row by row. A texel of level 0 covers 2 by 2 pixels.
// ---------------------------------------------------------------------------------------------------------------------

#define MESHLOD_PYRAMID_LEVELS_ 7u // so a texel of the last covers 128 by 128 pixels, and one group builds it
#define MESHLOD_PYRAMID_SPAN_ 4u   // a test reads this many texels each way, or more of the last level

MESHLOD_FUNCTION meshlod_uint meshlod_pyramid_extent_(meshlod_uint pixels, meshlod_uint level) {
    return ((pixels - 1u) >> (level + 1u)) + 1u;
}

MESHLOD_FUNCTION meshlod_uint meshlod_pyramid_address_(meshlod_scene scene, meshlod_uint level) {
    meshlod_uint address = scene.pyramid_address;
    for (meshlod_uint i = 0u; i < level; ++i)
        address += meshlod_pyramid_extent_(scene.width, i) * meshlod_pyramid_extent_(scene.height, i);
    return address;
}

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Drawing on the GPU
// ---------------------------------------------------------------------------------------------------------------------

// These functions only fill constants and sizes for the shaders: they allocate nothing and call no graphics API.

// The simple path. To draw one material of a run of instances of one mesh, call this with `index` 0, 1 and so on until
// it returns 0, and each time give `draw` to the amplification shader and DispatchMesh(groups_x, groups_y, 1). There is
// a second draw only where one would pass D3D12's limits.
MESHLOD_API int meshlod_get_draw(meshlod_draw* draw, uint32_t index, const meshlod_material_range* material,
                                 uint32_t first_instance, uint32_t instance_count);

// The same for a mesh in pages, from its file's outline. Each draw looks at all the mesh's meshlets, and keeps those of
// `material`, or of every material for MESHLOD_NONE.
MESHLOD_API int meshlod_get_page_draw(meshlod_draw* draw, uint32_t index, const meshlod_hierarchy* outline,
                                      uint32_t material, uint32_t first_instance, uint32_t instance_count);

#define MESHLOD_MAX_INSTANCES 134217728u
#define MESHLOD_MAX_BINS 65536u
#define MESHLOD_MAX_QUEUE 33554432u  // of `max_nodes` and `max_meshlets`
#define MESHLOD_MAX_VISIBLE 4194240u // what one DispatchMesh can draw
#define MESHLOD_MAX_PASSES 64u
#define MESHLOD_MAX_VIEWS 256u // that meshlod_join_scenes takes
#define MESHLOD_MAX_JOINED_PASSES(view_count) (MESHLOD_MAX_PASSES + 4u * (view_count))

#define MESHLOD_HARDWARE_ONLY 0xffffffffu // for `software_pixels`

typedef struct meshlod_scene_options {
    uint32_t flags;     // MESHLOD_SCENE_ flags
    uint32_t bin_count; // a bin is whatever the engine draws with one pipeline state; 0 is 1

    // The most among the scene's meshes, of nodes[0].height and of max_meshlet_triangles. 0 is the most there can be,
    // which costs empty passes and, on the vertex-shader path, empty triangles.
    uint32_t tree_height;
    uint32_t max_meshlet_triangles;

    // Room for the nodes and the meshlets that one phase queues, and for the meshlets that a frame draws. 0 is 2^19,
    // 2^20 and 2^19. Each frame's meshlod_scene_report says what it needed, and whether that was more.
    uint32_t max_nodes, max_meshlets, max_visible;

    uint32_t thread_groups; // of 64 threads, which share each pass's work; up to 65,535, and 0 is 2,048
    uint32_t max_wait;      // how often in a row persistent threads find no node before they give up; 0 is 4,096

    // Under MESHLOD_SCENE_RASTER, the compute (or software) rasterizer takes the meshlets that are less than this many
    // pixels across, and need no clipping. Up to MESHLOD_MAX_SOFTWARE_PIXELS, and 0 is 256. MESHLOD_HARDWARE_ONLY
    // leaves all to the mesh shader.
    uint32_t software_pixels;

    uint32_t reserved[6];
} meshlod_scene_options;

// Fills a frame's constants for the passes that select whole scenes. `work_size` follows from the options alone, and
// `pyramid_size` from them and the viewport. For occlusion, `previous_view` is the view under which the pyramid was
// last built. It is only a guess at what is hidden, and may be NULL. Keeps no pointer. Fails with
// MESHLOD_ERROR_ARGUMENT for an option out of range or occlusion under a view with no viewport, and with
// MESHLOD_ERROR_LIMIT past one of the limits above.
MESHLOD_API meshlod_result meshlod_make_scene(meshlod_scene* scene, uint32_t instance_count, const meshlod_view* view,
                                              const meshlod_view* previous_view, const meshlod_scene_options* options,
                                              meshlod_message* message);

// Lists a frame's passes, into room for MESHLOD_MAX_PASSES, and returns their count. Run them in order, each with
// itself as its constants and a barrier after it. Under MESHLOD_SCENE_OWN_PYRAMID, one MESHLOD_PASS_PYRAMID with no
// groups marks the place for the engine's.
MESHLOD_API uint32_t meshlod_get_passes(meshlod_pass* passes, const meshlod_scene* scene);

// Lets several views share one set of passes: cascades, cube faces or two eyes. Make a scene for each view, with its
// own options and history. This gives each its own part of one work buffer and one pyramid buffer: it sets their
// `work_address` and `pyramid_address`, and makes every `work_size` and `pyramid_size` that of the whole buffer.
// Changes nothing if it fails: with MESHLOD_ERROR_ARGUMENT if the scenes differ in MESHLOD_SCENE_PERSISTENT or
// MESHLOD_SCENE_OWN_PYRAMID, and with MESHLOD_ERROR_LIMIT past MESHLOD_MAX_VIEWS or a buffer of 4 GiB.
MESHLOD_API meshlod_result meshlod_join_scenes(meshlod_scene* scenes, uint32_t view_count, meshlod_message* message);

// meshlod_get_passes for joined scenes, into room for MESHLOD_MAX_JOINED_PASSES(view_count). Each pass that selects
// serves all views, with a row of groups for each. MESHLOD_PASS_RASTER and MESHLOD_PASS_DRAW come once for each `view`,
// and those that follow one another need no barrier between them. Any run of the joined scenes can also be listed and
// run by itself: `view` and meshlod_view_index then count from its first. Returns 0 if the scenes were not joined.
MESHLOD_API uint32_t meshlod_get_joined_passes(meshlod_pass* passes, const meshlod_scene* scenes, uint32_t view_count);

#define MESHLOD_MAX_PIXEL_BINS 1048576u
#define MESHLOD_MAX_PIXEL_PASSES 8u

typedef struct meshlod_pixel_options {
    uint32_t bin_count; // a bin is whatever the engine shades with one compute shader; 0 is 1
    uint32_t reserved[7];
} meshlod_pixel_options;

typedef struct meshlod_pixel_passes {
    // Run meshlod_bin_pixels_main for each, with itself as its constants and a barrier after it.
    meshlod_pixel_pass passes[MESHLOD_MAX_PIXEL_PASSES];
    uint32_t pass_count;
    uint32_t buffer_size; // in bytes
    // Then, for each bin, set `bin` in these constants and dispatch its shader indirectly. The arguments are at byte
    // `bin * sizeof(meshlod_pixel_bin)` of the buffer.
    meshlod_pixel_pass shading;
    uint32_t reserved[6];
} meshlod_pixel_passes;

// Lists the passes that sort the pixels of a visibility buffer by material, for the viewport of the camera that draws.
// Fails with MESHLOD_ERROR_ARGUMENT if the view has none, and with MESHLOD_ERROR_LIMIT past MESHLOD_MAX_PIXEL_BINS or
// MESHLOD_MAX_RASTER_SIDE.
MESHLOD_API meshlod_result meshlod_make_pixel_passes(meshlod_pixel_passes* passes, const meshlod_view* view,
                                                     const meshlod_pixel_options* options, meshlod_message* message);

// ---- shaders/meshlod_pool.h ----

// The layout of a meshlod_pool's two buffers. This file is both C and HLSL.
//
// The pool is 32-bit words: a meshlod_pool_mesh for each mesh number, and then whatever those point to.
//
// The request buffer is a hash table, zeroed before each frame, with an entry for each group that selection asks for.
// So what is read back does not grow with the meshes that are loaded.
#ifndef MESHLOD_POOL_H
#define MESHLOD_POOL_H

#define MESHLOD_POOL_MESH_WORDS 16u

#define MESHLOD_REQUEST_WORDS_ 3u // the address of the group's word in its table, or 0; the mesh; the priority
#define MESHLOD_REQUEST_PROBES_ 64u

MESHLOD_STRUCT(meshlod_pool_mesh) {
    meshlod_uint nodes, groups, table; // addresses
    meshlod_uint request_mask_;

    // Handles for meshlod_get_attribute and meshlod_get_key, or 0.
    meshlod_uint normal, tangent, uv, color;
    meshlod_uint second_uv, keys;

    meshlod_uint meshlet_count, group_count;
    meshlod_uint reserved0, reserved1, reserved2, reserved3;
};

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Streaming
// ---------------------------------------------------------------------------------------------------------------------

// A residency manager shares one pool of decoded pages among any number of open files. It only keeps the books: the
// engine owns the pool, reads, decodes and uploads. Each frame:
//
//   1. Selection, on the CPU or the GPU, draws from the resident groups and raises the priority of each group it wants.
//   2. meshlod_update_residency takes the priorities, changes the residency tables and lists the pages to load.
//   3. The engine uploads what changed in the tables and starts those loads. It reports each with meshlod_end_load.
//
// Whatever is resident, the cut has no hole and no overlap. Calls on one manager must not overlap in time.
//
// This is for an engine that lays out its own buffers. A meshlod_pool does that too, and is less work to use.

typedef struct meshlod_residency meshlod_residency;

typedef enum meshlod_residency_flags {
    // Small pages share a slot. The engine then writes only a page's `decoded_size` bytes at a load's address.
    MESHLOD_RESIDENCY_SHARED_SLOTS = 1,
    // The engine never writes a stream's `priorities` itself, but calls meshlod_raise_priority or selects on the CPU.
    // An update then spends no time on streams that nobody asked for.
    MESHLOD_RESIDENCY_RAISED_PRIORITIES = 2,
    // The engine reads pages through the accessors, so it can draw packed ones as well as floats.
    MESHLOD_RESIDENCY_PACKED_PAGES = 4
} meshlod_residency_flags;

typedef struct meshlod_residency_options {
    // The first `budget` bytes of the pool, at most 8 GB and 2^22 pages, are the manager's. With less than a page, as
    // with 0, each mesh is drawn from its header alone.
    uint64_t budget;
    uint32_t page_size; // of a slot in the pool: a multiple of 64, and no less than any file's. 0 is the default size.
    uint32_t flags;     // meshlod_residency_flags
    uint32_t reserved[12];
} meshlod_residency_options;

// One file in a residency manager, which owns this struct. The caller writes only `priorities` and `user`.
typedef struct meshlod_stream {
    const meshlod_file* file;
    void* user;

    // One for each group: meshlod_group_priority, or any other measure of need; 0 if it is not wanted. Selection raises
    // them, and each update takes them and sets them to 0. The coarser groups that a wanted group depends on need not
    // be named.
    float* priorities;

    // The residency table, as meshlod_page.h describes it. Only an update changes it, within the given range of words.
    const uint32_t* table;
    uint32_t table_count;
    uint32_t changed_first, changed_count;

    // As of the last update, and without the header's pages.
    uint32_t wanted_pages;
    uint32_t missing_pages; // wanted and not resident: 0 before any request, above 0 while the budget is too small
    uint32_t resident_pages;

    uint64_t reserved[4];
} meshlod_stream;

// A page to read from the file, decode with meshlod_decode_page and put into the pool.
typedef struct meshlod_page_load {
    meshlod_stream* stream;
    uint32_t page;    // `stream->file->pages[page]` says where it is in the file
    uint32_t address; // where it goes in the pool, in 32-bit words
    float priority;
    uint32_t reserved[3];
} meshlod_page_load;

// Free the manager with meshlod_release_residency. It keeps the host's allocator, and allocates only here and in
// meshlod_add_stream. Fails with MESHLOD_ERROR_LIMIT for too large a budget.
MESHLOD_API meshlod_result meshlod_make_residency(meshlod_residency** residency,
                                                  const meshlod_residency_options* options, const meshlod_host* host,
                                                  meshlod_message* message);

// Frees a manager and its streams. NULL is fine.
MESHLOD_API void meshlod_release_residency(meshlod_residency* residency);

// Starts to stream a file, which must stay open and in place until the stream is removed. The caller copies
// `file->header_pages` into the pool at `header_address`, in 32-bit words and past the budget, and uploads the whole
// table, in which the header's groups are resident already. Fails with MESHLOD_ERROR_CAPACITY if the file's pages are
// larger than the manager's, and with MESHLOD_ERROR_VERSION if they are packed and it lacks
// MESHLOD_RESIDENCY_PACKED_PAGES.
MESHLOD_API meshlod_result meshlod_add_stream(meshlod_stream** stream, meshlod_residency* residency,
                                              const meshlod_file* file, uint32_t header_address,
                                              meshlod_message* message);

// Frees a stream. Its slots are reused once the frames that may read them have ended. Loads of it that are under way
// must still be reported, and their `stream` is no longer valid.
MESHLOD_API void meshlod_remove_stream(meshlod_residency* residency, meshlod_stream* stream);

// Makes resident what has been loaded, and lists up to `capacity` pages to load, most urgent first and never before
// what they depend on. For room it evicts the pages that have gone unwanted for longest, then those wanted least.
//
// The tables as they are after this call are for frame number `frame` and later ones, and all frames numbered below
// `ended_frames` have ended on the GPU. A slot is reused only when no frame that saw its page can still be running.
// Neither number may fall, and `ended_frames` is at most `frame`; with no frames in flight, pass 0 for both.
MESHLOD_API meshlod_result meshlod_update_residency(uint32_t* load_count, meshlod_page_load* loads, size_t capacity,
                                                    meshlod_residency* residency, uint64_t frame, uint64_t ended_frames,
                                                    meshlod_message* message);

// The streams whose tables the last update changed: the first for a `stream` of NULL, then each next, and at last NULL.
MESHLOD_API meshlod_stream* meshlod_next_changed_stream(meshlod_residency* residency, meshlod_stream* stream);

// Reports each listed load once, in any order. `succeeded` means that the frame of the next update will see the page in
// the pool. A page that failed is listed again while it is wanted, after a wait that doubles, up to 64 updates.
MESHLOD_API meshlod_result meshlod_end_load(meshlod_residency* residency, const meshlod_page_load* load, int succeeded,
                                            meshlod_message* message);

// meshlod_select over what is resident: where a needed group is missing, the meshlets made from it stand in. It lists
// the addresses of meshlod_page_meshlet records in `pool`, the caller's copy of the pool, and raises the priorities of
// the groups that it wants. Between two updates, any number of threads may call this and the next two functions at
// once.
MESHLOD_API meshlod_result meshlod_select_resident(meshlod_cut* cut, uint32_t* addresses, size_t capacity,
                                                   meshlod_stream* stream, const uint32_t* pool,
                                                   const meshlod_view* view, const meshlod_instance* instance,
                                                   const meshlod_select_options* options, meshlod_message* message);

// Raises priorities from the header alone, for an engine that keeps no copy of the pool and reads nothing back from the
// GPU, or to load ahead for a view to come. It culls by the groups' spheres, so it asks for more than selection does.
MESHLOD_API meshlod_result meshlod_request_groups(meshlod_stream* stream, const meshlod_view* view,
                                                  const meshlod_instance* instance, meshlod_message* message);

// Raises one group's priority to `priority`, unless it is higher already. A group that the file lacks is ignored.
MESHLOD_API void meshlod_raise_priority(meshlod_stream* stream, uint32_t group, float priority);

// ---------------------------------------------------------------------------------------------------------------------
// A pool of many meshes
// ---------------------------------------------------------------------------------------------------------------------

// A pool lays out any number of open files in one GPU buffer, streams their pages within a budget, and says what to
// upload. Meshes come and go while it runs. shaders/meshlod_pool.hlsli reads the buffer, and fills a second, small one
// with requests. The library calls no graphics API and reads no file. Each frame, the engine:
//
//   1. passes the latest requests that it has read back to meshlod_take_pool_requests;
//   2. calls meshlod_update_pool, copies `uploads` into the buffer and starts the loads;
//   3. zeroes the request buffer, selects and draws.
//
// A load may take any number of frames, and ends with meshlod_end_pool_load. Calls on one pool must not overlap in
// time.

typedef struct meshlod_pool_options {
    // Bytes for streamed pages, up to 8 GB; 0 is 256 MB. With less than a page, such as 1, nothing streams and each
    // mesh is drawn from its header alone.
    uint64_t budget;

    // Bytes for what each mesh keeps resident, its file's `sizes.pinned`. 0 is 32 MB.
    uint64_t pinned_size;

    uint32_t page_size;    // no less than any file's; 0 is the default size
    uint32_t max_meshes;   // at one time, up to 2^22; 0 is 16,384
    uint32_t max_requests; // the groups that one frame may ask for, up to 2^22; 0 is 16,384

    uint32_t reserved[9];
} meshlod_pool_options;

// Bytes to copy into the pool's buffer.
typedef struct meshlod_upload {
    const void* data;
    uint64_t offset; // in bytes, as is the size; both are multiples of 4
    uint64_t size;
    uint64_t reserved;
} meshlod_upload;

// The pool owns this struct, and the caller only reads it.
typedef struct meshlod_pool {
    // In bytes, of the two buffers. Neither changes, and the first may start with any content. It is a little over
    // `budget` plus `pinned_size`, so the defaults pass the 128 MiB that some Vulkan devices can bind.
    uint64_t size, request_size;

    // What the last update changed. Copy it after the frames before, and before the frame that it was for. It is valid
    // until the next call that adds, removes or updates.
    const meshlod_upload* uploads;
    uint32_t upload_count;

    uint32_t mesh_count;
    uint64_t pinned_used, budget_used; // in bytes; the second is what the resident pages take

    // The most among all meshes so far, for meshlod_scene_options.
    uint32_t tree_height, max_meshlet_vertices, max_meshlet_triangles;

    uint32_t wanted_pages, missing_pages, resident_pages; // over all meshes, as in a meshlod_stream

    uint64_t reserved[8];
} meshlod_pool;

// Free the pool with meshlod_release_pool. It keeps the host's allocator, and allocates only here and when a mesh is
// added. Fails with MESHLOD_ERROR_LIMIT if an option is too large, or the buffer would pass 2^32 words.
MESHLOD_API meshlod_result meshlod_make_pool(meshlod_pool** pool, const meshlod_pool_options* options,
                                             const meshlod_host* host, meshlod_message* message);

// NULL is fine.
MESHLOD_API void meshlod_release_pool(meshlod_pool* pool);

// Adds a file, which must stay open and in place until the mesh is removed. `mesh` is the number for its instances,
// from the frame of the next update on; for a file with no triangle it is MESHLOD_NONE, which draws nothing. A new pool
// numbers its meshes from 0. `user` comes back as `stream->user` of each load. Fails with MESHLOD_ERROR_CAPACITY, and
// names the option that is too small.
MESHLOD_API meshlod_result meshlod_add_pool_mesh(uint32_t* mesh, meshlod_pool* pool, const meshlod_file* file,
                                                 void* user, meshlod_message* message);

// No frame from that of the next update on may draw it. Its number and its memory are reused once the frames before
// have ended. Loads of it that are under way must still be reported, and their `stream` is no longer valid. It
// frees the mesh's stream, so a ray planner that holds that must get meshlod_remove_ray_mesh first.
MESHLOD_API void meshlod_remove_pool_mesh(meshlod_pool* pool, uint32_t mesh);

// A mesh's stream, or NULL: for its counts, and for meshlod_select_resident, meshlod_request_groups and
// meshlod_raise_priority. Do not write its `priorities`. The pool owns it, and it stays in place until the mesh is
// removed or the pool released.
MESHLOD_API meshlod_stream* meshlod_get_pool_stream(const meshlod_pool* pool, uint32_t mesh);

// Takes a copy of the request buffer, aligned to 4 bytes, of any earlier frame; NULL if none has come back yet.
// Requests last for one update, so pass the same copy again when there is no newer one. If it holds more than
// `max_requests`, some may have been lost: the rest are taken, and the result is MESHLOD_ERROR_CAPACITY.
MESHLOD_API meshlod_result meshlod_take_pool_requests(meshlod_pool* pool, const void* requests,
                                                      meshlod_message* message);

// meshlod_update_residency for the pool's meshes, which also lists the `uploads`. It takes no time for a mesh that is
// idle. A load's page goes to `address` times 4 bytes, and takes its `decoded_size` and no more.
MESHLOD_API meshlod_result meshlod_update_pool(uint32_t* load_count, meshlod_page_load* loads, size_t capacity,
                                               meshlod_pool* pool, uint64_t frame, uint64_t ended_frames,
                                               meshlod_message* message);

// As meshlod_end_load.
MESHLOD_API meshlod_result meshlod_end_pool_load(meshlod_pool* pool, const meshlod_page_load* load, int succeeded,
                                                 meshlod_message* message);

// ---- shaders/meshlod_geometry.h ----

// What the accessors of meshlod_accessors.h know of a meshlet, and the layout of a packed one. This file is both C and
// HLSL. docs/format.md has the layout in full.
#ifndef MESHLOD_GEOMETRY_H
#define MESHLOD_GEOMETRY_H

// A packed meshlet's record is a meshlod_page_meshlet but for these words. Its data is a descriptor for each attribute,
// and then a string of bits: the triangles, the positions and each attribute.
#define MESHLOD_PACKED_DESCRIPTORS_ 4u   // words from the record to the descriptors
#define MESHLOD_PACKED_BITS_ 6u          // and to the bits
#define MESHLOD_PACKED_TRIANGLES_ 13u    // how triangles are coded, under MESHLOD_PACKED_FLAG_
#define MESHLOD_PACKED_POSITIONS_ 14u    // two words: the positions' descriptor
#define MESHLOD_PACKED_FLAG_ 0x80000000u // no float page has it in that word

// How a vertex finds its entry in a field's table. Up to 8, the vertex stores the entry's index in that many bits.
#define MESHLOD_LOOKUP_RUNS_ 14u   // each entry serves a run of consecutive vertices
#define MESHLOD_LOOKUP_DIRECT_ 15u // each vertex has its own
#define MESHLOD_RUN_BLOCK_ 24u     // vertices to a word of run starts; its top byte is the first one's entry

// An attribute's handle has these fields.
#define MESHLOD_HANDLE_COMPONENTS_ 7u
#define MESHLOD_HANDLE_DIRECTION_ 8u
#define MESHLOD_HANDLE_OFFSET_SHIFT_ 8u      // a byte: its place among a vertex's attribute floats
#define MESHLOD_HANDLE_DESCRIPTOR_SHIFT_ 16u // the word of a packed meshlet's descriptors at which its own starts

#if defined(__HLSL_VERSION) || defined(__SLANG__)
typedef uint3 meshlod_corners;
typedef uint4 meshlod_uint4_;
#else
// clang-format off
MESHLOD_STRUCT(meshlod_corners) { meshlod_uint x, y, z; };
MESHLOD_STRUCT(meshlod_uint4_) { meshlod_uint x, y, z, w; };
// clang-format on
typedef struct meshlod_geometry meshlod_geometry;
#endif

// One meshlet, ready to be read: in a hierarchy's arrays, a float page or a packed page. Only the counts are public.
struct meshlod_geometry {
    meshlod_uint vertex_count, triangle_count;

    meshlod_uint vertices_, triangles_; // where each start; for a packed meshlet, its descriptors and its bits
    meshlod_uint code_;                 // words from one vertex to the next, or MESHLOD_PACKED_TRIANGLES_
    meshlod_uint position_widths_, position_place_;
    meshlod_float3 center_;

#if defined(__HLSL_VERSION) || defined(__SLANG__)
    meshlod_uint mesh_;
#else
    const meshlod_uint* words_;   // the pool, or meshlet_triangles
    const meshlod_uint* indices_; // meshlet_vertices; NULL for a page, and so are the rest
    const float *positions_, *attributes_;
    const meshlod_uint* keys_;
    meshlod_uint attribute_floats_, key_words_;
    meshlod_uint reserved[4];
#endif
};

#endif

// ---- shaders/meshlod_accessors.h ----

// A vertex's position and attributes and a triangle's corners, whether the meshlet is in a hierarchy's arrays, a float
// page or a packed page. This file is both C and HLSL, and the two give the same bits, provided that C does not fuse
// multiply-adds. In HLSL, define MESHLOD_ACCESSORS and include meshlod_fetch.hlsli, which lists the hooks.
//
// A meshlod_geometry comes from meshlod_get_page_geometry or meshlod_get_hierarchy_geometry in C, and from
// `drawn.geometry` or meshlod_get_geometry in HLSL. `index` counts within the meshlet, and is not checked.
#ifndef MESHLOD_ACCESSORS_H
#define MESHLOD_ACCESSORS_H

#if defined(MESHLOD_ACCESSORS) || !(defined(__HLSL_VERSION) || defined(__SLANG__))

// These only bridge the two languages; meshlod_fetch.hlsli has the other half.
#if !(defined(__HLSL_VERSION) || defined(__SLANG__))

MESHLOD_FUNCTION float meshlod_as_float_(meshlod_uint word) {
    float value;
    memcpy(&value, &word, sizeof(value));
    return value;
}

MESHLOD_FUNCTION meshlod_uint meshlod_count_bits_(meshlod_uint word) {
    word -= word >> 1 & 0x55555555u;
    word = (word & 0x33333333u) + (word >> 2 & 0x33333333u);
    return ((word + (word >> 4)) & 0x0f0f0f0fu) * 0x01010101u >> 24;
}

MESHLOD_FUNCTION meshlod_uint meshlod_load_word_(meshlod_geometry geometry, meshlod_uint address) {
    return geometry.words_[address];
}

// Word `word` of a vertex that is not packed: its position, then its attributes.
MESHLOD_FUNCTION float meshlod_load_float_(meshlod_geometry geometry, meshlod_uint index, meshlod_uint word) {
    if (!geometry.indices_)
        return meshlod_as_float_(geometry.words_[geometry.vertices_ + index * geometry.code_ + word]);
    size_t vertex = geometry.indices_[geometry.vertices_ + index];
    return word < 3u ? geometry.positions_[vertex * 3u + word]
                     : geometry.attributes_[vertex * geometry.attribute_floats_ + word - 3u];
}

MESHLOD_FUNCTION meshlod_float3 meshlod_load_position_(meshlod_geometry geometry, meshlod_uint index) {
    meshlod_float3 position = {meshlod_load_float_(geometry, index, 0u), meshlod_load_float_(geometry, index, 1u),
                               meshlod_load_float_(geometry, index, 2u)};
    return position;
}

MESHLOD_FUNCTION meshlod_uint meshlod_load_key_(meshlod_geometry geometry, meshlod_uint index, meshlod_uint first,
                                                meshlod_uint word) {
    if (!geometry.indices_)
        return geometry.words_[geometry.vertices_ + index * geometry.code_ + first + word];
    return geometry.keys_[(size_t)geometry.indices_[geometry.vertices_ + index] * geometry.key_words_ + word];
}
#endif

// ---------------------------------------------------------------------------------------------------------------------
// Packed meshlets. Every branch here goes the same way for all of a meshlet's vertices.
// ---------------------------------------------------------------------------------------------------------------------

MESHLOD_FUNCTION bool meshlod_is_packed_(meshlod_geometry geometry) {
    return (geometry.code_ & MESHLOD_PACKED_FLAG_) != 0u;
}

// `count` is below 32.
MESHLOD_FUNCTION meshlod_uint meshlod_low_bits_(meshlod_uint word, meshlod_uint count) {
    return word & ((1u << count) - 1u);
}

// The 32 bits from bit `first` of the meshlet's string on.
MESHLOD_FUNCTION meshlod_uint meshlod_read_bits_(meshlod_geometry geometry, meshlod_uint first) {
    meshlod_uint address = geometry.triangles_ + (first >> 5), shift = first & 31u;
    return meshlod_load_word_(geometry, address) >> shift | meshlod_load_word_(geometry, address + 1u)
                                                                << 1 << (31u - shift);
}

// Four numbers end to end, whose widths are the fields of five bits in `widths`.
MESHLOD_FUNCTION meshlod_uint4_ meshlod_read_entry_(meshlod_geometry geometry, meshlod_uint table, meshlod_uint entry,
                                                    meshlod_uint widths) {
    meshlod_uint x = widths & 31u, y = widths >> 5 & 31u, z = widths >> 10 & 31u, w = widths >> 15 & 31u;
    meshlod_uint first = table + entry * (x + y + z + w);
    meshlod_uint4_ bits = {meshlod_read_bits_(geometry, first), meshlod_read_bits_(geometry, first + x), 0u, 0u};
    if (z + w != 0u) {
        bits.z = meshlod_read_bits_(geometry, first + x + y);
        if (w != 0u)
            bits.w = meshlod_read_bits_(geometry, first + x + y + z);
    }
    meshlod_uint4_ numbers = {meshlod_low_bits_(bits.x, x), meshlod_low_bits_(bits.y, y), meshlod_low_bits_(bits.z, z),
                              meshlod_low_bits_(bits.w, w)};
    return numbers;
}

// The integers of one vertex in one field: the position, an attribute or a word of keys. Vertices that agree share an
// entry of the field's table. So do those that differ only in the low bits of x and y, which each then stores itself.
MESHLOD_FUNCTION meshlod_uint4_ meshlod_read_field_(meshlod_geometry geometry, meshlod_uint index, meshlod_uint widths,
                                                    meshlod_uint place) {
    meshlod_uint low_x = widths >> 20 & 15u, low_y = widths >> 24 & 15u, lookup = widths >> 28;
    meshlod_uint index_bits = lookup < MESHLOD_LOOKUP_RUNS_ ? lookup : 0u;
    meshlod_uint own_bits = index_bits + low_x + low_y, at = place >> 8, entry = index, own = 0u;
    if (lookup != MESHLOD_LOOKUP_DIRECT_) {
        if (own_bits != 0u)
            own = meshlod_read_bits_(geometry, at + index * own_bits);
        at += geometry.vertex_count * own_bits;
        entry = meshlod_low_bits_(own, index_bits);
        own >>= index_bits;
    }
    if (lookup == MESHLOD_LOOKUP_RUNS_) {
        meshlod_uint block = index / MESHLOD_RUN_BLOCK_, starts = meshlod_read_bits_(geometry, at + block * 32u);
        entry = (starts >> 24) + meshlod_count_bits_(meshlod_low_bits_(starts, index - block * MESHLOD_RUN_BLOCK_));
        at += (geometry.vertex_count + MESHLOD_RUN_BLOCK_ - 1u) / MESHLOD_RUN_BLOCK_ * 32u;
    }
    meshlod_uint4_ numbers = meshlod_read_entry_(geometry, at, entry, widths);
    numbers.x = numbers.x << low_x | meshlod_low_bits_(own, low_x);
    numbers.y = numbers.y << low_y | meshlod_low_bits_(own >> low_x, low_y);
    return numbers;
}

// The step of a field's grid is a power of two, stored as a float's exponent.
MESHLOD_FUNCTION float meshlod_grid_step_(meshlod_uint place) {
    return meshlod_as_float_((place & 0xffu) << 23);
}

// The point came from a float, so neither the conversion nor the product rounds.
MESHLOD_FUNCTION float meshlod_grid_point_(meshlod_uint steps, float step) {
    return (float)(int)steps * step;
}

// Positions are stored about the centre of the meshlet's sphere, which is on the grid. This is where their range
// starts on one axis, in steps.
MESHLOD_FUNCTION meshlod_uint meshlod_position_origin_(float center, meshlod_uint place, meshlod_uint width) {
    return (meshlod_uint)(int)(center * meshlod_grid_step_(254u - (place & 0xffu))) - ((1u << (width & 31u)) >> 1);
}

// Unfolds the octahedron (Cigolle et al., "A survey of efficient representations for independent unit vectors", 2014).
// GPUs round square roots as they please, so two of Newton's steps normalize it, to within 2e-6.
MESHLOD_FUNCTION meshlod_float4 meshlod_unfold_direction_(meshlod_uint4_ numbers, float step) {
    MESHLOD_PRECISE float range = 1.0f - step;
    MESHLOD_PRECISE float u = (float)numbers.x * step - range, v = (float)numbers.y * step - range;
    MESHLOD_PRECISE float z = range - meshlod_abs_(u) - meshlod_abs_(v), fold = meshlod_max_(-z, 0.0f);
    MESHLOD_PRECISE float x = u < 0.0f ? u + fold : u - fold, y = v < 0.0f ? v + fold : v - fold;
    MESHLOD_PRECISE float square = x * x + y * y + z * z, halved = 0.5f * square;
    MESHLOD_PRECISE float scale = 2.6708f + square * (1.6385f * square - 3.2853f);
    scale = scale * (1.5f - halved * (scale * scale));
    scale = u > range ? 0.0f : scale * (1.5f - halved * (scale * scale));
    MESHLOD_PRECISE meshlod_float4 direction = {x * scale, y * scale, z * scale,
                                                numbers.z == 0u ? 1.0f : (float)numbers.z - 2.0f};
    return direction;
}

MESHLOD_FUNCTION meshlod_float4 meshlod_unpack_attribute_(meshlod_geometry geometry, meshlod_uint index,
                                                          meshlod_uint handle) {
    meshlod_uint components = handle & MESHLOD_HANDLE_COMPONENTS_;
    meshlod_uint descriptor = geometry.vertices_ + (handle >> MESHLOD_HANDLE_DESCRIPTOR_SHIFT_);
    meshlod_uint place = meshlod_load_word_(geometry, descriptor + 1u);
    meshlod_uint4_ numbers = meshlod_read_field_(geometry, index, meshlod_load_word_(geometry, descriptor), place);
    float step = meshlod_grid_step_(place);
    meshlod_float4 value = {0.0f, 0.0f, 0.0f, 0.0f};
    if ((handle & MESHLOD_HANDLE_DIRECTION_) != 0u) {
        value = meshlod_unfold_direction_(numbers, step);
        value.w = components > 3u ? value.w : 0.0f;
        return value;
    }
    value.x = meshlod_grid_point_(meshlod_load_word_(geometry, descriptor + 2u) + numbers.x, step);
    if (components > 1u)
        value.y = meshlod_grid_point_(meshlod_load_word_(geometry, descriptor + 3u) + numbers.y, step);
    if (components > 2u)
        value.z = meshlod_grid_point_(meshlod_load_word_(geometry, descriptor + 4u) + numbers.z, step);
    if (components > 3u)
        value.w = meshlod_grid_point_(meshlod_load_word_(geometry, descriptor + 5u) + numbers.w, step);
    return value;
}

// A word is a field of its four bytes.
MESHLOD_FUNCTION meshlod_uint meshlod_unpack_word_(meshlod_geometry geometry, meshlod_uint index,
                                                   meshlod_uint descriptor) {
    meshlod_uint4_ bytes = meshlod_read_field_(geometry, index, meshlod_load_word_(geometry, descriptor),
                                               meshlod_load_word_(geometry, descriptor + 1u));
    return bytes.x | bytes.y << 8 | bytes.z << 16 | bytes.w << 24;
}

// ---------------------------------------------------------------------------------------------------------------------
// The accessors
// ---------------------------------------------------------------------------------------------------------------------

// The indices of a triangle's vertices, in the stored order: a mirrored instance swaps two.
MESHLOD_FUNCTION meshlod_corners meshlod_get_corners(meshlod_geometry geometry, meshlod_uint index) {
    meshlod_corners corners;
    if (!meshlod_is_packed_(geometry)) {
        meshlod_uint word = meshlod_load_word_(geometry, geometry.triangles_ + index);
        corners.x = word & 0xffu;
        corners.y = word >> 8 & 0xffu;
        corners.z = word >> 16 & 0xffu;
        return corners;
    }
    // Triangles are sorted by their lowest corner, which is stored as its distance above a line.
    meshlod_uint code = geometry.code_, first_bits = code & 15u, other_bits = code >> 4 & 15u;
    meshlod_uint bits = meshlod_read_bits_(geometry, index * (first_bits + 2u * other_bits));
    corners.x = (index * (code >> 16 & 0x7ffu) >> 8) - (code >> 8 & 0xffu) + meshlod_low_bits_(bits, first_bits);
    corners.y = corners.x + meshlod_low_bits_(bits >> first_bits, other_bits);
    corners.z = corners.x + meshlod_low_bits_(bits >> first_bits >> other_bits, other_bits);
    return corners;
}

// In mesh space. A vertex that several meshlets share has the same bits in each.
MESHLOD_FUNCTION meshlod_float3 meshlod_get_position(meshlod_geometry geometry, meshlod_uint index) {
    if (!meshlod_is_packed_(geometry))
        return meshlod_load_position_(geometry, index);
    // Positions have no fourth component and no low bits of their own, and the mask tells the compiler so.
    meshlod_uint widths = geometry.position_widths_ & 0xf0007fffu, place = geometry.position_place_;
    meshlod_uint4_ numbers = meshlod_read_field_(geometry, index, widths, place);
    float step = meshlod_grid_step_(place);
    meshlod_float3 position = {
        meshlod_grid_point_(meshlod_position_origin_(geometry.center_.x, place, widths) + numbers.x, step),
        meshlod_grid_point_(meshlod_position_origin_(geometry.center_.y, place, widths >> 5) + numbers.y, step),
        meshlod_grid_point_(meshlod_position_origin_(geometry.center_.z, place, widths >> 10) + numbers.z, step)};
    return position;
}

// `handle` is from meshlod_find_attribute or meshlod_get_attribute_handle. Components that it lacks are 0,
// and so is all of an attribute that the mesh lacks.
MESHLOD_FUNCTION meshlod_float4 meshlod_get_attribute(meshlod_geometry geometry, meshlod_uint index,
                                                      meshlod_uint handle) {
    meshlod_uint components = handle & MESHLOD_HANDLE_COMPONENTS_;
    meshlod_uint first = 3u + (handle >> MESHLOD_HANDLE_OFFSET_SHIFT_ & 0xffu);
    meshlod_float4 value = {0.0f, 0.0f, 0.0f, 0.0f};
    if (components == 0u)
        return value;
    if (meshlod_is_packed_(geometry))
        return meshlod_unpack_attribute_(geometry, index, handle);
    value.x = meshlod_load_float_(geometry, index, first);
    if (components > 1u)
        value.y = meshlod_load_float_(geometry, index, first + 1u);
    if (components > 2u)
        value.z = meshlod_load_float_(geometry, index, first + 2u);
    if (components > 3u)
        value.w = meshlod_load_float_(geometry, index, first + 3u);
    return value;
}

// Word `word` of the engine's own bytes, just as they were given; `keys` is the handle from meshlod_find_keys. It is 0
// for a mesh that has none.
MESHLOD_FUNCTION meshlod_uint meshlod_get_key(meshlod_geometry geometry, meshlod_uint index, meshlod_uint keys,
                                              meshlod_uint word) {
    if (keys == 0u)
        return 0u;
    if (!meshlod_is_packed_(geometry))
        return meshlod_load_key_(geometry, index, 3u + (keys >> MESHLOD_HANDLE_OFFSET_SHIFT_ & 0xffu), word);
    return meshlod_unpack_word_(geometry, index,
                                geometry.vertices_ + (keys >> MESHLOD_HANDLE_DESCRIPTOR_SHIFT_) + 2u * word);
}

// The source vertex that a vertex came from. Only for the pages of a file that was saved with `keep_sources`.
MESHLOD_FUNCTION meshlod_uint meshlod_get_source(meshlod_geometry geometry, meshlod_uint index) {
    if (!meshlod_is_packed_(geometry))
        return meshlod_load_word_(geometry, geometry.vertices_ + (index + 1u) * geometry.code_ - 1u);
    return meshlod_unpack_word_(geometry, index, geometry.triangles_ - 2u);
}

#endif

#endif

// ---------------------------------------------------------------------------------------------------------------------
// Reading a meshlet
// ---------------------------------------------------------------------------------------------------------------------

// meshlod_get_corners, meshlod_get_position and meshlod_get_attribute read a meshlet wherever it is stored, and are the
// same functions in the shaders. These give them their arguments. A meshlod_geometry points into what it was made from.

// Meshlet number `meshlet` of a hierarchy that has its arrays.
MESHLOD_API meshlod_geometry meshlod_get_hierarchy_geometry(const meshlod_hierarchy* hierarchy, uint32_t meshlet);

// The meshlet whose record is at `address` in `pool`, in a page of either kind.
MESHLOD_API meshlod_geometry meshlod_get_page_geometry(const uint32_t* pool, uint32_t address);

// The handle by which meshlod_get_attribute reads attribute number `attribute_index` of a mesh, or 0 if it has no such
// one. `vertices` is a hierarchy's, or those of a file's outline. A handle is the same for arrays and for all pages.
MESHLOD_API uint32_t meshlod_get_attribute_handle(const meshlod_vertices* vertices, uint32_t attribute_index);

// The same for an attribute of a kind, a meshlod_attribute_kind. `set` is 0 for the first of them, 1 for the second.
MESHLOD_API uint32_t meshlod_find_attribute(const meshlod_vertices* vertices, uint32_t kind, uint32_t set);

// The handle by which meshlod_get_key reads the bytes that a mesh kept with `keep_keys`, or 0 if it kept none.
MESHLOD_API uint32_t meshlod_find_keys(const meshlod_vertices* vertices);

// ---- shaders/meshlod_rays.h ----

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

// ---------------------------------------------------------------------------------------------------------------------
// Ray tracing
// ---------------------------------------------------------------------------------------------------------------------

// A ray planner says which bottom-level acceleration structures to build, keep and release. Each mesh has a few cuts of
// even error, which all its instances share. The library calls no graphics API. Each frame, the engine:
//
//   1. calls meshlod_plan_rays, after it has updated its pool or residency manager;
//   2. releases the structures of `releases`, once the frames before have ended;
//   3. for each of `builds`, copies `upload` into its table buffer, writes the geometry and builds the structure;
//   4. builds a top-level structure, in which each instance has the cut that its meshlod_traced names.
//
// Calls on one planner must not overlap in time.

typedef struct meshlod_ray_options {
    // Bytes for bottom-level structures; 0 is 256 MB. The coarsest cut of each mesh in use is built even past it.
    uint64_t budget;
    uint32_t bytes_per_triangle; // what a structure takes on your GPU; 0 is 96

    // A frame builds no more triangles than this, apart from coarsest cuts, unless it builds only one. 0 is 2^19.
    uint32_t build_triangles;
    uint32_t keep_frames; // how many plans a cut outlasts its last use, while there is room; 0 is 120

    // The most that a cut keeps of the triangles of the next finer one, from 0.1 to 0.8. 0 is 0.4, with which all the
    // cuts of a mesh together have under 1.7 times the triangles of its source.
    float reduction;

    // Multiplies the priorities with which it asks for pages. 0 is 0.25, so that what is on screen comes first.
    float priority;

    uint32_t max_meshes; // mesh numbers are below this, which is up to 2^22; 0 is 16,384
    uint32_t max_cuts;   // built at one time: from `max_meshes` to 2^24. 0 is 64 more than four for each mesh
    uint32_t table_size; // in bytes; 0 is 2 for each triangle of the budget and 128 for each cut, up to 1 GB

    uint32_t reserved[10];
} meshlod_ray_options;

// In each of these two, 0 is the planner's option of the same name.
typedef struct meshlod_ray_mesh_options {
    float reduction;
    uint32_t reserved[7];
} meshlod_ray_mesh_options;

typedef struct meshlod_ray_plan_options {
    uint32_t build_triangles; // raise it behind a loading screen, or after a cut to another camera
    uint32_t reserved[7];
} meshlod_ray_plan_options;

// A bottom-level structure to build: triangles with 32-bit indices over vertices of three floats, in mesh space.
typedef struct meshlod_ray_build {
    uint32_t cut; // its number, below the planner's `max_cuts`
    uint32_t mesh;
    uint32_t meshlet_count, vertex_count, triangle_count;
    float error, geometric_error; // in mesh units

    // A geometry for each of the mesh's `materials`, in their order, even if the cut has no triangle of one. So
    // GeometryIndex() means the same in every cut of a mesh.
    uint32_t range_count;
    const meshlod_ray_range* ranges;

    meshlod_upload upload; // for the table buffer: copy it after the frames before, and before the pass
    meshlod_ray_pass pass;

    uint64_t reserved[4];
} meshlod_ray_build;

// The planner owns this struct, and the caller only reads it.
typedef struct meshlod_ray_planner {
    const uint32_t* table; // the planner's copy of the table buffer
    uint32_t table_size;   // in bytes. The buffer may start with any content
    uint32_t max_cuts;

    // Of the last plan, and valid until the next call that adds, removes or plans. Release first: a number may be in
    // both lists.
    const uint32_t* releases;
    const meshlod_ray_build* builds;
    uint32_t release_count, build_count;

    uint64_t triangle_count; // of all the cuts that are built, after that plan
    uint32_t cut_count;
    uint32_t coarse_instances; // traced more coarsely than the view asks, for want of pages or of either budget

    uint64_t reserved[8];
} meshlod_ray_planner;

// Free the planner with meshlod_release_ray_planner. It keeps the host's allocator, and allocates only here and when a
// mesh is added. Fails with MESHLOD_ERROR_ARGUMENT for an option out of range.
MESHLOD_API meshlod_result meshlod_make_ray_planner(meshlod_ray_planner** planner, const meshlod_ray_options* options,
                                                    const meshlod_host* host, meshlod_message* message);

// NULL is fine. The engine releases the structures that it still has.
MESHLOD_API void meshlod_release_ray_planner(meshlod_ray_planner* planner);

// Each adds a mesh under the number that its instances have. The hierarchy, which has its arrays, or the stream must
// stay in place until meshlod_remove_ray_mesh, so call that before the mesh leaves its pool or residency manager. A
// mesh with no triangle is ignored. Fails with MESHLOD_ERROR_ARGUMENT if the number is in use or an option is out of
// range, and with MESHLOD_ERROR_CAPACITY if `max_meshes` or `table_size` is too small.
MESHLOD_API meshlod_result meshlod_add_ray_hierarchy(meshlod_ray_planner* planner, uint32_t mesh,
                                                     const meshlod_hierarchy* hierarchy,
                                                     const meshlod_ray_mesh_options* options, meshlod_message* message);
MESHLOD_API meshlod_result meshlod_add_ray_stream(meshlod_ray_planner* planner, uint32_t mesh, meshlod_stream* stream,
                                                  const meshlod_ray_mesh_options* options, meshlod_message* message);

// The next plan releases its cuts. A number that is not in use is fine.
MESHLOD_API void meshlod_remove_ray_mesh(meshlod_ray_planner* planner, uint32_t mesh);

// Shows the planner each page of a stream that the engine has decoded, before the load is reported. It keeps 12 bytes
// for each meshlet, so the engine needs no copy of its pool. Fails with MESHLOD_ERROR_ARGUMENT if it is another page,
// or `size` is below its `decoded_size`.
MESHLOD_API meshlod_result meshlod_note_ray_page(meshlod_ray_planner* planner, uint32_t mesh, uint32_t page,
                                                 const void* decoded, size_t size, meshlod_message* message);

// Fills one of `traced` for each instance, and the planner's lists. An instance gets the coarsest cut that the view's
// detail allows anywhere on it, on screen or not; while that is not built, a finer one or else a coarser one. Cuts use
// only resident pages, and this asks the streams for those that they need. An instance is left out only if the view
// drops it for its size, or its mesh was not added.
//
// Fails with MESHLOD_ERROR_ARGUMENT if a page that it needs is resident and was never noted. Nothing is traced then.
MESHLOD_API meshlod_result meshlod_plan_rays(meshlod_traced* traced, meshlod_ray_planner* planner,
                                             const meshlod_instance* instances, size_t instance_count,
                                             const meshlod_view* view, const meshlod_ray_plan_options* options,
                                             meshlod_message* message);

// What meshlod_ray_geometry_main writes, on the CPU: three floats for each vertex of a build of the last plan, and
// three indices for each triangle. `pool` is the caller's copy of the pool, and may be NULL for a hierarchy.
//
// It writes nothing if it fails: with MESHLOD_ERROR_CAPACITY if there is room for fewer vertices or triangles than the
// build has, and with MESHLOD_ERROR_ARGUMENT if a pointer that it needs is NULL or the mesh has been removed.
MESHLOD_API meshlod_result meshlod_write_ray_geometry(float* positions, size_t vertex_capacity, uint32_t* indices,
                                                      size_t triangle_capacity, const meshlod_ray_planner* planner,
                                                      const meshlod_ray_build* build, const uint32_t* pool,
                                                      meshlod_message* message);

// From a hit's GeometryIndex() and PrimitiveIndex(), which are not checked, in an instance of the last plan.
MESHLOD_API meshlod_hit meshlod_find_hit(const meshlod_ray_planner* planner, meshlod_traced traced,
                                         uint32_t geometry_index, uint32_t primitive_index);

// ---------------------------------------------------------------------------------------------------------------------
// Validation
// ---------------------------------------------------------------------------------------------------------------------

// Checks all that selection and the shaders rely on: ranges and limits, that spheres nest and errors rise, that spheres
// and cones hold their triangles, the tree, and that each group keeps its border, so that no cut has a crack. The
// arrays may hold anything, so long as each is as long as its count says. Fails with MESHLOD_ERROR_INVALID and names
// the first fault, which is the same on any number of threads.
//
// Compression can make open edges look like borders, so of a compressed file only some borders are checked, and none
// if it has no new vertices or was saved without `keep_sources`. Validate before compressing.
MESHLOD_API meshlod_result meshlod_validate(const meshlod_hierarchy* hierarchy, const meshlod_host* host,
                                            meshlod_message* message);

#ifdef __cplusplus
}
#endif

// gcc looks for static functions with no definition, which the builder's may be, only at the end of the file.
#if defined(MESHLOD_STATIC) && defined(__GNUC__) && (defined(__clang__) || !defined(MESHLOD_NO_BUILDER))
#pragma GCC diagnostic pop
#endif

#endif // MESHLOD_H

#ifdef MESHLOD_IMPLEMENTATION
#include "meshlod_impl.h"
#endif

// MIT License
//
// Copyright (c) 2026 The meshlod authors
//
// Permission is hereby granted, free of charge, to any person obtaining a copy
// of this software and associated documentation files (the "Software"), to deal
// in the Software without restriction, including without limitation the rights
// to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
// copies of the Software, and to permit persons to whom the Software is
// furnished to do so, subject to the following conditions:
//
// The above copyright notice and this permission notice shall be included in all
// copies or substantial portions of the Software.
//
// THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR
// IMPLIED, INCLUDING BUT NOT LIMITED TO THE WARRANTIES OF MERCHANTABILITY,
// FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN NO EVENT SHALL THE
// AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER
// LIABILITY, WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM,
// OUT OF OR IN CONNECTION WITH THE SOFTWARE OR THE USE OR OTHER DEALINGS IN THE
// SOFTWARE.
