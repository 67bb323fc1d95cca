#include "triangle_bvh.h"

enum {
    ML_MAX_SORTED = 1 << 20,
    ML_MAX_WALK = 32,
    ML_SLIVER_SAMPLES = 512,
    ML_MAX_PROJECTION_RUNS = 32 // among slivers, whose boxes all overlap, a search would visit every run
};

// Far enough that no search enters an empty box, and near enough that its square is finite.
#define ML_NOWHERE 1e18f

#define ML_SLIVER_BOX 8.0f // how much larger the face of a sliver's box is than the sliver

typedef struct ml_box_visit {
    uint32_t tier, index; // tier 0 is a run of triangles
    float squared;
} ml_box_visit;

bool ml_make_bvh(ml_triangle_bvh* surface, const ml_vec* points, uint32_t point_count, const uint32_t* corners,
                 uint32_t triangle_count, const uint32_t* twins, ml_arena* arena) {
    ML_ZERO(*surface);
    surface->points = points;
    surface->corners = corners;
    surface->triangle_count = triangle_count;
    surface->point_count = point_count;
    surface->twins = twins ? twins : ml_find_twins(corners, triangle_count, point_count, arena);
    uint32_t total = 0, count = ml_max(ml_divide_up(triangle_count, 4), 1);
    do {
        count = ml_divide_up(count, 4);
        surface->tier_starts[surface->tier_count++] = total;
        total += count;
    } while (count > 1);
    surface->boxes = ML_PUSH(arena, ml_box4, total);
    surface->capsules = ML_PUSH(arena, ml_capsule4, total);
    surface->sites = triangle_count <= ML_MAX_SORTED ? ML_PUSH(arena, ml_site, triangle_count) : NULL;
    return !arena->failed;
}

typedef struct ml_material_box {
    ml_vec low, high;
    float first_material, last_material;
} ml_material_box;

static inline void ml_set_box(ml_box4* boxes, uint32_t index, const ml_material_box* box) {
    ml_box4* four = &boxes[index / 4];
    for (uint32_t axis = 0; axis < 3; ++axis) {
        four->low[axis][index % 4] = ml_component(box->low, axis);
        four->high[axis][index % 4] = ml_component(box->high, axis);
    }
    four->first_material[index % 4] = box->first_material;
    four->last_material[index % 4] = box->last_material;
}

static ml_material_box ml_merge_boxes(const ml_box4* four) {
    ml_material_box box = {
        {ml_least4(ml_load4(four->low[0])), ml_least4(ml_load4(four->low[1])), ml_least4(ml_load4(four->low[2]))},
        {ml_largest4(ml_load4(four->high[0])), ml_largest4(ml_load4(four->high[1])),
         ml_largest4(ml_load4(four->high[2]))},
        ml_least4(ml_load4(four->first_material)),
        ml_largest4(ml_load4(four->last_material))};
    return box;
}

static inline uint32_t ml_triangle_at(const ml_triangle_bvh* surface, uint32_t place) {
    return surface->sorted ? surface->sorted[place].index : place;
}

static ml_vec ml_longest_edge(const ml_triangle_bvh* surface, uint32_t t) {
    ml_vec a = ml_bvh_corner(surface, t, 0), b = ml_bvh_corner(surface, t, 1), c = ml_bvh_corner(surface, t, 2);
    float ab = ml_distance_squared(a, b), bc = ml_distance_squared(b, c), ca = ml_distance_squared(c, a);
    return ab >= bc && ab >= ca ? ml_sub(b, a) : ml_sub(c, bc >= ca ? b : a);
}

