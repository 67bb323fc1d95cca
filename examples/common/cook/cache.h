// Where entries wait: in the cache, or else in memory and in nameless files. Any threads may call these at once, and
// any processes share a folder, since an entry appears whole and is checked before use.
#pragma once

#include "job.h"

// Makes the folder and those above it.
bool open_cache(const char* folder, meshlod_message* message);

// False if the cache has no sound entry for the job's key.
bool fetch_entry(cook_job* job, const char* folder);

// Takes over `glb`, which is allocated. `folder` may be NULL; for `scratch`, see cook_gltf.
bool store_entry(cook_job* job, byte_span glb, const char* folder, const char* scratch, meshlod_message* message);

// The document frees it when it is closed.
void hand_over_entry(gltf* document, cooked_entry* entry);
