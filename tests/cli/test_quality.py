"""The flags, models, logs and report of `lockstep quality`."""

import json
import math
import os
import re
import threading
import time

import pytest
from quality_helpers import (
    PSNR,
    error,
    frames,
    run,
    scores,
    scores_in,
    without_models,
    write_clip,
    write_model,
    y4m,
)

MOTION = ("-n", "--feature", "motion", "--feature", "psnr")


@pytest.fixture
def pair(tmp_path):
    return write_clip(tmp_path / "ref.y4m", 7, 1), write_clip(tmp_path / "dis.y4m", 7, 2)


def test_without_a_model_the_default_run_says_how_to_get_one(cpu, tmp_path):
    clip = write_clip(tmp_path / "clip.y4m", 1, size=(176, 176))
    result = run(cpu, clip, clip, env=without_models(cpu, tmp_path))
    rows = [line.split() for line in result.stdout.decode().splitlines()]
    assert rows[0] == ["1", "frame", "of", "176x176", "4:2:0", "8-bit"]
    assert {row[0]: float(row[1]) for row in rows[2:]} == {
        **dict.fromkeys(["psnr_y", "psnr_cb", "psnr_cr"], 60),
        **dict.fromkeys(["float_ssim", "float_ms_ssim"], 1),
    }
    assert b"lockstep models install vmaf_v0.6.1" in result.stderr


@pytest.mark.parametrize(
    ("variable", "folder"),
    [
        ("UNUSED", ".local/share/lockstep/models"),
        ("XDG_DATA_HOME", "lockstep/models"),
        ("LOCKSTEP_MODEL_PATH", "."),
    ],
)
def test_the_default_model_is_found(cpu, pair, tmp_path, variable, folder):
    write_model(tmp_path / folder / "vmaf_v0.6.1.json")
    value = f"/nowhere::{tmp_path}" if variable == "LOCKSTEP_MODEL_PATH" else tmp_path
    env = without_models(cpu, tmp_path, **{variable: value})
    frame = scores(cpu, *pair, env=env)[2]
    distance = (frame["integer_adm2"] - 1) ** 2 + (frame["integer_motion2"] / 100) ** 2
    assert frame["vmaf"] == pytest.approx(100 * math.exp(-distance), abs=1e-10)
    result = run(cpu, *pair, env=env)
    assert [line.split()[0] for line in result.stdout.splitlines()[2:]] == [b"vmaf"]
    assert result.stderr == b""


def test_model_settings(cpu, pair, tmp_path):
    transform = {"p0": 1, "p1": 2, "out_gte_in": "true"}
    path = write_model(tmp_path / "a:b.json", score_clip=[0, 5], score_transform=transform)
    settings = ["", ":name=free:disable_clip", ":name=phone:disable_clip:enable_transform=true"]
    settings.append(":name=neg:adm.adm_enhn_gain_limit=1.0")
    frame = scores(cpu, *pair, *(f"--model=path={path}{more}" for more in settings))[0]
    assert frame["vmaf"] == 5 < frame["free"]
    assert frame["phone"] == 1 + 2 * frame["free"]
    assert frame["integer_adm2_egl_1"] <= frame["integer_adm2"]
    assert "vmaf" not in scores(cpu, *pair, "-n", "-m", f"path={path}")[0]
    assert "name=KEY" in error(cpu, *pair, "-m", f"path={path}", "-m", f"path={path}")
    assert "cannot name a model" in error(cpu, *pair, "-m", f"path={path}:name==cmd()")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {"feature_names": ["VMAF_feature_vif_score", "VMAF_feature_adm2_score"]},
            "not built here: VMAF_feature_vif_score, VMAF_feature_adm2_score",
        ),
        ({"feature_opts_dicts": [{"adm_csf_mode": 1}, {}]}, "adm2_score with adm_csf_mode"),
        ({"slopes": [1]}, "not a libvmaf JSON model"),
        ({"model": "svm_type nu_svr\nkernel_type linear\nSV\n"}, "RBF"),
        ({"model": "svm_type nu_svr\nkernel_type rbf\ntotal_sv 2\nSV\n1 1:1"}, "1 of its 2"),
        ({"model": "SV\n1 3:1"}, "'3:1' fits none of its features"),
    ],
)
def test_unusable_models_are_refused(cpu, pair, tmp_path, changes, words):
    path = write_model(tmp_path / "model.json", **changes)
    line = error(cpu, *pair, "-m", f"path={path}")
    assert str(path) in line
    assert words in line


def test_a_model_saved_on_windows_reads_the_same(cpu, pair, tmp_path):
    path = write_model(tmp_path / "model.json")
    expected = scores(cpu, *pair, "-m", f"path={path}")
    path.write_text("\ufeff" + path.read_text().replace("\\n", "\\r\\n") + "\r\n")
    assert scores(cpu, *pair, "-m", f"path={path}") == expected


def test_subsampling_keeps_each_frames_motion(lockstep, pair):
    whole = scores(lockstep, *pair, *MOTION)
    assert scores(lockstep, *pair, *MOTION, "--subsample", "3") == {i: whole[i] for i in (0, 3, 6)}


