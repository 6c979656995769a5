"""Trains a small policy against the duel's scripts with PPO, in NumPy, and then tests it.

Usage: train_agent.py [--rounds N] [--seed S]. It needs Gymnasium: pip install 'lockstep[gym]'.
"""

import argparse
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from numpy.typing import NDArray

import lockstep.gym

Array = NDArray[Any]

GAMES = 1024
HIDDEN = 64
EPOCHS = 4
MINIBATCHES = 4
CLIP = 0.2
LAMBDA = 0.9
ENTROPY_BONUS = 0.01
LEARNING_RATE = 3e-3
TEST_GAMES = 4096


class Network:
    """One hidden layer, with a logit for each action and a value as its outputs. Adam trains it."""

    def __init__(self, inputs: int, actions: int, random: np.random.Generator) -> None:
        self.weights = [
            random.normal(0, inputs**-0.5, (inputs, HIDDEN)),
            np.zeros(HIDDEN),
            random.normal(0, 0.01, (HIDDEN, actions + 1)),
            np.zeros(actions + 1),
        ]
        self.moments = [(np.zeros_like(w), np.zeros_like(w)) for w in self.weights]
        self.updates = 0

    def forward(self, features: Array, masks: Array) -> tuple[Array, Array, Array]:
        """The actions' probabilities, the values, and the hidden layer."""
        hidden = np.tanh(features @ self.weights[0] + self.weights[1])
        outputs = hidden @ self.weights[2] + self.weights[3]
        logits = np.where(masks, outputs[:, :-1], -1e9)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True), outputs[:, -1], hidden

    def ascend(self, features: Array, hidden: Array, by_output: Array) -> None:
        by_hidden = by_output @ self.weights[2].T * (1 - hidden**2)
        gradients = [
            features.T @ by_hidden,
            by_hidden.sum(0),
            hidden.T @ by_output,
            by_output.sum(0),
        ]
        self.updates += 1
        rate = LEARNING_RATE * (1 - 0.999**self.updates) ** 0.5 / (1 - 0.9**self.updates)
        for weight, (mean, square), gradient in zip(
            self.weights, self.moments, gradients, strict=True
        ):
            mean += 0.1 * (gradient - mean)
            square += 0.001 * (gradient**2 - square)
            weight += rate * mean / (np.sqrt(square) + 1e-8)


class Decisions(NamedTuple):
    features: Array
    masks: Array
    actions: Array
    chances: Array
    advantages: Array
    returns: Array


def features_of(observations: Array) -> Array:
    features: Array = np.log1p(observations) / 2 - 1
    return features


def make_games(count: int) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    return gymnasium.make_vec("lockstep/FourX-v0", count, device="cpu", autoreset_mode="Disabled")


def play_round(
    games: gymnasium.vector.VectorEnv[Any, Any, Any], network: Network, random: np.random.Generator
) -> tuple[Decisions, float]:
    """Plays each game to its end. Gives the agent's decisions, and the share of games it won."""
    observations, info = games.reset(seed=int(random.integers(2**32)))
    steps, goes_on = [], np.ones(games.num_envs, bool)
    while goes_on.any():
        features, masks = features_of(observations), info["action_mask"] != 0
        probabilities, values, _ = network.forward(features, masks)
        actions = (probabilities / random.exponential(size=masks.shape)).argmax(axis=1)
        chances = probabilities[np.arange(len(actions)), actions]
        observations, rewards, terminated, _, info = games.step(actions)
        steps.append((goes_on, features, masks, actions, chances, values * goes_on, rewards))
        goes_on = ~terminated

    live, features, masks, actions, chances, values, rewards = map(
        np.array, zip(*steps, strict=True)
    )
    # Generalized advantage estimation, with no discount.
    advantages = rewards - values
    for step in reversed(range(len(steps) - 1)):
        advantages[step] += values[step + 1] + LAMBDA * advantages[step + 1]
    parts = (features, masks, actions, chances, advantages, advantages + values)
    return Decisions(*(part[live] for part in parts)), float((rewards.sum(axis=0) > 0).mean())


def learn(network: Network, decisions: Decisions, random: np.random.Generator) -> None:
    for _ in range(EPOCHS):
        for rows in np.array_split(random.permutation(len(decisions.actions)), MINIBATCHES):
            batch = Decisions(*(part[rows] for part in decisions))
            probabilities, values, hidden = network.forward(batch.features, batch.masks)
            taken = np.eye(probabilities.shape[1])[batch.actions]
            ratios = (probabilities * taken).sum(axis=1) / batch.chances
            advantages = (batch.advantages - batch.advantages.mean()) / batch.advantages.std()
            is_unclipped = np.sign(advantages) * (ratios - 1) < CLIP
            by_logit = (is_unclipped * ratios * advantages)[:, np.newaxis] * (taken - probabilities)
            logs = np.log(probabilities + 1e-12)
            entropy = -(probabilities * logs).sum(axis=1, keepdims=True)
            by_logit -= ENTROPY_BONUS * probabilities * (logs + entropy)
            by_output = np.column_stack([by_logit, batch.returns - values])
            network.ascend(batch.features, hidden, by_output / len(rows))


def scripts_share(games: gymnasium.vector.VectorEnv[Any, Any, Any], seed: int) -> float:
    """Of the games that the script wins from the agent's seat."""
    games.reset(seed=seed)
    wins, terminated = 0, np.zeros(games.num_envs, bool)
    while not terminated.all():
        _, rewards, terminated, _, _ = games.step(
            np.full(games.num_envs, lockstep.RolloutEnv.SCRIPTED)
        )
        wins += int((rewards > 0).sum())
    return wins / games.num_envs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    games = make_games(GAMES)
    observations, info = games.reset()
    network = Network(observations.shape[1], info["action_mask"].shape[1], random)
    for number in range(options.rounds):
        decisions, won = play_round(games, network, random)
        learn(network, decisions, random)
        if number % 20 == 0:
            print(f"Round {number}: the agent wins {won:.1%}", flush=True)

    unseen = make_games(TEST_GAMES)
    print(
        f"Of {TEST_GAMES} new games, the agent wins {play_round(unseen, network, random)[1]:.1%}, "
        f"and the script in its seat {scripts_share(unseen, options.seed):.1%}"
    )


if __name__ == "__main__":
    main()
