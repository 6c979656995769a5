import os
import signal
import warnings

import dask.array
import dask.dataframe
import numpy as np
import pandas as pd
import pytest
from column_reference import FLOATS, NUMBERS, SIZES, assert_items, draw_column
from distributed import Client, LocalCluster, WorkerPlugin
from hypothesis import given, settings
from hypothesis import strategies as st
from python_helpers import DUEL, assert_same
from quality_helpers import ffmpeg, write_clip, write_model

import lockstep
import lockstep.distributed


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as connected:
        yield connected


@pytest.fixture
def clips(tmp_path):
    counts = {"long": 23, "other": 23, "short": 1, "eight": 8}
    return {
        name: write_clip(tmp_path / f"{name}.y4m", count, seed)
        for seed, (name, count) in enumerate(counts.items())
    }


@pytest.fixture
def metrics(tmp_path):
    return {"features": ["psnr", "motion"], "model": write_model(tmp_path / "model.json")}


@pytest.fixture
def killer(client, tmp_path):
    """Kills the first worker to finish a third task, before it can report that."""
    proof = tmp_path / "killed"

    class Killer(WorkerPlugin):
        finished = 0

        def transition(self, key, start, finish, **details):
            if finish == "memory" and "estimate" not in str(key):
                self.finished += 1
                if self.finished == 3:
                    try:
                        proof.touch(exist_ok=False)
                    except FileExistsError:
                        return
                    os.kill(os.getpid(), signal.SIGKILL)

    client.wait_for_workers(2)
    client.register_plugin(Killer(), name="killer")
    yield proof
    client.wait_for_workers(2)
    client.unregister_worker_plugin("killer")


@pytest.mark.parametrize("frames_per_task", [None, 1, 4, 22, 23, 1000])
def test_quality_has_the_bits_of_one_process(client, clips, metrics, frames_per_task):
    pairs = [(clips["long"], clips["other"]), (clips["short"], clips["short"])]
    merged = lockstep.distributed.quality(client, pairs, frames_per_task=frames_per_task, **metrics)
    assert merged == [lockstep.quality(*pair, **metrics) for pair in pairs]
    assert merged[0]["integer_motion2"][1:].all()


@pytest.mark.parametrize("frames", [slice(0, None, 3), slice(5, 17), slice(6, 99, 2)])
def test_chosen_frames_are_cut_too(client, clips, metrics, frames):
    pair, options = (clips["long"], clips["other"]), metrics | {"frames": frames, "skip": (2, 2)}
    merged = lockstep.distributed.quality(client, [pair], frames_per_task=4, **options)
    assert merged == [lockstep.quality(*pair, **options)]


@pytest.mark.parametrize("estimate", [0, 5, 8, 9, 40])
def test_a_wrong_estimate_of_the_length_changes_nothing(client, clips, monkeypatch, estimate):
    monkeypatch.setattr(lockstep.distributed, "_estimate", lambda *_: estimate)
    pair = clips["long"], clips["eight"]
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always", lockstep.LockstepWarning)
        expected = lockstep.quality(*pair, features="motion")
        merged = lockstep.distributed.quality(client, [pair], features="motion", frames_per_task=4)
    assert merged == [expected]
    alone, spread = (str(w.message) for w in heard if w.category is lockstep.LockstepWarning)
    assert alone == spread


def test_an_encode_is_cut_by_frames(client, clips, metrics, tmp_path, monkeypatch):
    ffmpeg("-i", clips["long"], "-c:v", "mpeg4", "-bf", 2, tmp_path / "encode.mp4")
    monkeypatch.chdir(tmp_path)
    pair, options = ("long.y4m", "encode.mp4"), metrics | {"model": "model.json"}
    merged = lockstep.distributed.quality(client, [pair], frames_per_task=8, **options)
    assert merged == [lockstep.quality(*pair, **options)]


def test_rollouts_have_the_counts_of_one_process(client):
    options = {"seed": 4, "first_game": 11}
    sweep = [lockstep.Scenario(DUEL, {"units.archer.attack": attack}) for attack in (5, 25)]
    merged = lockstep.distributed.rollout(client, sweep, 101, games_per_task=17, **options)
    assert merged == [lockstep.rollout(scenario, 101, **options) for scenario in sweep]
    assert merged[0] != merged[1]
    assert lockstep.distributed.rollout(client, DUEL, 0) == lockstep.rollout(DUEL, 0)


