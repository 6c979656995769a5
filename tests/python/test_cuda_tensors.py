"""Tensors on two CUDA devices, over the fake driver and a stand-in for PyTorch."""

import os
import textwrap
from pathlib import Path

import pytest
from python_helpers import run_python


@pytest.fixture
def run_with_two_gpus(monkeypatch):
    driver = os.environ.get("LOCKSTEP_FAKE_LIBCUDA")
    if not driver:
        pytest.skip("this build has no CUDA back end")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path(driver).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    prelude = "import pytest, torch_stand_in as torch\nsys.modules['torch'] = torch\n"
    return lambda code: run_python(prelude + textwrap.dedent(code)).splitlines()


def test_a_tensor_is_used_on_its_own_device_whichever_is_current(run_with_two_gpus):
    printed = run_with_two_gpus("""
        with pytest.raises(BufferError, match="current device"):
            torch.Tensor([1], 1).__dlpack__(stream=1)
        for torch.cuda.current, index in [(0, 1), (1, 0), (1, 1)]:
            result = lockstep.sort(torch.Tensor([3, 1, 2], index))
            print(np.asarray(result), result.device.name, torch.cuda.current)""")
    assert printed == ["[1 2 3] cuda:1 0", "[1 2 3] cuda:0 1", "[1 2 3] cuda:1 1"]


def test_the_current_device_is_restored_when_the_export_fails(run_with_two_gpus):
    printed = run_with_two_gpus("""
        with pytest.raises(BufferError, match="gradient"):
            lockstep.asarray(torch.Tensor([1.0], 1, requires_grad=True))
        print(torch.cuda.current)""")
    assert printed == ["0"]


def test_another_librarys_array_leaves_pytorch_alone(run_with_two_gpus):
    printed = run_with_two_gpus("""
        class Other:
            source = lockstep.asarray([2, 1], device="cuda:1")
            __dlpack__, __dlpack_device__ = source.__dlpack__, source.__dlpack_device__
        del torch.cuda
        print(np.asarray(lockstep.sort(Other())))""")
    assert printed == ["[1 2]"]
