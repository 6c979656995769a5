"""Takes lists, pandas's objects and Arrow's arrays, exactly or not at all."""

from typing import Any

import numpy as np

import lockstep._native as native
from lockstep._arrays import Array
from lockstep._column import Buffers, Column
from lockstep._device import resolve
from lockstep._dtypes import DType
from lockstep._kinds import BYTES_FORMAT, NARROW_TIMES, TEXT_FORMAT, Kind

# From here on, a float64 no longer tells integers apart.
_LEAST_INEXACT = 2**53


def host_input(a: Any, name: str) -> Array | Column:
    """An array of objects in the result holds strings."""
    if isinstance(a, list | tuple):
        return _from_sequence(a, name)
    has_numpy_dtype = isinstance(getattr(a, "dtype", None), np.dtype)
    if not has_numpy_dtype and hasattr(a, "isna"):
        return _from_pandas(a, name)
    if not has_numpy_dtype and speaks_arrow(a):
        return _from_arrow(a, name)
    return _without_objects(np.asarray(a), name)


def speaks_arrow(a: object) -> bool:
    return hasattr(a, "__arrow_c_array__") or hasattr(a, "__arrow_c_stream__")


def column_of_strings(array: Array, name: str) -> Column:
    flat, kind = np.ascontiguousarray(array).reshape(-1), Kind.of_dtype(array.dtype)
    if flat.dtype.kind == "S":
        rows = flat.view(np.uint8).reshape(flat.size, flat.itemsize)
        offsets, text = native.pack_padded_bytes(rows)
        return Column._of(kind, Buffers(offsets, None, text))
    if flat.dtype.kind == "U":
        points = np.require(flat.view(np.uint32), requirements="A")
        offsets, text = native.pack_padded_text(points.reshape(flat.size, flat.itemsize // 4))
        return Column._of(kind, Buffers(offsets, None, text))

    items = flat.tolist()
    are_bytes = isinstance(_first_present(items), bytes)
    kind = kind._replace(arrow=BYTES_FORMAT if are_bytes else TEXT_FORMAT)
    offsets, text, valid = native.pack_objects(items, are_bytes)
    others = [items[row] for row in np.flatnonzero(valid == 0)]
    if (stray := _first_present(others)) is not None:
        raise TypeError(f"{name} mixes {kind.name} with {type(stray).__name__}")
    return Column._of(kind, Buffers(offsets, valid if others else None, text))


def _is_null(item: object) -> bool:
    return item is None or type(item).__name__ in ("NAType", "NaTType")


def _first_present(items: Any) -> object:
    """Among strings, pandas marks a missing one with NaN."""
    for item in items:
        if not _is_null(item) and not (isinstance(item, float) and np.isnan(item)):
            return item
    return None


def _from_sequence(items: Any, name: str) -> Array | Column:
    # NumPy's own strings would drop trailing NULs, and turn numbers into text.
    if not isinstance(_first_present(items), str | bytes):
        array = np.asarray(items)
        if array.dtype.kind not in "fOSU" or array.size == 0:
            return array
        if array.dtype.kind == "f" and isinstance(items[0], float) and not _has_large(array):
            return array
    return _without_objects(np.array(items, object), name)


def _without_objects(array: Array, name: str, dtype: DType | None = None) -> Array | Column:
    if array.dtype != object or array.size == 0:
        return array
    items = array.reshape(-1).tolist()
    if isinstance(_first_present(items), str | bytes):
        return array
    valid = np.array([not _is_null(item) for item in items])
    numbers = _exact_numbers(array.reshape(-1)[valid].tolist(), name)
    numbers = numbers if dtype is None else numbers.astype(dtype)
    if valid.all():
        return numbers.reshape(array.shape)
    if array.ndim != 1:
        raise TypeError(f"{name} has nulls, so it must have one axis, not the shape {array.shape}")
    values = np.zeros(array.size, numbers.dtype)
    values[valid] = numbers
    return Column._of(Kind.of_dtype(values.dtype), Buffers(values, valid))


def _exact_numbers(items: list[Any], name: str) -> Array:
    numbers = np.asarray(items)
    if numbers.dtype.kind in "fO" and all(isinstance(item, int | np.integer) for item in items):
        integers = list(map(int, items))
        least, most = min(integers, default=0), max(integers, default=0)
        for dtype in (np.int64, np.uint64):
            if np.iinfo(dtype).min <= least and most <= np.iinfo(dtype).max:
                return np.array(integers, dtype)
        raise TypeError(f"{name} has integers from {least} to {most}, which 64 bits cannot hold")
    if numbers.dtype.kind in "OSU" or numbers.ndim != 1:
        types = " and ".join(dict.fromkeys(type(item).__name__ for item in items))
        raise TypeError(f"{name} has dtype object, with items of {types}; convert it with astype")
    if numbers.dtype.kind == "f" and _has_large(numbers):
        for item, number in zip(items, numbers.tolist(), strict=True):
            if isinstance(item, int | np.integer) and int(item) != number:
                raise TypeError(f"{name} mixes floats with {item}, which no float holds exactly")
    return numbers


def _has_large(floats: Array) -> bool:
    return bool((np.abs(floats) >= np.float64(_LEAST_INEXACT)).any())


def _through_numpy(a: Any, name: str, has_integers: bool) -> Array | Column:
    """For tables and nested types, whose own conversion makes floats of what it must."""
    array = np.asarray(a)
    if has_integers and array.dtype.kind == "f" and _has_large(array):
        raise TypeError(f"{name} would round its integers to floats; pass its columns one by one")
    return _without_objects(array, name)


def _from_pandas(a: Any, name: str) -> Array | Column:
    if a.ndim != 1:
        return _through_numpy(a, name, any(dtype.kind in "iu" for dtype in a.dtypes))
    if speaks_arrow(a):
        try:
            return _from_arrow(a, name)
        except ImportError:  # pandas exports through PyArrow, which it does not require.
            pass
    missing = np.asarray(a.isna())
    if not missing.any():
        return _without_objects(np.asarray(a), name)
    objects = np.array(a.astype(object))
    objects[missing] = None
    return _without_objects(objects, name, getattr(a.dtype, "numpy_dtype", None))


def _from_arrow(a: Any, name: str) -> Array | Column:
    if hasattr(a, "__arrow_c_array__"):
        handle, formats = native.import_arrow_array(*a.__arrow_c_array__())
    else:
        handle, formats = native.import_arrow_stream(a.__arrow_c_stream__())
    if handle is None:
        # Polars's own formats are its 128-bit integers.
        return _through_numpy(a, name, any(f.startswith(("l", "L", "_pl")) for f in formats))

    kind = Kind.of_arrow(formats[0])
    if kind.arrow in NARROW_TIMES:
        ticks, valid, _ = Column(handle, Kind.of_type(handle.type), resolve("cpu"))._buffers()
        return Column._of(kind, Buffers(ticks.astype(kind.dtype), valid))
    column = Column(handle, kind, resolve("cpu"))
    if kind.from_arrow or handle.has_validity or not handle.is_flat_on_host:
        return column
    values = column._buffers().values
    values.flags.writeable = False
    return values
