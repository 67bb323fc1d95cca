// Private: the hardware rasterizer's side of meshlod_raster.hlsli, for large meshlets and those that need clipping.
#ifndef MESHLOD_RASTER_MESH_HLSLI
#define MESHLOD_RASTER_MESH_HLSLI

#include "meshlod_bin.hlsli"
#include "meshlod_coverage.hlsli"
#include "meshlod_mesh_shader.hlsli"
#include "meshlod_visibility.hlsli"

#ifndef MESHLOD_VIEWPORT_MARGIN
#define MESHLOD_VIEWPORT_MARGIN 0
#endif

#define MESHLOD_ALPHA_TESTED_ (1u << 30) // beside an id

struct meshlod_raster_vertex_ {
    float4 position : SV_Position;
};

struct meshlod_raster_primitive_ {
    uint id : SV_PrimitiveID;
};

// Hardware divides and rounds in its own way, and would now and then snap a vertex to the subpixel beside the compute
// rasterizer's, which opens a crack. So the vertex is put on that subpixel first.
float4 meshlod_snapped_clip_(meshlod_drawn drawn, uint index) {
    meshlod_view view = meshlod_load_view();
    float4 clip = meshlod_clip_position(view.clip, meshlod_place_vertex(drawn, index, false));
    int2 snapped = meshlod_snap_(view, clip);
    float2 size = meshlod_draw_size(view), shrink = size / (size + 2.0f * float(MESHLOD_VIEWPORT_MARGIN));
    float2 scale = float2(sign(meshlod_pixel_scale_(view))) * (0.5f * size + float(MESHLOD_VIEWPORT_MARGIN));
    precise float2 moved = (float2(snapped) / float(MESHLOD_SUBPIXELS_) - 0.5f * size) / scale * clip.w;
    if (snapped.x == MESHLOD_UNSNAPPED_)
        moved = clip.xy * shrink;
    clip.xy = moved;
    return meshlod_unsigned_clip(view, clip);
}

[outputtopology("triangle")]
[numthreads(MESHLOD_MESH_THREADS, 1, 1)]
void meshlod_raster_mesh_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex,
                              out vertices meshlod_raster_vertex_ out_vertices[MESHLOD_OUTPUT_VERTICES],
                              out indices uint3 out_corners[MESHLOD_OUTPUT_TRIANGLES],
                              out primitives meshlod_raster_primitive_ out_primitives[MESHLOD_OUTPUT_TRIANGLES]) {
    meshlod_drawn drawn = meshlod_begin_group_(group, false);
    uint2 counts = meshlod_output_counts_(drawn.meshlet);
    SetMeshOutputCounts(counts.x, counts.y);
    for (uint v = thread; v < counts.x; v += MESHLOD_MESH_THREADS)
        out_vertices[v].position = meshlod_snapped_clip_(drawn, v);
    uint flags = 0u;
#ifdef MESHLOD_ALPHA_TEST
    flags = meshlod_is_alpha_tested(drawn) ? MESHLOD_ALPHA_TESTED_ : 0u;
#endif
    for (uint t = thread; t < counts.y; t += MESHLOD_MESH_THREADS) {
        out_corners[t] = meshlod_output_corners_(drawn, t);
        out_primitives[t].id = meshlod_make_id(drawn.list_index, t) | flags;
    }
}

void meshlod_raster_pixel_main(meshlod_raster_vertex_ input, uint flagged_id : SV_PrimitiveID) {
    meshlod_view_index = meshlod_load_pass().view;
    uint id = flagged_id & ~MESHLOD_ALPHA_TESTED_;
    uint2 pixel = uint2(input.position.xy);
#ifdef MESHLOD_ALPHA_TEST
    if (id != flagged_id) {
        meshlod_surface surface = meshlod_resolve(id, pixel);
        if (!meshlod_passes_alpha_test(surface.drawn, surface.corners, surface.barycentrics, pixel))
            return;
    }
#endif
    meshlod_write_pixel(pixel, meshlod_encode_depth(meshlod_load_view(), input.position.z), id);
}

#endif
