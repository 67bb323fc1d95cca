#include "appearance.h"

#include <stdlib.h>
#include <string.h>

#include "hosts.h"

enum {
    STRETCH_LIMIT = 4,
    MATERIAL_LIMIT = 16,
    MOST_STEPS = 12,
    DIMENSIONS = 5
};

static double larger(double a, double b) {
    return a > b ? a : b;
}

static double smaller(double a, double b) {
    return a < b ? a : b;
}

static point mix(const point* corners, double s, double t) {
    double r = 1 - s - t;
    return (point){corners[0].x * r + corners[1].x * s + corners[2].x * t,
                   corners[0].y * r + corners[1].y * s + corners[2].y * t,
                   corners[0].z * r + corners[1].z * s + corners[2].z * t};
}

static double distance(point a, point b) {
    return point_length(point_difference(a, b));
}

static void widen_box(point* low, point* high, point p) {
    *low = (point){smaller(low->x, p.x), smaller(low->y, p.y), smaller(low->z, p.z)};
    *high = (point){larger(high->x, p.x), larger(high->y, p.y), larger(high->z, p.z)};
}

static double area_of(const painted_triangle* t) {
    const point* c = t->corners;
    return point_length(point_cross(point_difference(c[1], c[0]), point_difference(c[2], c[0]))) / 2;
}

// Twice the signed area in UV between a triangle's edge and a UV.
static double uv_area(const painted_triangle* t, int edge, const double* uv) {
    const double *a = t->uvs[edge], *b = t->uvs[(edge + 1) % 3];
    return (b[0] - a[0]) * (uv[1] - a[1]) - (b[1] - a[1]) * (uv[0] - a[0]);
}

// The distance from the origin to a triangle, in up to five dimensions.
static double distance_to_origin(double corners[3][DIMENSIONS]) {
    double nearest = INFINITY, inside = 0, ee = 0, ef = 0, ff = 0, ea = 0, fa = 0;
    for (int k = 0; k < 3; ++k) {
        const double *a = corners[k], *b = corners[(k + 1) % 3];
        double length = 0, along = 0, squared = 0;
        for (int i = 0; i < DIMENSIONS; ++i) {
            length += (b[i] - a[i]) * (b[i] - a[i]);
            along -= (b[i] - a[i]) * a[i];
        }
        along = length > 0 ? larger(0, smaller(along / length, 1)) : 0;
        for (int i = 0; i < DIMENSIONS; ++i)
            squared += (a[i] + (b[i] - a[i]) * along) * (a[i] + (b[i] - a[i]) * along);
        nearest = smaller(nearest, squared);
    }
    for (int i = 0; i < DIMENSIONS; ++i) {
        double a = corners[0][i], e = corners[1][i] - a, f = corners[2][i] - a;
        ee += e * e, ef += e * f, ff += f * f, ea += e * a, fa += f * a;
    }
    double determinant = ee * ff - ef * ef;
    if (determinant <= 0)
        return sqrt(nearest);
    double s = (ef * fa - ff * ea) / determinant, t = (ef * ea - ee * fa) / determinant;
    for (int i = 0; i < DIMENSIONS; ++i) {
        double x = corners[0][i] * (1 - s - t) + corners[1][i] * s + corners[2][i] * t;
        inside += x * x;
    }
    return sqrt(s >= 0 && t >= 0 && s + t <= 1 ? smaller(inside, nearest) : nearest);
}

static double distance_to(point p, point a, point b, point c) {
    double corners[3][DIMENSIONS] = {
        {a.x - p.x, a.y - p.y, a.z - p.z}, {b.x - p.x, b.y - p.y, b.z - p.z}, {c.x - p.x, c.y - p.y, c.z - p.z}};
    return distance_to_origin(corners);
}

