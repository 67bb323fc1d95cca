#include "ray_scene.h"

#include <stdlib.h>
#include <string.h>

#include "../vulkan/support.h"

#define ELEMENT_SIZE 12 // of a vertex, and of a triangle's indices

typedef struct built_cut {
    gpu_buffer structure;
    uint64_t bytes;
    bool has_two_sided; // among its materials
} built_cut;

static bool is_two_sided(const renderer* drawer, uint32_t material) {
    return ((const uint32_t*)drawer->meshes->arrays[GEOMETRY_TWO_SIDED_MATERIALS].data)[material];
}

static bool has_two_sided(const renderer* drawer, const meshlod_ray_build* build) {
    bool found = drawer->meshes->has_materials;
    for (uint32_t i = 0; i < build->range_count; ++i)
        found = found || is_two_sided(drawer, build->ranges[i].material);
    return found;
}

// Rays cull by instance, not by geometry. So where a mesh has materials of both kinds, its instances do not cull, and
// the any-hit shader drops the back faces of the one-sided ones. With a scene's materials, which differ from
// instance to instance and may be cut out, it decides every hit. Free the result's two arrays.
static gpu_build describe_cut(const ray_scene* rays, const meshlod_ray_build* build, meshlod_ray_pass place) {
    gpu_build cut = {must_allocate(build->range_count, sizeof(*cut.geometries)),
                     must_allocate(build->range_count, sizeof(*cut.ranges)), build->range_count};
    VkAccelerationStructureGeometryTrianglesDataKHR triangles = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
        .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
        .vertexData.deviceAddress = rays->geometry.address + (uint64_t)place.first_vertex * ELEMENT_SIZE,
        .vertexStride = ELEMENT_SIZE,
        .maxVertex = build->vertex_count - 1,
        .indexType = VK_INDEX_TYPE_UINT32,
        .indexData.deviceAddress = rays->geometry.address + (uint64_t)place.first_triangle * ELEMENT_SIZE};
    bool culls = !has_two_sided(rays->drawer, build);
    for (uint32_t i = 0; i < build->range_count; ++i) {
        meshlod_ray_range range = build->ranges[i];
        bool opaque = !rays->drawer->meshes->has_materials && (culls || is_two_sided(rays->drawer, range.material));
        cut.geometries[i] =
            (VkAccelerationStructureGeometryKHR){.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                                 .geometryType = VK_GEOMETRY_TYPE_TRIANGLES_KHR,
                                                 .geometry.triangles = triangles,
                                                 .flags = opaque ? VK_GEOMETRY_OPAQUE_BIT_KHR : 0};
        cut.ranges[i] = (VkAccelerationStructureBuildRangeInfoKHR){
            .primitiveCount = range.triangle_count, .primitiveOffset = range.first_triangle * ELEMENT_SIZE};
    }
    return cut;
}

static void free_description(gpu_build cut) {
    free(cut.geometries);
    free(cut.ranges);
}

static uint32_t measure_bytes_per_triangle(const ray_scene* rays) {
    meshlod_ray_range range = {.triangle_count = 1 << 16};
    meshlod_ray_build typical = {.vertex_count = range.triangle_count, .range_count = 1, .ranges = &range};
    gpu_build cut = describe_cut(rays, &typical, typical.pass);
    uint64_t bytes = gpu_measure_build(rays->drawer->gpu, cut).accelerationStructureSize;
    free_description(cut);
    return (uint32_t)(bytes / range.triangle_count + 1);
}

// With its own bindings, and the buffers that the renderer's shaders read.
static void make_program(gpu_program* program, const renderer* drawer, const gpu_binding* own, uint32_t own_count) {
    gpu_binding bindings[GPU_MAX_BINDINGS];
    memcpy(bindings, own, own_count * sizeof(*own));
    uint32_t count = own_count;
    for (uint32_t i = 0; i < drawer->program.binding_count; ++i)
        if (drawer->program.bindings[i].number < GPU_U(0) && drawer->program.bindings[i].buffer)
            bindings[count++] = drawer->program.bindings[i];
    gpu_make_textured_program(program, drawer->gpu, bindings, count, &drawer->textures);
}

static void add_meshes(meshlod_ray_planner* planner, const renderer* drawer, uint32_t count) {
    const meshlod_pool* pool = drawer->meshes->pool;
    meshlod_message message;
    for (uint32_t mesh = 0; mesh < count; ++mesh)
        must_succeed(pool ? meshlod_add_ray_stream(planner, mesh, meshlod_get_pool_stream(pool, mesh), NULL, &message)
                          : meshlod_add_ray_hierarchy(planner, mesh, &drawer->hierarchies[mesh], NULL, &message),
                     "ray tracing", &message);
}

