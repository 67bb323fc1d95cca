// Making a ray planner, and the meshes that come and go in it.
#include "planner.h"

#include "../core/vector.h"

enum {
    ML_DEFAULT_RAY_BUDGET = 256 << 20,
    ML_DEFAULT_RAY_MESHES = 16384,
    ML_MAX_RAY_MESHES = 1 << 22,
    ML_MAX_RAY_CUTS = 1 << 24,
    ML_MAX_DEFAULT_TABLE_SIZE = 1 << 30
};

static void ml_fill_ray_options(meshlod_ray_options* options) {
    options->budget = options->budget ? options->budget : (uint64_t)ML_DEFAULT_RAY_BUDGET;
    options->bytes_per_triangle = options->bytes_per_triangle ? options->bytes_per_triangle : 96;
    options->build_triangles = options->build_triangles ? options->build_triangles : 1u << 19;
    options->keep_frames = options->keep_frames ? options->keep_frames : 120;
    options->reduction = options->reduction != 0 ? options->reduction : 0.4f;
    options->priority = options->priority != 0 ? options->priority : 0.25f;
    options->max_meshes = options->max_meshes ? options->max_meshes : (uint32_t)ML_DEFAULT_RAY_MESHES;
    if (options->max_cuts == 0)
        options->max_cuts = ml_min(4 * ml_min(options->max_meshes, ML_MAX_RAY_MESHES) + 64, ML_MAX_RAY_CUTS);
    double table_size = 2 * (double)options->budget / options->bytes_per_triangle + 128.0 * options->max_cuts;
    if (options->table_size == 0)
        options->table_size = (uint32_t)fmin(table_size, ML_MAX_DEFAULT_TABLE_SIZE);
    options->table_size -= options->table_size % 4;
}

static meshlod_result ml_check_ray_reduction(float reduction, meshlod_message* message) {
    if (reduction >= 0.1f && reduction <= 0.8f)
        return MESHLOD_OK;
    return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a reduction of %g is not from 0.1 to 0.8", (double)reduction);
}

static meshlod_result ml_check_ray_options(const meshlod_ray_options* options, meshlod_message* message) {
    if (ml_check_ray_reduction(options->reduction, message))
        return MESHLOD_ERROR_ARGUMENT;
    if (!(options->priority > 0 && options->priority <= FLT_MAX))
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a priority of %g is not above 0 and finite",
                       (double)options->priority);
    if (options->max_meshes > ML_MAX_RAY_MESHES)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "max_meshes of %u is past 2^22", options->max_meshes);
    if (options->max_cuts < options->max_meshes || options->max_cuts > ML_MAX_RAY_CUTS)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "max_cuts of %u is not from max_meshes, %u, to 2^24",
                       options->max_cuts, options->max_meshes);
    return ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_ray_options", message);
}

static ml_ray_planner* ml_allocate_ray_planner(const meshlod_ray_options* options, ml_allocator allocator) {
    ml_arena arena = ml_make_arena(allocator);
    ml_ray_planner* planner = ML_PUSH_ZERO(&arena, ml_ray_planner, 1);
    if (planner) {
        planner->numbered = ML_PUSH_ZERO(&arena, ml_ray_mesh*, options->max_meshes);
        planner->meshes = ML_PUSH(&arena, ml_ray_mesh*, options->max_meshes);
        planner->free_numbers = ML_PUSH(&arena, uint32_t, options->max_cuts);
        planner->table = ML_PUSH(&arena, uint32_t, options->table_size / 4);
        planner->heap.gaps = ML_PUSH(&arena, ml_word_range, options->max_cuts + 1);
        planner->dropped = ML_PUSH(&arena, uint32_t, options->max_cuts);
        planner->releases = ML_PUSH(&arena, uint32_t, options->max_cuts);
        planner->builds = ML_PUSH(&arena, meshlod_ray_build, options->max_cuts);
        planner->to_build = ML_PUSH(&arena, ml_queued_cut, options->max_cuts);
        planner->spare = ML_PUSH(&arena, ml_queued_cut, options->max_cuts);
    }
    meshlod_storage* storage = ml_keep_arena(&arena);
    if (!storage || !planner)
        return NULL;
    planner->storage = storage;
    planner->allocator = allocator;
    return planner;
}

