// The ray planner, against an engine that keeps its structures as plain triangles.
#include "support/test.h"

#include "../src/api/geometry.h"
#include "../src/api/rays.h"
#include "support/hosts.h"
#include "support/random.h"
#include "support/saved.h"
#include "support/surface.h"

#define MESHES 3
#define MOST_CUTS 80
#define MOST_INSTANCES 10000
#define SMALL_PAGE 4096
#define PIXELS 935.307f // that a unit covers at a distance of 1, with 1080 over 60 degrees

typedef struct structure {
    meshlod_ray_build build;
    meshlod_ray_range ranges[4];
    meshlod_float3* positions; // NULL if it is not built
    uint32_t* indices;
} structure;

typedef struct engine {
    meshlod_ray_planner* planner;
    structure structures[MOST_CUTS];
    meshlod_instance instances[MOST_INSTANCES];
    meshlod_traced traced[MOST_INSTANCES];
    uint32_t instance_count;
    meshlod_view view;

    // If it streams.
    meshlod_bytes bytes;
    meshlod_file file;
    meshlod_pool* pool;
    uint32_t* words;
    bool forgets_to_note;
} engine;

// Closed, with three materials and many small meshlets.
static const meshlod_hierarchy* the_ring(void) {
    static meshlod_hierarchy ring;
    if (!ring.storage) {
        test_mesh mesh = make_ring(12000, 1);
        add_materials(&mesh, 3, 2);
        for (uint32_t t = 0; t < mesh.triangle_count; ++t)
            mesh.materials[t] = 7 * mesh.materials[t] + 2;
        ring = build_test_mesh(&mesh, &(meshlod_build_options){.preset = MESHLOD_PRESET_FAST,
                                                               .reduction = 0.5f,
                                                               .meshlets = {.max_vertices = 32, .max_triangles = 32}});
        free_mesh(&mesh);
    }
    return &ring;
}

static uint32_t source_triangles(void) {
    return the_ring()->levels[0].triangle_count;
}

static void look_from(engine* e, float x, meshlod_view_options options) {
    CHECK_OK(meshlod_make_point_view(&e->view, (float[]){x, 0, 0}, 60, 1080, &options, &test_message));
}

// Budgets count triangles.
static engine* make_engine(meshlod_ray_options options) {
    engine* e = allocate_zeroed(1, sizeof(*e));
    options.max_meshes = MESHES;
    options.bytes_per_triangle = 1;
    options.budget = options.budget ? options.budget : 1 << 20;
    CHECK_OK(meshlod_make_ray_planner(&e->planner, &options, NULL, &test_message));
    CHECK_AT_MOST(e->planner->max_cuts, MOST_CUTS);
    look_from(e, 0, (meshlod_view_options){0});
    return e;
}

static engine* make_loaded_engine(meshlod_ray_options options) {
    engine* e = make_engine(options);
    for (uint32_t mesh = 0; mesh < MESHES; ++mesh)
        CHECK_OK(meshlod_add_ray_hierarchy(e->planner, mesh, the_ring(), NULL, &test_message));
    return e;
}

static void update_pool(engine* e, uint32_t most_loads) {
    meshlod_page_load loads[64];
    uint32_t count;
    CHECK_OK(meshlod_update_pool(&count, loads, most_loads, e->pool, 0, 0, &test_message));
    for (const meshlod_upload* upload = e->pool->uploads; upload < e->pool->uploads + e->pool->upload_count; ++upload)
        memcpy((char*)e->words + upload->offset, upload->data, upload->size);
    for (const meshlod_page_load* load = loads; load < loads + count; ++load) {
        const meshlod_page* page = &e->file.pages[load->page];
        CHECK_OK(meshlod_decode_page(e->words + load->address, page->decoded_size, &e->file, load->page,
                                     e->bytes.data + page->offset, page->stored_size, &test_message));
        uint32_t mesh = load->stream != meshlod_get_pool_stream(e->pool, 0);
        if (!e->forgets_to_note)
            CHECK_OK(meshlod_note_ray_page(e->planner, mesh, load->page, e->words + load->address, page->decoded_size,
                                           &test_message));
        CHECK_OK(meshlod_end_pool_load(e->pool, load, 1, &test_message));
    }
}

