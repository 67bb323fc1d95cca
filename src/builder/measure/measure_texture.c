// meshlod_measure_texture. Where the builder proves an upper bound, this samples for a lower one, so that what it finds
// is really there.
#include "../error/error.h"
#include "../error/source_scales.h"
#include "../error/textured_surface.h"
#include "measure.h"

#define ML_FARTHEST_DEVIATION 1e6f // in the meshes' space

enum {
    ML_DEFAULT_TEXTURE_STEPS = 3,
    ML_MAX_TEXTURE_STEPS = 64,
    ML_TEXTURE_SPAN = 2048,
    ML_TEXTURE_PROBES = 256
};

// A mesh and one of its UV sets.
typedef struct ml_mapped_mesh {
    ml_source source;
    uint32_t attribute;
} ml_mapped_mesh;

typedef struct ml_texture_check {
    ml_mapped_mesh cut, source;
    uint32_t steps;
    float limit, most_cost; // the first in mesh units
    ml_space space;
    ml_measured_mesh surface; // of the source
    ml_source_scales scales;
    ml_nearest probed; // the cut's triangle that deviates most among a few, and its cost
    ml_nearest* worst; // the same for each span
} ml_texture_check;

typedef struct ml_texture_sample {
    const ml_texture_check* check;
    uint32_t material; // MESHLOD_NONE for any
    ml_vec position;
    ml_uv base, step; // its UV is their sum
} ml_texture_sample;

static ml_uv ml_mapped_uv(const ml_mapped_mesh* mesh, uint32_t triangle, uint32_t k) {
    const ml_source* source = &mesh->source;
    size_t vertex = ml_source_index(source, (size_t)triangle * 3 + k);
    ml_uv uv;
    memcpy(&uv,
           (const char*)source->mesh.attributes[mesh->attribute].data +
               vertex * source->attribute_strides[mesh->attribute],
           sizeof(uv));
    return uv;
}

// All but the frame.
static void ml_get_mapped_triangle(ml_textured_triangle* out, const ml_mapped_mesh* mesh, uint32_t triangle,
                                   const ml_space* space) {
    out->origin = ml_to_local(space, ml_source_corner(&mesh->source, triangle, 0));
    out->first = ml_sub(ml_to_local(space, ml_source_corner(&mesh->source, triangle, 1)), out->origin);
    out->second = ml_sub(ml_to_local(space, ml_source_corner(&mesh->source, triangle, 2)), out->origin);
    out->uv = ml_mapped_uv(mesh, triangle, 0);
    out->first_uv = ml_sub_uv(ml_mapped_uv(mesh, triangle, 1), out->uv);
    out->second_uv = ml_sub_uv(ml_mapped_uv(mesh, triangle, 2), out->uv);
}

// The square of twice the deviation, since that is never less than the distance to the triangle, as a search needs. A
// frame that is not exact may point any way in its plane, so of such a one only the reach counts.
static float ml_sample_cost(const void* user, uint32_t index, float squared) {
    const ml_texture_sample* sample = (const ml_texture_sample*)user;
    const ml_texture_check* check = sample->check;
    const ml_source* source = &check->source.source;
    uint32_t triangle = check->surface.triangles[index], material = ml_source_material(source, triangle);
    if (sample->material != MESHLOD_NONE && sample->material != material)
        return FLT_MAX;
    ml_textured_triangle on;
    ml_get_mapped_triangle(&on, &check->source, triangle, &check->space);
    float density = check->scales.uv_densities[material * source->layout.count + check->source.attribute];
    on.frame = ml_make_uv_frame(on.first, on.second, on.first_uv, on.second_uv, density * check->space.unit);
    ml_uv base = ml_sub_uv(sample->base, on.uv), uv = {base.u + sample->step.u, base.v + sample->step.v};
    ml_vec zero = {0, 0, 0}, same_uv = ml_uv_step(&on.frame, uv);
    ml_frame4 mapped; // unlike barycentric weights, it stays accurate where the UVs are all but on a line
    ml_make_frame4(&mapped, ml_splat_vec4(zero), ml_splat_vec4(ml_uv_step(&on.frame, on.first_uv)),
                   ml_splat_vec4(ml_uv_step(&on.frame, on.second_uv)));
    float reach = ml_lane4(ml_frame_distance4(&mapped, ml_splat_vec4(same_uv)), 0);
    float slide = on.frame.is_exact ? ml_distance_squared(ml_sub(sample->position, on.origin), same_uv) : 0;
    return ml_maxf(squared, 4 * ml_minf(ml_maxf(reach, slide), 1e18f));
}

