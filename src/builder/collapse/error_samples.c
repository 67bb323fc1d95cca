#include "error_samples.h"

#define ML_AT_POINT 0.7f // the barycentric weight above which a sample counts as being at a point
#define ML_AS_LONG 0.8f  // squared

typedef struct ml_candidate {
    ml_sample sample;
    float merit;
} ml_candidate;

// Two candidates for each triangle of the patch, the highest and the lowest over it, then one for each of its points.
typedef struct ml_sampler {
    ml_triangle_bvh* input;
    float reach;  // the patch's own error: no sample is farther from it
    float* sizes; // each triangle's longest edge, squared
    ml_vec* normals;
    ml_candidate* candidates;
} ml_sampler;

// A point of a triangle of the reference, near the patch's triangle `owner`.
static inline ml_sample ml_make_sample(const ml_reference* reference, uint32_t triangle, ml_vec position,
                                       uint32_t owner) {
    ml_sample sample = {position, owner, reference->materials[triangle],
                        reference->piece_widths ? reference->piece_widths[triangle] : 0};
    return sample;
}

static inline void ml_propose(ml_candidate* candidate, ml_sample sample, float merit) {
    if (merit > candidate->merit) {
        candidate->sample = sample;
        candidate->merit = merit;
    }
}

static inline void ml_offer_sample(const ml_sampler* sampler, ml_sample sample) {
    ml_triangle_bvh* input = sampler->input;
    ml_vec w, position = sample.position;
    sample.triangle = ml_walk_to(input, &position, sample.triangle, &w);
    uint32_t t = sample.triangle, k = w.x >= w.y && w.x >= w.z ? 0 : w.y >= w.z ? 1 : 2;
    float height = ml_dot(ml_sub(position, ml_bvh_corner(input, t, 0)), sampler->normals[t]);
    if (ml_minf(w.x, ml_minf(w.y, w.z)) < -ML_OVERHANG || fabsf(height) > sampler->reach) {
        // It is over no triangle, or the walk has strayed from the sheet that it is near.
        ml_vec closest = ml_project_point(input, position, &sample.triangle, sampler->reach * sampler->reach);
        ml_propose(&sampler->candidates[sample.triangle * 2 + (height < 0)], sample,
                   ml_length(ml_sub(closest, position)));
    } else if (ml_component(w, k) > ML_AT_POINT) {
        ml_propose(&sampler->candidates[input->triangle_count * 2 + input->corners[t * 3 + k]], sample,
                   ml_component(w, k));
    } else {
        ml_propose(&sampler->candidates[t * 2 + (height < 0)], sample, fabsf(height));
    }
}

// A triangle of the reference that is as long as its owner is not well known by its corners.
static inline void ml_offer_long_edge(const ml_sampler* sampler, const ml_reference* reference, uint32_t t) {
    const ml_triangle_bvh* surface = &reference->surface;
    uint32_t owner = reference->owners[t];
    ml_vec a = ml_bvh_corner(surface, t, 0), b = ml_bvh_corner(surface, t, 1), c = ml_bvh_corner(surface, t, 2);
    float ab = ml_distance_squared(a, b), bc = ml_distance_squared(b, c), ca = ml_distance_squared(c, a);
    float longest = ml_maxf(ab, ml_maxf(bc, ca));
    if (longest > sampler->sizes[owner] * ML_AS_LONG)
        ml_offer_sample(sampler,
                        ml_make_sample(reference, t,
                                       longest == ab ? ml_lerp(a, b, 0.5f) : ml_lerp(longest == bc ? b : a, c, 0.5f),
                                       owner));
}

