"""Small glTF scenes, written and read."""

import base64
import json
import math
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Row = tuple[float, ...]

CODES = {5121: "B", 5123: "H", 5125: "I", 5126: "f"}
WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Scene:
    """Empty, or read from a .glb or .gltf file with one buffer. All that is added to it shares one buffer view."""

    def __init__(self, path: Path | None = None) -> None:
        self.json: Json = {"asset": {"version": "2.0"}, "scene": 0, "scenes": [{"nodes": []}]}
        self.data = b""
        if path and path.suffix == ".glb":
            whole = path.read_bytes()
            end = 20 + struct.unpack_from("<I", whole, 12)[0]
            self.json, self.data = json.loads(whole[20:end]), whole[end + 8 :]
        elif path:
            self.json = json.loads(path.read_bytes())
            self.data = (path.parent / self.json["buffers"][0]["uri"]).read_bytes()

    def add(self, kind: str, item: Json) -> int:
        self.json.setdefault(kind, []).append(item)
        return len(self.json[kind]) - 1

    def accessor(self, rows: Sequence[Row], component: int = 5126) -> int:
        shape = next(name for name, width in WIDTHS.items() if width == len(rows[0]))
        place = {"bufferView": 0, "byteOffset": len(self.data)}
        self.data += b"".join(struct.pack(f"<{len(row)}{CODES[component]}", *row) for row in rows)
        return self.add("accessors", {**place, "componentType": component, "count": len(rows), "type": shape})

    def hills(self, side: int, height: float = 0.1, x: float = 0, **more: object) -> Json:
        """A primitive of 2 side^2 triangles over a unit square from `x`, whose UVs are its x and z."""
        cells = [(x + i / side, j / side) for j in range(side + 1) for i in range(side + 1)]
        corners = [j * (side + 1) + i for j in range(side) for i in range(side)]
        steps = (0, side + 1, 1, 1, side + 1, side + 2)
        positions = self.accessor([(u, height * math.sin(5 * u) * math.cos(4 * v), v) for u, v in cells])
        indices = self.accessor([(corner + step,) for corner in corners for step in steps], 5125)
        return {"attributes": {"POSITION": positions, "TEXCOORD_0": self.accessor(cells)}, "indices": indices, **more}

    def mesh(self, *primitives: Json, **more: object) -> int:
        return self.add("meshes", {"primitives": list(primitives), **more})

    def node(self, parent: int | None = None, **members: object) -> int:
        index = self.add("nodes", members)
        owner, key = (self.json["scenes"][0], "nodes") if parent is None else (self.json["nodes"][parent], "children")
        owner.setdefault(key, []).append(index)
        return index

    def text(self) -> str:
        uri = "data:application/octet-stream;base64," + base64.b64encode(self.data).decode()
        size = {"byteLength": len(self.data)}
        return json.dumps({**self.json, "buffers": [{"uri": uri, **size}], "bufferViews": [{"buffer": 0, **size}]})

    def view(self, index: int) -> bytes:
        view = self.json["bufferViews"][index]
        return self.data[view["byteOffset"] : view["byteOffset"] + view["byteLength"]]

    def rows(self, index: int) -> list[Row]:
        accessor = self.json["accessors"][index]
        layout = struct.Struct(f"<{WIDTHS[accessor['type']]}{CODES[accessor['componentType']]}")
        view = self.view(accessor["bufferView"]) if self.json.get("bufferViews") else self.data
        return [
            layout.unpack_from(view, accessor.get("byteOffset", 0) + i * layout.size) for i in range(accessor["count"])
        ]
