// Short ways to use Jansson. Every getter takes NULL, or a value of another type, for one that is missing.
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define NO_INDEX UINT32_MAX

// `member` is for json_object_iter_key and json_object_iter_value.
// NOLINTBEGIN(bugprone-macro-parentheses): a name that it declares
#define FOR_EACH_MEMBER(member, object)                              \
    for (void* member = json_object_iter((json_t*)(object)); member; \
         member = json_object_iter_next((json_t*)(object), member))
// NOLINTEND(bugprone-macro-parentheses)

// An array of NO_INDEX, for free.
uint32_t* make_indices(size_t count);

// A whole number below NO_INDEX, or else NO_INDEX. JSON makes no difference between 3 and 3.0.
uint32_t as_index(const json_t* value);

// Whether it is a whole number that a size_t holds.
bool is_size(const json_t* value);

uint32_t get_index(const json_t* object, const char* key);
size_t get_size(const json_t* object, const char* key, size_t missing);
const char* get_text(const json_t* object, const char* key, const char* missing);
double get_number(const json_t* object, const char* key, double missing);
size_t get_length(const json_t* object, const char* key);
json_t* get_item(const json_t* object, const char* key, size_t index);
json_t* get_extension(const json_t* object, const char* name);

// Leaves `numbers` as they are unless the member is an array of `count`.
void get_numbers(double* numbers, size_t count, const json_t* object, const char* key);

bool has_text(const json_t* list, const char* text);

// The member, which is made empty if it is missing.
json_t* need_object(json_t* object, const char* key);

// Appends to an array member, which is made if it is missing, and returns the index. It takes over `item`.
uint32_t add_item(json_t* object, const char* key, json_t* item);

// Also removes "extensions" if it is left empty.
void remove_extension(json_t* object, const char* name);

void set_integer(json_t* object, const char* key, size_t value);

// A string of any bytes. Those that are not UTF-8 are taken for Latin-1, so that the JSON is always valid.
json_t* make_text(const char* text, size_t length);

// To standard output. It takes over `value`.
void print_json_value(json_t* value);
