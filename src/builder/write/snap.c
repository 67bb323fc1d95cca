// No point of any triangle moves farther than the farthest vertex. So one distance, added to every error and radius,
// keeps each promise against the source as it was before snapping. How far a texture slides differs widely over a mesh,
// so that is added group by group.
#include "snap.h"

#include "../../core/meshopt.h"
#include "../../core/sphere.h"
#include "../dag/group_bvh.h"
#include "../error/error.h"
#include "../geometry/bounds.h"
#include "surface_measures.h"

enum {
    ML_SNAP_SPAN = 256,
    ML_SNAP_BATCH = 32768 // meshlets between two reports of progress
};

typedef struct ml_snapper {
    meshlod_hierarchy before;
    meshlod_hierarchy* after;
    const ml_vertex_format* format;
    bool packed;
    uint32_t batch_first;
    double* moves; // the farthest in each span, squared
    float* slides; // of each meshlet's textures
} ml_snapper;

// Triangles go in strips, and vertices in order of first use, with any that no triangle uses last.
static void ml_order_meshlet(uint32_t* vertices, uint32_t* triangles, const meshlod_hierarchy* before,
                             const meshlod_meshlet* meshlet) {
    unsigned given[MESHLOD_MAX_MESHLET_TRIANGLES * 3] = {0}, ordered[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
    uint32_t corners = meshlet->triangle_count * 3;
    for (uint32_t i = 0; i < corners; ++i)
        given[i] = before->meshlet_triangles[meshlet->first_triangle + i / 3] >> 8 * (i % 3) & 0xff;
    meshopt_optimizeVertexCacheStrip(ordered, given, corners, meshlet->vertex_count);

    uint32_t numbers[MESHLOD_MAX_MESHLET_VERTICES], next = 0;
    memset(numbers, 0xff, sizeof(numbers));
    memset(triangles, 0, meshlet->triangle_count * sizeof(uint32_t));
    for (uint32_t i = 0; i < corners; ++i) {
        if (numbers[ordered[i]] == MESHLOD_NONE)
            numbers[ordered[i]] = next++;
        triangles[i / 3] |= numbers[ordered[i]] << 8 * (i % 3);
    }
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        vertices[numbers[v] == MESHLOD_NONE ? next++ : numbers[v]] =
            before->meshlet_vertices[meshlet->first_vertex + v];
}

static double ml_squared_move(ml_vec from, ml_vec to) {
    double x = (double)to.x - (double)from.x, y = (double)to.y - (double)from.y, z = (double)to.z - (double)from.z;
    return x * x + y * y + z * z;
}

static ml_vec ml_snap_position(ml_vec position, float step) {
    return ml_make_vec(ml_snap_value(position.x, step), ml_snap_value(position.y, step),
                       ml_snap_value(position.z, step));
}

// In mesh units: the farthest that a UV moves, at the size that its texture has on this meshlet.
static float ml_texture_slide(const ml_snapper* snapper, const meshlod_meshlet* meshlet) {
    double slide = 0;
    for (uint32_t f = 1; f < snapper->format->field_count; ++f) {
        if (snapper->format->fields[f].kind != MESHLOD_ATTRIBUTE_UV)
            continue;
        float step = ml_meshlet_step(&snapper->before, meshlet, snapper->format, f);
        double farthest = 0;
        for (uint32_t v = 0; v < meshlet->vertex_count; ++v) {
            const float* uv = ml_field_floats(&snapper->before, meshlet, v, f);
            ml_vec point = ml_make_vec(uv[0], uv[1], 0);
            farthest = fmax(farthest, ml_squared_move(point, ml_snap_position(point, step)));
        }
        slide = fmax(slide, sqrt(farthest) * ml_texture_size(&snapper->before, meshlet, f));
    }
    return ml_round_up(fmin(slide, 2 * (double)meshlet->bounds.radius));
}

// Packed positions are stored about the sphere's centre. So it moves onto the grid, and as far towards the middle of
// their box as it takes for them to need no more bits than the box does.
static float ml_packed_center(float center, const ml_vec* points, uint32_t count, uint32_t axis, float step) {
    double low = DBL_MAX, high = -DBL_MAX;
    for (uint32_t v = 0; v < count; ++v) {
        low = fmin(low, (double)ml_component(points[v], axis) / (double)step);
        high = fmax(high, (double)ml_component(points[v], axis) / (double)step);
    }
    double half = ldexp(0.5, (int)ml_bit_width((uint32_t)(high - low)));
    double steps = high == low ? low : fmin(fmax(ml_nearest_steps(center, (double)step), high + 1 - half), low + half);
    return (float)(fmin(fmax(steps, low), high) * (double)step) + 0.0f;
}

// It keeps what the sphere had to spare for a mesh that deforms. The radius has 16 bits, which compress better.
static meshlod_sphere ml_packed_sphere(const ml_snapper* snapper, const meshlod_meshlet* meshlet,
                                       const ml_vec* points) {
    meshlod_sphere before = meshlet->bounds;
    float step = snapper->format->grids[0].step;
    double needed = 0;
    for (uint32_t v = 0; v < meshlet->vertex_count; ++v)
        needed = fmax(
            needed, ml_squared_move(ml_center(before), ml_load_vec(ml_field_floats(&snapper->before, meshlet, v, 0))));
    ml_vec center = ml_make_vec(ml_packed_center(before.x, points, meshlet->vertex_count, 0, step),
                                ml_packed_center(before.y, points, meshlet->vertex_count, 1, step),
                                ml_packed_center(before.z, points, meshlet->vertex_count, 2, step));
    meshlod_sphere sphere = ml_bound_points_about(center, points, meshlet->vertex_count);
    sphere.radius = ml_add_bounds((double)sphere.radius, fmax((double)before.radius - sqrt(needed), 0));
    uint32_t bits;
    memcpy(&bits, &sphere.radius, sizeof(bits));
    sphere.radius = meshlod_as_float_((bits + 0xffff) & 0xffff0000u);
    return sphere;
}

// Returns the square of the farthest move.
static double ml_snap_meshlet(const ml_snapper* snapper, uint32_t m) {
    const meshlod_hierarchy* before = &snapper->before;
    meshlod_meshlet meshlet = before->meshlets[m];
    const uint32_t* triangles = before->meshlet_triangles + meshlet.first_triangle;
    ml_vec points[MESHLOD_MAX_MESHLET_VERTICES];
    double farthest = 0;
    for (uint32_t v = 0; v < meshlet.vertex_count; ++v) {
        ml_vec position = ml_load_vec(ml_field_floats(before, &meshlet, v, 0));
        points[v] = ml_snap_position(position, snapper->format->grids[0].step);
        farthest = fmax(farthest, ml_squared_move(position, points[v]));
    }
    snapper->slides[m] = ml_texture_slide(snapper, &meshlet);
    if (meshlet.cone != ML_CONE_NEVER_CULLS)
        meshlet.cone = ml_bound_normals(points, triangles, meshlet.triangle_count);
    if (snapper->packed)
        meshlet.bounds = ml_packed_sphere(snapper, &meshlet, points);
    snapper->after->meshlets[m] = meshlet;
    return farthest;
}

static void ml_snap_meshlets(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_snapper* snapper = (const ml_snapper*)data;
    double farthest = 0;
    (void)scratch;
    for (uint32_t m = snapper->batch_first + begin; m < snapper->batch_first + end; ++m) {
        const meshlod_meshlet* meshlet = &snapper->before.meshlets[m];
        uint32_t* vertices = snapper->after->meshlet_vertices + meshlet->first_vertex;
        uint32_t* triangles = snapper->after->meshlet_triangles + meshlet->first_triangle;
        farthest = fmax(farthest, ml_snap_meshlet(snapper, m));
        if (!snapper->packed) {
            ml_order_meshlet(vertices, triangles, &snapper->before, meshlet);
            continue;
        }
        memcpy(vertices, snapper->before.meshlet_vertices + meshlet->first_vertex,
               meshlet->vertex_count * sizeof(uint32_t));
        memcpy(triangles, snapper->before.meshlet_triangles + meshlet->first_triangle,
               meshlet->triangle_count * sizeof(uint32_t));
    }
    snapper->moves[(snapper->batch_first + begin) / ML_SNAP_SPAN] = farthest;
}

// Rounding up keeps the order of errors.
static float ml_add_move(float value, float move) {
    return value >= MESHLOD_ROOT_ERROR ? value : ml_add_bounds((double)value, (double)move);
}

static void ml_cover_move(const ml_snapper* snapper, float move) {
    meshlod_hierarchy* hierarchy = snapper->after;
    const meshlod_hierarchy* before = &snapper->before;
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        meshlod_group group = before->groups[g];
        group.error = ml_add_move(group.error, move);
        group.geometric_error = ml_add_move(group.geometric_error, move);
        group.bounds.radius = ml_add_move(group.bounds.radius, move);
        for (uint32_t m = group.first_meshlet; m < group.first_meshlet + group.meshlet_count; ++m) {
            meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
            if (!snapper->packed)
                meshlet->bounds.radius = ml_add_move(meshlet->bounds.radius, move);
            if (meshlet->source_group != MESHLOD_NONE)
                group.bounds = ml_hold_sphere(group.bounds, hierarchy->groups[meshlet->source_group].bounds);
            hierarchy->bounds = ml_hold_sphere(hierarchy->bounds, meshlet->bounds);
        }
        hierarchy->groups[g] = group;
    }
    for (uint32_t l = 0; l < hierarchy->level_count; ++l) {
        hierarchy->levels[l] = before->levels[l];
        hierarchy->levels[l].error = ml_add_move(before->levels[l].error, move);
        hierarchy->levels[l].geometric_error = ml_add_move(before->levels[l].geometric_error, move);
    }
}

