"""Reductions of the rows that share a key."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

import lockstep._native as native
from lockstep._arrays import DeviceArray
from lockstep._column import AnyColumn, Column
from lockstep._column_call import (
    ColumnCall,
    ColumnLike,
    column_of,
    handles,
    has_columns,
    is_composite,
    take_input,
    take_several,
)
from lockstep._device import DeviceLike
from lockstep._dtypes import INTEGERS
from lockstep._errors import LimitError, one_of, whole
from lockstep._inputs import wait_for
from lockstep._place import AnyArray, Place, check_size
from lockstep._streams import StreamLike
from lockstep._sums import check_reducible, checked_ddof
from lockstep._tables import TABLE_REDUCTIONS, Entries, HashMap, broadcast

Reduction = Literal["sum", "min", "max", "count", "mean", "var", "first", "last"]
_REDUCTIONS = (*TABLE_REDUCTIONS, "mean", "var", "first", "last")

# The CPU groups fewer keys in the time that a GPU takes to open.
_LEAST_KEYS_FOR_AUTO = 1 << 26
# A GPU makes room for every row of a call, so sums of 32-bit host values go in pieces.
_NARROW_ROWS_AT_ONCE = 1 << 24


class Request(NamedTuple):
    """The arguments of a group-by, with an item for each key column and each result."""

    keys: list[Any]
    values: list[Any]
    reductions: list[str]
    has_several_keys: bool
    has_several_results: bool

    @staticmethod
    def of(keys: Any, values: Any, reduce: str | Sequence[str]) -> Request:
        names = [reduce] if isinstance(reduce, str) else list(reduce)
        several_keys = is_composite(keys)
        keys_have_rows = getattr(keys, "ndim", 1) > 1 or (
            isinstance(keys, list) and has_columns(keys)
        )
        may_be_several = tuple if isinstance(reduce, str) else tuple | list
        several_values = (
            isinstance(values, may_be_several) and has_columns(values) and not keys_have_rows
        )
        columns = list(values) if several_values else [values] * len(names)
        if isinstance(reduce, str):
            names *= len(columns)
        if len(names) != len(columns):
            raise ValueError(f"there are {len(columns)} value columns but {len(names)} reductions")
        for name, column in zip(names, columns, strict=True):
            if one_of("reduce", name, _REDUCTIONS) != "count" and column is None:
                raise TypeError(f"the reduction {name!r} needs values")
        several_results = several_values or not isinstance(reduce, str)
        return Request(
            list(keys) if several_keys else [keys], columns, names, several_keys, several_results
        )

    def with_arrays(self, device: DeviceLike) -> Request:
        if self.has_several_keys:
            keys = take_several(self.keys, "keys", device)
        else:
            keys = [take_input(self.keys[0], "keys", device)]
        check_size("keys", keys[0], native.max_table_entries)
        given = {id(values): values for values in self.values if values is not None}
        taken = {
            identity: broadcast(take_input(values, "values", device), keys[0].shape)
            for identity, values in given.items()
        }
        return self._replace(keys=keys, values=[taken.get(id(values)) for values in self.values])

    def columns(self) -> tuple[list[Column], list[tuple[Column, str]]]:
        """The keys, and each result's values and aggregate. Equal values share a column."""
        keys = [column_of(key, "keys") for key in self.keys]
        given = {id(values): values for values in self.values if values is not None}
        made = {identity: column_of(values, "values") for identity, values in given.items()}
        wanted = [
            (keys[0], "rows") if values is None else (made[id(values)], name)
            for values, name in zip(self.values, self.reductions, strict=True)
        ]
        for column, name in wanted:
            check_reducible(name, column)
        return keys, wanted

    def entries(self, keys: Sequence[Column], values: Sequence[Column]) -> Entries:
        key_results, results = (tuple(c._as_result() for c in side) for side in (keys, values))
        return Entries(
            key_results if self.has_several_keys else key_results[0],
            results if self.has_several_results else results[0],
        )


