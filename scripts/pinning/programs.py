"""Records the options that the tool and the viewer accept, and the members of the JSON that they print."""

import json
import re
import subprocess
from pathlib import Path
from typing import TypedDict

OPTION = re.compile(r"^  (-[-\w]+) (\S*)", re.MULTILINE)
COMMAND = re.compile(r"^  (?:meshlod )?([a-z]+) ", re.MULTILINE)

# An option is pinned with each of these that it accepts, or else with each word of its choice.
SAMPLE_VALUES = ["1", "0.5", "-1", "1,2,3", "text"]


class Pin(TypedDict):
    options: dict[str, dict[str, list[str]]]  # by command and name, the values accepted; a switch has none
    runs: dict[str, dict[str, str]]  # by command line, the type of each member of its JSON


def run(program: Path, words: list[str], folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run([program, *words], cwd=folder, capture_output=True, text=True, check=False)


def accepts(program: Path, words: list[str]) -> bool:
    """Options are read in order, so --help ends the program well only if all before it were right."""
    done = run(program, [*words, "--help"])
    return done.returncode == 0 and done.stdout.startswith("usage:")


def commands_of(program: Path) -> list[str]:
    return COMMAND.findall(run(program, ["--help"]).stdout) or [""]


def options_of(program: Path, command: str) -> dict[str, list[str]]:
    options = {}
    for name, shown in OPTION.findall(run(program, [*command.split(), "--help"]).stdout):
        values = shown.split("|") if "|" in shown else SAMPLE_VALUES if shown else []
        options[name] = [value for value in values if accepts(program, [*command.split(), name, value])]
        if shown and not options[name]:
            raise ValueError(f"{name} accepts none of {values}")
    return options


def refused_options(program: Path, command: str, options: dict[str, list[str]]) -> list[str]:
    """Tries all on one line, and one by one only if that fails or a switch is no longer listed as one."""
    words = [f"{name}={value}" for name, values in options.items() for value in values]
    switches = [name for name, values in options.items() if not values]
    help_text = run(program, [*command.split(), *words, *switches, "--help"])
    listed = dict(OPTION.findall(help_text.stdout))
    if help_text.returncode == 0 and all(listed.get(name) == "" for name in switches):
        return []
    return [word for word in words + switches if not accepts(program, [*command.split(), word])]


def members_of(value: object, path: str = "") -> dict[str, str]:
    """The JSON type at each path. An array's items are all at NAME[]."""
    if isinstance(value, dict):
        parts = [members_of(item, f"{path}.{name}") for name, item in value.items()]
    else:
        parts = [members_of(item, f"{path}[]") for item in value] if isinstance(value, list) else []
    kinds = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
    return {path or ".": kinds.get(type(value), "null")} | {key: kind for part in parts for key, kind in part.items()}


def json_members(program: Path, line: str, folder: Path) -> dict[str, str]:
    done = run(program, line.split(), folder)
    if done.returncode:
        raise ValueError(f"{program.name} {line} ended with status {done.returncode}: {done.stderr}")
    return members_of(json.loads(done.stdout))


def record(program: Path, lines: list[str], folder: Path) -> Pin:
    options = {command: options_of(program, command) for command in commands_of(program)}
    for command in options:
        if "--json" in options[command] and not any(line.startswith(command) for line in lines):
            raise ValueError(f"no line of scripts/pin.py runs {program.name} {command} --json")
    return Pin(options=options, runs={line: json_members(program, line, folder) for line in lines})


def broken_promises(program: Path, pin: Pin, folder: Path) -> list[str]:
    """The runs happen in `folder`, in order."""
    broken = []
    for command, options in pin["options"].items():
        broken += [f"{command} refuses {word}" for word in refused_options(program, command, options)]
    for line, members in pin["runs"].items():
        now = json_members(program, line, folder)
        broken += [f"{line}: {path} is no {kind}" for path, kind in members.items() if now.get(path) != kind]
    return broken
