"""Times random playouts and batched steps of Connect Four beside OpenSpiel and Pgx.

Each peer gets its faster way. OpenSpiel has a process for each core, and plays out in its own C++.
Pgx is compiled by JAX beforehand, with one device for each core. A step takes actions from NumPy,
starts a new game where one has ended, and gives observations, masks and rewards. The choice of
actions is not timed.
"""

import argparse
import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from seeds import parse_with_seed

import lockstep

CORES = len(os.sched_getaffinity(0))
HEADER = Path(__file__).parents[1] / "examples/connect_four/connect_four.h"
ROUNDS = 3
STEPS = 60
# Pgx's speed depends on its batch, so it is timed at each, and so are Lockstep's steps.
BATCHES = (1024, 4096, 16384)

# Does some work with a seed, and gives the games or steps that it did in a second.
Contender = Callable[[int], float]


def random_legal(masks: NDArray[Any], random: np.random.Generator) -> NDArray[np.int32]:
    actions: NDArray[np.int32] = (
        (random.random(masks.shape, np.float32) * masks).argmax(-1).astype(np.int32)
    )
    return actions


def lockstep_playouts(game: lockstep.Game) -> Contender:
    def run(seed: int) -> float:
        start = time.perf_counter()
        tally = lockstep.rollout(game, 1 << 20, seed=seed, device="cpu")
        seconds = time.perf_counter() - start
        assert 0.54 < tally.seat_wins[0] / tally.games < 0.57
        return tally.games / seconds

    return run


def lockstep_steps(game: lockstep.Game, batch: int) -> Contender:
    def run(seed: int) -> float:
        env = lockstep.RolloutEnv(game, batch, seed=seed, auto_reset=True, device="cpu")
        step, random, seconds = env.reset(), np.random.default_rng(seed), 0.0
        for _ in range(STEPS):
            actions = random_legal(step.action_masks, random)
            start = time.perf_counter()
            step = env.step(actions)
            seconds += time.perf_counter() - start
        return batch * STEPS / seconds

    return run


def open_spiel_playouts(seed: int) -> float:
    import pyspiel

    games = 40_000
    game = pyspiel.load_game("connect_four")
    # A search of one simulation only evaluates its root, by this many playouts in C++.
    evaluator = pyspiel.RandomRolloutEvaluator(games, seed)
    searcher = pyspiel.MCTSBot(game, evaluator, 1.0, 1, 100, False, seed, False)
    start = time.perf_counter()
    first_seats_mean = searcher.mcts_search(game.new_initial_state()).total_reward
    seconds = time.perf_counter() - start
    assert 0.08 < first_seats_mean < 0.14
    return games / seconds


def open_spiel_steps(seed: int) -> float:
    import pyspiel

    game = pyspiel.load_game("connect_four")
    states = [game.new_initial_state() for _ in range(512)]
    masks, random, seconds = [[1] * 7] * len(states), np.random.default_rng(seed), 0.0
    for _ in range(STEPS):
        actions = random_legal(np.array(masks), random).tolist()
        start = time.perf_counter()
        for state, action in zip(states, actions, strict=True):
            state.apply_action(action)
        rewards = [state.rewards() for state in states]
        states = [game.new_initial_state() if state.is_terminal() else state for state in states]
        observations = [state.observation_tensor() for state in states]
        masks = [state.legal_actions_mask() for state in states]
        seconds += time.perf_counter() - start
        assert len(rewards) == len(observations)
    return len(states) * STEPS / seconds


def on_every_core(pool: Any, work: Contender) -> Contender:
    return lambda seed: sum(pool.map(work, [(seed + core) % 2**31 for core in range(CORES)], 1))


