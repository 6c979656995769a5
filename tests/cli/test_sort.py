"""`lockstep sort`, with NumPy as the judge."""

import io
import os
import pty
import resource
import signal
import struct
import subprocess
import time

import numpy as np
import pytest

TYPES = ["u4", "i4", "f4", "u8", "i8", "f8"]


def numbers(dtype, shape):
    """Seeded values with many ties; floats also get NaNs and infinities."""
    random = np.random.default_rng(3)
    values = random.integers(-200, 200, shape).astype(dtype)
    if values.dtype.kind == "f":
        for special in (np.nan, np.inf, -np.inf):
            values[random.random(shape) < 0.02] = special
    return values


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(text)) + text.encode() + data


def header_for(shape):
    return with_header(f"{{'descr': '<i4', 'fortran_order': False, 'shape': {shape}}}")


def result_of(command, contents, *flags):
    return np.load(io.BytesIO(command("sort", "-", *flags, stdin=contents).stdout))


def descending_order(array):
    return array.shape[-1] - 1 - np.argsort(array[..., ::-1], kind="stable")[..., ::-1]


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", TYPES)
def test_sorts_each_type_from_file_to_file(lockstep, tmp_path, dtype):
    array = numbers(dtype, 3001)
    np.save(tmp_path / "in.npy", array)
    assert lockstep("sort", tmp_path / "in.npy", "-o", tmp_path / "out.npy").stdout == b""
    assert_same(np.load(tmp_path / "out.npy"), np.sort(array))


@pytest.mark.parametrize("shape", [(500,), (7, 90)])
def test_flags_work_along_the_last_axis(lockstep, shape):
    array = numbers("f4", shape)
    rising, falling = np.argsort(array, kind="stable"), descending_order(array)
    for flags, order in [
        ([], rising),
        (["--descending"], falling),
        (["--top", "5"], falling[..., :5]),
        (["--top", "5", "--smallest"], rising[..., :5]),
    ]:
        expected = np.take_along_axis(array, order, -1)
        assert_same(result_of(lockstep, saved(array), *flags), expected)
        assert_same(result_of(lockstep, saved(array), *flags, "--argsort"), order)


@pytest.mark.parametrize("shape", [(0,), (1,), (0, 4), (4, 0), (3, 1), (2, 3, 5)])
@pytest.mark.parametrize("k", [0, 2, 10**18])
def test_small_shapes_and_any_k(cpu, shape, k):
    array = numbers("i8", shape)
    assert_same(result_of(cpu, saved(array)), np.sort(array))
    top = result_of(cpu, saved(array), "--top", str(k), "--descending")
    assert_same(top, np.sort(array)[..., ::-1][..., :k])


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">i8"])
def test_reads_each_version_and_keeps_the_byte_order(cpu, version, dtype):
    array = numbers(dtype, 300_000)
    assert_same(result_of(cpu, saved(array, version)), np.sort(array))


@pytest.mark.parametrize("shape", [(37, 5), (3, 7, 4), (2, 1, 9, 3)])
@pytest.mark.parametrize("dtype", ["<i4", ">f8"])
def test_reads_fortran_order(cpu, shape, dtype):
    array = np.asfortranarray(numbers(dtype, shape))
    assert_same(result_of(cpu, saved(array), "--argsort"), np.argsort(array, kind="stable"))


@pytest.mark.parametrize(
    "text",
    [
        '{"shape":(3,),"fortran_order":False,"descr":"<i4"}',
        "{u'descr': u'<i4', u'fortran_order': True, u'shape': (3L,), }  \n",
        "{ 'descr' : '=i4' ,\r\n 'fortran_order' : False , 'shape' : ( 3 , ) }\0\0",
    ],
)
def test_reads_the_headers_of_other_writers(cpu, text):
    assert result_of(cpu, with_header(text, struct.pack("<3i", 2, -1, 0))).tolist() == [-1, 0, 2]


@pytest.mark.parametrize(("name", "dtype"), [("u32", "u4"), ("i64", "i8"), ("float32", "f4")])
def test_raw_binary(cpu, tmp_path, name, dtype):
    array = numbers(dtype, 400_000)
    raw = ["sort", "-", "--type", name]
    assert cpu(*raw, stdin=array.tobytes()).stdout == np.sort(array).tobytes()
    indices = cpu(*raw, "--argsort", stdin=array.tobytes()).stdout
    assert indices == np.argsort(array, kind="stable").tobytes()
    cpu(*raw, "-o", tmp_path / "out.npy", stdin=array.tobytes())
    assert_same(np.load(tmp_path / "out.npy"), np.sort(array))
    assert cpu(*raw).stdout == b""