void open_ray_scene(ray_scene* out, renderer* drawer, meshlod_ray_options options) {
    if (!drawer->gpu->abilities.ray_pipelines)
        die("%s has no ray-tracing pipelines", drawer->gpu->properties.deviceName);
    *out = (ray_scene){.drawer = drawer};
    options.max_meshes = drawer->meshes->pool ? drawer->meshes->pool->mesh_count : drawer->meshes->mesh_count;
    if (options.bytes_per_triangle == 0)
        options.bytes_per_triangle = measure_bytes_per_triangle(out);
    meshlod_message message;
    must_succeed(meshlod_make_ray_planner(&out->planner, &options, NULL, &message), "ray tracing", &message);
    add_meshes(out->planner, drawer, options.max_meshes);
    out->cuts = must_allocate(out->planner->max_cuts, sizeof(*out->cuts));
    out->table = gpu_make_buffer(drawer->gpu, NULL, out->planner->table_size);

    gpu_binding writing[] = {{GPU_T(29), &out->table, NULL}, {GPU_U(0), &out->geometry, NULL}};
    gpu_binding tracing[] = {{GPU_T(29), &out->table, NULL},
                             {GPU_T(30), &out->traced, NULL},
                             {GPU_STRUCTURE, &out->top, NULL},
                             {GPU_U(7), NULL, &drawer->color}};
    make_program(&out->writing, drawer, writing, COUNT_OF(writing));
    make_program(&out->tracing, drawer, tracing, COUNT_OF(tracing));
    out->pipeline = gpu_make_ray_pipeline(&out->tracing, get_shaders(drawer)->rays);
}

void close_ray_scene(ray_scene* rays) {
    if (!rays->planner)
        return;
    gpu_device* gpu = rays->drawer->gpu;
    for (uint32_t i = 0; i < rays->planner->max_cuts; ++i)
        gpu_release_structure(gpu, &rays->cuts[i].structure);
    gpu_release_structure(gpu, &rays->top);
    gpu_buffer* buffers[] = {&rays->table, &rays->traced, &rays->instances, &rays->geometry, &rays->scratch};
    for (size_t i = 0; i < COUNT_OF(buffers); ++i)
        gpu_release_buffer(gpu, buffers[i]);
    gpu_release_ray_pipeline(gpu, &rays->pipeline);
    gpu_release_program(&rays->writing);
    gpu_release_program(&rays->tracing);
    meshlod_release_ray_planner(rays->planner);
    free(rays->described);
    free(rays->cuts);
}

static void release_cuts(ray_scene* rays) {
    for (uint32_t i = 0; i < rays->planner->release_count; ++i) {
        built_cut* cut = &rays->cuts[rays->planner->releases[i]];
        rays->report.bytes -= cut->bytes;
        gpu_release_structure(rays->drawer->gpu, &cut->structure);
    }
}

static uint64_t align_scratch(uint64_t bytes) {
    return (bytes + GPU_SCRATCH_ALIGNMENT - 1) / GPU_SCRATCH_ALIGNMENT * GPU_SCRATCH_ALIGNMENT;
}

// Where a build has its geometry and its scratch memory, beside those of the others.
typedef struct build_place {
    meshlod_ray_pass pass;
    uint64_t scratch;
} build_place;

// Makes each build's structure, and room for them all to run at once. The caller frees the places.
static build_place* place_builds(ray_scene* rays) {
    gpu_device* gpu = rays->drawer->gpu;
    build_place* places = must_allocate(rays->planner->build_count, sizeof(*places));
    uint64_t elements = 0, scratch = 0;
    for (uint32_t i = 0; i < rays->planner->build_count; ++i) {
        const meshlod_ray_build* build = &rays->planner->builds[i];
        places[i] = (build_place){build->pass, scratch};
        places[i].pass.first_vertex = (uint32_t)elements;
        places[i].pass.first_triangle = (uint32_t)elements + build->vertex_count;
        elements += (uint64_t)build->vertex_count + build->triangle_count;

        gpu_build described = describe_cut(rays, build, places[i].pass);
        scratch += align_scratch(gpu_measure_build(gpu, described).buildScratchSize);
        gpu_buffer structure = gpu_make_structure(gpu, described);
        rays->cuts[build->cut] =
            (built_cut){structure, structure.size + build->upload.size, has_two_sided(rays->drawer, build)};
        rays->report.bytes += rays->cuts[build->cut].bytes;
        free_description(described);
        gpu_write_buffer(gpu, &rays->table, build->upload.offset, build->upload.data, build->upload.size);
    }
    gpu_reserve_buffer(gpu, &rays->geometry, elements * ELEMENT_SIZE);
    gpu_reserve_buffer(gpu, &rays->scratch, scratch + GPU_SCRATCH_ALIGNMENT);
    return places;
}

static void submit_builds(ray_scene* rays) {
    gpu_device* gpu = rays->drawer->gpu;
    uint32_t end = gpu_mark_time(gpu);
    gpu_submit(gpu, VK_NULL_HANDLE);
    rays->report.milliseconds += gpu_milliseconds(gpu, gpu->batch, 0, end);
}