void ml_look_for_slivers(ml_triangle_bvh* surface) {
    float boxes = 0, areas = 0;
    for (uint32_t t = 0; t < surface->triangle_count; t += 1 + surface->triangle_count / ML_SLIVER_SAMPLES * 2) {
        ml_vec edge = ml_longest_edge(surface, t);
        boxes += fabsf(edge.x * edge.y) + fabsf(edge.y * edge.z) + fabsf(edge.z * edge.x);
        areas += ml_length(
            ml_face_normal(ml_bvh_corner(surface, t, 0), ml_bvh_corner(surface, t, 1), ml_bvh_corner(surface, t, 2)));
    }
    surface->has_slivers = boxes > areas * ML_SLIVER_BOX;
    surface->boxes_fit &= !surface->has_slivers;
}

static ml_capsule ml_fit_run_capsule(const ml_triangle_bvh* surface, uint32_t run) {
    const float radii[12] = {0};
    ml_vec corners[12], direction = {0, 0, 0};
    uint32_t count = 0;
    for (uint32_t place = run * 4; place < ml_min(run * 4 + 4, surface->triangle_count); ++place) {
        uint32_t t = ml_triangle_at(surface, place);
        if (surface->absent && surface->absent[t])
            continue;
        direction = ml_add_direction(direction, ml_longest_edge(surface, t));
        for (uint32_t k = 0; k < 3; ++k)
            corners[count++] = ml_bvh_corner(surface, t, k);
    }
    return ml_fit_capsule(corners, radii, count, direction);
}

static void ml_fit_capsules(ml_triangle_bvh* surface) {
    const ml_capsule empty = {{0, 0, 0}, {0, 0, 0}, -1};
    uint32_t count = ml_max(ml_divide_up(surface->triangle_count, 16), 1);
    for (uint32_t run = 0; run < count * 4; ++run)
        ml_set_capsule(&surface->capsules[run / 4], run % 4, ml_fit_run_capsule(surface, run));
    for (uint32_t tier = 1; tier < surface->tier_count; ++tier, count = ml_divide_up(count, 4)) {
        const ml_capsule4* finer = surface->capsules + surface->tier_starts[tier - 1];
        for (uint32_t i = 0; i < ml_divide_up(count, 4) * 4; ++i)
            ml_set_capsule(&surface->capsules[surface->tier_starts[tier] + i / 4], i % 4,
                           i < count ? ml_merge_capsules(&finer[i]) : empty);
    }
}

void ml_sort_bvh(ml_triangle_bvh* surface) {
    for (uint32_t t = 0; t < surface->triangle_count; ++t) {
        ml_site site = {
            ml_centroid(ml_bvh_corner(surface, t, 0), ml_bvh_corner(surface, t, 1), ml_bvh_corner(surface, t, 2)), t};
        surface->sites[t] = site;
    }
    ml_sort_into_runs(surface->sites, surface->triangle_count, 0);
    surface->sorted = surface->sites;
    surface->boxes_fit = false;
    ml_look_for_slivers(surface);
}

void ml_fit_boxes(ml_triangle_bvh* surface) {
    const ml_material_box empty = {
        {ML_NOWHERE, ML_NOWHERE, ML_NOWHERE}, {-ML_NOWHERE, -ML_NOWHERE, -ML_NOWHERE}, ML_NOWHERE, -ML_NOWHERE};
    uint32_t count = ml_max(ml_divide_up(surface->triangle_count, 16), 1);
    for (uint32_t run = 0; run < count * 4; ++run) {
        ml_material_box box = empty;
        for (uint32_t place = run * 4; place < ml_min(run * 4 + 4, surface->triangle_count); ++place) {
            uint32_t t = ml_triangle_at(surface, place);
            if (surface->absent && surface->absent[t])
                continue;
            for (uint32_t k = 0; k < 3; ++k) {
                box.low = ml_lower(box.low, ml_bvh_corner(surface, t, k));
                box.high = ml_upper(box.high, ml_bvh_corner(surface, t, k));
            }
            float material = surface->materials ? (float)surface->materials[t] : 0;
            box.first_material = ml_minf(box.first_material, material);
            box.last_material = ml_maxf(box.last_material, material);
        }
        ml_set_box(surface->boxes, run, &box);
    }
    for (uint32_t tier = 1; tier < surface->tier_count; ++tier, count = ml_divide_up(count, 4)) {
        for (uint32_t i = 0; i < ml_divide_up(count, 4) * 4; ++i) {
            ml_material_box box =
                i < count ? ml_merge_boxes(surface->boxes + surface->tier_starts[tier - 1] + i) : empty;
            ml_set_box(surface->boxes + surface->tier_starts[tier], i, &box);
        }
    }
    if (surface->has_slivers)
        ml_fit_capsules(surface);
    surface->boxes_fit = true;
}

