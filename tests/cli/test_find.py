import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest


def make_files(root, *names):
    for name in names:
        path = root / os.fsdecode(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def paths_of(result):
    return result.stdout.split(b"\0")[:-1]


def test_flags(lockstep):
    def find(*args, status=0):
        listed = b"/src/Main.c\n/main/util.c\n/src/Main.c\n/doc/main.txt\n"
        return lockstep("find", "--from-list", "-", *args, stdin=listed, status=status).stdout

    assert find("main") == b"/main/util.c\n/doc/main.txt\n"
    assert find("-ib", "MAIN", ".c") == b"/src/Main.c\n"
    assert find("-c", "-i", "main") == b"3\n"
    assert find("-c", "-l", "2", "") == b"2\n"
    assert find("-0", "-l1", "c") == b"/src/Main.c\0"
    assert find("-c", "absent", status=1) == b"0\n"
    assert find("absent", status=1) == b""


@pytest.mark.parametrize(
    "pattern", ["[a,b]", "[[aa]]", "[]", "{}", "%%", "-x", "uniq", "a b", "010", "\udcff"]
)
def test_a_pattern_is_taken_as_typed(cpu, pattern):
    line = os.fsencode(f"/{pattern}\n")
    listed = b"/a\n/b\n/ab\n" + line
    assert cpu("find", "-F", "--from-list", "-", "--", pattern, stdin=listed).stdout == line


def test_crawls_in_one_fixed_order(lockstep, tmp_path):
    names = [f"d{i % 7}/e{i % 31}/f{i}" for i in range(400)] + ["d1.txt", ".hidden/x", "Z"]
    make_files(tmp_path, *names)
    expected = sorted([tmp_path, *tmp_path.rglob("*")], key=lambda path: path.parts)
    for threads in ("1", "2", "7"):
        found = lockstep("find", "-0", "", "--root", tmp_path, "--threads", threads)
        assert paths_of(found) == [os.fsencode(path) for path in expected]


def test_overlapping_roots_and_lists_print_a_path_once(lockstep, tmp_path):
    make_files(tmp_path, "d/sub/x", "d/y", "dd/z")
    roots = ["d/sub", "d", "d/", "d//sub/.", "./d", tmp_path / "d", "dd/../d", "dd"]
    args = [word for root in roots for word in ("--root", root)]
    found = lockstep("find", "", *args, "--from-list", "-", stdin=b"d/y\nnew\n", cwd=tmp_path)
    assert found.stdout.split() == b"d/sub d/sub/x d d/y dd dd/z new".split()


def test_the_file_system_root_is_spelled_with_one_slash(cpu):
    first, second = cpu("find", "", "--root", "//", "-l", "2").stdout.splitlines()
    assert first == b"/"
    assert second == b"/" + min(os.listdir(b"/"))


def test_names_are_bytes(lockstep, tmp_path):
    names = [b"a\nb", b"cr\r", b"\xff\xfe", "ä".encode()]
    make_files(tmp_path, *names)
    found = lockstep("find", "-0", "./", "--root", ".", cwd=tmp_path)
    assert paths_of(found) == [b"./" + name for name in sorted(names)]
    again = lockstep("find", "-0", "", "--read0", "--from-list", "-", stdin=found.stdout * 2)
    assert again.stdout == found.stdout


def test_a_terminal_gets_control_characters_quoted(cpu, tmp_path):
    listed = tmp_path / "list"
    listed.write_bytes(b"a\nb\0it's\x1b[2J\0\xff\xc2\x9b\0pl\xc3\xa4in's\0t\tab\0")
    assert cpu.on_terminal("find", "", "--read0", "--from-list", listed).splitlines() == [
        rb"$'a\nb'",
        rb"$'it\'s\x1B[2J'",
        rb"$'\xFF\xC2\x9B'",
        "pläin's".encode(),
        rb"$'t\tab'",
    ]
    assert b"\x1b" not in cpu.on_terminal("find", "", "--root", "\x1b[2Jmissing")


def test_paths_deeper_than_path_max_with_few_descriptors(lockstep, tmp_path):
    name, depth = "n" * 100, 150
    folder = os.open(tmp_path, os.O_RDONLY)
    for _ in range(depth):
        os.mkdir("sibling", dir_fd=folder)
        os.mkdir(name, dir_fd=folder)
        inner = os.open(name, os.O_RDONLY, dir_fd=folder)
        os.close(folder)
        folder = inner
    os.close(os.open("leaf", os.O_CREAT, dir_fd=folder))
    os.close(folder)

    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))

    deepest = f"{tmp_path}" + f"/{name}" * depth
    for root in (tmp_path, deepest):
        found = lockstep("find", "-b", "leaf", "--root", root, preexec_fn=few_descriptors)
        assert (found.stdout, found.stderr) == (f"{deepest}/leaf\n".encode(), b"")


