#include "half_edge_collapse.h"

#include "../../hierarchy/borders.h"

// Penalties, as shares of the move, squared.
#define ML_SHARP_TURN_COST 0.1f
#define ML_OPEN_PINCH_COST 0.25f
#define ML_CLOSED_PINCH_COST 4096.0f // a closed manifold should stay one

#define ML_FAST_DRIFT 0.5f // the share of earlier attribute error, squared, that adds to a later one nearby

enum {
    ML_MAX_TARGET_WALK = 64
};

void ml_gather_fan(ml_point_merger* merger, uint32_t point) {
    ml_fast_mesh* mesh = merger->mesh;
    ml_fan* fan = &merger->fan;
    uint32_t count = 0, *link = &mesh->points[point].first_corner;
    for (uint32_t c = *link, valence = mesh->points[point].valence; count < valence;) {
        ml_fast_triangle* triangle = &mesh->triangles[c / 4];
        uint32_t k = c % 4, *next_link = &triangle->next_corners[k];
        fan->corners[count] = *link = c; // a dead triangle drops out of the list
        fan->nexts[count] = triangle->points[ml_corner_after(k)];
        fan->previouses[count] = triangle->points[ml_corner_before(k)];
        link = triangle->is_live ? next_link : link;
        count += triangle->is_live;
        c = *next_link;
    }
    *link = MESHLOD_NONE;
    const uint32_t padding[3][3] = {{fan->corners[0], fan->corners[0], fan->corners[0]},
                                    {fan->nexts[0], fan->nexts[0], fan->nexts[0]},
                                    {fan->previouses[0], fan->previouses[0], fan->previouses[0]}};
    memcpy(fan->corners + count, padding[0], sizeof(padding[0]));
    memcpy(fan->nexts + count, padding[1], sizeof(padding[1]));
    memcpy(fan->previouses + count, padding[2], sizeof(padding[2]));
    for (uint32_t first = 0; first < count; first += 4) {
        ml_store_spokes(fan->to_next, first, ml_gather_steps(mesh->points, point, fan->nexts + first));
        ml_store_spokes(fan->to_previous, first, ml_gather_steps(mesh->points, point, fan->previouses + first));
    }
    fan->hub = point;
    fan->count = count;
}

static inline void ml_divide_fan(ml_fan* fan, uint32_t target) {
    uint32_t dying = 0, staying = 0;
    for (uint32_t i = 0; i < fan->count; ++i) {
        uint32_t dies = (uint32_t)(fan->nexts[i] == target) | (uint32_t)(fan->previouses[i] == target);
        fan->dying[dying] = fan->staying[staying] = i;
        dying += dies;
        staying += dies ^ 1;
    }
    fan->target = target;
    fan->dying_count = dying;
    fan->staying_count = staying;
}

// Every material and every locked point keeps a triangle.
static inline meshlod_stall ml_check_fan_losses(const ml_fan* fan, ml_fast_mesh* mesh) {
    const ml_fast_point* target = &mesh->points[fan->target];
    if (target->flags & ML_FAST_LOCKED && target->valence + fan->staying_count == fan->dying_count)
        return ml_fast_lock_stall(mesh, fan->target);
    for (const uint32_t* i = fan->dying; i < fan->dying + fan->dying_count; ++i) {
        uint32_t apex = fan->nexts[*i] ^ fan->previouses[*i] ^ fan->target, of_material = 0, at_apex = 0;
        const uint32_t* material = ml_fast_material_count(mesh, fan->corners[*i] / 4);
        if (*material > fan->dying_count && mesh->points[apex].valence > fan->dying_count)
            continue;
        for (const uint32_t* j = fan->dying; j < fan->dying + fan->dying_count; ++j) {
            of_material += ml_fast_material_count(mesh, fan->corners[*j] / 4) == material;
            at_apex += fan->nexts[*j] == apex || fan->previouses[*j] == apex;
        }
        if (of_material == *material)
            return MESHLOD_STALL_MATERIALS;
        if (at_apex == mesh->points[apex].valence && mesh->points[apex].flags & ML_FAST_LOCKED)
            return ml_fast_lock_stall(mesh, apex);
    }
    return MESHLOD_STALL_NONE;
}

