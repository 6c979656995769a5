"""Several encodes in one run of `lockstep quality`, their report, and gates."""

import base64
import json
import math
import os
import re
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from quality_helpers import LOSSLESS, PSNR, error, ffmpeg, run, write_clip, write_model, y4m


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ladder")
    master = folder / "master.mkv"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=128x72", "-frames:v", 10, *LOSSLESS, master)
    recipes = {
        "old 1.mp4": ["-c:v", "mpeg4", "-q:v", 16],
        "old 2.mp4": ["-c:v", "mpeg4", "-q:v", 2],
        'new "<&.mp4': ["-crf", 40, "-s", "64x36"],
        "new 2.mp4": ["-crf", 16],
        "short.mp4": ["-frames:v", 6],
    }
    for name, recipe in recipes.items():
        ffmpeg("-i", master, *recipe, folder / name)
    return master, [folder / name for name in recipes]


def ladder(cpu, master, encodes, *args, **options):
    others = [f"--distorted={encode}" for encode in encodes[1:]]
    return run(cpu, master, encodes[0], *others, *args, **options)


@pytest.mark.parametrize("align", ["number", "time", "content"])
def test_each_encode_scores_as_it_does_alone(cpu, clips, tmp_path, align):
    master, encodes = clips[0], clips[1][2:]
    model = write_model(tmp_path / "model.json")
    flags = (
        "-m",
        f"path={model}",
        "--feature",
        "psnr",
        "--json",
        "--full-precision",
        "--align",
        align,
    )
    # A pipe can be decoded only once.
    together = json.loads(ladder(cpu, "-", encodes, *flags, stdin=master.read_bytes()).stdout)
    for encode, log in zip(encodes, together["encodes"], strict=True):
        alone = json.loads(run(cpu, master, encode, *flags).stdout)
        del alone["fps"]
        assert {key: log[key] for key in alone} == alone
        assert (log["file"], log["size"]) == (str(encode), encode.stat().st_size)
        assert log["bit_rate"] == pytest.approx(8 * log["size"] * 25 / len(log["frames"]))
    assert [log["width"] for log in together["encodes"]] == [64, 128, 128]


def test_an_rgb_master_is_converted_for_each_matrix(cpu, tmp_path):
    master = tmp_path / "a.png"
    ffmpeg("-f", "lavfi", "-i", "testsrc2=64x36,format=rgb24", "-frames:v", 1, master)
    encodes = [tmp_path / f"{matrix}.mp4" for matrix in ("bt709", "smpte170m")]
    for encode in encodes:
        convert = f"scale=out_color_matrix={encode.stem}:flags=accurate_rnd,format=yuv444p"
        ffmpeg("-i", master, "-vf", convert, "-colorspace", encode.stem, *LOSSLESS, encode)
    logs = json.loads(ladder(cpu, master, encodes, *PSNR, "--json").stdout)["encodes"]
    assert [log["pooled_metrics"]["psnr_y"]["min"] for log in logs] == [60, 60]
    piped = ladder(cpu, "-", encodes, *PSNR, stdin=master.read_bytes(), status=2)
    assert b"give it as a file" in piped.stderr


def test_the_bit_rate_leaves_out_audio(cpu, clips, tmp_path):
    master, (silent, *_) = clips
    sound = ["-f", "lavfi", "-i", "sine=d=2", "-c:v", "copy", "-c:a", "pcm_s16le"]
    ffmpeg("-i", silent, *sound, tmp_path / "b.mov")
    result = ladder(
        cpu, master, [silent, tmp_path / "b.mov", "-"], *PSNR, "--json", stdin=master.read_bytes()
    )
    without, with_sound, piped = json.loads(result.stdout)["encodes"]
    assert with_sound["size"] > 10 * without["size"]
    assert with_sound["bit_rate"] == pytest.approx(without["bit_rate"], rel=0.25)
    assert (piped["size"], piped["bit_rate"]) == (None, None)


def test_xml_and_csv_hold_every_encode(cpu, clips):
    master, encodes = clips[0], clips[1][1:3]
    log = ElementTree.fromstring(ladder(cpu, master, encodes, *PSNR, "--xml").stdout)
    assert [(one.get("file"), len(one.find("VMAF/frames"))) for one in log] == [
        (str(path), 10) for path in encodes
    ]
    rows = ladder(cpu, master, encodes, *PSNR, "--csv").stdout.decode().splitlines()
    assert [row.split(",")[:2] for row in rows[::10]] == [
        ["Encode", "Frame"],
        ["1", "9"],
        ["2", "9"],
    ]


