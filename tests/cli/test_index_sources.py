"""What an index takes from its folders: exclusions, mounts, and changes to its sources."""

import json
import os
import shutil
import subprocess
import time

import pytest
from index_helpers import everything, let_stamps_settle, make_files, mounting, walk


@pytest.mark.parametrize("root", [".", "../tree", "src", "./src/", "{tree}"])
@pytest.mark.parametrize(
    "pattern", ["./cache", "./src/*.o", "../tree/cache", "src/cache", "tree", "cache/", "*/s?c/c*"]
)
def test_an_exclusion_means_the_same_as_for_a_crawl(cpu, tmp_path, index, root, pattern):
    tree = tmp_path / "tree"
    make_files(tree, "cache/junk", "src/cache/junk", "src/main.c", "src/main.o")
    arguments = [root.format(tree=tree), "--exclude", pattern]

    def printed(*args):
        command = cpu.command("find", *args, "")
        lines = subprocess.run(command, cwd=tree, capture_output=True).stdout.splitlines()
        return sorted(os.path.normpath(tree / os.fsdecode(line)) for line in lines)

    cpu("index", "-d", index, *arguments, cwd=tree)
    assert printed("-d", index) == printed("--root", *arguments)
    make_files(tree, "cache/more", "src/cache/more", "src/more.o")
    cpu("index", "-d", index, cwd="/")
    assert printed("-d", index) == printed("--root", *arguments)


def test_an_absolute_exclusion_holds_under_a_relative_root(cpu, tmp_path, index):
    make_files(tmp_path, "d/cache/junk")
    cpu("index", "-d", index, "d", "--exclude", tmp_path / "d/cache", cwd=tmp_path)
    assert everything(cpu, index) == [os.fsencode(tmp_path / "d")]


def below(lockstep, index, folder):
    return [os.path.relpath(os.fsdecode(path), folder) for path in everything(lockstep, index)]


@pytest.mark.parametrize("root", ["t", "t/my disk", "t/my disk/sub", "link"])
@pytest.mark.parametrize("mount", ["-t tmpfs tmpfs", "--bind elsewhere"])
def test_a_refresh_keeps_the_paths_of_a_disk_until_it_is_back(cpu, tmp_path, index, root, mount):
    make_files(tmp_path, "t/my disk/underneath", "t/other")
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "link").symlink_to("t/my disk/sub")
    plug = f"mount {mount} 't/my disk'; mkdir -p 't/my disk/sub'; touch 't/my disk/sub/a'"
    mounting(cpu, tmp_path, f"{plug}; lockstep index -d index '{root}'")
    before = everything(cpu, index)
    assert any(path.endswith(b"/a") for path in before)

    for name in ("new", "newer", "newer"):
        make_files(tmp_path, f"t/{name}")
        assert b"its disk is not mounted" in cpu("index", "-d", index).stderr
        assert [path for path in everything(cpu, index) if b"/t/new" not in path] == before
    assert ("t/newer" in below(cpu, index, tmp_path)) == (root == "t")

    said = mounting(
        cpu, tmp_path, f"{plug}; mv 't/my disk/sub/a' 't/my disk/sub/b'; lockstep index -d index"
    )
    assert said == ""
    names = {os.path.basename(path) for path in everything(cpu, index)}
    assert names & {b"a", b"b", b"underneath"} == {b"b"}


def test_a_folder_that_was_emptied_or_made_again_is_no_absent_disk(cpu, tmp_path, index):
    root = tmp_path / "d"
    make_files(root, "sub/a")
    cpu("index", "-d", index, root)
    root.rename(tmp_path / "old")
    (root / "sub").mkdir(parents=True)
    assert cpu("index", "-d", index).stderr == b""
    assert everything(cpu, index) == walk(root)


