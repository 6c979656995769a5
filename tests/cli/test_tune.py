"""`lockstep tune` and $LOCKSTEP_VARIANTS. tests/apps/tune/ covers what is made of a tuning."""

import json
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def keys(tmp_path):
    np.save(tmp_path / "keys.npy", np.random.default_rng(1).integers(0, 1 << 32, 20_000, np.uint32))
    return tmp_path / "keys.npy"


def with_cache(lockstep, folder):
    return {**lockstep.env, "XDG_CACHE_HOME": str(folder)}


def test_it_lists_every_variant_and_a_later_run_takes_the_winner(lockstep, tmp_path, keys):
    env = with_cache(lockstep, tmp_path / "cache")
    report = json.loads(lockstep("tune", "--seconds", "1", "--json", env=env).stdout)
    operations = {operation["name"]: operation for operation in report["operations"]}
    assert " ".join(operations) == "sort top_k top_k_rows scan select insert rollout"
    for operation in operations.values():
        seconds = {variant["name"]: variant["seconds"] for variant in operation["variants"]}
        assert len(seconds) == (1 if lockstep.device == "cpu" else 2)
        assert 0 < seconds[operation["chosen"]] == min(seconds.values())

    stored = [str(file) for file in tmp_path.glob("cache/lockstep/*")]
    assert stored == ([] if lockstep.device == "cpu" else [report["file"]])
    if stored:
        sort = ("sort", keys, "-o", tmp_path / "sorted.npy")
        for size in operations["sort"]["sizes"]:
            size["chosen"] = "ballot"
        Path(report["file"]).write_text(json.dumps(report))
        assert lockstep.stats(*sort, env=env)["variants"]["sort"] == "ballot"
        Path(report["file"]).write_text("{")
        assert lockstep.stats(*sort, env=env)["variants"]["sort"] == "atomic"


def test_an_unwritable_cache_costs_only_a_warning(lockstep, keys):
    result = lockstep("tune", "--seconds", "1", env=with_cache(lockstep, keys))
    assert all(word in result.stdout for word in (b"top_k_rows", b"Of copy", b"Over CPU"))
    assert b"Stored in" not in result.stdout
    assert (b"the tuning is not stored" in result.stderr) == (lockstep.device != "cpu")


def test_forced_variants_are_reported_and_give_the_same_bytes(lockstep, keys, tmp_path):
    for name in ("atomic", "ballot"):
        env = {**lockstep.env, "LOCKSTEP_VARIANTS": f"top_k=radix,sort={name}"}
        ran = lockstep.stats("sort", keys, "-o", tmp_path / "sorted.npy", env=env)["variants"]
        assert ran.get("sort") == (None if lockstep.device == "cpu" else name)
        assert np.array_equal(np.load(tmp_path / "sorted.npy"), np.sort(np.load(keys)))


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ("sort=quick", "no variant 'quick'; use atomic or ballot"),
        ("sort", "use atomic or ballot"),
        ("scan=one_pass,shuffle=x", "operation 'shuffle'; use sort, top_k, top_k_rows"),
    ],
)
def test_an_unknown_name_lists_the_real_ones(cpu, keys, value, words):
    env = {**cpu.env, "LOCKSTEP_VARIANTS": value}
    assert words in cpu.error("sort", keys, "-o", "-", env=env)


@pytest.mark.parametrize("seconds", ["0", "100000", "soon"])
def test_a_time_that_makes_no_sense_is_refused(cpu, seconds):
    assert "seconds" in cpu.error("tune", "--seconds", seconds)
