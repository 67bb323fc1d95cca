#include "rounded_seams.h"

#include "../geometry/simd.h"

// Points go into a hashed grid, where each cell keeps its lowest point. Cells are much wider than the tolerance and
// much narrower than an edge, so nearly every point is alone in its cell and far from its walls. Only if some are not
// are the triangles looked at.

#define ML_SEAM_ROUNDING 4e-6f // the default tolerance, as a share of the largest coordinate
#define ML_SEAM_CELL 48.0      // in tolerances

enum {
    ML_SEAM_SAMPLES = 1024,
    ML_TOLERANCES_PER_USUAL_EDGE = 256, // at least, by default
    ML_MOVES_PER_EDGE = 16,             // a point moves no further than its shortest edge over this
    ML_SEAM_SPAN = 1 << 12,
    ML_SEAM_BATCH = 32
};

typedef struct ml_grid_cell {
    int64_t at[3];
} ml_grid_cell;

typedef struct ml_seam_closer {
    const ml_source* source;
    uint32_t* points; // of the weld
    float tolerance;
    double cells_per_unit;
    uint32_t* table; // the lowest point of each cell
    uint32_t table_size;
    uint32_t* targets; // for each point, a lower one within the tolerance, or itself
    uint8_t* is_near;  // for each point, whether it has a target or is one
    uint32_t any_near;

    // For those points.
    uint32_t* edge_sums; // of hashes in which an edge cancels its reverse: 0 unless the point is on an open edge
    uint32_t* shortest;  // the bits of its shortest edge, squared; 0 if the point is locked
} ml_seam_closer;

static float ml_default_seam_tolerance(const ml_source* source) {
    float largest = 0;
    int exponents = 0, count = 0;
    for (uint32_t t = 0; t < source->triangle_count; t += 1 + source->triangle_count / ML_SEAM_SAMPLES * 2) {
        ml_vec a = ml_source_corner(source, t, 0), b = ml_source_corner(source, t, 1);
        largest = ml_maxf(largest, ml_maxf(fabsf(a.x), ml_maxf(fabsf(a.y), fabsf(a.z))));
        int exponent = 0;
        count += frexpf(ml_length(ml_sub(a, b)), &exponent) > 0;
        exponents += exponent;
    }
    float usual_edge = count ? ldexpf(1, exponents / count) : 0; // about their geometric mean
    return ml_minf(largest * ML_SEAM_ROUNDING, usual_edge / (float)ML_TOLERANCES_PER_USUAL_EDGE);
}

// In cells, and positive. The odd offset keeps round numbers away from the walls.
static inline double ml_grid_coordinate(const ml_seam_closer* closer, float value) {
    const double most = 1e12, scaled = (double)value * closer->cells_per_unit;
    return (fabs(scaled) < most ? scaled : 0) + (most + 0.37);
}

static inline ml_grid_cell ml_cell_of(const ml_seam_closer* closer, ml_vec p) {
    ml_grid_cell cell = {{(int64_t)ml_grid_coordinate(closer, p.x), (int64_t)ml_grid_coordinate(closer, p.y),
                          (int64_t)ml_grid_coordinate(closer, p.z)}};
    return cell;
}

static inline uint32_t ml_cell_slot(const ml_seam_closer* closer, ml_grid_cell cell) {
    uint64_t hash = 0;
    for (uint32_t axis = 0; axis < 3; ++axis)
        hash = ((hash ^ hash >> 29) + (uint64_t)cell.at[axis]) * 0x9e3779b97f4a7c15u;
    return (uint32_t)((hash >> 32) * closer->table_size >> 32);
}

// The cell's slot. If it has none, `claimant` gets a new one or, if that is MESHLOD_NONE, a free one is returned.
static inline uint32_t* ml_find_grid_cell(const ml_seam_closer* closer, ml_grid_cell cell, uint32_t claimant) {
    for (uint32_t slot = ml_cell_slot(closer, cell);; slot = slot + 1 < closer->table_size ? slot + 1 : 0) {
        uint32_t* entry = &closer->table[slot];
        uint32_t holder = ml_atomic_load(entry);
        if (holder == MESHLOD_NONE && claimant != MESHLOD_NONE)
            holder = ml_atomic_swap_if(entry, MESHLOD_NONE, claimant);
        if (holder == MESHLOD_NONE)
            return entry;
        ml_grid_cell other = ml_cell_of(closer, ml_source_position(closer->source, holder));
        if (memcmp(&other, &cell, sizeof(cell)) == 0)
            return entry;
    }
}

