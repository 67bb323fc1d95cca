#include "hausdorff.h"

#include "../../core/call.h"
#include "height_field_bound.h"

#define ML_HAUSDORFF_TOLERANCE 0.03f

static inline void ml_record_fragment(ml_hausdorff* hausdorff, const ml_polygon* polygon, uint32_t triangle,
                                      uint32_t owner, uint32_t share, ml_arena* arena) {
    if (hausdorff->fragment_count == hausdorff->fragment_capacity) {
        void* grown = ml_grow(arena, hausdorff->fragments, &hausdorff->fragment_capacity, sizeof(ml_matched_fragment));
        if (!grown)
            return;
        hausdorff->fragments = (ml_matched_fragment*)grown;
    }
    ml_matched_fragment fragment = {*polygon, triangle, owner, share};
    hausdorff->fragments[hausdorff->fragment_count++] = fragment;
}

// Records where the pieces of a polygon went. It stays in one piece unless they went to several meshlets.
ML_INLINE void ml_record_pieces(ml_hausdorff* hausdorff, const ml_directed_hausdorff* bound, const ml_polygon* polygon,
                                uint32_t triangle, uint32_t share) {
    uint32_t first = bound->pieces[0].triangle, count = bound->piece_count;
    bool is_split = false;
    for (uint32_t i = 0; i < count; ++i) {
        hausdorff->reference_hint[bound->pieces[i].triangle] = triangle;
        is_split |= hausdorff->meshlets && hausdorff->meshlets[bound->pieces[i].triangle] != hausdorff->meshlets[first];
    }
    if (!is_split && share == ML_WHOLE_SHARE)
        hausdorff->owners[triangle] = first;
    else if (!is_split)
        ml_record_fragment(hausdorff, polygon, triangle, first, share, bound->arena);
    for (uint32_t i = 0; is_split && i < count; ++i)
        ml_record_fragment(hausdorff, &bound->pieces[i].polygon, triangle, bound->pieces[i].triangle,
                           share / count + (i < share % count), bound->arena);
}

// A point must lie near its own material, unless its piece is narrower than the error.
static inline void ml_want_material(ml_directed_hausdorff* bound, uint32_t material, const float* piece_widths,
                                    uint32_t triangle) {
    ml_wanted_material wanted = {material, piece_widths ? piece_widths[triangle] * piece_widths[triangle] : 0};
    bound->wanted = wanted;
}

bool ml_bound_from_reference(ml_hausdorff* hausdorff, float floor, ml_arena* arena) {
    const ml_reference* reference = hausdorff->reference;
    const ml_triangle_bvh* surface = &reference->surface;
    const uint16_t* materials = hausdorff->patch->materials;
    hausdorff->distance = 0;
    hausdorff->fragment_count = hausdorff->fragment_capacity = 0;
    hausdorff->owners = ML_PUSH_ONES(arena, uint32_t, surface->triangle_count);
    hausdorff->reference_hint = ML_PUSH_ONES(arena, uint32_t, hausdorff->simplified->triangle_count);
    uint32_t* hints = ML_PUSH_ONES(arena, uint32_t, surface->point_count);
    ml_directed_hausdorff bound;
    if (!ml_begin_directed_hausdorff(&bound, hausdorff->simplified,
                                     ml_maxf(floor, ml_rounding_allowance(reference->extent)), ML_HAUSDORFF_TOLERANCE,
                                     arena))
        return false;

    for (uint32_t t = 0; t < surface->triangle_count && !arena->failed; ++t) {
        if (!reference->is_whole[t])
            continue;
        // Where a neighbour went is the best guess of all.
        const uint32_t* corners = surface->corners + (size_t)t * 3;
        uint32_t hint = hints[corners[0]] == hints[corners[1]] ? hints[corners[0]] : hints[corners[2]];
        ml_polygon polygon;
        ml_set_triangle(&polygon, surface, t);
        ml_want_material(&bound, reference->materials[t], reference->piece_widths, t);
        if (hint != MESHLOD_NONE && materials[hint] != reference->materials[t])
            hint = MESHLOD_NONE;
        ml_bound_polygon(&bound, &polygon, hint != MESHLOD_NONE ? hint : hausdorff->numbers[reference->owners[t]]);
        ml_record_pieces(hausdorff, &bound, &polygon, t, ML_WHOLE_SHARE);
        hints[corners[0]] = hints[corners[1]] = hints[corners[2]] = bound.pieces[0].triangle;
    }
    for (uint32_t i = 0; i < reference->fragment_count && !arena->failed; ++i) {
        const ml_reference_fragment* fragment = &reference->fragments[i];
        ml_want_material(&bound, reference->materials[fragment->triangle], reference->piece_widths, fragment->triangle);
        ml_bound_polygon(&bound, &fragment->polygon, hausdorff->numbers[fragment->owner]);
        ml_record_pieces(hausdorff, &bound, &fragment->polygon, fragment->triangle, fragment->share);
    }
    hausdorff->distance = ml_maxf(hausdorff->distance, sqrtf(bound.worst));
    return !arena->failed;
}

