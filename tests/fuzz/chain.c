// Loads a spoilt chain whose checksums are valid, and follows every range and index of what is accepted.
#include "../support/fuzz/samples.h"
#include "../support/fuzz/target.h"
#include "../support/hosts.h"

const uint32_t seeded_run_count = 5000;

static const meshlod_bytes* get_chain_file(void) {
    static meshlod_bytes bytes;
    if (!bytes.data) {
        test_mesh sphere = make_sphere(110);
        add_materials(&sphere, 2, 1);
        meshlod_mesh mesh = describe_mesh(&sphere);
        meshlod_chain chain;
        REQUIRE(meshlod_build_chain(&chain, &mesh, &(meshlod_chain_options){.min_triangles = 20}, NULL, NULL) ==
                MESHLOD_OK);
        REQUIRE(meshlod_save_chain(&bytes, &chain, NULL, NULL, NULL) == MESHLOD_OK);
        meshlod_release_chain(&chain);
        free_mesh(&sphere);
    }
    return &bytes;
}

static void follow_indices(const meshlod_chain* chain, uint32_t first, uint32_t count) {
    const meshlod_vertices* vertices = &chain->vertices;
    REQUIRE((uint64_t)first + count <= chain->triangle_count);
    for (size_t i = (size_t)first * 3; i < ((size_t)first + count) * 3; ++i) {
        uint32_t v = chain->indices[i];
        REQUIRE(v < vertices->count);
        REQUIRE(v < vertices->source_count || vertices->sources[v - vertices->source_count] < vertices->source_count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const meshlod_bytes* sample = get_chain_file();
    uint8_t* bytes = memcpy(allocate_zeroed(sample->size, 1), sample->data, sample->size);
    apply_edits(bytes, sample->size, data, size);
    reseal_file(bytes, sample->size);
    meshlod_chain chain;
    meshlod_result result = meshlod_load_chain(&chain, bytes, sample->size, NULL, NULL);
    REQUIRE(result == MESHLOD_OK ||
            ((result == MESHLOD_ERROR_FILE || result == MESHLOD_ERROR_VERSION) && !chain.storage));
    for (const meshlod_chain_level* level = chain.levels; level && level < chain.levels + chain.level_count; ++level) {
        follow_indices(&chain, level->first_triangle, level->triangle_count);
        REQUIRE((uint64_t)level->first_material + level->material_count <= chain.material_count);
    }
    for (uint32_t m = 0; m < chain.material_count; ++m)
        follow_indices(&chain, chain.materials[m].first, chain.materials[m].count);
    meshlod_release_chain(&chain);
    free(bytes);
    return 0;
}