// Vertices that no triangle uses may hold anything.
static inline bool ml_is_grid_point(const ml_seam_closer* closer, uint32_t vertex) {
    ml_vec p = ml_source_position(closer->source, vertex);
    return closer->points[vertex] == vertex && ml_in_range(p.x) && ml_in_range(p.y) && ml_in_range(p.z);
}

static void ml_clear_grid(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    (void)scratch;
    memset(((const ml_seam_closer*)data)->table + begin, 0xff, (end - begin) * sizeof(uint32_t));
}

// Leaves each point's slot in `targets`.
static void ml_fill_grid(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_seam_closer* closer = (const ml_seam_closer*)data;
    (void)scratch;
    for (uint32_t first = begin; first < end; first += ML_SEAM_BATCH) {
        ml_grid_cell cells[ML_SEAM_BATCH];
        uint32_t points[ML_SEAM_BATCH], count = 0;
        for (uint32_t v = first; v < ml_min(first + ML_SEAM_BATCH, end); ++v) {
            closer->targets[v] = MESHLOD_NONE;
            if (!ml_is_grid_point(closer, v))
                continue;
            cells[count] = ml_cell_of(closer, ml_source_position(closer->source, v));
            ml_prefetch(&closer->table[ml_cell_slot(closer, cells[count])]);
            points[count++] = v;
        }
        for (uint32_t i = 0; i < count; ++i) {
            uint32_t* entry = ml_find_grid_cell(closer, cells[i], points[i]);
            ml_atomic_min(entry, points[i]);
            closer->targets[points[i]] = (uint32_t)(entry - closer->table);
        }
    }
}

static uint32_t ml_find_seam_target(const ml_seam_closer* closer, uint32_t point, uint32_t slot) {
    ml_vec p = ml_source_position(closer->source, point);
    ml_grid_cell own = ml_cell_of(closer, p);
    int64_t steps[3];
    uint32_t walls = 0, target = point;
    for (uint32_t axis = 0; axis < 3; ++axis) {
        double inside = ml_grid_coordinate(closer, ml_component(p, axis)) - (double)own.at[axis];
        steps[axis] = inside < 0.5 ? -1 : 1;
        walls |= (uint32_t)(fabs(inside - 0.5) > 0.5 - 1 / ML_SEAM_CELL) << axis;
    }
    for (uint32_t crossed = walls;; crossed = (crossed - 1) & walls) {
        ml_grid_cell cell = own;
        for (uint32_t axis = 0; axis < 3; ++axis)
            cell.at[axis] += crossed >> axis & 1 ? steps[axis] : 0;
        uint32_t other = crossed ? *ml_find_grid_cell(closer, cell, MESHLOD_NONE) : closer->table[slot];
        if (other < target && ml_length(ml_sub(ml_source_position(closer->source, other), p)) <= closer->tolerance)
            target = other;
        if (crossed == 0)
            return target;
    }
}

static void ml_find_seam_targets(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    ml_seam_closer* closer = (ml_seam_closer*)data;
    bool any = false;
    (void)scratch;
    for (uint32_t v = begin; v < end; ++v) {
        uint32_t ahead = closer->targets[ml_min(v + ML_SEAM_BATCH, end - 1)];
        ml_prefetch(&closer->table[ahead == MESHLOD_NONE ? 0 : ahead]);
        closer->targets[v] =
            closer->targets[v] == MESHLOD_NONE ? v : ml_find_seam_target(closer, v, closer->targets[v]);
        any |= closer->targets[v] != v;
    }
    if (any)
        ml_atomic_add(&closer->any_near, 1);
}

static inline uint32_t ml_hash_point(uint32_t point) {
    uint32_t hash = (point + 1) * 0x9e3779b1u;
    return (hash ^ hash >> 15) * 0x85ebca6bu;
}

static void ml_inspect_near_points(void* data, uint32_t begin, uint32_t end, ml_arena* scratch) {
    const ml_seam_closer* closer = (const ml_seam_closer*)data;
    const ml_source* source = closer->source;
    (void)scratch;
    for (size_t t = begin; t < end; ++t) {
        uint32_t points[3];
        for (uint32_t k = 0; k < 3; ++k)
            points[k] = closer->points[ml_source_index(source, t * 3 + k)];
        for (uint32_t k = 0; k < 3; ++k) {
            if (!closer->is_near[points[k]])
                continue;
            uint32_t point = points[k], others[2] = {points[(k + 1) % 3], points[(k + 2) % 3]};
            ml_atomic_add(&closer->edge_sums[point], ml_hash_point(others[0]) - ml_hash_point(others[1]));
            for (uint32_t i = 0; i < 2; ++i) {
                float squared =
                    ml_distance_squared(ml_source_position(source, point), ml_source_position(source, others[i]));
                uint32_t bits;
                memcpy(&bits, &squared, sizeof(bits));
                if (others[i] != point)
                    ml_atomic_min(&closer->shortest[point], bits);
            }
        }
    }
}

