#!/usr/bin/env python3
"""Adds conda-forge packages to the prefix in .deps/, which needs no root."""

import argparse
import asyncio
import fcntl
import importlib
import shutil
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parent.parent / ".deps"
PREFIX = FOLDER / "prefix"


def install_with_micromamba(packages: list[str]) -> None:
    verb = "install" if (PREFIX / "conda-meta").exists() else "create"
    command = ["micromamba", verb, "--yes", "--quiet", "--prefix", str(PREFIX), "--override-channels"]
    subprocess.run([*command, "--channel", "conda-forge", *packages], check=True)


def install_with_rattler(packages: list[str]) -> None:
    """For a machine with no conda client: rattler is conda's own library, and pip installs it."""
    target = FOLDER / "rattler"
    if not target.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(target)]
        subprocess.run([*pip, "py-rattler==0.30.0"], check=True)
    sys.path.insert(0, str(target))
    rattler = importlib.import_module("rattler")

    async def install() -> None:
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, PREFIX, show_progress=False)

    asyncio.run(install())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", help="what the packages are for; .deps/PART.list records them")
    parser.add_argument("packages", nargs="+", metavar="NAME=VERSION")
    arguments = parser.parse_args()

    FOLDER.mkdir(exist_ok=True)
    record = FOLDER / f"{arguments.part}.list"
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # a parallel make asks for several parts at once
        if not record.exists() or record.read_text().split() != arguments.packages:
            print(f"setting up {' '.join(arguments.packages)} in .deps/", flush=True)
            others = [name for path in FOLDER.glob("*.list") if path != record for name in path.read_text().split()]
            install = install_with_micromamba if shutil.which("micromamba") else install_with_rattler
            install(sorted({*others, *arguments.packages}))
        record.write_text("\n".join(arguments.packages) + "\n")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError:
        sys.exit("deps: the set-up failed. To use libraries of your own, set MESHLOD_PREFIX to their prefix.")
