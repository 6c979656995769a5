"""PyTorch and CuPy themselves, on a real GPU. test_cuda_tensors.py has stand-ins for them."""

import itertools

import numpy as np
import pytest
from python_helpers import assert_same

import lockstep

# About a tenth of a second, so the host is far ahead of a stream that spins for this long.
SPIN_CYCLES = 200_000_000


def library(name):
    if not any(d.name == "cuda:0" and not d.problem for d in lockstep.devices()):
        pytest.skip("no usable cuda device")
    return pytest.importorskip(name)


@pytest.fixture
def torch():
    module = library("torch")
    module.manual_seed(1)
    return module


@pytest.fixture
def cupy():
    return library("cupy")


@pytest.mark.parametrize("dtype", ["int32", "int64", "float16", "bfloat16", "float32", "float64"])
def test_any_layout_and_axis_sorts_as_in_pytorch(torch, dtype):
    whole = (torch.randn(5, 70, 300, device="cuda") * 50).to(getattr(torch, dtype))
    views = [whole, whole.permute(2, 0, 1), whole[1:, ::2, 1:200], whole.flatten()[1:]]
    for tensor, axis in itertools.product(views, [0, -1]):
        values, indices = torch.sort(tensor, dim=axis, stable=True)
        assert torch.equal(torch.from_dlpack(lockstep.sort(tensor, axis)), values)
        assert torch.equal(torch.from_dlpack(lockstep.argsort(tensor, axis)).long(), indices)
        top = lockstep.top_k(tensor, 3, axis, largest=False)
        assert torch.equal(torch.from_dlpack(top.values), values.narrow(axis, 0, 3))
        assert torch.equal(torch.from_dlpack(top.indices).long(), indices.narrow(axis, 0, 3))


def test_work_follows_pytorchs_current_stream_and_the_host_does_not_wait(torch):
    keys = torch.randint(1 << 30, (1 << 20,), device="cuda", dtype=torch.int32)
    expected = torch.sort(keys).values
    late, side = torch.zeros_like(keys), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        lockstep.sort(late)  # Loading kernels and allocating may wait.
        side.synchronize()
        torch.cuda._sleep(SPIN_CYCLES)
        late.copy_(keys)
        result = lockstep.sort(late)
    assert not side.query()
    assert torch.equal(torch.from_dlpack(result), expected)


def test_a_result_is_not_reused_while_another_stream_reads_it(torch):
    keys = torch.randint(1 << 30, (1 << 20,), device="cuda", dtype=torch.int32)
    expected, others, read = torch.sort(keys).values, -keys, torch.zeros_like(keys)
    result, reader = torch.from_dlpack(lockstep.sort(keys)), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(reader):
        torch.cuda._sleep(SPIN_CYCLES)
        read.copy_(result)
    del result
    later = [lockstep.sort(others) for _ in range(3)]
    torch.cuda.synchronize()
    assert torch.equal(read, expected)
    assert torch.equal(torch.from_dlpack(later[0]), -expected.flip(0))


def test_cupys_arrays_are_sorted_on_its_current_stream(cupy):
    keys = np.random.default_rng(1).normal(size=(40, 5000)).astype("f4")
    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.asarray(keys)[::-1, ::2]
        order = cupy.from_dlpack(lockstep.argsort(array)).get()
    assert np.array_equal(order, np.argsort(keys[::-1, ::2], kind="stable"))


def test_tensors_are_grouped_where_they_lie(torch):
    keys = torch.randint(100, (100_000,), device="cuda")
    values = torch.randn(100_000, device="cuda", dtype=torch.float64)
    on_gpu = lockstep.group_by(keys, values)
    on_cpu = lockstep.group_by(keys.cpu().numpy(), values.cpu().numpy(), device="cpu")
    for actual, expected in zip(on_gpu, on_cpu, strict=True):
        assert actual.device.name == "cuda:0"
        assert_same(actual, expected)
