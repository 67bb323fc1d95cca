// Drives the builder with small arbitrary meshes and options. What it accepts must validate and keep its promises.
#include <math.h>
#include <string.h>

#include "../support/api.h"
#include "../support/fuzz/target.h"
#include "../support/hosts.h"
#include "../support/sampling.h"
#include "../support/surface.h"

const uint32_t seeded_run_count = 400;

enum {
    MAX_SIDE = 12,
    MAX_VERTICES = MAX_SIDE * MAX_SIDE,
    MAX_TRIANGLES = 400,
    MAX_ATTRIBUTES = 3
};

// Past its end, the input reads as zeros.
typedef struct reader {
    const uint8_t *next, *end;
} reader;

static uint32_t take(reader* in) {
    return in->next < in->end ? *in->next++ : 0;
}

typedef struct small_mesh {
    float positions[MAX_VERTICES][3], values[MAX_ATTRIBUTES][MAX_VERTICES][4];
    uint8_t locks[MAX_VERTICES], keys[MAX_VERTICES];
    uint32_t indices[MAX_TRIANGLES][3], materials[MAX_TRIANGLES];
    meshlod_attribute attributes[MAX_ATTRIBUTES];
    meshlod_mesh mesh;
    int has_raw_floats; // so it may be refused
} small_mesh;

// Always in range. Small meshlets and groups give a small mesh many levels.
static meshlod_build_options take_options(reader* in, const meshlod_mesh* mesh) {
    uint32_t bits = take(in);
    meshlod_build_options options = {.preset = bits & 1, .deformable = bits >> 1 & 1, .max_levels = take(in) % 65};
    options.root_triangles = take(in) % 32;
    options.reduction = bits & 4 ? 0.11f + 0.68f * (float)take(in) / 255 : 0;
    options.bounds_padding = bits & 8 ? (float)take(in) / 16 : 0;
    options.meshlets.max_vertices = 3 + (take(in) + 13) % 254;
    options.meshlets.max_triangles = 1 + (take(in) + 7) % 256;
    options.meshlets.cone_weight = (float)take(in) / 255;
    options.meshlets.optimize_order = bits >> 4 & 1;
    options.meshlets.ray_tracing = options.meshlets.cone_weight > 0.8f; // which it ignores
    options.grouping.partitioner = take(in) % 3;
    options.grouping.group_triangles = (take(in) + 40) % 256;
    options.simplify.metric = take(in) % 3;
    options.simplify.placement = take(in) % 3;
    options.simplify.even_density = bits >> 5 & 1;
    if (options.simplify.placement == MESHLOD_PLACEMENT_FITTED) {
        options.simplify.preserve_area = bits >> 6 & 1;
        options.normals.recalculate =
            bits >> 7 && mesh->attribute_count && mesh->attributes[0].kind == MESHLOD_ATTRIBUTE_NORMAL;
    }
    return options;
}

// Random triangles would rarely share an edge, so a mesh starts as a sheet or a ring, which edits then spoil.
static void take_grid(small_mesh* small, reader* in) {
    uint32_t columns = MAX_SIDE - take(in) % MAX_SIDE, rows = MAX_SIDE - take(in) % MAX_SIDE, wraps = take(in) & 1;
    small->mesh =
        (meshlod_mesh){.positions = small->positions, .vertex_count = columns * rows, .indices = small->indices};
    for (uint32_t v = 0; v < columns * rows; ++v) {
        uint32_t i = v % columns, j = v / columns, right = (i + 1) % columns, below = (j + 1) % rows * columns;
        float around = 6.2831853f * (float)i / (float)columns, across = 6.2831853f * (float)j / (float)rows;
        float radius = 6 + 2 * cosf(across);
        small->positions[v][0] = wraps ? radius * cosf(around) : (float)i;
        small->positions[v][1] = wraps ? 2 * sinf(across) : 0;
        small->positions[v][2] = wraps ? radius * sinf(around) : (float)j;
        for (int a = 0; a < MAX_ATTRIBUTES; ++a)
            memcpy(small->values[a][v], (float[]){around / 8, 1, across / 8, 1}, sizeof(small->values[a][v]));
        if (wraps || (i + 1 < columns && j + 1 < rows)) {
            uint32_t cell[6] = {v, below + i, v - i + right, v - i + right, below + i, below + right};
            memcpy(small->indices[small->mesh.triangle_count], cell, sizeof(cell));
            small->mesh.triangle_count += 2;
        }
    }
}

