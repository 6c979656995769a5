"""The manual page under man, and the completions in each real shell, against what --help lists."""

import os
import pty
import re
import select
import shutil
import subprocess
import termios
import time
from pathlib import Path

import pytest
from conftest import Lockstep

ZSH_SETUP = "PS1=ready; LISTMAX=1000; autoload compinit; compinit -u -D"


def require(program):
    if shutil.which(program) is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"{program} is not installed")


@pytest.fixture(scope="module")
def flags():
    """Those of each subcommand."""
    cpu = Lockstep("cpu")
    names = re.findall(r"^  (\w+)", cpu("--help").stdout.decode(), re.MULTILINE)
    assert {"find", "quality", "selftest"} <= set(names)

    def flags_in(text):
        """CLI11 lays out its help differently from 2.5 on."""
        text = re.sub(r"-h, *--help", "--help", text)
        rows = re.findall(r"^ {2,10}(-[-\w]+(?:, *-[-\w]+)*)", text, re.MULTILINE)
        return set(re.findall(r"[-\w]+", " ".join(rows)))

    return {name: flags_in(cpu(name, "--help").stdout.decode()) for name in names}


def test_man_shows_every_flag_without_a_warning(cpu, flags):
    require("man")
    shown = subprocess.run(
        ["man", "--warnings=w", "--local-file", "-"],
        input=cpu("manual").stdout,
        env={**os.environ, "MANWIDTH": "80", "LC_ALL": "C.UTF-8"},
        capture_output=True,
        check=True,
    )
    assert shown.stderr == b""
    page = shown.stdout.decode()
    for name, wanted in flags.items():
        section = re.search(rf"^   lockstep {name}\n(.*?)^ {{0,3}}\S", page, re.M | re.DOTALL)[1]
        common = re.search(r"^OPTIONS\n(.*?)^\S", page, re.M | re.DOTALL)[1]
        assert wanted <= set(re.findall(r"-[-\w]+", section + common))
    assert "$ lockstep find -i --root ~/src '*.cmake'" in page


def test_the_manual_names_every_variable_that_is_read(cpu):
    root = Path(__file__).parents[2]
    code = "".join(
        file.read_text() for top in ("cli", "src") for file in (root / top).rglob("*.cpp")
    )
    read = set(re.findall(r'(?:getenv|environment)\("(\w+)"\)', code)) - {"HOME"}
    assert len(read) > 4
    assert read <= set(re.findall(r"\w+", cpu("manual").stdout.decode().replace("\\fB", "")))


class Shell:
    """An interactive shell on a terminal, in which `lockstep` only shows its arguments."""

    STARTS = {
        "bash": (["bash", "--norc"], "PS1=ready; source {script}"),
        "zsh": (["zsh", "-f"], f"fpath=({{folder}} $fpath); {ZSH_SETUP}"),
        "zsh, sourced": (["zsh", "-f"], f"{ZSH_SETUP}; source {{script}}"),
        "fish": (["fish", "--no-config"], "function fish_prompt; echo ready; end; source {script}"),
    }

    def __init__(self, kind, folder):
        command, setup = self.STARTS[kind]
        self.name = command[0]
        require(self.name)
        self.script = folder / "functions/_lockstep"
        self.script.parent.mkdir()
        self.script.write_bytes(Lockstep("cpu")("completions", self.name).stdout)
        (folder / "bin").mkdir()
        (folder / "bin/lockstep").write_text("#!/bin/sh\nIFS='|'; echo \"<<<$*>>>\"\n")
        (folder / "bin/lockstep").chmod(0o755)
        (folder / "my data.npy").touch()
        (folder / "my folder").mkdir()

        path = f"{folder / 'bin'}:{os.environ['PATH']}"
        env = {"PATH": path, "HOME": str(folder), "TERM": "vt100"}
        self.terminal, inner = pty.openpty()
        termios.tcsetwinsize(inner, (200, 200))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            stdin=inner,
            stdout=inner,
            stderr=inner,
            cwd=folder,
            env=env,
        )
        os.close(inner)
        self.enter(setup.format(script=self.script, folder=self.script.parent) + "; lockstep")

    def enter(self, keys):
        """The arguments that the keys gave, and all that the terminal showed meanwhile."""
        os.write(self.terminal, f"{keys}\n".encode())
        shown, deadline = "", time.monotonic() + 120
        # Keys that come before the next prompt would bypass the shell's editor.
        while not (arguments := re.search(r"<<<(.*?)>>>.*ready", shown, re.DOTALL)):
            assert time.monotonic() < deadline, shown
            if select.select([self.terminal], [], [], 1)[0]:
                shown += os.read(self.terminal, 65536).decode(errors="replace")
        return arguments[1].split("|"), shown

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


@pytest.fixture(scope="module", params=Shell.STARTS)
def shell(request, tmp_path_factory):
    opened = Shell(request.param, tmp_path_factory.mktemp("home"))
    yield opened
    opened.close()


@pytest.mark.parametrize(
    ("keys", "arguments"),
    [
        ("self\t", ["selftest"]),
        ("--vers\t", ["--version"]),
        ("sort --desc\t", ["sort", "--descending"]),
        ("uniq --desc\t", ["uniq", "--desc"]),
        ("sort --device vu\t", ["sort", "--device", "vulkan"]),
        ("sort --device=vu\t", ["sort", "--device=vulkan"]),
        (
            "quality --feature psnr --feature ci\t",
            ["quality", "--feature", "psnr", "--feature", "ciede"],
        ),
        ("completions z\t", ["completions", "zsh"]),
        ("sort my\\ d\t", ["sort", "my data.npy"]),
        ("quality -r my\\ d\t", ["quality", "-r", "my data.npy"]),
        ("find --root my\t", ["find", "--root", "my folder"]),
        ("index my\t", ["index", "my folder"]),
        ("find my\t", ["find", "my"]),
        ("sort --top my\t", ["sort", "--top", "my"]),
    ],
)
def test_tab_completes(shell, keys, arguments):
    assert [word.rstrip("/") for word in shell.enter(f"lockstep {keys}")[0]] == arguments


def test_every_flag_is_offered(shell, flags):
    for name, wanted in flags.items():
        keys = {
            "bash": f"lockstep {name} -\t\t\t\x15lockstep",
            "zsh": f"lockstep {name} -\x04\x15lockstep",
            # Its pager is drawn only once the typing pauses.
            "fish": f"complete -C 'lockstep {name} -'; lockstep",
        }
        shown = re.sub(r"\x1b\[[\d;?]*\w", " ", shell.enter(keys[shell.name])[1])
        assert wanted <= set(re.findall(r"-[-\w]+", shown)), shown


@pytest.mark.parametrize("words", [[], ["csh"]])
def test_another_shell_is_refused(cpu, words):
    assert "bash, zsh or fish" in cpu.error("completions", *words)
