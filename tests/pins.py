"""What each release promised, as scripts/pin.py recorded it, still holds; and each kind of pin notices a break.

The viewer's pins are checked by gpu/pins.py, and the pinned shaders are compiled by windows/dxil.py.
"""

import json
import re
import shutil
import unittest
from pathlib import Path

from pinning import hlsl_api, programs
from pinning.c_api import TARGETS_32, cross_compiler
from support.harness import BUILD, CC, LINK_LIBRARY, ROOT, FolderTest, main

RELEASES = sorted(path.parent for path in ROOT.glob("tests/pinned/*/layout.inc"))
FIRST = ROOT / "tests/pinned/1.0"

# Types are compared behind a pointer, where a lost const counts too. __builtin_constant_p makes clang fold floats.
CHECK = """#include "meshlod.h"
#define SAME(a, ...) __builtin_types_compatible_p(__typeof__(a)*, __typeof__(__VA_ARGS__)*)
#define SIZE(s, size) _Static_assert(sizeof(s) == size, #s);
#define MEMBER(s, m, offset, size) _Static_assert(offsetof(s, m) == offset && sizeof(((s*)0)->m) == size, #s "." #m);
#define VALUE(name, value) _Static_assert(__builtin_constant_p(0) ? (double)(name) == value : 0, #name);
#define TYPEDEF(name, ...) _Static_assert(SAME(name, __VA_ARGS__), #name);
#define MEMBER_TYPE(s, m, ...) _Static_assert(SAME(((s*)0)->m, __VA_ARGS__), #s "." #m);
#define CONSTANT_TYPE(name, type) _Static_assert(SAME(name, type), #name);
"""


def c_pins(release: Path) -> str:
    """Each function is used before the pin declares it, so that one that is gone is noticed."""
    layout, types, functions = ((release / f"{name}.inc").read_text() for name in ("layout", "types", "functions"))
    uses = "".join(f"(void){name};" for name in re.findall(r"(\w+)\(", functions))
    return f"{CHECK}{layout}{types}void use(void) {{ {uses} }}\n{functions}"


class CApi(FolderTest):
    def compile(self, release: Path, header: str, status: int = 0) -> str:
        self.write("meshlod.h", header)
        source = self.write("pins.c", c_pins(release))
        return self.call(*CC, "-std=gnu11", "-fsyntax-only", source, status=status).stderr

    def edited_header(self, pattern: str, replacement: str) -> str:
        header, count = re.subn(pattern, replacement, (ROOT / "meshlod.h").read_text())
        self.assertGreater(count, 0, pattern)
        return header

    def test_layouts_types_constants_and_functions_are_unchanged(self) -> None:
        self.assertIn(FIRST, RELEASES)
        for release in RELEASES:
            self.compile(release, (ROOT / "meshlod.h").read_text())

    def test_each_kind_of_break_is_noticed(self) -> None:
        for pattern, replacement, culprit in (
            ("float x, y, z, radius;", "float radius, x, y, z;", "meshlod_sphere.radius"),
            (r"char text\[256\];", "char text[256], more;", '"meshlod_message"'),
            ("float bounds_padding;", "uint32_t bounds_padding;", "meshlod_build_options.bounds_padding"),
            (r"const (uint8_t\* locks;)", r"\1", "meshlod_mesh.locks"),
            (r"(\(\*progress\)\(void\* user,) float", r"\1 double", "meshlod_host.progress"),
            (r"(meshlod_task\(void\* data,) uint32_t", r"\1 size_t", '"meshlod_task"'),
            (r"\bmeshlod_preset\b", "meshlod_quality", "meshlod_preset"),
            ("MESHLOD_ERROR_FILE = 7", "MESHLOD_ERROR_FILE = 77", "MESHLOD_ERROR_FILE"),
            ("MESHLOD_MAX_LEVELS 64u", "MESHLOD_MAX_LEVELS 64", "MESHLOD_MAX_LEVELS"),
            (r"uint32_t (meshlod_get_passes\()", r"size_t \1", "meshlod_get_passes"),
            (r"meshlod_release_bytes\(", "meshlod_free_bytes(", "meshlod_release_bytes"),
        ):
            with self.subTest(replacement):
                errors = self.compile(FIRST, self.edited_header(pattern, replacement), status=1)
                self.assertRegex(errors, f"error: .*{culprit}")

    def compile_for(self, target: str, release: Path, header: str, status: int = 0) -> str:
        self.write("meshlod.h", header)
        source = self.write("pins.c", CHECK + (release / f"layout-{target}.inc").read_text())
        return self.call(*cross_compiler(target, self.folder), "-fsyntax-only", source, status=status).stderr

    @unittest.skipUnless(shutil.which("clang"), "only clang compiles for any target")
    def test_layouts_with_32_bit_pointers_are_unchanged(self) -> None:
        only_for_64_bits = self.edited_header(r"(#define MESHLOD_POINTER_WORDS_) .*", r"\1 2")
        for target in TARGETS_32:
            for release in RELEASES:
                self.compile_for(target, release, (ROOT / "meshlod.h").read_text())
            self.assertIn('"meshlod_save_options"', self.compile_for(target, FIRST, only_for_64_bits, status=1))

    def test_an_option_may_take_a_reserved_word(self) -> None:
        self.compile(FIRST, self.edited_header(r"uint32_t reserved\[(\d\d|[2-9])\];", r"float new, reserved[\1 - 1];"))

    def test_each_releases_minimal_example_still_runs(self) -> None:
        for release in RELEASES:
            self.call(*CC, "-std=c99", "-Wall", "-Werror", f"-I{ROOT}", release / "minimal.c", *LINK_LIBRARY)
            self.assertIn("triangles", self.call("./a.out").stdout)


