"""The builder's SSE2, NEON and scalar code are one algorithm."""

import os

from support.harness import BUILD, CC, DEPS_INCLUDE, DEPS_LINK, ROOT, WARNINGS, FolderTest, main

OPTIONS = ["-ffp-contract=off", f"-I{ROOT}", *DEPS_INCLUDE]
IMPLEMENTATION = ["-DMESHLOD_IMPLEMENTATION", "-c", ROOT / "meshlod.h", "-o", "meshlod.o"]


class Simd(FolderTest):
    def test_the_scalar_path_gives_the_same_bytes_as_cpp_and_no_warning(self) -> None:
        compiler = ["g++", "-std=c++17", "-x", "c++", "-DMESHLOD_NO_SIMD", *OPTIONS]
        self.assertNotRegex(self.call(*compiler, "-M", *IMPLEMENTATION[:3]).stdout, "mmintrin|arm_neon")
        self.call(*compiler, "-Og", *WARNINGS, *IMPLEMENTATION)
        self.call(*CC, "meshlod.o", *os.environ["MESHLOD_TOOL_PARTS"].split(), "-o", "scalar", *DEPS_LINK)

        for shape, flags in (
            ("ring", ""),
            ("messy", "--fast"),
            ("sphere", "--compress"),
            ("sphere", "--packed --compress"),
            ("leaves", "--preserve-area"),
        ):
            with self.subTest(f"{shape} {flags}"):
                model = self.generate(shape, 10000)
                self.call(BUILD / "meshlod", "build", model, "-o", "vector.mlod", *flags.split())
                self.call("./scalar", "build", model, "-o", "scalar.mlod", *flags.split())
                self.call("cmp", "vector.mlod", "scalar.mlod")
                self.call(BUILD / "meshlod", "cut", "vector.mlod", "-o", "vector.ply", "--level", 0)
                self.call("./scalar", "cut", "vector.mlod", "-o", "scalar.ply", "--level", 0)
                self.call("cmp", "vector.ply", "scalar.ply")

    def test_the_neon_path_gives_the_same_bytes_under_qemu_and_no_warning(self) -> None:
        compiler = ["aarch64-linux-gnu-gcc", "-std=c99", "-D_XOPEN_SOURCE=700", *OPTIONS]
        self.assertIn("arm_neon.h", self.call(*compiler, "-M", "-xc", *IMPLEMENTATION[:3]).stdout)
        self.call(*compiler, *WARNINGS, "-xc", *IMPLEMENTATION)
        sources = [ROOT / f"tests/{name}.c" for name in ("release/neon", "support/meshes", "support/hosts")]
        undefined = "-Wl,--unresolved-symbols=ignore-all"
        self.call(*compiler, *sources, "meshlod.o", "-o", "neon", "-static", undefined, "-lm", "-pthread")
        self.call(*CC, *compiler[1:], *sources, BUILD / "obj/meshlod.o", "-o", "sse2", *DEPS_LINK)

        self.assertRegex(self.call("./sse2", "sse2.bin").stdout, r"^(([3-9]|\d\d) levels\n){3}$")
        self.call("qemu-aarch64", "./neon", "neon.bin")
        self.call("cmp", "sse2.bin", "neon.bin")


if __name__ == "__main__":
    main()
