#include "reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../common/vector.h"
#include "shading.h"

#define SUBPIXELS 256   // Direct3D snaps corners to this fraction of a pixel
#define MOST_ROUNDING 4 // in levels of 255
#define PIXELS_TO_A_WRONG_ONE 2000

typedef struct canvas {
    const meshlod_view* view;
    uint8_t* colors;
    double* depths;
} canvas;

typedef struct corner {
    vector world, normal;
    vector screen; // x and y in pixels times w, and w
    double z;      // in clip space
} corner;

static double apply(meshlod_float4 row, vector point) {
    return row.x * point.x + row.y * point.y + row.z * point.z + row.w;
}

static void store_color(uint8_t* pixel, meshlod_float4 color) {
    const float channels[4] = {color.x, color.y, color.z, color.w};
    for (int i = 0; i < 4; ++i)
        pixel[i] = (uint8_t)lroundf(255 * fminf(fmaxf(channels[i], 0), 1));
}

// By the inverse transpose, of any length.
static vector turn_normal(const meshlod_instance* instance, vector normal) {
    vector x = load_vector(&instance->world[0].x), y = load_vector(&instance->world[1].x);
    vector z = load_vector(&instance->world[2].x);
    vector turned = {dot(cross(y, z), normal), dot(cross(z, x), normal), dot(cross(x, y), normal)};
    return add_scaled((vector){0, 0, 0}, turned, 1 / dot(x, cross(y, z)));
}

static corner make_corner(const meshlod_view* view, const meshlod_instance* instance, meshlod_float3 position,
                          meshlod_float4 normal) {
    vector local = load_vector(&position.x);
    const meshlod_float4* rows = instance->world;
    corner made = {.world = {apply(rows[0], local), apply(rows[1], local), apply(rows[2], local)},
                   .normal = turn_normal(instance, load_vector(&normal.x))};
    double w = apply(view->clip[3], made.world);
    made.screen = (vector){(w + apply(view->clip[0], made.world)) * WIDTH / 2,
                           (w - apply(view->clip[1], made.world)) * HEIGHT / 2, w};
    made.z = apply(view->clip[2], made.world);
    if (w > 0) {
        made.screen.x = round(made.screen.x / w * SUBPIXELS) / SUBPIXELS * w;
        made.screen.y = round(made.screen.y / w * SUBPIXELS) / SUBPIXELS * w;
    }
    return made;
}

// The pixels from span[0] up to span[1] hold all that a triangle can cover along an axis.
static void find_span(int span[2], const corner corners[3], vector axis, int size) {
    double low = INFINITY, high = -INFINITY;
    bool crosses_eye = false, all_before = true, all_after = true;
    for (int k = 0; k < 3; ++k) {
        double place = dot(corners[k].screen, axis), w = corners[k].screen.z;
        low = fmin(low, place / w);
        high = fmax(high, place / w);
        crosses_eye = crosses_eye || w <= 0;
        all_before = all_before && place < 0;
        all_after = all_after && place > size * w;
    }
    span[0] = crosses_eye ? 0 : (int)fmin(fmax(low, 0), size);
    span[1] = all_before || all_after ? 0 : crosses_eye ? size : (int)fmin(fmax(high + 1, 0), size);
}

