"""Columns from and to lists, Arrow, Polars and pandas."""

import datetime
import gc
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from column_reference import SIZES, arrow_of, assert_items, draw_column
from hypothesis import given
from hypothesis import strategies as st
from python_helpers import assert_same, run_python

import lockstep

IDS = [2**60 + 2, None, 2**60 + 1]
WORDS = ["pear", None, "", "a string too long to lie in a view"]


@pytest.mark.parametrize(
    "column",
    [
        IDS,
        np.array(IDS, object),
        pa.array(IDS),
        pl.Series(IDS),
        pd.Series(IDS, dtype="Int64"),
        pd.Series(IDS, dtype="int64[pyarrow]"),
        pd.Index(IDS, dtype="Int64"),
        pd.array(IDS, dtype="Int64"),
        pd.Series(pd.array(IDS, dtype="Int64")).astype("category"),
    ],
    ids=type,
)
def test_a_null_merges_no_ids(column):
    assert lockstep.unique(column).tolist() == [2**60 + 1, 2**60 + 2, None]
    assert_same(lockstep.top_k(column, 3).indices, [0, 2])
    with pytest.raises(TypeError, match="keys has nulls"):
        lockstep.HashMap().contains(column)


@pytest.mark.parametrize(
    "column",
    [
        WORDS,
        pl.Series(WORDS),
        pl.Series(WORDS, dtype=pl.Categorical),
        pl.Series(WORDS, dtype=pl.Enum(["pear", *WORDS[2:]])),
        pd.Series(WORDS),
        pd.Series(WORDS, dtype="category"),
        pd.Series([np.nan if word is None else word for word in WORDS], dtype=object),
        pd.Index(WORDS),
        np.array(WORDS, np.dtypes.StringDType(na_object=None)),
    ],
    ids=type,
)
def test_strings_come_from_anywhere_and_go_back(column):
    expected = [*sorted(WORDS[:1] + WORDS[2:]), None]
    result = lockstep.sort(column)
    assert list(result) == pl.Series(result).to_list() == pa.array(result).to_pylist() == expected


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ([2**63, -1], "integers from -1 to 9223372036854775808"),
        ([2**64], "64 bits cannot hold"),
        ([2**60 + 1, 0.5], "mixes floats with 1152921504606846977"),
        ([0.5, None, 2**60 + 1], "mixes floats with"),
        ([[0.5], [2**60 + 1]], "mixes floats with"),
        (["a", 1], "mixes str with int"),
        ([1, "a"], "items of int and str"),
        ([b"a", "a"], "mixes bytes with str"),
        (pd.DataFrame({"id": [2**60 + 1], "x": [0.5]}), "would round its integers"),
        (pl.DataFrame({"id": IDS}), "would round its integers"),
    ],
    ids=type,
)
def test_what_cannot_be_converted_exactly_is_refused(column, words):
    with pytest.raises(TypeError, match=words):
        lockstep.sort(column)


def test_plain_inputs_give_numpy_arrays_of_their_own_types():
    assert_same(lockstep.sort([np.uint64(2**60 + 1), -1]), [-1, 2**60 + 1])
    assert_same(lockstep.sort([2**60, 0.5]), [0.5, 2.0**60])
    assert_same(lockstep.sort(pd.Series([np.nan, 1.0])), [1.0, np.nan])
    assert np.isnan(lockstep.sum(pd.Series([np.nan, 1.0])))
    assert_same(lockstep.sort(pd.DataFrame({"a": [2], "b": [1]})), [[1, 2]])
    assert_same(lockstep.sort(pl.DataFrame({"a": [2], "b": [1]})), [[1, 2]])
    assert_same(lockstep.sort(["b\0", "b", "\ud800"]), np.array(["b", "b\0", "\ud800"], object))
    keys = np.array([7, 3, 7])
    for column in (pl.Series(keys), pa.chunked_array([keys[:1], keys[1:]]), pd.Series(keys)):
        results = [
            lockstep.sort(column),
            *lockstep.top_k(column, 1),
            *lockstep.group_by(column, column),
            *lockstep.join(column, column),
            *lockstep.unique(column, True, True, True),
        ]
        assert {(type(r), r.dtype.type) for r in results} == {(np.ndarray, np.int64)}


