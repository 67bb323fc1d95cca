"""The HLSL and the C++ of docs/d3d12.md compile. Hidden comments declare what the C++ takes for granted."""

import os
import re
import shlex
import shutil
from pathlib import Path
from unittest import TestCase

from support.harness import main
from windows.commands import CLANG_FOR_WINDOWS, OUTPUT, run, tool

PAGE = Path("docs/d3d12.md").read_text()
FOLDER = OUTPUT / "docs"

# These leave out the parts of d3dx12.h that need a C++ library.
PRELUDE = """
#define D3DX12_NO_STATE_OBJECT_HELPERS
#define D3DX12_NO_CHECK_FEATURE_SUPPORT_CLASS
#include <windows.h>
#include <d3dx12.h>
#include "meshlod.h"
"""


def code_of(language: str) -> str:
    blocks = re.findall(rf"(?ms)(?:^<!-- given:([^\n]*)-->\n)?^```{language}\n(.*?)^```", PAGE)
    assert blocks, f"the page has no {language}"
    return "".join(given + code for given, code in blocks)


class Page(TestCase):
    def test_its_commands_compile_its_shader(self) -> None:
        shutil.copytree("shaders", FOLDER / "meshlod", dirs_exist_ok=True)
        (FOLDER / "statue.hlsl").write_text(code_of("hlsl"))
        for command in code_of("sh").splitlines():
            _, *arguments = shlex.split(command.replace("statue", str(FOLDER / "statue")))
            for version in ("2018", "2021"):
                self.assertEqual(run(*tool("DXC"), *arguments, "-HV", version), "")

    def test_its_cpp_compiles(self) -> None:
        source = FOLDER / "page.cpp"
        source.write_text(f"{PRELUDE}void page() {{\n{code_of('cpp')}}}\n")
        target = [*CLANG_FOR_WINDOWS, "-isystem", os.environ["DIRECTX_HEADERS"]]
        run("clang++", *target, "-I.", "-Wall", "-Wno-uninitialized", "-Werror", "-fsyntax-only", source)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    main()
