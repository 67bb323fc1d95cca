"""The Direct3D 12 sample is whole, and refuses bad input. Wine's own D3D12 has no mesh shaders, so it does not draw."""

import re
from pathlib import Path
from unittest import TestCase

from support.harness import main
from windows.commands import MODEL, OUTPUT, run, tool

PROGRAM = Path("build/d3d12/meshlod-d3d12.exe")


class Sample(TestCase):
    def test_each_shader_that_it_loads_is_built_against_its_root_signature(self) -> None:
        entries = re.findall(r'L"(\w+_main)"', Path("examples/d3d12/pipelines.c").read_text())
        self.assertTrue(entries)
        for entry in entries:
            self.assertTrue(b"RTS0" in PROGRAM.with_name(f"{entry}.dxil").read_bytes(), entry)

    def test_it_explains_wrong_usage(self) -> None:
        for arguments in ([], ["a.mlod", "-o"], ["a.mlod", "--path", "other"], ["a.mlod", "--instances", "0"]):
            self.assertIn("usage:", run(*tool("WINE"), PROGRAM, *arguments, status=2))

    def test_it_names_what_is_wrong_with_a_file(self) -> None:
        damaged = OUTPUT / "damaged.mlod"
        damaged.write_bytes(MODEL.read_bytes()[:-100])
        self.assertIn("cut short", run(*tool("WINE"), PROGRAM, damaged, status=1))
        self.assertIn("cannot open", run(*tool("WINE"), PROGRAM, OUTPUT / "absent.mlod", status=1))


if __name__ == "__main__":
    main()
