"""Takes arguments as arrays: NumPy's, our own, and others' through DLPack or Arrow."""

from typing import Any, NamedTuple

import numpy as np

import lockstep._native as native
from lockstep._arrays import DLPACK_CUDA, Array, DeviceArray, HostLike, HostOrView, View, put_on
from lockstep._column import AnyColumn, Column
from lockstep._device import Device, DeviceLike, Resident, resolve
from lockstep._dtypes import SORTABLE, STORABLE, DType, check_dtype, from_dlpack, is_among
from lockstep._host_inputs import column_of_strings, host_input, speaks_arrow
from lockstep._kinds import STRING_KINDS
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


def asarray(a: HostLike, *, device: DeviceLike = None) -> Any:
    """Puts an array on a device, to stay there between calls.

    No copy is made of a contiguous array that lies there already: host memory on "cpu", or another
    library's CUDA array. It gives a `DeviceArray`, or for strings and nulls a `Column`.
    """
    source = _flattened(any_input(a, "a", device))
    if isinstance(source, np.ndarray) and source.dtype.kind in STRING_KINDS:
        if source.ndim != 1:
            raise ValueError(f"strings must have one axis, not the shape {source.shape}")
        source = column_of_strings(source, "a")
    if isinstance(source, Column):
        stays = device is None and source._handle.is_on_device
        return source if stays else source._on(resolve(device))._as_result()
    check_dtype("a", source.dtype, STORABLE)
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
    check_dtype(name, array.dtype, dtypes)
    return array


class Keys(NamedTuple):
    """Numbers that the sorts take as they lie, and the stream to queue on, if there is one."""

    source: HostOrView
    streamed: Streamed | None = None


def take_sortable(a: object, device: DeviceLike, stream: StreamLike) -> Keys | AnyColumn:
    """`Keys`, with no copy on a device, or else a column that is ready to be read."""
    number = _cuda_number(a, stream)
    if number is None or isinstance(a, DeviceArray | Column):
        array = _flattened(any_input(a, "a", device))
        if isinstance(array, Column) or not is_among(array.dtype, SORTABLE):
            wait_for(stream, a)
            return array
        if not isinstance(array, DeviceArray):
            return Keys(array)
        if stream is None:
            return Keys(View.of(array))
        to_keep = None if array._memory.is_pooled else array._memory
        return Keys(View.of(array), Streamed(handle_of(stream), to_keep))

    with on_its_device(a, number):
        own_stream = current_stream_of(a)
        chosen = own_stream if stream is None else handle_of(stream)
        view = _borrow(a, "a", f"cuda:{number}", device, chosen or DEFAULT_STREAM)
    if not is_among(view.dtype, SORTABLE):
        wait_for(chosen, view.base)
        return _contiguous(view)
    if chosen is None:
        return Keys(view)
    # PyTorch and CuPy reuse memory in the order of their own stream.
    return Keys(view, Streamed(chosen, None if chosen == own_stream else view.base._memory))


def wait_for(stream: StreamLike, *arrays: object) -> None:
    """For a call that must wait anyway, to learn the size of its result."""
    if stream is not None:
        columns = (item for a in arrays for item in (a if isinstance(a, tuple) else [a]))
        on_cuda = next((a for a in columns if _cuda_number(a, None) is not None), None)
        number = _cuda_number(on_cuda, stream)
        device = on_cuda.device if isinstance(on_cuda, Resident) else resolve(f"cuda:{number}")
        device._pool.wait_for(handle_of(stream))


def any_array(a: Any, name: str, device: DeviceLike = None) -> Array | DeviceArray:
    array = _flattened(any_input(a, name, device))
    if not isinstance(array, Column):
        return array
    if array._handle.has_validity:
        raise TypeError(f"{name} has nulls; fill or drop them first")
    return np.asarray(array)


def any_input(a: Any, name: str, device: DeviceLike = None) -> AnyColumn:
    if isinstance(a, DeviceArray | Column):
        return a
    if type(a) is np.ndarray and a.dtype.isnative and a.dtype.kind != "O":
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
    array = host_input(a, name)
    if isinstance(array, np.ndarray) and not array.dtype.isnative:
        return array.astype(array.dtype.newbyteorder("="))
    return array


def _flattened(array: AnyColumn) -> AnyColumn:
    """Arrow's chunks of plain numbers as one array."""
    if not isinstance(array, Column) or array._kind.from_arrow or array._kind.is_string:
        return array
    return array._as_result()


def _speaks_dlpack(a: object) -> bool:
    return hasattr(a, "__dlpack_device__") and not speaks_arrow(a)


def _cuda_number(a: Any, stream: StreamLike) -> int | None:
    """The array's CUDA device. Unless `stream` is None, it must have one."""
    if isinstance(a, DeviceArray | Column):
        where = a._memory.device if isinstance(a, DeviceArray) else a.device.name
        kind, _, number = where.partition(":")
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
