"""Runs the examples in the README and the Python pages. A comment after `print` is its output."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from python_helpers import ROOT
from quality_helpers import ffmpeg, write_clip, write_model

import lockstep


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Holds the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv(
        "LOCKSTEP_MODEL_PATH", str(write_model(tmp_path / "vmaf_v0.6.1.json").parent)
    )
    Path("examples").symlink_to(ROOT / "examples")
    ffmpeg("-i", write_clip(Path("master.y4m")), "encode.mp4")
    np.save("scores.npy", np.arange(2000.0))


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/columns.md", "docs/ladders.md", "docs/agents.md"]
)
def test_python_examples_print_what_they_say(page, capsys):
    if page == "docs/ladders.md":
        for name, crf in (("low.mp4", 36), ("high.mp4", 20)):
            ffmpeg("-i", "master.y4m", "-crf", crf, name)
    code = "".join(blocks(page, "python"))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"print\(.*\)  # (.*)", code)


def test_the_readmes_commands_succeed():
    lines = "".join(blocks("README.md", "sh")).splitlines()
    commands = [line for line in lines if line.startswith("lockstep ")]
    assert len(commands) >= 5
    path = f"{Path(os.environ['LOCKSTEP_BINARY']).parent}:{os.environ['PATH']}"
    for command in commands:
        subprocess.run(["bash", "-ec", command], check=True, env=os.environ | {"PATH": path})


def test_the_package_and_the_command_are_one_version():
    printed = subprocess.check_output([os.environ["LOCKSTEP_BINARY"], "--version"], text=True)
    assert printed.split() == ["lockstep", lockstep.__version__]
