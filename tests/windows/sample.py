"""The Direct3D 12 samples are whole, and refuse bad input.

Wine's own D3D12 has no mesh shaders, so they do not draw here. tests/d3d12_picture.c tests how a picture is judged.
"""

import os
import re
from pathlib import Path
from unittest import TestCase

from support.harness import main
from windows.commands import MODEL, OUTPUT, run, tool

SOURCES = Path("examples/d3d12")
PROGRAM = Path("build/d3d12/bin/meshlod-d3d12.exe")
MINIMAL = PROGRAM.with_stem("meshlod-d3d12-minimal")


class Sample(TestCase):
    def test_each_shader_that_they_load_is_built_against_its_root_signature(self) -> None:
        for stem, prefix in (("scene_path", ""), ("simple_path", ""), ("minimal", "minimal_")):
            names = re.findall(r'"(\w+_main)"', (SOURCES / f"{stem}.c").read_text())
            self.assertTrue(names)
            for name in names:
                self.assertTrue(b"RTS0" in PROGRAM.with_name(f"{prefix}{name}.dxil").read_bytes(), name)

    def test_it_explains_wrong_usage(self) -> None:
        for arguments in ([], ["a.mlod", "-o"], ["a.mlod", "--path", "other"], ["a.mlod", "--instances", "0"]):
            self.assertIn("usage:", run(*tool("WINE"), PROGRAM, *arguments, status=2))

    def test_they_name_what_is_wrong_with_a_file(self) -> None:
        damaged = OUTPUT / "повреждён 🗿.mlod"
        damaged.write_bytes(MODEL.read_bytes()[:-100])
        for command in ([PROGRAM, damaged], [MINIMAL, damaged, OUTPUT / "out.bmp"]):
            self.assertIn("cut short", run("env", "LC_ALL=C.UTF-8", *tool("WINE"), *command, status=1))
        self.assertIn("absent.mlod: No such file", run(*tool("WINE"), PROGRAM, OUTPUT / "absent.mlod", status=1))

    def test_it_prints_and_counts_each_message_of_the_debug_layer(self) -> None:
        program = OUTPUT / "debug_layer.exe"
        sources = [f"examples/common/{name}.c" for name in ("command", "files", "platform")]
        sources += ["tests/windows/debug_layer.c", "examples/d3d12/debug_layer.c"]
        run(*tool("MINGW"), "-I.", "-isystem", os.environ["DIRECTX_HEADERS"], *sources, "-ld3d12", "-o", program)
        expected = ["debug layer: an error", "debug layer: a warning", "2, then 0"]
        self.assertEqual(run(*tool("WINE"), program).splitlines(), expected)


if __name__ == "__main__":
    main()
