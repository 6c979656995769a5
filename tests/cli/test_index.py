"""`lockstep index`, and `lockstep find` on what it writes."""

import json
import os
import re
import resource
import shutil
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest
from index_helpers import everything, let_stamps_settle, make_files, mounting, walk

FORMAT_1, FORMAT_2 = (Path(__file__).parents[1] / "data" / f"format-{n}.index" for n in (1, 2))


def folders_read(cpu, *args):
    return int(re.search(rb"folders read: (\d+)", cpu.on_terminal("index", *args))[1])


def test_the_default_index_is_private_and_find_says_how_to_make_it(cpu, tmp_path):
    make_files(tmp_path, "d/sub/x.c")
    cpu.env["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    assert "make one with 'lockstep index DIR'" in cpu.error("find", "x.c")
    assert "lockstep index DIR" in cpu.error("index")
    made = cpu("index", "d", cwd=tmp_path, umask=0)
    assert made.stdout + made.stderr == b""
    assert cpu("find", "x.c").stdout == os.fsencode(tmp_path / "d/sub/x.c\n")
    folder = tmp_path / "cache/lockstep"
    assert [(f.name, f.stat().st_mode & 0o777) for f in folder.iterdir()] == [
        ("paths.index", 0o600)
    ]
    assert folder.stat().st_mode & 0o777 == 0o700
    cpu.env.update(XDG_CACHE_HOME="", HOME=str(tmp_path))
    assert f"{tmp_path}/.cache/lockstep/paths.index" in cpu.error("find", "x.c")


def test_overlapping_sources_never_repeat_a_path(lockstep, tmp_path):
    make_files(tmp_path, "d/sub/x", "d/y", b"d/new\nline\xff", "e/z")
    listed = os.fsencode(tmp_path / "d/y") + b"\r\nrelative\r\n"
    sources = ["d/sub", "d/", "./d", "e/../d", "--from-list", "-"]
    lockstep("index", "-d", "a\\:b", *sources, stdin=listed, cwd=tmp_path)
    lockstep("index", "-d", "c", "d/sub", "e", cwd=tmp_path)
    first = [*walk(tmp_path / "d"), b"relative"]
    assert everything(lockstep, f"{tmp_path}/a\\:b") == first
    both = first + walk(tmp_path / "e")
    assert everything(lockstep, f"{tmp_path}/a\\:b:{tmp_path}/c") == both
    assert everything(lockstep, f"{tmp_path}/a\\:b", "-d", tmp_path / "c") == both
    mixed = ["-d", "a\\:b:c", "--root", tmp_path / "e", "--from-list", "-"]
    counted = lockstep("find", "-c", "", *mixed, stdin=listed, cwd=tmp_path)
    assert int(counted.stdout) == len(both)


@pytest.mark.parametrize(
    ("args", "names"),
    [
        (["--type", "d", "-b", "src"], ["src"]),
        (["--type", "f", "-b", "main"], ["main.o", "src/Straße/main", "src/main.c"]),
        (["--ext", "c,.h", "--ext", "o"], ["main.o", "src/main.c", "src/x.h"]),
        (["-i", "STRASSE/"], ["src/Straße/main"]),
        (["-F", "[1]*"], ["[1]*"]),
        (["-b", "main", "--exclude", "src", "--exclude", "*.o"], ["main.link"]),
        (["-b", "main", "--rank", "-l", "3"], ["src/Straße/main", "main.o", "main.link"]),
        (["-b", "main", "--rank", "--type", "f", "--ext", "c"], ["src/main.c"]),
    ],
)
def test_a_query_means_the_same_for_every_source(lockstep, tmp_path, index, args, names):
    root, listed = tmp_path / "root", tmp_path / "list"
    make_files(root, "src/main.c", "src/x.h", "src/Straße/main", "main.o", "[1]*")
    (root / "main.link").symlink_to("src")
    listed.write_bytes(b"\n".join(walk(root)))
    lockstep("index", "-d", index, root)
    lockstep("index", "-d", f"{index}2", "--from-list", listed)
    expected = "".join(f"{root}/{name}\n" for name in names).encode()
    for source in (["-d", index], ["-d", f"{index}2"], ["--root", root], ["--from-list", listed]):
        assert lockstep("find", *source, *args).stdout == expected


def test_existing_looks_at_the_disk_and_type_at_the_index(lockstep, tmp_path, index):
    make_files(tmp_path, "d/gone/x", "d/kept")
    (tmp_path / "d/broken").symlink_to("nowhere")
    lockstep("index", "-d", index, tmp_path / "d")
    shutil.rmtree(tmp_path / "d/gone")
    assert everything(lockstep, index, "-e") == walk(tmp_path / "d")
    assert lockstep("find", "-d", index, "-c", "-e", "--rank", "d/").stdout == b"2\n"
    assert lockstep("find", "-d", index, "-c", "--type", "d").stdout == b"2\n"


def test_literal_turns_quoting_off(cpu, index):
    cpu("index", "-d", index, "--read0", "--from-list", "-", stdin=b"/tab\tbed\0")
    assert cpu.on_terminal("find", "-d", index, "tab") == b"$'/tab\\tbed'\n"
    assert cpu.on_terminal("find", "-d", index, "-N", "tab") == b"/tab\tbed\n"


def test_a_refresh_reads_only_the_folders_that_changed(cpu, tmp_path, index):
    root = tmp_path / "d"
    make_files(root, *(f"{a}/{b}/f" for a in "abc" for b in "xyz"), "a/skip/f", "a/x/f.o")
    let_stamps_settle(root)
    assert folders_read(cpu, "-d", index, root, "--exclude", "skip", "--exclude", "*.o") == 13
    written = index.stat().st_ino
    assert folders_read(cpu, "-d", index) == 0
    assert index.stat().st_ino == written

    times = (root / "a/x").stat()
    make_files(root, "a/x/new", "a/x/new.o")
    os.utime(root / "a/x", ns=(times.st_atime_ns, times.st_mtime_ns))
    shutil.rmtree(root / "b/y")
    (root / "b/y").touch()
    let_stamps_settle(root)
    assert folders_read(cpu, "-d", index) == 2
    kept = [path for path in walk(root) if b"/skip" not in path and not path.endswith(b".o")]
    assert everything(cpu, index) == kept
    cpu("index", "-d", f"{index}2", root, "--exclude", "skip", "--exclude", "*.o")
    assert index.read_bytes() == Path(f"{index}2").read_bytes()


def test_a_refresh_sees_changes_made_in_the_same_instant(cpu, tmp_path, index):
    root = tmp_path / "d"
    make_files(root, "a/f", "b/g")
    cpu("index", "-d", index, root)
    for step in range(8):
        (root / "a").rename(root / "c")
        (root / "b").rename(root / "a")
        (root / "c").rename(root / "b")
        make_files(root, f"a/{step}")
        cpu("index", "-d", index)
        assert everything(cpu, index) == walk(root)


def test_a_refresh_reads_a_list_again_but_not_a_pipe(cpu, tmp_path, index):
    (tmp_path / "list").write_bytes(b"/b\0/a\0")
    cpu("index", "-d", index, "--read0", "--from-list", "list", cwd=tmp_path)
    (tmp_path / "list").write_bytes(b"/b\0/c\0")
    cpu("index", "-d", index)
    assert everything(cpu, index) == [b"/b", b"/c"]
    (tmp_path / "list").unlink()
    assert "list: No such file" in cpu.error("index", "-d", index)
    assert everything(cpu, index) == [b"/b", b"/c"]
    cpu("index", "-d", index, "--from-list", "-", stdin=b"/p\n")
    assert "came from a pipe" in cpu.error("index", "-d", index)


def test_an_unreadable_folder_is_listed_and_read_once_it_can_be(cpu):
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        make_files(root, "d/locked/secret")
        root.chmod(0o777)
        (root / "d/locked").chmod(0)
        # Root can read anything, so it runs a copy that another user can reach.
        program = shutil.copy(cpu.command()[0], root)
        user = {"user": 65534} if os.geteuid() == 0 else {}

        def warnings(*args):
            command = [program, "index", "-d", "index", *args]
            return subprocess.run(command, cwd=root, capture_output=True, check=True, **user).stderr

        let_stamps_settle(root)
        assert b"d/locked: Permission denied" in warnings("d")
        assert b"d/locked: " in warnings()
        assert len(everything(cpu, root / "index")) == 2
        (root / "d/locked").chmod(0o755)
        assert warnings() == b""
        assert everything(cpu, root / "index") == walk(root / "d")


def test_a_pseudo_file_system_is_entered_only_as_a_root(cpu, index):
    others = [f"--exclude=/{name}" for name in os.listdir("/") if name != "proc"]
    cpu("index", "-d", index, "/", *others)
    assert everything(cpu, index) == [b"/", b"/proc"]
    cpu("index", "-d", index, "/proc/self/fd/")
    assert b"/proc/self/fd/0" in everything(cpu, index)


@pytest.mark.skipif(not os.path.ismount("/dev/shm"), reason="/dev/shm is not a mount point")
def test_one_file_system(cpu, index):
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as file:
        cpu("index", "-d", index, "/dev")
        assert file.name.encode() in everything(cpu, index)
        cpu("index", "-d", index, "/dev", "--one-file-system")
        assert everything(cpu, index, "/dev/shm") == [b"/dev/shm"]


def numbered(prefix, count):
    return b"".join(b"/%s/%d/%x\n" % (prefix, i % 97, i * 2654435761) for i in range(count))


def test_a_full_disk_or_a_kill_leaves_the_old_index_whole(cpu, tmp_path, index):
    cpu("index", "-d", index, "--from-list", "-", stdin=b"/old\n")
    old, command = index.read_bytes(), ["index", "-d", index, "--from-list", "-"]

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    message = cpu.error(*command, stdin=numbered(b"new", 20_000), preexec_fn=little_room)
    assert "nothing was changed, so free some space" in message
    with subprocess.Popen(cpu.command(*command), stdin=subprocess.PIPE) as writer:
        writer.stdin.write(numbered(b"new", 100_000))  # More than a pipe holds.
        writer.stdin.flush()
        writer.kill()
    assert index.read_bytes() == old
    assert list(tmp_path.iterdir()) == [index]


def test_readers_and_writers_at_once_see_only_whole_indexes(cpu, tmp_path, index):
    for name, count in (("a", 20_000), ("b", 30_000)):
        (tmp_path / name).write_bytes(numbered(name.encode(), count))
    cpu("index", "-d", index, "--from-list", tmp_path / "a")
    for _ in range(4):
        sources = (["--from-list", tmp_path / "a"], ["--from-list", tmp_path / "b"], [])
        writers = [subprocess.Popen(cpu.command("index", "-d", index, *s)) for s in sources]
        while True:
            assert cpu("find", "-d", index, "-c", "*/?/*/*").stdout in (b"20000\n", b"30000\n")
            if all(writer.poll() is not None for writer in writers):
                break
        assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "index"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda data: b"", "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:], "damaged"),
        (lambda data: data[:8] + b"\3" + data[9:], "format 3, newer than"),
        (lambda data: b"\0plocate" + data[8:], "not a Lockstep index"),
    ],
)
def test_a_bad_index_is_named(cpu, index, change, words):
    index.write_bytes(change(FORMAT_1.read_bytes()))
    message = cpu.error("find", "-d", index, "absent")
    assert f"{index}: " in message
    assert words in message
    assert "lockstep index DIR" in message


