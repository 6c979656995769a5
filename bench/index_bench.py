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
from pathlib import Path

from corpus import DATA, debian_paths, write_lines
from processes import (
    ENVIRONMENT,
    LOCKSTEP,
    Pipeline,
    digest,
    medians,
    race,
    seconds_and_mib,
    seconds_of,
    verdict,
)
from queries import HARD_KINDS, KINDS, Kinds, Queries, Query
from seeds import parse_with_seed
from watching import time_watcher

# The kinds that are typed into the interactive search, which takes no flags.
TYPED_KINDS = [
    Queries.rare_word,
    Queries.word,
    Queries.two_words,
    Queries.extension,
    Queries.two_letters,
    Queries.top_folder,
    Queries.frequent_word,
]


class Bench:
    def __init__(self, corpus: Path, seconds: float, seed: int, draws: int) -> None:
        self.corpus, self.seconds, self.seed, self.draws = corpus, seconds, seed, draws
        self.drawn = Queries(corpus, seed)
        self.all_agree = True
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
        peers = [[["plocate", "-d", str(self.database), *words]], *self.ripgreps(query, flags)]
        result = race([self.find(words)], peers, self.seconds)
        self.all_agree &= result.agree
        return result.ours, result.peers[0], min(result.peers[1:])

    def race_all(self, kinds: Kinds, flags: list[str], target: float | None = None) -> None:
        """A row holds the geometric means of its kind's queries."""
        print(f"\n| Query {' '.join(flags)} | Lockstep, ms | plocate | ripgrep | Ratio |")
        print("|---|---|---|---|---|")
        mean = statistics.geometric_mean
        ratios, lags, drawn = [], [], []
        for name, kind in kinds.items():
            queries = self.drawn.draw(kind, self.draws)
            drawn += [query.words for query in queries]
            times = [self.race(query, flags) for query in queries]
            ratios.append(mean(min(peers) / ours for ours, *peers in times))
            lags += [1e3 * (ours - min(peers)) for ours, *peers in times]
            ours, plocate, ripgrep = (1e3 * mean(each) for each in zip(*times, strict=True))
            row = f"| {name} | {ours:.1f} | {plocate:,.1f} | {ripgrep:.0f} | {ratios[-1]:.1f} |"
            print(row, flush=True)
        ratio, lag = mean(ratios), max(lags)
        goal = f"; target {target}x, {verdict(ratio >= target)}" if target else ""
        print(f"\nGeometric mean: {ratio:.2f}x{goal}")
        print(f"Furthest behind: {lag:.1f} ms; target 2, {verdict(lag <= 2)}")
        print("The queries:", ", ".join(drawn))

    def queries(self) -> None:
        self.race_all(KINDS, [], target=5)

    def counts(self) -> None:
        self.race_all(KINDS, ["-c"])

    def hard(self) -> None:
        self.race_all(HARD_KINDS, [])

    def build(self) -> None:
        paths = self.corpus.read_bytes().splitlines()
        random.Random(self.seed).shuffle(paths)
        count = len(paths)
        with tempfile.TemporaryDirectory(dir=DATA) as folder:
            shuffled = Path(folder, "shuffled.txt")
            write_lines(shuffled, paths)
            del paths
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
        print(f"Bytes a path: {ours:.1f}, plocate {theirs:.1f}; target 20, {verdict(ours <= 20)}")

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
        typed = [self.drawn.draw(kind, 1)[0].words.strip("'") for kind in TYPED_KINDS]
        times = [press(key) for text in typed for key in text + "\x15"]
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

    def watch(self) -> None:
        """The index holds the corpus, as a list, and a folder in which files come and go."""
        with tempfile.TemporaryDirectory(dir=DATA) as folder:
            root, index = Path(folder, "root"), Path(folder, "index")
            root.mkdir()
            command = [*self.index_command(self.corpus, index), str(root), "--watch"]
            with subprocess.Popen(command, env=ENVIRONMENT) as watcher:
                try:
                    time_watcher(watcher.pid, root, index, random.Random(self.seed))
                finally:
                    watcher.terminate()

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
            rare, any_case, letter = (
                self.drawn.draw(kind, 1)[0].words
                for kind in (Queries.rare_word, Queries.any_case, Queries.letter)
            )
            for words in (rare, f"-c {any_case}", letter, f"--rank -l 50 {letter}"):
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
        for query in (q for kind in KINDS.values() for q in self.drawn.draw(kind, self.draws)):
            for flags in ([], ["--rank", "-l", "100"]):
                command = self.find([*flags, *shlex.split(query.words)])
                agree = len({digest([[*command, "--device", d]]) for d in ("cpu", device)}) == 1
                print(f"{query.words} {flags}: cpu and {device} {'agree' if agree else 'DIFFER'}")
                self.all_agree &= agree


def main() -> None:
    parts = ["queries", "counts", "hard", "build", "keystrokes", "refresh", "watch", "scaling"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="a sorted list of paths (default: Debian's)")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--quick", action="store_true", help="only the queries and the refresh")
    parser.add_argument("--draws", type=int, default=3, help="queries of each kind")
    parser.add_argument("--seconds", type=float, default=0.3, help="time for each race")
    parser.add_argument("--compare-device", help="compare this device's output instead of timing")
    options = parse_with_seed(parser)

    bench = Bench(options.corpus or debian_paths(), options.seconds, options.seed, options.draws)
    if options.compare_device:
        bench.compare_device(options.compare_device)
    else:
        for part in options.only or (["queries", "refresh"] if options.quick else parts):
            getattr(bench, part)()
    sys.exit(0 if bench.all_agree else 1)


if __name__ == "__main__":
    main()
