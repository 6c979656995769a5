"""How `lockstep quality` reads its clips: directly, from pipes, and through ffmpeg."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from quality_helpers import PSNR, error, ffmpeg, frames, run, scores, scores_in, write_clip, y4m

EXACT_BICUBIC = "bicubic+accurate_rnd+bitexact"
RAW = ("-w", "48", "-h", "32", "-p", "420", "-b", "8")


def encode(path, *args, size="48x32", count=5):
    ffmpeg("-f", "lavfi", "-i", f"testsrc=s={size}:r=25", "-frames:v", count, *args, path)
    return path


def assert_equal_clips(result, count):
    assert len(result) == count
    assert len({value for frame in result.values() for value in frame.values()}) == 1
    assert result[0]["psnr_y"] in (60, 72)


@pytest.mark.parametrize(
    ("tags", "raw", "depth", "chroma_samples"),
    [
        ("C420jpeg Ip", "420", 8, 18 * 12),
        ("C422 It", "422", 8, 18 * 23),
        ("Cmono Ib", "400", 8, 0),
        ("C420p16 Im", "420", 16, 18 * 12),
    ],
)
def test_odd_sizes_as_y4m_and_raw(lockstep, tmp_path, tags, raw, depth, chroma_samples):
    clips = [frames(2, 35 * 23 + 2 * chroma_samples, seed, depth) for seed in (1, 2)]
    (tmp_path / "a").write_bytes(y4m(f"W35 H23 {tags}", clips[0]))
    (tmp_path / "b").write_bytes(b"".join(clips[1]))
    flags = ["-w", "35", "-h", "23", "-p", raw, "-b", str(depth), *PSNR]
    frame = scores(lockstep, tmp_path / "a", tmp_path / "b", *flags)[1]

    a, b = (np.frombuffer(clip[1], "u1" if depth == 8 else "<u2").astype(float) for clip in clips)
    planes = np.split((a - b) ** 2, [35 * 23, 35 * 23 + chroma_samples])
    expected = [10 * np.log10((2**depth - 1) ** 2 / plane.mean()) for plane in planes if plane.size]
    assert list(frame.values()) == pytest.approx(expected, abs=1e-12)


def test_pipes(cpu, tmp_path):
    reference, distorted = write_clip(tmp_path / "a", seed=1), write_clip(tmp_path / "b", seed=2)
    luma = ("-n", "--feature", "float_ssim")
    expected = scores(cpu, reference, distorted, *luma)
    assert scores(cpu, "-", distorted, *luma, stdin=reference.read_bytes()) == expected
    assert scores(cpu, reference, "-", *luma, *RAW, stdin=b"".join(frames(4, 2304, 2))) == expected
    matroska = ffmpeg("-i", distorted, "-c:v", "ffv1", "-f", "matroska", "-")
    assert scores(cpu, reference, "-", *luma, stdin=matroska) == expected
    assert "only one clip" in error(cpu, "-", "-", *PSNR)


def test_a_pipe_that_stays_open_does_not_hold_up_the_end(cpu, tmp_path):
    clip = write_clip(tmp_path / "a")
    command = cpu.command("quality", "-r", clip, "-d", "-", *PSNR, "--frame_cnt", "4")
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=cpu.env, bufsize=0) as process:
        process.stdin.write(clip.read_bytes())
        assert process.wait(timeout=60) == 0


@pytest.mark.parametrize("name", ["-i.mkv", "concat:a|b.mkv", "$(false) 'a'.mkv", "100%d.png"])
def test_a_name_is_only_a_name(cpu, tmp_path, name):
    plain = encode(tmp_path / f"plain{Path(name).suffix}", count=1)
    (tmp_path / name).write_bytes(plain.read_bytes())
    result = cpu("quality", "-r", plain, f"--distorted={name}", *PSNR, "--json", cwd=tmp_path)
    assert_equal_clips(scores_in(result), 1)


def test_decoding_keeps_every_frame_of_a_variable_rate(cpu, tmp_path):
    reference = write_clip(tmp_path / "a.y4m", 30)
    uneven = ["-vf", "settb=1/9000,setpts='if(lt(N,15),N*20,N*2000)'", "-enc_time_base", "1:9000"]
    lossless = ["-fps_mode", "passthrough", "-c:v", "libx264", "-qp", "0"]
    ffmpeg("-i", reference, *uneven, *lossless, tmp_path / "b.mp4")
    assert_equal_clips(scores(cpu, reference, tmp_path / "b.mp4", *PSNR), 30)


@pytest.mark.parametrize("size", ["48x32", "35x33"])
def test_an_encode_is_read_beside_a_raw_master(cpu, tmp_path, size):
    clip = encode(tmp_path / "b.mkv", "-c:v", "ffv1", "-pix_fmt", "yuv420p10le", size=size)
    ffmpeg("-i", clip, "-f", "rawvideo", tmp_path / "a.yuv")
    flags = ["-w", size[:2], "-h", size[3:], "-p", "420", "-b", "10", "--strict"]
    assert_equal_clips(scores(cpu, tmp_path / "a.yuv", clip, *PSNR, *flags), 5)


def test_another_format_is_converted_with_a_notice(cpu, tmp_path):
    master = encode(tmp_path / "a.mov", "-c:v", "prores", "-pix_fmt", "yuv422p10le", size="96x64")
    small = encode(tmp_path / "b.mp4", "-pix_fmt", "yuv420p")
    scaling = ["-vf", f"scale=96:64:flags={EXACT_BICUBIC}", "-pix_fmt", "yuv422p10le"]
    ffmpeg("-i", small, *scaling, "-strict", "-1", tmp_path / "c.y4m")
    expected = scores(cpu, master, tmp_path / "c.y4m", *PSNR, "--strict")

    result = run(cpu, master, small, *PSNR, "--json", "--full-precision")
    assert scores_in(result) == expected
    piped = ffmpeg("-i", small, "-f", "yuv4mpegpipe", "-")
    assert scores(cpu, master, "-", *PSNR, stdin=piped) == expected
    for line in (result.stderr.decode(), error(cpu, master, small, *PSNR, "--strict")):
        assert "is 48x32 4:2:0 8-bit, but" in line
        assert "is 96x64 4:2:2 10-bit" in line
    cut_short = run(cpu, master, "-", *PSNR, stdin=piped[:-9], status=2)
    assert b"frame 4 is truncated" in cut_short.stderr


@pytest.mark.parametrize(
    ("tags", "level", "samples"),
    [("C444 XCOLORRANGE=LIMITED", 235, 3), ("Cmono", 235, 1), ("C444 XCOLORRANGE=FULL", 255, 3)],
)
def test_a_conversion_gives_white_in_the_references_range(cpu, tmp_path, tags, level, samples):
    white = bytes([level] * 256 + [128] * 256 * (samples - 1))
    (tmp_path / "a").write_bytes(y4m(f"W16 H16 {tags}", [white]))
    for name, peak in (("FULL", 255), ("LIMITED", 235)):
        for chroma, chroma_samples in (("420", 32), ("mono", 0)):
            frame = bytes([peak] * 64 + [128] * chroma_samples)
            (tmp_path / "b").write_bytes(y4m(f"W8 H8 C{chroma} XCOLORRANGE={name}", [frame]))
            assert scores(cpu, tmp_path / "a", tmp_path / "b", *PSNR)[0]["psnr_y"] == 60


def test_what_ffmpeg_cannot_decode_is_an_error(cpu, tmp_path):
    clip = write_clip(tmp_path / "a.y4m", 20)
    (tmp_path / "notes.mp4").write_text("not a video")
    assert "notes.mp4: ffmpeg cannot decode it (" in error(cpu, clip, tmp_path / "notes.mp4", *PSNR)

    ffmpeg("-i", clip, "-qp", "0", "-movflags", "faststart", tmp_path / "cut.mp4")
    os.truncate(tmp_path / "cut.mp4", (tmp_path / "cut.mp4").stat().st_size // 2)
    assert "cut.mp4: ffmpeg cannot decode it (" in error(cpu, clip, tmp_path / "cut.mp4", *PSNR)
    no_ffmpeg = cpu.env | {"PATH": "/nowhere"}
    assert "needs ffmpeg" in error(cpu, clip, tmp_path / "cut.mp4", *PSNR, env=no_ffmpeg)


def test_unequal_clips_get_warnings_with_both_values(cpu, tmp_path):
    a = write_clip(tmp_path / "a", 9, tags="F25:1 XCOLORRANGE=LIMITED")
    b = write_clip(tmp_path / "b", 4, tags="F30000:1001 XCOLORRANGE=FULL")
    for first, second in ((a, b), (b, a)):
        result = run(cpu, first, second, *PSNR, "--json")
        assert len(scores_in(result)) == 4
        rates, ranges, counts = result.stderr.decode().splitlines()
        assert f"{a} has 25" in rates and f"{b} has 29.97" in rates
        assert f"{a} is limited" in ranges and f"{b} is full" in ranges
        assert f"{a} has 9 frames" in counts and f"{b} has 4 frames" in counts


@pytest.mark.parametrize(
    ("name", "contents", "flags", "words"),
    [
        ("a.y4m", y4m("W16 H16", [bytes(384)]), ["--feature", "adm"], "16x16 is too small for adm"),
        ("a.y4m", y4m("W4 H4", [bytes(24), bytes(23)]), [], "frame 1 is truncated, with 23 of"),
        ("a.yuv", bytes(3000), RAW, "696 of its 2304 bytes; check that the clip is 48x32"),
        ("a.yuv", bytes(2304), [], "give it with -w, -h, -p and -b"),
        ("a.y4m", y4m("W40000 H40000", []), [], "past the limit of 32768 a side"),
        ("a.y4m", y4m("W16384 H16384", [b"x"]), [], "frame 0 is truncated"),
        ("a.y4m", y4m("W4 H4", []), [], "has 0 frames"),
        ("a.y4m", b"", [], "it is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_clips(cpu, tmp_path, name, contents, flags, words):
    (tmp_path / name).write_bytes(contents)
    line = error(cpu, tmp_path / name, tmp_path / name, *PSNR, *flags)
    assert str(tmp_path / name) in line
    assert words in line


def test_memory_does_not_grow_with_the_clip(cpu, tmp_path):
    frame = 512 * 512 * 3 // 2
    with open(tmp_path / "a.yuv", "wb") as reference:
        reference.truncate(400 * frame)
    flags = ["-w", "512", "-h", "512", "-p", "420", "-b", "8", "--feature", "motion", *PSNR]
    command = cpu.command("quality", "-r", tmp_path / "a.yuv", "-d", "-", "--subsample=10", *flags)
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=cpu.env) as process:
        peaks = []
        for count in (40, 360):
            for _ in range(count):
                process.stdin.write(bytes(frame))
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks.append(int(status.split("VmHWM:")[1].split()[0]) * 1024)
    assert process.returncode == 0
    assert peaks[1] - peaks[0] < 40 * frame