def test_a_refresh_mends_damage(cpu, tmp_path, index):
    make_files(tmp_path, "d/x")
    cpu("index", "-d", index, tmp_path / "d")
    with index.open("r+b") as file:
        file.seek(70)
        file.write(b"oops")
    assert b"damaged; reading everything again" in cpu("index", "-d", index).stderr
    assert everything(cpu, index) == walk(tmp_path / "d")


def test_only_an_index_is_replaced_and_a_link_to_one_stays(cpu, tmp_path, index):
    index.write_bytes(b"my notes")
    assert "left alone" in cpu.error("index", "-d", index, tmp_path)
    assert index.read_bytes() == b"my notes"
    (tmp_path / "link").symlink_to("target")
    cpu("index", "-d", tmp_path / "link", "--from-list", "-", stdin=b"/a\n")
    assert everything(cpu, tmp_path / "target") == [b"/a"]


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["index", "-d", "i", "/missing"], "/missing: No such file"),
        (["index", "-d", "missing/i", "."], "missing/i: No such file"),
        (["index", "-d", ".", "."], "not a Lockstep index"),
        (["index", "-d", "i:j", "."], "several indexes"),
        (["index", "-d", "i", "--exclude", "x"], "keeps the index's own options"),
        (["index", "-d", "i", "--from-list", "-"], "NUL byte"),
        (["index", "-d", "i", ".", "--add", "."], "give one kind"),
        (["index", "-d", "i", "--add", "/missing"], "/missing: No such file"),
        (["index", "-d", "i", "--remove", "."], "i: No such file"),
        (["index", "-d", "i", "--status"], "i: No such file"),
        (["index", "-d", "i", "--status", "."], "changes nothing"),
        (["index", "-d", "i", "--json"], "for --status"),
        (["index", "-d", "i", "--watch"], "i: No such file"),
        (["index", "-d", "i", "--watch", "--from-list", "-"], "cannot be watched"),
        (["find", "-d", "i", "x"], "i: No such file"),
        (["find", "-d", ".", "x"], "not a regular file"),
        (["find", "--root", ".", "--type", "l"], "f for files"),
        (["find", "--root", ".", "--ext", "c,"], "extension is empty"),
        (["find", "--root", ".", "--regex", "a(b"], "the pattern 'a(b': a group is not closed"),
        (["find", "--root", ".", "-rF", "a"], "contradicts"),
    ],
)
def test_errors(cpu, tmp_path, args, words):
    assert words in cpu.error(*args, cwd=tmp_path, stdin=b"/a\n/b\0c\n")
    assert list(tmp_path.iterdir()) == []