// It stops at one within `enough`. The search widens by steps, since a wide one wanders through other islands first.
static ml_nearest ml_find_least_cost(ml_texture_check* check, const ml_texture_sample* sample, uint32_t hint,
                                     float enough) {
    ml_triangle_bvh* surface = &check->surface.surface;
    ml_search_cost cost = {{0, 0}, ml_sample_cost, sample};
    ml_vec weights;
    ml_nearest best = {ml_walk_to(surface, &sample->position, hint, &weights), 0};
    best.squared = ml_minf(ml_sample_cost(sample, best.triangle, 0), check->most_cost);
    for (int widening = 1; best.squared > enough; widening += 3) {
        ml_nearest within = {best.triangle, ml_minf(ldexpf(enough, widening), best.squared)};
        uint32_t runs = UINT32_MAX;
        ml_nearest found = ml_search_bvh(surface, sample->position, &cost, within, enough, &runs);
        if (found.squared < within.squared || within.squared == best.squared)
            return found;
    }
    return best;
}

// Raises `worst` by the samples of one triangle of the cut. `hint` is a triangle of the surface, and follows them.
static void ml_sample_texture(ml_nearest* worst, uint32_t* hint, ml_texture_check* check, uint32_t triangle) {
    const ml_source* cut = &check->cut.source;
    if (!ml_has_area(ml_source_corner(cut, triangle, 0), ml_source_corner(cut, triangle, 1),
                     ml_source_corner(cut, triangle, 2)))
        return;
    ml_textured_triangle whole;
    ml_get_mapped_triangle(&whole, &check->cut, triangle, &check->space);
    ml_texture_sample sample = {check, cut->mesh.materials ? cut->mesh.materials[triangle] : MESHLOD_NONE, whole.origin,
                                whole.uv, whole.uv};
    for (uint32_t i = 0; i <= check->steps; ++i) {
        for (uint32_t j = 0; i + j <= check->steps; ++j) {
            float s = (float)i / (float)check->steps, t = (float)j / (float)check->steps;
            sample.position = ml_add_scaled(ml_add_scaled(whole.origin, whole.first, s), whole.second, t);
            sample.step =
                ml_make_uv(whole.first_uv.u * s + whole.second_uv.u * t, whole.first_uv.v * s + whole.second_uv.v * t);
            ml_nearest best = ml_find_least_cost(check, &sample, *hint, worst->squared);
            *hint = best.triangle;
            worst->triangle = best.squared > worst->squared ? triangle : worst->triangle;
            worst->squared = ml_maxf(worst->squared, best.squared);
        }
    }
}

static void ml_sample_texture_span(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    ml_texture_check* check = (ml_texture_check*)data;
    ml_nearest worst = check->probed;
    for (uint32_t t = begin, hint = 0; t < end && !ml_should_stop(scratch); ++t)
        ml_sample_texture(&worst, &hint, check, t);
    check->worst[begin / ML_TEXTURE_SPAN] = worst;
}

