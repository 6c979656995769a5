"""Runs the `lockstep` command named by $LOCKSTEP_BINARY, as a user would."""

import contextlib
import json
import os
import pty
import subprocess
import tty

import pytest

BINARY = os.environ["LOCKSTEP_BINARY"]


class Lockstep:
    def __init__(self, device):
        self.device = device
        self.env = {**os.environ, "LOCKSTEP_DEVICE": device, "XDG_CACHE_HOME": "/nonexistent"}

    def command(self, *args):
        return [BINARY, *args]

    def __call__(self, *args, stdin=b"", status=0, **options):
        options.setdefault("env", self.env)
        result = subprocess.run(
            self.command(*args), input=stdin, capture_output=True, timeout=300, **options
        )
        assert result.returncode == status, result.stderr
        return result

    def error(self, *args, **options):
        """The one line that a failing command prints."""
        lines = self(*args, status=2, **options).stderr.decode().splitlines()
        assert len(lines) == 1
        assert lines[0].startswith("lockstep: ")
        return lines[0]

    def on_terminal(self, *args):
        """What a terminal gets on standard output and standard error."""
        reader, terminal = pty.openpty()
        tty.setraw(terminal)
        process = subprocess.Popen(
            self.command(*args), stdout=terminal, stderr=terminal, env=self.env
        )
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while piece := os.read(reader, 65536):
                shown += piece
        os.close(reader)
        process.wait()
        return shown

    def stats(self, *args, **options):
        return json.loads(self(args[0], "--stats", *args[1:], **options).stderr.splitlines()[-1])


@pytest.fixture(scope="session")
def devices():
    return json.loads(Lockstep("cpu")("devices", "--json").stdout)


@pytest.fixture
def index(tmp_path):
    return tmp_path / "index"


@pytest.fixture
def cpu():
    return Lockstep("cpu")


@pytest.fixture(params=os.environ.get("LOCKSTEP_CLI_DEVICES", "cpu,vulkan,cuda").split(","))
def lockstep(request, devices):
    """The command on each kind of device."""
    if not any(d["usable"] and d["name"].startswith(request.param) for d in devices):
        if request.param == "vulkan" and "CI" in os.environ:
            pytest.fail("no Vulkan device; install mesa-vulkan-drivers")
        pytest.skip(f"no usable {request.param} device")
    return Lockstep(request.param)