static void ml_start_ray_planner(ml_ray_planner* planner, const meshlod_ray_options* options) {
    planner->options = *options;
    planner->max_triangles = options->budget / options->bytes_per_triangle;
    for (uint32_t number = options->max_cuts; number-- > options->max_meshes;)
        planner->free_numbers[planner->free_count++] = number;
    ml_word_range table = {0, options->table_size / 4};
    ml_return_range(&planner->heap, table);
    planner->shown.table = planner->table;
    planner->shown.table_size = options->table_size;
    planner->shown.max_cuts = options->max_cuts;
    planner->shown.releases = planner->releases;
    planner->shown.builds = planner->builds;
}

meshlod_result meshlod_make_ray_planner(meshlod_ray_planner** planner, const meshlod_ray_options* options,
                                        const meshlod_host* host, meshlod_message* message) {
    if (!planner)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "planner is NULL");
    meshlod_ray_options filled;
    ML_ZERO(filled);
    if (options)
        filled = *options;
    ml_fill_ray_options(&filled);
    ml_ray_planner* made = NULL;
    ml_call call;
    ml_begin_call(&call, host, message);
    if (ml_ok(&call) && ml_check(&call, ml_check_ray_options(&filled, message)))
        made = ml_allocate_ray_planner(&filled, call.allocator);
    if (made)
        ml_start_ray_planner(made, &filled);
    ml_check_memory(&call, made != NULL);
    *planner = made ? &made->shown : NULL;
    return ml_end_call(&call);
}

void meshlod_release_ray_planner(meshlod_ray_planner* planner) {
    ml_ray_planner* state = (ml_ray_planner*)(void*)planner;
    if (!state)
        return;
    for (uint32_t i = 0; i < state->mesh_count; ++i)
        ml_release_storage(state->meshes[i]->storage);
    ml_release_storage(state->storage);
}

void ml_drop_cut(ml_ray_planner* planner, ml_shared_cut* cut) {
    if (!ml_is_cut_built(cut))
        return;
    if (cut->number >= planner->options.max_meshes) {
        planner->free_numbers[planner->free_count++] = cut->number;
        ml_return_range(&planner->heap, cut->table);
    }
    planner->dropped[planner->dropped_count++] = cut->number;
    planner->shown.triangle_count -= cut->triangle_count;
    --planner->shown.cut_count;
    cut->number = MESHLOD_NONE;
}

static void ml_note_meshlet(ml_ray_mesh* mesh, uint32_t index, const meshlod_meshlet* meshlet) {
    uint32_t range = 0;
    for (uint32_t end = mesh->hierarchy->material_count; end - range > 1;) {
        uint32_t middle = (range + end) / 2;
        *(mesh->hierarchy->materials[middle].material <= meshlod_meshlet_material(*meshlet) ? &range : &end) = middle;
    }
    ml_ray_meshlet noted = {meshlet->source_group, (uint16_t)range, (uint16_t)meshlet->vertex_count,
                            (uint16_t)meshlet->triangle_count};
    mesh->meshlets[index] = noted;
}

static void ml_note_page(ml_ray_mesh* mesh, uint32_t page, const void* decoded) {
    const meshlod_page* entry = &mesh->stream->file->pages[page];
    for (uint32_t i = 0; i < entry->meshlet_count && !mesh->is_page_noted[page]; ++i) {
        meshlod_meshlet meshlet;
        memcpy(&meshlet, (const char*)decoded + 4 * (size_t)meshlod_page_meshlet_address(0, i), sizeof(meshlet));
        ml_note_meshlet(mesh, entry->first_meshlet + i, &meshlet);
    }
    mesh->is_page_noted[page] = true;
}

