import pickle
import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from python_helpers import ROOT, assert_same, command

import lockstep
import lockstep.gym

CONNECT_FOUR = ROOT / "examples/connect_four/connect_four.h"
SHAPE = {"players": 2, "actions": 7, "max_turns": 42, "state_words": 9}
LOTTERY = ROOT / "tests/apps/rollout/games/lottery.h"
LOTTERY_SHAPE = {
    "players": 2,
    "actions": 4096,
    "max_turns": 4,
    "state_words": 136,
    "pass_items": [4, 1],
    "constants": [4096, 4, 1],
    "observation_shape": 24,
    "observation_items": 2,
    "observation_dtype": np.uint32,
}


@pytest.fixture(scope="module", autouse=True)
def cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        folder = tmp_path_factory.mktemp("cache")
        patch.setenv("XDG_CACHE_HOME", str(folder))
        yield folder / "lockstep/games"


@pytest.fixture(scope="module")
def connect_four(cache):
    return lockstep.Game.compile(CONNECT_FOUR, **SHAPE, observation_shape=(2, 6, 7))


def has_four(discs):
    rows, columns = np.nonzero(discs)
    cells = set(zip(rows.tolist(), columns.tolist(), strict=True))
    ways = [(0, 1), (1, 0), (1, 1), (1, -1)]
    return any(
        all((r + i * up, c + i * right) in cells for i in range(4))
        for r, c in cells
        for up, right in ways
    )


def test_steps_follow_the_rules_on_every_device(connect_four, device):
    env = lockstep.RolloutEnv(connect_four, 20, device=device)
    boards = np.zeros((20, 2, 6, 7), np.uint8)
    random = np.random.default_rng(0)
    step = env.reset()
    for turn in range(42):
        mover, live = turn % 2, np.flatnonzero(~step.terminated)
        heights = boards.sum(axis=(1, 2))
        assert_same(step.action_masks[live, mover], heights[live] < 6)
        assert not step.action_masks[:, 1 - mover].any()
        columns = (random.random((20, 7)) * (heights < 6)).argmax(axis=1)
        boards[live, mover, heights[live, columns[live]], columns[live]] = 1
        step = env.step(columns[:, np.newaxis])
        assert_same(step.observations, np.stack([boards, boards[:, ::-1]], axis=1))
        assert step.rewards[live, mover].tolist() == [
            has_four(boards[game, mover]) for game in live
        ]
    assert step.terminated.all()


def test_rollouts_are_the_same_on_every_device_and_add_up(connect_four, device):
    tally = lockstep.rollout(connect_four, 3000, seed=1, device=device)
    parts = [
        lockstep.rollout(connect_four, n, seed=1, first_game=first, device="cpu")
        for first, n in [(0, 1), (1, 2999)]
    ]
    assert tally == parts[0] + parts[1]
    assert tally.games_by_ending.get(2, 0) == tally.draws and min(tally.games_by_length) == 7
    assert 0.5 < tally.seat_interval(0)[0] < 0.6


def test_many_actions_and_passes(device):
    game = lockstep.Game.compile(LOTTERY, **LOTTERY_SHAPE, devices=device)
    env = lockstep.RolloutEnv(game, 3, device=device)
    assert env.reset().action_masks.sum(axis=-1).tolist() == [[2048, 2048]] * 3
    step = env.step([[4094, 4095]])
    assert step.observations[0, :, :2].tolist() == [[94, 95], [95, 94]]
    assert step.action_masks[0, 1, 4093:].tolist() == [True, False, False]
    with pytest.raises(ValueError, match="action 4095 is not legal for seat 1 of game 0"):
        env.step([[0, 4095]])


def test_search_takes_a_policy_and_a_value(connect_four, device):
    def evaluate(leaves):
        """Likes the last column, and the more discs there the better."""
        seen = np.asarray(leaves.observe())
        assert_same(seen, leaves.step.observations)
        priors = np.broadcast_to([1.0] * 6 + [3.0], (len(leaves), 2, 7))
        return priors, (seen[:, :, 0, 0, 6].astype(int) - seen[:, :, 1, 0, 6]) * 0.9

    env = lockstep.RolloutEnv(connect_four, 2, device=device)
    env.reset()
    found = env.search(rollouts=40, leaves_per_batch=4, evaluate=evaluate)
    assert found.actions.tolist() == [6, 6] and found.visits.sum(axis=1).tolist() == [40, 40]
    assert found.values[0, 6] == pytest.approx(0.9)
    with pytest.raises(ZeroDivisionError):
        env.search(evaluate=lambda leaves: 1 / 0)
    with pytest.raises(ValueError, match=r"values of the shape \(2,\), not \(2, 2\)"):
        env.search(evaluate=lambda leaves: (None, np.zeros(len(leaves))))


