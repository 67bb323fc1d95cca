"""The library compiles for Windows, and all but the builder runs under Wine."""

import re
from pathlib import Path
from unittest import TestCase

from support.harness import DEPS, main
from windows.commands import CLANG_FOR_WINDOWS, MODEL, OUTPUT, run, tool

WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Wvla", "-Werror", "-I."]
SOURCE = OUTPUT / "implementation.c"
WHOLE = [str(SOURCE), "-DMESHLOD_IMPLEMENTATION", "-idirafter", str(DEPS / "include")]
RUNTIME = [str(SOURCE), "-DMESHLOD_IMPLEMENTATION", "-DMESHLOD_NO_BUILDER", "-DMESHLOD_NO_COMPRESSION"]
AS_MSVC = ["-include", "tests/windows/as_msvc.h", "-Wno-attributes"]  # MSVC allows noinline with inline


def compile_c(*arguments: str | Path) -> None:
    run(*tool("MINGW"), "-std=c99", *WARNINGS, *arguments)


class Compiling(TestCase):
    def test_the_whole_implementation_compiles(self) -> None:
        compile_c(*WHOLE, "-c", "-o", OUTPUT / "implementation.o")

    def test_its_branches_for_msvc_compile_after_windows_h(self) -> None:
        compile_c(*WHOLE, *AS_MSVC, "-fsyntax-only")

    def test_it_compiles_as_cpp_before_and_after_windows_h(self) -> None:
        after = OUTPUT / "then_windows.cpp"
        after.write_text('#include "meshlod.h"\n#include <windows.h>\n')
        for source in (["-include", "windows.h", SOURCE], [after]):
            run("clang++", *CLANG_FOR_WINDOWS, *WARNINGS, "-x", "c++", *source, *WHOLE[1:], "-fsyntax-only")

    def test_it_does_nothing_that_a_new_visual_studio_project_refuses(self) -> None:
        # Such a project has /sdl, under which warnings C4146 and C4996 are errors.
        dump = [
            "-fsyntax-only",
            "-fno-color-diagnostics",
            "-Xclang",
            "-ast-dump",
            "-Xclang",
            "-ast-dump-filter=meshlod",
        ]
        tree = run("clang", *CLANG_FOR_WINDOWS, "-I.", *WHOLE, *dump)
        self.assertTrue("prefix '-'" in tree and "'memcpy'" in tree, "clang's tree is not as expected")
        self.assertEqual(re.findall(r"UnaryOperator .*'unsigned [^']*' prefix '-'", tree), [])
        deprecated = r"v?sprintf|strn?cpy|strn?cat|strtok|strerror|strdup|sscanf|getenv"
        self.assertEqual(re.findall(rf"DeclRefExpr .* '({deprecated})'", tree), [])


class Running(TestCase):
    def check_pool(self, *options: str) -> None:
        harness, program = OUTPUT / "test.o", OUTPUT / "pool.exe"
        sources = [
            "tests/windows/pool.c",
            *(f"src/core/{name}.c" for name in ("call", "scheduler", "threads", "arena", "base")),
        ]
        compile_c("-c", "tests/support/test.c", "-o", harness)
        compile_c("-O1", *options, *sources, harness, "-o", program)
        self.assertRegex(run(*tool("WINE"), program), r"^[1-9]\d* passed, 0 failed")

    def test_the_thread_pool_works(self) -> None:
        self.check_pool()

    def test_the_thread_pool_works_on_the_atomics_for_msvc(self) -> None:
        self.check_pool(*AS_MSVC, "-DMESHLOD_NO_BUILDER")

    def check_cuts(self, program: Path) -> None:
        expected = run(OUTPUT / "print_cuts", MODEL).splitlines()
        self.assertGreater(len(set(expected)), 100, "the views are too much alike to show anything")
        self.assertEqual(run(*tool("WINE"), program, MODEL).splitlines(), expected)

    def test_a_file_built_on_linux_gives_the_same_cuts(self) -> None:
        program = OUTPUT / "print_cuts.exe"
        compile_c(*RUNTIME, "-O2", "-c", "-o", OUTPUT / "runtime.o")
        compile_c("tests/windows/print_cuts.c", OUTPUT / "runtime.o", "-o", program)
        self.check_cuts(program)

    def test_it_gives_them_from_a_dll_too(self) -> None:
        # Left alone, MinGW exports every function. MSVC exports only those that are marked.
        library, program = OUTPUT / "meshlod.dll", OUTPUT / "imports.exe"
        compile_c(*RUNTIME, "-DMESHLOD_DLL", "-shared", "-Wl,--exclude-all-symbols", "-o", library)
        compile_c("tests/windows/print_cuts.c", "-DMESHLOD_DLL", library, "-o", program)
        self.check_cuts(program)


if __name__ == "__main__":
    SOURCE.write_text('#include "meshlod.h"\n')
    main()
