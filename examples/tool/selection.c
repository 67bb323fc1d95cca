#include "selection.h"

#include <stdio.h>
#include <stdlib.h>

void add_cut_options(command_line* line, cut_request* request) {
    *request = (cut_request){.pixels = 1, .height = STANDARD_HEIGHT};
    add_option(line, "--error", "E", OPTION_NUMBER, &request->error,
               "the coarsest cut within E mesh units; 0 is the source");
    add_option(line, "--triangles", "N", OPTION_COUNT, &request->triangles, "the finest cut with at most N triangles");
    add_option(line, "--level", "L", OPTION_COUNT, &request->level, "one level as a whole mesh; 0 is the source");
    add_option(line, "--eye", "X,Y,Z", OPTION_POINT, request->eye,
               "the cut for a camera there, with a view of 60 degrees");
    add_option(line, "--pixels", "P", OPTION_NUMBER, &request->pixels, "the error that the camera may see; default 1");
}

int read_cut_kind(const command_line* line, cut_request* request) {
    int by_error = was_given(line, &request->error), by_triangles = was_given(line, &request->triangles);
    int count = by_error + by_triangles + was_given(line, &request->level);
    if (count > 1)
        fail_usage(line, "give only one of --error, --triangles and --level");
    if (count && was_given(line, &request->pixels))
        fail_usage(line, "--pixels does not go with --error, --triangles or --level");
    request->kind = by_error ? CUT_BY_ERROR : by_triangles ? CUT_BY_TRIANGLES : count ? CUT_BY_LEVEL : CUT_BY_EYE;
    return count;
}

meshlod_hierarchy load_hierarchy(const char* path, const meshlod_host* host) {
    void* data;
    size_t size;
    meshlod_hierarchy hierarchy;
    require(read_file(&data, &size, path, &last_message), path);
    meshlod_result result = meshlod_load(&hierarchy, data, size, host, &last_message);
    free(data);
    require_ok(result, path);
    return hierarchy;
}

static meshlod_result find_meshlets(selection* chosen, const meshlod_hierarchy* h, const cut_request* request) {
    meshlod_cut* cut = &chosen->cut;
    if (request->kind == CUT_BY_TRIANGLES)
        return meshlod_cut_by_triangles(cut, chosen->meshlets, h->meshlet_count, h, request->triangles, &last_message);
    if (request->kind == CUT_BY_LEVEL)
        return meshlod_cut_by_level(cut, chosen->meshlets, h->meshlet_count, h, request->level, &last_message);
    if (request->kind == CUT_BY_ERROR)
        return meshlod_cut_by_error(cut, chosen->meshlets, h->meshlet_count, h, request->error, &last_message);

    meshlod_view view;
    meshlod_view_options options = {.threshold = request->pixels, .has_lod_bias = request->pixels == 0};
    meshlod_result result =
        meshlod_make_point_view(&view, request->eye, STANDARD_DEGREES, request->height, &options, &last_message);
    if (result != MESHLOD_OK)
        return result;
    return meshlod_select(cut, chosen->meshlets, h->meshlet_count, h, &view, NULL, NULL, &last_message);
}

selection select_cut(const meshlod_hierarchy* hierarchy, const cut_request* request, const char* path) {
    selection chosen = {.meshlets = must_allocate(hierarchy->meshlet_count, sizeof(uint32_t))};
    require_ok(find_meshlets(&chosen, hierarchy, request), path);
    chosen.indices = must_allocate(chosen.cut.triangle_count, 3 * sizeof(uint32_t));
    chosen.materials = must_allocate(chosen.cut.triangle_count, sizeof(uint32_t));
    require_ok(meshlod_write_indices(chosen.indices, chosen.materials, chosen.cut.triangle_count, hierarchy,
                                     chosen.meshlets, chosen.cut.meshlet_count, &last_message),
               path);
    return chosen;
}

void free_selection(selection* chosen) {
    free(chosen->meshlets);
    free(chosen->indices);
    free(chosen->materials);
}

void print_cut(const meshlod_cut* cut, bool json) {
    if (json)
        printf("{\"triangles\": %u, \"meshlets\": %u, \"error\": %.9g, \"geometric_error\": %.9g}\n",
               cut->triangle_count, cut->meshlet_count, cut->error, cut->geometric_error);
    else
        printf("%u triangles in %u meshlets, with an error of %g\n", cut->triangle_count, cut->meshlet_count,
               cut->error);
}
