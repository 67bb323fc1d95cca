// The sample's constant buffer, for C and HLSL. Include it after meshlod.h or meshlod_engine.hlsli.
#ifndef FRAME_H
#define FRAME_H

MESHLOD_STRUCT(frame_constants) {
    meshlod_view view;
    meshlod_scene scene;

    meshlod_uint attribute_floats;
    meshlod_uint normal_offset; // among a vertex's attribute floats, or MESHLOD_NONE
    meshlod_uint mark_words;    // of `marks` for each instance; 0 in a frame that is not checked
    meshlod_uint unused;
};

#endif