// Two meshes, which compete for the pool.
static engine* make_streaming_engine(meshlod_ray_options options, uint32_t encoding, uint32_t pages) {
    engine* e = make_engine(options);
    e->bytes = save_as(the_ring(), encoding, SMALL_PAGE, false);
    CHECK_OK(meshlod_open(&e->file, e->bytes.data, e->bytes.size, NULL, &test_message));
    meshlod_pool_options sizes = {(uint64_t)pages * SMALL_PAGE, 2 * e->file.sizes.pinned, SMALL_PAGE, 2, 16, {0}};
    CHECK_OK(meshlod_make_pool(&e->pool, &sizes, NULL, &test_message));
    e->words = allocate_zeroed(e->pool->size, 1);
    for (uint32_t i = 0, mesh; i < 2; ++i) {
        CHECK_OK(meshlod_add_pool_mesh(&mesh, e->pool, &e->file, NULL, &test_message));
        CHECK_OK(meshlod_add_ray_stream(e->planner, mesh, meshlod_get_pool_stream(e->pool, mesh), NULL, &test_message));
    }
    update_pool(e, 0);
    return e;
}

static void release_structure(structure* built) {
    free(built->positions);
    free(built->indices);
    *built = (structure){0};
}

static void release_engine(engine* e) {
    for (uint32_t i = 0; i < MOST_CUTS; ++i)
        release_structure(&e->structures[i]);
    meshlod_release_ray_planner(e->planner);
    meshlod_release_pool(e->pool);
    meshlod_release_file(&e->file);
    meshlod_release_bytes(&e->bytes);
    free(e->words);
    free(e);
}

static void place(engine* e, uint32_t mesh, float x, float z, float scale) {
    float rows[12] = {scale, 0, 0, x, 0, scale, 0, 0, 0, 0, scale, z};
    meshlod_instance_options options = {.matrix_order = MESHLOD_TRANSLATION_AT_3, .mesh = mesh};
    CHECK_OK(meshlod_make_instance(&e->instances[e->instance_count++], rows, &options, &test_message));
}

// From touching the origin to where only the root is needed.
static void place_row(engine* e, uint32_t mesh) {
    for (int i = 0; i < 32; ++i)
        place(e, mesh, powf(1.4f, (float)i), 0, 1);
}

static void build_structure(engine* e, const meshlod_ray_build* build) {
    structure* built = &e->structures[build->cut];
    CHECK(build->cut < e->planner->max_cuts && !built->positions && build->range_count == 3);
    CHECK_AT_MOST(build->upload.offset + build->upload.size, e->planner->table_size);
    built->build = *build;
    memcpy(built->ranges, build->ranges, build->range_count * sizeof(*build->ranges));
    built->positions = allocate_zeroed(build->vertex_count, sizeof(*built->positions));
    built->indices = allocate_zeroed(build->triangle_count, 3 * sizeof(uint32_t));
    for (uint32_t i = 0; i < 2; ++i)
        CHECK_FAILS(meshlod_write_ray_geometry(&built->positions->x, build->vertex_count - i, built->indices,
                                               build->triangle_count - !i, e->planner, build, e->words, &test_message),
                    MESHLOD_ERROR_CAPACITY, "room for");
    CHECK_OK(meshlod_write_ray_geometry(&built->positions->x, build->vertex_count, built->indices,
                                        build->triangle_count, e->planner, build, e->words, &test_message));
    CHECK_EQUAL(count_open_edges(built->positions, built->indices, build->triangle_count), 0);
}

// Does as the plan says, and holds the planner's books against its own.
static void run_frame(engine* e) {
    const meshlod_ray_planner* planner = e->planner;
    CHECK_OK(meshlod_plan_rays(e->traced, e->planner, e->instances, e->instance_count, &e->view, NULL, &test_message));
    for (uint32_t i = 0; i < planner->release_count; ++i) {
        CHECK(e->structures[planner->releases[i]].positions);
        release_structure(&e->structures[planner->releases[i]]);
    }
    for (uint32_t i = 0; i < planner->build_count; ++i)
        build_structure(e, &planner->builds[i]);
    uint64_t triangles = 0, cuts = 0;
    for (uint32_t i = 0; i < MOST_CUTS; ++i) {
        triangles += e->structures[i].build.triangle_count;
        cuts += e->structures[i].positions != NULL;
    }
    CHECK(planner->triangle_count == triangles && planner->cut_count == cuts);
    for (uint32_t i = 0; i < e->instance_count; ++i) {
        if (e->traced[i].cut == MESHLOD_NONE)
            continue;
        const structure* built = &e->structures[e->traced[i].cut];
        CHECK(built->positions && built->build.mesh == e->instances[i].mesh);
        CHECK(e->traced[i].geometric_error == built->build.geometric_error);
    }
}

static const structure* structure_of(const engine* e, uint32_t instance) {
    CHECK(e->traced[instance].cut != MESHLOD_NONE);
    return &e->structures[e->traced[instance].cut];
}

