#include "settings.h"

#include <string.h>

#include "scene.h"

#define MAX_SIDE 8192
#define MAX_BUDGET 8192
#define SCENE_BUDGET 256
#define FLIGHT_FRAMES 60

const char* const color_names[] = {"shaded", "meshlet", "group", "level", "triangle", "instance"};
const char* const path_names[] = {"scene", "vertex", "simple", "raster", "rays"};
const char* const comparison_names[] = {"none", "split", "difference"};

static const command view_command = {
    .program = "meshlod-view",
    .usage = "SCENE | FILE.mlod... [-o OUT.png] [--json] [options]",
    .summary =
        "Draws a cooked scene, any model or built files with the shaders, on Vulkan. With -o or --json it opens\n"
        "no window.\n\n"
        "In the window, drag to orbit, scroll to zoom, drag with the right button to look round, and fly with W, A,\n"
        "S, D, Q, E and Shift. Keys: Tab the panel, C colour, V compares with full detail, Up and Down the\n"
        "threshold, F freezes selection, O occlusion, P the path, Esc closes.",
    .max_inputs = MESHLOD_MAX_LEVELS};

static void add_picture_options(command_line* line, settings* s) {
    add_option(line, "--json", "", OPTION_SWITCH, &s->json, "print the last frame's counts and GPU times");
    add_option(line, "--frames", "N", OPTION_COUNT, &s->frames, "to draw with no window; default 2, or 60 of flight");
    add_option(line, "--width", "N", OPTION_COUNT, &s->width, "in pixels; default 1920, or 1280 in a window");
    add_option(line, "--height", "N", OPTION_COUNT, &s->height, "in pixels; default 1080, or 720 in a window");
    add_option(line, "--distance", "D", OPTION_NUMBER, &s->distance, "from the target, in radii of the model");
    add_option(line, "--azimuth", "DEGREES", OPTION_SIGNED, &s->azimuth, "round the y axis");
    add_option(line, "--elevation", "DEGREES", OPTION_SIGNED, &s->elevation, "above the horizon");
    add_option(line, "--color", "shaded|meshlet|group|level|triangle|instance", OPTION_CHOICE, &s->color,
               "default shaded");
    add_option(line, "--two-sided", "", OPTION_SWITCH, &s->two_sided, "draw back faces too");
    add_option(line, "--shadows", "none|maps|rays", OPTION_CHOICE, &s->shadows, "the sun's; maps has four cascades");
}

static void add_scene_options(command_line* line, settings* s) {
    add_option(line, "--fast", "", OPTION_SWITCH, &s->fast, "cook a model with the fast preset");
    add_option(line, "--cache", "DIR", OPTION_TEXT, (void*)&s->cache, "keep what is cooked there, and use it again");
    add_option(line, "--eye", "X,Y,Z", OPTION_PLACE, s->eye, "where the camera stands");
    add_option(line, "--target", "X,Y,Z", OPTION_PLACE, s->target, "what it looks at; default the centre");
    add_option(line, "--fly-to", "X,Y,Z", OPTION_PLACE, s->fly_to, "fly the eye there, without turning");
    add_option(line, "--compare", "none|split|difference", OPTION_CHOICE, &s->comparison, "against full detail");
    add_option(line, "--divide", "SHARE", OPTION_NUMBER, &s->divide, "of the width, left of the split; default 0.5");
    add_option(line, "--in-flight", "", OPTION_SWITCH, &s->in_flight,
               "wait for no frame and no load, as a window does");
    add_option(line, "--no-panel", "", OPTION_SWITCH, &s->no_panel, "start with the window's panel hidden");
}

