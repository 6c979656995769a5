"""What people use fd, ripgrep and fzf for: filters on files, Git's rules, and fuzzy terms."""

import os
import random
import shutil
import subprocess
import time

import pytest

DAY = 86_400


def tool(name):
    if not shutil.which(name):
        (pytest.fail if "CI" in os.environ else pytest.skip)(f"{name} is not installed")
    return name


def write(root, files):
    for name, contents in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(contents)


def found(lockstep, root, *args):
    """The matches below the root, without it."""
    result = subprocess.run(
        lockstep.command("find", "-0", "--root", root, *args), env=lockstep.env, capture_output=True
    )
    assert result.returncode in (0, 1), result.stderr
    paths = os.fsdecode(result.stdout).split("\0")[:-1]
    return [os.path.relpath(path, root) for path in paths if path != str(root)]


def test_sizes_are_inclusive_and_only_of_regular_files(cpu, tmp_path):
    write(tmp_path, {f"d/{size:04}": bytes(size) for size in (0, 999, 1000, 1024, 1025)})
    (tmp_path / "link").symlink_to("d/1024")
    assert found(cpu, tmp_path, "--size", "+1k") == ["d/1000", "d/1024", "d/1025"]
    assert found(cpu, tmp_path, "--size", "-1KiB", "--size", "+1000") == ["d/1000", "d/1024"]
    assert found(cpu, tmp_path, "--size", "0b") == ["d/0000"]


def test_times_are_durations_or_local_dates(cpu, tmp_path):
    times = {"a": 946_684_799, "b": 946_684_800, "c": time.time() - 3 * DAY, "d": time.time() - 60}
    for name, seconds in times.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (seconds, seconds))
    cpu.env["TZ"] = "XXX-2"
    assert found(cpu, tmp_path, "--changed-within", "1h30min") == ["d"]
    assert found(cpu, tmp_path, "--changed-within", "1 week", "--changed-before", "2d") == ["c"]
    assert found(cpu, tmp_path, "--changed-before", "2000-01-01 02:00") == ["a"]
    assert found(cpu, tmp_path, "--changed-after", "@946684800") == ["b", "c", "d"]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--size", "1.5M"], "'1.5M' is not a size"),
        (["--size", "+99999999999T"], "is not a size"),
        (["--size", ""], "is not a size"),
        (["--changed-within", "5"], "--changed-within: '5' is not a time"),
        (["--changed-before", "2025-02-30"], "is not a time"),
        (["--changed-before", "99999999y"], "is not a time"),
        (["--contains", "x" * 8193], "limit of 8192"),
        (["--contains", "a", "--contains", "b"], "given once"),
        (["--max-depth", "1", "--from-list", "-"], "are for crawls"),
        (["--fuzzy", "--regex", "a"], "--fuzzy contradicts"),
    ],
)
def test_a_bad_filter_is_explained(cpu, tmp_path, args, message):
    assert message in cpu.error("find", "--root", tmp_path, *args)


def test_max_depth_counts_from_each_root(cpu, tmp_path):
    write(tmp_path, {"a/b/c/d": b"", "e": b""})
    assert found(cpu, tmp_path, "--max-depth", "0") == []
    assert found(cpu, tmp_path, "--max-depth", "2") == ["a", "a/b", "e"]
    nested = found(cpu, tmp_path, "--max-depth", "1", "--root", tmp_path / "a/b")
    assert nested == ["a", "e", "a/b", "a/b/c"]


def test_contains_reads_the_bytes_of_regular_files_from_any_source(lockstep, tmp_path):
    root = tmp_path / "root"
    straddling = {f"at/{start}": bytes(start) + b"needle" for start in range(131_065, 131_074)}
    write(root, {"b.txt": b"\xff\0needle\n", "c.txt": b"Needle", "d.txt": b"", **straddling})
    (root / "link").symlink_to("b.txt")
    os.mkfifo(root / "pipe")
    expected = [*straddling, "b.txt"]
    assert found(lockstep, root, "--contains", "needle") == expected
    assert found(lockstep, root, "--contains", "needle", "-i", "*.TXT") == ["b.txt"]
    assert found(lockstep, root, "--contains", "", "--ext", "txt") == ["b.txt", "c.txt"]

    lockstep("index", root, "-d", tmp_path / "index")
    (root / "b.txt").unlink()
    listed = "".join(f"{root / name}\n" for name in expected).encode()
    for source in (["-d", tmp_path / "index"], ["--from-list", "-"]):
        result = lockstep("find", *source, "--contains", "needle", stdin=listed)
        assert (result.stdout.splitlines(), result.stderr) == (listed.splitlines()[:-1], b"")


