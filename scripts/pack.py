#!/usr/bin/env python3
"""Packs src/ into meshlod.h and meshlod_impl.h."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "src"
API = SOURCE / "api"
BUILDER = SOURCE / "builder"
INTRO = API / "intro.h"

# The order in which the manual reads. Any other file of src/api/ follows these.
CHAPTERS = ["core", "mesh", "build_call", "hierarchy", "build", "build_many", "view", "select", "file", "scene", "pool"]

# The folders of src/, lowest first. A file may include from its own folder and from those before it.
LAYERS = [
    *("api", "core", "hierarchy", "select", "packed", "file", "stream", "rays"),
    *(
        f"builder/{name}"
        for name in (
            "geometry",
            "mesh",
            "cluster",
            "error",
            "measure",
            "collapse",
            "simplify_fast",
            "simplify",
            "dag",
            "chain",
            "write",
        )
    ),
]
MOST_FILES_IN_A_FOLDER = 24

QUOTED_INCLUDE = re.compile(r'^#\s*include "([^"]+)".*\n', re.MULTILINE)
SYSTEM_INCLUDE = re.compile(r"^#include <[^>]+>\n", re.MULTILINE)
FILE_SCOPE_NAME = re.compile(r"^(?:static [^(=\n]*?|struct |\} |#define )(ml_\w+|ML_\w+)(?:[(;[]| [{=])", re.MULTILINE)
COMMENT_OR_STRING = re.compile(r'//.*|"(?:[^"\\\n]|\\.)*"')
WINDOWS_MACRO = re.compile(r"\b(?:near|far|small|interface|pascal|IN|OUT|OPTIONAL|CONST)\b")

HEADER = """{manual}//
// Generated from src/api/ by scripts/pack.py. MIT licence: see the end of this file.
#ifndef MESHLOD_H
#define MESHLOD_H

{linkage}
{includes}
#if defined(MESHLOD_STATIC) && defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

#ifdef __cplusplus
extern "C" {{
#endif

{api}
#ifdef __cplusplus
}}
#endif

// gcc looks for static functions with no definition, which the builder's may be, only at the end of the file.
#if defined(MESHLOD_STATIC) && defined(__GNUC__) && (defined(__clang__) || !defined(MESHLOD_NO_BUILDER))
#pragma GCC diagnostic pop
#endif

#endif // MESHLOD_H

#ifdef MESHLOD_IMPLEMENTATION
#include "meshlod_impl.h"
#endif

{licence}"""

IMPLEMENTATION = """// The implementation of meshlod.h, which includes it where MESHLOD_IMPLEMENTATION is defined.
// Generated from src/ by scripts/pack.py: edit it there. Names that begin with meshlod_i_ or MESHLOD_I_ are private.
#ifndef MESHLOD_IMPL_H
#define MESHLOD_IMPL_H

#ifndef MESHLOD_H
#error "define MESHLOD_IMPLEMENTATION and include meshlod.h, not meshlod_impl.h"
#endif

// The MESHLOD_NO_ switches leave some private functions unused.
#ifdef __GNUC__
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-function"
#define ML_PRIVATE static
#else
#define ML_PRIVATE static inline
#endif

{runtime}
#ifndef MESHLOD_NO_BUILDER

{builder}
#endif // MESHLOD_NO_BUILDER

#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

#endif // MESHLOD_IMPL_H
"""


def includes(path: Path) -> list[Path]:
    return [(path.parent / name).resolve() for name in QUOTED_INCLUDE.findall(path.read_text("utf-8"))]


def layer(path: Path) -> int:
    """The place of a file's folder in LAYERS. The headers that shaders/ shares with C come before them all."""
    if SOURCE not in path.parents:
        return -1
    folder = path.parent.relative_to(SOURCE).as_posix()
    if folder not in LAYERS:
        sys.exit(f"pack: {path.relative_to(ROOT)} is in a folder that LAYERS of scripts/pack.py does not list")
    return LAYERS.index(folder)