static bool ml_may_close(const ml_seam_closer* closer, uint32_t point, uint32_t target) {
    float shortest, squared = ml_distance_squared(ml_source_position(closer->source, point),
                                                  ml_source_position(closer->source, target));
    memcpy(&shortest, &closer->shortest[point], sizeof(shortest));
    return closer->edge_sums[point] != 0 && closer->edge_sums[target] != 0 && shortest > 0 &&
           squared * (float)(ML_MOVES_PER_EDGE * ML_MOVES_PER_EDGE) <= shortest;
}

// Keeps the targets that are to be moved to, and returns whether there is any.
static bool ml_choose_seam_moves(ml_seam_closer* closer, ml_arena* arena, ml_call* call) {
    const ml_source* source = closer->source;
    uint32_t* targets = closer->targets;
    closer->is_near = ML_PUSH_ZERO(arena, uint8_t, source->vertex_count);
    closer->edge_sums = ML_PUSH_ZERO(arena, uint32_t, source->vertex_count);
    closer->shortest = ML_PUSH_ONES(arena, uint32_t, source->vertex_count);
    if (!ml_check_memory(call, !arena->failed))
        return false;
    for (uint32_t v = 0; v < source->vertex_count; ++v) {
        if (targets[v] != v)
            closer->is_near[v] = closer->is_near[targets[v]] = 1;
        if (source->mesh.locks && source->mesh.locks[v])
            closer->shortest[closer->points[v]] = 0;
    }
    bool any = false;
    ml_parallel_spans(call, ml_inspect_near_points, closer, source->triangle_count, ML_SEAM_SPAN);
    for (uint32_t v = 0; v < source->vertex_count; ++v) {
        bool moves = targets[v] != v && targets[targets[v]] == targets[v] && ml_may_close(closer, v, targets[v]);
        targets[v] = moves ? targets[v] : v;
        any |= moves;
    }
    return any && ml_ok(call);
}

static void ml_move_seam_points(ml_source* source, const ml_seam_closer* closer, ml_call* call) {
    ml_vec* positions = ML_PUSH(&call->scratch, ml_vec, source->vertex_count);
    if (!positions)
        return;
    for (uint32_t v = 0; v < source->vertex_count; ++v) {
        uint32_t point = closer->points[v], target = closer->targets[point];
        positions[v] = ml_source_position(source, target == point ? v : target);
        closer->points[v] = target;
    }
    source->mesh.positions = positions;
    source->mesh.position_stride = sizeof(ml_vec);
}

static void ml_close_seams(ml_source* source, uint32_t* points, ml_call* call) {
    ml_arena arena = ml_make_arena(call->allocator);
    ml_seam_closer closer;
    ML_ZERO(closer);
    closer.source = source;
    closer.points = points;
    closer.tolerance =
        source->mesh.seam_tolerance != 0 ? source->mesh.seam_tolerance : ml_default_seam_tolerance(source);
    if (!(closer.tolerance > 0))
        return;
    closer.cells_per_unit = 1 / ((double)closer.tolerance * ML_SEAM_CELL);
    closer.table_size = source->vertex_count * 2 + 1;
    closer.table = ML_PUSH(&arena, uint32_t, closer.table_size);
    closer.targets = ML_PUSH(&arena, uint32_t, source->vertex_count);
    if (ml_check_memory(call, !arena.failed) &&
        ml_parallel_spans(call, ml_clear_grid, &closer, closer.table_size, ML_SEAM_SPAN * 8) &&
        ml_parallel_spans(call, ml_fill_grid, &closer, source->vertex_count, ML_SEAM_SPAN) &&
        ml_parallel_spans(call, ml_find_seam_targets, &closer, source->vertex_count, ML_SEAM_SPAN) && closer.any_near &&
        ml_choose_seam_moves(&closer, &arena, call))
        ml_move_seam_points(source, &closer, call);
    ml_release_arena(&arena);
}

bool ml_weld_and_close_seams(ml_weld* weld, ml_source* source, ml_arena* arena, ml_call* call) {
    if (ml_weld_points(weld, source, arena, call))
        ml_close_seams(source, weld->points, call);
    return ml_ok(call) && ml_weld_vertices(weld, source, arena, call);
}
