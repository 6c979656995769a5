"""The installed package serves a project outside the tree, which runs the README's example."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["LOCKSTEP_BINARY"]).parents[1]
README = Path(__file__).parents[2] / "README.md"


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_project_builds_against_the_installed_package(tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    assert run(prefix / "bin/lockstep", "--version").startswith("lockstep ")

    example = re.search(r"```cpp\n(.*?)```", README.read_text(), re.DOTALL)[1]
    (tmp_path / "main.cpp").write_text(example)
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.25)
        project(user CXX)
        find_package(lockstep REQUIRED)
        add_executable(user main.cpp)
        target_link_libraries(user PRIVATE lockstep::lockstep)"""
    )
    run("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "out")
    assert run(tmp_path / "out/user").split() == re.search(r"// Prints: (.*)", example)[1].split()


def test_the_manual_and_the_completions_are_installed_where_they_are_sought(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    for file, arguments in {
        "man/man1/lockstep.1": ["manual"],
        "bash-completion/completions/lockstep.bash": ["completions", "bash"],
        "zsh/site-functions/_lockstep": ["completions", "zsh"],
        "fish/vendor_completions.d/lockstep.fish": ["completions", "fish"],
    }.items():
        assert (tmp_path / "share" / file).read_text() == run(tmp_path / "bin/lockstep", *arguments)


def test_the_systemd_unit_starts_the_installed_command(tmp_path):
    prefix = tmp_path / "my 100% prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    unit = (prefix / "share/systemd/user/lockstep-index.service").read_text()
    program, *arguments = shlex.split(re.search(r"ExecStart=(.*)", unit)[1] % ())
    assert (program, arguments) == (str(prefix / "bin/lockstep"), ["index", "--watch"])


def test_a_quick_start_loads_no_cpp_library():
    if not (BUILD / "cli/tbb_functions.inc").exists():
        pytest.skip("this build has no quick start")
    assert not re.findall(r"libstdc\+\+|libtbb|libfmt", run("ldd", BUILD / "bin/lockstep"))


def test_a_project_brings_its_own_game_to_the_installed_package(tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    shutil.copytree(README.parent / "examples/connect_four", tmp_path, dirs_exist_ok=True)
    (tmp_path / "CMakeLists.txt").write_text(
        """cmake_minimum_required(VERSION 3.25)
        project(user CXX)
        find_package(lockstep REQUIRED)
        add_executable(user main.cpp)
        lockstep_add_game(user connect_four_code connect_four.h)
        target_link_libraries(user PRIVATE lockstep::lockstep)"""
    )
    run("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "out")
    assert "the search wins" in run(tmp_path / "out/user", "cpu")
