#!/usr/bin/env python3
"""Pins today's API in tests/pinned/VERSION/. Run it once for each release: it never changes a file that is there."""

import argparse
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from pinning import hlsl_api, programs
from pinning.c_api import TARGETS_32, Header, output_of

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
NEXT = ROOT / "tests/pinned/next"  # pins that were written by hand for the coming release

# Between them, these print every member of JSON that there is. They run in order, in one folder.
TOOL_RUNS = [
    "build model.ply -o model.mlod --json",
    "build model.ply -o compressed.mlod --compress --page-size 8192 --json",
    "cook model.ply -o cooked.glb --json",
    "info model.mlod --json",
    "cut model.mlod -o cut.ply --level 1 --json",
    "validate model.mlod --source model.ply --json",
    "render model.mlod -o picture.png --width 32 --height 32 --json",
    "lods model.ply -o levels --ratios 0.5 --json",
]
VIEWER_RUNS = [
    "model.mlod --width 32 --height 32 --json",
    "model.mlod --width 32 --height 32 --budget 1 --frames 1 --no-occlusion --json",
    "model.mlod --width 32 --height 32 --shadows maps --frames 1 --json",
    "model.mlod --width 32 --height 32 --path rays --frames 1 --json",
    "model.ply --width 32 --height 32 --compare split --json",
]

MODEL = ["sphere", "600"]


def make(*targets: str) -> str:
    return output_of("make", "--silent", "-C", ROOT, *targets)


def c_pins(header: Header) -> dict[str, str]:
    return {
        "layout.inc": "// Written by scripts/pin.py, with 64-bit pointers.\n" + header.layout(),
        **{f"layout-{name}.inc": "// Written by scripts/pin.py.\n" + header.cross_layout(name) for name in TARGETS_32},
        "types.inc": "// Written by scripts/pin.py.\n" + header.types(),
        "functions.inc": "// Written by scripts/pin.py.\n" + header.functions(),
        "minimal.c": (ROOT / "examples/minimal.c").read_text(),
    }


def shader_pins() -> dict[str, str]:
    """The example engine stands for those that were copied from it. Its copy includes the library's live files."""
    pins = {"hlsl.txt": "".join(f"{line}\n" for line in hlsl_api.declarations(ROOT / "shaders"))}
    for path in (ROOT / "shaders/example").iterdir():
        pins[f"example/{path.name}"] = path.read_text().replace('#include "../', '#include "../../../../shaders/')
    variants = [line for line in make("list-shaders").splitlines() if line.startswith("shaders/example/")]
    pins["example.txt"] = "".join(line.removeprefix("shaders/") + "\n" for line in variants)
    return pins | {path.name: path.read_text() for path in NEXT.glob("*")}


def program_pins() -> dict[str, str]:
    make("all", "viewer", "build/generate")
    os.environ["VK_DRIVER_FILES"] = make("name-software-driver").strip()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        with (folder / "model.ply").open("wb") as model:
            subprocess.run([BUILD / "generate", *MODEL], stdout=model, check=True)
        tool = programs.record(BUILD / "meshlod", TOOL_RUNS, folder)
        viewer = programs.record(BUILD / "meshlod-view", VIEWER_RUNS, folder)
    return {"tool.json": as_json(tool), "viewer.json": as_json(viewer)}


def as_json(value: object) -> str:
    """With each list on one line."""
    return re.sub(r"\[\n[^]]*\]", lambda found: json.dumps(json.loads(found[0])), json.dumps(value, indent=1)) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, metavar="FOLDER", help="write there instead, as a trial")
    arguments = parser.parse_args()

    make("meshlod.h")
    header = Header(ROOT / "meshlod.h")
    version = int(re.findall(r"#define MESHLOD_VERSION (\d+)", header.text)[0])
    folder = arguments.into or ROOT / f"tests/pinned/{version // 10000}.{version // 100 % 100}"
    if folder.exists():
        parser.error(f"{folder} is there already: raise MESHLOD_VERSION in src/api/core.h")
    for name, text in (c_pins(header) | shader_pins() | program_pins()).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    make("build/pin-files")
    subprocess.run([BUILD / "pin-files"], cwd=folder, check=True)
    if not arguments.into:
        shutil.rmtree(NEXT, ignore_errors=True)


if __name__ == "__main__":
    main()
