"""Gymnasium environments, in which an agent plays one seat against the scripts.

Importing this registers "lockstep/FourX-v0", which takes ``scenario=``, and "lockstep/Game-v0",
which takes ``game=``, a `lockstep.Game`. `gymnasium.make_vec` plays all its games as one batch.
"""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

import lockstep._native as native
from lockstep._device import DeviceLike
from lockstep._errors import one_of, whole
from lockstep._game import Game
from lockstep._positions import TimeStep
from lockstep._rollout_env import RolloutEnv
from lockstep._rollouts import Scenario, ScenarioLike

try:
    import gymnasium
    from gymnasium import spaces
    from gymnasium.vector import AutoresetMode, VectorEnv
    from gymnasium.vector.utils import batch_space
except ImportError as error:
    raise ImportError(
        "lockstep.gym needs Gymnasium 1.1 or later; run: pip install 'lockstep[gym]'"
    ) from error

__all__ = ["SeatEnv", "SeatVectorEnv"]

_Info = dict[str, Any]


def _example_duel() -> Scenario:
    files = native.starter_files()
    duel, rules = (
        json.loads(re.sub(r"(?m)^\s*//.*", "", files[name])) for name in ("duel.json", "rules.json")
    )
    return Scenario(duel | {"rules": rules})


class _Seat:
    """A batch of games, as one seat sees and plays them."""

    def __init__(
        self,
        games: int,
        auto_reset: bool,
        scenario: ScenarioLike | None = None,
        seat: int = 0,
        observation: str | None = None,
        device: DeviceLike = None,
        render_mode: None = None,
        **compiled: Game | None,
    ) -> None:
        if compiled.keys() - {"game"}:
            raise TypeError(f"unknown argument {min(compiled.keys() - {'game'})!r}")
        game = compiled.get("game")
        if compiled and not isinstance(game, Game):
            raise TypeError("game must be a lockstep.Game, which Game.compile makes")
        if render_mode is not None:
            raise ValueError(
                "these environments draw nothing; 'lockstep rollout --replay' shows a game"
            )
        if game is not None and (scenario is not None or observation is not None):
            raise ValueError("a compiled game takes no scenario, and defines its own observation")
        rules = game or (_example_duel() if scenario is None else scenario)
        self.env = RolloutEnv(rules, games, auto_reset=auto_reset, device=device)
        seats, actions, shape, dtype = self.env._layout
        if 0 in shape:
            raise ValueError("this game has no observation; compile it with an observation_shape")
        self.seat = whole("seat", seat, 0, seats - 1)
        self.env._waits_for, self.env._observes = 1 << self.seat, False
        self.is_seeded = False

        default = "planes" if isinstance(self.env._rules, Game) else "standings"
        self.kind = one_of("observation", observation or default, ("standings", "planes", "both"))
        size = 1 + seats * (len(self.env.observation_names) + 2)
        parts: dict[str, spaces.Space[Any]] = {
            "standings": spaces.Box(0, 2.0**32, (size,), np.float32),
            "planes": spaces.Box(0, np.iinfo(dtype).max, shape, dtype.type),
        }
        self.observation_space = spaces.Dict(parts) if self.kind == "both" else parts[self.kind]
        self.action_space: spaces.Space[Any] = spaces.Discrete(actions)

    def reset(self, seed: int | None, random: np.random.Generator, where: Any = None) -> TimeStep:
        if seed is None and not self.is_seeded:
            seed = int(random.integers(2**63))
        self.is_seeded = True
        return self.env.reset(seed=seed, where=where)

    def step(self, actions: Any) -> TimeStep:
        games, actions = self.env._shape[0], np.asarray(actions)
        if actions.dtype.kind not in "iu":
            raise TypeError(f"actions have dtype {actions.dtype}, but must be integers")
        if actions.size != games:
            raise ValueError(f"there are {actions.size} actions for {games} games")
        for extreme in (actions.min(), actions.max()):
            whole("an action", extreme, RolloutEnv.SCRIPTED, self.env._layout.actions - 1)
        all_seats = np.full(self.env._shape, RolloutEnv.SCRIPTED, np.int32)
        all_seats[:, self.seat] = actions.reshape(-1)
        return self.env._step(all_seats.view(np.uint32), is_strict=False)

    def observe(self, step: TimeStep) -> Any:
        if self.kind == "standings":
            return self._standings(step)
        planes = np.asarray(self.env.observe(self.seat))
        return (
            {"planes": planes, "standings": self._standings(step)}
            if self.kind == "both"
            else planes
        )

    def describe(self, step: TimeStep) -> dict[str, NDArray[Any]]:
        return {
            # Of the dtype that `Discrete.sample` takes.
            "action_mask": step.action_masks[:, self.seat].astype(np.int8),
            "score": step.scores[:, self.seat].astype(np.int64),
            "turn": step.turns.astype(np.int64),
        }

    def _standings(self, step: TimeStep) -> NDArray[np.float32]:
        """The turn, the agent's faction as one-hot, and each seat's numbers from its own on."""
        games, seats = step.scores.shape
        faction = self.env.seating[:, self.seat, np.newaxis] == np.arange(seats)
        numbers = np.roll(np.dstack([step.observations, step.scores]), -self.seat, axis=1)
        parts = [step.turns[:, np.newaxis], faction, numbers.reshape(games, -1)]
        return np.concatenate(parts, axis=1, dtype=np.float32)