def check_layout(paths: list[Path]) -> None:
    for path in paths:
        for included in includes(path):
            if layer(included) > layer(path):
                sys.exit(f"pack: {path.relative_to(ROOT)} may not include {included.relative_to(ROOT)}, a later layer")
    for folder, count in Counter(path.parent for path in paths).items():
        if count > MOST_FILES_IN_A_FOLDER:
            sys.exit(f"pack: {folder.relative_to(ROOT)} has {count} files, over {MOST_FILES_IN_A_FOLDER}: split it")


def with_includes(paths: Iterable[Path], seen: set[Path]) -> list[Path]:
    """The files not yet seen, each after those that it includes with quotes."""
    ordered: list[Path] = []
    for path in paths:
        if path not in seen:
            seen.add(path)
            ordered += [*with_includes(includes(path), seen), path]
    return ordered


def body(path: Path) -> str:
    return QUOTED_INCLUDE.sub("", path.read_text("utf-8")).replace("#pragma once\n", "").strip() + "\n"


def join_labelled(paths: Iterable[Path]) -> str:
    return "\n".join(f"// ---- {path.relative_to(ROOT).as_posix()} ----\n\n{body(path)}" for path in paths)


def pack_header(seen: set[Path]) -> str:
    chapters = [API / f"{name}.h" for name in CHAPTERS]
    paths = with_includes([path for path in chapters if path.exists()] + sorted(API.glob("*.h")), seen)
    api = "\n".join(body(path) if path.parent == API else join_labelled([path]) for path in paths if path != INTRO)
    manual, linkage = INTRO.read_text("utf-8").split("#pragma once\n")
    return HEADER.format(
        manual=manual,
        linkage=linkage,
        includes="".join(sorted(set(SYSTEM_INCLUDE.findall(api)))),
        api=SYSTEM_INCLUDE.sub("", api),
        licence="".join(f"// {line}".rstrip() + "\n" for line in (ROOT / "LICENSE").read_text("utf-8").splitlines()),
    )


def report_clashes(sources: Iterable[Path]) -> None:
    """Two files that compile alone may still define one name, and then the packed header does not compile."""
    owners: dict[str, Path] = {}
    for path in sources:
        for name in FILE_SCOPE_NAME.findall(path.read_text("utf-8")):
            if owners.setdefault(name, path) != path:
                print(f"pack: {owners[name].name} and {path.name} both define {name}", file=sys.stderr)


def report_windows_macros(sources: Iterable[Path]) -> None:
    """An engine may include windows.h first, which defines these."""
    for path in sources:
        for name in sorted({*WINDOWS_MACRO.findall(COMMENT_OR_STRING.sub("", path.read_text("utf-8")))}):
            print(f"pack: {path.name} uses the name {name}, which is a macro of windows.h", file=sys.stderr)


def pack_implementation(seen: set[Path]) -> str:
    files = sorted(SOURCE.rglob("*.[ch]"), key=lambda path: (layer(path), path))
    check_layout(files)
    report_clashes(files)
    report_windows_macros(files)
    sources = [path for path in files if path.suffix == ".c"]
    runtime = with_includes((path for path in sources if BUILDER not in path.parents), seen)
    text = IMPLEMENTATION.format(runtime=join_labelled(runtime), builder=join_labelled(with_includes(sources, seen)))
    return re.sub(r"\bML_", "MESHLOD_I_", re.sub(r"\bml_", "meshlod_i_", text))


def pack() -> dict[str, str]:
    seen: set[Path] = set()
    texts = {"meshlod.h": pack_header(seen), "meshlod_impl.h": pack_implementation(seen)}
    return {name: re.sub(r"\n{3,}", "\n\n", text) for name, text in texts.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if a header is stale")
    parser.add_argument("--single", type=Path, metavar="FILE", help="write everything to FILE as one header")
    arguments = parser.parse_args()

    texts = pack()
    if arguments.single:
        single = texts["meshlod.h"].replace('#include "meshlod_impl.h"\n', texts["meshlod_impl.h"])
        arguments.single.write_bytes(single.encode())
        return
    for name, text in texts.items():
        path = ROOT / name
        if not path.exists() or path.read_text("utf-8") != text:
            if arguments.check:
                sys.exit(f"pack: {name} is stale: run scripts/pack.py and commit it")
            path.write_bytes(text.encode())


if __name__ == "__main__":
    main()
