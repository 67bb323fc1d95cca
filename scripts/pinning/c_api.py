"""Reads the public header into lists of facts, which tests/pins.py turns into static assertions.

Reserved words are left out, since a later release may give them a name, and so are private names.
"""

import re
import subprocess
import tempfile
from pathlib import Path

STRUCT = re.compile(r"\bstruct (meshlod_\w+) \{([^}]*)\}")
FUNCTION_POINTER = re.compile(r"(.*\(\*)(\w+)(\).*)")
DECLARATION = re.compile(r"(.*?[ *])((?:\w+(?:\[[^]]*\])*(?:, |$))+)")
TYPEDEF = re.compile(r"\btypedef ([^;{]*?)\b(meshlod_\w+)(\([^)]*\))?;")
ENUM = re.compile(r"\btypedef enum (meshlod_\w+) \{")
ENUMERATOR = re.compile(r"^\s+(MESHLOD_\w+) = ", re.MULTILINE)
NUMBER_MACRO = re.compile(r"^#define (MESHLOD_\w*[^_\s]) +\(?-?\d", re.MULTILINE)
FUNCTION = re.compile(r"^(?:MESHLOD_API|MESHLOD_FUNCTION) [^(;]*[^_(]\([^)]*\)", re.MULTILINE)

PRIVATE_LAYOUTS = {"meshlod_detail", "meshlod_facing"}
PRIVATE_SIZES = {"meshlod_geometry"}

PROBE = r"""#include <stdio.h>
#include "meshlod.h"
#define SIZE(s) printf("SIZE(%s, %zu)\n", #s, sizeof(s));
#define MEMBER(s, m) printf("MEMBER(%s, %s, %zu, %zu)\n", #s, #m, offsetof(s, m), sizeof(((s*)0)->m));
#define VALUE(name) printf("VALUE(%s, %.17g)\n", #name, (double)(name));
#define CONSTANT_TYPE(name) printf("CONSTANT_TYPE(%s, %s)\n", #name, _Generic(name, int: "int", unsigned: "unsigned", \
    unsigned long: "unsigned long", unsigned long long: "unsigned long long", float: "float", double: "double"));
"""


# Both have 32-bit pointers. The first aligns 64-bit numbers to 4 bytes, and the second to 8, as ARM and WebAssembly do.
TARGETS_32 = ["i686-linux", "i686-windows"]


def cross_compiler(target: str, scratch: Path) -> list[str]:
    """Layouts need none of the target's C library, so empty files in `scratch` stand for its headers."""
    for name in ("math.h", "string.h"):
        (scratch / name).write_text("")
    return ["clang", f"--target={target}-gnu", "-ffreestanding", "-Wno-implicit-function-declaration", f"-I{scratch}"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def member_types(body: str) -> dict[str, str]:
    types = {}
    for declaration in filter(None, (" ".join(text.split()) for text in body.split(";"))):
        if pointer := FUNCTION_POINTER.fullmatch(declaration):
            types[pointer[2]] = pointer[1] + pointer[3]
        elif plain := DECLARATION.fullmatch(declaration):
            for name, extents in re.findall(r"(\w+)((?:\[[^]]*\])*)", plain[2]):
                types[name] = plain[1].strip() + extents
        else:
            raise ValueError(f"cannot read the member '{declaration}'")
    return {name: kind for name, kind in types.items() if not name.startswith("reserved") and name[-1] != "_"}


class Header:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.text = path.read_text()
        self.preprocessed = output_of("cc", "-E", "-P", path)
        structs = STRUCT.findall(self.preprocessed)
        self.structs = {
            name: member_types(body) for name, body in structs if name not in PRIVATE_LAYOUTS and name[-1] != "_"
        }
        constants = dict.fromkeys(ENUMERATOR.findall(self.text) + NUMBER_MACRO.findall(self.text))
        self.constants = [name for name in constants if name != "MESHLOD_VERSION"]

    def ask_compiler(self, lines: list[str]) -> str:
        with tempfile.TemporaryDirectory() as scratch:
            probe = Path(scratch) / "probe.c"
            probe.write_text(PROBE + "int main(void) {\n" + "\n".join(lines) + "\n}\n")
            output_of("cc", f"-I{self.path.parent}", probe, "-o", probe.with_suffix(""), "-lm")
            return output_of(probe.with_suffix(""))

    def layout(self) -> str:
        lines = []
        for struct, members in self.structs.items():
            lines += [] if struct in PRIVATE_SIZES else [f"SIZE({struct})"]
            lines += [f"MEMBER({struct}, {member})" for member in members]
        return self.ask_compiler(lines + [f"VALUE({name})" for name in self.constants])

    def cross_layout(self, target: str) -> str:
        """Nothing can run, so the figures are read from the compiler's output."""
        facts = {}
        for struct, members in self.structs.items():
            facts[f"SIZE({struct}, {{}})\n"] = f"sizeof({struct})"
            for name in members:
                size = f"sizeof((({struct}*)0)->{name})"
                facts[f"MEMBER({struct}, {name}, {{}}, {{}})\n"] = f"offsetof({struct}, {name}), {size}"
        with tempfile.TemporaryDirectory() as scratch:
            probe = Path(scratch) / "probe.c"
            probe.write_text(f'#include "{self.path}"\nunsigned figures[] = {{{", ".join(facts.values())}}};\n')
            code = output_of(*cross_compiler(target, probe.parent), "-S", "-emit-llvm", "-o", "-", probe)
        return "".join(facts).format(*re.findall(r"i32 (\d+)", re.findall(r"@figures = .*", code)[0]))

    def types(self) -> str:
        typedefs = TYPEDEF.findall(self.preprocessed)
        lines = [f"TYPEDEF({name}, {before.strip()}{after})" for before, name, after in typedefs if name[-1] != "_"]
        lines += [f"TYPEDEF({name}, enum {name})" for name in ENUM.findall(self.preprocessed)]
        for struct, members in self.structs.items():
            lines += [f"MEMBER_TYPE({struct}, {member}, {kind})" for member, kind in members.items()]
        return "\n".join([*lines, self.ask_compiler([f"CONSTANT_TYPE({name})" for name in self.constants])])

    def functions(self) -> str:
        return "".join(" ".join(text.split()) + ";\n" for text in FUNCTION.findall(self.text))
