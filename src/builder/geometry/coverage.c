#include "coverage.h"

// The axes of an icosahedron, turned so that none is in a plane of the mesh's own axes, where walls and rails lie.
static const ml_vec ml_coverage_directions[ML_COVERAGE_VIEWS] = {
    {-0.9421f, -0.2281f, 0.2456f}, {-0.7209f, 0.4956f, -0.4844f},  {-0.1856f, -0.9578f, 0.2195f},
    {-0.1723f, -0.2131f, 0.9617f}, {-0.5246f, -0.5198f, -0.6742f}, {0.5032f, -0.6851f, -0.5267f}};

void ml_begin_coverage(ml_coverage* coverage, const ml_vec* points, uint32_t count, float margin) {
    ML_ZERO(*coverage);
    for (uint32_t i = 0; i < ML_COVERAGE_VIEWS; ++i) {
        ml_coverage_view* view = &coverage->views[i];
        ml_vec across = ml_normalize(ml_cross(ml_coverage_directions[i], ml_make_vec(0.48f, 0.6f, -0.64f)));
        ml_vec down = ml_cross(ml_coverage_directions[i], across), low = {FLT_MAX, FLT_MAX, 0},
               high = ml_scale(low, -1);
        for (uint32_t p = 0; p < count; ++p) {
            ml_vec projected = {ml_dot(points[p], across), ml_dot(points[p], down), 0};
            low = ml_lower(low, projected);
            high = ml_upper(high, projected);
        }
        float column = (high.x - low.x + 2 * margin) / (ML_COVERAGE_WORDS * 64),
              row = (high.y - low.y + 2 * margin) / (float)ML_COVERAGE_ROWS;
        view->across = ml_scale(across, 1 / column);
        view->down = ml_scale(down, 1 / row);
        view->left = (low.x - margin) / column;
        view->top = (low.y - margin) / row;
        view->point_area = column * row;
    }
}

// The first whole number above `value`, held to the range from 0 to `most`.
static inline int ml_first_above(float value, int most) {
    return (int)ml_clampf(value + 1, 0, (float)most);
}

static inline void ml_fill_span(uint64_t* row, int begin, int end) {
    for (int word = begin / 64; begin < end; begin = ++word * 64) {
        uint64_t from_begin = ~(uint64_t)0 << begin % 64;
        row[word] |= end / 64 > word ? from_begin : from_begin & ~(~(uint64_t)0 << end % 64);
    }
}

static inline float ml_edge_at_row(ml_vec from, ml_vec to, float y) {
    return from.x + (to.x - from.x) * ((y - from.y) / (to.y - from.y + FLT_MIN));
}

static inline void ml_order_by_row(ml_vec* a, ml_vec* b) {
    ml_vec first = a->y <= b->y ? *a : *b, second = a->y <= b->y ? *b : *a;
    *a = first;
    *b = second;
}

void ml_cover_triangle(ml_coverage* coverage, ml_vec a, ml_vec b, ml_vec c) {
    for (ml_coverage_view* view = coverage->views; view < coverage->views + ML_COVERAGE_VIEWS; ++view) {
        ml_vec top = {0, ml_dot(a, view->down) - view->top, 0}, middle = {0, ml_dot(b, view->down) - view->top, 0},
               bottom = {0, ml_dot(c, view->down) - view->top, 0};
        int row = ml_first_above(ml_minf(top.y, ml_minf(middle.y, bottom.y)), ML_COVERAGE_ROWS);
        int end = ml_first_above(ml_maxf(top.y, ml_maxf(middle.y, bottom.y)), ML_COVERAGE_ROWS);
        if (row == end)
            continue;
        top.x = ml_dot(a, view->across) - view->left;
        middle.x = ml_dot(b, view->across) - view->left;
        bottom.x = ml_dot(c, view->across) - view->left;
        ml_order_by_row(&top, &middle);
        ml_order_by_row(&middle, &bottom);
        ml_order_by_row(&top, &middle);
        for (; row < end; ++row) {
            float y = (float)row, one = ml_edge_at_row(top, bottom, y);
            float other = y <= middle.y ? ml_edge_at_row(top, middle, y) : ml_edge_at_row(middle, bottom, y);
            ml_fill_span(view->rows[row], ml_first_above(ml_minf(one, other), ML_COVERAGE_WORDS * 64),
                         ml_first_above(ml_maxf(one, other), ML_COVERAGE_WORDS * 64));
        }
    }
}

static inline uint32_t ml_count_bits(uint64_t bits) {
    bits -= bits >> 1 & 0x5555555555555555u;
    bits = (bits & 0x3333333333333333u) + (bits >> 2 & 0x3333333333333333u);
    return (uint32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0fu) * 0x0101010101010101u >> 56);
}

float ml_take_coverage(ml_coverage* coverage) {
    float area = 0;
    for (ml_coverage_view* view = coverage->views; view < coverage->views + ML_COVERAGE_VIEWS; ++view) {
        uint32_t count = 0;
        for (uint32_t row = 0; row < ML_COVERAGE_ROWS; ++row)
            for (uint32_t word = 0; word < ML_COVERAGE_WORDS; ++word)
                count += ml_count_bits(view->rows[row][word]);
        area += (float)count * view->point_area;
        ML_ZERO(view->rows);
    }
    return area;
}
