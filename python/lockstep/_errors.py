"""Exceptions, warnings, and checks of plain arguments."""

import errno
import operator
import os
import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import SupportsIndex

UINT64_MAX = 2**64 - 1

StrPath = str | bytes | os.PathLike[str] | os.PathLike[bytes]


class DeviceError(RuntimeError):
    """A device could not open, compile or run."""


class LimitError(ValueError):
    """An input is past one of the stated limits."""


class LockstepWarning(UserWarning):
    """The work went on, but perhaps not as was meant."""


def as_text(message: bytes) -> str:
    return message.decode(errors="backslashreplace")


def from_native(kind: int, message: bytes) -> Exception:
    """The exception for a C++ `lockstep::Error`, whose kinds are numbered in this order."""
    text = as_text(message)
    raised = (ValueError, LimitError, MemoryError, DeviceError, OSError)[kind]
    if raised is OSError:
        for number in (errno.ENOENT, errno.EACCES, errno.EISDIR, errno.ENOTDIR):
            if os.strerror(number) in text:
                return OSError(number, text)
    return raised(text)


def warn(messages: Iterable[bytes | str]) -> None:
    """Issues each message from the line that called into this package."""
    for message in messages:
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame is not None and frame.f_globals.get("__package__") == __package__:
            frame = frame.f_back
            level += 1
        text = as_text(message) if isinstance(message, bytes) else message
        warnings.warn(text, LockstepWarning, stacklevel=level)


def whole(name: str, value: SupportsIndex, least: int = 0, most: int = UINT64_MAX) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}") from None
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least:,} to {most:,}, not {number:,}")
    return number


def one_of(name: str, value: str, choices: Iterable[str]) -> str:
    if value not in (listed := list(choices)):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, listed))}, not {value!r}")
    return value


def path_bytes(path: StrPath) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"{path!r} holds a NUL character, which no path can")
    return encoded


def listed(items: StrPath | Iterable[StrPath]) -> list[StrPath]:
    """One path or pattern may stand for a list of them."""
    return [items] if isinstance(items, str | bytes | os.PathLike) else list(items)
