// What a collapse does to the picture: an estimate of the squared difference in colour, summed over the area that
// changes. Its square root is a length, the side of a square that is wholly wrong, and so compares with a distance.
//
// Three things add to it. Normals and colours go wrong over the area of the triangles. Textures slide. And lines that
// the eye can see, which are silhouettes, creases, rims and seams, sweep an area as they move.
//
// Attributes follow Hoppe, "New quadric metric for simplifying meshes with appearance attributes", 1999: each triangle
// extends an attribute to a linear function of space. Here a wedge keeps the mean of its triangles' functions, and its
// point keeps their variance about that mean, which is a quadric in position alone.
#pragma once

#include "../geometry/quadric.h"
#include "../geometry/simd.h"
#include "attribute_seams.h"

// An attribute as a linear function of position, a lane for each component.
typedef struct ml_attribute_function {
    float value[4], gradient[3][4];
    ml_vec origin; // where it has `value`
    float area;    // of the triangles that it is the mean of
    // Scales a difference of values. For UVs it is the Cholesky factor of the metric that turns one into a length.
    float metric[3];
} ml_attribute_function;

// About the point that they belong to.
typedef struct ml_appearance_quadrics {
    ml_quadric shading; // normals, colours and others, by area and weight
    ml_quadric slide;   // UVs, as a distance along the surface, by area
    ml_quadric lines;   // planes through visible lines, by length and contrast
} ml_appearance_quadrics;

typedef struct ml_appearance {
    ml_appearance_quadrics* points;                        // NULL if no attribute counts
    ml_attribute_function* functions[ML_MAX_WEDGE_LAYERS]; // at each wedge's leader; NULL for a layer that needs none
    const ml_layout* layout;
} ml_appearance;

// The two points of an edge taken together, about its middle.
typedef struct ml_edge_appearance {
    ml_appearance_quadrics sum;
    ml_vec middle;
} ml_edge_appearance;

// Lengths in the patch's space.
typedef struct ml_appearance_cost {
    float picture;
    float slide; // an estimate of the farthest that a texture slides
    float wire;  // for flattening or removing one
} ml_appearance_cost;

// How the point that stays takes the wedges that join it.
typedef enum ml_join_rule {
    ML_JOIN_REFITTED, // all its attributes are fitted anew
    ML_JOIN_KEEPS_UVS,
    ML_JOIN_KEEPS_ALL
} ml_join_rule;

// `uv_densities` is as in ml_source_scales, and `unit` the patch's.
ML_PRIVATE bool ml_make_appearance(ml_appearance* appearance, const ml_wedges* wedges, const ml_vec* points,
                                   const float* uv_densities, float unit, ml_arena* arena);

// Counts a line from one point to another whose motion along `normal` shows with the given contrast, from 0 to 1.
ML_PRIVATE void ml_add_visible_line(ml_appearance* appearance, uint32_t a, uint32_t b, ml_vec normal, float weight);

// `half` runs from a to the middle of the edge.
ML_PRIVATE void ml_sum_appearance(ml_edge_appearance* edge, const ml_appearance* appearance, uint32_t a, uint32_t b,
                                  ml_vec middle, ml_vec half);

// Adds to `quadric` the picture's error, as it is near a pixel of size `pixel`.
ML_PRIVATE void ml_add_appearance(ml_quadric* quadric, const ml_edge_appearance* edge, const ml_appearance* appearance,
                                  const ml_wedge_plan* plan, float pixel);

// Sets `is_refused` in the plan's joins, unless no vertex may be made.
ML_PRIVATE ml_appearance_cost ml_price_appearance(const ml_edge_appearance* edge, const ml_appearance* appearance,
                                                  ml_wedge_plan* plan, ml_vec position, ml_join_rule rule,
                                                  bool may_refuse);

// Point `into` takes the edge's quadrics and the plan's functions, and is now at `position`.
ML_PRIVATE void ml_merge_appearance(ml_appearance* appearance, const ml_edge_appearance* edge,
                                    const ml_wedge_plan* plan, uint32_t into, ml_vec position, ml_join_rule rule);

// Lanes past its components are 0.
static inline ml_f4 ml_load_attribute(const ml_patch* patch, const ml_layout* layout, uint32_t layer, uint32_t vertex) {
    const float* floats = patch->attributes + (size_t)vertex * layout->floats + layout->slots[layer].offset;
    uint32_t count = layout->slots[layer].components;
    return ml_set4(floats[0], count > 1 ? floats[1] : 0, count > 2 ? floats[2] : 0, count > 3 ? floats[3] : 0);
}

ML_INLINE ml_f4 ml_attribute_at(const ml_attribute_function* function, ml_vec position) {
    ml_vec offset = ml_sub(position, function->origin);
    ml_f4 value = ml_add4(ml_load4(function->value), ml_mul4(ml_load4(function->gradient[0]), ml_splat4(offset.x)));
    value = ml_add4(value, ml_mul4(ml_load4(function->gradient[1]), ml_splat4(offset.y)));
    return ml_add4(value, ml_mul4(ml_load4(function->gradient[2]), ml_splat4(offset.z)));
}
