"""`lockstep index --watch`. How soon a change shows is for the benchmark to say."""

import contextlib
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from index_helpers import eventually, everything, make_files, mounting, walk


def is_watched(cpu, index):
    command = cpu.command("index", "-d", index, "--status", "--json")
    printed = subprocess.run(command, capture_output=True).stdout
    return bool(printed) and json.loads(printed)["watched"]


@contextlib.contextmanager
def watching(cpu, index, *args, program=None, **options):
    command = [program or cpu.command()[0], "index", "-d", index, "--watch", *args]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=cpu.env, **options) as watcher:
        try:
            eventually(lambda: is_watched(cpu, index), True)
            yield watcher
        finally:
            watcher.kill()


def last_words(watcher):
    assert watcher.poll() is None
    watcher.kill()
    return watcher.stderr.read().decode()


@pytest.fixture
def root(tmp_path):
    make_files(tmp_path, "d/a/main.c", "d/a/deep/x", "d/a.txt", "d/b/y")
    return tmp_path / "d"


def test_searches_counts_and_ranks_follow_the_disk(lockstep, cpu, tmp_path, root, index):
    make_files(tmp_path, "outside/sub/main")
    with watching(cpu, index, root) as watcher:
        stored = index.read_bytes()
        make_files(root, "new/er/Straße", b"odd\n\xff")
        (root / "a").rename(root / "c")
        (tmp_path / "outside").rename(root / "inside")
        (root / "b").rename(tmp_path / "b")
        (root / "a.txt").unlink()
        (root / "a.txt").symlink_to("c")
        eventually(lambda: everything(cpu, index), walk(root))
        make_files(root, "c/deep/later", "inside/sub/later")
        make_files(tmp_path, "b/unseen")
        eventually(lambda: everything(cpu, index), walk(root))

        def find(*args):
            return os.fsdecode(lockstep("find", "-d", index, *args).stdout).splitlines()

        assert find("-c", "") == [str(len(walk(root)))]
        assert find("-i", "STRASSE") == [f"{root}/new/er/Straße"]
        assert find("--rank", "-b", "main") == [f"{root}/inside/sub/main", f"{root}/c/main.c"]
        assert find("--fuzzy", "-l", "1", "deeplater") == [f"{root}/c/deep/later"]
        assert f"{root}/a.txt" not in find("--type", "f")
        assert index.read_bytes().startswith(stored)
        assert index.stat().st_size - len(stored) < 300 * len(walk(root))
        assert last_words(watcher) == ""
    assert not is_watched(cpu, index)
    cpu("index", "-d", index)
    assert everything(cpu, index) == walk(root)


def test_new_paths_obey_the_exclusions(cpu, root, index):
    with watching(cpu, index, ".", "--exclude", "./cache", "--exclude", "*.o", cwd=root):
        make_files(root, "cache/junk", "a/x.o", "a/cache/kept", "new/x.o", "z")
        kept = [path for path in walk(root) if b"/d/cache" not in path and path[-2:] != b".o"]
        eventually(lambda: everything(cpu, index), kept)


def churn(root, generator, steps):
    for _ in range(steps):
        one, other = (
            root.joinpath(*generator.choices(["a", "a.b", "b", "c"], k=generator.randint(1, 4)))
            for _ in range(2)
        )
        actions = [
            (os.makedirs, one),
            (os.makedirs, one),
            (Path.touch, one),
            (os.rename, one, other),
            (os.rename, one, other),
            (os.symlink, root.parent / "outside", one),
            (os.unlink, one),
            (shutil.rmtree, one),
        ]
        action, *arguments = generator.choice(actions)
        with contextlib.suppress(OSError):
            action(*arguments)


def test_random_changes_and_kills_leave_a_valid_index(cpu, tmp_path, root, index):
    seed = int(os.environ.get("LOCKSTEP_TEST_SEED", "1"))
    generator = random.Random(seed)
    make_files(tmp_path, "outside/a/b/c")
    cpu("index", "-d", index, root)
    for _ in range(3):
        with watching(cpu, index):
            for _ in range(8):
                churn(root, generator, 60)
                time.sleep(generator.random() / 20)
            eventually(lambda: everything(cpu, index), walk(root))
            churn(root, generator, 300)
            time.sleep(generator.random() / 5)
        paths = everything(cpu, index)
        assert paths == sorted(set(paths)), seed


