// The files and the inline data that a document refers to.
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#include "document.h"

char* to_forward_slashes(const char* path, size_t length) {
    char* copy = memcpy(must_allocate(length + 1, 1), path, length);
    for (char* c = copy; (c = strchr(c, '\\')) != NULL;)
        *c = '/';
    return copy;
}

char* get_path_beside(const gltf* document, const char* path) {
    bool is_absolute = path[0] == '/' || (isalpha((unsigned char)path[0]) && path[1] == ':');
    return document->folder ? format_text("%s%s", is_absolute ? "" : document->folder, path) : NULL;
}

json_t* make_uri(const char* path) {
    char *text = must_allocate(strlen(path) + 1, 3), *end = text;
    for (const unsigned char* c = (const unsigned char*)path; *c; ++c)
        end += snprintf(end, 4, *c < 0x80 && (isalnum(*c) || strchr("/-._~", *c)) ? "%c" : "%%%02X", *c);
    json_t* uri = json_string(text);
    free(text);
    return uri;
}

static void unescape(char* text) {
    for (const char* c = text; (*text = *c) != '\0'; ++text, ++c)
        if (*c == '%' && isxdigit((unsigned char)c[1]) && isxdigit((unsigned char)c[2])) {
            char digits[3] = {c[1], c[2], '\0'};
            *text = (char)strtoul(digits, NULL, 16);
            c += 2;
        }
}

// Many exporters write a plain path for a URI, so a name with a percent sign may mean itself.
char* find_uri(const gltf* document, const char* uri) {
    char* path = NULL;
    for (int attempt = 0; attempt < 2 && !path && strncmp(uri, "data:", 5) != 0; ++attempt) {
        char* relative = to_forward_slashes(uri, strlen(uri));
        if (attempt == 0)
            unescape(relative);
        path = get_path_beside(document, relative);
        free(relative);
        if (path && !are_one_file(path, path)) {
            free(path);
            path = NULL;
        }
    }
    return path;
}

static int get_base64_value(int c) {
    if (c >= 'A' && c <= 'Z')
        return c - 'A';
    if (c >= 'a' && c <= 'z')
        return c - 'a' + 26;
    if (c >= '0' && c <= '9')
        return c - '0' + 52;
    return c == '+' ? 62 : c == '/' ? 63 : -1;
}

static bool decode_data_uri(byte_span* out, gltf* document, const char* uri, meshlod_message* message) {
    const char* text = strstr(uri, ";base64,");
    if (!text)
        return set_message(message, "a data URI is not base64");
    text += strlen(";base64,");
    uint8_t* data = keep_memory(document, must_allocate(strlen(text) / 4 + 1, 3));
    size_t size = 0;
    for (uint32_t bits = 0, bit_count = 0; *text && *text != '='; ++text) {
        int value = get_base64_value(*text);
        if (value < 0)
            return set_message(message, "a data URI has the byte 0x%02x, which is not base64", (unsigned char)*text);
        bits = (bits & 0xff) << 6 | (uint32_t)value;
        if ((bit_count += 6) >= 8)
            data[size++] = (uint8_t)(bits >> (bit_count -= 8));
    }
    *out = (byte_span){data, size};
    return true;
}

bool load_uri(byte_span* out, gltf* document, const char* uri, meshlod_message* message) {
    if (strncmp(uri, "data:", 5) == 0)
        return decode_data_uri(out, document, uri, message);
    char* path = find_uri(document, uri);
    if (!path)
        return set_message(message, "it needs the file '%.160s', which is missing", uri);
    APPEND(document->files, char*) = keep_memory(document, path);
    if (!map_file(out, path))
        return set_message(message, "%.160s: %s", path, strerror(errno));
    keep_mapping(document, *out);
    return true;
}
