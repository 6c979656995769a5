"""Holds `lockstep quality` to libvmaf's logs of the reference clips."""

import json
import lzma
import re

import pytest
from quality_helpers import run, scores, shared_data

PAIRS = [
    "astronaut_blur_444p12",
    "astronaut_sharpen_420p8",
    "black_420p8",
    "chelsea_blur_444p16",
    "chelsea_noise_odd_444p8",
    "chelsea_small_420p8",
    "coffee_blur_odd_420p8",
    "coffee_x264_420p8",
    "identical_420p8",
    "retina_x264_720p_420p8",
    "rocket_chromashift_422p10",
    "sparks_420p10",
]
TOLERANCES = {"vmaf": 0.05, "vif": 1e-3, "adm_scale": 2e-3, "ssim": 5e-5, "ciede": 1e-3}
TOLERANCES |= {"psnr": 1e-5, "cambi": 1e-3, "speed": 1e-3, "": 2e-4}


def unpack(name, folder):
    paths = [folder / f"{side}.y4m" for side in ("ref", "dis")]
    for path in paths:
        path.write_bytes(lzma.decompress((shared_data() / f"{name}.{path.name}.xz").read_bytes()))
    return paths


def flags_of_the_logs(name, model="vmaf_v0.6.1"):
    features = ["psnr=enable_chroma=false" if name == "coffee_blur_odd_420p8" else "psnr"]
    features += ["float_ssim"] + ([] if "small" in name else ["float_ms_ssim"]) + ["ciede"]
    path = shared_data() / "models" / f"{model}.json"
    return ["-m", f"path={path}", *(f"--feature={feature}" for feature in features)]


def logged(name):
    return json.loads((shared_data() / f"{name}.json").read_text())


def assert_close(actual, expected, key):
    tolerance = next(value for part, value in TOLERANCES.items() if part in key)
    assert actual == (None if expected is None else pytest.approx(expected, abs=tolerance)), key


def assert_matches(actual, frames):
    assert list(actual) == [frame["frameNum"] for frame in frames]
    for frame in frames:
        assert list(actual[frame["frameNum"]]) == list(frame["metrics"])
        for key, value in frame["metrics"].items():
            assert_close(actual[frame["frameNum"]][key], value, key)


@pytest.mark.parametrize("name", PAIRS)
def test_matches_libvmaf_with_the_same_bits_on_every_device(lockstep, cpu, name, tmp_path):
    frames = logged(name)["frames"]
    if name == "rocket_chromashift_422p10":
        for frame, corrected in zip(frames, logged(f"{name}.ciede444")["frames"], strict=True):
            frame["metrics"] |= corrected["metrics"]
    arguments = [*unpack(name, tmp_path), *flags_of_the_logs(name)]
    actual = scores(lockstep, *arguments)
    assert_matches(actual, frames)
    assert actual == scores(cpu, *arguments, "--threads", "3")


@pytest.mark.parametrize(("model", "log"), [("vmaf_v0.6.1neg", "neg"), ("vmaf_4k_v0.6.1", "4k")])
def test_other_models(cpu, model, log, tmp_path):
    name = "astronaut_sharpen_420p8"
    actual = scores(cpu, *unpack(name, tmp_path), *flags_of_the_logs(name, model))
    assert_matches(actual, logged(f"{name}.{log}")["frames"])


V1_LOGS = [
    "astronaut_blur_444p12.3d0h",
    "astronaut_sharpen_420p8.3d0h",
    "black_420p8.3d0h",
    "chelsea_noise_odd_444p8.3d0h",
    "coffee_x264_420p8.3d0h",
    "coffee_x264_420p8.bootstrap",
    "coffee_x264_420p8.hfr_3d0h",
    "dusk_banding_420p10.3d0h",
    "identical_420p8.3d0h",
    "retina_x264_720p_420p8.1d5h_2160",
    "retina_x264_720p_420p8.3d0h",
    "retina_x264_720p_420p8.3d0h_2160",
    "retina_x264_720p_420p8.5d0h",
    "rocket_chromashift_422p10.3d0h",
    "sparks_420p10.3d0h",
]


def v1_arguments(log, folder):
    name, model = log.split(".")
    file = "vmaf_b_v0.6.3" if model == "bootstrap" else f"vmaf_v1.0.16_{model}"
    clips = unpack(name if name in PAIRS else f"v1/{name}", folder)
    return [*clips, "-m", f"path={shared_data() / 'models' / file}.json"]


@pytest.mark.parametrize("log", V1_LOGS)
def test_v1_and_bootstrap_models_match_libvmaf(cpu, log, tmp_path):
    cambi = ["--feature", "cambi"] if log.endswith(".3d0h") else []
    assert_matches(scores(cpu, *v1_arguments(log, tmp_path), *cambi), logged(f"v1/{log}")["frames"])


# Between them they take the halving of 1080p, the prescale and the five frames of motion.
@pytest.mark.parametrize("log", ["dusk_banding_420p10.5d0h", "coffee_x264_420p8.hfr_3d0h"])
def test_v1_has_the_same_bits_on_every_device(lockstep, cpu, log, tmp_path):
    arguments = [*v1_arguments(log, tmp_path), "--frame_cnt", "1" if "dusk" in log else "3"]
    assert scores(lockstep, *arguments) == scores(cpu, *arguments, "--threads", "3")


@pytest.mark.parametrize("model", ["1d5h_2160", "3d0h_2160", "5d0h"])
def test_high_frame_rate_models_differ_only_in_motion(cpu, model, tmp_path):
    actual = scores(cpu, *v1_arguments(f"retina_x264_720p_420p8.hfr_{model}", tmp_path))
    for key, value in logged(f"v1/retina_x264_720p_420p8.{model}")["frames"][1]["metrics"].items():
        if "motion" not in key and key != "vmaf":
            assert_close(actual[1][key], value, key)
    assert actual[1]["integer_motion3_mffw_mmxv_18_mma"] == 0


@pytest.mark.parametrize("layout", ["json", "xml", "csv"])
def test_logs_have_libvmafs_layout(cpu, layout, tmp_path):
    def skeleton(text):
        text = re.sub(r'(version"?[=:] ?)"[^"]*"|(fps"?[=:] ?"?)[\d.]+', r"\1\2", text)
        return re.sub(r"\d+\.\d{6}\b", "#", text)

    name = "astronaut_sharpen_420p8"
    flags = [] if layout == "xml" else [f"--{layout}"]
    run(cpu, *unpack(name, tmp_path), *flags_of_the_logs(name), *flags, "-o", tmp_path / "log")
    expected = (shared_data() / f"{name}.{layout}").read_text()
    assert skeleton((tmp_path / "log").read_text()) == skeleton(expected)


@pytest.mark.parametrize("name", ["chelsea_small_420p8", "black_420p8"])
def test_pooling(cpu, name, tmp_path):
    log = json.loads(run(cpu, *unpack(name, tmp_path), *flags_of_the_logs(name), "--json").stdout)
    for key, pools in logged(name)["pooled_metrics"].items():
        for method, value in pools.items():
            assert_close(log["pooled_metrics"][key][method], value, key)
