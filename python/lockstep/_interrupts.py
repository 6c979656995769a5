"""Keeps Ctrl-C working while the library runs."""

import threading
from collections.abc import Callable
from typing import TypeVar

import lockstep._native as native

_Result = TypeVar("_Result")

# Fewer elements are sorted or hashed before anybody could notice the wait.
LONG_WORK = 1 << 23

# A signal that lands on another thread does not end the main thread's wait.
_SIGNAL_CHECK_SECONDS = 0.1
# Time for work that heeds its stop to remove its files and child processes.
_CLEAN_UP_SECONDS = 0.25


def interruptible(work: Callable[[native.Stop], _Result], is_long: bool = True) -> _Result:
    """Runs `work` on another thread while the main one, which alone gets signals, waits.

    After an interruption, work that cannot stop part-way goes on to its end unseen. So it may
    write only to its own results, or to an object that it keeps locked.
    """
    stop = native.Stop()
    if not is_long or threading.current_thread() is not threading.main_thread():
        return work(stop)

    results: list[_Result] = []
    failures: list[BaseException] = []
    finished = threading.Event()

    def run() -> None:
        try:
            results.append(work(stop))
        except BaseException as failure:
            failures.append(failure)
        finally:
            finished.set()

    thread = threading.Thread(target=run, name="lockstep", daemon=True)
    try:
        thread.start()
    except RuntimeError:  # No new thread may start while the interpreter shuts down.
        return work(stop)
    try:
        while not finished.wait(_SIGNAL_CHECK_SECONDS):
            pass
    except BaseException:
        stop.request()
        finished.wait(_CLEAN_UP_SECONDS)
        raise
    thread.join()
    if failures:
        raise failures.pop()
    return results.pop()
