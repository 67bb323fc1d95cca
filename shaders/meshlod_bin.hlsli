// Private: which meshlet of the visible list a thread group of an indirect draw or dispatch takes.
#ifndef MESHLOD_BIN_HLSLI
#define MESHLOD_BIN_HLSLI

#include "meshlod_visible.hlsli"

struct meshlod_bin_range_ {
    uint groups_x, first, count;
};

// The pass's bin. This also sets meshlod_view_index.
meshlod_bin_range_ meshlod_begin_bin_(bool software) {
    meshlod_pass current = meshlod_load_pass();
    meshlod_view_index = current.view;
    meshlod_scene scene = meshlod_load_scene();
    uint address = meshlod_bin_address_(scene, current.phase, (software ? scene.bin_count : 0u) + current.bin);
    meshlod_bin_range_ bin = {meshlod_load_work(address), meshlod_load_work(address + MESHLOD_BIN_FIRST_),
                              meshlod_load_work(address + MESHLOD_BIN_COUNT_)};
    return bin;
}

// The last few groups of a large bin lie past its end. They get a meshlet with no vertex and no triangle.
meshlod_drawn meshlod_begin_group_(uint3 group, bool software) {
    meshlod_bin_range_ bin = meshlod_begin_bin_(software);
    uint item = group.y * bin.groups_x + group.x;
    meshlod_drawn drawn = meshlod_load_visible(bin.first + min(item, bin.count - 1u));
    if (item >= bin.count)
        drawn.meshlet.vertex_count = drawn.meshlet.triangle_count = 0u;
    return drawn;
}

#endif
