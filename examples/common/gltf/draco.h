// Draco's decoder, which is C++, for C.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct draco_mesh draco_mesh;

// NULL if the bytes are damaged.
draco_mesh* decode_draco(const uint8_t* data, size_t size, size_t* vertex_count, size_t* triangle_count);
void free_draco(draco_mesh* mesh);

void read_draco_indices(const draco_mesh* mesh, uint32_t* indices);

// `components` floats a vertex. False if there is no attribute with that id and that many.
bool read_draco_attribute(draco_mesh* mesh, uint32_t id, size_t components, bool normalized, float* values);

#ifdef __cplusplus
}
#endif
