"""That `lockstep quality` compares the right pixels: depth, colours, streams, crops and sizes."""

import numpy as np
import pytest
from quality_helpers import LOSSLESS, PSNR, error, ffmpeg, run, scores, scores_in, y4m

EXACT = "flags=bicubic+accurate_rnd+bitexact"


def make(path, *args, count=4, source="testsrc2=128x72"):
    ffmpeg("-f", "lavfi", "-i", source, "-frames:v", count, "-strict", "-1", *args, path)
    return path


def luma(cpu, reference, distorted, *args, **options):
    """Each frame's PSNR, and the warnings."""
    result = run(cpu, reference, distorted, *PSNR, "--json", *args, **options)
    return [frame["psnr_y"] for frame in scores_in(result).values()], result.stderr.decode()


@pytest.mark.parametrize(("real", "given"), [(8, 10), (8, 12), (10, 8), (12, 10), (16, 10)])
def test_the_wrong_depth_is_refused_with_the_likely_one(cpu, tmp_path, real, given):
    pixels = "yuv420p" if real == 8 else f"yuv420p{real}le"
    source = "testsrc2=256x144,scale=128:72"
    clip = make(
        tmp_path / "a.yuv",
        "-pix_fmt",
        pixels,
        "-f",
        "rawvideo",
        source=f"{source},format=yuv420p16le,gblur",
    )
    flags = ("-w", "128", "-h", "72", "-p", "420", "-b")
    assert f"give -b {real}" in error(cpu, clip, clip, *PSNR, *flags, str(given))
    assert luma(cpu, clip, clip, *flags, str(real))[1] == ""


@pytest.mark.parametrize(("pixels", "words"), [("yuv420p", "8-bit"), ("yuv420p10le", "10 bits")])
def test_too_deep_a_depth_gets_a_warning(cpu, tmp_path, pixels, words):
    clip = make(tmp_path / "a.yuv", "-pix_fmt", pixels, "-f", "rawvideo")
    assert words in luma(cpu, clip, clip, "-w", "128", "-h", "72", "-p", "420", "-b", "16")[1]


def test_a_few_stray_samples_get_a_warning(cpu, tmp_path):
    frame = np.full(1024, 1023, "<u2")
    (tmp_path / "a").write_bytes(y4m("W32 H32 Cmono10", [frame.tobytes()]))
    frame[[5, 700]] = 1030
    (tmp_path / "b").write_bytes(y4m("W32 H32 Cmono10", [frame.tobytes()]))
    values, warning = luma(cpu, tmp_path / "a", tmp_path / "b")
    assert values == [72] and "2 samples are above 1023" in warning


def encode_from_rgb(master, path, matrix, tag, levels="tv"):
    convert = f"scale=out_color_matrix={matrix}:out_range={levels}:{EXACT},format=yuv444p"
    tags = ["-colorspace", tag, "-color_range", levels] if tag else []
    ffmpeg("-i", master, "-vf", convert, *tags, *(LOSSLESS if tag else ()), path)
    return path


@pytest.mark.parametrize(
    ("name", "colours"),
    [
        ("a.mov", ("bt709", "bt709")),
        ("a.png", ("bt2020", "bt2020nc")),
        ("a.png", ("bt601", "smpte170m", "pc")),
    ],
)
def test_rgb_takes_the_other_clips_matrix_and_range(cpu, tmp_path, name, colours):
    master = make(tmp_path / name, "-c:v", "png", count=1, source="testsrc2=128x72,format=rgb24")
    encode = encode_from_rgb(master, tmp_path / "b.mp4", *colours)
    assert luma(cpu, master, encode) == ([60], "")
    piped = master.read_bytes() if name.endswith("png") else b""
    assert luma(cpu, encode, "-" if piped else master, stdin=piped) == ([60], "")


