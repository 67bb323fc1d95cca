"""meshlod cook, from the command line."""

import json
import os
import signal
import subprocess
import time

from support.harness import BUILD, ROOT, FolderTest, main
from support.scenes import Json, Scene

TOOL = BUILD / "meshlod"
EXTENSION = "MESHLOD_hierarchy"


def make_level(heights: tuple[float, ...] = (0.1, 0.2, 0.3), side: int = 12) -> Scene:
    scene = Scene()
    for number, height in enumerate(heights):
        scene.node(mesh=scene.mesh(scene.hills(side, height), name=f"hill {number}"))
    return scene


class CookTest(FolderTest):
    def cook(self, scene: Scene, *options: object, output: str = "out.glb") -> tuple[Json, Scene]:
        self.write("in/scene.gltf", scene.text())
        done = self.call(TOOL, "cook", "in/scene.gltf", "-o", output, "--fast", "--json", *options)
        cooked = Scene(self.folder / output)
        schema = json.loads((ROOT / f"docs/schema/mesh.{EXTENSION}.schema.json").read_text())
        for mesh in cooked.json["meshes"]:
            self.assertLessEqual(mesh["extensions"][EXTENSION].keys(), schema["properties"].keys())
        return json.loads(done.stdout), cooked

    def info(self, cooked: Scene, mesh: int) -> Json:
        view = cooked.json["meshes"][mesh]["extensions"][EXTENSION]["bufferView"]
        (self.folder / "mesh.mlod").write_bytes(cooked.view(view))
        result: Json = json.loads(self.call(TOOL, "info", "mesh.mlod", "--json").stdout)
        return result

    def files(self) -> dict[str, bytes]:
        return {str(path): path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


class Meshes(CookTest):
    def test_a_thousand_instances_and_an_equal_mesh_share_one_hierarchy(self) -> None:
        scene = make_level((0.1, 0.1), 24)
        places = {"TRANSLATION": scene.accessor([(i, 0, 0) for i in range(500)])}
        scene.node(mesh=0, extensions={"EXT_mesh_gpu_instancing": {"attributes": places}})
        for i in range(498):
            scene.node(mesh=0, translation=[i, 0, 2])
        report, cooked = self.cook(scene)
        self.assertEqual(
            [report[key] for key in ("meshes", "hierarchies", "instances", "triangles")], [2, 1, 1000, 2304]
        )
        self.assertEqual(self.info(cooked, 1)["triangles"], 1152)
        self.assertEqual(cooked.rows(places["TRANSLATION"]), scene.rows(places["TRANSLATION"]))
        self.assertLess(len(cooked.data), report["bytes"] + 15000)  # the instances and a coarse mesh, but no source
        self.assertTrue(100 < len(cooked.rows(cooked.json["meshes"][0]["primitives"][0]["indices"])) / 3 <= 256)

    def test_materials_meet_without_a_crack_and_each_id_is_a_primitive(self) -> None:
        scene = Scene()
        scene.json["materials"] = [{}, {}, {}]
        line = {"attributes": {"POSITION": scene.accessor([(0, 0, 0), (0, 9, 0)])}, "mode": 1}
        scene.node(mesh=scene.mesh(line, *(scene.hills(16, x=x, material=m) for x, m in ((0, 2), (1, 0), (2, 2)))))
        _, cooked = self.cook(scene, "--coarse-triangles", 1)
        first, second, last = cooked.json["meshes"][0]["primitives"]
        self.assertEqual((first["material"], second["material"], last), (2, 0, line))
        self.assertEqual(cooked.rows(0), [(0, 0, 0), (0, 9, 0)])
        self.assertEqual(self.info(cooked, 0)["materials"], 2)
        seams = [{p for p in cooked.rows(each["attributes"]["POSITION"]) if p[0] in (1, 2)} for each in (first, second)]
        self.assertTrue(seams[0] == seams[1] and 4 <= len(seams[0]) < 34)
        positions, uvs = (cooked.rows(second["attributes"][name]) for name in ("POSITION", "TEXCOORD_0"))
        self.assertEqual([(x, z) for x, _, z in positions], uvs)

    def test_points_keep_the_vertices_that_they_share_with_triangles(self) -> None:
        scene = Scene()
        surface = scene.hills(16)
        points: Json = {"attributes": surface["attributes"], "mode": 0}
        scene.node(mesh=scene.mesh(surface, points))
        _, cooked = self.cook(scene)
        self.assertEqual(cooked.json["meshes"][0]["primitives"][1], points)
        self.assertEqual(cooked.rows(points["attributes"]["POSITION"]), scene.rows(points["attributes"]["POSITION"]))

    def test_all_else_passes_through_and_pictures_are_still_found(self) -> None:
        scene = make_level()
        times = scene.accessor([(0,), (1,)])
        sampler = {"input": times, "output": scene.accessor([(0, 0, 0), (1, 2, 3)])}
        channel = {"sampler": 0, "target": {"node": 1, "path": "translation"}}
        kept: Json = {
            "animations": [{"name": 'gr\u00fcn "1"', "samplers": [sampler], "channels": [channel]}],
            "cameras": [{"type": "perspective", "perspective": {"yfov": 0.1, "znear": 1e-7}}],
            "materials": [{"extensions": {"EXAMPLE_paint": {"coats": [1, 2.5, None]}}}],
            "textures": [{"source": 0}],
            "extensions": {"EXAMPLE_paint": {"accessor": scene.accessor([(7, 8)])}},
            "extras": {"id": 2**60 + 1},
        }
        scene.json |= kept | {
            "images": [{"uri": "a%20b.png"}, {"uri": "lost.png"}],
            "extensionsUsed": ["EXAMPLE_paint"],
        }
        picture = self.write("in/a b.png", "?PNG and so on")
        for output in ("out.glb", "out.gltf"):
            _, cooked = self.cook(scene, output=output)
            self.assertEqual({key: cooked.json[key] for key in kept}, kept)
            self.assertEqual(
                [cooked.json[key] for key in ("nodes", "scenes")], [scene.json["nodes"], scene.json["scenes"]]
            )
            self.assertEqual(
                (cooked.json["extensionsUsed"], cooked.json["meshes"][2]["name"]),
                (["EXAMPLE_paint", EXTENSION], "hill 2"),
            )
            self.assertNotIn("extensionsRequired", cooked.json)
            for accessor in range(times, times + 3):
                self.assertEqual(cooked.rows(accessor), scene.rows(accessor))
            found, lost = cooked.json["images"]
            self.assertEqual(lost, {"uri": "lost.png"})
            if output == "out.glb":
                self.assertEqual(cooked.view(found["bufferView"]), (self.folder / picture).read_bytes())
            else:
                self.assertEqual(found, {"uri": "in/a%20b.png"})

    def test_skins_and_morph_targets_follow_their_vertices(self) -> None:
        scene = Scene()
        primitive = scene.hills(16)
        points = scene.rows(primitive["attributes"]["POSITION"])
        primitive["attributes"]["JOINTS_0"] = scene.accessor([(0, 1, 0, 0)] * len(points), 5121)
        primitive["attributes"]["WEIGHTS_0"] = scene.accessor([(x, 1 - x, 0, 0) for x, _, _ in points])
        morphed = {**primitive, "targets": [{"POSITION": scene.accessor([(0, z, 0) for _, _, z in points])}]}
        scene.node(
            mesh=scene.mesh(morphed, weights=[0.5]), skin=scene.add("skins", {"joints": [scene.node(), scene.node()]})
        )
        _, cooked = self.cook(scene, "--exact")
        coarse, extension = cooked.json["meshes"][0]["primitives"][0], cooked.json["meshes"][0]["extensions"][EXTENSION]
        places = cooked.rows(coarse["attributes"]["POSITION"])
        self.assertEqual(cooked.rows(coarse["attributes"]["WEIGHTS_0"]), [(x, 1 - x, 0, 0) for x, _, _ in places])
        self.assertEqual(set(cooked.rows(coarse["attributes"]["JOINTS_0"])), {(0, 1, 0, 0)})
        self.assertEqual(cooked.rows(coarse["targets"][0]["POSITION"]), [(0, z, 0) for _, _, z in places])
        whole = zip(
            cooked.rows(extension["attributes"]["WEIGHTS_0"]),
            cooked.rows(extension["targets"][0]["POSITION"]),
            strict=True,
        )
        self.assertEqual(sorted((w[0], move[1]) for w, move in whole), sorted((x, z) for x, _, z in points))
        info = self.info(cooked, 0)
        self.assertTrue(info["deformable"] and info["radius"] > 2 and not info["compressed"])


class Merging(CookTest):
    def add_tiles(self, scene: Scene, count: int, z: float, parent: int | None = None) -> list[int]:
        return [
            scene.node(parent, mesh=scene.mesh(scene.hills(3, 0.01 * i)), translation=[1.5 * i, 0, z])
            for i in range(count)
        ]

    def test_only_many_small_static_meshes_that_stand_together_are_merged(self) -> None:
        scene = Scene()
        near, far = self.add_tiles(scene, 12, 0), self.add_tiles(scene, 8, 50)
        self.add_tiles(scene, 7, 100)
        door = scene.node(translation=[0, 0, 1])
        moving = self.add_tiles(scene, 8, 0, door)
        scene.add("animations", {"channels": [{"target": {"node": door}}]})
        large, twice = scene.mesh(scene.hills(23), name="large"), scene.mesh(scene.hills(2), name="twice")
        left = [scene.node(mesh=mesh) for mesh in (large, twice, twice)]
        report, cooked = self.cook(scene)
        nodes, meshes = cooked.json["nodes"], cooked.json["meshes"]
        self.assertEqual([report[key] for key in ("meshes", "merged", "instances")], [12, 28, 13])
        self.assertEqual([meshes[nodes[node]["mesh"]]["name"] for node in left], ["large", "twice", "twice"])
        self.assertEqual(sorted(mesh["extensions"][EXTENSION]["nodes"] for mesh in meshes[9:]), [near, far, moving])
        self.assertEqual(meshes[nodes[nodes[door]["children"][-1]]["mesh"]]["extensions"][EXTENSION]["nodes"], moving)
        self.assertFalse(any("mesh" in nodes[node] for node in near + far + moving))
        distant = next(mesh for mesh in meshes if mesh["extensions"][EXTENSION].get("nodes") == far)
        box = cooked.json["accessors"][distant["primitives"][0]["attributes"]["POSITION"]]
        self.assertEqual((box["min"][::2], box["max"][::2]), ([0, 50], [11.5, 51]))

    def test_merging_is_off_when_asked_or_beside_an_unknown_extension(self) -> None:
        scene = Scene()
        self.add_tiles(scene, 8, 0)
        self.assertEqual(self.cook(scene, "--no-merge")[0]["meshes"], 8)
        scene.json["extensions"] = {"EXAMPLE_colliders": {"mesh": 3}}
        self.assertEqual(self.cook(scene)[0]["meshes"], 8)


class Cache(CookTest):
    def counts(self, scene: Scene, *options: object) -> tuple[int, int]:
        report, _ = self.cook(scene, "--cache", "deep/cache", *options)
        return report["built"], report["reused"]

    def test_only_what_changed_is_built_and_the_bytes_never_differ(self) -> None:
        scene = make_level()
        self.cook(scene, "--threads", 1)
        plain = (self.folder / "out.glb").read_bytes()
        for expected in ((3, 0), (0, 3)):
            self.assertEqual(self.counts(scene, "--threads", 3, "--memory", 1), expected)
            self.assertEqual((self.folder / "out.glb").read_bytes(), plain)
        first, second, _ = sorted((self.folder / "deep/cache").iterdir())
        second.write_bytes(first.read_bytes())
        first.write_bytes(first.read_bytes()[:-40])
        self.assertEqual(self.counts(scene), (2, 1))
        self.assertEqual((self.folder / "out.glb").read_bytes(), plain)
        self.assertEqual(self.counts(make_level((0.3, 0.25, 0.1))), (1, 2))
        self.assertEqual(self.counts(scene, "--uv-bits", 10), (3, 0))

    def test_an_interrupted_run_leaves_only_whole_entries_and_resumes(self) -> None:
        scene = make_level(tuple(0.01 * i for i in range(1, 21)), 24)
        command = [
            str(TOOL),
            "cook",
            self.write("a.gltf", scene.text()),
            "-o",
            "a.glb",
            "--cache",
            "cache",
            "--threads=1",
            "--json",
        ]
        with subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and not any(self.folder.glob("cache/*.mesh")):
                time.sleep(0.001)
            process.terminate()
        if process.returncode == 0:
            self.skipTest("it ended before the signal came")
        self.assertEqual((process.returncode, sorted(os.listdir(self.folder))), (-signal.SIGTERM, ["a.gltf", "cache"]))
        self.assertEqual(json.loads(self.call(*command).stdout)["reused"] > 0, True)
        self.assertEqual([path.suffix for path in (self.folder / "cache").iterdir()], [".mesh"] * 20)


class Failures(CookTest):
    def check_fails(self, status: int, text: str, *arguments: object) -> None:
        before = self.files()
        self.assertIn(text, self.call(TOOL, "cook", *arguments, "--fast", status=status).stderr)
        self.assertEqual(self.files(), before)

    def test_a_mesh_that_fails_is_named_and_no_file_changes(self) -> None:
        scene = make_level()
        scene.json["meshes"][1]["primitives"][0]["indices"] = scene.accessor([(0,), (1,), (999,)], 5125)
        self.write("out.gltf", "precious")
        self.check_fails(1, "mesh 1 'hill 1': ", self.write("a.gltf", scene.text()), "-o", "out.gltf")

    def test_nothing_that_the_source_needs_is_lost(self) -> None:
        self.cook(make_level((0.1,)), output="cooked.gltf")
        self.check_fails(1, "cooked already", "cooked.gltf", "-o", "again.glb")
        os.rename(self.folder / "cooked.gltf", self.folder / "source.gltf")
        self.check_fails(1, "would replace cooked.bin", "source.gltf", "-o", "cooked.gltf")
        self.check_fails(2, ".glb or .gltf", "source.gltf", "-o", "cooked.mlod")


if __name__ == "__main__":
    main()