// From the eigenvectors of J times its transpose, where J takes a step in the triangle's plane to one in UV.
static void find_metric(painted_triangle* t, double density) {
    point e = point_difference(t->corners[1], t->corners[0]), f = point_difference(t->corners[2], t->corners[0]);
    double base = larger(point_length(e), 1e-30), height = larger(2 * area_of(t) / base, 1e-30), j[2][2];
    for (int i = 0; i < 2; ++i) {
        j[i][0] = (t->uvs[1][i] - t->uvs[0][i]) / base;
        j[i][1] = (t->uvs[2][i] - t->uvs[0][i] - j[i][0] * point_dot(e, f) / base) / height;
    }
    double angle = atan2(2 * (j[0][0] * j[1][0] + j[0][1] * j[1][1]),
                         j[0][0] * j[0][0] + j[0][1] * j[0][1] - j[1][0] * j[1][0] - j[1][1] * j[1][1]);
    t->is_limited = false;
    for (int i = 0; i < 2; ++i) {
        double u = cos((angle + i * M_PI) / 2), v = sin((angle + i * M_PI) / 2);
        double rate = hypot(u * j[0][0] + v * j[1][0], u * j[0][1] + v * j[1][1]);
        double least = larger(density / STRETCH_LIMIT, 1e-30);
        t->is_limited |= rate < least * 1.001;
        t->metric[i][0] = u / larger(rate, least);
        t->metric[i][1] = v / larger(rate, least);
    }
}

typedef struct corner {
    point at;
    uint32_t index;
} corner;

static int by_position(const void* first, const void* second) {
    point a = ((const corner*)first)->at, b = ((const corner*)second)->at;
    double difference = a.x != b.x ? a.x - b.x : a.y != b.y ? a.y - b.y : a.z - b.z;
    return (difference > 0) - (difference < 0);
}

static uint32_t leader_of(uint32_t* leaders, uint32_t t) {
    while (leaders[t] != t)
        t = leaders[t] = leaders[leaders[t]];
    return t;
}

static bool same_uv(const double* a, const double* b) {
    return a[0] == b[0] && a[1] == b[1];
}

// For two corners at one point: whether the edge that leaves the first is the one that comes to the second.
static void join_edges(painted_triangle* triangles, uint32_t from, uint32_t to) {
    painted_triangle *a = &triangles[from / 3], *b = &triangles[to / 3];
    int edge = (int)(from % 3), next = (edge + 1) % 3, twin = (int)((to + 2) % 3);
    if (a == b || distance(a->corners[next], b->corners[twin]) > 0)
        return;
    if (!a->beyond[edge] || a->beyond[edge]->material != a->material)
        a->beyond[edge] = b;
    a->is_plain[edge] |= a->material == b->material && !a->is_limited && !b->is_limited &&
                         same_uv(a->uvs[edge], b->uvs[to % 3]) && same_uv(a->uvs[next], b->uvs[twin]) &&
                         uv_area(a, 0, a->uvs[2]) * uv_area(b, 0, b->uvs[2]) > 0;
}

static void find_piece_widths(painted_triangle* triangles, uint32_t* leaders, uint32_t count) {
    struct {
        point low, high;
        double area;
    }* pieces = allocate_zeroed(count, sizeof(*pieces));
    for (uint32_t t = 0; t < count; ++t)
        pieces[t].low = pieces[t].high = triangles[t].corners[0];
    for (uint32_t t = 0; t < count; ++t) {
        uint32_t piece = leader_of(leaders, t);
        widen_box(&pieces[piece].low, &pieces[piece].high, triangles[t].low);
        widen_box(&pieces[piece].low, &pieces[piece].high, triangles[t].high);
        pieces[piece].area += area_of(&triangles[t]);
    }
    for (uint32_t t = 0; t < count; ++t) {
        uint32_t piece = leader_of(leaders, t);
        point box = point_difference(pieces[piece].high, pieces[piece].low);
        triangles[t].piece_width = smaller(smaller(hypot(box.x, box.y), hypot(box.y, box.z)),
                                           smaller(hypot(box.z, box.x), 2 * sqrt(pieces[piece].area / M_PI)));
    }
    free(pieces);
}