meshlod_result meshlod_note_ray_page(meshlod_ray_planner* planner, uint32_t mesh, uint32_t page, const void* decoded,
                                     size_t size, meshlod_message* message) {
    ml_clear_message(message);
    ml_ray_mesh* found = ml_find_ray_mesh((ml_ray_planner*)(void*)planner, mesh);
    if (!found || !found->stream || !decoded)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "a pointer is NULL, or mesh %u is no stream of the planner",
                       mesh);
    const meshlod_file* file = found->stream->file;
    if (page >= file->page_count || size < file->pages[page].decoded_size)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "mesh %u has no page %u that fits in %.0f bytes", mesh, page,
                       (double)size);
    meshlod_page_header header;
    memcpy(&header, decoded, sizeof(header));
    if (header.first_meshlet != file->pages[page].first_meshlet ||
        header.meshlet_count != file->pages[page].meshlet_count ||
        header.triangle_count != file->pages[page].triangle_count)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the bytes are not page %u of mesh %u, decoded", page, mesh);
    ml_note_page(found, page, decoded);
    return MESHLOD_OK;
}

// Notes the meshlets that are at hand: all of a hierarchy's, or those of a file's header.
static void ml_note_first_meshlets(ml_ray_mesh* mesh) {
    if (!mesh->stream) {
        for (uint32_t m = 0; m < mesh->hierarchy->meshlet_count; ++m)
            ml_note_meshlet(mesh, m, &mesh->hierarchy->meshlets[m]);
        return;
    }
    const meshlod_file* file = mesh->stream->file;
    const char* decoded = (const char*)file->header_pages;
    for (uint32_t page = 0; page < file->header_page_count; decoded += file->pages[page++].decoded_size)
        ml_note_page(mesh, page, decoded);
}

static ml_ray_mesh* ml_make_ray_mesh(const ml_ray_planner* planner, const meshlod_hierarchy* hierarchy,
                                     meshlod_stream* stream, float reduction) {
    ml_arena arena = ml_make_arena(planner->allocator);
    ml_ray_mesh* mesh = ML_PUSH_ZERO(&arena, ml_ray_mesh, 1);
    if (mesh) {
        mesh->meshlets = ML_PUSH(&arena, ml_ray_meshlet, hierarchy->meshlet_count);
        mesh->is_page_noted = ML_PUSH_ZERO(&arena, bool, stream ? stream->file->page_count : 0);
        mesh->range_counts = ML_PUSH(&arena, ml_cut_counts, hierarchy->material_count);
        mesh->ranks = ML_PUSH(&arena, uint64_t, hierarchy->group_count);
        mesh->cuts = ML_PUSH(&arena, ml_shared_cut, ml_most_shared_cuts(hierarchy, reduction));
    }
    meshlod_storage* storage = ml_keep_arena(&arena);
    if (!storage || !mesh)
        return NULL;
    mesh->storage = storage;
    mesh->hierarchy = hierarchy;
    mesh->stream = stream;
    mesh->reduction = reduction;
    ml_note_first_meshlets(mesh);
    ml_make_shared_cuts(mesh, reduction, planner->by_level);
    return mesh;
}

// Other cuts give way to a root, and the finest of them first.
static ml_word_range ml_take_root_table(ml_ray_planner* planner, uint64_t words) {
    ml_word_range table = ml_take_range(&planner->heap, words);
    for (uint32_t i = 0; i < planner->mesh_count && table.count == 0; ++i) {
        ml_ray_mesh* other = planner->meshes[i];
        for (uint32_t k = 0; k + 1 < other->cut_count && table.count == 0; ++k) {
            ml_drop_cut(planner, &other->cuts[k]);
            table = ml_take_range(&planner->heap, words);
        }
    }
    return table;
}

static meshlod_result ml_reserve_root(ml_ray_planner* planner, ml_ray_mesh* mesh, meshlod_message* message) {
    const ml_shared_cut* root = &mesh->cuts[mesh->cut_count - 1];
    if (ml_find_resident_cuts(mesh, mesh->cut_count - 1, NULL) != MESHLOD_OK || !root->is_resident)
        return ml_fail(message, MESHLOD_ERROR_FILE, "the file's header does not hold its root");
    ml_cut_counts counts = ml_count_cut(mesh, root, planner->by_level);
    uint64_t words = ml_cut_table_words(mesh, counts);
    mesh->root_table = ml_take_root_table(planner, words);
    if (mesh->root_table.count == 0)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY,
                       "the planner's table_size of %u bytes has no room for %.0f more", planner->options.table_size,
                       (double)words * 4);
    return MESHLOD_OK;
}