class Pgx:
    def __init__(self, batch: int) -> None:
        os.environ["XLA_FLAGS"] = f"--xla_force_host_platform_device_count={CORES}"
        os.environ["JAX_PLATFORMS"] = "cpu"
        import jax
        import pgx

        self.jax, self.shape = jax, (CORES, batch // CORES)
        env = pgx.make("connect_four")
        fresh = env.init(jax.random.key(0))  # Nothing in it is random.

        def step_or_restart(state: Any, action: Any) -> Any:
            played = env.step(state, action)
            return jax.tree.map(
                lambda new, old: jax.numpy.where(state.terminated, new, old), fresh, played
            )

        def play_out(states: Any, key: Any) -> Any:
            def move(carried: Any) -> Any:
                states, key, returns = carried
                key, used = jax.random.split(key)
                # One draw a game, which is quicker than `categorical`'s one for each action.
                counts = states.legal_action_mask.cumsum(axis=1)
                drawn = jax.random.uniform(used, returns.shape) * counts[:, -1]
                states = jax.vmap(env.step)(states, (counts > drawn[:, None]).argmax(axis=1))
                return states, key, returns + abs(states.rewards[:, 0])

            first = (states, key, jax.numpy.zeros(self.shape[1]))
            return jax.lax.while_loop(lambda carried: ~carried[0].terminated.all(), move, first)[2]

        self.start = jax.pmap(jax.vmap(env.init))(jax.random.split(jax.random.key(0), self.shape))
        self.step = jax.pmap(jax.vmap(step_or_restart))
        self.play_out = jax.pmap(play_out)

    def playouts(self, seed: int) -> float:
        keys = self.jax.random.split(self.jax.random.key(seed), CORES)
        start = time.perf_counter()
        decided = np.asarray(self.play_out(self.start, keys))
        seconds = time.perf_counter() - start
        assert decided.mean() > 0.98
        return decided.size / seconds

    def steps(self, seed: int) -> float:
        states, random, seconds = self.start, np.random.default_rng(seed), 0.0
        for _ in range(STEPS):
            actions = random_legal(np.asarray(states.legal_action_mask), random)
            start = time.perf_counter()
            states = self.jax.block_until_ready(self.step(states, actions))
            seconds += time.perf_counter() - start
        return self.shape[0] * self.shape[1] * STEPS / seconds


def print_row(name: str, contenders: list[list[Contender]], seed: int) -> None:
    """Each of Lockstep, OpenSpiel and Pgx counts with the best of its settings."""
    rates: dict[Contender, list[float]] = {one: [] for each in contenders for one in each}
    for number in range(1 + ROUNDS):  # The first compiles and warms.
        for contender, found in rates.items():
            found.append(contender(seed + number))
    ours, *peers = (max(statistics.median(rates[one][1:]) for one in each) for each in contenders)
    print(f"| {name} | {ours:,.0f} | {peers[0]:,.0f} | {peers[1]:,.0f} | {ours / max(peers):.1f} |")


def main() -> None:
    seed = parse_with_seed(argparse.ArgumentParser(description=__doc__)).seed
    game = lockstep.Game.compile(
        HEADER,
        players=2,
        actions=7,
        max_turns=42,
        state_words=9,
        observation_shape=(2, 6, 7),
        devices="cpu",
    )
    with multiprocessing.get_context("spawn").Pool(CORES) as pool:
        pgx = [Pgx(batch) for batch in BATCHES]
        print(f"| {CORES} cores | Lockstep | OpenSpiel | Pgx | Ratio (target 5) |")
        print("|---|---|---|---|---|")
        playouts: list[list[Contender]] = [
            [lockstep_playouts(game)],
            [on_every_core(pool, open_spiel_playouts)],
            [one.playouts for one in pgx],
        ]
        print_row("Random playouts/s", playouts, seed)
        steps: list[list[Contender]] = [
            [lockstep_steps(game, batch) for batch in BATCHES],
            [on_every_core(pool, open_spiel_steps)],
            [one.steps for one in pgx],
        ]
        print_row("Batched steps/s", steps, seed)


if __name__ == "__main__":
    main()
