"""Picks and accumulates the rows of a column."""

from typing import Any

import lockstep._native as native
from lockstep._column import Column
from lockstep._column_call import ColumnCall, ColumnLike, column_of, reshaped, take_flat, take_input
from lockstep._device import DeviceLike
from lockstep._inputs import wait_for
from lockstep._streams import StreamLike


def take(
    a: ColumnLike,
    indices: ColumnLike,
    *,
    negative_is_null: bool = False,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Any:
    """The elements of the flattened array at `indices`, in the shape of those.

    A null index gives a null. A negative one counts from the end, or with `negative_is_null` gives
    a null too, which suits a left join's. `stream` is as for `sum`.
    """
    wait_for(stream, a, indices)
    places = take_input(indices, "indices", device)
    values, rows = column_of(take_input(a, "a", device), "a"), column_of(places, "indices")
    _check_kind("indices", rows, "iu", "integers")
    call = ColumnCall(device, values, rows)
    try:
        taken = call(native.take, values._native, rows._native, bool(negative_is_null))
    except ValueError as error:
        if "out of range" not in str(error):
            raise
        raise IndexError(*error.args) from None
    return reshaped(call.result(taken, values), places.shape)


def compress(
    condition: ColumnLike, a: ColumnLike, *, device: DeviceLike = None, stream: StreamLike = None
) -> Any:
    """The elements of the flattened array whose condition is neither false, zero nor null.

    There must be one condition for each. `stream` is as for `sum`.
    """
    wait_for(stream, condition, a)
    flags = column_of(take_flat(condition, "condition", device), "condition")
    values = column_of(take_input(a, "a", device), "a")
    _check_kind("condition", flags, "biu", "bools or integers")
    call = ColumnCall(device, flags, values)
    return call.result(call(native.compress, flags._native, values._native), values)


def cumsum(a: ColumnLike, *, device: DeviceLike = None, stream: StreamLike = None) -> Any:
    """The running sums of a flattened array of integers or bools, in 64 bits that wrap.

    A null stays one, and adds nothing. `stream` is as for `sum`.
    """
    wait_for(stream, a)
    values = column_of(take_input(a, "a", device), "a")
    _check_kind("a", values, "biu", "bools or integers")
    call = ColumnCall(device, values)
    return call.result(call(native.cumulative_sum, values._native))


def _check_kind(name: str, column: Column, kinds: str, description: str) -> None:
    if column.dtype.kind not in kinds:
        raise TypeError(f"{name} must hold {description}, not {column._kind.name}")