def _of_game(batch: Any, game: int) -> Any:
    return (
        {name: part[game] for name, part in batch.items()}
        if isinstance(batch, dict)
        else batch[game]
    )


class SeatEnv(gymnasium.Env[Any, Any]):
    """One game. It takes `scenario` or `game`, and `seat`, `observation` and `device`.

    A step is one of the agent's decisions. An illegal action is left to the script; the legal ones
    are in ``info["action_mask"]``. The reward is 1 for a win and -1 for a loss, at the end.
    """

    metadata = {"render_modes": []}

    def __init__(self, scenario: ScenarioLike | None = None, **options: Any) -> None:
        self._seat = _Seat(1, False, scenario, **options)
        self.observation_space = self._seat.observation_space
        self.action_space = self._seat.action_space

    @property
    def games(self) -> RolloutEnv:
        """The batch underneath, for its `search`, `observe` and `state`."""
        return self._seat.env

    def reset(self, *, seed: int | None = None, options: _Info | None = None) -> tuple[Any, _Info]:
        super().reset(seed=seed)
        step = self._seat.reset(seed, self.np_random)
        return _of_game(self._seat.observe(step), 0), _of_game(self._seat.describe(step), 0)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, _Info]:
        step = self._seat.step(action)
        return (
            _of_game(self._seat.observe(step), 0),
            float(step.rewards[0, self._seat.seat]),
            bool(step.terminated[0]),
            False,
            _of_game(self._seat.describe(step), 0),
        )


class SeatVectorEnv(VectorEnv[Any, Any, Any]):
    """`num_envs` games like `SeatEnv`'s, in one batch, with any of Gymnasium's auto-reset modes."""

    def __init__(
        self,
        num_envs: int = 1,
        scenario: ScenarioLike | None = None,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self._mode = AutoresetMode(autoreset_mode)
        self._seat = _Seat(num_envs, self._mode == AutoresetMode.NEXT_STEP, scenario, **options)
        self.metadata = {"render_modes": [], "autoreset_mode": self._mode}
        self.num_envs = num_envs
        self.single_observation_space = self._seat.observation_space
        self.single_action_space = self._seat.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    @property
    def games(self) -> RolloutEnv:
        """The batch underneath, for its `search`, `observe` and `state`."""
        return self._seat.env

    def reset(
        self, *, seed: int | list[int] | None = None, options: _Info | None = None
    ) -> tuple[Any, _Info]:
        """One seed serves all the games, so a list of seeds is mixed into one."""
        if isinstance(seed, list | tuple):
            seed = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])
        super().reset(seed=seed)
        step = self._seat.reset(seed, self.np_random, (options or {}).get("reset_mask"))
        return self._seat.observe(step), self._info(step, np.ones(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[Any, NDArray[Any], NDArray[Any], NDArray[Any], _Info]:
        step = latest = self._seat.step(actions)
        info: _Info = {}
        if self._mode == AutoresetMode.SAME_STEP and step.terminated.any():
            seen, final = self._seat.observe(step), np.full(self.num_envs, None)
            for game in np.flatnonzero(step.terminated).tolist():
                final[game] = _of_game(seen, game)
            info = {
                "final_obs": final,
                "_final_obs": step.terminated.copy(),
                "final_info": self._info(step, step.terminated),
                "_final_info": step.terminated.copy(),
            }
            latest = self.games.reset(where=step.terminated)
        return (
            self._seat.observe(latest),
            step.rewards[:, self._seat.seat].astype(np.float64),
            step.terminated,
            np.zeros(self.num_envs, np.bool_),
            info | self._info(latest, np.ones(self.num_envs, np.bool_)),
        )

    def _info(self, step: TimeStep, is_present: NDArray[np.bool_]) -> _Info:
        described = self._seat.describe(step)
        return described | {f"_{name}": is_present.copy() for name in described}


gymnasium.register(
    "lockstep/FourX-v0", "lockstep.gym:SeatEnv", vector_entry_point="lockstep.gym:SeatVectorEnv"
)
gymnasium.register(
    "lockstep/Game-v0",
    "lockstep.gym:SeatEnv",
    vector_entry_point="lockstep.gym:SeatVectorEnv",
    kwargs={"game": None},
)