@pytest.mark.skipif(not os.path.exists("/proc/self/mem"), reason="there is no /proc")
def test_contains_warns_of_a_file_that_it_cannot_read_and_opens_no_other(cpu):
    listed = b"/proc/self/mem\n/proc/self/status\n"
    result = cpu("find", "--from-list", "-", "--contains", "Name:", stdin=listed)
    assert result.stdout == b"/proc/self/status\n"
    assert b"warning: /proc/self/mem: " in result.stderr
    assert not cpu("find", "--from-list", "-", "--contains", "Name:", "stat", stdin=listed).stderr


def git(folder, *args):
    environment = {"PATH": os.environ["PATH"], "HOME": "/nonexistent", "GIT_CONFIG_NOSYSTEM": "1"}
    command = [tool("git"), "-C", folder, *args]
    return subprocess.run(command, env=environment, check=True, capture_output=True).stdout


def test_random_ignore_rules_leave_what_git_leaves(cpu, tmp_path):
    draw = random.Random(7)
    folders = ["", "a/", "b/", "a/a/", "a/b/", "a/b/a/"]
    names = ["x.o", "ab", "#c", "!d", "e "]
    parts = ["a", "b", "*", "**", "*.o", "?", "[ab]", "a*", "[!a]*", "\\#c", "#c", "\\!d", "e\\ "]
    write(tmp_path, {folder + name: b"" for folder in folders for name in names})
    git(tmp_path, "init", "-q")

    def rule():
        body = "/".join(draw.choices(parts, k=draw.choice([1, 1, 2, 3])))
        return draw.choice(["", "", "/", "!", "!/"]) + body + draw.choice(["", "", "/", "  "])

    for _ in range(60):
        rules = {
            name: draw.choice(["", "\ufeff"])
            + draw.choice(["\n", "\r\n"]).join(rule() for _ in range(draw.randrange(4)))
            for name in (".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude")
        }
        write(tmp_path, {name: text.encode() for name, text in rules.items()})
        for root in (tmp_path, tmp_path / "a/b"):
            kept = git(root, "ls-files", "-z", "--others", "--exclude-standard")
            # A root is searched even if it is ignored itself, as fd and ripgrep have it.
            if kept or root == tmp_path:
                ours = found(cpu, root, "--gitignore", "--type", "f")
                assert sorted(ours) == sorted(kept.decode().split("\0")[:-1]), rules


def test_ignore_rules_need_no_repository_and_stop_at_an_inner_one(cpu, tmp_path):
    write(tmp_path, {".gitignore": b"*.o\n[z-a]", "a.o": b"", "in/.git/x": b"", "in/b.o": b""})
    assert found(cpu, tmp_path, "--gitignore") == [".gitignore", "in", "in/b.o"]


def test_fuzzy_terms_match_what_fzf_matches(lockstep):
    draw = random.Random(11)
    letters = [*"abikABK/._ ", "é", "É", "ß", "İ", "\u212a", "日"]
    paths = {"/" + "".join(draw.choices(letters, k=draw.randint(1, 12))) for _ in range(2000)}
    listed = "".join(f"{path}\n" for path in sorted(paths)).encode()
    for _ in range(40 if lockstep.device == "cpu" else 3):
        pattern = "a" + "".join(draw.choices([*letters, "\\ "], k=draw.randint(0, 4)))
        theirs = subprocess.run(
            [tool("fzf"), "--literal", "--filter", pattern], input=listed, capture_output=True
        )
        ours = lockstep(
            "find", "--fuzzy", "--from-list", "-", pattern, stdin=listed, status=theirs.returncode
        )
        assert sorted(ours.stdout.splitlines()) == sorted(theirs.stdout.splitlines()), pattern


def test_fuzzy_prints_the_best_first_from_any_source(lockstep, tmp_path):
    write(tmp_path / "t", {"domain.c": b"", "main/x.c": b"", "src/main.c": b""})
    lockstep("index", "t", "-d", "index", cwd=tmp_path)
    for source in (["--root", tmp_path / "t"], ["-d", tmp_path / "index"]):
        best = lockstep("find", *source, "--fuzzy", "-b", "-l", "1", "main c").stdout
        assert best == os.fsencode(tmp_path / "t/src/main.c\n")
        assert lockstep("find", *source, "--fuzzy", "-bc", "main c").stdout == b"2\n"