@pytest.mark.filterwarnings("error")
def test_it_is_a_gymnasium_environment(connect_four):
    env = gymnasium.make("lockstep/Game-v0", game=connect_four, seat=1)
    check_env(env.unwrapped)
    observation, _ = env.reset(seed=0)
    assert observation.sum(axis=(1, 2)).tolist() == [0, 1]
    assert env.step(3)[0].sum(axis=(1, 2)).tolist() == [1, 2]


def test_the_cache_needs_no_compiler_and_follows_included_files(tmp_path, monkeypatch):
    (tmp_path / "game").mkdir()
    header = tmp_path / "game/my game.h"
    header.write_text('#include "../rules.h"', encoding="utf-16")
    rules = tmp_path / "rules.h"
    rules.write_text(CONNECT_FOUR.read_text(), encoding="utf-8-sig", newline="\r\n")
    game = lockstep.Game.compile(header, **SHAPE, devices="cpu")
    with pytest.raises(lockstep.DeviceError, match="without glslc"):
        lockstep.rollout(game, 1, device="vulkan")

    compiler = shutil.which("c++")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CXX", raising=False)
    lockstep.Game.compile(header, **SHAPE, devices="cpu")
    rules.write_text(CONNECT_FOUR.read_text() + "// Changed.")
    with pytest.raises(lockstep.CompileError, match=r"needs a C\+\+ compiler.*apt install g\+\+"):
        lockstep.Game.compile(header, **SHAPE, devices="cpu")
    monkeypatch.setenv("CXX", compiler)
    with pytest.raises(lockstep.CompileError, match="needs glslc.*apt install glslc"):
        lockstep.Game.compile(header, **SHAPE, devices="vulkan")


def test_a_pickle_needs_neither_the_header_nor_a_cache(tmp_path, monkeypatch):
    header = shutil.copy(CONNECT_FOUR, tmp_path)
    env = lockstep.RolloutEnv(
        lockstep.Game.compile(header, **SHAPE, devices="cpu"), 3, device="cpu"
    )
    env.reset()
    env.step()
    pickled = pickle.dumps(env)
    (tmp_path / "connect_four.h").unlink()
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    twin = pickle.loads(pickled)
    twin.step()
    assert twin.state(2) != env.state(2)
    env.step()
    assert twin.state(2) == env.state(2)


@pytest.mark.parametrize(
    ("mistake", "target"),
    [("kColumns = sevn;", "the CPU"), ("kColumns = static_cast<u32>(7);", "Vulkan")],
)
def test_an_error_has_the_users_file_and_line(tmp_path, mistake, target):
    lines = CONNECT_FOUR.read_text().replace("kColumns = 7u;", mistake).splitlines()
    (tmp_path / "wrong.h").write_text("\n".join(lines))
    with pytest.raises(
        lockstep.CompileError, match=f"wrong.h does not compile for {target}"
    ) as raised:
        lockstep.Game.compile(tmp_path / "wrong.h", **SHAPE, devices="vulkan")
    line = next(number for number, text in enumerate(lines, 1) if mistake in text)
    assert f"{tmp_path}/wrong.h:{line}:" in str(raised.value)


def test_a_state_that_is_too_small_is_refused(connect_four):
    with pytest.raises(
        ValueError, match="accessed word 8, but its state_words and work_words come to 8"
    ):
        lockstep.Game.compile(CONNECT_FOUR, **SHAPE | {"state_words": 8})


def test_checked_mode_finds_what_the_scripts_never_do(tmp_path):
    text = LOTTERY.read_text().replace(
        "ticket % 100u);", "ticket % 100u);\nif (ticket == 4094u) set(match.state, 777u, 1u);"
    )
    (tmp_path / "stray.h").write_text(text)
    game = lockstep.Game.compile(tmp_path / "stray.h", **LOTTERY_SHAPE, checked=True, devices="cpu")
    env = lockstep.RolloutEnv(game, 2, device="cpu")
    env.reset()
    with pytest.raises(ValueError, match="in future 1, the game accessed word 777"):
        env.step([[0, 1], [4094, 1]])


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
def test_it_builds_for_cuda(cache):
    before = set(cache.glob("*"))
    lockstep.Game.compile(CONNECT_FOUR, **SHAPE, devices="cuda")
    [library] = set(cache.glob("*")) - before
    assert library.read_bytes().count(bytes.fromhex("50ed55ba")) == 3  # A fat binary's first word.


def test_the_starter_game_plays(connect_four, tmp_path):
    command("rollout", "--init", tmp_path)
    printed = subprocess.check_output([sys.executable, tmp_path / "play.py"], text=True)
    assert printed.endswith(("wins 15 of 16 games\n", "wins 16 of 16 games\n"))