static void take_attributes(small_mesh* small, reader* in) {
    static const float weights[] = {0, MESHLOD_WEIGHT_NONE, 1, 1000};
    small->mesh.attributes = small->attributes;
    small->mesh.attribute_count = take(in) % (MAX_ATTRIBUTES + 1);
    for (size_t a = 0; a < small->mesh.attribute_count; ++a)
        small->attributes[a] = (meshlod_attribute){.data = small->values[a],
                                                   .stride = sizeof(small->values[a][0]),
                                                   .kind = (take(in) + 1) % 5,
                                                   .weight = weights[take(in) % 4]};
}

// Scales or moves one component of an attribute, or all of them, at one vertex or from there on, by up to 2 to the 63.
static void take_wild_values(small_mesh* small, reader* in, uint32_t attribute, uint32_t first) {
    uint32_t how = take(in);
    float power = ldexpf(1, (int8_t)take(in) / 2);
    for (uint32_t v = how & 16 ? 0 : first; v < (how & 1 ? first + 1 : MAX_VERTICES); ++v) {
        for (uint32_t c = how >> 1 & 1; c < (how & 4 ? 2u : 4u); ++c) {
            float* value = &small->values[attribute][v][c];
            *value = how & 8 ? *value + power : *value * power;
        }
    }
    small->has_raw_floats = 1;
}

static void take_edit(small_mesh* small, reader* in) {
    meshlod_mesh* mesh = &small->mesh;
    uint32_t kind = take(in), which = take(in), value = take(in), vertices = (uint32_t)mesh->vertex_count;
    uint32_t vertex = which % vertices, other = value % vertices, axis = kind / 16 % 3;
    size_t triangle = (which * 2 + kind / 128) % (mesh->triangle_count + 1);
    switch (kind % 16) {
    case 1:
        memcpy(small->positions[vertex], small->positions[other], sizeof(small->positions[0]));
        break;
    case 2:
        small->indices[triangle][axis] = other;
        break;
    case 3:
        if (mesh->triangle_count + 1 < MAX_TRIANGLES)
            memcpy(small->indices[mesh->triangle_count++], (uint32_t[]){vertex, other, take(in) % vertices}, 12);
        break;
    case 4:
        if (mesh->triangle_count)
            memmove(small->indices[triangle], small->indices[--mesh->triangle_count], sizeof(small->indices[0]));
        break;
    case 5:
        mesh->materials = small->materials;
        for (size_t t = triangle; t < MAX_TRIANGLES && t <= triangle + value / 4; ++t)
            small->materials[t] = value % 4 * 21845;
        break;
    case 6:
        mesh->locks = small->locks;
        small->locks[vertex] = 1;
        break;
    case 7:
        mesh->keys = small->keys;
        mesh->key_size = 1;
        small->keys[vertex] = (uint8_t)value;
        break;
    case 8:
        small->values[axis][vertex][kind / 64] = (float)((int)value - 128) / 64;
        break;
    case 9:
        if (value == 255) { // rare, since most such floats end the build at once
            uint8_t bytes[4] = {0};
            for (int i = 0; i < 4; ++i)
                bytes[i] = (uint8_t)take(in);
            memcpy(kind & 128 ? &small->values[axis][vertex][which & 3] : &small->positions[vertex][axis], bytes, 4);
            small->has_raw_floats = 1;
        } else if (value >= 160) {
            take_wild_values(small, in, axis, vertex);
        }
        break;
    default:
        small->positions[vertex][axis] += ldexpf((float)(int8_t)value, -(int)(kind % 16));
    }
}

static void place_mesh(small_mesh* small, int exponent, float offset) {
    for (size_t v = 0; v < small->mesh.vertex_count; ++v)
        for (int k = 0; k < 3; ++k)
            small->positions[v][k] = ldexpf(small->positions[v][k] + offset, exponent);
}

static double sample_distance(const meshlod_mesh* a, const meshlod_mesh* b) {
    soup first = make_soup(a->positions, a->indices, a->triangle_count);
    soup second = make_soup(b->positions, b->indices, b->triangle_count);
    double distance = fmax(farthest_sample(&first, &second, NULL, 12), farthest_sample(&second, &first, NULL, 12));
    free_soup(&first);
    free_soup(&second);
    return distance;
}

