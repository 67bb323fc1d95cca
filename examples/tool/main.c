// The meshlod tool. Each command has a file of its own.
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "../common/command.h"

extern const command build_command, cut_command, info_command, validate_command, render_command, lods_command,
    cook_command;

static const command* const commands[] = {&build_command,    &cook_command,   &cut_command,  &info_command,
                                          &validate_command, &render_command, &lods_command, NULL};

static void print_usage(FILE* out) {
    fputs("usage:\n", out);
    for (const command* const* entry = commands; *entry; ++entry)
        fprintf(out, "  meshlod %s %s\n      %s\n", (*entry)->name, (*entry)->usage, (*entry)->summary);
    fputs("\n`meshlod COMMAND --help` lists a command's options, and `meshlod --version` prints the version.\n", out);
}

static int run(const char* name, char** words) {
    for (const command* const* entry = commands; *entry; ++entry)
        if (strcmp(name, (*entry)->name) == 0) {
            command_line line = {.command = *entry, .words = words};
            (*entry)->run(&line);
            return 0;
        }
    if (strcmp(name, "--version") == 0) {
        printf("meshlod %d.%d.%d\n", MESHLOD_VERSION / 10000, MESHLOD_VERSION / 100 % 100, MESHLOD_VERSION % 100);
        return 0;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0) {
        print_usage(stdout);
        return 0;
    }
    if (*name)
        fprintf(stderr, "meshlod: there is no command '%s'\n", name);
    print_usage(stderr);
    return STATUS_BAD_USAGE;
}

int main(int argc, char** argv) {
    int status = run(argc > 1 ? argv[1] : "", argv + (argc > 1 ? 2 : argc));
    if (fflush(stdout) != 0 || ferror(stdout))
        fail_input("standard output", "%s", strerror(errno));
    return status;
}