// A group's error is that of the meshlets made from it, and no less than that of its own. How UVs were rounded is
// independent of how simplifying moved them.
static void ml_cover_slides(meshlod_hierarchy* hierarchy, const float* slides, float* group_slides) {
    float source_error = hierarchy->levels[0].error;
    for (uint32_t m = 0; m < hierarchy->meshlet_count; ++m) {
        uint32_t source = hierarchy->meshlets[m].source_group;
        if (source != MESHLOD_NONE)
            group_slides[source] = ml_maxf(group_slides[source], slides[m]);
    }
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        meshlod_group* group = &hierarchy->groups[g];
        if (group->error < MESHLOD_ROOT_ERROR)
            group->error = ml_add_estimates(group->error, group_slides[g]);
        for (uint32_t m = group->first_meshlet; m < group->first_meshlet + group->meshlet_count; ++m) {
            const meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
            float error = meshlet->source_group == MESHLOD_NONE ? ml_add_move(source_error, slides[m])
                                                                : hierarchy->groups[meshlet->source_group].error;
            group->error = ml_maxf(group->error, error);
            for (uint32_t l = meshlod_meshlet_level(*meshlet); l <= group->level; ++l)
                hierarchy->levels[l].error = ml_maxf(hierarchy->levels[l].error, error);
        }
    }
}

