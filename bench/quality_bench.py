"""Times `lockstep quality` beside libvmaf's `vmaf` tool, whole process, in turns."""

import argparse
import json
import random
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from seeds import parse_with_seed

BUILD = Path(__file__).resolve().parents[1] / "build"
DATA = BUILD / "bench-data"
FRAMES = 120


@dataclass
class Race:
    name: str
    key: str
    flags: list[str]
    target: float
    tolerance: float
    peer_frames: int = FRAMES  # Fewer where libvmaf takes most of a second for each.


def generated_clips(seed: int) -> tuple[Path, Path]:
    """A moving 1080p test pattern with grain, and its x264 encode. Each run overwrites them."""
    reference, encode, distorted = (DATA / f"quality.{end}" for end in ("y4m", "mp4", "x264.y4m"))
    draw = random.Random(seed)
    pattern = (
        f"testsrc2=s=1920x1080,trim=start_frame={draw.randrange(250)},setpts=PTS-STARTPTS,"
        f"noise=alls={draw.randint(4, 12)}:allf=t:all_seed={draw.getrandbits(31)},format=yuv420p"
    )
    for step in (
        ["-f", "lavfi", "-i", pattern, "-frames:v", str(FRAMES), str(reference)],
        [
            "-i",
            str(reference),
            "-preset",
            "ultrafast",
            "-crf",
            str(draw.randint(24, 36)),
            str(encode),
        ],
        ["-i", str(encode), str(distorted)],
    ):
        subprocess.run(["ffmpeg", "-v", "error", "-y", *step], check=True)
    return reference, distorted


def timed(command: list[str], key: str) -> tuple[float, list[float]]:
    """Frames a second, and each frame's score."""
    log = DATA / "quality.json"
    start = time.perf_counter()
    if subprocess.run([*command, "-q", "--json", "-o", str(log)]).returncode != 0:
        sys.exit(f"{command!r} failed")
    seconds = time.perf_counter() - start
    scores = [frame["metrics"][key] for frame in json.loads(log.read_text())["frames"]]
    return len(scores) / seconds, scores


def run_race(race: Race, clips: list[str], options: argparse.Namespace) -> str:
    shared = [*clips, *race.flags, "--threads", str(options.threads)]
    ours = [str(BUILD / "bin" / "lockstep"), "quality", "--device", options.device, *shared]
    commands = [ours]
    if options.vmaf:
        commands.append([options.vmaf, *shared, "--frame_cnt", str(race.peer_frames)])
    timed(ours, race.key)  # Warms the page cache.
    rounds = [[timed(command, race.key) for command in commands] for _ in range(options.rounds)]
    rates = [statistics.median(rate for rate, _ in runs) for runs in zip(*rounds, strict=True)]
    if not options.vmaf:
        return f"| {race.name} | {rates[0]:.1f} | | | {race.target:g} | |"

    # The peer's last frame lacks the next one's motion.
    pairs = zip(rounds[0][0][1], rounds[0][1][1][:-1], strict=False)
    gap = max((abs(a - b) for a, b in pairs if a != b), default=0)
    ratio = rates[0] / rates[1]
    verdict = "met" if ratio >= race.target else "missed"
    return (
        f"| {race.name} | {rates[0]:.1f} | {rates[1]:.1f} | {ratio:.1f} | {race.target:g}, "
        f"{verdict} | {gap:.1g}{'' if gap <= race.tolerance else ', past the tolerance'} |"
    )


def model_flags(path: str | None, version: str) -> list[str]:
    return ["-m", f"path={path}" if path else f"version={version}"]


def can_run(race: Race, clips: list[str]) -> bool:
    probe = [str(BUILD / "bin" / "lockstep"), "quality", *clips, *race.flags, "--frame_cnt", "1"]
    if subprocess.run([*probe, "-q"], stdout=subprocess.PIPE).returncode == 0:
        return True
    print(f"{race.name} is skipped: install its model, or give its path", file=sys.stderr)
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vmaf", default=shutil.which("vmaf"), help="the path of libvmaf's tool")
    parser.add_argument("--model", help="vmaf_v0.6.1.json, unless it is installed")
    parser.add_argument("--v1-model", help="vmaf_v1.0.16_3d0h.json, unless it is installed")
    parser.add_argument("--only", nargs="+", metavar="METRIC", help="as named in the table")
    parser.add_argument("--clips", nargs=2, metavar="Y4M", help="in place of the generated pair")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=5)
    options = parse_with_seed(parser)
    DATA.mkdir(parents=True, exist_ok=True)
    reference, distorted = options.clips or generated_clips(options.seed)
    clips = ["-r", str(reference), "-d", str(distorted)]

    races = [
        Race("VMAF v0.6.1", "vmaf", model_flags(options.model, "vmaf_v0.6.1"), 3, 0.05),
        Race("VMAF v1", "vmaf", model_flags(options.v1_model, "vmaf_v1.0.16_3d0h"), 2, 0.05),
        Race("CAMBI", "cambi", ["-n", "--feature", "cambi"], 2, 0.01),
        Race("SSIM", "float_ssim", ["-n", "--feature", "float_ssim"], 5, 5e-5),
        Race("MS-SSIM", "float_ms_ssim", ["-n", "--feature", "float_ms_ssim"], 25, 5e-5, 16),
        Race("CIEDE2000", "ciede2000", ["-n", "--feature", "ciede"], 25, 1e-3, 8),
        Race("PSNR", "psnr_y", ["-n", "--feature", "psnr"], 1, 1e-5),
    ]
    races = [race for race in races if not options.only or race.name in options.only]
    races = [race for race in races if can_run(race, clips)]
    if not options.vmaf:
        print("There is no peer: give --vmaf", file=sys.stderr)

    print("| Metric | Lockstep, frames/s | libvmaf | Ratio | Target | Largest difference |")
    print("|---|---|---|---|---|---|")
    for race in races:
        print(run_race(race, clips, options), flush=True)


if __name__ == "__main__":
    main()
