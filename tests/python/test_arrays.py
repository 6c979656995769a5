import array
import gc
import pickle
import tracemalloc

import numpy as np
import pytest
from python_helpers import KEYS, assert_same, random_keys, read_only

import lockstep


class OnlyDLPack:
    def __init__(self, source):
        self.__dlpack__ = source.__dlpack__
        self.__dlpack_device__ = source.__dlpack_device__


SHARERS = [np.asarray, read_only, memoryview, OnlyDLPack, lambda a: array.array("i", a.tobytes())]


@pytest.mark.parametrize("share", SHARERS)
def test_an_input_is_not_copied(share):
    keys = random_keys("int32", 1_000_000).copy()
    source = share(keys)
    tracemalloc.start()
    top = lockstep.top_k(source, 3, device="cpu")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(top.values, np.sort(keys)[:-4:-1])
    assert peak < keys.nbytes / 10


def test_the_cpu_shares_memory_both_ways():
    keys = np.arange(12, dtype="float32").reshape(3, 4)
    resident = lockstep.asarray(OnlyDLPack(keys), device="cpu")
    for back in (np.asarray(resident), np.from_dlpack(resident)):
        assert np.shares_memory(back, keys)
        assert_same(back, keys)
    assert not np.shares_memory(np.array(resident), keys)
    assert not np.asarray(lockstep.asarray(read_only(keys), device="cpu")).flags.writeable


def test_shared_memory_outlives_its_first_owner():
    view = np.from_dlpack(lockstep.sort(lockstep.asarray(np.arange(10**6)[::-1], device="cpu")))
    resident = lockstep.asarray(np.arange(10**6), device="cpu")
    gc.collect()
    assert_same(view, np.arange(10**6))
    assert_same(resident, np.arange(10**6))


@pytest.mark.parametrize("dtype", [*KEYS, "bool", "uint8", "uint16"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 0), (5,), (2, 3)])
def test_an_array_comes_back_as_it_went(device, dtype, shape):
    original = np.arange(1, np.prod(shape) + 1).reshape(shape).astype(dtype)
    resident = lockstep.asarray(original, device=device)
    assert (resident.shape, resident.dtype, resident.size) == (shape, dtype, original.size)
    assert_same(resident, original)
    assert_same(resident.reshape(-1), original.reshape(-1))
    assert_same(np.from_dlpack(resident, device="cpu"), original)
    assert_same(lockstep.asarray(resident, device="cpu"), original)
    assert_same(pickle.loads(pickle.dumps(resident)), original)


def test_a_chain_of_calls_moves_no_array_over_the_bus(device):
    keys = random_keys("uint32", 50_000, distinct=3000)
    resident = lockstep.asarray(keys, device=device)
    before = device.stats()
    counts = lockstep.group_by(lockstep.sort(resident), reduce="count").values
    top = lockstep.top_k(counts, 5)
    after = device.stats()
    assert after.bytes_uploaded - before.bytes_uploaded < 256
    assert after.bytes_downloaded - before.bytes_downloaded < 256
    assert_same(top.values, np.sort(np.unique(keys, return_counts=True)[1])[:-6:-1])


def test_only_the_cpu_reaches_numpy_without_a_copy(device):
    resident = lockstep.asarray([1, 2], device=device)
    if device.name == "cpu":
        assert_same(np.asarray(resident, copy=False), [1, 2])
    else:
        with pytest.raises(ValueError, match="without a copy"):
            np.asarray(resident, copy=False)


def test_arrays_on_two_devices_do_not_mix(device):
    other = lockstep.Device("cpu", threads=1)
    with pytest.raises(ValueError, match="lockstep.asarray"):
        lockstep.join(lockstep.asarray([1], device=device), lockstep.asarray([1], device=other))


def test_devices_are_named_as_for_the_command(monkeypatch):
    assert lockstep.devices()[0].name == "cpu"
    assert lockstep.Device().name == "auto"
    assert pickle.loads(pickle.dumps(lockstep.Device("cpu", threads=3))).threads == 3
    with pytest.raises(ValueError, match="unknown device 'gpu'"):
        lockstep.sort([1], device="gpu")
    with pytest.raises(TypeError, match="not int"):
        lockstep.sort([1], device=0)
    monkeypatch.setenv("LOCKSTEP_DEVICE", "vulkan:99")
    with pytest.raises(lockstep.DeviceError, match="cannot use vulkan:99"):
        lockstep.sort([1])


def test_everything_public_is_documented():
    assert [name for name in lockstep.__all__ if not getattr(lockstep, name).__doc__] == []


def test_tune_reports_as_the_command_does(device, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    own = lockstep.Device(device.name)
    report = lockstep.tune(own, seconds=0.01)
    listed = [(o["name"], v["name"]) for o in report["operations"] for v in o["variants"]]
    assert ("scan", "cpu" if device.name == "cpu" else "two_pass") in listed
    assert own.variants() == ([] if device.name == "cpu" else listed)
    with pytest.raises(ValueError, match="seconds must be above 0"):
        lockstep.tune(own, seconds=float("nan"))