static meshlod_result ml_add_ray_mesh(ml_ray_planner* planner, uint32_t number, const meshlod_hierarchy* hierarchy,
                                      meshlod_stream* stream, const meshlod_ray_mesh_options* options,
                                      meshlod_message* message) {
    ml_clear_message(message);
    float reduction = options && options->reduction != 0 ? options->reduction : planner->options.reduction;
    if (ml_check_ray_reduction(reduction, message) ||
        (options &&
         ml_check_reserved(options->reserved, sizeof(options->reserved), "meshlod_ray_mesh_options", message)))
        return MESHLOD_ERROR_ARGUMENT;
    if (hierarchy->level_count == 0)
        return MESHLOD_OK;
    if (number >= planner->options.max_meshes)
        return ml_fail(message, MESHLOD_ERROR_CAPACITY, "mesh %u is past the planner's max_meshes of %u", number,
                       planner->options.max_meshes);
    if (planner->numbered[number])
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the planner has a mesh %u already", number);
    ml_ray_mesh* mesh = ml_make_ray_mesh(planner, hierarchy, stream, reduction);
    if (!mesh)
        return ml_fail(message, MESHLOD_ERROR_MEMORY, "out of memory");
    meshlod_result result = ml_reserve_root(planner, mesh, message);
    if (result != MESHLOD_OK) {
        ml_release_storage(mesh->storage);
        return result;
    }
    planner->root_words += mesh->root_table.count;
    mesh->number = number;
    mesh->place = planner->mesh_count++;
    planner->numbered[number] = planner->meshes[mesh->place] = mesh;
    return MESHLOD_OK;
}

meshlod_result meshlod_add_ray_hierarchy(meshlod_ray_planner* planner, uint32_t mesh,
                                         const meshlod_hierarchy* hierarchy, const meshlod_ray_mesh_options* options,
                                         meshlod_message* message) {
    if (!planner || !hierarchy)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the planner or the hierarchy is NULL");
    if (!hierarchy->meshlets && hierarchy->meshlet_count > 0)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT,
                       "the hierarchy is only a file's outline: use meshlod_load, or meshlod_add_ray_stream");
    return ml_add_ray_mesh((ml_ray_planner*)(void*)planner, mesh, hierarchy, NULL, options, message);
}

meshlod_result meshlod_add_ray_stream(meshlod_ray_planner* planner, uint32_t mesh, meshlod_stream* stream,
                                      const meshlod_ray_mesh_options* options, meshlod_message* message) {
    ml_clear_message(message);
    if (planner && mesh == MESHLOD_NONE) // what a pool gives for a file with no triangle
        return MESHLOD_OK;
    if (!planner || !stream)
        return ml_fail(message, MESHLOD_ERROR_ARGUMENT, "the planner or the stream is NULL");
    return ml_add_ray_mesh((ml_ray_planner*)(void*)planner, mesh, &stream->file->outline, stream, options, message);
}

void meshlod_remove_ray_mesh(meshlod_ray_planner* planner, uint32_t mesh) {
    ml_ray_planner* state = (ml_ray_planner*)(void*)planner;
    ml_ray_mesh* found = ml_find_ray_mesh(state, mesh);
    if (!found)
        return;
    for (uint32_t i = 0; i < found->cut_count; ++i)
        ml_drop_cut(state, &found->cuts[i]);
    ml_return_range(&state->heap, found->root_table);
    state->root_words -= found->root_table.count;
    state->meshes[found->place] = state->meshes[--state->mesh_count];
    state->meshes[found->place]->place = found->place;
    state->numbered[mesh] = NULL;
    ml_release_storage(found->storage);
}
