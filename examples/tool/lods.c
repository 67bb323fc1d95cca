// meshlod lods
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/gltf/add_mesh.h"
#include "../common/gltf/images.h"
#include "../common/gltf/write.h"
#include "source.h"

// At most one of these names the levels.
typedef struct level_lists {
    number_list ratios, triangles, errors;
} level_lists;

static void add_chain_options(command_line* line, meshlod_chain_options* options, level_lists* lists) {
    add_option(line, "--ratios", "R,...", OPTION_LIST, &lists->ratios,
               "a level for each share of the source's triangles");
    add_option(line, "--triangles", "N,...", OPTION_LIST, &lists->triangles, "a level for each count of triangles");
    add_option(line, "--errors", "E,...", OPTION_LIST, &lists->errors, "a level for each error, in mesh units");
    add_option(line, "--reduction", "R", OPTION_NUMBER, &options->reduction,
               "with no list: the share that each level keeps; default 0.5");
    add_option(line, "--max-levels", "N", OPTION_COUNT, &options->max_levels, "with no list: the source included");
    add_option(line, "--min-triangles", "N", OPTION_COUNT, &options->min_triangles, "with no list: default 64");
    add_option(line, "--pixels", "P", OPTION_NUMBER, &options->threshold,
               "the error for the levels' distances, of 1080 over 60 degrees; default 1");
}

static uint32_t read_targets(meshlod_chain_target* targets, const level_lists* lists, const command_line* line) {
    if (!!lists->ratios.count + !!lists->triangles.count + !!lists->errors.count > 1)
        fail_usage(line, "give only one of --ratios, --triangles and --errors");
    uint32_t count = lists->ratios.count + lists->triangles.count + lists->errors.count;
    for (uint32_t i = 0; i < count; ++i) {
        float triangles = lists->triangles.numbers[i];
        if (lists->triangles.count && (triangles < 1 || triangles > MESHLOD_MAX_TRIANGLES))
            fail_usage(line, "--triangles takes counts from 1 to %u, not %g", MESHLOD_MAX_TRIANGLES, triangles);
        targets[i] = (meshlod_chain_target){.ratio = lists->ratios.numbers[i],
                                            .triangle_count = (uint32_t)triangles,
                                            .error = lists->errors.numbers[i]};
    }
    return count;
}

// "FOLDER/NAME_lod3.glb" for level 3 of "any/NAME.fbx", and then `suffix`. Free it with free.
static char* level_path(const command_line* line, uint32_t level, const char* suffix) {
    const char *name = file_name(line->input), *dot = strrchr(name, '.');
    size_t folder_length = strlen(line->output), capacity = folder_length + strlen(name) + 32;
    char* path = must_allocate(capacity, 1);
    snprintf(path, capacity, "%s%s%.*s_lod%u.glb%s", line->output, line->output[folder_length - 1] == '/' ? "" : "/",
             (int)(dot ? (size_t)(dot - name) : strlen(name)), name, level, suffix);
    return path;
}

static bool write_level(const char* path, const meshlod_chain* chain, uint32_t index, const model* loaded) {
    const meshlod_chain_level* level = &chain->levels[index];
    uint32_t* materials = must_allocate(level->triangle_count, sizeof(uint32_t));
    const meshlod_material_range* ranges = chain->materials + level->first_material;
    for (const meshlod_material_range* range = ranges; range != ranges + level->material_count; ++range)
        for (uint32_t t = 0; t < range->count; ++t)
            materials[range->first - level->first_triangle + t] = range->material;
    meshlod_attribute attributes[MESHLOD_MAX_ATTRIBUTES];
    meshlod_mesh mesh =
        describe_triangles(attributes, &chain->vertices, chain->indices + 3 * (size_t)level->first_triangle, materials,
                           level->triangle_count);
    char name[16];
    snprintf(name, sizeof(name), "lod%u", index);
    gltf document;
    make_model_gltf(&document, &mesh, loaded, name);
    relocate_images(&document, path, false);
    bool ok = write_gltf(&document, path, &last_message);
    close_gltf(&document);
    free(materials);
    return ok;
}

// The levels of an earlier run are replaced, and any coarser ones removed, only once all the new ones are written.
static void write_levels(const command_line* line, const meshlod_chain* chain, const model* loaded) {
    bool made_folder = make_folder(line->output), ok = true;
    if (!made_folder && errno != EEXIST)
        fail_input(line->output, "%s", strerror(errno));
    for (uint32_t l = 0; ok && l < chain->level_count; ++l) {
        char* draft = level_path(line, l, ".draft");
        ok = write_level(draft, chain, l, loaded);
        free(draft);
    }
    for (uint32_t l = 0; l < chain->level_count; ++l) {
        char *draft = level_path(line, l, ".draft"), *path = level_path(line, l, "");
        ok = ok && (move_file(draft, path) || set_message(&last_message, "level %u: %s", l, strerror(errno)));
        remove(draft);
        free(draft);
        free(path);
    }
    for (uint32_t l = chain->level_count; ok && l < MESHLOD_MAX_LEVELS; ++l) {
        char* stale = level_path(line, l, "");
        ok = remove(stale) == 0 || errno == ENOENT ||
             set_message(&last_message, "level %u of an earlier run: %s", l, strerror(errno));
        free(stale);
    }
    if (!ok && made_folder)
        remove_folder(line->output);
    require(ok, line->output);
}

static void print_levels(const command_line* line, const meshlod_chain* chain, bool json) {
    fputs(json ? "{\"levels\": [" : "level  triangles       error   geometric     distance  file\n", stdout);
    for (uint32_t l = 0; l < chain->level_count; ++l) {
        const meshlod_chain_level* level = &chain->levels[l];
        char* path = level_path(line, l, "");
        if (json) {
            printf("%s{\"file\": ", l ? ", " : "");
            print_json_value(make_text(path, strlen(path)));
            printf(", \"triangles\": %u, \"error\": %.9g, \"geometric_error\": %.9g, \"distance\": %.9g}",
                   level->triangle_count, level->error, level->geometric_error, level->distance);
        } else {
            printf("%5u %10u %11.4g %11.4g %12.4g  %s\n", l, level->triangle_count, level->error,
                   level->geometric_error, level->distance, path);
        }
        free(path);
    }
    fputs(json ? "]}\n" : "", stdout);
}

static void run(command_line* line) {
    source input = {0};
    meshlod_chain_options options = {0};
    level_lists lists = {0};
    uint32_t json = 0;
    add_chain_options(line, &options, &lists);
    add_source_options(line, &input);
    add_option(line, "--json", "", OPTION_SWITCH, &json, "print one JSON object");
    parse_command_line(line);
    meshlod_chain_target targets[MESHLOD_MAX_LEVELS];
    options.targets = targets;
    options.target_count = read_targets(targets, &lists, line);

    open_source(&input, line, MODEL_KEEP_MATERIALS | MODEL_FILE_UVS);
    options.preset = input.options.preset;
    options.simplify = input.options.simplify;
    options.normals = input.options.normals;
    meshlod_chain chain;
    require_built(meshlod_build_chain(&chain, &input.model.mesh, &options, &input.host, &last_message), &input, line);
    write_levels(line, &chain, &input.model);
    print_levels(line, &chain, json);
    meshlod_release_chain(&chain);
    close_source(&input);
}

const command lods_command = {.name = "lods",
                              .usage = "MESH -o DIR [--ratios R,... | --triangles N,... | --errors E,...] [--json]",
                              .summary = "Writes a chain of discrete levels as binary glTF files, the source first.",
                              .run = run};