@pytest.mark.parametrize(
    ("binds", "arguments", "files"),
    [
        (["t/m t/a"], "t", ["t/m/f"]),
        (["t/m t/z", "t/z t/a"], "t", ["t/m/f"]),
        (["t t/a"], "t", ["t/m/f"]),
        (["t/m t/m"], "t", ["t/m/f"]),
        (["t/m t/a"], "link", ["link/m/f"]),
        (["t/m t/a"], "t --one-file-system", ["t/m/f"]),
        (["out t/a"], "t out", ["out/f", "t/m/f"]),
        # The original is not indexed, so the first bind mount is the only way to its files.
        (["out t/z", "out t/a"], "t", ["t/m/f", "t/z/f"]),
        (["t/m t/a"], "t --exclude t/m", ["t/a/f"]),
        (["t/m t/a"], "t/a", ["t/a/f"]),
        ([". t/a"], "t", ["t/a/out/f", "t/m/f"]),
    ],
)
def test_a_bind_mount_does_not_repeat_a_folder(cpu, tmp_path, index, binds, arguments, files):
    make_files(tmp_path, "t/m/f", "out/f")
    for name in ("t/a", "t/z"):
        (tmp_path / name).mkdir()
    (tmp_path / "link").symlink_to("t")
    script = "".join(f"mount --bind {bind}; " for bind in binds)
    script += f"lockstep index -d index {arguments}; touch t/new; lockstep index -d index"
    assert mounting(cpu, tmp_path, script) == ""
    paths = below(cpu, index, tmp_path)
    assert [path for path in paths if path.endswith("/f")] == files
    assert {"t/a", "link/a"} & set(paths)


def test_a_refresh_enters_a_folder_that_a_bind_mount_no_longer_hides(cpu, tmp_path, index):
    make_files(tmp_path, "t/original/f", "t/bind/hidden")
    let_stamps_settle(tmp_path / "t")
    mounting(cpu, tmp_path, "mount --bind t/original t/bind; lockstep index -d index t")
    assert cpu("index", "-d", index).stderr == b""
    assert everything(cpu, index) == walk(tmp_path / "t")


def test_sources_can_be_added_and_removed(cpu, tmp_path, index):
    make_files(tmp_path, "a/1", "a/1.o", "b/2", "b/2.o", "b/sub/3", "c/4", "c/cache/5")

    def after(*args):
        cpu("index", "-d", index, *args, cwd=tmp_path)
        return " ".join(below(cpu, index, tmp_path))

    assert after("--add", "a", "--exclude", "*.o") == "a a/1"
    assert after("--add", "b/", "--add", "./a", "--add", "b/sub") == "a a/1 b b/2 b/sub b/sub/3"
    shutil.rmtree(tmp_path / "a")
    assert after("--remove", "a", "--remove", "b") == "b/sub b/sub/3"
    assert after("--add", "./c", "--exclude", "./c/cache") == "b/sub b/sub/3 c c/4"
    assert "exclude it" in cpu.error("index", "-d", index, "--remove", tmp_path / "c/4")
    assert "not one of its sources" in cpu.error("index", "-d", index, "--remove", "/other")
    cpu("index", "-d", index, "--remove", "c", "--remove", "b/sub", cwd=tmp_path)
    cpu("find", "-d", index, "", status=1)


def test_status_tells_the_sources_the_count_and_the_age(cpu, tmp_path, index):
    make_files(tmp_path, "d\x1b/x", "d\x1b/y.o")
    (tmp_path / "list").write_text("/listed\n")
    let_stamps_settle(tmp_path)
    cpu("index", "-d", index, "d\x1b", "--from-list", "list", "--exclude", "*.o", cwd=tmp_path)
    os.utime(index, (0, time.time() - 3.5 * 3600))
    assert cpu("index", "-d", index, "--status").stdout.decode().splitlines() == [
        f"index:    {index}",
        f"folder:   $'{tmp_path}/d\\x1B'",
        f"list:     {tmp_path}/list",
        "exclude:  *.o",
        "paths:    3",
        "format:   2",
        "age:      3 hours",
        "watched:  no",
    ]
    cpu("index", "-d", index)
    status = json.loads(cpu("index", "-d", index, "--status", "--json").stdout)
    assert status["age_seconds"] < 3600
    assert (status["roots"], status["paths"]) == ([f"{tmp_path}/d\x1b"], 3)
    cpu("index", "-d", index, "--remove", tmp_path / "list")
    assert b"/listed" not in everything(cpu, index)
