"""A parent project takes Lockstep in through add_subdirectory, and gets nothing but the library.

These only configure, and compile a game. scripts/check-portability builds and runs the whole.
"""

import json
import re
import subprocess
from pathlib import Path

import pytest

PARENT = Path(__file__).parent / "parent"


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parent")
    options = [
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
        "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON",
        "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON",
    ]
    run("cmake", "-GNinja", "-S", PARENT, "-B", folder, *options)
    return folder


def entry_of(build, ending):
    entries = json.loads((build / "compile_commands.json").read_text())
    return next(entry for entry in entries if entry["file"].endswith(ending))


def flags_of(build, ending):
    return re.findall(r"(?<= )-[fDWOm]\S*", entry_of(build, ending)["command"])


def test_the_parent_keeps_its_own_flags(build):
    assert flags_of(build, "connect_four/main.cpp") == ["-ffast-math"]


@pytest.mark.parametrize("file", ["units/lockstep/quality.cpp", "connect_four_code.cpu.cpp"])
def test_the_parents_flags_cannot_change_floats(build, file):
    flags = flags_of(build, file)
    assert {"-ffp-contract=off", "-fno-fast-math"} <= set(flags[flags.index("-ffast-math") :])


def test_the_parent_gets_no_settings_but_locksteps_own(build):
    cache = (build / "CMakeCache.txt").read_text()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in cache
    assert "CMAKE_INSTALL_LIBDIR" not in cache
    assert not re.findall(r"^(?!CMAKE_|LOCKSTEP_)\w+:BOOL=", cache, re.MULTILINE)


def test_the_parent_gets_no_tests_programs_or_install_rules(build, tmp_path):
    assert "Total Tests: 0" in run("ctest", "--test-dir", build, "--show-only")
    assert "lockstep_cli" not in run("cmake", "--build", build, "--target", "help")
    run("cmake", "--install", build, "--prefix", tmp_path)
    assert not list(tmp_path.iterdir())


def test_the_parent_compiles_its_own_game(build):
    # Asking Ninja for these would build the whole library first.
    commands = run("ninja", "-C", build, "-t", "commands", "user").splitlines()
    game = [command for command in commands if "connect_four_code" in command]
    steps = [command for command in game if " -o user" not in command]
    assert len(steps) == 4
    (build / "CMakeFiles/user.dir/generated/connect_four_code").mkdir(parents=True, exist_ok=True)
    (build / "CMakeFiles/d").mkdir(exist_ok=True)
    for command in steps:
        subprocess.run(command, shell=True, cwd=build, check=True)
