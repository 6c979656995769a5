"""Other libraries' CUDA arrays and streams, over the fake driver, which has two devices."""

import os
import textwrap
from pathlib import Path

import pytest
from python_helpers import run_python


@pytest.fixture
def on_fake_cuda(monkeypatch):
    """Runs code in a new process. The driver prints each rule that is broken."""
    driver = os.environ.get("LOCKSTEP_FAKE_LIBCUDA")
    if not driver:
        pytest.skip("this build has no CUDA back end")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(Path(driver).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
    prelude = (
        "import pytest\nfrom cuda_stand_ins import *\n"
        "from numpy.testing import assert_array_equal as same\n"
        "keys = np.random.default_rng(1).integers(1, 1000, 600, np.int32)\n"
    )

    def run(code):
        assert run_python(f"{prelude}{textwrap.dedent(code)}\nprint('done')") == "done\n"

    return run


def test_a_tensor_is_used_on_its_own_device_whichever_is_current(on_fake_cuda):
    on_fake_cuda("""
        for kind in (Tensor, CupyArray):
            for before, index in [(0, 1), (1, 0), (1, 1)]:
                current.device = before
                result = lockstep.sort(kind([3, 1, 2], index))
                same(result, [1, 2, 3])
                assert (result.device.name, current.device) == (f"cuda:{index}", before)""")


def test_the_current_device_is_restored_when_the_export_fails(on_fake_cuda):
    on_fake_cuda("""
        tensor = Tensor([1.0], 1)
        tensor.requires_grad = True
        with pytest.raises(BufferError, match="gradient"):
            lockstep.asarray(tensor)
        assert current.device == 0""")


def test_work_follows_the_librarys_current_stream_and_the_host_does_not_wait(on_fake_cuda):
    on_fake_cuda("""
        order = np.argsort(keys, kind="stable")
        for kind in (Tensor, CupyArray):
            for stream in (Stream(), Stream(0)):
                with stream:
                    tensor = kind(keys)
                    top = lockstep.top_k(tensor, 5, largest=False)
                    results = [lockstep.sort(tensor), lockstep.argsort(tensor), *top]
                assert not tensor.is_made()
                reader = Stream()
                read = [queue_read(result, reader) for result in results]
                assert not tensor.is_made()
                reader.synchronize()
                for got, wanted in zip(read, [keys[order], order, keys[order[:5]], order[:5]]):
                    same(got, wanted)""")


def test_a_given_stream_waits_for_the_producer_and_keeps_its_array(on_fake_cuda):
    on_fake_cuda("""
        import weakref
        mine = Stream()
        protocol = types.SimpleNamespace(__cuda_stream__=lambda: (0, mine.cuda_stream))
        for given in (mine, mine.cuda_stream, protocol):
            with Stream():
                tensor = Tensor(keys, view=lambda whole: whole[:])
                result = lockstep.sort(tensor, stream=given)
            is_made, elements = tensor.is_made, weakref.ref(tensor.elements)
            del tensor
            assert not is_made() and elements() is not None
            mine.synchronize()
            assert is_made()
            same(lockstep.sort(result, descending=True, stream=Stream()), np.sort(keys)[::-1])
            assert elements() is None""")


def test_other_arrays_and_calls_of_unknown_size_wait(on_fake_cuda):
    on_fake_cuda("""
        with Stream():
            other = Exporter(keys)
            result = lockstep.sort(other)
            assert other.is_made()
            same(result, np.sort(keys))
            strided = Tensor(keys, view=lambda whole: whole[1::2])
            same(lockstep.unique(strided), np.unique(keys[1::2]))
            same(lockstep.unique(lockstep.sort(Tensor(keys))), np.unique(keys))

        for run in (
            lambda a, stream: lockstep.unique(a, stream=stream),
            lambda a, stream: lockstep.group_by(a, reduce="count", stream=stream),
            lambda a, stream: lockstep.join([1], a, stream=stream),
        ):
            with Stream() as busy:
                earlier = Tensor(keys)
            run(lockstep.asarray(keys, device="cuda"), busy)
            assert earlier.is_made()""")


def test_a_results_memory_is_reused_only_after_every_stream_has_read_it(on_fake_cuda):
    on_fake_cuda("""
        def address_of(array):
            capsule = array.__dlpack__(stream=-1)
            return DLTensor.within(capsule).data

        with Stream() as maker:
            result = lockstep.sort(Tensor(keys))
            address = address_of(result)
            maker.synchronize()
            # A stream that was never named to us, as PyTorch's users may take.
            reader, read = Stream(), device_zeros(keys.shape, keys.dtype)
            reader.copy(read.ctypes.data, address, keys.nbytes)
            del result
            assert not read.any()
            later = [lockstep.sort(Tensor(-keys)) for _ in range(3)]
            assert address in map(address_of, later)
            maker.synchronize()
        reader.synchronize()
        same(read, np.sort(keys))
        same(later[0], np.sort(-keys))""")


def test_scratch_is_not_shared_by_two_streams_at_once(on_fake_cuda):
    on_fake_cuda("""
        with Stream():
            first = Tensor(keys)
            kept = lockstep.argsort(first)
        with Stream():
            second = lockstep.argsort(Tensor(-keys))
        same(second, np.argsort(-keys, kind="stable"))
        assert first.is_made(), "the second call took the first one's scratch, so it waited for it"
        same(kept, np.argsort(keys, kind="stable"))""")


def test_a_loop_keeps_to_a_few_blocks(on_fake_cuda):
    on_fake_cuda("""
        addresses = set()
        with Stream():
            tensor = Tensor(keys)
            for _ in range(20):
                capsule = lockstep.sort(tensor).__dlpack__(stream=current.stream.cuda_stream)
                addresses.add(DLTensor.within(capsule).data)
        assert len(addresses) <= 3 and not tensor.is_made()""")


def test_any_layout_axis_and_float_is_sorted_without_a_wait(on_fake_cuda):
    on_fake_cuda("""
        views = [
            lambda whole: whole.transpose(2, 0, 1),
            lambda whole: whole[1:, ::-2, 1:4],
            lambda whole: whole.reshape(-1)[1:],
            lambda whole: whole[:, :0],
        ]
        values = np.random.default_rng(2).integers(-20, 20, (3, 6, 5)) / 4
        dtypes = itertools.cycle(["f4", "f2", "bfloat16", "f8", "f2"])
        for dtype, view, axis in zip(dtypes, views * 5, itertools.cycle([0, -1, None])):
            is_bfloat = dtype == "bfloat16"
            exact = values.astype("f4" if is_bfloat else dtype)
            stored = (exact.view("u4") >> 16).astype("u2") if is_bfloat else exact
            with Stream():
                tensor = Tensor(stored, view=view, bfloat16=is_bfloat)
                results = lockstep.sort(tensor, axis), lockstep.argsort(tensor, axis)
                top = lockstep.top_k(tensor, 2, axis, largest=False)
            assert not tensor.is_made()
            capsule = top.values.__dlpack__(stream=-1)
            exported = DLTensor.within(capsule)
            assert (exported.code, exported.bits) == (4 if is_bfloat else 2, 8 * stored.itemsize)
            wanted = np.sort(view(exact), axis), np.argsort(view(exact), axis, kind="stable")
            for got, best, expected in zip(results, top, wanted):
                same(np.asarray(got), expected, strict=True)
                firsts = np.arange(min(2, expected.shape[axis or 0]))
                same(np.asarray(best), expected.take(firsts, axis or 0), strict=True)""")


def test_cupys_negative_strides_are_understood(on_fake_cuda):
    on_fake_cuda("""
        for dtype in ("f2", "i4", "f8"):
            rows = keys.reshape(20, 30).astype(dtype)
            array = CupyArray(rows, view=lambda whole: whole[::-1, ::-2])
            same(lockstep.argsort(array), np.argsort(rows[::-1, ::-2], kind="stable"))""")


def test_mistakes_name_their_cause(on_fake_cuda):
    on_fake_cuda("""
        with pytest.raises(TypeError, match="stream must be a CUDA stream or its handle, not str"):
            lockstep.sort(Tensor(keys), stream="current")
        for call_with_stream in (lockstep.sort, lockstep.unique):
            with pytest.raises(ValueError, match="needs an array on a CUDA device"):
                call_with_stream(keys, stream=Stream())
        with pytest.raises(TypeError, match="dtype complex64"):
            lockstep.sort(Tensor(keys.astype("c8")))
        with pytest.raises(lockstep.LimitError, match="8 separate axes"):
            lockstep.sort(Tensor(np.zeros((2,) * 9), view=np.transpose))""")


def test_an_environments_planes_are_shared_where_they_were_made(on_fake_cuda):
    on_fake_cuda("""
        from python_helpers import DUEL
        envs = [lockstep.RolloutEnv(DUEL, 3, device=name) for name in ("cuda:1", "cpu")]
        for env in envs:
            env.reset()
            env.step()
        planes, reader = envs[0].observe(0), Stream()
        assert planes.__dlpack_device__() == (2, 1)
        read = queue_read(planes, reader)
        reader.synchronize()
        same(read.reshape(planes.shape), envs[1].observe(0))""")