// In homogeneous coordinates, so that nothing is clipped: a pixel's dot products with `edges` are the corners' weights.
static void draw_triangle(canvas* to, const corner c[3], uint32_t material, uint32_t meshlet) {
    vector edges[3] = {cross(c[1].screen, c[2].screen), cross(c[2].screen, c[0].screen),
                       cross(c[0].screen, c[1].screen)};
    double volume = dot(c[0].screen, edges[0]); // below 0 where the front shows, since rows count down
    if (!((to->view->cull.flags & MESHLOD_VIEW_CULL_FRONT) ? volume > 0 : volume < 0))
        return;
    int columns[2], rows[2];
    find_span(columns, c, (vector){1, 0, 0}, WIDTH);
    find_span(rows, c, (vector){0, 1, 0}, HEIGHT);
    vector face = cross(add_scaled(c[1].world, c[0].world, -1), add_scaled(c[2].world, c[0].world, -1));
    for (int y = rows[0]; y < rows[1]; ++y) {
        for (int x = columns[0]; x < columns[1]; ++x) {
            vector centre = {x + 0.5, y + 0.5, 1}, normal = {0, 0, 0};
            double depth = 0, least = 0;
            for (int k = 0; k < 3; ++k) {
                double weight = dot(centre, edges[k]) / volume;
                least = fmin(least, weight);
                depth += weight * c[k].z;
                normal = add_scaled(normal, c[k].normal, weight);
            }
            if (least < 0 || depth > 1 || depth <= to->depths[y * WIDTH + x])
                continue;
            to->depths[y * WIDTH + x] = depth;
            normal = normalize(dot(normal, normal) > 0 ? normal : face);
            meshlod_float3 unit = {(float)normal.x, (float)normal.y, (float)normal.z};
            store_color(&to->colors[4 * (y * WIDTH + x)], shade(material, meshlet, unit));
        }
    }
}

static void draw_meshlet(canvas* to, const sample_mesh* mesh, const meshlod_instance* instance, uint32_t meshlet) {
    meshlod_geometry geometry = meshlod_get_hierarchy_geometry(&mesh->whole, meshlet);
    corner vertices[MESHLOD_MAX_MESHLET_VERTICES];
    for (uint32_t v = 0; v < geometry.vertex_count; ++v)
        vertices[v] = make_corner(to->view, instance, meshlod_get_position(geometry, v),
                                  meshlod_get_attribute(geometry, v, mesh->normal));
    bool mirrored = instance->flags & MESHLOD_INSTANCE_MIRRORED;
    for (uint32_t t = 0; t < geometry.triangle_count; ++t) {
        meshlod_corners at = meshlod_get_corners(geometry, t);
        corner corners[3] = {vertices[at.x], vertices[mirrored ? at.z : at.y], vertices[mirrored ? at.y : at.z]};
        draw_triangle(to, corners, meshlod_meshlet_material(mesh->whole.meshlets[meshlet]), meshlet);
    }
}

uint8_t* draw_reference(const sample_world* world, const meshlod_view* view) {
    canvas to = {view, must_allocate(PIXELS, 4), must_allocate(PIXELS, sizeof(double))};
    store_color(to.colors, (meshlod_float4){BACKGROUND});
    for (size_t i = 1; i < PIXELS; ++i)
        memcpy(&to.colors[4 * i], to.colors, 4);
    for (uint32_t instance = 0; instance < world->instance_count; ++instance) {
        const meshlod_instance* at = &world->instances[instance];
        const sample_mesh* mesh = &world->meshes[at->mesh];
        uint32_t room = mesh->whole.meshlet_count, *meshlets = must_allocate(room, sizeof(uint32_t));
        meshlod_cut cut;
        require_ok(meshlod_select(&cut, meshlets, room, &mesh->whole, view, at, NULL, &last_message), mesh->path);
        for (uint32_t i = 0; i < cut.meshlet_count; ++i)
            draw_meshlet(&to, mesh, at, meshlets[i]);
        free(meshlets);
    }
    free(to.depths);
    return to.colors;
}

static bool differ(const uint8_t* a, const uint8_t* b, int allowed) {
    return abs(a[0] - b[0]) > allowed || abs(a[1] - b[1]) > allowed || abs(a[2] - b[2]) > allowed;
}

picture_verdict judge_picture(const uint8_t* picture, const uint8_t* reference) {
    uint8_t background[4];
    store_color(background, (meshlod_float4){BACKGROUND});
    picture_verdict verdict = {0};
    for (size_t i = 0; i < 4 * (size_t)PIXELS; i += 4) {
        verdict.covered += differ(reference + i, background, 0);
        verdict.wrong += differ(reference + i, picture + i, MOST_ROUNDING);
    }
    verdict.passed = verdict.covered > 0 && verdict.wrong <= verdict.covered / PIXELS_TO_A_WRONG_ONE;
    return verdict;
}
