import numpy as np
import pytest
from column_reference import (
    INTEGERS,
    NUMBERS,
    SIZES,
    TYPES,
    assert_items,
    draw_column,
    elements,
    groups,
    item_lists,
    laid_out,
    order,
    rank,
    wrapped,
)
from hypothesis import given
from hypothesis import strategies as st
from python_helpers import assert_same, key_arrays

import lockstep


@given(size=SIZES, descending=st.lists(st.booleans(), min_size=1, max_size=3), data=st.data())
def test_order_by_is_stable_with_nulls_last(device, put, size, descending, data):
    items, _, columns = zip(*(draw_column(data, size) for _ in descending), strict=True)
    actual = lockstep.order_by(list(map(put, columns)), descending, device=device)
    assert_items(actual, order(items, descending))


@given(size=SIZES, descending=st.booleans(), k=SIZES, data=st.data())
def test_sort_argsort_and_top_k_take_any_column(device, put, size, descending, k, data):
    items, _, column = draw_column(data, size)
    column, rows = put(column), order([items], [descending])
    assert_items(lockstep.argsort(column, descending=descending, device=device), rows)
    ordered = np.asarray(lockstep.sort(column, descending=descending, device=device)).tolist()
    assert list(map(rank, ordered)) == [rank(items[row]) for row in rows]
    best = [row for row in rows if items[row] is not None][:k]
    top = lockstep.top_k(column, k, largest=descending, device=device)
    assert_items(top.indices, best)
    assert_items(top.values, [items[row] for row in best])


@given(array=key_arrays(["bool", "int8", "uint16", "M8[s]", "U3", "S9"]), data=st.data())
def test_small_types_sort_along_any_axis_as_in_numpy(device, array, data):
    axis = data.draw(st.integers(-array.ndim, array.ndim - 1))
    native = array.astype(array.dtype.newbyteorder("="))
    assert_same(lockstep.sort(array, axis, device=device), np.sort(native, axis))
    assert_same(lockstep.argsort(array, axis, device=device), np.argsort(native, axis, "stable"))
    assert_same(lockstep.unique(array, device=device), np.unique(native))


@given(size=SIZES, width=st.integers(1, 2), data=st.data())
def test_unique_of_composite_keys(device, put, size, width, data):
    items, _, columns = zip(*(draw_column(data, size) for _ in range(width)), strict=True)
    keys, first, inverse, counts = lockstep.unique(
        list(map(put, columns)), True, True, True, composite=True, device=device
    )
    rows = groups(*items)
    for actual, key in zip(keys, items, strict=True):
        assert_items(actual, [key[group[0]] for group in rows])
    assert_items(first, [group[0] for group in rows])
    assert_items(counts, list(map(len, rows)))
    assert all(row in rows[group] for row, group in enumerate(np.asarray(inverse)))


@given(sizes=st.tuples(SIZES, SIZES), width=st.integers(1, 2), data=st.data())
def test_every_kind_of_join(device, put, sizes, width, data):
    items, columns = ([], []), ([], [])
    for dtype in data.draw(st.lists(st.sampled_from(TYPES), min_size=width, max_size=width)):
        few = data.draw(st.lists(elements(dtype), min_size=1, max_size=4))
        for side, size in enumerate(sizes):
            items[side].append(data.draw(item_lists(dtype, size, few)))
            columns[side].append(put(data.draw(laid_out(items[side][-1], dtype))))
    left, right = ([list(map(rank, row)) for row in zip(*side, strict=True)] for side in items)
    matches = [
        [j for j, other in enumerate(right) if other == key and rank(None) not in key]
        for key in left
    ]
    sides = tuple(map(tuple, columns))
    for how, unmatched in (("inner", []), ("left", [-1])):
        pairs = lockstep.join(*sides, how, device=device)
        assert_items(pairs.left, [i for i, own in enumerate(matches) for _ in own or unmatched])
        assert_items(pairs.right, [j for own in matches for j in own or unmatched])
    for how, wanted in (("semi", True), ("anti", False)):
        expected = [i for i, own in enumerate(matches) if bool(own) == wanted]
        assert_items(lockstep.join(*sides, how, device=device), expected)
    assert_items(lockstep.isin(*sides, device=device), list(map(bool, matches)))


