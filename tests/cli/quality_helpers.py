"""Clips, models and logs for the tests of `lockstep quality`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

PSNR = ("-n", "--feature", "psnr")
LOSSLESS = ("-c:v", "libx264", "-qp", "0", "-preset", "ultrafast")


def missing(reason):
    (pytest.fail if "CI" in os.environ else pytest.skip)(reason)


def shared_data():
    folder = Path(os.environ.get("LOCKSTEP_TEST_DATA", "/nonexistent")) / "quality"
    if not folder.is_dir():
        missing("LOCKSTEP_TEST_DATA has no quality folder")
    return folder.resolve()


def ffmpeg(*args):
    if not shutil.which("ffmpeg"):
        missing("ffmpeg is not installed")
    command = ["ffmpeg", "-v", "error", "-y", *map(str, args)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def frames(count, samples, seed, depth=8):
    random = np.random.default_rng(seed)
    dtype = "u1" if depth == 8 else "<u2"
    return [random.integers(0, 2**depth, samples).astype(dtype).tobytes() for _ in range(count)]


def y4m(tags, pictures):
    return f"YUV4MPEG2 {tags}\n".encode() + b"".join(b"FRAME\n" + frame for frame in pictures)


def write_clip(path, count=4, seed=0, size=(48, 32), tags="F25:1"):
    """Noise, in 8-bit 4:2:0."""
    width, height = size
    samples = width * height + 2 * -(-width // 2) * -(-height // 2)
    path.write_bytes(y4m(f"W{width} H{height} {tags}", frames(count, samples, seed)))
    return path


def write_model(path, **changes):
    """Scores 100 exp(-(adm2 - 1)^2 - motion2^2 / 10000), and so needs none of Netflix's files."""
    regression = "svm_type nu_svr\nkernel_type rbf\ngamma 1\ntotal_sv 1\nrho 0\nSV\n1 1:1 \n"
    model = {
        "feature_names": ["VMAF_integer_feature_adm2_score", "VMAF_integer_feature_motion2_score"],
        "norm_type": "linear_rescale",
        "slopes": [0.01, 1, 0.01],
        "intercepts": [0, 0, 0],
        "model": regression,
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"model_dict": model | changes}))
    return path


def without_models(lockstep, home, **variables):
    hidden = ("LOCKSTEP_MODEL_PATH", "XDG_DATA_HOME")
    kept = {name: value for name, value in lockstep.env.items() if name not in hidden}
    return kept | {"HOME": str(home)} | {name: str(value) for name, value in variables.items()}


def run(lockstep, reference, distorted, *args, **options):
    return lockstep("quality", "-r", reference, "-d", distorted, *args, **options)


def error(lockstep, reference, distorted, *args, **options):
    return lockstep.error("quality", "-r", reference, "-d", distorted, *args, **options)


def scores_in(result):
    return {f["frameNum"]: f["metrics"] for f in json.loads(result.stdout)["frames"]}


def scores(lockstep, reference, distorted, *args, **options):
    """Each frame's scores, by its number, at full precision."""
    flags = ("--json", "--full-precision")
    return scores_in(run(lockstep, reference, distorted, *args, *flags, **options))
