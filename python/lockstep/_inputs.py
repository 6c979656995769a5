"""Takes arguments as arrays: NumPy's, our own, and other libraries' through DLPack."""

from typing import Any, NamedTuple

import numpy as np

import lockstep._native as native
from lockstep._arrays import DLPACK_CUDA, Array, DeviceArray, HostLike, HostOrView, View, put_on
from lockstep._device import Device, DeviceLike, resolve
from lockstep._dtypes import STORABLE, DType, check_dtype, from_dlpack
from lockstep._streams import (
    DEFAULT_STREAM,
    StreamLike,
    current_stream_of,
    handle_of,
    on_its_device,
)


class Streamed(NamedTuple):
    """A call's stream, and the input if its owner might reuse it before that stream is done."""

    stream: int
    to_keep: native.DeviceMemory | None


def asarray(a: HostLike, *, device: DeviceLike = None) -> DeviceArray:
    """Puts an array on a device, to stay there between calls.

    No copy is made of a contiguous array that lies there already: host memory on "cpu", or another
    library's CUDA array. It takes what `sort` does, and bool, uint8 and uint16.
    """
    source = take_array(a, "a", STORABLE, device)
    if isinstance(source, DeviceArray):
        if device is None or resolve(device) is source.device:
            return source
        source = source._fetch()
    return put_on(resolve(device), source)


def take_array(
    a: object, name: str, dtypes: tuple[DType, ...], device: DeviceLike = None
) -> Array | DeviceArray:
    """An argument as one of our two kinds of array, with one of these dtypes."""
    array = any_array(a, name, device)
    if isinstance(array, np.ndarray) and not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    check_dtype(name, array.dtype, dtypes)
    return array


def take_view(
    a: object, name: str, dtypes: tuple[DType, ...], device: DeviceLike, stream: StreamLike
) -> tuple[HostOrView, Streamed | None]:
    """Likewise, but with no copy on a device, and with the stream to queue on, if there is one."""
    number = _cuda_number(a, stream)
    if number is None or isinstance(a, DeviceArray):
        array = take_array(a, name, dtypes, device)
        if not isinstance(array, DeviceArray):
            return array, None
        if stream is None:
            return View.of(array), None
        memory = array._memory
        return View.of(array), Streamed(handle_of(stream), None if memory.is_pooled else memory)

    with on_its_device(a, number):
        own_stream = current_stream_of(a)
        chosen = own_stream if stream is None else handle_of(stream)
        view = _borrow(a, name, f"cuda:{number}", device, chosen or DEFAULT_STREAM)
    check_dtype(name, view.dtype, dtypes)
    if chosen is None:
        return view, None
    # PyTorch and CuPy reuse memory in the order of their own stream.
    return view, Streamed(chosen, None if chosen == own_stream else view.base._memory)


def wait_for(stream: StreamLike, *arrays: object) -> None:
    """For a call that must wait anyway, to learn the size of its result."""
    if stream is not None:
        on_cuda = next((a for a in arrays if _cuda_number(a, None) is not None), None)
        number = _cuda_number(on_cuda, stream)
        device = on_cuda.device if isinstance(on_cuda, DeviceArray) else resolve(f"cuda:{number}")
        device._pool.wait_for(handle_of(stream))


def any_array(a: Any, name: str, device: DeviceLike = None) -> Array | DeviceArray:
    if type(a) is np.ndarray or isinstance(a, DeviceArray):
        return a
    if isinstance(a, np.ndarray):
        if np.ma.is_masked(a):
            raise TypeError(f"{name} has masked elements; fill or drop them first")
    elif (number := _cuda_number(a, None)) is not None:
        with on_its_device(a, number):
            return _contiguous(_borrow(a, name, f"cuda:{number}", device, DEFAULT_STREAM))
    elif _speaks_dlpack(a):
        if str(getattr(a, "dtype", "")).endswith(".bfloat16"):  # NumPy could not take it.
            on_cpu = _contiguous(_borrow(a, name, "cpu", device, None))
            return on_cpu if device is None else asarray(on_cpu, device=device)
        if not hasattr(a, "__array__"):
            return np.from_dlpack(a)
    return np.asarray(a)


def _speaks_dlpack(a: object) -> bool:
    return hasattr(a, "__dlpack_device__") and not hasattr(a, "__arrow_c_array__")


def _cuda_number(a: Any, stream: StreamLike) -> int | None:
    """The array's CUDA device. Unless `stream` is None, it must have one."""
    if isinstance(a, DeviceArray):
        kind, _, number = a._memory.device.partition(":")
        if kind == "cuda":
            return int(number)
    elif _speaks_dlpack(a) and not isinstance(a, np.ndarray):
        dlpack_kind, dlpack_number = a.__dlpack_device__()
        if dlpack_kind == DLPACK_CUDA:
            return int(dlpack_number)
    if stream is not None:
        raise ValueError("stream= needs an array on a CUDA device")
    return None


def _borrow(a: Any, name: str, home: str, wanted: DeviceLike, stream: int | None) -> View:
    """The producer makes `stream` wait for its own. Ours waits for the default one."""
    device = wanted if isinstance(wanted, Device) and wanted.name == home else resolve(home)
    capsule = a.__dlpack__(stream=stream)
    memory, first, code, bits, shape, strides = native.wrap(device._native, capsule)
    dtype = from_dlpack(name, code, bits)
    spanned = memory.size if dtype.itemsize >= 4 else memory.size // dtype.itemsize
    return View(DeviceArray(memory, (spanned,), dtype, device), first, tuple(shape), tuple(strides))


def _contiguous(view: View) -> DeviceArray:
    if view.is_whole_base or view.size == 0:
        return view.base.reshape(view.shape)
    check_dtype("a strided array", view.dtype, STORABLE)
    return view.gathered(view.base.device._queue, view.dtype, native.Recoding.none)