// How many of the target's triangles have the other point. Of a huge fan, only the first are counted.
static uint32_t ml_count_at_target(ml_fast_mesh* mesh, uint32_t target, uint32_t other) {
    uint32_t count = 0, *link = &mesh->points[target].first_corner;
    for (uint32_t steps = 0; *link != MESHLOD_NONE && steps < ML_MAX_TARGET_WALK;) {
        ml_fast_triangle* triangle = &mesh->triangles[*link / 4];
        uint32_t* next_link = &triangle->next_corners[*link % 4];
        if (triangle->is_live) {
            count += triangle->points[0] == other || triangle->points[1] == other || triangle->points[2] == other;
            link = next_link;
            ++steps;
        } else {
            *link = *next_link;
        }
    }
    return count;
}

// An open edge from the hub to a locked point would become one between two locked points. If they have an edge already,
// another group may rely on how often it is run.
static bool ml_changes_border(const ml_fan* fan, ml_fast_mesh* mesh) {
    for (uint32_t i = 0; i < fan->count * 2; ++i) {
        uint32_t other = i % 2 ? fan->nexts[i / 2] : fan->previouses[i / 2];
        if (other == fan->target || !(mesh->points[other].flags & ML_FAST_LOCKED))
            continue;
        int net = 0;
        for (uint32_t j = 0; j < fan->count; ++j)
            net += (int)(fan->nexts[j] == other) - (int)(fan->previouses[j] == other);
        uint32_t uses = net != 0 ? ml_count_at_target(mesh, fan->target, other) : 0;
        bool is_crowded = uses > ML_CROWDED_EDGE + fan->dying_count;
        if (net != 0 && !is_crowded && (uses > 0 || mesh->points[fan->target].valence > ML_MAX_TARGET_WALK))
            return true;
    }
    return false;
}

// Whether the hub and the target have a neighbour in common besides those of the triangles that die. Their edges to it
// would become one, with more than two triangles.
static bool ml_fan_pinches(ml_point_merger* merger) {
    ml_fast_mesh* mesh = merger->mesh;
    const ml_fan* fan = &merger->fan;
    uint32_t mark = ++merger->mark, common = 0, c = mesh->points[fan->target].first_corner;
    for (const uint32_t* i = fan->staying; i < fan->staying + fan->staying_count; ++i)
        mesh->points[fan->nexts[*i]].mark = mark;
    for (const uint32_t* i = fan->dying; i < fan->dying + fan->dying_count; ++i)
        mesh->points[fan->nexts[*i] ^ fan->previouses[*i] ^ fan->target].mark = 0;
    for (uint32_t steps = 0; c != MESHLOD_NONE && steps < ML_MAX_TARGET_WALK; ++steps) {
        const ml_fast_triangle* triangle = &mesh->triangles[c / 4];
        common |= triangle->is_live & (uint32_t)(mesh->points[triangle->points[ml_corner_after(c % 4)]].mark == mark);
        c = triangle->next_corners[c % 4];
    }
    return common != 0;
}

