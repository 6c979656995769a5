"""Arrays in host memory and on devices."""

from __future__ import annotations

import math
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lockstep._device import Device, DeviceLike, Resident, resolve
from lockstep._loader import native

Array: TypeAlias = NDArray[Any]

INTEGERS = tuple(map(np.dtype, ("int32", "int64", "uint32", "uint64")))
KEYS = (*INTEGERS, np.dtype("float32"), np.dtype("float64"))
SAMPLES = (np.dtype("uint8"), np.dtype("uint16"))
_STORABLE = (*KEYS, *SAMPLES, np.dtype("bool"))

# DLPack's numbers for kinds of device, and for CUDA's legacy default stream, which ours waits for.
_DLPACK_CPU = 1
_DLPACK_CUDA = 2
_DEFAULT_STREAM = 1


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
        where = self._memory.device
        return f"lockstep.DeviceArray(shape={self.shape}, dtype={self.dtype}, device={where!r})"

    def __reduce__(self) -> tuple[object, tuple[Array, Device]]:
        return _restore, (np.asarray(self), self.device)

    def reshape(self, shape: int | tuple[int, ...]) -> DeviceArray:
        """The same memory in another shape."""
        shape = np.broadcast_to(False, self._shape).reshape(shape).shape
        return DeviceArray(self._memory, shape, self._dtype, self.device, self._writeable)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        memory = self._usable(self._memory)
        host: Array
        if memory.device == "cpu" and not copy and self.size != 0:
            host = np.from_dlpack(memory.share([memory.size], False, _DLPACK_CPU, 0))
            host = host.view(self._dtype).reshape(self._shape)
            if not self._writeable:
                host.flags.writeable = False
        elif copy is False and self.size != 0:
            raise ValueError(f"an array on {memory.device} cannot reach NumPy without a copy")
        else:
            host = np.empty(self._shape, self._dtype)
            memory.download(as_stored(host))
        if dtype is None or np.dtype(dtype) == self._dtype:
            return host
        if copy is False:
            raise ValueError(f"{self._dtype} cannot become {np.dtype(dtype)} without a copy")
        return host.astype(dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, _, number = self._memory.device.partition(":")
        if kind == "vulkan":
            raise BufferError("DLPack cannot share Vulkan memory; fetch it with numpy.asarray")
        return (_DLPACK_CPU, 0) if kind == "cpu" else (_DLPACK_CUDA, int(number))

    def __dlpack__(self, /, *, stream: Any = None, **options: Any) -> Any:
        """Every call has ended when it returns, so no stream needs to wait."""
        if self._memory.device == "cpu":
            return np.asarray(self).__dlpack__(**options)
        if options.get("dl_device") == (_DLPACK_CPU, 0) and options.get("copy") is not False:
            return np.asarray(self).__dlpack__(**options)
        kind, number = self.__dlpack_device__()
        if self._dtype == np.uint16:
            raise BufferError("DLPack cannot share uint16 samples; fetch them with numpy.asarray")
        shared = self._usable(self._memory).share(
            self._shape, self._dtype.kind == "b", kind, number
        )
        return shared.__dlpack__(**options)


def _restore(contents: Array, device: Device) -> DeviceArray:
    return asarray(contents, device=device)


def asarray(a: HostLike, *, device: DeviceLike = None) -> DeviceArray:
    """Puts an array on a device, to stay there between calls.

    No copy is made of a contiguous array that lies there already: host memory on "cpu", or another
    library's CUDA array. It takes 32- and 64-bit integers and floats, bool, uint8 and uint16.
    """
    source = take_array(a, "a", _STORABLE, device)
    if isinstance(source, DeviceArray):
        if device is None or resolve(device) is source.device:
            return source
        source = np.asarray(source)
    return put_on(resolve(device), source)


def put_on(device: Device, host: Array) -> DeviceArray:
    stored = as_stored(host)
    if device.name == "cpu":
        memory = native.wrap(device._native, stored)[0]
        return DeviceArray(memory, host.shape, host.dtype, device, stored.flags.writeable)
    memory = native.upload(device._native, stored)
    device._issue_warnings()
    return DeviceArray(memory, host.shape, host.dtype, device)


def allocate(device: Device, shape: tuple[int, ...], dtype: DTypeLike) -> DeviceArray:
    like = as_stored(np.empty(1, dtype))
    memory = native.allocate(device._native, math.prod(shape) * like.size, like)
    return DeviceArray(memory, shape, np.dtype(dtype), device)


def as_stored(host: Array) -> Array:
    """Flat and aligned, with small elements as bytes. It is a view wherever that can be."""
    if not (host.flags.c_contiguous and host.flags.aligned):
        host = host.copy(order="C")
    flat = host.reshape(-1)
    return flat if flat.itemsize >= 4 else flat.view(np.uint8)


def take_array(
    a: object, name: str, dtypes: tuple[np.dtype[Any], ...], device: DeviceLike = None
) -> Array | DeviceArray:
    """An argument as one of our two kinds of array, with one of these dtypes."""
    array = any_array(a, name, device)
    if isinstance(array, np.ndarray) and not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    if array.dtype not in dtypes:
        *others, last = (dtype.name for dtype in dtypes)
        raise TypeError(
            f"{name} has dtype {array.dtype}, but must be {', '.join(others)} or {last}; "
            "convert it with astype"
        )
    return array


def any_array(a: Any, name: str, device: DeviceLike = None) -> Array | DeviceArray:
    if type(a) is np.ndarray or isinstance(a, DeviceArray):
        return a
    if isinstance(a, np.ndarray):
        if np.ma.is_masked(a):
            raise TypeError(f"{name} has masked elements; fill or drop them first")
    elif hasattr(a, "__dlpack_device__") and not hasattr(a, "__arrow_c_array__"):
        kind, number = a.__dlpack_device__()
        if kind == _DLPACK_CUDA:
            return _wrap_cuda(a, name, number, device)
        if not hasattr(a, "__array__"):
            return np.from_dlpack(a)
    return np.asarray(a)


def _exporting(a: SupportsDLPack, number: int) -> AbstractContextManager[object]:
    """PyTorch exports a tensor only while its device is the current one."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(a, torch.Tensor):
        return nullcontext()
    on_its_device: AbstractContextManager[object] = torch.cuda.device(number)
    return on_its_device


def _wrap_cuda(a: SupportsDLPack, name: str, number: int, wanted: DeviceLike) -> DeviceArray:
    home = f"cuda:{number}"
    device = wanted if isinstance(wanted, Device) and wanted.name == home else resolve(home)
    with _exporting(a, number):
        capsule = a.__dlpack__(stream=_DEFAULT_STREAM)
    try:
        memory, dtype, shape = native.wrap(device._native, capsule)
    except TypeError:
        raise TypeError(
            f"{name} is on {home}, so it must be C-contiguous, and of uint8 or of 32- or 64-bit "
            "integers or floats"
        ) from None
    return DeviceArray(memory, tuple(shape), dtype, device)
