"""Compiles connect_four.h, plays random games of it, and lets tree search play against chance."""

from pathlib import Path

import numpy as np

import lockstep

game = lockstep.Game.compile(
    Path(__file__).with_name("connect_four.h"),
    players=2,
    actions=7,
    max_turns=42,
    state_words=9,
    observation_shape=(2, 6, 7),
)

tally = lockstep.rollout(game, 10_000)
print(f"At random, the seats win {tally.seat_wins} of {tally.games} games")

env = lockstep.RolloutEnv(game, 16)
step = env.reset()
while not step.terminated.all():
    actions = np.full((16, 2), env.SCRIPTED)
    if step.action_masks[:, 1].any():
        actions[:, 1] = env.search(seat=1, rollouts=256, leaves_per_batch=16).actions
    step = env.step(actions)
print(f"From the second seat, the search wins {(step.winners == 1).sum()} of 16 games")
