// meshlod render
#include <stdlib.h>

#include "shading.h"

enum {
    MAX_SIDE = 8192
};

static const double radians_per_degree = 0.017453292519943295;

typedef struct framing {
    uint32_t width, z_up, fit;
    float target[3];
    float distance, azimuth, elevation, zoom;
} framing;

static void add_framing_options(command_line* line, framing* frame, cut_request* request) {
    *frame = (framing){.width = 1920, .distance = 2.1f, .azimuth = 30, .elevation = 25, .zoom = 1};
    add_option(line, "--distance", "D", OPTION_NUMBER, &frame->distance,
               "in place of --eye: radii of the model from the target; default 2.1");
    add_option(line, "--azimuth", "DEGREES", OPTION_SIGNED, &frame->azimuth,
               "in place of --eye: round the up axis; default 30");
    add_option(line, "--elevation", "DEGREES", OPTION_SIGNED, &frame->elevation,
               "in place of --eye: above the horizon; default 25");
    add_option(line, "--target", "X,Y,Z", OPTION_POINT, frame->target, "where to look; default: the model's centre");
    add_option(line, "--up", "y|z", OPTION_CHOICE, &frame->z_up, "the model's up axis; default y");
    add_option(line, "--width", "N", OPTION_COUNT, &frame->width, "in pixels; default 1920");
    add_option(line, "--height", "N", OPTION_COUNT, &request->height,
               "in pixels, which --pixels counts in; default 1080");
    add_option(line, "--fit", "", OPTION_SWITCH, &frame->fit, "magnify the same cut until it fills the picture");
    add_option(line, "--zoom", "Z", OPTION_NUMBER, &frame->zoom, "magnify the same cut Z times, after --fit");
}

static void check_framing(const command_line* line, const framing* frame, const cut_request* request) {
    if (frame->width < 1 || frame->width > MAX_SIDE || request->height < 1 || request->height > MAX_SIDE)
        fail_usage(line, "--width and --height go from 1 to %d", MAX_SIDE);
    if (frame->zoom == 0 || frame->distance == 0)
        fail_usage(line, "--zoom and --distance must be above 0");
    if (was_given(line, request->eye) &&
        (was_given(line, &frame->distance) || was_given(line, &frame->azimuth) || was_given(line, &frame->elevation)))
        fail_usage(line, "--eye does not go with --distance, --azimuth or --elevation");
}

static vector orbit_direction(const framing* frame) {
    double azimuth = frame->azimuth * radians_per_degree, elevation = frame->elevation * radians_per_degree;
    vector y_up = {sin(azimuth) * cos(elevation), sin(elevation), cos(azimuth) * cos(elevation)};
    return frame->z_up ? (vector){y_up.x, -y_up.z, y_up.y} : y_up;
}

static camera aim_camera(vector eye, vector target, const framing* frame, uint32_t height) {
    vector up = frame->z_up ? (vector){0, 0, 1} : (vector){0, 1, 0};
    camera view = {.eye = eye, .width = frame->width * SAMPLES_ACROSS, .height = height * SAMPLES_ACROSS};
    view.ahead = normalize(add_scaled(target, eye, -1));
    if (dot(view.ahead, view.ahead) == 0) // the eye is at the target
        view.ahead = add_scaled(view.ahead, orbit_direction(frame), -1);
    view.right = normalize(cross(view.ahead, up));
    if (dot(view.right, view.right) == 0) // straight up or down
        view.right = (vector){1, 0, 0};
    view.down = cross(view.ahead, view.right);
    view.focal_length = view.height / 2.0 / tan(STANDARD_DEGREES / 2.0 * radians_per_degree);
    return view;
}

