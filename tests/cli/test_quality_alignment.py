"""How `lockstep quality` pairs frames: by number, by time and by content."""

import json
import os
import random
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from quality_helpers import LOSSLESS, PSNR, error, ffmpeg, frames, run, scores, y4m

TAGS = "W64 H36 F25:1 Cmono"
SLATE = bytes([16]) * (64 * 36)


def pan(count, seed):
    """A smooth texture that moves one pixel a frame, so that neighbours are alike."""
    noise = np.random.default_rng(seed).normal(size=(36, count + 80))
    smooth = sum(noise[:, i : i + count + 64] for i in range(16)) * 10 + 128
    return [smooth[:, i : i + 64].clip(0, 255).astype("u1").tobytes() for i in range(count)]


def noisy(pictures, seed):
    draw = np.random.default_rng(seed)
    return [
        (np.frombuffer(one, "u1") + draw.integers(-3, 4, len(one)))
        .clip(0, 255)
        .astype("u1")
        .tobytes()
        for one in pictures
    ]


def write(tmp_path, reference, distorted):
    (tmp_path / "a.y4m").write_bytes(y4m(TAGS, reference))
    (tmp_path / "b.y4m").write_bytes(y4m(TAGS, distorted))
    return tmp_path / "a.y4m", tmp_path / "b.y4m"


def aligned(cpu, reference, distorted, how, *args, **options):
    result = run(cpu, reference, distorted, *PSNR, "--json", "--align", how, *args, **options)
    log = json.loads(result.stdout)
    return {frame["frameNum"]: frame["referenceFrameNum"] for frame in log["frames"]}, log


def worst_psnr(log):
    return log["pooled_metrics"]["psnr_y"]["min"]


