"""Times `lockstep find --fuzzy -l 50` on an index beside fzf on the list, whole process."""

import argparse
import random
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

from corpus import DATA, debian_paths
from processes import LOCKSTEP, digest, medians, output_of, seconds_of, verdict
from queries import Queries
from seeds import parse_with_seed

TARGET = 10
SHOWN = "50"


def abbreviated(word: str, draw: random.Random) -> str:
    """Its first letter, and about two thirds of the others."""
    return word[0] + "".join(letter for letter in word[1:] if draw.random() < 2 / 3)


def name(queries: Queries) -> str:
    (word,) = queries.parts(r"/([a-z]{6,12})[^/]*$")
    return abbreviated(word, queries.random)


def folder_and_name(queries: Queries) -> str:
    words = queries.parts(r"/([a-z]{4,8})[^/]*/([a-z]{4,8})[^/]*$")
    return "".join(abbreviated(word, queries.random) for word in words)


def two_terms(queries: Queries) -> str:
    return " ".join(queries.parts(r"/([a-z]{3,8})[^/]*/([a-z]{3,8})[^/]*$"))


def three_letters(queries: Queries) -> str:
    return queries.parts(r"/([a-z]{3})[^/]*$")[0]


KINDS: dict[str, Callable[[Queries], str]] = {
    "A name, abbreviated": name,
    "A folder and a name, abbreviated": folder_and_name,
    "Two terms": two_terms,
    "Three letters": three_letters,
}


def race(pattern: str, index: str, corpus: Path, checks: bool) -> tuple[float, float]:
    ours = [LOCKSTEP, "find", "-d", index, "--fuzzy", pattern]
    fzf = ["sh", "-c", 'exec fzf --literal --filter "$1" <"$2"', "-", pattern, str(corpus)]
    if checks and digest([ours], ordered=False) != digest([fzf], ordered=False):
        sys.exit(f"fzf matches other paths for {pattern!r}")
    # fzf has no limit of its own, and ends when `head` closes the pipe.
    limited = [*fzf[:2], f"{fzf[2]} | head -n {SHOWN}", *fzf[3:]]
    return medians([[[*ours, "-l", SHOWN]]], 0.3)[0], seconds_of([limited])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="a list of paths (default: Debian's)")
    parser.add_argument("--draws", type=int, default=3, help="queries for each row")
    parser.add_argument("--check", action="store_true", help="also compare all the matches")
    options = parse_with_seed(parser)
    corpus = options.corpus or debian_paths()
    queries = Queries(corpus, options.seed)

    DATA.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=DATA) as folder:
        index = f"{folder}/index"
        output_of([[LOCKSTEP, "index", "-d", index, "--from-list", str(corpus)]])
        print("| Query | Lockstep, ms | fzf, ms | Ratio | Least ratio |\n|---|---|---|---|---|")
        ratios: list[float] = []
        for kind, make in KINDS.items():
            queries.random.seed(f"{options.seed} {kind}")
            patterns = [make(queries) for _ in range(options.draws)]
            times = [race(pattern, index, corpus, options.check) for pattern in patterns]
            ours, theirs = (geometric_mean(column) for column in zip(*times, strict=True))
            own = [peer / time for time, peer in times]
            ratios += own
            print(
                f"| {kind} | {1e3 * ours:,.0f} | {1e3 * theirs:,.0f} | {theirs / ours:.0f} | "
                f"{min(own):.0f} |",
                flush=True,
            )
    mean = geometric_mean(ratios)
    print(f"\nGeometric mean: {mean:.0f}; target {TARGET}, {verdict(mean >= TARGET)}")


if __name__ == "__main__":
    main()
