"""Many games, stepped together by an agent."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import lockstep._native as native
from lockstep._arrays import HostLike
from lockstep._device import DeviceLike, Resident, resolve
from lockstep._errors import whole
from lockstep._inputs import any_array
from lockstep._interrupts import interruptible
from lockstep._rollouts import ScenarioLike, as_scenario, game_numbers

# Fewer games take a step before anybody could notice the wait.
_LONG_STEP_GAMES = 1024


class TimeStep(NamedTuple):
    """How the games stand. The axes are the game, the seat, and the number or action.

    `rewards` is 1 for the winner and -1 for the others in the step that ends a game, and otherwise
    0. `action_masks` is all false for a seat with no choice. `winners` is a seat, or -1.
    """

    observations: NDArray[np.uint32]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    action_masks: NDArray[np.bool_]
    scores: NDArray[np.uint32]
    winners: NDArray[np.int32]
    turns: NDArray[np.uint32]


class RolloutEnv(Resident):
    """A batch of games whose states stay on the device. Every seat of every game acts at once.

    A step is one decision: the seats choose their stances, and `Scenario.decision_turns` turns are
    played. A game that has ended stays as it is until `reset`. Use it from one thread at a time.
    """

    #: In place of an action: the faction's own script chooses.
    SCRIPTED = -1
    #: The actions, by number.
    action_names: tuple[str, ...] = tuple(native.stance_names)
    #: The last axis of the observations.
    observation_names: tuple[str, ...] = tuple(native.standing_names)

    def __init__(
        self, scenario: ScenarioLike, games: int, *, seed: int = 0, device: DeviceLike = None
    ) -> None:
        self.scenario = as_scenario(scenario)
        self._shape = (whole("games", games, 1, native.max_futures), len(self.scenario.players))
        self._seed = whole("seed", seed)
        self._numbers = range(0)
        self._games: native.Games | None = None
        self._settle_on(resolve(device))

    def reset(self, *, seed: int | None = None) -> TimeStep:
        """Starts the next games of the seed or, given a seed, its first games."""
        first = self._numbers.stop if seed is None else 0
        seed = self._seed if seed is None else whole("seed", seed)
        numbers = game_numbers(self._shape[0], first)
        start = (self.device._native, self.scenario._native, seed, first, len(numbers))
        games = interruptible(lambda _: native.Games(*start), len(numbers) >= _LONG_STEP_GAMES)
        self._games, self._seed, self._numbers = games, seed, numbers
        self.device._issue_warnings()
        return self._time_step(games.observe())

    def step(self, actions: HostLike = SCRIPTED) -> TimeStep:
        """Plays one decision. `actions` is broadcast to (games, seats).

        A seat with no choice ignores its action. Any other illegal one raises `ValueError`, and
        nothing is played.
        """
        games = self._started()
        chosen = np.asarray(any_array(actions, "actions"))
        if chosen.dtype.kind not in "iu":
            raise TypeError(f"actions have dtype {chosen.dtype}, but must be integers")
        if chosen.ndim not in (0, 2) or any(
            given not in (1, wanted)
            for given, wanted in zip(chosen.shape, self._shape, strict=False)
        ):
            raise ValueError(f"actions have the shape {chosen.shape}, not {self._shape}")
        for extreme in (chosen.min(), chosen.max()):
            whole("an action", extreme, self.SCRIPTED, len(self.action_names) - 1)
        words = np.broadcast_to(chosen, self._shape).astype(np.int32, order="C").view(np.uint32)
        return self._time_step(
            interruptible(lambda _: games.step(words), self._shape[0] >= _LONG_STEP_GAMES)
        )

    @property
    def seating(self) -> NDArray[np.int64]:
        """The index among `Scenario.players` of the player in each seat of each game."""
        self._started()
        games, seats = self._shape
        numbers = self._numbers.start + np.arange(games, dtype=np.int64)
        return (numbers[:, np.newaxis] + np.arange(seats)) % seats

    def state(self, game: int) -> dict[str, Any]:
        """All of one game, laid out as the command's saved states are."""
        saved = self._started().save_state(whole("game", game, 0, self._shape[0] - 1))
        state: dict[str, Any] = json.loads(saved)
        return state

    def _started(self) -> native.Games:
        if self._games is None:
            raise RuntimeError("no games have started; call reset first")
        return self._usable(self._games)

    def _time_step(self, report: native.Report) -> TimeStep:
        standings, legal, scores, winner_words, endings, turns, just_ended = report
        winners = winner_words.view(np.int32)
        rewards = np.zeros(self._shape, np.float32)
        decided = np.flatnonzero((just_ended != 0) & (winners >= 0))
        rewards[decided] = -1
        rewards[decided, winners[decided]] = 1
        bits = 1 << np.arange(len(self.action_names))
        return TimeStep(
            observations=standings.reshape(*self._shape, -1),
            rewards=rewards,
            terminated=endings != 0,
            action_masks=legal.reshape(*self._shape, 1) & bits != 0,
            scores=scores.reshape(self._shape),
            winners=winners,
            turns=turns,
        )
