#include "build_options.h"

void add_hierarchy_options(command_line* line, meshlod_build_options* options) {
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
    add_option(line, "--ray-tracing", "", OPTION_SWITCH, &options->meshlets.ray_tracing,
               "shape meshlets by surface area cost, for cluster structures");
    add_option(line, "--partitioner", "metis|meshoptimizer|built-in", OPTION_CHOICE, &options->grouping.partitioner,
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

void add_encoding_options(command_line* line, encoding* file) {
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

void check_encoding(const command_line* line, encoding* file) {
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
