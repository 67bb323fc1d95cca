#include "material_loader.h"

#include <stdlib.h>

#include "../common/cooked_scene.h"
#include "../vulkan/support.h"
#include "decode_image.h"

typedef struct image_job {
    job queued;
    byte_span file;
    uint32_t texture, max_side;
    decoded_image image;
    bool succeeded;
    meshlod_message message;
} image_job;

static void run_image_job(job* work) {
    image_job* decoding = (image_job*)work;
    decoding->succeeded = decode_image(&decoding->image, decoding->file, decoding->max_side, &decoding->message);
}

static void free_image_job(job* work) {
    free(((image_job*)work)->image.pixels);
    free(work);
}

static const cooked_texture* get_map(const cooked_material* material, uint32_t kind) {
    const cooked_texture* maps[EXAMPLE_TEXTURE_KINDS] = {[EXAMPLE_BASE_COLOR] = &material->base_color_texture,
                                                         [EXAMPLE_EMISSIVE] = &material->emissive_texture,
                                                         [EXAMPLE_METALLIC_ROUGHNESS] =
                                                             &material->metallic_roughness_texture,
                                                         [EXAMPLE_NORMAL] = &material->normal_texture,
                                                         [EXAMPLE_OCCLUSION] = &material->occlusion_texture};
    return maps[kind];
}

// An index into the loader's `textures`, or MESHLOD_NONE.
static uint32_t find_texture(const cooked_material* material, uint32_t kind) {
    uint32_t image = get_map(material, kind)->image;
    return image == NO_INDEX ? MESHLOD_NONE : 2 * image + (kind == EXAMPLE_BASE_COLOR || kind == EXAMPLE_EMISSIVE);
}

static example_texture describe_texture(const material_loader* loader, const cooked_material* material, uint32_t kind) {
    const cooked_texture* map = get_map(material, kind);
    const float *u = map->transform[0], *v = map->transform[1];
    uint32_t texture = find_texture(material, kind);
    return (example_texture){.transform = {{u[0], u[1], u[2], 0}, {v[0], v[1], v[2], 0}},
                             .image = texture == MESHLOD_NONE ? MESHLOD_NONE : loader->entries[texture],
                             .wraps = map->wraps[0] + EXAMPLE_WRAP_COUNT * map->wraps[1],
                             .uv_set = map->uv_set};
}

static example_material describe_material(const material_loader* loader, const cooked_material* material) {
    static const uint32_t alphas[] = {
        [ALPHA_OPAQUE] = EXAMPLE_ALPHA_OPAQUE, [ALPHA_MASK] = EXAMPLE_ALPHA_MASK, [ALPHA_BLEND] = EXAMPLE_ALPHA_DITHER};
    const float *color = material->base_color, *glow = material->emissive;
    example_material described = {.base_color = {color[0], color[1], color[2], color[3]},
                                  .metallic = material->metallic,
                                  .roughness = material->roughness,
                                  .normal_scale = material->normal_scale,
                                  .alpha_cutoff = material->alpha_cutoff,
                                  .alpha = alphas[material->alpha]};
    for (uint32_t kind = 0; kind < EXAMPLE_TEXTURE_KINDS; ++kind)
        described.textures[kind] = describe_texture(loader, material, kind);
    // Until its texture is there, the whole surface would glow.
    if (material->emissive_texture.image == NO_INDEX || described.textures[EXAMPLE_EMISSIVE].image != MESHLOD_NONE)
        described.emissive = (meshlod_float4){glow[0], glow[1], glow[2], 0};
    return described;
}

static void upload_materials(const material_loader* loader, renderer* drawer) {
    size_t count = loader->scene->material_count;
    example_material* records = must_allocate(count, sizeof(*records));
    for (size_t i = 0; i < count; ++i)
        records[i] = describe_material(loader, &loader->scene->materials[i]);
    gpu_reserve_buffer(drawer->gpu, &drawer->materials, count * sizeof(*records));
    gpu_write_buffer(drawer->gpu, &drawer->materials, 0, records, count * sizeof(*records));
    free(records);
}

// Base colours come first, since they show most.
static void start_decoding(material_loader* loader, uint32_t max_side) {
    const cooked_scene* scene = loader->scene;
    bool* started = must_allocate(2 * scene->image_count, sizeof(bool));
    for (uint32_t kind = 0; kind < EXAMPLE_TEXTURE_KINDS; ++kind)
        for (size_t i = 0; i < scene->material_count; ++i) {
            uint32_t texture = find_texture(&scene->materials[i], kind);
            if (texture == MESHLOD_NONE || started[texture])
                continue;
            started[texture] = true;
            image_job* decoding = must_allocate(1, sizeof(*decoding));
            *decoding = (image_job){.file = scene->images[texture / 2], .texture = texture, .max_side = max_side};
            add_job(&loader->jobs, &decoding->queued);
        }
    free(started);
}

void open_material_loader(material_loader* out, renderer* drawer, const cooked_scene* scene, const char* path) {
    const gpu_device* gpu = drawer->gpu;
    if (gpu->abilities.max_textures == 0)
        die("%s cannot index an array of textures, which a scene's materials need", gpu->properties.deviceName);
    *out = (material_loader){.scene = scene,
                             .path = path,
                             .textures = must_allocate(2 * scene->image_count, sizeof(gpu_image)),
                             .entries = make_indices(2 * scene->image_count)};
    open_job_queue(&out->jobs, run_image_job);
    start_decoding(out, gpu->properties.limits.maxImageDimension2D);
    upload_materials(out, drawer);
}

void close_material_loader(material_loader* loader, const gpu_device* gpu) {
    close_job_queue(&loader->jobs, free_image_job);
    for (size_t i = 0; loader->scene && i < 2 * loader->scene->image_count; ++i)
        gpu_release_image(gpu, &loader->textures[i]);
    free(loader->textures);
    free(loader->entries);
}

static void upload_texture(material_loader* loader, renderer* drawer, image_job* decoding) {
    uint32_t texture = decoding->texture;
    decoded_image image = decoding->image;
    if (loader->texture_count == drawer->gpu->abilities.max_textures)
        decoding->succeeded = set_message(&decoding->message, "there is room for %u", loader->texture_count);
    if (!decoding->succeeded) {
        fprintf(stderr, "meshlod-view: %s: images[%u] is left out: %s\n", loader->path, texture / 2,
                decoding->message.text);
        return;
    }
    loader->textures[texture] = gpu_make_texture(drawer->gpu, image.pixels, image.width, image.height, texture % 2);
    loader->entries[texture] = loader->texture_count++;
    loader->bytes += (uint64_t)image.width * image.height * 4 * 4 / 3; // a third more for the mip levels
    gpu_set_texture(drawer->gpu, &drawer->textures, loader->entries[texture], &loader->textures[texture]);
}

void load_textures(material_loader* loader, renderer* drawer, bool wait) {
    job* work = take_job(&loader->jobs, wait);
    if (!work)
        return;
    for (; work; work = wait ? take_job(&loader->jobs, true) : NULL) {
        upload_texture(loader, drawer, (image_job*)work);
        free_image_job(work);
    }
    upload_materials(loader, drawer);
}
