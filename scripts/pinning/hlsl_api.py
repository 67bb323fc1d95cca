"""Reads what shaders/ declares for HLSL alone. What it shares with C is pinned with the C header."""

import re
from pathlib import Path

FUNCTION = re.compile(r"^(\w+) (meshlod_\w*[^_\W])\(([^)]*)\)", re.MULTILINE)
STRUCT = re.compile(r"^struct (meshlod_\w*[^_\W]) \{([^}]*)\}", re.MULTILINE)
MEMBERS = re.compile(r"(\w+) ([^;]+);")
DEFAULT = re.compile(r"^#ifndef (MESHLOD_\w*[^_\W])\n#define \1 (.+)", re.MULTILINE)
SWITCH = re.compile(r"(?:^#ifn?def |\bdefined\()(MESHLOD_\w*[^_\W])\b(?<!_HLSLI)", re.MULTILINE)
PARAMETER_NAME = re.compile(r" \w+(?=(?:\[\w+\])?(?: : \w+)?(?:,|$))")


def declarations(folder: Path) -> list[str]:
    """One line for each public file, function, struct member, switch and default. Parameters have no names."""
    lines = set()
    for path in folder.glob("meshlod_*.hlsli"):
        text = path.read_text()
        if not text.startswith("// Private"):
            lines.add(f"file {path.name}")
        text = re.sub(r" *//.*", "", text)
        for result, name, parameters in FUNCTION.findall(text):
            # An entry point's parameters are between it and the pipeline.
            listed = "..." if name.endswith("_main") else PARAMETER_NAME.sub("", " ".join(parameters.split()))
            lines.add(f"function {result} {name}({listed})")
        for struct, body in STRUCT.findall(text):
            for kind, members in MEMBERS.findall(body):
                lines |= {f"member {struct}: {kind} {m}" for m in members.split(", ") if not m.endswith("_")}
        lines |= {f"default {name} {value}" for name, value in DEFAULT.findall(text)}
        lines |= {f"switch {name}" for name in SWITCH.findall(text)}
    return sorted(lines)
