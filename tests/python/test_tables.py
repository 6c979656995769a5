import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from python_helpers import INTEGERS, assert_same, key_arrays, random_keys

import lockstep


def grouped_by_numpy(keys, values, reduce):
    distinct, first, group, counts = np.unique(keys.ravel(), True, True, True)
    values = values.ravel()
    if reduce == "count":
        return distinct, counts
    totals = np.zeros(len(distinct), np.sum(values[:0]).dtype) if reduce == "sum" else values[first]
    {"sum": np.add, "min": np.minimum, "max": np.maximum}[reduce].at(totals, group, values)
    return distinct, totals


@given(
    keys=key_arrays(INTEGERS),
    reduce=st.sampled_from(["sum", "min", "max", "count"]),
    data=st.data(),
)
def test_group_by_matches_numpy(device, put, keys, reduce, data):
    values = data.draw(arrays.arrays(st.sampled_from(INTEGERS), keys.shape))
    result = lockstep.group_by(put(keys), put(values), reduce, device=device)
    for actual, expected in zip(result, grouped_by_numpy(keys, values, reduce), strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize("distinct", [1000, 300_000])
@pytest.mark.parametrize("dtype", ["int32", "uint32"])
def test_a_long_sum_of_narrow_values_does_not_wrap(dtype, distinct):
    keys = random_keys("uint32", 600_000, distinct=distinct)
    values = random_keys(dtype, 600_000, seed=1)
    assert_same(lockstep.group_by(keys, values).values, grouped_by_numpy(keys, values, "sum")[1])


@given(left=key_arrays(INTEGERS, max_dims=1), data=st.data())
def test_join_matches_numpy(device, put, left, data):
    extra = data.draw(key_arrays([left.dtype.name], max_dims=1))
    right = np.concatenate([left[:: data.draw(st.integers(1, 5))], extra])
    result = lockstep.join(put(left), put(right), device=device)
    for actual, expected in zip(result, np.nonzero(left[:, None] == right), strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize("dtype", ["uint32", "int64"])
@pytest.mark.parametrize("repeats", [1, 3])
def test_a_large_join(dtype, repeats):
    distinct = np.unique(random_keys(dtype, 200_000))
    left = distinct[np.random.default_rng(1).integers(0, len(distinct), 1_500_000)]
    right = np.random.default_rng(2).permutation(np.repeat(distinct[::2], repeats))
    order = np.argsort(right, kind="stable")
    matched = np.flatnonzero(np.isin(left, right))
    firsts = np.searchsorted(right[order], left[matched])
    pairs = lockstep.join(left, right)
    assert_same(pairs.left, np.repeat(matched, repeats))
    assert_same(pairs.right, order[firsts[:, None] + np.arange(repeats)].ravel())


def test_join_compares_values_across_dtypes(device, put):
    left, right = np.array([-1, 7], "int32"), np.array([2**32 - 1, 7], "uint32")
    assert_same(np.stack(lockstep.join(put(left), put(right), device=device)), [[1], [1]])
    with pytest.raises(TypeError, match="no integer holds both int32 and uint64"):
        lockstep.join(left, right.astype("uint64"))


@given(key_dtype=st.sampled_from(INTEGERS), value_dtype=st.sampled_from(INTEGERS), data=st.data())
def test_a_hash_map_acts_as_a_dictionary(device, put, key_dtype, value_dtype, data):
    known = data.draw(st.lists(arrays.from_dtype(np.dtype(key_dtype)), min_size=1, max_size=12))
    table, model = lockstep.HashMap(key_dtype, value_dtype, device=device), {}
    for method in data.draw(st.lists(st.sampled_from(["insert", "assign", "erase"]), max_size=5)):
        keys = np.array(data.draw(st.lists(st.sampled_from(known), max_size=10)), key_dtype)
        values = data.draw(arrays.arrays(value_dtype, len(keys)))
        pairs = list(zip(keys.tolist(), values.tolist(), strict=True))
        if method == "erase":
            table.erase(put(keys))
            model = {key: value for key, value in model.items() if key not in keys.tolist()}
        elif method == "insert":
            table.insert(put(keys), put(values))
            model = dict(reversed(pairs)) | model
        else:
            table.insert_or_assign(put(keys), put(values))
            model |= pairs
    values, found = table.find(put(np.array(known, key_dtype)))
    assert_same(values, np.array([model.get(int(key), 0) for key in known], value_dtype))
    assert_same(found, [int(key) in model for key in known])
    assert_same(table.contains(put(np.array(known, key_dtype))), found)
    assert len(table) == len(model)
    assert list(zip(*(part.tolist() for part in table.entries()), strict=True)) == sorted(
        model.items()
    )


def test_a_hash_map_takes_lists_scalars_and_other_integers():
    table = lockstep.HashMap("uint64", "int32")
    table.insert([2**64 - 1, 0], -5)
    table.insert([], [])
    table.insert_or_reduce(np.array([[0, 3], [3, 3]], "int8"), reduce="count")
    assert_same(table.entries().keys, np.array([0, 3, 2**64 - 1], "uint64"))
    assert_same(table.find([[3], [0]])[0], np.array([[3], [-4]], "int32"))
    assert 3 in table and 4 not in table and -1 not in table and "3" not in table
    assert_same(pickle.loads(pickle.dumps(table)).entries().values, table.entries().values)
    table.clear()
    assert len(table) == 0


def test_nothing_is_narrowed_or_rounded_in_silence():
    table = lockstep.HashMap("uint32", "uint32")
    for keys in ([-1], [2**32], [2**70], np.array([2**32])):
        with pytest.raises(OverflowError, match="does not fit the table's uint32"):
            table.insert(keys, 1)
    for keys in ([1.5], np.array([1.0]), ["1"]):
        with pytest.raises(TypeError, match="the table holds uint32"):
            table.insert(keys, 1)
    with pytest.raises(ValueError, match=r"shape \(2,\), but the values \(3,\)"):
        table.insert([1, 2], [1, 2, 3])
    assert len(table) == 0


def test_other_mistakes_name_their_cause():
    with pytest.raises(TypeError, match="float32"):
        lockstep.HashMap("float32")
    with pytest.raises(TypeError, match="values has dtype complex128"):
        lockstep.group_by([1], [1j])
    with pytest.raises(TypeError, match="needs values"):
        lockstep.group_by([1])
    with pytest.raises(ValueError, match="'sum', 'min', 'max', 'count', .* not 'median'"):
        lockstep.group_by([1], [1], "median")
    with pytest.raises(ValueError, match="one axis"):
        lockstep.join([[1]], [1])
    with pytest.raises(lockstep.LimitError, match="at most"):
        lockstep.HashMap(expected_size=2**31)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float64"])
def test_max_groups_is_a_limit(device, put, dtype):
    keys, values = put(np.arange(5000) % 100), put(np.ones(5000, dtype))
    assert len(lockstep.group_by(keys, values, max_groups=100, device=device).keys) == 100
    with pytest.raises(lockstep.LimitError, match="more groups than max_groups, 99"):
        lockstep.group_by(keys, values, max_groups=99, device=device)


def test_a_join_with_too_many_pairs_is_refused(put):
    same = put(np.zeros(70_000, "int32"))
    with pytest.raises(lockstep.LimitError, match="more than 3221225472 results"):
        lockstep.join(same, same)