void ml_record_supports(ml_hausdorff* hausdorff, uint32_t triangle, const uint32_t* faces, uint32_t count,
                        ml_arena* arena) {
    if (!hausdorff->meshlets)
        return;
    while (hausdorff->support_count + count > hausdorff->support_capacity) {
        void* grown = ml_grow(arena, hausdorff->supports, &hausdorff->support_capacity, sizeof(ml_support));
        if (!grown)
            return;
        hausdorff->supports = (ml_support*)grown;
    }
    uint32_t meshlet = hausdorff->meshlets[triangle];
    for (uint32_t i = 0; i < count; ++i) {
        ml_support support = {faces[i], triangle};
        hausdorff->supports[hausdorff->support_count] = support;
        hausdorff->support_count += hausdorff->holders[faces[i]] != meshlet;
        hausdorff->holders[faces[i]] = meshlet;
    }
}

// The last levels of a build have few groups, each held against much of the source. So their proofs are cut into parts.
enum {
    ML_MOST_PROOF_PARTS = 12,
    ML_REFERENCE_PER_PART = 1500, // triangles
    ML_LEAST_PROOF_PARTS = 4
};

// What a part found. Its supports come straight from the allocator, since they outlive its arena.
typedef struct ml_proof_part {
    float squared;
    ml_support* supports;
    uint32_t support_count;
} ml_proof_part;

typedef struct ml_parted_proof {
    const ml_hausdorff* hausdorff;
    ml_partial_proof* proof;
    const void* user;
    ml_allocator allocator;
    ml_proof_part parts[ML_MOST_PROOF_PARTS];
    uint32_t count;
} ml_parted_proof;

static void ml_prove_part(void* data, uint32_t index, ml_arena* scratch) {
    ml_parted_proof* parted = (ml_parted_proof*)data;
    ml_proof_part* part = &parted->parts[index];
    ml_hausdorff own = *parted->hausdorff;
    uint32_t faces = own.reference->surface.triangle_count, triangles = own.simplified->triangle_count;
    own.holders = ML_PUSH(scratch, uint32_t, faces);
    if (!own.holders)
        return;
    memcpy(own.holders, parted->hausdorff->holders, faces * sizeof(uint32_t));
    own.supports = NULL;
    own.support_count = own.support_capacity = 0;
    part->squared = parted->proof(&own, parted->user, ml_cell_start(index, parted->count, triangles),
                                  ml_cell_start(index + 1, parted->count, triangles), scratch);
    if (scratch->failed || !own.supports || own.support_count == 0)
        return;
    size_t size = own.support_count * sizeof(ml_support);
    part->supports = (ml_support*)parted->allocator.allocate(parted->allocator.user, size);
    if (!part->supports) {
        ml_fail_arena(scratch);
        return;
    }
    memcpy(part->supports, own.supports, size);
    part->support_count = own.support_count;
}

float ml_prove_in_parts(ml_hausdorff* hausdorff, ml_partial_proof* proof, const void* user, ml_arena* arena) {
    ml_triangle_bvh* surface = &hausdorff->reference->surface;
    ml_parted_proof parted;
    ML_ZERO(parted);
    parted.count = ml_min(surface->triangle_count / ML_REFERENCE_PER_PART, ML_MOST_PROOF_PARTS);
    if (!hausdorff->meshlets || parted.count < ML_LEAST_PROOF_PARTS || arena->failed)
        return arena->failed ? 0 : proof(hausdorff, user, 0, hausdorff->simplified->triangle_count, arena);
    parted.hausdorff = hausdorff;
    parted.proof = proof;
    parted.user = user;
    parted.allocator = arena->allocator;
    ml_share_bvh(surface);
    ml_parallel_within(arena, ml_prove_part, &parted, parted.count);

    float squared = 0;
    for (const ml_proof_part* part = parted.parts; part < parted.parts + parted.count; ++part) {
        squared = ml_maxf(squared, part->squared);
        for (uint32_t i = 0; i < part->support_count && !arena->failed; ++i)
            ml_record_supports(hausdorff, part->supports[i].owner, &part->supports[i].triangle, 1, arena);
        if (part->supports)
            parted.allocator.release(parted.allocator.user, part->supports, part->support_count * sizeof(ml_support));
    }
    return squared;
}

