"""Times `lockstep index` and `lockstep find` on an index beside plocate and ripgrep."""

import argparse
import fcntl
import os
import pty
import random
import select
import shlex
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from dataclasses import dataclass
from pathlib import Path

from corpus import DATA, debian_paths, write_lines
from processes import ENVIRONMENT, LOCKSTEP, MIB, Pipeline, digest, medians, seconds_of

# A peer this many times slower than another is timed only once.
HOPELESS = 2.5


@dataclass
class Query:
    words: str  # For Lockstep and plocate alike.
    ripgreps: list[str]  # Ways to say it to ripgrep; " | " makes a pipeline.


QUERIES = [
    Query("libhwy", ["-F libhwy"]),
    Query("vulkan", ["-F vulkan"]),
    Query("python3 test", ["'python3.*test|test.*python3'", "-F python3 | -F test"]),
    Query("-b config", ["'config[^/]*$'"]),
    Query("-i readme", ["-iF readme"]),
    Query("'*.png'", [r"'\.png$'"]),
    Query("qt", ["-F qt"]),
    Query("/usr/share", ["-F /usr/share"]),
    Query("e", ["-F e"]),
    Query(r"--regex 'lib[a-z]+\.so\.[0-9]+$'", [r"'lib[a-z]+\.so\.[0-9]+$'"]),
]
# One of the same kind for each of those, in the same order.
OTHER_QUERIES = [
    Query("libvorbisenc", ["-F libvorbisenc"]),
    Query("stdio.h", ["-F stdio.h"]),
    Query("perl doc", ["'perl.*doc|doc.*perl'", "-F perl | -F doc"]),
    Query("-b main", ["'main[^/]*$'"]),
    Query("-i license", ["-iF license"]),
    Query("'*.html'", [r"'\.html$'"]),
    Query("xz", ["-F xz"]),
    Query("/usr/lib", ["-F /usr/lib"]),
    Query("a", ["-F a"]),
    Query(r"--regex '/man[0-9]/.*\.(gz|xz)$'", [r"'/man[0-9]/.*\.(gz|xz)$'"]),
]
# These leave the filter, or the literal prefilter, little to work with.
HARD_QUERIES = [
    Query("z", ["-F z"]),
    Query("'*/bin/*.[ps][yh]'", [r"'/bin/.*\.[ps][yh]$'"]),
    Query("--regex '[0-9]{8}'", ["'[0-9]{8}'"]),
]
TYPED = ["libhwy", "vulkan", "python3 test", "readme", "*.png", "/usr/share/e", "etc conf", "s o"]


