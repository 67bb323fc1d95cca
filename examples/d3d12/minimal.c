// The smallest Direct3D 12 program that draws a built file: meshlod-d3d12-minimal IN.mlod OUT.bmp
// This one file is compiled as HLSL, for its three shaders, and as C. It draws one frame and ends, so it frees nothing.
#ifdef __HLSL_VERSION
// clang-format off

#include "../../shaders/meshlod_engine.hlsli"

#define ROOT_SIGNATURE "RootConstants(num32BitConstants = 8, b0), CBV(b1), " \
                       "SRV(t0), SRV(t1), SRV(t2), SRV(t3), SRV(t4), SRV(t5), SRV(t6)"

ConstantBuffer<meshlod_draw> draw : register(b0);
ConstantBuffer<meshlod_view> view : register(b1);
StructuredBuffer<meshlod_instance> instances : register(t0);
StructuredBuffer<meshlod_group> groups : register(t1);
StructuredBuffer<meshlod_meshlet> meshlets : register(t2);
StructuredBuffer<uint> material_meshlets : register(t3);
StructuredBuffer<uint> meshlet_triangles : register(t4);
StructuredBuffer<uint> meshlet_vertices : register(t5);
StructuredBuffer<float3> positions : register(t6);

meshlod_draw meshlod_load_draw() { return draw; }
meshlod_view meshlod_load_view() { return view; }
meshlod_instance meshlod_load_instance(uint index) { return instances[index]; }
meshlod_group meshlod_load_group(uint mesh, uint index) { return groups[index]; }
meshlod_meshlet meshlod_load_meshlet(uint mesh, uint index) { return meshlets[index]; }
uint meshlod_load_material_meshlet(uint mesh, uint index) { return material_meshlets[index]; }
uint meshlod_load_triangle(uint mesh, uint index) { return meshlet_triangles[index]; }
bool meshlod_is_two_sided(meshlod_instance instance, uint material) { return false; }

struct meshlod_vertex_output {
    float4 position : SV_Position;
    nointerpolation uint meshlet : MESHLET;
};

meshlod_vertex_output meshlod_make_vertex(meshlod_drawn drawn, uint vertex) {
    float3 world = meshlod_world_position(drawn.instance.world, positions[meshlet_vertices[vertex]]);
    meshlod_vertex_output output = {meshlod_clip_position(view.clip, world), drawn.meshlet_index};
    return output;
}

float4 pixel_main(meshlod_vertex_output input) : SV_Target {
    return float4(0.2 + 0.8 * frac(input.meshlet * float3(0.618, 0.755, 0.570)), 1);
}

#include "../../shaders/meshlod_amplify.hlsli" // meshlod_amplification_main and meshlod_mesh_main

// clang-format on
#else

#define COBJMACROS
#include <windows.h>

#include <initguid.h>

#include <d3d12.h>
#include <stdio.h>

#define MESHLOD_NO_BUILDER     // a game only loads and draws
#define MESHLOD_NO_COMPRESSION // and so needs no other library
#define MESHLOD_IMPLEMENTATION
#include "meshlod.h"

#define SIDE 1024
#define COLOR_FORMAT DXGI_FORMAT_B8G8R8A8_UNORM
#define DEPTH_FORMAT DXGI_FORMAT_D32_FLOAT

#define CHECK(call) require(SUCCEEDED(call), #call)

static ID3D12Device2* device;
static meshlod_message message;

