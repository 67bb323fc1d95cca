#include "shading.h"

#include <stdlib.h>
#include <string.h>

enum {
    CHECKER_SQUARES = 32
}; // across a unit of UV

static const vector background = {0.012, 0.014, 0.02}, clay = {0.72, 0.68, 0.62};

typedef struct painter {
    const camera* view;
    surface mesh;
    const meshlod_attribute_slot *normal, *uv, *color; // NULL where there is none, or it is not shown
    vector* base_colors;                               // one a triangle
    bool wireframe, shows_normals;
} painter;

static vector from_hue(double turns) {
    const double full_turn = 6.283185307179586;
    vector v = {cos(full_turn * turns), cos(full_turn * (turns - 1.0 / 3)), cos(full_turn * (turns + 1.0 / 3))};
    v = add_scaled((vector){0.62, 0.62, 0.62}, v, 0.36);
    return (vector){v.x * v.x, v.y * v.y, v.z * v.z};
}

// Steps of the golden ratio keep near numbers far apart in hue.
static vector from_number(uint32_t number) {
    return add_scaled((vector){0, 0, 0}, from_hue(number * 0.6180339887), 1 - 0.12 * (number % 5));
}

static vector meshlet_color(const meshlod_hierarchy* hierarchy, uint32_t index, coloring colors) {
    meshlod_meshlet meshlet = hierarchy->meshlets[index];
    switch (colors) {
    case BY_MESHLET:
        return from_number(index);
    case BY_GROUP:
        return from_number(meshlet.group);
    case BY_LEVEL:
        return from_hue(meshlod_meshlet_level(meshlet) / 7.5);
    case BY_MATERIAL:
        return from_number(meshlod_meshlet_material(meshlet));
    default:
        return clay;
    }
}

static vector interpolate(const painter* paint, const meshlod_attribute_slot* slot, uint32_t triangle,
                          const double* weights) {
    vector sum = {0, 0, 0};
    for (size_t k = 0; k < 3; ++k) {
        const float* value = get_attribute(paint->mesh.vertices, slot, paint->mesh.indices[3 * (size_t)triangle + k]);
        sum = add_scaled(sum, (vector){value[0], value[1], slot->components > 2 ? value[2] : 0}, weights[k]);
    }
    return sum;
}

// The hue tells where in the texture a point is, so a triangle that spans two islands shows as a rainbow.
static vector checker_color(vector uv) {
    bool dark = fmod(floor(uv.x * CHECKER_SQUARES) + floor(uv.y * CHECKER_SQUARES), 2) != 0;
    return add_scaled((vector){0, 0, 0}, from_hue(uv.x + 2 * uv.y), dark ? 0.35 : 1);
}

// Red faces right, green up and blue the camera. It is squared so that the picture's values are about linear in it.
static vector normal_color(vector normal) {
    vector v = {(1 + normal.x) / 2, (1 - normal.y) / 2, (1 - normal.z) / 2};
    return (vector){v.x * v.x, v.y * v.y, v.z * v.z};
}

// A key light from above the camera's left, and a weaker one from the camera.
static double light(vector normal) {
    static const vector key = {-0.48, -0.64, -0.6};
    return 0.04 + 0.85 * fmax(dot(normal, key), 0) + 0.25 * fmax(-normal.z, 0);
}

static vector shade(const painter* paint, uint32_t triangle, vector ray) {
    seen_triangle seen = see_triangle(paint->view, &paint->mesh, triangle);
    double weights[3], sum = 0, to_edge = INFINITY; // in samples
    for (int k = 0; k < 3; ++k)
        sum += weights[k] = dot(ray, seen.planes[k]);
    for (int k = 0; k < 3; ++k) {
        to_edge = paint->wireframe ? fmin(to_edge, weights[k] / hypot(seen.planes[k].x, seen.planes[k].y)) : to_edge;
        weights[k] /= sum;
    }

    // The camera's axes are right-handed, so this points out of the front face.
    vector face =
        cross(add_scaled(seen.corners[1], seen.corners[0], -1), add_scaled(seen.corners[2], seen.corners[0], -1));
    vector normal =
        paint->normal ? rotate_to_camera(paint->view, interpolate(paint, paint->normal, triangle, weights)) : face;
    normal = add_scaled((vector){0, 0, 0}, normalize(normal), dot(face, ray) > 0 ? -1 : 1);

    double ink = to_edge < 0.7 ? 0.15 : 1;
    if (paint->shows_normals)
        return add_scaled((vector){0, 0, 0}, normal_color(normal), ink);
    vector color = paint->uv      ? checker_color(interpolate(paint, paint->uv, triangle, weights))
                   : paint->color ? interpolate(paint, paint->color, triangle, weights)
                                  : paint->base_colors[triangle];
    return add_scaled((vector){0, 0, 0}, color, light(normal) * ink);
}

