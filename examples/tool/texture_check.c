#include "texture_check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "surface.h"

static float measure_set(const texture_check* check, const selection* chosen, uint32_t set, uint32_t steps) {
    meshlod_mesh cut = {.positions = check->hierarchy->vertices.positions,
                        .vertex_count = check->hierarchy->vertices.count,
                        .indices = chosen->indices,
                        .triangle_count = chosen->cut.triangle_count,
                        .attributes = check->cut_sets,
                        .attribute_count = check->set_count};
    // Far past any that a sound file has.
    float limit = 8 * chosen->cut.error + 0.002f * check->hierarchy->bounds.radius;
    meshlod_measure_texture_options options = {
        .uv_set = set, .steps = steps, .limit = fminf(limit, MESHLOD_MAX_COORDINATE)};
    meshlod_texture_deviation deviation;
    require_ok(meshlod_measure_texture(&deviation, &cut, &check->source, &options, check->host, &last_message),
               check->path);
    return deviation.distance;
}

static void choose_direction_of_v(texture_check* check, const selection* finest, uint32_t set) {
    meshlod_attribute given = check->source_sets[set];
    float as_given = measure_set(check, finest, set, 1);
    if (as_given == 0)
        return;
    float* turned = check->turned[set] = must_allocate(check->source.vertex_count, 2 * sizeof(float));
    for (size_t v = 0; v < check->source.vertex_count; ++v) {
        memcpy(turned + 2 * v, (const char*)given.data + v * given.stride, 2 * sizeof(float));
        turned[2 * v + 1] = 1 - turned[2 * v + 1];
    }
    check->source_sets[set] = (meshlod_attribute){.data = turned, .kind = MESHLOD_ATTRIBUTE_UV};
    if (as_given <= measure_set(check, finest, set, 1))
        check->source_sets[set] = given;
}

void begin_texture_check(texture_check* check, const meshlod_hierarchy* hierarchy, const meshlod_mesh* source,
                         const meshlod_host* host, const char* path) {
    *check = (texture_check){.hierarchy = hierarchy, .host = host, .path = path, .source = *source};
    const meshlod_vertices* vertices = &hierarchy->vertices;
    for (size_t a = 0; a < source->attribute_count; ++a) {
        const meshlod_attribute_slot* slot = find_slot(vertices, MESHLOD_ATTRIBUTE_UV, check->set_count);
        if (!slot || source->attributes[a].kind != MESHLOD_ATTRIBUTE_UV)
            continue;
        check->source_sets[check->set_count] = source->attributes[a];
        check->cut_sets[check->set_count++] = (meshlod_attribute){.data = vertices->attributes + slot->offset,
                                                                  .stride = vertices->attribute_floats * sizeof(float),
                                                                  .kind = MESHLOD_ATTRIBUTE_UV};
    }
    check->source.attributes = check->source_sets;
    check->source.attribute_count = check->set_count;
    if (!check->set_count)
        return;
    selection finest = select_cut(hierarchy, &(cut_request){.kind = CUT_BY_LEVEL}, path);
    for (uint32_t set = 0; set < check->set_count; ++set)
        choose_direction_of_v(check, &finest, set);
    free_selection(&finest);
}

float measure_slide(const texture_check* check, const selection* chosen) {
    float slide = 0;
    for (uint32_t set = 0; set < check->set_count; ++set)
        slide = fmaxf(slide, measure_set(check, chosen, set, 0));
    return slide;
}

void end_texture_check(texture_check* check) {
    for (uint32_t set = 0; set < check->set_count; ++set)
        free(check->turned[set]);
}
