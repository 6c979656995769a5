"""Times rows of contenders from Python, in turns, and checks that they agree."""

import argparse
import functools
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import duckdb
import numpy as np
import polars as pl
from numpy.typing import NDArray
from seeds import parse_with_seed

ROUNDS = 7

Array = NDArray[Any]
Random = np.random.Generator


@dataclass
class Row:
    contenders: dict[str, Callable[[], Any]]
    # Brings any contender's result to one form, outside the timing.
    canonical: Callable[[Any], Any]
    agree: Callable[[Any, Any], bool] = np.array_equal


# A name, the ratio to reach if there is one, and what makes the row.
NamedRow = tuple[str, float | None, Callable[[Random], Row]]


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
            if round_number == 0 and not row.agree(row.canonical(result), expected):
                sys.exit(f"{name} disagrees with Lockstep")
            del result
    return {name: statistics.median(seen) for name, seen in times.items()}


def time_rows(description: str, rows: Iterable[NamedRow]) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("rows", nargs="*", help="the starts of their names (default: all)")
    options = parse_with_seed(parser)
    os.environ["LOCKSTEP_DEVICE"] = "cpu"
    print(f"NumPy {np.__version__}, Polars {pl.__version__}, DuckDB {duckdb.__version__}")
    for name, target, make_row in rows:
        if options.rows and not any(name.startswith(wanted) for wanted in options.rows):
            continue
        seconds = median_seconds(make_row(np.random.default_rng(options.seed)))
        ratio = min(s for peer, s in seconds.items() if peer != "Lockstep") / seconds["Lockstep"]
        verdict = f"target {target}, {'met' if ratio >= target else 'MISSED'}" if target else ""
        each = ", ".join(f"{contender} {1000 * s:.1f}" for contender, s in seconds.items())
        print(f"{name:26} {ratio:5.2f}x  {verdict:19} ms: {each}", flush=True)
