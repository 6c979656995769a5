"""Data-parallel algorithms that give the same bits on every device.

Every function takes ``device=``: "auto", "cpu", "vulkan[:N]", "cuda[:N]" or a `Device`.
`lockstep.distributed` spreads sums, group-by, video quality and rollouts over a Dask cluster.
`lockstep.gym` has the games as Gymnasium environments.
"""

from lockstep._arrays import DeviceArray
from lockstep._column import Column
from lockstep._device import Device, DeviceInfo, DeviceStats, devices
from lockstep._errors import DeviceError, LimitError, LockstepWarning
from lockstep._frames import FrameFormat
from lockstep._game import Game
from lockstep._game_build import CompileError
from lockstep._group_by import group_by
from lockstep._index_upkeep import IndexStatus, IndexWatcher
from lockstep._inputs import asarray
from lockstep._join import Pairs, isin, join
from lockstep._ladder import Encode, Ladder, bd_rate, quality_ladder
from lockstep._models import ModelListing, install_models, list_models
from lockstep._native import version as _version
from lockstep._ordering import order_by, searchsorted
from lockstep._paths import PathIndex, Query, find
from lockstep._picking import compress, cumsum, take
from lockstep._positions import Positions, TimeStep
from lockstep._quality import FramePairing, PooledScore, QualityScores, quality
from lockstep._rollout_env import RolloutEnv, SearchResult
from lockstep._rollouts import Scenario, rollout
from lockstep._sorting import TopK, argsort, sort, top_k
from lockstep._sums import dot, mean, var
from lockstep._sums import sum as sum
from lockstep._tables import Entries, HashMap
from lockstep._tallies import GameTally, Tally
from lockstep._tuning import tune
from lockstep._unique import unique

__version__: str = _version

# `sum` is left out, so that a star import does not hide the built-in one.
__all__ = [
    "Column",
    "CompileError",
    "Device",
    "DeviceArray",
    "DeviceError",
    "DeviceInfo",
    "DeviceStats",
    "Encode",
    "Entries",
    "FrameFormat",
    "FramePairing",
    "Game",
    "GameTally",
    "HashMap",
    "IndexStatus",
    "IndexWatcher",
    "Ladder",
    "LimitError",
    "LockstepWarning",
    "ModelListing",
    "Pairs",
    "PathIndex",
    "PooledScore",
    "Positions",
    "QualityScores",
    "Query",
    "RolloutEnv",
    "Scenario",
    "SearchResult",
    "Tally",
    "TimeStep",
    "TopK",
    "argsort",
    "asarray",
    "bd_rate",
    "compress",
    "cumsum",
    "devices",
    "dot",
    "find",
    "group_by",
    "install_models",
    "isin",
    "join",
    "list_models",
    "mean",
    "order_by",
    "quality",
    "quality_ladder",
    "rollout",
    "searchsorted",
    "sort",
    "take",
    "top_k",
    "tune",
    "unique",
    "var",
]