@pytest.mark.filterwarnings("ignore:the seat decides")
def test_rollouts_are_cut_between_generated_maps(client):
    scenario = lockstep.Scenario(DUEL.with_name("fresh_maps.json"), {"map.games_per_map": 5})
    merged = lockstep.distributed.rollout(client, scenario, 31, first_game=3, games_per_task=7)
    assert merged == lockstep.rollout(scenario, 31, first_game=3)


def test_rollouts_survive_a_killed_worker(client, killer):
    merged = lockstep.distributed.rollout(client, DUEL, 600, games_per_task=50)
    assert killer.exists()
    assert merged == lockstep.rollout(DUEL, 600)


def test_quality_survives_a_killed_worker(client, killer, clips, metrics):
    pair = clips["long"], clips["other"]
    merged = lockstep.distributed.quality(client, [pair], frames_per_task=2, **metrics)
    assert killer.exists()
    assert merged == [lockstep.quality(*pair, **metrics)]


def test_a_workers_error_reaches_the_caller(client, clips, tmp_path):
    def score(*pair, **options):
        return lockstep.distributed.quality(client, [pair], features="psnr", **options)

    with pytest.raises(FileNotFoundError, match="absent.y4m"):
        score(clips["long"], tmp_path / "absent.y4m")
    with pytest.raises(ValueError, match="no frame to score"):
        score(clips["long"], clips["other"], frames=slice(50, None))
    clips["other"].write_bytes(clips["other"].read_bytes()[:-100])
    with pytest.raises((ValueError, OSError), match="other.y4m"):
        score(clips["long"], clips["other"], frames_per_task=4)
    with pytest.raises(ValueError, match="standard input"):
        score("-", clips["long"])
    with pytest.raises(TypeError, match="pairs of files"):
        lockstep.distributed.quality(client, [clips["long"], clips["other"]], features="psnr")
    with pytest.raises(lockstep.DeviceError, match="vulkan:99"):
        lockstep.distributed.rollout(client, DUEL, 1, device="vulkan:99")


@settings(max_examples=25)
@given(size=SIZES, rows_per_task=st.integers(5, 20), ddof=st.integers(0, 1), data=st.data())
def test_groups_and_sums_do_not_depend_on_the_cut(client, size, rows_per_task, ddof, data):
    keys = tuple(draw_column(data, size)[2] for _ in range(data.draw(st.integers(1, 2))))
    values = draw_column(data, size, NUMBERS + FLOATS * 3)[2]
    reductions = ["sum", "mean", "var", "min", "max", "first", "last", "count"]
    whole = lockstep.group_by(keys, values, reductions, ddof=ddof)
    cut = lockstep.distributed.group_by(
        client, keys, values, reductions, ddof=ddof, rows_per_task=rows_per_task
    )
    for actual, expected in zip(cut.keys + cut.values, whole.keys + whole.values, strict=True):
        assert (type(actual), actual.dtype) == (type(expected), expected.dtype)
        assert_items(actual, np.asarray(expected).tolist())
    total = lockstep.distributed.sum(client, values, rows_per_task=rows_per_task)
    assert repr(total) == repr(lockstep.sum(values))


def test_columns_may_be_dasks_collections_or_futures(client):
    random = np.random.default_rng(0)
    keys = random.integers(0, 50, 5000)
    values = random.standard_normal(5000) * 10.0 ** random.integers(-200, 200, 5000)
    expected = lockstep.group_by(keys, values, "mean").values
    frame = dask.dataframe.from_pandas(pd.DataFrame({"key": keys, "value": values}), npartitions=3)
    for columns in (
        (dask.array.from_array(keys, 700), dask.array.from_array(values, 1100)),
        (frame["key"], frame["value"]),
        [client.scatter(np.split(column, [0, 10, 4000]), hash=False) for column in (keys, values)],
    ):
        assert_same(lockstep.distributed.group_by(client, *columns, "mean").values, expected)
        assert lockstep.distributed.sum(client, columns[1]) == lockstep.sum(values)
    with pytest.raises(TypeError, match="every column must be on the cluster"):
        lockstep.distributed.group_by(client, frame["key"], values)


def test_the_mean_of_times_merges_too(client):
    keys, times = [1, 1, 2, 1], np.array([1, 4, "NaT", "NaT"], "M8[s]")
    means = lockstep.distributed.group_by(client, keys, times, "mean", rows_per_task=1).values
    assert_same(means, np.array([2, "NaT"], "M8[s]"))
