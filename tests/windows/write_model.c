// write_model OUT.mlod: builds the model that the Windows programs load.
#include <stdio.h>

#include "../../examples/common/files.h"
#include "../support/meshes.h"
#include "meshlod.h"

int main(int argc, char** argv) {
    test_mesh ring = make_ring(60000, 1);
    add_normals(&ring);
    add_materials(&ring, 3, 1);
    meshlod_mesh mesh = describe_mesh(&ring);

    meshlod_hierarchy hierarchy = {0};
    meshlod_bytes bytes = {0};
    meshlod_message message = {"cannot write the file"};
    bool written = false;
    if (argc == 2 && meshlod_build(&hierarchy, &mesh, NULL, NULL, &message) == MESHLOD_OK &&
        meshlod_save(&bytes, &hierarchy, NULL, NULL, &message) == MESHLOD_OK)
        written = write_file(argv[1], bytes.data, bytes.size, &message);
    if (!written)
        fprintf(stderr, "write_model: %s\n", message.text);
    meshlod_release_bytes(&bytes);
    meshlod_release_hierarchy(&hierarchy);
    free_mesh(&ring);
    return !written;
}