def test_links_are_listed_and_followed_only_as_roots(cpu, tmp_path):
    make_files(tmp_path, "d/x")
    (tmp_path / "d/loop").symlink_to("..")
    (tmp_path / "d/broken").symlink_to("nowhere")
    (tmp_path / "link").symlink_to("d")
    found = cpu("find", "", "--root", ".", cwd=tmp_path).stdout
    assert found.split() == b". ./d ./d/broken ./d/loop ./d/x ./link".split()
    assert cpu("find", "x", "--root", "link", cwd=tmp_path).stdout == b"link/x\n"


def test_an_unreadable_folder_is_listed_and_warned_about(cpu):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        make_files(root, "d/locked/secret", "d/open")
        root.chmod(0o755)
        (root / "d/locked").chmod(0)
        # Root can read anything, so it runs a copy that another user can reach.
        program = shutil.copy(cpu.command()[0], root)
        user = {"user": 65534} if os.geteuid() == 0 else {}
        command = [program, "find", "", "--root", "d", "--root", "d/locked"]
        found = subprocess.run(command, cwd=root, env=cpu.env, capture_output=True, **user)
    assert (found.returncode, found.stdout) == (0, b"d\nd/locked\nd/open\n")
    assert found.stderr.count(b"\n") == 1
    assert b"warning: d/locked: Permission denied" in found.stderr


def test_a_large_list_reads_the_same_from_a_file_and_a_pipe(lockstep, tmp_path):
    paths = [b"/p/%d/file%d" % (i % 1000, i % 150_000) for i in range(300_000)]
    listed = tmp_path / "list"
    listed.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(paths))
    expected = b"".join(path + b"\n" for path in dict.fromkeys(paths) if b"0/file" in path)
    assert lockstep("find", "0/file", "--from-list", listed).stdout == expected
    piped = lockstep("find", "0/file", "--from-list", "-", stdin=listed.read_bytes())
    assert piped.stdout == expected


def test_a_list_past_4_gib(cpu, tmp_path):
    listed = tmp_path / "sparse"
    with listed.open("wb") as file:
        for offset, path in [(0, b"/first"), (2**32 - 3, b"/across"), (2**32 + 99, b"/first")]:
            file.seek(offset)
            file.write(path)
        file.write(b"\0/last")
    found = cpu("find", "/", "--read0", "--from-list", listed)
    listed.unlink()
    assert found.stdout == b"/first\n/across\n/last\n"


def test_a_list_that_shrinks_is_an_error(cpu, tmp_path):
    listed = tmp_path / "list"
    listed.write_bytes(b"".join(b"/%0100d\n" % i for i in range(400_000)))
    command = cpu.command("find", "/", "--from-list", listed, "--threads", "1")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=cpu.env, **pipes) as process:
        process.stdout.read(1)
        listed.write_bytes(b"")
        assert b"shrank" in process.communicate()[1]
    assert process.returncode == 2


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--root", "."], "no pattern"),
        (["x"], "--root DIR or --from-list FILE"),
        (["x", "--root", ".", "--root", "/missing"], "/missing: No such file"),
        (["x", "--root", ""], "No such file"),
        (["x", "--from-list", "/missing"], "/missing: No such file"),
        (["x", "--from-list", "/"], "Is a directory"),
        (["x", "--root", ".", "-l", "0"], "1 or more"),
        (["x", "--root", ".", "-l", "many"], "whole number"),
        (["x", "--root", ".", "--device", "tpu"], "unknown device 'tpu'"),
        (["x", "--root", ".", "--device", "vulkan:99"], "lockstep devices"),
    ],
)
def test_errors(cpu, args, words):
    assert words in cpu.error("find", *args)


def test_a_utf16_list_is_named(cpu):
    message = cpu.error("find", "a", "--from-list", "-", stdin="/a\r\n".encode("utf-16"))
    assert "standard input: the list is in UTF-16" in message


def test_stats_name_the_device_that_ran(lockstep):
    stats = lockstep.stats("find", "a", "--from-list", "-", stdin=b"/a\n/b\n")
    assert stats["device"].startswith(lockstep.device)
    assert {"search", "dedup"} <= set(stats["stage_seconds"])
    on_gpu = lockstep.device != "cpu"
    assert (stats["submits"], stats["dispatches"] > 0) == (int(on_gpu), on_gpu)