static uint32_t triangles_of(const engine* e, uint32_t instance) {
    return structure_of(e, instance)->build.triangle_count;
}

// Runs frames until several in a row neither build nor release. Returns how many did.
static uint32_t settle(engine* e) {
    uint32_t busy = 0;
    for (uint32_t quiet = 0; quiet < 12; ++quiet) {
        if (e->pool)
            update_pool(e, 64);
        run_frame(e);
        if (e->planner->build_count + e->planner->release_count > 0) {
            CHECK_AT_MOST(++busy, 40);
            quiet = 0;
        }
    }
    return busy;
}

// Every triangle of an instance's structure leads to a meshlet's triangle of the same corners, material and error.
static void check_hits(const engine* e, uint32_t instance) {
    const structure* built = structure_of(e, instance);
    const meshlod_hierarchy* ring = e->pool ? &e->file.outline : the_ring();
    uint32_t next = 0;
    for (uint32_t g = 0; g < built->build.range_count; ++g) {
        meshlod_ray_range range = built->ranges[g];
        CHECK(range.first_triangle == next && range.material == ring->materials[g].material);
        for (uint32_t primitive = 0; primitive < range.triangle_count; ++primitive, ++next) {
            meshlod_hit hit = meshlod_find_hit(e->planner, e->traced[instance], g, primitive);
            meshlod_meshlet meshlet;
            memcpy(&meshlet, e->pool ? (void*)(e->words + hit.handle) : &ring->meshlets[hit.handle], sizeof(meshlet));
            CHECK(hit.material == range.material && meshlod_meshlet_material(meshlet) == range.material);
            CHECK(meshlet.source_group == MESHLOD_NONE ||
                  ring->groups[meshlet.source_group].geometric_error <= e->traced[instance].geometric_error);
            meshlod_geometry geometry = e->pool ? meshlod_get_page_geometry(e->words, hit.handle)
                                                : meshlod_get_hierarchy_geometry(ring, hit.handle);
            CHECK(hit.triangle_index < geometry.triangle_count);
            meshlod_corners at = meshlod_get_corners(geometry, hit.triangle_index);
            meshlod_float3 corners[3] = {meshlod_get_position(geometry, at.x), meshlod_get_position(geometry, at.y),
                                         meshlod_get_position(geometry, at.z)};
            for (uint32_t k = 0; k < 3; ++k)
                CHECK(!memcmp(&corners[k], &built->positions[built->indices[3 * next + k]], sizeof(corners[k])));
        }
    }
    CHECK_EQUAL(next, built->build.triangle_count);
}

// In mesh units, for an instance that `place` made, seen from the origin.
static float allowed_error(const meshlod_instance* instance) {
    meshlod_sphere bounds = the_ring()->bounds;
    float scale = instance->world[0].x;
    float away = hypotf(hypotf(instance->world[0].w + scale * bounds.x, scale * bounds.y),
                        instance->world[2].w + scale * bounds.z);
    return fmaxf(away - scale * bounds.radius, 0) / (PIXELS * scale);
}

TEST(an_instance_gets_the_coarsest_shared_cut_within_the_threshold_in_any_direction) {
    engine* e = make_loaded_engine((meshlod_ray_options){0});
    rng random = {1};
    place_row(e, 0);
    for (int i = 0; i < 200; ++i) {
        float away = exp2f(random_between(&random, 2, 12)), turn = random_between(&random, 0, 6.3f);
        place(e, 0, away * cosf(turn), away * sinf(turn), random_between(&random, 0.2f, 2));
    }
    CHECK_EQUAL(settle(e), 1);
    CHECK(e->planner->cut_count >= 5 && e->planner->cut_count <= 9 && e->planner->coarse_instances == 0);
    CHECK_EQUAL(triangles_of(e, 0), source_triangles());
    CHECK_EQUAL(triangles_of(e, 31), root_triangles(the_ring()));
    for (uint32_t i = 0; i < e->instance_count; ++i) {
        float allowed = allowed_error(&e->instances[i]);
        CHECK_AT_MOST(structure_of(e, i)->build.error, 1.001f * allowed);
        for (const structure* other = e->structures; other < e->structures + MOST_CUTS; ++other)
            if (other->positions && other->build.triangle_count < triangles_of(e, i))
                CHECK_AT_LEAST(other->build.error, 0.999f * allowed);
    }
    for (uint32_t i = 0; i < 32; ++i)
        check_hits(e, i);
    release_engine(e);
}

