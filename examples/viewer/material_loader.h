// Gives a renderer a scene's materials. Images are decoded on other threads, and each shows from when it is ready.
#pragma once

#include "../renderer/renderer.h"
#include "job_queue.h"

struct cooked_scene;

// It must not move.
typedef struct material_loader {
    const struct cooked_scene* scene;
    const char* path;
    job_queue jobs;
    gpu_image* textures; // two for each image: as plain numbers, and as sRGB. Zeroed until it is loaded
    uint32_t* entries;   // of each in the renderer's table, or MESHLOD_NONE
    uint32_t texture_count;
    uint64_t bytes; // of those that are loaded
} material_loader;

void open_material_loader(material_loader* out, renderer* drawer, const struct cooked_scene* scene, const char* path);
// Takes a zeroed one too.
void close_material_loader(material_loader* loader, const gpu_device* gpu);

// Between frames: uploads one image that is ready, or with `wait` all.
void load_textures(material_loader* loader, renderer* drawer, bool wait);
