"""The HLSL of docs/integration.md compiles alone, and that of docs/visibility.md over the example's load functions."""

import os
import re
import shlex

from support.harness import ROOT, FolderTest, main

BLOCK = re.compile(r"(?ms)(?:^<!-- given:([^\n]*)-->\n)?^```hlsl\n(.*?)^```")


class Page(FolderTest):
    def compile(self, page: str, prelude: str, stages: dict[str, str]) -> None:
        blocks = BLOCK.findall((ROOT / "docs" / page).read_text())
        self.assertTrue(blocks)
        (self.folder / "meshlod").symlink_to(ROOT / "shaders")
        self.write("page.hlsl", prelude + "".join(f"{given}\n{code}" for given, code in blocks))
        slangc = shlex.split(os.environ["SLANGC"])
        for entry, stage in stages.items():
            self.call(*slangc, "page.hlsl", "-entry", entry, "-stage", stage, "-o", "page.spv")

    def test_the_visibility_buffer_compiles(self) -> None:
        prelude = '#include "meshlod/example/bindings.hlsli"\n#include "meshlod/meshlod_pixels.h"\n'
        self.compile("visibility.md", prelude, {"material_main": "compute"})

    def test_the_whole_frame_compiles(self) -> None:
        stages = {"meshlod_walk_main": "compute", "meshlod_raster_mesh_main": "mesh", "shade_main": "compute"}
        self.compile("integration.md", "", stages)


if __name__ == "__main__":
    main()
