"""Lists the translation units that clang-tidy should read: those that a recent change reaches."""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

LATEST_COMMITS = 5
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
INCLUDE_ROOTS = (".", "include", "src", "cli", "tests", "bench")


def git(*arguments: str) -> list[str]:
    return subprocess.check_output(["git", *arguments], text=True).splitlines()


@cache
def included_by(file: Path) -> list[Path]:
    folders = (file.parent, *map(Path, INCLUDE_ROOTS))
    paths = (folder / name for name in INCLUDE.findall(file.read_text()) for folder in folders)
    return [path.resolve() for path in paths if path.is_file()]


@cache
def inputs_of(unit: Path) -> set[Path]:
    found = {unit, Path(".clang-tidy").resolve()}
    pending = [unit]
    while pending:
        new = set(included_by(pending.pop())) - found
        found |= new
        pending += new
    return found


def changed_since(revision: str) -> set[Path]:
    untracked = git("ls-files", "--others", "--exclude-standard")
    return {Path(name).resolve() for name in git("diff", "--name-only", revision, "--") + untracked}


def bases(since: str | None) -> Iterator[str]:
    """The revision to compare with, and then ever earlier ones."""
    if since is None:
        yield from git("rev-list", "--first-parent", f"--skip={LATEST_COMMITS}", "HEAD")
    else:
        yield from git("rev-list", "--first-parent", since, "--")


def choose(units: list[Path], since: str | None) -> list[Path]:
    """Never none: a change with no C++ in it widens the range."""
    for base in bases(since):
        changed = changed_since(base)
        if reached := [unit for unit in units if inputs_of(unit) & changed]:
            return reached
    return units


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="compile_commands.json; loses its repeats")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--all", action="store_true")
    scope.add_argument("--since", metavar="REVISION")
    arguments = parser.parse_args()

    # clang-tidy would read a file once for each program that has it.
    entries = {entry["file"]: entry for entry in json.loads(arguments.database.read_text())}
    arguments.database.write_text(json.dumps(list(entries.values())))

    # Kernels are read through their simulator versions, and games through their CPU versions too.
    ours = {Path(name).resolve() for name in git("ls-files", "-co", "--exclude-standard")}
    files = [Path(name).resolve() for name in entries]
    units = [file for file in files if file in ours or file.name.endswith((".sim.cpp", ".cpu.cpp"))]
    print(*(units if arguments.all else choose(units, arguments.since)), sep="\n")


if __name__ == "__main__":
    main()
