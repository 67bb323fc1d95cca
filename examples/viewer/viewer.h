// The files that are on show, and one frame of them.
#pragma once

#include "../renderer/cascades.h"
#include "../renderer/ray_scene.h"
#include "../renderer/whole_meshes.h"
#include "material_loader.h"
#include "page_loader.h"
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
    streamed_file* files; // if the meshes stream
    uint32_t file_count;
    meshlod_instance* instances;
    uint32_t instance_count;
    meshlod_sphere world; // round them all

    struct cooked_scene* cooked; // or NULL; the next three are a scene's
    double origin[3];            // of what is drawn, in the file's coordinates
    array material_table;        // for each mesh, the scene's material for each of its own
    material_loader materials;

    renderer drawer;
    streamer pages;
    page_loader loader;
    ray_scene rays; // open if rays were asked for at the start
    whole_meshes whole;
    meshlod_scene_options scene;

    frame_result result, reference; // of the last frame that has ended, and of the last one at full detail
    uint32_t incomplete_frames;     // in flight, that overflowed a queue
} viewer;

// viewer.c. Reads the files, which needs no GPU, so that a bad one is refused at once. `asked` must outlive the viewer.
void load_viewer(viewer* out, settings* asked);
void start_viewer(viewer* shown, gpu_device* gpu);
void release_viewer(viewer* shown);

meshlod_sphere bound_world(const viewer* shown);
bool can_draw(const viewer* shown, uint32_t path);
bool can_compare(const viewer* shown);

// Puts the camera on the flight, from 0 to 1: to --fly-to, across a field, or round a model and in to its surface.
void fly(viewer* shown, float progress);

// draw_frame.c. Into drawer.color, at the camera's size. With `wait`, the frame is whole and has ended on return, and
// has all that was loading. Without, the frame before has ended.
void draw_frame(viewer* shown, bool wait);
// Waits for the frames in flight.
void finish_frames(viewer* shown);
