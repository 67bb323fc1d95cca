"""A reader of packed files that knows only docs/format.md, held against what the library decodes."""

import struct
from collections import defaultdict
from collections.abc import Iterator

from support.harness import BUILD, FolderTest, main

MASK = 0xFFFFFFFF
NORMAL, TANGENT = 1, 2

Vertices = tuple[int, ...]
Values = list[list[int]]  # of one field: each vertex's integers
Meshlet = tuple[list[Vertices], list[Values]]


def signed(x: int) -> int:
    return (x + 2**31 & MASK) - 2**31


def read_file(data: bytes) -> tuple[list[int], list[int], list[tuple[int, bytes]]]:
    """The integer counts of each field, the sizes of the descriptors after the position's, and the pages."""
    at, chunks = 48, {}
    for _ in range(struct.unpack_from("<I", data, 12)[0]):
        tag, _, size = struct.unpack_from("<4sIQ", data, at)
        chunks[tag] = data[at + 16 : at + 16 + size]
        at += 16 + -(-size // 16) * 16
    fields, sizes = [3], []
    for kind, components, _, _ in struct.iter_unpack("<4I", chunks[b"ATTR"]):
        fields.append(components - (kind in (NORMAL, TANGENT)))
        sizes.append(2 if kind in (NORMAL, TANGENT) else 2 + components)
    if struct.unpack_from("<I", chunks[b"INFO"], 4)[0] & 1:
        fields, sizes = [*fields, 4], [*sizes, 2]
    pages, counts = [], struct.iter_unpack("<4I", chunks[b"PAGE"])
    for tag, size, _ in struct.iter_unpack("<4sIQ", chunks[b"BLOK"]):
        if tag == b"page":
            pages.append((next(counts)[0], data[at : at + size]))
        at += size
    return fields, sizes, pages


def read_field(string: int, count: int, widths: int, place: int, origin: list[int]) -> Values:
    def take(at: int, n: int) -> int:
        return string >> at & (1 << n) - 1

    sizes = [widths >> 5 * c & 31 for c in range(4)]
    lows, lookup, start = [widths >> 20 & 15, widths >> 24 & 15, 0, 0], widths >> 28, place >> 8
    index_bits = lookup if lookup <= 8 else 0
    own = index_bits + sum(lows)
    runs = start + count * own
    table = runs + (-(-count // 24) * 32 if lookup == 14 else 0)
    values = []
    for v in range(count):
        entry = v if lookup == 15 else take(start + v * own, index_bits)
        if lookup == 14:
            entry = take(runs + v // 24 * 32 + 24, 8) + take(runs + v // 24 * 32, v % 24).bit_count()
        values.append(
            [
                origin[c]
                + (take(table + entry * sum(sizes) + sum(sizes[:c]), sizes[c]) << lows[c])
                + take(start + v * own + index_bits + sum(lows[:c]), lows[c])
                for c in range(len(origin))
            ]
        )
    return values


def read_packed_meshlet(page: bytes, address: int, fields: list[int], sizes: list[int]) -> Meshlet:
    """Its triangles, and the integers of each field."""
    record = struct.unpack_from("<3f13I", page, address * 4)
    string, code = int.from_bytes(page[(address + record[6]) * 4 :], "little"), record[13]
    f, d = code & 15, code >> 4 & 15
    triangles: list[Vertices] = []
    for t in range(record[7]):
        bits = string >> t * (f + 2 * d) & MASK
        first = (t * (code >> 16 & 2047) >> 8) - (code >> 8 & 255) + bits % 2**f
        triangles.append((first, first + (bits >> f) % (1 << d), first + (bits >> f + d) % 2**d))
    step = 2.0 ** ((record[15] & 255) - 127)
    origin = [int(record[c] / step) - 2 ** (record[14] >> 5 * c & 31) // 2 for c in range(3)]
    values, at = [read_field(string, record[5], record[14], record[15], origin)], address + record[4]
    for components, size in zip(fields[1:], sizes, strict=True):
        widths, place, *origin = struct.unpack_from(f"<2I{size - 2}i", page, at * 4)
        values.append(read_field(string, record[5], widths, place, origin or [0] * components))
        at += size
    return triangles, values


class RangeDecoder:
    def __init__(self, data: bytes) -> None:
        self.bytes, self.low, self.range = iter(data[4:]), int.from_bytes(data[:4], "big"), MASK
        self.starts: dict[object, list[int]] = defaultdict(lambda: [s * 2048 for s in range(16)])
        self.uses: dict[object, int] = defaultdict(int)

    def narrow(self, start: int, size: int) -> None:
        self.low, self.range = self.low - start, size
        while self.range < 2**24:
            self.low, self.range = self.low << 8 | next(self.bytes), self.range << 8

    def bits(self, n: int) -> int:
        unit = self.range >> n
        x = min(self.low // unit, (1 << n) - 1)
        self.narrow(x * unit, unit)
        return x

    def symbol(self, model: object) -> int:
        starts, unit = self.starts[model], self.range >> 15
        s = max(i for i in range(16) if starts[i] <= self.low // unit)
        self.narrow(starts[s] * unit, ([*starts, 2**15][s + 1] - starts[s]) * unit)
        rate, self.uses[model] = (self.uses[model] + 4).bit_length(), min(self.uses[model] + 1, 60)
        starts[:] = [start + ((32752 + i if i > s else i) - start >> rate) for i, start in enumerate(starts)]
        return s

    def number(self, model: object) -> int:
        w = self.symbol(model)
        w += self.symbol("wide0") if w == 15 else 0
        w += self.symbol("wide1") if w == 30 else 0
        if w < 2:
            return w
        x = (1 << w - 1) + self.bits(min(w - 1, 16))
        return x + (self.bits(w - 17) << 16 if w > 17 else 0)

    def change(self, model: object, before: int) -> int:
        self.x = self.number(model)
        return signed(before + (self.x // 2 if self.x % 2 == 0 else -(self.x + 1) // 2))


def find_predictor(triangles: list[Vertices], v: int) -> Vertices:
    turns = [t[k:] + t[:k] for t in triangles for k in range(3)]
    fan = [(p, q) for first, p, q in turns if first == v]
    rules: list[Vertices] = [
        (p, q, r) for p, q in fan if max(p, q) < v for a, b, r in turns if (a, b) == (q, p) and r < v
    ]
    rules += [(p, q, p) for p, q in fan if max(p, q) < v]
    rules += [(min(p, q),) * 3 for p, q in fan if min(p, q) < v]
    return rules[0] if rules else (max(v - 1, 0),) * 3


class PageDecoder(RangeDecoder):
    def __init__(self, data: bytes, fields: list[int]) -> None:
        super().__init__(data)
        self.fields, self.record, self.centre = fields, [0] * 5, [0] * 3
        self.highest = self.mean = self.parallelograms = 0
        self.far = 0, 0
        self.meshlets: list[Meshlet] = []
        self.twins: dict[int, tuple[int, int]] = {}
        self.modes: dict[int, int] = {}

    def corner(self, model: object, a: int) -> tuple[int, int]:
        s = self.symbol(model)
        x = self.bits(8) if s == 15 else a + 1 if s == 0 else self.highest + 5 - s
        self.highest = max(self.highest, x)
        return x, s

    def read_triangles(self) -> Iterator[Vertices]:
        a = self.highest = second = third = 0
        for _ in range(self.record[1]):
            rise = self.number(("first", third if second else 15))
            a += rise
            self.highest = max(self.highest, a)
            b, second = self.corner(("second", rise > 0, third), a)
            c, third = self.corner(("third", second), a)
            yield a, b, c

    def read_difference(self, f: int, values: Values, c: int, predictor: Vertices) -> int:
        guess, (a, b, across) = 0 if f else self.centre[c], (values[i][c] if values else 0 for i in predictor)
        if values:
            guess = a + b - across if self.parallelograms else a + int((b - a) / 2)
        context = (
            16 + (c == 2) if predictor[0] == predictor[1] else 18 if a == b == across else min((self.mean + 2) // 4, 15)
        )
        value = self.change((min(f, 4), "difference", context, predictor[2] == predictor[0]), guess)
        if context < 16:
            self.mean = (self.mean + 4 * self.x.bit_length() + 1) // 2
        return value

    def read_source(self, models: int, mode: int, v: int, predictor: Vertices) -> tuple[int, int]:
        here = len(self.meshlets) - 1
        if mode == 5:
            self.far = self.change((models, "meshlet"), self.far[0]), self.change((models, "vertex"), self.far[1])
            return self.far
        if mode == 4:
            return here, v - 1 - self.number((models, "near"))
        return self.twins[v] if mode == 1 else (here, predictor[1] if mode == 2 else v - 1)

    def read_field(self, f: int, values: Values, predictors: list[Vertices]) -> None:
        models = min(f, 4)
        layout, self.parallelograms = divmod(self.symbol((models, "lookup")), 2)
        if f and layout:
            self.symbol((models, "low"))
        if f:
            self.number((models, "exponent"))
        mode, self.mean, self.far = 0, 32, (len(self.meshlets) - 1, 0)
        for v, predictor in enumerate(predictors):
            context = (self.modes[v], mode > 0) if f else (mode, predictor[2] == predictor[0])
            mode = self.modes[v] = self.symbol((models, "mode", *context))
            if mode == 0:
                values.append([self.read_difference(f, values, c, predictor) for c in range(self.fields[f])])
                continue
            source = self.read_source(models, mode, v, predictor)
            values.append(self.meshlets[source[0]][1][f][source[1]])
            if f == 0:
                self.twins[v] = source

    def read_meshlet(self) -> Meshlet:
        self.record = [self.change(("record", i), before) for i, before in enumerate(self.record)]
        for width in ([16, 16] if self.bits(1) else []) + ([] if self.meshlets else [8]):
            self.bits(width)
        self.centre = [self.change("centre", before) for before in self.centre]
        self.number("radius")
        triangles = list(self.read_triangles())
        predictors = [find_predictor(triangles, v) for v in range(self.record[0])]
        self.meshlets.append((triangles, [[] for _ in self.fields]))
        for f, values in enumerate(self.meshlets[-1][1]):
            self.read_field(f, values, predictors)
        return self.meshlets[-1]


class Reader(FolderTest):
    def test_the_document_is_enough_to_read_both_packed_encodings(self) -> None:
        build = (
            BUILD / "meshlod",
            "build",
            self.generate("sphere", 500),
            "--packed",
            "--keep-sources",
            "--meshlet-triangles",
            48,
            "-o",
        )
        self.call(*build, "packed.mlod")
        self.call(*build, "both.mlod", "--compress")
        self.call(BUILD / "meshlod", "cut", "packed.mlod", "-o", "cut.obj", "--level", 0)
        fields, sizes, pages = read_file((self.folder / "packed.mlod").read_bytes())
        self.assertEqual(fields, [3, 2, 2, 4])
        corners: set[bytes] = set()
        for (count, page), (_, coded) in zip(
            pages, read_file((self.folder / "both.mlod").read_bytes())[2], strict=True
        ):
            decoder = PageDecoder(coded, fields)
            for address in range(16, 16 + 16 * count, 16):
                triangles, values = read_packed_meshlet(page, address, fields, sizes)
                self.assertEqual(decoder.read_meshlet(), (triangles, values))
                step = 2.0 ** (page[(address + 15) * 4] - 127)
                if struct.unpack_from("<I", page, (address + 9) * 4)[0] == MASK:
                    corners |= {struct.pack("3f", *(x * step for x in values[0][v])) for t in triangles for v in t}
        lines = (self.folder / "cut.obj").read_text().splitlines()
        self.assertEqual(corners, {struct.pack("3f", *map(float, s.split()[1:4])) for s in lines if s.startswith("v ")})


if __name__ == "__main__":
    main()
