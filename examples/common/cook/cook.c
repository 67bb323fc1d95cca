#include "../cook.h"

#include <stdlib.h>

#include "../formats/formats.h"
#include "../gltf/add_mesh.h"
#include "../gltf/images.h"
#include "../gltf/write.h"
#include "assemble.h"
#include "cache.h"
#include "job_mesh.h"

enum {
    DEFAULT_MEMORY_MEGABYTES = 4096
};

// A job that is to be built. Only the thread that builds it touches it.
typedef struct pending_job {
    cook_job* job;
    job_mesh* mesh;
    meshlod_result result;
    meshlod_message message;
} pending_job;

typedef struct cooker {
    const gltf* document;
    const cook_options* options;
    const char* scratch;
    pending_job* pending;
} cooker;

// Another machine may have cooked it since the cache was first asked. Any result but MESHLOD_OK skips the build.
static meshlod_result load(void* user, size_t index, meshlod_mesh* mesh, meshlod_build_options* build,
                           const meshlod_host* shared, meshlod_message* message) {
    (void)shared;
    const cooker* cooking = user;
    pending_job* pending = cooking->pending + index;
    if (cooking->options->cache && fetch_entry(pending->job, cooking->options->cache))
        return MESHLOD_ERROR_INVALID;
    pending->mesh = must_allocate(1, sizeof(job_mesh));
    if (!load_job_mesh(pending->mesh, build, pending->job, cooking->document, cooking->options, message))
        return MESHLOD_ERROR_MESH;
    *mesh = pending->mesh->model.mesh;
    return MESHLOD_OK;
}

static int finish(void* user, size_t index, meshlod_result result, meshlod_hierarchy* hierarchy,
                  const meshlod_host* shared, const meshlod_message* message) {
    const cooker* cooking = user;
    pending_job* pending = cooking->pending + index;
    if (!pending->mesh)
        return 0;
    pending->message = *message;
    byte_span glb = {NULL, 0};
    if (result == MESHLOD_OK)
        result = make_entry(&glb, pending->mesh, pending->job, hierarchy, cooking->options, shared, &pending->message);
    meshlod_release_hierarchy(hierarchy);
    free_job_mesh(pending->mesh);
    free(pending->mesh);
    if (result == MESHLOD_OK &&
        !store_entry(pending->job, glb, cooking->options->cache, cooking->scratch, &pending->message))
        result = MESHLOD_ERROR_FILE;
    pending->job->was_built = true;
    pending->result = result;
    return result != MESHLOD_OK;
}

// A mesh that fails cancels the others.
static meshlod_result build_jobs(cooker* cooking, size_t count, meshlod_message* message) {
    size_t* triangle_counts = must_allocate(count, sizeof(size_t));
    for (size_t i = 0; i < count; ++i)
        triangle_counts[i] = cooking->pending[i].job->triangle_count;
    uint64_t megabytes =
        cooking->options->memory_megabytes ? cooking->options->memory_megabytes : DEFAULT_MEMORY_MEGABYTES;
    meshlod_build_queue queue = {.mesh_count = count,
                                 .triangle_counts = triangle_counts,
                                 .load = load,
                                 .finish = finish,
                                 .user = cooking,
                                 .memory_budget = megabytes << 20};
    meshlod_result result = meshlod_build_many(&queue, &cooking->options->host, message);
    free(triangle_counts);
    for (const pending_job* each = cooking->pending; each != cooking->pending + count; ++each)
        if (each->result != MESHLOD_OK && each->result != MESHLOD_ERROR_CANCELLED) {
            name_failure(message, each->job, cooking->document, each->message.text);
            return each->result;
        }
    return result;
}

