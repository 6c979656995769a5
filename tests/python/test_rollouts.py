import copy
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


def test_numpys_numbers_are_accepted_in_a_scenario():
    plain = json.loads(command("rollout", DUEL, "--save", 0))["cities"]
    scenario = {
        "rules": DUEL.with_name("rules.json"),
        "set": {"game.turn_limit": np.float32(20)},
        "players": np.array(["crown", "horde"]),
        "map": {
            "width": np.int64(28),
            "height": np.uint8(16),
            "terrain": {"grass": np.int32(1)},
            "starts": np.array([city["at"] for city in plain]),
        },
    }
    env = lockstep.RolloutEnv(lockstep.Scenario(scenario, {"cities.health": np.int16(200)}), 1)
    env.reset()
    assert env.state(0)["cities"] == plain


@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))],
    ids=range(3),
)
def test_a_copy_in_mid_game_is_equal_and_independent(device, duplicate):
    env = lockstep.RolloutEnv(SHORT, 3, seed=1, device=device)
    assert duplicate(env).reset().turns.tolist() == [0] * 3
    env.reset()
    env.step()
    before, twin = env.state(2), duplicate(env)
    ahead = [twin.step(), twin.step(), twin.reset(), twin.step()]
    assert env.state(2) == before
    for theirs, ours in zip(ahead, [env.step(), env.step(), env.reset(), env.step()], strict=True):
        for field, wanted in zip(theirs, ours, strict=True):
            assert_same(field, wanted)
    assert env.state(2) == twin.state(2)


def test_planes_show_the_state_and_are_shared_by_dlpack(device):
    env = lockstep.RolloutEnv(DUEL, 2, device=device)
    env.reset()
    env.step()
    on_device = env.observe()
    assert on_device.device is device and on_device.shape == (2, 2, *env.scenario.plane_shape)
    planes = np.asarray(on_device)
    assert_same(np.asarray(env.observe(1)), planes[:, 1])
    if device.name == "cpu":
        assert np.shares_memory(np.from_dlpack(on_device), planes)
    for seat, side in enumerate(["own", "enemy"]):
        plane = planes[1, 0, env.plane_names.index(f"{side}_city")]
        cities = [city for city in env.state(1)["cities"] if city["seat"] == seat]
        assert {(x, y, plane[y, x]) for y, x in np.argwhere(plane)} == {
            (*city["at"], city["population"]) for city in cities
        }


def test_a_search_with_an_evaluator_sees_planes_and_leaves_the_games_alone():
    env = lockstep.RolloutEnv(DUEL, 2)
    env.reset()
    before, soldiers = env.state(0), env.plane_names.index("own_soldiers")

    def evaluate(leaves):
        assert env.state(0) == before
        return None, np.tanh(np.asarray(leaves.observe())[:, :, soldiers].sum(axis=(2, 3)) / 2 - 1)

    found = env.search(
        0, rollouts=16, leaves_per_batch=4, evaluate=evaluate, scripted_opponents=True
    )
    assert found.actions.tolist() == [env.action_names.index("arm")] * 2


def test_seats_and_maps_are_the_commands_and_an_unfair_seat_is_warned_of():
    fresh = DUEL.with_name("fresh_maps.json")
    printed = json.loads(
        command("rollout", fresh, "--json", "--games", 60, "--set", "map.games_per_map=10")
    )
    scenario = lockstep.Scenario(fresh, {"map.games_per_map": 10})
    tally = lockstep.rollout(scenario, 20) + lockstep.rollout(scenario, 40, first_game=20)
    assert [[tally.seat_wins[i], list(tally.seat_interval(i))] for i in range(2)] == [
        [seat["wins"], seat["interval"]] for seat in printed["seats"]
    ]
    assert list(tally.interval("horde")) == printed["factions"][1]["interval"]

    unfair = json.loads(SHORT._native.source) | {
        "units": [{"seat": 1, "type": "mammoth", "at": [5, 7]}] * 6
    }
    with pytest.warns(
        lockstep.LockstepWarning, match="the seat decides more than the faction: seat 1"
    ):
        assert lockstep.rollout(unfair, 100).seat_decides_more
