"""Timing a device's variants."""

import json
from typing import Any

import lockstep._native as native
from lockstep._device import DeviceLike, resolve
from lockstep._interrupts import interruptible


def tune(device: DeviceLike = None, *, seconds: float = 30) -> dict[str, Any]:
    """Times each operation's variants, and returns what ``lockstep tune --json`` prints.

    For a GPU it stores the winners, and the figures that "auto" weighs. They hold for this `Device`
    and for all that are opened later, by any process. Less time means smaller inputs.
    """
    tuned = resolve(device)
    limit = float(seconds)
    report: dict[str, Any] = json.loads(
        interruptible(lambda stop: native.tune(tuned._native, limit, stop))
    )
    tuned._issue_warnings()
    return report
