"""Times a ladder of five encodes in one run of `lockstep quality`, beside five runs, in turns."""

import argparse
import json
import random
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from seeds import parse_with_seed

BUILD = Path(__file__).resolve().parents[1] / "build"
DATA = BUILD / "bench-data"
HEIGHTS = (1080, 1080, 720, 540, 360)
TARGET = 1.3


class Timing(NamedTuple):
    seconds: float
    processor_seconds: float
    frames: list[object]


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def generated_ladder(seed: int, frames: int) -> tuple[dict[str, Path], list[Path]]:
    """A grainy 1080p test pattern as two kinds of master, and its x264 encodes."""
    draw = random.Random(seed)
    pattern = (
        f"testsrc2=s=1920x1080,trim=start_frame={draw.randrange(250)},setpts=PTS-STARTPTS,"
        f"noise=alls={draw.randint(4, 12)}:allf=t:all_seed={draw.getrandbits(31)},format=yuv420p"
    )
    plain, mezzanine = DATA / "ladder.y4m", DATA / "ladder.mp4"
    ffmpeg("-f", "lavfi", "-i", pattern, "-frames:v", frames, plain)
    ffmpeg("-i", plain, "-preset", "superfast", "-crf", 16, mezzanine)
    encodes = [DATA / f"ladder.{rung}.mp4" for rung in range(len(HEIGHTS))]
    for height, encode in zip(HEIGHTS, encodes, strict=True):
        quality = draw.randint(24, 34)
        ffmpeg(
            "-i",
            plain,
            "-vf",
            f"scale=-2:{height}",
            "-preset",
            "superfast",
            "-crf",
            quality,
            encode,
        )
    return {"Y4M": plain, "H.264 at CRF 16": mezzanine}, encodes


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(commands: list[list[str]]) -> Timing:
    start, processor_start = time.perf_counter(), processor_seconds()
    runs = [subprocess.run(command, capture_output=True, text=True) for command in commands]
    seconds, processor = time.perf_counter() - start, processor_seconds() - processor_start
    frames = []
    for run in runs:
        if run.returncode != 0:
            sys.exit(run.stderr)
        log = json.loads(run.stdout)
        frames += [encode["frames"] for encode in log.get("encodes", [log])]
    return Timing(seconds, processor, frames)


def race(name: str, command: list[str], encodes: list[Path], rounds: int) -> str:
    flags = [f"--distorted={encode}" for encode in encodes]
    together, apart = [], []
    for _ in range(rounds):
        together.append(timed([[*command, *flags]]))
        apart.append(timed([[*command, flag] for flag in flags]))
    if together[0].frames != apart[0].frames:
        sys.exit("the ladder's scores differ from those of separate runs")
    one, five = (statistics.median(run.seconds for run in runs) for runs in (together, apart))
    work = [statistics.median(run.processor_seconds for run in runs) for runs in (together, apart)]
    verdict = "met" if five / one >= TARGET else "missed"
    return (
        f"| {name} | {one:.2f} | {five:.2f} | {five / one:.2f} | {work[1] / work[0]:.2f} | "
        f"{TARGET}, {verdict} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="vmaf_v0.6.1.json, unless it is installed")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--frames", type=int, default=120)
    parser.add_argument("--rounds", type=int, default=3)
    options = parse_with_seed(parser)
    lockstep = str(BUILD / "bin" / "lockstep")
    listed = subprocess.check_output([lockstep, "models", "list"], text=True).split()
    if not options.model and listed[listed.index("vmaf_v0.6.1") + 1] == "missing":
        print("The ladder is skipped: install vmaf_v0.6.1, or give --model", file=sys.stderr)
        return
    DATA.mkdir(parents=True, exist_ok=True)
    masters, encodes = generated_ladder(options.seed, options.frames)

    command = [lockstep, "quality", "--device", options.device, "--threads", str(options.threads)]
    command += ["-m", f"path={options.model}" if options.model else "version=vmaf_v0.6.1"]
    command += ["--json", "--full-precision"]
    print("| Master | One run, s | Five runs, s | Ratio | Ratio of processor time | Target |")
    print("|---|---|---|---|---|---|")
    for name, master in masters.items():
        print(race(name, [*command, "-r", str(master)], encodes, options.rounds), flush=True)


if __name__ == "__main__":
    main()
