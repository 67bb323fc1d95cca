#include "area_cost.h"

#include <math.h>
#include <stdlib.h>

#include "hosts.h"
#include "require.h"

typedef struct box {
    float low[3], high[3];
    float key; // to sort by
} box;

static const box empty_box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}, 0};

static void grow_box(box* all, const float* low, const float* high) {
    for (int k = 0; k < 3; ++k) {
        all->low[k] = low[k] < all->low[k] ? low[k] : all->low[k];
        all->high[k] = high[k] > all->high[k] ? high[k] : all->high[k];
    }
}

static box join_boxes(const box* boxes, size_t count) {
    box all = empty_box;
    for (size_t i = 0; i < count; ++i)
        grow_box(&all, boxes[i].low, boxes[i].high);
    return all;
}

static double area_of(box b) {
    double x = b.high[0] - b.low[0], y = b.high[1] - b.low[1], z = b.high[2] - b.low[2];
    return x * y + y * z + z * x;
}

static int compare_keys(const void* a, const void* b) {
    return (((const box*)a)->key > ((const box*)b)->key) - (((const box*)a)->key < ((const box*)b)->key);
}

static void sort_along(box* boxes, size_t count, int axis) {
    for (size_t i = 0; i < count; ++i)
        boxes[i].key = boxes[i].low[axis] + boxes[i].high[axis];
    qsort(boxes, count, sizeof(*boxes), compare_keys);
}

// Reorders the boxes, and returns how many go into the first half. `before` is scratch.
static size_t split_boxes(box* boxes, size_t count, double* before) {
    double least = INFINITY;
    size_t best = count / 2;
    int best_axis = 2;
    for (int axis = 0; axis < 3; ++axis) {
        sort_along(boxes, count, axis);
        box first = empty_box, second = empty_box;
        for (size_t i = 1; i < count; ++i) {
            grow_box(&first, boxes[i - 1].low, boxes[i - 1].high);
            before[i] = area_of(first) * (double)i;
        }
        for (size_t i = count - 1; i > 0; --i) {
            grow_box(&second, boxes[i].low, boxes[i].high);
            double cost = before[i] + area_of(second) * (double)(count - i);
            if (cost < least) {
                least = cost;
                best = i;
                best_axis = axis;
            }
        }
    }
    if (best_axis != 2)
        sort_along(boxes, count, best_axis);
    return best;
}

// The areas of a tree's nodes, without its leaves.
static double sum_inner_areas(box* boxes, size_t count, double* scratch) {
    if (count < 2)
        return 0;
    double area = area_of(join_boxes(boxes, count));
    size_t half = count > 2 ? split_boxes(boxes, count, scratch) : 1;
    return area + sum_inner_areas(boxes, half, scratch) + sum_inner_areas(boxes + half, count - half, scratch);
}

static box bound_triangle(const meshlod_hierarchy* hierarchy, const meshlod_meshlet* meshlet, uint32_t triangle) {
    box bounds = empty_box;
    for (uint32_t shift = 0; shift < 24; shift += 8) {
        uint32_t corner = hierarchy->meshlet_triangles[meshlet->first_triangle + triangle] >> shift & 0xff;
        const float* at =
            hierarchy->vertices.positions + 3 * (size_t)hierarchy->meshlet_vertices[meshlet->first_vertex + corner];
        grow_box(&bounds, at, at);
    }
    return bounds;
}

area_costs measure_area_costs(const meshlod_hierarchy* hierarchy, float error) {
    uint32_t* listed = allocate_zeroed(hierarchy->meshlet_count, sizeof(*listed));
    meshlod_cut cut;
    meshlod_message message;
    require_ok(meshlod_cut_by_error(&cut, listed, hierarchy->meshlet_count, hierarchy, error, &message), &message);
    box *triangles = allocate_zeroed(cut.triangle_count, sizeof(box)), *next = triangles;
    box* meshlets = allocate_zeroed(cut.meshlet_count, sizeof(box));
    double* scratch = allocate_zeroed(cut.triangle_count, sizeof(*scratch));
    double leaves = 0, within = 0;
    for (uint32_t m = 0; m < cut.meshlet_count; ++m) {
        const meshlod_meshlet* meshlet = &hierarchy->meshlets[listed[m]];
        for (uint32_t t = 0; t < meshlet->triangle_count; ++t) {
            next[t] = bound_triangle(hierarchy, meshlet, t);
            leaves += area_of(next[t]);
        }
        meshlets[m] = join_boxes(next, meshlet->triangle_count);
        within += sum_inner_areas(next, meshlet->triangle_count, scratch);
        next += meshlet->triangle_count;
    }
    double whole = area_of(join_boxes(meshlets, cut.meshlet_count));
    area_costs costs = {(leaves + within + sum_inner_areas(meshlets, cut.meshlet_count, scratch)) / whole,
                        (leaves + sum_inner_areas(triangles, cut.triangle_count, scratch)) / whole};
    free(scratch);
    free(meshlets);
    free(triangles);
    free(listed);
    return costs;
}
