// Draws the main view's visible list with a pixel shader that shades, one material at a time.
#include <stddef.h>

#include "passes.h"

#define SMALL_MESHLET 128 // the limit of the mesh shaders that have no suffix

void begin_targets(const renderer* drawer, bool clear) {
    static const float background[4] = {EXAMPLE_BACKGROUND};
    gpu_begin_drawing(drawer->gpu, &drawer->color, &drawer->depth, clear ? background : NULL,
                      &drawer->constants.views[EXAMPLE_MAIN_VIEW]);
}

void use_material(const renderer* drawer, uint32_t material) {
    const uint32_t* two_sided = drawer->meshes->arrays[GEOMETRY_TWO_SIDED_MATERIALS].data;
    gpu_set_two_sided(drawer->gpu, two_sided[material]);
}

const char* get_pixel_shader(const renderer* drawer) {
    if (drawer->meshes->has_materials)
        return "textured_pixel";
    bool fades = drawer->constants.views[EXAMPLE_MAIN_VIEW].detail.instance_fade_pixels > 0;
    return fades || drawer->constants.view_count > 1 ? "effects_pixel" : "pixel";
}

bool has_large_meshlets(const renderer* drawer) {
    return drawer->meshes->max_meshlet_vertices > SMALL_MESHLET ||
           drawer->meshes->max_meshlet_triangles > SMALL_MESHLET;
}

void record_forward_draws(renderer* drawer, const frame_options* options, meshlod_pass pass) {
    const gpu_device* gpu = drawer->gpu;
    gpu_shaders shaders = {.pixel = get_pixel_shader(drawer)};
    if (options->path == PATH_VERTEX)
        shaders.first = options->shaders->vertex;
    else
        shaders.mesh = has_large_meshlets(drawer) ? options->shaders->large_mesh : options->shaders->mesh;
    begin_targets(drawer, pass.phase == 0);
    gpu_use(&drawer->program, shaders);
    uint32_t bin_count = drawer->constants.scenes[EXAMPLE_MAIN_VIEW].bin_count;
    for (pass.bin = 0; pass.bin < bin_count && pass.bin < drawer->meshes->material_count; ++pass.bin) {
        use_material(drawer, pass.bin);
        gpu_set_constants(&drawer->program, &pass, sizeof(pass));
        size_t offset = pass.arguments + pass.bin * sizeof(meshlod_bin);
        if (options->path == PATH_VERTEX)
            vkCmdDrawIndirect(gpu->commands, drawer->work.buffer, offset + offsetof(meshlod_bin, vertex_count), 1, 0);
        else
            gpu->draw_mesh_tasks_indirect(gpu->commands, drawer->work.buffer, offset, 1, 0);
    }
    vkCmdEndRendering(gpu->commands);
}