def test_untagged_yuv_gets_a_warning_or_the_matrix_given(cpu, tmp_path):
    master = make(tmp_path / "a.png", count=1, source="testsrc2=128x72,format=rgb24")
    encode = encode_from_rgb(master, tmp_path / "b.y4m", "bt709", None)
    values, warning = luma(cpu, master, encode)
    assert values[0] < 30 and "no matrix tag" in warning and "--matrix" in warning
    assert luma(cpu, master, encode, "--matrix", "bt709") == ([60], "")
    assert "no matrix 'x,y'" in error(cpu, master, encode, *PSNR, "--matrix", "x,y")


def test_a_jpeg_takes_the_videos_matrix_and_range(cpu, tmp_path):
    still = make(tmp_path / "a.jpg", "-pix_fmt", "yuvj444p", count=1)
    ffmpeg("-i", still, tmp_path / "rgb.png")
    encode = encode_from_rgb(tmp_path / "rgb.png", tmp_path / "b.mp4", "bt709", "bt709")
    assert luma(cpu, still, encode)[0][0] > 45
    ffmpeg(
        "-i",
        still,
        "-vf",
        "scale=out_range=tv,format=yuv444p",
        "-strict",
        -1,
        "-q:v",
        1,
        tmp_path / "b.jpg",
    )
    assert luma(cpu, still, tmp_path / "b.jpg")[0][0] > 40


def test_unequal_colour_tags_get_warnings(cpu, tmp_path):
    def tagged(name, matrix, primaries, transfer):
        tags = f"setparams=colorspace={matrix}:color_primaries={primaries}:color_trc={transfer}"
        return make(tmp_path / name, "-vf", tags, *LOSSLESS)

    hd = tagged("a.mp4", "bt709", "bt709", "bt709")
    lines = luma(cpu, hd, tagged("b.mp4", "bt2020nc", "bt2020", "smpte2084"))[1].splitlines()
    assert [line.split(": ")[2].split()[-1] for line in lines] == [
        "matrix",
        "primaries",
        "transfer",
    ]
    assert luma(cpu, hd, tagged("c.mp4", "bt709", "bt709", "smpte170m"))[1] == ""


@pytest.mark.parametrize("small_first", [True, False])
def test_each_frame_of_a_changing_size_is_converted_once(cpu, tmp_path, small_first):
    master = make(tmp_path / "a.y4m", count=6)
    expected, joined = [], b""
    for first, size in zip((0, 3), ["64:36", "128:72"][:: 1 if small_first else -1], strict=True):
        part = tmp_path / "part.264"
        ffmpeg(
            "-i",
            master,
            "-vf",
            f"select='between(n,{first},{first + 2})',setpts=N/25/TB,scale={size}",
            *LOSSLESS,
            part,
        )
        expected += luma(cpu, master, part, "--frame_skip_ref", str(first))[0]
        joined += part.read_bytes()
    (tmp_path / "b.264").write_bytes(joined)
    values, warnings = luma(cpu, master, tmp_path / "b.264")
    assert values == expected and values.count(60) == 3
    assert "changes from" in warnings and "at frame 3" in warnings
    assert luma(cpu, master, "-", stdin=joined)[0] == expected
    assert "leave out --strict" in error(cpu, master, tmp_path / "b.264", *PSNR, "--strict")


@pytest.mark.parametrize("restart", ["0", "1"])
def test_joined_transport_stream_segments_are_scored(cpu, tmp_path, restart):
    master = make(tmp_path / "a.y4m", count=12)
    cutting = ["-g", 4, "-f", "segment", "-segment_time", 0.1, "-reset_timestamps", restart]
    ffmpeg("-i", master, *LOSSLESS, *cutting, tmp_path / "part%d.ts")
    joined = b"".join(part.read_bytes() for part in sorted(tmp_path.glob("part*")))
    (tmp_path / "b.ts").write_bytes(joined)
    assert luma(cpu, master, tmp_path / "b.ts") == ([60] * 12, "")
    assert luma(cpu, master, "-", "--align", "time", stdin=joined) == ([60] * 12, "")
    (tmp_path / "b.ts").write_bytes(joined[: 188 * 12] + joined[188 * 15 :])
    assert "ffmpeg cannot decode it" in error(cpu, master, tmp_path / "b.ts", *PSNR)


