"""Netflix's VMAF models."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

import lockstep._native as native
from lockstep._errors import StrPath, path_bytes
from lockstep._interrupts import interruptible


class ModelListing(NamedTuple):
    """`file` is None if it is not installed. An intact file has the published SHA-256."""

    name: str
    file: Path | None
    is_intact: bool


def list_models() -> list[ModelListing]:
    """Every model that `install_models` knows, and where it is found."""
    return _listings(native.list_models())


def install_models(
    *names: str, source: StrPath | None = None, folder: StrPath | None = None
) -> list[ModelListing]:
    """Installs those models, or all of them, as ``lockstep models install`` does.

    `source` is a mirror's URL or a folder, in place of Netflix's repository. `folder` is by default
    the user's data folder. Nothing is installed unless each file has the right SHA-256.
    """
    places = path_bytes(source or ""), path_bytes(folder or "")
    return _listings(interruptible(lambda _: native.install_models(list(names), *places)))


def _listings(rows: list[tuple[str, bytes, bool]]) -> list[ModelListing]:
    return [
        ModelListing(name, Path(os.fsdecode(file)) if file else None, is_intact)
        for name, file, is_intact in rows
    ]
