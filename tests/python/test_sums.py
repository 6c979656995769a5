import math
from fractions import Fraction

import numpy as np
import pytest
from column_reference import (
    FLOATS,
    NUMBERS,
    SIZES,
    assert_items,
    draw_column,
    groups,
    nearest,
    reduced,
)
from hypothesis import given
from hypothesis import strategies as st
from python_helpers import assert_same

import lockstep

REDUCTIONS = ["sum", "mean", "var", "min", "max", "first", "last", "count"]


@given(size=SIZES, ddof=st.integers(0, 2), data=st.data())
def test_sum_mean_and_var_are_rounded_once(device, put, size, ddof, data):
    items, dtype, column = draw_column(data, size, NUMBERS + FLOATS * 3)
    for how, options in (("sum", {}), ("mean", {}), ("var", {"ddof": ddof})):
        expected = reduced(items, dtype, how, ddof)
        actual = getattr(lockstep, how)(put(column), device=device, **options)
        assert_items(actual, math.nan if expected is None else expected)
        assert actual.dtype == getattr(np, how)(np.ones(1, dtype)).dtype


@given(dtypes=st.tuples(*[st.sampled_from([*FLOATS, "int64"])] * 2), size=SIZES, data=st.data())
def test_dot_is_rounded_once(device, put, dtypes, size, data):
    a, b = (
        np.array(data.draw(st.lists(finite(dtype), min_size=size, max_size=size)), dtype)
        for dtype in dtypes
    )
    expected = np.dot(a[:0], b[:0])
    if expected.dtype.kind == "f":
        products = map(Fraction.__mul__, map(Fraction, a.tolist()), map(Fraction, b.tolist()))
        expected = expected.dtype.type(nearest(sum(products), expected.dtype))
    else:
        expected = np.dot(a, b)
    assert_same(lockstep.dot(put(a), put(b), device=device), expected)


def finite(dtype):
    if dtype == "int64":
        return st.integers(-(2**63), 2**63 - 1)
    return st.floats(allow_nan=False, allow_infinity=False, width=np.finfo(dtype).bits)


@pytest.mark.parametrize(
    ("values", "total"),
    [
        ([1e300, 1e-300, -1e300], 1e-300),
        ([1.7e308, 1.7e308, -1.7e308], 1.7e308),
        ([1.7e308, 1.7e308], math.inf),
        ([5e-324] * 3, 1.5e-323),
        ([1.0, 2**-53], 1.0),
        ([1.0, 2**-53, 5e-324], 1.0 + 2**-52),
        ([-0.0, -0.0], 0.0),
        ([math.inf, -math.inf], math.nan),
        ([-math.inf, 1.7e308, 1.7e308], -math.inf),
    ],
)
def test_hard_sums(device, values, total):
    assert_items(lockstep.sum(values, device=device), total)
    assert_items(lockstep.group_by([7] * len(values), values, device=device).values, [total])


@given(size=SIZES, width=st.integers(1, 3), ddof=st.integers(0, 1), data=st.data())
def test_group_by_any_keys_gives_every_reduction(device, put, size, width, ddof, data):
    keys = [draw_column(data, size) for _ in range(width)]
    items, dtype, values = draw_column(data, size, NUMBERS)
    result = lockstep.group_by(
        tuple(put(key[2]) for key in keys), put(values), REDUCTIONS, ddof=ddof, device=device
    )
    rows = groups(*(key[0] for key in keys))
    for actual, key in zip(result.keys, keys, strict=True):
        assert_items(actual, [key[0][group[0]] for group in rows])
    for actual, how in zip(result.values, REDUCTIONS, strict=True):
        assert_items(actual, [reduced([items[r] for r in own], dtype, how, ddof) for own in rows])


@pytest.mark.parametrize("spread", [0, 30, 300])
@pytest.mark.parametrize("distinct", [1, 100, 30_000])
def test_long_columns_match_fsum_in_any_order(device, spread, distinct):
    random = np.random.default_rng(spread + distinct)
    size = 150_000 if device.name == "cpu" else 40_000
    keys = random.integers(0, distinct, size) * 1_000_003
    values = random.standard_normal(size) * 10.0 ** random.integers(-spread, spread + 1, size)
    by_key = np.argsort(keys, kind="stable")
    parts = np.split(values[by_key], np.flatnonzero(np.diff(keys[by_key])) + 1)
    expected = np.array([math.fsum(part) for part in parts])
    assert_same(lockstep.group_by(keys, values, device=device).values, expected)
    assert_same(lockstep.group_by(keys[by_key], values[by_key], device=device).values, expected)
    assert lockstep.sum(values, device=device) == math.fsum(values)


def test_times_keep_their_units_and_skip_nat(device, put):
    days = put(np.array(["2024-03-01", "NaT", "2024-03-01", "1969-12-31"], "M8[D]"))
    spans = put(np.array([1, "NaT", 4, -7], "m8[ms]"))
    keys, results = lockstep.group_by(days, spans, ["sum", "mean", "max"], device=device)
    assert_same(keys, np.array(["1969-12-31", "2024-03-01", "NaT"], "M8[D]"))
    expected = [[-7, 5, 0], [-7, 2, "NaT"], [-7, 4, "NaT"]]
    for actual, ticks in zip(results, expected, strict=True):
        assert_same(actual, np.array(ticks, "m8[ms]"))
    assert_same(lockstep.sum(spans, device=device), np.timedelta64(-2, "ms"))


def test_values_and_reductions_pair_up():
    keys, x, y = [2, 1, 2], np.array([1.5, 2, 3], "f4"), np.array([4, 5, 6], "i1")
    sums, most, rows = lockstep.group_by(keys, (x, y, None), ("sum", "max", "count")).values
    assert_same(sums, np.array([2, 4.5], "f4"))
    assert_same(most, np.array([5, 6], "i1"))
    assert_same(rows, [1, 2])
    assert [v.tolist() for v in lockstep.group_by(keys, (x, y)).values] == [[2, 4.5], [5, 10]]
    assert_same(lockstep.group_by((2, 1, 2), (1, 2, 3)).values, [2, 4])
    assert_same(lockstep.group_by([[1, 2], [2, 2]], ((1.0, 2.0), (3.0, 4.0))).values, [1.0, 9.0])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: lockstep.sum(["a"]), TypeError, "'sum' cannot take values of str"),
        (lambda: lockstep.sum(np.zeros(1, "M8[s]")), TypeError, "datetime64"),
        (lambda: lockstep.var([1.0], ddof=-1), ValueError, "ddof must be from 0"),
        (lambda: lockstep.dot([1.0], [1.0, 2.0]), ValueError, "1 rows, but another has 2"),
        (lambda: lockstep.dot([[1.0]], [1.0]), ValueError, "one axis"),
        (lambda: lockstep.group_by(([1], [1, 2]), [1.0]), ValueError, "another has 2"),
        (lambda: lockstep.group_by([1], ([1], [1]), ["sum"]), ValueError, "2 value columns but 1"),
        (lambda: lockstep.group_by([1], ["a"], "min"), TypeError, "'min' cannot take"),
    ],
)
def test_mistakes_name_their_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