TEST(the_offset_from_a_position_alone_is_two_pixels_and_covers_that_of_every_drawn_meshlet) {
    const meshlod_hierarchy* ring = the_ring();
    engine* e = make_loaded_engine((meshlod_ray_options){0});
    for (int i = 0; i < 12; ++i)
        place(e, 0, 20 * powf(1.7f, (float)i), 5, 0.5f + (float)(i % 3));
    run_frame(e);
    uint32_t* drawn = allocate_zeroed(ring->meshlet_count, sizeof(*drawn));
    double tightest = 0;
    for (uint32_t i = 0; i < e->instance_count; ++i) {
        meshlod_cut cut;
        CHECK_OK(
            meshlod_select(&cut, drawn, ring->meshlet_count, ring, &e->view, &e->instances[i], NULL, &test_message));
        for (uint32_t m = 0; m < cut.meshlet_count; ++m) {
            meshlod_meshlet meshlet = ring->meshlets[drawn[m]];
            float error = meshlet.source_group == MESHLOD_NONE ? 0 : ring->groups[meshlet.source_group].geometric_error;
            float own = meshlod_ray_offset(e->instances[i], meshlet, error, e->traced[i]);
            CHECK_AT_LEAST(own, e->instances[i].world[0].x * (error + e->traced[i].geometric_error));
            meshlod_float3 corner = position_of(ring, ring->meshlet_vertices[meshlet.first_vertex]);
            meshlod_sphere at =
                meshlod_world_sphere((meshlod_sphere){corner.x, corner.y, corner.z, 0}, e->instances[i]);
            float by_pixels = meshlod_ray_offset_by_pixels(e->view.detail, (meshlod_float3){at.x, at.y, at.z}, 2);
            CHECK_NEAR(by_pixels * PIXELS / hypotf(hypotf(at.x, at.y), at.z), 2, 0.01);
            tightest = fmax(tightest, own / by_pixels);
        }
    }
    CHECK(tightest > 0.5 && tightest <= 1);
    free(drawn);
    release_engine(e);
}

// Two rings, and between them a speck of a material of its own.
static test_mesh make_rings_and_speck(void) {
    test_mesh ring = make_ring(500, 2), all = allocate_mesh(3 * ring.vertex_count, 3 * ring.triangle_count);
    all.materials = allocate_zeroed(all.triangle_count, sizeof(*all.materials));
    for (uint32_t copy = 0; copy < 3; ++copy) {
        float scale = copy == 1 ? 1e-4f : 1;
        for (uint32_t v = 0; v < ring.vertex_count; ++v) {
            meshlod_float3 p = ring.positions[v];
            all.positions[copy * ring.vertex_count + v] =
                (meshlod_float3){scale * p.x, scale * p.y + (float)copy, scale * p.z};
        }
        for (uint32_t c = 0; c < 3 * ring.triangle_count; ++c) {
            all.indices[copy * 3 * ring.triangle_count + c] = copy * ring.vertex_count + ring.indices[c];
            all.materials[copy * ring.triangle_count + c / 3] = copy;
        }
    }
    free_mesh(&ring);
    return all;
}

TEST(a_material_that_a_cut_has_lost_keeps_an_empty_range) {
    meshlod_hierarchy made = build_and_free(make_rings_and_speck(), MESHLOD_PRESET_DEFAULT, 32);
    engine* e = make_engine((meshlod_ray_options){0});
    CHECK_OK(meshlod_add_ray_hierarchy(e->planner, 0, &made, NULL, &test_message));
    place(e, 0, 1e6f, 0, 1);
    run_frame(e);
    const meshlod_ray_range* ranges = structure_of(e, 0)->ranges;
    CHECK(ranges[1].material == 1 && ranges[1].triangle_count == 0);
    meshlod_hit hit = meshlod_find_hit(e->planner, e->traced[0], 2, 0);
    CHECK(hit.triangle_index == 0 && meshlod_meshlet_material(made.meshlets[hit.handle]) == 2);
    release_engine(e);
    meshlod_release_hierarchy(&made);
}

TEST(ten_thousand_instances_in_flight_share_under_twice_the_source_and_a_steady_frame_builds_nothing) {
    engine* e = make_loaded_engine((meshlod_ray_options){.keep_frames = 5});
    for (int i = 0; i < MOST_INSTANCES; ++i)
        place(e, 1, (float)(i % 100) * 30, floorf((float)i / 100) * 30, 1);
    uint32_t builds = 0;
    for (int frame = 0; frame < 30; ++frame) {
        look_from(e, 11 * (float)frame, (meshlod_view_options){0});
        run_frame(e);
        builds += e->planner->build_count;
        CHECK_AT_MOST(e->planner->triangle_count, 1.7 * source_triangles());
        CHECK_EQUAL(e->planner->coarse_instances, 0);
    }
    CHECK(builds == e->planner->cut_count && e->planner->triangle_count > source_triangles() * 3 / 2);
    release_engine(e);
}