@pytest.mark.parametrize(
    ("name", "source", "count"),
    [
        ("b.mkv", "testsrc=256x144", 1),
        ("b.mp4", "testsrc=128x72", 1),
        ("b.mkv", "testsrc=32x18", 4),
    ],
)
def test_the_main_video_is_chosen_over_a_cover_or_thumbnail(cpu, tmp_path, name, source, count):
    master = make(tmp_path / "a.y4m")
    first = make(tmp_path / "first.mkv", *LOSSLESS, count=count, source=source)
    both = tmp_path / name
    ffmpeg("-i", first, "-i", master, "-map", 0, "-map", 1, *LOSSLESS, "-c:v:0", "copy", both)
    assert luma(cpu, master, both) == ([60] * 4, "")
    if name.endswith("mkv"):
        assert luma(cpu, "-", master, stdin=both.read_bytes()) == ([60] * 4, "")
    assert luma(cpu, first, both, "--stream_dist", "0") == ([60] * count, "")
    assert "no video stream 2" in error(cpu, both, master, *PSNR, "--stream_ref", "2")


def test_crops(cpu, tmp_path):
    picture = make(tmp_path / "picture.y4m", source="testsrc2=128x48")
    boxed, scaled = tmp_path / "boxed.mp4", tmp_path / "scaled.y4m"
    ffmpeg("-i", picture, "-vf", "pad=128:72:0:12", *LOSSLESS, boxed)
    assert "aspect ratios differ" in luma(cpu, boxed, picture)[1]
    bars = "128:48:0:12"
    assert luma(cpu, boxed, picture, "--crop_ref", bars, "--strict") == ([60] * 4, "")
    assert luma(cpu, picture, boxed, "--crop_dist", bars) == ([60] * 4, "")
    assert luma(cpu, boxed, picture, "--crop", bars) == ([60] * 4, "")

    small = tmp_path / "small.y4m"
    ffmpeg("-i", boxed, "-vf", "scale=64:36", small)
    ffmpeg("-i", small, "-vf", f"scale=128:72:{EXACT},crop={bars}", scaled)
    assert scores(cpu, boxed, small, *PSNR, "--crop", bars) == scores(cpu, picture, scaled, *PSNR)


def test_scoring_at_a_given_size(cpu, tmp_path):
    clips = [make(tmp_path / "a.y4m"), make(tmp_path / "b.mp4", "-s", "64x36")]
    for i, clip in enumerate(clips):
        ffmpeg("-i", clip, "-vf", f"scale=192:108:{EXACT}", tmp_path / f"{i}.y4m")
    expected = scores(cpu, tmp_path / "0.y4m", tmp_path / "1.y4m", *PSNR)
    for size in ("192x108", "108p"):
        assert scores(cpu, *clips, *PSNR, "--size", size, "--strict") == expected


def test_anamorphic_pixels_keep_the_aspect_ratio(cpu, tmp_path):
    narrow = make(tmp_path / "b.mp4", "-vf", "scale=96:72")
    assert "aspect" not in luma(cpu, make(tmp_path / "a.y4m"), narrow)[1]


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--crop", "64:64:0:10"], "not a part of its 128x72"),
        (["--crop_dist", "0:8:0:0"], "not a part"),
        (["--crop_ref", "8:8:1:0"], "between chroma samples"),
        (["--crop", "8x8"], "WIDTH:HEIGHT:X:Y"),
        (["--crop", "8:8:0:0", "--crop_ref", "8:8:0:0"], "not both"),
        (["--size", "1080"], "such as 1920x1080"),
        (["--size", "99999x8"], "past the limit"),
        (["--stream_ref", "1"], "no video stream 1"),
    ],
)
def test_bad_flags(cpu, tmp_path, flags, words):
    clip = tmp_path / "a.y4m"
    clip.write_bytes(y4m("W128 H72", [bytes(13824)]))
    assert words in error(cpu, clip, clip, *PSNR, *flags)