static void add_selection_options(command_line* line, settings* s) {
    add_option(line, "--pixels", "P", OPTION_NUMBER, &s->view.threshold, "the error allowed; default 1");
    add_option(line, "--bias", "B", OPTION_NUMBER, &s->view.lod_bias, "multiplies it; 0 draws the source");
    add_option(line, "--level", "L", OPTION_COUNT, &s->view.level, "draw this level as a whole mesh");
    add_option(line, "--path", "scene|vertex|simple|raster|rays", OPTION_CHOICE, &s->path,
               "default simple; scene with --instances or --budget; raster for a scene");
    add_option(line, "--split", "P", OPTION_COUNT, &s->split,
               "the compute rasterizer takes meshlets under P pixels across; default 256, and 0 none");
    add_option(line, "--drop", "P", OPTION_NUMBER, &s->view.min_instance_pixels,
               "leave out instances under P pixels across");
    add_option(line, "--drop-fade", "P", OPTION_NUMBER, &s->view.instance_fade_pixels,
               "and dither them in over P more");
    add_option(line, "--instances", "N", OPTION_COUNT, &s->instances, "a field of the files, from a low camera");
    add_option(line, "--no-occlusion", "", OPTION_SWITCH, &s->no_occlusion, "one phase, and no depth pyramid");
    add_option(line, "--persistent", "", OPTION_SWITCH, &s->persistent, "walk the trees with persistent threads");
    add_option(line, "--budget", "MB", OPTION_NUMBER, &s->budget,
               "stream pages into this much: a scene always, 256; .mlod files during a flight");
    add_option(line, "--ray-pixels", "P", OPTION_NUMBER, &s->ray_pixels,
               "the error of what rays hit; default --pixels");
    add_option(line, "--ray-budget", "MB", OPTION_NUMBER, &s->ray_budget, "for acceleration structures; default 256");
    add_option(line, "--chain", "", OPTION_SWITCH, &s->chain, "build a chain of whole meshes, and draw its levels");
    add_option(line, "--explicit", "D,D,...", OPTION_LIST, &s->distances,
               "the files are levels, with these distances between them");
    add_option(line, "--fade", "F", OPTION_NUMBER, &s->fade, "cross-fade over this much each side of a distance");
    add_option(line, "--shaders", "FOLDER", OPTION_TEXT, (void*)&s->shader_folder, "of SPIR-V; default the build's");
    add_option(line, "--validate", "", OPTION_SWITCH, &s->validate, "fail if Vulkan's validation layer objects");
}

bool traces_rays(const settings* asked) {
    return asked->path == PATH_RAYS || asked->shadows == SHADOWS_RAYS;
}

bool draws_whole_meshes(const settings* asked) {
    return asked->chain || asked->distances.count > 0;
}

uint64_t get_budget(const settings* asked) {
    return (uint64_t)((double)asked->budget * (1 << 20));
}

static void check_scene_settings(const command_line* line, const settings* s) {
    if (s->is_scene && (draws_whole_meshes(s) || (s->has_path && s->path == PATH_SIMPLE)))
        fail_usage(line, "--chain, --explicit and --path simple take .mlod files, and no scene");
    if (s->comparison && (draws_whole_meshes(s) || s->path == PATH_RAYS))
        fail_usage(line, "--compare goes with none of --chain, --explicit and --path rays");
    if (s->has_eye && (s->has_distance || s->has_azimuth || s->has_elevation))
        fail_usage(line, "--eye goes with none of --distance, --azimuth and --elevation");
    if (s->divide > 1)
        fail_usage(line, "--divide goes from 0 to 1");
}

static void check_ray_settings(const command_line* line, const settings* s) {
    if (s->shadows == SHADOWS_RAYS && s->has_path && s->path != PATH_RASTER && s->path != PATH_RAYS)
        fail_usage(line, "--shadows rays starts from a visibility buffer or a hit: take --path raster or rays");
    if ((was_given(line, &s->ray_pixels) || was_given(line, &s->ray_budget)) && !traces_rays(s))
        fail_usage(line, "--ray-pixels and --ray-budget go with --path rays or --shadows rays");
    if ((was_given(line, &s->ray_pixels) && s->ray_pixels == 0) ||
        (was_given(line, &s->ray_budget) && s->ray_budget == 0))
        fail_usage(line, "--ray-pixels and --ray-budget must be above 0");
    if (s->ray_budget > MAX_BUDGET)
        fail_usage(line, "--ray-budget goes up to %d", MAX_BUDGET);
}

