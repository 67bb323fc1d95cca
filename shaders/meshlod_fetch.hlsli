// Finds a meshlet in a hierarchy's arrays or in a page. Its handle is its index, or its address in the pool.
//
// To read vertices with meshlod_accessors.h, the engine defines MESHLOD_ACCESSORS, and includes this file after its
// load functions and before meshlod_make_vertex. Pages need no more than meshlod_load_pool. For arrays it defines:
//
//     uint   meshlod_load_triangle(uint mesh, uint index);                  // a word of meshlet_triangles
//     uint   meshlod_load_vertex_index(uint mesh, uint index);              // a word of meshlet_vertices
//     float3 meshlod_load_position(uint mesh, uint vertex);
//     float  meshlod_load_attribute(uint mesh, uint vertex, uint offset);   // one of the vertex's attribute floats
//     uint   meshlod_load_key(uint mesh, uint vertex, uint word);           // only if it defines MESHLOD_KEYS
#ifndef MESHLOD_FETCH_HLSLI
#define MESHLOD_FETCH_HLSLI

#include "meshlod_engine.hlsli"

#ifdef MESHLOD_STREAMING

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
    record.reserved0 = meshlod_load_pool(address + 14u);
    record.reserved1 = meshlod_load_pool(address + 15u);
    return record;
}

meshlod_geometry meshlod_get_geometry(uint mesh, uint handle) {
    meshlod_page_meshlet record = meshlod_fetch_page_meshlet_(handle);
    meshlod_geometry geometry;
    geometry.vertex_count = record.meshlet.vertex_count;
    geometry.triangle_count = record.meshlet.triangle_count;
    geometry.vertices_ = handle + record.meshlet.first_vertex;
    geometry.triangles_ = handle + record.meshlet.first_triangle;
    geometry.code_ = record.vertex_words;
    geometry.position_widths_ = record.reserved0;
    geometry.position_place_ = record.reserved1;
    geometry.center_ = float3(record.meshlet.bounds.x, record.meshlet.bounds.y, record.meshlet.bounds.z);
    geometry.mesh_ = mesh;
    return geometry;
}

#else

meshlod_geometry meshlod_get_geometry(uint mesh, uint handle) {
    meshlod_meshlet meshlet = meshlod_load_meshlet(mesh, handle);
    meshlod_geometry geometry = (meshlod_geometry)0;
    geometry.vertex_count = meshlet.vertex_count;
    geometry.triangle_count = meshlet.triangle_count;
    geometry.vertices_ = meshlet.first_vertex;
    geometry.triangles_ = meshlet.first_triangle;
    geometry.code_ = 1u;
    geometry.mesh_ = mesh;
    return geometry;
}

#endif

// A sphere of the mesh at rest, as it is culled.
meshlod_sphere meshlod_cull_bounds_(meshlod_sphere bounds, meshlod_instance instance) {
#ifdef MESHLOD_DEFORMED_BOUNDS
    return meshlod_deform_bounds(instance, bounds);
#else
    return bounds;
#endif
}

meshlod_drawn meshlod_fetch_(uint instance, uint handle, uint list_index) {
    meshlod_drawn drawn;
    drawn.instance = meshlod_load_instance(instance);
    drawn.instance_index = instance;
    drawn.list_index = list_index;
    drawn.geometry = meshlod_get_geometry(drawn.instance.mesh, handle);
#ifdef MESHLOD_STREAMING
    meshlod_page_meshlet record = meshlod_fetch_page_meshlet_(handle);
    drawn.meshlet = record.meshlet;
    drawn.meshlet_index = record.index;
#else
    drawn.meshlet = meshlod_load_meshlet(drawn.instance.mesh, handle);
    drawn.meshlet_index = handle;
#endif
    drawn.meshlet.bounds = meshlod_cull_bounds_(drawn.meshlet.bounds, drawn.instance);
    return drawn;
}

#ifdef MESHLOD_ACCESSORS

// The HLSL half of what meshlod_accessors.h needs to bridge the two languages.
#define meshlod_as_float_ asfloat
#define meshlod_count_bits_ countbits

#ifdef MESHLOD_STREAMING

uint meshlod_load_word_(meshlod_geometry geometry, uint address) {
    return meshlod_load_pool(address);
}

float meshlod_load_float_(meshlod_geometry geometry, uint index, uint word) {
    return asfloat(meshlod_load_pool(geometry.vertices_ + index * geometry.code_ + word));
}

float3 meshlod_load_position_(meshlod_geometry geometry, uint index) {
    return float3(meshlod_load_float_(geometry, index, 0u), meshlod_load_float_(geometry, index, 1u),
                  meshlod_load_float_(geometry, index, 2u));
}

uint meshlod_load_key_(meshlod_geometry geometry, uint index, uint first, uint word) {
    return meshlod_load_pool(geometry.vertices_ + index * geometry.code_ + first + word);
}

#else

uint meshlod_load_word_(meshlod_geometry geometry, uint address) {
    return meshlod_load_triangle(geometry.mesh_, address);
}

float meshlod_load_float_(meshlod_geometry geometry, uint index, uint word) {
    uint vertex = meshlod_load_vertex_index(geometry.mesh_, geometry.vertices_ + index);
    return meshlod_load_attribute(geometry.mesh_, vertex, word - 3u);
}

float3 meshlod_load_position_(meshlod_geometry geometry, uint index) {
    return meshlod_load_position(geometry.mesh_, meshlod_load_vertex_index(geometry.mesh_, geometry.vertices_ + index));
}

uint meshlod_load_key_(meshlod_geometry geometry, uint index, uint first, uint word) {
#ifdef MESHLOD_KEYS
    return meshlod_load_key(geometry.mesh_, meshlod_load_vertex_index(geometry.mesh_, geometry.vertices_ + index), word);
#else
    return 0u;
#endif
}

#endif

#include "meshlod_accessors.h"

#endif

#endif
