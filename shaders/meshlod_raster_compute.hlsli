// Private: the compute rasterizer. A group takes a meshlet: first a thread for each vertex, then one for each triangle.
// A triangle that would keep one thread long is cut into shares of about equal work. Its thread draws the first, and
// all the group's threads then take the rest in turn.
#ifndef MESHLOD_RASTER_COMPUTE_HLSLI
#define MESHLOD_RASTER_COMPUTE_HLSLI

#include "meshlod_bin.hlsli"
#include "meshlod_coverage.hlsli"
#include "meshlod_visibility.hlsli"

#define MESHLOD_RASTER_THREADS_ 128u
#define MESHLOD_RASTER_ROOM_ 256u   // the most vertices, and the most triangles, of any meshlet
#define MESHLOD_SHARE_PIXELS_ 48    // of a triangle's box, for one thread
#define MESHLOD_SHORT_COLUMN_ 4     // up to this many rows, testing all costs less than finding the span

groupshared int2 meshlod_snapped_[MESHLOD_RASTER_ROOM_];
groupshared float meshlod_depths_[MESHLOD_RASTER_ROOM_];
// Each of these has a count of shares from bit 9 up, so that one atomic gives a triangle its slot and its first share.
groupshared uint meshlod_large_[MESHLOD_RASTER_ROOM_]; // the shares before a triangle's, and its index
groupshared uint meshlod_large_total_;                 // all shares, and the number of triangles
#ifdef MESHLOD_ALPHA_TEST
groupshared float meshlod_ws_[MESHLOD_RASTER_ROOM_];
#endif

// What is the same for all of a group's triangles.
struct meshlod_raster_job_ {
    meshlod_drawn drawn;
    bool draws_clockwise, draws_anticlockwise;
    bool alpha_tested;
};

meshlod_raster_job_ meshlod_begin_job_(uint3 group) {
    meshlod_raster_job_ job;
    job.drawn = meshlod_begin_group_(group, true);
    meshlod_view view = meshlod_load_view();
    bool two_sided = meshlod_is_two_sided(job.drawn.instance, meshlod_meshlet_material(job.drawn.meshlet));
    two_sided = two_sided || (job.drawn.instance.flags & MESHLOD_INSTANCE_TWO_SIDED) != 0u;
    bool clockwise =
        meshlod_is_front_clockwise_(view, job.drawn.instance) != ((view.cull.flags & MESHLOD_VIEW_CULL_FRONT) != 0u);
    job.draws_clockwise = two_sided || clockwise;
    job.draws_anticlockwise = two_sided || !clockwise;
    job.alpha_tested = false;
#ifdef MESHLOD_ALPHA_TEST
    job.alpha_tested = meshlod_is_alpha_tested(job.drawn);
#endif
    return job;
}

void meshlod_project_vertex_(meshlod_drawn drawn, uint index) {
    meshlod_view view = meshlod_load_view();
    float4 clip = meshlod_clip_position(view.clip, meshlod_place_vertex(drawn, index, false));
    meshlod_snapped_[index] = meshlod_snap_(view, clip);
    meshlod_depths_[index] = meshlod_unsigned_clip(view, clip).z / clip.w;
#ifdef MESHLOD_ALPHA_TEST
    meshlod_ws_[index] = clip.w;
#endif
}

bool meshlod_is_pixel_kept_(meshlod_raster_job_ job, uint3 corners, int2 pixel) {
#ifdef MESHLOD_ALPHA_TEST
    if (job.alpha_tested) {
        int2 centre = pixel * MESHLOD_SUBPIXELS_ + MESHLOD_SUBPIXELS_ / 2;
        int2 a = meshlod_snapped_[corners.x] - centre;
        int2 b = meshlod_snapped_[corners.y] - centre;
        int2 c = meshlod_snapped_[corners.z] - centre;
        float3 w = float3(meshlod_ws_[corners.x], meshlod_ws_[corners.y], meshlod_ws_[corners.z]);
        float3 scale = w / float(MESHLOD_SUBPIXELS_);
        bool clockwise;
        meshlod_barycentrics at =
            meshlod_weigh_corners_(float3(a.x, b.x, c.x) * scale, float3(a.y, b.y, c.y) * scale, w, clockwise);
        return meshlod_passes_alpha_test(job.drawn, corners, at, uint2(pixel));
    }
#endif
    return true;
}

