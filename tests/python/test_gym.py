import copy
import os
import pickle
import re
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.wrappers import vector as wrappers
from python_helpers import DUEL, ROOT, assert_same

import lockstep
import lockstep.gym

FOUR_X = "lockstep/FourX-v0"
SHORT = lockstep.Scenario(DUEL, {"game.turn_limit": 30})
FRESH_MAPS = lockstep.Scenario(DUEL.with_name("fresh_maps.json"), {"game.turn_limit": 30})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", ["standings", "planes", "both"])
@pytest.mark.parametrize("scenario", [None, str(DUEL), FRESH_MAPS], ids=range(3))
def test_it_passes_gymnasiums_checks(scenario, observation):
    check_env(gymnasium.make(FOUR_X, scenario=scenario, observation=observation).unwrapped)


def test_a_step_is_a_decision_and_the_turn_limit_terminates():
    env = gymnasium.make(FOUR_X, scenario=SHORT, seat=1)
    observation, info = env.reset(seed=5)
    assert info["action_mask"].tolist() == [1, 1, 1, 1]
    steps = [env.step(1) for _ in range(3)]
    assert [(s[4]["turn"], s[2], s[3]) for s in steps] == [
        (10, False, False),
        (20, False, False),
        (30, True, False),
    ]

    whole = lockstep.RolloutEnv(SHORT, 1, seed=5)
    whole.reset()
    last = [whole.step([[-1, 1]]) for _ in range(3)][-1]
    assert [s[1] for s in steps] == [0, 0, last.rewards[0, 1]]
    own, other = ([*last.observations[0, seat], last.scores[0, seat]] for seat in (1, 0))
    assert steps[-1][0].tolist() == [30, 0, 1, *own, *other]


def test_an_illegal_action_is_left_to_the_script():
    def states(action):
        crowded = lockstep.Scenario(DUEL, {"game.max_units": 2})
        games = gymnasium.make_vec(FOUR_X, 4, scenario=crowded)
        arm = lockstep.RolloutEnv.action_names.index("arm")
        assert not games.reset(seed=1)[1]["action_mask"][:, arm].any()
        games.step([arm if action == "arm" else action] * 4)
        return [games.games.state(game) for game in range(4)]

    assert states("arm") == states(-1) != states(1)


def test_an_eliminated_agents_episode_ends_with_its_game():
    scenario = lockstep.Scenario(
        DUEL.with_name("four_kingdoms.json"),
        {"map.width": 24, "map.height": 24, "map.lairs.den": 0},
    )
    games = gymnasium.make_vec(FOUR_X, 16, scenario=scenario, autoreset_mode="Disabled")
    games.reset(seed=0)
    returns, terminated = 0, np.zeros(16, bool)
    while not terminated.all():
        _, rewards, terminated, _, info = games.step([1] * 16)
        assert_same(info["action_mask"].any(axis=1), ~terminated)
        returns += rewards
    assert (info["score"] == 0).any() and (returns[info["score"] == 0] == -1).all()


@pytest.mark.parametrize("scenario", [SHORT, FRESH_MAPS], ids=["one map", "fresh maps"])
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_env_resets_itself_and_plays_the_games_of_a_rollout(device, scenario, mode):
    games = gymnasium.make_vec(FOUR_X, 4, scenario=scenario, device=device, autoreset_mode=mode)
    assert isinstance(games, lockstep.gym.SeatVectorEnv)
    first, _ = games.reset(seed=2)
    steps = [games.step([-1] * 4) for _ in range(7 if mode == "NextStep" else 6)]
    assert [bool(step[2].all()) for step in steps].count(True) == 2
    assert_same(steps[3 if mode == "NextStep" else 2][0], first)
    wins = sum(int((step[1] == 1).sum()) for step in steps)
    assert wins == lockstep.rollout(scenario, 8, seed=2).seat_wins[0]
    if mode == "SameStep":
        assert [seen[0] for seen in steps[2][4]["final_obs"]] == [30] * 4


def test_a_vector_env_works_under_the_standard_wrappers():
    games = gymnasium.make_vec(FOUR_X, 64, scenario=DUEL, observation="both")
    for wrapper in (
        wrappers.FlattenObservation,
        wrappers.RecordEpisodeStatistics,
        wrappers.NormalizeObservation,
        wrappers.NormalizeReward,
        wrappers.DictInfoToList,
    ):
        games = wrapper(games)
    games.action_space.seed(0)
    games.reset(seed=list(range(64)))
    infos = [info for _ in range(20) for info in games.step(games.action_space.sample())[4]]
    episodes = [info["episode"] for info in infos if "episode" in info]
    assert len(episodes) >= 64 and {e["r"] for e in episodes} >= {-1, 1}
    assert max(e["l"] for e in episodes) == 15 > min(e["l"] for e in episodes)
    assert all(info["action_mask"].shape == (4,) for info in infos)


def test_a_mask_resets_only_some_games():
    games = gymnasium.make_vec(FOUR_X, 3, scenario=SHORT, autoreset_mode="Disabled")
    games.reset(seed=0)
    games.step([0, 0, 0])
    _, info = games.reset(options={"reset_mask": np.array([False, True, False])})
    assert info["turn"].tolist() == [10, 0, 10]
    assert games.games.seating[:, 0].tolist() == [0, 1, 0]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("is_vector", [False, True])
def test_a_copy_in_mid_game_plays_on_alike(duplicate, is_vector):
    env = (gymnasium.make_vec if is_vector else gymnasium.make)(
        FOUR_X, scenario=FRESH_MAPS, observation="both"
    )
    action = [2] if is_vector else 2
    env.reset(seed=3)
    env.step(action)
    twin = duplicate(env)
    assert data_equivalence(
        [twin.step(action) for _ in range(5)], [env.step(action) for _ in range(5)], exact=True
    )


def test_mistakes_name_their_cause():
    with pytest.raises(ValueError, match="seat must be from 0 to 1"):
        gymnasium.make(FOUR_X, seat=2)
    with pytest.raises(TypeError, match="unknown argument 'sceanrio'"):
        gymnasium.make_vec(FOUR_X, 2, sceanrio=DUEL)
    with pytest.raises(TypeError, match="Game.compile"):
        gymnasium.make("lockstep/Game-v0")
    games = gymnasium.make_vec(FOUR_X, 2)
    games.reset()
    with pytest.raises(ValueError, match="3 actions for 2 games"):
        games.step([0, 0, 0])


def test_gymnasium_is_optional():
    code = "import sys; sys.modules['gymnasium'] = None; import lockstep; import lockstep.gym"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install 'lockstep[gym]'" in result.stderr.splitlines()[-1]


def test_the_example_learns_to_beat_the_script():
    example = ROOT / "examples/rollout/train_agent.py"
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # Its threads spin when other tests run.
    printed = subprocess.check_output(
        [sys.executable, example, "--rounds", "20"], text=True, env=env
    )
    agent, script = map(float, re.findall(r"([\d.]+)%", printed.splitlines()[-1]))
    assert agent > 65 and 45 < script < 55