def test_bd_rate_between_named_sets(cpu, clips, tmp_path):
    master, encodes = clips[0], clips[1][:4]
    outputs = ("--json", "-o", tmp_path / "log", "--report", tmp_path / "page")
    sets = ("--set", "<old>=old*", "--set", f"new={encodes[2]}", "--set", "new=new 2.mp4")
    summary = ladder(cpu, master, encodes, *PSNR, *sets, *outputs).stdout.decode()
    log = json.loads((tmp_path / "log").read_text())

    # Through two points the curve is a line, so its mean is its value in the middle.
    quality = [one["pooled_metrics"]["psnr_y"]["mean"] for one in log["encodes"]]
    rates = np.log([one["bit_rate"] for one in log["encodes"]])
    middle = (max(quality[::2]) + min(quality[1::2])) / 2
    old, new = (np.interp(middle, quality[i : i + 2], rates[i : i + 2]) for i in (0, 2))
    percent = 100 * (math.exp(new - old) - 1)
    assert log["bd_rates"][0] == {
        "anchor": "<old>",
        "test": "new",
        "metric": "psnr_y",
        "percent": pytest.approx(percent, abs=1e-3),
    }
    assert f"BD-rate of new against <old>, by psnr_y: {percent:+.2f}%" in summary
    page = (tmp_path / "page").read_text()
    assert f"<td>{percent:+.2f}%" in page and "<path class=hull d='M" in page
    assert page.count("<img") == 4 and "<old>" not in page and '"<&' not in page


def test_sets_that_allow_no_bd_rate(cpu, clips):
    master, encodes = clips[0], clips[1][:2]
    result = ladder(cpu, master, encodes, *PSNR, "--set=a=*1.mp4", "--set=b=*2.mp4")
    assert b"BD-rate needs two encodes in each set" in result.stderr
    assert "fits no clip" in error(cpu, master, encodes[0], *PSNR, "--set", "a=*.ivf")
    assert "NAME=GLOB" in error(cpu, master, encodes[0], *PSNR, "--set", "a")
    assert b"past the limit of 100" in ladder(cpu, master, encodes * 51, *PSNR, status=2).stderr


def test_the_report_shows_where_the_worst_frame_differs(cpu, tmp_path):
    pictures = np.full((4, 600, 1200), 100, "u1")
    tags = "W1200 H600 Cmono XCOLORRANGE=FULL"
    (tmp_path / "a").write_bytes(y4m(tags, [frame.tobytes() for frame in pictures]))
    pictures[3, 550:560, 1100:1120] = 200
    (tmp_path / "b").write_bytes(y4m(tags, [frame.tobytes() for frame in pictures]))
    arguments = (tmp_path / "a", tmp_path / "b", *PSNR, "--report=-", "--frame_skip_dist=1")
    page = run(cpu, *arguments).stdout.decode()
    assert re.search(r"Distorted, frame (\d)", page)[1] == "2"
    (tmp_path / "detail.png").write_bytes(base64.b64decode(re.search("png;base64,(.*?)'", page)[1]))
    grey = ffmpeg("-i", tmp_path / "detail.png", "-pix_fmt", "gray", "-f", "rawvideo", "-")
    halves = np.split(np.frombuffer(grey, "u1").reshape(280, 1000), 2, axis=1)
    assert [(half == 200).sum() for half in halves] == [0, 200]

    without_ffmpeg = run(cpu, *arguments, env=cpu.env | {"PATH": "/nowhere"})
    assert b"no pictures" in without_ffmpeg.stderr and b"Worst frames" in without_ffmpeg.stdout


@pytest.fixture
def graded(tmp_path):
    """The frames' squared errors are 1, 4, 9 and so on to 400."""
    (tmp_path / "a").write_bytes(y4m("W1 H1 Cmono", [b"\0"] * 20))
    (tmp_path / "b").write_bytes(y4m("W1 H1 Cmono", [bytes([level + 1]) for level in range(20)]))
    return tmp_path / "a", tmp_path / "b", "-n", "--feature", "psnr=enable_mse=true"


@pytest.mark.parametrize(
    ("pool", "value"), [("", 143.5), (":min", 1), (":p10", 4), (":p10.1", 9), (":median", 100)]
)
def test_a_gate_has_its_own_exit_status(cpu, graded, tmp_path, pool, value):
    assert run(cpu, *graded, "--fail-below", f"mse_y{pool}={value}").stderr == b""
    gates = ("--fail-below=psnr_y=1", f"--fail-below=mse_y{pool}={value + 0.01}")
    (line,) = (
        run(cpu, *graded, *gates, "-o", tmp_path / "log", status=3).stderr.decode().splitlines()
    )
    assert f"{graded[1]}: " in line and f"is {value:.6f}, below" in line
    assert (tmp_path / "log").read_text().endswith("</VMAF>\n")


def test_a_gate_judges_every_encode_even_if_nobody_reads_the_log(cpu, graded):
    reading, writing = os.pipe()
    os.close(reading)
    flags = ("-r", graded[0], "-d", graded[0], "-d", *graded[1:], "--fail-below=psnr_y=59")
    command = cpu.command("quality", *flags)
    result = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, env=cpu.env)
    os.close(writing)
    assert (result.returncode, len(result.stderr.splitlines())) == (3, 1)


@pytest.mark.parametrize(
    "gate", ["vmaf=9", "psnr_y", "psnr_y=nan", "psnr_y:p101=1", "psnr_y:max=1"]
)
def test_a_bad_gate_is_refused_before_any_work(cpu, tmp_path, gate):
    assert "gate" in error(cpu, write_clip(tmp_path / "a"), "/nowhere", *PSNR, "--fail-below", gate)
