#include "command.h"

#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

meshlod_message last_message;

static const char* program = "meshlod";

static void print_usage(FILE* out, const command* entry) {
    fprintf(out, "usage: %s %s%s%s\n", program, entry->name ? entry->name : "", entry->name ? " " : "", entry->usage);
}

void fail_usage(const command_line* line, const char* format, ...) {
    fprintf(stderr, "%s: ", program);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    print_usage(stderr, line->command);
    fputs("--help lists the options.\n", stderr);
    exit(STATUS_BAD_USAGE);
}

void fail_input(const char* path, const char* format, ...) {
    fprintf(stderr, "%s: %s: ", program, path);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(STATUS_BAD_INPUT);
}

void require(bool succeeded, const char* path) {
    if (!succeeded)
        fail_input(path, "%s", last_message.text);
}

void require_ok(meshlod_result result, const char* path) {
    require(result == MESHLOD_OK, path);
}

option* add_option(command_line* line, const char* name, const char* value, option_kind kind, void* target,
                   const char* help) {
    if (line->option_count == MAX_OPTIONS)
        abort();
    line->options[line->option_count] =
        (option){.name = name, .value = value, .kind = kind, .target = target, .help = help};
    return &line->options[line->option_count++];
}

bool was_given(const command_line* line, const void* target) {
    for (size_t i = 0; i < line->option_count; ++i)
        if (line->options[i].target == target && line->options[i].given)
            return true;
    return false;
}

// Finite numbers between commas. Returns how many, or 0 if the text is anything else or has too many.
static uint32_t parse_numbers(float* numbers, uint32_t capacity, const char* text) {
    for (uint32_t count = 0; count < capacity;) {
        char* end;
        numbers[count] = strtof(text, &end);
        if (end == text || !isfinite(numbers[count++]) || (*end && *end != ','))
            break;
        if (!*end)
            return count;
        text = end + 1;
    }
    return 0;
}

static bool parse_place(double* place, const char* text) {
    for (int k = 0; k < 3; ++k) {
        char* end;
        place[k] = strtod(text, &end);
        if (end == text || !(fabs(place[k]) <= DBL_MAX) || *end != (k < 2 ? ',' : '\0'))
            return false;
        text = end + 1;
    }
    return true;
}

static bool parse_count(uint32_t* count, const char* text) {
    unsigned long long value = strtoull(text, NULL, 10);
    *count = (uint32_t)value;
    return *text && !text[strspn(text, "0123456789")] && value <= UINT32_MAX;
}

static bool parse_choice(uint32_t* choice, const char* words, uint32_t first, const char* text) {
    for (*choice = first; *words; ++*choice) {
        size_t length = strcspn(words, "|");
        if (strlen(text) == length && strncmp(words, text, length) == 0)
            return true;
        words += length + (words[length] == '|');
    }
    return false;
}

// Returns NULL, or what the text should have been.
static const char* parse_value(const option* entry, const char* text) {
    float* numbers = entry->target;
    number_list* list = entry->target;
    switch (entry->kind) {
    case OPTION_COUNT:
        return parse_count(entry->target, text) ? NULL : "a whole number from 0 to 4294967295";
    case OPTION_CHOICE:
        return parse_choice(entry->target, entry->value, entry->first, text) ? NULL : entry->value;
    case OPTION_NUMBER:
        return parse_numbers(numbers, 1, text) && *numbers >= 0 ? NULL : "a number that is not negative";
    case OPTION_SIGNED:
        return parse_numbers(numbers, 1, text) ? NULL : "a number";
    case OPTION_POINT:
        return parse_numbers(numbers, 3, text) == 3 ? NULL : "three numbers, as in 1,0.5,-2";
    case OPTION_PLACE:
        return parse_place(entry->target, text) ? NULL : "three numbers, as in 1,0.5,-2";
    case OPTION_LIST:
        list->count = parse_numbers(list->numbers, MESHLOD_MAX_LEVELS - 1, text);
        return list->count ? NULL : "up to 63 numbers with commas between them";
    default:
        *(const char**)entry->target = text;
        return *text ? NULL : "a value";
    }
}

// Takes "--name", "--name value" or "--name=value". Returns the last word that it used.
static char** parse_option(command_line* line, char** word) {
    int length = (int)strcspn(*word, "=");
    const char* value = (*word)[length] ? *word + length + 1 : NULL;
    option* entry = line->options;
    while (strncmp(entry->name, *word, (size_t)length) != 0 || entry->name[length])
        if (++entry == line->options + line->option_count)
            fail_usage(line, "there is no option %.*s", length, *word);
    entry->given = true;

    if (entry->kind == OPTION_SWITCH) {
        if (value)
            fail_usage(line, "%s takes no value", entry->name);
        *(uint32_t*)entry->target = 1;
        return word;
    }
    if (!value && !(value = *++word))
        fail_usage(line, "%s needs a value: %s", entry->name, entry->value);
    const char* expected = parse_value(entry, value);
    if (expected)
        fail_usage(line, "%s takes %s, not '%s'", entry->name, expected, value);
    return word;
}

static void print_help(const command_line* line) {
    print_usage(stdout, line->command);
    printf("\n%s\n\n", line->command->summary);
    for (const option* entry = line->options; entry != line->options + line->option_count; ++entry) {
        enum {
            COLUMN = 28
        };
        int width = printf("  %s %s", entry->name, entry->value);
        printf("%s%*s%s\n", width < COLUMN ? "" : "\n", width < COLUMN ? COLUMN - width : COLUMN, "", entry->help);
    }
}

static void add_input(command_line* line, const char* word) {
    uint32_t most = line->command->max_inputs ? line->command->max_inputs : 1;
    if (line->input_count == most)
        fail_usage(line, "'%s' is one input too many", word);
    line->inputs[line->input_count++] = word;
    line->input = line->inputs[0];
}

void parse_command_line(command_line* line) {
    use_utf8_console();
    program = line->command->program ? line->command->program : program;
    bool needs_output = strstr(line->command->usage, " -o "), options_ended = false;
    if (needs_output || strstr(line->command->usage, "[-o "))
        add_option(line, "-o", "PATH", OPTION_TEXT, &line->output, "where to write");
    for (char** word = line->words; *word; ++word) {
        if (options_ended || (*word)[0] != '-') {
            add_input(line, *word);
        } else if (strcmp(*word, "--") == 0) {
            options_ended = true;
        } else if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            print_help(line);
            exit(0);
        } else {
            word = parse_option(line, word);
        }
    }
    if (!line->input)
        fail_usage(line, "the input is missing");
    if (needs_output && !line->output)
        fail_usage(line, "-o is missing");
    for (uint32_t i = 0; line->output && i < line->input_count; ++i)
        if (are_one_file(line->inputs[i], line->output))
            fail_usage(line, "the output would replace the input");
    if (line->output && !can_write(line->output)) // so that a mistyped folder does not show only after a long build
        fail_input(line->output, "%s", strerror(errno));
}
