"""What the tests in Python share. `make` tells them where the programs and the dependencies are."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MESHLOD_BUILD", ROOT / "build"))
DEPS = Path(os.environ.get("MESHLOD_DEPS", ROOT / ".deps/prefix"))
CC = os.environ.get("CC", "cc").split()

WARNINGS = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Wvla", "-Wundef", "-Werror"]
DEPS_INCLUDE = ["-isystem", str(DEPS / "include")]
DEPS_LINK = [f"-L{DEPS}/lib", f"-Wl,-rpath,{DEPS}/lib", "-lmeshoptimizer", "-lmetis", "-lm", "-pthread"]

# In place of another compile of the implementation: the one that make built, whatever MESHLOD_IMPLEMENTATION says.
LINK_LIBRARY = ["-DMESHLOD_IMPL_H", *os.environ.get("MESHLOD_LIBRARY", "").split(), *DEPS_LINK]


class FolderTest(unittest.TestCase):
    """Each test has an empty folder outside the checkout, and its commands run there."""

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def call(self, *command: object, status: int = 0) -> subprocess.CompletedProcess[str]:
        words = [str(word) for word in command]
        done = subprocess.run(words, cwd=self.folder, capture_output=True, text=True, errors="replace", check=False)
        self.assertEqual(done.returncode, status, f"\n{' '.join(words)}\n{done.stdout[-2000:]}{done.stderr[:4000]}")
        return done

    def write(self, name: str, text: str) -> str:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return name

    def generate(self, shape: str, triangles: int) -> str:
        with (self.folder / f"{shape}.ply").open("wb") as file:
            subprocess.run([BUILD / "generate", shape, str(triangles)], stdout=file, check=True)
        return f"{shape}.ply"


def main() -> None:
    """Runs the tests of the calling file, or those with one of the arguments in their names."""
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{text}*" for text in sys.argv[1:]] or None
    result = unittest.TestResult()
    loader.loadTestsFromModule(sys.modules["__main__"]).run(result)
    faults = result.failures + result.errors
    for test, trace in faults:
        print(f"FAIL {test}\n{trace}")
    for test, reason in result.skipped:
        print(f"SKIP {test}: {reason}")
    failed = len({getattr(test, "test_case", test) for test, _ in faults})  # a test's subtests count once
    skipped = len(result.skipped)
    print(
        f"{max(result.testsRun - failed - skipped, 0)} passed, {failed} failed"
        + (f", {skipped} skipped" if skipped else "")
    )
    sys.exit(bool(failed))
