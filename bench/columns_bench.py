"""Times exact sums and real columns beside Polars and DuckDB. Arguments choose rows by name.

The last rows are the questions of the H2O/DuckDB Labs db-benchmark, on data made to its
description. Lockstep reads Arrow's arrays. Only Lockstep has to put its results in order.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from python_rows import Array, NamedRow, Random, Row, database, time_rows, with_polars

import lockstep

ROWS = 10_000_000

# The keys, and the reduction of each value column.
Question = tuple[list[str], dict[str, Any]]
GROUP_QUESTIONS: list[Question] = [
    (["id1"], {"v1": "sum"}),
    (["id1", "id2"], {"v1": "sum"}),
    (["id3"], {"v1": "sum", "v3": "mean"}),
    (["id4"], {"v1": "mean", "v2": "mean", "v3": "mean"}),
    (["id6"], {"v1": "sum", "v2": "sum", "v3": "sum"}),
]
# How many of the three keys the right table has, the column to join on, and the kind of join.
JOIN_QUESTIONS = [
    (1, "id1", "inner"),
    (2, "id2", "inner"),
    (2, "id2", "left"),
    (2, "id5", "inner"),
    (3, "id3", "inner"),
]
JOIN_KEY_COUNTS = (ROWS // 1_000_000, ROWS // 1000, ROWS)


def labels(numbers: Array, digits: int = 0) -> Any:
    return "id" + pl.Series(numbers).cast(pl.String).str.zfill(digits)


def measurements(size: int, random: Random) -> Array:
    return random.uniform(0, 100, size).round(6)


def arrow_columns(frame: Any) -> dict[str, Any]:
    """Polars recodes a factor each time that it exports one, so this is done once."""
    return {column.name: pa.chunked_array(column) for column in frame}


def frame_of(result: Any, names: list[str]) -> Any:
    if isinstance(result, list):
        result = {name: pl.Series(column) for name, column in zip(names, result, strict=True)}
    return pl.DataFrame(result).select(names)


def frames_agree(a: Any, b: Any) -> bool:
    """The peers' float sums are not exact."""
    return bool(a.shape == b.shape) and all(
        np.allclose(x, y, rtol=1e-9, atol=1e-9, equal_nan=True)
        if x.dtype.is_float()
        else x.cast(pl.String).equals(y.cast(pl.String))
        for x, y in zip(a, b, strict=True)
    )


def with_enums(connection: Any, **tables: Any) -> Any:
    """Gives DuckDB the dictionaries that Polars has, as db-benchmark does."""
    factors: dict[str, list[str]] = {}
    for table, frame in tables.items():
        for column in frame.select(pl.col(pl.Categorical)).columns:
            factors.setdefault(column, []).append(table)
    for column, owners in factors.items():
        values = " UNION ".join(f"SELECT DISTINCT {column} FROM {table}" for table in owners)
        connection.execute(f"CREATE TYPE {column}_enum AS ENUM ({values})")
        for table in owners:
            connection.execute(f"ALTER TABLE {table} ALTER {column} TYPE {column}_enum")
    return connection


def group_row(frame: Any, keys: list[str], reductions: dict[str, Any]) -> Row:
    frame = frame.select(*keys, *reductions)
    connection = with_enums(database(items=frame), items=frame)
    selected = [
        f"{how}({name}){'::BIGINT' * (how == 'sum' and frame[name].dtype.is_integer())} AS {name}"
        for name, how in reductions.items()
    ]
    query = f"SELECT {', '.join(keys + selected)} FROM items GROUP BY ALL"
    aggregates = [getattr(pl.col(name), how)() for name, how in reductions.items()]
    columns = arrow_columns(frame)
    key_columns, values = (tuple(columns[name] for name in side) for side in (keys, reductions))

    def with_lockstep() -> list[Any]:
        groups = lockstep.group_by(key_columns, values, list(reductions.values()))
        return [*groups.keys, *groups.values]

    return Row(
        {"Lockstep": with_lockstep, "DuckDB": lambda: connection.sql(query).to_arrow_table()}
        | with_polars(frame.lazy().group_by(keys).agg(aggregates)),
        lambda result: frame_of(result, frame.columns).sort(pl.col(keys).cast(pl.String)),
        frames_agree,
    )


def keyed_sum_row(make_keys: Callable[[Random], list[Any]], random: Random) -> Row:
    keys = {f"key{i}": key for i, key in enumerate(make_keys(random))}
    frame = pl.DataFrame(keys | {"value": random.standard_normal(ROWS)})
    return group_row(frame, list(keys), {"value": "sum"})


def integer_keys(counts: list[int], spread: int, random: Random) -> list[Array]:
    """With a spread of 1 the keys are consecutive."""
    pools = [random.choice(count * spread, count, replace=False) for count in counts]
    return [random.choice(pool, ROWS) for pool in pools]


def string_keys(count: int, random: Random) -> list[Any]:
    """Words of 4 to 24 letters."""
    letters = random.integers(ord("a"), ord("z") + 1, (count, 24), np.uint8)
    words = [bytes(row[: random.integers(4, 25)]).decode() for row in letters]
    return [pl.Series(pl.Series(words).gather(random.integers(0, count, ROWS)).to_list())]


