// Private: finds a meshlet in a hierarchy's arrays or in a page. Its handle is its index, or its address in the pool.
#ifndef MESHLOD_FETCH_HLSLI
#define MESHLOD_FETCH_HLSLI

#include "meshlod_engine.hlsli"

#ifdef MESHLOD_STREAMING
#include "meshlod_page.h"

meshlod_page_meshlet meshlod_fetch_page_meshlet_(uint address) {
    meshlod_page_meshlet record;
    record.meshlet.bounds.x = asfloat(meshlod_load_pool(address));
    record.meshlet.bounds.y = asfloat(meshlod_load_pool(address + 1u));
    record.meshlet.bounds.z = asfloat(meshlod_load_pool(address + 2u));
    record.meshlet.bounds.radius = asfloat(meshlod_load_pool(address + 3u));
    record.meshlet.first_vertex = meshlod_load_pool(address + 4u);
    record.meshlet.vertex_count = meshlod_load_pool(address + 5u);
    record.meshlet.first_triangle = meshlod_load_pool(address + 6u);
    record.meshlet.triangle_count = meshlod_load_pool(address + 7u);
    record.meshlet.group = meshlod_load_pool(address + 8u);
    record.meshlet.source_group = meshlod_load_pool(address + 9u);
    record.meshlet.cone = meshlod_load_pool(address + 10u);
    record.meshlet.material_level = meshlod_load_pool(address + 11u);
    record.index = meshlod_load_pool(address + 12u);
    record.vertex_words = meshlod_load_pool(address + 13u);
    record.reserved0 = record.reserved1 = 0u;
    return record;
}
#endif

meshlod_drawn meshlod_fetch_(uint instance, uint handle, uint list_index) {
    meshlod_drawn drawn;
    drawn.instance = meshlod_load_instance(instance);
    drawn.instance_index = instance;
    drawn.list_index = list_index;
#ifdef MESHLOD_STREAMING
    meshlod_page_meshlet record = meshlod_fetch_page_meshlet_(handle);
    drawn.meshlet = record.meshlet;
    drawn.meshlet_index = record.index;
    drawn.first_vertex_ = meshlod_page_vertex_address(handle, record, 0u);
    drawn.vertex_stride_ = record.vertex_words;
    drawn.first_triangle_ = meshlod_page_triangle_address(handle, record, 0u);
#else
    drawn.meshlet = meshlod_load_meshlet(drawn.instance.mesh, handle);
    drawn.meshlet_index = handle;
    drawn.first_vertex_ = drawn.meshlet.first_vertex;
    drawn.vertex_stride_ = 1u;
    drawn.first_triangle_ = drawn.meshlet.first_triangle;
#endif
    return drawn;
}

#endif
