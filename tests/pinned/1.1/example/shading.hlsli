// The example engine's vertex outputs, and its pixel shaders (ps_6_0), which shade or colour by an id.
#include "lighting.hlsli"

struct meshlod_vertex_output {
    float4 position : SV_Position;
    float3 offset : OFFSET; // from the instance's origin, on world axes
    float3 normal : NORMAL;
    nointerpolation uint id : ID; // whatever frame.color colours by; with materials, the place in the visible list
    nointerpolation float4 origin_and_fade : INSTANCE;
};

// A normal of zero is shaded flat.
meshlod_vertex_output transform_vertex(float3 position, float3 normal, meshlod_instance instance, uint id) {
    meshlod_view view = meshlod_load_view();
    float3 world = meshlod_world_position(instance.world, position);
    meshlod_vertex_output output;
    output.position = meshlod_unsigned_clip(view, meshlod_clip_position(view.clip, world));
    output.origin_and_fade = float4(instance.world[0].w, instance.world[1].w, instance.world[2].w, 1.0f);
    output.offset = world - output.origin_and_fade.xyz;
    output.normal = meshlod_world_normal(instance, normal);
    output.id = id;
    return output;
}

meshlod_vertex_output transform_meshlet_vertex(meshlod_drawn drawn, uint index) {
    float3 normal = meshlod_get_attribute(drawn.geometry, index, load_mesh(drawn.instance.mesh).normal).xyz;
    uint id = frame.has_materials != 0u ? drawn.list_index : choose_id(drawn);
    meshlod_vertex_output output =
        transform_vertex(meshlod_get_position(drawn.geometry, index), normal, drawn.instance, id);
    output.origin_and_fade.w = get_fade(drawn.instance);
    return output;
}

// Of unit length, and on the side that shows.
float3 find_face_normal(meshlod_vertex_output input) {
    // Normalising each step first keeps a tiny or a huge mesh inside a float's range.
    float3 face = normalize(cross(normalize(ddy(input.offset)), normalize(ddx(input.offset))));
    return (meshlod_load_view().draw_flags & MESHLOD_DRAW_CLOCKWISE) != 0u ? -face : face;
}

// The pipeline calls the faces that it keeps the front ones, also where the view culls the triangles' fronts.
float4 shade(meshlod_vertex_output input, uint triangle_index, bool kept_side, float sunlight) {
    bool front = kept_side != ((meshlod_load_view().cull.flags & MESHLOD_VIEW_CULL_FRONT) != 0u);
    float3 face = find_face_normal(input);
    float3 normal = any(input.normal != 0.0f) ? (front ? input.normal : -input.normal) : face;
    return light(surface_color(input.id, triangle_index), normal, sunlight);
}

float4 pixel_main(meshlod_vertex_output input, uint triangle_index : SV_PrimitiveID, bool front : SV_IsFrontFace)
    : SV_Target {
    return shade(input, triangle_index, front, 1.0f);
}

// The same with the sun's shadow, and with small instances dithered away. The discard costs early depth writes.
float4 effects_pixel_main(meshlod_vertex_output input, uint triangle_index : SV_PrimitiveID,
                          bool front : SV_IsFrontFace) : SV_Target {
    float sunlight = find_sunlight(input.origin_and_fade.xyz + input.offset, find_face_normal(input));
    float4 color = shade(input, triangle_index, front, sunlight);
    if (meshlod_is_pixel_faded(input.origin_and_fade.w, uint(input.position.x), uint(input.position.y)))
        discard;
    return color;
}
