// meshlod info
#include <stdio.h>
#include <stdlib.h>

#include "../common/command.h"
#include "report.h"

static void run(command_line* line) {
    uint32_t json = 0;
    add_option(line, "--json", "", OPTION_SWITCH, &json, "print one JSON object");
    parse_command_line(line);

    void* data;
    size_t size;
    meshlod_file file;
    require(read_file(&data, &size, line->input, &last_message), line->input);
    require_ok(meshlod_open(&file, data, size, NULL, &last_message), line->input);
    free(data);
    if (size < file.sizes.total)
        fail_input(line->input, "the file is cut short: it has %zu of its %zu bytes", size, (size_t)file.sizes.total);

    if (json) {
        printf("{");
        print_json_members(&file);
        printf("}\n");
    } else {
        print_summary(&file);
        print_levels(&file.outline);
        print_sizes(&file);
    }
    meshlod_release_file(&file);
}

const command info_command = {.name = "info",
                              .usage = "IN.mlod [--json]",
                              .summary = "Prints a file's counts, its levels and where its bytes go.",
                              .run = run};
