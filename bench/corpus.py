"""The benchmarks' inputs, made from the paths in Debian's packages."""

import random
import subprocess
import sys
from pathlib import Path

DATA = Path(__file__).resolve().parents[1] / "build" / "bench-data"


def contents_files() -> list[str]:
    command = ["apt-get", "indextargets", "--format", "$(FILENAME)", "Identifier: Contents-deb"]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()


def write_lines(path: Path, lines: list[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".partial")
    with partial.open("wb") as output:
        output.writelines(line + b"\n" for line in lines)
    partial.replace(path)


def debian_paths() -> Path:
    """Every distinct path in Debian's packages, in byte order."""
    corpus = DATA / "corpus.txt"
    if corpus.exists():
        return corpus
    files = contents_files()
    if not files:
        sys.exit("the corpus needs Debian's package contents; as root, run: apt-file update")
    paths: set[bytes] = set()
    for name in files:
        command = ["/usr/lib/apt/apt-helper", "cat-file", name]
        rows = subprocess.run(command, check=True, capture_output=True).stdout.splitlines()
        # A row ends with its packages, which hold no blanks; the path may.
        paths.update(b"/" + row.rsplit(None, 1)[0] for row in rows if row)
    write_lines(corpus, sorted(paths))
    return corpus


def write_shuffled_with_repeats(corpus: Path, sample: Path, lines: int, seed: int) -> None:
    """Half as many distinct paths as lines, each twice, in a random order."""
    generator = random.Random(seed)
    paths = corpus.read_bytes().splitlines()
    chosen = 2 * generator.sample(paths, min(lines // 2, len(paths)))
    generator.shuffle(chosen)
    write_lines(sample, chosen)