static inline ml_f4 ml_box_distance4(const ml_box4* boxes, ml_vec point) {
    ml_f4 sum = ml_splat4(0);
    for (uint32_t axis = 0; axis < 3; ++axis) {
        ml_f4 at = ml_splat4(ml_component(point, axis));
        ml_f4 gap = ml_max4(ml_sub4(ml_load4(boxes->low[axis]), at), ml_sub4(at, ml_load4(boxes->high[axis])));
        gap = ml_max4(gap, ml_splat4(0));
        sum = ml_add4(sum, ml_mul4(gap, gap));
    }
    return sum;
}

typedef struct ml_search {
    const ml_triangle_bvh* surface;
    ml_vec point;
    ml_search_cost cost;
    ml_nearest best;
    float enough;
    uint32_t runs_left;
} ml_search;

static void ml_search_run(ml_search* search, uint32_t run, float reach) {
    const ml_triangle_bvh* surface = search->surface;
    const ml_search_cost* cost = &search->cost;
    uint32_t triangles[4];
    for (uint32_t i = 0; i < 4; ++i)
        triangles[i] = ml_triangle_at(surface, ml_min(run * 4 + i, surface->triangle_count - 1));
    ml_vec4 corners[3];
    for (uint32_t k = 0; k < 3; ++k)
        corners[k] = ml_set_vec4(ml_bvh_corner(surface, triangles[0], k), ml_bvh_corner(surface, triangles[1], k),
                                 ml_bvh_corner(surface, triangles[2], k), ml_bvh_corner(surface, triangles[3], k));
    ml_frame4 frame;
    ml_make_frame4(&frame, corners[0], corners[1], corners[2]);
    float squared[4];
    ml_store4(squared, ml_frame_distance4(&frame, ml_splat_vec4(search->point)));
    for (uint32_t i = 0; i < 4; ++i) {
        ml_nearest found = {triangles[i], ml_material_cost(surface, cost->wanted, triangles[i], squared[i])};
        if (!(found.squared < ml_minf(search->best.squared, reach)) ||
            (surface->absent && surface->absent[triangles[i]]))
            continue;
        found.squared = cost->of ? cost->of(cost->user, found.triangle, found.squared) : found.squared;
        search->best = found.squared < search->best.squared ? found : search->best;
    }
}

static inline ml_f4 ml_node_distance4(const ml_search* search, uint32_t node) {
    const ml_box4* boxes = &search->surface->boxes[node];
    ml_f4 squared = ml_box_distance4(boxes, search->point);
    if (search->cost.wanted.otherwise > 0) {
        ml_f4 material = ml_splat4((float)search->cost.wanted.material), zero = ml_splat4(0);
        ml_f4 outside = ml_max4(ml_sub4(ml_load4(boxes->first_material), material),
                                ml_sub4(material, ml_load4(boxes->last_material)));
        squared = ml_max4(squared, ml_select4(ml_less4(zero, outside), ml_splat4(search->cost.wanted.otherwise), zero));
    }
    if (search->surface->has_slivers)
        squared = ml_max4(squared, ml_capsule_distance4(&search->surface->capsules[node], search->point));
    return squared;
}

