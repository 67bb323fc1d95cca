// The root signature, the pipeline states and the command signature of a path.
#pragma once

#include "gpu.h"

#define COLOR_FORMAT DXGI_FORMAT_B8G8R8A8_UNORM
#define DEPTH_FORMAT DXGI_FORMAT_D32_FLOAT

typedef enum draw_path {
    PATH_SIMPLE, // an amplification shader tests every meshlet
    PATH_SCENE,  // compute passes walk the trees, and a mesh shader draws their list
    PATH_VERTEX  // the same, with a vertex shader
} draw_path;

typedef struct path_pipelines {
    ID3D12RootSignature* root;
    ID3D12PipelineState* draw;

    // Not for the simple path.
    ID3D12PipelineState* compute[MESHLOD_PASS_DRAW]; // by the kind of pass
    ID3D12CommandSignature* indirect;
    UINT argument_offset; // in a meshlod_bin
} path_pipelines;

// Each entry point of sample.hlsl is read from ENTRY.dxil, beside the program.
path_pipelines make_pipelines(gpu_context* gpu, draw_path path);
