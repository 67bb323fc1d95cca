// Private: which pixels a triangle covers, by Direct3D's rules and in exact 32-bit integers.
//
// Corners are snapped to 1/256 of a pixel. A pixel is covered if its centre is inside, or on a top or a left edge. Rows
// count down, so a positive area is clockwise. An edge function has up to 37 bits. But it changes by a multiple of 256
// from pixel to pixel, so its low 8 bits are the same at all of them, and the rest give its sign.
#ifndef MESHLOD_COVERAGE_HLSLI
#define MESHLOD_COVERAGE_HLSLI

#include "meshlod_screen.hlsli"

#define MESHLOD_SUBPIXELS_ 256
#define MESHLOD_UNSNAPPED_ (1 << 29) // a corner that is behind the eye, or far outside every viewport

// In subpixels. The margin over the largest meshlet is for rounding; from 2,048 pixels on, products would overflow.
#define MESHLOD_WIDEST_TRIANGLE_ (int(MESHLOD_MAX_SOFTWARE_PIXELS + 64u) * MESHLOD_SUBPIXELS_)

int2 meshlod_snap_(meshlod_view view, float4 clip) {
    float2 pixel = meshlod_clip_to_pixel(view, clip);
    if (!(clip.w > 0.0f && all(abs(pixel) < float(2u * MESHLOD_MAX_RASTER_SIDE))))
        return int2(MESHLOD_UNSNAPPED_, MESHLOD_UNSNAPPED_);
    return int2(round(pixel * float(MESHLOD_SUBPIXELS_)));
}

// cross(a, b) + bias, as 256 x + y with y from 0 to 255.
int2 meshlod_wide_cross_(int2 a, int2 b, int bias) {
    int2 whole = b >> 8, part = b & 255;
    int low = a.x * part.y - a.y * part.x + bias;
    return int2(a.x * whole.y - a.y * whole.x + (low >> 8), low & 255);
}

// Each vector has a component for each corner, which is of the edge that faces it.
struct meshlod_coverage_ {
    int2 low, size;   // the pixels to test
    int3 edges;       // at pixel `low`, over 256: a pixel is covered where none is negative
    int3 right, down; // their steps
    float3 remainder; // edges + remainder is exact, and over `area` it is the corner's weight on the screen
    float area;       // doubled, over 256
    bool clockwise;
};

// The area is 0 if the triangle surely covers no pixel of the viewport.
meshlod_coverage_ meshlod_set_up_(int2 corners[3], int2 viewport) {
    meshlod_coverage_ coverage = (meshlod_coverage_)0;
    int2 least = min(min(corners[0], corners[1]), corners[2]), most = max(max(corners[0], corners[1]), corners[2]);
    coverage.low = max((least + MESHLOD_SUBPIXELS_ / 2 - 1) >> 8, 0);
    coverage.size = min(((most - MESHLOD_SUBPIXELS_ / 2) >> 8) + 1, viewport) - coverage.low;
    if (any(coverage.size <= 0) || any(most - least > MESHLOD_WIDEST_TRIANGLE_))
        return coverage;

    int2 area = meshlod_wide_cross_(corners[1] - corners[0], corners[2] - corners[0], 0);
    coverage.clockwise = area.x >= 0;
    coverage.area = abs(float(area.x) + float(area.y) / 256.0f);
    int2 centre = coverage.low * MESHLOD_SUBPIXELS_ + MESHLOD_SUBPIXELS_ / 2;
    [unroll]
    for (uint i = 0u; i < 3u; ++i) {
        int2 from = corners[(i + 1u) % 3u], along = corners[(i + 2u) % 3u] - from;
        along = coverage.clockwise ? along : -along;
        int bias = along.y < 0 || (along.y == 0 && along.x > 0) ? 0 : -1;
        int2 edge = meshlod_wide_cross_(along, centre - from, bias);
        coverage.edges[i] = edge.x;
        coverage.remainder[i] = float(edge.y - bias) / 256.0f;
        coverage.right[i] = -along.y;
        coverage.down[i] = along.x;
    }
    return coverage;
}

// The rows of a column that may be covered: the first, and one past the last. `edges` are those of its top pixel.
int2 meshlod_find_span_(meshlod_coverage_ coverage, int3 edges) {
    float first = 0.0f, last = float(coverage.size.y - 1);
    [unroll]
    for (uint i = 0u; i < 3u; ++i) {
        float crossing = -float(edges[i]) / float(coverage.down[i]);
        first = coverage.down[i] > 0 ? max(first, crossing) : first;
        last = coverage.down[i] < 0 ? min(last, crossing) : last;
    }
    const float rounding = 0.01f;
    first = ceil(min(first, float(coverage.size.y)) - rounding);
    return int2(int(first), int(floor(max(last, -1.0f) + rounding)) + 1);
}

#endif
