// Pipelines, their bindings and render passes, in D3D12's terms: registers, root constants, depth from 0 to 1.
#pragma once

#include "meshlod.h"

#include "texture_table.h"

#define GPU_MAX_BINDINGS 32
#define GPU_MAX_PIPELINES 64
#define GPU_CONSTANT_BYTES 32

// HLSL registers as Vulkan bindings. make/gpu.mk gives the compilers the same shifts.
#define GPU_B(number) (number)
#define GPU_T(number) (8 + (number))
#define GPU_U(number) (40 + (number))
#define GPU_STRUCTURE GPU_T(18) // the one register for an acceleration structure

// A buffer or an image, by address, so that its owner may replace it.
typedef struct gpu_binding {
    uint32_t number;
    const gpu_buffer* buffer;
    const gpu_image* image;
} gpu_binding;

// Names of compiled shaders. `first` is a compute or a vertex shader if `mesh` is NULL; else an amplification shader,
// or NULL. `pixel` is NULL for compute.
typedef struct gpu_shaders {
    const char *first, *mesh, *pixel;
} gpu_shaders;

// A root signature, and the pipelines that were made with it so far.
typedef struct gpu_program {
    gpu_device* gpu;
    gpu_binding bindings[GPU_MAX_BINDINGS];
    uint32_t binding_count;
    VkDescriptorSet textures; // or VK_NULL_HANDLE
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    gpu_shaders shaders[GPU_MAX_PIPELINES];
    VkPipeline pipelines[GPU_MAX_PIPELINES];
    uint32_t pipeline_count;
} gpu_program;

void gpu_make_program(gpu_program* program, gpu_device* gpu, const gpu_binding* bindings, uint32_t count);
// The same with a table of textures, which must outlive it.
void gpu_make_textured_program(gpu_program* program, gpu_device* gpu, const gpu_binding* bindings, uint32_t count,
                               const gpu_texture_table* textures);
void gpu_release_program(gpu_program* program);

// Binds the pipeline, which is made at its first use, and all bindings. The names must outlive the program.
void gpu_use(gpu_program* program, gpu_shaders shaders);
// The same inside gpu_begin_drawing with no targets, for a pixel shader that only writes to buffers.
void gpu_use_without_targets(gpu_program* program, gpu_shaders shaders);
void gpu_set_constants(const gpu_program* program, const void* constants, uint32_t size);

// For pipelines that are made elsewhere. The caller destroys the stage's module.
VkPipelineShaderStageCreateInfo gpu_load_stage(const gpu_device* gpu, const char* name, VkShaderStageFlagBits stage);
void gpu_push_bindings(const gpu_program* program, VkPipelineBindPoint point);

// A compute dispatch and the barrier after it.
void gpu_dispatch(const gpu_device* gpu, uint32_t groups_x, uint32_t groups_y);

// The viewport, the depth test and the front face follow the view's drawing camera. Back faces are culled until
// gpu_set_two_sided says otherwise. `background` is the colour to clear to, or NULL to keep both targets. `color` and
// `depth` may both be NULL.
void gpu_begin_drawing(const gpu_device* gpu, const gpu_image* color, const gpu_image* depth, const float* background,
                       const meshlod_view* view);
// Makes the viewport larger than the picture by `margin` pixels on every side.
void gpu_set_viewport(const gpu_device* gpu, const meshlod_view* view, float margin);
void gpu_set_two_sided(const gpu_device* gpu, bool two_sided);
void gpu_end_drawing(const gpu_device* gpu);