GOOD = saved(np.arange(10, dtype="i4"))
BAD_INPUTS = [
    (b"", [], "empty"),
    (GOOD[:3], [], "truncated inside"),
    (GOOD[:40], [], "truncated inside"),
    (GOOD[:-1], [], "truncated, with 39 of its 40 bytes"),
    (header_for((3_000_000_000,)), [], "truncated, with 0 of its"),
    (GOOD + GOOD, [], "more data follows"),
    (b"3\n1\n2\n", [], "not a .npy file; for raw binary, give --type"),
    (b"PK\x03\x04" + GOOD, [], ".npz"),
    (GOOD[:6] + b"\x04" + GOOD[7:], [], "version 4.0"),
    (GOOD[:6] + b"\x02\x00\xff\xff\xff\xff", [], "above the limit"),
    (saved(np.zeros(3, "f2")), [], "'<f2' is not supported"),
    (saved(np.zeros(3, "c8")), [], "'<c8' is not supported"),
    (saved(np.zeros(3, "O")), [], "'|O' is not supported"),
    (saved(np.zeros(3, "i4,f4")), [], "structured"),
    (saved(np.array(3)), [], "no axis"),
    (header_for((2**32, 2**32)), [], "more than the 3221225472 elements"),
    (header_for((-1,)), [], "shape is not a list of lengths"),
    (header_for((1,) * 65), [], "more than 64 axes"),
    (with_header("{'descr': '<i4', 'shape': (0,)}"), [], "lacks one of"),
    (with_header("{'descr': '<i4"), [], "malformed"),
    (with_header("{'\x1b[2J': 1}"), [], "unknown key '\\x1B[2J'"),
    (GOOD, ["--type", "u32"], "leave out --type"),
    (b"12345", ["--type", "u32"], "5 bytes are not a whole number of 4-byte elements"),
]


@pytest.mark.parametrize(("contents", "flags", "words"), BAD_INPUTS, ids=range(len(BAD_INPUTS)))
def test_bad_input_is_named_and_nothing_changes(cpu, tmp_path, contents, flags, words):
    path = tmp_path / "data.npy"
    path.write_bytes(contents)
    message = cpu.error("sort", path, "-o", path, *flags)
    assert str(path) in message and words in message
    assert words in cpu.error("sort", "-", *flags, stdin=contents)
    assert path.read_bytes() == contents
    assert os.listdir(tmp_path) == ["data.npy"]


def test_refuses_a_raw_file_past_the_limit_without_reading_it(cpu, tmp_path):
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate(4 * (3 * 2**30 + 1))
    assert "more than the 3221225472" in cpu.error("sort", tmp_path / "sparse", "--type", "u32")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "an input file is needed"),
        (["missing.npy"], "missing.npy: No such file"),
        (["."], "Is a directory"),
        (["-", "-o", "."], "Is a directory"),
        (["-", "-o", "missing/out.npy"], "missing/out.npy: No such file"),
        (["-", "-o", "/dev/full"], "No space left"),
        (["-", "--type", "u16"], "not 'u16'"),
        (["-", "--top", "many"], "whole number"),
        (["-", "--smallest"], "needs --top"),
        (["-", "--top", "1", "--smallest", "--descending"], "contradict"),
    ],
)
def test_mistakes_are_named(cpu, tmp_path, arguments, words):
    assert words in cpu.error("sort", *arguments, stdin=GOOD, cwd=tmp_path)


def test_sorts_in_place_through_a_link_and_keeps_the_mode(cpu, tmp_path):
    real, link = tmp_path / "real.npy", tmp_path / "link.npy"
    np.save(real, np.array([3, 1, 2]))
    real.chmod(0o600)
    link.symlink_to("real.npy")
    cpu("sort", link, "-o", link)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o600
    assert np.load(real).tolist() == [1, 2, 3]


def test_a_failed_write_leaves_the_old_output(cpu, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150))

    output = tmp_path / "out.npy"
    output.write_bytes(b"old")
    assert "too large" in cpu.error(
        "sort", "-", "-o", output, stdin=GOOD, preexec_fn=limit_file_size
    )
    assert output.read_bytes() == b"old"
    assert os.listdir(tmp_path) == ["out.npy"]


def test_a_signal_leaves_no_file(cpu, tmp_path):
    command = cpu.command("sort", "-", "-o", tmp_path / "out.npy")
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=cpu.env) as process:
        # More than a pipe holds, so the command is past opening its output when this returns.
        process.stdin.write(header_for((10**6,)) + bytes(2**21))
        process.stdin.flush()
        assert len(os.listdir(tmp_path)) == 1
        process.terminate()
        assert process.wait() == -signal.SIGTERM
    assert os.listdir(tmp_path) == []


def test_a_terminal_gets_progress_but_no_binary(cpu, tmp_path):
    ours, terminal = pty.openpty()
    refused = subprocess.run(
        cpu.command("sort", "-"), input=GOOD, stdout=terminal, stderr=subprocess.PIPE, env=cpu.env
    )
    assert refused.returncode == 2 and b"name a file with -o" in refused.stderr

    command = cpu.command("sort", "-", "--type", "u32", "-o", tmp_path / "out")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal, env=cpu.env) as process:
        process.stdin.write(bytes(2**21))
        time.sleep(1.1)
        process.stdin.write(bytes(2**21))
    os.close(terminal)
    assert process.returncode == 0 and b"MB read" in os.read(ours, 4096)
    os.close(ours)


def test_stats_show_one_submit_at_most(lockstep):
    stats = lockstep.stats("sort", "-", stdin=saved(numbers("u4", 5000)))
    assert stats["device"].startswith(lockstep.device)
    assert stats["submits"] == (0 if lockstep.device == "cpu" else 1)
    assert "sort" in stats["stage_seconds"]
