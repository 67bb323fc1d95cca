"""The headers compile cleanly wherever users put them, and keep to their own names.

Making code takes ten times as long as reading it, and finds few more faults. So every combination of compiler and
switches is read, and code is made once for each switch.
"""

import itertools
import re
import shutil
import tempfile
from pathlib import Path

from support.harness import DEPS, DEPS_INCLUDE, DEPS_LINK, ROOT, WARNINGS, FolderTest, main

GCC, CLANG = ["gcc", "-std=c99"], ["clang", "-std=c99"]
COMPILERS = [GCC, CLANG, ["g++", "-std=c++17", "-x", "c++"], ["clang++", "-std=c++17", "-x", "c++"]]
LIBC_ALONE = ["-DMESHLOD_NO_BUILDER", "-DMESHLOD_NO_COMPRESSION", "-DMESHLOD_NO_THREADS"]
IMPLEMENT = '#define MESHLOD_IMPLEMENTATION\n#include "meshlod.h"\n'
USE = "#include \"meshlod.h\"\nint main(void) { return meshlod_result_name(MESHLOD_OK)[0] != 'o'; }\n"


class Headers(FolderTest):
    objects: Path

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.objects = Path(scratch.name)

    def setUp(self) -> None:
        super().setUp()
        shutil.copy(ROOT / "meshlod.h", self.folder)
        shutil.copy(ROOT / "meshlod_impl.h", self.folder)
        self.write("meshlod.c", IMPLEMENT)

    def compile(self, *options: str, source: str = "meshlod.c") -> None:
        with self.subTest(" ".join(options)):
            self.call(*options, *WARNINGS, *DEPS_INCLUDE, "-fsyntax-only", source)

    def object_of(self, *options: str) -> str:
        """The implementation, compiled with no warning, once for all tests."""
        path = self.objects / ("".join(options) + ".o")
        if not path.exists():
            self.call(*options, *WARNINGS, *DEPS_INCLUDE, "-c", "meshlod.c", "-o", path)
        return str(path)

    def defined_symbols(self, *options: str) -> set[str]:
        return set(self.call("nm", "--defined-only", "--format=just-symbols", *options).stdout.split())

    def public_functions(self) -> set[str]:
        return set(re.findall(r"(?m)^MESHLOD_API [^(]*?(\w+)\(", (ROOT / "meshlod.h").read_text()))

    def test_they_are_what_the_sources_pack_to(self) -> None:
        self.call("python3", ROOT / "scripts/pack.py", "--check")

    def test_no_warning_with_or_without_metis_threads_and_the_builder(self) -> None:
        builders = [[], ["-DMESHLOD_NO_METIS"], ["-DMESHLOD_NO_BUILDER"]]
        for compiler, builder, threads in itertools.product(COMPILERS, builders, [[], ["-DMESHLOD_NO_THREADS"]]):
            self.compile(*compiler, *builder, *threads)

    def test_no_warning_under_the_other_switches(self) -> None:
        for compiler in COMPILERS:
            self.compile(*compiler, "-DMESHLOD_NO_SIMD", "-DMESHLOD_NO_COMPRESSION", "-DMESHLOD_STATIC")
            self.object_of(*compiler, *LIBC_ALONE, "-DMESHLOD_STATIC")

    def test_no_warning_from_the_single_header(self) -> None:
        (self.folder / "meshlod_impl.h").unlink()
        shutil.copy(ROOT / "build/dist/meshlod.h", self.folder)
        for compiler in COMPILERS:
            self.compile(*compiler)
            self.compile(*compiler, *LIBC_ALONE)

    def test_no_warning_from_the_examples_that_hold_the_implementation(self) -> None:
        for example in ROOT.glob("examples/*.c"):
            self.compile(*GCC, "-D_XOPEN_SOURCE=700", "-I.", source=str(example))

    def test_windows_h_may_come_before_or_after(self) -> None:
        needs_its_macros = "FAR char* text; int least(int a, int b) { return min(a, b); }\n"
        for order in ("#include <windows.h>\n" + IMPLEMENT, IMPLEMENT + "#include <windows.h>\n"):
            self.compile("x86_64-w64-mingw32-gcc", "-std=c99", source=self.write("engine.c", order + needs_its_macros))

    def test_windows_h_does_not_leak(self) -> None:
        source = self.write("engine.c", IMPLEMENT + "float near, far;\nvoid Rectangle(void) {}\n")
        self.compile("x86_64-w64-mingw32-gcc", "-std=c99", source=source)

    def test_nothing_gnu_is_left_for_msvc(self) -> None:
        """With no MSVC to ask, this reads the text that MSVC's own macros would select."""
        text = (ROOT / "build/dist/meshlod.h").read_text()
        self.write("bare.c", re.sub(r"(?m)^# *(include <|error).*", "", text))
        macros = ["-D_MSC_VER=1930", "-D_WIN32", "-D_M_X64", "-DMESHLOD_IMPLEMENTATION", "-DMESHLOD_DLL"]
        selected = self.call("gcc", "-E", "-P", "-undef", "-nostdinc", *macros, "bare.c").stdout
        self.assertIn("_InterlockedCompareExchange", selected)
        gnu = r"\b(?:__builtin|__atomic|__sync|__attribute|__int128|__typeof|__asm|pthread_|sigaction|ssize_t|M_PI)\w*"
        self.assertEqual(set(re.findall(gnu + "|#pragma GCC", selected)), set())

    def test_a_shader_header_may_come_before_or_after(self) -> None:
        shaders = "".join(f'#include "{path}"\n' for path in sorted(ROOT.glob("shaders/meshlod_*.h")))
        for compiler in (GCC, COMPILERS[-1]):
            self.compile(*compiler, source=self.write("before.c", shaders + USE))
            self.compile(*compiler, source=self.write("after.c", USE + shaders))

    def test_the_header_may_come_before_the_implementation_and_twice(self) -> None:
        self.call(*CLANG, *LIBC_ALONE, self.write("main.c", USE + IMPLEMENT + IMPLEMENT), "-lm")
        self.call("./a.out")

    def test_c_and_cpp_units_link_either_way(self) -> None:
        self.write("main.c", USE)
        for implementer, user in ((GCC, COMPILERS[2]), (COMPILERS[2], GCC)):
            self.call(*user, "-c", "main.c")
            self.call("g++", "main.o", self.object_of(*implementer), *DEPS_LINK)
            self.call("./a.out")

    def test_the_switches_remove_their_dependencies(self) -> None:
        for switches, gone in (
            (["-DMESHLOD_NO_METIS"], "METIS_"),
            (["-DMESHLOD_NO_THREADS"], "pthread_create"),
            (["-DMESHLOD_NO_BUILDER"], "METIS_|meshopt_(?!decode)"),
            (LIBC_ALONE, "METIS_|meshopt_|pthread_"),
        ):
            self.assertNotRegex(self.call("nm", "--undefined-only", self.object_of(*GCC, *switches)).stdout, gone)

    def test_it_neither_prints_nor_opens_files_nor_ends_the_process(self) -> None:
        imports = self.call("nm", "--undefined-only", self.object_of(*GCC)).stdout
        self.assertNotRegex(imports, r" (v?f?printf|f?puts|f?open|f?write|_?exit|abort|__assert_fail|getenv)\n")

    def test_it_defines_each_public_function_and_no_other_symbol(self) -> None:
        self.assertEqual(self.defined_symbols("--extern-only", self.object_of(*GCC)), self.public_functions())

    def test_static_linkage_defines_no_symbol(self) -> None:
        self.call(*GCC, "-DMESHLOD_STATIC", *WARNINGS, *DEPS_INCLUDE, "-c", self.write("main.c", IMPLEMENT + USE))
        self.assertEqual(self.defined_symbols("--extern-only", "main.o"), {"main"})

    def test_a_shared_library_exports_just_the_public_functions(self) -> None:
        self.call(
            *CLANG, "-DMESHLOD_DLL", "-fvisibility=hidden", "-fPIC", "-shared", *DEPS_INCLUDE, "meshlod.c", *DEPS_LINK
        )
        self.assertEqual(self.defined_symbols("--dynamic", "a.out"), self.public_functions())

    def test_a_dll_exports_and_its_user_imports(self) -> None:
        mingw = ["x86_64-w64-mingw32-gcc", "-std=c99", "-DMESHLOD_DLL", *LIBC_ALONE]
        self.call(*mingw, "-shared", "-Wl,--exclude-all-symbols", "meshlod.c", "-o", "meshlod.dll")
        self.call(*mingw, "-c", self.write("main.c", USE))
        self.assertIn("__imp_meshlod_result_name", self.call("x86_64-w64-mingw32-nm", "main.o").stdout)
        self.call(*mingw, "main.o", "meshlod.dll")

    def test_every_macro_has_the_prefix(self) -> None:
        macros = re.findall(r"(?m)^# *(?:define|undef) (\w+)", (ROOT / "build/dist/meshlod.h").read_text())
        self.assertEqual({name for name in macros if not name.upper().startswith("MESHLOD_")}, set())

    def test_every_name_at_file_scope_has_the_prefix(self) -> None:
        """Declares each word of the headers as a new type, which clashes if the headers declare it too."""
        text = re.sub(r"//.*", "", (ROOT / "build/dist/meshlod.h").read_text())
        self.assertEqual(re.findall(r"(?m)^(?:typedef )?(?:struct|union|enum) (?!meshlod_)\w+ \{", text), [])
        words = sorted(set(re.findall(r"\b(?!meshlod_|MESHLOD_)[A-Za-z]\w*", text)))
        self.write("probe.c", IMPLEMENT + "".join(f"typedef union {{ char _c; }} {word};\n" for word in words))
        probe = [*GCC, "-fsyntax-only", "-fdiagnostics-plain-output", *DEPS_INCLUDE, "probe.c"]
        errors = self.call(*probe, status=1).stderr  # keywords and libc's names clash too
        self.assertRegex(errors, r"(?m)^/.*: note: previous ")
        self.assertEqual(re.findall(r"(?m)^(?:\./)?meshlod.*: note: (?:previous|originally).*", errors), [])

    def test_an_old_meshoptimizer_gives_one_line(self) -> None:
        header = (DEPS / "include/meshoptimizer.h").read_text()
        self.write("old/meshoptimizer.h", re.sub(r"(#define MESHOPTIMIZER_VERSION) \d+", r"\1 250", header))
        errors = self.call(*GCC, "-fsyntax-only", "-Iold", *DEPS_INCLUDE, "meshlod.c", status=1).stderr
        [error] = re.findall(r"(?m): error: (.*)", errors)
        self.assertRegex(error, "^#error .*meshoptimizer 1.0")


if __name__ == "__main__":
    main()