int meshlod_count_shares_(meshlod_coverage_ coverage) {
    return min((coverage.size.x * coverage.size.y + MESHLOD_SHARE_PIXELS_ - 1) / MESHLOD_SHARE_PIXELS_, coverage.size.x);
}

// The shares take the columns in turn, so that neighbouring threads write side by side.
void meshlod_fill_(meshlod_raster_job_ job, meshlod_coverage_ coverage, uint3 corners, uint id, int share) {
    int shares = meshlod_count_shares_(coverage);
    float first_depth = meshlod_depths_[corners.x];
    float2 slopes = (float2(meshlod_depths_[corners.y], meshlod_depths_[corners.z]) - first_depth) / coverage.area;
    for (int x = share; x < coverage.size.x; x += shares) {
        int3 edges = coverage.edges + x * coverage.right;
        int2 span = int2(0, coverage.size.y);
        if (coverage.size.y > MESHLOD_SHORT_COLUMN_)
            span = meshlod_find_span_(coverage, edges);
        edges += span.x * coverage.down;
        for (int y = span.x; y < span.y; ++y, edges += coverage.down) {
            if ((edges.x | edges.y | edges.z) < 0)
                continue;
            int2 pixel = coverage.low + int2(x, y);
            float depth = first_depth + dot(float2(edges.yz) + coverage.remainder.yz, slopes);
            if (meshlod_is_pixel_kept_(job, corners, pixel))
                meshlod_write_pixel(uint2(pixel), meshlod_encode_depth(meshlod_load_view(), depth), id);
        }
    }
}

// Draws one share. For share 0 it also sets aside any others.
void meshlod_raster_triangle_(meshlod_raster_job_ job, uint index, uint share) {
    uint3 corners = meshlod_get_corners(job.drawn.geometry, index);
    int2 snapped[3] = {meshlod_snapped_[corners.x], meshlod_snapped_[corners.y], meshlod_snapped_[corners.z]};
    meshlod_coverage_ coverage = meshlod_set_up_(snapped, int2(meshlod_draw_size(meshlod_load_view())));
    if (coverage.area == 0.0f || !(coverage.clockwise ? job.draws_clockwise : job.draws_anticlockwise))
        return;
    uint others = uint(meshlod_count_shares_(coverage) - 1);
    if (share == 0u && others != 0u) {
        uint before;
        InterlockedAdd(meshlod_large_total_, others << 9 | 1u, before);
        meshlod_large_[before & 511u] = (before & ~511u) | index;
    }
    meshlod_fill_(job, coverage, corners, meshlod_make_id(job.drawn.list_index, index), int(share));
}

// The entry of meshlod_large_ that a share belongs to, by bisection.
uint meshlod_find_large_(uint share, uint count) {
    uint slot = 0u;
    for (uint step = MESHLOD_RASTER_ROOM_ / 2u; step != 0u; step >>= 1)
        if (slot + step < count && meshlod_large_[slot + step] >> 9 <= share)
            slot += step;
    return meshlod_large_[slot];
}

[numthreads(MESHLOD_RASTER_THREADS_, 1, 1)]
void meshlod_raster_main(uint3 group : SV_GroupID, uint thread : SV_GroupIndex) {
    meshlod_raster_job_ job = meshlod_begin_job_(group);
    if (thread == 0u)
        meshlod_large_total_ = 0u;
    for (uint v = thread; v < job.drawn.meshlet.vertex_count; v += MESHLOD_RASTER_THREADS_)
        meshlod_project_vertex_(job.drawn, v);
    GroupMemoryBarrierWithGroupSync();

    for (uint t = thread; t < job.drawn.meshlet.triangle_count; t += MESHLOD_RASTER_THREADS_)
        meshlod_raster_triangle_(job, t, 0u);
    GroupMemoryBarrierWithGroupSync();

    uint total = meshlod_large_total_;
    for (uint i = thread; i < total >> 9; i += MESHLOD_RASTER_THREADS_) {
        uint large = meshlod_find_large_(i, total & 511u);
        meshlod_raster_triangle_(job, large & 511u, 1u + i - (large >> 9));
    }
}

#endif