static ml_sample* ml_choose_samples(uint32_t* count, const ml_reference* reference, ml_triangle_bvh* input, float reach,
                                    ml_arena* arena) {
    const ml_triangle_bvh* surface = &reference->surface;
    uint32_t most = input->triangle_count * 2 + input->point_count;
    ml_sample* samples = ML_PUSH(arena, ml_sample, most);
    ml_mark mark = ml_get_mark(arena);
    uint32_t* faces = ML_PUSH_ONES(arena, uint32_t, surface->point_count); // one at each point
    bool is_patch = surface->points == input->points;
    ml_sampler sampler = {input, reach, ML_PUSH(arena, float, input->triangle_count),
                          ML_PUSH(arena, ml_vec, input->triangle_count), ML_PUSH(arena, ml_candidate, most)};
    if (arena->failed)
        return NULL;
    for (uint32_t t = 0; t < surface->triangle_count; ++t) {
        bool is_sound = surface->corners[(size_t)t * 3] != surface->corners[t * 3 + 1] &&
                        surface->corners[t * 3 + 1] != surface->corners[t * 3 + 2] &&
                        surface->corners[t * 3 + 2] != surface->corners[(size_t)t * 3];
        for (uint32_t k = 0; k < 3 && reference->is_whole[t] && is_sound; ++k)
            faces[surface->corners[t * 3 + k]] = t;
    }
    *count = 0;
    if (is_patch) {
        for (uint32_t p = 0; p < surface->point_count; ++p)
            if (faces[p] != MESHLOD_NONE)
                samples[(*count)++] = ml_make_sample(reference, faces[p], surface->points[p], faces[p]);
        ml_pop(arena, mark);
        return samples;
    }

    for (uint32_t t = 0; t < input->triangle_count; ++t) {
        ml_vec a = ml_bvh_corner(input, t, 0), b = ml_bvh_corner(input, t, 1), c = ml_bvh_corner(input, t, 2);
        sampler.normals[t] = ml_normalize(ml_face_normal(a, b, c));
        sampler.sizes[t] =
            ml_maxf(ml_distance_squared(a, b), ml_maxf(ml_distance_squared(b, c), ml_distance_squared(c, a)));
    }
    for (uint32_t i = 0; i < most; ++i)
        sampler.candidates[i].merit = -1;
    for (uint32_t p = 0; p < surface->point_count; ++p)
        if (faces[p] != MESHLOD_NONE)
            ml_offer_sample(&sampler,
                            ml_make_sample(reference, faces[p], surface->points[p], reference->owners[faces[p]]));
    for (uint32_t t = 0; t < surface->triangle_count; ++t)
        if (reference->is_whole[t])
            ml_offer_long_edge(&sampler, reference, t);
    for (uint32_t i = 0; i < reference->fragment_count; ++i) {
        const ml_reference_fragment* fragment = &reference->fragments[i];
        ml_offer_sample(&sampler, ml_make_sample(reference, fragment->triangle,
                                                 ml_polygon_corner(&fragment->polygon, 0), fragment->owner));
    }
    for (uint32_t i = 0; i < most; ++i)
        if (sampler.candidates[i].merit >= 0)
            samples[(*count)++] = sampler.candidates[i].sample;
    ml_pop(arena, mark);
    return samples;
}

bool ml_choose_error_samples(ml_error_samples* error_samples, ml_reference* reference, ml_triangle_bvh* input,
                             float reach, ml_arena* arena) {
    error_samples->reference = reference;
    error_samples->reference_hint = ML_PUSH_ONES(arena, uint32_t, input->triangle_count);
    error_samples->samples = ml_choose_samples(&error_samples->sample_count, reference, input, reach, arena);
    if (arena->failed)
        return false;
    for (uint32_t t = 0; t < reference->surface.triangle_count; ++t)
        error_samples->reference_hint[reference->owners[t]] = t;
    for (uint32_t t = 0, last = 0; t < input->triangle_count; last = error_samples->reference_hint[t++]) {
        for (uint32_t k = 0; k < 3 && error_samples->reference_hint[t] == MESHLOD_NONE; ++k)
            if (input->twins[t * 3 + k] != MESHLOD_NONE)
                error_samples->reference_hint[t] = error_samples->reference_hint[input->twins[t * 3 + k] / 3];
        error_samples->reference_hint[t] =
            error_samples->reference_hint[t] == MESHLOD_NONE ? last : error_samples->reference_hint[t];
    }
    return true;
}
