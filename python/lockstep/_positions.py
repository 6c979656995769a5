"""A batch of games, as arrays."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import lockstep._native as native
from lockstep._arrays import DeviceArray, allocate
from lockstep._device import Device
from lockstep._errors import whole
from lockstep._game import Game
from lockstep._rollouts import Scenario

# In place of a seat, or of a bit for each seat.
ALL_SEATS = 2**32 - 1
NO_WORDS = np.empty(0, np.uint32)


class TimeStep(NamedTuple):
    """How the games stand. The axes are the game, the seat, and the number or action.

    `rewards` is 1 for the winner and -1 for the others in the step that ends a game, and otherwise
    0. `action_masks` is all false for a seat with no choice. `winners` is a seat, or -1.
    """

    observations: NDArray[Any]
    rewards: NDArray[np.float32]
    terminated: NDArray[np.bool_]
    action_masks: NDArray[np.bool_]
    scores: NDArray[np.uint32]
    winners: NDArray[np.int32]
    turns: NDArray[np.uint32]


class Layout(NamedTuple):
    """What a scenario and a compiled game have in common."""

    seats: int
    actions: int
    observation_shape: tuple[int, ...]
    observation_dtype: np.dtype[Any]

    @staticmethod
    def of(rules: Scenario | Game) -> Layout:
        if isinstance(rules, Game):
            return Layout(
                rules.players, rules.actions, rules.observation_shape, rules.observation_dtype
            )
        return Layout(
            len(rules.players), len(native.stance_names), rules.plane_shape, np.dtype(np.uint8)
        )


class Positions:
    """The leaves that a search asks its caller to evaluate."""

    def __init__(self, games: native.Games, rules: Scenario | Game, device: Device) -> None:
        self._games, self._rules, self._device = games, rules, device
        self._layout = Layout.of(rules)

    def __len__(self) -> int:
        return self._games.size

    @functools.cached_property
    def step(self) -> TimeStep:
        """As `RolloutEnv.step` would give it, but with no rewards."""
        return self._time_step(self._games.advance(NO_WORDS, False, NO_WORDS, 0, 0))

    def observe(self, seat: int | None = None) -> DeviceArray:
        """As `RolloutEnv.observe`."""
        seats, _, shape, dtype = self._layout
        if 0 in shape:
            raise ValueError("this game has no observation; compile it with an observation_shape")
        player = ALL_SEATS if seat is None else whole("seat", seat, 0, seats - 1)
        axes = (len(self), seats, *shape) if seat is None else (len(self), *shape)
        if self._device.name == "cpu":
            # NumPy's memory is reused from step to step, where a buffer's pages would be new.
            memory = native.wrap(self._device._native, np.empty(math.prod(axes), dtype))[0]
            seen = DeviceArray(memory, axes, dtype, self._device)
        else:
            seen = allocate(self._device, self._device._queue, axes, dtype)
        self._games.observe(seen._memory, player)
        return seen

    def _time_step(self, report: native.Report, observes: bool = True) -> TimeStep:
        standings, rewards, masks, scores, winners, endings, turns = report
        shape = (len(turns), self._layout.seats)
        is_compiled = isinstance(self._rules, Game)
        if is_compiled and observes and 0 not in self._layout.observation_shape:
            observations = np.asarray(self.observe())
        else:
            observations = standings.reshape(*shape, 0 if is_compiled else -1)
        return TimeStep(
            observations=observations,
            rewards=rewards.reshape(shape),
            terminated=endings != 0,
            action_masks=masks.view(np.bool_).reshape(*shape, -1),
            scores=scores.reshape(shape),
            winners=winners.view(np.int32),
            turns=turns,
        )
