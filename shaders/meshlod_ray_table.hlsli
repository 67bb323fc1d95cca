// Reads a ray planner's table, as meshlod_rays.h lays it out. The engine defines:
//
//     uint meshlod_load_ray_table(uint address);   // a word of the table buffer
#ifndef MESHLOD_RAY_TABLE_HLSLI
#define MESHLOD_RAY_TABLE_HLSLI

#include "meshlod_rays.h"

meshlod_ray_header meshlod_load_ray_header_(uint table) {
    meshlod_ray_header header = {meshlod_load_ray_table(table), meshlod_load_ray_table(table + 1u),
                                 meshlod_load_ray_table(table + 2u), meshlod_load_ray_table(table + 3u)};
    return header;
}

// From GeometryIndex() and PrimitiveIndex(). An any-hit shader that asks only for `material` pays for one load.
meshlod_hit meshlod_find_hit(meshlod_traced traced, uint geometry_index, uint primitive_index) {
    meshlod_ray_header header = meshlod_load_ray_header_(traced.table);
    uint range = traced.table + MESHLOD_RAY_HEADER_WORDS_ + geometry_index * MESHLOD_RAY_RANGE_WORDS_;
    uint in_cut = meshlod_load_ray_table(range + 1u) + primitive_index;
    uint entry = header.entries + MESHLOD_RAY_ENTRY_WORDS_ *
                                      meshlod_load_ray_table(header.blocks + in_cut / MESHLOD_RAY_BLOCK_TRIANGLES_);
    while (meshlod_load_ray_table(entry + MESHLOD_RAY_ENTRY_WORDS_ + 1u) <= in_cut)
        entry += MESHLOD_RAY_ENTRY_WORDS_;
    meshlod_hit hit = {meshlod_load_ray_table(entry), in_cut - meshlod_load_ray_table(entry + 1u),
                       meshlod_load_ray_table(range), 0u};
    return hit;
}

#endif
