// Reads a scene's finished visible list. Beside what meshlod_engine.hlsli lists, the engine defines:
//
//     meshlod_scene meshlod_load_scene();
//     uint          meshlod_load_work(uint address);   // a word of the work buffer
#ifndef MESHLOD_VISIBLE_HLSLI
#define MESHLOD_VISIBLE_HLSLI

#include "meshlod_fetch.hlsli"

// The meshlet at a place in the view's visible list.
meshlod_drawn meshlod_load_visible(uint list_index) {
    uint address = meshlod_visible_address(meshlod_load_scene(), list_index);
    return meshlod_fetch_(meshlod_load_work(address), meshlod_load_work(address + 1u), list_index);
}

#endif
