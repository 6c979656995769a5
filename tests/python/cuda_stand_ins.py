"""As much of PyTorch and CuPy as streams and DLPack involve, over the fake CUDA driver.

The driver runs a stream's work only when something waits for it, so a missing dependency gives a
wrong result. Its memory is host memory, so NumPy can describe it.
"""

import contextlib
import ctypes
import itertools
import sys
import types

import numpy as np

import lockstep

driver = ctypes.CDLL("libcuda.so.1")
_handles = itertools.count(0x100, 16)
_pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
_pointer_in.restype, _pointer_in.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]


def call(name, *arguments):
    driver.cuCtxPushCurrent_v2(None)
    status = getattr(driver, name)(
        *(ctypes.c_uint64(word) if isinstance(word, int) else word for word in arguments)
    )
    driver.cuCtxPopCurrent_v2(None)
    return status


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_uint64),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
    )

    @classmethod
    def within(cls, capsule):
        return cls.from_address(_pointer_in(capsule, b"dltensor"))


class Stream:
    def __init__(self, handle=None):
        self.cuda_stream = next(_handles) if handle is None else handle

    def event(self):
        event = ctypes.c_uint64()
        call("cuEventCreate", ctypes.byref(event), 0)
        call("cuEventRecord", event.value, self.cuda_stream)
        return event.value

    def synchronize(self):
        call("cuStreamSynchronize", self.cuda_stream)

    def copy(self, to, source, size):
        assert call("cuMemcpyAsync", to, source, size, self.cuda_stream) == 0

    def __enter__(self):
        self.previous, current.stream = current.stream, self
        return self

    def __exit__(self, *_):
        current.stream = self.previous


current = types.SimpleNamespace(device=0, stream=Stream(0))


def has_passed(event):
    return call("cuEventQuery", event) == 0


@contextlib.contextmanager
def device(index):
    previous, current.device = current.device, index
    try:
        yield
    finally:
        current.device = previous


def device_zeros(shape, dtype):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    address = ctypes.c_uint64()
    call("cuMemAlloc_v2", ctypes.byref(address), size // 16 * 16 + 16)
    zeros = np.frombuffer((ctypes.c_char * size).from_address(address.value), dtype).reshape(shape)
    zeros[...] = 0
    return zeros


def queue_read(array, stream):
    """Reads one of our arrays on `stream`. The NumPy array is filled once that stream has run."""
    capsule = array.__dlpack__(stream=stream.cuda_stream or 1)
    tensor = DLTensor.within(capsule)
    dtype = f"{'iufxu'[tensor.code]}{tensor.bits // 8}"
    target = device_zeros(array.shape, dtype)
    stream.copy(target.ctypes.data, tensor.data, target.nbytes)
    return target


class Exporter:
    """Holds zeros until the current stream has run. `view` picks a layout."""

    def __init__(self, values, index=0, view=lambda whole: whole, bfloat16=False):
        values = np.asarray(values)
        source, whole = (device_zeros(values.shape, values.dtype) for _ in range(2))
        source[...] = values
        current.stream.copy(whole.ctypes.data, source.ctypes.data, values.nbytes)
        self.is_made = lambda event=current.stream.event(): has_passed(event)  # noqa: B008
        self.elements, self.index, self.bfloat16 = view(whole), index, bfloat16
        self.requires_grad = False

    def __dlpack_device__(self):
        return 2, self.index

    def __dlpack__(self, *, stream):
        if self.requires_grad:
            raise BufferError("the tensor requires a gradient")
        if self.index != current.device:
            raise BufferError("the tensor is not on the current device")
        assert stream not in (0, None)
        call("cuStreamWaitEvent", stream, current.stream.event(), 0)
        capsule = self.elements.__dlpack__()
        tensor = DLTensor.within(capsule)
        tensor.device_type, tensor.device_id = self.__dlpack_device__()
        if self.bfloat16:
            tensor.code = 4
        return capsule


class Tensor(Exporter):
    pass


class CupyArray(Exporter):
    def __dlpack__(self, *, stream):
        """CuPy divides a stride in bytes by the item's size as an unsigned number."""
        capsule = super().__dlpack__(stream=stream)
        strides = DLTensor.within(capsule).strides
        for axis, stride in enumerate(self.elements.strides if strides else ()):
            strides[axis] = stride % 2**64 // self.elements.itemsize
        return capsule


sys.modules["torch"] = types.SimpleNamespace(
    Tensor=Tensor, cuda=types.SimpleNamespace(device=device, current_stream=lambda: current.stream)
)
sys.modules["cupy"] = types.SimpleNamespace(
    ndarray=CupyArray,
    cuda=types.SimpleNamespace(
        Device=device,
        get_current_stream=lambda: types.SimpleNamespace(ptr=current.stream.cuda_stream),
    ),
)
lockstep.Device("cuda")
