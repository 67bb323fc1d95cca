// How the tool and the viewer read their arguments, and how they fail.
#pragma once

#include "files.h"

enum {
    STATUS_BAD_INPUT = 1,
    STATUS_BAD_USAGE = 2
};

// What an option's `target` points to.
typedef enum option_kind {
    OPTION_SWITCH, // uint32_t, set to 1
    OPTION_COUNT,  // uint32_t
    OPTION_CHOICE, // uint32_t, set to `first` plus the word's place in `value`, which reads "a|b|c"
    OPTION_NUMBER, // float, finite and not negative
    OPTION_SIGNED, // float, finite
    OPTION_POINT,  // float[3]
    OPTION_PLACE,  // double[3]
    OPTION_TEXT,   // const char*
    OPTION_LIST    // number_list
} option_kind;

typedef struct number_list {
    float numbers[MESHLOD_MAX_LEVELS];
    uint32_t count;
} number_list;

typedef struct option {
    const char* name;
    const char* value; // how the help shows it
    option_kind kind;
    void* target;
    const char* help;
    uint32_t first;
    bool given;
} option;

enum {
    MAX_OPTIONS = 64
};

typedef struct command_line {
    const struct command* command;
    char** words; // after the command's name, ending in NULL
    option options[MAX_OPTIONS];
    size_t option_count;
    const char* inputs[MESHLOD_MAX_LEVELS]; // the words that are no option
    uint32_t input_count;
    const char* input;  // the first
    const char* output; // after -o
} command_line;

typedef struct command {
    const char* name;  // NULL if the program has just this one
    const char* usage; // with " -o " in it the command needs an output, and with "[-o " it may have one
    const char* summary;
    void (*run)(command_line* line);
    const char* program; // NULL is "meshlod"
    uint32_t max_inputs; // 0 is 1
} command;

// Returns the option, whose `first` may then be set.
option* add_option(command_line* line, const char* name, const char* value, option_kind kind, void* target,
                   const char* help);

// Fills the options' targets, `input` and `output`. It ends the program after --help or wrong usage.
void parse_command_line(command_line* line);

bool was_given(const command_line* line, const void* target);

// These print the cause and end the program.
NO_RETURN PRINTF_LIKE(2, 3) void fail_usage(const command_line* line, const char* format, ...);
NO_RETURN PRINTF_LIKE(2, 3) void fail_input(const char* path, const char* format, ...);

// For every call that can fail. `require` and `require_ok` end the program with its text.
extern meshlod_message last_message;
void require(bool succeeded, const char* path);
void require_ok(meshlod_result result, const char* path);