def seconds_and_mib(command: list[str]) -> tuple[float, float]:
    start = time.perf_counter()
    result = subprocess.run(
        ["/usr/bin/time", "-f", "%M", *command],
        check=True,
        env=ENVIRONMENT,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    return time.perf_counter() - start, int(result.stderr) * 1024 / MIB


def verdict(is_met: bool) -> str:
    return "met" if is_met else "missed"


class Bench:
    def __init__(self, corpus: Path, seconds: float) -> None:
        self.corpus, self.seconds, self.all_agree = corpus, seconds, True
        DATA.mkdir(parents=True, exist_ok=True)
        self.index = DATA / f"{corpus.stem}.index"
        self.database = DATA / f"{corpus.stem}.plocate"
        subprocess.run(self.index_command(corpus, self.index), check=True, env=ENVIRONMENT)
        if not self.database.exists() or self.database.stat().st_mtime < corpus.stat().st_mtime:
            subprocess.run(self.plocate_build(corpus, self.database), check=True)

    @staticmethod
    def index_command(paths: Path, index: Path) -> list[str]:
        return [LOCKSTEP, "index", "--from-list", str(paths), "-d", str(index)]

    @staticmethod
    def plocate_build(paths: Path, database: Path) -> list[str]:
        return ["/usr/sbin/plocate-build", "-p", "-l", "no", str(paths), str(database)]

    def find(self, words: list[str], index: Path | None = None) -> list[str]:
        return [LOCKSTEP, "find", "-d", str(index or self.index), *words]

    def ripgreps(self, query: Query, flags: list[str]) -> list[Pipeline]:
        pipelines = []
        for spelling in query.ripgreps:
            for access in ("--mmap", "--no-mmap"):
                stages = [["rg", "--no-config", *shlex.split(s)] for s in spelling.split(" | ")]
                stages[0] += [access, str(self.corpus)]
                stages[-1] += flags
                pipelines.append(stages)
        return pipelines

    def race(self, query: Query, flags: list[str]) -> tuple[float, float, float]:
        """The seconds of Lockstep, of plocate, and of ripgrep at its best."""
        words = [*flags, *shlex.split(query.words)]
        ours = [self.find(words)]
        peers = [[["plocate", "-d", str(self.database), *words]], *self.ripgreps(query, flags)]
        times = [seconds_of(peer) for peer in peers]
        close = [i for i, seconds in enumerate(times) if seconds < HOPELESS * min(times)]
        if digest(ours) != digest(peers[close[0]]):
            print(f"RESULTS DIFFER: {words}")
            self.all_agree = False
        our_time, *close_times = medians([ours, *(peers[i] for i in close)], self.seconds)
        for i, seconds in zip(close, close_times, strict=True):
            times[i] = seconds
        return our_time, times[0], min(times[1:])

    def race_all(self, queries: list[Query], target: float | None = 4) -> None:
        print("\n| Query | Counted: Lockstep / plocate / rg, ms | Ratio | Printed | Ratio |")
        print("|---|---|---|---|---|")
        ratios, lags = [], []
        for query in queries:
            row = "| `" + query.words.replace("|", r"\|") + "` |"
            for flags in (["-c"], []):
                ours, *peers = (1e3 * seconds for seconds in self.race(query, flags))
                ratios.append(min(peers) / ours)
                lags.append(ours - min(peers))
                row += f" {ours:.1f} / {peers[0]:.1f} / {peers[1]:.0f} | {ratios[-1]:.1f} |"
            print(row, flush=True)
        mean, lag = statistics.geometric_mean(ratios), max(lags)
        goal = f"; target {target}x, {verdict(mean >= target)}" if target else ""
        print(f"\nGeometric mean {mean:.1f}x{goal}")
        print(f"Furthest behind: {lag:.1f} ms; target 8, {verdict(lag <= 8)}")

    def queries(self) -> None:
        self.race_all(QUERIES)

    def others(self) -> None:
        self.race_all(OTHER_QUERIES)

    def hard(self) -> None:
        self.race_all(HARD_QUERIES, target=None)

    def build(self) -> None:
        shuffled = DATA / f"{self.corpus.stem}-{self.corpus.stat().st_size}-shuffled.txt"
        paths = self.corpus.read_bytes().splitlines()
        if not shuffled.exists():
            random.Random(1).shuffle(paths)
            write_lines(shuffled, paths)
        count = len(paths)
        del paths
        with tempfile.TemporaryDirectory(dir=DATA) as folder:
            print()
            for name, listed in (("sorted", self.corpus), ("shuffled", shuffled)):
                peer, _ = seconds_and_mib(self.plocate_build(listed, Path(folder, "plocate")))
                command = self.index_command(listed, Path(folder, "index"))
                seconds, mib = sorted(seconds_and_mib(command) for _ in range(3))[1]
                print(
                    f"Building from the {name} list: {seconds:.2f} s in {mib:.0f} MiB, "
                    f"plocate-build {peer:.1f} s, {peer / seconds:.1f}x; target 4x under 2 GiB, "
                    f"{verdict(peer >= 4 * seconds and mib < 2048)}"
                )
        ours, theirs = (file.stat().st_size / count for file in (self.index, self.database))
        print(f"Bytes a path: {ours:.1f}, plocate {theirs:.1f}; target 26, {verdict(ours <= 26)}")

    def keystroke_seconds(self, flags: list[str]) -> list[float]:
        """From a key going in to the last byte of the screen that follows it."""
        process, terminal = pty.fork()
        if process == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
            os.execve(LOCKSTEP, self.find(["--interactive", *flags]), ENVIRONMENT)

        def settle(start: float) -> float:
            last = start
            while select.select([terminal], [], [], 0.5 if last == start else 0.2)[0]:
                os.read(terminal, 1 << 16)
                last = time.perf_counter()
            return last - start

        def press(key: str) -> float:
            start = time.perf_counter()
            os.write(terminal, key.encode())
            return settle(start)

        settle(time.perf_counter())
        times = [press(key) for text in TYPED for key in text + "\x15"]
        os.write(terminal, b"\x03")
        os.waitpid(process, 0)
        os.close(terminal)
        return times

    def keystrokes(self) -> None:
        print()
        for flags in ([], ["-i"]):
            times = [1e3 * seconds for seconds in self.keystroke_seconds(flags)]
            p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
            print(
                f"{len(times)} keystrokes {flags}: median {statistics.median(times):.1f} ms, 95th "
                f"percentile {p95:.1f}, slowest {max(times):.1f}; target 50, {verdict(p95 < 50)}"
            )

    def refresh(self) -> None:
        with tempfile.TemporaryDirectory(dir=DATA) as folder:
            index = [LOCKSTEP, "index", "-d", f"{folder}/index"]
            updatedb = [
                "/usr/sbin/updatedb.plocate",
                "-U",
                "/usr",
                "-l",
                "no",
                "-o",
                f"{folder}/db",
            ]
            seconds_of([[*index, "/usr"]])
            seconds_of([updatedb])
            ours, peer = medians([[index], [updatedb]], 3 * self.seconds)
        print(
            f"\nRefreshing /usr: {1e3 * ours:.0f} ms, updatedb {1e3 * peer:.0f}, "
            f"{peer / ours:.1f}x; target 4x, {verdict(peer >= 4 * ours)}"
        )

    def scaling(self) -> None:
        """Both sizes are copies of the corpus, each under a folder of its own."""
        text = self.corpus.read_bytes().removesuffix(b"\n")
        print("\n| Work | ms at 1x, 10x | Growth | MiB at 1x, 10x | Growth | Target 10 |")
        print("|---|---|---|---|---|---|")
        with tempfile.TemporaryDirectory(dir=DATA) as folder:
            files = {n: (Path(folder, f"{n}.txt"), Path(folder, f"{n}.index")) for n in (1, 10)}
            for copies, (listed, _) in files.items():
                with listed.open("wb") as output:
                    for prefix in (b"/%d" % copy for copy in range(copies)):
                        output.writelines([prefix, text.replace(b"\n", b"\n" + prefix), b"\n"])
                    os.fsync(output.fileno())
            works = {"Building": [self.index_command(*pair) for pair in files.values()]}
            for words in ("libhwy", "-c -i readme", "e", "--rank -l 50 e"):
                works[f"`{words}`"] = [self.find(words.split(), i) for _, i in files.values()]
            for work, commands in works.items():
                mib_1, mib_10 = (seconds_and_mib(command)[1] for command in commands)
                time_1, time_10 = medians([[command] for command in commands], self.seconds)
                slower, larger = time_10 / time_1, mib_10 / mib_1
                print(
                    f"| {work} | {1e3 * time_1:.0f}, {1e3 * time_10:.0f} | {slower:.1f} | "
                    f"{mib_1:.0f}, {mib_10:.0f} | {larger:.1f} | "
                    f"{verdict(max(slower, larger) <= 10)} |"
                )

    def compare_device(self, device: str) -> None:
        for query in QUERIES + OTHER_QUERIES:
            for flags in ([], ["--rank", "-l", "100"]):
                command = self.find([*flags, *shlex.split(query.words)])
                agree = len({digest([[*command, "--device", d]]) for d in ("cpu", device)}) == 1
                print(f"{query.words} {flags}: cpu and {device} {'agree' if agree else 'DIFFER'}")
                self.all_agree &= agree


def main() -> None:
    parts = ["queries", "others", "hard", "build", "keystrokes", "refresh", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="a sorted list of paths (default: Debian's)")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--seconds", type=float, default=1.5, help="time for each race")
    parser.add_argument("--compare-device", help="compare this device's output instead of timing")
    options = parser.parse_args()

    bench = Bench(options.corpus or debian_paths(), options.seconds)
    if options.compare_device:
        bench.compare_device(options.compare_device)
    else:
        for part in options.only or parts:
            getattr(bench, part)()
    sys.exit(0 if bench.all_agree else 1)


if __name__ == "__main__":
    main()
