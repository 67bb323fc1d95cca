// One frame of the viewer: its views, the frames in flight before it, and the loading between them.
#include "../vulkan/support.h"
#include "viewer.h"

#define MAX_CASCADE_SIDE 2048
#define MAX_LOADS 64 // under way at once
#define MAX_SCENE_LOADS 256

// A power of two near the picture's size.
static uint32_t get_cascade_side(const orbit* camera) {
    uint32_t side = 256;
    while (side < MAX_CASCADE_SIDE && (side < camera->width || side < camera->height))
        side *= 2;
    return side;
}

// Fills `cascades` too, if there are shadows.
static meshlod_view make_view(const viewer* shown, meshlod_view_options options, meshlod_view* cascades) {
    orbit frozen_camera = shown->frozen_camera;
    frozen_camera.width = shown->camera.width;
    frozen_camera.height = shown->camera.height;
    camera_matrices matrices, frozen_matrices;
    meshlod_camera camera = describe_camera(&matrices, &shown->camera), frozen;
    if (shown->frozen) {
        frozen = describe_camera(&frozen_matrices, &frozen_camera);
        options.detail_camera = options.cull_camera = &frozen;
    }
    meshlod_view view;
    meshlod_message message;
    must_succeed(meshlod_make_view(&view, &camera, &options, &message), "the camera", &message);
    if (shown->asked->shadows == SHADOWS_MAPS)
        make_cascades(cascades, &shown->camera, options, shown->world, get_cascade_side(&shown->camera));
    return view;
}

// Returns whether it grew.
static bool grow(uint32_t* capacity, uint32_t needed, uint32_t most) {
    uint32_t wanted = needed < most / 2 ? 2 * needed : most;
    if (wanted <= *capacity)
        return false;
    *capacity = wanted;
    return true;
}

static bool make_room(meshlod_scene_options* scene, meshlod_scene_report report) {
    bool grew = false;
    if (report.overflow & MESHLOD_OVERFLOW_NODES)
        grew = grow(&scene->max_nodes, report.nodes_needed, MESHLOD_MAX_QUEUE);
    if (report.overflow & MESHLOD_OVERFLOW_MESHLETS)
        grew |= grow(&scene->max_meshlets, report.meshlets_needed, MESHLOD_MAX_QUEUE);
    if (report.overflow & MESHLOD_OVERFLOW_VISIBLE)
        grew |= grow(&scene->max_visible, report.visible_needed, MESHLOD_MAX_VISIBLE);
    return grew;
}

typedef struct overflows {
    uint32_t frames;
    bool made_room;
} overflows;

// Until no more than `pending` are left.
static overflows collect_frames(viewer* shown, uint32_t pending) {
    overflows found = {0};
    while (shown->drawer.submitted - shown->drawer.collected > pending) {
        frame_result result = collect_frame(&shown->drawer);
        *(result.is_reference ? &shown->reference : &shown->result) = result;
        found.frames += result.report.overflow != 0;
        found.made_room |= make_room(&shown->scene, result.report);
        if (shown->asked->streams && !result.is_reference)
            note_requests(&shown->loader, &result);
    }
    return found;
}

void finish_frames(viewer* shown) {
    shown->incomplete_frames += collect_frames(shown, 0).frames;
}

static void update_rays(viewer* shown) {
    meshlod_view cascades[EXAMPLE_CASCADES], view = make_view(shown, shown->asked->view, cascades);
    if (shown->asked->ray_pixels > 0)
        view.detail.threshold = shown->asked->ray_pixels;
    flush_pool_uploads(&shown->drawer);
    update_ray_scene(&shown->rays, &view);
}

static void submit_view(viewer* shown, meshlod_view_options detail, frame_options options) {
    const settings* asked = shown->asked;
    meshlod_view cascades[EXAMPLE_CASCADES], view = make_view(shown, detail, cascades);
    // The depth buffer is not the frozen camera's, so it hides nothing from that camera.
    bool occlusion = !asked->no_occlusion && !shown->frozen;
    options.scene = shown->scene;
    options.scene.flags =
        (occlusion ? MESHLOD_SCENE_OCCLUSION : 0) | (asked->persistent ? MESHLOD_SCENE_PERSISTENT : 0);
    options.path = (draw_path)asked->path;
    options.color = asked->color;
    options.cascades = asked->shadows == SHADOWS_MAPS ? cascades : NULL;
    options.rays = &shown->rays;
    options.ray_shadows = asked->shadows == SHADOWS_RAYS;
    submit_frame(&shown->drawer, &view, &options);
}

// Returns how many frames of the renderer's that took.
static uint32_t submit_views(viewer* shown) {
    const settings* asked = shown->asked;
    uint32_t comparison = can_compare(shown) ? asked->comparison : EXAMPLE_COMPARE_NONE;
    if (comparison)
        submit_view(shown, (meshlod_view_options){.has_lod_bias = 1}, (frame_options){.is_reference = true});
    submit_view(shown, asked->view, (frame_options){.comparison = comparison, .divide = asked->divide});
    return comparison ? 2 : 1;
}

// A frame that overflows is drawn again, with more room.
static void draw_whole_frame(viewer* shown) {
    for (;;) {
        submit_views(shown);
        overflows found = collect_frames(shown, 0);
        if (found.frames == 0)
            return;
        if (!found.made_room)
            die("the frame has more than %u meshlets to draw, or %u to test: raise --pixels", MESHLOD_MAX_VISIBLE,
                MESHLOD_MAX_QUEUE);
    }
}

void draw_frame(viewer* shown, bool wait) {
    const settings* asked = shown->asked;
    if (draws_whole_meshes(asked)) {
        meshlod_view cascades[EXAMPLE_CASCADES], view = make_view(shown, asked->view, cascades);
        shown->result = render_whole_meshes(&shown->whole, &shown->drawer, &view, asked->color);
        return;
    }
    if (shown->cooked)
        load_textures(&shown->materials, &shown->drawer, wait);
    if (traces_rays(asked))
        update_rays(shown);
    if (wait)
        draw_whole_frame(shown);
    else
        shown->incomplete_frames += collect_frames(shown, submit_views(shown)).frames;
    if (asked->streams)
        load_pages(&shown->loader, &shown->drawer, shown->cooked ? MAX_SCENE_LOADS : MAX_LOADS, wait);
}