def test_it_sleeps_at_rest_even_with_the_index_in_its_tree(cpu, root):
    index = root / "index"
    with watching(cpu, index, root) as watcher:
        make_files(root, "new")
        eventually(lambda: everything(cpu, index), walk(root))

        def activity():
            tasks = Path(f"/proc/{watcher.pid}/task").iterdir()
            ticks = [(task / "stat").read_text().split()[13:15] for task in tasks]
            return ticks, index.stat().st_mtime_ns

        def is_still():
            before = activity()
            time.sleep(0.5)
            return activity() == before

        eventually(is_still, True)


def test_an_overflow_is_reported_and_made_up_for(cpu, root, index):
    queue = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if queue > 100_000:
        pytest.skip("inotify's queue is too long to fill quickly")
    with watching(cpu, index, root) as watcher:
        watcher.send_signal(signal.SIGSTOP)
        os.waitpid(watcher.pid, os.WUNTRACED)
        for _ in range(queue // 4 + 1):
            os.rename(root / "a.txt", root / "b.txt")
            os.rename(root / "b.txt", root / "a.txt")
        (root / "a").rename(root / "lost")
        watcher.send_signal(signal.SIGCONT)
        eventually(lambda: everything(cpu, index), walk(root))
        make_files(root, "lost/deep/later")
        eventually(lambda: everything(cpu, index), walk(root))
        assert "overflowed; rescanning" in last_words(watcher)


def test_it_follows_other_writers_and_lists_but_admits_no_second_watcher(
    cpu, tmp_path, root, index
):
    listed, other = tmp_path / "list", tmp_path / "e"
    make_files(other, "x")
    listed.write_text("/1\n")
    with watching(cpu, index, root, "--from-list", listed) as watcher:
        assert "watched already" in cpu.error("index", "-d", index, other, "--watch")
        listed.write_text("/2\n")
        eventually(lambda: everything(cpu, index), [b"/2", *walk(root)])
        cpu("index", "-d", index, "--add", other, "--remove", root)
        make_files(tmp_path, "e/y", "d/unseen")
        eventually(lambda: everything(cpu, index), [b"/2", *walk(other)])
        eventually(lambda: is_watched(cpu, index), True)
        index.unlink()
        assert watcher.wait(60) == 2
        assert b"No such file" in watcher.stderr.read()


def test_a_root_may_go_and_come_back(cpu, tmp_path, root, index):
    with watching(cpu, index, root) as watcher:
        before = walk(root)
        root.rename(tmp_path / "old")
        assert b"it has gone, so its paths are kept" in watcher.stderr.readline()
        assert everything(cpu, index) == before
        make_files(root, "fresh/x")
        eventually(lambda: everything(cpu, index), walk(root))


def test_it_follows_permissions(cpu):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)
        make_files(home, "d/locked/secret")
        (home / "d/locked").chmod(0)
        # Root can read anything, so it runs a copy that another user can reach.
        user = {"user": 65534} if os.geteuid() == 0 else {}
        program = shutil.copy(cpu.command()[0], home)
        with watching(cpu, home / "index", home / "d", program=program, **user):
            for mode, count in ((0o755, 3), (0, 2), (0o755, 3)):
                (home / "d/locked").chmod(mode)
                eventually(lambda: len(everything(cpu, home / "index")), count)


def test_it_follows_mounts(cpu, tmp_path, root):
    script = """
        shows() { for _ in $(seq 2000); do eval "$1" && return; sleep 0.02; done; exit 1; }
        "$0" index -d index d --watch 2>said & trap "kill $!" EXIT
        shows 'lockstep index -d index --status | grep -q "watched: *yes"'
        mount -t tmpfs tmpfs d/b
        touch d/b/first
        shows 'lockstep find -d index b/first'
        touch d/b/second
        shows 'lockstep find -d index b/second'
        umount d/b
        shows 'grep "not mounted" said'
        touch d/third
        shows 'lockstep find -d index d/third'
        lockstep find -d index b/second
    """
    mounting(cpu, tmp_path, script)