TEST(a_frame_keeps_to_its_budget_for_builds_and_stands_in_coarser_cuts) {
    engine* e = make_loaded_engine((meshlod_ray_options){.build_triangles = 3000});
    for (uint32_t mesh = 0; mesh < MESHES; ++mesh)
        place_row(e, mesh);
    uint32_t frames = 0, before = 0;
    do {
        run_frame(e);
        uint32_t built = 0, count = 0;
        for (const meshlod_ray_build* b = e->planner->builds; b < e->planner->builds + e->planner->build_count; ++b) {
            built += b->triangle_count > root_triangles(the_ring()) ? b->triangle_count : 0;
            count += b->triangle_count > root_triangles(the_ring());
        }
        CHECK(count > 0 && (built <= 3000 || count == 1));
        CHECK_AT_LEAST(triangles_of(e, 0), before);
        CHECK_AT_MOST(triangles_of(e, 0), 4 * triangles_of(e, 64)); // the most urgent first
        before = triangles_of(e, 0);
        ++frames;
    } while (e->planner->coarse_instances > 0);
    CHECK(frames >= 8 && before == source_triangles());
    release_engine(e);
}

TEST(a_mesh_and_a_plan_may_each_override_the_planners_options) {
    engine* e = make_engine((meshlod_ray_options){.build_triangles = 1});
    meshlod_ray_mesh_options sparse = {.reduction = 0.1f}, wrong = {.reduction = 0.9f};
    meshlod_ray_plan_options at_once = {.build_triangles = UINT32_MAX}, later = {.reserved = {1}};
    CHECK_OK(meshlod_add_ray_hierarchy(e->planner, 0, the_ring(), NULL, &test_message));
    CHECK_OK(meshlod_add_ray_hierarchy(e->planner, 1, the_ring(), &sparse, &test_message));
    CHECK_FAILS(meshlod_add_ray_hierarchy(e->planner, 2, the_ring(), &wrong, &test_message), MESHLOD_ERROR_ARGUMENT,
                "reduction");
    place_row(e, 0);
    place_row(e, 1);
    CHECK_FAILS(
        meshlod_plan_rays(e->traced, e->planner, e->instances, e->instance_count, &e->view, &later, &test_message),
        MESHLOD_ERROR_ARGUMENT, "meshlod_ray_plan_options");
    CHECK_OK(
        meshlod_plan_rays(e->traced, e->planner, e->instances, e->instance_count, &e->view, &at_once, &test_message));
    uint32_t cuts[2] = {0, 0};
    for (uint32_t i = 0; i < e->planner->build_count; ++i)
        ++cuts[e->planner->builds[i].mesh];
    CHECK(e->planner->coarse_instances == 0 && cuts[1] < cuts[0]);
    release_engine(e);
}

TEST(a_tight_budget_goes_to_the_nearest_mesh_and_follows_the_camera) {
    uint32_t budget = source_triangles() * 5 / 4;
    engine* e = make_loaded_engine((meshlod_ray_options){.budget = budget});
    place(e, 0, 2, 0, 1);
    place(e, 1, 8, 0, 1);
    look_from(e, 0, (meshlod_view_options){.threshold = 0.01f});
    settle(e);
    CHECK(triangles_of(e, 0) == source_triangles() && triangles_of(e, 1) < source_triangles() / 4);
    CHECK(e->planner->triangle_count <= budget && e->planner->coarse_instances == 1);
    look_from(e, 10, (meshlod_view_options){.threshold = 0.01f});
    settle(e);
    CHECK(triangles_of(e, 1) == source_triangles() && e->planner->triangle_count <= budget);
    release_engine(e);
}

TEST(two_meshes_of_nearly_equal_need_do_not_take_turns) {
    engine* e = make_loaded_engine((meshlod_ray_options){.budget = source_triangles() * 3 / 2});
    place(e, 0, -8, 0, 1);
    place(e, 1, 8, 0, 1);
    for (int frame = 0; frame < 10; ++frame) {
        look_from(e, frame % 2 ? 0.3f : -0.3f, (meshlod_view_options){.threshold = 0.01f});
        run_frame(e);
        CHECK(frame < 2 || e->planner->build_count == 0);
    }
    CHECK_EQUAL(triangles_of(e, 0), source_triangles());
    release_engine(e);
}