def format_1_paths():
    """The fixture is a crawl of /fixture and a list. It must never be made again."""
    crawled = ["", "/Straße", "/Straße/A\u0308rger.txt", "/empty", "/link", "/main.c"]
    listed = [f"/listed/{i // 100}/{'long-' * (i % 50 // 49 * 30)}{i}.html" for i in range(700)]
    paths = [f"/fixture{path}" for path in crawled] + listed + ["relative", "/listed/slash/"]
    return sorted([path.encode() for path in paths] + [b"/new\nline\xff"])


def test_format_1_opens(lockstep):
    def find(*args):
        return lockstep("find", "-d", FORMAT_1, *args).stdout.decode().splitlines()

    assert everything(lockstep, FORMAT_1) == format_1_paths()
    assert find("-i", "STRASSE/ärger") == ["/fixture/Straße/A\u0308rger.txt"]
    assert find("/6/651.") == ["/listed/6/651.html"]
    assert find("-b", "*sh") == ["/listed/slash/"]
    assert find("fixture", "--type", "d") == ["/fixture", "/fixture/Straße", "/fixture/empty"]


def test_format_1_remembers_its_sources(cpu, index):
    shutil.copy(FORMAT_1, index)
    assert "/fixture: No such file" in cpu.error("index", "-d", index)


