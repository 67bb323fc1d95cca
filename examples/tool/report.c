#include "report.h"

#include <inttypes.h>
#include <stdio.h>

#include "../common/model.h"

// By meshlod_stall.
static const struct {
    const char *name, *cause, *advice;
} stalls[] = {
    {"none", "", ""},
    {"locks", "locked vertices hold the surface", "Leave out --lock-border unless the mesh must meet a neighbour."},
    {"borders", "the borders between groups hold the surface", "Try a larger --group-triangles."},
    {"seams", "UV seams hold the surface", "Try --placement fitted, or --positions-only if no texture is needed."},
    {"materials", "each material is down to its last triangles", "Merge materials, or try --positions-only."},
    {"shape", "every further step would fold the surface or leave nothing",
     "Try --placement fitted, or --preserve-area for foliage."}};

static const char* const attribute_names[] = {"other", "normal", "tangent", "uv", "color"};

// A later release may write kinds that this one has no name for.
static uint32_t known_stall(const meshlod_level* level) {
    return level->stalled_groups && level->stall <= MESHLOD_STALL_SHAPE ? level->stall : MESHLOD_STALL_NONE;
}

static const char* attribute_name(const meshlod_attribute_slot* slot) {
    return attribute_names[slot->kind <= MESHLOD_ATTRIBUTE_COLOR ? slot->kind : MESHLOD_ATTRIBUTE_OTHER];
}

static uint32_t source_triangles(const meshlod_hierarchy* hierarchy) {
    return hierarchy->level_count ? hierarchy->levels[0].triangle_count : 0;
}

static uint32_t root_triangles(const meshlod_hierarchy* hierarchy) {
    return hierarchy->level_count ? hierarchy->levels[hierarchy->level_count - 1].triangle_count : 0;
}