TEST(every_instance_is_traced_and_frames_settle_however_little_room_there_is) {
    for (uint32_t seed = 0; seed < 12; ++seed) {
        describe_case("seed %u", seed);
        rng random = {seed};
        meshlod_ray_options options = {.budget = 1 + random_below(&random, 1u << (4 + seed)), .keep_frames = 3};
        options.max_cuts = seed % 3 == 1 ? MESHES + seed / 3 : 0;
        options.table_size = seed % 3 == 2 ? 1000 + 400 * seed : 0;
        options.reduction = random_between(&random, 0.1f, 0.8f);
        engine* e = make_loaded_engine(options);
        for (uint32_t mesh = 0; mesh < MESHES; ++mesh)
            place_row(e, mesh);
        for (int stop = 0; stop < 2; ++stop) {
            look_from(e, random_between(&random, -50, 50), (meshlod_view_options){0});
            settle(e);
            CHECK_AT_MOST(e->planner->triangle_count,
                          fmax((double)options.budget, MESHES * root_triangles(the_ring())));
            for (uint32_t i = 0; i < e->instance_count; ++i)
                CHECK(e->traced[i].cut != MESHLOD_NONE);
            check_hits(e, 0);
        }
        release_engine(e);
    }
}

TEST(a_cut_outlasts_its_last_use_by_keep_frames) {
    engine* e = make_loaded_engine((meshlod_ray_options){.keep_frames = 4});
    place(e, 0, 0, 0, 1);
    run_frame(e);
    uint32_t finest = e->traced[0].cut;
    look_from(e, 1e6f, (meshlod_view_options){0});
    for (int frame = 1; frame <= 5; ++frame) {
        run_frame(e);
        CHECK_EQUAL(triangles_of(e, 0), root_triangles(the_ring()));
        CHECK_EQUAL(e->structures[finest].positions != NULL, frame <= 4);
    }
    release_engine(e);
}

TEST(forced_levels_biases_and_dropped_instances_are_as_in_drawing) {
    engine* e = make_loaded_engine((meshlod_ray_options){0});
    place(e, 0, 1000, 0, 1);
    place(e, 0, 1000, 0, 1);
    place(e, MESHLOD_NONE, 0, 0, 1);
    e->instances[1].lod_bias = 0;
    for (uint32_t level = 0; level <= the_ring()->level_count; ++level) {
        look_from(e, 0, (meshlod_view_options){.force_level = 1, .level = level});
        run_frame(e);
        CHECK_EQUAL(triangles_of(e, 0), the_ring()->levels[level - (level == the_ring()->level_count)].triangle_count);
        CHECK_EQUAL(triangles_of(e, 1), source_triangles());
        check_hits(e, 0);
    }
    look_from(e, 0, (meshlod_view_options){0});
    run_frame(e);
    CHECK(triangles_of(e, 0) < source_triangles() / 10 && triangles_of(e, 1) == source_triangles());
    CHECK_EQUAL(e->traced[2].cut, MESHLOD_NONE);
    look_from(e, 0, (meshlod_view_options){.min_instance_pixels = 10});
    run_frame(e);
    CHECK_EQUAL(e->traced[0].cut, MESHLOD_NONE);
    release_engine(e);
}

TEST(a_removed_mesh_is_released_and_its_number_and_room_serve_again) {
    engine* e = make_loaded_engine((meshlod_ray_options){.table_size = 10000});
    place(e, 2, 0, 0, 1);
    for (int round = 0; round < 5; ++round) {
        run_frame(e);
        CHECK(triangles_of(e, 0) == source_triangles() && e->planner->release_count == (round ? 2 : 0));
        meshlod_remove_ray_mesh(e->planner, 2);
        meshlod_remove_ray_mesh(e->planner, 2);
        CHECK_OK(meshlod_add_ray_hierarchy(e->planner, 2, the_ring(), NULL, &test_message));
    }
    for (int round = 0; round < 100; ++round) { // more roots than the table could hold at once
        meshlod_remove_ray_mesh(e->planner, 2);
        CHECK_OK(meshlod_add_ray_hierarchy(e->planner, 2, the_ring(), NULL, &test_message));
    }
    meshlod_remove_ray_mesh(e->planner, 2);
    run_frame(e);
    CHECK(e->traced[0].cut == MESHLOD_NONE && e->planner->cut_count == 0);
    release_engine(e);
}

