#include "judge.h"

#include "../../examples/renderer/passes.h"
#include "../support/surface.h"

static int compare_keys(const void* a, const void* b) {
    uint64_t x = *(const uint64_t*)a, y = *(const uint64_t*)b;
    return (x > y) - (x < y);
}

drawn_set make_set(uint32_t* pairs, uint32_t count) {
    drawn_set set = {must_allocate(count, sizeof(uint64_t)), count};
    for (size_t i = 0; i < count; ++i)
        set.keys[i] = (uint64_t)pairs[2 * i] << 32 | pairs[2 * i + 1];
    free(pairs);
    qsort(set.keys, count, sizeof(uint64_t), compare_keys);
    for (uint32_t i = 1; i < count; ++i)
        CHECK_THAT(set.keys[i] != set.keys[i - 1], "meshlet %u of instance %u is drawn twice", (uint32_t)set.keys[i],
                   (uint32_t)(set.keys[i] >> 32));
    return set;
}

drawn_set render_set(const meshlod_view* view, const frame_options* options) {
    meshlod_scene_report report = render_frame(the_renderer(), view, options).report;
    CHECK_EQUAL(report.overflow, 0);
    return make_set(read_drawn_meshlets(the_renderer(), options->path, report.meshlets_drawn), report.meshlets_drawn);
}

drawn_set select_on_cpu(const stage* set, const meshlod_view* view, bool flat) {
    const renderer* drawer = the_renderer();
    size_t room = 0;
    for (uint32_t i = 0; i < drawer->instance_count; ++i)
        if (drawer->instances[i].mesh != MESHLOD_NONE)
            room += set->hierarchies[drawer->instances[i].mesh].meshlet_count;
    uint32_t* pairs = must_allocate(room, 2 * sizeof(uint32_t));
    uint32_t* meshlets = must_allocate(room, sizeof(uint32_t));
    meshlod_select_options options = {
        .two_sided = set->two_sided, .two_sided_count = sizeof(set->two_sided), .flat = flat};
    uint32_t count = 0;
    for (uint32_t i = 0; i < drawer->instance_count; ++i) {
        const meshlod_instance* instance = &drawer->instances[i];
        meshlod_cut cut = {0};
        if (instance->mesh != MESHLOD_NONE)
            CHECK_OK(meshlod_select(&cut, meshlets, room, &set->hierarchies[instance->mesh], view, instance, &options,
                                    &test_message));
        for (uint32_t k = 0; k < cut.meshlet_count; ++k, ++count) {
            pairs[2 * count] = i;
            pairs[2 * count + 1] = meshlets[k];
        }
    }
    free(meshlets);
    return make_set(pairs, count);
}

bool set_has(drawn_set set, uint64_t key) {
    return bsearch(&key, set.keys, set.count, sizeof(key), compare_keys) != NULL;
}

bool are_sets_equal(drawn_set a, drawn_set b) {
    return a.count == b.count && memcmp(a.keys, b.keys, a.count * sizeof(uint64_t)) == 0;
}

// The cut rule and the three tests, each pushed towards drawing by the share `lean`, or away if that is negative.
static bool would_draw(const stage* set, uint64_t key, const meshlod_view* view, float lean) {
    const renderer* drawer = the_renderer();
    CHECK(key >> 32 < drawer->instance_count);
    meshlod_instance instance = drawer->instances[key >> 32];
    CHECK(instance.mesh < set->mesh_count && (uint32_t)key < set->hierarchies[instance.mesh].meshlet_count);
    const meshlod_hierarchy* hierarchy = &set->hierarchies[instance.mesh];
    meshlod_meshlet meshlet = hierarchy->meshlets[(uint32_t)key];

    meshlod_detail finer = meshlod_get_detail(view->detail, instance), coarser = finer;
    finer.threshold *= 1 - lean;
    coarser.threshold *= 1 + lean;
    meshlod_sphere sphere = meshlod_world_sphere(meshlet.bounds, instance);
    sphere.radius += lean * (1 + sphere.radius);
    meshlod_facing facing = meshlod_get_facing(view->cull, instance);
    facing.side *= set->two_sided[meshlod_meshlet_material(meshlet)] ? 0 : 1 - lean;
    return meshlod_is_group_needed(hierarchy->groups[meshlet.group], finer) &&
           (meshlet.source_group == MESHLOD_NONE ||
            !meshlod_is_group_needed(hierarchy->groups[meshlet.source_group], coarser)) &&
           !meshlod_is_sphere_culled(sphere, view->cull) && !meshlod_is_facing_away(meshlet, facing);
}

static uint32_t check_extras(drawn_set some, drawn_set others, const stage* set, const meshlod_view* view,
                             const char* who) {
    const float rounding = 1e-5f;
    uint32_t count = 0;
    for (uint32_t i = 0; i < some.count; ++i) {
        uint64_t key = some.keys[i];
        if (set_has(others, key))
            continue;
        CHECK_THAT(would_draw(set, key, view, rounding) && !would_draw(set, key, view, -rounding),
                   "only the %s draws meshlet %u of instance %u", who, (uint32_t)key, (uint32_t)(key >> 32));
        ++count;
    }
    return count;
}

