"""Lets an operation be written once for arrays in host memory and arrays on a device."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

import lockstep._native as native
from lockstep._arrays import Array, DeviceArray, View, allocate, as_stored, put_on
from lockstep._column import AnyColumn, Column
from lockstep._device import Device, DeviceLike, resolve
from lockstep._errors import LimitError
from lockstep._inputs import Streamed
from lockstep._interrupts import LONG_WORK, interruptible

AnyArray: TypeAlias = Array | DeviceArray
_Result = TypeVar("_Result")

# Below this, NumPy has converted an array before the threads could start.
_LEAST_PARALLEL_COPY = 1 << 20


class Place:
    """Where a call runs. If any of its arrays is on a device, then all of them go there."""

    def __init__(self, device: DeviceLike, *arrays: AnyColumn) -> None:
        homes = [
            array.device
            for array in arrays
            if isinstance(array, DeviceArray)
            or (isinstance(array, Column) and array._handle.is_on_device)
        ]
        self.is_resident = bool(homes)
        self.device: Device = homes[0] if homes and device is None else resolve(device)
        for home in homes:
            if home is not self.device:
                raise ValueError(
                    f"an array is on {home!r}, but the call runs on another device, "
                    f"{self.device!r}; move it with lockstep.asarray"
                )
        self.queue = self.device._queue
        self._streamed: Streamed | None = None

    @property
    def target(self) -> native.Queue | native.Device:
        """What the compiled module takes beside the arrays."""
        return self.queue if self.is_resident else self.device._native

    def queue_on(self, streamed: Streamed) -> None:
        """From now on, work is queued on this CUDA stream, and the host does not wait."""
        self.queue = native.Queue(self.device._pool, streamed.stream)
        self._streamed = streamed

    def run(self, work: Callable[[], _Result], elements: int) -> _Result:
        if self._streamed is not None:
            try:
                return work()
            finally:
                self.device._keep_while_busy(self._streamed.to_keep)
        result = interruptible(lambda _: work(), elements >= LONG_WORK)
        self.device._issue_warnings()
        return result

    def flat(self, array: AnyArray) -> Any:
        """The array as the compiled module takes it."""
        if isinstance(array, DeviceArray):
            return array._memory if self._streamed else array._usable(array._memory)
        return put_on(self.device, array)._memory if self.is_resident else as_stored(array)

    def shaped(self, flat: Any, shape: tuple[int, ...], dtype: DTypeLike) -> AnyArray:
        """One of the compiled module's results, as the user gets it."""
        if self.is_resident:
            return DeviceArray(flat, shape, np.dtype(dtype), self.device)
        host: Array = flat.reshape(shape)
        return host

    def empty(self, shape: tuple[int, ...], dtype: DTypeLike) -> AnyArray:
        if self.is_resident:
            return allocate(self.device, self.queue, shape, dtype)
        return np.empty(shape, dtype)

    def copy(self, array: AnyArray, dtype: DTypeLike) -> AnyArray:
        """A C-contiguous copy, in its own dtype or a wider one."""
        if isinstance(array, DeviceArray):
            copied = allocate(self.device, self.queue, array.shape, dtype)
            native.copy(self.queue, self.flat(array), copied._memory)
            return copied
        if array.size < _LEAST_PARALLEL_COPY or not array.flags.c_contiguous:
            return array.astype(dtype, order="C")
        result = np.empty(array.shape, dtype)
        cpu = self.device._host
        native.copy(cpu._queue, put_on(cpu, array)._memory, put_on(cpu, result)._memory)
        return result

    def indices(self, flat: Any, shape: tuple[int, ...]) -> AnyArray:
        """The library's 32-bit indices as NumPy's, which have 64."""
        return self.copy(self.shaped(flat, shape, np.uint32), np.int64)


def check_size(name: str, array: AnyColumn | View, most: int) -> None:
    """Refuses before any copy is made, since a broadcast array can be vast at no cost."""
    if array.size > most:
        raise LimitError(f"{name} has {array.size:,} elements, more than the {most:,} of one call")
