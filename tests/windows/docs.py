"""The HLSL and the C++ of the pages for D3D12 compile. Hidden comments declare what they take for granted."""

import os
import re
import shlex
import shutil
from pathlib import Path
from unittest import TestCase

from support.harness import main
from windows.commands import CLANG_FOR_WINDOWS, OUTPUT, run, tool

FOLDER = OUTPUT / "docs"

# These leave out the parts of d3dx12.h that need a C++ library.
PRELUDE = """
#define D3DX12_NO_STATE_OBJECT_HELPERS
#define D3DX12_NO_CHECK_FEATURE_SUPPORT_CLASS
#include <windows.h>
#include <d3dx12.h>
#include "meshlod.h"
"""

SHADOW_ENTRY = """
float main(float3 position : POSITION) : SV_Target {
    return get_sunlight(position, to_sun, get_ray_offset((meshlod_drawn)0));
}
"""


def code_of(language: str, page: str = "d3d12") -> str:
    blocks = re.findall(
        rf"(?ms)(?:^<!-- given:([^\n]*)-->\n)?^```{language}\n(.*?)^```", Path(f"docs/{page}.md").read_text()
    )
    assert blocks, f"the page has no {language}"
    return "".join(f"{given}\n{code}".lstrip() for given, code in blocks)


class Page(TestCase):
    def test_its_commands_compile_its_shader(self) -> None:
        shutil.copytree("shaders", FOLDER / "meshlod", dirs_exist_ok=True)
        (FOLDER / "statue.hlsl").write_text(code_of("hlsl"))
        for command in code_of("sh").splitlines():
            _, *arguments = shlex.split(command.replace("statue", str(FOLDER / "statue")))
            for version in ("2018", "2021"):
                self.assertEqual(run(*tool("DXC"), *arguments, "-HV", version), "")

    def test_the_shader_of_the_first_shadow_compiles(self) -> None:
        shutil.copytree("shaders", FOLDER / "meshlod", dirs_exist_ok=True)
        groups, code = code_of("hlsl", "ray-tracing").split("\n", 1)
        source = FOLDER / "shadow.hlsl"
        source.write_text(f'#include "meshlod/meshlod_shared.h"\n{groups}\n{code}{SHADOW_ENTRY}')
        self.assertEqual(run(*tool("DXC"), source, "-T", "ps_6_5", "-HV", "2018", "-WX"), "")

    def test_its_cpp_compiles(self) -> None:
        source = FOLDER / "page.cpp"
        pages = f"void page() {{\n{code_of('cpp')}}}\nvoid rays() {{\n{code_of('cpp', 'ray-tracing')}}}\n"
        source.write_text(PRELUDE + pages)
        target = [*CLANG_FOR_WINDOWS, "-isystem", os.environ["DIRECTX_HEADERS"]]
        run("clang++", *target, "-I.", "-Wall", "-Wno-uninitialized", "-Werror", "-fsyntax-only", source)


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    main()