TEST(a_fine_cut_gives_up_its_room_in_the_table_to_a_new_root) {
    engine* e = make_loaded_engine((meshlod_ray_options){0});
    place(e, 0, 0, 0, 1);
    run_frame(e);
    uint64_t both = e->planner->builds[0].upload.size + e->planner->builds[1].upload.size;
    release_engine(e);
    e = make_engine((meshlod_ray_options){.table_size = (uint32_t)both});
    CHECK_OK(meshlod_add_ray_hierarchy(e->planner, 0, the_ring(), NULL, &test_message));
    place(e, 0, 0, 0, 1);
    place(e, 1, 1e6f, 0, 1);
    run_frame(e);
    CHECK_EQUAL(triangles_of(e, 0), source_triangles());
    CHECK_OK(meshlod_add_ray_hierarchy(e->planner, 1, the_ring(), NULL, &test_message));
    settle(e);
    CHECK(triangles_of(e, 0) < source_triangles() && triangles_of(e, 0) > source_triangles() / 4);
    check_hits(e, 1);
    release_engine(e);
}

TEST(cuts_are_closed_and_read_only_resident_pages_while_two_meshes_fight_for_a_pool) {
    const uint32_t encodings[] = {MESHLOD_ENCODING_EXACT, MESHLOD_ENCODING_PACKED}, pages[] = {60, 25};
    for (uint32_t seed = 0; seed < 2; ++seed) {
        rng random = {seed};
        engine* e = make_streaming_engine((meshlod_ray_options){0}, encodings[seed], pages[seed]);
        place(e, 0, 0, 0, 1);
        place(e, 1, 200, 0, 1);
        uint32_t releases = 0, most[2] = {0, 0};
        for (int frame = 0; frame < 60; ++frame) {
            describe_case("seed %u, frame %d", seed, frame);
            look_from(e, frame / 15 % 2 ? 196 : 4, (meshlod_view_options){0});
            update_pool(e, 1 + random_below(&random, 12));
            if (frame % 7 != 6) { // the pool may go on without the planner
                run_frame(e);
                releases += e->planner->release_count;
            }
            for (uint32_t i = 0; i < 2 && frame % 7 != 6; ++i) {
                check_hits(e, i);
                most[i] = triangles_of(e, i) > most[i] ? triangles_of(e, i) : most[i];
            }
        }
        CHECK(releases >= 3 && most[0] > 1000 && most[1] > 1000);
        CHECK_EQUAL(e->traced[0].source_error > 0, seed);
        release_engine(e);
    }
}

TEST(a_cut_whose_pages_left_and_came_back_elsewhere_is_built_again) {
    engine* e = make_streaming_engine((meshlod_ray_options){0}, MESHLOD_ENCODING_EXACT, 40);
    meshlod_raise_priority(meshlod_get_pool_stream(e->pool, 1), 0, 1); // takes the first slots, this time
    update_pool(e, 3);
    place(e, 0, 40, 0, 1);
    settle(e);
    uint32_t before = triangles_of(e, 0);
    CHECK(e->planner->coarse_instances == 0 && before > 2 * root_triangles(the_ring()));
    for (int update = 0; update < 8; ++update) { // the other mesh takes the pool, and then gives it back
        for (uint32_t group = 0; group < e->file.outline.group_count; ++group)
            meshlod_raise_priority(meshlod_get_pool_stream(e->pool, update < 4), group, 1);
        update_pool(e, 64);
    }
    run_frame(e);
    CHECK_EQUAL(triangles_of(e, 0), before);
    CHECK_EQUAL(e->planner->build_count, 1);
    check_hits(e, 0);
    release_engine(e);
}

TEST(the_planner_alone_streams_in_what_it_needs_and_no_more_than_it_can_build) {
    engine* e = make_streaming_engine((meshlod_ray_options){0}, MESHLOD_ENCODING_PACKED, 1000);
    place(e, 0, 0, 0, 1);
    settle(e);
    CHECK(triangles_of(e, 0) == source_triangles() && e->planner->coarse_instances == 0);
    uint32_t all_pages = e->pool->resident_pages;
    release_engine(e);
    e = make_streaming_engine((meshlod_ray_options){.budget = source_triangles() / 4}, MESHLOD_ENCODING_PACKED, 1000);
    place(e, 0, 0, 0, 1);
    settle(e);
    CHECK(e->pool->resident_pages < all_pages / 2 && triangles_of(e, 0) > source_triangles() / 10);
    release_engine(e);
}

