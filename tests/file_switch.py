"""A game's half of the library reads the pinned files with meshoptimizer's decoders, and with libc alone."""

from support.harness import CC, DEPS_INCLUDE, DEPS_LINK, ROOT, FolderTest, main

LOADER = """
#define MESHLOD_IMPLEMENTATION
#define MESHLOD_NO_BUILDER
#define MESHLOD_NO_THREADS
#include "meshlod.h"

#include <stdio.h>

int main(int count, char** paths) {
    static char data[1 << 16];
    for (int i = 1; i < count; ++i) {
        size_t size = fread(data, 1, sizeof(data), fopen(paths[i], "rb"));
        meshlod_hierarchy hierarchy;
        meshlod_message message;
        meshlod_result result = meshlod_load(&hierarchy, data, size, NULL, &message);
        printf("%s|%s|%d\\n", meshlod_result_name(result), message.text, hierarchy.meshlet_count > 0);
    }
}
"""


class CompressionSwitch(FolderTest):
    def load_both_encodings(self, *options: str) -> list[str]:
        self.call(*CC, "-std=c99", f"-I{ROOT}", self.write("loader.c", LOADER), "-o", "loader", *options)
        paths = (ROOT / f"tests/pinned/1.0/{name}.mlod" for name in ("exact", "compressed"))
        return self.call("./loader", *paths).stdout.splitlines()

    def test_without_the_builder_both_encodings_load(self) -> None:
        self.assertEqual(self.load_both_encodings(*DEPS_INCLUDE, *DEPS_LINK), ["ok||1", "ok||1"])

    def test_with_libc_alone_a_compressed_file_is_refused_by_naming_the_switch(self) -> None:
        refusal = "not supported|the file is compressed, and MESHLOD_NO_COMPRESSION is defined|0"
        self.assertEqual(self.load_both_encodings("-DMESHLOD_NO_COMPRESSION", "-lm"), ["ok||1", refusal])


if __name__ == "__main__":
    main()