static void find_neighbors(painted_triangle* triangles, uint32_t count) {
    corner* corners = allocate_zeroed(count, 3 * sizeof(corner));
    uint32_t* leaders = allocate_zeroed(count, sizeof(uint32_t));
    for (uint32_t c = 0; c < 3 * count; ++c) {
        corners[c] = (corner){triangles[c / 3].corners[c % 3], c};
        leaders[c / 3] = c / 3;
    }
    qsort(corners, 3 * (size_t)count, sizeof(corner), by_position);
    for (uint32_t i = 0, first = 0; i < 3 * count; ++i) {
        first = by_position(&corners[first], &corners[i]) ? i : first;
        for (uint32_t j = first; j < i; ++j) {
            uint32_t a = corners[i].index, b = corners[j].index;
            join_edges(triangles, a, b);
            join_edges(triangles, b, a);
            uint32_t leader = leader_of(leaders, b / 3);
            if (triangles[a / 3].material == triangles[b / 3].material)
                leaders[leader_of(leaders, a / 3)] = leader;
        }
    }
    find_piece_widths(triangles, leaders, count);
    free(corners);
    free(leaders);
}

painting make_painting(painted_triangle* triangles, size_t count) {
    double in_uv[MATERIAL_LIMIT] = {0}, in_space[MATERIAL_LIMIT] = {0};
    for (painted_triangle* t = triangles; t != triangles + count; ++t) {
        if (t->material >= MATERIAL_LIMIT)
            abort();
        t->low = t->high = t->corners[0];
        for (int k = 0; k < 3; ++k) {
            const double *from = t->uvs[k], *to = t->uvs[(k + 1) % 3];
            point p = t->corners[k];
            in_uv[t->material] += hypot(to[0] - from[0], to[1] - from[1]);
            in_space[t->material] += distance(p, t->corners[(k + 1) % 3]);
            widen_box(&t->low, &t->high, p);
            t->beyond[k] = NULL;
            t->is_plain[k] = false;
        }
    }
    for (painted_triangle* t = triangles; t != triangles + count; ++t)
        find_metric(t, in_uv[t->material] / in_space[t->material]);
    find_neighbors(triangles, (uint32_t)count);
    return (painting){triangles, count};
}

static bool is_near(const painted_triangle* t, point low, point high, double reach) {
    return t->low.x - reach <= high.x && t->high.x + reach >= low.x && t->low.z - reach <= high.z &&
           t->high.z + reach >= low.z && t->low.y - reach <= high.y && t->high.y + reach >= low.y;
}

// The triangles of one material whose boxes are within some reach of another triangle's.
typedef struct neighborhood {
    const painted_triangle** triangles;
    size_t count;
    double reach;
} neighborhood;

static neighborhood make_neighborhood(const painting* of) {
    return (neighborhood){allocate_zeroed(of->count, sizeof(painted_triangle*)), 0, 0};
}

static void gather(neighborhood* near, const painting* all, const painted_triangle* about, double reach) {
    near->count = 0;
    near->reach = reach;
    for (const painted_triangle* t = all->triangles; t != all->triangles + all->count; ++t)
        if (t->material == about->material && is_near(t, about->low, about->high, reach))
            near->triangles[near->count++] = t;
}

// More where the other surface is finer.
static int steps_for(const neighborhood* near) {
    return (int)smaller(2 + sqrt((double)near->count / 2), MOST_STEPS);
}

// The point's deviation from one triangle, whose mapping is continued. `strict` is lowered if its UV is in the
// triangle.
static double deviation_from(const painted_triangle* t, point p, const double* uv, double* strict) {
    double corners[3][DIMENSIONS] = {{0}};
    for (int k = 0; k < 3; ++k) {
        point offset = t->is_limited ? point_difference(t->corners[k], p) : (point){0, 0, 0};
        memcpy(corners[k], (double[]){offset.x / 2, offset.y / 2, offset.z / 2}, 3 * sizeof(double));
        for (int i = 0; i < 2; ++i)
            corners[k][3 + i] = t->metric[i][0] * (t->uvs[k][0] - uv[0]) + t->metric[i][1] * (t->uvs[k][1] - uv[1]);
    }
    // A limited mapping may be continued in any direction. So some point must be within twice the error in space, and
    // within the error in UV.
    if (t->is_limited)
        return distance_to_origin(corners) / sqrt(2);
    double whole = uv_area(t, 0, t->uvs[2]), reach = distance_to_origin(corners);
    double slide = distance(p, mix(t->corners, uv_area(t, 2, uv) / whole, uv_area(t, 0, uv) / whole));
    *strict = reach < 1e-9 ? smaller(*strict, slide) : *strict;
    return larger(slide, reach);
}

