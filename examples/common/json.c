#include "json.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "files.h"

static bool is_whole_below(const json_t* value, double limit) {
    double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number < limit && number == floor(number);
}

uint32_t as_index(const json_t* value) {
    return is_whole_below(value, NO_INDEX) ? (uint32_t)json_number_value(value) : NO_INDEX;
}

bool is_size(const json_t* value) {
    return is_whole_below(value, (double)(SIZE_MAX / 2));
}

uint32_t get_index(const json_t* object, const char* key) {
    return as_index(json_object_get(object, key));
}

size_t get_size(const json_t* object, const char* key, size_t missing) {
    const json_t* value = json_object_get(object, key);
    return is_size(value) ? (size_t)json_number_value(value) : missing;
}

const char* get_text(const json_t* object, const char* key, const char* missing) {
    const char* text = json_string_value(json_object_get(object, key));
    return text ? text : missing;
}

double get_number(const json_t* object, const char* key, double missing) {
    const json_t* value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : missing;
}

size_t get_length(const json_t* object, const char* key) {
    return json_array_size(json_object_get(object, key));
}

json_t* get_item(const json_t* object, const char* key, size_t index) {
    return json_array_get(json_object_get(object, key), index);
}

json_t* get_extension(const json_t* object, const char* name) {
    return json_object_get(json_object_get(object, "extensions"), name);
}

void get_numbers(double* numbers, size_t count, const json_t* object, const char* key) {
    const json_t* list = json_object_get(object, key);
    for (size_t i = 0; json_array_size(list) == count && i < count; ++i)
        numbers[i] = json_number_value(json_array_get(list, i));
}

bool has_text(const json_t* list, const char* text) {
    for (size_t i = 0; i < json_array_size(list); ++i) {
        const char* item = json_string_value(json_array_get(list, i));
        if (item && strcmp(item, text) == 0)
            return true;
    }
    return false;
}

json_t* need_object(json_t* object, const char* key) {
    if (!json_is_object(json_object_get(object, key)))
        json_object_set_new(object, key, json_object());
    return json_object_get(object, key);
}

uint32_t add_item(json_t* object, const char* key, json_t* item) {
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
    return (uint32_t)get_length(object, key) - 1;
}

void remove_extension(json_t* object, const char* name) {
    json_t* extensions = json_object_get(object, "extensions");
    if (json_object_del(extensions, name) == 0 && json_object_size(extensions) == 0)
        json_object_del(object, "extensions");
}

void set_integer(json_t* object, const char* key, size_t value) {
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

json_t* make_text(const char* text, size_t length) {
    json_t* string = json_stringn(text, length);
    if (string)
        return string;
    uint8_t* wide = must_allocate(length, 2);
    size_t size = 0;
    for (const uint8_t* c = (const uint8_t*)text; c != (const uint8_t*)text + length; ++c) {
        if (*c >= 0x80)
            wide[size++] = (uint8_t)(0xc0 | *c >> 6);
        wide[size++] = *c >= 0x80 ? *c & 0xbf : *c;
    }
    string = json_stringn((const char*)wide, size);
    free(wide);
    return string;
}

void print_json_value(json_t* value) {
    char* text = json_dumps(value, JSON_ENCODE_ANY); // json_dumpf would hand a FILE to another DLL on Windows
    fputs(text ? text : "null", stdout);
    free(text);
    json_decref(value);
}

uint32_t* make_indices(size_t count) {
    return memset(must_allocate(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}
