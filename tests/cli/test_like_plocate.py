"""Generated queries give what the real plocate gives. docs/find.md lists the differences."""

import os
import random
import shutil
import subprocess

import pytest

SEED = int(os.environ.get("LOCKSTEP_TEST_SEED", "1"))
ROUNDS = int(os.environ.get("LOCKSTEP_PLOCATE_ROUNDS", "100"))
PIECES = ["lib", "Lib", "README", "read", "a", "b", "x1", "22", ".so", ".c", "-", " "]
WIDE_PIECES = ["é", "Ж", "ж"]
ODD_PIECES = ["*", "?", "[", "]", "\\", "+", "(", "|", "$", "^", "{"]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Two lists of paths, a third of which exist. The first is all ASCII."""
    build = shutil.which("plocate-build", path=f"{os.environ['PATH']}:/usr/sbin")
    if not build:
        (pytest.fail if "CI" in os.environ else pytest.skip)("plocate is not installed")
    folder, generator = tmp_path_factory.mktemp("plocate"), random.Random(SEED)
    paths = []
    for half in ("one", "two"):
        made, pieces = set(), PIECES + WIDE_PIECES * (half == "two")
        for _ in range(700):
            parts = [generator.choices(pieces, k=generator.randint(1, 2)) for _ in range(3)]
            parts[-1] += generator.choices(pieces + ODD_PIECES, k=generator.randint(0, 2))
            made.add("/".join([half, *map("".join, parts)]))
        listed = sorted(made, key=str.encode)
        (folder / f"{half}.txt").write_text("".join(f"{folder}/{path}\n" for path in listed))
        subprocess.run(
            [build, "-p", "-l", "no", f"{half}.txt", f"{half}.db"], cwd=folder, check=True
        )
        for path in listed[::3]:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).touch()
        paths += listed
    return folder, paths


def escaped(text, special):
    return "".join("\\" + letter if letter in special else letter for letter in text)


def glob_like(generator, text):
    pattern = ""
    for letter in text:
        member = escaped(letter, "\\]!^-[")
        odd = ["*", "?", f"[{member}q]", f"[!{member}]", "[a-m]", "[^0-9]"]
        pattern += generator.choice(odd) if generator.random() < 0.25 else escaped(letter, "*?[\\")
    return generator.choice(["*", "*", "*", ""]) + pattern + generator.choice(["*", "*", ""])


def regex_like(generator, text, extended):
    def operator(symbols):
        return symbols if extended else escaped(symbols, "(){}|+?")

    pattern = ""
    for letter in text:
        atom = escaped(letter, ".*[\\$^" + "+?(){}|" * extended)
        group = operator("(") + atom + operator("|lib)")
        odd = [".", "[a-m]", "[^/]", "[[:digit:]]", "[[:alnum:]]", "\\w", group]
        pattern += generator.choice(odd) if generator.random() < 0.25 else atom
        if generator.random() < 0.2:
            pattern += operator(generator.choice(["*", "+", "?", "{1,2}"]))
    return generator.choice(["", "", "", "^", "^/.*/"]) + pattern + generator.choice(["", "", "$"])


def random_arguments(generator, paths):
    """No glob has a named class, and no substring a backslash: plocate misses their matches."""

    def some(*spellings):
        return [generator.choice(spellings)] if generator.random() < 0.25 else []

    syntax = generator.choice(["", "", "", "-r", "--regexp", "--regex", "--regex"])
    flags = some("-i", "--ignore-case") + some("-b", "--basename") + some("-w", "--wholename")
    flags += some("-c", "--count") + some("-0", "--null") + some("-e", "--existing")
    flags += some("-l3", "-n2", "--limit=40") + some("-A", "--all", "-N", "--literal")
    flags += [syntax] if syntax else []
    generator.shuffle(flags)
    path, patterns = generator.choice(paths), []
    for _ in range(generator.choice([1, 1, 2])):
        start = generator.randrange(len(path))
        text = path[start : start + generator.randint(1, 6)]
        text = text.swapcase() if generator.random() < 0.15 else text
        if syntax:
            patterns.append(regex_like(generator, text, syntax == "--regex"))
        elif generator.random() < 0.5:
            patterns.append(glob_like(generator, text))
        else:
            patterns.append(escaped(text.split("\\")[0], "*?["))
    return [*flags, "--", *patterns]


def test_generated_queries(lockstep, world):
    folder, paths = world
    for half in ("one", "two"):
        lockstep("index", "--from-list", f"{half}.txt", "-d", f"{half}.index", cwd=folder)
    generator, statuses = random.Random(SEED), set()
    for turn in range(ROUNDS if lockstep.device == "cpu" else ROUNDS // 8):
        arguments = random_arguments(generator, paths)
        databases = generator.choice(
            ["-d one.db", "-d one.db:two.db", "--database two.db -d one.db"]
        )
        # With several databases, plocate 1.1.18 loses count: its limit, count and status go wrong.
        if {"-l3", "-n2", "--limit=40", "-c", "--count"} & set(arguments):
            databases = "-d two.db"
        # glibc's fnmatch also lets ? and brackets match single bytes of a wide character.
        if {"?", "["} & set("".join(arguments)) and not {"-r", "--regexp", "--regex"} & set(
            arguments
        ):
            databases = "-d one.db"
        peer = subprocess.run(
            ["plocate", *databases.split(), *arguments],
            cwd=folder,
            env={"LC_ALL": "C.UTF-8", "PATH": os.environ["PATH"]},
            capture_output=True,
        )
        assert peer.stderr == b"", arguments
        sources = databases.replace(".db", ".index").split()
        if turn % 3 == 0:
            halves = [half for half in ("one", "two") if half in databases]
            sources = [f"--from-list={half}.txt" for half in sorted(halves, key=databases.find)]
        command = lockstep.command("find", *sources, *arguments)
        ours = subprocess.run(command, cwd=folder, env=lockstep.env, capture_output=True)
        status = peer.returncode if databases.count(".db") == 1 else int(not peer.stdout)
        assert (ours.returncode, ours.stdout) == (status, peer.stdout), f"{SEED} {command}"
        statuses.add(status)
    assert statuses == {0, 1}