def group_by(
    keys: ColumnLike,
    values: ColumnLike | None = None,
    reduce: Reduction | Sequence[Reduction] = "sum",
    *,
    ddof: int = 0,
    max_groups: int | None = None,
    device: DeviceLike = None,
    stream: StreamLike = None,
) -> Entries:
    """The distinct keys in ascending order, nulls last, and a reduction of the values of each.

    `reduce` is "sum", "mean" or "var", which are exact as the functions of those names are, or
    "min", "max", "first", "last" or "count". All skip nulls; without values, "count" counts rows.
    A tuple of columns as `keys` is one key, and gives a tuple. So do a tuple of columns as `values`
    and a sequence of reductions, which are paired if both are given.

    More groups than `max_groups` raise `LimitError`. With integer keys and values it also bounds
    a GPU's memory. `stream` is as for `sum`.
    """
    request, ddof = Request.of(keys, values, reduce), checked_ddof(ddof)
    bound = None if max_groups is None else whole("max_groups", max_groups)
    wait_for(stream, *request.keys, *request.values)
    request = request.with_arrays(device)
    if _fits_a_table(request):
        return _by_table(request.keys[0], request.values[0], request.reductions[0], bound, device)
    key_columns, results = aggregate_groups(*request.columns(), ddof, device)
    if bound is not None and key_columns[0].size > bound:
        raise _too_many_groups(bound)
    return request.entries(key_columns, results)


def aggregate_groups(
    keys: Sequence[Column], wanted: Sequence[tuple[Column, str]], ddof: int, device: DeviceLike
) -> tuple[list[Column], list[Column]]:
    call = ColumnCall(device, *keys, *(column for column, _ in wanted))
    aggregations = [(column._native, native.Aggregate[name], ddof) for column, name in wanted]
    distinct, results = call(native.group_by, handles(keys), aggregations)
    return (
        [call.column(*pair) for pair in zip(distinct, keys, strict=True)],
        [call.column(made, column) for made, (column, _) in zip(results, wanted, strict=True)],
    )


def _too_many_groups(bound: int) -> LimitError:
    return LimitError(f"there are more groups than max_groups, {bound:,}")


def _fits_a_table(request: Request) -> bool:
    if request.has_several_keys or request.has_several_results:
        return False
    arrays: list[AnyColumn] = [a for a in (*request.keys, *request.values) if a is not None]
    return request.reductions[0] in TABLE_REDUCTIONS and all(
        not isinstance(array, Column) and array.dtype in INTEGERS for array in arrays
    )


def _by_table(
    keys: AnyArray, values: AnyArray | None, reduce: str, bound: int | None, device: DeviceLike
) -> Entries:
    if values is None or reduce == "count":
        values = np.empty(0, np.int64)
    place = Place(device, keys, values)
    stays_on_cpu = place.device.name == "auto" and keys.size < _LEAST_KEYS_FOR_AUTO
    home = place.device._host if stays_on_cpu and not place.is_resident else place.device
    dtype = np.dtype(f"{values.dtype.kind}8") if reduce == "sum" else values.dtype
    is_bounded = bound is not None and bound < keys.size
    table = HashMap(keys.dtype, dtype, device=home)
    try:
        if bound is not None and is_bounded:
            table._make(bound, is_fixed=True)
        if (
            dtype == values.dtype
            or isinstance(keys, DeviceArray)
            or isinstance(values, DeviceArray)
        ):
            table._apply(keys, values, native.Update[reduce])
        else:
            flat_keys, flat_values = keys.reshape(-1), values.reshape(-1)
            for first in range(0, flat_keys.size, _NARROW_ROWS_AT_ONCE):
                piece = slice(first, first + _NARROW_ROWS_AT_ONCE)
                table._apply(flat_keys[piece], flat_values[piece], native.Update.sum)
    except LimitError:
        if bound is None or not is_bounded:
            raise
        raise _too_many_groups(bound) from None
    return table.entries(on_device=place.is_resident)
