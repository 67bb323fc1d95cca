"""CMake builds the tool, the viewer and the examples for Windows, and they run under Wine on paths in any script.

None of their libraries is at hand for Windows. So each package here is only its headers, one DLL stands in for them all
with functions that return NULL, but for those of renumbering.c, and what runs is what needs no more.
"""

import os
import re
import shutil
from pathlib import Path
from unittest import TestCase

from support.harness import BUILD, DEPS, ROOT, WARNINGS, main
from windows.commands import OUTPUT, run, tool

FOLDER = OUTPUT / "programs"
PACKAGES = {
    "meshoptimizer": "meshoptimizer::meshoptimizer",
    "assimp": "assimp::assimp",
    "jansson": "jansson::jansson",
    "PNG": "PNG::PNG",
    "xxHash": "xxHash::xxhash",
    "libjpeg-turbo": "libjpeg-turbo::turbojpeg",
    "glfw3": "glfw",
    "Vulkan": "Vulkan::Vulkan",
}
# MinGW's own isfinite narrows a double in a branch that it does not take.
COMPILING = f"{' '.join(WARNINGS)} -Wno-float-conversion -DXXH_INLINE_ALL -idirafter {DEPS}/include"
RENUMBERING = Path("tests/windows/renumbering.c")
LIBRARIES = ["meshoptimizer", "assimp", "jansson", "png", "turbojpeg", "glfw", "vulkan"]

# No code page but UTF-8 has all of these.
SCRIPTS = "模型 модель é🗿"


def make_stand_ins() -> tuple[Path, Path]:
    """Returns the folder of the packages, and the DLL."""
    packages, library = FOLDER.resolve() / "packages", FOLDER.resolve() / "bin/stand_ins.dll"
    for folder in (packages, library.parent):
        folder.mkdir(parents=True, exist_ok=True)
    for package, target in PACKAGES.items():
        (packages / f"{package}Config.cmake").write_text(f"add_library({target} INTERFACE IMPORTED)\n")
    symbols = run("nm", "--dynamic", "--defined-only", *(DEPS / f"lib/lib{name}.so" for name in LIBRARIES))
    names = set(re.findall(r" T ([a-z]\w+)", symbols)) - set(re.findall(r"meshopt_\w+", RENUMBERING.read_text()))
    (packages / "functions.c").write_text("".join(f"void* {name}(void) {{ return 0; }}\n" for name in sorted(names)))
    run(*tool("MINGW"), "-shared", packages / "functions.c", RENUMBERING, "-o", library)
    return packages, library


def build() -> None:
    packages, library = make_stand_ins()
    settings = {
        **{
            f"MESHLOD_{name}": "ON"
            for name in ("BUILD_TOOL", "BUILD_VIEWER", "BUILD_EXAMPLES", "NO_METIS", "NO_DRACO", "NO_PANEL")
        },
        "MESHLOD_SHADER_COMPILER": shutil.which("true"),
        "CMAKE_SYSTEM_NAME": "Windows",
        "CMAKE_BUILD_TYPE": "None",
        "CMAKE_C_COMPILER": os.environ["MINGW"],
        "CMAKE_C_FLAGS": COMPILING,
        "CMAKE_C_STANDARD_LIBRARIES": library,
        "CMAKE_PREFIX_PATH": packages,
        "CMAKE_FIND_PACKAGE_PREFER_CONFIG": "ON",
    }
    run("cmake", "-S", ROOT, "-B", FOLDER, *(f"-D{name}={value}" for name, value in settings.items()))
    run("cmake", "--build", FOLDER, "--", "--keep-going")


def under_wine(program: str, *arguments: str | Path, status: int = 0) -> str:
    return run("env", "LC_ALL=C.UTF-8", *tool("WINE"), FOLDER / f"bin/{program}.exe", *arguments, status=status)


class Programs(TestCase):
    folder = FOLDER / SCRIPTS
    model, built = folder / f"{SCRIPTS}.PLY", folder / f"{SCRIPTS}.mlod"

    @classmethod
    def setUpClass(cls) -> None:
        build()
        shutil.rmtree(cls.folder, ignore_errors=True)
        cls.folder.mkdir()
        run("sh", "-c", '"$0" sphere 1200 > "$1"', BUILD / "generate", cls.model)

    def test_the_tool_builds_a_file_that_linux_validates_and_cuts_alike(self) -> None:
        self.built.write_text("an older file")
        under_wine("meshlod", "build", self.model, "-o", self.built, "--packed")
        run(BUILD / "meshlod", "validate", self.built, "--source", self.model)
        cuts = [self.folder / f"{SCRIPTS} {system}.ply" for system in ("Windows", "Linux")]
        under_wine("meshlod", "cut", self.built, "-o", cuts[0], "--level", "1")
        run(BUILD / "meshlod", "cut", self.built, "-o", cuts[1], "--level", "1")
        self.assertEqual(cuts[0].read_bytes(), cuts[1].read_bytes())
        self.assertEqual(list(self.folder.glob("*.tmp")), [])

    def test_the_tool_knows_its_input_under_another_name(self) -> None:
        same = f"{self.folder}\\..\\{SCRIPTS}\\{SCRIPTS}.ply"
        self.assertIn("would replace the input", under_wine("meshlod", "build", self.model, "-o", same, status=2))

    def test_the_tool_and_the_viewer_name_a_path_that_is_not_there(self) -> None:
        absent = self.folder / "absent" / self.built.name
        self.assertIn(self.built.name, under_wine("meshlod", "build", self.model, "-o", absent, status=1))
        self.assertIn(self.built.name, under_wine("meshlod-view", absent, "--json", status=1))

    def test_the_importer_runs_on_its_own_threads(self) -> None:
        self.assertIn("level  3:", under_wine("meshlod-importer"))


if __name__ == "__main__":
    main()
