"""The link line of the docs, the CMake target and an install all work with static meshoptimizer and METIS.

Their own builds make static libraries, which need the C++ runtime and GKlib. No package has those, so this makes
stand-ins that define what meshlod calls and have the same needs. The programs are linked and not run.
"""

import re
import shutil

from support.harness import BUILD, DEPS, ROOT, FolderTest, main

PROJECT = """cmake_minimum_required(VERSION 3.16)
project(engine {languages})
add_subdirectory("{root}" meshlod)
add_executable(engine main.c "{library}")
target_link_libraries(engine PRIVATE meshlod::meshlod)
"""
AS_PACKAGE = """add_library(meshoptimizer::meshoptimizer STATIC IMPORTED)
set_target_properties(meshoptimizer::meshoptimizer PROPERTIES IMPORTED_LINK_INTERFACE_LANGUAGES CXX
                      IMPORTED_LOCATION "${CMAKE_CURRENT_LIST_DIR}/../../libmeshoptimizer.a")
"""
LIBRARY = BUILD / "obj/meshlod.o"


class Static(FolderTest):
    def archive(self, name: str, source: str, text: str) -> None:
        self.call("gcc", "-c", self.write(source, text), "-o", f"{name}.o")
        self.call("ar", "rcs", f"prefix/lib/lib{name}.a", f"{name}.o")

    def setUp(self) -> None:
        super().setUp()
        self.write("main.c", "int main(void) { return 0; }\n")
        for folder in ("lib", "include"):
            (self.folder / "prefix" / folder).mkdir(parents=True)
        for header in ("meshoptimizer.h", "metis.h"):
            shutil.copy(DEPS / "include" / header, self.folder / "prefix/include")
        imports = self.call("nm", "--undefined-only", LIBRARY).stdout
        meshopt = "".join(
            f'extern "C" int* {name}() {{ return new int; }}' for name in re.findall(r"meshopt_\w+", imports)
        )
        metis = "".join(f"void {name}(void) {{ gk_malloc(); }}" for name in re.findall(r"METIS_\w+", imports))
        self.archive("meshoptimizer", "meshoptimizer.cpp", meshopt)
        self.archive("metis", "metis.c", "void gk_malloc(void);" + metis)
        self.archive("GKlib", "gklib.c", "void gk_malloc(void) {}")

    def link(self, line: str, status: int = 0) -> str:
        return self.call("gcc", "main.c", LIBRARY, "-Lprefix/lib", *line.split(), status=status).stderr

    def build_with_cmake(self, languages: str) -> None:
        self.write("CMakeLists.txt", PROJECT.format(languages=languages, root=ROOT, library=LIBRARY))
        self.call("cmake", "-S", ".", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.folder}/prefix")
        self.call("cmake", "--build", "out")

    def test_the_documented_line_links_and_the_one_for_shared_libraries_does_not(self) -> None:
        shared, static = re.findall(r"`(-lmeshoptimizer .*)`", (ROOT / "docs/install.md").read_text())
        self.link(static)
        errors = self.link(shared, status=1)
        self.assertTrue("operator new" in errors and "gk_malloc" in errors, errors)

    def test_the_line_that_make_and_its_pkg_config_file_use_links(self) -> None:
        show = ["--silent", "--eval", "show: ; @echo $(LIBRARY_LIBS)", "show"]
        self.link(self.call("make", "-C", ROOT, f"MESHLOD_PREFIX={self.folder}/prefix", *show).stdout)

    def test_a_c_project_links_them_as_a_package(self) -> None:
        self.write("prefix/lib/cmake/meshoptimizer/meshoptimizerConfig.cmake", AS_PACKAGE)
        self.build_with_cmake("C")

    def test_a_c_program_of_a_cpp_project_links_them_as_plain_files(self) -> None:
        self.build_with_cmake("C CXX")


if __name__ == "__main__":
    main()