bool ml_snap_hierarchy(meshlod_hierarchy* hierarchy, const ml_vertex_format* format, bool packed, float progress_share,
                       ml_call* call) {
    ml_arena* arena = &call->scratch;
    uint32_t span_count = ml_divide_up(hierarchy->meshlet_count, ML_SNAP_SPAN);
    ml_snapper snapper = {*hierarchy,
                          hierarchy,
                          format,
                          packed,
                          0,
                          ML_PUSH(arena, double, span_count),
                          ML_PUSH(arena, float, hierarchy->meshlet_count)};
    float* group_slides = ML_PUSH_ZERO(arena, float, hierarchy->group_count);
    hierarchy->meshlets = ML_PUSH(arena, meshlod_meshlet, hierarchy->meshlet_count);
    hierarchy->meshlet_vertices = ML_PUSH(arena, uint32_t, hierarchy->meshlet_vertex_count);
    hierarchy->meshlet_triangles = ML_PUSH(arena, uint32_t, hierarchy->meshlet_triangle_count);
    hierarchy->groups = ML_PUSH(arena, meshlod_group, hierarchy->group_count);
    hierarchy->levels = ML_PUSH(arena, meshlod_level, hierarchy->level_count);
    for (uint32_t count = hierarchy->meshlet_count, size; snapper.batch_first < count; snapper.batch_first += size) {
        size = ml_min(count - snapper.batch_first, ML_SNAP_BATCH);
        ml_progress(call, progress_share * (float)snapper.batch_first / (float)count);
        ml_parallel_spans(call, ml_snap_meshlets, &snapper, size, ML_SNAP_SPAN);
    }
    if (!ml_ok(call))
        return false;
    double farthest = 0;
    for (uint32_t s = 0; s < span_count; ++s)
        farthest = fmax(farthest, snapper.moves[s]);
    ml_cover_move(&snapper, ml_round_up(sqrt(farthest) * (1 + 1e-12)));
    if (hierarchy->level_count)
        ml_cover_slides(hierarchy, snapper.slides, group_slides);

    ml_arena tree_scratch = ml_make_arena(call->allocator);
    ml_build_tree(hierarchy, arena, &tree_scratch);
    ml_check_memory(call, !tree_scratch.failed);
    ml_release_arena(&tree_scratch);
    return ml_ok(call);
}
