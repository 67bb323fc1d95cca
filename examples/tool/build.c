// meshlod build
#include <stdio.h>
#include <string.h>

#include "materials.h"
#include "report.h"
#include "source.h"

static void add_hierarchy_options(command_line* line, meshlod_build_options* options) {
    add_option(line, "--deformable", "", OPTION_SWITCH, &options->deformable,
               "for skinned and morphed meshes: even density, no cone culling");
    add_option(line, "--bounds-padding", "D", OPTION_NUMBER, &options->bounds_padding,
               "the farthest that a vertex will move, in mesh units");
    add_option(line, "--meshlet-vertices", "N", OPTION_COUNT, &options->meshlets.max_vertices, "3 to 256; default 128");
    add_option(line, "--meshlet-triangles", "N", OPTION_COUNT, &options->meshlets.max_triangles,
               "1 to 256; default 128");
    add_option(line, "--cone-weight", "W", OPTION_NUMBER, &options->meshlets.cone_weight,
               "0 to 1: favour narrow normal cones over small spheres");
    add_option(line, "--optimize-order", "", OPTION_SWITCH, &options->meshlets.optimize_order,
               "order each meshlet's triangles for vertex reuse");
    add_option(line, "--partitioner", "metis|meshoptimizer", OPTION_CHOICE, &options->grouping.partitioner,
               "what groups the meshlets")
        ->first = MESHLOD_PARTITIONER_METIS;
    add_option(line, "--group-triangles", "N", OPTION_COUNT, &options->grouping.group_triangles,
               "the size of group to aim for");
    add_option(line, "--reduction", "R", OPTION_NUMBER, &options->reduction,
               "the share of triangles that a level aims to keep, 0.1 to 0.8");
    add_option(line, "--max-levels", "N", OPTION_COUNT, &options->max_levels, "stop at this many levels");
    add_option(line, "--root-triangles", "N", OPTION_COUNT, &options->root_triangles,
               "stop at a level with no more than this");
}

typedef struct encoding {
    meshlod_save_options options;
    uint32_t packed;
    uint32_t bits[MESHLOD_ATTRIBUTE_COLOR + 1]; // by kind
} encoding;

static void add_encoding_options(command_line* line, encoding* file) {
    add_option(line, "--page-size", "BYTES", OPTION_COUNT, &file->options.page_size,
               "the most that a page decodes to; default 65536");
    add_option(line, "--keep-sources", "", OPTION_SWITCH, &file->options.keep_sources,
               "store each vertex's source vertex in the pages");
    add_option(line, "--packed", "", OPTION_SWITCH, &file->packed,
               "quantize, into pages that are drawn as they are stored");
    add_option(line, "--compress", "", OPTION_SWITCH, &file->options.encoding, "quantize and compress");
    add_option(line, "--position-step", "D", OPTION_NUMBER, &file->options.position_step,
               "with either: the grid's spacing, in mesh units");
    add_option(line, "--normal-bits", "N", OPTION_COUNT, &file->bits[MESHLOD_ATTRIBUTE_NORMAL], "with either: 4 to 24");
    add_option(line, "--tangent-bits", "N", OPTION_COUNT, &file->bits[MESHLOD_ATTRIBUTE_TANGENT], "the same");
    add_option(line, "--uv-bits", "N", OPTION_COUNT, &file->bits[MESHLOD_ATTRIBUTE_UV], "the same");
    add_option(line, "--color-bits", "N", OPTION_COUNT, &file->bits[MESHLOD_ATTRIBUTE_COLOR], "the same");
}

static void check_encoding(const command_line* line, encoding* file) {
    file->options.encoding |= file->packed ? MESHLOD_ENCODING_PACKED : 0;
    bool tuned = file->options.position_step > 0;
    for (int kind = 0; kind <= MESHLOD_ATTRIBUTE_COLOR; ++kind) {
        if (was_given(line, &file->bits[kind]) && (file->bits[kind] < 4 || file->bits[kind] > 24))
            fail_usage(line, "an attribute takes 4 to 24 bits, not %u", file->bits[kind]);
        tuned = tuned || file->bits[kind];
    }
    if (tuned && file->options.encoding == MESHLOD_ENCODING_EXACT)
        fail_usage(line, "--position-step and the options for bits need --compress or --packed");
}

// From the saved header, since compression changes errors and counts.
static void report(const meshlod_file* file, const model* loaded, double seconds, bool json) {
    if (json) {
        printf("{");
        print_json_members(file);
        print_json_materials(loaded);
        printf(", \"build_seconds\": %.6f}\n", seconds);
    } else {
        print_summary(file);
        printf("built in    %.2f s\n", seconds);
        print_materials(loaded);
        print_levels(&file->outline);
    }
}

static void run(command_line* line) {
    source input = {0};
    encoding format = {0};
    uint32_t json = 0;
    add_source_options(line, &input);
    add_reading_options(line, &input);
    add_hierarchy_options(line, &input.options);
    add_encoding_options(line, &format);
    add_option(line, "--json", "", OPTION_SWITCH, &json, "print one JSON object");
    parse_command_line(line);
    check_encoding(line, &format);

    open_source(&input, line, input.options.deformable ? MODEL_BIND_POSE : 0);
    meshlod_hierarchy hierarchy;
    double start = seconds_now();
    meshlod_result result = meshlod_build(&hierarchy, &input.model.mesh, &input.options, &input.host, &last_message);
    double seconds = seconds_now() - start;
    require_built(result, &input, line);
    if (input.model.mesh.keys && !input.options.deformable)
        fputs("meshlod: the model has bones or morph targets. To animate it, add --deformable and --bounds-padding.\n",
              stderr);
    free_model_mesh(&input.model);
    memcpy(hierarchy.origin, input.model.origin, sizeof(hierarchy.origin));

    for (uint32_t a = 0; a < hierarchy.vertices.attribute_count; ++a)
        format.options.attribute_bits[a] = (uint8_t)format.bits[hierarchy.vertices.slots[a].kind];
    meshlod_bytes bytes;
    require_built(meshlod_save(&bytes, &hierarchy, &format.options, &input.host, &last_message), &input, line);
    meshlod_release_hierarchy(&hierarchy);
    meshlod_file file;
    require_ok(meshlod_open(&file, bytes.data, bytes.size, NULL, &last_message), line->output);
    require(write_file(line->output, bytes.data, bytes.size, &last_message), line->output);
    meshlod_release_bytes(&bytes);

    report(&file, &input.model, seconds, json);
    close_source(&input);
    if (!input.options.max_levels && !input.options.root_triangles)
        advise_on_stall(&file.outline);
    meshlod_release_file(&file);
}

const command build_command = {.name = "build",
                               .usage = "MESH -o OUT.mlod [--fast] [--threads N] [--compress] [--json]",
                               .summary = "Builds the meshlet hierarchy of a model.",
                               .run = run};
