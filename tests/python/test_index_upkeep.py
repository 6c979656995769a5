"""An index that stays current, from Python."""

import os
import shutil
import subprocess
import sys
import time
from datetime import datetime, timedelta, timezone

import pytest

from lockstep import PathIndex


def wait_until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def index(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "x.o").touch()
    return PathIndex.build(tmp_path / "index", roots=tmp_path / "a")


def test_sources_can_be_added_and_removed(index, tmp_path):
    index.add(tmp_path / "b", exclude="*.o")
    assert index.search("") == [str(tmp_path / "a"), str(tmp_path / "b")]
    index.remove([tmp_path / "a"])
    status = index.status()
    assert (status.roots, status.exclude, status.paths) == ([str(tmp_path / "b")], ["*.o"], 1)
    assert abs(datetime.now(timezone.utc) - status.updated) < timedelta(minutes=10)
    with pytest.raises(ValueError, match="not one of its sources"):
        index.remove(tmp_path / "a")
    with pytest.raises(ValueError, match="in memory"):
        PathIndex.from_paths("/a").watch()


def test_every_open_index_sees_what_a_watcher_writes(index, tmp_path):
    other = PathIndex(tmp_path / "index")
    with index.watch():
        assert index.status().watched
        with pytest.raises(OSError, match="watched already"):
            other.watch()
        (tmp_path / "a/x.o").rename(tmp_path / "a/new")
        wait_until(lambda: other.search("*/a/*") == [str(tmp_path / "a/new")])
        assert (len(index), index.count("*/new")) == (2, 1)
    assert not index.status().watched


def test_a_watcher_outlives_a_fork_and_ends_with_the_program(index, tmp_path):
    program = """if True:
        import os, time, lockstep
        index = lockstep.PathIndex("index")
        index.watch()
        if os.fork() == 0:
            os._exit(index.count("*/x.o"))
        assert os.waitstatus_to_exitcode(os.wait()[1]) == 1
        open("a/new", "w").close()
        while not index.count("*/new"):
            time.sleep(0.01)
    """
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True, timeout=120)
    assert not index.status().watched


def test_an_index_that_is_overwritten_while_open_raises(index, tmp_path):
    PathIndex.build(tmp_path / "other", lists=os.devnull)
    shutil.copy(tmp_path / "other", tmp_path / "index")
    with pytest.raises(OSError, match="overwritten while it was open"):
        index.count("x")
