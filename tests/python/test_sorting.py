import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from python_helpers import INTEGERS, KEYS, assert_same, key_arrays, random_keys

import lockstep


def stable_descending(array, axis=-1):
    backwards = np.argsort(np.flip(array, axis), axis=axis, kind="stable")
    return array.shape[axis] - 1 - np.flip(backwards, axis)


@given(array=key_arrays(), descending=st.booleans())
def test_sort_matches_numpy(device, put, array, descending):
    before = array.tobytes()
    result = lockstep.sort(put(array), descending=descending, device=device)
    assert_same(result, np.sort(array)[..., :: -1 if descending else 1])
    assert array.tobytes() == before


@given(array=key_arrays(), descending=st.booleans())
def test_argsort_matches_numpys_stable_one(device, put, array, descending):
    expected = stable_descending(array) if descending else np.argsort(array, kind="stable")
    assert_same(lockstep.argsort(put(array), descending=descending, device=device), expected)


@given(array=key_arrays(), k=st.integers(0, 20), largest=st.booleans())
def test_top_k_is_the_start_of_the_stable_order(device, put, array, k, largest):
    order = (stable_descending(array) if largest else np.argsort(array, kind="stable"))[..., :k]
    values, indices = lockstep.top_k(put(array), k, largest=largest, device=device)
    assert_same(indices, order)
    assert_same(values, np.take_along_axis(array, order, -1))


@given(array=key_arrays(), data=st.data())
def test_any_axis_of_a_host_array(array, data):
    axis = data.draw(st.none() | st.integers(-array.ndim, array.ndim - 1))
    assert_same(lockstep.sort(array, axis), np.sort(array, axis))
    order = np.argsort(array, axis, kind="stable")
    assert_same(lockstep.argsort(array, axis), order)
    leading = np.take(order, range(min(2, order.shape[axis or 0])), axis or 0)
    assert_same(lockstep.top_k(array, 2, axis, largest=False).indices, leading)


@given(array=key_arrays())
def test_unique_matches_numpy(device, array):
    # NumPy picks any of several equal zeros or NaNs, which `assert_same` allows.
    expected = np.unique(array, True, True, True)
    for actual, wanted in zip(
        lockstep.unique(array, True, True, True, device=device), expected, strict=True
    ):
        assert_same(actual, wanted)
    assert_same(lockstep.unique(array, device=device), expected[0])
    assert_same(lockstep.unique(array, return_counts=True, device=device)[1], expected[3])


@given(array=key_arrays(INTEGERS))
def test_unique_on_a_device_stays_there(device, array):
    values, counts = lockstep.unique(lockstep.asarray(array, device=device), return_counts=True)
    assert values.device is counts.device is device
    assert_same(values, np.unique(array))
    assert_same(counts, np.unique(array, return_counts=True)[1])


@pytest.mark.parametrize("dtype", KEYS)
def test_a_large_array_has_the_cpus_bits_everywhere(device, put, dtype):
    array = random_keys(dtype, 70_001)
    on_cpu = lockstep.sort(array, device="cpu")
    assert np.asarray(lockstep.sort(put(array), device=device)).tobytes() == on_cpu.tobytes()
    assert_same(on_cpu, np.sort(array))
    assert_same(lockstep.argsort(put(array), device=device), np.argsort(array, kind="stable"))


def test_work_that_is_long_enough_for_threads_of_its_own():
    array = random_keys("int32", 9_000_001, distinct=5_000_000)
    expected = np.sort(array)
    assert_same(lockstep.sort(array), expected)
    assert_same(array[lockstep.argsort(array)], expected)


def test_a_gpu_really_runs_it(device):
    before = device.stats()
    lockstep.sort(random_keys("uint32", 10), device=device)
    assert device.stats().device == device.name
    assert (device.stats().dispatches > before.dispatches) == (device.name != "cpu")


@pytest.mark.parametrize("dtype", ["complex64", "V8", "i4,i4", "longdouble"])
@pytest.mark.parametrize(
    "call", [lockstep.sort, lockstep.argsort, lockstep.unique, lambda a: lockstep.top_k(a, 1)]
)
def test_an_unsupported_dtype_is_a_type_error_that_names_it(dtype, call):
    array = np.zeros(3, dtype)
    with pytest.raises(TypeError, match="astype") as raised:
        call(array)
    assert str(array.dtype) in str(raised.value)


@given(array=key_arrays([*KEYS, "float16"]), data=st.data())
def test_any_axis_matches_numpy(device, put, array, data):
    axis = data.draw(st.integers(-array.ndim, array.ndim - 1))
    order = np.argsort(array, axis, kind="stable")
    assert_same(lockstep.sort(put(array), axis, device=device), np.sort(array, axis))
    assert_same(lockstep.argsort(put(array), axis, device=device), order)
    top = lockstep.top_k(put(array), 3, axis, largest=False, device=device)
    assert_same(top.indices, order.take(np.arange(min(3, array.shape[axis])), axis))
    assert_same(top.values, np.take_along_axis(array, np.asarray(top.indices), axis))


def test_every_float16_keeps_its_bits_and_its_place(device, put):
    every = np.random.default_rng(0).permutation(1 << 16).astype(np.uint16).view(np.float16)
    result = np.asarray(lockstep.sort(put(every), device=device))
    assert_same(result.astype(np.float32), lockstep.sort(every.astype(np.float32)))
    assert_same(np.sort(result.view(np.uint16)), np.arange(1 << 16, dtype=np.uint16))
    assert_same(lockstep.argsort(put(every), device=device), np.argsort(every, kind="stable"))


@pytest.mark.parametrize("dtype", KEYS)
def test_a_short_vector_is_sorted_as_a_row_is(dtype):
    keys = random_keys(dtype, 200)[::2]
    keys.flags.writeable = False
    for descending in (False, True):
        result = lockstep.sort(keys, descending=descending)
        assert result.tobytes() == lockstep.sort(keys[None], descending=descending).tobytes()
        assert result.dtype == dtype
        assert result.flags.writeable


def test_other_mistakes_name_their_cause():
    with pytest.raises(np.exceptions.AxisError):
        lockstep.sort([1, 2], axis=1)
    with pytest.raises(np.exceptions.AxisError):
        lockstep.sort(1)
    with pytest.raises(ValueError, match="k must be from 0"):
        lockstep.top_k([1, 2], -1)
    with pytest.raises(TypeError, match="k must be an integer"):
        lockstep.top_k([1, 2], 1.0)
    with pytest.raises(TypeError, match="masked"):
        lockstep.sort(np.ma.array([2, 1], mask=[True, False]))
    with pytest.raises(lockstep.LimitError, match="3,221,225,472"):
        lockstep.sort(np.broadcast_to(1, 2**40))
