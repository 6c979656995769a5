"""Times the Python package beside NumPy, Polars and DuckDB. Arguments choose rows by their names.

Every contender starts from its own form of the input, ends with its own form of the result, and
has the same threads. Only Lockstep has to put its groups and pairs in order.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
from python_rows import Array, NamedRow, Random, Row, database, time_rows, with_polars

import lockstep

SIZE = 1 << 24
DISTINCT = 1 << 20
SHORT_ARRAYS = 10_000
GROUPED_ROWS = 10_000_000

# The number of keys to draw from, and whether by Zipf's law.
GROUP_BYS = {
    "4": (4, False),
    "100": (100, False),
    "10,000": (10_000, False),
    "1M": (1_000_000, False),
    "10M": (10_000_000, False),
    "Zipf": (1_000_000, True),
}
# The right side's size, how often each of its keys occurs, and the share of left keys that match.
JOINS = {
    "1,000": (1000, 1, 1.0),
    "1M": (DISTINCT, 1, 1.0),
    "16M": (SIZE, 1, 1.0),
    "repeats": (DISTINCT, 2, 1.0),
    "1%": (DISTINCT, 1, 0.01),
}


def random_keys(dtype: str, size: int, random: Random) -> Array:
    if np.dtype(dtype).kind == "f":
        return random.uniform(-1e9, 1e9, size).astype(dtype)
    return np.frombuffer(random.bytes(size * np.dtype(dtype).itemsize), dtype).copy()


def distinct_keys(dtype: str, size: int, random: Random) -> Array:
    keys = lockstep.unique(random_keys(dtype, size + size // 16, random))
    return random.permutation(keys)[:size]


def columns_of(result: Any) -> list[Array]:
    if isinstance(result, tuple):
        return [np.asarray(column, np.int64) for column in result]
    table = result.to_arrow() if isinstance(result, pl.DataFrame) else result
    return [column.cast("int64").to_numpy() for column in table.columns]


def sorted_groups(result: Any) -> Array:
    keys, sums = columns_of(result)
    order = np.argsort(keys)
    return np.stack([keys[order], sums[order]])


def sorted_pairs(result: Any) -> Array:
    left, right = columns_of(result)
    return np.sort(left << 32 | right)


def sort_row(dtype: str, random: Random) -> Row:
    keys = random_keys(dtype, SIZE, random)
    return Row(
        {"Lockstep": lambda: lockstep.sort(keys), "NumPy": lambda: np.sort(keys)}, np.asarray
    )


def short_sort_row(dtype: str, random: Random) -> Row:
    """One call for each of many arrays, so that no branch predictor learns them."""
    arrays = list(random_keys(dtype, 100 * SHORT_ARRAYS, random).reshape(-1, 100))

    def each(sort: Callable[[Array], Array]) -> Array:
        for array in arrays:
            result = sort(array)
        return result

    return Row(
        {"Lockstep": lambda: each(lockstep.sort), "NumPy": lambda: each(np.sort)}, np.asarray
    )


def argsort_row(dtype: str, random: Random) -> Row:
    keys = random_keys(dtype, SIZE, random)
    series = pl.Series(keys)
    return Row(
        {
            "Lockstep": lambda: lockstep.argsort(keys),
            "NumPy": lambda: np.argsort(keys, kind="stable"),
            "Polars": series.arg_sort,
        },
        np.asarray,
    )


def top_k_row(dtype: str, random: Random) -> Row:
    keys = random_keys(dtype, SIZE, random)
    series = pl.Series(keys)
    return Row(
        {
            "Lockstep": lambda: lockstep.top_k(keys, 1000).values,
            "NumPy": lambda: keys[np.argpartition(keys, -1000)[-1000:]],
            "Polars": lambda: series.top_k(1000),
        }
        | with_polars(series.to_frame("key").lazy().top_k(1000, by="key")),
        lambda result: np.sort(np.asarray(result), axis=None),
    )


def group_by_row(dtype: str, groups: int, is_zipf: bool, random: Random) -> Row:
    """With Zipf keys, the key of rank r has a share in proportion to 1 / r, nearly."""
    if is_zipf:
        ranks = (groups ** random.random(GROUPED_ROWS)).astype(np.int64) - 1
    else:
        ranks = random.integers(0, groups, GROUPED_ROWS)
    keys = distinct_keys(dtype, groups, random)[ranks]
    values = random.integers(0, 100, GROUPED_ROWS).astype(dtype)
    frame = pl.DataFrame({"key": keys, "value": values})
    connection = database(items=frame)
    query = "SELECT key, sum(value)::BIGINT FROM items GROUP BY key"
    return Row(
        {
            "Lockstep": lambda: lockstep.group_by(keys, values),
            "DuckDB": lambda: connection.sql(query).to_arrow_table(),
        }
        | with_polars(frame.lazy().group_by("key").sum()),
        sorted_groups,
    )


def join_row(dtype: str, right_size: int, repeats: int, matching: float, random: Random) -> Row:
    """A share `matching` of the left keys have `repeats` right keys each, and the rest none."""
    present = right_size // repeats
    universe = distinct_keys(dtype, present + (DISTINCT if matching < 1 else 0), random)
    right = random.permutation(np.tile(universe[:present], repeats))
    ranks = random.integers(0, present, SIZE)
    if matching < 1:
        missing = present + random.integers(0, DISTINCT, SIZE)
        ranks = np.where(random.random(SIZE) < matching, ranks, missing)
    left = universe[ranks]
    lefts = pl.DataFrame({"key": left}).with_row_index("i")
    rights = pl.DataFrame({"key": right}).with_row_index("j")
    connection = database(lefts=lefts, rights=rights)
    query = "SELECT i, j FROM lefts JOIN rights USING (key)"
    return Row(
        {
            "Lockstep": lambda: lockstep.join(left, right),
            "DuckDB": lambda: connection.sql(query).to_arrow_table(),
        }
        | with_polars(lefts.lazy().join(rights.lazy(), on="key").select("i", "j")),
        sorted_pairs,
    )


def rows() -> Iterator[NamedRow]:
    for dtype in ("uint32", "float32", "int64", "float64"):
        yield f"sort {dtype}", 1.5 if "32" in dtype else None, functools.partial(sort_row, dtype)
    for dtype in ("uint32", "float64"):
        yield f"sort 100 {dtype}", 0.5, functools.partial(short_sort_row, dtype)
    for dtype in ("uint32", "float32", "int64"):
        yield f"argsort {dtype}", 2, functools.partial(argsort_row, dtype)
    for dtype in ("uint32", "float32"):
        yield f"top_k {dtype}", 3, functools.partial(top_k_row, dtype)
    for dtype in ("uint32", "int64"):
        for name, (groups, is_zipf) in GROUP_BYS.items():
            make = functools.partial(group_by_row, dtype, groups, is_zipf)
            yield f"group_by {dtype} {name}", 1.5, make
    for dtype in ("uint32", "int64"):
        for name, shape in JOINS.items():
            yield f"join {dtype} {name}", 2, functools.partial(join_row, dtype, *shape)


if __name__ == "__main__":
    time_rows(__doc__, rows())
