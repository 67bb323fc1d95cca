// The Direct3D 12 sample's check must tell a wrong picture from the right one. Its judge needs no Windows.
#include "../examples/d3d12/reference.h"
#include "support/saved.h"
#include "support/test.h"

// A mirrored, a stretched and a plain sphere with normals.
typedef struct scene {
    sample_mesh mesh;
    meshlod_instance instances[3];
    sample_world world;
    meshlod_view view;
    uint8_t* reference;
} scene;

static scene* the_scene(void) {
    static scene made;
    if (made.reference)
        return &made;
    made.mesh.whole = build_and_free(make_sphere(1200), MESHLOD_PRESET_FAST, 0);
    made.mesh.normal = meshlod_find_attribute(&made.mesh.whole.vertices, MESHLOD_ATTRIBUTE_NORMAL, 0);
    made.world = (sample_world){&made.mesh, made.instances, .mesh_count = 1, .instance_count = 3};
    for (int i = 0; i < 3; ++i) {
        const float rows[12] = {
            i ? 1.0f : -1.0f, 0, 0, 2.5f * (float)(i - 1), 0, i == 1 ? 2.0f : 1.0f, 0, 0, 0, 0, 1, 0};
        meshlod_instance_options options = {.matrix_order = MESHLOD_TRANSLATION_AT_3};
        CHECK_OK(meshlod_make_instance(&made.instances[i], rows, &options, &test_message));
    }
    made.view = look_at_world(&made.world, 0, 5);
    made.reference = draw_reference(&made.world, &made.view);
    return &made;
}

static picture_verdict judge_drawn(const sample_world* world, const meshlod_view* view) {
    uint8_t* picture = draw_reference(world, view);
    picture_verdict verdict = judge_picture(picture, the_scene()->reference);
    free(picture);
    return verdict;
}

// Spheres of radius 1 at 16 units, where a unit is 39 pixels. One has twice the area.
TEST(the_reference_covers_what_the_spheres_do_and_passes) {
    picture_verdict verdict = judge_picture(the_scene()->reference, the_scene()->reference);
    CHECK(verdict.passed);
    CHECK_NEAR(verdict.covered / (4 * M_PI * 39 * 39), 1, 0.05);
}

TEST(a_blank_picture_fails_even_against_a_blank_reference) {
    sample_world empty = {0};
    uint8_t* blank = draw_reference(&empty, &the_scene()->view);
    CHECK(!judge_picture(blank, the_scene()->reference).passed);
    CHECK(!judge_picture(blank, blank).passed);
    free(blank);
}

TEST(an_inside_out_picture_fails) {
    meshlod_view inside = the_scene()->view;
    inside.cull.flags |= MESHLOD_VIEW_CULL_FRONT;
    picture_verdict verdict = judge_drawn(&the_scene()->world, &inside);
    CHECK(!verdict.passed && verdict.wrong > verdict.covered / 2);
}

TEST(a_picture_of_another_cut_fails) {
    meshlod_view coarser = the_scene()->view;
    coarser.detail.threshold = 100;
    CHECK(!judge_drawn(&the_scene()->world, &coarser).passed);
}

TEST(a_picture_with_one_meshlet_missing_fails) {
    scene* shown = the_scene();
    uint32_t meshlets[64];
    meshlod_cut cut;
    CHECK_OK(meshlod_select(&cut, meshlets, 64, &shown->mesh.whole, &shown->view, &shown->instances[2], NULL,
                            &test_message));
    uint32_t failures = 0;
    for (uint32_t i = 0; i < cut.meshlet_count && !failures; ++i) {
        meshlod_meshlet* meshlet = &shown->mesh.whole.meshlets[meshlets[i]];
        uint32_t triangle_count = meshlet->triangle_count;
        meshlet->triangle_count = 0;
        failures += !judge_drawn(&shown->world, &shown->view).passed;
        meshlet->triangle_count = triangle_count;
    }
    CHECK_EQUAL(failures, 1);
}
