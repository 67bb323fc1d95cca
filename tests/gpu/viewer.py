"""meshlod-view with no window, from the command line."""

import json
from typing import Any

from support.harness import BUILD, FolderTest, main
from tool import Pixel, read_png

VIEWER = BUILD / "meshlod-view"
SMALL = ("--width", 160, "--height", 90, "--validate")
BACKGROUND = (28, 33, 43)


class ViewerTest(FolderTest):
    def build(self, shape: str, triangles: int, *options: object) -> str:
        self.call(BUILD / "meshlod", "build", self.generate(shape, triangles), "-o", f"{shape}.mlod", *options)
        return f"{shape}.mlod"

    def view(self, *arguments: object) -> tuple[dict[str, Any], list[Pixel]]:
        report: dict[str, Any] = json.loads(self.call(VIEWER, *arguments, *SMALL, "--json", "-o", "out.png").stdout)
        return report, [pixel for row in read_png((self.folder / "out.png").read_bytes()) for pixel in row]

    def test_one_model_is_framed_and_its_detail_follows_the_options(self) -> None:
        ring = self.build("ring", 8000)
        report, pixels = self.view(ring)
        self.assertEqual((report["path"], len(pixels), pixels[0]), ("simple", 160 * 90, BACKGROUND))
        rows, columns = zip(*(divmod(i, 160) for i, pixel in enumerate(pixels) if pixel != BACKGROUND), strict=True)
        self.assertTrue(min(rows) > 0 and max(rows) < 89 and min(columns) > 0 and max(columns) < 159, "it is cut off")
        self.assertGreater(max(columns) - min(columns), 90 / 2)
        self.assertGreater(len(rows), (max(rows) - min(rows)) * (max(columns) - min(columns)) / 2)
        self.assertGreater(report["gpu_milliseconds"]["draw"], 0)
        source = json.loads(self.call(BUILD / "meshlod", "info", ring, "--json").stdout)["triangles"]
        self.assertEqual(self.view(ring, "--bias", 0, "--two-sided")[0]["triangles_drawn"], source)
        self.assertEqual(self.view(ring, "--level", 0, "--two-sided")[0]["triangles_drawn"], source)
        self.assertLess(report["triangles_drawn"], self.view(ring, "--pixels", 0.25)[0]["triangles_drawn"])
        self.assertGreater(report["triangles_drawn"], self.view(ring, "--distance", 20)[0]["triangles_drawn"])
        self.assertNotEqual(self.view(ring, "--color", "meshlet")[1], pixels)

    def test_a_field_of_two_files_looks_the_same_with_less_work_under_occlusion(self) -> None:
        field = (self.build("ring", 4000), self.build("sphere", 4000), "--instances", 900)
        seen, pixels = self.view(*field)
        everything, same_pixels = self.view(*field, "--no-occlusion", "--persistent")
        self.assertLessEqual(sum(a != b for a, b in zip(pixels, same_pixels, strict=True)), 1)
        self.assertLess(seen["meshlets_drawn"], everything["meshlets_drawn"])
        self.assertLess(seen["meshlets_tested"], self.view(*field, "--path", "simple")[0]["meshlets_tested"] / 10)
        self.assertEqual(self.view(*field, "--path", "vertex")[0]["triangles_drawn"], seen["triangles_drawn"])
        self.assertTrue(seen["gpu_milliseconds"]["pyramid"] > 0 and everything["gpu_milliseconds"]["persistent"] > 0)

    def test_a_flight_streams_inside_its_budget(self) -> None:
        flight = (self.build("ring", 20000, "--compress", "--page-size", 8192), "--pixels", 0.1, "--frames", 25)
        starved, tight, roomy = (self.view(*flight, "--budget", budget)[0] for budget in (0, 0.1, 64))
        self.assertEqual((starved["pages_loaded"], roomy["missing_pages"]), (0, 0))
        self.assertTrue(0 < tight["resident_bytes"] <= 0.1 * 2**20 and tight["missing_pages"] > 0)
        self.assertTrue(0 < starved["triangles_drawn"] < tight["triangles_drawn"] < roomy["triangles_drawn"])

    def test_a_streamed_field_is_traced_from_a_few_cuts_and_then_builds_nothing(self) -> None:
        field = (self.build("ring", 6000, "--packed", "--page-size", 4096), "--instances", 400, "--budget", 8)
        report, shadowed = self.view(*field, "--frames", 10, "--path", "rays", "--shadows", "rays")
        rays = report["rays"]
        self.assertEqual((rays["builds"], rays["coarse_instances"]), (0, 0))
        self.assertTrue(2 < rays["cuts"] < 8 and 0 < rays["bytes"] <= rays["peak_bytes"], rays)
        self.assertGreater(report["gpu_milliseconds"]["trace"], 0)
        starved, lit = self.view(*field, "--frames", 2, "--path", "rays", "--ray-budget", 0.001)
        self.assertTrue(starved["rays"]["cuts"] == 1 and starved["rays"]["coarse_instances"] > 0, starved)
        self.assertLess(sum(map(sum, shadowed)), sum(map(sum, lit)))

    def test_a_chain_and_explicit_levels_follow_the_distance(self) -> None:
        sphere, cube = self.build("sphere", 3000), self.build("cube", 12)
        near, far = (self.view(sphere, "--chain", "--distance", d)[0]["triangles_drawn"] for d in (1.3, 30))
        self.assertGreater(near, 2 * far)
        levels = (sphere, cube, "--explicit", 20, "--fade", 10, "--distance")
        finer, both, coarser = (self.view(*levels, d)[0]["triangles_drawn"] for d in (4, 15, 60))
        self.assertEqual((both, coarser), (finer + 12, 12))

    def test_wrong_usage_and_bad_files_are_named_and_write_nothing(self) -> None:
        cube = self.build("cube", 12)
        (self.folder / "short.mlod").write_bytes((self.folder / cube).read_bytes()[:100])
        cases: list[tuple[tuple[object, ...], int, str]] = [
            ((), 2, "input is missing"),
            ((cube, "--instances", 0), 2, "--instances"),
            ((cube, "--width", 0), 2, "--width"),
            ((cube, "--budget", 1, "--chain"), 2, "only one"),
            ((cube, "--explicit", 5), 2, "needs 2 files"),
            ((cube, cube, cube, "--explicit", "5,6", "--fade", 1), 2, "overlap"),
            ((cube, "--shadows", "rays", "--path", "scene"), 2, "--path raster"),
            ((cube, "--ray-pixels", 2), 2, "go with"),
            ((cube, "--path", "rays", "--ray-budget", 0), 2, "above 0"),
            (("absent.mlod",), 1, "absent.mlod"),
            (("absent.mlod", "--budget", 1), 1, "absent.mlod"),
            ((cube, "cube.ply"), 1, "not a meshlod file"),
            (("short.mlod",), 1, "short.mlod"),
            (("short.mlod", "--budget", 1), 1, "short.mlod"),
            ((cube, "--shaders", "nowhere"), 1, "nowhere/"),
        ]
        for arguments, status, cause in cases:
            with self.subTest(arguments):
                self.assertIn(cause, self.call(VIEWER, *arguments, "-o", "out.png", status=status).stderr)
                self.assertFalse((self.folder / "out.png").exists())


if __name__ == "__main__":
    main()
