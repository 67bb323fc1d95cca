#!/usr/bin/env python3
"""Runs test commands side by side, and sums their closing lines of the form `N passed, N failed[, N skipped]`."""

import argparse
import os
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

CLOSING_LINE = re.compile(r"^(\d+) passed, (\d+) failed(?:, (\d+) skipped)?\r?\n", re.MULTILINE)


class Tally(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed" + (f", {self.skipped} skipped" if self.skipped else "")


def run(command: str) -> Tally:
    """A command that ends badly, or with no closing line, has at least one failure."""
    start = time.monotonic()
    done = subprocess.run(shlex.split(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    output = done.stdout.decode(errors="replace")
    lines = CLOSING_LINE.findall(output)
    tally = Tally(*(int(count or 0) for count in lines[-1])) if lines else Tally()
    if not tally.failed and (done.returncode or not lines):
        tally = tally._replace(failed=1)
        output += f"ended with status {done.returncode}" + ("\n" if lines else " and no closing line\n")
    verdict = "FAILED" if tally.failed else "ok"
    print(
        f"{CLOSING_LINE.sub('', output)}{verdict:6} {command} ({tally}; {time.monotonic() - start:.1f} s)", flush=True
    )
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="+", metavar="COMMAND")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        total = Tally(*map(sum, zip(*pool.map(run, arguments.commands), strict=True)))
    print(total)
    sys.exit(1 if total.failed or not total.passed + total.skipped else 0)


if __name__ == "__main__":
    main()
