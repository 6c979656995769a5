"""Times the Python package beside NumPy, Polars and DuckDB. Arguments choose rows by their names.

Every contender starts from its own form of the input, ends with its own form of the result, and
has the same threads. Only Lockstep has to put its groups and pairs in order.
"""

import argparse
import functools
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
import polars as pl
from numpy.typing import NDArray
from seeds import parse_with_seed

import lockstep

SIZE = 1 << 24
DISTINCT = 1 << 20
SHORT_ARRAYS = 10_000
GROUPED_ROWS = 10_000_000
ROUNDS = 7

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

Array = NDArray[Any]
Random = np.random.Generator


@dataclass
class Row:
    contenders: dict[str, Callable[[], Any]]
    # Brings any contender's result to one form, outside the timing.
    canonical: Callable[[Any], Array]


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


def database(**tables: pl.DataFrame) -> Any:
    connection = duckdb.connect(config={"preserve_insertion_order": False})
    for name, frame in tables.items():
        connection.register("source", frame.to_arrow())
        connection.execute(f"CREATE TABLE {name} AS FROM source")
    return connection


def with_polars(query: pl.LazyFrame) -> dict[str, Callable[[], Any]]:
    return {
        f"Polars {engine}": functools.partial(query.collect, engine=engine)
        for engine in ("in-memory", "streaming")
    }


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


def rows() -> Iterator[tuple[str, float | None, Callable[[Random], Row]]]:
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


def median_seconds(row: Row) -> dict[str, float]:
    expected = row.canonical(row.contenders["Lockstep"]())
    times: dict[str, list[float]] = {name: [] for name in row.contenders}
    for round_number in range(ROUNDS):
        for name, run in row.contenders.items():
            # One run is enough of a peer that is far behind another.
            peers = [min(seen) for other, seen in times.items() if other != "Lockstep" and seen]
            if name != "Lockstep" and round_number != 0 and min(times[name]) > 3 * min(peers):
                continue
            start = time.perf_counter()
            result = run()
            times[name].append(time.perf_counter() - start)
            if round_number == 0 and not np.array_equal(row.canonical(result), expected):
                sys.exit(f"{name} disagrees with Lockstep")
            del result
    return {name: statistics.median(seen) for name, seen in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="the starts of their names (default: all)")
    options = parse_with_seed(parser)
    os.environ["LOCKSTEP_DEVICE"] = "cpu"
    print(f"NumPy {np.__version__}, Polars {pl.__version__}, DuckDB {duckdb.__version__}")
    for name, target, make_row in rows():
        if options.rows and not any(name.startswith(wanted) for wanted in options.rows):
            continue
        seconds = median_seconds(make_row(np.random.default_rng(options.seed)))
        ratio = min(s for peer, s in seconds.items() if peer != "Lockstep") / seconds["Lockstep"]
        verdict = f"target {target}, {'met' if ratio >= target else 'MISSED'}" if target else ""
        each = ", ".join(f"{contender} {1000 * s:.1f}" for contender, s in seconds.items())
        print(f"{name:22} {ratio:5.2f}x  {verdict:19} ms: {each}", flush=True)


if __name__ == "__main__":
    main()
