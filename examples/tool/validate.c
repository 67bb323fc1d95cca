// meshlod validate
#include <math.h>
#include <stdio.h>

#include "../common/model.h"
#include "selection.h"
#include "texture_check.h"

typedef struct measured_cut {
    uint32_t triangles;
    float claimed, claimed_slide;
    meshlod_distance distance;
    float slide; // of its textures; below 0 if they were not checked
} measured_cut;

// Budgets fall by 4 from the source to the root, so 32 bits of triangles make at most this many.
enum {
    MAX_CUTS = 18
};

// Cuts by budget mix levels, so they test more of the promise than whole levels would.
static uint32_t measure_cuts(measured_cut* cuts, const meshlod_hierarchy* hierarchy, const meshlod_mesh* source,
                             const meshlod_host* host, const char* path) {
    uint32_t root = hierarchy->levels[hierarchy->level_count - 1].triangle_count, count = 0;
    texture_check textures;
    begin_texture_check(&textures, hierarchy, source, host, path);
    for (uint32_t budget = hierarchy->levels[0].triangle_count / 2; count < MAX_CUTS; budget /= 4) {
        cut_request request = {.kind = CUT_BY_TRIANGLES, .triangles = budget > root ? budget : root};
        selection chosen = select_cut(hierarchy, &request, path);
        meshlod_mesh mesh = {.positions = hierarchy->vertices.positions,
                             .vertex_count = hierarchy->vertices.count,
                             .indices = chosen.indices,
                             .triangle_count = chosen.cut.triangle_count};
        measured_cut* cut = &cuts[count++];
        *cut = (measured_cut){.triangles = chosen.cut.triangle_count,
                              .claimed = chosen.cut.geometric_error,
                              .claimed_slide = chosen.cut.error,
                              .slide = textures.set_count ? measure_slide(&textures, &chosen) : -1};
        require_ok(meshlod_measure(&cut->distance, &mesh, source, host, &last_message), path);
        free_selection(&chosen);
        if (budget <= root)
            break;
    }
    end_texture_check(&textures);
    return count;
}

static float larger_distance(const measured_cut* cut) {
    return fmaxf(cut->distance.source_to_cut, cut->distance.cut_to_source);
}

// A measurement is itself an upper bound, up to 1% and some rounding above the true distance. That rounding is of the
// whole mesh's size, and so is the distance by which a build may move a point to close a seam.
static void check_claims(const measured_cut* cut, const meshlod_hierarchy* hierarchy, const char* path,
                         const char* source_path) {
    meshlod_sphere bounds = hierarchy->bounds;
    float rounding = 1e-5f * (fabsf(bounds.x) + fabsf(bounds.y) + fabsf(bounds.z) + bounds.radius);
    if (!(larger_distance(cut) <= 1.01f * cut->claimed + rounding))
        fail_input(path, "the cut of %u triangles is %g from %s, but claims %g. Is that its source?", cut->triangles,
                   larger_distance(cut), source_path, cut->claimed);
    // Level 0 has an error only in a file that rounds its vertices. That takes each texture at its mean size on a
    // meshlet, and the deviation counts one that is stretched up to four times as far.
    if (cut->slide > 1.01f * cut->claimed_slide + 4 * hierarchy->levels[0].error + rounding)
        fail_input(path,
                   "a texture on the cut of %u triangles is at least %g from its place in %s, but claims %g. Have the "
                   "UVs changed?",
                   cut->triangles, cut->slide, source_path, cut->claimed_slide);
}

static void print_table(const measured_cut* cuts, uint32_t count) {
    if (count)
        printf(" triangles     claimed  source to cut  cut to source  measured / claimed%s\n",
               cuts->slide < 0 ? "" : "  texture slide       error");
    for (const measured_cut* cut = cuts; cut != cuts + count; ++cut) {
        printf("%10u %11.4g %14.4g %14.4g", cut->triangles, cut->claimed, cut->distance.source_to_cut,
               cut->distance.cut_to_source);
        if (cut->claimed > 0)
            printf(" %19.3f", larger_distance(cut) / cut->claimed);
        else if (cut->slide >= 0)
            printf("%20s", "");
        if (cut->slide >= 0)
            printf(" %14.4g %11.4g", cut->slide, cut->claimed_slide);
        printf("\n");
    }
}

static void print_json(const measured_cut* cuts, uint32_t count, bool measured) {
    printf("{\"measured\": %s, \"cuts\": [", measured ? "true" : "false");
    for (uint32_t i = 0; i < count; ++i) {
        printf("%s{\"triangles\": %u, \"geometric_error\": %.9g, \"source_to_cut\": %.9g, \"cut_to_source\": %.9g",
               i ? ", " : "", cuts[i].triangles, cuts[i].claimed, cuts[i].distance.source_to_cut,
               cuts[i].distance.cut_to_source);
        if (cuts[i].slide >= 0)
            printf(", \"error\": %.9g, \"texture_slide\": %.9g", cuts[i].claimed_slide, cuts[i].slide);
        printf("}");
    }
    printf("]}\n");
}

static void run(command_line* line) {
    const char* source_path = NULL;
    meshlod_host host = {0};
    uint32_t json = 0;
    add_option(line, "--source", "MESH", OPTION_TEXT, &source_path, "also measure several cuts against this model");
    add_option(line, "--threads", "N", OPTION_COUNT, &host.thread_count, "default: one for each core");
    add_option(line, "--json", "", OPTION_SWITCH, &json, "print one JSON object");
    parse_command_line(line);

    meshlod_hierarchy hierarchy = load_hierarchy(line->input, &host);
    require_ok(meshlod_validate(&hierarchy, &host, &last_message), line->input);

    measured_cut cuts[MAX_CUTS];
    uint32_t count = 0;
    if (source_path) {
        model source;
        uint32_t flags =
            (hierarchy.flags & MESHLOD_HIERARCHY_TEXTURES_MEASURED ? MODEL_FILE_UVS : MODEL_POSITIONS_ONLY) |
            (hierarchy.flags & MESHLOD_HIERARCHY_DEFORMABLE ? MODEL_BIND_POSE : 0);
        require(read_model_at(&source, source_path, flags, hierarchy.origin, &last_message), source_path);
        if (!hierarchy.level_count)
            fail_input(line->input, "it has no triangle, but %s has", source_path);
        count = measure_cuts(cuts, &hierarchy, &source.mesh, &host, line->input);
        free_model(&source);
    }

    bool measured = hierarchy.flags & MESHLOD_HIERARCHY_MEASURED;
    if (json)
        print_json(cuts, count, measured);
    else
        print_table(cuts, count);
    for (const measured_cut* cut = cuts; measured && cut != cuts + count; ++cut)
        check_claims(cut, &hierarchy, line->input, source_path);
    if (!json)
        printf("valid%s\n", !count     ? ""
                            : measured ? ", and each cut is within its claim"
                                       : "; its errors are estimates, and promise nothing");
    meshlod_release_hierarchy(&hierarchy);
}

const command validate_command = {
    .name = "validate",
    .usage = "IN.mlod [--source MESH] [--json]",
    .summary = "Checks every rule of a hierarchy and, given its source, the errors that it claims.",
    .run = run};