def format_2_paths():
    """The same sources, and then a journal. It must never be made again."""
    changed = {b"/fixture/main.c", b"/fixture/renamed.c", b"/fixture/empty/new"}
    return sorted(set(format_1_paths()) ^ changed)


def test_format_2_opens(lockstep):
    def find(*args):
        return lockstep("find", "-d", FORMAT_2, *args).stdout.decode().splitlines()

    assert everything(lockstep, FORMAT_2) == format_2_paths()
    assert find("-i", "STRASSE/ärger") == ["/fixture/Straße/A\u0308rger.txt"]
    assert find("/6/651.") == ["/listed/6/651.html"]
    assert find("-b", "*sh") == ["/listed/slash/"]
    assert find("--type", "f", "-b", "e", "--ext", "c") == ["/fixture/renamed.c"]


def test_format_2_remembers_its_sources_and_their_disk(cpu, index):
    shutil.copy(FORMAT_2, index)
    warning = cpu("index", "-d", index, "--remove", "/list").stderr
    assert b"/fixture: its disk is not mounted" in warning
    assert everything(cpu, index) == [p for p in format_2_paths() if p.startswith(b"/fixture")]


def test_a_refresh_upgrades_format_1(cpu, tmp_path, index):
    """/fixture is an empty folder on another device here, as if its disk were not mounted."""
    shutil.copy(FORMAT_1, index)
    status = json.loads(cpu("index", "-d", index, "--status", "--json").stdout)
    assert (status["format"], status["roots"]) == (1, ["/fixture"])
    removed = " ".join(f"--remove {name}" for name in status["lists"])
    script = f"""
        mkdir top; mount -t tmpfs tmpfs top; mkdir top/fixture
        for name in /*; do
            if [ -L $name ]; then cp -P $name top; continue; fi
            if [ -d $name ]; then mkdir -p top$name; mount --rbind $name top$name; fi
        done
        chroot top "$0" index -d {index} {removed}
        cp index kept
        touch top/fixture/new
        chroot top "$0" index -d {index}
    """
    assert mounting(cpu, tmp_path, script).count("/fixture: its disk is not mounted") == 1
    crawled = [path for path in format_1_paths() if path.startswith(b"/fixture")]
    assert everything(cpu, tmp_path / "kept") == crawled
    assert everything(cpu, index) == [b"/fixture", b"/fixture/new"]
    assert index.read_bytes()[8] == 2


