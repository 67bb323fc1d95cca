#!/usr/bin/env python3
"""Runs test commands side by side, and sums their closing lines of the form `N passed, N failed[, N skipped]`."""

import argparse
import os
import re
import shlex
import signal
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

CLOSING_LINE = re.compile(r"^(\d+) passed, (\d+) failed(?:, (\d+) skipped)?\r?\n", re.MULTILINE)
IGNORED_BY_PYTHON = (signal.SIGPIPE, signal.SIGXFSZ)


class Tally(NamedTuple):
    passed: int = 0
    failed: int = 0
    skipped: int = 0

    def __str__(self) -> str:
        return f"{self.passed} passed, {self.failed} failed" + (f", {self.skipped} skipped" if self.skipped else "")


def execute(command: str) -> tuple[int, str, float]:
    """Its status, its output, and the CPU seconds that it and its children took."""
    with tempfile.TemporaryFile() as file:
        words = shlex.split(command)
        both_to_file = [(os.POSIX_SPAWN_DUP2, file.fileno(), stream) for stream in (1, 2)]
        _, status, usage = os.wait4(
            os.posix_spawnp(words[0], words, os.environ, file_actions=both_to_file, setsigdef=IGNORED_BY_PYTHON), 0
        )
        file.seek(0)
        return os.waitstatus_to_exitcode(status), file.read().decode(errors="replace"), usage.ru_utime + usage.ru_stime


def run(command: str) -> Tally:
    """A command that ends badly, or with no closing line, has at least one failure."""
    status, output, seconds = execute(command)
    lines = CLOSING_LINE.findall(output)
    tally = Tally(*(int(count or 0) for count in lines[-1])) if lines else Tally()
    if not tally.failed and (status or not lines):
        tally = tally._replace(failed=1)
        output += f"ended with status {status}" + ("\n" if lines else " and no closing line\n")
    verdict = "FAILED" if tally.failed else "ok"
    print(f"{CLOSING_LINE.sub('', output)}{verdict:6} {command} ({tally}; {seconds:.1f} s of CPU)", flush=True)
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
