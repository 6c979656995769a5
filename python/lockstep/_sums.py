"""Exact sums of whole arrays."""

from typing import Any

import numpy as np

import lockstep._native as native
from lockstep._column import Column
from lockstep._column_call import ColumnCall, ColumnLike, column_of, take_flat, take_input
from lockstep._device import DeviceLike
from lockstep._errors import whole
from lockstep._inputs import wait_for
from lockstep._streams import StreamLike

# The kinds of NumPy's dtypes that each reduction takes, if not all. bfloat16's is "V".
_NUMBERS = "biufV"
_TAKEN_KINDS = {
    "sum": _NUMBERS + "m",
    "mean": _NUMBERS + "mM",
    "var": _NUMBERS,
    "min": _NUMBERS + "mM",
    "max": _NUMBERS + "mM",
    "dot": _NUMBERS,
}


def sum(a: ColumnLike, *, device: DeviceLike = None, stream: StreamLike = None) -> Any:
    """The true sum of all the elements, rounded once to their type. Nulls are skipped.

    Integers and bools give 64 bits, and wrap past that. A sum that is exactly zero is +0.0.
    On CUDA it waits for `stream` before it reads the array, and for its own work.
    """
    return _reduce(a, "sum", 0, device, stream)


def mean(a: ColumnLike, *, device: DeviceLike = None, stream: StreamLike = None) -> Any:
    """The true mean, rounded once to the elements' type, or for integers to float64.

    With no value it is NaN, or NaT. Otherwise it is as `sum`.
    """
    return _reduce(a, "mean", 0, device, stream)


def var(
    a: ColumnLike, *, ddof: int = 0, device: DeviceLike = None, stream: StreamLike = None
) -> Any:
    """The true variance, rounded as `mean` is. It divides by the count less `ddof`."""
    return _reduce(a, "var", ddof, device, stream)


def dot(
    a: ColumnLike, b: ColumnLike, *, device: DeviceLike = None, stream: StreamLike = None
) -> Any:
    """The true sum of the products of two 1-D arrays, rounded once to the wider float type.

    An integer with a float gives a float64, and two integers wrap at 64 bits. Rows with a null are
    skipped. `stream` is as for `sum`.
    """
    wait_for(stream, a, b)
    x, y = column_of(take_flat(a, "a", device), "a"), column_of(take_flat(b, "b", device), "b")
    check_reducible("dot", x)
    check_reducible("dot", y)
    call = ColumnCall(device, x, y)
    wider = max(x, y, key=lambda column: column.dtype.itemsize)
    return scalar_of(call.column(call(native.dot, x._native, y._native), wider))


def check_reducible(reduction: str, column: Column) -> None:
    if column.dtype.kind not in _TAKEN_KINDS.get(reduction, column.dtype.kind):
        raise TypeError(f"the reduction {reduction!r} cannot take values of {column._kind.name}")


def checked_ddof(ddof: int) -> int:
    return whole("ddof", ddof, 0, native.max_count)


def scalar_of(row: Column) -> Any:
    value = np.asarray(row)[0]
    return row.dtype.type("nan") if value is None else value


def _reduce(
    a: ColumnLike, reduction: str, ddof: int, device: DeviceLike, stream: StreamLike
) -> Any:
    wait_for(stream, a)
    column = column_of(take_input(a, "a", device), "a")
    check_reducible(reduction, column)
    call = ColumnCall(device, column)
    row = call(native.aggregate, column._native, native.Aggregate[reduction], checked_ddof(ddof))
    return scalar_of(call.column(row, column))
