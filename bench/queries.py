"""Draws queries of each kind from the paths of a corpus."""

import mmap
import random
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

SAMPLE_PATHS = 50_000
WORD = re.compile(r"[a-z]{3,}")
EXTENSION = re.compile(r"[^/]\.([a-z0-9]{2,5})$")


@dataclass
class Query:
    words: str  # For Lockstep and plocate alike, as a shell would read them.
    ripgreps: list[str]  # Ways to say it to ripgrep; " | " makes a pipeline.


def substring(text: str) -> Query:
    return Query(text, [f"-F {text}"])


def regex(pattern: str) -> Query:
    return Query(f"--regex '{pattern}'", [f"'{pattern}'"])


def sample_paths(corpus: Path, generator: random.Random) -> list[str]:
    """The line after each random offset, which unlike the line at it does not favour long ones."""
    paths = []
    with corpus.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as text:
        for _ in range(SAMPLE_PATHS):
            text.seek(generator.randrange(len(text)))
            text.readline()
            paths.append(text.readline().rstrip(b"\n").decode("latin-1"))
    return paths


class Queries:
    """Every query is made of parts of a sampled path, so it has at least one match."""

    def __init__(self, corpus: Path, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.paths = sample_paths(corpus, self.random)
        self.counts: Counter[str] = Counter(
            word for path in self.paths for word in dict.fromkeys(WORD.findall(path))
        )

    def draw(self, kind: Callable[["Queries"], Query], count: int) -> list[Query]:
        """The same seed gives the same queries of a kind, whichever other kinds are drawn."""
        self.random.seed(f"{self.seed} {kind.__name__}")
        return [kind(self) for _ in range(count)]

    def word_in(self, least: float, most: float, shortest: int = 4) -> str:
        """A word that is in such a share of the paths, or any word if the corpus has none."""
        band = [
            word
            for word, count in self.counts.items()
            if least <= count / SAMPLE_PATHS <= most and len(word) >= shortest
        ]
        return self.random.choice(band or list(self.counts))

    def parts(self, pattern: str | re.Pattern[str], holding: str = "") -> tuple[str, ...]:
        """The pattern's groups in a random path that it matches."""
        candidates = [path for path in self.paths if holding in path]
        self.random.shuffle(candidates)
        for path in candidates:
            if found := list(re.finditer(pattern, path)):
                return self.random.choice(found).groups()
        raise SystemExit(f"no sampled path of the corpus matches {pattern}; give a larger one")

    def rare_word(self) -> Query:
        return substring(self.word_in(0, 1 / SAMPLE_PATHS, shortest=6))

    def word(self) -> Query:
        return substring(self.word_in(0.0001, 0.001))

    def frequent_word(self) -> Query:
        return substring(self.word_in(0.03, 0.25, shortest=3))

    def two_words(self) -> Query:
        first = self.word_in(0.005, 0.25, shortest=3)
        (second,) = self.parts(rf"(?<![a-z])(?!{first})([a-z]{{3,}})", holding=first)
        either_order = f"'{first}.*{second}|{second}.*{first}'"
        pipelines = [f"-F {first} | -F {second}", f"-F {second} | -F {first}"]
        return Query(f"{first} {second}", [either_order, *pipelines])

    def word_in_name(self) -> Query:
        (word,) = self.parts(r"([a-z]{4,})(?=[^/]*\.[^/]*$)")
        return Query(f"-b {word}", [f"'{word}[^/]*$'"])

    def any_case(self) -> Query:
        word = self.word_in(0.001, 0.03)
        return Query(f"-i {word}", [f"-iF {word}"])

    def extension(self) -> Query:
        (extension,) = self.parts(EXTENSION)
        return Query(f"'*.{extension}'", [rf"'\.{extension}$'"])

    def two_letters(self) -> Query:
        return substring(*self.parts(r"([a-z]{2})(?=[^/]*$)"))

    def top_folder(self) -> Query:
        return substring(*self.parts(r"^(/[a-z0-9]+/[a-z0-9]+)"))

    def letter(self) -> Query:
        return substring(*self.parts(r"([a-z])"))

    def regex_with_literals(self) -> Query:
        folder, start, extension = self.parts(r"/([a-z]+)/([a-z]{3})[a-z]+\.([a-z0-9]+)$")
        (other,) = self.parts(EXTENSION)
        forms = [rf"{start}[a-z]+\.{extension}$", rf"/{folder}/.*\.({extension}|{other})$"]
        return regex(self.random.choice(forms))

    def rare_letter(self) -> Query:
        letters = Counter(re.findall("[a-z]", "".join(self.paths)))
        return substring(self.random.choice(letters.most_common()[-5:])[0])

    def glob_with_sets(self) -> Query:
        folder, first, second = self.parts(r"/([a-z]+)/[^/]*\.([a-z])([a-z])$")
        sets = "".join(f"[{own}{self.letter().words}]" for own in (first, second))
        return Query(f"'*/{folder}/*.{sets}'", [rf"'/{folder}/.*\.{sets}$'"])

    def regex_without_literals(self) -> Query:
        (digits,) = self.parts(r"([0-9]{4,10})")
        return regex(f"[0-9]{{{len(digits)}}}")


Kinds = dict[str, Callable[[Queries], Query]]

KINDS: Kinds = {
    "A rare word": Queries.rare_word,
    "A word": Queries.word,
    "Two words": Queries.two_words,
    "A word in the name, `-b`": Queries.word_in_name,
    "A word in any case, `-i`": Queries.any_case,
    "An extension, as a glob": Queries.extension,
    "Two letters": Queries.two_letters,
    "A top folder": Queries.top_folder,
    "One letter": Queries.letter,
    "A regex": Queries.regex_with_literals,
}
# These leave the filter, or the literal prefilter, little to work with.
HARD_KINDS: Kinds = {
    "A rare letter": Queries.rare_letter,
    "A glob with sets": Queries.glob_with_sets,
    "A regex with no literal": Queries.regex_without_literals,
}
