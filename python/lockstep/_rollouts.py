"""Scenarios of the 4X game, and tallies of many games."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from typing import Any, TypeAlias, overload

import numpy as np
from numpy.typing import NDArray

import lockstep._native as native
from lockstep._device import Device, DeviceLike, resolve
from lockstep._errors import StrPath, path_bytes, warn, whole
from lockstep._game import Game
from lockstep._interrupts import interruptible
from lockstep._tallies import GameTally
from lockstep._tallies import Tally as Tally

# Games are numbered below this.
MAX_GAMES = 2**48
# For the tally of a compiled game.
_WORDS_IN_A_BATCH = 1 << 24
_MOST_GAMES_IN_A_BATCH = 1 << 16


class Scenario:
    """Rules, a map and players, from a JSON file or from a dictionary laid out like one.

    `overrides` replaces numbers by their path, as in ``{"units.archer.attack": 11}``. A pickled
    scenario carries its rules, so the receiver needs no file.
    """

    def __init__(
        self, source: StrPath | Mapping[str, Any], overrides: Mapping[str, int] | None = None
    ) -> None:
        self._overrides = {
            path: whole(path, value, -(2**63), 2**63 - 1)
            for path, value in (overrides or {}).items()
        }
        if isinstance(source, Mapping):
            self._native = native.parse_scenario(
                json.dumps(source, default=_plain), self._overrides
            )
        else:
            self._native = native.load_scenario(path_bytes(source), self._overrides)

    @property
    def players(self) -> tuple[str, ...]:
        """Their factions, with "#2" and so on after one that plays again."""
        return tuple(self._native.players)

    @property
    def decision_turns(self) -> int:
        """Players choose their stances once in so many turns."""
        return self._native.decision_turns

    @property
    def games_per_map(self) -> int:
        """So many games in a row share a generated map. Zero if all have the same one."""
        return self._native.games_per_map

    @property
    def plane_shape(self) -> tuple[int, ...]:
        """Of the map as one seat observes it: the planes, the rows and the columns."""
        return tuple(self._native.plane_shape)

    def __deepcopy__(self, memo: dict[int, object]) -> Scenario:
        return self

    def __repr__(self) -> str:
        return f"<lockstep.Scenario of {', '.join(self.players)}>"

    def __reduce__(self) -> tuple[object, tuple[dict[str, Any], dict[str, int]]]:
        return Scenario, (json.loads(self._native.source), self._overrides)


ScenarioLike: TypeAlias = Scenario | StrPath | Mapping[str, Any]


def as_scenario(scenario: ScenarioLike) -> Scenario:
    return scenario if isinstance(scenario, Scenario) else Scenario(scenario)


@overload
def rollout(
    scenario: Game, games: int, *, seed: int = 0, first_game: int = 0, device: DeviceLike = None
) -> GameTally: ...
@overload
def rollout(
    scenario: ScenarioLike,
    games: int,
    *,
    seed: int = 0,
    first_game: int = 0,
    device: DeviceLike = None,
) -> Tally: ...
def rollout(
    scenario: ScenarioLike | Game,
    games: int,
    *,
    seed: int = 0,
    first_game: int = 0,
    device: DeviceLike = None,
) -> Tally | GameTally:
    """Plays whole games by the scripts, and warns if the seat decides more than the faction.

    A game depends only on the scenario, the seed and its number. The numbers start at `first_game`.
    """
    numbers, seed = game_numbers(games, first_game), whole("seed", seed)
    if isinstance(scenario, Game):
        return _tally_game(scenario, seed, numbers, resolve(device))
    tally = tally_scenario(as_scenario(scenario), seed, numbers, resolve(device))
    warn_of_seats(tally)
    return tally


def tally_scenario(scenario: Scenario, seed: int, numbers: range, device: Device) -> Tally:
    draws, by_domination, by_score, lengths, by_seat, player_sums, seat_sums = interruptible(
        lambda stop: native.tally(
            device._native, scenario._native, seed, numbers.start, len(numbers), stop
        )
    )
    device._issue_warnings()
    return Tally(
        len(numbers),
        draws,
        dict(zip(scenario.players, by_domination, strict=True)),
        dict(zip(scenario.players, by_score, strict=True)),
        lengths,
        tuple(by_seat),
        tuple(map(tuple, player_sums)),
        tuple(map(tuple, seat_sums)),
    )


def warn_of_seats(tally: Tally) -> None:
    if tally.seat_decides_more:
        most, maps = max(tally.seat_wins), tally._seat_sums[0][0]
        advice = "" if maps else ", or vary the map with map.games_per_map"
        warn(
            [
                f"the seat decides more than the faction: seat {tally.seat_wins.index(most)} wins "
                f"{most} of {tally.games} games; even out the starts{advice}"
            ]
        )


def _tally_game(game: Game, seed: int, numbers: range, device: Device) -> GameTally:
    rules = native.Rules(device._native, game._native)
    size = min(max(_WORDS_IN_A_BATCH // game._words, 1), _MOST_GAMES_IN_A_BATCH)

    def play(part: range) -> GameTally:
        winners, endings, turns = interruptible(
            lambda _: rules.play_out(seed, part.start, len(part))
        )
        by_winner = _counted(winners)
        wins = tuple(by_winner.get(seat, 0) for seat in range(game.players))
        return GameTally(len(part), len(part) - sum(wins), wins, _counted(endings), _counted(turns))

    parts = (numbers[first : first + size] for first in range(0, len(numbers), size))
    tally = sum(map(play, parts), GameTally(0, 0, (0,) * game.players, {}, {}))
    device._issue_warnings()
    return tally


def _counted(numbers: NDArray[np.uint32]) -> dict[int, int]:
    values, counts = np.unique(numbers, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


def _plain(value: object) -> object:
    """For what `json` does not know."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise TypeError(f"a scenario cannot hold a {type(value).__name__}")


def game_numbers(games: int, first_game: int) -> range:
    first = whole("first_game", first_game, 0, MAX_GAMES)
    return range(first, first + whole("games", games, 0, MAX_GAMES - first))
