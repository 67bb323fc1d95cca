// Bad input, failing allocations and cancelling: the right code and message, and nothing left behind.
#include "support/built.h"
#include "support/hosts.h"
#include "support/test.h"

// A good call, for a test to spoil in one way.
typedef struct build_call {
    test_mesh sphere;
    meshlod_mesh mesh;
    meshlod_build_options options;
    meshlod_host host;
} build_call;

static build_call call;

static void reset_call(void) {
    free_mesh(&call.sphere);
    call = (build_call){.sphere = make_sphere(1200)};
    add_materials(&call.sphere, 2, 1);
    call.mesh = describe_mesh(&call.sphere);
}

static bool is_empty(const meshlod_hierarchy* hierarchy) {
    static const meshlod_hierarchy empty;
    return memcmp(hierarchy, &empty, sizeof(empty)) == 0;
}

// "At once" is with under 1 MB of memory, and before a tenth of the progress.
static void check_refused(meshlod_result result, const char* text) {
    test_allocator allocator = {.limit = 1 << 20};
    test_progress progress = {0};
    if (!call.host.allocate)
        use_test_allocator(&call.host, &allocator);
    use_test_progress(&call.host, &progress);
    meshlod_hierarchy hierarchy;
    memset(&hierarchy, 0xab, sizeof(hierarchy));
    CHECK_FAILS(meshlod_build(&hierarchy, &call.mesh, &call.options, &call.host, &test_message), result, text);
    CHECK(is_empty(&hierarchy));
    CHECK_EQUAL(allocator.live_bytes, 0);
    CHECK_AT_MOST(progress.last, 0.1);
    CHECK_EQUAL(meshlod_build(&hierarchy, &call.mesh, &call.options, &call.host, NULL), result);
}

