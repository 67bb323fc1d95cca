// The simple path: the amplification shader tests every meshlet of every instance.
#include "passes.h"

static const meshlod_hierarchy* get_outline(const renderer* drawer, uint32_t mesh) {
    const meshlod_pool* pool = drawer->meshes->pool;
    return pool ? &meshlod_get_pool_stream(pool, mesh)->file->outline : &drawer->hierarchies[mesh];
}

// Instances `first` to `first + count - 1` are all of one mesh.
static void draw_run(renderer* drawer, const meshlod_hierarchy* hierarchy, uint32_t first, uint32_t count) {
    for (uint32_t m = 0; m < hierarchy->material_count; ++m) {
        use_material(drawer, hierarchy->materials[m].material);
        meshlod_draw draw;
        for (uint32_t i = 0;
             drawer->meshes->pool
                 ? meshlod_get_page_draw(&draw, i, hierarchy, hierarchy->materials[m].material, first, count)
                 : meshlod_get_draw(&draw, i, &hierarchy->materials[m], first, count);
             ++i) {
            gpu_set_constants(&drawer->program, &draw, sizeof(draw));
            drawer->gpu->draw_mesh_tasks(drawer->gpu->commands, draw.groups_x, draw.groups_y, 1);
        }
    }
}

uint64_t record_simple_draws(renderer* drawer) {
    begin_targets(drawer, true);
    const shader_names* shaders = get_shaders(drawer);
    const char* mesh_shader = has_large_meshlets(drawer) ? shaders->large_simple_mesh : shaders->simple_mesh;
    gpu_use(&drawer->program, (gpu_shaders){shaders->amplification, mesh_shader, get_pixel_shader(drawer)});
    uint64_t tested = 0;
    for (uint32_t first = 0, end = 0; first < drawer->instance_count; first = end) {
        uint32_t mesh = drawer->instances[first].mesh;
        while (end < drawer->instance_count && drawer->instances[end].mesh == mesh)
            ++end;
        if (mesh != MESHLOD_NONE) {
            draw_run(drawer, get_outline(drawer, mesh), first, end - first);
            tested += (uint64_t)get_outline(drawer, mesh)->meshlet_count * (end - first);
        }
    }
    gpu_end_drawing(drawer->gpu);
    count_time(drawer, MESHLOD_PASS_DRAW);
    return tested;
}
