// Writes a document with one buffer: as JSON and a .bin file if the name ends in .gltf, and else as one binary file.
#pragma once

#include "document.h"

// It lays out the buffer views anew, and makes the lists of extensions say what the document now uses. All or nothing:
// after a failure there is no partial file, and those that were there are as they were.
bool write_gltf(gltf* document, const char* path, meshlod_message* message);

// Whether write_gltf would leave alone the files that the document was read from.
bool check_gltf_output(const gltf* document, const char* path, meshlod_message* message);

// A binary file in memory; free `out->data` with free.
bool encode_glb(byte_span* out, gltf* document, meshlod_message* message);
