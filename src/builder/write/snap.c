// No point of any triangle moves farther than the farthest vertex. So one distance, added to every error and radius,
// keeps each promise against the source as it was before snapping.
#include "snap.h"

#include "../../core/meshopt.h"
#include "../dag/group_bvh.h"
#include "../geometry/bounds.h"

enum {
    ML_SNAP_SPAN = 256,
    ML_SNAP_BATCH = 32768 // meshlets between two reports of progress
};

typedef struct ml_snapper {
    meshlod_hierarchy before;
    meshlod_hierarchy* after;
    const ml_value_grid* grid;
    uint32_t batch_first;
    double* moves; // the farthest in each span, squared
} ml_snapper;

// Triangles go in strips, and vertices in order of first use, with any that no triangle uses last.
static void ml_order_meshlet(uint32_t* vertices, uint32_t* triangles, const meshlod_hierarchy* before,
                             const meshlod_meshlet* meshlet) {
    unsigned given[MESHLOD_MAX_MESHLET_TRIANGLES * 3], ordered[MESHLOD_MAX_MESHLET_TRIANGLES * 3];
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

static void ml_snap_meshlets(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_snapper* snapper = (const ml_snapper*)data;
    ml_vec points[MESHLOD_MAX_MESHLET_VERTICES];
    double farthest = 0;
    (void)scratch;
    for (uint32_t m = snapper->batch_first + begin; m < snapper->batch_first + end; ++m) {
        meshlod_meshlet meshlet = snapper->before.meshlets[m];
        uint32_t* vertices = snapper->after->meshlet_vertices + meshlet.first_vertex;
        uint32_t* triangles = snapper->after->meshlet_triangles + meshlet.first_triangle;
        ml_order_meshlet(vertices, triangles, &snapper->before, &meshlet);
        for (uint32_t v = 0; v < meshlet.vertex_count; ++v) {
            ml_vec position = ml_load_vec(snapper->before.vertices.positions + (size_t)vertices[v] * 3);
            points[v] = ml_snap_position(position, snapper->grid);
            double move = ml_squared_move(position, points[v]);
            farthest = move > farthest ? move : farthest;
        }
        if (meshlet.cone != ML_CONE_NEVER_CULLS)
            meshlet.cone = ml_bound_normals(points, triangles, meshlet.triangle_count);
        snapper->after->meshlets[m] = meshlet;
    }
    snapper->moves[(snapper->batch_first + begin) / ML_SNAP_SPAN] = farthest;
}

// Rounding up keeps the order of errors.
static float ml_add_move(float value, float move) {
    return value >= MESHLOD_ROOT_ERROR ? value : ml_round_up((double)value + (double)move);
}

static void ml_cover_move(meshlod_hierarchy* hierarchy, const meshlod_hierarchy* before, float move) {
    for (uint32_t g = 0; g < hierarchy->group_count; ++g) {
        meshlod_group group = before->groups[g];
        group.error = ml_add_move(group.error, move);
        group.geometric_error = ml_add_move(group.geometric_error, move);
        group.bounds.radius = ml_add_move(group.bounds.radius, move);
        for (uint32_t m = group.first_meshlet; m < group.first_meshlet + group.meshlet_count; ++m) {
            meshlod_meshlet* meshlet = &hierarchy->meshlets[m];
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

bool ml_snap_hierarchy(meshlod_hierarchy* hierarchy, const ml_value_grid* grid, float progress_share, ml_call* call) {
    ml_arena* arena = &call->scratch;
    uint32_t span_count = ml_divide_up(hierarchy->meshlet_count, ML_SNAP_SPAN);
    ml_snapper snapper = {*hierarchy, hierarchy, grid, 0, ML_PUSH(arena, double, span_count)};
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
    ml_cover_move(hierarchy, &snapper.before, ml_round_up(sqrt(farthest) * (1 + 1e-12)));

    ml_arena tree_scratch = ml_make_arena(call->allocator);
    ml_build_tree(hierarchy, arena, &tree_scratch);
    ml_check_memory(call, !tree_scratch.failed);
    ml_release_arena(&tree_scratch);
    return ml_ok(call);
}
