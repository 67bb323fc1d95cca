"""The HLSL of docs/visibility.md compiles, over the example engine's load functions."""

import os
import re
import shlex

from support.harness import ROOT, FolderTest, main

BLOCK = re.compile(r"(?ms)(?:^<!-- given:([^\n]*)-->\n)?^```hlsl\n(.*?)^```")


class Page(FolderTest):
    def test_its_hlsl_compiles(self) -> None:
        blocks = BLOCK.findall((ROOT / "docs/visibility.md").read_text())
        self.assertTrue(blocks)
        (self.folder / "meshlod").symlink_to(ROOT / "shaders")
        prelude = '#include "meshlod/example/bindings.hlsli"\n#include "meshlod/meshlod_pixels.h"\n'
        self.write("page.hlsl", prelude + "".join(f"{given}\n{code}" for given, code in blocks))
        self.call(
            *shlex.split(os.environ["SLANGC"]),
            "page.hlsl",
            "-entry",
            "material_main",
            "-stage",
            "compute",
            "-o",
            "page.spv",
        )


if __name__ == "__main__":
    main()
