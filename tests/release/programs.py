"""CMake builds and installs the tool, the viewer and the examples, and they run once their sources are gone."""

import json
import os
import shutil
from pathlib import Path

from support.harness import DEPS, main
from support.release import QUICK_COMPILER, ReleaseTest

EVERYTHING = [f"-DMESHLOD_BUILD_{part}=ON" for part in ("TOOL", "VIEWER", "EXAMPLES")]

# Compiles only the shaders that the viewer draws with here, since the GPU tests compile them all.
FEW_SHADERS = """#!/bin/sh
for output; do :; done
case "$output" in
    */pixel.spv | */simple_amplification.spv | */simple_mesh.spv) exec "{slangc}" "$@" ;;
    *) test -f "$1" && touch "$output" ;;
esac
"""


class Programs(ReleaseTest):
    def configure(self, sources: Path, *options: str) -> None:
        compiler = self.folder / self.write("slangc", FEW_SHADERS.format(slangc=os.environ["MESHLOD_SLANGC"]))
        compiler.chmod(0o755)
        settings = [f"-DCMAKE_PREFIX_PATH={DEPS}", f"-DMESHLOD_SHADER_COMPILER={compiler}", "-DCMAKE_BUILD_TYPE=None"]
        self.call("cmake", "-S", sources, "-B", "out", QUICK_COMPILER, *settings, *options)

    def test_from_the_archive_they_cook_build_and_draw(self) -> None:
        sources = self.unpack_archive()
        self.configure(sources, *EVERYTHING)
        self.call("cmake", "--build", "out")
        self.call("cmake", "--install", "out", "--prefix", "prefix")
        shutil.rmtree(sources)
        shutil.rmtree(self.folder / "out")

        model = self.generate("ring", 2000)
        self.call("prefix/bin/meshlod", "cook", model, "-o", "cooked.glb")
        self.assertEqual((self.folder / "cooked.glb").read_bytes()[:4], b"glTF")
        self.call("prefix/bin/meshlod", "build", model, "-o", "ring.mlod")
        view = ["prefix/bin/meshlod-view", "ring.mlod", "--path", "simple", "--width", "64", "--height", "64", "--json"]
        self.assertGreater(json.loads(self.call(*view).stdout)["triangles_drawn"], 0)
        self.assertTrue(all((self.folder / f"prefix/bin/meshlod-{name}").exists() for name in ("minimal", "importer")))

    def test_a_clone_has_all_the_sources_that_the_archive_builds_from(self) -> None:
        self.call("git", "clone", self.publish(), "clone")
        sources = self.unpack_archive()
        for part in ("CMakeLists.txt", "cmake", "examples", "shaders"):
            self.call("diff", "--recursive", sources / part, f"clone/{part}")


if __name__ == "__main__":
    main()
