"""Every entry point and variant compiles to DXIL that D3D12 would accept."""

import os
from unittest import TestCase

from support.harness import main
from windows.commands import OUTPUT, run, tool

VARIANTS = [variant.split() for variant in os.environ["VARIANTS"].split(";") if variant.strip()]


class Dxil(TestCase):
    def check_variants(self, version: str) -> None:
        self.assertTrue(VARIANTS)
        path = OUTPUT / "variant.dxil"
        for arguments in VARIANTS:
            with self.subTest(" ".join(arguments)):
                path.unlink(missing_ok=True)
                self.assertEqual(run(*tool("DXC"), *arguments, "-HV", version, "-Wall", "-WX", "-Fo", path), "")

                # Only the validator writes the digest. Without it, the 16 bytes are all alike.
                container = path.read_bytes()
                self.assertTrue(container.startswith(b"DXBC") and b"DXIL" in container, "it is no DXIL container")
                self.assertGreater(len(set(container[4:20])), 1, "it is not signed")

    def test_each_variant_is_validated_and_signed_as_hlsl_2018(self) -> None:
        self.check_variants("2018")

    def test_each_variant_is_validated_and_signed_as_hlsl_2021(self) -> None:
        self.check_variants("2021")


if __name__ == "__main__":
    main()