static float ml_bound_part_to_reference(ml_hausdorff* hausdorff, const void* floor, uint32_t begin, uint32_t end,
                                        ml_arena* arena) {
    ml_reference* reference = hausdorff->reference;
    ml_directed_hausdorff bound;
    ml_height_field_walker walker;
    if (!ml_begin_directed_hausdorff(&bound, &reference->surface, *(const float*)floor, ML_HAUSDORFF_TOLERANCE,
                                     arena) ||
        !ml_make_height_field_walker(&walker, &reference->surface, arena))
        return 0;
    for (uint32_t i = begin, hint = 0; i < end && !arena->failed; ++i) {
        uint32_t t = hausdorff->order ? hausdorff->order[i] : i;
        ml_polygon polygon;
        ml_set_triangle(&polygon, hausdorff->simplified, t);
        ml_want_material(&bound, hausdorff->patch->materials[t], hausdorff->piece_widths, t);
        ml_bound_triangle(&bound, &walker, &polygon,
                          hausdorff->reference_hint[t] != MESHLOD_NONE ? hausdorff->reference_hint[t] : hint);
        hint = walker.face_count ? walker.faces[0] : hint;
        hausdorff->reference_hint[t] = hint;
        ml_record_supports(hausdorff, t, walker.faces, walker.face_count, arena);
    }
    return bound.worst;
}

bool ml_bound_to_reference(ml_hausdorff* hausdorff, float floor, ml_arena* arena) {
    const ml_reference* reference = hausdorff->reference;
    uint32_t* holders = hausdorff->holders = ML_PUSH(arena, uint32_t, reference->surface.triangle_count);
    if (!holders)
        return false;
    hausdorff->support_count = hausdorff->support_capacity = 0;
    for (uint32_t t = 0; hausdorff->meshlets && t < reference->surface.triangle_count; ++t)
        holders[t] = hausdorff->owners[t] == MESHLOD_NONE ? MESHLOD_NONE : hausdorff->meshlets[hausdorff->owners[t]];
    floor = ml_maxf(ml_maxf(floor, hausdorff->distance), ml_rounding_allowance(reference->extent));
    float squared = ml_prove_in_parts(hausdorff, ml_bound_part_to_reference, &floor, arena);
    hausdorff->distance = ml_maxf(hausdorff->distance, sqrtf(squared));
    return !arena->failed;
}

bool ml_store_correspondences(const ml_batch* batch, const ml_hausdorff* hausdorff, const uint8_t* slots,
                              const ml_space* space, ml_allocator allocator, ml_arena* arena) {
    const ml_reference* reference = hausdorff->reference;
    uint32_t* ref_counts = ML_PUSH_ZERO(arena, uint32_t, batch->cluster_count);
    uint32_t* fragment_counts = ML_PUSH_ZERO(arena, uint32_t, batch->cluster_count);
    if (arena->failed)
        return false;
    for (uint32_t t = 0; t < reference->surface.triangle_count; ++t)
        if (hausdorff->owners[t] != MESHLOD_NONE)
            ++ref_counts[hausdorff->meshlets[hausdorff->owners[t]]];
    for (uint32_t i = 0; i < hausdorff->support_count; ++i)
        ++ref_counts[hausdorff->meshlets[hausdorff->supports[i].owner]];
    for (uint32_t i = 0; i < hausdorff->fragment_count; ++i)
        ++fragment_counts[hausdorff->meshlets[hausdorff->fragments[i].owner]];
    for (uint32_t d = 0; d < batch->cluster_count; ++d)
        if (!ml_make_correspondence(&batch->clusters[d], ref_counts[d], fragment_counts[d], allocator))
            return ml_fail_arena(arena);

    for (uint32_t i = 0, whole = reference->surface.triangle_count; i < whole + hausdorff->support_count; ++i) {
        uint32_t triangle = i < whole ? i : hausdorff->supports[i - whole].triangle;
        uint32_t owner = i < whole ? hausdorff->owners[i] : hausdorff->supports[i - whole].owner;
        if (owner == MESHLOD_NONE)
            continue;
        ml_correspondence* correspondence = batch->clusters[hausdorff->meshlets[owner]].correspondence;
        ml_triangle_ref ref = {reference->refs[triangle].cluster, reference->refs[triangle].triangle, slots[owner],
                               i >= whole};
        correspondence->refs[correspondence->ref_count++] = ref;
    }
    for (uint32_t i = 0; i < hausdorff->fragment_count; ++i) {
        const ml_matched_fragment* matched = &hausdorff->fragments[i];
        ml_correspondence* correspondence = batch->clusters[hausdorff->meshlets[matched->owner]].correspondence;
        ml_fragment* fragment = &correspondence->fragments[correspondence->fragment_count++];
        fragment->ref = reference->refs[matched->triangle];
        fragment->ref.owner = slots[matched->owner];
        fragment->share = matched->share;
        ml_vec origin = ml_bvh_corner(&reference->surface, matched->triangle, 0);
        for (uint32_t k = 0; k < 4; ++k)
            fragment->corners[k] = ml_scale(ml_sub(ml_polygon_corner(&matched->polygon, k), origin), space->unit);
    }
    return true;
}
