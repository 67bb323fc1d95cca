// The reader of an OBJ file's materials. Whatever it is given, they are JSON that can be written.
#include "../support/fuzz/models.h"

const uint32_t seeded_run_count = 1000;

static const char sample[] = "newmtl a\nKd 1 0 0.5\nKe 1\nd 0.5\nNs 30\nPr 1\nmap_Kd -s 2 2 -clamp on -o 1 a b.png\n"
                             "newmtl b\nnorm -bm 2 maps\\\\n.png\nmap_d a.png\n";

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    byte_span content = make_model_input(data, size, sample);
    gltf document;
    make_gltf(&document, NULL);
    json_t* names = json_object();
    read_mtl(&document, names, content, "");
    char* text = json_dumps(document.root, 0);
    REQUIRE(text && json_object_size(names) == get_length(document.root, "materials"));
    free(text);
    json_decref(names);
    close_gltf(&document);
    free((void*)content.data);
    return 0;
}
