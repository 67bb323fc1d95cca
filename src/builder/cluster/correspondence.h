// The part of the source that a draft stands for.
//
// A cut may draw some of the meshlets made from a group and replace the others, so it is not enough that the source is
// near the group's result as a whole. Each point of the source is in the duty of one meshlet that it is near, and the
// group that takes the meshlet takes the duty. Following a point from duty to duty always ends at a meshlet that is
// drawn, whatever the cut.
#pragma once

#include "cluster.h"

#define ML_WHOLE_SHARE 0x80000000u

// A triangle of a finer draft. That is a draft of source triangles or, once those are too many, a coarser stand-in
// whose own error then adds to the bound.
typedef struct ml_charge {
    uint32_t draft;
    uint8_t triangle;
    uint8_t keeper; // the triangle that it is near, in the draft that has the duty
    // The triangle is no duty, but the meshlet lies near it. A thin meshlet may have none of the source under it as
    // its duty, and the next group would then find nothing to be near.
    bool is_support;
} ml_charge;

// A convex piece of a triangle that lies across several meshlets. The shares of a triangle's pieces add up to
// ML_WHOLE_SHARE, so a group that gets them all can take the triangle whole again.
typedef struct ml_shard {
    ml_charge charge;
    uint32_t share;
    ml_vec corners[4]; // in mesh units, from the triangle's first corner; a triangle repeats its last
} ml_shard;

struct ml_duty {
    ml_charge* charges;
    ml_shard* shards;
    uint32_t charge_count, shard_count;
    float least_error; // for the group that takes it, in mesh units
    size_t size;
};

// Gives a draft an empty duty with room for so many of each.
ML_PRIVATE bool ml_make_duty(ml_draft* draft, uint32_t charges, uint32_t shards, ml_allocator allocator);
ML_PRIVATE void ml_release_duty(ml_draft* draft, ml_allocator allocator);
