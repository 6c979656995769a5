"""As much of PyTorch as exporting a CUDA tensor involves. Tests install it as `torch`."""

import contextlib

import lockstep


class cuda:  # noqa: N801
    current = 0

    @classmethod
    @contextlib.contextmanager
    def device(cls, index):
        previous, cls.current = cls.current, index
        try:
            yield
        finally:
            cls.current = previous


class Tensor:
    def __init__(self, values, index, requires_grad=False):
        self.memory = lockstep.asarray(values, device=f"cuda:{index}")
        self.index = index
        self.requires_grad = requires_grad

    def __dlpack_device__(self):
        return self.memory.__dlpack_device__()

    def __dlpack__(self, *, stream=-1):
        if self.requires_grad:
            raise BufferError("the tensor requires a gradient")
        if self.index != cuda.current:
            raise BufferError("the tensor is not on the current device")
        assert stream == 1, "the consumer must make the default stream wait for the producer"
        return self.memory.__dlpack__()