uint32_t check_against_cpu(drawn_set drawn, const stage* set, const meshlod_view* view) {
    drawn_set expected = select_on_cpu(set, view, false);
    uint32_t count = check_extras(drawn, expected, set, view, "GPU") + check_extras(expected, drawn, set, view, "CPU");
    free(expected.keys);
    return count;
}

void check_watertight(drawn_set drawn, uint32_t instance, const meshlod_hierarchy* hierarchy) {
    uint32_t* meshlets = must_allocate(drawn.count, sizeof(uint32_t));
    size_t count = 0, triangles = 0;
    for (uint32_t i = 0; i < drawn.count; ++i) {
        if (drawn.keys[i] >> 32 == instance) {
            meshlets[count++] = (uint32_t)drawn.keys[i];
            triangles += hierarchy->meshlets[(uint32_t)drawn.keys[i]].triangle_count;
        }
    }
    uint32_t* indices = must_allocate(triangles, 3 * sizeof(uint32_t));
    CHECK_OK(meshlod_write_indices(indices, NULL, triangles, hierarchy, meshlets, count, &test_message));
    size_t open_edges = count_open_edges(hierarchy->vertices.positions, indices, triangles);
    free(indices);
    free(meshlets);
    CHECK(triangles > 0);
    CHECK_EQUAL(open_edges, 0);
}

uint32_t* read_raster_words(uint32_t slot) {
    renderer* drawer = the_renderer();
    const meshlod_view* views = drawer->constants.views;
    uint32_t main_pixels = meshlod_draw_width(views[0]) * meshlod_draw_height(views[0]);
    uint32_t pixels = meshlod_draw_width(views[slot]) * meshlod_draw_height(views[slot]);
    uint32_t first = example_raster_address(slot, main_pixels, pixels);
    uint32_t count = example_raster_address(slot + 1, main_pixels, pixels) - first;
    uint32_t* words = must_allocate(count, sizeof(uint32_t));
    gpu_read_buffer(drawer->gpu, words, &drawer->raster, first * sizeof(uint32_t), count * sizeof(uint32_t));
    return words;
}

static void decode_depths(picture* shot, bool reversed) {
    const uint32_t one = 0x3f800000;
    uint32_t* words = read_raster_words(EXAMPLE_MAIN_VIEW);
    for (uint32_t i = 0; i < shot->width * shot->height; ++i) {
        uint32_t bits = reversed ? words[2 * i + 1] : one - words[2 * i + 1];
        memcpy(&shot->depths[i], &bits, sizeof(bits));
    }
    free(words);
}

picture take_picture(void) {
    renderer* drawer = the_renderer();
    picture shot = {.width = drawer->color.width, .height = drawer->color.height};
    shot.colors = gpu_read_image(drawer->gpu, &drawer->color);
    shot.depths = gpu_read_image(drawer->gpu, &drawer->depth);
    if (is_rasterized(drawer, EXAMPLE_MAIN_VIEW))
        decode_depths(&shot, drawer->constants.views->draw_flags & MESHLOD_DRAW_REVERSED_DEPTH);
    return shot;
}

picture render_picture(const meshlod_view* view, const frame_options* options) {
    CHECK_EQUAL(render_frame(the_renderer(), view, options).report.overflow, 0);
    return take_picture();
}

void free_picture(picture* shot) {
    free(shot->colors);
    free(shot->depths);
}

bool is_covered(const picture* shot, uint32_t x, uint32_t y) {
    return shot->colors[y * shot->width + x] >> 24 != 0;
}

uint32_t count_covered(const picture* shot) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < shot->width * shot->height; ++i)
        count += shot->colors[i] >> 24 != 0;
    return count;
}

void check_same_picture(const picture* first, picture second) {
    CHECK(first->width == second.width && first->height == second.height);
    uint32_t other_depths = 0, other_colors = 0, pixels = first->width * first->height;
    for (uint32_t i = 0; i < pixels; ++i) {
        other_depths += first->depths[i] != second.depths[i];
        other_colors += first->colors[i] != second.colors[i];
    }
    free_picture(&second);
    CHECK_EQUAL(other_depths, 0);
    CHECK_AT_MOST(other_colors, 1 + pixels / 20000.0);
}

static bool are_colors_similar(uint32_t a, uint32_t b) {
    bool similar = true;
    for (uint32_t shift = 0; shift < 32; shift += 8)
        similar = similar && abs((int)(a >> shift & 0xff) - (int)(b >> shift & 0xff)) <= 1;
    return similar;
}

void check_similar_picture(const picture* first, picture second) {
    CHECK(first->width == second.width && first->height == second.height);
    uint32_t others = 0, pixels = first->width * first->height;
    for (uint32_t i = 0; i < pixels; ++i) {
        bool similar = fabsf(first->depths[i] - second.depths[i]) <= 1e-4f * first->depths[i];
        others += !similar || !are_colors_similar(first->colors[i], second.colors[i]);
    }
    free_picture(&second);
    CHECK_AT_MOST(others, pixels / 5000.0);
}

void check_raster_picture(const picture* first, picture second) {
    CHECK(first->width == second.width && first->height == second.height);
    uint32_t others = 0, pixels = first->width * first->height;
    for (uint32_t i = 0; i < pixels; ++i)
        others += !are_colors_similar(first->colors[i], second.colors[i]);
    free_picture(&second);
    CHECK_AT_MOST(others, 0.002 * pixels);
}
