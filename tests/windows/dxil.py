"""Every entry point and variant compiles to DXIL that D3D12 would accept."""

import os
import shutil
from pathlib import Path
from unittest import TestCase

from support.harness import main
from windows.commands import OUTPUT, run, tool

VARIANTS = [variant.split() for variant in os.environ["VARIANTS"].split(";") if variant.strip()]


def one_for_each_text(variants: list[list[str]]) -> list[list[str]]:
    """One entry point for each file and set of macros: the compiler reads the whole file, whichever is asked for."""
    return list({(words[0], *words[5:]): words for words in variants}.values())


class Dxil(TestCase):
    def check_variants(self, variants: list[list[str]], version: str) -> None:
        self.assertTrue(variants)
        path = OUTPUT / "variant.dxil"
        for arguments in variants:
            with self.subTest(" ".join(arguments)):
                path.unlink(missing_ok=True)
                self.assertEqual(run(*tool("DXC"), *arguments, "-HV", version, "-Wall", "-WX", "-Fo", path), "")

                # Only the validator writes the digest. Without it, the 16 bytes are all alike.
                container = path.read_bytes()
                self.assertTrue(container.startswith(b"DXBC") and b"DXIL" in container, "it is no DXIL container")
                self.assertGreater(len(set(container[4:20])), 1, "it is not signed")

    def test_each_variant_is_validated_and_signed_as_hlsl_2021(self) -> None:
        self.check_variants(VARIANTS, "2021")

    def test_each_file_is_validated_and_signed_as_hlsl_2018(self) -> None:
        self.check_variants(one_for_each_text(VARIANTS), "2018")


def pinned_variants(root: Path) -> list[list[str]]:
    variants = []
    for listing in [*root.glob("tests/pinned/*/hooks.txt"), *root.glob("tests/pinned/*/example.txt")]:
        for file, *arguments in map(str.split, listing.read_text().splitlines()):
            variants.append([str(listing.parent / file), *arguments])
    return one_for_each_text(variants)


class Pins(TestCase):
    def test_the_engine_files_of_each_release_still_compile(self) -> None:
        self.assertTrue(pinned_variants(Path()))
        for arguments in pinned_variants(Path()):
            with self.subTest(" ".join(arguments)):
                self.assertEqual(run(*tool("DXC"), *arguments, "-HV", "2018", "-Wall", "-WX", "-Od"), "")

    def test_a_new_hook_with_no_default_is_noticed(self) -> None:
        copy = OUTPUT / "new_hook"
        shutil.rmtree(copy, ignore_errors=True)
        for folder in ("shaders", "tests/pinned/1.0"):
            shutil.copytree(folder, copy / folder)
        with (copy / "shaders/meshlod_list.hlsli").open("a") as file:
            file.write("#ifdef MESHLOD_STREAMING\nuint meshlod_new_() { return meshlod_load_table(0u, 0u); }\n#endif\n")
        arguments = next(words for words in pinned_variants(copy) if {"-DLIST", "-DMESHLOD_STREAMING"} <= {*words})
        self.assertIn("meshlod_load_table", run(*tool("DXC"), *arguments, status=1))


if __name__ == "__main__":
    main()
