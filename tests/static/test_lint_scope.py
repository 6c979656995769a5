"""clang-tidy reads what a recent change reaches, and never nothing."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/files_to_tidy.py"
EVERY_UNIT = ["direct.cpp", "indirect.cpp", "unrelated.cpp"]


class Project:
    def __init__(self, root):
        self.root = root
        (root / "src").mkdir()
        self.run("git", "init", "--quiet")
        (root / "src/inner.h").touch()
        (root / "src/outer.h").write_text('#include "inner.h"\n')
        (root / "direct.cpp").write_text("#include <inner.h>\n")
        (root / "indirect.cpp").write_text('#include "outer.h"\n')
        (root / "unrelated.cpp").write_text("#include <vector>\n")
        entries = [{"file": str(root / name)} for name in EVERY_UNIT * 2]
        (root / ".git/database.json").write_text(json.dumps(entries))
        self.commit(*["notes.md"] * 6)

    def run(self, *command):
        return subprocess.check_output(command, cwd=self.root, text=True)

    def edit(self, name):
        with (self.root / name).open("a") as file:
            file.write("\n")

    def commit(self, *names):
        for name in names:
            self.edit(name)
            self.run("git", "add", ".")
            self.run("git", "-c", "user.name=Test", "-c", "user.email=", "commit", "-m", name)

    def chosen(self, *flags):
        lines = self.run(sys.executable, SCRIPT, ".git/database.json", *flags).splitlines()
        return [Path(line).name for line in lines]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def test_a_header_reaches_all_that_include_it(project):
    project.commit("src/inner.h", "notes.md")
    assert project.chosen() == ["direct.cpp", "indirect.cpp"]
    assert project.chosen("--all") == EVERY_UNIT


def test_an_uncommitted_change_counts(project):
    project.edit("unrelated.cpp")
    assert project.chosen() == ["unrelated.cpp"]


def test_the_range_widens_until_it_holds_code(project):
    assert project.chosen() == EVERY_UNIT
    project.commit("direct.cpp", "src/outer.h", *["notes.md"] * 7)
    assert project.chosen() == ["indirect.cpp"]
    assert project.chosen("--since", "HEAD~9") == ["direct.cpp", "indirect.cpp"]


def test_a_change_of_checks_reaches_everything(project):
    project.commit("direct.cpp", ".clang-tidy")
    assert project.chosen() == EVERY_UNIT
