#include "pipelines.h"

#include <stddef.h>
#include <stdlib.h>

// A shader with no name is empty.
static D3D12_SHADER_BYTECODE load_shader(const char* name) {
    if (!name)
        return (D3D12_SHADER_BYTECODE){NULL, 0};
    char *file = format_text("%s.dxil", name), *path = path_beside_program(file);
    void* code;
    size_t size;
    require(read_file(&code, &size, path, &last_message), path);
    free(path);
    free(file);
    return (D3D12_SHADER_BYTECODE){code, size};
}

static void free_shader(D3D12_SHADER_BYTECODE shader) {
    free((void*)shader.pShaderBytecode);
}

// DXC has put it into every shader.
ID3D12RootSignature* make_root_signature(gpu_context* gpu) {
    D3D12_SHADER_BYTECODE shader = load_shader("scene_id_main");
    ID3D12RootSignature* root;
    CHECK(ID3D12Device2_CreateRootSignature(gpu->device, 0, shader.pShaderBytecode, shader.BytecodeLength,
                                            &IID_ID3D12RootSignature, (void**)&root));
    free_shader(shader);
    return root;
}

// A part of a pipeline state stream starts on a pointer's alignment, and its value follows its tag with no more
// padding than the value needs. What a stream leaves out takes D3D12's defaults.
#define SUBOBJECT(type)                              \
    union {                                          \
        struct {                                     \
            D3D12_PIPELINE_STATE_SUBOBJECT_TYPE tag; \
            type value;                              \
        } part;                                      \
        void* alignment;                             \
    }
#define TAG(name) D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_##name

typedef struct draw_stream {
    SUBOBJECT(ID3D12RootSignature*) root;
    SUBOBJECT(D3D12_PRIMITIVE_TOPOLOGY_TYPE) topology;
    SUBOBJECT(D3D12_RASTERIZER_DESC) rasterizer;
    SUBOBJECT(D3D12_DEPTH_STENCIL_DESC) depth;
    SUBOBJECT(struct D3D12_RT_FORMAT_ARRAY) color_formats;
    SUBOBJECT(DXGI_FORMAT) depth_format;
    SUBOBJECT(D3D12_SHADER_BYTECODE) pixel, geometry, amplification;
} draw_stream;

ID3D12PipelineState* make_draw_pipeline(gpu_context* gpu, ID3D12RootSignature* root, draw_shaders shaders) {
    bool has_targets = shaders.format != DXGI_FORMAT_UNKNOWN;
    // Front faces are anticlockwise in a right-handed world. The shaders keep them so for mirrored instances.
    draw_stream stream = {
        .root.part = {TAG(ROOT_SIGNATURE), root},
        .topology.part = {TAG(PRIMITIVE_TOPOLOGY), D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE},
        .rasterizer.part = {TAG(RASTERIZER),
                            {.FillMode = D3D12_FILL_MODE_SOLID,
                             .CullMode = D3D12_CULL_MODE_BACK,
                             .FrontCounterClockwise = TRUE,
                             .DepthClipEnable = TRUE}},
        .depth.part = {TAG(DEPTH_STENCIL),
                       {.DepthEnable = has_targets,
                        .DepthWriteMask = D3D12_DEPTH_WRITE_MASK_ALL,
                        .DepthFunc = D3D12_COMPARISON_FUNC_GREATER}},
        .color_formats.part = {TAG(RENDER_TARGET_FORMATS), {{shaders.format}, has_targets}},
        .depth_format.part = {TAG(DEPTH_STENCIL_FORMAT), has_targets ? DEPTH_FORMAT : DXGI_FORMAT_UNKNOWN},
        .pixel.part = {TAG(PS), load_shader(shaders.pixel)},
        .geometry.part = {shaders.mesh ? TAG(MS) : TAG(VS), load_shader(shaders.mesh ? shaders.mesh : shaders.vertex)},
        .amplification.part = {TAG(AS), load_shader(shaders.amplification)},
    };
    D3D12_PIPELINE_STATE_STREAM_DESC desc = {
        shaders.amplification ? sizeof(stream) : offsetof(draw_stream, amplification), &stream};
    ID3D12PipelineState* pipeline;
    CHECK(ID3D12Device2_CreatePipelineState(gpu->device, &desc, &IID_ID3D12PipelineState, (void**)&pipeline));
    free_shader(stream.pixel.part.value);
    free_shader(stream.geometry.part.value);
    free_shader(stream.amplification.part.value);
    return pipeline;
}

ID3D12PipelineState* make_compute_pipeline(gpu_context* gpu, ID3D12RootSignature* root, const char* shader) {
    D3D12_COMPUTE_PIPELINE_STATE_DESC desc = {.pRootSignature = root, .CS = load_shader(shader)};
    ID3D12PipelineState* pipeline;
    CHECK(ID3D12Device2_CreateComputePipelineState(gpu->device, &desc, &IID_ID3D12PipelineState, (void**)&pipeline));
    free_shader(desc.CS);
    return pipeline;
}

// The arguments change no root parameter, so the command signature must not name a root signature.
ID3D12CommandSignature* make_command_signature(gpu_context* gpu, D3D12_INDIRECT_ARGUMENT_TYPE type) {
    D3D12_INDIRECT_ARGUMENT_DESC argument = {.Type = type};
    UINT stride =
        type == D3D12_INDIRECT_ARGUMENT_TYPE_DRAW ? sizeof(D3D12_DRAW_ARGUMENTS) : sizeof(D3D12_DISPATCH_ARGUMENTS);
    D3D12_COMMAND_SIGNATURE_DESC desc = {stride, 1, &argument, 0};
    ID3D12CommandSignature* signature;
    CHECK(ID3D12Device2_CreateCommandSignature(gpu->device, &desc, NULL, &IID_ID3D12CommandSignature,
                                               (void**)&signature));
    return signature;
}
