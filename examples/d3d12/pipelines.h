// Pipeline states and signatures. A shader's name is FILE_ENTRY, and it is read from NAME.dxil beside the program.
#pragma once

#include "gpu.h"

#define COLOR_FORMAT DXGI_FORMAT_R8G8B8A8_UNORM // unlike BGRA, every GPU can store to it from a compute shader
#define ID_FORMAT DXGI_FORMAT_R32_UINT
#define DEPTH_FORMAT DXGI_FORMAT_D32_FLOAT

typedef struct draw_shaders {
    const char *amplification, *mesh, *vertex, *pixel; // NULL where there is none
    DXGI_FORMAT format; // of the render target; with DXGI_FORMAT_UNKNOWN there is none, and no depth buffer
} draw_shaders;

ID3D12RootSignature* make_root_signature(gpu_context* gpu);
ID3D12PipelineState* make_draw_pipeline(gpu_context* gpu, ID3D12RootSignature* root, draw_shaders shaders);
ID3D12PipelineState* make_compute_pipeline(gpu_context* gpu, ID3D12RootSignature* root, const char* shader);

// For one DISPATCH, DISPATCH_MESH or DRAW at a time.
ID3D12CommandSignature* make_command_signature(gpu_context* gpu, D3D12_INDIRECT_ARGUMENT_TYPE type);
