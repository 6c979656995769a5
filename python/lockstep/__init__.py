"""Data-parallel algorithms that give the same bits on every device.

Every function takes ``device=``: "auto", "cpu", "vulkan[:N]", "cuda[:N]" or a `Device`.
`lockstep.distributed` spreads video quality and rollouts over a Dask cluster.
"""

from lockstep._arrays import DeviceArray
from lockstep._device import Device, DeviceInfo, DeviceStats, devices
from lockstep._errors import DeviceError, LimitError, LockstepWarning
from lockstep._frames import FrameFormat
from lockstep._inputs import asarray
from lockstep._native import version as _version
from lockstep._paths import PathIndex, Query, find
from lockstep._quality import PooledScore, QualityScores, quality
from lockstep._rollout_env import RolloutEnv, TimeStep
from lockstep._rollouts import Scenario, Tally, rollout
from lockstep._sorting import TopK, argsort, sort, top_k
from lockstep._tables import Entries, HashMap, Pairs, group_by, join
from lockstep._tuning import tune
from lockstep._unique import unique

__version__: str = _version

__all__ = [
    "Device",
    "DeviceArray",
    "DeviceError",
    "DeviceInfo",
    "DeviceStats",
    "Entries",
    "FrameFormat",
    "HashMap",
    "LimitError",
    "LockstepWarning",
    "Pairs",
    "PathIndex",
    "PooledScore",
    "QualityScores",
    "Query",
    "RolloutEnv",
    "Scenario",
    "Tally",
    "TimeStep",
    "TopK",
    "argsort",
    "asarray",
    "devices",
    "find",
    "group_by",
    "join",
    "quality",
    "rollout",
    "sort",
    "top_k",
    "tune",
    "unique",
]