def test_pandas_needs_no_pyarrow():
    run_python("""
        sys.modules["pyarrow"] = None
        import pandas as pd
        ids = lockstep.sort(pd.Series([2**60 + 1, None, 1], dtype="UInt64"))
        assert (ids.tolist(), ids.dtype) == ([1, 2**60 + 1, None], "uint64")
        assert lockstep.sort(pd.Series(["b", None, "a"])).tolist() == ["a", "b", None]
    """)


@given(size=SIZES, data=st.data())
def test_results_return_to_arrow_and_survive_pickling(device, put, size, data):
    items, dtype, column = draw_column(data, size)
    result = lockstep.take(put(column), [*range(size), None], device=device)
    copy = pickle.loads(pickle.dumps(result))
    assert_items(copy, [*items, None])
    exported, expected = pa.array(result), arrow_of([*items, None], dtype)
    del result
    gc.collect()
    exported.validate(full=True)
    assert repr(exported.cast(expected.type).to_pylist()) == repr(expected.to_pylist())


@pytest.mark.parametrize(
    "kind",
    [
        pa.date32(),
        pa.date64(),
        pa.time32("s"),
        pa.time64("us"),
        pa.duration("ms"),
        pa.timestamp("ns"),
        pa.timestamp("us", "Europe/Oslo"),
    ],
    ids=str,
)
def test_arrows_times_keep_their_types(device, put, kind):
    step = 86_400_000 if kind == pa.date64() else 1
    column = pa.array([5 * step, None, 3 * step], kind)
    assert pa.array(lockstep.sort(put(column), device=device)) == column.take([2, 0, 1])


def test_dates_without_nulls_become_numpys():
    days = [datetime.date(2024, 5, 2), datetime.date(1900, 1, 1)]
    assert_same(lockstep.sort(pl.Series(days)), np.array(days[::-1], "M8[D]"))


def test_arrows_memory_is_shared_and_then_released():
    before = pa.total_allocated_bytes()
    numbers = pa.array(range(100_000))[16:]
    shared = lockstep.asarray(numbers, device="cpu")
    assert np.shares_memory(np.asarray(shared), numbers.to_numpy())
    lockstep.unique(pa.chunked_array([["a"] * 1000, [None, "b"]]))
    del numbers
    assert lockstep.sum(shared) == sum(range(16, 100_000))
    del shared
    assert pa.total_allocated_bytes() == before


def test_a_column_shows_its_first_rows_as_text():
    column = lockstep.sort(pa.array([None, "\x1b[2J", *"abcdef"]))
    assert repr(column) == r"<lockstep.Column of 8 str: ['\x1b[2J', 'a', 'b', 'c', 'd', 'e', ...]>"


@pytest.mark.parametrize("distinct", [10, 50_000])
def test_a_long_table_agrees_with_polars(device, distinct):
    random = np.random.default_rng(distinct)
    size = 200_000 if device.name == "cpu" else 30_000
    numbers = pl.Series(random.integers(0, distinct, size)).scatter(range(0, size, 97), None)
    table = pl.DataFrame({"word": "key " + numbers.cast(str), "id": random.integers(-3, 3, size)})
    table = pl.concat([table[:777], table[777:]], rechunk=False).with_row_index("row")
    keys = (table["word"], table["id"])

    grouped = (
        table.group_by("word", "id").agg(pl.col("row").sum()).sort("word", "id", nulls_last=True)
    )
    (words, ids), sums = lockstep.group_by(keys, table["row"], device=device)
    assert list(zip(words, ids, sums, strict=True)) == grouped.rows()
    ordered = table.sort("word", "id", "row", descending=[True, False, False], nulls_last=True)
    assert_items(lockstep.order_by(keys, [True, False], device=device), ordered["row"].to_list())
    joined = table.join(table[:100], ["word", "id"], "left").sort("row", "row_right")
    pairs = lockstep.join(keys, tuple(key[:100] for key in keys), "left", device=device)
    assert_items(pairs.right, joined["row_right"].cast(int).fill_null(-1).to_list())
