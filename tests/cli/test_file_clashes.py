"""No output replaces an input, or another output."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from quality_helpers import without_models, write_clip, write_model

EXAMPLES = Path(__file__).parents[2] / "examples/rollout"
MODEL = "models/vmaf_v0.6.1.json"
DEFAULT_INDEX = "cache/lockstep/paths.index"
QUALITY = "quality -r a.y4m -d b.y4m"


@pytest.fixture
def shell(cpu, tmp_path, monkeypatch):
    """Runs the command from a shell, in a folder with an input of each kind."""
    monkeypatch.chdir(tmp_path)
    for name in ("duel.json", "rules.json"):
        shutil.copy(EXAMPLES / name, name)
    write_clip(Path("a.y4m"))
    write_clip(Path("b.y4m"), seed=1)
    write_model(Path(MODEL))
    np.save("keys.npy", np.array([3, 1, 2], "u4"))
    Path("list").write_text("/a\n/b\n/a\n")
    Path("empty").touch()
    env = without_models(
        cpu, tmp_path, LOCKSTEP_MODEL_PATH="models", XDG_CACHE_HOME=tmp_path / "cache"
    )

    def run(line, status=0):
        command = ["sh", "-c", f'exec "$0" {line}', *cpu.command()]
        result = subprocess.run(command, input=b"", capture_output=True, env=env, timeout=60)
        assert result.returncode == status, result.stderr
        return result.stderr.decode()

    run("rollout duel.json --save 0 -o state.json")
    run("index --from-list list")
    shutil.copy(DEFAULT_INDEX, "index")
    return run


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def assert_refused(shell, line, words):
    before = files()
    (message,) = shell(line, status=2).splitlines()
    assert words in message
    assert files() == before


def other_names(name):
    Path("symbolic").symlink_to(name)
    os.link(name, "hard")
    return [name, f"models/../{name}", Path(name).absolute(), "symbolic", "hard"]


@pytest.mark.parametrize(
    ("line", "victim"),
    [
        ("rollout duel.json -o {}", "duel.json"),
        ("rollout - -o {} < duel.json", "duel.json"),
        ("rollout /dev/stdin -o {} < duel.json", "duel.json"),
        ("rollout duel.json -o {}", "rules.json"),
        ("rollout - -o {} < duel.json", "rules.json"),
        ("rollout duel.json --save 0 -o {}", "rules.json"),
        ("rollout duel.json --report {}", "rules.json"),
        ("rollout duel.json --replay 0 -o {}", "rules.json"),
        ("rollout duel.json --sweep units.archer.attack=6:7 -o {}", "rules.json"),
        ("rollout duel.json --advise state.json -o {}", "rules.json"),
        ("rollout duel.json --advise state.json -o {}", "state.json"),
        ("rollout duel.json --advise - -o {} < state.json", "state.json"),
        ("rollout duel.json >> {}", "rules.json"),
        ("rollout duel.json -o /dev/stdout >> {}", "duel.json"),
        (QUALITY + " -o {}", "a.y4m"),
        (QUALITY + " --report {}", "b.y4m"),
        (QUALITY + " >> {}", "b.y4m"),
        (QUALITY + " --json >> {}", "a.y4m"),
        ("quality -r - -d b.y4m -o {} < a.y4m", "a.y4m"),
        (QUALITY + " -o {}", MODEL),
        (QUALITY + " -m version=vmaf_v0.6.1 --report {}", MODEL),
        (QUALITY + f" -m path={MODEL}:name=mine -n -o {{}}", MODEL),
        ("index --from-list empty -d {}", "empty"),
        ("index --from-list - -d {} < empty", "empty"),
        ("index --read0 --from-list list --from-list index -d {}", "index"),
        ("index --read0 --from-list {}", DEFAULT_INDEX),
        ("find a --from-list list >> {}", "list"),
        ("find a --from-list - < list >> {}", "list"),
        ("find a -d index >> {}", "index"),
        ("find a 1<> {}", DEFAULT_INDEX),
        ("uniq empty list >> {}", "list"),
        ("uniq -c < list 1<> {}", "list"),
        ("sort keys.npy >> {}", "keys.npy"),
        ("sort keys.npy -o /dev/fd/3 3>> {}", "keys.npy"),
    ],
)
def test_an_input_is_left_alone(shell, line, victim):
    for name in other_names(victim):
        assert_refused(shell, line.format(name), "is also an input")


def test_two_outputs_need_two_files(shell):
    for name in other_names("list"):
        assert_refused(shell, f"{QUALITY} -o list --report {name}", "separate files")
    Path("dangling").symlink_to("new")
    Path("here").symlink_to(".")
    for name in ("new", "dangling", "here/new", Path("new").absolute()):
        assert_refused(shell, f"{QUALITY} -o new --report {name}", "separate files")
    for flags in ("--json --report list >> list", "-o list >> list", "--json --report /dev/fd/1"):
        assert_refused(shell, f"{QUALITY} {flags}", "separate files")


def test_a_refresh_does_not_replace_what_has_become_its_list(shell):
    Path("list").unlink()
    Path("list").symlink_to("index")
    assert_refused(shell, "index -d index", "is also an input")


def test_what_is_meant_stays_allowed(shell):
    shell("sort keys.npy -o keys.npy")
    assert np.load("keys.npy").tolist() == [1, 2, 3]
    shell("sort - --descending -o keys.npy < keys.npy")
    assert np.load("keys.npy").tolist() == [3, 2, 1]
    shell("index -d index")
    shell("index . -d index")
    shell("find list --root . > found")
    shell("uniq list >> found")
    assert Path("found").read_text() == "./list\n/a\n/b\n"
    shell("uniq < /dev/null > /dev/null")
    shell("rollout duel.json --save 1 -o state.json")
    shell(f"{QUALITY} -o /dev/null > /dev/null")
    shell(f"{QUALITY} -o /dev/stdout --report models/log > log")
    assert Path("log").read_text().startswith("<VMAF")
