#include "measure.h"

#include "../error/hausdorff.h"
#include "../geometry/id_map.h"
#include "../geometry/spatial_split.h"
#include "../mesh/chunks.h"

#define ML_MEASURE_TOLERANCE 0.009f

enum {
    ML_MEASURE_CHUNK = 4096,
    ML_MEASURE_SPAN = 4096,
    ML_MEASURE_PROBES = 1024,
    ML_TRIANGLES_PER_POLL = 64,
    ML_CORNERS_PER_POLL = 1 << 18
};

typedef struct ml_mesh_sorter {
    const ml_source* source;
    const ml_space* space;
    ml_weld weld;
    ml_chunks chunks;
    ml_vec* points;
    uint32_t* corners; // in an order that follows space, which is all the sorting that a surface needs
    uint32_t* triangles;
    uint8_t* has_area;
} ml_mesh_sorter;

typedef struct ml_measurement {
    const ml_measured_mesh* from;
    ml_triangle_bvh* to;
    float floor;
    float* worst; // squared, for each span
} ml_measurement;

static void ml_order_chunk(void* data, uint32_t chunk, ml_arena* scratch) {
    const ml_mesh_sorter* sorter = (const ml_mesh_sorter*)data;
    const ml_source* source = sorter->source;
    uint32_t begin = sorter->chunks.offsets[chunk], count = sorter->chunks.offsets[chunk + 1] - begin;
    ml_site* sites = ML_PUSH(scratch, ml_site, count);
    if (!sites)
        return;
    for (uint32_t i = 0; i < count; ++i)
        sites[i] = ml_triangle_site(source, sorter->chunks.triangles[begin + i]);
    ml_sort_into_runs(sites, count, begin);
    for (size_t i = 0; i < count; ++i) {
        uint32_t t = sites[i].index, *corners = sorter->corners + (begin + i) * 3;
        for (uint32_t k = 0; k < 3; ++k)
            corners[k] = sorter->weld.points[ml_source_index(source, (size_t)t * 3 + k)];
        ml_shrink_line(corners);
        sorter->triangles[begin + i] = t;
        sorter->has_area[begin + i] =
            ml_has_area(ml_source_corner(source, t, 0), ml_source_corner(source, t, 1), ml_source_corner(source, t, 2));
    }
}

static void ml_localize_span(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_mesh_sorter* sorter = (const ml_mesh_sorter*)data;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v)
        sorter->points[v] = ml_to_local(sorter->space, ml_source_position(sorter->source, v));
}

bool ml_prepare_to_measure(ml_measured_mesh* mesh, const ml_source* source, const ml_space* space, ml_call* call) {
    ml_arena* arena = &call->scratch;
    ml_mesh_sorter sorter;
    sorter.source = source;
    sorter.space = space;
    sorter.points = ML_PUSH(arena, ml_vec, source->vertex_count);
    sorter.corners = ML_PUSH(arena, uint32_t, (size_t)source->triangle_count * 3);
    sorter.triangles = mesh->triangles = ML_PUSH(arena, uint32_t, source->triangle_count);
    sorter.has_area = mesh->has_area = ML_PUSH(arena, uint8_t, source->triangle_count);
    ml_mark mark = ml_get_mark(arena);
    if (!ml_ok(call) || !ml_weld_points(&sorter.weld, source, arena, call) ||
        !ml_make_chunks(&sorter.chunks, source, NULL, ML_MEASURE_CHUNK, arena, call) ||
        !ml_parallel(call, ml_order_chunk, &sorter, sorter.chunks.count) ||
        !ml_parallel_spans(call, ml_localize_span, &sorter, source->vertex_count, ML_MEASURE_SPAN * 16))
        return false;
    ml_pop(arena, mark);
    if (!ml_make_bvh(&mesh->surface, sorter.points, source->vertex_count, sorter.corners, source->triangle_count, NULL,
                     arena))
        return ml_ok(call);
    mesh->surface.sites = NULL;
    ml_look_for_slivers(&mesh->surface);
    ml_fit_boxes(&mesh->surface);
    return ml_ok(call);
}

static ml_nearest ml_probe(const ml_measurement* measurement, uint32_t triangle, float enough, uint32_t runs) {
    const ml_triangle_bvh* from = &measurement->from->surface;
    ml_nearest none = {0, FLT_MAX};
    ml_vec center = ml_centroid(ml_bvh_corner(from, triangle, 0), ml_bvh_corner(from, triangle, 1),
                                ml_bvh_corner(from, triangle, 2));
    return ml_search_bvh(measurement->to, center, NULL, none, enough, &runs);
}

