"""What each release promised, as scripts/pin.py recorded it, still holds."""

import re

from support.harness import CC, DEPS_INCLUDE, DEPS_LINK, ROOT, FolderTest, main

RELEASES = sorted(path.parent for path in ROOT.glob("tests/pinned/*/layout.inc"))

CHECK = """#include "meshlod.h"
#define SIZE(s, size) _Static_assert(sizeof(s) == size, #s);
#define MEMBER(s, m, offset, size) _Static_assert(offsetof(s, m) == offset && sizeof(((s*)0)->m) == size, #s "." #m);
#define VALUE(name, value) _Static_assert((double)(name) == value, #name);
"""


class Pins(FolderTest):
    def compile(self, text: str, status: int = 0) -> str:
        source = self.write("pins.c", CHECK + text)
        return self.call(*CC, "-std=gnu11", "-fsyntax-only", f"-I{ROOT}", source, status=status).stderr

    def test_sizes_offsets_and_values_are_unchanged(self) -> None:
        self.assertTrue(RELEASES)
        for release in RELEASES:
            self.compile((release / "layout.inc").read_text())

    def test_functions_still_exist_with_their_signatures(self) -> None:
        for release in RELEASES:
            declarations = (release / "functions.inc").read_text()
            uses = "".join(f"(void){name};" for name in re.findall(r"(\w+)\(", declarations))
            self.compile(f"void use(void) {{ {uses} }}\n{declarations}")

    def test_a_moved_member_would_be_noticed(self) -> None:
        self.assertIn("meshlod_sphere.radius", self.compile("MEMBER(meshlod_sphere, radius, 8, 4)", status=1))

    def test_each_releases_minimal_example_still_runs(self) -> None:
        for release in RELEASES:
            self.call(
                *CC, "-std=c99", "-Wall", "-Werror", f"-I{ROOT}", release / "minimal.c", *DEPS_INCLUDE, *DEPS_LINK
            )
            self.assertIn("triangles", self.call("./a.out").stdout)


if __name__ == "__main__":
    main()
