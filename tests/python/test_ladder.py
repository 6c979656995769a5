"""Ladders, alignment, gates and models, from Python."""

import re

import numpy as np
import pytest
from quality_helpers import ffmpeg, frames, shared_data, write_clip, y4m

import lockstep


@pytest.fixture
def clips(tmp_path):
    master = tmp_path / "master.y4m"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=128x72", "-frames:v", 8, master)
    encodes = [tmp_path / f"{crf}.mp4" for crf in (38, 30, 22, 14)]
    for encode in encodes:
        ffmpeg("-i", master, "-crf", encode.stem, encode)
    return master, encodes


def test_a_ladder(clips):
    master, encodes = clips
    options = {
        "features": ["psnr", "motion"],
        "crop": (64, 36, 2, 4),
        "size": (96, 54),
        "frames": slice(2, 6),
    }
    ladder = lockstep.quality_ladder(master, encodes, **options)
    for path, encode in zip(encodes, ladder.encodes, strict=True):
        assert encode.scores == lockstep.quality(master, path, **options)
        assert encode[:5] == (
            str(path),
            path.stat().st_size,
            pytest.approx(25 * encode.size),
            128,
            72,
        )
    assert ladder.convex_hull()[-1].file == str(encodes[-1])

    points = [(one.bit_rate, one.scores.pooled("psnr_y").mean) for one in ladder.encodes]
    percent = ladder.bd_rate(encodes[::2], encodes[1::2])
    assert percent == lockstep.bd_rate(points[::2], points[1::2])
    page = ladder.report({"a": encodes[::2], "b": encodes[1::2]})
    assert f"{percent:+.2f}%" in page and page.count("<img") == 4
    with pytest.raises(ValueError, match="not one of the ladder's"):
        ladder.report({"a": [master]})

    least = ladder.encodes[1].scores.percentile("psnr_y", 5)
    (failure,) = ladder.failures(f"psnr_y:p5={least!r}")
    assert failure.startswith(f"{encodes[0]}: the p5 of psnr_y")
    with pytest.raises(ValueError, match="no score 'vmaf'"):
        ladder.failures("vmaf=90")


def test_less_banding_is_better(tmp_path):
    master = tmp_path / "master.y4m"
    ramp = "nullsrc=320x240,format=yuv420p,geq=lum='30+X/(24+8*N)+random(1)*3':cb=128:cr=128"
    ffmpeg("-f", "lavfi", "-i", ramp, "-frames:v", 4, master)
    banded, faithful = tmp_path / "banded.mp4", tmp_path / "faithful.mp4"
    ffmpeg("-i", master, "-qp", 20, banded)
    ffmpeg("-i", master, "-qp", 0, faithful)
    ladder = lockstep.quality_ladder(master, [banded, faithful], features="cambi")
    banding = [encode.scores["cambi"] for encode in ladder.encodes]
    assert banding[0].mean() > banding[1].mean()
    assert ladder.convex_hull("cambi") == ladder.encodes
    worst = ladder.report().split("Worst frames, by cambi")[1]
    assert re.search(r"Distorted, frame (\d+)", worst)[1] == str(banding[0].argmax())


def random_points(seed, count):
    draw = np.random.default_rng(seed)
    return list(zip(draw.uniform(1e5, 1e7, count), draw.uniform(30, 99, count), strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_bd_rate_of_scaled_rates_is_that_scale(seed):
    points = [(5e4, 20), *random_points(seed, 8)]
    scale = 0.5 + seed / 20
    scaled = [(rate * scale, quality) for rate, quality in reversed(points)]
    assert lockstep.bd_rate(points, scaled) == pytest.approx(100 * (scale - 1), abs=1e-9)
    beaten = [(rate * 1.5, quality - 1) for rate, quality in points]
    assert lockstep.bd_rate(points + beaten, points) == 0


def test_bd_rate_matches_scipys_pchip():
    anchor = [(1000, 70), (2000, 82), (4000, 90), (8000, 95)]
    test = [(700, 66), (1600, 83), (3500, 91), (5000, 93), (9000, 96.5)]
    assert lockstep.bd_rate(anchor, test) == pytest.approx(-23.142183469449794, abs=1e-9)
    with pytest.raises(ValueError, match="overlap"):
        lockstep.bd_rate(anchor, [(1, 1), (2, 2)])


def test_alignment(tmp_path):
    pictures = frames(8, 2304, 1)
    (tmp_path / "a").write_bytes(y4m("W48 H32", pictures))
    (tmp_path / "b").write_bytes(y4m("W48 H32", [pictures[i] for i in (1, 2, 2, 3, 6, 7)]))
    arguments = {"features": ["psnr", "motion"], "align": "content"}
    with pytest.warns(lockstep.LockstepWarning, match="lost: 3, repeated: 1"):
        whole = lockstep.quality(tmp_path / "a", tmp_path / "b", **arguments)
    assert [list(one) for one in whole.pairing] == [[1, 2, 2, 3, 6, 7], [0, 4, 5], [2], []]
    with pytest.warns(lockstep.LockstepWarning):
        part = lockstep.quality(tmp_path / "a", tmp_path / "b", frames=slice(3, 5), **arguments)
    assert all(np.array_equal(part[key], whole[key][3:5]) for key in whole)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"align": "audio"}, "align must be one of"),
        ({"crop": (1, 2, 3)}, r"crop must be \(width, height, x, y\)"),
        ({"crop": (None, (64, 8, 0, 0))}, "not a part of its 48x32"),
        ({"size": (-1, 8)}, "width of size"),
        ({"streams": (None, 1)}, "no video stream 1"),
    ],
)
def test_bad_arguments(tmp_path, options, words):
    clip = write_clip(tmp_path / "a.y4m")
    with pytest.raises((TypeError, ValueError), match=words):
        lockstep.quality(clip, clip, features="psnr", **options)


def test_arrays_are_not_aligned():
    luma = np.zeros((8, 8), np.uint8)
    with pytest.raises(TypeError, match="for files"):
        lockstep.quality(luma, luma, features="psnr", align="time")


def test_arrays_of_the_wrong_depth_are_refused():
    luma = np.full((8, 8), 3000, np.uint16)
    with pytest.raises(ValueError, match="likely 12"):
        lockstep.quality(luma, luma // 2, features="psnr", bit_depth=10)


def test_models(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.delenv("LOCKSTEP_MODEL_PATH", raising=False)
    with pytest.raises(OSError, match="nothing was installed"):
        lockstep.install_models(source=tmp_path)
    installed = lockstep.install_models("vmaf_v0.6.1", source=shared_data() / "models")
    assert installed == [("vmaf_v0.6.1", tmp_path / "lockstep/models/vmaf_v0.6.1.json", True)]
    assert [model for model in lockstep.list_models() if model.file] == installed
