// Four floats at a time: SSE2, NEON, or plain C under MESHLOD_NO_SIMD. Only exactly rounded operations are offered,
// so that the three agree.
#pragma once

#include "../../core/vector.h"

#if !defined(MESHLOD_NO_SIMD) && (defined(__SSE2__) || defined(_M_X64))
#include <emmintrin.h>

typedef __m128 ml_f4;
typedef __m128 ml_mask4;

#define ml_load4 _mm_loadu_ps
#define ml_store4 _mm_storeu_ps
#define ml_set4 _mm_setr_ps
#define ml_splat4 _mm_set1_ps
#define ml_add4 _mm_add_ps
#define ml_sub4 _mm_sub_ps
#define ml_mul4 _mm_mul_ps
#define ml_div4 _mm_div_ps
#define ml_sqrt4 _mm_sqrt_ps
#define ml_min4 _mm_min_ps
#define ml_max4 _mm_max_ps
#define ml_less4 _mm_cmplt_ps

// Lane i of the mask is bit i.
static inline uint32_t ml_bits4(ml_mask4 mask) {
    return (uint32_t)_mm_movemask_ps(mask);
}

static inline ml_f4 ml_select4(ml_mask4 mask, ml_f4 yes, ml_f4 no) {
    return _mm_or_ps(_mm_and_ps(mask, yes), _mm_andnot_ps(mask, no));
}

// Lanes 1, 2, 0 and 1: each corner of a triangle gets the next.
static inline ml_f4 ml_turn4(ml_f4 v) {
    return _mm_shuffle_ps(v, v, _MM_SHUFFLE(1, 0, 2, 1));
}

// Lanes 1, 2, 3 and 0: the same for a quad.
static inline ml_f4 ml_roll4(ml_f4 v) {
    return _mm_shuffle_ps(v, v, _MM_SHUFFLE(0, 3, 2, 1));
}

static inline float ml_largest4(ml_f4 v) {
    v = _mm_max_ps(v, _mm_movehl_ps(v, v));
    return _mm_cvtss_f32(_mm_max_ss(v, _mm_shuffle_ps(v, v, 1)));
}

static inline float ml_least4(ml_f4 v) {
    v = _mm_min_ps(v, _mm_movehl_ps(v, v));
    return _mm_cvtss_f32(_mm_min_ss(v, _mm_shuffle_ps(v, v, 1)));
}

static inline void ml_prefetch(const void* address) {
    _mm_prefetch((const char*)address, _MM_HINT_T0);
}

#elif !defined(MESHLOD_NO_SIMD) && (defined(__aarch64__) || defined(_M_ARM64))
#include <arm_neon.h>

typedef float32x4_t ml_f4;
typedef uint32x4_t ml_mask4;

#define ml_load4 vld1q_f32
#define ml_store4 vst1q_f32
#define ml_splat4 vdupq_n_f32
#define ml_add4 vaddq_f32
#define ml_sub4 vsubq_f32
#define ml_mul4 vmulq_f32
#define ml_div4 vdivq_f32
#define ml_sqrt4 vsqrtq_f32
#define ml_min4 vminnmq_f32
#define ml_max4 vmaxnmq_f32
#define ml_less4 vcltq_f32
#define ml_select4 vbslq_f32
#define ml_largest4 vmaxnmvq_f32
#define ml_least4 vminnmvq_f32

static inline ml_f4 ml_set4(float a, float b, float c, float d) {
    const float lanes[4] = {a, b, c, d};
    return vld1q_f32(lanes);
}

static inline ml_f4 ml_turn4(ml_f4 v) {
    return ml_set4(vgetq_lane_f32(v, 1), vgetq_lane_f32(v, 2), vgetq_lane_f32(v, 0), vgetq_lane_f32(v, 1));
}

static inline ml_f4 ml_roll4(ml_f4 v) {
    return vextq_f32(v, v, 1);
}

static inline uint32_t ml_bits4(ml_mask4 mask) {
    const uint32_t bits[4] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(mask, vld1q_u32(bits)));
}

static inline void ml_prefetch(const void* address) {
#ifdef __GNUC__
    __builtin_prefetch(address);
#else
    (void)address;
#endif
}

#else

typedef struct ml_f4 {
    float lanes[4];
} ml_f4;
typedef uint32_t ml_mask4;

static inline ml_f4 ml_set4(float a, float b, float c, float d) {
    ml_f4 v = {{a, b, c, d}};
    return v;
}

static inline ml_f4 ml_load4(const float* floats) {
    return ml_set4(floats[0], floats[1], floats[2], floats[3]);
}

static inline void ml_store4(float* floats, ml_f4 v) {
    memcpy(floats, v.lanes, sizeof(v.lanes));
}

static inline ml_f4 ml_splat4(float value) {
    return ml_set4(value, value, value, value);
}

#define ML_DEFINE_LANEWISE(name, expression)      \
    static inline ml_f4 name(ml_f4 a, ml_f4 b) {  \
        for (int i = 0; i < 4; ++i) {             \
            float x = a.lanes[i], y = b.lanes[i]; \
            a.lanes[i] = (expression);            \
        }                                         \
        return a;                                 \
    }

ML_DEFINE_LANEWISE(ml_add4, (x) + (y))
ML_DEFINE_LANEWISE(ml_sub4, (x) - (y))
ML_DEFINE_LANEWISE(ml_mul4, (x) * (y))
ML_DEFINE_LANEWISE(ml_div4, (x) / (y))
ML_DEFINE_LANEWISE(ml_min4, ml_minf(x, y))
ML_DEFINE_LANEWISE(ml_max4, ml_maxf(x, y))