// A triangle starts from where a neighbour went. The one before it in space may be on another layer of the surface.
static void ml_measure_span(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_measurement* measurement = (const ml_measurement*)data;
    const ml_triangle_bvh* from = &measurement->from->surface;
    ml_map points = ml_make_map(scratch, (end - begin) * 3);
    uint32_t* hints = ML_PUSH_ONES(scratch, uint32_t, (size_t)(end - begin) * 3);
    ml_directed_hausdorff bound;
    if (!ml_begin_directed_hausdorff(&bound, measurement->to, measurement->floor, ML_MEASURE_TOLERANCE, scratch))
        return;
    ml_share_budget(&bound, ml_divide_up(from->triangle_count, ML_MEASURE_SPAN));
    uint32_t hint = ml_probe(measurement, begin, 0, ML_MEASURE_SPAN).triangle;
    for (uint32_t t = begin; t < end && !(t % ML_TRIANGLES_PER_POLL ? scratch->failed : ml_should_stop(scratch)); ++t) {
        if (!measurement->from->has_area[t])
            continue;
        uint32_t* at_corners[3];
        for (uint32_t k = 0; k < 3; ++k) {
            at_corners[k] = &hints[ml_map_add(&points, from->corners[(size_t)t * 3 + k])];
            hint = *at_corners[k] != MESHLOD_NONE ? *at_corners[k] : hint;
        }
        ml_polygon polygon;
        ml_set_triangle(&polygon, from, t);
        ml_bound_polygon(&bound, &polygon, hint);
        hint = *at_corners[0] = *at_corners[1] = *at_corners[2] = bound.pieces[0].triangle;
    }
    measurement->worst[begin / ML_MEASURE_SPAN] = bound.worst;
}

// A few probes first find a distance that the answer cannot be under, so that no span labours to prove less.
float ml_measure_one_way(const ml_measured_mesh* from, ml_measured_mesh* to, const ml_space* space, ml_call* call) {
    uint32_t count = from->surface.triangle_count, spans = ml_divide_up(count, ML_MEASURE_SPAN);
    ml_measurement measurement = {from, &to->surface, 0, ML_PUSH_ZERO(&call->scratch, float, spans)};
    float squared = 0, least = ml_rounding_allowance(1);
    for (uint32_t t = 0; t < count && !ml_should_stop(&call->scratch); t += count / ML_MEASURE_PROBES + 1)
        if (from->has_area[t])
            squared = ml_maxf(squared, ml_probe(&measurement, t, ml_maxf(squared, least * least), UINT32_MAX).squared);
    measurement.floor = ml_maxf(sqrtf(squared), least);
    if (!ml_parallel_spans(call, ml_measure_span, &measurement, count, ML_MEASURE_SPAN))
        return 0;
    for (uint32_t span = 0; span < spans; ++span)
        squared = ml_maxf(squared, measurement.worst[span]);
    return (sqrtf(squared) + least) * space->unit;
}

ml_space ml_space_of_meshes(const ml_source* first, const ml_source* second, ml_arena* arena) {
    ml_vec low = {FLT_MAX, FLT_MAX, FLT_MAX}, high = ml_scale(low, -1);
    for (int i = 0; i < 2; ++i) {
        const ml_source* source = i ? second : first;
        for (size_t c = 0; c < (size_t)source->triangle_count * 3; ++c) {
            ml_vec position = ml_source_position(source, ml_source_index(source, c));
            low = ml_lower(low, position);
            high = ml_upper(high, position);
            if (c % ML_CORNERS_PER_POLL == 0 && ml_should_stop(arena))
                break;
        }
    }
    return ml_space_of_box(low, high);
}

static void ml_measure_meshes(meshlod_distance* distance, const ml_source sources[2], ml_call* call) {
    ml_space space = ml_space_of_meshes(&sources[0], &sources[1], &call->scratch);
    ml_measured_mesh cut, source;
    if (!ml_prepare_to_measure(&cut, &sources[0], &space, call) ||
        !ml_prepare_to_measure(&source, &sources[1], &space, call) || !ml_progress(call, 0.3f))
        return;
    distance->source_to_cut = ml_measure_one_way(&source, &cut, &space, call);
    if (ml_progress(call, 0.6f))
        distance->cut_to_source = ml_measure_one_way(&cut, &source, &space, call);
}

meshlod_result meshlod_measure(meshlod_distance* distance, const meshlod_mesh* cut, const meshlod_mesh* source,
                               const meshlod_host* host, meshlod_message* message) {
    if (!distance)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the distance is NULL");
    ML_ZERO(*distance);
    ml_call call;
    ml_source sources[2];
    ml_begin_call(&call, host, message);
    if (ml_open_positions(&sources[0], cut, &call) && ml_open_positions(&sources[1], source, &call)) {
        if (cut->triangle_count && source->triangle_count)
            ml_measure_meshes(distance, sources, &call);
        else if (cut->triangle_count || source->triangle_count)
            ml_check(&call, ml_fail(message, MESHLOD_ERROR_MESH, "the %s has no triangle to measure to",
                                    cut->triangle_count ? "source" : "cut"));
    }
    if (!ml_progress(&call, 1))
        ML_ZERO(*distance);
    return ml_end_call(&call);
}
