// meshlod build
#include <stdio.h>
#include <string.h>

#include "build_options.h"
#include "materials.h"
#include "report.h"
#include "source.h"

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
    advise_on_precision(&file.outline);
    meshlod_release_file(&file);
}

const command build_command = {.name = "build",
                               .usage = "MESH -o OUT.mlod [--fast] [--threads N] [--compress] [--json]",
                               .summary = "Builds the meshlet hierarchy of a model.",
                               .run = run};
