// The pictures of a glTF document.
#pragma once

#include "document.h"

// An image's encoded bytes, from a buffer view, a data URI or a file. They last as long as the document.
bool load_image(byte_span* out, gltf* document, uint32_t index, meshlod_message* message);

// For a document that will be written to `path`, so that its pictures are still found there. With `embed`, their files
// are copied into it; otherwise a path that would not lead to the file is rewritten. One that is missing keeps its
// path.
void relocate_images(gltf* document, const char* path, bool embed);

// Copies the materials and all that they refer to, under the same indices, into a document that has none. The
// pictures' bytes stay in `from`.
void copy_materials(gltf* to, const gltf* from);
