// The host's side of simple.hlsl.
#include "renderer.h"

// Each array goes up as it is.
static void upload_mesh(gpu_context* gpu, gpu_resource arrays[MESH_ARRAYS], const meshlod_hierarchy* mesh) {
    const meshlod_vertices* vertices = &mesh->vertices;
    arrays[0] = upload(gpu, mesh->groups, sizeof(meshlod_group) * mesh->group_count);
    arrays[1] = upload(gpu, mesh->meshlets, sizeof(meshlod_meshlet) * mesh->meshlet_count);
    arrays[2] = upload(gpu, mesh->material_meshlets, sizeof(uint32_t) * mesh->meshlet_count);
    arrays[3] = upload(gpu, mesh->meshlet_triangles, sizeof(uint32_t) * mesh->meshlet_triangle_count);
    arrays[4] = upload(gpu, mesh->meshlet_vertices, sizeof(uint32_t) * mesh->meshlet_vertex_count);
    arrays[5] = upload(gpu, vertices->positions, sizeof(float) * 3 * vertices->count);
    arrays[6] = upload(gpu, vertices->attributes, sizeof(float) * vertices->attribute_floats * vertices->count);
}

void make_simple_path(sample_renderer* r) {
    const sample_world* world = r->world;
    r->instances = upload(&r->gpu, world->instances, sizeof(meshlod_instance) * world->instance_count);
    r->simple.arrays = must_allocate(world->mesh_count, sizeof(*r->simple.arrays));
    for (uint32_t m = 0; m < world->mesh_count; ++m)
        upload_mesh(&r->gpu, r->simple.arrays[m], &world->meshes[m].whole);
    draw_shaders shaders = {.amplification = "simple_meshlod_amplification_main",
                            .mesh = "simple_meshlod_mesh_main",
                            .pixel = "simple_pixel_main",
                            .format = COLOR_FORMAT};
    r->simple.pipeline = make_draw_pipeline(&r->gpu, r->root, shaders);
}

// In the loop over materials, an engine sets each one's pipeline and textures.
static void draw_instances(ID3D12GraphicsCommandList6* list, const sample_mesh* mesh) {
    mesh_constants constants = {.attribute_floats = mesh->whole.vertices.attribute_floats, .normal = mesh->normal};
    ID3D12GraphicsCommandList6_SetGraphicsRoot32BitConstants(list, ROOT_MESH_CONSTANTS, sizeof(constants) / 4,
                                                             &constants, 0);
    for (uint32_t m = 0; m < mesh->whole.material_count; ++m) {
        const meshlod_material_range* material = &mesh->whole.materials[m];
        meshlod_draw draw;
        for (uint32_t i = 0; meshlod_get_draw(&draw, i, material, mesh->first_instance, mesh->instance_count); ++i) {
            ID3D12GraphicsCommandList6_SetGraphicsRoot32BitConstants(list, ROOT_CONSTANTS, sizeof(draw) / 4, &draw, 0);
            ID3D12GraphicsCommandList6_DispatchMesh(list, draw.groups_x, draw.groups_y, 1);
        }
    }
}

void draw_simple_path(sample_renderer* r, const meshlod_view* view) {
    r->frame.view = *view;
    begin_frame(r);
    begin_targets(r, &r->color);
    ID3D12GraphicsCommandList6_SetPipelineState(r->gpu.list, r->simple.pipeline);
    for (uint32_t m = 0; m < r->world->mesh_count; ++m) {
        for (UINT i = 0; i < MESH_ARRAYS; ++i)
            bind_readable(r, 1 + i, &r->simple.arrays[m][i]);
        draw_instances(r->gpu.list, &r->world->meshes[m]);
    }
    submit(&r->gpu);
}
