// One ray generation shader shades every pixel: from a traced ray or the visibility buffer, and with a traced shadow or
// the cascades'.
#include "passes.h"
#include "ray_scene.h"

void record_rays(renderer* drawer, const frame_options* options) {
    example_ray_pass pass = {.traces_picture = options->path == PATH_RAYS,
                             .traces_shadows = options->ray_shadows,
                             .offset_scale = options->no_ray_offset ? 0.0f : 1.0f};
    gpu_set_constants(&options->rays->tracing, &pass, sizeof(pass));
    gpu_trace(&options->rays->tracing, &options->rays->pipeline, drawer->color.width, drawer->color.height);
    count_time(drawer, PASS_TRACE);
}
