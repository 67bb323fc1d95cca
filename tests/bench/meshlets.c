// The shape of level 0's meshlets beside meshoptimizer's, on the models that the arguments name or else on generated
// ones. meshoptimizer has the settings of its clusterlod.h, and gets each material apart, since a meshlet has only one.
#include <math.h>
#include <meshoptimizer.h>
#include <stdio.h>
#include <stdlib.h>

#include "../../examples/common/model.h"
#include "../support/hosts.h"
#include "../support/meshes.h"
#include "../support/require.h"

enum {
    LIMIT = 128,
    EYES = 64
};

typedef struct totals {
    double meshlets, vertices, triangles;
    double squared_radii, culled; // summed over triangles
    double seconds;
    float eyes[EYES][3];
} totals;

// On a spiral over the sphere, two diagonals from the centre.
static void place_eyes(totals* sums, const meshlod_mesh* mesh) {
    size_t stride = mesh->position_stride ? mesh->position_stride : 12;
    struct meshopt_Bounds all = meshopt_computeSphereBounds(mesh->positions, mesh->vertex_count, stride, NULL, 0);
    for (int e = 0; e < EYES; ++e) {
        float y = ((float)e + 0.5f) * 2 / EYES - 1, ring = sqrtf(1 - y * y), angle = 2.3999632f * (float)e;
        float direction[3] = {ring * cosf(angle), y, ring * sinf(angle)};
        for (int k = 0; k < 3; ++k)
            sums->eyes[e][k] = all.center[k] + direction[k] * 4 * all.radius;
    }
}

static void add_meshlet(totals* sums, const struct meshopt_Bounds* bounds, uint32_t vertices, uint32_t triangles) {
    sums->meshlets += 1;
    sums->vertices += vertices;
    sums->triangles += triangles;
    sums->squared_radii += (double)bounds->radius * bounds->radius * triangles;
    for (int e = 0; e < EYES; ++e) {
        double along = 0, squared = 0;
        for (int k = 0; k < 3; ++k) {
            double ray = (double)bounds->center[k] - sums->eyes[e][k];
            along += ray * bounds->cone_axis_s8[k] / 127;
            squared += ray * ray;
        }
        if (along >= sqrt(squared) * bounds->cone_cutoff_s8 / 127 + bounds->radius)
            sums->culled += (double)triangles / EYES;
    }
}

static void add_ours(totals* sums, const meshlod_meshlets* made) {
    for (const meshlod_meshlet* m = made->meshlets; m != made->meshlets + made->meshlet_count; ++m) {
        struct meshopt_Bounds bounds = {.center = {m->bounds.x, m->bounds.y, m->bounds.z}, .radius = m->bounds.radius};
        for (int k = 0; k < 3; ++k)
            bounds.cone_axis_s8[k] = (signed char)(m->cone >> 8 * k);
        bounds.cone_cutoff_s8 = (signed char)(m->cone >> 24);
        add_meshlet(sums, &bounds, m->vertex_count, m->triangle_count);
    }
}

static void add_theirs(totals* sums, const meshlod_mesh* mesh, const uint32_t* indices, size_t count) {
    size_t stride = mesh->position_stride ? mesh->position_stride : 12;
    struct meshopt_Meshlet* meshlets =
        allocate_zeroed(meshopt_buildMeshletsBound(count, LIMIT, LIMIT / 3), sizeof(*meshlets));
    uint32_t* vertices = allocate_zeroed(count, sizeof(uint32_t));
    uint8_t* corners = allocate_zeroed(count, 1);
    sums->seconds -= cpu_seconds();
    size_t made = meshopt_buildMeshletsFlex(meshlets, vertices, corners, indices, count, mesh->positions,
                                            mesh->vertex_count, stride, LIMIT, LIMIT / 3, LIMIT, 0, 2);
    sums->seconds += cpu_seconds();
    for (const struct meshopt_Meshlet* m = meshlets; m != meshlets + made; ++m) {
        struct meshopt_Bounds bounds =
            meshopt_computeMeshletBounds(vertices + m->vertex_offset, corners + m->triangle_offset, m->triangle_count,
                                         mesh->positions, mesh->vertex_count, stride);
        add_meshlet(sums, &bounds, m->vertex_count, m->triangle_count);
    }
    free(meshlets);
    free(vertices);
    free(corners);
}

static void add_theirs_by_material(totals* sums, const meshlod_mesh* mesh) {
    uint32_t *indices = allocate_zeroed(mesh->triangle_count * 3, sizeof(uint32_t)), last = 0;
    for (uint32_t material = 0; material <= last; ++material) {
        size_t count = 0;
        for (size_t c = 0; c < mesh->triangle_count * 3; ++c) {
            uint32_t own = mesh->materials ? mesh->materials[c / 3] : 0;
            last = own > last ? own : last;
            if (own == material)
                indices[count++] = ((const uint32_t*)mesh->indices)[c];
        }
        if (count)
            add_theirs(sums, mesh, indices, count);
    }
    free(indices);
}

static void compare(const char* name, const meshlod_mesh* mesh) {
    totals ours = {0};
    place_eyes(&ours, mesh);
    totals theirs = ours;
    meshlod_meshlets made;
    meshlod_message message;
    ours.seconds -= cpu_seconds();
    require_ok(meshlod_make_meshlets(&made, mesh, NULL, &(meshlod_host){.thread_count = 1}, &message), &message);
    ours.seconds += cpu_seconds();
    add_ours(&ours, &made);
    meshlod_release_meshlets(&made);
    add_theirs_by_material(&theirs, mesh);
    printf("%6.3f %6.3f   %5.1f %5.1f   %5.1f%% %5.1f%%   %13.2f %6.2f  %s\n", ours.vertices / ours.triangles,
           theirs.vertices / theirs.triangles, ours.triangles / ours.meshlets, theirs.triangles / theirs.meshlets,
           100 * ours.culled / ours.triangles, 100 * theirs.culled / theirs.triangles,
           ours.squared_radii / theirs.squared_radii, ours.seconds / theirs.seconds, name);
}

int main(int argc, char** argv) {
    puts("Ours and meshoptimizer's, or ours over its. Our time has welding and bounds in it, and its time has not.\n"
         "vertices a      triangles a   triangles       squared radii   time\n"
         "triangle        meshlet       cone-culled");
    for (int a = 1; a < argc; ++a) {
        model loaded;
        meshlod_message message;
        require_ok(read_model(&loaded, argv[a], 0, &message) ? MESHLOD_OK : MESHLOD_ERROR_FILE, &message);
        compare(argv[a], &loaded.mesh);
        free_model(&loaded);
    }
    for (int shape = 0; argc == 1 && shape < 4; ++shape) {
        test_mesh mesh = shape == 0   ? make_ring(200000, 1)
                         : shape == 1 ? make_sphere(200000)
                         : shape == 2 ? make_messy(200000, 1)
                                      : make_leaves(200000, 1);
        meshlod_mesh described = describe_mesh(&mesh);
        compare((const char*[]){"ring", "sphere", "messy", "leaves"}[shape], &described);
        free_mesh(&mesh);
    }
    return 0;
}
