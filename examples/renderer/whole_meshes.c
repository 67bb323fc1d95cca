#include "whole_meshes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../vulkan/support.h"
#include "passes.h"

#define HYSTERESIS 0.1f

void prepare_whole_meshes(whole_meshes* whole, renderer* drawer) {
    whole->first_indices = must_allocate(whole->chain_count + 1, sizeof(uint32_t));
    for (uint32_t i = 0; i < whole->chain_count; ++i)
        whole->first_indices[i + 1] = whole->first_indices[i] + 3 * whole->chains[i].triangle_count;
    whole->indices = gpu_make_buffer(drawer->gpu, NULL, whole->first_indices[whole->chain_count] * sizeof(uint32_t));
    for (uint32_t i = 0; i < whole->chain_count; ++i)
        gpu_write_buffer(drawer->gpu, &whole->indices, whole->first_indices[i] * sizeof(uint32_t),
                         whole->chains[i].indices, 3 * sizeof(uint32_t) * whole->chains[i].triangle_count);
    whole->levels = must_allocate(drawer->instance_count, sizeof(uint32_t));
    memset(whole->levels, 0xff, drawer->instance_count * sizeof(uint32_t));
}

void release_whole_meshes(whole_meshes* whole, const gpu_device* gpu) {
    gpu_release_buffer(gpu, &whole->indices);
    free(whole->first_indices);
    free(whole->levels);
}

typedef struct whole_frame {
    whole_meshes* whole;
    renderer* drawer;
    const meshlod_view* view;
    uint32_t color;
    uint64_t triangles;
} whole_frame;

static void draw_level(whole_frame* frame, example_whole_draw draw, uint32_t level) {
    const meshlod_chain* chain = &frame->whole->chains[draw.mesh];
    meshlod_instance instance = frame->drawer->instances[draw.instance];
    draw.fade = meshlod_instance_fade(chain->bounds, instance, frame->view->detail);
    if (draw.fade <= 0 || meshlod_is_sphere_culled(meshlod_world_sphere(chain->bounds, instance), frame->view->cull))
        return;
    uint32_t shown_level = frame->whole->distance_count > 0 ? draw.mesh : level;
    for (uint32_t i = 0; i < chain->levels[level].material_count; ++i) {
        meshlod_material_range range = chain->materials[chain->levels[level].first_material + i];
        draw.id = frame->color == EXAMPLE_COLOR_SHADED     ? range.material
                  : frame->color == EXAMPLE_COLOR_INSTANCE ? draw.instance
                                                           : shown_level;
        use_material(frame->drawer, range.material);
        gpu_set_constants(&frame->drawer->program, &draw, sizeof(draw));
        vkCmdDrawIndexed(frame->drawer->gpu->commands, 3 * range.count, 1,
                         frame->whole->first_indices[draw.mesh] + 3 * range.first, 0, 0);
        frame->triangles += range.count;
    }
}

static void draw_automatic(whole_frame* frame, uint32_t index) {
    const meshlod_instance* instance = &frame->drawer->instances[index];
    uint32_t* level = &frame->whole->levels[index];
    meshlod_message message;
    must_succeed(meshlod_select_level(level, &frame->whole->chains[instance->mesh], frame->view, instance, *level,
                                      HYSTERESIS, &message),
                 "selecting a level", &message);
    draw_level(frame, (example_whole_draw){.instance = index, .mesh = instance->mesh}, *level);
}

static void draw_explicit(whole_frame* frame, uint32_t index) {
    const whole_meshes* whole = frame->whole;
    meshlod_sphere place = meshlod_world_sphere(whole->chains[0].bounds, frame->drawer->instances[index]);
    meshlod_float4 eye = frame->view->detail.eye;
    float distance = hypotf(hypotf(place.x - eye.x, place.y - eye.y), place.z - eye.z);
    meshlod_blend blend;
    meshlod_message message;
    must_succeed(
        meshlod_select_explicit(&blend, whole->distances, whole->distance_count, whole->fade, distance, &message),
        "explicit levels", &message);

    example_whole_draw draw = {.instance = index, .mesh = blend.finer, .coarser_weight = blend.coarser_weight};
    draw_level(frame, draw, 0);
    if (blend.coarser != blend.finer) {
        draw.mesh = blend.coarser;
        draw.is_coarser = 1;
        draw_level(frame, draw, 0);
    }
}

frame_result render_whole_meshes(whole_meshes* whole, renderer* drawer, const meshlod_view* view, uint32_t color) {
    gpu_device* gpu = drawer->gpu;
    begin_frame(drawer, view, &(frame_options){.path = PATH_SIMPLE, .color = color, .scene.max_visible = 1});
    begin_targets(drawer, true);
    gpu_use(&drawer->program, (gpu_shaders){"whole_vertex", NULL, "whole_pixel"});
    vkCmdBindIndexBuffer(gpu->commands, whole->indices.buffer, 0, VK_INDEX_TYPE_UINT32);
    whole_frame frame = {whole, drawer, view, color, 0};
    for (uint32_t i = 0; i < drawer->instance_count; ++i)
        (whole->distance_count > 0 ? draw_explicit : draw_automatic)(&frame, i);
    gpu_end_drawing(gpu);
    count_time(drawer, MESHLOD_PASS_DRAW);

    frame_result result = end_frame(drawer);
    result.report.triangles_drawn = saturate_count(frame.triangles);
    return result;
}

void make_chain(meshlod_chain* chain, const meshlod_hierarchy* hierarchy, const meshlod_chain_options* options) {
    meshlod_message message;
    meshlod_cut cut;
    uint32_t* meshlets = must_allocate(hierarchy->meshlet_count, sizeof(uint32_t));
    must_succeed(meshlod_cut_by_level(&cut, meshlets, hierarchy->meshlet_count, hierarchy, 0, &message), "the source",
                 &message);
    uint32_t* indices = must_allocate(cut.triangle_count, 3 * sizeof(uint32_t));
    uint32_t* materials = must_allocate(cut.triangle_count, sizeof(uint32_t));
    must_succeed(
        meshlod_write_indices(indices, materials, cut.triangle_count, hierarchy, meshlets, cut.meshlet_count, &message),
        "the source", &message);

    const meshlod_vertices* vertices = &hierarchy->vertices;
    meshlod_attribute attributes[MESHLOD_MAX_ATTRIBUTES];
    for (uint32_t i = 0; i < vertices->attribute_count; ++i)
        attributes[i] = (meshlod_attribute){.data = vertices->attributes + vertices->slots[i].offset,
                                            .stride = vertices->attribute_floats * sizeof(float),
                                            .kind = vertices->slots[i].kind,
                                            .components = vertices->slots[i].components};
    meshlod_mesh mesh = {.positions = vertices->positions,
                         .vertex_count = vertices->count,
                         .indices = indices,
                         .triangle_count = cut.triangle_count,
                         .materials = materials,
                         .attributes = attributes,
                         .attribute_count = vertices->attribute_count};
    must_succeed(meshlod_build_chain(chain, &mesh, options, NULL, &message), "building the chain", &message);
    free(materials);
    free(indices);
    free(meshlets);
}