static void check_settings(const command_line* line, const settings* s) {
    if (s->width < 1 || s->width > MAX_SIDE || s->height < 1 || s->height > MAX_SIDE)
        fail_usage(line, "--width and --height go from 1 to %d", MAX_SIDE);
    if (s->frames == 0 || s->view.threshold == 0 || (s->has_distance && s->distance == 0))
        fail_usage(line, "--frames, --pixels and --distance must be above 0");
    if (was_given(line, &s->instances) && (s->instances < 1 || s->instances > MAX_FIELD))
        fail_usage(line, "--instances goes from 1 to %d", MAX_FIELD);
    if (s->budget > MAX_BUDGET)
        fail_usage(line, "--budget goes up to %d", MAX_BUDGET);
    if (s->split > MESHLOD_MAX_SOFTWARE_PIXELS && s->split != MESHLOD_HARDWARE_ONLY)
        fail_usage(line, "--split goes up to %u", MESHLOD_MAX_SOFTWARE_PIXELS);
    if (s->shadows && (s->chain || s->distances.count > 0))
        fail_usage(line, "--chain and --explicit draw whole meshes, and take no --shadows");
    if (s->streams + (s->chain != 0) + (s->distances.count > 0) > 1)
        fail_usage(line, "take only one of --budget, --chain and --explicit");
    if (s->has_path && (s->chain || s->distances.count > 0))
        fail_usage(line, "--chain and --explicit draw whole meshes, and take no --path");
    if (was_given(line, &s->fade) && s->distances.count == 0)
        fail_usage(line, "--fade goes with --explicit");
    if (s->distances.count > 0 && s->distances.count + 1 != s->file_count)
        fail_usage(line, "--explicit has %u distances, so it needs %u files, not %u", s->distances.count,
                   s->distances.count + 1, s->file_count);
    meshlod_blend blend;
    meshlod_message message;
    if (meshlod_select_explicit(&blend, s->distances.numbers, s->distances.count, s->fade, 0, &message) != MESHLOD_OK)
        fail_usage(line, "--explicit: %s", message.text);
}

settings read_settings(char** words) {
    settings s = {.view.threshold = 1,
                  .divide = 0.5f,
                  .budget = SCENE_BUDGET,
                  .shader_folder = path_beside_program(VIEWER_SPIRV)};
    command_line line = {.command = &view_command, .words = words};
    add_picture_options(&line, &s);
    add_scene_options(&line, &s);
    add_selection_options(&line, &s);
    parse_command_line(&line);

    s.file_count = (uint32_t)line.input_count;
    memcpy((void*)s.files, (const void*)line.inputs, s.file_count * sizeof(*s.files));
    s.output = line.output;
    s.has_distance = was_given(&line, &s.distance);
    s.has_azimuth = was_given(&line, &s.azimuth);
    s.has_elevation = was_given(&line, &s.elevation);
    s.has_path = was_given(&line, &s.path);
    s.has_eye = was_given(&line, s.eye);
    s.has_target = was_given(&line, s.target);
    s.has_fly_to = was_given(&line, s.fly_to);
    s.is_scene = names_scene(&s);
    s.streams = s.is_scene || was_given(&line, &s.budget);
    s.flies = s.has_fly_to || (s.streams && !s.is_scene);
    s.view.has_lod_bias = was_given(&line, &s.view.lod_bias);
    s.view.force_level = was_given(&line, &s.view.level);

    if (was_given(&line, &s.split) && s.split == 0)
        s.split = MESHLOD_HARDWARE_ONLY;

    bool headless = s.output || s.json;
    if (!was_given(&line, &s.width))
        s.width = headless ? 1920 : 1280;
    if (!was_given(&line, &s.height))
        s.height = headless ? 1080 : 720;
    if (!was_given(&line, &s.frames))
        s.frames = s.flies ? FLIGHT_FRAMES : s.is_scene ? 1 : 2;
    s.in_flight = s.in_flight || !headless;
    check_scene_settings(&line, &s);
    check_settings(&line, &s);
    check_ray_settings(&line, &s);
    return s;
}
