#include "origin.h"

#include <float.h>
#include <math.h>

// Rounding is harmless below both of these: a millimetre if the unit is the metre, and a share of the model's size.
static const double harmless_units = 0.001, harmless_share = 1.0 / 4096;

// Nearer than this many of its own sizes, a model gains under three bits by moving.
static const double far_sizes = 4;

typedef struct extent {
    double low[3], high[3];
    double rounding; // the most that a coordinate moves on becoming a float
} extent;

static void include_point(extent* box, const double point[3]) {
    for (int k = 0; k < 3; ++k) {
        if (!(fabs(point[k]) <= FLT_MAX))
            continue;
        double rounding = fabs(point[k] - (float)point[k]);
        box->low[k] = point[k] < box->low[k] ? point[k] : box->low[k];
        box->high[k] = point[k] > box->high[k] ? point[k] : box->high[k];
        box->rounding = rounding > box->rounding ? rounding : box->rounding;
    }
}

// Over the corners of triangles, since a file may also hold a stray vertex at zero.
static extent measure(const model_parts* parts) {
    extent box = {{DBL_MAX, DBL_MAX, DBL_MAX}, {-DBL_MAX, -DBL_MAX, -DBL_MAX}, 0};
    for (size_t p = 0; p < parts->placements.count; ++p) {
        const placement* placed = (const placement*)parts->placements.items + p;
        const mesh_part* part = (const mesh_part*)parts->parts.items + placed->part;
        for (size_t i = 0; i < 3 * part->triangle_count; ++i) {
            double point[3];
            affine_move_point(point, &placed->transform, part->positions + 3 * (size_t)part->indices[i]);
            include_point(&box, point);
        }
    }
    return box;
}

void choose_origin(double origin[3], const model_parts* parts) {
    origin[0] = origin[1] = origin[2] = 0;
    extent box = measure(parts);
    double size = 0, distance = 0;
    for (int k = 0; k < 3; ++k) {
        size = fmax(size, box.high[k] - box.low[k]);
        distance = fmax(distance, fabs(box.high[k] + box.low[k]) / 2);
    }
    if (size <= 0 || distance < far_sizes * size || box.rounding <= fmin(harmless_units, harmless_share * size))
        return;

    // On a grid of a power of two, so that the offset from one tile to the next is exact as a float.
    double step = ldexp(1, ilogb(size));
    for (int k = 0; k < 3; ++k) {
        double steps = round((box.high[k] + box.low[k]) / 2 / step);
        origin[k] = steps != 0 && fabs(steps) <= DBL_MAX ? steps * step : 0;
    }
}