// Passes over the boxes that are `reach` away or more, squared.
static void ml_search_within(ml_search* search, float reach) {
    const ml_triangle_bvh* surface = search->surface;
    ml_box_visit stack[ML_BVH_TIERS * 3 + 1];
    ml_box_visit root = {surface->tier_count, 0, 0};
    stack[0] = root;
    for (uint32_t depth = 1; depth > 0 && search->best.squared > search->enough && search->runs_left > 0;) {
        ml_box_visit visit = stack[--depth];
        reach = ml_minf(reach, search->best.squared);
        if (visit.squared >= reach)
            continue;
        if (visit.tier == 0) {
            ml_search_run(search, visit.index, reach);
            --search->runs_left;
            continue;
        }
        float squared[4];
        ml_f4 distances = ml_node_distance4(search, surface->tier_starts[visit.tier - 1] + visit.index);
        ml_store4(squared, distances);
        for (uint32_t lanes = ml_bits4(ml_less4(distances, ml_splat4(reach))), bottom = depth; lanes;
             lanes &= lanes - 1) {
            ml_box_visit inner = {visit.tier - 1, visit.index * 4 + ml_first_lane(lanes),
                                  squared[ml_first_lane(lanes)]};
            uint32_t at = depth++;
            for (; at > bottom && stack[at - 1].squared < inner.squared; --at) // the nearest ends on top
                stack[at] = stack[at - 1];
            stack[at] = inner;
        }
    }
}

void ml_share_bvh(ml_triangle_bvh* surface) {
    if (surface->sites && !surface->sorted && surface->runs_searched > surface->triangle_count / 8)
        ml_sort_bvh(surface);
    else if (surface->sites && !surface->sorted)
        ml_look_for_slivers(surface);
    surface->sites = NULL;
    if (!surface->boxes_fit)
        ml_fit_boxes(surface);
}

ml_nearest ml_search_bvh(ml_triangle_bvh* surface, ml_vec point, const ml_search_cost* cost, ml_nearest known,
                         float enough, uint32_t* runs) {
    if (surface->sites && !surface->sorted && surface->runs_searched > surface->triangle_count)
        ml_sort_bvh(surface);
    if (!surface->boxes_fit)
        ml_fit_boxes(surface);
    known.squared = ml_minf(known.squared, ML_NOWHERE);
    ml_search search = {surface, point, {{0, 0}, NULL, NULL}, known, enough, *runs};
    if (cost)
        search.cost = *cost;
    // Nearly every search ends with a triangle that is near enough, and few boxes can hold one.
    if (enough > 0)
        ml_search_within(&search, enough);
    if (search.best.squared > enough)
        ml_search_within(&search, ML_NOWHERE);
    if (surface->sites)
        surface->runs_searched += *runs - search.runs_left;
    *runs = search.runs_left;
    return search.best;
}

// The lanes whose boxes the line enters within `reach` of its origin, as bits.
static inline uint32_t ml_line_hits4(const ml_box4* boxes, ml_vec origin, ml_vec inverse, float reach) {
    ml_f4 enter = ml_splat4(-reach), leave = ml_splat4(reach);
    for (uint32_t axis = 0; axis < 3; ++axis) {
        ml_f4 at = ml_splat4(ml_component(origin, axis)), rate = ml_splat4(ml_component(inverse, axis));
        bool rises = ml_component(inverse, axis) > 0;
        enter = ml_max4(enter, ml_mul4(ml_sub4(ml_load4(rises ? boxes->low[axis] : boxes->high[axis]), at), rate));
        leave = ml_min4(leave, ml_mul4(ml_sub4(ml_load4(rises ? boxes->high[axis] : boxes->low[axis]), at), rate));
    }
    return ~ml_bits4(ml_less4(leave, enter)) & 15;
}

static inline float ml_finite_inverse(float value) {
    return 1 / (fabsf(value) > 1e-12f ? value : 1e-12f);
}