def sum_row(peer: str, random: Random) -> Row:
    values = random.standard_normal(ROWS)
    summed = values.tolist() if peer == "fsum" else values
    function: Callable[[Any], Any] = math.fsum if peer == "fsum" else np.sum
    return Row(
        {"Lockstep": lambda: lockstep.sum(values), peer: lambda: function(summed)},
        float,
        np.equal if peer == "fsum" else math.isclose,
    )


def order_row(count: int, random: Random) -> Row:
    frame = pl.DataFrame(
        {"word": string_keys(count, random)[0], "number": random.integers(0, 1_000_000, ROWS)}
    )
    connection = database(items=frame.with_row_index("i"))
    query = "SELECT i FROM items ORDER BY word, number"
    return Row(
        {
            "Lockstep": lambda: lockstep.order_by([frame["word"], frame["number"]]),
            "DuckDB": lambda: connection.sql(query).to_arrow_table()[0],
        }
        | with_polars(frame.lazy().select(pl.arg_sort_by("word", "number"))),
        lambda order: frame[np.asarray(order).reshape(-1)],
        pl.DataFrame.equals,
    )


def group_question_row(question: Question, random: Random) -> Row:
    def numbers(most: int) -> Array:
        return random.integers(1, most + 1, ROWS, np.int32)

    frame = pl.DataFrame(
        {
            "id1": factor("id1", labels(numbers(100), 3)),
            "id2": factor("id2", labels(numbers(100), 3)),
            "id3": factor("id3", labels(numbers(ROWS // 100), 10)),
            "id4": numbers(100),
            "id6": numbers(ROWS // 100),
            "v1": numbers(5),
            "v2": numbers(15),
            "v3": measurements(ROWS, random),
        }
    )
    return group_row(frame, *question)


def factor(name: str, strings: Any) -> Any:
    return strings.cast(pl.Categorical(pl.Categories(name)))


def join_table(pools: list[Array], size: int, value: str, random: Random) -> Any:
    """Every key of a pool occurs. The third key's labels are all distinct, so are plain strings."""
    columns: dict[str, Any] = {}
    for i, pool in enumerate(pools):
        keys = random.permutation(np.concatenate([pool, random.choice(pool, size - pool.size)]))
        name = f"id{i + 4}"
        columns |= {
            f"id{i + 1}": keys,
            name: labels(keys) if i == 2 else factor(name, labels(keys)),
        }
    return pl.DataFrame(columns | {value: measurements(size, random)})


def join_question_row(width: int, key: str, how: Any, random: Random) -> Row:
    """A tenth of each side's keys are its own. The result has every column of both tables."""
    pools = [random.permutation(n + n // 10).astype(np.int32) + 1 for n in JOIN_KEY_COUNTS]
    sized = list(zip(pools, JOIN_KEY_COUNTS, strict=True))
    left = join_table([pool[:n] for pool, n in sized], ROWS, "v1", random)
    right_pools = [pool[-n:] for pool, n in sized[:width]]
    right = join_table(right_pools, JOIN_KEY_COUNTS[width - 1], "v2", random)
    connection = with_enums(database(lefts=left, rights=right), lefts=left, rights=right)
    query = f"CREATE OR REPLACE TABLE answer AS FROM lefts {how} JOIN rights USING ({key})"
    keys = [arrow_columns(table.select(key))[key] for table in (left, right)]

    def with_lockstep() -> dict[str, Any]:
        """A factor travels as its codes, as in the peers."""
        pairs = lockstep.join(keys[0], keys[1], how)
        sides = (("", left, pairs.left), ("right ", right.drop(key), pairs.right))
        return {
            side + column.name: lockstep.take(column.to_physical(), rows, negative_is_null=True)
            for side, table, rows in sides
            for column in table
        }

    def checksums(result: Any) -> Any:
        if isinstance(result, dict):
            result = frame_of([result["v1"], result["right v2"]], ["v1", "v2"])
        elif not isinstance(result, pl.DataFrame):
            result = connection.sql("SELECT v1, v2 FROM answer").pl()
        return result.select("v1", "v2").sort("v1", "v2")

    return Row(
        {"Lockstep": with_lockstep, "DuckDB": lambda: connection.execute(query)}
        | with_polars(left.lazy().join(right.lazy(), key, how)),
        checksums,
        frames_agree,
    )


def rows() -> Iterator[NamedRow]:
    bind = functools.partial
    for count in (100, 100_000):
        for name, spread in (("consecutive", 1), ("scattered", 1 << 40)):
            keys = bind(integer_keys, [count], spread)
            yield f"sum by {count} {name}", 1.5, bind(keyed_sum_row, keys)
    yield "sum against NumPy", 0.5, bind(sum_row, "NumPy")
    yield "sum against fsum", 10, bind(sum_row, "fsum")
    for count in (100, 100_000):
        yield f"strings {count}", 1, bind(keyed_sum_row, bind(string_keys, count))
    for name, spread in (("consecutive", 1), ("scattered", 1 << 40)):
        yield f"two keys {name}", 1, bind(keyed_sum_row, bind(integer_keys, [100, 1000], spread))
    for count in (1000, 1_000_000):
        yield f"order by {count}", 1.5, bind(order_row, count)
    for number, question in enumerate(GROUP_QUESTIONS, 1):
        yield f"db-benchmark group {number}", None, bind(group_question_row, question)
    for number, join in enumerate(JOIN_QUESTIONS, 1):
        yield f"db-benchmark join {number}", None, bind(join_question_row, *join)


if __name__ == "__main__":
    time_rows(__doc__, rows())