static void require(bool succeeded, const char* what) {
    if (!succeeded) {
        fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

static D3D12_SHADER_BYTECODE read_whole(const char* path) {
    FILE* file = fopen(path, "rb");
    require(file && _fseeki64(file, 0, SEEK_END) == 0, path);
    size_t size = (size_t)_ftelli64(file);
    void* bytes = malloc(size + 1);
    rewind(file);
    require(bytes && fread(bytes, 1, size, file) == size && fclose(file) == 0, path);
    return (D3D12_SHADER_BYTECODE){bytes, size};
}

// The build puts the shaders beside the program.
static D3D12_SHADER_BYTECODE load_shader(const char* entry) {
    char program[4096], path[4200];
    GetModuleFileNameA(NULL, program, sizeof(program));
    snprintf(path, sizeof(path), "%s\\..\\minimal_%s.dxil", program, entry);
    return read_whole(path);
}

static ID3D12Resource* make_resource(D3D12_HEAP_TYPE type, D3D12_RESOURCE_DESC desc, D3D12_RESOURCE_STATES state,
                                     const D3D12_CLEAR_VALUE* clear) {
    desc.DepthOrArraySize = desc.MipLevels = 1;
    desc.SampleDesc.Count = 1;
    ID3D12Resource* resource;
    CHECK(ID3D12Device2_CreateCommittedResource(device, &(D3D12_HEAP_PROPERTIES){.Type = type}, D3D12_HEAP_FLAG_NONE,
                                                &desc, state, clear, &IID_ID3D12Resource, (void**)&resource));
    return resource;
}

static ID3D12Resource* make_buffer(D3D12_HEAP_TYPE heap, D3D12_RESOURCE_STATES state, size_t size) {
    D3D12_RESOURCE_DESC desc = {.Dimension = D3D12_RESOURCE_DIMENSION_BUFFER, .Width = (size + 255) / 256 * 256};
    desc.Height = 1;
    desc.Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR;
    return make_resource(heap, desc, state, NULL);
}

// An engine would copy it on to the default heap, where the GPU reads faster.
static D3D12_GPU_VIRTUAL_ADDRESS upload(const void* data, size_t size) {
    ID3D12Resource* buffer = make_buffer(D3D12_HEAP_TYPE_UPLOAD, D3D12_RESOURCE_STATE_GENERIC_READ, size);
    void* mapped;
    CHECK(ID3D12Resource_Map(buffer, 0, (&(D3D12_RANGE){0, 0}), &mapped));
    memcpy(mapped, data, size);
    return ID3D12Resource_GetGPUVirtualAddress(buffer);
}

static D3D12_CPU_DESCRIPTOR_HANDLE make_descriptor(D3D12_DESCRIPTOR_HEAP_TYPE type) {
    D3D12_DESCRIPTOR_HEAP_DESC desc = {.Type = type, .NumDescriptors = 1};
    ID3D12DescriptorHeap* heap;
    D3D12_CPU_DESCRIPTOR_HANDLE handle;
    CHECK(ID3D12Device2_CreateDescriptorHeap(device, &desc, &IID_ID3D12DescriptorHeap, (void**)&heap));
    ID3D12DescriptorHeap_GetCPUDescriptorHandleForHeapStart(heap, &handle);
    return handle;
}

// Makes, clears and binds a colour target, which it returns, and a depth buffer.
static ID3D12Resource* begin_picture(ID3D12GraphicsCommandList6* list) {
    D3D12_CLEAR_VALUE black = {.Format = COLOR_FORMAT}, farthest = {.Format = DEPTH_FORMAT, .DepthStencil = {1, 0}};
    D3D12_RESOURCE_DESC desc = {.Dimension = D3D12_RESOURCE_DIMENSION_TEXTURE2D, .Width = SIDE, .Height = SIDE};
    desc.Format = COLOR_FORMAT;
    desc.Flags = D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET;
    ID3D12Resource* color = make_resource(D3D12_HEAP_TYPE_DEFAULT, desc, D3D12_RESOURCE_STATE_RENDER_TARGET, &black);
    desc.Format = DEPTH_FORMAT;
    desc.Flags = D3D12_RESOURCE_FLAG_ALLOW_DEPTH_STENCIL;
    ID3D12Resource* depth = make_resource(D3D12_HEAP_TYPE_DEFAULT, desc, D3D12_RESOURCE_STATE_DEPTH_WRITE, &farthest);

    D3D12_CPU_DESCRIPTOR_HANDLE color_view = make_descriptor(D3D12_DESCRIPTOR_HEAP_TYPE_RTV);
    D3D12_CPU_DESCRIPTOR_HANDLE depth_view = make_descriptor(D3D12_DESCRIPTOR_HEAP_TYPE_DSV);
    ID3D12Device2_CreateRenderTargetView(device, color, NULL, color_view);
    ID3D12Device2_CreateDepthStencilView(device, depth, NULL, depth_view);
    ID3D12GraphicsCommandList6_ClearRenderTargetView(list, color_view, black.Color, 0, NULL);
    ID3D12GraphicsCommandList6_ClearDepthStencilView(list, depth_view, D3D12_CLEAR_FLAG_DEPTH, 1, 0, 0, NULL);
    ID3D12GraphicsCommandList6_OMSetRenderTargets(list, 1, &color_view, FALSE, &depth_view);
    ID3D12GraphicsCommandList6_RSSetViewports(list, 1, (&(D3D12_VIEWPORT){0, 0, SIDE, SIDE, 0, 1}));
    ID3D12GraphicsCommandList6_RSSetScissorRects(list, 1, (&(D3D12_RECT){0, 0, SIDE, SIDE}));
    return color;
}

// A pipeline with mesh shaders is described by a stream of tagged parts, each aligned as a pointer is.
// clang-format off
#define PART(type) union { struct { D3D12_PIPELINE_STATE_SUBOBJECT_TYPE tag; type value; } part; void* alignment; }
// clang-format on
#define TAG(name) D3D12_PIPELINE_STATE_SUBOBJECT_TYPE_##name

static void set_pipeline(ID3D12GraphicsCommandList6* list) {
    D3D12_SHADER_BYTECODE pixel = load_shader("pixel_main"); // DXC has put the root signature into each shader
    ID3D12RootSignature* root;
    CHECK(ID3D12Device2_CreateRootSignature(device, 0, pixel.pShaderBytecode, pixel.BytecodeLength,
                                            &IID_ID3D12RootSignature, (void**)&root));
    struct {
        PART(ID3D12RootSignature*) root;
        PART(D3D12_SHADER_BYTECODE) amplification, mesh, pixel;
        PART(D3D12_PRIMITIVE_TOPOLOGY_TYPE) topology;
        PART(D3D12_RASTERIZER_DESC) rasterizer;
        PART(struct D3D12_RT_FORMAT_ARRAY) color;
        PART(DXGI_FORMAT) depth;
    } stream = {.root.part = {TAG(ROOT_SIGNATURE), root},
                .amplification.part = {TAG(AS), load_shader("meshlod_amplification_main")},
                .mesh.part = {TAG(MS), load_shader("meshlod_mesh_main")},
                .pixel.part = {TAG(PS), pixel},
                .topology.part = {TAG(PRIMITIVE_TOPOLOGY), D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE},
                .rasterizer.part = {TAG(RASTERIZER),
                                    {.FillMode = D3D12_FILL_MODE_SOLID,
                                     .CullMode = D3D12_CULL_MODE_BACK,
                                     .FrontCounterClockwise = TRUE, // in a right-handed world
                                     .DepthClipEnable = TRUE}},
                .color.part = {TAG(RENDER_TARGET_FORMATS), {{COLOR_FORMAT}, 1}},
                .depth.part = {TAG(DEPTH_STENCIL_FORMAT), DEPTH_FORMAT}};
    D3D12_PIPELINE_STATE_STREAM_DESC desc = {sizeof(stream), &stream};
    ID3D12PipelineState* pipeline;
    CHECK(ID3D12Device2_CreatePipelineState(device, &desc, &IID_ID3D12PipelineState, (void**)&pipeline));
    ID3D12GraphicsCommandList6_SetGraphicsRootSignature(list, root);
    ID3D12GraphicsCommandList6_SetPipelineState(list, pipeline);
}

// All that meshlod asks of a renderer. The camera looks down -Z at the mesh, from 2.1 radii away, over 60 degrees.
static void draw_mesh(ID3D12GraphicsCommandList6* list, const meshlod_hierarchy* mesh) {
    meshlod_sphere b = mesh->bounds;
    const float look[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -b.x, -b.y, -b.z - 2.1f * b.radius, 1};
    const float projection[16] = {1.732f, 0, 0, 0, 0, 1.732f, 0, 0, 0, 0, -1, -1, 0, 0, -b.radius, 0};
    meshlod_camera camera = {.view = look, .projection = projection, .width = SIDE, .height = SIDE};
    meshlod_view view;
    meshlod_instance instance;
    require(meshlod_make_view(&view, &camera, NULL, &message) == MESHLOD_OK, message.text);
    require(meshlod_make_instance(&instance, NULL, NULL, &message) == MESHLOD_OK, message.text);

    const D3D12_GPU_VIRTUAL_ADDRESS arrays[] = {
        upload(&instance, sizeof(instance)),
        upload(mesh->groups, sizeof(meshlod_group) * mesh->group_count),
        upload(mesh->meshlets, sizeof(meshlod_meshlet) * mesh->meshlet_count),
        upload(mesh->material_meshlets, sizeof(uint32_t) * mesh->meshlet_count),
        upload(mesh->meshlet_triangles, sizeof(uint32_t) * mesh->meshlet_triangle_count),
        upload(mesh->meshlet_vertices, sizeof(uint32_t) * mesh->meshlet_vertex_count),
        upload(mesh->vertices.positions, sizeof(float) * 3 * mesh->vertices.count)};
    ID3D12GraphicsCommandList6_SetGraphicsRootConstantBufferView(list, 1, upload(&view, sizeof(view)));
    for (UINT i = 0; i < ARRAYSIZE(arrays); ++i)
        ID3D12GraphicsCommandList6_SetGraphicsRootShaderResourceView(list, 2 + i, arrays[i]);

    for (uint32_t m = 0; m < mesh->material_count; ++m) {
        meshlod_draw draw;
        for (uint32_t i = 0; meshlod_get_draw(&draw, i, &mesh->materials[m], 0, 1); ++i) {
            ID3D12GraphicsCommandList6_SetGraphicsRoot32BitConstants(list, 0, sizeof(draw) / 4, &draw, 0);
            ID3D12GraphicsCommandList6_DispatchMesh(list, draw.groups_x, draw.groups_y, 1);
        }
    }
}

// Runs the list, and returns the pixels of `color`.
static void* finish_picture(ID3D12GraphicsCommandList6* list, ID3D12Resource* color) {
    ID3D12Resource* copy = make_buffer(D3D12_HEAP_TYPE_READBACK, D3D12_RESOURCE_STATE_COPY_DEST, SIDE * SIDE * 4);
    D3D12_RESOURCE_BARRIER barrier = {
        .Transition = {color, 0, D3D12_RESOURCE_STATE_RENDER_TARGET, D3D12_RESOURCE_STATE_COPY_SOURCE}};
    D3D12_TEXTURE_COPY_LOCATION from = {.pResource = color}, to = {.pResource = copy};
    to.Type = D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT;
    to.PlacedFootprint.Footprint = (D3D12_SUBRESOURCE_FOOTPRINT){COLOR_FORMAT, SIDE, SIDE, 1, SIDE * 4};
    ID3D12GraphicsCommandList6_ResourceBarrier(list, 1, &barrier);
    ID3D12GraphicsCommandList6_CopyTextureRegion(list, &to, 0, 0, 0, &from, NULL);
    CHECK(ID3D12GraphicsCommandList6_Close(list));

    ID3D12CommandQueue* queue;
    ID3D12Fence* fence;
    void* pixels;
    CHECK(ID3D12Device2_CreateCommandQueue(device, &(D3D12_COMMAND_QUEUE_DESC){0}, &IID_ID3D12CommandQueue,
                                           (void**)&queue));
    CHECK(ID3D12Device2_CreateFence(device, 0, D3D12_FENCE_FLAG_NONE, &IID_ID3D12Fence, (void**)&fence));
    ID3D12CommandQueue_ExecuteCommandLists(queue, 1, (ID3D12CommandList**)&list);
    CHECK(ID3D12CommandQueue_Signal(queue, fence, 1));
    CHECK(ID3D12Fence_SetEventOnCompletion(fence, 1, NULL)); // with no event, it blocks
    CHECK(ID3D12Resource_Map(copy, 0, (&(D3D12_RANGE){0, SIDE * SIDE * 4}), &pixels));
    return pixels;
}

static void write_bitmap(const char* path, const void* pixels) {
    BITMAPINFOHEADER info = {sizeof(info), SIDE, -SIDE, .biPlanes = 1, .biBitCount = 32};
    BITMAPFILEHEADER header = {.bfType = 'B' | 'M' << 8, .bfOffBits = sizeof(header) + sizeof(info)};
    header.bfSize = header.bfOffBits + SIDE * SIDE * 4;
    FILE* file = fopen(path, "wb");
    require(file && fwrite(&header, sizeof(header), 1, file) && fwrite(&info, sizeof(info), 1, file) &&
                fwrite(pixels, SIDE * SIDE * 4, 1, file) && fclose(file) == 0,
            path);
}

int main(int argc, char** argv) {
    require(argc == 3, "usage: meshlod-d3d12-minimal IN.mlod OUT.bmp");
    D3D12_SHADER_BYTECODE file = read_whole(argv[1]);
    meshlod_hierarchy mesh;
    require(meshlod_load(&mesh, file.pShaderBytecode, file.BytecodeLength, NULL, &message) == MESHLOD_OK, message.text);
    require(mesh.meshlet_count > 0 && mesh.max_meshlet_vertices <= 128 && mesh.max_meshlet_triangles <= 128,
            "the file is empty, or its meshlets are larger than the default");

    D3D12_FEATURE_DATA_D3D12_OPTIONS7 features;
    CHECK(D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_1, &IID_ID3D12Device2, (void**)&device));
    CHECK(ID3D12Device2_CheckFeatureSupport(device, D3D12_FEATURE_D3D12_OPTIONS7, &features, sizeof(features)));
    require(features.MeshShaderTier != D3D12_MESH_SHADER_TIER_NOT_SUPPORTED, "this GPU has no mesh shaders");

    ID3D12CommandAllocator* allocator;
    ID3D12GraphicsCommandList6* list;
    CHECK(ID3D12Device2_CreateCommandAllocator(device, D3D12_COMMAND_LIST_TYPE_DIRECT, &IID_ID3D12CommandAllocator,
                                               (void**)&allocator));
    CHECK(ID3D12Device2_CreateCommandList(device, 0, D3D12_COMMAND_LIST_TYPE_DIRECT, allocator, NULL,
                                          &IID_ID3D12GraphicsCommandList6, (void**)&list));
    ID3D12Resource* color = begin_picture(list);
    set_pipeline(list);
    draw_mesh(list, &mesh);
    write_bitmap(argv[2], finish_picture(list, color));
    return 0;
}

#endif
