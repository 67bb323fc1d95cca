// meshlod-view: draws a scene or built files with the shaders, in a window or into a file.
#include <stdlib.h>

#include "../vulkan/support.h"
#include "report.h"
#include "window.h"

#define MAX_SETTLING_FRAMES 1000

static void write_picture(viewer* shown) {
    const gpu_image* image = &shown->drawer.color;
    uint8_t* pixels = gpu_read_image(shown->drawer.gpu, image);
    for (size_t i = 0; i < (size_t)image->width * image->height * 3; ++i)
        pixels[i] = pixels[i / 3 * 4 + i % 3];
    meshlod_message message;
    if (!write_png(shown->asked->output, pixels, image->width, image->height, 3, &message))
        die("%s: %s", shown->asked->output, message.text);
    free(pixels);
}

// Draws until a frame has had all the pages that it asks for and that fit.
static void settle(viewer* shown) {
    for (uint32_t frame = 0; frame < MAX_SETTLING_FRAMES; ++frame) {
        uint64_t loaded = shown->pages.pages_loaded;
        draw_frame(shown, true);
        if (shown->pages.pages_loaded == loaded && shown->loader.jobs.count == 0)
            return;
    }
}

// A flight holds still for its last fifth, so that the picture has the pages that it asked for.
static void run_headless(viewer* shown) {
    const settings* asked = shown->asked;
    run_record run = {0};
    if (asked->is_scene)
        settle(shown);
    for (uint32_t frame = 0; frame < asked->frames; ++frame) {
        float progress = 1.25f * (float)(frame + 1) / (float)asked->frames;
        if (asked->flies)
            fly(shown, progress < 1 ? progress : 1);
        double start = seconds_now();
        draw_frame(shown, !asked->in_flight);
        record_frame(&run, shown, seconds_now() - start);
    }
    finish_frames(shown);
    if (asked->output)
        write_picture(shown);
    if (asked->json)
        print_json(shown, &run);
    release_run_record(&run);
}

int main(int argc, char** argv) {
    settings asked = read_settings(argv + (argc > 0));
    static viewer shown;
    load_viewer(&shown, &asked);

    bool headless = asked.output || asked.json;
    gpu_options options = {.shader_folder = asked.shader_folder, .validate = asked.validate};
    if (!headless)
        prepare_window(&options);
    gpu_device gpu;
    gpu_open(&gpu, &options);
    start_viewer(&shown, &gpu);
    (headless ? run_headless : run_window)(&shown);
    release_viewer(&shown);
    gpu_close(&gpu);

    if (gpu.validation_messages > 0)
        die("the validation layer had %u messages", gpu.validation_messages);
    if (fflush(stdout) != 0)
        die("standard output could not be written");
    return 0;
}
