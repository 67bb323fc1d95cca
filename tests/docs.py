"""The C code of the README, the docs and the first screen of meshlod.h compiles, and their links lead somewhere.

A block that includes meshlod.h is a whole file. Any other is the body of a function, or stands at file scope if it
defines functions, and sees the earlier blocks of its page. What it takes for granted is declared in a hidden comment
just before it: <!-- given: meshlod_hierarchy hierarchy; -->
"""

import re
from pathlib import Path

from support.harness import CC, DEPS_INCLUDE, ROOT, FolderTest, main

BLOCK = re.compile(r"(?:<!-- given:((?:(?!-->).)*)-->\s*)?^```c\n(.*?)^```", re.MULTILINE | re.DOTALL)
FUNCTION = re.compile(r"^(?:static )?\w[\w *]* \*?\w+\([^;{]*\) \{$.*?^\}$", re.MULTILINE | re.DOTALL)
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)")
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]
PRELUDE = "".join(f"#include <{name}.h>\n" for name in ("math", "stdbool", "stdio", "stdlib", "string"))
OPTIONS = [
    "-std=c99",
    "-fsyntax-only",
    "-Wall",
    "-Wextra",
    "-Werror",
    "-Wno-unused",
    "-Wno-unused-parameter",
    "-Wno-uninitialized",
]


def translation_units(name: str, page: str) -> list[str]:
    units, functions, body = [], "", ""
    for match in BLOCK.finditer(page):
        given, code = match[1] or "", match[2]
        line = f'\n#line {page.count(chr(10), 0, match.start(2)) + 1} "{name}"\n'
        if '#include "meshlod.h"' in code:
            units.append(given + line + code)
        elif FUNCTION.search(code):
            functions += given + line + code
        else:
            body += "{" + given + "{" + line + code
    if functions or body:
        closing = "}" * (body.count("{") - body.count("}"))
        units.append(f'{PRELUDE}#include "meshlod.h"\n{functions}\nint page(void) {{\n{body}{closing}\nreturn 0; }}\n')
    return units


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each relative link."""
    found = LINK.findall(re.sub(r"`[^`\n]*`", "", prose(page)))
    return [((page.parent / (name or page.name)).resolve(), anchor) for name, anchor in found]


def anchors(page: Path) -> set[str]:
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page: Path) -> list[str]:
    return [
        f"{page.name}: {target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]


class Links(FolderTest):
    def test_every_relative_link_and_anchor_exists(self) -> None:
        self.assertEqual([link for page in PAGES for link in broken_links(page)], [])

    def test_the_readme_lists_every_page(self) -> None:
        rows = re.findall(r"(?m)^\| \[.*", prose(ROOT / "README.md"))
        listed = re.findall(r"\]\(docs/([\w-]+\.md)\)", "".join(rows))
        self.assertEqual({page.name for page in ROOT.glob("docs/*.md")} - {*listed}, set())

    def test_a_missing_file_or_heading_is_noticed(self) -> None:
        self.write("a.md", "# One, `two`\n\n[a](#one-two) [b](a.md#three) [c](b.md) [d](https://example.com) `e[0](f)`")
        self.assertEqual(broken_links(self.folder / "a.md"), ["a.md: a.md#three", "a.md: b.md#"])


class Docs(FolderTest):
    def compile(self, unit: str, status: int = 0) -> None:
        self.call(*CC, *OPTIONS, f"-I{ROOT}", *DEPS_INCLUDE, self.write("page.c", unit), status=status)

    def test_the_code_of_every_page_compiles(self) -> None:
        for path in PAGES:
            with self.subTest(path.name):
                for unit in translation_units(path.name, path.read_text()):
                    self.compile(unit)

    def test_the_first_screen_of_the_header_compiles(self) -> None:
        manual = (ROOT / "meshlod.h").read_text()
        code = re.sub(r"(?m)^//", "", manual[manual.index("Then:\n") + 6 : manual.index("// Every call")])
        given = "<!-- given: float* positions; uint32_t* indices; size_t vertex_count, triangle_count; -->"
        [unit] = translation_units("meshlod.h", f"{given}\n```c\n{code}```")
        self.compile(unit)

    def test_a_page_that_misnames_a_function_fails(self) -> None:
        [unit] = translation_units("page.md", "```c\nmeshlod_hierarchy h;\n```\n\n```c\nmeshlod_free(&h);\n```")
        self.compile(unit, status=1)
        self.compile(unit.replace("meshlod_free", "meshlod_release_hierarchy"))


if __name__ == "__main__":
    main()