// A few probes come first, so that no span labours over deviations that cannot be the answer.
static void ml_check_texture(meshlod_texture_deviation* deviation, ml_texture_check* check, ml_call* call) {
    ml_arena* arena = &call->scratch;
    const ml_source* source = &check->source.source;
    uint32_t count = check->cut.source.triangle_count, spans = ml_divide_up(count, ML_TEXTURE_SPAN);
    ml_weld weld;
    check->space = ml_space_of_meshes(&check->cut.source, source, arena);
    check->worst = ML_PUSH(arena, ml_nearest, spans);
    if (!ml_ok(call) || !ml_weld_source(&weld, source, arena, call) ||
        !ml_find_source_scales(&check->scales, source, &weld, arena) ||
        !ml_prepare_to_measure(&check->surface, source, &check->space, call) || !ml_progress(call, 0.4f))
        return;
    float rounding = ml_rounding_allowance(1);
    float most = check->limit > 0 ? ml_minf(check->limit * check->space.scale, ML_FARTHEST_DEVIATION) + rounding
                                  : ML_FARTHEST_DEVIATION;
    check->most_cost = 4 * most * most;
    check->probed.squared = 4 * rounding * rounding;
    for (uint32_t t = 0, hint = 0; t < count && !ml_should_stop(arena); t += count / ML_TEXTURE_PROBES + 1)
        ml_sample_texture(&check->probed, &hint, check, t);
    if (!ml_parallel_spans(call, ml_sample_texture_span, check, count, ML_TEXTURE_SPAN))
        return;
    ml_nearest worst = check->probed;
    for (uint32_t span = 0; span < spans; ++span)
        worst = check->worst[span].squared > worst.squared ? check->worst[span] : worst;
    deviation->distance = ml_maxf(sqrtf(worst.squared) / 2 - rounding, 0) * check->space.unit;
    deviation->triangle = worst.triangle;
}

static bool ml_open_mapped_mesh(ml_mapped_mesh* mapped, const meshlod_mesh* mesh, uint32_t set, const char* name,
                                ml_call* call) {
    if (!ml_open_source(&mapped->source, mesh, call))
        return false;
    const ml_layout* layout = &mapped->source.layout;
    uint32_t sets = 0;
    for (mapped->attribute = 0; mapped->attribute < layout->count; ++mapped->attribute)
        if (layout->slots[mapped->attribute].kind == MESHLOD_ATTRIBUTE_UV && sets++ == set)
            return true;
    return ml_check(call, ml_fail(call->message, MESHLOD_ERROR_ARGUMENT, "the %s has no UV set %u", name, set));
}

static meshlod_result ml_check_texture_options(const meshlod_measure_texture_options* options,
                                               meshlod_message* message) {
    if (options->steps > ML_MAX_TEXTURE_STEPS)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "%u steps are past the limit of %u", options->steps,
                       (unsigned)ML_MAX_TEXTURE_STEPS);
    if (!ml_in_range(options->limit) || options->limit < 0)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the limit of %g is no distance", (double)options->limit);
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_measure_texture_options", message);
}

meshlod_result meshlod_measure_texture(meshlod_texture_deviation* deviation, const meshlod_mesh* cut,
                                       const meshlod_mesh* source, const meshlod_measure_texture_options* options,
                                       const meshlod_host* host, meshlod_message* message) {
    if (!deviation)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the deviation is NULL");
    ML_ZERO(*deviation);
    ml_texture_check check;
    ML_ZERO(check);
    check.steps = options && options->steps ? options->steps : (uint32_t)ML_DEFAULT_TEXTURE_STEPS;
    check.limit = options ? options->limit : 0;
    uint32_t set = options ? options->uv_set : 0;
    ml_call call;
    ml_begin_call(&call, host, message);
    if (ml_ok(&call) && (!options || ml_check(&call, ml_check_texture_options(options, message))) &&
        ml_open_mapped_mesh(&check.cut, cut, set, "cut", &call) &&
        ml_open_mapped_mesh(&check.source, source, set, "source", &call) && cut->triangle_count) {
        if (source->triangle_count)
            ml_check_texture(deviation, &check, &call);
        else
            ml_check(&call, ml_fail(message, MESHLOD_ERROR_MESH, "the source has no triangle to measure to"));
    }
    if (!ml_progress(&call, 1))
        ML_ZERO(*deviation);
    return ml_end_call(&call);
}