// Works out four triangles as they would be, and how far each keeps facing as it did: below 0 it has turned over or
// been squashed flat, and below 1 it has turned sharply.
ML_INLINE void ml_move_triangles(float* agreements, ml_fan* fan, const ml_fast_mesh* mesh, ml_vec step,
                                 uint32_t first) {
    const ml_fast_triangle* triangles = mesh->triangles;
    const uint32_t* at = fan->corners + first;
    ml_vec4 a = ml_load_spokes(fan->to_next, first), b = ml_load_spokes(fan->to_previous, first),
            d = ml_splat_vec4(step);
    ml_vec4 old_normal = ml_cross4(a, b), normal = ml_cross4(ml_sub_vec4(a, d), ml_sub_vec4(b, d));
    ml_f4 old_size = ml_dot4(old_normal, old_normal), size = ml_dot4(normal, normal),
          facing = ml_dot4(old_normal, normal);
    ml_f4 tiny = ml_splat4(1e-30f), inverse = ml_div4(ml_splat4(1), ml_add4(size, tiny)), volume = ml_dot4(d, normal);
    ml_f4 of_target = ml_mul4(facing, inverse), of_next = ml_mul4(ml_dot4(ml_cross4(b, d), normal), inverse);
    ml_f4 of_previous = ml_sub4(ml_splat4(1), ml_add4(of_target, of_next));
    ml_store4(fan->sizes + first, size);
    ml_store4(fan->heights + first, ml_mul4(ml_mul4(volume, volume), inverse));
    ml_store4(fan->weights[0] + first, of_next);
    ml_store4(fan->weights[1] + first, of_previous);
    ml_store4(fan->insides + first, ml_min4(of_target, ml_min4(of_next, of_previous)));

    // Sharply is by 60 degrees at once, or to 0.3 of how it first agreed with its surroundings.
    ml_f4 length = ml_sqrt4(inverse), zero = ml_splat4(0);
    ml_f4 turn = ml_div4(ml_mul4(facing, length), ml_mul4(ml_sqrt4(ml_add4(old_size, tiny)), ml_splat4(0.5f)));
    ml_vec4 up =
        ml_set_vec4(triangles[at[0] / 4].up, triangles[at[1] / 4].up, triangles[at[2] / 4].up, triangles[at[3] / 4].up);
    ml_f4 lean = ml_mul4(ml_mul4(ml_dot4(up, normal), length), ml_splat4(1 / 0.3f));
    lean = ml_select4(ml_less4(zero, ml_dot4(up, old_normal)), lean, turn);
    ml_f4 agreement =
        ml_select4(ml_less4(size, ml_mul4(old_size, ml_splat4(1e-6f))), ml_splat4(-1), ml_min4(turn, lean));
    ml_store4(agreements + first, ml_select4(ml_less4(tiny, old_size), agreement, ml_splat4(1)));
}

// Returns the least agreement. `*height` is the hub's over the triangle that holds it best, squared.
static inline float ml_move_fan(float* height, ml_fan* fan, const ml_fast_mesh* mesh, ml_vec step) {
    float agreements[ML_FAN_ROOM], least = 1;
    for (uint32_t first = 0; first < fan->count; first += 4)
        ml_move_triangles(agreements, fan, mesh, step, first);
    uint32_t holder = fan->staying[0];
    float most = -FLT_MAX;
    for (const uint32_t* i = fan->staying; i < fan->staying + fan->staying_count; ++i) {
        least = ml_minf(least, agreements[*i]);
        holder = fan->insides[*i] > most ? *i : holder;
        most = ml_maxf(fan->insides[*i], most);
    }
    fan->holder = holder;
    *height = fan->heights[holder];
    return least;
}

static inline meshlod_stall ml_check_merge(ml_point_merger* merger) {
    ml_fast_mesh* mesh = merger->mesh;
    ml_fan* fan = &merger->fan;
    if (mesh->points[fan->hub].flags & ML_FAST_RIM && mesh->points[fan->target].flags & ML_FAST_LOCKED &&
        ml_changes_border(fan, mesh))
        return ml_fast_lock_stall(mesh, fan->target);
    return ml_check_fan_losses(fan, mesh);
}

