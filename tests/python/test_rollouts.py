import json
import pickle
import shutil

import numpy as np
import pytest
from python_helpers import DUEL, assert_same, command

import lockstep

SHORT = lockstep.Scenario(DUEL, {"game.turn_limit": 20})


def play_out(env, choose):
    steps = [env.reset()]
    while not steps[-1].terminated.all():
        steps.append(env.step(choose(steps[-1])))
    return steps


def test_a_tally_is_the_commands(device):
    flags = ["--games", 40, "--seed", 3, "--first-game", 5, "--set", "game.turn_limit=20"]
    printed = json.loads(command("rollout", DUEL, "--json", *flags))
    tally = lockstep.rollout(SHORT, 40, seed=3, first_game=5, device=device)
    assert tally.games == sum(tally.games_by_length.values()) == 40
    assert tally.wins == {faction["name"]: faction["wins"] for faction in printed["factions"]}
    low, high = tally.interval("crown")
    assert low < tally.wins["crown"] / 40 < high


def test_tallies_of_ranges_add_up():
    parts = [lockstep.rollout(DUEL, games, first_game=first) for first, games in [(0, 7), (7, 30)]]
    assert parts[0] + parts[1] + lockstep.rollout(DUEL, 0) == lockstep.rollout(DUEL, 37)


def test_a_pickled_scenario_needs_no_files(tmp_path):
    shutil.copytree(DUEL.parent, tmp_path / "copy")
    scenario = lockstep.Scenario(tmp_path / "copy/duel.json", {"units.archer.attack": 30})
    pickled = pickle.dumps(scenario)
    shutil.rmtree(tmp_path / "copy")
    tally = lockstep.rollout(pickle.loads(pickled), 50)
    assert tally == lockstep.rollout(scenario, 50) != lockstep.rollout(DUEL, 50)


def test_scripted_steps_play_the_games_of_a_rollout():
    env = lockstep.RolloutEnv(DUEL, 30, seed=9)
    for first_game in (0, 30):
        steps = play_out(env, lambda _: env.SCRIPTED)
        tally = lockstep.rollout(DUEL, 30, seed=9, first_game=first_game)
        rewards = sum(step.rewards for step in steps)
        winners = env.seating[rewards == 1]
        assert np.bincount(winners).tolist() == list(tally.wins.values())
        assert (rewards == -1).sum() == 30 - tally.draws
        assert_same(
            np.nonzero(rewards == 1)[1], steps[-1].winners[steps[-1].winners >= 0] + np.int64()
        )
        assert sorted(set(steps[-1].turns)) == list(tally.games_by_length)
    env.reset(seed=9)
    assert env.state(0) == json.loads(
        command("rollout", DUEL, "--seed", 9, "--save", 0, "--turn", 0)
    )


def test_an_agent_gets_the_same_steps_on_every_device(device):
    def episode(where):
        random = np.random.default_rng(0)
        return play_out(
            lockstep.RolloutEnv(SHORT, 33, device=where),
            lambda step: (random.random(step.action_masks.shape) * step.action_masks).argmax(-1),
        )

    for actual, expected in zip(episode(device), episode("cpu"), strict=True):
        for field, wanted in zip(actual, expected, strict=True):
            assert_same(field, wanted)


def test_observations_agree_with_the_whole_state():
    env = lockstep.RolloutEnv(DUEL, 3)
    env.reset()
    for _ in range(4):
        step = env.step([[env.action_names.index("develop"), env.SCRIPTED]])
    state = env.state(2)
    for seat, player in enumerate(state["players"]):
        counted = {
            kind: sum(x["seat"] == seat for x in state[kind]) for kind in ("cities", "units")
        }
        expected = player | counted | {"stance": env.action_names.index(player["stance"])}
        assert step.observations[2, seat].tolist() == [expected[n] for n in env.observation_names]
        assert player["name"] == env.scenario.players[env.seating[2, seat]]
    assert state["players"][0]["stance"] == "develop"
    assert state["turn"] == step.turns[2] == 4 * env.scenario.decision_turns


def test_an_action_outside_the_mask_plays_nothing():
    env = lockstep.RolloutEnv(lockstep.Scenario(DUEL, {"game.max_units": 2}), 2)
    step = env.reset()
    while step.action_masks.all():
        step = env.step(env.action_names.index("arm"))
    before = env.state(0)
    with pytest.raises(ValueError, match="not legal"):
        env.step(step.action_masks.argmin(-1))
    assert env.state(0) == before


def test_ended_games_ignore_actions_and_give_no_more_rewards():
    env = lockstep.RolloutEnv(SHORT, 4)
    last = play_out(env, lambda _: env.SCRIPTED)[-1]
    again = env.step(0)
    assert last.rewards.any() and not again.rewards.any() and not again.action_masks.any()
    assert_same(again.observations, last.observations)


def test_mistakes_name_their_cause():
    env = lockstep.RolloutEnv(SHORT, 2)
    with pytest.raises(RuntimeError, match="call reset"):
        env.step()
    env.reset()
    with pytest.raises(ValueError, match=r"shape \(2,\), not \(2, 2\)"):
        env.step([0, 1])
    with pytest.raises(ValueError, match="an action must be from -1 to 3"):
        env.step(2**32)
    with pytest.raises(TypeError, match="float64"):
        env.step(1.0)
    with pytest.raises(ValueError, match="did you mean 'units.archer.attack'"):
        lockstep.Scenario(DUEL, {"units.archr.attack": 1})
    with pytest.raises(FileNotFoundError, match="absent.json"):
        lockstep.rollout("absent.json", 1)
    with pytest.raises(ValueError, match="games must be from 1 to 1,048,576"):
        lockstep.RolloutEnv(SHORT, 2**21)
