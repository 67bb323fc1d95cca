#include "pipelines.h"

#include <stddef.h>
#include <stdlib.h>
#include <wchar.h>

static D3D12_SHADER_BYTECODE load_shader(const wchar_t* entry) {
    wchar_t folder[MAX_PATH], path[2 * MAX_PATH];
    require(GetModuleFileNameW(NULL, folder, MAX_PATH) < MAX_PATH, "the program's path is too long");
    *wcsrchr(folder, L'\\') = L'\0';
    swprintf(path, ARRAYSIZE(path), L"%ls\\%ls.dxil", folder, entry);
    size_t size;
    void* code = read_file(path, &size);
    return (D3D12_SHADER_BYTECODE){code, size};
}

static void free_shader(D3D12_SHADER_BYTECODE shader) {
    free((void*)shader.pShaderBytecode);
}

// DXC has put it into every shader.
static ID3D12RootSignature* make_root_signature(gpu_context* gpu) {
    D3D12_SHADER_BYTECODE shader = load_shader(L"pixel_main");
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

static ID3D12PipelineState* make_draw_pipeline(gpu_context* gpu, ID3D12RootSignature* root, draw_path path) {
    static const wchar_t* const geometry_entries[] = {[PATH_SIMPLE] = L"meshlod_mesh_main",
                                                      [PATH_SCENE] = L"meshlod_list_mesh_main",
                                                      [PATH_VERTEX] = L"meshlod_list_vertex_main"};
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
                       {.DepthEnable = TRUE,
                        .DepthWriteMask = D3D12_DEPTH_WRITE_MASK_ALL,
                        .DepthFunc = D3D12_COMPARISON_FUNC_GREATER}},
        .color_formats.part = {TAG(RENDER_TARGET_FORMATS), {{COLOR_FORMAT}, 1}},
        .depth_format.part = {TAG(DEPTH_STENCIL_FORMAT), DEPTH_FORMAT},
        .pixel.part.tag = TAG(PS),
        .geometry.part.tag = path == PATH_VERTEX ? TAG(VS) : TAG(MS),
        .amplification.part.tag = TAG(AS),
    };
    stream.pixel.part.value = load_shader(L"pixel_main");
    stream.geometry.part.value = load_shader(geometry_entries[path]);
    if (path == PATH_SIMPLE)
        stream.amplification.part.value = load_shader(L"meshlod_amplification_main");

    D3D12_PIPELINE_STATE_STREAM_DESC desc = {
        path == PATH_SIMPLE ? sizeof(stream) : offsetof(draw_stream, amplification), &stream};
    ID3D12PipelineState* pipeline;
    CHECK(ID3D12Device2_CreatePipelineState(gpu->device, &desc, &IID_ID3D12PipelineState, (void**)&pipeline));
    free_shader(stream.pixel.part.value);
    free_shader(stream.geometry.part.value);
    free_shader(stream.amplification.part.value);
    return pipeline;
}

static ID3D12PipelineState* make_compute_pipeline(gpu_context* gpu, ID3D12RootSignature* root, const wchar_t* entry) {
    D3D12_COMPUTE_PIPELINE_STATE_DESC desc = {.pRootSignature = root, .CS = load_shader(entry)};
    ID3D12PipelineState* pipeline;
    CHECK(ID3D12Device2_CreateComputePipelineState(gpu->device, &desc, &IID_ID3D12PipelineState, (void**)&pipeline));
    free_shader(desc.CS);
    return pipeline;
}

path_pipelines make_pipelines(gpu_context* gpu, draw_path path) {
    path_pipelines made = {.root = make_root_signature(gpu)};
    made.draw = make_draw_pipeline(gpu, made.root, path);
    if (path == PATH_SIMPLE)
        return made;

    made.compute[MESHLOD_PASS_RESET] = make_compute_pipeline(gpu, made.root, L"meshlod_reset_main");
    made.compute[MESHLOD_PASS_WALK] = make_compute_pipeline(gpu, made.root, L"meshlod_walk_main");
    made.compute[MESHLOD_PASS_TEST] = make_compute_pipeline(gpu, made.root, L"meshlod_test_main");
    made.compute[MESHLOD_PASS_BIN] = make_compute_pipeline(gpu, made.root, L"meshlod_bin_main");
    made.compute[MESHLOD_PASS_SORT] = make_compute_pipeline(gpu, made.root, L"meshlod_sort_main");
    made.compute[MESHLOD_PASS_PYRAMID] = make_compute_pipeline(gpu, made.root, L"meshlod_pyramid_main");

    // The arguments change no root parameter, so the command signature must not name a root signature.
    D3D12_INDIRECT_ARGUMENT_DESC argument = {.Type = D3D12_INDIRECT_ARGUMENT_TYPE_DISPATCH_MESH};
    if (path == PATH_VERTEX) {
        argument.Type = D3D12_INDIRECT_ARGUMENT_TYPE_DRAW;
        made.argument_offset = offsetof(meshlod_bin, vertex_count);
    }
    D3D12_COMMAND_SIGNATURE_DESC desc = {sizeof(meshlod_bin), 1, &argument, 0};
    CHECK(ID3D12Device2_CreateCommandSignature(gpu->device, &desc, NULL, &IID_ID3D12CommandSignature,
                                               (void**)&made.indirect));
    return made;
}
