"""Matches the rows of two sides by their keys."""

from typing import Any, Literal, NamedTuple, overload

import numpy as np

import lockstep._native as native
from lockstep._column import AnyColumn, Column
from lockstep._column_call import (
    ColumnCall,
    ColumnLike,
    column_of,
    comparable,
    handles,
    is_composite,
    reshaped,
    take_flat,
    take_input,
    take_several,
)
from lockstep._device import DeviceLike
from lockstep._dtypes import INTEGERS
from lockstep._errors import one_of
from lockstep._inputs import wait_for
from lockstep._place import AnyArray, Place, check_size
from lockstep._streams import StreamLike


class Pairs(NamedTuple):
    """Row ``left[i]`` of one side joins row ``right[i]`` of the other."""

    left: Any
    right: Any


@overload
def join(
    left: ColumnLike,
    right: ColumnLike,
    how: Literal["inner", "left"] = "inner",
    *,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Pairs: ...
@overload
def join(
    left: ColumnLike,
    right: ColumnLike,
    how: Literal["semi", "anti"],
    *,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Any: ...
def join(
    left: ColumnLike,
    right: ColumnLike,
    how: str = "inner",
    *,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Any:
    """The int64 indices of every pair of rows with equal keys, by left index and then by right.

    A "left" join also pairs each left row that has no match with -1. "semi" gives only the indices
    of the left rows that have a match, and "anti" those of the others. A tuple of columns is one
    key, and a null matches nothing. The table is built from `right`, so put the shorter side there.
    `stream` is as for `sum`.
    """
    kind = native.JoinKind[one_of("how", how, native.JoinKind.__members__)]
    wait_for(stream, left, right)
    lefts, rights = _side(left, "left", device), _side(right, "right", device)
    if len(lefts) == len(rights) == 1 and {lefts[0].dtype, rights[0].dtype} <= set(INTEGERS):
        a, b = lefts[0], rights[0]
        if np.promote_types(a.dtype, b.dtype) not in INTEGERS:
            raise TypeError(
                f"no integer holds both {a.dtype} and {b.dtype} keys; convert one side with astype"
            )
        if how == "inner" and not isinstance(a, Column) and not isinstance(b, Column):
            return _by_table(a, b, device)
    call, sides = _matching(lefts, rights, device)
    left_rows, right_rows = call(native.join, *sides, kind)
    if right_rows is None:
        return call.result(left_rows)
    return Pairs(call.result(left_rows), call.result(right_rows))


def isin(
    a: ColumnLike, among: ColumnLike, *, device: DeviceLike = None, stream: StreamLike = None
) -> Any:
    """Whether each element of `a` would join one of `among`, in the shape of `a`.

    So a NaN is found among NaNs, and a null never is. `stream` is as for `sum`.
    """
    wait_for(stream, a, among)
    among = list(among) if isinstance(among, set | frozenset) else among
    sought, others = (
        take_several(side, name, device) if is_composite(side) else [take_input(side, name, device)]
        for side, name in ((a, "a"), (among, "among"))
    )
    call, sides = _matching(sought, others, device)
    return reshaped(call.result(call(native.is_in, *sides)), sought[0].shape)


def _side(keys: Any, name: str, device: DeviceLike) -> list[AnyColumn]:
    side = (
        take_several(keys, name, device) if is_composite(keys) else [take_flat(keys, name, device)]
    )
    check_size(name, side[0], native.max_table_entries)
    return side


def _matching(
    lefts: list[AnyColumn], rights: list[AnyColumn], device: DeviceLike
) -> tuple[ColumnCall, list[list[native.Column]]]:
    if len(lefts) != len(rights):
        raise ValueError(f"one side has {len(lefts)} key columns, but the other has {len(rights)}")
    pairs = [comparable(column_of(a), column_of(b)) for a, b in zip(lefts, rights, strict=True)]
    left, right = zip(*pairs, strict=True)
    return ColumnCall(device, *left, *right), [handles(left), handles(right)]


def _by_table(left: AnyArray, right: AnyArray, device: DeviceLike) -> Pairs:
    dtype = np.promote_types(left.dtype, right.dtype)
    place = Place(device, left, right)

    def work() -> Pairs:
        keys = [place.flat(s if s.dtype == dtype else place.copy(s, dtype)) for s in (left, right)]
        if not place.is_resident:
            return Pairs(*native.join_on_host(place.device._native, *keys))
        lefts, rights, count = native.join_on_device(place.device._native, *keys)
        return Pairs(place.indices(lefts, (count,)), place.indices(rights, (count,)))

    # Few keys can make very many pairs.
    return place.run(work, left.size * right.size)