TEST(a_page_that_was_never_noted_is_named) {
    engine* e = make_streaming_engine((meshlod_ray_options){0}, MESHLOD_ENCODING_EXACT, 1000);
    e->forgets_to_note = true;
    place(e, 0, 0, 0, 1);
    run_frame(e);
    update_pool(e, 64);
    update_pool(e, 64);
    CHECK_FAILS(meshlod_plan_rays(e->traced, e->planner, e->instances, 1, &e->view, NULL, &test_message),
                MESHLOD_ERROR_ARGUMENT, "meshlod_note_ray_page");
    CHECK(e->traced[0].cut == MESHLOD_NONE && e->planner->build_count == 0);
    CHECK_FAILS(meshlod_note_ray_page(e->planner, 0, 5, e->file.header_pages, SMALL_PAGE, &test_message),
                MESHLOD_ERROR_ARGUMENT, "not page 5");
    CHECK_FAILS(meshlod_note_ray_page(e->planner, 0, 0, e->file.header_pages, 64, &test_message),
                MESHLOD_ERROR_ARGUMENT, "fits in 64 bytes");
    CHECK_FAILS(meshlod_note_ray_page(e->planner, 2, 0, e->file.header_pages, SMALL_PAGE, &test_message),
                MESHLOD_ERROR_ARGUMENT, "mesh 2");
    CHECK_FAILS(meshlod_add_ray_hierarchy(e->planner, 2, &e->file.outline, NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                "outline");
    release_engine(e);
}

TEST(wrong_options_and_arguments_are_named) {
    const struct {
        meshlod_ray_options options;
        const char* cause;
    } cases[] = {{{.reduction = 0.9f}, "reduction"},
                 {{.reduction = NAN}, "reduction"},
                 {{.priority = -1}, "priority"},
                 {{.max_meshes = UINT32_MAX}, "max_meshes"},
                 {{.max_meshes = 5, .max_cuts = 4}, "max_cuts"},
                 {{.reserved = {0, 1}}, "reserved"}};
    meshlod_ray_planner* planner;
    for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); ++i) {
        CHECK_FAILS(meshlod_make_ray_planner(&planner, &cases[i].options, NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                    cases[i].cause);
        CHECK(!planner);
    }
    engine* e = make_loaded_engine((meshlod_ray_options){0});
    CHECK_FAILS(meshlod_add_ray_hierarchy(e->planner, 0, the_ring(), NULL, &test_message), MESHLOD_ERROR_ARGUMENT,
                "already");
    CHECK_FAILS(meshlod_add_ray_hierarchy(e->planner, MESHES, the_ring(), NULL, &test_message), MESHLOD_ERROR_CAPACITY,
                "max_meshes");
    CHECK_FAILS(meshlod_plan_rays(NULL, e->planner, e->instances, 1, &e->view, NULL, &test_message),
                MESHLOD_ERROR_ARGUMENT, "NULL");
    CHECK_FAILS(meshlod_plan_rays(NULL, e->planner, NULL, 0, &(meshlod_view){0}, NULL, &test_message),
                MESHLOD_ERROR_ARGUMENT, "view");
    release_engine(e);
    e = make_engine((meshlod_ray_options){.table_size = 3});
    CHECK_FAILS(meshlod_add_ray_hierarchy(e->planner, 0, the_ring(), NULL, &test_message), MESHLOD_ERROR_CAPACITY,
                "table_size");
    CHECK_OK(meshlod_add_ray_hierarchy(e->planner, 0, &(meshlod_hierarchy){0}, NULL, &test_message));
    place(e, 0, 0, 0, 1);
    run_frame(e);
    CHECK_EQUAL(e->traced[0].cut, MESHLOD_NONE);
    release_engine(e);
}

TEST(each_allocation_may_fail_and_a_plan_makes_none) {
    meshlod_result result = MESHLOD_ERROR_MEMORY;
    for (size_t fail_at = 1; result != MESHLOD_OK; ++fail_at) {
        test_allocator allocator = {.fail_at = fail_at};
        meshlod_host host = {0};
        use_test_allocator(&host, &allocator);
        meshlod_ray_planner* planner;
        result = meshlod_make_ray_planner(&planner, NULL, &host, &test_message);
        if (result == MESHLOD_OK)
            result = meshlod_add_ray_hierarchy(planner, 0, the_ring(), NULL, &test_message);
        CHECK_EQUAL(result, allocator.calls >= fail_at ? MESHLOD_ERROR_MEMORY : MESHLOD_OK);
        if (result == MESHLOD_OK) {
            engine* e = make_engine((meshlod_ray_options){0});
            place(e, 0, 0, 0, 1);
            CHECK_OK(meshlod_plan_rays(e->traced, planner, e->instances, 1, &e->view, NULL, &test_message));
            CHECK(planner->build_count == 2 && allocator.calls < fail_at);
            release_engine(e);
        }
        meshlod_release_ray_planner(planner);
        CHECK_EQUAL(allocator.live_bytes, 0);
    }
}