// Returns how many jobs are neither in the cache nor equal to an earlier one.
static size_t find_pending(cooker* cooking, const array* jobs) {
    json_t* originals = json_object();
    size_t count = 0;
    for (size_t j = 0; j < jobs->count; ++j) {
        cook_job* job = (cook_job*)jobs->items + j;
        make_key(job, cooking->document, cooking->options);
        const json_t* earlier = json_object_getn(originals, (const char*)&job->key, sizeof(job->key));
        job->original = earlier ? as_index(earlier) : j;
        if (earlier)
            continue;
        json_object_setn_new_nocheck(originals, (const char*)&job->key, sizeof(job->key), json_integer((json_int_t)j));
        if (!cooking->options->cache || !fetch_entry(job, cooking->options->cache))
            cooking->pending[count++].job = job;
    }
    json_decref(originals);
    return count;
}

static void count_jobs(cook_report* report, const array* list) {
    const cook_job* jobs = list->items;
    for (size_t j = 0; j < list->count; ++j) {
        ++report->meshes;
        ++*(jobs[jobs[j].original].was_built ? &report->built : &report->reused);
        report->hierarchies += jobs[j].original == j;
        report->merged += jobs[j].nodes.count;
        report->triangles += jobs[j].triangle_count;
    }
}

bool is_cooked(const gltf* document) {
    for (size_t m = 0; m < get_length(document->root, "meshes"); ++m)
        if (get_extension(get_item(document->root, "meshes", m), COOKED_EXTENSION))
            return true;
    return false;
}

meshlod_result cook_gltf(cook_report* report, gltf* document, const cook_options* options, const char* scratch,
                         meshlod_message* message) {
    memset(report, 0, sizeof(*report));
    array jobs = {0};
    bool ready = (!is_cooked(document) ||
                  set_message(message, "it is cooked already, and its meshes are coarse; cook its source")) &&
                 plan_jobs(&jobs, document, options, message) &&
                 (!options->cache || open_cache(options->cache, message));
    cooker cooking = {document, options, scratch, must_allocate(jobs.count, sizeof(pending_job))};
    meshlod_result result = ready ? build_jobs(&cooking, find_pending(&cooking, &jobs), message) : MESHLOD_ERROR_FILE;
    for (size_t j = 0; j < jobs.count; ++j)
        hand_over_entry(document, &((cook_job*)jobs.items)[j].entry);
    if (result == MESHLOD_OK) {
        count_jobs(report, &jobs);
        result = assemble(document, &jobs, report, message) ? MESHLOD_OK : MESHLOD_ERROR_FILE;
    }
    free(cooking.pending);
    free_jobs(&jobs);
    return result;
}

// OBJ, PLY, STL and OFF have no scene, so each is one mesh.
static bool convert_mesh(gltf* out, format_reader* reader, byte_span content, const char* path,
                         meshlod_message* message) {
    model_file file = {content, path, MODEL_KEEP_MATERIALS};
    model read;
    if (!parse_model(&read, reader, &file, NULL, message))
        return false;
    close_gltf(out);
    make_model_gltf(out, &read.mesh, &read, file_name(path));
    free_model(&read);
    return true;
}

bool open_as_gltf(gltf* out, const char* path, meshlod_message* message) {
    make_gltf(out, path);
    byte_span content;
    if (!map_model(&content, path, message))
        return false;
    format_reader* reader = choose_reader(path, content);
    if (reader == read_gltf) {
        keep_mapping(out, content);
        return parse_gltf(out, content, message);
    }
    bool ok = reader == read_with_assimp ? convert_with_assimp(out, path, message)
                                         : convert_mesh(out, reader, content, path, message);
    unmap_file(content);
    return ok;
}

meshlod_result cook_file(cook_report* report, const char** culprit, const char* input, const char* output,
                         const cook_options* options, meshlod_message* message) {
    gltf document;
    bool opened = open_as_gltf(&document, input, message);
    bool is_safe = opened && check_gltf_output(&document, output, message);
    meshlod_result result = is_safe ? cook_gltf(report, &document, options, output, message) : MESHLOD_ERROR_FILE;
    *culprit = opened && (!is_safe || result == MESHLOD_OK) ? output : input;
    if (result == MESHLOD_OK) {
        relocate_images(&document, output, !has_file_extension(output, ".gltf"));
        result = write_gltf(&document, output, message) ? MESHLOD_OK : MESHLOD_ERROR_FILE;
    }
    close_gltf(&document);
    return result;
}
