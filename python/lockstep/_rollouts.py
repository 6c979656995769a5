"""Scenarios of the 4X game, and tallies of many games."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import lockstep._native as native
from lockstep._device import DeviceLike, resolve
from lockstep._errors import StrPath, one_of, path_bytes, whole
from lockstep._interrupts import interruptible

# Games are numbered below this.
MAX_GAMES = 2**48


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
            self._native = native.parse_scenario(json.dumps(dict(source)), self._overrides)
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

    def __repr__(self) -> str:
        return f"<lockstep.Scenario of {', '.join(self.players)}>"

    def __reduce__(self) -> tuple[object, tuple[dict[str, Any], dict[str, int]]]:
        return Scenario, (json.loads(self._native.source), self._overrides)


ScenarioLike: TypeAlias = Scenario | StrPath | Mapping[str, Any]


def as_scenario(scenario: ScenarioLike) -> Scenario:
    return scenario if isinstance(scenario, Scenario) else Scenario(scenario)


@dataclass(frozen=True)
class Tally:
    """How some games ended. The tallies of separate ranges of games add up with ``+``."""

    games: int
    draws: int
    domination_wins: dict[str, int]
    score_wins: dict[str, int]
    games_by_length: dict[int, int]

    @property
    def wins(self) -> dict[str, int]:
        """Of both kinds, for each player."""
        return {name: won + self.score_wins[name] for name, won in self.domination_wins.items()}

    def interval(self, player: str) -> tuple[float, float]:
        """Wilson's 95% interval for a player's rate of wins."""
        return native.wilson_interval(self.wins[one_of("player", player, self.wins)], self.games)

    def __add__(self, other: Tally) -> Tally:
        if not isinstance(other, Tally):
            return NotImplemented
        if self.score_wins.keys() != other.score_wins.keys():
            raise ValueError("the tallies are of different players")
        lengths = Counter(self.games_by_length) + Counter(other.games_by_length)
        return Tally(
            self.games + other.games,
            self.draws + other.draws,
            {name: n + other.domination_wins[name] for name, n in self.domination_wins.items()},
            {name: n + other.score_wins[name] for name, n in self.score_wins.items()},
            dict(sorted(lengths.items())),
        )


def rollout(
    scenario: ScenarioLike,
    games: int,
    *,
    seed: int = 0,
    first_game: int = 0,
    device: DeviceLike = None,
) -> Tally:
    """Plays whole games by the factions' scripts.

    A game depends only on the scenario, the seed and its number. The numbers start at `first_game`.
    """
    played, chosen = as_scenario(scenario), resolve(device)
    numbers = game_numbers(games, first_game)
    seed = whole("seed", seed)
    draws, by_domination, by_score, lengths = interruptible(
        lambda stop: native.tally(
            chosen._native, played._native, seed, numbers.start, len(numbers), stop
        )
    )
    chosen._issue_warnings()
    return Tally(
        len(numbers),
        draws,
        dict(zip(played.players, by_domination, strict=True)),
        dict(zip(played.players, by_score, strict=True)),
        lengths,
    )


def game_numbers(games: int, first_game: int) -> range:
    first = whole("first_game", first_game, 0, MAX_GAMES)
    return range(first, first + whole("games", games, 0, MAX_GAMES - first))
