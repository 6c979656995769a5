"""How many games ended."""

from __future__ import annotations

import operator
from collections import Counter
from dataclasses import dataclass, field
from typing import TypeAlias

import lockstep._native as native
from lockstep._errors import one_of, whole

# Over the generated maps: their number, and the sums of games^2, wins^2 and wins * games.
MapSums: TypeAlias = tuple[int, ...]
_ONE_MAP = (0, 0, 0, 0)


@dataclass(frozen=True)
class Tally:
    """How some games of a scenario ended.

    The tallies of separate ranges of games add up with ``+``, if they share no generated map.
    """

    games: int
    draws: int
    domination_wins: dict[str, int]
    score_wins: dict[str, int]
    games_by_length: dict[int, int]
    seat_wins: tuple[int, ...] = ()
    _player_sums: tuple[MapSums, ...] = field(default=(), repr=False)
    _seat_sums: tuple[MapSums, ...] = field(default=(), repr=False)

    @property
    def wins(self) -> dict[str, int]:
        """Of both kinds, for each player."""
        return {name: won + self.score_wins[name] for name, won in self.domination_wins.items()}

    def interval(self, player: str) -> tuple[float, float]:
        """Wilson's 95% interval for a player's rate of wins, widened for games that share a map."""
        wins = self.wins[one_of("player", player, self.wins)]
        sums = self._sums_by_player().get(player, _ONE_MAP)
        return native.interval_over_maps(wins, self.games, sums)

    def seat_interval(self, seat: int) -> tuple[float, float]:
        """The same for a seat."""
        seat = whole("seat", seat, 0, len(self.seat_wins) - 1)
        return native.interval_over_maps(self.seat_wins[seat], self.games, self._seat_sums[seat])

    @property
    def seat_decides_more(self) -> bool:
        """Whether wins differ more by seat than by player, and more than chance explains."""
        wins = list(self.wins.values())
        return native.seat_decides_more(
            self.games, self.draws, wins, self.seat_wins, self._seat_sums
        )

    def _sums_by_player(self) -> dict[str, MapSums]:
        return dict(zip(self.domination_wins, self._player_sums, strict=False))

    def __add__(self, other: Tally) -> Tally:
        if not isinstance(other, Tally):
            return NotImplemented
        if self.score_wins.keys() != other.score_wins.keys():
            raise ValueError("the tallies are of different players")
        others = other._sums_by_player()
        return Tally(
            self.games + other.games,
            self.draws + other.draws,
            {name: n + other.domination_wins[name] for name, n in self.domination_wins.items()},
            {name: n + other.score_wins[name] for name, n in self.score_wins.items()},
            _merged(self.games_by_length, other.games_by_length),
            _added(self.seat_wins, other.seat_wins),
            tuple(
                _added(sums, others[name])
                for name, sums in self._sums_by_player().items()
                if name in others
            ),
            tuple(map(_added, self._seat_sums, other._seat_sums)),
        )


@dataclass(frozen=True)
class GameTally:
    """How some games of a compiled `Game` ended. Those of separate ranges add up with ``+``."""

    games: int
    draws: int
    seat_wins: tuple[int, ...]
    games_by_ending: dict[int, int]
    games_by_length: dict[int, int]

    def seat_interval(self, seat: int) -> tuple[float, float]:
        """Wilson's 95% interval for a seat's rate of wins."""
        wins = self.seat_wins[whole("seat", seat, 0, len(self.seat_wins) - 1)]
        return native.interval_over_maps(wins, self.games, _ONE_MAP)

    def __add__(self, other: GameTally) -> GameTally:
        if not isinstance(other, GameTally):
            return NotImplemented
        if len(self.seat_wins) != len(other.seat_wins):
            raise ValueError("the tallies are of different players")
        return GameTally(
            self.games + other.games,
            self.draws + other.draws,
            _added(self.seat_wins, other.seat_wins),
            _merged(self.games_by_ending, other.games_by_ending),
            _merged(self.games_by_length, other.games_by_length),
        )


def _added(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(operator.add, first, second))


def _merged(first: dict[int, int], second: dict[int, int]) -> dict[int, int]:
    return dict(sorted((Counter(first) + Counter(second)).items()))