@pytest.mark.parametrize("seed", range(12))
def test_content_finds_any_late_start_losses_and_repeats(cpu, tmp_path, seed):
    draw = random.Random(seed)
    count = draw.choice([60, 200, 2000])
    pictures = pan(count, seed)
    shown = [draw.randrange(count // 4)]
    while (step := draw.choices([1, 0, 2, draw.randint(3, 20)], [85, 7, 6, 2])[0]) + shown[
        -1
    ] < count:
        shown.append(shown[-1] + step)
    slate = draw.choice([0, 7])
    clips = write(tmp_path, pictures, [SLATE] * slate + noisy([pictures[i] for i in shown], seed))

    pairs, log = aligned(cpu, *clips, "content")
    assert pairs == dict(enumerate(shown, slate))
    assert log["alignment"] == {
        "by": "content",
        "paired": len(shown),
        "lost": sorted(set(range(count)) - set(shown)),
        "repeated": [slate + i for i in range(1, len(shown)) if shown[i] == shown[i - 1]],
        "unmatched": list(range(slate)),
    }
    assert worst_psnr(log) > 40


def test_content_keeps_still_scenes_and_damage_in_step(cpu, tmp_path):
    pictures = pan(10, 1) + pan(1, 2) * 30 + pan(20, 3)
    distorted = noisy(pictures, 4)
    distorted[45] = distorted[58] = distorted[59] = SLATE
    pairs, log = aligned(cpu, *write(tmp_path, pictures, distorted), "content")
    assert pairs == {i: i for i in range(60)}
    assert worst_psnr(log) < 15


def test_content_leaves_out_what_lies_beyond_the_reference(cpu, tmp_path):
    pictures = pan(30, 1)
    pairs, log = aligned(cpu, *write(tmp_path, pictures[4:25], noisy(pictures, 2)), "content")
    assert pairs == {i + 4: i for i in range(21)}
    assert log["alignment"]["unmatched"] == [0, 1, 2, 3, 25, 26, 27, 28, 29]
    unrelated = write(tmp_path, pictures, pan(30, 2))
    assert "no frame of it is like" in error(cpu, *unrelated, *PSNR, "--align", "content")


def test_content_aligns_a_small_lossy_encode_from_a_pipe(cpu, tmp_path):
    master = tmp_path / "master.y4m"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=320x180", "-frames:v", 40, master)
    edit = ["-vf", "select='gte(n,5)*not(between(n,20,22))',setpts=N/25/TB,scale=160:90"]
    edit += ["-fps_mode", "passthrough"]
    encode = ffmpeg("-i", master, *edit, "-c:v", "libx264", "-crf", 30, "-f", "matroska", "-")
    pairs, _ = aligned(cpu, master, "-", "content", stdin=encode)
    assert list(pairs.values()) == [*range(5, 20), *range(23, 40)]


@pytest.mark.skipif(bool(os.environ.get("LOCKSTEP_SANITIZERS")), reason="ASan holds freed memory")
def test_content_takes_no_more_memory_for_a_longer_clip(cpu, tmp_path):
    def peak_kib(count):
        clip, _ = write(tmp_path, pan(count, 1), [])
        command = cpu.command("quality", "-r", clip, "-d", clip, *PSNR, "--align", "content")
        measure = "import resource as r, subprocess as s, sys; s.check_output(sys.argv[1:]); "
        measure += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
        return int(subprocess.check_output([sys.executable, "-c", measure, *command], env=cpu.env))

    # Keeping every frame's thumbnail would take 4.5 KiB for each.
    assert peak_kib(5000) - peak_kib(1500) < 3500 * 2


def test_a_lost_frame_changes_no_other_frames_score(cpu, tmp_path):
    pictures = pan(12, 1)
    encoded = noisy(pictures, 2)
    flags = ("-n", "--feature", "motion", "--feature", "psnr")
    whole = scores(cpu, *write(tmp_path, pictures, encoded), *flags)
    kept = [2, 3, 4, 7, 8, 9]
    clips = write(tmp_path, pictures, [encoded[i] for i in kept])
    flags += ("--align", "content")
    assert scores(cpu, *clips, *flags) == {n: whole[i] for n, i in enumerate(kept)}
    assert scores(cpu, *clips, *flags, "--subsample=3") == {0: whole[2], 3: whole[7]}


def test_every_log_and_the_report_say_what_was_paired(cpu, tmp_path):
    pictures = pan(10, 1)
    clips = write(tmp_path, pictures, [pictures[i] for i in (2, 3, 3, 4, 5, 7, 8, 9)])
    flags = (*PSNR, "--align", "content")
    result = run(cpu, *clips, *flags, "--xml", "--report", tmp_path / "page")
    assert b"frames lost: 3, repeated: 1" in result.stderr
    log = ElementTree.fromstring(result.stdout)
    assert [log.find("alignment").get(key) for key in ("lost", "repeated")] == ["0 1 6", "2"]
    assert log.find("frames")[5].get("referenceFrameNum") == "7"
    assert run(cpu, *clips, *flags, "--csv").stdout.startswith(
        b"Frame,ReferenceFrame,psnr_y,\n0,2,60"
    )
    assert "Lost reference frames<dd>3 in all: 0 to 1, 6<" in (tmp_path / "page").read_text()


@pytest.mark.parametrize("flags", [(), ("--subsample", "2")])
def test_number_warns_when_a_neighbour_matches_far_better(cpu, tmp_path, flags):
    pictures = pan(21, 1)
    encoded = noisy(pictures, 2)
    assert run(cpu, *write(tmp_path, pictures, encoded), *PSNR, *flags).stderr == b""
    result = run(cpu, *write(tmp_path, pictures[:20], encoded[:8] + encoded[9:]), *PSNR, *flags)
    (line,) = result.stderr.decode().splitlines()
    assert "frame 8 of" in line and "matches frame 9 of" in line and "--align content" in line


@pytest.mark.parametrize(
    ("before", "after", "converter"),
    [
        (24, 60, "fps=60"),
        (60, 30, "fps=30"),
        (30, 24, "fps=24"),
        (60, 10, "fps=10"),
        (60, 10, "framestep=6"),
    ],
)
def test_time_follows_a_change_of_frame_rate(cpu, tmp_path, before, after, converter):
    master = tmp_path / "a.y4m"
    master.write_bytes(y4m(f"W64 H36 F{before}:1", frames(before, 3456, 1)))
    ffmpeg("-i", master, "-vf", converter, *LOSSLESS, tmp_path / "b.mkv")
    pairs, log = aligned(cpu, master, tmp_path / "b.mkv", "time")
    assert (len(pairs), worst_psnr(log)) == (after, 60)
    assert len(log["alignment"]["lost"]) == max(0, before - after)
    assert len(log["alignment"]["repeated"]) == max(0, after - before)


def test_time_pairs_a_variable_rate_with_a_constant_one(cpu, tmp_path):
    (tmp_path / "a.y4m").write_bytes(y4m("W16 H16 F25:1", frames(12, 384, 1)))
    variable, constant = tmp_path / "variable.mkv", tmp_path / "constant.mp4"
    gaps = ["-vf", "setpts='(N+floor(N/3)*2)/25/TB'", "-fps_mode", "passthrough"]
    ffmpeg("-i", tmp_path / "a.y4m", *gaps, *LOSSLESS, variable)
    ffmpeg("-i", variable, "-vf", "fps=25", *LOSSLESS, constant)
    warnings = run(cpu, variable, constant, *PSNR).stderr.decode()
    assert "the timing differs: frame 3 " in warnings and "--align time" in warnings

    held = [3, 4, 8, 9, 13, 14]
    _, log = aligned(cpu, variable, constant, "time")
    assert (log["alignment"]["repeated"], worst_psnr(log)) == (held, 60)
    _, log = aligned(cpu, constant, "-", "time", stdin=variable.read_bytes())
    assert (log["alignment"]["lost"], worst_psnr(log)) == (held, 60)


def test_time_starts_after_the_skipped_frames_and_needs_a_rate(cpu, tmp_path):
    pictures = pan(10, 1)
    clips = write(tmp_path, pictures[:8], pictures[3:])
    pairs, log = aligned(cpu, *clips, "time", "--frame_skip_ref", "3")
    assert (len(pairs), worst_psnr(log), log["alignment"]["unmatched"]) == (5, 60, [5, 6])
    clips[1].write_bytes(y4m("W64 H36 Cmono", pictures))
    assert "no frame rate" in error(cpu, *clips, *PSNR, "--align", "time")
    assert "number, time or content" in error(cpu, *clips, *PSNR, "--align", "audio")
