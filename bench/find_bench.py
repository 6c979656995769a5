"""Times `lockstep find` and `lockstep uniq` beside their peers, whole process, in turns."""

import argparse
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from corpus import debian_paths, shuffled_with_repeats
from processes import LOCKSTEP, MIB, Pipeline, digest, medians

AWK_DEDUP = "!seen[$0]++"


@dataclass
class Race:
    work: str
    ours: list[str]
    peers: dict[str, Pipeline]  # The fastest one counts.
    target: float
    ordered: bool = True


def run_race(race: Race, budget_seconds: float) -> bool:
    pipelines = [[[LOCKSTEP, *race.ours, "--device", "cpu"]], *race.peers.values()]
    agree = len({digest(pipeline, race.ordered) for pipeline in pipelines}) == 1
    ours, *peers = medians(pipelines, budget_seconds)
    ratio = min(peers) / ours
    against = ", ".join(f"{name} {1e3 * s:.0f}" for name, s in zip(race.peers, peers, strict=True))
    verdict = "RESULTS DIFFER" if not agree else "met" if ratio >= race.target else "missed"
    print(
        f"| {race.work} | {1e3 * ours:.0f} | {against} | {ratio:.2f}x | {race.target}x, {verdict} |"
    )
    return agree


def report_memory(repeats: Path) -> None:
    command = ["/usr/bin/time", "-f", "%M", LOCKSTEP, "uniq", "--device", "cpu", str(repeats)]
    result = subprocess.run(command, check=True, capture_output=True)
    peak, allowed = int(result.stderr) * 1024, 3 * len(result.stdout) + 64 * MIB
    verdict = "met" if peak < allowed else "missed"
    print(
        f"\nuniq's peak memory: {peak / MIB:.0f} MiB; target under {allowed / MIB:.0f}, {verdict}"
    )


def races(corpus: Path, repeats: Path) -> dict[str, Race]:
    awks = ("mawk", "gawk")
    rg = ["rg", "--no-config", "-F"]
    return {
        "rare": Race(
            "`find --from-list`, `libhwy`",
            ["find", "libhwy", "--from-list", str(corpus)],
            {
                "rg": [[*rg, "libhwy", str(corpus)]],
                "rg --no-mmap": [[*rg, "--no-mmap", "libhwy", str(corpus)]],
            },
            1.3,
        ),
        "common": Race(
            "`find --from-list`, `/usr/share`",
            ["find", "/usr/share", "--from-list", str(corpus)],
            {f"rg + {awk}": [[*rg, "/usr/share", str(corpus)], [awk, AWK_DEDUP]] for awk in awks},
            8,
        ),
        "uniq": Race(
            "`uniq`, 2M paths, half of them repeats",
            ["uniq", str(repeats)],
            {awk: [[awk, AWK_DEDUP, str(repeats)]] for awk in awks},
            15,
        ),
        "crawl": Race(
            "`find --root /usr`, `stdio.h`",
            ["find", "stdio.h", "--root", "/usr"],
            {"fdfind -u": [["fdfind", "-u", "-s", "-F", "stdio.h", "/usr"]]},
            1,
            ordered=False,
        ),
    }


def same_bytes_on(device: str, race: Race) -> bool:
    digests = {digest([[LOCKSTEP, *race.ours, "--device", name]]) for name in ("cpu", device)}
    print(f"{race.work}: cpu and {device} {'agree' if len(digests) == 1 else 'DIFFER'}")
    return len(digests) == 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="a list of paths (default: Debian's)")
    parser.add_argument("--only", choices=["rare", "common", "uniq", "crawl"], action="append")
    parser.add_argument("--seconds", type=float, default=15, help="time for each row")
    parser.add_argument("--compare-device", help="compare this device's output instead of timing")
    options = parser.parse_args()

    corpus = options.corpus or debian_paths()
    repeats = shuffled_with_repeats(corpus, 2_000_000)
    chosen = {k: v for k, v in races(corpus, repeats).items() if k in (options.only or [k])}
    if options.compare_device:
        results = [same_bytes_on(options.compare_device, race) for race in chosen.values()]
    else:
        print("| Work | Lockstep, ms | Peers, ms | Ratio | Target |\n|---|---|---|---|---|")
        results = [run_race(race, options.seconds) for race in chosen.values()]
        if "uniq" in chosen:
            report_memory(repeats)
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
