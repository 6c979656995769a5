"""When threads cannot start, a command gives the same result, or status 2 and one line."""

import os
import pty
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest
from quality_helpers import write_clip

EXAMPLES = Path(__file__).parents[2] / "examples/rollout"
# The limit on processes does not bind root, and counts all of a user's.
SPARE_USER = 61000 + os.getpid() % 1000
MIB = 2**20

NEED_NO_THREAD = [
    "uniq lines",
    "find 77 --from-list lines",
    "find json --root rollout",
    "find 7 -d index",
    "find 7 -d index --rank -l 9",
    "index --from-list lines -d out/index",
    "sort keys.npy",
    "sort keys.npy --top 9 --argsort",
    "rollout rollout/duel.json --games 64",
]
QUALITY = "quality -r a.y4m -d b.y4m -n --feature float_ssim --csv"


@pytest.fixture(scope="module")
def folder():
    """The command and its inputs, where any user can reach them."""
    with tempfile.TemporaryDirectory() as name:
        path = Path(name)
        shutil.copy(os.environ["LOCKSTEP_BINARY"], path / "lockstep")
        shutil.copytree(EXAMPLES, path / "rollout")
        (path / "lines").write_text("".join(f"/{i * i % 300_007}\n" for i in range(400_000)))
        np.save(path / "keys.npy", np.random.default_rng(1).integers(0, 2**32, 600_000, "u4"))
        write_clip(path / "a.y4m", size=(320, 240))
        write_clip(path / "b.y4m", size=(320, 240), seed=1)
        (path / "out").mkdir()
        assert run(path, "index --from-list lines -d index").returncode == 0
        for file in (path, *path.rglob("*")):
            file.chmod(0o777 if file.name == "out" else 0o755)
        yield path


def run(folder, line, kind=None, limit=None, stderr=subprocess.PIPE):
    def set_limits():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if kind is not None:
            resource.setrlimit(kind, (limit, limit))

    (folder / "out/index").unlink(missing_ok=True)
    return subprocess.run(
        ["./lockstep", *line.split(), "--threads", "64"],
        cwd=folder,
        env={
            "LOCKSTEP_DEVICE": "cpu",
            "TMPDIR": str(folder / "out"),
            "TERM": "xterm",
            "ASAN_OPTIONS": "detect_leaks=0",  # The leak check needs a thread of its own.
        },
        user=SPARE_USER if os.geteuid() == 0 and kind == resource.RLIMIT_NPROC else None,
        preexec_fn=set_limits,
        stdout=subprocess.PIPE,
        stderr=stderr,
        timeout=120,
    )


def assert_same_or_refused(result, expected, words):
    if result.returncode != 2:
        assert (result.returncode, result.stdout) == (0, expected), result.stderr
        return
    (message,) = result.stderr.decode().splitlines()
    assert any(word in message for word in words), message


@pytest.mark.parametrize("line", NEED_NO_THREAD)
def test_a_limit_on_processes_changes_nothing(folder, line):
    expected = run(folder, line).stdout
    for limit in (1, 2, 5, 30):
        result = run(folder, line, resource.RLIMIT_NPROC, limit)
        assert (result.returncode, result.stdout) == (0, expected), result.stderr


def test_the_self_test_reports_the_checks_that_lack_a_thread(folder):
    result = run(folder, "selftest --device cpu", resource.RLIMIT_NPROC, 1)
    assert result.returncode == 2
    assert b"cannot start a thread to read" in result.stdout


def test_quality_says_when_it_lacks_a_thread(folder):
    expected = run(folder, QUALITY).stdout
    assert run(folder, QUALITY, resource.RLIMIT_NPROC, 1).returncode == 2
    for limit in (1, 2, 3, 4, 30):
        result = run(folder, QUALITY, resource.RLIMIT_NPROC, limit)
        assert_same_or_refused(result, expected, ["cannot start a thread to read"])


def test_the_interactive_search_says_when_it_lacks_a_thread(folder):
    result = run(folder, "find --interactive -d index", resource.RLIMIT_NPROC, 1)
    assert result.returncode == 2
    assert_same_or_refused(result, None, ["cannot start a thread"])


def test_sort_does_without_the_thread_that_shows_progress(folder):
    ends = pty.openpty()
    result = run(folder, "sort keys.npy", resource.RLIMIT_NPROC, 1, stderr=ends[1])
    for end in ends:
        os.close(end)
    assert (result.returncode, result.stdout) == (0, run(folder, "sort keys.npy").stdout)


@pytest.mark.skipif(
    bool(os.environ.get("LOCKSTEP_SANITIZERS")),
    reason="a sanitizer ends the process at a limit on address space",
)
@pytest.mark.parametrize("kind", [resource.RLIMIT_AS, resource.RLIMIT_DATA])
@pytest.mark.parametrize("line", [*NEED_NO_THREAD, QUALITY])
def test_a_limit_on_memory_never_aborts(folder, line, kind):
    expected = run(folder, line).stdout
    for mib in (48, 100, 250, 500, 1200):
        result = run(folder, line, kind, mib * MIB)
        assert_same_or_refused(result, expected, ["memory"])
    assert result.returncode == 0
