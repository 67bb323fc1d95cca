"""How the scripts of `make test-windows` run their tools, which the Makefile names in the environment."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path

# Relative, since DXC takes a path that starts with a slash for an option.
OUTPUT = Path("build/windows")
MODEL = OUTPUT / "model.mlod"

# MinGW's C compiler comes with no C++ compiler and no C++ library.
CLANG_FOR_WINDOWS = ["--target=x86_64-w64-mingw32", "-nostdinc++"]


def tool(variable: str) -> list[str]:
    return shlex.split(os.environ[variable])


def run(*command: str | Path, status: int = 0) -> str:
    """Returns what a command printed. That goes through a file, since Wine's server would keep a pipe open."""
    with tempfile.TemporaryFile("w+", errors="replace") as file:
        ended = subprocess.run(command, stdout=file, stderr=file, timeout=600, check=False).returncode
        file.seek(0)
        output = file.read()
    if ended != status:
        raise AssertionError(f"{shlex.join(map(str, command))} ended with status {ended}:\n{output}")
    return output
