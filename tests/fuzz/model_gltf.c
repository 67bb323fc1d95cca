// The reader of glTF.
#include "../support/fuzz/models.h"

const uint32_t seeded_run_count = 600;

static const char sample[] =
    "{\"asset\": {\"version\": \"2.0\"}, \"scenes\": [{\"nodes\": [0, 1]}], \"nodes\": [{\"mesh\": 0, \"skin\": "
    "0, \"weights\": [1]}, {\"children\": [2], \"scale\": [1, -1, 2]}, {\"mesh\": 0, \"extensions\": "
    "{\"EXT_mesh_gpu_instancing\": {\"attributes\": {\"TRANSLATION\": 0}}}}], \"skins\": [{\"joints\": [1],"
    " \"inverseBindMatrices\": 3}], \"materials\": [{\"name\": \"a\"}], \"meshes\": [{\"primitives\": "
    "[{\"attributes\": {\"POSITION\": 0, \"NORMAL\": 0, \"TANGENT\": 4, \"COLOR_0\": 2, \"JOINTS_0\": 4, "
    "\"WEIGHTS_0\": 2}, \"indices\": 1, \"material\": 0, \"targets\": [{\"POSITION\": 5}]}, {\"attributes\": "
    "{\"POSITION\": 5}, \"mode\": 5}]}], \"accessors\": [{\"bufferView\": 0, \"componentType\": 5126, "
    "\"count\": 4, \"type\": \"VEC3\"}, {\"bufferView\": 1, \"componentType\": 5121, \"count\": 6, \"type\": "
    "\"SCALAR\"}, {\"bufferView\": 2, \"componentType\": 5121, \"count\": 4, \"type\": \"VEC4\", "
    "\"normalized\": true}, {\"bufferView\": 3, \"componentType\": 5126, \"count\": 1, \"type\": \"MAT4\"}, "
    "{\"componentType\": 5121, \"count\": 4, \"type\": \"VEC4\"}, {\"bufferView\": 0, \"componentType\": "
    "5126, \"count\": 4, \"type\": \"VEC3\", \"sparse\": {\"count\": 2, \"indices\": {\"bufferView\": 1, "
    "\"componentType\": 5121, \"byteOffset\": 1}, \"values\": {\"bufferView\": 3}}}], \"bufferViews\": "
    "[{\"buffer\": 0, \"byteLength\": 48, \"byteStride\": 12}, {\"buffer\": 0, \"byteOffset\": 48, "
    "\"byteLength\": 6}, {\"buffer\": 0, \"byteOffset\": 56, \"byteLength\": 16}, {\"buffer\": 0, "
    "\"byteOffset\": 72, \"byteLength\": 64}], \"buffers\": [{\"byteLength\": 136, \"uri\": "
    "\"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAACAPw"
    "AAgD8AAIA/AAECAgEDAAAAAQAAAAEAAAABAAAAAQAAAACAPwAAAAAAAAAAAAAAAAAAAAAAAIA/AAAAAAAAAAAAAAAAAA"
    "AAAAAAgD8AAAAAAAAAAAAAAAAAAAAAAACAPw==\"}]}";

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    return fuzz_reader(read_gltf, data, size, sample);
}
