"""What the build makes of the CUDA toolkit and the GPUs that it finds."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
NVCC = shutil.which("nvcc")

pytestmark = pytest.mark.skipif(not NVCC, reason="nvcc is not installed")


def configure(folder, *options, **env):
    """CMake's warnings, and the commands that would build the library."""
    command = ["cmake", "-GNinja", "-S", ROOT, "-B", folder, "-DLOCKSTEP_BUILD_COMMAND=OFF"]
    result = subprocess.run(
        [*command, *options], capture_output=True, text=True, env={**os.environ, **env}
    )
    assert result.returncode == 0, result.stderr
    return " ".join(result.stderr.split()), (folder / "build.ninja").read_text()


def codes_in(commands):
    (codes,) = set(re.findall(r" -code=(\S+)", commands))
    return codes.split(",")


def test_an_nvcc_that_cannot_compile_gives_a_warning_and_a_build_without_cuda(tmp_path):
    warnings, commands = configure(tmp_path, NVCC_APPEND_FLAGS="-ccbin=/nonexistent/g++")
    assert "built without CUDA" in warnings
    assert "/nonexistent/g++" in warnings
    assert "-fatbin" not in commands
    assert "cuda/absent.cpp" in (tmp_path / "src/units/lockstep/gpu.cpp").read_text()


@pytest.mark.parametrize(
    ("capabilities", "machine_code"), [("", []), ("8.6 8.6 6.1 99.0", ["sm_86"])]
)
def test_machine_code_is_for_this_machines_gpus(tmp_path, capabilities, machine_code):
    tool = tmp_path / "nvidia-smi"
    tool.write_text(f"#!/bin/sh\nprintf '%s\\n' {capabilities}\n")
    tool.chmod(0o755)
    _, commands = configure(tmp_path / "build", PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert codes_in(commands) == [*machine_code, "compute_75"]


def test_a_package_has_machine_code_for_each_generation_that_the_toolkit_knows(tmp_path):
    known = subprocess.check_output([NVCC, "--list-gpu-code"], text=True).split()
    wanted = [f"sm_{number}" for number in (75, 80, 89, 90, 100, 120)]
    _, commands = configure(tmp_path, "-DSKBUILD=2")
    assert codes_in(commands) == [*(code for code in wanted if code in known), "compute_75"]