def test_long_output_stays_whole_when_its_reader_passes_the_pages_on(cpu, index):
    listed = numbered(b"long" * 8, 200_000)
    cpu("index", "-d", index, "--from-list", "-", stdin=listed)
    if not hasattr(os, "splice"):
        pytest.skip("this system has no splice")
    reader, writer = os.pipe()
    with subprocess.Popen(cpu.command("find", "-d", index, "/"), stdout=subprocess.PIPE) as search:
        start = b""
        while len(start) < 1 << 20 and (more := search.stdout.raw.read(1 << 16)):
            start += more
        moved = os.splice(search.stdout.fileno(), writer, 1 << 15)
        rest = search.stdout.read()
    assert (start + os.read(reader, moved) + rest).splitlines() == sorted(listed.splitlines())
    os.close(reader)
    os.close(writer)


def test_a_search_whose_index_is_cut_short_ends_with_an_error(cpu, index):
    cpu("index", "-d", index, "--from-list", "-", stdin=numbered(b"long" * 8, 200_000))
    command = cpu.command("find", "-d", index, "/")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as search:
        search.stdout.read(1)
        index.write_bytes(b"")
        assert b"shrank or failed while being read" in search.communicate()[1]
    assert search.returncode == 2


def unpack_as_documented(part, count):
    codes = struct.unpack_from(f"<{count}H", part)
    long_count = sum(code >> 6 & 63 == 63 for code in codes)
    long_sizes = iter(struct.unpack_from(f"<{long_count}I", part, 2 * count))
    at, string, model = 2 * count + 4 * long_count, b"", b""
    for code in codes:
        size, ending = next(long_sizes) if code >> 6 & 63 == 63 else code >> 6 & 63, code >> 12
        literal, at = part[at : at + size], at + size
        string = string[: code & 63] + literal + model[len(model) - ending :]
        model = model if ending else literal
        yield string


def take_number(stream):
    number, shift = 0, 0
    for byte in stream:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            return number
    return None


def apply_journal_as_documented(journal, stored):
    added = []
    while journal:
        (size,) = struct.unpack_from("<Q", journal)
        edits, journal = iter(journal[16 : 16 + size]), journal[24 + size :]
        while (number := take_number(edits)) is not None:
            if number % 8 == 4:
                del stored[number // 8]
            elif number % 8 == 5:
                added[number // 8] = None
            else:
                added.append(bytes(next(edits) for _ in range(take_number(edits))))
    return sorted([*stored.values(), *filter(None, added)])


@pytest.mark.parametrize(
    ("file", "expected"), [(FORMAT_1, format_1_paths()), (FORMAT_2, format_2_paths())]
)
def test_the_format_is_as_documented(file, expected):
    data, stored = file.read_bytes(), {}
    version, blocks, bits, directory, recipe = struct.unpack_from("<I12xIIQQ", data, 8)
    entry_bytes = 56 if version == 1 else 64
    for block in range(blocks):
        entry = struct.unpack_from("<QHHII12xI12xQ", data, directory + entry_bytes * block)
        at, count, runs, flags, folder_bytes, name_bytes, names_at = entry
        names_at = at + folder_bytes if version == 1 else names_at
        sizes = struct.unpack_from(f"<{runs}H", data, at)
        packed = at + 2 * runs + (count + 3) // 4 * (flags & 1)
        folders = unpack_as_documented(data[packed : at + folder_bytes], runs)
        names = unpack_as_documented(data[names_at:][:name_bytes], count)
        paths = [f + next(names) for f, n in zip(folders, sizes, strict=True) for _ in range(n)]
        stored.update(enumerate(paths, 1024 * block))
    # Both have fewer than 8 blocks, and so rows of one byte.
    page = 8 if version == 1 else 64
    end = directory + entry_bytes * blocks + 2**bits // page * (page + 8) + recipe + 8
    assert apply_journal_as_documented(data[end:], stored) == expected