static float texture_deviation(meshlod_mesh cut, const meshlod_vertices* vertices, const meshlod_mesh* source) {
    meshlod_attribute uvs = {.stride = vertices->attribute_floats * sizeof(float), .kind = MESHLOD_ATTRIBUTE_UV};
    for (uint32_t a = vertices->attribute_count; a-- > 0;)
        if (vertices->slots[a].kind == MESHLOD_ATTRIBUTE_UV)
            uvs.data = vertices->attributes + vertices->slots[a].offset;
    cut.attributes = &uvs;
    cut.attribute_count = 1;
    meshlod_texture_deviation deviation;
    REQUIRE(!meshlod_measure_texture(&deviation, &cut, source, NULL, &(meshlod_host){.thread_count = 1}, NULL));
    return deviation.distance;
}

// A cut half way to the root is closed if the source is, and no further from it than it claims.
static void check_promises(const meshlod_hierarchy* h, const meshlod_mesh* source) {
    static uint32_t meshlets[MAX_TRIANGLES], indices[3 * MAX_TRIANGLES], materials[MAX_TRIANGLES];
    uint32_t root = h->levels[h->level_count - 1].triangle_count;
    REQUIRE(root > 0 && h->levels[0].triangle_count == source->triangle_count);
    meshlod_cut cut;
    REQUIRE(!meshlod_cut_by_triangles(&cut, meshlets, MAX_TRIANGLES, h, (root + source->triangle_count) / 2, NULL));
    REQUIRE(!meshlod_write_indices(indices, materials, MAX_TRIANGLES, h, meshlets, cut.meshlet_count, NULL));
    if (count_open_edges(source->positions, source->indices, source->triangle_count) == 0)
        REQUIRE(count_open_edges(h->vertices.positions, indices, cut.triangle_count) == 0);
    if (h->flags & MESHLOD_HIERARCHY_MEASURED) {
        meshlod_mesh mesh = {.positions = h->vertices.positions,
                             .vertex_count = h->vertices.count,
                             .indices = indices,
                             .triangle_count = cut.triangle_count};
        meshlod_distance distance;
        REQUIRE(!meshlod_measure(&distance, &mesh, source, &(meshlod_host){.thread_count = 1}, NULL));
        float extent = fabsf(h->bounds.x) + fabsf(h->bounds.y) + fabsf(h->bounds.z) + h->bounds.radius;
        float allowed = 1.02f * cut.geometric_error + 1e-4f * extent;
        // A measurement is quick but only an upper bound, so sampling has the last word.
        REQUIRE(fmaxf(distance.source_to_cut, distance.cut_to_source) <= allowed ||
                sample_distance(&mesh, source) <= allowed);
        mesh.materials = materials;
        if (h->flags & MESHLOD_HIERARCHY_TEXTURES_MEASURED)
            REQUIRE(texture_deviation(mesh, &h->vertices, source) <= 1.01f * cut.error + 1e-5f * extent);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    static small_mesh small;
    memset(&small, 0, sizeof(small));
    reader in = {data, data + size};
    take_grid(&small, &in);
    take_attributes(&small, &in);
    meshlod_build_options options = take_options(&in, &small.mesh);
    int exponent = (int8_t)take(&in) / 4;
    float offset = (float)(take(&in) % 4 * 1000);
    while (in.next < in.end)
        take_edit(&small, &in);
    place_mesh(&small, exponent, offset);

    test_allocator allocator = {.limit = 64 << 20};
    meshlod_host host = {.thread_count = 1};
    use_test_allocator(&host, &allocator);
    meshlod_hierarchy hierarchy;
    meshlod_message message;
    meshlod_result result = meshlod_build(&hierarchy, &small.mesh, &options, &host, &message);
    if (result == MESHLOD_OK)
        result = meshlod_validate(&hierarchy, &host, &message);
    if (result != MESHLOD_OK &&
        !(small.has_raw_floats && (result == MESHLOD_ERROR_MESH || result == MESHLOD_ERROR_LIMIT))) {
        fprintf(stderr, "%s: %s\n", meshlod_result_name(result), message.text);
        abort();
    }
    if (result == MESHLOD_OK && small.mesh.triangle_count)
        check_promises(&hierarchy, &small.mesh);
    meshlod_release_hierarchy(&hierarchy);
    REQUIRE(allocator.live_bytes == 0);
    return 0;
}
