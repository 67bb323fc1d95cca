"""The viewer on glTF scenes: materials, textures, frames in flight, and the comparison with full detail."""

import base64
import json
import struct
import zlib
from typing import Any

from support.harness import BUILD, FolderTest, main
from tool import Pixel, read_png

Picture = list[list[Pixel]]
VIEWER = BUILD / "meshlod-view"
BACKGROUND = (28, 33, 43)
WIDTH, HEIGHT = 160, 90
BLUE_JPEG = (
    "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEB"
    "AQEBAQH/2wBDAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQH/wAARCAAIAAgD"
    "AREAAhEBAxEB/8QAFAABAAAAAAAAAAAAAAAAAAAACv/EABQQAQAAAAAAAAAAAAAAAAAAAAD/xAAVAQEBAAAAAAAAAAAAAAAAAAAICv/EABQRAQAA"
    "AAAAAAAAAAAAAAAAAAD/2gAMAwEAAhEDEQA/ABzr+BXf/9k="
)


def make_png(rows: list[list[tuple[int, int, int, int]]]) -> bytes:
    """Each pixel becomes a block of 8 by 8."""
    lines = b"".join((b"\0" + b"".join(bytes(pixel) * 8 for pixel in row)) * 8 for row in rows)
    header = struct.pack(">IIBBBBB", 8 * len(rows[0]), 8 * len(rows), 8, 6, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(lines), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def paint(color: tuple[float, ...] = (1, 1, 1, 1), image: int | None = None, **more: object) -> dict[str, object]:
    texture = {} if image is None else {"baseColorTexture": {"index": image}}
    return {"pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": 0, **texture}, **more}


RED, GREEN, BLUE, CLEAR = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255, 0, 0, 0)
GREY = (0.3, 0.3, 0.3, 1)
IMAGES = [
    make_png([[RED, GREEN], [BLUE, CLEAR]]),
    base64.b64decode(BLUE_JPEG),
    make_png([[(128, 218, 218, 255), (128, 37, 218, 255)], [(218, 128, 218, 255), (37, 128, 218, 255)]]),
    make_png([[(149, 149, 149, 255)]]),  # GREY in sRGB
    make_png([[RED]])[:50],
]
SHIFTED = {"index": 0, "extensions": {"KHR_texture_transform": {"offset": [0.5, 0]}}}
SQUARES = {
    "opaque": paint(image=0),
    "masked": paint(image=0, alphaMode="MASK"),
    "shifted": {"pbrMetallicRoughness": {"baseColorTexture": SHIFTED, "metallicFactor": 0}},
    "jpeg": paint(image=1),
    "back": paint((1, 0, 0, 1)),
    "two-sided back": paint((0, 1, 0, 1), doubleSided=True),
    "bumps": paint(GREY, normalTexture={"index": 2}),
    "bumps with tangents": paint(GREY, normalTexture={"index": 2}),
    "grey": paint(GREY),
    "grey texture": paint(image=3),
    "broken image": paint((0, 1, 0, 1), image=4),
    "glow": paint((0, 0, 0, 1), emissiveFactor=[1, 0, 0]),
}
CAMERA = ("--eye", "0,0,3.2", "--target", "0,0,0")


def get_centre(name: str) -> tuple[float, float]:
    row, column = divmod(list(SQUARES).index(name), 4)
    return 1.2 * (column - 1.5), 1.2 * (1 - row)


def make_squares() -> dict[str, object]:
    """Unit squares that face +z, or -z. All but one share their accessors, and so one hierarchy."""
    corners = [(-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)]
    floats = [value for x, y in corners for value in (x, y, 0, 0, 0, 1, x + 0.5, 0.5 - y, 1, 0, 0, 1)]
    accessors: list[dict[str, object]] = [
        {"bufferView": 0, "byteOffset": 4 * first, "componentType": 5126, "count": 6, "type": f"VEC{size}"}
        for first, size in ((0, 3), (3, 3), (6, 2), (8, 4))
    ]
    accessors[0] |= {"min": [-0.5, -0.5, 0], "max": [0.5, 0.5, 0]}
    plain = {"POSITION": 0, "NORMAL": 1, "TEXCOORD_0": 2}
    data = base64.b64encode(struct.pack(f"<{len(floats)}f", *floats)).decode()
    return {
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": 4 * len(floats), "uri": f"data:application/octet-stream;base64,{data}"}],
        "bufferViews": [{"buffer": 0, "byteLength": 4 * len(floats), "byteStride": 48}],
        "accessors": accessors,
        "images": [{"uri": f"{i}.image"} for i in range(len(IMAGES))],
        "textures": [{"source": i} for i in range(len(IMAGES))],
        "materials": list(SQUARES.values()),
        "meshes": [
            {"primitives": [{"attributes": plain | ({"TANGENT": 3} if "tangents" in name else {}), "material": i}]}
            for i, name in enumerate(SQUARES)
        ],
        "nodes": [
            {
                "mesh": i,
                "translation": [*get_centre(name), 0],
                "rotation": [0, 1, 0, 0] if "back" in name else [0, 0, 0, 1],
            }
            for i, name in enumerate(SQUARES)
        ],
        "scenes": [{"nodes": list(range(len(SQUARES)))}],
    }


