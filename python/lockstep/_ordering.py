"""Orders the rows of columns of any type."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

import lockstep._native as native
from lockstep._arrays import Array
from lockstep._column import AnyColumn, Column
from lockstep._column_call import (
    ColumnCall,
    ColumnLike,
    column_of,
    comparable,
    has_columns,
    reshaped,
    take_flat,
    take_input,
    take_several,
)
from lockstep._device import DeviceLike
from lockstep._errors import one_of
from lockstep._inputs import wait_for
from lockstep._rows import checked_axis
from lockstep._streams import StreamLike


def order_by(
    columns: Sequence[ColumnLike] | ColumnLike,
    descending: bool | Sequence[bool] = False,
    *,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Any:
    """The int64 indices of the stable order by the first column, then the second, and so on.

    `descending` has a flag for each column, or one for all. Nulls are last either way.
    `stream` is as for `sum`.
    """
    are_several = isinstance(columns, list | tuple) and has_columns(columns)
    given = list(columns) if are_several else [columns]
    wait_for(stream, *given)
    keys = [column_of(key, "columns") for key in take_several(given, "columns", device)]
    flags = np.asarray(descending, bool)
    if flags.shape not in ((), (len(keys),)):
        raise ValueError(f"there are {len(keys)} columns, but descending has {flags.size} flags")
    directions = np.broadcast_to(flags, len(keys)).tolist()
    call = ColumnCall(device, *keys)
    ordered = [(key._native, flag) for key, flag in zip(keys, directions, strict=True)]
    return call.result(call(native.order_by, ordered))


def searchsorted(
    a: ColumnLike,
    v: ColumnLike,
    side: Literal["left", "right"] = "left",
    *,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Any:
    """Where each number or time of `v` would go in the ascending `a`, as from NumPy's function.

    `stream` is as for `sum`.
    """
    is_right = one_of("side", side, ("left", "right")) == "right"
    wait_for(stream, a, v)
    shaped = take_input(v, "v", device)
    among, sought = comparable(column_of(take_flat(a, "a", device), "a"), column_of(shaped, "v"))
    if among._kind.is_string:
        raise TypeError("searchsorted takes numbers or times, not strings")
    call = ColumnCall(device, among, sought)
    places = call.result(call(native.search_sorted, among._native, sought._native, is_right))
    return reshaped(places, shaped.shape) if shaped.ndim else np.asarray(places)[0]


class AxisOrder:
    """The first `k` elements in order along an axis, for the types that `Rows` does not take."""

    def __init__(
        self,
        a: AnyColumn,
        axis: int | None,
        descending: bool,
        device: DeviceLike,
        k: int | None = None,
    ) -> None:
        self._source = source = column_of(take_input(a, "a", device), "a")
        self._call = call = ColumnCall(device, source)
        key = (source._native, bool(descending))
        shape = (a.size,) if axis is None else a.shape
        axis = checked_axis(0 if axis is None else axis, len(shape))
        self._positions: Array | None = None
        if len(shape) == 1:
            self._order = (
                call(native.order_by, [key])
                if k is None
                else call(native.first_in_order, *key, min(k, a.size))
            )
            self._shape: tuple[int, ...] = (self._order.size,)
            return

        # One order of the whole, by line and then by value, has each line's order in it.
        others = shape[:axis] + shape[axis:][1:]
        lines = np.expand_dims(np.arange(math.prod(others)).reshape(others), axis)
        whole = call(native.order_by, [(_handle(np.broadcast_to(lines, shape)), False), key])
        wanted = np.moveaxis(np.arange(a.size).reshape(*others, shape[axis])[..., :k], -1, axis)
        self._order = call(native.take, whole, _handle(wanted), False)
        self._shape = wanted.shape
        self._positions = np.broadcast_to(np.indices(shape, sparse=True)[axis], shape)

    def values(self) -> AnyColumn:
        return self._taken(self._source)

    def indices(self) -> AnyColumn:
        if self._positions is None:
            return self._call.result(self._order)
        return self._taken(column_of(self._positions))

    def _taken(self, column: Column) -> AnyColumn:
        taken = self._call(native.take, column._native, self._order, False)
        return reshaped(self._call.result(taken, column), self._shape)


def _handle(array: Array) -> native.Column:
    return column_of(array)._native