def test_skips_and_counts_trim_the_clips(cpu, pair, tmp_path):
    for name, seed, first in (("a", 1, 2), ("b", 2, 1)):
        (tmp_path / name).write_bytes(y4m("W48 H32", frames(7, 2304, seed)[first : first + 3]))
    flags = ["--frame_skip_ref", "2", "--frame_skip_dist", "1", "--frame_cnt", "3"]
    result = run(cpu, *pair, *MOTION, *flags, "--json", "--full-precision")
    assert scores_in(result) == scores(cpu, tmp_path / "a", tmp_path / "b", *MOTION)
    assert result.stderr == b""
    assert "has 7 frames (9 to skip)" in error(cpu, *pair, *PSNR, "--frame_skip_ref", "9")


def test_quiet_leaves_only_the_log(cpu, pair, tmp_path):
    log = tmp_path / "log.json"
    result = run(cpu, *pair, "-n", "--feature", "psnr=enable_mse=true", "-q", "--json", "-o", log)
    assert result.stdout + result.stderr == b""
    frame = json.loads(log.read_text())["frames"][0]["metrics"]
    assert frame["psnr_cb"] == pytest.approx(10 * math.log10(255**2 / frame["mse_cb"]), abs=1e-6)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-n"], "at least one --feature"),
        (["--feature", "niqe"], "no feature 'niqe'"),
        (["--feature", "psnr=min_sse=1"], "no option 'min_sse'"),
        (["--feature", "vif=vif_enhn_gain_limit=0.5"], "from 1 to 100"),
        (["--json", "--csv"], "choose one"),
        (["-m", "vmaf_v0.6.1"], "path=FILE or version=NAME"),
        (["-w", "48", *PSNR], "all of -w, -h, -p and -b"),
        (["-w", "4", "-h", "4", "-b", "8", "-p", "nv12", *PSNR], "not 'nv12'"),
        (["-o", "/nowhere/log", *PSNR], "/nowhere/log: No such file"),
    ],
)
def test_bad_flags(cpu, pair, flags, words):
    assert words in error(cpu, *pair, *flags)


def test_a_failed_run_spoils_no_file(cpu, pair, tmp_path):
    assert "also an input" in error(cpu, *pair, *PSNR, "-o", pair[1])
    (tmp_path / "log").write_text("old")
    pair[1].write_bytes(pair[1].read_bytes()[:-1])
    error(cpu, *pair, *PSNR, "-o", tmp_path / "log", "--report", tmp_path / "page")
    assert sorted(os.listdir(tmp_path)) == ["dis.y4m", "log", "ref.y4m"]
    assert (tmp_path / "log").read_text() == "old"


def test_a_slow_run_shows_progress_on_a_terminal(cpu, pair, tmp_path):
    def send_slowly():
        with open(tmp_path / "slow", "wb", buffering=0) as pipe:
            pipe.write(pair[1].read_bytes()[:5000])
            time.sleep(1.5)
            pipe.write(pair[1].read_bytes()[5000:])

    os.mkfifo(tmp_path / "slow")
    threading.Thread(target=send_slowly, daemon=True).start()
    shown = cpu.on_terminal("quality", "-r", pair[0], "-d", tmp_path / "slow", *PSNR)
    assert re.search(rb"\[#+ *\] \d/7 frames.*\x1b\[K7 frames of 48x32", shown)


def test_report(cpu, tmp_path):
    levels = [10 + i * 37 % 100 for i in range(2000)]
    levels[1234] = 200
    reference, distorted = tmp_path / "<script>&.y4m", tmp_path / "dis.y4m"
    reference.write_bytes(y4m("W2 H1 F25:1 Cmono", [b"\0\0"] * len(levels)))
    distorted.write_bytes(y4m("W2 H1 Cmono", [bytes([level] * 2) for level in levels]))
    run(cpu, reference, distorted, *PSNR, "--report", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()

    assert "&#60;script&#62;&#38;.y4m" in page
    assert not re.search(r"<script|https?:|src=(?!'data:)|url\(", page)
    decibels = sorted(20 * math.log10(255 / level) for level in levels)
    ranks = (1, 20, 100, 500, 1000, 1500, 1900, 2000)
    assert "".join(f"<td>{decibels[rank - 1]:.3f}" for rank in ranks) in page
    assert f"</thead>\n<tr><th>1234<td>0:00:49.360<td>{decibels[0]:.3f}" in page
    # The one bad frame survives the thinning of the curve, at its own place.
    points = re.findall(r"[ML]([\d.]+) ([\d.]+)", re.search(r"<path d='(.*?)'", page)[1])
    lowest = max(points, key=lambda point: float(point[1]))
    assert float(lowest[0]) == pytest.approx(64 + 900 * 1234 / 1999, abs=0.1)


def test_infinite_scores_in_logs_and_the_report(cpu, pair, tmp_path):
    arguments = [pair[0], pair[0], "-n", "--feature", "ciede"]
    assert scores(cpu, *arguments, "--report", tmp_path / "page")[0] == {"ciede2000": None}
    assert "7 of 7 frames have no finite score" in (tmp_path / "page").read_text()
    assert run(cpu, *arguments, "--csv").stdout.startswith(b"Frame,ciede2000,\n0,inf,\n")
