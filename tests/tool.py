"""The meshlod tool and the examples, from the command line."""

import base64
import json
import math
import os
import pty
import resource
import signal
import struct
import subprocess
import zlib
from collections import Counter
from typing import Any

from support.harness import BUILD, FolderTest, main

TOOL = BUILD / "meshlod"

Point = tuple[float, ...]
Pixel = tuple[int, ...]

TRIANGLE: list[Point] = [(0, 0, 0), (1, 0, 0), (0, 1, 0)]


def hills_obj(side: int = 24) -> str:
    """Quads with UVs, split as the reader splits them."""
    cells = [(i, j) for j in range(side) for i in range(side)]
    lines = [f"v {i} {math.sin(i / 3) * math.cos(j / 4) / 4:.4f} {j}\nvt {i / 32} {j / 32}" for i, j in cells]
    for i, j in cells:
        if i + 1 < side and j + 1 < side:
            a, b, c, d = (f"{n}/{n}" for n in (j * side + i + 1 + step for step in (0, side, side + 1, 1)))
            lines += [f"f {a} {b} {c}", f"f {a} {c} {d}"]
    return "\n".join(lines) + "\n"


def make_gltf(attributes: dict[str, list[Point]], nodes: list[dict[str, Any]], **more: object) -> str:
    """One unindexed mesh. JOINTS_0 is stored as bytes, and all else as floats. _BIND is matrices for a skin."""
    data, accessors = b"", []
    views: list[dict[str, int]] = []
    for name, values in attributes.items():
        code, kind = ("B", 5121) if name == "JOINTS_0" else ("f", 5126)
        packed = b"".join(struct.pack(f"{len(value)}{code}", *value) for value in values)
        shape = "MAT4" if name == "_BIND" else f"VEC{len(values[0])}"
        accessors.append({"bufferView": len(views), "componentType": kind, "count": len(values), "type": shape})
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": len(packed)})
        data += packed
    uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "scene": 0,
            "scenes": [{"nodes": list(range(len(nodes)))}],
            "nodes": nodes,
            "meshes": [
                {"primitives": [{"attributes": {name: i for i, name in enumerate(attributes) if name != "_BIND"}}]}
            ],
            "accessors": accessors,
            "bufferViews": views,
            "buffers": [{"uri": uri, "byteLength": len(data)}],
            **more,
        }
    )


def read_ply(data: bytes) -> list[tuple[Point, ...]]:
    """The triangles of a binary PLY file, whose corners are all their vertices' floats."""
    header, body = data.split(b"end_header\n", 1)
    vertex_count = int(header.split(b"element vertex ")[1].split()[0])
    vertex = struct.Struct(f"<{header.count(b'property float')}f")
    vertices = list(vertex.iter_unpack(body[: vertex.size * vertex_count]))
    faces = struct.iter_unpack("<B4I" if b"material_index" in header else "<B3I", body[vertex.size * vertex_count :])
    return [tuple(vertices[index] for index in face[1:4]) for face in faces]


def read_glb(data: bytes) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    return document


def open_edges(triangles: list[tuple[Point, ...]]) -> int:
    edges = Counter((corners[k - 1][:3], corners[k][:3]) for corners in triangles for k in range(3))
    return sum(count != edges[b, a] for (a, b), count in edges.items())