class Hlsl(FolderTest):
    def lost(self, release: Path, shaders: Path) -> list[str]:
        return sorted({*(release / "hlsl.txt").read_text().splitlines()} - {*hlsl_api.declarations(shaders)})

    def test_files_functions_members_and_macros_are_unchanged(self) -> None:
        for release in RELEASES:
            self.assertEqual(self.lost(release, ROOT / "shaders"), [])

    def test_each_kind_of_break_is_noticed(self) -> None:
        for old, new, culprit in (
            ("meshlod_sort_main(", "meshlod_order_main(", "function void meshlod_sort_main(...)"),
            ("meshlod_load_visible(uint ", "meshlod_load_visible(uint2 ", "meshlod_load_visible(uint)"),
            ("uint list_index;", "int list_index;", "member meshlod_drawn: uint list_index"),
            ("MESHLOD_OUTPUT_VERTICES 128", "MESHLOD_OUTPUT_VERTICES 64", "default MESHLOD_OUTPUT_VERTICES 128"),
            ("MESHLOD_NO_OCCLUSION", "MESHLOD_ONE_PHASE", "switch MESHLOD_NO_OCCLUSION"),
        ):
            with self.subTest(new):
                shutil.copytree(ROOT / "shaders", self.folder, dirs_exist_ok=True)
                for path in self.folder.glob("*.hlsli"):
                    path.write_text(path.read_text().replace(old, new))
                self.assertIn(culprit, "\n".join(self.lost(FIRST, self.folder)))


class Tool(FolderTest):
    def broken(self, pin: programs.Pin) -> list[str]:
        (self.folder / self.generate("sphere", 600)).rename(self.folder / "model.ply")
        return programs.broken_promises(BUILD / "meshlod", pin, self.folder)

    def test_its_options_and_its_json_are_still_there(self) -> None:
        for release in RELEASES:
            self.assertEqual(self.broken(json.loads((release / "tool.json").read_text())), [])

    def test_each_kind_of_break_is_noticed(self) -> None:
        """The pin is what is wrong here: it claims what the tool never had."""
        line = "build model.ply -o model.mlod --json"
        options = {"--gone": [], "--threads": ["0.5"], "--metric": ["exact"], "--fast": ["1"], "--max-levels": []}
        members = {".gone": "number", ".measured": "number", ".level_table[].gone": "number", ".groups": "number"}
        expected = [
            f"build refuses --{word}" for word in ("threads=0.5", "metric=exact", "fast=1", "gone", "max-levels")
        ]
        expected += [f"{line}: {path} is no number" for path in members if path != ".groups"]
        self.assertEqual(self.broken(programs.Pin(options={"build": options}, runs={line: members})), expected)


if __name__ == "__main__":
    main()