static double ratio(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

void print_summary(const meshlod_file* file) {
    const meshlod_hierarchy* h = &file->outline;
    printf("triangles   %u, down to %u in the root\n", source_triangles(h), root_triangles(h));
    printf("meshlets    %u in %u groups, with %.1f of %u triangles and %.1f of %u vertices on average\n",
           h->meshlet_count, h->group_count, ratio(h->meshlet_triangle_count, h->meshlet_count),
           h->max_meshlet_triangles, ratio(h->meshlet_vertex_count, h->meshlet_count), h->max_meshlet_vertices);
    if (file->encoding != MESHLOD_ENCODING_EXACT && !file->has_sources)
        printf("vertices    %u in all pages: position", h->vertices.count);
    else
        printf("vertices    %u, %u of them new: position", h->vertices.count,
               h->vertices.count - h->vertices.source_count);
    for (uint32_t a = 0; a < h->vertices.attribute_count; ++a)
        printf(", %s", attribute_name(&h->vertices.slots[a]));
    printf("\nmaterials   %u\n", h->material_count);
    printf("bounds      radius %g about %g,%g,%g%s\n", h->bounds.radius, h->bounds.x, h->bounds.y, h->bounds.z,
           h->flags & MESHLOD_HIERARCHY_DEFORMABLE ? ", deformable" : "");
    if (is_recentred(h->origin))
        printf("origin      %.17g,%.17g,%.17g\n", h->origin[0], h->origin[1], h->origin[2]);
    printf("error       %s\n", h->flags & MESHLOD_HIERARCHY_MEASURED ? "measured" : "estimated");
    printf("file        %" PRIu64 " bytes in %u pages, ", file->sizes.total, file->page_count);
    static const char* const encodings[] = {"exact", "compressed", "packed", "packed and compressed"};
    if (file->encoding != MESHLOD_ENCODING_EXACT)
        printf("%s with a position step of %g\n", encodings[file->encoding], file->position_step);
    else
        printf("exact\n");
}

void print_levels(const meshlod_hierarchy* hierarchy) {
    printf("\nlevel  triangles  meshlets   groups       error   geometric  stalled groups\n");
    for (uint32_t l = 0; l < hierarchy->level_count; ++l) {
        const meshlod_level* level = &hierarchy->levels[l];
        printf("%5u %10u %9u %8u %11.4g %11.4g", l, level->triangle_count, level->meshlet_count, level->group_count,
               level->error, level->geometric_error);
        if (level->stalled_groups)
            printf("  %u (%s)", level->stalled_groups, stalls[known_stall(level)].name);
        printf("\n");
    }
}

typedef struct file_part {
    const char* name;
    uint64_t size;
} file_part;

enum {
    PART_COUNT = 9
};

static file_part get_part(const meshlod_file_sizes* sizes, int index) {
    file_part parts[PART_COUNT] = {
        {"groups", sizes->groups},     {"meshlets", sizes->meshlets},   {"triangles", sizes->triangles},
        {"vertices", sizes->vertices}, {"numbering", sizes->numbering}, {"other", sizes->other},
        {"total", sizes->total},       {"header", sizes->header},       {"decoded", sizes->decoded}};
    return parts[index];
}

void print_sizes(const meshlod_file* file) {
    printf("\npart               bytes   share  a source triangle\n");
    for (int i = 0; i < PART_COUNT; ++i) {
        file_part part = get_part(&file->sizes, i);
        printf("%-10s %13" PRIu64 " %6.1f%% %18.2f\n", part.name, part.size,
               100 * ratio((double)part.size, (double)file->sizes.total),
               ratio((double)part.size, source_triangles(&file->outline)));
    }
}

static void print_json_levels(const meshlod_hierarchy* hierarchy) {
    printf("\"level_table\": [");
    for (uint32_t l = 0; l < hierarchy->level_count; ++l) {
        const meshlod_level* level = &hierarchy->levels[l];
        printf("%s{\"triangles\": %u, \"meshlets\": %u, \"groups\": %u, \"error\": %.9g, \"geometric_error\": %.9g, "
               "\"stalled_groups\": %u, \"stall\": \"%s\"}",
               l ? ", " : "", level->triangle_count, level->meshlet_count, level->group_count, level->error,
               level->geometric_error, level->stalled_groups, stalls[known_stall(level)].name);
    }
    printf("]");
}

static const char* json_bool(uint32_t value) {
    return value ? "true" : "false";
}

void print_json_members(const meshlod_file* file) {
    const meshlod_hierarchy* h = &file->outline;
    printf("\"triangles\": %u, \"meshlets\": %u, \"meshlet_triangles\": %u, \"groups\": %u, \"levels\": %u, ",
           source_triangles(h), h->meshlet_count, h->meshlet_triangle_count, h->group_count, h->level_count);
    printf("\"root_triangles\": %u, \"vertices\": %u, \"source_vertices\": %u, \"materials\": %u, ", root_triangles(h),
           h->vertices.count, h->vertices.source_count, h->material_count);
    printf("\"max_meshlet_vertices\": %u, \"max_meshlet_triangles\": %u, ", h->max_meshlet_vertices,
           h->max_meshlet_triangles);
    printf("\"center\": [%.9g, %.9g, %.9g], \"radius\": %.9g, ", h->bounds.x, h->bounds.y, h->bounds.z,
           h->bounds.radius);
    printf("\"origin\": [%.17g, %.17g, %.17g], ", h->origin[0], h->origin[1], h->origin[2]);
    printf("\"measured\": %s, \"deformable\": %s, \"compressed\": %s, \"position_step\": %.9g, \"pages\": %u, ",
           json_bool(h->flags & MESHLOD_HIERARCHY_MEASURED), json_bool(h->flags & MESHLOD_HIERARCHY_DEFORMABLE),
           json_bool(file->encoding & MESHLOD_ENCODING_COMPRESSED), file->position_step, file->page_count);
    printf("\"packed\": %s, ", json_bool(file->encoding & MESHLOD_ENCODING_PACKED));
    printf("\"attributes\": [");
    for (uint32_t a = 0; a < h->vertices.attribute_count; ++a)
        printf("%s\"%s\"", a ? ", " : "", attribute_name(&h->vertices.slots[a]));
    printf("], \"bytes\": {");
    for (int i = 0; i < PART_COUNT; ++i)
        printf("%s\"%s\": %" PRIu64, i ? ", " : "", get_part(&file->sizes, i).name, get_part(&file->sizes, i).size);
    printf("}, ");
    print_json_levels(h);
}

void advise_on_stall(const meshlod_hierarchy* hierarchy) {
    if (root_triangles(hierarchy) <= 2 * hierarchy->max_meshlet_triangles)
        return;
    // A stall further down was overcome.
    for (uint32_t l = hierarchy->level_count; l-- > 0 && l + 2 >= hierarchy->level_count;) {
        const meshlod_level* level = &hierarchy->levels[l];
        uint32_t stall = known_stall(level);
        if (stall != MESHLOD_STALL_NONE) {
            fprintf(stderr, "meshlod: the build stalled at %u triangles, because near %g,%g,%g at level %u %s. %s\n",
                    root_triangles(hierarchy), level->stall_position.x, level->stall_position.y,
                    level->stall_position.z, l, stalls[stall].cause, stalls[stall].advice);
            return;
        }
    }
}

void advise_on_precision(const meshlod_hierarchy* hierarchy) {
    float slide = hierarchy->level_count ? hierarchy->levels[0].error - hierarchy->levels[0].geometric_error : 0;
    if (slide > hierarchy->bounds.radius / 500)
        fprintf(stderr,
                "meshlod: quantized UVs slide a texture by up to %g, which the errors count. Raise --uv-bits, or look "
                "for a UV far from the others.\n",
                slide);
}
