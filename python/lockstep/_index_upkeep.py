"""What keeps an index current: its watcher and its status."""

from __future__ import annotations

import atexit
import os
import threading
from dataclasses import dataclass
from datetime import datetime, timezone

import lockstep._native as native
from lockstep._device import Device
from lockstep._errors import warn
from lockstep._interrupts import interruptible


@dataclass(frozen=True)
class IndexStatus:
    """`updated` is when the file was last written, or found to be up to date."""

    roots: list[str]
    lists: list[str]
    exclude: list[str]
    paths: int
    updated: datetime
    watched: bool


def status_of(file: bytes) -> IndexStatus:
    roots, lists, exclude, paths, updated, watched = native.index_status(file)
    roots_text, lists_text, exclude_text = (
        [os.fsdecode(name) for name in names] for names in (roots, lists, exclude)
    )
    time = datetime.fromtimestamp(updated, timezone.utc)
    return IndexStatus(roots_text, lists_text, exclude_text, paths, time, watched)


class IndexWatcher:
    """Keeps an index current from a thread, until `stop` or the end of its ``with`` block."""

    def __init__(self, device: Device, file: bytes) -> None:
        self._device, self._file = device, file
        self._heard = native.Warnings()
        self._failures: list[Exception] = []
        with _lock:
            has_begun = self._start()
            _running.add(self)
        try:
            interruptible(lambda _: has_begun.wait())
            self.check()
        except BaseException:
            self.stop()
            raise

    def check(self) -> None:
        """Issues the warnings so far, and raises the error that ended the watch, if one did."""
        warn(self._heard.take())
        if self._failures:
            raise self._failures.pop()

    def stop(self) -> None:
        with _lock:
            _running.discard(self)
            self._halt()
        self.check()

    def __enter__(self) -> IndexWatcher:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _start(self) -> threading.Event:
        stop, has_begun = native.Stop(), threading.Event()

        def run() -> None:
            try:
                device = self._device._native
                native.watch_index(device, self._file, has_begun.set, self._heard, stop)
            except Exception as failure:
                self._failures.append(failure)
            finally:
                has_begun.set()

        self._stop = stop
        self._thread = threading.Thread(target=run, name="lockstep watcher", daemon=True)
        self._thread.start()
        return has_begun

    def _halt(self) -> None:
        self._stop.request()
        self._thread.join()


_lock = threading.RLock()
_running: set[IndexWatcher] = set()


def _halt_all() -> None:
    with _lock:
        for watcher in _running:
            watcher._halt()


# A fork waits for every call to end, so watchers pause for it. They go on in the parent alone.
def _before_fork() -> None:
    _lock.acquire()
    _halt_all()


def _after_fork_in_parent() -> None:
    try:
        for watcher in _running:
            watcher._start()
    finally:
        _lock.release()


def _after_fork_in_child() -> None:
    _running.clear()
    _lock.release()


atexit.register(_halt_all)
os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)
