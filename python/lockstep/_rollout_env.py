"""Many games, stepped together by an agent."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

import lockstep._native as native
from lockstep._arrays import DeviceArray, HostLike
from lockstep._device import DeviceLike, Resident, resolve
from lockstep._errors import whole
from lockstep._game import Game
from lockstep._inputs import any_array
from lockstep._interrupts import interruptible
from lockstep._positions import ALL_SEATS, NO_WORDS, Layout, Positions
from lockstep._positions import TimeStep as TimeStep
from lockstep._rollouts import Scenario, ScenarioLike, as_scenario, game_numbers

# Games with fewer words of state in all take a step before anybody could notice the wait.
_LONG_STEP_WORDS = 1 << 20
_LONG_STEP_SCENARIO_GAMES = 1024

Evaluate: TypeAlias = Callable[[Positions], tuple[HostLike | None, HostLike | None]]


class SearchResult(NamedTuple):
    """For each game: the best action or -1, and each action's rollouts and their mean value."""

    actions: NDArray[np.int32]
    visits: NDArray[np.uint32]
    values: NDArray[np.float32]


class RolloutEnv(Resident):
    """A batch of games of a scenario or a compiled `Game`, whose states stay on the device.

    A step is one decision: every seat with a choice acts, and turns are played until the next. A
    game that has ended stays as it is until `reset`, or with `auto_reset` until the next step,
    which starts a new one in its place. It can be copied and pickled at any time. Use it from one
    thread at a time.
    """

    #: In place of an action: the faction's own script chooses.
    SCRIPTED = -1
    #: A scenario's actions, by number.
    action_names: tuple[str, ...] = tuple(native.stance_names)
    #: The last axis of a scenario's observations in a `TimeStep`.
    observation_names: tuple[str, ...] = tuple(native.standing_names)
    #: The planes of a scenario's map that `observe` gives.
    plane_names: tuple[str, ...] = tuple(native.plane_names)

    def __init__(
        self,
        scenario: ScenarioLike | Game,
        games: int,
        *,
        seed: int = 0,
        auto_reset: bool = False,
        device: DeviceLike = None,
    ) -> None:
        self._rules = scenario if isinstance(scenario, Game) else as_scenario(scenario)
        self._next_rules = self._rules
        self._layout = Layout.of(self._rules)
        self._shape = (whole("games", games, 1, native.max_futures), self._layout.seats)
        self._seed = whole("seed", seed)
        self._auto_reset = auto_reset
        self._waits_for = ALL_SEATS
        self._observes = True
        self._next_number = 0
        self._numbers = np.zeros(self._shape[0], np.int64)
        self._games: native.Games | None = None
        self._settle_on(resolve(device))

    @property
    def scenario(self) -> Scenario:
        """It may be replaced by one with as many players, which the next whole `reset` plays."""
        if not isinstance(self._next_rules, Scenario):
            raise AttributeError("these games are of a compiled Game, which has no scenario")
        return self._next_rules

    @scenario.setter
    def scenario(self, scenario: Scenario) -> None:
        self._next_rules = scenario

    def reset(self, *, seed: int | None = None, where: HostLike | None = None) -> TimeStep:
        """Starts the next games of the seed or, given a seed, its first games.

        With `where`, a flag for each game, only those are replaced.
        """
        first = self._next_number if seed is None else 0
        seed = self._seed if seed is None else whole("seed", seed)
        if where is not None:
            flags = np.asarray(any_array(where, "where"))
            if flags.dtype != np.bool_ or flags.shape != self._shape[:1]:
                raise ValueError(f"where must be {self._shape[0]} booleans, one for each game")
            self._started()
            self._seed, self._next_number = seed, first
            return self._advance(NO_WORDS, False, np.flatnonzero(flags).astype(np.uint32))
        numbers = game_numbers(self._shape[0], first)
        rules = native.Rules(self.device._native, self._next_rules._native)
        self._games = interruptible(
            lambda _: rules.start(self._waits_for, seed, first, len(numbers)), self._is_long()
        )
        self._rules, self._layout = self._next_rules, Layout.of(self._next_rules)
        self._seed, self._next_number = seed, numbers.stop
        self._numbers = np.arange(first, numbers.stop, dtype=np.int64)
        self.device._issue_warnings()
        return self._advance(NO_WORDS, False, NO_WORDS)

    def step(self, actions: HostLike = SCRIPTED) -> TimeStep:
        """Plays one decision. `actions` is broadcast to (games, seats).

        A seat with no choice ignores its action. Any other illegal one raises `ValueError`, and
        nothing is played.
        """
        self._started()
        chosen = np.asarray(any_array(actions, "actions"))
        if chosen.dtype.kind not in "iu":
            raise TypeError(f"actions have dtype {chosen.dtype}, but must be integers")
        if chosen.ndim not in (0, 2) or any(
            given not in (1, wanted)
            for given, wanted in zip(chosen.shape, self._shape, strict=False)
        ):
            raise ValueError(f"actions have the shape {chosen.shape}, not {self._shape}")
        for extreme in (chosen.min(), chosen.max()):
            whole("an action", extreme, self.SCRIPTED, self._layout.actions - 1)
        words = np.broadcast_to(chosen, self._shape).astype(np.int32, order="C").view(np.uint32)
        return self._step(words, is_strict=True)

    def observe(self, seat: int | None = None) -> DeviceArray:
        """What `seat`, or each seat, sees of each game: a scenario's map as planes, or a compiled
        game's own observation. It is made on the device, and stays there.
        """
        return self._positions().observe(seat)

    def search(
        self,
        seat: int | None = None,
        *,
        rollouts: int = 1024,
        leaves_per_batch: int = 32,
        seed: int = 0,
        evaluate: Evaluate | None = None,
        exploration: float = 1.25,
        scripted_opponents: bool = False,
    ) -> SearchResult:
        """Tree search from each game for `seat`, or for the first seat with a choice there.

        `evaluate(leaves)` takes `Positions`, and returns priors of the shape (leaves, seats,
        actions) and values from -1 to 1 of the shape (leaves, seats). With None for the priors,
        all legal actions weigh the same; with None for the values, the scripts play the leaves out.
        """
        games, (seats, actions, _, _) = self._started(), self._layout
        if seat is None and scripted_opponents:
            raise ValueError("scripted_opponents needs a seat")

        def evaluate_leaves(
            leaves: native.Games,
        ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
            assert evaluate is not None
            priors, values = evaluate(Positions(leaves, self._rules, self.device))
            return (
                _as_floats("priors", priors, (leaves.size, seats, actions)),
                _as_floats("values", values, (leaves.size, seats)),
            )

        options = (
            ALL_SEATS if seat is None else whole("seat", seat, 0, seats - 1),
            whole("rollouts", rollouts, 1, 2**24),
            whole("leaves_per_batch", leaves_per_batch, 1, 2**14),
            whole("seed", seed),
            0 if scripted_opponents else ALL_SEATS,
            float(exploration),
            None if evaluate is None else evaluate_leaves,
        )
        # `evaluate` stays on the caller's thread, whose modes a framework may depend on.
        best, visits, values = interruptible(
            lambda stop: games.search(*options, stop), evaluate is None
        )
        return SearchResult(best, visits.reshape(-1, actions), values.reshape(-1, actions))

    @property
    def seating(self) -> NDArray[np.int64]:
        """The index among `Scenario.players` of the player in each seat of each game."""
        self._started()
        seats = self._layout.seats
        return (self._numbers[:, np.newaxis] + np.arange(seats)) % seats

    def state(self, game: int) -> dict[str, Any]:
        """All of one game, as the command saves it. Of a compiled game, just its words."""
        words = self._started().states(whole("game", game, 0, self._shape[0] - 1), 1)
        if isinstance(self._rules, Game):
            return {"words": words.tolist()}
        state: dict[str, Any] = json.loads(self._rules._native.save_state(words))
        return state

    def __copy__(self) -> RolloutEnv:
        """The copy plays on as this would, on the same device, and shares nothing that changes."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _numbers=self._numbers.copy())
        twin._games = None if self._games is None else self._started().copy()
        twin._settle_on(self.device)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> RolloutEnv:
        twin = memo[id(self)] = self.__copy__()
        # A subclass may have more.
        others = {
            name: value for name, value in vars(twin).items() if name not in ("_games", "_device")
        }
        vars(twin).update(copy.deepcopy(others, memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        if self._games is None:
            return vars(self)
        games = self._shape[0]
        states = self._started().states(0, games).reshape(games, -1)
        # A scenario's games go as saved states, which every later version opens.
        saved = (
            states
            if isinstance(self._rules, Game)
            else list(map(self._rules._native.save_state, states))
        )
        return vars(self) | {"_games": saved}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._settle_on(self.device)
        if (saved := state["_games"]) is not None:
            if isinstance(self._rules, Scenario):
                saved = list(map(self._rules._native.parse_state, saved))
            rules = native.Rules(self.device._native, self._rules._native)
            self._games = rules.resume(self._waits_for, np.concatenate(saved))

    def _started(self) -> native.Games:
        if self._games is None:
            raise RuntimeError("no games have started; call reset first")
        return self._usable(self._games)

    def _positions(self) -> Positions:
        return Positions(self._started(), self._rules, self.device)

    def _is_long(self) -> bool:
        if isinstance(self._rules, Game):
            return self._shape[0] * self._rules._words >= _LONG_STEP_WORDS
        return self._shape[0] >= _LONG_STEP_SCENARIO_GAMES

    def _step(self, actions: NDArray[np.uint32], is_strict: bool) -> TimeStep:
        return self._advance(
            actions, is_strict, self._started().ended() if self._auto_reset else NO_WORDS
        )

    def _advance(
        self, actions: NDArray[np.uint32], is_strict: bool, restarts: NDArray[np.uint32]
    ) -> TimeStep:
        games, numbers = self._started(), game_numbers(len(restarts), self._next_number)

        def advance(_: native.Stop) -> native.Report:
            report = games.advance(actions, is_strict, restarts, self._seed, numbers.start)
            self._numbers[restarts] = np.arange(numbers.start, numbers.stop)
            self._next_number = numbers.stop
            return report

        report = interruptible(advance, self._is_long())
        return self._positions()._time_step(report, self._observes)


def _as_floats(name: str, given: HostLike | None, shape: tuple[int, ...]) -> NDArray[np.float32]:
    if given is None:
        return np.empty(0, np.float32)
    array = np.asarray(any_array(given, name))
    if array.shape != shape:
        raise ValueError(f"evaluate gave {name} of the shape {array.shape}, not {shape}")
    return np.ascontiguousarray(array, np.float32)
