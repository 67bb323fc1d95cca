// Terrain tiles that are passed as one mesh share their coarse levels, so only the outer rim need be locked.
#include "support/built.h"
#include "support/hosts.h"
#include "support/surface.h"
#include "support/test.h"

enum {
    GRID = 16,
    SIDE = 8, // quads along a tile
    TILE_TRIANGLES = 2 * SIDE * SIDE
};

// Tile after tile, each with its own copy of the vertices on its rim.
static test_mesh make_tiles(uint32_t first_x, uint32_t first_z, uint32_t count) {
    test_mesh all = allocate_mesh(count * count * (SIDE + 1) * (SIDE + 1), count * count * TILE_TRIANGLES);
    for (uint32_t i = 0; i < count * count; ++i) {
        test_mesh tile = make_terrain_tile(TILE_TRIANGLES, 1, first_x + i % count, first_z + i / count);
        CHECK_EQUAL(tile.triangle_count, TILE_TRIANGLES);
        memcpy(all.positions + (size_t)i * tile.vertex_count, tile.positions,
               tile.vertex_count * sizeof(meshlod_float3));
        for (uint32_t c = 0; c < TILE_TRIANGLES * 3; ++c)
            all.indices[i * TILE_TRIANGLES * 3 + c] = i * tile.vertex_count + tile.indices[c];
        free_mesh(&tile);
    }
    return all;
}

static meshlod_hierarchy build_with_locked_rim(uint32_t x, uint32_t z, uint32_t count, uint32_t preset) {
    test_mesh tiles = make_tiles(x, z, count);
    uint8_t* locks = allocate_zeroed(tiles.vertex_count, 1);
    for (uint32_t v = 0; v < tiles.vertex_count; ++v) {
        meshlod_float3 p = tiles.positions[v];
        locks[v] = p.x == (float)x || p.x == (float)(x + count) || p.z == (float)z || p.z == (float)(z + count);
    }
    meshlod_mesh mesh = describe_mesh(&tiles);
    mesh.locks = locks;
    meshlod_hierarchy hierarchy = build_valid(&mesh, &(meshlod_build_options){.preset = preset, .root_triangles = 1});
    free(locks);
    free_mesh(&tiles);
    return hierarchy;
}

TEST(a_16_by_16_grid_built_together_stays_shut_and_has_a_tenth_of_the_floor) {
    FOR_EACH_PRESET (options) {
        meshlod_hierarchy together = build_with_locked_rim(0, 0, GRID, options.preset);
        FOR_EACH_CUT (cut, &together)
            CHECK_EQUAL(count_open_edges(together.vertices.positions, cut.indices, cut.triangle_count),
                        4 * GRID * SIDE);

        // A polygon has two triangles fewer than corners, so this is the least that tiles built one by one can draw.
        meshlod_hierarchy alone = build_with_locked_rim(3, 5, 1, options.preset);
        CHECK_AT_LEAST(root_triangles(&alone), 4 * SIDE - 2);
        CHECK_AT_MOST(root_triangles(&together), GRID * GRID * (4 * SIDE - 2) / 10.0);
        meshlod_release_hierarchy(&alone);
        meshlod_release_hierarchy(&together);
    }
}

TEST(with_no_neighbours_the_grid_reduces_to_one_meshlet_and_each_vertex_names_its_tile) {
    test_mesh tiles = make_tiles(0, 0, GRID);
    meshlod_hierarchy h = build_test_mesh(&tiles, &(meshlod_build_options){.preset = MESHLOD_PRESET_FAST});
    CHECK_EQUAL(h.levels[h.level_count - 1].meshlet_count, 1);
    for (uint32_t i = 0; i < h.meshlet_vertex_count; ++i) {
        uint32_t tile = source_of(&h, h.meshlet_vertices[i]) / ((SIDE + 1) * (SIDE + 1)), row = tile / GRID;
        CHECK_NEAR(position_of(&h, h.meshlet_vertices[i]).x, tile % GRID + 0.5, 0.5);
        CHECK_NEAR(position_of(&h, h.meshlet_vertices[i]).z, row + 0.5, 0.5);
    }
    meshlod_release_hierarchy(&h);
    free_mesh(&tiles);
}
