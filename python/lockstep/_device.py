"""Devices, and what becomes of them when the process forks."""

from __future__ import annotations

import contextlib
import os
import weakref
from typing import NamedTuple, TypeAlias, TypeVar

import lockstep._native as native
from lockstep._errors import DeviceError, as_text, warn, whole

_Owned = TypeVar("_Owned")


class DeviceInfo(NamedTuple):
    """One line of `devices`. `problem` says why it cannot be used, and is empty if it can."""

    name: str
    description: str
    problem: str
    software: bool
    wave_size: int
    memory_bytes: int


class DeviceStats(NamedTuple):
    """Totals since a device was opened. `device` is where the latest work ran."""

    device: str
    dispatches: int
    submits: int
    bytes_uploaded: int
    bytes_downloaded: int
    stage_seconds: dict[str, float]


class Device:
    """Where work runs. Any thread may use it.

    `name` is "auto", "cpu", "vulkan[:N]" or "cuda[:N]"; by default $LOCKSTEP_DEVICE, then "auto".
    A GPU asked for by name opens now, or raises `DeviceError`. `threads` counts CPU threads, and
    zero means one for each core. A name given as ``device=`` stands for one shared `Device`.
    """

    def __init__(self, name: str | None = None, *, threads: int = 0) -> None:
        name = _name_or_default(name)
        self._arguments = (name, whole("threads", threads, 0, 1024))
        if _process.inherited_gpu and name.startswith(("cuda", "vulkan")):
            raise _forked_error(name)
        self._warnings = native.Warnings()
        opened = "cpu" if name == "auto" and _process.inherited_gpu else name
        self._handle = native.open_device(opened, threads, self._warnings)
        self._is_lost = False
        self._cpu: Device | None = None
        self._waiting_queue = native.Queue(self._handle)
        self._pool = native.StreamPool(self._handle)
        self._in_flight: list[native.DeviceMemory] = []
        _process.devices.add(self)

    @property
    def name(self) -> str:
        """The full name, such as "vulkan:0", or "auto"."""
        return self._handle.name

    @property
    def threads(self) -> int:
        return self._handle.threads

    def stats(self) -> DeviceStats:
        return DeviceStats(*self._native.stats())

    def variants(self) -> list[tuple[str, str]]:
        """The operation and the name of each variant that has run here; see `tune`."""
        return self._native.variants()

    def __repr__(self) -> str:
        return f"lockstep.Device({self.name!r}, threads={self.threads})"

    def __reduce__(self) -> tuple[object, tuple[str, int]]:
        return _shared, self._arguments

    @property
    def _native(self) -> native.Device:
        if self._is_lost:
            raise _forked_error(self.name)
        return self._handle

    @property
    def _host(self) -> Device:
        """The CPU with as many threads, for work on host memory that no GPU would gain from."""
        if self.name == "cpu":
            return self
        if self._cpu is None:
            self._cpu = Device("cpu", threads=self._arguments[1])
        return self._cpu

    @property
    def _queue(self) -> native.Queue:
        """For work that the host waits for."""
        if self._is_lost:
            raise _forked_error(self.name)
        return self._waiting_queue

    def _keep_while_busy(self, memory: native.DeviceMemory | None) -> None:
        """Keeps an input from its owner until a stream has read it, and lets go of earlier ones."""
        for earlier in tuple(self._in_flight):
            if not earlier.is_busy():
                with contextlib.suppress(ValueError):  # Another thread may have been first.
                    self._in_flight.remove(earlier)
        if memory is not None and memory not in self._in_flight:
            self._in_flight.append(memory)

    def _issue_warnings(self) -> None:
        warn(self._warnings.take())


DeviceLike: TypeAlias = Device | str | None


class Resident:
    """Something that lives on one device."""

    _device: Device

    def _settle_on(self, device: Device) -> None:
        self._device = device
        if device.name != "cpu":
            _process.residents[id(self)] = self

    @property
    def device(self) -> Device:
        """The device that holds it."""
        return self._device

    def _usable(self, owned: _Owned) -> _Owned:
        if self._device._is_lost:
            raise _forked_error(self._device.name)
        return owned


def devices() -> list[DeviceInfo]:
    """Opens and checks every device, so this takes as long as the drivers do."""
    if _process.inherited_gpu:
        raise _forked_error("the GPU drivers")
    _process.listed_gpus = True
    return [
        DeviceInfo(name, as_text(description), as_text(problem), software, wave_size, memory)
        for name, description, problem, software, wave_size, memory in native.list_devices()
    ]


def resolve(device: DeviceLike) -> Device:
    if device is None:
        # The commonest case, and a short sort's time would show each further step.
        return _process.shared.get((native.device_variable() or "auto", 0)) or _shared(
            _name_or_default(None), 0
        )
    return device if isinstance(device, Device) else _shared(_name_or_default(device), 0)


def _name_or_default(name: str | None) -> str:
    if name is None:
        return native.device_variable() or "auto"
    if not isinstance(name, str):
        raise TypeError(f"device must be a name or a lockstep.Device, not {type(name).__name__}")
    return name


def _shared(name: str, threads: int) -> Device:
    key = (f"{name}:0" if name in ("cuda", "vulkan") else name, threads)
    # If two threads open it at once, both keep the first.
    return _process.shared.get(key) or _process.shared.setdefault(
        key, Device(name, threads=threads)
    )


def _forked_error(name: str) -> DeviceError:
    return DeviceError(
        f"cannot use {name}: this process was forked after its parent opened a GPU; use the CPU "
        "here, or start processes with multiprocessing's 'spawn' or 'forkserver' method"
    )


class _Process:
    """A driver's threads do not survive a fork, so a child may not even close its parent's GPU."""

    def __init__(self) -> None:
        self.shared: dict[tuple[str, int], Device] = {}
        self.devices: weakref.WeakSet[Device] = weakref.WeakSet()
        self.residents: weakref.WeakValueDictionary[int, Resident] = weakref.WeakValueDictionary()
        self.listed_gpus = False
        self.inherited_gpu = False

    def after_fork_in_child(self) -> None:
        native.after_fork_in_child()
        self.inherited_gpu |= self.listed_gpus
        for device in self.devices:
            # Closing the last one would also wait for workers that the child may not have.
            native.never_destroy(device)
            if native.may_hold_gpu(device._handle):
                device._is_lost = self.inherited_gpu = True
        for resident in self.residents.values():
            if resident.device._is_lost:
                native.never_destroy(resident)
        if self.inherited_gpu:
            self.shared = {key: kept for key, kept in self.shared.items() if key[0] == "cpu"}


_process = _Process()
os.register_at_fork(
    before=native.before_fork,
    after_in_parent=native.after_fork_in_parent,
    after_in_child=_process.after_fork_in_child,
)
