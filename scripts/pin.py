#!/usr/bin/env python3
"""Pins today's API in tests/pinned/VERSION/. Run it once for each release, and leave earlier releases' pins alone."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

STRUCT = re.compile(r"\bstruct (meshlod_\w+) \{([^}]*)\}")
MEMBER = re.compile(r"\(\*(\w+)\)\([^)]*\)|(\w+)(?:\[[^]]*\])*\s*[,;]")
ENUMERATOR = re.compile(r"^\s+(MESHLOD_\w+) = ", re.MULTILINE)
NUMBER_MACRO = re.compile(r"^#define (MESHLOD_\w*[^_\s]) +\(?-?\d", re.MULTILINE)
FUNCTION = re.compile(r"^(?:MESHLOD_API|MESHLOD_FUNCTION) [^(;]*[^_(]\([^)]*\)", re.MULTILINE)

PRIVATE_LAYOUTS = {"meshlod_detail", "meshlod_facing"}

PROBE = """#include <stdio.h>
#include "meshlod.h"
#define SIZE(s) printf("SIZE(%s, %zu)\\n", #s, sizeof(s));
#define MEMBER(s, m) printf("MEMBER(%s, %s, %zu, %zu)\\n", #s, #m, offsetof(s, m), sizeof(((s*)0)->m));
#define VALUE(name) printf("VALUE(%s, %.17g)\\n", #name, (double)(name));
int main(void) {{
{lines}
}}
"""


def probe_lines(header: str, preprocessed: str) -> list[str]:
    """Reserved words are left out, since a later release may give them a name."""
    lines = []
    for struct, body in STRUCT.findall(preprocessed):
        if struct in PRIVATE_LAYOUTS:
            continue
        members = [pointer or name for pointer, name in MEMBER.findall(body)]
        lines += [f"SIZE({struct})", *(f"MEMBER({struct}, {m})" for m in members if not m.startswith("reserved"))]
    names = dict.fromkeys(ENUMERATOR.findall(header) + NUMBER_MACRO.findall(header))
    return lines + [f"VALUE({name})" for name in names if name != "MESHLOD_VERSION"]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def main() -> None:
    header = (ROOT / "meshlod.h").read_text()
    version = int(re.findall(r"#define MESHLOD_VERSION (\d+)", header)[0])
    with tempfile.TemporaryDirectory() as scratch:
        probe = Path(scratch) / "probe.c"
        probe.write_text(PROBE.format(lines="\n".join(probe_lines(header, output_of("cc", "-E", ROOT / "meshlod.h")))))
        output_of("cc", f"-I{ROOT}", probe, "-o", probe.with_suffix(""), "-lm")
        facts = output_of(probe.with_suffix(""))

    folder = ROOT / f"tests/pinned/{version // 10000}.{version // 100 % 100}"
    folder.mkdir(parents=True, exist_ok=True)
    declarations = "".join(" ".join(text.split()) + ";\n" for text in FUNCTION.findall(header))
    (folder / "layout.inc").write_text(f"// Written by scripts/pin.py, with 64-bit pointers.\n{facts}")
    (folder / "functions.inc").write_text(f"// Written by scripts/pin.py.\n{declarations}")
    shutil.copy(ROOT / "examples/minimal.c", folder)


if __name__ == "__main__":
    main()
