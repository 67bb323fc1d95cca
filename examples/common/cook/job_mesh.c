#include "job_mesh.h"

#include <stdlib.h>

#include "../borders.h"

enum {
    SKIN_SET_NUMBERS = 8, // four joints, and four weights of 65535
    MAX_SKIN_SETS = MESHLOD_MAX_KEY_SIZE / (SKIN_SET_NUMBERS * sizeof(uint16_t))
};

accessor_values gather_stream(const job_mesh* mesh, const vertex_stream* like, const uint32_t* vertices, size_t count) {
    float* values = must_allocate(count, like->components * sizeof(float));
    const vertex_stream* stream = NULL;
    for (size_t v = 0, part = SIZE_MAX; v < count; ++v) {
        vertex_source source = mesh->sources[vertices ? vertices[v] : v];
        if (source.part != part)
            stream = find_stream(mesh->primitives + (part = source.part), like->name, like->target);
        for (size_t k = 0; stream && k < stream->components && k < like->components; ++k)
            values[v * like->components + k] = stream->values[source.vertex * stream->components + k];
    }
    return (accessor_values){values, count, like->components};
}

// 0 if there is a stream of any other kind.
static uint32_t count_skin_sets(const job_mesh* mesh) {
    uint32_t sets = 0;
    for (const gltf_primitive* each = mesh->primitives; each != mesh->primitives + mesh->primitive_count; ++each) {
        uint32_t own = 0;
        for (char name[16]; own < MAX_SKIN_SETS; ++own) {
            snprintf(name, sizeof(name), "JOINTS_%u", own);
            const vertex_stream* joints = find_stream(each, name, NO_INDEX);
            if (!joints || !find_weights(each, joints))
                break;
        }
        if (each->streams.count != 2 * own)
            return 0;
        sets = own > sets ? own : sets;
    }
    return sets;
}

static void pack_skin(job_mesh* mesh) {
    meshlod_mesh* geometry = &mesh->model.mesh;
    size_t numbers = mesh->skin_sets * SKIN_SET_NUMBERS;
    mesh->skin = must_allocate(geometry->vertex_count, numbers * sizeof(uint16_t));
    for (uint32_t half = 0; half < 2 * mesh->skin_sets; ++half) {
        char name[24];
        snprintf(name, sizeof(name), half % 2 ? "WEIGHTS_%u" : "JOINTS_%u", half / 2);
        vertex_stream like = {name, NO_INDEX, 4, NULL};
        float* values = gather_stream(mesh, &like, NULL, geometry->vertex_count).values;
        for (size_t i = 0; i < 4 * geometry->vertex_count; ++i)
            mesh->skin[i / 4 * numbers + 4 * half + i % 4] =
                (uint16_t)fminf(fmaxf(roundf(half % 2 ? values[i] * 65535 : values[i]), 0), 65535);
        free(values);
    }
    geometry->keys = mesh->skin;
    geometry->key_size = geometry->key_stride = numbers * sizeof(uint16_t);
    geometry->keep_keys = 1;
}

// The farthest that morph targets, each at a weight of one, can move a vertex.
static float get_morph_reach(const gltf_primitive* primitive) {
    float *sums = must_allocate(primitive->part.vertex_count, sizeof(float)), reach = 0;
    for (size_t s = 0; s < primitive->streams.count; ++s) {
        const vertex_stream* stream = (const vertex_stream*)primitive->streams.items + s;
        bool moves = stream->target != NO_INDEX && stream->components == 3 && strcmp(stream->name, "POSITION") == 0;
        for (size_t v = 0; moves && v < primitive->part.vertex_count; ++v) {
            const float* move = stream->values + 3 * v;
            sums[v] += sqrtf(move[0] * move[0] + move[1] * move[1] + move[2] * move[2]);
            reach = fmaxf(reach, sums[v]);
        }
    }
    free(sums);
    return reach;
}

static float get_longest_side(const meshlod_mesh* mesh) {
    float longest = 0;
    for (size_t k = 0; k < 3; ++k) {
        float low = FLT_MAX, high = -FLT_MAX;
        for (size_t v = 0; v < mesh->vertex_count; ++v) {
            float value = ((const float*)((const char*)mesh->positions + v * mesh->position_stride))[k];
            low = fminf(low, value);
            high = fmaxf(high, value);
        }
        longest = fmaxf(longest, high - low);
    }
    return longest;
}

// The options for deforming apply only to the meshes that do.
static void choose_build_options(meshlod_build_options* build, const cook_job* job, const meshlod_mesh* mesh,
                                 float morph_reach, const cook_options* options) {
    *build = options->build;
    bool deforms = job->is_skinned || job->is_morphed;
    build->deformable |= deforms;
    if (!build->deformable)
        build->bounds_padding = 0;
    else if (deforms && build->bounds_padding == 0)
        build->bounds_padding =
            fminf(morph_reach + (job->is_skinned ? get_longest_side(mesh) / 2 : 0), MESHLOD_MAX_COORDINATE);
}

bool load_job_mesh(job_mesh* out, meshlod_build_options* build, const cook_job* job, const gltf* document,
                   const cook_options* options, meshlod_message* message) {
    *out = (job_mesh){.primitives = must_allocate(job->inputs.count, sizeof(gltf_primitive))};
    model_parts parts = {.top_left_uvs = true};
    float morph_reach = 0;
    bool ok = true;
    while (ok && out->primitive_count < job->inputs.count) {
        const job_input* input = (const job_input*)job->inputs.items + out->primitive_count;
        gltf_primitive* primitive = out->primitives + out->primitive_count++;
        ok = read_primitive(primitive, document, input->mesh, input->primitive, true, message) &&
             (primitive->part.triangle_count || set_message(message, "its Draco data has no triangle"));
        morph_reach = fmaxf(morph_reach, ok && job->is_morphed ? get_morph_reach(primitive) : 0);
        out->has_streams |= primitive->streams.count > 0;
        primitive->part.material = input->material;
        place_part(&parts, add_part(&parts, &primitive->part), &input->transform);
        primitive->part = (mesh_part){0};
    }
    static const double zero[3] = {0, 0, 0}; // only a merged mesh has a node of its own, to hold an origin
    ok = ok && merge_parts(&out->model, out->has_streams ? &out->sources : NULL, &parts, MODEL_FILE_UVS,
                           job->mesh == NO_INDEX ? NULL : zero, message);
    free_parts(&parts);
    if (!ok)
        return false;

    for (size_t a = 0; a < out->model.mesh.attribute_count; ++a)
        out->model.attributes[a].weight = options->weights[out->model.attributes[a].kind];
    if (options->lock_border)
        out->model.mesh.locks = lock_open_edges(&out->model.mesh);
    out->skin_sets = count_skin_sets(out);
    if (out->skin_sets)
        pack_skin(out);
    choose_build_options(build, job, &out->model.mesh, morph_reach, options);
    return true;
}

void free_job_mesh(job_mesh* mesh) {
    free_model(&mesh->model);
    for (size_t p = 0; p < mesh->primitive_count; ++p)
        free_primitive(mesh->primitives + p);
    free(mesh->primitives);
    free(mesh->sources);
    free(mesh->skin);
    memset(mesh, 0, sizeof(*mesh));
}