static void sample_texture(texture_shares* shares, const neighborhood* near, point p, const double* uv, double error) {
    double least = INFINITY, strict = INFINITY;
    bool is_inside = true;
    for (size_t i = 0; i < near->count; ++i) {
        const painted_triangle* t = near->triangles[i];
        if (!is_near(t, p, p, near->reach))
            continue;
        if (smaller(least, strict) > error * shares->anywhere || (is_inside && strict > error * shares->inside))
            least = smaller(least, deviation_from(t, p, uv, &strict));
        is_inside &= !t->is_limited;
        for (int k = 0; k < 3 && is_inside; ++k)
            is_inside =
                t->is_plain[k] || distance_to(p, t->corners[k], t->corners[k], t->corners[(k + 1) % 3]) > near->reach;
    }
    shares->anywhere = larger(shares->anywhere, least / error);
    shares->inside = larger(shares->inside, is_inside ? strict / error : 0);
    shares->inside_samples += is_inside;
    ++shares->samples;
}

texture_shares sample_textures(const painting* cut, const painting* source) {
    texture_shares shares = {0};
    neighborhood near = make_neighborhood(source);
    for (const painted_triangle* t = cut->triangles; t != cut->triangles + cut->count; ++t) {
        if (t->error == 0 || area_of(t) == 0)
            continue;
        gather(&near, source, t, 2 * t->error);
        point uvs[3];
        for (int k = 0; k < 3; ++k)
            uvs[k] = (point){t->uvs[k][0], t->uvs[k][1], 0};
        for (int i = 0, steps = steps_for(&near); i <= steps; ++i) {
            for (int j = 0; i + j <= steps; ++j) {
                point uv = mix(uvs, (double)i / steps, (double)j / steps);
                sample_texture(&shares, &near, mix(t->corners, (double)i / steps, (double)j / steps),
                               (double[]){uv.x, uv.y}, t->error);
            }
        }
    }
    free(near.triangles);
    return shares;
}

// The larger of `share` and the point's distance from the neighbourhood over `unit`.
static double raise_share(double share, const neighborhood* near, point p, double unit) {
    double least = INFINITY;
    for (size_t i = 0; i < near->count && least > share * unit; ++i) {
        const painted_triangle* t = near->triangles[i];
        if (is_near(t, p, p, smaller(least, near->reach)))
            least = smaller(least, distance_to(p, t->corners[0], t->corners[1], t->corners[2]));
    }
    return larger(share, least / unit);
}

static double raise_share_over(double share, const neighborhood* near, const painted_triangle* t, double unit) {
    for (int i = 0, steps = steps_for(near); i <= steps; ++i)
        for (int j = 0; i + j <= steps; ++j)
            share = raise_share(share, near, mix(t->corners, (double)i / steps, (double)j / steps), unit);
    return share;
}

material_shares sample_materials(const painting* cut, const painting* source) {
    material_shares shares = {0};
    neighborhood near = make_neighborhood(source->count > cut->count ? source : cut);
    double largest = 0;
    for (const painted_triangle* t = cut->triangles; t != cut->triangles + cut->count; ++t) {
        largest = larger(largest, t->error);
        if (t->error == 0 || t->source_width <= t->error || area_of(t) == 0)
            continue;
        gather(&near, source, t, 2 * t->error);
        shares.to_source = raise_share_over(shares.to_source, &near, t, t->error);
        for (int k = 0; k < 3; ++k) {
            if (!t->beyond[k] || t->beyond[k]->material == t->material)
                continue;
            point ends[3] = {t->corners[k], t->corners[(k + 1) % 3], t->corners[k]};
            double half = larger(t->error, t->beyond[k]->error) / 2;
            for (int i = 0; i <= MOST_STEPS && 2 * half < t->source_width && half <= near.reach; ++i)
                shares.borders = raise_share(shares.borders, &near, mix(ends, (double)i / MOST_STEPS, 0), half);
        }
    }
    for (const painted_triangle* t = source->triangles; largest > 0 && t != source->triangles + source->count; ++t) {
        if (t->piece_width <= largest || area_of(t) == 0)
            continue;
        gather(&near, cut, t, 2 * largest);
        shares.to_cut = raise_share_over(shares.to_cut, &near, t, largest);
    }
    free(near.triangles);
    return shares;
}
