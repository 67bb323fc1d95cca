// Ear clipping, in the coordinate plane where the polygon is largest.
#include "triangulate.h"

#include <math.h>
#include <stdlib.h>

#include "../files.h"

enum {
    SMALL_POLYGON = 16,

    // A polygon that crosses itself or has no area runs out of ears, and one corner is then clipped by force. After
    // this many, all are, so that the time stays bounded.
    MAX_FORCED_CLIPS = 8
};

typedef struct corner {
    double x, y; // the polygon runs counter-clockwise
    uint32_t previous, next;
    bool clipped;
} corner;

// Only a corner that is not convex can lie inside an ear, and clipping makes no new one.
typedef struct outline {
    corner* corners;
    uint32_t* reflex;
    uint32_t reflex_count;
} outline;

// Twice the signed area.
static double turn(const corner* a, const corner* b, const corner* c) {
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static void project(corner* out, const uint32_t* corners, uint32_t count, const double* positions) {
    const double* first = positions + 3 * (size_t)corners[0];
    double normal[3] = {0, 0, 0};
    for (uint32_t i = 2; i < count; ++i) {
        const double *a = positions + 3 * (size_t)corners[i - 1], *b = positions + 3 * (size_t)corners[i];
        for (int k = 0; k < 3; ++k) {
            int u = (k + 1) % 3, v = (k + 2) % 3;
            normal[k] += (a[u] - first[u]) * (b[v] - first[v]) - (a[v] - first[v]) * (b[u] - first[u]);
        }
    }
    int axis = fabs(normal[1]) > fabs(normal[0]);
    axis = fabs(normal[2]) > fabs(normal[axis]) ? 2 : axis;
    int x = (axis + (normal[axis] < 0 ? 2 : 1)) % 3, y = 3 - axis - x;
    for (uint32_t i = 0; i < count; ++i) {
        const double* p = positions + 3 * (size_t)corners[i];
        out[i] = (corner){p[x] - first[x], p[y] - first[y], i ? i - 1 : count - 1, i + 1 < count ? i + 1 : 0, false};
    }
}

static bool coincide(const corner* a, const corner* b) {
    return a->x == b->x && a->y == b->y;
}

// A polygon with a hole passes through both ends of the bridge to it twice, so a corner at the same place is no bar.
static bool is_ear(const outline* shape, const corner* b) {
    const corner *a = shape->corners + b->previous, *c = shape->corners + b->next;
    if (!(turn(a, b, c) > 0))
        return false;
    for (uint32_t i = 0; i < shape->reflex_count; ++i) {
        const corner* p = shape->corners + shape->reflex[i];
        if (!p->clipped && turn(c, a, p) >= 0 && turn(a, b, p) >= 0 && turn(b, c, p) >= 0 && !coincide(p, a) &&
            !coincide(p, b) && !coincide(p, c))
            return false;
    }
    return true;
}

static uint32_t* write_triangle(uint32_t* triangle, const corner* corners, uint32_t middle) {
    triangle[0] = corners[middle].previous;
    triangle[1] = middle;
    triangle[2] = corners[middle].next;
    return triangle + 3;
}

// It skips a corner after each ear, so that a round polygon gives well-shaped triangles and no fan.
static void clip_ears(uint32_t* triangles, const outline* shape, uint32_t count) {
    corner* corners = shape->corners;
    uint32_t at = 1, misses = 0, forced = 0;
    while (count > 3) {
        if (forced < MAX_FORCED_CLIPS && misses < count && !is_ear(shape, corners + at)) {
            at = corners[at].next;
            ++misses;
            continue;
        }
        forced += misses == count;
        misses = 0;
        triangles = write_triangle(triangles, corners, at);
        corners[at].clipped = true;
        corners[corners[at].previous].next = corners[at].next;
        corners[corners[at].next].previous = corners[at].previous;
        at = corners[corners[at].next].next;
        --count;
    }
    write_triangle(triangles, corners, corners[at].previous);
}

void triangulate(uint32_t* triangles, const uint32_t* corners, uint32_t count, const double* positions) {
    if (count <= 3) {
        for (uint32_t k = 0; k < 3; ++k)
            triangles[k] = k;
        return;
    }
    corner small_corners[SMALL_POLYGON];
    uint32_t small_reflex[SMALL_POLYGON];
    outline shape = {small_corners, small_reflex, 0};
    if (count > SMALL_POLYGON)
        shape = (outline){must_allocate(count, sizeof(corner)), must_allocate(count, sizeof(uint32_t)), 0};
    project(shape.corners, corners, count, positions);
    for (uint32_t i = 0; i < count; ++i) {
        const corner* at = shape.corners + i;
        if (!(turn(shape.corners + at->previous, at, shape.corners + at->next) > 0))
            shape.reflex[shape.reflex_count++] = i;
    }
    clip_ears(triangles, &shape, count);
    if (count > SMALL_POLYGON) {
        free(shape.corners);
        free(shape.reflex);
    }
}