// By the source's vertices and not the cut's, so that pictures of two cuts can be laid over each other.
static void fit_camera(camera* view, const meshlod_vertices* vertices) {
    double widest = 0;
    for (uint32_t v = 0; v < vertices->source_count; ++v) {
        vector p = rotate_to_camera(view, add_scaled(load_vector(get_position(vertices, v)), view->eye, -1));
        if (p.z <= 0)
            return;
        widest = fmax(widest, fmax(fabs(p.x) / view->width, fabs(p.y) / view->height) / p.z);
    }
    if (widest > 0)
        view->focal_length = 0.48 / widest;
}

// Also gives the request its eye.
static camera place_camera(const command_line* line, const framing* frame, cut_request* request,
                           const meshlod_hierarchy* hierarchy) {
    meshlod_sphere bounds = hierarchy->bounds;
    vector target =
        was_given(line, frame->target) ? load_vector(frame->target) : (vector){bounds.x, bounds.y, bounds.z};
    if (!was_given(line, request->eye)) {
        vector eye = add_scaled(target, orbit_direction(frame), (double)frame->distance * bounds.radius);
        request->eye[0] = (float)eye.x;
        request->eye[1] = (float)eye.y;
        request->eye[2] = (float)eye.z;
    }
    camera view = aim_camera(load_vector(request->eye), target, frame, request->height);
    if (frame->fit)
        fit_camera(&view, &hierarchy->vertices);
    view.focal_length *= frame->zoom;
    return view;
}

// Takes over the cut's picture. The source is the file's finest level.
static uint8_t* add_source_and_difference(uint8_t* of_cut, const meshlod_hierarchy* hierarchy, const camera* view,
                                          coloring colors, bool wireframe, const char* path) {
    selection finest = select_cut(hierarchy, &(cut_request){.kind = CUT_BY_LEVEL}, path);
    uint8_t* of_source = draw_cut(hierarchy, &finest, view, colors, wireframe);
    uint8_t* pixels = compare_pictures(of_cut, of_source, view->width / SAMPLES_ACROSS, view->height / SAMPLES_ACROSS);
    free(of_cut);
    free(of_source);
    free_selection(&finest);
    return pixels;
}

static void run(command_line* line) {
    cut_request request;
    framing frame;
    uint32_t colors = BY_LIGHT, wireframe = 0, compare = 0, json = 0;
    add_option(line, "--color", COLORING_NAMES, OPTION_CHOICE, &colors, "what the colours show; checker shows the UVs");
    add_option(line, "--wireframe", "", OPTION_SWITCH, &wireframe, "also draw the triangles' edges");
    add_option(line, "--compare", "", OPTION_SWITCH, &compare,
               "draw the cut, its source and their difference side by side");
    add_cut_options(line, &request);
    add_framing_options(line, &frame, &request);
    add_option(line, "--json", "", OPTION_SWITCH, &json, "print one JSON object");
    parse_command_line(line);
    read_cut_kind(line, &request);
    check_framing(line, &frame, &request);

    meshlod_hierarchy hierarchy = load_hierarchy(line->input, NULL);
    if (colors == BY_CHECKER && !find_slot(&hierarchy.vertices, MESHLOD_ATTRIBUTE_UV, 0))
        fail_input(line->input, "it has no UVs for --color checker to show");
    camera view = place_camera(line, &frame, &request, &hierarchy);
    selection chosen = select_cut(&hierarchy, &request, line->input);
    uint8_t* pixels = draw_cut(&hierarchy, &chosen, &view, colors, wireframe);
    if (compare)
        pixels = add_source_and_difference(pixels, &hierarchy, &view, colors, wireframe, line->input);
    require(write_png(line->output, pixels, frame.width * (compare ? COMPARED_PANELS : 1), request.height, 3,
                      &last_message),
            line->output);
    print_cut(&chosen.cut, json);
    free(pixels);
    free_selection(&chosen);
    meshlod_release_hierarchy(&hierarchy);
}

const command render_command = {
    .name = "render",
    .usage = "IN.mlod -o OUT.png [--color MODE] [--compare] [--distance D] [--fit]",
    .summary = "Draws a cut on the CPU: the one that its camera needs, unless an option names another.",
    .run = run};
