// meshlod cut. It writes its two formats itself: Assimp's exporters weld with a tolerance, which could move a vertex.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../common/model.h"
#include "selection.h"
#include "surface.h"

// A cut with only the vertices that it uses, and the first attribute of each kind that both formats know.
typedef struct exported {
    surface cut;
    compact_vertices used;
    const meshlod_attribute_slot *normal, *uv, *color;
    bool has_materials;
    const double* origin;
} exported;

static void write_origin(FILE* out, const char* comment, const double* origin) {
    if (is_recentred(origin))
        fprintf(out, "%s origin %.17g %.17g %.17g\n", comment, origin[0], origin[1], origin[2]);
}

static void write_ply_header(FILE* out, const exported* mesh) {
    const uint32_t one = 1;
    fprintf(out, "ply\nformat binary_%s_endian 1.0\n", *(const uint8_t*)&one ? "little" : "big");
    write_origin(out, "comment", mesh->origin);
    fprintf(out, "element vertex %u\nproperty float x\nproperty float y\nproperty float z\n", mesh->used.count);
    if (mesh->normal)
        fputs("property float nx\nproperty float ny\nproperty float nz\n", out);
    if (mesh->uv)
        fputs("property float s\nproperty float t\n", out);
    if (mesh->color)
        fputs("property uchar red\nproperty uchar green\nproperty uchar blue\nproperty uchar alpha\n", out);
    fprintf(out, "element face %u\nproperty list uchar uint vertex_indices\n", mesh->cut.triangle_count);
    fputs(mesh->has_materials ? "property uint material_index\nend_header\n" : "end_header\n", out);
}

static void write_ply(FILE* out, const exported* mesh) {
    const meshlod_vertices* vertices = mesh->cut.vertices;
    write_ply_header(out, mesh);
    for (const uint32_t* v = mesh->used.originals; v != mesh->used.originals + mesh->used.count; ++v) {
        fwrite(get_position(vertices, *v), sizeof(float), 3, out);
        if (mesh->normal)
            fwrite(get_attribute(vertices, mesh->normal, *v), sizeof(float), 3, out);
        if (mesh->uv)
            fwrite(get_attribute(vertices, mesh->uv, *v), sizeof(float), 2, out);
        for (uint32_t k = 0; mesh->color && k < 4; ++k) {
            float value = k < mesh->color->components ? get_attribute(vertices, mesh->color, *v)[k] : 1;
            fputc((int)lroundf(255 * fminf(fmaxf(value, 0), 1)), out);
        }
    }
    for (size_t t = 0; t < mesh->cut.triangle_count; ++t) {
        fputc(3, out);
        fwrite(mesh->used.indices + 3 * t, sizeof(uint32_t), 3, out);
        if (mesh->has_materials)
            fwrite(mesh->cut.materials + t, sizeof(uint32_t), 1, out);
    }
}

// Nine digits give back every float.
static void write_floats(FILE* out, const char* before, const float* floats, int count) {
    fputs(before, out);
    for (int k = 0; k < count; ++k)
        fprintf(out, " %.9g", floats[k]);
}

static void write_obj(FILE* out, const exported* mesh) {
    const meshlod_vertices* vertices = mesh->cut.vertices;
    write_origin(out, "#", mesh->origin);
    for (const uint32_t* v = mesh->used.originals; v != mesh->used.originals + mesh->used.count; ++v) {
        write_floats(out, "v", get_position(vertices, *v), 3);
        if (mesh->color)
            write_floats(out, "", get_attribute(vertices, mesh->color, *v), 3);
        if (mesh->uv)
            write_floats(out, "\nvt", get_attribute(vertices, mesh->uv, *v), 2);
        if (mesh->normal)
            write_floats(out, "\nvn", get_attribute(vertices, mesh->normal, *v), 3);
        fputc('\n', out);
    }
    for (size_t t = 0; t < mesh->cut.triangle_count; ++t) {
        if (mesh->has_materials && (t == 0 || mesh->cut.materials[t] != mesh->cut.materials[t - 1]))
            fprintf(out, "usemtl material_%u\n", mesh->cut.materials[t]);
        fputc('f', out);
        for (size_t k = 0; k < 3; ++k) {
            uint32_t number = mesh->used.indices[3 * t + k] + 1;
            fprintf(out, " %u", number);
            if (mesh->uv)
                fprintf(out, "/%u", number);
            if (mesh->normal)
                fprintf(out, "%s/%u", mesh->uv ? "" : "/", number);
        }
        fputc('\n', out);
    }
}

static void write_cut(const char* path, const meshlod_hierarchy* hierarchy, const selection* chosen) {
    const meshlod_vertices* vertices = &hierarchy->vertices;
    exported mesh = {.cut = {vertices, chosen->indices, chosen->materials, chosen->cut.triangle_count},
                     .used = compact(chosen->indices, 3 * (size_t)chosen->cut.triangle_count, vertices->count),
                     .normal = find_slot(vertices, MESHLOD_ATTRIBUTE_NORMAL, 0),
                     .uv = find_slot(vertices, MESHLOD_ATTRIBUTE_UV, 0),
                     .color = find_slot(vertices, MESHLOD_ATTRIBUTE_COLOR, 0),
                     .has_materials = hierarchy->material_count > 1,
                     .origin = hierarchy->origin};
    new_file file;
    if (!begin_file(&file, path))
        fail_input(path, "%s", strerror(errno));
    (has_file_extension(path, ".obj") ? write_obj : write_ply)(file.stream, &mesh);
    if (!finish_file(&file))
        fail_input(path, "%s", strerror(errno));
    free(mesh.used.originals);
    free(mesh.used.indices);
}

static void run(command_line* line) {
    cut_request request;
    uint32_t json = 0;
    add_cut_options(line, &request);
    add_option(line, "--json", "", OPTION_SWITCH, &json, "print one JSON object");
    parse_command_line(line);
    if (read_cut_kind(line, &request) + was_given(line, request.eye) != 1)
        fail_usage(line, "give one of --error, --triangles, --level and --eye");

    meshlod_hierarchy hierarchy = load_hierarchy(line->input, NULL);
    selection chosen = select_cut(&hierarchy, &request, line->input);
    write_cut(line->output, &hierarchy, &chosen);
    print_cut(&chosen.cut, json);
    free_selection(&chosen);
    meshlod_release_hierarchy(&hierarchy);
}

const command cut_command = {
    .name = "cut",
    .usage = "IN.mlod -o OUT.ply (--error E | --triangles N | --level L | --eye X,Y,Z [--pixels P]) [--json]",
    .summary = "Writes a cut with no culling, as binary PLY or, by extension, OBJ. An eye has 1080 pixels.",
    .run = run};
