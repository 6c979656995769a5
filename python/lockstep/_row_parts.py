"""Cuts columns into the parts that a Dask cluster's tasks take."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from lockstep._column import AnyColumn, Column
from lockstep._column_call import take_input
from lockstep._tables import broadcast


class Client(Protocol):
    """What is used of ``distributed.Client``."""

    def submit(self, func: Any, *args: Any, **kwargs: Any) -> Any: ...
    def compute(self, collections: Any) -> Any: ...
    def cancel(self, futures: Any) -> Any: ...


def cut_rows(
    client: Client, columns: Sequence[Any], rows_per_part: int, most_parts: int
) -> list[list[Any]]:
    """For each part, its piece of every column or a future of that. A None stays one."""
    given = {id(column): column for column in columns if column is not None}
    are_remote = [_is_remote(column) for column in given.values()]
    if all(are_remote):
        pieces = [_futures_of(client, column, columns[0]) for column in given.values()]
        if len(counts := dict.fromkeys(map(len, pieces))) > 1:
            raise ValueError(f"the columns are cut into {' and '.join(map(str, counts))} parts")
    elif any(are_remote):
        raise TypeError("either every column must be on the cluster, or none")
    else:
        arrays = [take_input(column, "a column", None) for column in given.values()]
        size = max(rows_per_part, -(-arrays[0].size // most_parts))
        pieces = [_cut(broadcast(array, arrays[0].shape), size) for array in arrays]
    parts = (dict(zip(given, part, strict=True)) for part in zip(*pieces, strict=True))
    return [[part.get(id(column)) for column in columns] for part in parts]


def _is_remote(column: object) -> bool:
    if isinstance(column, list):
        return bool(column) and hasattr(column[0], "result")
    return hasattr(column, "to_delayed")


def _futures_of(client: Client, column: Any, first: Any) -> list[Any]:
    if isinstance(column, list):
        return column
    if column is not first and hasattr(column, "rechunk") and hasattr(first, "chunks"):
        column = column if column.chunks == first.chunks else column.rechunk(first.chunks)
    delayed = column.to_delayed()
    return list(client.compute(list(getattr(delayed, "flat", delayed))))


def _cut(array: AnyColumn, size: int) -> list[AnyColumn]:
    starts = range(0, array.size or 1, size)
    if isinstance(array, Column):
        on_host = Column._of(array._kind, array._buffers())
        return [on_host._rows(np.arange(s, min(s + size, array.size))) for s in starts]
    flat = np.asarray(array).reshape(-1)
    return [flat[start : start + size] for start in starts]
