"""Arrays in host memory and on devices."""

from __future__ import annotations

import math
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

import lockstep._native as native
from lockstep._device import Device, Resident
from lockstep._dtypes import BFLOAT16, DType, dlpack_code, name_of
from lockstep._streams import DEFAULT_STREAM, handle_of

Array: TypeAlias = NDArray[Any]
_Owned = TypeVar("_Owned")

# DLPack's numbers for kinds of device, and for a consumer that orders its streams itself.
_DLPACK_CPU = 1
DLPACK_CUDA = 2
_NO_STREAM = -1


class SupportsDLPack(Protocol):
    def __dlpack__(self, /, *, stream: Any = None) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...


HostLike: TypeAlias = ArrayLike | SupportsDLPack


class DeviceArray(Resident):
    """A C-contiguous array that stays on a device between calls; `asarray` makes one.

    Functions that are given one run on its device, and return their arrays there too.
    ``numpy.asarray`` fetches it. On the CPU and on CUDA, DLPack shares its memory.
    """

    def __init__(
        self,
        memory: native.DeviceMemory,
        shape: tuple[int, ...],
        dtype: np.dtype[Any],
        device: Device,
        writeable: bool = True,
    ) -> None:
        self._memory = memory
        self._shape = shape
        self._dtype = dtype
        self._writeable = writeable
        self._settle_on(device)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._dtype

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("len() of an array with no axes")
        return self._shape[0]

    def __repr__(self) -> str:
        where, dtype = self._memory.device, name_of(self._dtype)
        return f"lockstep.DeviceArray(shape={self.shape}, dtype={dtype}, device={where!r})"

    def __reduce__(self) -> tuple[object, tuple[Array, Device]]:
        return _restore, (self._fetch(), self.device)

    def reshape(self, shape: int | tuple[int, ...]) -> DeviceArray:
        """The same memory in another shape."""
        shape = np.broadcast_to(False, self._shape).reshape(shape).shape
        return DeviceArray(self._memory, shape, self._dtype, self.device, self._writeable)

    def _usable(self, owned: _Owned) -> _Owned:
        """For work that is not queued on a stream, so it waits for any that is."""
        super()._usable(self._memory).wait()
        return owned

    def _fetch(self, copy: bool | None = None) -> Array:
        memory = self._usable(self._memory)
        host: Array
        if memory.device == "cpu" and not copy and self.size != 0:
            length, as_bytes = self.size * self._dtype.itemsize, dlpack_code(np.dtype(np.uint8))
            host = np.from_dlpack(memory.share([length], as_bytes, 8, _DLPACK_CPU, 0))
            host = host.view(self._dtype).reshape(self._shape)
            if not self._writeable:
                host.flags.writeable = False
        elif copy is False and self.size != 0:
            raise ValueError(f"an array on {memory.device} cannot reach NumPy without a copy")
        else:
            host = np.empty(self._shape, self._dtype)
            memory.download(as_stored(host))
        return host

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        host = self._fetch(copy)
        if host.dtype == BFLOAT16 and copy is False:
            raise ValueError("bfloat16 cannot reach NumPy without a copy")
        host = as_numpy(host)
        if dtype is None or np.dtype(dtype) == host.dtype:
            return host
        if copy is False:
            raise ValueError(f"{self._dtype} cannot become {np.dtype(dtype)} without a copy")
        return host.astype(dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, _, number = self._memory.device.partition(":")
        if kind == "vulkan":
            raise BufferError("DLPack cannot share Vulkan memory; fetch it with numpy.asarray")
        return (_DLPACK_CPU, 0) if kind == "cpu" else (DLPACK_CUDA, int(number))

    def __dlpack__(self, /, *, stream: Any = None, **options: Any) -> Any:
        """On CUDA, the consumer's `stream` waits for the work that makes this array."""
        if self._memory.device == "cpu" and name_of(self._dtype) != "bfloat16":
            return np.asarray(self).__dlpack__(**options)
        wants_host = options.get("dl_device") == (_DLPACK_CPU, 0) and self._memory.device != "cpu"
        if wants_host and options.get("copy") is not False:
            return np.asarray(self).__dlpack__(**options)
        kind, number = self.__dlpack_device__()
        memory = super()._usable(self._memory)
        if kind == DLPACK_CUDA:
            consumer = None if stream == _NO_STREAM else handle_of(stream or DEFAULT_STREAM)
            memory.hand_over(self.device._pool, consumer)
        code, bits = dlpack_code(self._dtype), 8 * self._dtype.itemsize
        return memory.share(self._shape, code, bits, kind, number).__dlpack__(**options)


class View(NamedTuple):
    """Elements of a device's array, in any layout. `first` and `strides` count elements."""

    base: DeviceArray
    first: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @staticmethod
    def of(array: DeviceArray) -> View:
        return View(array, 0, array.shape, _row_major_strides(array.shape))

    @property
    def dtype(self) -> DType:
        return self.base.dtype

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_whole_base(self) -> bool:
        """Whether it has the elements of `base`, in their order."""
        axes = zip(self.shape, self.strides, _row_major_strides(self.shape), strict=True)
        in_order = all(size == 1 or stride == expected for size, stride, expected in axes)
        return self.first == 0 and self.size == self.base.size and in_order

    def moveaxis(self, start: int, end: int) -> View:
        order = list(range(len(self.shape)))
        order.insert(end % len(order), order.pop(start))
        shape, strides = (tuple(of[axis] for axis in order) for of in (self.shape, self.strides))
        return View(self.base, self.first, shape, strides)

    def copy_to(self, queue: native.Queue, target: DeviceArray, recoding: native.Recoding) -> None:
        layout = (self.dtype.itemsize, self.first, self.shape, self.strides)
        native.copy_view(queue, self.base._memory, *layout, recoding, target._memory)

    def gathered(self, queue: native.Queue, dtype: DType, recoding: native.Recoding) -> DeviceArray:
        result = allocate(self.base.device, queue, self.shape, dtype)
        self.copy_to(queue, result, recoding)
        return result


HostOrView: TypeAlias = Array | View


def _row_major_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _restore(contents: Array, device: Device) -> DeviceArray:
    return put_on(device, contents)


def put_on(device: Device, host: Array) -> DeviceArray:
    stored = as_stored(host)
    if device.name == "cpu":
        memory = native.wrap(device._native, stored)[0]
        return DeviceArray(memory, host.shape, host.dtype, device, stored.flags.writeable)
    memory = native.upload(device._native, stored)
    device._issue_warnings()
    return DeviceArray(memory, host.shape, host.dtype, device)


def allocate(
    device: Device, queue: native.Queue, shape: tuple[int, ...], dtype: DTypeLike
) -> DeviceArray:
    like = as_stored(np.empty(1, dtype))
    memory = native.allocate(queue, math.prod(shape) * like.size, like)
    return DeviceArray(memory, shape, np.dtype(dtype), device)


def as_numpy(host: Array) -> Array:
    """Widens bfloat16, which NumPy lacks."""
    if host.dtype != BFLOAT16:
        return host
    return np.asarray(host.view(np.uint16).astype(np.uint32) << 16).view(np.float32)


def as_stored(host: Array) -> Array:
    """Flat and aligned, with small elements as bytes. It is a view wherever that can be."""
    if not (host.flags.c_contiguous and host.flags.aligned):
        host = host.copy(order="C")
    flat = host.reshape(-1)
    if flat.dtype.kind in "Mm":
        return flat.view(np.int64)
    return flat if flat.itemsize >= 4 else flat.view(np.uint8)
