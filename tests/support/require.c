#include "require.h"

#include <stdio.h>
#include <stdlib.h>

void require_ok(meshlod_result result, const meshlod_message* message) {
    if (result != MESHLOD_OK) {
        (void)fprintf(stderr, "%s: %s\n", meshlod_result_name(result), message ? message->text : "");
        exit(1);
    }
}