def read_png(data: bytes) -> list[list[Pixel]]:
    """Rows of an 8-bit RGB picture."""
    width, height = struct.unpack(">II", data[16:24])
    stream, place = b"", 8
    while place < len(data):
        size, kind = struct.unpack_from(">I4s", data, place)
        stream += data[place + 8 : place + 8 + size] if kind == b"IDAT" else b""
        place += size + 12
    raw, above, rows = zlib.decompress(stream), [0] * (3 + 3 * width), []
    for y in range(height):
        method, *deltas = raw[y * (1 + 3 * width) : (y + 1) * (1 + 3 * width)]
        row = [0, 0, 0]
        for x, delta in enumerate(deltas):
            a, b, c = row[x], above[x + 3], above[x]
            paeth = min((abs(b - c), 0, a), (abs(a - c), 1, b), (abs(a + b - 2 * c), 2, c))[2]
            row.append((delta + (0, a, b, (a + b) // 2, paeth)[method]) % 256)
        rows.append([tuple(row[x : x + 3]) for x in range(3, len(row), 3)])
        above = row
    return rows


class ToolTest(FolderTest):
    def json(self, *arguments: object) -> dict[str, Any]:
        result: dict[str, Any] = json.loads(self.call(TOOL, *arguments, "--json").stdout)
        return result

    def build(self, model: str, *options: object) -> dict[str, Any]:
        return self.json("build", model, "-o", "m.mlod", *options)

    def cut(self, *options: object) -> list[tuple[Point, ...]]:
        claim = self.json("cut", "m.mlod", "-o", "cut.ply", *options)
        triangles = read_ply(self.read("cut.ply"))
        self.assertEqual(len(triangles), claim["triangles"])
        return triangles

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def check_fails(self, status: int, text: str, *arguments: object) -> None:
        before = {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}
        done = self.call(TOOL, *arguments, status=status)
        self.assertIn(text, done.stderr)
        self.assertEqual({path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}, before)


class Build(ToolTest):
    def test_json_has_the_contracts_members_and_info_agrees(self) -> None:
        built = self.build(self.generate("ring", 6000))
        self.assertEqual(built["triangles"], len(read_ply(self.read("ring.ply"))))
        self.assertLessEqual(built["root_triangles"], 128)
        self.assertEqual(built["levels"], len(built["level_table"]))
        self.assertGreater(built["meshlet_triangles"], 100 * built["meshlets"])
        self.assertGreater(built.pop("build_seconds"), 0)
        self.assertEqual(built["attributes"], [])
        self.assertEqual(built["bytes"]["total"], len(self.read("m.mlod")))
        self.assertEqual(self.json("info", "m.mlod"), built)
        self.assertRegex(self.call(TOOL, "info", "m.mlod").stdout, rf"\n +0 +{built['triangles']} ")

    def test_the_finest_cut_is_the_source_bit_for_bit(self) -> None:
        self.build(self.generate("messy", 3000))
        source, finest = read_ply(self.read("messy.ply")), self.cut("--error", 0)
        self.assertEqual(Counter(map(frozenset, finest)), Counter(map(frozenset, source)))

    def test_options_reach_the_library(self) -> None:
        self.generate("sphere", 3000)
        default = self.build("sphere.ply")
        self.assertEqual((default["attributes"], default["measured"]), (["normal", "uv"], True))
        for options, member, value in (
            ("--fast", "measured", False),
            ("--metric quadric", "measured", False),
            ("--placement kept", "vertices", default["source_vertices"]),
            ("--positions-only", "attributes", []),
            ("--meshlet-vertices=64", "max_meshlet_vertices", 64),
            ("--meshlet-triangles 96", "max_meshlet_triangles", 96),
            ("--max-levels 2", "levels", 2),
            ("--root-triangles 5000", "levels", 1),
            ("--deformable", "deformable", True),
            ("--compress --position-step 0.001", "position_step", 2**-10),
        ):
            with self.subTest(options):
                self.assertNotEqual(default[member], value)
                self.assertEqual(self.build("sphere.ply", *options.split())[member], value)

    def test_a_weight_of_zero_is_none_and_not_the_default(self) -> None:
        self.generate("sphere", 3000)
        for weight in (0, 20):
            root = self.build("sphere.ply", "--normal-weight", weight, "--uv-weight", weight)["level_table"][-1]
            self.assertEqual(root["error"] > root["geometric_error"], weight > 0)

    def test_packed_pages_take_less_of_the_pool_and_coarse_uvs_are_warned_of(self) -> None:
        exact = self.build(self.generate("sphere", 3000))
        packed, both = self.build("sphere.ply", "--packed"), self.build("sphere.ply", "--packed", "--compress")
        self.assertEqual([(r["packed"], r["compressed"]) for r in (exact, packed, both)], [(0, 0), (1, 0), (1, 1)])
        self.assertLess(packed["bytes"]["decoded"], exact["bytes"]["decoded"] / 2)
        self.assertEqual(both["bytes"]["decoded"], packed["bytes"]["decoded"])
        self.assertLess(both["bytes"]["total"], packed["bytes"]["total"] * 0.8)
        build = (BUILD / "meshlod", "build", "sphere.ply", "-o", "m.mlod", "--packed")
        self.assertEqual(self.call(*build).stderr, "")
        self.assertIn("--uv-bits", self.call(*build, "--uv-bits", 5).stderr)

    def test_compression_makes_a_smaller_file_with_no_crack(self) -> None:
        exact = self.build(self.generate("sphere", 6000))
        self.assertLess(self.build("sphere.ply", "--compress")["bytes"]["total"], exact["bytes"]["total"] / 2)
        self.call(TOOL, "validate", "m.mlod", "--source", "sphere.ply")
        self.assertEqual(open_edges(self.cut("--triangles", 1000)), 0)

    def test_a_locked_border_stays_and_the_stall_gets_advice(self) -> None:
        self.generate("terrain", 2 * 100 * 100)
        advice = self.call(TOOL, "build", "terrain.ply", "-o", "m.mlod", "--lock-border", "--fast").stderr
        self.assertRegex(advice, r"stalled at \d+ triangles, because near .* locked .*--lock-border")
        self.assertEqual(open_edges(self.cut("--level", 99)), 400)
        self.assertEqual(self.call(TOOL, "build", "terrain.ply", "-o", "m.mlod", "--fast").stderr, "")

    def test_a_terminal_gets_a_progress_bar(self) -> None:
        ours, theirs = pty.openpty()
        command = [str(TOOL), "build", self.generate("ring", 2000), "-o", "m.mlod"]
        subprocess.run(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=theirs, check=True)
        self.assertIn(b"%", os.read(ours, 65536))
        os.close(ours)
        os.close(theirs)


class Reading(ToolTest):
    def test_an_obj_gives_the_same_file_however_it_is_spelled(self) -> None:
        plain = hills_obj()
        lines = plain.splitlines()
        points, faces = [line for line in lines if line[0] == "v"], [line for line in lines if line[0] == "f"]
        quads = [f"{first} {second.split()[3]}" for first, second in zip(faces[::2], faces[1::2], strict=True)]
        back = [[int(corner.split("/")[0]) - len(points) // 2 - 1 for corner in face.split()[1:]] for face in faces]
        self.build(self.write("plain.obj", plain), "--fast")
        expected = self.read("m.mlod")
        for name, text in {
            "crlf.obj": plain.replace("\n", "\r\n"),
            "blank lines.obj": "\n# a comment\n" + plain.replace("\n", "\n\n"),
            "tabs.obj": plain.replace(" ", "\t"),
            "spaces.obj": plain.replace(" ", "  ").replace("\n", " \n"),
            "no last newline.obj": plain.rstrip(),
            "byte order mark.obj": "\ufeff" + plain,
            "quads.obj": "\n".join([*points, *quads, ""]),
            "negative.obj": "\n".join([*points, *("f " + " ".join(f"{n}/{n}" for n in face) for face in back), ""]),
            "UPPER.OBJ": plain,
            "with lines and points.obj": plain + "l 1 2\np 3\n",
        }.items():
            with self.subTest(name):
                self.build(self.write(name, text), "--fast")
                self.assertTrue(self.read("m.mlod") == expected)

    def test_materials_are_kept_and_written_back(self) -> None:
        self.write("hills.mtl", "newmtl grass\nnewmtl rock\n")
        text = hills_obj().replace("f 1/1", "usemtl grass\nf 1/1", 1).replace("f 300/", "usemtl rock\nf 300/", 1)
        self.assertEqual(self.build(self.write("hills.obj", "mtllib hills.mtl\n" + text))["materials"], 2)
        triangles = self.json("cut", "m.mlod", "-o", "cut.OBJ", "--level", 2)["triangles"]
        again = self.build("cut.OBJ")
        self.assertEqual((again["triangles"], again["materials"], again["attributes"]), (triangles, 2, ["uv"]))

    def test_instances_are_placed_and_a_mirrored_one_still_faces_out(self) -> None:
        nodes: list[dict[str, Any]] = [{"mesh": 0, "translation": [0.005, 0, 0]}, {"mesh": 0, "scale": [1, 1, -2]}]
        triangle: dict[str, list[Point]] = {"POSITION": [(0, 0, 1), (1, 0, 1), (0, 1, 1)], "NORMAL": [(0, 0, 1)] * 3}
        self.build(self.write("scene.gltf", make_gltf(triangle, nodes)))
        mirrored, moved = sorted(self.cut("--level", 0), key=lambda corners: corners[0][2])
        self.assertAlmostEqual(min(corner[0] for corner in moved), 0.005)
        self.assertEqual({corner[2:] for corner in mirrored}, {(-2, 0, 0, -1)})
        a, b, c = mirrored
        self.assertLess((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]), 0)

    def test_vertices_on_different_bones_are_not_welded(self) -> None:
        quad: list[Point] = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 1, 0), (1, 0, 0), (1, 1, 0)]
        for second_bone, vertices in ((0, 4), (1, 6)):
            joints: list[Point] = [(second_bone * (corner // 3), 0, 0, 0) for corner in range(6)]
            attributes: dict[str, list[Point]] = {"POSITION": quad, "JOINTS_0": joints, "WEIGHTS_0": [(1, 0, 0, 0)] * 6}
            nodes: list[dict[str, Any]] = [{"mesh": 0, "skin": 0}, {"name": "upper"}, {"name": "lower"}]
            attributes["_BIND"] = [tuple(k % 5 == 0 for k in range(16))] * 2
            self.write("skin.gltf", make_gltf(attributes, nodes, skins=[{"joints": [1, 2], "inverseBindMatrices": 3}]))
            self.assertEqual(self.build("skin.gltf")["vertices"], vertices)
        self.assertIn("--deformable", self.call(TOOL, "build", "skin.gltf", "-o", "m.mlod").stderr)

    def test_materials_are_reported_and_the_files_own_numbers_can_be_had(self) -> None:
        triangle: dict[str, list[Point]] = {"POSITION": TRIANGLE, "TEXCOORD_0": [(0, 0.25)] * 3}
        document = json.loads(
            make_gltf(triangle, [{"mesh": 0}], materials=[{}, {"name": 'a "b"', "doubleSided": True}])
        )
        document["meshes"][0]["primitives"][0]["material"] = 1
        document["extras"] = 10**20
        self.write("leaf.gltf", json.dumps(document))
        for options, number, v in (([], 0, 0.75), (["--file-uvs", "--file-materials"], 1, 0.25)):
            table = self.build("leaf.gltf", *options)["material_table"]
            self.assertEqual(table, [{"id": number, "index": 1, "name": 'a "b"', "two_sided": True}])
            self.assertEqual(self.cut("--level", 0)[0][0][4], v)

    def test_a_buffer_is_found_by_its_escaped_name_and_a_missing_one_is_named(self) -> None:
        document = json.loads(make_gltf({"POSITION": TRIANGLE}, [{"mesh": 0}]))
        data = base64.b64decode(document["buffers"][0]["uri"].split(",")[1])
        document["buffers"][0]["uri"] = "gr%C3%BCn%20data.bin"
        self.write("folder/a.gltf", json.dumps(document))
        self.check_fails(1, "data.bin', which is missing", "build", "folder/a.gltf", "-o", "m.mlod")
        (self.folder / "folder/gr\u00fcn data.bin").write_bytes(data)
        self.assertEqual(self.build("folder/a.gltf")["triangles"], 1)

    def test_a_survey_keeps_its_offset_in_the_file_and_in_its_levels(self) -> None:
        corners = [(500000.251, 4500000.13, 310), (500001.5, 4500000.13, 310), (500000.251, 4500002.017, 311)]
        self.write("site.obj", "".join("v {} {} {}\n".format(*corner) for corner in corners) + "f 1 2 3\n")
        self.build("site.obj")
        origin = self.json("info", "m.mlod")["origin"]
        for corner, seen in zip(sorted(corners), sorted(self.cut("--level", 0)[0]), strict=True):
            self.assertLess(math.dist(corner, [a + b for a, b in zip(seen, origin, strict=True)]), 1e-6)
        level = self.json("lods", "site.obj", "-o", "levels")["levels"][0]
        self.assertEqual(read_glb(self.read(level["file"]))["nodes"][0]["translation"], origin)
        self.assertEqual(self.build("site.obj", "--origin", "500000.25,4500000,0")["origin"], [500000.25, 4500000, 0])
        self.call(TOOL, "validate", "m.mlod", "--source", "site.obj")

    def test_the_first_version_of_gltf_still_goes_to_assimp(self) -> None:
        document = json.loads(make_gltf({"POSITION": TRIANGLE}, [{"meshes": ["0"]}]))
        document["accessors"][0] |= {"bufferView": "0", "byteOffset": 0}
        document["bufferViews"][0]["buffer"] = "0"
        document["meshes"][0]["primitives"][0]["attributes"]["POSITION"] = "0"
        document |= {key: {"0": value[0]} for key, value in document.items() if isinstance(value, list)}
        document |= {"asset": {"version": "1.0"}, "scene": "0", "scenes": {"0": {"nodes": ["0"]}}}
        self.assertEqual(self.build(self.write("old.gltf", json.dumps(document)))["triangles"], 1)

    def test_other_formats_go_through_assimp(self) -> None:
        self.write("a.raw", "0 0 0 1 0 0 0 1 0\n")
        self.assertEqual(self.build("a.raw")["triangles"], 1)
        level = self.json("lods", "a.raw", "-o", "levels")["levels"][0]
        self.assertEqual(len(read_glb(self.read(level["file"]))["meshes"]), 1)


class Cuts(ToolTest):
    def setUp(self) -> None:
        super().setUp()
        self.built = self.build(self.generate("ring", 8000))

    def test_a_budget_is_nearly_spent_and_the_cut_is_closed(self) -> None:
        triangles = self.cut("--triangles", 3000)
        self.assertTrue(2000 < len(triangles) <= 3000)
        self.assertEqual(open_edges(triangles), 0)
        self.check_fails(1, str(self.built["root_triangles"]), "cut", "m.mlod", "-o", "cut.ply", "--triangles", 1)

    def test_an_error_is_kept(self) -> None:
        level = self.built["level_table"][2]
        claim = self.json("cut", "m.mlod", "-o", "cut.ply", "--error", level["error"])
        self.assertEqual(claim["error"], level["error"])
        self.assertLessEqual(claim["triangles"], level["triangles"])

    def test_an_eye_has_1080_pixels_over_60_degrees(self) -> None:
        root_error = self.built["level_table"][-1]["error"]
        distance = root_error * 540 / math.tan(math.radians(30))
        for factor, pixels, is_root in ((1.2, 1, True), (0.85, 1, False), (0.6, 2, True)):
            triangles = self.cut("--eye", f"{-factor * distance},0,0", "--pixels", pixels)
            self.assertEqual(len(triangles) == self.built["root_triangles"], is_root)
        self.assertEqual(len(self.cut("--eye", "900,0,0", "--pixels", 0)), self.built["triangles"])

    def test_validate_measures_cuts_against_the_source_and_notices_another(self) -> None:
        self.assertEqual(self.call(TOOL, "validate", "m.mlod").stdout, "valid\n")
        cuts = self.json("validate", "m.mlod", "--source", "ring.ply")["cuts"]
        self.assertEqual(cuts[-1]["triangles"], self.built["root_triangles"])
        for cut in cuts:
            self.assertTrue(0.3 < max(cut["source_to_cut"], cut["cut_to_source"]) / cut["geometric_error"] < 1.011)
        self.check_fails(1, "but claims", "validate", "m.mlod", "--source", self.generate("cube", 12))


class ValidateTextures(ToolTest):
    def write_hills(self, name: str, shift: float = 0) -> str:
        lines = [line.split() for line in hills_obj().splitlines()]
        moved = [["vt", str(float(line[1]) + shift), line[2]] if line[0] == "vt" else line for line in lines]
        return self.write(name, "".join(" ".join(line) + "\n" for line in moved))

    def test_a_sound_file_passes_however_it_was_stored(self) -> None:
        source = self.write_hills("hills.obj")
        for options in ([], ["--compress"], ["--packed"], ["--uv-weight", 4]):
            self.build(source, *options)
            cuts = self.json("validate", "m.mlod", "--source", source)["cuts"]
            self.assertTrue(0.1 < cuts[-1]["texture_slide"] / cuts[-1]["error"] <= 1)

    def test_v_may_run_either_way(self) -> None:
        source = self.write(
            "a.gltf", make_gltf({"POSITION": TRIANGLE, "TEXCOORD_0": [(0, 0), (1, 0), (0, 0.25)]}, [{"mesh": 0}])
        )
        for options in ([], ["--file-uvs"]):
            self.build(source, *options)
            self.assertEqual(self.json("validate", "m.mlod", "--source", source)["cuts"][0]["texture_slide"], 0)

    def test_shifted_uvs_fail_only_a_file_that_claims_the_bound(self) -> None:
        source, shifted = self.write_hills("hills.obj"), self.write_hills("shifted.obj", 0.01)
        self.build(shifted)
        self.check_fails(1, "a texture on the cut", "validate", "m.mlod", "--source", source)
        for options in (["--uv-weight", 0.5], ["--fast"]):
            self.build(shifted, *options)
            self.assertNotIn("texture_slide", self.json("validate", "m.mlod", "--source", source)["cuts"][0])


class Render(ToolTest):
    def render(self, *options: object) -> list[list[Pixel]]:
        self.call(TOOL, "render", "m.mlod", "-o", "out.png", "--width", 80, "--height", 60, *options)
        return read_png(self.read("out.png"))

    def coverage(self, *options: object) -> float:
        pixels = [pixel for row in self.render(*options) for pixel in row]
        return sum(pixel != (34, 37, 43) for pixel in pixels) / len(pixels)

    def test_a_sphere_covers_what_perspective_says(self) -> None:
        self.build(self.generate("sphere", 3000))
        radius = 30 / math.tan(math.radians(30)) / math.sqrt(4**2 - 1) + 0.25  # an edge pixel counts if partly covered
        self.assertAlmostEqual(self.coverage("--eye", "0,0,4", "--level", 0), math.pi * radius**2 / 4800, delta=0.006)
        self.assertLess(self.coverage("--distance", 50), 0.01)
        self.assertGreater(self.coverage("--distance", 50, "--fit"), 0.4)
        self.assertEqual(self.coverage("--eye", "0.2,0.5,0", "--level", 3), 1)

    def test_up_is_up_and_right_is_right(self) -> None:
        self.build(self.write("corner.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"))
        rows = self.render("--eye", "0,0,2", "--target", "0,0,0")
        self.assertEqual([rows[y][x] != rows[0][0] for y in (25, 35) for x in (35, 45)], [False, True, False, False])

    def test_a_comparison_is_the_cut_its_source_and_their_difference(self) -> None:
        self.build(self.generate("sphere", 1500))
        for mode in ("normal", "checker"):
            cut, source = (self.render("--level", level, "--color", mode) for level in (3, 0))
            self.assertNotEqual(cut, source)
            for y, row in enumerate(self.render("--level", 3, "--color", mode, "--compare")):
                pairs = zip(cut[y], source[y], strict=True)
                difference = [tuple(min(4 * abs(p[k] - q[k]), 255) for k in range(3)) for p, q in pairs]
                self.assertEqual(row, cut[y] + source[y] + difference)

    def test_normals_are_red_to_the_right_and_green_above(self) -> None:
        self.build(self.generate("sphere", 1500))
        rows = self.render("--eye", "0,0,4", "--color", "normal")
        self.assertEqual(
            [[part > 170 for part in rows[y][x]] for x, y in ((48, 30), (40, 22))],
            [[True, False, True], [False, True, True]],
        )

    def test_each_colouring_gives_another_picture(self) -> None:
        self.build(self.generate("sphere", 6000))
        modes = ["shaded", "meshlet", "group", "level", "material", "checker", "normal"]
        pictures = [self.render("--level", 1, "--color", mode) for mode in modes] + [
            self.render("--level", 1, "--wireframe")
        ]
        self.assertEqual(len(set(map(str, pictures))), len(pictures))


class Lods(ToolTest):
    def test_each_level_is_a_model_with_its_attributes(self) -> None:
        os.rename(self.folder / self.generate("sphere", 3000), self.folder / 'a "b"\\.ply')
        levels = self.json("lods", 'a "b"\\.ply', "-o", "levels", "--ratios", "0.5,0.1")["levels"]
        self.assertEqual([level["file"] for level in levels], [f'levels/a "b"\\_lod{n}.glb' for n in range(3)])
        self.assertEqual(len(list((self.folder / "levels").iterdir())), 3)
        self.assertTrue(0 == levels[0]["error"] < levels[1]["error"] < levels[2]["error"])
        for level, ratio in zip(levels, (1, 0.5, 0.1), strict=True):
            self.assertAlmostEqual(level["triangles"] / levels[0]["triangles"], ratio, delta=0.05)
            built = self.build(level["file"], "--fast")
            self.assertEqual((built["triangles"], built["attributes"]), (level["triangles"], ["normal", "uv"]))
            self.assertEqual(open_edges(self.cut("--level", 0)), 0)

    def test_materials_pass_through_and_their_pictures_are_still_found(self) -> None:
        self.write("in/maps/a b.png", "a picture")
        self.write("in/hills.mtl", "newmtl grass\nKd 0 1 0\nmap_Kd -s 2 3 1 maps\\a b.png\n")
        self.write("in/hills.obj", "mtllib hills.mtl\nusemtl grass\n" + hills_obj(8))
        first = self.json("lods", "in/hills.obj", "-o", "out", "--ratios", 0.5)["levels"][1]["file"]
        document = read_glb(self.read(first))
        pbr = document["materials"][0]["pbrMetallicRoughness"]
        transform = {"KHR_texture_transform": {"offset": [0, -2], "scale": [2, 3]}}
        self.assertEqual((pbr["baseColorFactor"], pbr["baseColorTexture"]["extensions"]), ([0, 1, 0, 1], transform))
        self.assertEqual(document["images"], [{"uri": "../in/maps/a%20b.png"}])
        again = read_glb(self.read(self.json("lods", first, "-o", "out", "--ratios", 0.5)["levels"][1]["file"]))
        self.assertEqual((again["materials"], again["images"]), (document["materials"], document["images"]))
        self.assertEqual(again["extensionsUsed"], ["KHR_texture_transform"])

    def test_a_part_gets_no_attribute_that_it_lacked(self) -> None:
        frames: dict[str, list[Point]] = {
            "POSITION": TRIANGLE,
            "NORMAL": [(0, 0, 1)] * 3,
            "TANGENT": [(1, 0, 0, -1)] * 3,
        }
        document = json.loads(make_gltf(frames, [{"mesh": 0}], materials=[{}]))
        document["meshes"][0]["primitives"].append({"attributes": {"POSITION": 0, "NORMAL": 1}, "material": 0})
        level = self.json("lods", self.write("a.gltf", json.dumps(document)), "-o", "out")["levels"][0]
        primitives = read_glb(self.read(level["file"]))["meshes"][0]["primitives"]
        self.assertEqual({each.get("material"): len(each["attributes"]) for each in primitives}, {0: 2, None: 3})

    def test_a_shorter_chain_leaves_no_level_of_a_longer_one(self) -> None:
        self.write("a.obj", hills_obj(8))
        self.write("out/b_lod2.glb", "another model's")
        for ratios in ("0.5,0.2", "0.5"):
            self.json("lods", "a.obj", "-o", "out", "--ratios", ratios)
        self.assertEqual(sorted(os.listdir(self.folder / "out")), ["a_lod0.glb", "a_lod1.glb", "b_lod2.glb"])


class Failures(ToolTest):
    def test_wrong_usage_is_status_2_and_names_the_fault(self) -> None:
        self.build(self.generate("cube", 12))
        for line, text in (
            ("", "usage"),
            ("bild", "no command 'bild'"),
            ("build", "input is missing"),
            ("build cube.ply", "-o is missing"),
            ("build cube.ply -o", "needs a value"),
            ("build cube.ply extra -o m.mlod", "'extra'"),
            ("build cube.ply -o ./cube.ply", "replace the input"),
            ("build cube.ply -o m.mlod --quick", "no option --quick"),
            ("build cube.ply -o m.mlod --fast=1", "takes no value"),
            ("build cube.ply -o m.mlod --threads -1", "whole number"),
            ("build cube.ply -o m.mlod --threads 4294967296", "whole number"),
            ("build cube.ply -o m.mlod --metric exact", "measured|quadric"),
            ("build cube.ply -o m.mlod --meshlet-vertices 300", "300"),
            ("build cube.ply -o m.mlod --uv-bits 12", "need --compress"),
            ("cut m.mlod -o c.ply", "give one of"),
            ("cut m.mlod -o c.ply --error 1 --eye 1,2,3", "give one of"),
            ("cut m.mlod -o c.ply --error nan", "'nan'"),
            ("cut m.mlod -o c.ply --error 0,5", "'0,5'"),
            ("cut m.mlod -o c.ply --eye 1,2", "three numbers"),
            ("render m.mlod -o c.png --width 0", "--width"),
            ("lods cube.ply -o levels --ratios 0.5 --errors 1", "only one of"),
        ):
            with self.subTest(line):
                self.check_fails(2, text, *line.split())

    def test_a_bad_model_is_status_1_and_harms_no_file(self) -> None:
        self.write("m.mlod", "precious")
        self.check_fails(1, "missing.obj: No such file", "build", "missing.obj", "-o", "m.mlod")
        self.check_fails(1, "nowhere/m.mlod: No such file", "build", "missing.obj", "-o", "nowhere/m.mlod")
        for text, cause in (
            ("", "empty"),
            ("v 0 0 0\nv 1 0 0\nv 0 1 0\nl 1 2\n", "no triangle"),
            ("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "out of range"),
            ("v 0 0 0\nv 1 nan 0\nv 0 1 0\nf 1 2 3\n", "NaN"),
        ):
            with self.subTest(cause):
                self.check_fails(1, cause, "build", self.write("bad.obj", text), "-o", "m.mlod")

    def test_a_ply_that_is_cut_short_or_points_past_its_vertices_is_refused(self) -> None:
        whole = self.read(self.generate("terrain", 200))
        for damaged in (whole[:400], whole[:-100], whole[:-4] + b"\xff\xff\xff\x0f"):
            (self.folder / "bad.ply").write_bytes(damaged)
            self.check_fails(1, "bad.ply: ", "build", "bad.ply", "-o", "m.mlod")

    def test_a_crash_in_assimp_is_status_1(self) -> None:
        """Only Assimp takes this for a PLY file, and it splits a quad before its indices can be checked."""
        ply = "PLY\nformat ascii 1.0\nelement vertex 3\n" + "".join(f"property float {axis}\n" for axis in "xyz")
        ply += "element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n"
        self.check_fails(1, "Assimp", "build", self.write("bad.txt", ply + "4 0 1 2 2000000000\n"), "-o", "m.mlod")

    def test_a_damaged_file_is_status_1_for_every_command(self) -> None:
        self.build(self.generate("ring", 3000), "--fast")
        whole = self.read("m.mlod")
        for damaged in (b"", whole[:-9], whole[:100] + b"\xff" * 8 + whole[108:], self.read("ring.ply")):
            (self.folder / "m.mlod").write_bytes(damaged)
            for line in ("info", "validate", "cut -o c.ply --level 0", "render -o c.png"):
                self.check_fails(1, "m.mlod: ", *line.split(), "m.mlod")

    def test_a_write_that_fails_half_way_leaves_the_old_file_and_no_other(self) -> None:
        def limit_file_size() -> None:
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

        self.write("m.mlod", "precious")
        self.generate("ring", 3000)
        for line in ("build ring.ply -o m.mlod --fast", "lods ring.ply -o levels --fast"):
            done = subprocess.run(
                [TOOL, *line.split()], cwd=self.folder, preexec_fn=limit_file_size, capture_output=True
            )
            self.assertEqual(done.returncode, 1)
            self.assertIn(b"File too large", done.stderr)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["m.mlod", "ring.ply"])
        self.assertEqual(self.read("m.mlod"), b"precious")


class Examples(FolderTest):
    def test_the_importer_reduces_its_mesh_and_returns_its_memory(self) -> None:
        done = self.call(BUILD / "importer")
        self.assertRegex(done.stdout, r"level +\d+: +\d{2,3} triangles.*\n.*\n.* and 0 are still in use")
        self.assertEqual(done.stderr, "#" * 50 + "\n")


if __name__ == "__main__":
    main()
