// The files that are on show, and one frame of them.
#pragma once

#include "../renderer/cascades.h"
#include "../renderer/ray_scene.h"
#include "../renderer/streamer.h"
#include "../renderer/whole_meshes.h"
#include "settings.h"

// It must not move.
typedef struct viewer {
    settings* asked;
    orbit camera;
    orbit start; // where a flight starts
    orbit frozen_camera;
    bool frozen; // selection and culling keep to `frozen_camera`

    geometry meshes;
    meshlod_hierarchy hierarchies[MESHLOD_MAX_LEVELS];
    meshlod_chain chains[MESHLOD_MAX_LEVELS];
    streamed_file streamed_files[MESHLOD_MAX_LEVELS];
    meshlod_instance* instances;
    uint32_t instance_count;
    meshlod_sphere world; // round them all

    renderer drawer;
    streamer pages;
    ray_scene rays; // open if rays were asked for at the start
    whole_meshes whole;
    meshlod_scene_options scene;

    frame_result result; // of the last frame
    streaming_state streaming;
} viewer;

// Reads the files, which needs no GPU, so that a bad one is refused at once. `asked` must outlive the viewer.
void load_viewer(viewer* out, settings* asked);
void start_viewer(viewer* shown, gpu_device* gpu);
void release_viewer(viewer* shown);

bool draws_whole_meshes(const settings* asked);

// Puts the camera on the flight, from 0 to 1: across a field, or round a model and in to its surface.
void fly(viewer* shown, float progress);

// Into drawer.color, at the camera's size.
void draw_frame(viewer* shown);