ml_merge_cost ml_try_merge(ml_point_merger* merger, uint32_t target, float estimate, float limit) {
    ml_fast_mesh* mesh = merger->mesh;
    ml_fan* fan = &merger->fan;
    ml_divide_fan(fan, target);
    ml_merge_cost cost = {FLT_MAX, estimate, 0, ml_check_merge(merger)};
    if (cost.stall != MESHLOD_STALL_NONE)
        return cost;

    // With no new vertex, a mesh of many small UV islands reduces only if triangles cross their seams. Such a triangle
    // is wrong all over, so it waits until it is no longer than the error.
    float crossing = ml_match_vertices(fan, mesh, &merger->judge, merger->may_cross);
    if (crossing > 0 && !merger->may_cross) {
        cost.stall = MESHLOD_STALL_SEAMS;
        return cost;
    }
    cost.rank = crossing;
    if (cost.rank > limit)
        return cost;

    ml_vec step = ml_sub(mesh->points[target].position, mesh->points[fan->hub].position);
    float length = ml_dot(step, step), height = length / 4; // for a tip, whose triangles all go
    float agreement = fan->staying_count ? ml_move_fan(&height, fan, mesh, step) : 1;
    if (agreement <= 0 && !merger->may_fold) {
        cost.rank = FLT_MAX;
        cost.stall = MESHLOD_STALL_SHAPE;
        return cost;
    }
    cost.distance = ml_maxf(estimate, agreement <= 0 ? length : height);
    cost.rank = ml_maxf(cost.distance, agreement < 1 ? length * ML_SHARP_TURN_COST : 0);
    if (crossing > 0) {
        cost.attributes = crossing;
    } else if (cost.rank <= limit && merger->judge.counts_any && fan->staying_count > 0) {
        cost.attributes =
            ml_fan_attribute_error(fan, mesh, &merger->judge) + mesh->points[fan->hub].drift * ML_FAST_DRIFT;
        cost.rank = ml_maxf(cost.rank, cost.attributes);
    }
    float pinch = length * (mesh->has_rim ? ML_OPEN_PINCH_COST : ML_CLOSED_PINCH_COST);
    if (cost.rank <= limit && pinch > limit && fan->dying_count <= 2 && ml_fan_pinches(merger))
        cost.rank = pinch;
    return cost;
}

static inline void ml_inherit_quadrics(ml_fast_mesh* mesh, uint32_t hub, uint32_t target) {
    const ml_fast_point* from = &mesh->points[hub];
    ml_fast_point* into = &mesh->points[target];
    ml_vec step = ml_sub(into->position, from->position);
    ml_add_quadric(&into->faces, &from->faces, step);
    if (!(from->flags & ML_FAST_OUTLINE))
        return;
    if (!(into->flags & ML_FAST_OUTLINE))
        ML_ZERO(mesh->outlines[target]);
    ml_add_quadric(&mesh->outlines[target], &mesh->outlines[hub], step);
    into->flags |= ML_FAST_OUTLINE;
}

void ml_apply_merge(ml_point_merger* merger, ml_merge_cost cost) {
    ml_fast_mesh* mesh = merger->mesh;
    const ml_fan* fan = &merger->fan;
    ml_fast_point* into = &mesh->points[fan->target];
    ml_inherit_quadrics(mesh, fan->hub, fan->target);
    into->drift = ml_maxf(into->drift, cost.attributes);
    for (const uint32_t* i = fan->dying; i < fan->dying + fan->dying_count; ++i)
        ml_kill_fast_triangle(mesh, fan->corners[*i] / 4);
    for (const uint32_t* i = fan->staying; i < fan->staying + fan->staying_count; ++i) {
        uint32_t corner = fan->corners[*i];
        ml_fast_triangle* triangle = &mesh->triangles[corner / 4];
        triangle->points[corner % 4] = fan->target;
        triangle->vertices[corner % 4] = fan->vertices[*i];
        triangle->next_corners[corner % 4] = into->first_corner;
        into->first_corner = corner;
    }
    into->valence += fan->staying_count;
    mesh->points[fan->hub].valence = 0;
}