#define CHECK_REFUSED(change, result, text) \
    (describe_case("%s", #change), reset_call(), (change), check_refused(MESHLOD_ERROR_##result, text))

TEST(nan_and_infinity_are_named_with_their_vertex) {
    CHECK_REFUSED(call.sphere.positions[70].y = NAN, MESH, "position of vertex 70 is NaN");
    CHECK_REFUSED(call.sphere.positions[0].z = -INFINITY, MESH, "position of vertex 0 is infinite");
    CHECK_REFUSED(call.sphere.normals[9].x = NAN, MESH, "of vertex 9 is NaN");
    CHECK_REFUSED(call.sphere.uvs[2 * 300 + 1] = INFINITY, MESH, "of vertex 300 is infinite");
}

TEST(an_index_out_of_range_is_named_with_its_triangle) {
    CHECK_REFUSED(call.sphere.indices[3 * 9 + 2] = 726, MESH, "index 726 at triangle 9 is past the 726 vertices");
    CHECK_REFUSED(call.sphere.indices[0] = UINT32_MAX, MESH, "index 4294967295 at triangle 0");
    CHECK_REFUSED(call.mesh.indices = NULL, ARGUMENT, "726 vertices cannot make 1200 triangles");
}

TEST(a_bad_layout_is_named) {
    CHECK_REFUSED(call.mesh.position_stride = 8, ARGUMENT, "position stride of 8 bytes");
    CHECK_REFUSED(call.mesh.position_stride = (size_t)-12, ARGUMENT, "position stride");
    CHECK_REFUSED(call.sphere.attributes[1].stride = 4, ARGUMENT, "stride of 4 bytes");
    CHECK_REFUSED(call.mesh.index_size = 1, ARGUMENT, "index size of 1");
    CHECK_REFUSED(call.mesh.positions = NULL, ARGUMENT, "positions are NULL");
    CHECK_REFUSED(call.mesh.attributes = NULL, ARGUMENT, "attributes are NULL");
    CHECK_REFUSED(call.mesh.keys = call.sphere.uvs, ARGUMENT, "key size of 0");
    CHECK_REFUSED(call.sphere.attributes[1].data = NULL, ARGUMENT, "attribute 1 is NULL");
    CHECK_REFUSED(call.sphere.attributes[0].kind = 77, ARGUMENT, "kind 77");
    CHECK_REFUSED(call.sphere.attributes[0].components = 2, ARGUMENT, "2 components");
    CHECK_REFUSED(call.sphere.attributes[0].weight = NAN, ARGUMENT, "weight");
}

// The arrays are far shorter than these counts, so a sanitizer also shows that none is read.
TEST(sizes_past_the_limits_are_refused_before_any_work) {
    CHECK_REFUSED(call.mesh.triangle_count = MESHLOD_MAX_TRIANGLES + 1, LIMIT, "500000001 triangles");
    CHECK_REFUSED(call.mesh.triangle_count = SIZE_MAX, LIMIT, "triangles");
    CHECK_REFUSED(call.mesh.vertex_count = MESHLOD_MAX_VERTICES + 1, LIMIT, "1500000001 vertices");
    CHECK_REFUSED(call.mesh.attribute_count = MESHLOD_MAX_ATTRIBUTES + 1, LIMIT, "17 attributes");
    CHECK_REFUSED(call.sphere.materials[5] = MESHLOD_MAX_MATERIALS, LIMIT, "material 65536 at triangle 5");
    CHECK_REFUSED(call.sphere.positions[3].x = -2 * MESHLOD_MAX_COORDINATE, LIMIT, "vertex 3");
}

TEST(a_bad_option_is_named) {
    CHECK_REFUSED(call.options.preset = 2, ARGUMENT, "preset");
    CHECK_REFUSED(call.options.max_levels = MESHLOD_MAX_LEVELS + 1, ARGUMENT, "max_levels");
    CHECK_REFUSED(call.options.reduction = 0.99f, ARGUMENT, "reduction");
    CHECK_REFUSED(call.options.reduction = NAN, ARGUMENT, "reduction");
    CHECK_REFUSED(call.options.bounds_padding = -1, ARGUMENT, "bounds_padding");
    CHECK_REFUSED(call.options.bounds_padding = INFINITY, ARGUMENT, "bounds_padding");
    CHECK_REFUSED(call.options.meshlets.max_vertices = 2, ARGUMENT, "max_vertices");
    CHECK_REFUSED(call.options.meshlets.max_vertices = 257, ARGUMENT, "max_vertices");
    CHECK_REFUSED(call.options.meshlets.max_triangles = 257, ARGUMENT, "max_triangles");
    CHECK_REFUSED(call.options.meshlets.cone_weight = 2, ARGUMENT, "cone_weight");
    CHECK_REFUSED(call.options.grouping.partitioner = 4, ARGUMENT, "partitioner");
    CHECK_REFUSED(call.options.grouping.group_triangles = 65537, ARGUMENT, "group_triangles");
    CHECK_REFUSED(call.options.simplify.metric = 3, ARGUMENT, "metric");
    CHECK_REFUSED(call.options.simplify.placement = 3, ARGUMENT, "placement");
    CHECK_REFUSED((call.options.simplify.preserve_area = 1, call.options.simplify.placement = MESHLOD_PLACEMENT_KEPT),
                  ARGUMENT, "preserve_area");
    CHECK_REFUSED((call.options.normals.recalculate = 1, call.options.normals.merge_angle = 181), ARGUMENT,
                  "merge_angle");
}

static void* allocate_nothing(void* user, size_t size) {
    (void)user;
    (void)size;
    return NULL;
}

TEST(a_struct_that_was_not_zeroed_is_named) {
    CHECK_REFUSED(call.mesh.reserved[0] = 1, ARGUMENT, "meshlod_mesh");
    CHECK_REFUSED(call.sphere.attributes[1].reserved[0] = 1, ARGUMENT, "meshlod_attribute");
    CHECK_REFUSED(call.options.reserved[0] = 1, ARGUMENT, "meshlod_build_options");
    CHECK_REFUSED(call.options.meshlets.reserved[0] = 1, ARGUMENT, "meshlod_meshlet_options");
    CHECK_REFUSED(call.options.grouping.reserved[0] = 1, ARGUMENT, "meshlod_grouping_options");
    CHECK_REFUSED(call.options.simplify.reserved[0] = 1, ARGUMENT, "meshlod_simplify_options");
    CHECK_REFUSED(call.host.reserved[0] = 1, ARGUMENT, "meshlod_host");
    CHECK_REFUSED(call.host.allocate = allocate_nothing, ARGUMENT, "only one of allocate and release");
}

TEST(null_arguments_are_refused) {
    meshlod_hierarchy hierarchy;
    reset_call();
    CHECK_FAILS(meshlod_build(&hierarchy, NULL, NULL, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "NULL");
    CHECK_FAILS(meshlod_build(NULL, &call.mesh, NULL, NULL, &test_message), MESHLOD_ERROR_ARGUMENT, "NULL");
}

// Builds with the test allocator. Returns the hierarchy's hash, or 0 after a failure, which must be `allowed`.
static uint64_t try_build(test_allocator* allocator, meshlod_result allowed) {
    use_test_allocator(&call.host, allocator);
    meshlod_hierarchy hierarchy;
    meshlod_result result = meshlod_build(&hierarchy, &call.mesh, &call.options, &call.host, &test_message);
    uint64_t hash = result == MESHLOD_OK ? hash_hierarchy(&hierarchy) : 0;
    if (result == MESHLOD_OK)
        meshlod_release_hierarchy(&hierarchy);
    else
        CHECK_FAILS(result, allowed, meshlod_result_name(allowed));
    CHECK(is_empty(&hierarchy));
    CHECK_EQUAL(allocator->live_bytes, 0);
    return hash;
}

static void prepare_small_groups(uint32_t preset, uint32_t threads) {
    reset_call();
    call.options =
        (meshlod_build_options){.preset = preset, .meshlets.max_triangles = 32, .grouping.group_triangles = 256};
    call.options.normals.recalculate = preset == MESHLOD_PRESET_DEFAULT;
    call.host.thread_count = threads;
}

TEST(each_allocation_can_fail) {
    FOR_EACH_PRESET (options) {
        prepare_small_groups(options.preset, 1);
        uint64_t expected = try_build(&(test_allocator){0}, MESHLOD_OK);
        test_allocator allocator = {.fail_each = true};
        uint64_t hash = try_build(&allocator, MESHLOD_ERROR_MEMORY);
        CHECK(hash == (allocator.fail_at ? 0 : expected));
        end_forked_child();
        CHECK_EQUAL(allocator.first_bad, 0);
        CHECK_AT_LEAST(allocator.calls, 5);
    }
}

// Threads take turns differently in each run, so no count names one allocation. The first ones make the pool.
TEST(an_allocation_can_fail_on_any_thread_and_a_retry_works) {
    prepare_small_groups(MESHLOD_PRESET_DEFAULT, 3);
    test_allocator whole = {0};
    uint64_t expected = try_build(&whole, MESHLOD_OK);
    for (size_t turn = 1;; turn += turn < 64 ? 1 : 1 + whole.calls / 128) {
        describe_case("allocation %zu", turn);
        test_allocator allocator = {.fail_at = turn};
        uint64_t hash = try_build(&allocator, MESHLOD_ERROR_MEMORY);
        CHECK(hash == (allocator.calls < turn ? expected : 0));
        if (allocator.calls < turn) // nothing failed, so this was the retry
            return;
    }
}

TEST(each_progress_call_can_cancel_and_a_retry_works) {
    FOR_EACH_PRESET (options) {
        reset_call();
        call.options = options;
        call.options.grouping.group_triangles = 512;
        test_progress whole = {0};
        use_test_progress(&call.host, &whole);
        uint64_t expected = try_build(&(test_allocator){0}, MESHLOD_OK);
        CHECK(!whole.went_back && whole.last == 1);
        CHECK_AT_LEAST(whole.calls, 4);
        for (size_t turn = 1, calls = 1; turn <= calls + 1; ++turn) { // a slow build makes more calls
            describe_case("preset %u, call %zu", options.preset, turn);
            test_progress progress = {.cancel_at = turn};
            use_test_progress(&call.host, &progress);
            uint64_t hash = try_build(&(test_allocator){0}, MESHLOD_ERROR_CANCELLED);
            calls = progress.calls;
            CHECK(hash == (turn > calls ? expected : 0));
            CHECK_AT_MOST(calls, turn);
        }
    }
}
