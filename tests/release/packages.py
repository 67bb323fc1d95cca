"""Outside the checkout, the minimal example builds and runs from each form that the library comes in."""

import re
import shutil
from pathlib import Path

from support.harness import CC, DEPS, DEPS_INCLUDE, DEPS_LINK, ROOT, main
from support.release import QUICK_COMPILER, ReleaseTest

PROJECT = """cmake_minimum_required(VERSION 3.16)
project(engine C)
{find}
if(NOT EXISTS "${{MESHLOD_SHADER_DIR}}/meshlod_shared.h")
    message(FATAL_ERROR "no shaders")
endif()
add_executable(minimal minimal.c)
target_link_libraries(minimal PRIVATE meshlod::meshlod)
"""
OWN_MESHOPTIMIZER = f"""add_library(meshoptimizer INTERFACE)
target_include_directories(meshoptimizer INTERFACE "{DEPS}/include")
target_link_libraries(meshoptimizer INTERFACE "{DEPS}/lib/libmeshoptimizer.so")
"""
FIND_DEPS = f"-DCMAKE_PREFIX_PATH={DEPS}"


class Packages(ReleaseTest):
    def setUp(self) -> None:
        super().setUp()
        self.write("minimal.c", (ROOT / "examples/minimal.c").read_text().replace("SIDE = 200", "SIDE = 100"))

    def check_minimal(self, program: str) -> None:
        triangles = [int(count) for count in re.findall(r"(\d+) triangles", self.call(program).stdout)]
        self.assertEqual(triangles, sorted(triangles, reverse=True))
        self.assertGreater(triangles[0], 10 * triangles[-1])

    def build_with_cmake(self, find: str, *options: str) -> None:
        self.write("CMakeLists.txt", PROJECT.format(find=find))
        self.call("cmake", "-S", ".", "-B", "out", QUICK_COMPILER, *options)
        self.call("cmake", "--build", "out")
        self.check_minimal("out/minimal")

    def install(self) -> Path:
        self.call("make", "-C", ROOT, "install", f"PREFIX={self.folder}/prefix")
        return self.folder / "prefix"

    def test_two_copied_headers(self) -> None:
        shutil.copy(ROOT / "meshlod.h", self.folder)
        shutil.copy(ROOT / "meshlod_impl.h", self.folder)
        self.call(*CC, "minimal.c", *DEPS_INCLUDE, *DEPS_LINK)
        self.check_minimal("./a.out")

    def test_the_archive(self) -> None:
        unpacked = self.unpack_archive()
        self.assertFalse((unpacked / "meshlod_impl.h").exists())
        self.assertTrue((unpacked / "examples/minimal.c").exists())
        self.call("clang", "minimal.c", f"-I{unpacked}", *DEPS_INCLUDE, *DEPS_LINK)
        self.check_minimal("./a.out")

    def test_an_install_through_pkg_config(self) -> None:
        flags = self.call("pkg-config", "--cflags", "--libs", self.install() / "share/pkgconfig/meshlod.pc").stdout
        self.assertNotIn(str(ROOT), flags)
        self.call("clang", "minimal.c", *flags.split())
        self.check_minimal("./a.out")

    def test_an_install_through_find_package(self) -> None:
        self.build_with_cmake("find_package(meshlod 1.0 REQUIRED)", f"-DCMAKE_PREFIX_PATH={self.install()}")

    def test_the_installed_tool_builds_and_renders_without_the_checkout(self) -> None:
        tool = self.install() / "bin/meshlod"
        self.assertNotIn(str(ROOT), self.call("ldd", tool).stdout)
        self.call(tool, "build", self.generate("ring", 5000), "-o", "ring.mlod")
        self.call(tool, "render", "ring.mlod", "-o", "ring.png", "--width", 64, "--height", 64)
        self.assertEqual((self.folder / "ring.png").read_bytes()[1:4], b"PNG")

    def test_uninstall_leaves_no_file(self) -> None:
        prefix = self.install()
        self.call("make", "-C", ROOT, "uninstall", f"PREFIX={prefix}")
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])

    def test_an_install_by_cmake_from_the_archive(self) -> None:
        self.call("cmake", "-S", self.unpack_archive(), "-B", "library", FIND_DEPS)
        self.call("cmake", "--install", "library", "--prefix", "prefix")
        self.build_with_cmake("find_package(meshlod REQUIRED)", f"{FIND_DEPS};{self.folder}/prefix")

    def test_add_subdirectory_uses_the_engines_own_meshoptimizer(self) -> None:
        self.build_with_cmake(OWN_MESHOPTIMIZER + f'add_subdirectory("{ROOT}" meshlod)', "-DMESHLOD_NO_METIS=ON")
        self.assertNotIn("MESHOPTIMIZER_LIBRARY", (self.folder / "out/CMakeCache.txt").read_text())

    def test_fetch_content_from_a_git_url(self) -> None:
        fetch = f"FetchContent_Declare(meshlod GIT_REPOSITORY {self.publish()} GIT_TAG main)"
        self.build_with_cmake(f"include(FetchContent)\n{fetch}\nFetchContent_MakeAvailable(meshlod)", FIND_DEPS)


if __name__ == "__main__":
    main()
