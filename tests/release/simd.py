"""The builder's vector code and its scalar code are one algorithm."""

from support.harness import BUILD, CC, DEPS_INCLUDE, DEPS_LINK, ROOT, FolderTest, main


class Simd(FolderTest):
    def test_the_scalar_path_gives_the_same_bytes(self) -> None:
        self.write("meshlod.c", '#define MESHLOD_IMPLEMENTATION\n#include "meshlod.h"\n')
        options = ["-std=c99", "-O1", "-ffp-contract=off", "-DMESHLOD_NO_SIMD", f"-I{ROOT}", *DEPS_INCLUDE]
        self.assertNotRegex(self.call(*CC, *options, "-M", "meshlod.c").stdout, "mmintrin|arm_neon")
        sources = [*ROOT.glob("examples/tool/*.c"), *ROOT.glob("examples/common/*.c")]
        objects = [BUILD / "obj" / path.relative_to(ROOT).with_suffix(".o") for path in sources]
        self.call(*CC, *options, "meshlod.c", *objects, "-o", "scalar", *DEPS_LINK, "-lassimp", "-lpng")

        for shape, flags in (
            ("ring", ""),
            ("messy", "--fast"),
            ("sphere", "--compress"),
            ("leaves", "--preserve-area"),
        ):
            with self.subTest(shape):
                model = self.generate(shape, 20000)
                self.call(BUILD / "meshlod", "build", model, "-o", "vector.mlod", *flags.split())
                self.call("./scalar", "build", model, "-o", "scalar.mlod", *flags.split())
                self.call("cmp", "vector.mlod", "scalar.mlod")


if __name__ == "__main__":
    main()