static void build_cuts(ray_scene* rays) {
    gpu_device* gpu = rays->drawer->gpu;
    const meshlod_ray_planner* planner = rays->planner;
    build_place* places = place_builds(rays);
    gpu_begin(gpu);
    gpu_mark_time(gpu);
    gpu_use(&rays->writing, (gpu_shaders){get_shaders(rays->drawer)->ray_geometry, NULL, NULL});
    for (uint32_t i = 0; i < planner->build_count; ++i) {
        gpu_set_constants(&rays->writing, &places[i].pass, sizeof(places[i].pass));
        vkCmdDispatch(gpu->commands, places[i].pass.groups_x, places[i].pass.groups_y, 1);
    }
    gpu_barrier(gpu);
    for (uint32_t i = 0; i < planner->build_count; ++i) {
        gpu_build described = describe_cut(rays, &planner->builds[i], places[i].pass);
        gpu_record_build(gpu, &rays->cuts[planner->builds[i].cut].structure, described,
                         align_scratch(rays->scratch.address) + places[i].scratch);
        free_description(described);
    }
    submit_builds(rays);
    free(places);
}

// One that is not traced keeps its place, so that InstanceIndex() is the renderer's index.
static VkAccelerationStructureInstanceKHR describe_instance(const ray_scene* rays, const meshlod_instance* instance,
                                                            meshlod_traced traced) {
    VkAccelerationStructureInstanceKHR described = {0};
    memcpy(&described.transform, instance->world, sizeof(described.transform));
    if (traced.cut == MESHLOD_NONE)
        return described;
    described.mask = 0xff;
    described.accelerationStructureReference = rays->cuts[traced.cut].structure.address;
    if (instance->flags & MESHLOD_INSTANCE_TWO_SIDED)
        described.flags =
            VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR | VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR;
    else if (rays->cuts[traced.cut].has_two_sided)
        described.flags = VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR;
    return described;
}

// Returns whether any differs from the last frame's.
static bool describe_instances(ray_scene* rays, const meshlod_traced* traced, uint32_t count) {
    VkAccelerationStructureInstanceKHR* described = must_allocate(count, sizeof(*described));
    for (uint32_t i = 0; i < count; ++i)
        described[i] = describe_instance(rays, &rays->drawer->instances[i], traced[i]);
    bool changed = !rays->described || count != rays->described_count ||
                   memcmp(described, rays->described, count * sizeof(*described)) != 0;
    free(rays->described);
    rays->described = described;
    rays->described_count = count;
    return changed;
}

static void upload_all(gpu_device* gpu, gpu_buffer* buffer, const void* data, size_t size) {
    gpu_reserve_buffer(gpu, buffer, size > 0 ? size : sizeof(meshlod_traced));
    gpu_write_buffer(gpu, buffer, 0, data, size);
}

static void build_top(ray_scene* rays, const meshlod_traced* traced, uint32_t count) {
    gpu_device* gpu = rays->drawer->gpu;
    upload_all(gpu, &rays->traced, traced, count * sizeof(*traced));
    upload_all(gpu, &rays->instances, rays->described, count * sizeof(*rays->described));
    VkAccelerationStructureGeometryKHR instances = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
        .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR,
        .geometry.instances = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                               .data.deviceAddress = rays->instances.address}};
    gpu_build build = {&instances, &(VkAccelerationStructureBuildRangeInfoKHR){.primitiveCount = count}, 1};
    VkAccelerationStructureBuildSizesInfoKHR sizes = gpu_measure_build(gpu, build);
    if (rays->top.size < sizes.accelerationStructureSize) {
        rays->report.bytes += sizes.accelerationStructureSize - rays->top.size;
        gpu_release_structure(gpu, &rays->top);
        rays->top = gpu_make_structure(gpu, build);
    }
    gpu_reserve_buffer(gpu, &rays->scratch, sizes.buildScratchSize + GPU_SCRATCH_ALIGNMENT);
    gpu_begin(gpu);
    gpu_mark_time(gpu);
    gpu_record_build(gpu, &rays->top, build, align_scratch(rays->scratch.address));
    submit_builds(rays);
}

void update_ray_scene(ray_scene* rays, const meshlod_view* view) {
    uint32_t count = rays->drawer->instance_count;
    meshlod_traced* traced = must_allocate(count, sizeof(*traced));
    meshlod_message message;
    must_succeed(meshlod_plan_rays(traced, rays->planner, rays->drawer->instances, count, view, NULL, &message),
                 "ray tracing", &message);
    ray_report* report = &rays->report;
    report->milliseconds = 0;
    report->builds = rays->planner->build_count;
    report->all_builds += report->builds;
    release_cuts(rays);
    if (report->builds > 0)
        build_cuts(rays);
    if (describe_instances(rays, traced, count) || report->builds > 0)
        build_top(rays, traced, count);
    report->peak_bytes = report->bytes > report->peak_bytes ? report->bytes : report->peak_bytes;
    free(traced);
}
