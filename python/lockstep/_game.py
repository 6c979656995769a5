"""A game of the user's own, written in the kernel dialect."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

import lockstep._native as native
from lockstep._device import Device, devices
from lockstep._errors import StrPath, one_of, path_bytes, warn, whole
from lockstep._game_build import CompileError, GameBuild, find_nvcc
from lockstep._game_source import GameSource

_WORD_MAX = 2**32 - 1
_MOST_PASSES = 256


@dataclass(frozen=True)
class _Shape:
    players: int
    actions: int
    max_turns: int
    state_words: int
    work_words: int
    pass_items: tuple[int, ...]
    observation_shape: tuple[int, ...]
    observation_items: int
    observation_dtype: str
    constants: NDArray[np.uint32]
    first_state: NDArray[np.uint32]


class Game:
    """A compiled game, for `rollout`, `RolloutEnv` and `lockstep.gym`. `Game.compile` makes one.

    A pickled game carries its source, and is compiled again where it is not in the cache.
    """

    def __init__(self, build: GameBuild, shape: _Shape) -> None:
        self._build, self._shape = build, shape
        self._native = native.load_game(
            build.load(),
            shape.players,
            shape.actions,
            shape.max_turns,
            shape.state_words,
            shape.work_words,
            shape.pass_items,
            whole("an observation's size", math.prod(shape.observation_shape), 0, _WORD_MAX),
            shape.observation_items,
            shape.constants,
            shape.first_state,
        )

    @staticmethod
    def compile(
        header: StrPath,
        *,
        players: int,
        actions: int,
        max_turns: int,
        state_words: int,
        work_words: int = 0,
        pass_items: Sequence[int] = (),
        constants: ArrayLike = (),
        first_state: ArrayLike = (),
        observation_shape: int | Sequence[int] = 0,
        observation_items: int = 1,
        observation_dtype: DTypeLike = np.uint8,
        checked: bool = False,
        devices: Iterable[str | Device] | str | Device | None = None,
    ) -> Game:
        """Compiles `header`, or takes it from the cache. A failure raises `CompileError`.

        `state_words` counts the three words that every state starts with. Each game starts as
        `first_state`, or else as zeros, and is then reseeded. `pass_items` has the most items of
        each pass. An observation is of uint8, which saturates, or of uint32. With `checked`, an
        access outside a state raises `ValueError`. The game is built for the CPU and for the kinds
        of `devices`, by default all that work here.
        """

        def word(name: str, value: int) -> int:
            return whole(name, value, 0, _WORD_MAX)

        extents = np.atleast_1d(observation_shape).tolist()
        shape = _Shape(
            word("players", players),
            word("actions", actions),
            word("max_turns", max_turns),
            word("state_words", state_words),
            word("work_words", work_words),
            tuple(word("pass_items", items) for items in pass_items),
            tuple(word("observation_shape", extent) for extent in extents),
            word("observation_items", observation_items),
            one_of("observation_dtype", np.dtype(observation_dtype).name, ("uint8", "uint32")),
            _as_words("constants", constants),
            _as_words("first_state", first_state),
        )
        passes = whole("the number of passes", len(shape.pass_items), 0, _MOST_PASSES)
        source = GameSource.read(os.fsdecode(path_bytes(header)))
        return Game(GameBuild(source, passes, bool(checked), _backends_for(devices)), shape)

    @property
    def players(self) -> int:
        return self._shape.players

    @property
    def actions(self) -> int:
        return self._shape.actions

    @property
    def observation_shape(self) -> tuple[int, ...]:
        """Of what one player sees."""
        return self._shape.observation_shape

    @property
    def observation_dtype(self) -> np.dtype[Any]:
        return np.dtype(self._shape.observation_dtype)

    @property
    def _words(self) -> int:
        """About what one game takes in memory, with its report."""
        shape = self._shape
        return shape.state_words + shape.work_words + shape.players * (2 + shape.actions // 32)

    def __repr__(self) -> str:
        return f"<lockstep.Game of {self._build.source.header}>"

    def __deepcopy__(self, memo: dict[int, object]) -> Game:
        return self

    def __reduce__(self) -> tuple[object, tuple[GameBuild, _Shape]]:
        return Game, (self._build, self._shape)


def _as_words(name: str, numbers: ArrayLike) -> NDArray[np.uint32]:
    """Negative integers wrap round, and float32 keeps its bits."""
    array = np.asarray(numbers).reshape(-1)
    if array.dtype == np.float32:
        return array.copy().view(np.uint32)
    if array.size != 0:
        if array.dtype.kind not in "iub":
            raise TypeError(f"{name} have dtype {array.dtype}, but must be integers or float32")
        for extreme in (array.min(), array.max()):
            whole(name, int(extreme), -(2**31), _WORD_MAX)
    return array.astype(np.uint32)


def _backends_for(wanted: Iterable[str | Device] | str | Device | None) -> tuple[str, ...]:
    listed = (
        ["auto"] if wanted is None else [wanted] if isinstance(wanted, str | Device) else wanted
    )
    kinds = {(one.name if isinstance(one, Device) else one).partition(":")[0] for one in listed}
    for kind in kinds:
        one_of("a device", kind, ("auto", "cpu", "vulkan", "cuda"))
    if "auto" in kinds:
        at_hand = {info.name.partition(":")[0] for info in devices() if not info.problem}
        if "cuda" in at_hand - kinds:
            try:
                find_nvcc()
            except CompileError:
                at_hand.remove("cuda")
                warn(["nvcc was not found, so the game will not run on CUDA"])
        kinds |= at_hand
    return tuple(sorted(kinds & {"vulkan", "cuda"}))
