// Puts a cooked scene, or any model, on show.
#pragma once

#include "viewer.h"

// Whether the command line names one file, which is there and is no .mlod file.
bool names_scene(const settings* asked);

// Fills the viewer's files, meshes and instances. It needs no GPU.
void load_scene(viewer* shown);
void start_scene(viewer* shown);
void release_scene(viewer* shown);
