#include "sampling.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "hosts.h"

enum {
    LEAF_SIZE = 4
};

// Node i has nodes 2i and 2i + 1 under it, each with half of its triangles. The root is node 1.
struct soup_node {
    point low, high;
};

static point along(point from, point step, double t) {
    return (point){from.x + step.x * t, from.y + step.y * t, from.z + step.z * t};
}

static double larger(double a, double b) {
    return a > b ? a : b;
}

static double smaller(double a, double b) {
    return a < b ? a : b;
}

static double squared_to_segment(point p, point a, point b) {
    point edge = point_difference(b, a), offset = point_difference(p, a);
    double length = point_dot(edge, edge), t = length > 0 ? point_dot(offset, edge) / length : 0;
    offset = along(offset, edge, -larger(0, smaller(t, 1)));
    return point_dot(offset, offset);
}

static double squared_to_triangle(point p, const point* t) {
    point normal = point_cross(point_difference(t[1], t[0]), point_difference(t[2], t[0]));
    double height = point_dot(point_difference(p, t[0]), normal), nearest = INFINITY;
    for (int k = 0; k < 3; ++k) {
        point a = t[k], b = t[(k + 1) % 3];
        if (point_dot(point_cross(point_difference(b, a), point_difference(p, a)), normal) <= 0)
            nearest = smaller(nearest, squared_to_segment(p, a, b));
    }
    return nearest < INFINITY ? nearest : height * height / point_dot(normal, normal);
}

static double squared_to_box(point p, const soup_node* box) {
    point gap = {larger(0, larger(box->low.x - p.x, p.x - box->high.x)),
                 larger(0, larger(box->low.y - p.y, p.y - box->high.y)),
                 larger(0, larger(box->low.z - p.z, p.z - box->high.z))};
    return point_dot(gap, gap);
}

static int order(double a, double b) {
    return (a > b) - (a < b);
}

static int by_x(const void* a, const void* b) {
    return order(((const point*)a)->x, ((const point*)b)->x);
}

static int by_y(const void* a, const void* b) {
    return order(((const point*)a)->y, ((const point*)b)->y);
}

static int by_z(const void* a, const void* b) {
    return order(((const point*)a)->z, ((const point*)b)->z);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void build_node(const soup* s, size_t node, size_t first, size_t count) {
    point low = s->triangles[first][0], high = low;
    for (size_t i = 0; i < count * 3; ++i) {
        point p = s->triangles[first + i / 3][i % 3];
        low = (point){smaller(low.x, p.x), smaller(low.y, p.y), smaller(low.z, p.z)};
        high = (point){larger(high.x, p.x), larger(high.y, p.y), larger(high.z, p.z)};
    }
    s->nodes[node] = (soup_node){low, high};
    if (count <= LEAF_SIZE)
        return;
    point size = point_difference(high, low);
    qsort(s->triangles + first, count, sizeof(*s->triangles),
          size.x > larger(size.y, size.z) ? by_x
          : size.y > size.z               ? by_y
                                          : by_z);
    build_node(s, 2 * node, first, count / 2);
    build_node(s, 2 * node + 1, first + count / 2, count - count / 2);
}

soup make_soup(const void* positions, const uint32_t* indices, size_t triangle_count) {
    soup s = {allocate_zeroed(triangle_count, sizeof(*s.triangles)),
              allocate_zeroed(triangle_count + 2, sizeof(*s.nodes)), triangle_count};
    for (size_t i = 0; i < triangle_count * 3; ++i) {
        const float* xyz = (const float*)positions + 3 * (size_t)indices[i];
        s.triangles[i / 3][i % 3] = (point){xyz[0], xyz[1], xyz[2]};
    }
    build_node(&s, 1, 0, triangle_count);
    return s;
}

void free_soup(soup* triangles) {
    free(triangles->triangles);
    free(triangles->nodes);
    memset(triangles, 0, sizeof(*triangles));
}

typedef struct search {
    const soup* to;
    const point* eye;
    double farthest;
    size_t nearest; // the triangle that the last sample found
    point sample;
    double squared, enough; // the search for a sample ends once it is within `enough`
} search;

// NOLINTNEXTLINE(misc-no-recursion)
static void search_node(search* s, size_t node, size_t first, size_t count) {
    if (s->squared <= s->enough || squared_to_box(s->sample, &s->to->nodes[node]) >= s->squared)
        return;
    if (count > LEAF_SIZE) {
        search_node(s, 2 * node, first, count / 2);
        search_node(s, 2 * node + 1, first + count / 2, count - count / 2);
        return;
    }
    for (size_t t = first; t < first + count; ++t) {
        double squared = squared_to_triangle(s->sample, s->to->triangles[t]);
        s->nearest = squared < s->squared ? t : s->nearest;
        s->squared = smaller(squared, s->squared);
    }
}

// Exact where it is over half of the farthest so far. A point outside the triangle gives 0.
static double sample_at(search* s, const point* triangle, double u, double v) {
    if (u < 0 || v < 0 || u + v > 1 + 1e-12)
        return 0;
    s->sample = along(triangle[0], point_difference(triangle[1], triangle[0]), u);
    s->sample = along(s->sample, point_difference(triangle[2], triangle[0]), v);
    double unit = s->eye ? point_length(point_difference(s->sample, *s->eye)) : 1;
    s->enough = s->farthest * s->farthest * unit * unit / 4;
    s->squared = squared_to_triangle(s->sample, s->to->triangles[s->nearest]);
    search_node(s, 1, 0, s->to->count);
    s->farthest = larger(s->farthest, sqrt(s->squared) / unit);
    return sqrt(s->squared) / unit;
}

static void sample_triangle(search* s, const point* triangle, int steps) {
    double best = 0, best_u = 0, best_v = 0;
    for (int i = 0; i <= steps; ++i) {
        for (int j = 0; i + j <= steps; ++j) {
            double value = sample_at(s, triangle, (double)i / steps, (double)j / steps);
            best_u = value > best ? (double)i / steps : best_u;
            best_v = value > best ? (double)j / steps : best_v;
            best = larger(best, value);
        }
    }
    static const double moves[6][2] = {{1, 0}, {0, 1}, {-1, 1}, {-1, 0}, {0, -1}, {1, -1}};
    for (int i = 0; i < 6 * 16 && best > 0.7 * s->farthest; ++i) {
        double stride = ldexp(0.5 / steps, -i / 12), u = best_u + stride * moves[i % 6][0],
               v = best_v + stride * moves[i % 6][1];
        double value = sample_at(s, triangle, u, v);
        best_u = value > best ? u : best_u;
        best_v = value > best ? v : best_v;
        best = larger(best, value);
    }
}

static double mean_edge(const point* t) {
    return (point_length(point_difference(t[0], t[1])) + point_length(point_difference(t[1], t[2])) +
            point_length(point_difference(t[2], t[0]))) /
           3;
}

double farthest_sample(const soup* from, const soup* to, const point* eye, int density) {
    const soup* finer = from->count > to->count ? from : to;
    double spacing = 0;
    for (size_t t = 0; t < finer->count; ++t)
        spacing += mean_edge(finer->triangles[t]) / density / (double)finer->count;
    search s = {.to = to, .eye = eye};
    for (size_t t = 0; t < from->count; t += 16) // a first guess, which saves exact searches
        sample_at(&s, from->triangles[t], 0.3, 0.3);
    for (size_t t = 0; t < from->count; ++t)
        sample_triangle(&s, from->triangles[t],
                        (int)larger(3, smaller(mean_edge(from->triangles[t]) / spacing, 16 * density)));
    return s.farthest;
}
