// meshlod_measure: the builder's own proof of distance, over two whole meshes.
#include "../geometry/spatial_split.h"
#include "../mesh/chunks.h"
#include "hausdorff.h"

#define ML_MEASURE_TOLERANCE 0.009f

enum {
    ML_MEASURE_CHUNK = 4096,
    ML_MEASURE_SPAN = 4096,
    ML_MEASURE_PROBES = 1024
};

typedef struct ml_measured_mesh {
    ml_source source;
    ml_weld weld;
    ml_chunks chunks;
    uint32_t* corners; // in an order that follows space, which is all the sorting that a surface needs
    ml_triangle_bvh surface;
} ml_measured_mesh;

typedef struct ml_measurement {
    const ml_triangle_bvh* from;
    ml_triangle_bvh* to;
    float floor;
    float* worst; // squared, for each span
} ml_measurement;

static void ml_order_chunk(void* data, uint32_t chunk, ml_arena* scratch) {
    const ml_measured_mesh* mesh = (const ml_measured_mesh*)data;
    uint32_t begin = mesh->chunks.offsets[chunk], count = mesh->chunks.offsets[chunk + 1] - begin;
    ml_site* sites = ML_PUSH(scratch, ml_site, count);
    if (!sites)
        return;
    for (uint32_t i = 0; i < count; ++i)
        sites[i] = ml_triangle_site(&mesh->source, mesh->chunks.triangles[begin + i]);
    ml_sort_into_runs(sites, count);
    for (uint32_t c = 0; c < count * 3; ++c)
        mesh->corners[begin * 3 + c] =
            mesh->weld.points[ml_source_index(&mesh->source, (size_t)sites[c / 3].index * 3 + c % 3)];
}

static bool ml_order_mesh(ml_measured_mesh* mesh, ml_vec* low, ml_vec* high, ml_call* call) {
    const ml_source* source = &mesh->source;
    mesh->corners = ML_PUSH(&call->scratch, uint32_t, (size_t)source->triangle_count * 3);
    ml_mark mark = ml_get_mark(&call->scratch);
    if (!ml_ok(call) || !ml_weld_source(&mesh->weld, source, &call->scratch, call) ||
        !ml_make_chunks(&mesh->chunks, source, ML_MEASURE_CHUNK, &call->scratch, call) ||
        !ml_parallel(call, ml_order_chunk, mesh, mesh->chunks.count))
        return false;
    ml_pop(&call->scratch, mark);
    for (uint32_t c = 0; c < source->triangle_count * 3; ++c) {
        *low = ml_lower(*low, ml_source_position(source, mesh->corners[c]));
        *high = ml_upper(*high, ml_source_position(source, mesh->corners[c]));
    }
    return true;
}

static bool ml_make_measured_surface(ml_measured_mesh* mesh, const ml_space* space, ml_arena* arena) {
    const ml_source* source = &mesh->source;
    ml_vec* points = ML_PUSH(arena, ml_vec, source->vertex_count);
    for (uint32_t v = 0; points && v < source->vertex_count; ++v)
        points[v] = ml_to_local(space, ml_source_position(source, v));
    if (!points ||
        !ml_make_bvh(&mesh->surface, points, source->vertex_count, mesh->corners, source->triangle_count, NULL, arena))
        return false;
    mesh->surface.sites = NULL;
    ml_look_for_slivers(&mesh->surface);
    ml_fit_boxes(&mesh->surface);
    return true;
}

static ml_nearest ml_probe(const ml_measurement* measurement, uint32_t triangle, float enough) {
    ml_nearest none = {0, FLT_MAX};
    ml_vec center =
        ml_centroid(ml_bvh_corner(measurement->from, triangle, 0), ml_bvh_corner(measurement->from, triangle, 1),
                    ml_bvh_corner(measurement->from, triangle, 2));
    return ml_find_nearest(measurement->to, center, none, enough);
}

static void ml_measure_span(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_measurement* measurement = (const ml_measurement*)data;
    ml_directed_hausdorff bound;
    if (!ml_begin_directed_hausdorff(&bound, measurement->to, measurement->floor, ML_MEASURE_TOLERANCE, scratch))
        return;
    ml_share_budget(&bound, ml_divide_up(measurement->from->triangle_count, ML_MEASURE_SPAN));
    for (uint32_t t = begin, hint = ml_probe(measurement, begin, 0).triangle; t < end && !scratch->failed; ++t) {
        ml_polygon polygon;
        ml_set_triangle(&polygon, measurement->from, t);
        ml_bound_polygon(&bound, &polygon, hint);
        hint = bound.pieces[0].triangle;
    }
    measurement->worst[begin / ML_MEASURE_SPAN] = bound.worst;
}

// A few probes first find a distance that the answer cannot be under, so that no span labours to prove less.
static float ml_measure_one_way(const ml_triangle_bvh* from, ml_triangle_bvh* to, const ml_space* space,
                                ml_call* call) {
    uint32_t spans = ml_divide_up(from->triangle_count, ML_MEASURE_SPAN);
    ml_measurement measurement = {from, to, 0, ML_PUSH_ZERO(&call->scratch, float, spans)};
    float squared = 0;
    for (uint32_t t = 0; t < from->triangle_count; t += from->triangle_count / ML_MEASURE_PROBES + 1)
        squared = ml_maxf(squared, ml_probe(&measurement, t, squared).squared);
    measurement.floor = ml_maxf(sqrtf(squared), ml_rounding_allowance(1));
    if (!ml_parallel_spans(call, ml_measure_span, &measurement, from->triangle_count, ML_MEASURE_SPAN))
        return 0;
    for (uint32_t span = 0; span < spans; ++span)
        squared = ml_maxf(squared, measurement.worst[span]);
    return (sqrtf(squared) + ml_rounding_allowance(1)) * space->unit;
}

static void ml_measure_meshes(meshlod_distance* distance, ml_measured_mesh* cut, ml_measured_mesh* source,
                              ml_call* call) {
    ml_vec low = {FLT_MAX, FLT_MAX, FLT_MAX}, high = ml_scale(low, -1);
    if (!ml_order_mesh(cut, &low, &high, call) || !ml_order_mesh(source, &low, &high, call))
        return;
    ml_space space = ml_space_of_box(low, high);
    if (!ml_make_measured_surface(cut, &space, &call->scratch) ||
        !ml_make_measured_surface(source, &space, &call->scratch) || !ml_progress(call, 0.3f))
        return;
    distance->source_to_cut = ml_measure_one_way(&source->surface, &cut->surface, &space, call);
    if (ml_progress(call, 0.6f))
        distance->cut_to_source = ml_measure_one_way(&cut->surface, &source->surface, &space, call);
}

meshlod_result meshlod_measure(meshlod_distance* distance, const meshlod_mesh* cut, const meshlod_mesh* source,
                               const meshlod_host* host, meshlod_message* message) {
    if (!distance)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the distance is NULL");
    ML_ZERO(*distance);
    ml_call call;
    ml_measured_mesh meshes[2];
    ml_begin_call(&call, host, message);
    if (ml_open_positions(&meshes[0].source, cut, &call) && ml_open_positions(&meshes[1].source, source, &call)) {
        if (cut->triangle_count && source->triangle_count)
            ml_measure_meshes(distance, &meshes[0], &meshes[1], &call);
        else if (cut->triangle_count || source->triangle_count)
            ml_check(&call, ml_fail(message, MESHLOD_ERROR_MESH, "the %s has no triangle to measure to",
                                    cut->triangle_count ? "source" : "cut"));
    }
    if (!ml_progress(&call, 1))
        ML_ZERO(*distance);
    return ml_end_call(&call);
}
