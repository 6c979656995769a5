import os
import signal
import warnings

import pytest
from distributed import Client, LocalCluster, WorkerPlugin
from python_helpers import DUEL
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
