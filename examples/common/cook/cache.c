#include "cache.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum {
    // Smaller entries stay in memory, since a process may have only some tens of thousands of mappings.
    MIN_MAPPED_SIZE = 1 << 18
};

bool open_cache(const char* folder, meshlod_message* message) {
    char* path = format_text("%s/.", folder);
    for (char* end = path + 1; *end; ++end)
        if (*end == '/' || *end == '\\') {
            char separator = *end;
            *end = '\0';
            make_folder(path);
            *end = separator;
        }
    char* found = follow_links(path);
    bool ok = found || set_message(message, "the cache %.160s: %s", folder, strerror(errno));
    free(found);
    free(path);
    return ok;
}

static char* get_entry_path(const cook_job* job, const char* folder) {
    return format_text("%s/%016" PRIx64 "%016" PRIx64 ".mesh", folder, job->key.high, job->key.low);
}

// It covers the key too, so a file under another's name is refused.
static digest get_checksum(const cook_job* job, const uint8_t* glb, size_t size) {
    digest sum = job->key;
    add_to_digest(&sum, glb, size);
    return sum;
}

bool fetch_entry(cook_job* job, const char* folder) {
    char* path = get_entry_path(job, folder);
    byte_span file;
    bool sound = map_file(&file, path) && file.size > sizeof(digest);
    free(path);
    if (sound) {
        digest sum = get_checksum(job, file.data, file.size - sizeof(digest));
        sound = memcmp(&sum, file.data + file.size - sizeof(digest), sizeof(digest)) == 0;
    }
    if (sound && file.size >= MIN_MAPPED_SIZE) {
        job->entry = (cooked_entry){file, true};
        return true;
    }
    if (sound)
        job->entry = (cooked_entry){{memcpy(must_allocate(file.size, 1), file.data, file.size), file.size}, false};
    unmap_file(file);
    return sound;
}

static bool write_to_cache(const cook_job* job, byte_span bytes, const char* folder, meshlod_message* message) {
    char* path = get_entry_path(job, folder);
    meshlod_message cause;
    bool ok = write_file(path, bytes.data, bytes.size, &cause);
    free(path);
    return ok || set_message(message, "the cache %.100s: %.100s", folder, cause.text);
}

static bool write_to_scratch(cook_job* job, byte_span bytes, const char* scratch, meshlod_message* message) {
    char* name = scratch ? format_text("%s.%016" PRIx64, scratch, job->key.low) : NULL;
    FILE* file = open_nameless_file(name);
    job->entry.is_mapped = file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fflush(file) == 0 &&
                           map_stream(&job->entry.bytes, file);
    if (!job->entry.is_mapped) {
        set_message(message, "a temporary file: %s", strerror(errno));
        job->entry.bytes = (byte_span){NULL, 0};
    }
    if (file)
        fclose(file);
    free(name);
    return job->entry.is_mapped;
}

bool store_entry(cook_job* job, byte_span glb, const char* folder, const char* scratch, meshlod_message* message) {
    uint8_t* data = must_reallocate((void*)glb.data, glb.size + sizeof(digest), 1);
    digest sum = get_checksum(job, data, glb.size);
    memcpy(data + glb.size, &sum, sizeof(sum));
    byte_span bytes = {data, glb.size + sizeof(digest)};

    // Windows refuses to replace an entry that another process has just written and is reading, which serves as well.
    bool ok = !folder || write_to_cache(job, bytes, folder, message);
    if (ok && bytes.size < MIN_MAPPED_SIZE) {
        job->entry = (cooked_entry){bytes, false};
        return true;
    }
    ok = (folder && fetch_entry(job, folder)) || (ok && write_to_scratch(job, bytes, scratch, message));
    free(data);
    return ok;
}

void hand_over_entry(gltf* document, cooked_entry* entry) {
    if (entry->is_mapped)
        keep_mapping(document, entry->bytes);
    else
        keep_memory(document, (void*)entry->bytes.data);
}
