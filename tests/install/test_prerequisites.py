"""A build that lacks system packages names them all, with the command that installs them."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_missing_packages_are_named(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ("hwy", "CLI11", "Python")]
    command = ["cmake", "-GNinja", "-S", ROOT, "-B", tmp_path, "-DLOCKSTEP_BUILD_PYTHON=ON"]
    result = subprocess.run([*command, *hidden], capture_output=True, text=True)
    assert result.returncode != 0
    assert "sudo apt-get install libhwy-dev libcli11-dev python3-dev\n" in result.stderr


def test_every_package_that_may_be_named_is_one_that_the_scripts_install():
    listed = (ROOT / "scripts/packages.txt").read_text().split()
    words = (ROOT / "cmake/prerequisites.cmake").read_text().replace(")", " ").split()
    named = {word.partition("=")[2] for word in words if word.endswith("-dev") and "=" in word}
    assert named and named <= set(listed)