static uint8_t encode_gamma(double linear) {
    return (uint8_t)(255 * pow(fmin(fmax(linear, 0), 1), 1 / 2.2) + 0.5);
}

static void paint_pixel(uint8_t* rgb, const painter* paint, const uint32_t* nearest, uint32_t column, uint32_t row) {
    vector mean = {0, 0, 0};
    for (uint32_t y = row * SAMPLES_ACROSS; y < (row + 1) * SAMPLES_ACROSS; ++y)
        for (uint32_t x = column * SAMPLES_ACROSS; x < (column + 1) * SAMPLES_ACROSS; ++x) {
            uint32_t triangle = nearest[(size_t)y * paint->view->width + x];
            vector color =
                triangle == MESHLOD_NONE ? background : shade(paint, triangle, sample_ray(paint->view, x, y));
            mean = add_scaled(mean, color, 1.0 / (SAMPLES_ACROSS * SAMPLES_ACROSS));
        }
    rgb[0] = encode_gamma(mean.x);
    rgb[1] = encode_gamma(mean.y);
    rgb[2] = encode_gamma(mean.z);
}

uint8_t* draw_cut(const meshlod_hierarchy* hierarchy, const selection* chosen, const camera* view, coloring colors,
                  bool wireframe) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    painter paint = {.view = view,
                     .mesh = {vertices, chosen->indices, chosen->materials, chosen->cut.triangle_count},
                     .normal = find_slot(vertices, MESHLOD_ATTRIBUTE_NORMAL, 0),
                     .uv = colors == BY_CHECKER ? find_slot(vertices, MESHLOD_ATTRIBUTE_UV, 0) : NULL,
                     .color = colors == BY_LIGHT ? find_slot(vertices, MESHLOD_ATTRIBUTE_COLOR, 0) : NULL,
                     .base_colors = must_allocate(chosen->cut.triangle_count, sizeof(vector)),
                     .wireframe = wireframe,
                     .shows_normals = colors == BY_NORMAL};
    for (uint32_t m = 0, triangle = 0; m < chosen->cut.meshlet_count; ++m) {
        vector color = meshlet_color(hierarchy, chosen->meshlets[m], colors);
        for (uint32_t t = 0; t < hierarchy->meshlets[chosen->meshlets[m]].triangle_count; ++t)
            paint.base_colors[triangle++] = color;
    }

    uint32_t* nearest = rasterize(view, &paint.mesh);
    uint32_t width = view->width / SAMPLES_ACROSS, height = view->height / SAMPLES_ACROSS;
    uint8_t* pixels = must_allocate((size_t)width * height, 3);
    for (uint32_t row = 0; row < height; ++row)
        for (uint32_t column = 0; column < width; ++column)
            paint_pixel(pixels + 3 * ((size_t)row * width + column), &paint, nearest, column, row);
    free(nearest);
    free(paint.base_colors);
    return pixels;
}

uint8_t* compare_pictures(const uint8_t* first, const uint8_t* second, uint32_t width, uint32_t height) {
    size_t size = 3 * (size_t)width; // of a panel's row
    uint8_t* pixels = must_allocate(height, COMPARED_PANELS * size);
    for (size_t y = 0; y < height; ++y, first += size, second += size) {
        uint8_t* row = pixels + y * COMPARED_PANELS * size;
        memcpy(row, first, size);
        memcpy(row + size, second, size);
        for (size_t i = 0; i < size; ++i)
            row[2 * size + i] = (uint8_t)fmin(DIFFERENCE_GAIN * abs(first[i] - second[i]), 255);
    }
    return pixels;
}
