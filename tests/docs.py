"""The C code of the README, the docs and the first screen of meshlod.h compiles.

A block that includes meshlod.h is a whole file. Any other is the body of a function, or stands at file scope if it
defines functions, and sees the earlier blocks of its page. What it takes for granted is declared in a hidden comment
just before it: <!-- given: meshlod_hierarchy hierarchy; -->
"""

import re

from support.harness import CC, DEPS_INCLUDE, ROOT, FolderTest, main

BLOCK = re.compile(r"(?:<!-- given:((?:(?!-->).)*)-->\s*)?^```c\n(.*?)^```", re.MULTILINE | re.DOTALL)
FUNCTION = re.compile(r"^(?:static )?\w[\w *]* \*?\w+\([^;{]*\) \{$.*?^\}$", re.MULTILINE | re.DOTALL)
PRELUDE = "".join(f"#include <{name}.h>\n" for name in ("math", "stdbool", "stdio", "stdlib", "string"))
OPTIONS = ["-std=c99", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", "-Wno-unused", "-Wno-uninitialized"]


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


class Docs(FolderTest):
    def compile(self, unit: str, status: int = 0) -> None:
        self.call(*CC, *OPTIONS, f"-I{ROOT}", *DEPS_INCLUDE, self.write("page.c", unit), status=status)

    def test_the_code_of_every_page_compiles(self) -> None:
        for path in [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]:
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