static inline ml_f4 ml_turn4(ml_f4 v) {
    return ml_set4(v.lanes[1], v.lanes[2], v.lanes[0], v.lanes[1]);
}

static inline ml_f4 ml_roll4(ml_f4 v) {
    return ml_set4(v.lanes[1], v.lanes[2], v.lanes[3], v.lanes[0]);
}

static inline ml_f4 ml_sqrt4(ml_f4 v) {
    return ml_set4(sqrtf(v.lanes[0]), sqrtf(v.lanes[1]), sqrtf(v.lanes[2]), sqrtf(v.lanes[3]));
}

static inline ml_mask4 ml_less4(ml_f4 a, ml_f4 b) {
    ml_mask4 mask = 0;
    for (int i = 0; i < 4; ++i)
        mask |= (ml_mask4)(a.lanes[i] < b.lanes[i]) << i;
    return mask;
}

static inline uint32_t ml_bits4(ml_mask4 mask) {
    return mask;
}

static inline ml_f4 ml_select4(ml_mask4 mask, ml_f4 yes, ml_f4 no) {
    for (int i = 0; i < 4; ++i)
        yes.lanes[i] = mask >> i & 1 ? yes.lanes[i] : no.lanes[i];
    return yes;
}

static inline float ml_largest4(ml_f4 v) {
    return ml_maxf(ml_maxf(v.lanes[0], v.lanes[2]), ml_maxf(v.lanes[1], v.lanes[3]));
}

static inline float ml_least4(ml_f4 v) {
    return ml_minf(ml_minf(v.lanes[0], v.lanes[2]), ml_minf(v.lanes[1], v.lanes[3]));
}

static inline void ml_prefetch(const void* address) {
    (void)address;
}

#endif

static inline ml_f4 ml_abs4(ml_f4 v) {
    return ml_max4(v, ml_sub4(ml_splat4(0), v));
}

// Four vectors, a lane each.
typedef struct ml_vec4 {
    ml_f4 x, y, z;
} ml_vec4;

static inline ml_vec4 ml_make_vec4(ml_f4 x, ml_f4 y, ml_f4 z) {
    ml_vec4 v = {x, y, z};
    return v;
}

static inline ml_vec4 ml_splat_vec4(ml_vec v) {
    return ml_make_vec4(ml_splat4(v.x), ml_splat4(v.y), ml_splat4(v.z));
}

static inline ml_vec4 ml_load_vec4(const float* xs, const float* ys, const float* zs) {
    return ml_make_vec4(ml_load4(xs), ml_load4(ys), ml_load4(zs));
}

// Of the lanes that hold the least value, the lowest tag. Tags are whole numbers.
static inline uint32_t ml_tag_of_least4(ml_f4 values, ml_f4 tags) {
    return (uint32_t)ml_least4(ml_select4(ml_less4(ml_splat4(ml_least4(values)), values), ml_splat4(FLT_MAX), tags));
}

static inline ml_vec4 ml_set_vec4(ml_vec a, ml_vec b, ml_vec c, ml_vec d) {
    return ml_make_vec4(ml_set4(a.x, b.x, c.x, d.x), ml_set4(a.y, b.y, c.y, d.y), ml_set4(a.z, b.z, c.z, d.z));
}

static inline ml_vec4 ml_sub_vec4(ml_vec4 a, ml_vec4 b) {
    return ml_make_vec4(ml_sub4(a.x, b.x), ml_sub4(a.y, b.y), ml_sub4(a.z, b.z));
}

static inline ml_vec4 ml_scale_vec4(ml_vec4 v, ml_f4 factor) {
    return ml_make_vec4(ml_mul4(v.x, factor), ml_mul4(v.y, factor), ml_mul4(v.z, factor));
}

static inline ml_vec4 ml_select_vec4(ml_mask4 mask, ml_vec4 yes, ml_vec4 no) {
    return ml_make_vec4(ml_select4(mask, yes.x, no.x), ml_select4(mask, yes.y, no.y), ml_select4(mask, yes.z, no.z));
}

static inline ml_f4 ml_dot4(ml_vec4 a, ml_vec4 b) {
    return ml_add4(ml_add4(ml_mul4(a.x, b.x), ml_mul4(a.y, b.y)), ml_mul4(a.z, b.z));
}

static inline ml_vec4 ml_cross4(ml_vec4 a, ml_vec4 b) {
    return ml_make_vec4(ml_sub4(ml_mul4(a.y, b.z), ml_mul4(a.z, b.y)), ml_sub4(ml_mul4(a.z, b.x), ml_mul4(a.x, b.z)),
                        ml_sub4(ml_mul4(a.x, b.y), ml_mul4(a.y, b.x)));
}

static inline float ml_lane4(ml_f4 v, uint32_t lane) {
    float lanes[4];
    ml_store4(lanes, v);
    return lanes[lane];
}

static inline float ml_sum4(ml_f4 v) {
    float lanes[4];
    ml_store4(lanes, v);
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
}

// The lowest lane whose bit is set; 0 if none is.
static inline uint32_t ml_first_lane(uint32_t bits) {
    return 0x12131210u >> (bits * 2) & 3;
}

// The first lane that holds `largest`.
ML_INLINE uint32_t ml_lane_of(ml_f4 values, float largest) {
    return ml_first_lane(~ml_bits4(ml_less4(values, ml_splat4(largest))) & 15);
}

// `bits` is not 0.
static inline uint32_t ml_lowest_bit(uint64_t bits) {
#ifdef __GNUC__
    return (uint32_t)__builtin_ctzll(bits);
#else
    double power = (double)(bits & (0 - bits));
    memcpy(&bits, &power, sizeof(bits));
    return (uint32_t)(bits >> 52) - 1023;
#endif
}
