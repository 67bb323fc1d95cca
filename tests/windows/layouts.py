"""Each struct that C and HLSL share has one size and one set of offsets in C, DXIL and both compilers' SPIR-V.

A generated shader puts every struct into a structured buffer and into a constant buffer, whose rules differ.
"""

import re
from functools import cache
from pathlib import Path
from unittest import TestCase

from support.harness import CC, DEPS, main
from windows.commands import OUTPUT, run, tool

HEADERS = [*sorted(Path("shaders").rglob("*.h")), Path("examples/d3d12/frame.h")]
NEVER_IN_BUFFERS = {"meshlod_detail", "meshlod_facing"}
ONLY_CONSTANTS = {"example_frame"}  # an element of a structured buffer may have at most 2,048 bytes
STRUCTS = [
    name
    for header in HEADERS
    for name in re.findall(r"^MESHLOD_STRUCT\((\w+)\) \{$", header.read_text(), re.MULTILINE)
    if name not in NEVER_IN_BUFFERS
]
INCLUDES = "".join(f'#include "../../{header}"\n' for header in HEADERS)

Layout = dict[str, int]  # the offset of each member, and "sizeof" where it is known
Layouts = dict[str, list[Layout]]  # of each struct, in each buffer that holds it


@cache
def shader() -> Path:
    path = OUTPUT / "layouts.hlsl"
    buffers, copies = "", ""
    for i, name in enumerate(STRUCTS):
        element, part = ("meshlod_view", ".views[0]") if name in ONLY_CONSTANTS else (name, "")
        buffers += f"RWStructuredBuffer<{element}> {name}_array : register(u{i});\n"
        buffers += f"cbuffer {name}_block : register(b{i}) {{ {name} {name}_constant; }}\n"
        # DXC's SPIR-V for a copy straight from one buffer to the other is invalid.
        copies += f"    {{ {element} copy = {name}_constant{part}; {name}_array[0] = copy; }}\n"
    path.write_text(f"{INCLUDES}{buffers}[numthreads(1, 1, 1)]\nvoid main() {{\n{copies}}}\n")
    return path


@cache
def dxil_layouts() -> Layouts:
    """The listing nests each buffer's structs, and counts all offsets from the start of the buffer."""
    listing = OUTPUT / "layouts.txt"
    run(*tool("DXC"), shader(), "-T", "cs_6_0", "-Fc", listing)
    layouts: Layouts = {}
    open_structs: list[tuple[str, Layout]] = []
    for line in listing.read_text().splitlines():
        if opening := re.fullmatch(r";\s+struct (?:struct\.)?([\w.]+)", line):
            open_structs.append((opening[1], {}))
        elif member := re.fullmatch(
            r";\s+(\}|\w+) \$?(\w+)(?:\[\d+\])*;+\s*; Offset:\s*(\d+)(?: Size:\s*(\d+))?", line
        ):
            offset = int(member[3])
            if member[1] == "}":
                name, members = open_structs.pop()
                layout = {key: value - offset for key, value in members.items()}
                layouts.setdefault(name, []).append(layout | ({"sizeof": int(member[4])} if member[4] else {}))
            if open_structs:
                open_structs[-1][1][member[2]] = offset
    return layouts


def spirv_layouts(*command: str | Path) -> Layouts:
    """The command lacks only the output's name. Slang ends a struct's name with its layout rule."""
    module = OUTPUT / "layouts.spv"
    run(*command, module)
    text = run(DEPS / "bin/spirv-dis", "--raw-id", module)
    strides = dict(re.findall(r"OpDecorate (%\d+) ArrayStride (\d+)", text))
    sizes = {element: strides[array] for array, element in re.findall(r"(%\d+) = OpTypeRuntimeArray (%\d+)", text)}
    layouts: Layouts = {}
    for struct, name in re.findall(r'OpName (%\d+) "(\w+?)(?:_std\d+)?"', text):
        members = dict(re.findall(rf'OpMemberName {struct} (\d+) "(\w+)"', text))
        offsets = re.findall(rf"OpMemberDecorate {struct} (\d+) Offset (\d+)", text)
        if offsets:
            layout = {members[index]: int(offset) for index, offset in offsets}
            layouts.setdefault(name, []).append(layout | ({"sizeof": int(sizes[struct])} if struct in sizes else {}))
    return layouts


@cache
def c_layouts() -> dict[str, Layout]:
    """DXC names the members. One that only C had would show in the size."""
    source, program = OUTPUT / "layouts.c", OUTPUT / "layouts"
    values = {(name, "sizeof"): f"sizeof({name})" for name in STRUCTS} | {
        (name, member): f"offsetof({name}, {member})"
        for name in STRUCTS
        for member in dxil_layouts()[name][0].keys() - {"sizeof"}
    }
    prints = "".join(f'    printf("%zu\\n", {value});\n' for value in values.values())
    source.write_text(f"#include <stddef.h>\n#include <stdio.h>\n{INCLUDES}int main(void) {{\n{prints}}}\n")
    run(*CC, source, "-o", program)
    layouts: dict[str, Layout] = {name: {} for name in STRUCTS}
    for (name, member), value in zip(values, run(program).split(), strict=True):
        layouts[name][member] = int(value)
    return layouts


class Structs(TestCase):
    maxDiff = None

    def check_against_c(self, found: Layouts) -> None:
        self.assertIn("meshlod_meshlet", STRUCTS)
        for name, expected in c_layouts().items():
            with self.subTest(name):
                has_size = any("sizeof" in layout for layout in found[name])
                self.assertTrue(has_size or name in ONLY_CONSTANTS, "no buffer gives its size")
                for layout in found[name]:
                    self.assertEqual({"sizeof": expected["sizeof"]} | layout, expected)

    def test_dxil_agrees_with_c(self) -> None:
        self.check_against_c(dxil_layouts())

    def test_spirv_from_dxc_agrees_with_c(self) -> None:
        options = ["-T", "cs_6_0", "-spirv", "-fspv-target-env=vulkan1.3", "-Fo"]
        self.check_against_c(spirv_layouts(*tool("DXC"), shader(), *options))

    def test_spirv_from_slang_agrees_with_c(self) -> None:
        self.check_against_c(spirv_layouts(*tool("SLANGC"), shader(), "-entry", "main", "-stage", "compute", "-o"))


if __name__ == "__main__":
    main()
