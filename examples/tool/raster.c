#include "raster.h"

#include <stdlib.h>
#include <string.h>

#include "../common/files.h"

seen_triangle see_triangle(const camera* view, const surface* mesh, uint32_t triangle) {
    seen_triangle seen;
    for (size_t k = 0; k < 3; ++k) {
        vector position = load_vector(get_position(mesh->vertices, mesh->indices[3 * (size_t)triangle + k]));
        seen.corners[k] = rotate_to_camera(view, add_scaled(position, view->eye, -1));
    }
    double volume = dot(seen.corners[0], cross(seen.corners[1], seen.corners[2]));
    for (int k = 0; k < 3; ++k) {
        vector from = seen.corners[(k + 1) % 3], to = seen.corners[(k + 2) % 3];
        seen.planes[k] = volume < 0 ? cross(to, from) : cross(from, to);
    }
    seen.volume = fabs(volume);
    return seen;
}

typedef struct span {
    uint32_t begin, end;
} span;

// The samples that a triangle can cover along one axis. One that passes the eye's plane runs on to the picture's edge.
static span find_span(const seen_triangle* seen, vector axis, double focal_length, uint32_t size) {
    double low = INFINITY, high = -INFINITY;
    for (int k = 0; k < 3; ++k) {
        vector corner = seen->corners[k];
        if (corner.z <= 0)
            continue;
        double place = focal_length * dot(corner, axis) / corner.z + size / 2.0;
        low = fmin(low, place);
        high = fmax(high, place);
        for (const vector* other = seen->corners; other != seen->corners + 3; ++other)
            if (other->z <= 0) {
                double crossing = dot(*other, axis) * corner.z - dot(corner, axis) * other->z;
                low = crossing <= 0 ? -INFINITY : low;
                high = crossing >= 0 ? INFINITY : high;
            }
    }
    return (span){(uint32_t)fmin(fmax(low, 0), size), (uint32_t)fmin(fmax(high + 1, 0), size)};
}

uint32_t* rasterize(const camera* view, const surface* mesh) {
    size_t count = (size_t)view->width * view->height;
    uint32_t* nearest = memset(must_allocate(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
    double* inverse_depths = must_allocate(count, sizeof(double));
    for (uint32_t t = 0; t < mesh->triangle_count; ++t) {
        seen_triangle seen = see_triangle(view, mesh, t);
        span columns = find_span(&seen, (vector){1, 0, 0}, view->focal_length, view->width);
        span rows = find_span(&seen, (vector){0, 1, 0}, view->focal_length, view->height);
        for (uint32_t y = rows.begin; y < rows.end && seen.volume > 0; ++y)
            for (uint32_t x = columns.begin; x < columns.end; ++x) {
                vector ray = sample_ray(view, x, y);
                double a = dot(ray, seen.planes[0]), b = dot(ray, seen.planes[1]), c = dot(ray, seen.planes[2]);
                size_t sample = (size_t)y * view->width + x;
                if (a >= 0 && b >= 0 && c >= 0 && (a + b + c) / seen.volume > inverse_depths[sample]) {
                    inverse_depths[sample] = (a + b + c) / seen.volume;
                    nearest[sample] = t;
                }
            }
    }
    free(inverse_depths);
    return nearest;
}