@given(size=st.integers(1, 40), negative_is_null=st.booleans(), data=st.data())
def test_take_and_compress(device, put, size, negative_is_null, data):
    items, _, column = draw_column(data, size)
    rows = data.draw(st.lists(st.integers(-size, size - 1) | st.none(), min_size=1))
    taken = lockstep.take(put(column), put(rows), negative_is_null=negative_is_null, device=device)
    is_null = [row is None or (row < 0 and negative_is_null) for row in rows]
    assert_items(taken, [None if null else items[r] for r, null in zip(rows, is_null, strict=True)])
    flags, _, condition = draw_column(data, size, ["bool", "int16"])
    kept = lockstep.compress(put(condition), put(column), device=device)
    assert_items(kept, [item for item, flag in zip(items, flags, strict=True) if flag])


@given(size=SIZES, data=st.data())
def test_cumsum_wraps_and_keeps_nulls(device, put, size, data):
    items, dtype, column = draw_column(data, size, INTEGERS)
    expected = [
        None if item is None else wrapped(sum(filter(None, items[: i + 1])), dtype)
        for i, item in enumerate(items)
    ]
    assert_items(lockstep.cumsum(put(column), device=device), expected)


@given(array=key_arrays([*NUMBERS, "m8[s]"]), side=st.sampled_from(["left", "right"]))
def test_searchsorted_matches_numpy(device, put, array, side):
    among = np.sort(array.reshape(-1)[::2].astype(array.dtype.newbyteorder("=")))
    actual = lockstep.searchsorted(put(among), put(array), side, device=device)
    assert_same(actual, np.searchsorted(among, array.astype(among.dtype), side))


def test_keys_of_unlike_types_are_compared_exactly(device):
    ids = np.array([2**63 + 1, 5], "uint64")
    assert_same(lockstep.isin(ids, {5, 7}, device=device), [False, True])
    assert_same(lockstep.isin([1, 2], [1.5, 2.0], device=device), [False, True])
    assert_same(lockstep.isin(np.float32([0.1, 0.5]), [0.1, 0.5], device=device), [False, True])
    assert_same(lockstep.isin(["a"], [], device=device), [False])
    assert_same(lockstep.join(np.int8([-1, 3]), np.uint32([255, 3]), device=device).left, [1])
    days, seconds = np.array([1, 2], "M8[D]"), np.array([86400, 86401], "M8[s]")
    assert_same(lockstep.join(days, seconds, "left", device=device).right, [0, -1])
    assert lockstep.searchsorted([1, 2, 3], 2.5, device=device) == 2
    with pytest.raises(TypeError, match="int64 and float64 cannot be compared exactly"):
        lockstep.isin([2**60 + 1], [0.5])


def test_a_query_stays_on_its_device(device):
    random = np.random.default_rng(0)
    names = np.array([f"shop {i}" for i in range(50)])
    shop, price = random.integers(0, 60, 20_000), random.random(20_000)
    columns = (price > 0.5, shop, price, np.arange(50), names)
    dear, shops, prices, ids, labels = (lockstep.asarray(c, device=device) for c in columns)
    before = device.stats().bytes_downloaded
    pairs = lockstep.join(lockstep.compress(dear, shops), ids)
    sold = lockstep.take(lockstep.compress(dear, prices), pairs.left)
    totals = lockstep.group_by(lockstep.take(labels, pairs.right), sold)
    best = lockstep.take(totals.keys, lockstep.top_k(totals.values, 3).indices)
    assert best.device is device
    assert device.stats().bytes_downloaded - before < 2000
    expected = np.argsort(-np.bincount(shop, price * (price > 0.5))[:50])[:3]
    assert best.tolist() == names[expected].tolist()


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: lockstep.take([1, 2], [2]), IndexError, "2 is out of range for 2 rows"),
        (lambda: lockstep.take([1, 2], [-3]), IndexError, "-3 is out of range"),
        (lambda: lockstep.take([1], np.uint64([2**64 - 1])), IndexError, "out of range"),
        (lambda: lockstep.take([1], [0.0]), TypeError, "indices must hold integers"),
        (lambda: lockstep.compress([True], [1, 2]), ValueError, "1 rows, but another has 2"),
        (lambda: lockstep.cumsum([1.5]), TypeError, "not float64"),
        (lambda: lockstep.join([1], [1], "outer"), ValueError, "'inner', 'left', 'semi'"),
        (lambda: lockstep.join(([1], [1]), [1]), ValueError, "2 key columns, but the other has 1"),
        (lambda: lockstep.join(["1"], [1]), TypeError, "str and int64"),
        (lambda: lockstep.order_by([[1], [2]], [True]), ValueError, "2 columns, but descending"),
        (lambda: lockstep.searchsorted(["a"], ["a"]), TypeError, "not strings"),
    ],
)
def test_mistakes_name_their_cause(call, error, words):
    with pytest.raises(error, match=words):
        call()
