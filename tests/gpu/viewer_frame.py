"""The viewer's raster path, its shadows and its small instances, from the command line."""

import json
from typing import Any

from support.harness import BUILD, FolderTest, main
from tool import Pixel, read_png

SMALL = ("--width", 200, "--height", 120, "--validate", "--json", "-o", "out.png")


def share_that_differs(first: list[Pixel], second: list[Pixel]) -> float:
    return sum(a != b for a, b in zip(first, second, strict=True)) / len(first)


class Frame(FolderTest):
    def build(self, *options: object) -> str:
        self.call(BUILD / "meshlod", "build", self.generate("ring", 3000), "-o", "model.mlod", *options)
        return "model.mlod"

    def view(self, *arguments: object) -> tuple[dict[str, Any], list[Pixel]]:
        report: dict[str, Any] = json.loads(self.call(BUILD / "meshlod-view", *arguments, *SMALL).stdout)
        return report, [pixel for row in read_png((self.folder / "out.png").read_bytes()) for pixel in row]

    def test_the_raster_path_draws_the_scene_paths_picture_and_its_shadows(self) -> None:
        field = (self.build(), "--instances", 64, "--shadows", "maps")
        scene, expected = self.view(*field, "--path", "scene")
        raster, pixels = self.view(*field, "--path", "raster", "--split", 20)
        self.assertLess(share_that_differs(pixels, expected), 0.002)
        self.assertTrue(scene["software_meshlets"] == 0 < raster["software_meshlets"] < raster["meshlets_drawn"])
        self.assertGreater(raster["shadow_meshlets"], raster["meshlets_drawn"])

        plain, unshadowed = self.view(*field[:3], "--path", "raster", "--split", 0)
        self.assertEqual(plain["software_meshlets"], 0)
        self.assertGreater(share_that_differs(pixels, unshadowed), 0.004)

    def test_packed_pages_stream_through_the_raster_path_and_its_shadows(self) -> None:
        flight = (self.build("--packed", "--page-size", 4096), "--budget", 8, "--frames", 15, "--shadows", "maps")
        expected = self.view(*flight, "--path", "scene")[1]
        raster, pixels = self.view(*flight, "--path", "raster", "--split", 90)
        self.assertLess(share_that_differs(pixels, expected), 0.002)
        self.assertTrue(raster["pages_loaded"] > 0 == raster["missing_pages"] and raster["software_meshlets"] > 0)

    def test_small_instances_are_dropped_from_meshlets_and_from_chains(self) -> None:
        field = (self.build(), "--instances", 64)
        for way in ((), ("--chain",)):
            everything, most = (self.view(*field, *way, "--drop", size)[0]["triangles_drawn"] for size in (0, 12))
            self.assertTrue(0 < most < everything)

    def test_wrong_usage_is_named(self) -> None:
        for arguments in (("--split", 1025), ("--shadows", "maps", "--chain"), ("--drop", -1)):
            failed = self.call(BUILD / "meshlod-view", "model.mlod", *arguments, status=2)
            self.assertIn(arguments[0], failed.stderr)


if __name__ == "__main__":
    main()
