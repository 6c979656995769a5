"""What the tests of `lockstep index` share."""

import os
import shutil
import subprocess
import time

import pytest


def make_files(root, *names):
    for name in names:
        path = root / os.fsdecode(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def let_stamps_settle(folder):
    """A folder that changed within a tick of being read is read again next time."""
    time.sleep(3.1 if folder.stat().st_ctime_ns % 10**7 == 0 else 0.05)


def everything(lockstep, index, *args):
    return lockstep("find", "-0", "-d", index, "", *args).stdout.split(b"\0")[:-1]


def walk(root):
    return sorted(os.fsencode(path) for path in [root, *root.rglob("*")])


def eventually(get, expected):
    deadline = time.monotonic() + 60
    while (value := get()) != expected and time.monotonic() < deadline:
        time.sleep(0.02)
    assert value == expected


def mounting(lockstep, folder, script):
    """Runs a shell script that has mounts of its own, and returns its standard error."""
    unshare = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode != 0:
        pytest.skip("no mount namespace can be made here")
    script = f'lockstep() {{ "$0" "$@"; }}\n{script}'
    command = [*unshare, "sh", "-ec", script, *lockstep.command()]
    result = subprocess.run(
        command, cwd=folder, env=lockstep.env, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    return result.stderr