void ml_search_line(const ml_triangle_bvh* surface, const ml_line_query* query) {
    ml_vec inverse = {ml_finite_inverse(query->direction.x), ml_finite_inverse(query->direction.y),
                      ml_finite_inverse(query->direction.z)};
    float reach = query->reach;
    ml_f4 ignored = ml_splat4((float)query->ignored_material);
    ml_box_visit stack[ML_BVH_TIERS * 3 + 1] = {{surface->tier_count, 0, 0}};
    for (uint32_t depth = 1, visits = query->most_visits; depth > 0 && visits > 0; --visits) {
        ml_box_visit visit = stack[--depth];
        if (visit.tier == 0) {
            for (uint32_t place = visit.index * 4; place < ml_min(visit.index * 4 + 4, surface->triangle_count);
                 ++place)
                if (surface->materials[ml_triangle_at(surface, place)] != query->ignored_material)
                    reach = query->test(query->user, ml_triangle_at(surface, place));
            continue;
        }
        const ml_box4* boxes = &surface->boxes[surface->tier_starts[visit.tier - 1] + visit.index];
        uint32_t others = ml_bits4(ml_less4(ml_load4(boxes->first_material), ignored)) |
                          ml_bits4(ml_less4(ignored, ml_load4(boxes->last_material)));
        for (uint32_t hits = ml_line_hits4(boxes, query->origin, inverse, reach) & others; hits; hits &= hits - 1) {
            ml_box_visit inner = {visit.tier - 1, visit.index * 4 + ml_first_lane(hits), 0};
            stack[depth++] = inner;
        }
    }
}

ML_INLINE uint32_t ml_walk(const ml_triangle_bvh* surface, ml_vec point, uint32_t triangle, ml_vec* weights) {
    uint32_t best = triangle, previous = MESHLOD_NONE;
    float best_inside = -FLT_MAX;
    *weights = ml_make_vec(1, 0, 0);
    for (uint32_t step = 0; step < ML_MAX_WALK; ++step) {
        ml_vec w = ml_barycentric(point, ml_bvh_corner(surface, triangle, 0), ml_bvh_corner(surface, triangle, 1),
                                  ml_bvh_corner(surface, triangle, 2));
        float inside = ml_minf(w.x, ml_minf(w.y, w.z));
        if (inside > -ML_OVERHANG) {
            *weights = w;
            return triangle;
        }
        if (inside > best_inside) {
            best_inside = inside;
            best = triangle;
            *weights = w;
        }
        uint32_t past_first = w.z > inside, edge = past_first + (past_first & (uint32_t)(w.x > inside));
        uint32_t twin = surface->twins[triangle * 3 + edge];
        if (twin == MESHLOD_NONE || twin / 3 == previous)
            break;
        previous = triangle;
        triangle = twin / 3;
    }
    return best;
}

uint32_t ml_walk_to(const ml_triangle_bvh* surface, const ml_vec* point, uint32_t triangle, ml_vec* weights) {
    return ml_walk(surface, *point, triangle, weights);
}

ml_vec ml_project_point(ml_triangle_bvh* surface, ml_vec point, uint32_t* triangle, float enough) {
    ml_vec w;
    uint32_t t = *triangle = ml_walk(surface, point, *triangle, &w);
    ml_vec a = ml_bvh_corner(surface, t, 0), b = ml_bvh_corner(surface, t, 1), c = ml_bvh_corner(surface, t, 2);
    bool is_over = ml_minf(w.x, ml_minf(w.y, w.z)) > -ML_OVERHANG;
    ml_vec closest = ml_blend(a, b, c, is_over ? w : ml_nearest_weights(point, a, b, c));
    ml_nearest nearest = {t, ml_distance_squared(closest, point)};
    if (nearest.squared <= enough * (is_over ? 4.0f : 1.0f))
        return closest;
    uint32_t runs = ML_MAX_PROJECTION_RUNS;
    t = *triangle = ml_search_bvh(surface, point, NULL, nearest, enough, &runs).triangle;
    a = ml_bvh_corner(surface, t, 0), b = ml_bvh_corner(surface, t, 1), c = ml_bvh_corner(surface, t, 2);
    return ml_blend(a, b, c, ml_nearest_weights(point, a, b, c));
}
