// Geometry that users really bring and that simplifiers tend to choke on, in about the triangles asked for.
#pragma once

#include "meshes.h"

// A terrain as one triangle strip: triangles of no area join the end of each row to the start of the next.
test_mesh make_stitched_terrain(uint32_t triangles);

// As CAD exports them: slivers from end to end, and a fan for each cap. The pipes stand side by side and lean.
test_mesh make_cylinder(uint32_t triangles);
test_mesh make_pipes(uint32_t triangles);

// One fan, with a rim of radius 1.
test_mesh make_cone(uint32_t triangles);
test_mesh make_disc(uint32_t triangles);

// Every triangle has the same edge.
test_mesh make_book(uint32_t triangles);

// A terrain, or a closed ring, of 200 triangles, many times over.
test_mesh make_repeated_terrain(uint32_t triangles);
test_mesh make_repeated_ring(uint32_t triangles);

// A solid block of whole unit cubes, so that faces meet back to back inside it.
test_mesh make_touching_cubes(uint32_t triangles);

// A box from -1 to 1, of six finely divided flat grids.
test_mesh make_divided_box(uint32_t triangles);

// A unit ball of six patches whose rims differ by rounding.
test_mesh make_patched_ball(uint32_t triangles);

// Closed and thin: a ring of wire, and a wavy plate.
test_mesh make_wire_ring(uint32_t triangles);
test_mesh make_thin_plate(uint32_t triangles);

// A terrain of size 1 above one triangle that is 20,000 wide.
test_mesh make_prop_on_ground(uint32_t triangles);

// A terrain in which each triangle has one of 500 materials at random.
test_mesh make_scattered_materials(uint32_t triangles);

// A terrain whose 32-bit indices were declared as 16-bit, and one whose 16-bit indices were declared as 32-bit and
// brought into range.
test_mesh make_indices_read_short(uint32_t triangles);
test_mesh make_random_indices(uint32_t triangles);

// Takes a mesh, and gives each triangle a reversed copy with vertices and normals of its own.
test_mesh make_two_sided(test_mesh front);

typedef struct awkward_shape {
    const char* name;
    test_mesh (*make)(uint32_t triangles);
} awkward_shape;

// Those above and more. The last has no name.
extern const awkward_shape awkward_shapes[];
