#include "scene.h"

#include <math.h>
#include <stdlib.h>

#include "../common/cooked_scene.h"
#include "../renderer/field.h"
#include "../vulkan/support.h"

#define ORIGIN_STEP 4096.0 // a scene that lies nearer than half of this to its origin is not moved

bool names_scene(const settings* asked) {
    byte_span file;
    if (asked->file_count > 1 || has_file_extension(asked->files[0], ".mlod") || !map_file(&file, asked->files[0]))
        return false;
    size_t header_size = 0;
    meshlod_message message;
    bool is_built = meshlod_get_header_size(&header_size, file.data, file.size, &message) == MESHLOD_OK;
    unmap_file(file);
    return !is_built;
}

static int show_progress(void* user, float fraction) {
    (void)user;
    fprintf(stderr, fraction < 1 ? "\rcooking %3.0f%%" : "\rcooked %4.0f%%\n", 100.0 * fraction);
    return 0;
}

static void open_scene(viewer* shown) {
    const settings* asked = shown->asked;
    cook_options options = {.build.preset = asked->fast ? MESHLOD_PRESET_FAST : MESHLOD_PRESET_DEFAULT,
                            .save.encoding = MESHLOD_ENCODING_PACKED,
                            .cache = asked->cache,
                            .host.progress = is_terminal(stderr) ? show_progress : NULL};
    meshlod_message message;
    shown->cooked = must_allocate(1, sizeof(cooked_scene));
    if (!open_cooked_scene(shown->cooked, asked->files[0], &options, &message))
        die("%s: %s", asked->files[0], message.text);
    if (shown->cooked->missing_image_count > 0)
        fprintf(stderr, "meshlod-view: %s: %zu of its images could not be read\n", asked->files[0],
                shown->cooked->missing_image_count);
}

// What an instance of a cooked mesh is made with.
typedef struct mesh_place {
    uint32_t file; // equal meshes share one
    uint32_t first_material;
} mesh_place;

static mesh_place* list_meshes(viewer* shown) {
    const cooked_scene* cooked = shown->cooked;
    mesh_place* places = must_allocate(cooked->mesh_count, sizeof(*places));
    shown->files = must_allocate(cooked->mesh_count, sizeof(streamed_file));
    for (size_t i = 0; i < cooked->mesh_count; ++i) {
        const cooked_mesh* mesh = &cooked->meshes[i];
        uint32_t file = 0;
        while (file < shown->file_count && shown->files[file].bytes.data != mesh->file.data)
            ++file;
        if (file == shown->file_count)
            shown->files[shown->file_count++] = (streamed_file){.name = shown->asked->files[0], .bytes = mesh->file};
        places[i] = (mesh_place){file, (uint32_t)shown->material_table.count};
        for (uint32_t k = 0; k < mesh->material_count; ++k)
            APPEND(shown->material_table, uint32_t) = mesh->materials[k];
    }
    return places;
}

static void set_materials(viewer* shown, const mesh_place* places) {
    const cooked_scene* cooked = shown->cooked;
    for (size_t i = 0; i < cooked->mesh_count; ++i) {
        const meshlod_hierarchy* outline = &shown->files[places[i].file].file.outline;
        for (uint32_t k = 0; k < outline->material_count; ++k)
            if (outline->materials[k].material >= cooked->meshes[i].material_count)
                die("%s: the hierarchy of mesh '%s' has more materials than the mesh has primitives",
                    shown->asked->files[0], cooked->meshes[i].name);
    }
    if (!use_scene_materials(&shown->meshes, (uint32_t)cooked->material_count))
        die("out of memory");
    for (size_t i = 0; i < cooked->material_count; ++i)
        ((uint32_t*)shown->meshes.arrays[GEOMETRY_TWO_SIDED_MATERIALS].data)[i] = cooked->materials[i].two_sided;
}

// Floats could not hold a survey's coordinates.
static affine choose_origin(viewer* shown) {
    const cooked_scene* cooked = shown->cooked;
    affine shift = affine_identity;
    for (int axis = 0; axis < 3; ++axis) {
        double sum = 0;
        for (size_t i = 0; i < cooked->instance_count; ++i)
            sum += cooked->instances[i].transform.rows[axis][3];
        shown->origin[axis] = ORIGIN_STEP * round(sum / (double)cooked->instance_count / ORIGIN_STEP);
        shift.rows[axis][3] = -shown->origin[axis];
    }
    return shift;
}

static void add_instances(viewer* shown, const mesh_place* places, const affine* outer) {
    const cooked_scene* cooked = shown->cooked;
    for (const cooked_instance* one = cooked->instances; one < cooked->instances + cooked->instance_count; ++one) {
        meshlod_instance_options options = {.matrix_order = MESHLOD_TRANSLATION_AT_3,
                                            .mesh = shown->files[places[one->mesh].file].mesh,
                                            .user = places[one->mesh].first_material};
        if (options.mesh == MESHLOD_NONE)
            continue;
        affine world = affine_multiply(outer, &one->transform);
        float rows[12];
        for (int i = 0; i < 12; ++i)
            rows[i] = (float)world.rows[i / 4][i % 4];
        meshlod_message message;
        must_succeed(meshlod_make_instance(&shown->instances[shown->instance_count++], rows, &options, &message),
                     shown->asked->files[0], &message);
    }
}

// In place of the one copy of the scene that there is.
static void make_field(viewer* shown, const mesh_place* places, const affine* shift) {
    uint32_t copies = shown->asked->instances;
    if ((uint64_t)copies * shown->instance_count > MAX_FIELD)
        die("%u copies of %u instances are more than %d", copies, shown->instance_count, MAX_FIELD);
    meshlod_sphere bounds = bound_world(shown);
    shown->instances =
        must_reallocate(shown->instances, (size_t)copies * shown->instance_count, sizeof(meshlod_instance));
    shown->instance_count = 0;
    for (uint32_t copy = 0; copy < copies; ++copy) {
        float rows[3][4];
        get_field_transform(rows, copy, copies, bounds, true);
        affine place;
        for (int i = 0; i < 12; ++i)
            place.rows[i / 4][i % 4] = rows[i / 4][i % 4];
        place = affine_multiply(&place, shift);
        add_instances(shown, places, &place);
    }
    memset(shown->origin, 0, sizeof(shown->origin));
}

void load_scene(viewer* shown) {
    open_scene(shown);
    mesh_place* places = list_meshes(shown);
    open_streamer(&shown->pages, shown->files, shown->file_count, get_budget(shown->asked), &shown->meshes);
    set_materials(shown, places);
    affine shift = choose_origin(shown);
    shown->instances = must_allocate(shown->cooked->instance_count, sizeof(meshlod_instance));
    add_instances(shown, places, &shift);
    if (shown->instance_count == 0)
        die("%s: it has no triangle", shown->asked->files[0]);
    if (shown->asked->instances > 0)
        make_field(shown, places, &shift);
    free(places);
}

void start_scene(viewer* shown) {
    renderer* drawer = &shown->drawer;
    size_t size = shown->material_table.count * sizeof(uint32_t);
    gpu_reserve_buffer(drawer->gpu, &drawer->material_table, size);
    gpu_write_buffer(drawer->gpu, &drawer->material_table, 0, shown->material_table.items, size);
    open_material_loader(&shown->materials, drawer, shown->cooked, shown->asked->files[0]);
}

void release_scene(viewer* shown) {
    close_material_loader(&shown->materials, shown->drawer.gpu);
    close_cooked_scene(shown->cooked);
    free(shown->cooked);
    free(shown->material_table.items);
}
