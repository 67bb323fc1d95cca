// The sample's constant buffer, for C and HLSL. Include it after meshlod.h or meshlod_engine.hlsli.
#ifndef FRAME_H
#define FRAME_H

#define UTILITY_THREADS 64u // in a group of the sample's own compute shaders

MESHLOD_STRUCT(frame_constants) {
    meshlod_view view;
    meshlod_scene scene;

    meshlod_uint uses_atomics;  // ids and depths are in `visibility`, and not in the id and depth targets
    meshlod_uint request_words; // of the pool's request buffer
    meshlod_uint mark_words;    // of `marks` for each instance; 0 in a frame that is not checked
    meshlod_uint unused;
};

// What the simple path's draws of one mesh need beside their meshlod_draw.
MESHLOD_STRUCT(mesh_constants) {
    meshlod_uint attribute_floats;
    meshlod_uint normal; // the attribute's handle
    meshlod_uint unused0, unused1;
};

#endif
