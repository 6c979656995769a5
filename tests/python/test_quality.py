import json
import pickle

import numpy as np
import pytest
from python_helpers import assert_same, command
from quality_helpers import write_clip, write_model, y4m

import lockstep

FEATURES = ["psnr", "float_ssim", "ciede", "motion"]


def planes(seed, count=5, depth=8, chroma=(17, 24)):
    random = np.random.default_rng(seed)
    dtype = "uint8" if depth == 8 else "uint16"
    shapes = [(33, 47), chroma, chroma]
    return tuple(random.integers(0, 2**depth, (count, *shape), dtype) for shape in shapes)


def packed(clip):
    return np.concatenate([plane.reshape(len(plane), -1) for plane in clip], axis=1)


def saved(path, clip, colour="420jpeg"):
    path.write_bytes(y4m(f"W47 H33 F25:1 C{colour}", [frame.tobytes() for frame in packed(clip)]))
    return path


def test_files_give_the_commands_scores(device, tmp_path):
    clips = write_clip(tmp_path / "a.y4m"), write_clip(tmp_path / "b.y4m", seed=1)
    model = write_model(tmp_path / "model.json")
    flags = ["-m", f"path={model}", "--feature", "psnr", "--json", "--full-precision"]
    log = json.loads(command("quality", "-r", clips[0], "-d", clips[1], *flags))
    scores = lockstep.quality(*clips, features="psnr", model=model, device=device)
    assert_same(scores.frames, np.arange(4))
    assert set(scores) == set(log["pooled_metrics"])
    for key in scores:
        assert scores[key].tolist() == [frame["metrics"][key] for frame in log["frames"]]
        assert scores.pooled(key)._asdict() == log["pooled_metrics"][key]
    assert pickle.loads(pickle.dumps(scores)) == scores
    assert scores != lockstep.quality(*clips[::-1], features="psnr", model=model)


@pytest.mark.parametrize(
    ("depth", "chroma", "shape", "colour"),
    [(8, "420", (17, 24), "420jpeg"), (10, "422", (33, 24), "422p10"), (8, "444", (33, 47), "444")],
)
def test_arrays_give_the_scores_of_files(device, tmp_path, depth, chroma, shape, colour):
    clips = [planes(seed, depth=depth, chroma=shape) for seed in (0, 1)]
    files = [saved(tmp_path / f"{i}.y4m", clip, colour) for i, clip in enumerate(clips)]
    expected = lockstep.quality(*files, features=FEATURES, device="cpu")
    options = {"features": FEATURES, "device": device}
    assert lockstep.quality(*clips, bit_depth=depth, **options) == expected

    options["raw_format"] = lockstep.FrameFormat(47, 33, chroma, depth)
    assert lockstep.quality(*map(packed, clips), **options) == expected
    resident = [[lockstep.asarray(frame, device=device) for frame in packed(c)] for c in clips]
    assert lockstep.quality(*resident, **options) == expected
    for file, clip in zip(files, clips, strict=True):
        file.with_suffix(".yuv").write_bytes(packed(clip).tobytes())
    assert lockstep.quality(*(file.with_suffix(".yuv") for file in files), **options) == expected


def test_psnr_of_one_strided_image_matches_numpy(device):
    first, second = planes(0)[0][0].T, planes(1)[0][0].T
    expected = 10 * np.log10(255**2 / np.mean((first.astype(float) - second) ** 2))
    scores = lockstep.quality(first, second, features="psnr", device=device)
    assert dict(scores) == {"psnr_y": pytest.approx([expected], abs=1e-9)}


@pytest.mark.parametrize("chosen", [slice(2, 4), slice(0, 1), slice(4, None), range(2, 99, 2)])
def test_chosen_frames_keep_their_scores(tmp_path, chosen):
    clips = [planes(0, count=6), planes(1)]
    files = [saved(tmp_path / f"{i}.y4m", clip) for i, clip in enumerate(clips)]
    options = {"features": FEATURES, "skip": (1, 0)}
    whole = lockstep.quality(*files, **options)
    part = lockstep.quality(*files, frames=chosen, **options)
    assert lockstep.quality(*clips, frames=chosen, **options) == part
    assert_same(part.frames, np.arange(5)[chosen.start : chosen.stop : chosen.step])
    for key in whole:
        assert_same(part[key], whole[key][part.frames])


def test_the_default_is_vmaf_if_it_is_installed(tmp_path, monkeypatch):
    image = np.random.default_rng(0).integers(0, 256, (180, 180), "uint8")
    with pytest.warns(lockstep.LockstepWarning, match="lockstep models install"):
        assert list(lockstep.quality(image, image)) == ["psnr_y", "float_ssim", "float_ms_ssim"]
    monkeypatch.setenv(
        "LOCKSTEP_MODEL_PATH", str(write_model(tmp_path / "vmaf_v0.6.1.json").parent)
    )
    assert lockstep.quality(image, image)["vmaf"] == pytest.approx([100], abs=0.01)


def test_unequal_lengths_warn_at_the_callers_line(tmp_path):
    clips = [planes(0), planes(1, count=3)]
    files = [saved(tmp_path / f"{i}.y4m", clip) for i, clip in enumerate(clips)]
    for pair in (clips, files):
        with pytest.warns(lockstep.LockstepWarning, match="3 were compared") as heard:
            assert len(lockstep.quality(*pair, features="psnr").frames) == 3
        assert heard[0].filename == __file__


@pytest.mark.parametrize(
    ("reference", "options", "error", "words"),
    [
        (np.zeros((33, 47)), {}, TypeError, "dtype float64"),
        (np.zeros((33, 47), "uint16"), {}, TypeError, "bit_depth"),
        (np.zeros((33, 47), "uint8"), {"bit_depth": 10}, TypeError, "need uint16"),
        (np.zeros((33, 47, 3), "uint8"), {}, ValueError, "RGB"),
        (np.zeros((0, 33, 47), "uint8"), {}, ValueError, "no frame"),
        (np.zeros((34, 47), "uint8"), {}, ValueError, "height=34"),
        (planes(0, chroma=(5, 5)), {}, ValueError, "is not 4:2:0"),
        (planes(0)[0], {"raw_format": lockstep.FrameFormat(47, 33)}, ValueError, "1551 bytes"),
        (planes(0)[0], {"frames": slice(9, None)}, ValueError, "no frame"),
        (planes(0)[0], {"frames": slice(-1, None)}, ValueError, "start of frames"),
        (planes(0)[0], {"features": "ssim"}, ValueError, "ssim"),
        ("clip.y4m", {}, TypeError, "both be files"),
    ],
)
def test_mistakes_name_their_cause(reference, options, error, words):
    with pytest.raises(error, match=words):
        lockstep.quality(reference, planes(1)[0], **{"features": "psnr"} | options)
