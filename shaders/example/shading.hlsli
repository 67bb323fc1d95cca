// The example engine's vertex outputs, and its pixel shader (ps_6_0), which shades or colours by an id.
#include "bindings.hlsli"

struct meshlod_vertex_output {
    float4 position : SV_Position;
    float3 offset : OFFSET; // from the instance's origin, on world axes
    float3 normal : NORMAL;
    nointerpolation uint id : ID; // whatever frame.color colours by
};

uint choose_id(meshlod_drawn drawn) {
    if (frame.color == EXAMPLE_COLOR_SHADED)
        return meshlod_meshlet_material(drawn.meshlet);
    if (frame.color == EXAMPLE_COLOR_GROUP)
        return drawn.meshlet.group;
    if (frame.color == EXAMPLE_COLOR_LEVEL)
        return meshlod_meshlet_level(drawn.meshlet);
    if (frame.color == EXAMPLE_COLOR_INSTANCE)
        return drawn.instance_index;
    return drawn.meshlet_index + drawn.instance_index * 7919u;
}

// A normal of zero is shaded flat.
meshlod_vertex_output transform_vertex(float3 position, float3 normal, meshlod_instance instance, uint id) {
    float3 world = meshlod_world_position(instance.world, position);
    meshlod_vertex_output output;
    output.position = meshlod_clip_position(frame.view.clip, world);
    output.offset = world - float3(instance.world[0].w, instance.world[1].w, instance.world[2].w);
    output.normal = meshlod_world_normal(instance, normal);
    output.id = id;
    return output;
}

meshlod_vertex_output transform_meshlet_vertex(meshlod_drawn drawn, uint index) {
    float3 normal = meshlod_get_attribute(drawn.geometry, index, meshes[drawn.instance.mesh].normal).xyz;
    return transform_vertex(meshlod_get_position(drawn.geometry, index), normal, drawn.instance, choose_id(drawn));
}

float3 hue(float turn) {
    return 0.5f + 0.42f * cos(6.2831853f * (turn - float3(0.0f, 1.0f, 2.0f) / 3.0f));
}

// Steps of the golden ratio keep the hues of nearby ids apart.
float3 id_color(uint id) {
    return hue(float(id * 2654435769u >> 8) / 16777216.0f);
}

float3 surface_color(uint id, uint triangle_index) {
    if (frame.color == EXAMPLE_COLOR_SHADED)
        return lerp(float3(0.78f, 0.74f, 0.66f), id_color(id), id == 0u ? 0.0f : 0.45f);
    if (frame.color == EXAMPLE_COLOR_LEVEL)
        return hue(float(id) / 11.0f);
    return id_color(frame.color == EXAMPLE_COLOR_TRIANGLE ? id * 257u + triangle_index : id);
}

float4 shade(meshlod_vertex_output input, uint triangle_index, bool front) {
    // Normalising each step first keeps a tiny or a huge mesh inside a float's range.
    float3 face = cross(normalize(ddy(input.offset)), normalize(ddx(input.offset)));
    float3 normal = normalize(any(input.normal != 0.0f) ? (front ? input.normal : -input.normal) : face);
    float sun = saturate(dot(normal, normalize(float3(0.45f, 0.75f, 0.5f))));
    float sky = saturate(0.5f + 0.5f * normal.y);
    return float4(sqrt(surface_color(input.id, triangle_index) * (0.04f + 0.22f * sky + 0.74f * sun)), 1.0f);
}

float4 pixel_main(meshlod_vertex_output input, uint triangle_index : SV_PrimitiveID, bool front : SV_IsFrontFace)
    : SV_Target {
    return shade(input, triangle_index, front);
}
