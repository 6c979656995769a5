"""Times `lockstep find` and `lockstep uniq` beside their peers, whole process, in turns."""

import argparse
import random
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from corpus import DATA, debian_paths, write_shuffled_with_repeats
from processes import LOCKSTEP, MIB, Pipeline, digest, output_of, race, seconds_and_mib, verdict
from queries import Queries
from seeds import parse_with_seed

AWKS = ("mawk", "gawk")
AWK_DEDUP = "!seen[$0]++"
RIPGREP = ["rg", "--no-config", "-F"]


@dataclass
class Case:
    ours: list[str]
    peers: dict[str, Pipeline]  # The fastest one counts.


@dataclass
class Row:
    work: str
    cases: list[Case]
    target: float
    ordered: bool = True


class Rows:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.corpus: Path = options.corpus or debian_paths()
        self.seed: int = options.seed
        self.draws: int = options.draws
        self.queries = Queries(self.corpus, self.seed)
        self.repeats = folder / "repeats.txt"

    def rare(self) -> Row:
        cases = [
            Case(
                ["find", query.words, "--from-list", str(self.corpus)],
                {
                    f"`rg -F {access}`": [[*RIPGREP, access, query.words, str(self.corpus)]]
                    for access in ("--mmap", "--no-mmap")
                },
            )
            for query in self.queries.draw(Queries.rare_word, self.draws)
        ]
        return Row("`find --from-list`, a rare word", cases, 1.3)

    def common(self) -> Row:
        cases = [
            Case(
                ["find", query.words, "--from-list", str(self.corpus)],
                {
                    f"`rg -F` into {awk}": [
                        [*RIPGREP, query.words, str(self.corpus)],
                        [awk, AWK_DEDUP],
                    ]
                    for awk in AWKS
                },
            )
            for query in self.queries.draw(Queries.frequent_word, self.draws)
        ]
        return Row("`find --from-list`, a frequent word", cases, 8)

    def uniq(self) -> Row:
        write_shuffled_with_repeats(self.corpus, self.repeats, 2_000_000, self.seed)
        peers = {awk: [[awk, AWK_DEDUP, str(self.repeats)]] for awk in AWKS}
        case = Case(["uniq", str(self.repeats)], peers)
        return Row("`uniq`, 2M shuffled paths, half of them repeats", [case], 15)

    def crawl(self) -> Row:
        # fd matches only names, and so does `-b`.
        listed = output_of([["find", "/usr", "-mindepth", "2", "-printf", r"%f\n"]])
        names = sorted({name for name in listed.decode("latin-1").split("\n") if name.isascii()})
        cases = [
            Case(
                ["find", "-b", "-F", name, "--root", "/usr"],
                {"`fdfind -u`": [["fdfind", "-u", "-s", "-F", name, "/usr"]]},
            )
            for name in random.Random(self.seed).sample(
                [name for name in names if len(name) > 3 and name[0].isalnum()], self.draws
            )
        ]
        return Row("`find -b --root /usr`, a file's name", cases, 1, ordered=False)

    def contains(self) -> Row:
        root = "/usr/include"
        headers = Path(root).glob("*.h")
        words = {word for file in headers for word in re.findall(rb"\w{6,}", file.read_bytes())}
        cases = [
            Case(
                ["find", "--contains", word.decode(), "--root", root],
                {"`rg -uuu -lF`": [[*RIPGREP, "-uuu", "-l", word.decode(), root]]},
            )
            for word in random.Random(self.seed).sample(sorted(words), self.draws)
        ]
        return Row(f"`find --contains --root {root}`, a word", cases, 1, ordered=False)


def time_row(row: Row, budget_seconds: float) -> tuple[float, bool]:
    """Prints the row, and returns its ratio and whether the contenders agreed."""
    results = [
        race([[LOCKSTEP, *case.ours]], list(case.peers.values()), budget_seconds, row.ordered)
        for case in row.cases
    ]
    ours = geometric_mean(result.ours for result in results)
    best = geometric_mean(min(result.peers) for result in results)
    totals = [geometric_mean(times) for times in zip(*(r.peers for r in results), strict=True)]
    name = list(row.cases[0].peers)[totals.index(min(totals))]
    print(
        f"| {row.work} | {1e3 * ours:,.0f} | {name} | {1e3 * best:,.0f} | {best / ours:.1f} |",
        flush=True,
    )
    return best / ours, all(result.agree for result in results)


def report_memory(repeats: Path) -> None:
    command = [LOCKSTEP, "uniq", str(repeats)]
    peak, allowed = seconds_and_mib(command)[1], 3 * len(output_of([command])) / MIB + 64
    print(
        f"uniq's peak memory: {peak:.0f} MiB; target under {allowed:.0f}, {verdict(peak < allowed)}"
    )


def same_bytes_on(device: str, case: Case) -> bool:
    digests = {digest([[LOCKSTEP, *case.ours, "--device", name]]) for name in ("cpu", device)}
    print(f"{case.ours}: cpu and {device} {'agree' if len(digests) == 1 else 'DIFFER'}")
    return len(digests) == 1


def main() -> None:
    parts = ["rare", "common", "uniq", "crawl", "contains"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="a list of paths (default: Debian's)")
    parser.add_argument("--only", choices=parts, action="append")
    parser.add_argument("--draws", type=int, default=3, help="queries for each row")
    parser.add_argument("--seconds", type=float, default=2, help="time for each query")
    parser.add_argument("--compare-device", help="compare this device's output instead of timing")
    options = parse_with_seed(parser)

    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DATA) as folder:
        maker = Rows(options, Path(folder))
        rows: list[Row] = [getattr(maker, part)() for part in options.only or parts]
        if options.compare_device:
            same = [same_bytes_on(options.compare_device, c) for row in rows for c in row.cases]
            sys.exit(0 if all(same) else 1)

        print("| Work | Lockstep, ms | Best peer | Its ms | Ratio |\n|---|---|---|---|---|")
        results = [time_row(row, options.seconds) for row in rows]
        print()
        for row, (ratio, _) in zip(rows, results, strict=True):
            print(f"{row.work}: target {row.target}x, {verdict(ratio >= row.target)}")
        if maker.repeats.exists():
            report_memory(maker.repeats)
    sys.exit(0 if all(agree for _, agree in results) else 1)


if __name__ == "__main__":
    main()
