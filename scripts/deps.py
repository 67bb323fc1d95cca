#!/usr/bin/env python3
"""Adds conda-forge packages to a prefix in the checkout, which needs no root."""

import argparse
import asyncio
import fcntl
import importlib
import shutil
import subprocess
import sys
from pathlib import Path


def install_with_micromamba(prefix: Path, packages: list[str]) -> None:
    verb = "install" if (prefix / "conda-meta").exists() else "create"
    command = ["micromamba", verb, "--yes", "--quiet", "--prefix", str(prefix), "--override-channels"]
    subprocess.run([*command, "--channel", "conda-forge", *packages], check=True)


def install_with_rattler(prefix: Path, packages: list[str]) -> None:
    """For a machine with no conda client: rattler is conda's own library, and pip installs it."""
    target = prefix.parent / "rattler"
    if not target.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", str(target)]
        subprocess.run([*pip, "py-rattler==0.30.0"], check=True)
    sys.path.insert(0, str(target))
    rattler = importlib.import_module("rattler")

    async def install() -> None:
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
        await rattler.install(records, prefix, show_progress=False)

    asyncio.run(install())


def is_installed(prefix: Path, package: str) -> bool:
    name, version = package.split("=")
    return any(prefix.glob(f"conda-meta/{name}-{version}-*.json"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("record", type=Path, help="FOLDER/PART.list, which records them; the prefix is FOLDER/prefix")
    parser.add_argument("packages", nargs="+", metavar="NAME=VERSION")
    arguments = parser.parse_args()

    record = arguments.record.resolve()
    folder = record.parent
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # a parallel make asks for several parts at once
        if not all(is_installed(folder / "prefix", package) for package in arguments.packages):
            print(f"setting up {' '.join(arguments.packages)} in {arguments.record.parent}/", flush=True)
            others = [name for path in folder.glob("*.list") if path != record for name in path.read_text().split()]
            install = install_with_micromamba if shutil.which("micromamba") else install_with_rattler
            install(folder / "prefix", sorted({*others, *arguments.packages}))
        record.write_text("\n".join(arguments.packages) + "\n")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError:
        sys.exit("deps: the set-up failed. To use libraries of your own, set MESHLOD_PREFIX to their prefix.")