def get_quarters(picture: Picture, name: str) -> list[Pixel]:
    """Top left, top right, bottom left, bottom right."""
    x, y = get_centre(name)
    scale = HEIGHT / 2 * 3**0.5 / 3.2
    return [
        picture[int(HEIGHT / 2 - scale * (y + up))][int(WIDTH / 2 + scale * (x + right))]
        for up in (0.25, -0.25)
        for right in (-0.25, 0.25)
    ]


def name_colors(picture: Picture, name: str) -> str:
    """A letter for each quarter's channel that outshines the others; a dot for the background."""
    return "".join(
        "." if pixel == BACKGROUND else "rgb"[pixel.index(max(pixel))] if max(pixel) > 2 * sorted(pixel)[1] else "?"
        for pixel in get_quarters(picture, name)
    )


class Scene(FolderTest):
    def view(self, *arguments: object) -> tuple[dict[str, Any], Picture]:
        ran = self.call(
            VIEWER, *arguments, "--width", WIDTH, "--height", HEIGHT, "--validate", "--json", "-o", "out.png"
        )
        self.warnings = ran.stderr
        return json.loads(ran.stdout), read_png((self.folder / "out.png").read_bytes())

    def write_squares(self) -> str:
        for i, image in enumerate(IMAGES):
            (self.folder / f"{i}.image").write_bytes(image)
        (self.folder / "squares.gltf").write_text(json.dumps(make_squares()))
        return "squares.gltf"

    def check_materials(self, picture: Picture) -> None:
        expected = {"opaque": "rgbr", "masked": "rgb.", "shifted": "grrb", "jpeg": "bbbb", "back": "...."}
        expected |= {"two-sided back": "gggg", "broken image": "gggg", "glow": "rrrr"}
        self.assertEqual({name: name_colors(picture, name) for name in expected}, expected)
        self.assertIn("images[4] is left out", self.warnings)
        grey, textured = (sum(get_quarters(picture, name)[0]) for name in ("grey", "grey texture"))
        self.assertAlmostEqual(grey, textured, delta=9)
        for name in ("bumps", "bumps with tangents"):  # the sun stands above and to the right
            up, down, right, left = map(sum, get_quarters(picture, name))
            self.assertTrue(up > right > grey > left > down, (name, up, right, grey, left, down))

    def test_a_model_is_cooked_and_drawn_with_its_materials(self) -> None:
        report, picture = self.view(self.write_squares(), *CAMERA)
        self.check_materials(picture)
        self.assertEqual((report["path"], report["textures"]), ("raster", 4))
        self.assertAlmostEqual(report["run"]["most_back_face_pixels"], (HEIGHT / 2 * 3**0.5 / 3.2) ** 2, delta=50)

    def test_meshes_that_share_a_hierarchy_keep_their_materials_on_every_path(self) -> None:
        self.call(BUILD / "meshlod", "cook", self.write_squares(), "-o", "cooked.gltf", "--no-merge")
        for path in (("raster", "--split", 0), ("vertex",), ("rays",)):
            with self.subTest(path):
                report, picture = self.view("cooked.gltf", *CAMERA, "--path", *path)
                self.check_materials(picture)
                self.assertEqual((report["meshes"], report["instances"]), (2, len(SQUARES)))

    def test_a_split_view_and_a_difference_show_full_detail(self) -> None:
        self.call(BUILD / "meshlod", "build", self.generate("ring", 3000), "-o", "ring.mlod")
        coarse, full = (self.view("ring.mlod", *detail)[1] for detail in (("--pixels", 8), ("--bias", 0)))
        self.assertNotEqual(coarse, full)
        split = self.view("ring.mlod", "--pixels", 8, "--compare", "split")[1]
        half = WIDTH // 2
        self.assertEqual(
            split, [[*a[:half], (255, 255, 255), *b[half + 1 :]] for a, b in zip(coarse, full, strict=True)]
        )
        difference = self.view("ring.mlod", "--pixels", 8, "--compare", "difference")[1]
        same = [a == b for rows in zip(coarse, full, strict=True) for a, b in zip(*rows, strict=True)]
        self.assertEqual([pixel == (0, 0, 0) for row in difference for pixel in row], same)

    def test_a_flight_with_frames_in_flight_keeps_to_its_budget(self) -> None:
        self.call(
            BUILD / "meshlod", "cook", self.generate("sphere", 20000), "-o", "a.glb", "--fast", "--page-size", 4096
        )
        flight = ("--eye", "0,0,30", "--fly-to", "0,0,2", "--pixels", 0.05, "--frames", 30, "--in-flight")
        report, picture = self.view("a.glb", *flight, "--budget", 0.05, "--two-sided")
        run = report["run"]
        self.assertTrue(0 < run["peak_resident_bytes"] <= 0.05 * 2**20 and run["most_missing_pages"] > 0, run)
        self.assertEqual((run["most_back_face_pixels"], run["incomplete_frames"]), (0, 0))
        self.assertNotEqual(picture[HEIGHT // 2][WIDTH // 2 + 30], BACKGROUND)

    def test_wrong_usage_and_a_bad_scene_are_named(self) -> None:
        (self.folder / "bad.gltf").write_text("{")
        self.assertIn("bad.gltf", self.call(VIEWER, "bad.gltf", "--json", status=1).stderr)
        for wrong in (("--path", "simple"), ("--compare", "split", "--path", "rays"), ("--divide", 2)):
            self.assertIn(wrong[0], self.call(VIEWER, "bad.gltf", *wrong, status=2).stderr)


if __name__ == "__main__":
    main()
